/* The project's own exp and log against libm's, and the noise at the ends of its range. */
#include "support/support.h"

#include "kernels/kernels.h"
#include "kernels/noise.h"

static void test_weight_is_exp(void **state) {
    (void)state;
    assert_true(lsv_weight(0.0f) == 1.0f);
    assert_true(lsv_weight(-INFINITY) == 0.0f);
    assert_true(lsv_weight(-FLT_MAX) == 0.0f);
    assert_true(lsv_weight(LSV_LEAST_EXPONENT) >= FLT_MIN);
    for (uint32_t bits = lsv_bits_of(-1e-10f); bits < lsv_bits_of(-87.0f); bits += 1009) {
        const float x = lsv_float_of(bits);
        assert_true(lsv_weight(x) <= 1.0f);
        assert_near(lsv_weight(x) / exp((double)x), 1.0, 3e-7);
    }
}

static void test_mass_rounds_to_even(void **state) {
    (void)state;
    assert_int_equal(lsv_mass_of(1.0f), UINT64_C(1) << 40);
    const float weights[] = {0.49f * 0x1p-40f, 0.5f * 0x1p-40f, 1.5f * 0x1p-40f, 2.5f * 0x1p-40f,
                             0x1p-21f + 0x1p-41f};
    const uint64_t masses[] = {0, 0, 2, 2, 1 << 19};
    for (size_t i = 0; i < COUNT(weights); i++) {
        assert_int_equal(lsv_mass_of(weights[i]), masses[i]);
        assert_int_equal(lsv_kernels_best()->tally(&weights[i], &weights[i], 1, 0.0f).mass,
                         masses[i]);
    }
}

static void test_log_exp_and_pow(void **state) {
    (void)state;
    assert_true(lsv_log(1.0) == 0.0 && lsv_log(0.0) == -INFINITY);
    assert_true(lsv_exp(0.0) == 1.0 && lsv_exp(-INFINITY) == 0.0 && lsv_exp(1e3) == INFINITY);
    assert_true(lsv_pow(0.0, 0.0) == 1.0 && lsv_pow(0.0, 2.0) == 0.0);
    rng r = {1};
    for (int i = 0; i < 20000; i++) {
        const double x = (rng_uniform(&r) - 0.5) * (i % 2 ? 1400.0 : 1e-3);
        assert_near(lsv_exp(x) / exp(x), 1.0, 1e-15);
        assert_near(lsv_log(exp(x)) / log(exp(x)), 1.0, 1e-15);
        const double base = rng_uniform(&r);
        assert_near(lsv_pow(base, 2.5), pow(base, 2.5), 1e-15);
    }
}

static void expect_monotone_around(double x) {
    for (int i = 0; i < 20; i++)
        x = nextafter(x, 0.0);
    for (int i = 0; i < 40; i++) {
        const double next = nextafter(x, INFINITY);
        assert_true(lsv_log(x) <= lsv_log(next));
        x = next;
    }
}

static void test_log_is_monotone(void **state) {
    (void)state;
    for (int e = -1021; e <= 1023; e++) {
        expect_monotone_around(ldexp(sqrt(0.5), e));
        expect_monotone_around(ldexp(1.0, e));
    }
    rng r = {2};
    for (int i = 0; i < 2000; i++)
        expect_monotone_around(2.0 * rng_uniform(&r));
}

static void test_neighbours(void **state) {
    (void)state;
    const float values[] = {-FLT_MAX, -1.0f, -0.0f, 0.0f, FLT_MIN, 1.0f, FLT_MAX};
    for (size_t i = 0; i < COUNT(values); i++) {
        assert_true(lsv_above(values[i]) == nextafterf(values[i], INFINITY));
        assert_true(lsv_below(values[i]) == nextafterf(values[i], -INFINITY));
    }
    assert_true(lsv_round_up(1.0 + 1e-12) == nextafterf(1.0f, 2.0f));
    assert_true(lsv_round_up(1.0 - 1e-12) == 1.0f);
    assert_true(lsv_round_up(-INFINITY) == -FLT_MAX);
}

static void test_every_half_widens(void **state) {
    (void)state;
    for (uint32_t bits = 0; bits <= 0xffff; bits++) {
        const uint16_t half = (uint16_t)bits;
        const int exponent = half >> 10 & 31;
        const int fraction = half & 1023;
        const float got = lsv_logits_read(&(lsv_logits){&half, NULL, 1, LSV_F16}, 0);
        double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        if (exponent == 31)
            size = INFINITY;
        assert_true(exponent == 31 && fraction ? isnan(got) : got == (half >> 15 ? -size : size));
    }
}

/* ---- The noise ---- */

static uint32_t inverse_of_odd(uint32_t factor) {
    uint32_t inverse = factor;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - factor * inverse;
    return inverse;
}

static uint32_t unmix(uint32_t x) {
    x = (x ^ x >> 16) * inverse_of_odd(LSV_MIX_SECOND);
    x = (x ^ x >> 13 ^ x >> 26) * inverse_of_odd(LSV_MIX_FIRST);
    return x ^ x >> 16;
}

/* A step's noise in which one word has a chosen value. */
static uint64_t noise_forcing(lsv_purpose purpose, uint32_t index, uint32_t word, uint32_t low) {
    const uint64_t noise = (uint64_t)(lsv_mix(4 * index + purpose + low) ^ unmix(word)) << 32 | low;
    assert_int_equal(lsv_noise_word(noise, purpose, index), word);
    return noise;
}

static void test_ends_of_the_range(void **state) {
    (void)state;
    assert_near(lsv_exponential(0) / 0x1p-33, 1.0, 1e-9);
    assert_near(lsv_exponential(UINT32_MAX), 33 * log(2.0), 1e-12);

    float twelve[13] = {[12] = -INFINITY};
    const float two[] = {-INFINITY, 0.0f, 0.0f};
    const float one[] = {-INFINITY, 0.0f};
    const uint32_t words[] = {0, UINT32_MAX};
    lsv_workspace *work;
    assert_ok(lsv_workspace_new(13, &work));
    for (uint32_t low = 0; low < 400; low++) {
        const uint32_t word = words[low % 2];
        const lsv_purpose purpose = (lsv_purpose)(low / 2 % 3);
        const uint32_t index = purpose == LSV_FOR_TOKEN ? low / 6 % 13 : 0;
        const uint64_t noise = noise_forcing(purpose, index, word, low);
        lsv_token token;
        assert_ok(lsv_draw(work, twelve, 13, noise, &token));
        assert_in_range(token, 0, 11);
        assert_ok(lsv_draw(work, two, 3, noise, &token));
        assert_in_range(token, 1, 2);
        assert_ok(lsv_draw(work, one, 2, noise, &token));
        assert_int_equal(token, 1);
    }
    lsv_workspace_free(work);
}

static void test_bounds_hold(void **state) {
    (void)state;
    rng r = {3};
    for (int i = 0; i < 200000; i++) {
        /* Small words matter most, and are too rare to wait for. */
        const uint32_t shared = (uint32_t)rng_next(&r) >> rng_below(&r, 32);
        const uint32_t own = (uint32_t)rng_next(&r) >> rng_below(&r, 32);
        const float z = (float)(-30.0 * rng_uniform(&r));
        const double leader = lsv_exponential(shared) / 64;
        assert_true(lsv_score_bound(z, 0.0f, shared >> 8) > z - log(leader));
        assert_true(lsv_score_bound(z, 0.0f, (shared >> 8) + (own >> 8 << 6)) >
                    z - log(leader + lsv_exponential(own)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_weight_is_exp),     cmocka_unit_test(test_mass_rounds_to_even),
        cmocka_unit_test(test_log_exp_and_pow),   cmocka_unit_test(test_log_is_monotone),
        cmocka_unit_test(test_neighbours),        cmocka_unit_test(test_every_half_widens),
        cmocka_unit_test(test_ends_of_the_range), cmocka_unit_test(test_bounds_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
