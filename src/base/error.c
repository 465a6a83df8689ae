#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void lsv_error_write(lsv_error *error, const char *format, ...) {
    if (!error)
        return;
    /* Through a copy, so that a message can quote the one it replaces. */
    lsv_error message;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    *error = message;
}

lsv_shown lsv_show_digits(double value, int digits) {
    lsv_shown local;
    (void)snprintf(local.text, sizeof local.text, "%.*g", digits, value);

    /* Whatever %g wrote beyond these characters is the locale's decimal separator. */
    lsv_shown shown = {{0}};
    size_t length = 0;
    for (const char *c = local.text; *c; c++) {
        if (strchr("0123456789+-einfa", *c))
            shown.text[length++] = *c;
        else if (length > 0 && shown.text[length - 1] != '.')
            shown.text[length++] = '.';
    }
    return shown;
}

lsv_shown lsv_show_number(double value) {
    return lsv_show_digits(value, 7);
}

lsv_shown lsv_show_text(const char *text, size_t length) {
    lsv_shown shown = {"\""};
    const size_t room = sizeof shown.text - sizeof "\\xff...\"";
    size_t used = 1;
    size_t read = 0;
    for (; read < length && used <= room; read++) {
        const unsigned char c = (unsigned char)text[read];
        const char *format = "%c";
        if (c == '"' || c == '\\')
            format = "\\%c";
        else if (c < ' ' || c > '~')
            format = "\\x%02x";
        used += (size_t)snprintf(shown.text + used, sizeof shown.text - used, format, c);
    }
    (void)snprintf(shown.text + used, sizeof shown.text - used, "%s\"", read < length ? "..." : "");
    return shown;
}

lsv_status lsv_check_token(lsv_token token, int32_t n_vocab, lsv_error *error) {
    if (token < 0 || token >= n_vocab)
        return LSV_FAIL(error, LSV_ERROR_TOKEN, "token %d is outside the vocabulary of %d", token,
                        n_vocab);
    return LSV_OK;
}

lsv_status lsv_check_tokens(const lsv_token *tokens, size_t n, int32_t n_vocab, const char *name,
                            lsv_error *error) {
    if (n > 0 && !tokens)
        return LSV_FAIL_NULL(error, name);
    if (n > LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has %zu tokens; the limit is %d", name, n,
                        LSV_MAX_HISTORY);
    /* First without a branch, which compilers turn into vector code: histories are long. */
    int any_outside = 0;
    for (size_t i = 0; i < n; i++)
        any_outside |= (uint32_t)tokens[i] >= (uint32_t)n_vocab;
    for (size_t i = 0; any_outside && i < n; i++)
        if (tokens[i] < 0 || tokens[i] >= n_vocab)
            return LSV_FAIL(error, LSV_ERROR_TOKEN,
                            "%s: token %d at index %zu is outside the vocabulary of %d", name,
                            tokens[i], i, n_vocab);
    return LSV_OK;
}
