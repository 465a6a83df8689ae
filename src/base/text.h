/* Bytes that someone else owns. */
#ifndef LSV_BASE_TEXT_H
#define LSV_BASE_TEXT_H

#include <logitsieve/base.h>

#include <string.h>

typedef struct lsv_text {
    const char *bytes;
    size_t length;
} lsv_text;

/* All but the first n bytes, which it has. */
static inline lsv_text lsv_text_after(lsv_text text, size_t n) {
    return (lsv_text){text.bytes + n, text.length - n};
}

static inline bool lsv_text_equal(lsv_text a, lsv_text b) {
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

#define LSV_SPACES " \t\n\r"

static inline bool lsv_is_white_space(char c) {
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static inline size_t lsv_count_leading_spaces(lsv_text text) {
    size_t n = 0;
    while (n < text.length && lsv_is_white_space(text.bytes[n]))
        n++;
    return n;
}

static inline lsv_text lsv_text_stripped(lsv_text text) {
    while (text.length > 0 && lsv_is_white_space(text.bytes[text.length - 1]))
        text.length--;
    return lsv_text_after(text, lsv_count_leading_spaces(text));
}

/* tolower follows the locale. */
static inline char lsv_lower_ascii(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

#endif
