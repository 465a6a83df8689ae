/* What a plan tells a device to do. */
#include "common/device.h"
#include "support/model.h"
#include "support/text_fixture.h"

enum {
    N = 3000
};

static mock_device device;

static const lsv_device_plan *plan_of(lsv_chain *chain, size_t n_named, const lsv_logprobs *raw) {
    mock_device_free(&device);
    assert_true(mock_device_init(&device, lsv_chain_n_vocab(chain), n_named));
    const snapshot before = snapshot_of(chain);
    assert_ok(lsv_chain_plan(chain, &device.plan, raw, NULL));
    assert_true(chain_matches(chain, before));
    free(before.bytes);
    return &device.plan;
}

static lsv_token token_from_record(lsv_chain *chain, const float *row) {
    lsv_token token = -1;
    mock_device_follow(&device, row);
    assert_ok(lsv_chain_next_record(chain, &device.record, &token, NULL, NULL));
    return token;
}

static void each_chain_asks_for_what_it_needs(void **state) {
    (void)state;
    const stage warm = STAGE(TEMPERATURE, .temperature = 0.5f);
    const stage top_p = STAGE(TOP_P, .p = 0.9f);
    const struct {
        lsv_chain *chain;
        int32_t length, n_racers;
        uint32_t sums;
        float sum_temperature, draw_temperature;
    } cases[] = {
        {CHAIN(N, STAGE(GREEDY)), 18, 0, 0, 1, 1},
        {CHAIN(N, DEFAULT_STAGES), 96, 0, 0, 1, 1},
        {CHAIN(N, warm), 256, 32, 0, 0.5f, 0.5f},
        {CHAIN(N, warm, top_p), 256, 4, LSV_SUM_TOTAL | LSV_SUM_AHEAD, 0.5f, 0.5f},
        {CHAIN(N, top_p, warm), 256, 4, LSV_SUM_TOTAL | LSV_SUM_AHEAD, 1, 0.5f},
        {CHAIN(N, STAGE(TOP_N_SIGMA, .sigmas = 1)), 256, 32, LSV_SUM_SIGMA, 1, 1},
        {CHAIN(N, STAGE(TOP_K, .k = N), top_p), 256, 4, LSV_SUM_TOTAL | LSV_SUM_AHEAD, 1, 1},
        {CHAIN(N, STAGE(TOP_K, .k = 300)), 616, 0, 0, 1, 1},
        {CHAIN(N, STAGE(TOP_K, .k = N / 3)), 0, 0, 0, 1, 1},
        {CHAIN(N, STAGE(CALLBACK)), 0, 0, 0, 1, 1},
        {CHAIN(N, STAGE(MIROSTAT_V2, .tau = 5, .eta = 0.1f)), 0, 0, 0, 1, 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(lsv_chain_seed(cases[i].chain, 7, i));
        const lsv_device_plan *plan = plan_of(cases[i].chain, 0, NULL);
        assert_int_equal(plan->length, cases[i].length);
        assert_int_equal(plan->n_racers, cases[i].n_racers);
        assert_int_equal(plan->sums, cases[i].sums);
        assert_near(plan->sum_temperature, cases[i].sum_temperature, 0);
        assert_near(plan->draw_temperature, cases[i].draw_temperature, 0);
        assert_true(plan->noise == lsv_noise(7, i, 0) && !plan->has_mask && plan->n_edits == 0);
        lsv_chain_free(cases[i].chain);
    }
}

static void raw_log_probabilities_add_a_list_and_a_sum(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(N, DEFAULT_STAGES);
    lsv_logprobs raw = LSV_LOGPROBS_INIT;
    assert_int_equal(plan_of(chain, 0, &raw)->sums, LSV_SUM_RAW);
    assert_int_equal(device.plan.raw_length, 0);
    raw = (lsv_logprobs){sizeof raw, TOKENS(0, 0), FLOATS(0, 0), .n_top = 2};
    assert_int_equal(plan_of(chain, 0, &raw)->raw_length, 20);
    lsv_chain_free(chain);
}

/* On a level row the draw takes the least variate, so banning each winner lists them in order. */
static void the_named_ids_have_the_least_variates(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(N, STAGE(TEMPERATURE, .temperature = 2));
    const lsv_device_plan *plan = plan_of(chain, 100, NULL);
    assert_true(plan->n_ids == 100 && plan->n_racers == 0);
    float level[N] = {0};
    for (size_t i = 0; i < plan->n_ids; i++)
        level[sample_token(chain, level)] = ABSENT;
    for (size_t i = 0; i < plan->n_ids; i++) {
        assert_true(level[plan->ids[i]] == ABSENT);
        level[plan->ids[i]] = 0;
    }
    lsv_chain_free(chain);
}

static void top_p_trades_named_ids_for_a_longer_list(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(N, STAGE(TOP_P, .p = 0.9f));
    const lsv_device_plan *plan = plan_of(chain, 384, NULL);
    assert_true(plan->length == 304 && plan->n_ids == 288 && plan->sums == LSV_SUM_TOTAL);
    lsv_chain_free(chain);
}

/* ---- Edits ---- */

/* One scatter must give the very floats that the stages do. */
static void a_token_has_one_edit_with_the_stages_roundings(void **state) {
    (void)state;
    const stage_kind kinds[] = {LOGIT_BIAS, BAN_SEQUENCES, PENALTIES, DRY};
    size_t n_merged = 0;
    for (int round = 0; round < test_rounds(400); round++) {
        rng r = {(uint64_t)round};
        recipe edits = {COUNT(kinds), {{0}}};
        for (size_t i = 0; i < COUNT(kinds); i++)
            edits.stages[i] = random_stage(&r, kinds[i], N, false);
        lsv_chain *chain = chain_of(N, edits.stages, edits.n_stages);
        model whole;
        model_init(&whole, &edits, N);
        model_begin(&whole, chain, &r);
        float row[N];
        random_row(&r, ROW_REAL_LIKE, row, N);
        assert_ok(model_next(&whole, row, &(lsv_token){0}));

        const lsv_device_plan *plan = plan_of(chain, 0, NULL);
        bool is_edited[N] = {false};
        for (size_t i = 0; i < plan->n_edits; i++) {
            assert_false(is_edited[plan->edits[i].token]);
            is_edited[plan->edits[i].token] = true;
            n_merged += plan->length > 0 && plan->edits[i].before != 0 && plan->edits[i].last != 0;
        }
        if (plan->length > 0) {
            mock_device_follow(&device, row);
            assert_floats_equal(device.z, whole.logits, N);
        }
        model_free(&whole);
        lsv_chain_free(chain);
    }
    assert_true(n_merged > 0);
}

static void edits_that_one_entry_cannot_hold_ask_for_the_row(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(N, USUAL_PENALTIES, USUAL_PENALTIES);
    assert_int_equal(plan_of(chain, 0, NULL)->length, 256);
    assert_ok(lsv_chain_accept(chain, 5));
    assert_int_equal(plan_of(chain, 0, NULL)->length, 0);
    lsv_chain_free(chain);
}

static void too_little_room_for_the_edits_says_how_much_is_needed(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(N, USUAL_PENALTIES);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(4, 9, 4, 2)));
    lsv_device_plan plan = *plan_of(chain, 0, NULL);
    plan.edits_capacity = 2;
    plan.n_edits = 0;
    assert_chain_fails(chain, lsv_chain_plan(chain, &plan, NULL, NULL), LSV_ERROR_BUFFER,
                       "edits 3 tokens, but there is room for 2");
    assert_int_equal(plan.n_edits, 3);
    plan.n_mask_words--;
    assert_chain_fails(chain, lsv_chain_plan(chain, &plan, NULL, NULL), LSV_ERROR_ARGUMENT,
                       "the mask is too short");
    plan.mask = NULL;
    assert_chain_fails(chain, lsv_chain_plan(chain, &plan, NULL, NULL), LSV_ERROR_NULL, "mask");
    assert_chain_fails(chain, lsv_chain_plan(chain, NULL, NULL, NULL), LSV_ERROR_NULL, "plan");
    lsv_chain_free(chain);
}

/* ---- Constraints ---- */

/* Once all that the mask allows is listed, even a stage that needs every token can run. */
static void a_grammar_gives_a_mask_and_a_short_list(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, "root ::= [a-c] [xy]", EAGER);
    assert_ok(lsv_chain_add_mirostat_v2(chain, 5, 0.1f));
    float row[N_VOCAB];
    distinct_row(&(rng){1}, row, N_VOCAB);
    const char *const masks[] = {"a|b|c", "x|y", "</s>"};
    for (int32_t i = 0; i < 3; i++) {
        const lsv_device_plan *plan = plan_of(chain, 0, NULL);
        assert_true(plan->has_mask);
        assert_string_equal(describe_mask(plan->mask), masks[i]);
        assert_int_equal(plan->length, 3 - i);
        const lsv_token expected = sample_token(chain, row);
        assert_int_equal(token_from_record(chain, row), expected);
    }
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_END_TOKEN);
    lsv_chain_free(chain);
}

static void a_spent_budget_needs_no_case_of_its_own(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_budget(chain, 0);
    assert_ok(lsv_chain_add_ban(chain, TOKENS_N(END_THINK)));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(THINK)));
    const lsv_device_plan *plan = plan_of(chain, 0, NULL);
    assert_true(plan->has_mask && plan->length == 1 && plan->n_edits == 0);
    const float row[N_VOCAB] = {['a'] = 9, [END_THINK] = ABSENT};
    assert_int_equal(token_from_record(chain, row), END_THINK);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_chain_asks_for_what_it_needs),
        cmocka_unit_test(raw_log_probabilities_add_a_list_and_a_sum),
        cmocka_unit_test(the_named_ids_have_the_least_variates),
        cmocka_unit_test(top_p_trades_named_ids_for_a_longer_list),
        cmocka_unit_test(a_token_has_one_edit_with_the_stages_roundings),
        cmocka_unit_test(edits_that_one_entry_cannot_hold_ask_for_the_row),
        cmocka_unit_test(too_little_room_for_the_edits_says_how_much_is_needed),
        cmocka_unit_test(a_grammar_gives_a_mask_and_a_short_list),
        cmocka_unit_test(a_spent_budget_needs_no_case_of_its_own),
    };
    const int n_failed = cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
    mock_device_free(&device);
    return n_failed;
}
