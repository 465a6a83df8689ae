/* The sieve's proofs where they are tightest: a threshold that all but touches a token. Random
 * chains seldom land there, so these aim at it. */
#include "support/support.h"

enum {
    N = 3000
};

typedef struct pair {
    lsv_chain *chain;
    lsv_workspace *work;
    float row[N];
    float staged[N]; /* the row after the plain functions */
} pair;

static void begin(pair *p, rng *r, double mean, double spread) {
    assert_ok(lsv_chain_new(N, &p->chain));
    assert_ok(lsv_workspace_new(N, &p->work));
    for (int i = 0; i < N; i++)
        p->staged[i] = p->row[i] = (float)(mean + spread * rng_normal(r));
}

static void expect_same_and_end(pair *p) {
    for (uint64_t position = 0; position < 8; position++) {
        lsv_token expected;
        lsv_token token;
        assert_ok(lsv_draw(p->work, p->staged, N, lsv_noise(0, 0, position), &expected));
        assert_ok(lsv_chain_next(p->chain, p->row, &token));
        assert_int_equal(token, expected);
    }
    float probs[N];
    assert_ok(lsv_chain_probs(p->chain, p->row, probs));
    assert_ok(lsv_softmax(p->work, p->staged, N));
    assert_floats_equal(probs, p->staged, N);
    lsv_chain_free(p->chain);
    lsv_workspace_free(p->work);
}

/* How many standard deviations the token is below the maximum. */
static double depth_of(const float *z, int token) {
    double max = -INFINITY;
    double mean = 0;
    double variance = 0;
    for (int i = 0; i < N; i++) {
        max = fmax(max, z[i]);
        mean += (double)z[i] / N;
    }
    for (int i = 0; i < N; i++)
        variance += (z[i] - mean) * (z[i] - mean) / N;
    return (max - z[token]) / sqrt(variance);
}

static void add_sigma(pair *p, float sigmas) {
    assert_ok(lsv_chain_add_top_n_sigma(p->chain, sigmas));
    assert_ok(lsv_top_n_sigma(p->work, p->staged, N, sigmas));
}

static void test_sigma_floor_beside_a_token(void **state) {
    (void)state;
    static const double means[] = {0, -3, 100, -1000};
    rng r = {1};
    for (int round = 0; round < 400; round++) {
        pair p;
        begin(&p, &r, RNG_PICK(&r, means), round % 2 ? 0.5 : 4.0);
        if (round % 3 == 0) /* keeps all by rough bounds, which must not serve the next stage */
            add_sigma(&p, 1000.0f);
        const double nudge = pow(10.0, rng_between(&r, -7, -3)) * rng_normal(&r);
        add_sigma(&p, (float)(depth_of(p.row, rng_below(&r, N)) * (1 + nudge)));
        expect_same_and_end(&p);
    }
}

/* The probability of the tokens that are likelier than this one. */
static double mass_ahead_of(const float *z, lsv_token token) {
    double total = 0;
    double ahead = 0;
    for (int i = 0; i < N; i++) {
        total += exp((double)z[i]);
        ahead += z[i] > z[token] ? exp((double)z[i]) : 0.0;
    }
    return ahead / total;
}

static void test_nucleus_ends_beside_the_winner(void **state) {
    (void)state;
    rng r = {2};
    for (int round = 0; round < 600; round++) {
        pair p;
        begin(&p, &r, 0, rng_between(&r, 1, 6));
        lsv_token winner;
        assert_ok(lsv_draw(p.work, p.row, N, lsv_noise(0, 0, 0), &winner));
        const double nudge = pow(10.0, rng_between(&r, -7, -1)) * rng_normal(&r);
        const float mass = (float)fmin(1.0, fabs(mass_ahead_of(p.row, winner) * (1 + nudge)));
        assert_ok(lsv_chain_add_top_p(p.chain, mass, 0));
        assert_ok(lsv_top_p(p.work, p.staged, N, mass, 0));
        expect_same_and_end(&p);
    }
}

/* One likely token, and a level tail that holds just the mass which the stage can or
 * cannot spare. */
static void test_tail_holds_the_spare_mass(void **state) {
    (void)state;
    rng r = {3};
    for (int round = 0; round < 400; round++) {
        pair p;
        const double tail = pow(10.0, -4 * rng_uniform(&r)) * 0.9;
        begin(&p, &r, log(tail / (N - 1)), round % 4 < 2 ? 0.0 : 1e-3);
        p.staged[round] = p.row[round] = (float)log(1 - tail);
        const float mass = (float)(1 - tail * (1 + 0.01 * rng_normal(&r)));
        assert_ok((round % 2 ? lsv_chain_add_top_p : lsv_chain_add_typical_p)(p.chain, mass, 0));
        assert_ok((round % 2 ? lsv_top_p : lsv_typical_p)(p.work, p.staged, N, mass, 0));
        expect_same_and_end(&p);
    }
}

/* The last record ends with the latest state, of which mu is the first half. */
static void expect_saved_state_ends_with(lsv_chain *chain, double mu) {
    unsigned char saved[1024];
    size_t size;
    assert_ok(lsv_chain_save(chain, saved, sizeof saved, &size));
    uint64_t bits;
    memcpy(&bits, &mu, sizeof bits);
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(saved[size - 24 + i], bits >> 8 * i & 0xff);
}

/* tau sweeps the floor from the top of the row to far below it. */
static void test_mirostat_floor_at_every_depth(void **state) {
    (void)state;
    rng r = {4};
    for (int round = 0; round < 120; round++) {
        pair p;
        begin(&p, &r, 0, rng_between(&r, 1, 7));
        const float tau = 0.25f * (float)round;
        double mu = 2.0 * tau;
        assert_ok(lsv_chain_add_mirostat_v2(p.chain, tau, 0.02f));
        for (uint64_t position = 0; position < 6; position++) {
            lsv_token expected;
            lsv_token token;
            memcpy(p.staged, p.row, sizeof p.row);
            assert_ok(lsv_mirostat_v2(p.work, p.staged, N, tau, 0.02f, &mu,
                                      lsv_noise(0, 0, position), &expected));
            assert_ok(lsv_chain_next(p.chain, p.row, &token));
            assert_int_equal(token, expected);
        }
        expect_saved_state_ends_with(p.chain, mu);
        lsv_chain_free(p.chain);
        lsv_workspace_free(p.work);
    }
}

/* A gather for a count stops taking ties at its floor, except from blocks that hold more. */
static void test_tail_free_ends_among_ties(void **state) {
    (void)state;
    rng r = {7};
    for (int32_t min_keep = 20; min_keep <= 400; min_keep += 20) {
        pair p;
        begin(&p, &r, 0, 0);
        for (int token = N - 1; token > N / 2; token -= 200)
            p.staged[token] = p.row[token] = 2;
        assert_ok(lsv_chain_add_tail_free(p.chain, 0.5f, min_keep));
        assert_ok(lsv_tail_free(p.work, p.staged, N, 0.5f, min_keep));
        expect_same_and_end(&p);
    }
}

static void test_word_count_without_a_mask_is_no_mask(void **state) {
    (void)state;
    lsv_chain *chain;
    assert_ok(lsv_chain_new(2, &chain));
    lsv_input input = LSV_INPUT_INIT;
    input.logits = FLOATS(0, 0);
    input.n_mask_words = 1;
    float probs[2];
    assert_ok(lsv_chain_probs_ex(chain, &input, probs));
    assert_floats(probs, 0.5f, 0.5f);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sigma_floor_beside_a_token),
        cmocka_unit_test(test_nucleus_ends_beside_the_winner),
        cmocka_unit_test(test_tail_holds_the_spare_mass),
        cmocka_unit_test(test_mirostat_floor_at_every_depth),
        cmocka_unit_test(test_tail_free_ends_among_ties),
        cmocka_unit_test(test_word_count_without_a_mask_is_no_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
