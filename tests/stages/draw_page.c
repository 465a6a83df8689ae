/* The draw, written again from docs/draw.md alone, gives the library's tokens. */
#include "support/model.h"

static uint64_t scramble(uint64_t x) {
    return rng_next(&(rng){x}); /* SplitMix64's step */
}

static uint32_t mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x85ebca6bU;
    x = (x ^ x >> 13) * 0xc2b2ae35U;
    return x ^ x >> 16;
}

static uint32_t word(uint64_t noise, uint32_t c) {
    return mix(mix(c + (uint32_t)noise) ^ (uint32_t)(noise >> 32));
}

static double ln(double x) {
    int e = 0;
    double m = frexp(x, &e);
    if (m < 0x1.6a09e667f3bcdp-1) {
        m *= 2;
        e--;
    }
    const double s = (m - 1) / (m + 1);
    const double s2 = s * s;
    const double s4 = s2 * s2;
    const double s8 = s4 * s4;
    const double a = (2.0 / 3 + 2.0 / 5 * s2) + (2.0 / 7 + 2.0 / 9 * s2) * s4;
    const double b = (2.0 / 11 + 2.0 / 13 * s2) + (2.0 / 15 + 2.0 / 17 * s2) * s4;
    const double t = s * (2 + s2 * (a + (b + 2.0 / 19 * s8) * s8));
    const double ln_2 = 0x1.62e42fefa39efp-1;
    return (e + t * (1 / ln_2)) * ln_2;
}

static double uniform(uint64_t noise, uint32_t c) {
    return (word(noise, c) + 0.5) * 0x1p-32;
}

static double exponential(uint64_t noise, uint32_t c) {
    return -ln(1 - uniform(noise, c));
}

static double variate(uint64_t noise, uint32_t t) {
    const uint32_t block = t / 64;
    const double shared = exponential(noise, 4 * block + 1) / 64;
    const bool leads = t % 64 == word(noise, 4 * block + 2) >> 26;
    return leads ? shared : shared + exponential(noise, 4 * t);
}

static lsv_token race(const float *row, int32_t n, uint64_t noise) {
    double greatest = ABSENT;
    for (int32_t t = 0; t < n; t++)
        greatest = fmax(greatest, row[t]);
    lsv_token winner = -1;
    double best = ABSENT;
    for (int32_t t = 0; t < n; t++) {
        const double score = (row[t] - greatest) - ln(variate(noise, (uint32_t)t));
        if (score > best) {
            best = score;
            winner = t;
        }
    }
    return winner;
}

static void the_page_gives_the_same_noise_coins_and_tokens(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(2000); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const uint64_t seed = rng_next(&r);
        const uint64_t stream = rng_next(&r) >> round % 64;
        const uint64_t position = rng_next(&r) >> round % 61;
        const uint64_t noise = scramble(scramble(scramble(seed) ^ stream) ^ position);
        assert_int_equal(lsv_noise(seed, stream, position), noise);
        const uint32_t nth = (uint32_t)round % 5;
        assert_near(lsv_coin(noise, nth), uniform(noise, 4 * nth + 3), 0);

        const int32_t n = random_size(&r, 70000);
        float *row = NEW_ARRAY(float, (size_t)n);
        random_row(&r, (row_shape)(round % N_ROW_SHAPES), row, n);
        lsv_chain *chain = chain_of(n, NULL, 0);
        assert_ok(lsv_chain_seed(chain, seed, stream));
        assert_ok(lsv_chain_set_position(chain, position));
        assert_int_equal(sample_token(chain, row), race(row, n, noise));
        lsv_chain_free(chain);
        free(row);
    }
}

static void the_pages_logarithm_is_the_logarithm(void **state) {
    (void)state;
    rng r = {1};
    for (int i = 0; i < 10000; i++) {
        const double x = ldexp(rng_uniform(&r), rng_between(&r, -40, 5));
        assert_near(ln(x), log(x), 4e-15 * fabs(log(x)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_gives_the_same_noise_coins_and_tokens),
        cmocka_unit_test(the_pages_logarithm_is_the_logarithm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
