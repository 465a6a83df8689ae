/* Log-probabilities, entropy, and the account of a step. */
#include "support/model.h"

enum {
    MOST_ALTERNATIVES = 300
};

typedef struct report {
    lsv_logprobs values;
    lsv_token tokens[MOST_ALTERNATIVES];
    float logprobs[MOST_ALTERNATIVES];
} report;

static lsv_logprobs *request(rng *r, report *wanted) {
    static const int32_t counts[] = {0, 1, 5, 20, MOST_ALTERNATIVES};
    wanted->values = (lsv_logprobs){sizeof wanted->values, wanted->tokens, wanted->logprobs,
                                    .n_top = RNG_PICK(r, counts)};
    return &wanted->values;
}

static void assert_logprob(float got, double expected) {
    assert_near(got, fmax(expected, -FLT_MAX), 1e-5 * fmax(1, fabs(expected)));
}

static void assert_describes(const report *got, const float *row, int32_t n, lsv_token chosen) {
    double *logprobs = plain_logprobs(row, n);
    lsv_token *ranked = ranked_ids(row, n);
    assert_logprob(got->values.logprob, logprobs[chosen]);
    assert_near(got->values.entropy, plain_entropy(logprobs, n), 2e-5);
    int32_t i = 0;
    for (; i < got->values.n_top && i < n && row[ranked[i]] != ABSENT; i++) {
        assert_int_equal(got->tokens[i], ranked[i]);
        assert_logprob(got->logprobs[i], logprobs[ranked[i]]);
    }
    assert_int_equal(got->values.n_found, i);
    free(ranked);
    free(logprobs);
}

static void check_step(rng *r, const recipe *plan, const float *row, int32_t n) {
    model m;
    model_init(&m, plan, n);
    lsv_chain *chain = chain_of(n, plan->stages, plan->n_stages);
    model_begin(&m, chain, r);
    lsv_token expected = -1;
    if (model_next(&m, row, &expected) == LSV_OK) {
        const int32_t wanted = rng_between(r, 1, 3);
        report raw;
        report final;
        lsv_logprobs *raw_values = wanted & 1 ? request(r, &raw) : NULL;
        lsv_logprobs *final_values = wanted & 2 ? request(r, &final) : NULL;
        lsv_token token = -1;
        const lsv_input input = {sizeof input, .logits = row};
        assert_ok(lsv_chain_next_ex(chain, &input, &token, raw_values, final_values));
        assert_int_equal(token, expected);
        if (raw_values)
            assert_describes(&raw, row, n, token);
        if (final_values)
            assert_describes(&final, m.logits, n, token);
    }
    lsv_chain_free(chain);
    model_free(&m);
}

static void logprobs_match_double_precision(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(1000); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 20000);
        const recipe plan = random_recipe(&r, n, true);
        float *row = NEW_ARRAY(float, (size_t)n);
        random_row(&r, (row_shape)(round % N_ROW_SHAPES), row, n);
        check_step(&r, &plan, row, n);
        free(row);
    }
}

static void check_real_row(const float *row, int32_t n, void *user) {
    rng *r = user;
    if (rng_chance(r, 0.15))
        check_step(r, &(recipe){5, {USUAL_PENALTIES, DEFAULT_STAGES}}, row, n);
}

static void logprobs_of_real_rows(void **state) {
    (void)state;
    for_each_shared_row(check_real_row, &(rng){1});
}

static void raw_values_come_before_the_mask(void **state) {
    (void)state;
    const lsv_input input = {sizeof input, FLOATS(2, 1, 0), .mask = &(uint32_t){4},
                             .n_mask_words = 1};
    lsv_logprobs raw = LSV_LOGPROBS_INIT;
    lsv_logprobs final = LSV_LOGPROBS_INIT;
    lsv_chain *chain = chain_of(3, NULL, 0);
    assert_ok(lsv_chain_sample_ex(chain, &input, &(lsv_token){0}, &raw, &final));
    assert_near(raw.logprob, -2.407606, 1e-5);
    assert_near(raw.entropy, 0.832396, 1e-5);
    assert_near(final.logprob, 0, 0);
    assert_near(final.entropy, 0, 0);
    lsv_chain_free(chain);
}

static void the_account_names_the_stage_that_removed_a_token(void **state) {
    (void)state;
    const float row[] = {5, 4, 3, 2, ABSENT, 1};
    lsv_chain *chain = CHAIN(6, STAGE(BAN, LISTING(1)), STAGE(TOP_P, .p = 1), STAGE(TOP_K, .k = 3),
                             STAGE(MIN_P, .p = 0.1f), STAGE(TEMPERATURE, .temperature = 2));
    const char *const names[] = {"ban", "top_p", "top_k", "min_p", "temperature"};
    assert_int_equal(lsv_chain_n_stages(chain), COUNT(names));
    for (size_t i = 0; i < COUNT(names); i++)
        assert_string_equal(lsv_chain_stage_name(chain, i), names[i]);
    assert_null(lsv_chain_stage_name(chain, COUNT(names)));

    const int32_t removers[] = {LSV_NOT_REMOVED, 0, LSV_NOT_REMOVED, 3, LSV_REMOVED_AT_INPUT, 2};
    for (lsv_token t = 0; t < 6; t++) {
        int32_t left[5];
        int32_t removed_by = 99;
        assert_ok(lsv_chain_explain(chain, row, left, COUNT(left), t, &removed_by));
        assert_memory_equal(left, TOKENS(4, 4, 3, 2, 2), sizeof left);
        assert_int_equal(removed_by, removers[t]);
    }
    lsv_chain_free(chain);
}

static int32_t count_present(const float *row, int32_t n) {
    int32_t count = 0;
    for (int32_t t = 0; t < n; t++)
        count += row[t] != ABSENT;
    return count;
}

static void the_account_follows_the_stage_functions(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(600); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 3000);
        const recipe plan = random_recipe(&r, n, true);
        model m;
        model_init(&m, &plan, n);
        lsv_chain *chain = chain_of(n, plan.stages, plan.n_stages);
        model_begin(&m, chain, &r);
        float *row = m.logits;
        random_row(&r, (row_shape)(round % N_ROW_SHAPES), row, n);
        const lsv_token token = random_token(&r, n);
        int32_t left[MOST_STAGES];
        int32_t removed_by = 99;
        assert_ok(lsv_chain_explain(chain, row, left, plan.n_stages, token, &removed_by));

        int32_t remover = row[token] == ABSENT ? LSV_REMOVED_AT_INPUT : LSV_NOT_REMOVED;
        m.state.noise = lsv_noise(m.seed, m.stream, m.state.n_history);
        for (size_t i = 0; i < plan.n_stages; i++) {
            if (count_present(row, n) > 0)
                assert_ok(stage_leave(m.work, &plan.stages[i], row, n, &m.state));
            assert_int_equal(left[i], count_present(row, n));
            if (remover == LSV_NOT_REMOVED && row[token] == ABSENT)
                remover = (int32_t)i;
        }
        assert_int_equal(removed_by, remover);
        lsv_chain_free(chain);
        model_free(&m);
    }
}

static void the_account_of_an_empty_row_has_no_token(void **state) {
    (void)state;
    lsv_chain *chain;
    assert_ok(lsv_chain_new(3, &chain));
    assert_ok(lsv_chain_add_top_k(chain, 2));
    int32_t left = -1;
    int32_t removed_by = 0;
    assert_ok(lsv_chain_explain(chain, FLOATS(-INFINITY, -INFINITY, -INFINITY), &left, 1, 0,
                                &removed_by));
    assert_int_equal(left, 0);
    assert_int_equal(removed_by, LSV_REMOVED_AT_INPUT);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_account_of_an_empty_row_has_no_token),
        cmocka_unit_test(logprobs_match_double_precision),
        cmocka_unit_test(logprobs_of_real_rows),
        cmocka_unit_test(raw_values_come_before_the_mask),
        cmocka_unit_test(the_account_names_the_stage_that_removed_a_token),
        cmocka_unit_test(the_account_follows_the_stage_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
