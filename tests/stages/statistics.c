/* The draw and XTC's coin follow their distributions. Seeds are fixed, so these never flake. */
#include "support/model.h"

/* Pearson's statistic, turned into a normal deviate (Wilson and Hilferty). A fit that is too good
 * fails too: it is what correlated draws look like. */
static void assert_fits(const double *counts, const double *probs, size_t n_cells, int n_draws) {
    double statistic = 0;
    double freedom = -1;
    for (size_t i = 0; i < n_cells; i++) {
        const double expected = probs[i] * n_draws;
        if (expected == 0) {
            assert_near(counts[i], 0, 0);
            continue;
        }
        assert_true(expected >= 5);
        statistic += (counts[i] - expected) * (counts[i] - expected) / expected;
        freedom++;
    }
    const double variance = 2 / (9 * freedom);
    assert_near((cbrt(statistic / freedom) - 1 + variance) / sqrt(variance), 0, 4);
}

static void assert_uniform(const double *counts, size_t n_cells, int n_draws) {
    double *probs = NEW_ARRAY(double, n_cells);
    for (size_t i = 0; i < n_cells; i++)
        probs[i] = 1 / (double)n_cells;
    assert_fits(counts, probs, n_cells, n_draws);
    free(probs);
}

/* Tokens too rare to count alone are pooled with their neighbours. */
static void assert_draws_fit(lsv_chain *chain, const float *row, const double *logprobs, int32_t n,
                             int n_draws) {
    size_t *cell_of = NEW_ARRAY(size_t, (size_t)n);
    double *probs = NEW_ARRAY(double, (size_t)n + 1);
    double *counts = NEW_ARRAY(double, (size_t)n + 1);
    size_t pool = 1; /* cell 0 is for absent tokens */
    double mass_left = 1;
    for (int32_t t = 0; t < n; t++) {
        if (logprobs[t] == ABSENT)
            continue;
        if (probs[pool] * n_draws >= 10 && mass_left * n_draws >= 10)
            pool++;
        cell_of[t] = pool;
        probs[pool] += exp(logprobs[t]);
        mass_left -= exp(logprobs[t]);
    }
    for (int i = 0; i < n_draws; i++)
        counts[cell_of[next_token(chain, row)]]++;
    assert_fits(counts, probs, pool + 1, n_draws);
    free(cell_of);
    free(probs);
    free(counts);
}

static void check_row(row_shape shape, int32_t n, stage s, int n_draws) {
    rng r = {(uint64_t)n};
    const recipe plan = {1, {s}};
    float *row = NEW_ARRAY(float, (size_t)n);
    random_row(&r, shape, row, n);
    model m;
    model_init(&m, &plan, n);
    assert_ok(model_next(&m, row, &(lsv_token){0}));
    double *logprobs = plain_logprobs(m.logits, n);
    lsv_chain *chain = CHAIN(n, s);
    assert_draws_fit(chain, row, logprobs, n, n_draws);
    lsv_chain_free(chain);
    model_free(&m);
    free(logprobs);
    free(row);
}

static void peaked_rows(void **state) {
    (void)state;
    check_row(ROW_REAL_LIKE, 50, STAGE(DRAW), 40000);
    check_row(ROW_REAL_LIKE, 3000, STAGE(DRAW), 40000);
    check_row(ROW_MOSTLY_ABSENT, 1001, STAGE(TEMPERATURE, .temperature = 4), 20000);
    check_row(ROW_REAL_LIKE, 2000, STAGE(TOP_K, .k = 40), 20000);
}

static void flat_rows(void **state) {
    (void)state;
    check_row(ROW_ALL_EQUAL, 7, STAGE(DRAW), 20000);
    check_row(ROW_ALL_EQUAL, 64, STAGE(DRAW), 20000);
    check_row(ROW_ALL_EQUAL, 65, STAGE(DRAW), 20000);
    check_row(ROW_FLAT, 1000, STAGE(DRAW), 40000);
    check_row(ROW_FLAT, 300, STAGE(TOP_P, .p = 0.7f), 20000);
}

/* A rare token wins only on a tiny variate, so this needs the noise's resolution near 0. */
static void a_long_tail_gets_its_share(void **state) {
    (void)state;
    enum {
        N = 8192,
        N_DRAWS = 30000
    };
    float *row = NEW_ARRAY(float, N);
    row[100] = logf(9 * (N - 1));
    lsv_chain *chain = chain_of(N, NULL, 0);
    double counts[9] = {0};
    double probs[9] = {[8] = 0.9};
    for (int i = 0; i < 8; i++)
        probs[i] = 0.1 * (N / 8.0 - (i == 0)) / (N - 1);
    for (int i = 0; i < N_DRAWS; i++) {
        const lsv_token token = next_token(chain, row);
        counts[token == 100 ? 8 : token / (N / 8)]++;
    }
    assert_fits(counts, probs, COUNT(counts), N_DRAWS);
    lsv_chain_free(chain);
    free(row);
}

/* Eight equal tokens: some share a block of 64 and some do not. */
static int draw_one_of_eight(lsv_workspace *work, uint64_t noise) {
    static const lsv_token live[] = {0, 1, 2, 63, 64, 65, 128, 191};
    float row[192];
    for (size_t t = 0; t < COUNT(row); t++)
        row[t] = ABSENT;
    for (size_t i = 0; i < COUNT(live); i++)
        row[live[i]] = 0;
    lsv_token token = -1;
    assert_ok(lsv_draw(work, row, COUNT(row), noise, &token));
    int index = 0;
    while (index < 7 && live[index] != token)
        index++;
    assert_int_equal(token, live[index]);
    return index;
}

/* Keys that differ by a little, or that a sum or an xor of their parts would confuse. */
static void neighbouring_keys_are_independent(void **state) {
    (void)state;
    static const uint64_t offsets[][3] = {
        {0, 0, 1},          {0, 1, 0},          {1, 0, 0},          {0, 0, 64},
        {1, UINT64_MAX, 0}, {0, 1, UINT64_MAX}, {1, 0, UINT64_MAX}, {1ULL << 32, 0, 0},
        {0, 1ULL << 32, 0}, {0, 0, 1ULL << 32}, {1ULL << 63, 0, 0}, {1, 1, 0}};
    enum {
        N_PAIRS = 4000
    };
    lsv_workspace *work = NULL;
    assert_ok(lsv_workspace_new(192, &work));
    for (size_t k = 0; k < COUNT(offsets); k++) {
        const uint64_t *by = offsets[k];
        double counts[64] = {0};
        for (uint64_t i = 0; i < N_PAIRS; i++) {
            const uint64_t key[] = {2 * (i % 10), 2 * (i / 10 % 10) + 2, 130 * (i / 100) + 2};
            const int first = draw_one_of_eight(work, lsv_noise(key[0], key[1], key[2]));
            const uint64_t other = lsv_noise(key[0] + by[0], key[1] + by[1], key[2] + by[2]);
            counts[8 * first + draw_one_of_eight(work, other)]++;
        }
        assert_uniform(counts, COUNT(counts), N_PAIRS);
    }
    lsv_workspace_free(work);
}

static void coins_are_uniform_and_independent_of_each_other_and_the_draw(void **state) {
    (void)state;
    enum {
        N_TOSSES = 20000
    };
    lsv_workspace *work = NULL;
    assert_ok(lsv_workspace_new(192, &work));
    double counts[8 * 4 * 8] = {0};
    for (uint64_t position = 0; position < N_TOSSES; position++) {
        const uint64_t noise = lsv_noise(7, 0, position);
        const double first = lsv_coin(noise, 0);
        const double second = lsv_coin(noise, 1);
        assert_true(first > 0 && first < 1 && second > 0 && second < 1);
        counts[(int)(first * 8) * 32 + (int)(second * 4) * 8 + draw_one_of_eight(work, noise)]++;
    }
    assert_uniform(counts, COUNT(counts), N_TOSSES);
    lsv_workspace_free(work);
}

static void xtc_acts_as_often_as_its_probability(void **state) {
    (void)state;
    const float row[] = {logf(0.5f), logf(0.3f), logf(0.15f), logf(0.05f)};
    /* Three times in ten the distribution is 0, 0, 0.75, 0.25. */
    const double mixture[] = {log(0.35), log(0.21), log(0.33), log(0.11)};
    lsv_chain *chain = CHAIN(4, STAGE(XTC, .p = 0.3f, .threshold = 0.1f));
    assert_draws_fit(chain, row, mixture, 4, 40000);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaked_rows),
        cmocka_unit_test(flat_rows),
        cmocka_unit_test(a_long_tail_gets_its_share),
        cmocka_unit_test(neighbouring_keys_are_independent),
        cmocka_unit_test(coins_are_uniform_and_independent_of_each_other_and_the_draw),
        cmocka_unit_test(xtc_acts_as_often_as_its_probability),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
