/* Strict UTF-8: no overlong forms, surrogates or values past U+10FFFF. */
#ifndef LSV_BASE_UTF8_H
#define LSV_BASE_UTF8_H

#include <logitsieve/base.h>

#define LSV_LAST_CODE_POINT UINT32_C(0x10FFFF)

static inline bool lsv_is_character(uint32_t code) {
    return code <= LSV_LAST_CODE_POINT && (code < 0xD800 || code > 0xDFFF);
}

static inline size_t lsv_utf8_length(uint32_t code) {
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

static inline bool lsv_utf8_continues(unsigned char byte) {
    return (byte & 0xC0) == 0x80;
}

/* The length of the character that starts `text`, which is not empty, or 0 if it is malformed. */
static inline size_t lsv_utf8_decode(const char *text, size_t length, uint32_t *code) {
    const unsigned char lead = (unsigned char)text[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    const size_t n = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC0 || lead > 0xF7 || n > length)
        return 0;
    *code &= 0x7FU >> n;
    for (size_t i = 1; i < n; i++) {
        if (!lsv_utf8_continues((unsigned char)text[i]))
            return 0;
        *code = *code << 6 | ((unsigned char)text[i] & 0x3F);
    }
    return lsv_is_character(*code) && lsv_utf8_length(*code) == n ? n : 0;
}

/* What a text starts with, by the Unicode standard's rule for replacing what is malformed. */
typedef struct lsv_utf8_start {
    size_t length;     /* of the character, or of the bytes that one U+FFFD stands for */
    bool is_whole;     /* it is a character */
    bool is_cut_short; /* the text ends where more bytes could make it one */
} lsv_utf8_start;

/* `text` is not empty. */
static inline lsv_utf8_start lsv_utf8_measure(const char *text, size_t length) {
    const unsigned char lead = (unsigned char)text[0];
    if (lead < 0xC2 || lead > 0xF4)
        return (lsv_utf8_start){1, lead < 0x80, false};
    const size_t whole = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    /* The second byte rules out overlong forms, surrogates and values that are too great. */
    unsigned char low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned char high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    size_t n = 1;
    for (; n < whole && n < length; n++, low = 0x80, high = 0xBF)
        if ((unsigned char)text[n] < low || (unsigned char)text[n] > high)
            return (lsv_utf8_start){n, false, false};
    return (lsv_utf8_start){n, n == whole, n < whole};
}

#endif
