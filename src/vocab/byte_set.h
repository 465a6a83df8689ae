/* Sets of byte values. */
#ifndef LSV_VOCAB_BYTE_SET_H
#define LSV_VOCAB_BYTE_SET_H

#include <logitsieve/base.h>

enum {
    LSV_BYTE_SET_WORDS = 8
};

static inline bool lsv_byte_set_has(const uint32_t *set, uint32_t byte) {
    return set[byte / 32] >> byte % 32 & 1;
}

static inline void lsv_byte_set_add(uint32_t *set, uint32_t low, uint32_t high) {
    for (uint32_t word = low / 32; word <= high / 32; word++)
        set[word] |= (word == low / 32 ? UINT32_MAX << low % 32 : UINT32_MAX) &
                     (word == high / 32 ? UINT32_MAX >> (31 - high % 32) : UINT32_MAX);
}

static inline bool lsv_byte_sets_meet(const uint32_t *a, const uint32_t *b) {
    uint32_t common = 0;
    for (int i = 0; i < LSV_BYTE_SET_WORDS; i++)
        common |= a[i] & b[i];
    return common != 0;
}

static inline bool lsv_byte_set_is_within(const uint32_t *part, const uint32_t *whole) {
    uint32_t outside = 0;
    for (int i = 0; i < LSV_BYTE_SET_WORDS; i++)
        outside |= part[i] & ~whole[i];
    return outside == 0;
}

/* The first byte from `from` on that is in the set, or that is not, or else 256. */
static inline uint32_t lsv_byte_set_seek(const uint32_t *set, uint32_t from, bool is_in) {
    /* The top five bits of this de Bruijn sequence, times a power of two, say which power. */
    static const uint8_t bit_of[32] = {0,  1,  28, 2,  29, 14, 24, 3,  30, 22, 20,
                                       15, 25, 17, 4,  8,  31, 27, 13, 23, 21, 19,
                                       16, 7,  26, 12, 18, 6,  11, 5,  10, 9};
    for (; from < 256; from += 32 - from % 32) {
        const uint32_t bits = (is_in ? set[from / 32] : ~set[from / 32]) >> from % 32;
        if (bits)
            return from + bit_of[(uint32_t)((bits & (0 - bits)) * UINT32_C(0x077CB531)) >> 27];
    }
    return 256;
}

#endif
