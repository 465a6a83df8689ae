/* The random bits of one step, as docs/draw.md defines them. Changing any of this but the bounds
 * changes the tokens that a seed gives. */
#ifndef LSV_KERNELS_NOISE_H
#define LSV_KERNELS_NOISE_H

#include "kernels/elementary.h"

/* Word 4 * index + purpose of the step's noise serves that purpose alone. */
typedef enum lsv_purpose {
    LSV_FOR_TOKEN = 0,  /* X, by token id */
    LSV_FOR_BLOCK = 1,  /* A, by block */
    LSV_FOR_LEADER = 2, /* the leader's slot, by block */
    LSV_FOR_COIN = 3    /* XTC's coin, by the stage's ordinal */
} lsv_purpose;

/* The multipliers of MurmurHash3's finaliser. */
#define LSV_MIX_FIRST UINT32_C(0x85ebca6b)
#define LSV_MIX_SECOND UINT32_C(0xc2b2ae35)

/* A word's top 6 bits choose the leader. */
#define LSV_LEADER_SHIFT 26

/* SplitMix64's step: add its increment, then apply its finaliser. */
static inline uint64_t lsv_scramble(uint64_t x) {
    x += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* lsv_noise, which a shared library could call only through its table of exports. */
static inline uint64_t lsv_noise_at(uint64_t seed, uint64_t stream, uint64_t position) {
    return lsv_scramble(lsv_scramble(lsv_scramble(seed) ^ stream) ^ position);
}

static inline uint32_t lsv_mix(uint32_t x) {
    x = (x ^ x >> 16) * LSV_MIX_FIRST;
    x = (x ^ x >> 13) * LSV_MIX_SECOND;
    return x ^ x >> 16;
}

static inline uint32_t lsv_noise_word(uint64_t noise, lsv_purpose purpose, uint32_t index) {
    return lsv_mix(lsv_mix(4 * index + purpose + (uint32_t)noise) ^ (uint32_t)(noise >> 32));
}

/* Exact, and off both ends of (0, 1). */
static inline double lsv_uniform(uint32_t word) {
    return ((double)word + 0.5) * 0x1p-32;
}

/* An Exp(1) variate. 1 - u is exact, so small variates keep every bit of the word. */
static inline double lsv_exponential(uint32_t word) {
    return -lsv_log(1.0 - lsv_uniform(word));
}

/* A bound on a score (z - max) - ln E that needs no logarithm.
 *
 * -ln(1 - u) >= u, so E = A / 64 + X is at least `least` / 2^30, where `least` adds the top 24 bits
 * of A's word to 64 times those of X's. And a float's bits, read as a number, never exceed
 * 2^23 (log2 + 127). So -ln E <= 157 ln 2 - bits * ln 2 / 2^23. The offset is that constant plus
 * 0.01, which covers the rounding of any score that is high enough to win. */
#define LSV_BOUND_OFFSET 108.8342f
#define LSV_BOUND_SLOPE 8.2629583e-8f

static inline float lsv_score_bound(float z, float max, uint32_t least) {
    const float log_bits = (float)(int32_t)lsv_bits_of((float)(int32_t)least);
    return ((z - max) + LSV_BOUND_OFFSET) - log_bits * LSV_BOUND_SLOPE;
}

#endif
