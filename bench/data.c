/* The rows, text, recording and vocabularies that a run measures on. */
#define _POSIX_C_SOURCE 200809L
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "demo/demo_vocab.h"

#define SHARED_ROWS SOURCE_ROOT "/../shared/logits/*.npy"
#define DEMO_ROWS SOURCE_ROOT "/src/tools/demo/data/rows.npy"
#define TEXT SOURCE_ROOT "/bench/history.tokens"
#define QWEN_VOCAB SOURCE_ROOT "/../shared/vocab/qwen.tiktoken"
#define DEMO_VOCAB SOURCE_ROOT "/src/tools/demo/data/vocab.bin"

enum {
    LARGE_VOCAB = 100000,
    QWEN_SIZE = 151936,
    DEMO_SIZE = 49152,
    PATH_SIZE = 4096
};

/* ---- Rows and text ---- */

static void name_row(named_row *row, const char *path, size_t index) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    const size_t length = dot ? (size_t)(dot - name) : strlen(name);
    snprintf(row->name, sizeof row->name, "  %.*s %zu", (int)(length < 36 ? length : 36), name,
             index);
}

/* Every file is kept for row_of_size, but rows under `least_vocab` are listed apart. */
static void load_files(bench *run, char *const *paths, size_t n_paths, int32_t least_vocab) {
    size_t n_rows = 0;
    run->files = NEW_ARRAY(npy_rows, n_paths);
    run->n_files = n_paths;
    for (size_t i = 0; i < n_paths; i++) {
        file_error error;
        if (!npy_read(paths[i], &run->files[i], &error))
            die("%s: %s", paths[i], error.text);
        n_rows += run->files[i].n_rows;
    }

    run->rows.items = NEW_ARRAY(named_row, n_rows);
    run->small_rows.items = NEW_ARRAY(named_row, n_rows);
    for (size_t i = 0; i < n_paths; i++) {
        const npy_rows *file = &run->files[i];
        row_list *list = file->n_vocab >= least_vocab ? &run->rows : &run->small_rows;
        for (size_t index = 0; index < file->n_rows; index++) {
            named_row *row = &list->items[list->n++];
            row->values = npy_row(file, index);
            row->n_vocab = file->n_vocab;
            name_row(row, paths[i], index);
        }
    }
    if (run->rows.n == 0)
        die("no row has %d tokens or more", least_vocab);
}

void data_load(bench *run, char *const *paths, size_t n_paths) {
    glob_t shared;
    if (n_paths > 0) {
        load_files(run, paths, n_paths, 1);
    } else if (glob(SHARED_ROWS, 0, NULL, &shared) == 0) {
        load_files(run, shared.gl_pathv, shared.gl_pathc, LARGE_VOCAB);
        globfree(&shared);
    } else {
        fputs("There is no ../shared/logits, so this run uses the demo's rows. The targets are\n"
              "for rows of 100,000 tokens or more: name .npy files to use your own.\n",
              stderr);
        load_files(run, (char *[]){DEMO_ROWS}, 1, 1);
    }

    file_error error;
    if (!tokens_read(TEXT, 0, &run->text, &error))
        die("%s: %s", TEXT, error.text);
}

void data_free(bench *run) {
    for (size_t i = 0; i < run->n_files; i++)
        free(run->files[i].values);
    free(run->files);
    free(run->rows.items);
    free(run->small_rows.items);
    free(run->text.ids);
}

/* The shortest rows that are long enough, or else the longest. */
static const npy_rows *nearest_file(const bench *run, int32_t n_vocab) {
    const npy_rows *best = &run->files[0];
    for (const npy_rows *file = best; file < run->files + run->n_files; file++) {
        const bool shorter = file->n_vocab < best->n_vocab;
        if (best->n_vocab < n_vocab ? !shorter : shorter && file->n_vocab >= n_vocab)
            best = file;
    }
    return best;
}

float *row_of_size(const bench *run, int32_t n_vocab) {
    const npy_rows *file = nearest_file(run, n_vocab);
    float *row = NEW_ARRAY(float, n_vocab);
    /* The nth copy is n times less likely than the first, so that copies do not tie. */
    for (int32_t token = 0; token < n_vocab; token++) {
        const int32_t nth = token / file->n_vocab + 1;
        row[token] = file->values[token % file->n_vocab] - logf((float)nth);
    }
    return row;
}

/* ---- Recorded decoding ---- */

static reply load_reply(const char *rows_path) {
    char tokens_path[PATH_SIZE];
    snprintf(tokens_path, sizeof tokens_path, "%.*s.tokens",
             (int)(strlen(rows_path) - strlen(".npy")), rows_path);
    reply loaded;
    file_error error;
    if (!npy_read(rows_path, &loaded.rows, &error))
        die("%s: %s", rows_path, error.text);
    if (!tokens_read(tokens_path, 0, &loaded.tokens, &error))
        die("%s: %s", tokens_path, error.text);
    if (loaded.tokens.n < loaded.rows.n_rows)
        die("%s: it has fewer tokens than there are rows", tokens_path);
    return loaded;
}

trace trace_load(const bench *run) {
    char pattern[PATH_SIZE];
    snprintf(pattern, sizeof pattern, "%s/*.npy", run->trace_folder);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
        fprintf(stderr, "%s: the trace is left out, as %s has none; ./run record makes one.\n",
                run->suite, run->trace_folder);
        return (trace){0};
    }
    trace loaded = {NEW_ARRAY(reply, found.gl_pathc), found.gl_pathc, 0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        loaded.replies[i] = load_reply(found.gl_pathv[i]);
        loaded.n_steps += loaded.replies[i].rows.n_rows;
        if (loaded.replies[i].rows.n_vocab != loaded.replies[0].rows.n_vocab)
            die("%s: its rows differ in length from the first file's", found.gl_pathv[i]);
    }
    globfree(&found);
    return loaded;
}

void trace_free(trace *recorded) {
    for (size_t i = 0; i < recorded->n_replies; i++) {
        free(recorded->replies[i].rows.values);
        free(recorded->replies[i].tokens.ids);
    }
    free(recorded->replies);
}

/* ---- Vocabularies ---- */

/* In place. Returns the length. */
static size_t decode_base64(char *text) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = 0;
    uint32_t bits = 0;
    for (size_t i = 0; text[i] && strchr(digits, text[i]); i++) {
        bits = bits << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
        if (i % 4 > 0)
            text[length++] = (char)(bits >> (6 - 2 * (i % 4)));
    }
    return length;
}

/* The file's ids are in order. */
lsv_vocab *qwen_vocab(void) {
    char *file;
    size_t size;
    file_error error;
    if (!file_read(QWEN_VOCAB, &file, &size, &error))
        return NULL;
    const char **pieces = NEW_ARRAY(const char *, QWEN_SIZE);
    size_t *lengths = NEW_ARRAY(size_t, QWEN_SIZE);
    char *line = strtok(file, "\n");
    for (size_t token = 0; token < QWEN_SIZE; token++, line = strtok(NULL, "\n")) {
        pieces[token] = line ? line : "";
        lengths[token] = line ? decode_base64(line) : 0;
    }
    lsv_vocab *vocab;
    must(lsv_vocab_new(pieces, lengths, QWEN_SIZE, &vocab));
    free(lengths);
    free(pieces);
    free(file);
    return vocab;
}

lsv_vocab *demo_vocab(void) {
    return demo_vocab_load(DEMO_VOCAB, DEMO_SIZE);
}
