/* Sets of tokens, in the layout of LSV_MASK_WORDS. */
#ifndef LSV_BASE_MASK_H
#define LSV_BASE_MASK_H

#include <logitsieve/base.h>

static inline bool lsv_mask_has(const uint32_t *mask, lsv_token token) {
    return mask[(uint32_t)token / 32] >> (uint32_t)token % 32 & 1;
}

static inline void lsv_mask_add(uint32_t *mask, lsv_token token) {
    mask[(uint32_t)token / 32] |= UINT32_C(1) << (uint32_t)token % 32;
}

static inline void lsv_mask_remove(uint32_t *mask, lsv_token token) {
    mask[(uint32_t)token / 32] &= ~(UINT32_C(1) << (uint32_t)token % 32);
}

#endif
