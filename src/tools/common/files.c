#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It grows as it reads, because a pipe has no size to ask for. */
static bool read_stream(FILE *file, char **bytes, size_t *size, file_error *error) {
    char *buffer = NULL;
    size_t used = 0;
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        char *grown = realloc(buffer, capacity + 1);
        if (!grown)
            break;
        buffer = grown;
        used += fread(buffer + used, 1, capacity - used, file);
        if (ferror(file))
            break;
        if (used < capacity) {
            buffer[used] = '\0';
            *bytes = buffer;
            *size = used;
            return true;
        }
    }
    const int cause = errno;
    free(buffer);
    return FILE_FAIL(error, "%s", strerror(cause));
}

bool file_read(const char *path, char **bytes, size_t *size, file_error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return FILE_FAIL(error, "%s", strerror(errno));
    const bool ok = read_stream(file, bytes, size, error);
    fclose(file);
    return ok;
}

static bool parse_tokens(const char *text, size_t line, token_list *out, file_error *error) {
    for (size_t i = 0; i < line && text; i++) {
        text = strchr(text, '\n');
        if (text)
            text++;
    }
    if (!text || !*text)
        return FILE_FAIL(error, "it has no line %zu", line + 1);

    /* Each id takes a digit and a separator. */
    token_list list = {malloc((strcspn(text, "\n") / 2 + 1) * sizeof(lsv_token)), 0};
    if (!list.ids)
        return FILE_FAIL(error, "out of memory");
    for (text += strspn(text, " \r"); *text && *text != '\n'; text += strspn(text, " \r")) {
        const size_t n_digits = strspn(text, "0123456789");
        const long id = n_digits ? strtol(text, NULL, 10) : -1;
        if (id < 0 || id >= LSV_MAX_VOCAB) {
            free(list.ids);
            return FILE_FAIL(error, "item %zu of line %zu is not a token id", list.n + 1, line + 1);
        }
        list.ids[list.n++] = (lsv_token)id;
        text += n_digits;
    }
    *out = list;
    return true;
}

bool tokens_read(const char *path, size_t line, token_list *out, file_error *error) {
    char *text;
    size_t size;
    if (!file_read(path, &text, &size, error))
        return false;
    const bool ok = parse_tokens(text, line, out, error);
    free(text);
    return ok;
}
