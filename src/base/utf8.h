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

#endif
