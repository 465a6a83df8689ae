#include "demo_vocab.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/fatal.h"
#include "common/files.h"

/* <|endoftext|> and <|im_end|> */
static const lsv_token end_tokens[] = {0, 2};

/* The file has each token as a length byte and then its text. */
lsv_vocab *demo_vocab_load(const char *path, int32_t n_vocab) {
    char *bytes;
    size_t size;
    file_error error;
    if (!file_read(path, &bytes, &size, &error))
        die("%s: %s", path, error.text);

    const char **pieces = NEW_ARRAY(const char *, n_vocab);
    size_t *lengths = NEW_ARRAY(size_t, n_vocab);
    size_t at = 0;
    for (lsv_token token = 0; token < n_vocab; token++) {
        lengths[token] = (unsigned char)bytes[at];
        pieces[token] = bytes + at + 1;
        at += 1 + lengths[token];
        if (at > size)
            die("%s: it is truncated", path);
    }

    lsv_vocab *vocab;
    must(lsv_vocab_new(pieces, lengths, n_vocab, &vocab));
    must(lsv_vocab_set_eog(vocab, end_tokens, COUNT(end_tokens)));
    free(lengths);
    free(pieces);
    free(bytes);
    return vocab;
}

/* A token may hold part of a character, so only ASCII is safe to print as it is. */
static void print_byte(unsigned char byte) {
    if (byte == '\n')
        fputs("\\n", stdout);
    else if (byte == '"' || byte == '\\')
        printf("\\%c", byte);
    else
        printf(byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
}

void print_tokens(const lsv_vocab *vocab, const lsv_token *tokens, size_t n) {
    if (!vocab) {
        for (size_t i = 0; i < n; i++)
            printf("%s#%d", i > 0 ? " " : "", tokens[i]);
        return;
    }
    putchar('"');
    for (size_t i = 0; i < n; i++) {
        size_t size;
        const char *piece = lsv_vocab_piece(vocab, tokens[i], &size);
        for (size_t at = 0; at < size; at++)
            print_byte((unsigned char)piece[at]);
    }
    putchar('"');
}
