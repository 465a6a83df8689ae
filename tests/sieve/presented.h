/* A row as an engine might hand it over: in some type, and perhaps with a mask. */
#ifndef TESTS_SIEVE_PRESENTED_H
#define TESTS_SIEVE_PRESENTED_H

#include "support/model.h"

#include "base/mask.h"
#include "kernels/elementary.h"
#include "kernels/kernels.h"

typedef struct presented {
    lsv_logits source;
    float *row; /* what it stands for */
} presented;

/* Cut short, and kept finite if it was. */
static inline uint16_t half_of(float z, int32_t type) {
    const uint32_t bits = lsv_bits_of(z);
    if (type == LSV_BF16)
        return (uint16_t)(bits >> 16);
    const uint32_t magnitude = lsv_bits_of(fminf(fmaxf(fabsf(z), 0x1p-14f), 65504.0f));
    return (uint16_t)(z == ABSENT ? 0xfc00
                                  : (bits >> 16 & 0x8000) | ((magnitude >> 13) - (112 << 10)));
}

/* A few likely tokens over a tail that thins out by block, as a model's does, so that every depth
 * holds some of the mass. */
static inline void fill_model_like(rng *r, float *row, int32_t n) {
    const double fall = 0.5 + 2.5 * rng_uniform(r);
    const double offset = 20 * rng_normal(r);
    for (int32_t t = 0; t < n; t++)
        row[t] = (float)(offset - fall * log(8.0 + t) + 1.5 * rng_normal(r));
}

static inline presented present(rng *r, int32_t n) {
    float *row = NEW_ARRAY(float, (size_t)n);
    if (rng_chance(r, 0.6))
        fill_model_like(r, row, n);
    else
        random_row(r, (row_shape)rng_below(r, N_ROW_SHAPES), row, n);
    const int32_t type = rng_chance(r, 0.5) ? LSV_F32 : rng_between(r, LSV_F16, LSV_BF16);
    void *logits = new_array((size_t)n, type == LSV_F32 ? 4 : 2);
    uint32_t *mask = rng_chance(r, 0.3) ? NEW_ARRAY(uint32_t, LSV_MASK_WORDS(n)) : NULL;
    const presented made = {{logits, mask, n, type}, row};
    const double allowed = rng_chance(r, 0.5) ? 0.9 : 0.05;
    bool has_token = false;
    for (int32_t t = 0; t < n; t++) {
        if (type == LSV_F32)
            ((float *)logits)[t] = row[t];
        else
            ((uint16_t *)logits)[t] = half_of(row[t], type);
        row[t] = lsv_logits_read(&made.source, t);
        if (mask && (!has_token || rng_chance(r, allowed)))
            lsv_mask_add(mask, t);
        else if (mask)
            row[t] = ABSENT;
        has_token |= row[t] != ABSENT;
    }
    return made;
}

static inline void presented_free(presented *given) {
    free((void *)given->source.logits);
    free((void *)given->source.mask);
    free(given->row);
}

#endif
