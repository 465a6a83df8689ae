/* In a host that flushes subnormals, subnormal logits may tie, but the token is still a
 * real one. */
#include "support/support.h"

#ifdef __SSE__
#include <xmmintrin.h>

enum {
    FLUSH_RESULTS = 0x8000,
    FLUSH_OPERANDS = 0x0040,
    MOST = 1100
};

static lsv_chain *chain_for(int round, int32_t n) {
    lsv_chain *chain;
    assert_ok(lsv_chain_new(n, &chain));
    if (round % 2)
        assert_ok(lsv_chain_set_kernels(chain, "scalar"));
    if (round % 3 == 0)
        assert_ok(lsv_chain_add_temperature(chain, round % 4 ? 1e-30f : 2.0f));
    switch (round % 7) {
    case 0:
        assert_ok(lsv_chain_add_greedy(chain));
        break;
    case 1:
        assert_ok(lsv_chain_add_top_k(chain, 5));
        break;
    case 2:
        assert_ok(lsv_chain_add_top_p(chain, 0.5f, 0));
        break;
    case 3:
        assert_ok(lsv_chain_add_min_p(chain, 1.0f, 0));
        break;
    case 4:
        assert_ok(lsv_chain_add_mirostat_v1(chain, 1.0f, 0.1f));
        break;
    case 5:
        assert_ok(lsv_chain_add_top_n_sigma(chain, 0.1f));
        break;
    default:
        assert_ok(lsv_chain_add_typical_p(chain, 0.5f, 0));
    }
    return chain;
}

static void subnormal_logits_give_a_present_token(void **state) {
    (void)state;
    static const unsigned modes[] = {FLUSH_RESULTS, FLUSH_OPERANDS, FLUSH_RESULTS | FLUSH_OPERANDS};
    rng r = {1};
    for (int round = 0; round < 2000; round++) {
        const int32_t n = rng_between(&r, 1, round % 5 ? 130 : MOST);
        const int top = rng_between(&r, -1, 1);
        float row[MOST];
        for (int32_t t = 0; t < n; t++)
            row[t] = t > 0 && rng_chance(&r, 0.5) ? -INFINITY
                                                  : (float)(1e-40 * (top * 9 - rng_below(&r, 8)));
        lsv_chain *chain = chain_for(round, n);
        lsv_token token = -1;
        const unsigned usual = _mm_getcsr();
        _mm_setcsr(usual | RNG_PICK(&r, modes));
        const lsv_status status = lsv_chain_next(chain, row, &token);
        _mm_setcsr(usual);
        assert_ok(status);
        assert_in_range(token, 0, n - 1);
        assert_true(row[token] > -INFINITY);
        lsv_chain_free(chain);
    }
}
#else
static void subnormal_logits_give_a_present_token(void **state) {
    (void)state;
    skip(); /* only x86 can flush results without also flushing operands */
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(subnormal_logits_give_a_present_token)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
