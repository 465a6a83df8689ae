/* The message that a handle keeps for its last failure. */
#ifndef LSV_BASE_ERROR_H
#define LSV_BASE_ERROR_H

#include <logitsieve/base.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define LSV_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define LSV_PRINTF(format_at)
#endif

typedef struct lsv_error {
    char text[320];
} lsv_error;

/* A null `error` drops the message. Floats go through lsv_show_number: %g follows the locale. */
void lsv_error_write(lsv_error *error, const char *format, ...) LSV_PRINTF(2);

/* Writes the message and yields `status`. A macro, so that analysers see which status it is. */
#define LSV_FAIL(error, status, ...) (lsv_error_write(error, __VA_ARGS__), (status))

#define LSV_FAIL_NULL(error, name) LSV_FAIL(error, LSV_ERROR_NULL, "%s is null", name)
#define LSV_FAIL_MEMORY(error) LSV_FAIL(error, LSV_ERROR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define LSV_TRY(call)                                                                              \
    do {                                                                                           \
        const lsv_status tried = (call);                                                           \
        if (tried != LSV_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* A value made fit for a message: pass `lsv_show_number(x).text` to %s. */
typedef struct lsv_shown {
    char text[72];
} lsv_shown;

/* Up to `digits` significant digits, with a decimal point in every locale. */
lsv_shown lsv_show_digits(double value, int digits);
lsv_shown lsv_show_number(double value);

/* A user's text in quotes, shortened, with all but printable ASCII escaped. */
lsv_shown lsv_show_text(const char *text, size_t length);

lsv_status lsv_check_token(lsv_token token, int32_t n_vocab, lsv_error *error);
lsv_status lsv_check_tokens(const lsv_token *tokens, size_t n, int32_t n_vocab, const char *name,
                            lsv_error *error);

#endif
