/* Sets of tokens, in the layout of LSV_MASK_WORDS. */
#ifndef LSV_BASE_MASK_H
#define LSV_BASE_MASK_H

#include <logitsieve/base.h>

#include <string.h>

static inline bool lsv_mask_has(const uint32_t *mask, lsv_token token) {
    return mask[(uint32_t)token / 32] >> (uint32_t)token % 32 & 1;
}

static inline void lsv_mask_add(uint32_t *mask, lsv_token token) {
    mask[(uint32_t)token / 32] |= UINT32_C(1) << (uint32_t)token % 32;
}

static inline void lsv_mask_remove(uint32_t *mask, lsv_token token) {
    mask[(uint32_t)token / 32] &= ~(UINT32_C(1) << (uint32_t)token % 32);
}

/* Null `from` stands for every token. Bits past the vocabulary become 0. Returns `to`, which may be
 * `from`. */
static inline uint32_t *lsv_mask_copy(uint32_t *to, const uint32_t *from, int32_t n_vocab) {
    const size_t n_words = LSV_MASK_WORDS(n_vocab);
    if (from)
        memmove(to, from, n_words * sizeof *to);
    else
        memset(to, 0xff, n_words * sizeof *to);
    to[n_words - 1] &= UINT32_MAX >> (n_words * 32 - (size_t)n_vocab);
    return to;
}

/* The tokens in both, where null stands for every token. It is written to `spare`, which may be one
 * of them, only if neither is null. */
static inline const uint32_t *lsv_mask_intersect(uint32_t *spare, const uint32_t *a,
                                                 const uint32_t *b, int32_t n_vocab) {
    if (!a || !b)
        return a ? a : b;
    for (size_t i = 0, n = LSV_MASK_WORDS(n_vocab); i < n; i++)
        spare[i] = a[i] & b[i];
    return spare;
}

#endif
