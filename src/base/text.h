/* Bytes that someone else owns. */
#ifndef LSV_BASE_TEXT_H
#define LSV_BASE_TEXT_H

#include <logitsieve/base.h>

typedef struct lsv_text {
    const char *bytes;
    size_t length;
} lsv_text;

/* All but the first n bytes, which it has. */
static inline lsv_text lsv_text_after(lsv_text text, size_t n) {
    return (lsv_text){text.bytes + n, text.length - n};
}

/* tolower follows the locale. */
static inline char lsv_lower_ascii(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

#endif
