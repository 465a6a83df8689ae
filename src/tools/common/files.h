/* The files that the tools and the benchmark read. Each reader returns false and says why in
 * `error`, in words that follow the file's name. It then leaves its outputs alone. */
#ifndef LSV_TOOLS_COMMON_FILES_H
#define LSV_TOOLS_COMMON_FILES_H

#include <logitsieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct file_error {
    char text[200];
} file_error;

/* Writes the message and yields false. */
#define FILE_FAIL(error, ...) (snprintf((error)->text, sizeof(error)->text, __VA_ARGS__), false)

/* The bytes of a file or pipe, with a NUL after them. Release them with free. */
bool file_read(const char *path, char **bytes, size_t *size, file_error *error);

/* Rows of logits, end to end. Release `values` with free. */
typedef struct npy_rows {
    float *values;
    size_t n_rows;
    int32_t n_vocab;
} npy_rows;

/* NumPy's format: little-endian float16, 32 or 64 in C order, shaped (vocabulary,) or (rows,
 * vocabulary). Dimensions of 1 before the last, such as a batch of one, are allowed. */
bool npy_parse(const void *bytes, size_t size, npy_rows *out, file_error *error);
bool npy_read(const char *path, npy_rows *out, file_error *error);

static inline const float *npy_row(const npy_rows *rows, size_t index) {
    return rows->values + index * (size_t)rows->n_vocab;
}

/* Release `ids` with free. */
typedef struct token_list {
    lsv_token *ids;
    size_t n;
} token_list;

/* One line, counted from 0, of a file of token ids separated by spaces. */
bool tokens_read(const char *path, size_t line, token_list *out, file_error *error);

#ifdef __cplusplus
}
#endif

#endif
