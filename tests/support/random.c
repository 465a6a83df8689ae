#include "support/support.h"

/* SplitMix64. */
uint64_t rng_next(rng *r) {
    uint64_t x = r->state += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

int32_t rng_below(rng *r, int32_t n) {
    return (int32_t)((rng_next(r) >> 32) * (uint64_t)n >> 32);
}

int32_t rng_between(rng *r, int32_t low, int32_t high) {
    return low + rng_below(r, high - low + 1);
}

double rng_uniform(rng *r) {
    return ((double)(rng_next(r) >> 12) + 0.5) * 0x1p-52;
}

/* The sum of four uniforms, scaled to variance 1: bell-shaped, cheap, and the same everywhere. */
double rng_normal(rng *r) {
    const uint64_t x = rng_next(r);
    const uint64_t sum = (x & 0xffff) + (x >> 16 & 0xffff) + (x >> 32 & 0xffff) + (x >> 48);
    return ((double)sum + rng_uniform(r) - 131070.5) / 37837.2;
}

bool rng_chance(rng *r, double probability) {
    return rng_uniform(r) < probability;
}

int test_rounds(int usual) {
    const char *factor = getenv("LSV_TEST_ROUNDS");
    if (!factor || !*factor)
        return usual;
    const double rounds = ceil(strtod(factor, NULL) * usual);
    if (!(rounds >= 1 && rounds <= 2e9))
        fail_with("LSV_TEST_ROUNDS is a factor above 0, such as 0.1 or 20, not \"%s\"", factor);
    return (int)rounds;
}
