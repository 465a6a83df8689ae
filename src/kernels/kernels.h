/* The loops over many logits, behind one table per instruction set.
 *
 * Every set returns the same bits as the scalar one, except where a comment says "rough": those
 * values are only ever used as bounds. No kernel reads past n. */
#ifndef LSV_KERNELS_KERNELS_H
#define LSV_KERNELS_KERNELS_H

#include "base/error.h"
#include "kernels/hot.h"

#include <float.h>
#include <math.h>

/* Logits in a block: the unit that the sieve keeps or discards, and that the draw rules out. */
#define LSV_BLOCK 64

/* The least logit of a token that is present. */
#define LSV_LOWEST (-FLT_MAX)

/* Lanes of the sums that are kept in double. Token t is added to lane t % LSV_LANES. */
#define LSV_LANES 16

/* How far a rough sum can be off, relative to the sum of its terms' magnitudes: no term passes
 * through more than 32 float roundings. */
#define LSV_ROUGH_ERROR 0x1p-19

/* The same for `estimate`, which takes up to LSV_ROUGH_BLOCKS at a time. Its exponent is off by
 * 6e-6 (by 5e-5 if crude), no term passes through more than 140 roundings, or 9e-6, and the exact
 * weights are themselves off by 2e-7. To these a crude weight adds 3.03%, and a fine one 7.6e-5. */
#define LSV_CRUDE_ERROR 0.031
#define LSV_FINE_ERROR 0x1p-13
#define LSV_ROUGH_BLOCKS 32

/* Logits as a caller holds them. */
typedef struct lsv_logits {
    const void *logits;
    const uint32_t *mask; /* null, or the tokens that are present */
    int32_t n;
    int32_t type; /* an lsv_logit_type */
} lsv_logits;

typedef struct lsv_scan {
    float max;
    double sum;     /* NaN or an infinity if any logit is one, masked or not */
    double allowed; /* the rough sum of the logits that the mask allows; only with squares */
    double squares; /* and of their squares; only on request */
} lsv_scan;

/* Sums of weights are integers, in units of 2^-40, so that their order cannot matter. */
typedef struct lsv_weight_sums {
    uint64_t mass;   /* of w = exp(z - max) */
    uint64_t moment; /* of w * (max - z), only on request */
} lsv_weight_sums;

/* The same two sums, where the maximum weighs 1. */
typedef struct lsv_rough_sums {
    double mass;
    double moment;
} lsv_rough_sums;

/* The logits with low <= z <= high. */
typedef struct lsv_band {
    float low;
    float high;
} lsv_band;

typedef struct lsv_weighing {
    lsv_band band; /* of divided logits; see `estimate` */
    float max;
    float divisor;
    bool is_fine;
} lsv_weighing;

typedef struct lsv_tally {
    int32_t count;
    uint64_t mass;
} lsv_tally;

/* Sums of z - max and of its square. */
typedef struct lsv_lanes {
    double sum[LSV_LANES];
    double squares[LSV_LANES];
} lsv_lanes;

/* Parallel arrays. A payload is any 32-bit value that travels with its key: an id or a weight. */
typedef struct lsv_pairs {
    float *keys;
    void *payloads;
} lsv_pairs;

typedef struct lsv_kernels {
    const char *name;

    /* Asks for the set's own hot code. */
    void (*prefetch)(void);
    /* The one pass over the whole row: writes the maximum of each block. */
    lsv_scan (*scan)(const lsv_logits *source, bool want_squares, float *maxima);
    /* Widens and masks whole blocks. Past the row's end it writes -infinity. */
    void (*load)(const lsv_logits *source, int32_t first_block, int32_t n_blocks, float *out);

    float (*max)(const float *z, int32_t n);
    /* out[i] is the greatest of z[i], z[i + width], ...; width is a multiple of LSV_BLOCK. */
    void (*fold)(const float *z, int32_t n, int32_t width, float *out);
    /* The first index with z >= floor, or n. Here and below, a floor is at least LSV_LOWEST. */
    int32_t (*find)(const float *z, int32_t n, float floor);
    /* Counts the keys >= floor, and sums their weights unless those are null. */
    lsv_tally (*tally)(const float *keys, const float *weights, int32_t n, float floor);
    /* Packs the pairs with low <= key <= high into `out`, in order, and counts them. Null payloads
     * stand for first, first + 1, ... `out` may be the input, and needs a block of slack. */
    int32_t (*keep)(const float *keys, const void *payloads, int32_t first, int32_t n, float low,
                    float high, lsv_pairs out);
    /* Moves the pairs with key >= floor to the front and the others to `rest`, each in order.
     * Returns how many are at the front. Only `rest` needs slack. */
    int32_t (*partition)(lsv_pairs pairs, int32_t n, float floor, lsv_pairs rest);
    /* Each key's place in a stable descending sort. Quadratic, so for short arrays. */
    void (*rank)(const float *keys, int32_t n, int32_t *places);
    /* z[i] becomes -infinity where keys[i] < floor. */
    void (*remove_below)(const float *keys, int32_t n, float floor, float *z);

    /* Sums exp(z - max). It also writes each unrounded weight, unless `weights` is null. */
    lsv_weight_sums (*weigh)(const float *z, int32_t n, float max, bool want_moment,
                             float *weights);
    /* Rough: the same sums over the tokens of whole blocks that, once divided, are in the band.
     * A band that ends at `max` must have no token above it. It starts above LSV_ROUGH_LEFT_OUT,
     * and if it starts below LSV_ROUGH_DEPTH, it may as well have no start. */
    lsv_rough_sums (*estimate)(const float *const *blocks, int32_t n, const lsv_weighing *job);
    /* Adds the present z[i] to lane i % LSV_LANES. */
    void (*spread)(const float *z, int32_t n, float max, lsv_lanes *lanes);

    /* In these three, -infinity stays and any other result is at least LSV_LOWEST. */
    /* (z - shift) / divisor */
    void (*divide)(const float *z, int32_t n, float shift, float divisor, float *out);
    /* (z - max) - offset */
    void (*subtract)(const float *z, int32_t n, float max, float offset, float *out);
    /* -|(z - max) - offset| */
    void (*nearness)(const float *z, int32_t n, float max, float offset, float *out);
    void (*multiply)(float *values, int32_t n, float factor);

    /* Rough upper bounds on scores in the draw: see noise.h. Each returns the greatest. */
    /* From the block's variate alone. z[i] is token ids[i] or, with null ids, all of block i. */
    float (*bound_blocks)(const float *z, const lsv_token *ids, int32_t n, float max,
                          uint64_t noise, float *bounds);
    /* Null ids stand for the tokens from `first`, which must lie in one block. */
    float (*bound_tokens)(const float *z, const lsv_token *ids, lsv_token first, int32_t n,
                          float max, uint64_t noise, float *bounds);

    /* Lists each i < n - 1 with tokens[i] == a and tokens[i + 1] == b, with a block of slack. */
    int32_t (*find_pairs)(const lsv_token *tokens, int32_t n, lsv_token a, lsv_token b,
                          int32_t *out);
} lsv_kernels;

extern const lsv_kernels lsv_kernels_scalar;
extern const lsv_kernels lsv_kernels_avx2;
extern const lsv_kernels lsv_kernels_avx512;
extern const lsv_kernels lsv_kernels_neon;

/* The fastest set that this build has and this CPU can run. */
const lsv_kernels *lsv_kernels_best(void);
lsv_status lsv_kernels_by_name(const char *name, const lsv_kernels **out, lsv_error *error);

/* Logit i as a float, ignoring the mask. */
float lsv_logits_read(const lsv_logits *source, int32_t i);

static inline int32_t lsv_blocks_in(int32_t n) {
    return (n + LSV_BLOCK - 1) / LSV_BLOCK;
}

static inline int32_t lsv_smaller(int32_t a, int32_t b) {
    return a < b ? a : b;
}

#endif
