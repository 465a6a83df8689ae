/* A chain refuses a bad call with a status and a message, and stays as it was. */
#include "support/model.h"

static const float row[] = {1, 2, 3, 2.5f, 0};

/* A chain in the middle of a run, with learned state and a noted sample to lose. */
static lsv_chain *chain;
static snapshot before;
static lsv_token token;

static int set_up(void **state) {
    (void)state;
    chain = CHAIN(COUNT(row), USUAL_PENALTIES, STAGE(MIROSTAT_V2, .tau = 2, .eta = 0.5f));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1)));
    next_token(chain, row);
    sample_token(chain, row);
    before = snapshot_of(chain);
    token = -1;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    lsv_chain_free(chain);
    free(before.bytes);
    return 0;
}

#define assert_refused(call, status, cause)                                                        \
    (assert_chain_fails(chain, call, status, cause), assert_true(chain_matches(chain, before)),    \
     assert_int_equal(token, -1))

static void constructors(void **state) {
    (void)state;
    lsv_chain *made = NULL;
    assert_status(lsv_chain_new(0, &made), LSV_ERROR_ARGUMENT);
    assert_status(lsv_chain_new(-1, &made), LSV_ERROR_ARGUMENT);
    assert_status(lsv_chain_new(LSV_MAX_VOCAB + 1, &made), LSV_ERROR_LIMIT);
    assert_status(lsv_chain_new(5, NULL), LSV_ERROR_NULL);
    assert_int_not_equal(lsv_chain_new_with(5, &(lsv_allocator)LSV_ALLOCATOR_INIT, &made), LSV_OK);
    assert_status(lsv_chain_clone(NULL, &made), LSV_ERROR_NULL);
    assert_status(lsv_chain_clone(chain, NULL), LSV_ERROR_NULL);
    assert_null(made);
    assert_string_equal(lsv_chain_error(chain), "");
}

static void a_null_chain(void **state) {
    (void)state;
    for (int kind = 0; kind < N_STAGE_KINDS; kind++) {
        const stage s = random_stage(&(rng){1}, (stage_kind)kind, 5, false);
        assert_status(stage_add(NULL, &s), LSV_ERROR_NULL);
    }
    const lsv_input input = LSV_INPUT_INIT;
    float probs[5];
    size_t size = 0;
    const lsv_status statuses[] = {
        lsv_chain_set_kernels(NULL, "scalar"),
        lsv_chain_set_vocab(NULL, NULL),
        lsv_chain_add_dry_with_strings(NULL, &(lsv_dry_params)LSV_DRY_PARAMS_INIT, NULL, 0),
        lsv_chain_begin_stages(NULL),
        lsv_chain_commit_stages(NULL),
        lsv_chain_seed(NULL, 0, 0),
        lsv_chain_set_stream(NULL, 0),
        lsv_chain_request_seed(NULL, NULL),
        lsv_chain_set_position(NULL, 0),
        lsv_chain_prompt(NULL, NULL, 0),
        lsv_chain_reset(NULL),
        lsv_chain_accept(NULL, 0),
        lsv_chain_rewind(NULL, 0),
        lsv_chain_reserve(NULL, 0),
        lsv_chain_drop_oldest(NULL, 0),
        lsv_chain_next(NULL, row, &token),
        lsv_chain_sample(NULL, row, &token),
        lsv_chain_probs(NULL, row, probs),
        lsv_chain_verify(NULL, row, 5, NULL, 0, &token, &size),
        lsv_chain_explain(NULL, row, NULL, 0, 0, NULL),
        lsv_chain_next_ex(NULL, &input, &token, NULL, NULL),
        lsv_chain_sample_ex(NULL, &input, &token, NULL, NULL),
        lsv_chain_probs_ex(NULL, &input, probs),
        lsv_chain_verify_ex(NULL, &input, NULL, 0, &token, &size, NULL, NULL),
        lsv_chain_needs(NULL, false, &(lsv_need){0}, &token),
        lsv_chain_edits(NULL, NULL, NULL, NULL, 0, &size),
        lsv_chain_copy(NULL, chain),
        lsv_chain_save(NULL, NULL, 0, &size),
        lsv_chain_load(NULL, before.bytes, before.size),
    };
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (statuses[i] != LSV_ERROR_NULL)
            fail_with("call %d gave status %d", (int)i, statuses[i]);
    lsv_chain_cancel_stages(NULL);
    lsv_chain_free(NULL);
    assert_non_null(lsv_chain_error(NULL));
    assert_null(lsv_chain_stage_name(NULL, 0));
}

static void null_arguments(void **state) {
    (void)state;
    size_t size = 0;
    assert_refused(lsv_chain_next(chain, NULL, &token), LSV_ERROR_NULL, "logits");
    assert_refused(lsv_chain_next(chain, row, NULL), LSV_ERROR_NULL, "out");
    assert_refused(lsv_chain_sample(chain, row, NULL), LSV_ERROR_NULL, "out");
    assert_refused(lsv_chain_probs(chain, row, NULL), LSV_ERROR_NULL, "probs");
    assert_refused(lsv_chain_prompt(chain, NULL, 1), LSV_ERROR_NULL, "null");
    assert_refused(lsv_chain_verify(chain, NULL, 5, NULL, 0, &token, &size), LSV_ERROR_NULL,
                   "null");
    assert_refused(lsv_chain_verify(chain, row, 5, NULL, 1, &token, &size), LSV_ERROR_NULL,
                   "draft");
    assert_refused(lsv_chain_verify(chain, row, 5, NULL, 0, &token, NULL), LSV_ERROR_NULL, "n_out");
    assert_refused(lsv_chain_next_ex(chain, NULL, &token, NULL, NULL), LSV_ERROR_NULL, "input");
    assert_refused(lsv_chain_needs(chain, false, NULL, &token), LSV_ERROR_NULL, "need");
    assert_refused(lsv_chain_edits(chain, NULL, NULL, NULL, 9, &size), LSV_ERROR_NULL, "null");
    assert_refused(lsv_chain_set_kernels(chain, NULL), LSV_ERROR_NULL, "name");
    assert_refused(lsv_chain_copy(chain, NULL), LSV_ERROR_NULL, "null");
    assert_refused(lsv_chain_save(chain, NULL, 0, NULL), LSV_ERROR_NULL, "size");
    assert_refused(lsv_chain_load(chain, NULL, 8), LSV_ERROR_NULL, "data");
}

static void tokens_and_lengths(void **state) {
    (void)state;
    assert_refused(lsv_chain_accept(chain, 5), LSV_ERROR_TOKEN, "5");
    assert_refused(lsv_chain_accept(chain, -1), LSV_ERROR_TOKEN, "-1");
    assert_refused(lsv_chain_prompt(chain, TOKENS_N(1, 2, 77)), LSV_ERROR_TOKEN, "77");
    assert_refused(lsv_chain_rewind(chain, 4), LSV_ERROR_ARGUMENT, "rewind");
    assert_refused(lsv_chain_rewind(chain, SIZE_MAX), LSV_ERROR_ARGUMENT, "rewind");
    assert_refused(lsv_chain_drop_oldest(chain, 4), LSV_ERROR_ARGUMENT, "drop");
    assert_refused(lsv_chain_reserve(chain, LSV_MAX_HISTORY + 1), LSV_ERROR_LIMIT, "16777216");
    assert_refused(lsv_chain_prompt(chain, &token, LSV_MAX_HISTORY + 1), LSV_ERROR_LIMIT,
                   "16777216");
    assert_refused(lsv_chain_explain(chain, row, NULL, 0, 9, &token), LSV_ERROR_TOKEN, "9");
    assert_refused(lsv_chain_set_kernels(chain, "mmx"), LSV_ERROR_NAME, "mmx");

    lsv_chain *other = chain_of(6, NULL, 0);
    assert_refused(lsv_chain_copy(chain, other), LSV_ERROR_VOCAB, "6");
    lsv_chain_free(other);
}

static void a_full_history(void **state) {
    (void)state;
    lsv_token *prompt = NEW_ARRAY(lsv_token, LSV_MAX_HISTORY);
    replace_stages(chain, NULL, 0);
    assert_ok(lsv_chain_prompt(chain, prompt, LSV_MAX_HISTORY));
    free(prompt);
    assert_chain_fails(chain, lsv_chain_accept(chain, 0), LSV_ERROR_LIMIT, "16777216");
    assert_chain_fails(chain, lsv_chain_next(chain, row, &token), LSV_ERROR_LIMIT, "16777216");
    assert_int_equal(token, -1);
    assert_int_equal(history_length(chain), LSV_MAX_HISTORY);
    assert_ok(lsv_chain_drop_oldest(chain, LSV_MAX_HISTORY - 1));
    assert_ok(lsv_chain_accept(chain, 0));
}

static void bad_rows(void **state) {
    (void)state;
    float probs[] = {7, 7, 7, 7, 7};
    const float with_nan[] = {1, 2, 3, NAN, 0};
    const float empty[] = {ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};
    assert_refused(lsv_chain_next(chain, with_nan, &token), LSV_ERROR_LOGIT, " 3 ");
    assert_refused(lsv_chain_sample(chain, empty, &token), LSV_ERROR_EMPTY, "no candidate");
    assert_refused(lsv_chain_probs(chain, with_nan, probs), LSV_ERROR_LOGIT, "NaN");
    assert_refused(lsv_chain_probs(chain, empty, probs), LSV_ERROR_EMPTY, "no candidate");
    assert_floats(probs, 7, 7, 7, 7, 7);
}

/* No shortcut may skip a bad logit, even one that a stage would ban or never look at. */
static void a_bad_logit_anywhere(void **state) {
    (void)state;
    const float bad[] = {NAN, -NAN, INFINITY};
    const char *sets[4];
    const int32_t n_sets = (int32_t)kernel_sets(sets);
    for (int round = 0, rounds = test_rounds(1000); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 3000);
        const recipe plan = random_recipe(&r, n, true);
        float *logits = NEW_ARRAY(float, (size_t)n);
        random_row(&r, (row_shape)rng_below(&r, N_ROW_SHAPES), logits, n);
        const lsv_token at = random_token(&r, n);
        logits[at] = RNG_PICK(&r, bad);
        char index[16];
        (void)snprintf(index, sizeof index, " %d ", at);
        lsv_chain *own = chain_of(n, plan.stages, plan.n_stages);
        assert_ok(lsv_chain_set_kernels(own, sets[rng_below(&r, n_sets)]));
        assert_ok(lsv_chain_accept(own, at));
        assert_chain_fails(own, lsv_chain_next(own, logits, &token), LSV_ERROR_LOGIT, index);
        lsv_chain_free(own);
        free(logits);
    }
}

static void stages_that_cannot_be_added(void **state) {
    (void)state;
    assert_refused(lsv_chain_add_top_k(chain, 1), LSV_ERROR_ORDER, "mirostat");
    assert_refused(lsv_chain_add_draw(chain), LSV_ERROR_ORDER, "mirostat");
    assert_refused(lsv_chain_commit_stages(chain), LSV_ERROR_ORDER, "begin");

    lsv_dry_params dry = LSV_DRY_PARAMS_INIT;
    dry.multiplier = 1;
    assert_ok(lsv_chain_begin_stages(chain));
    assert_chain_fails(chain, lsv_chain_add_callback(chain, NULL, NULL), LSV_ERROR_NULL,
                       "callback");
    assert_chain_fails(chain, lsv_chain_add_ignore_eos(chain, NULL, 0), LSV_ERROR_VOCAB, "vocab");
    assert_chain_fails(chain, lsv_chain_add_dry_with_strings(chain, &dry, (const char *[]){":"}, 1),
                       LSV_ERROR_VOCAB, "vocab");
    for (int i = 0; i < LSV_MAX_STAGES; i++)
        assert_ok(lsv_chain_add_top_k(chain, 3));
    assert_chain_fails(chain, lsv_chain_add_top_k(chain, 3), LSV_ERROR_LIMIT, "256");
    lsv_chain_cancel_stages(chain);
    assert_true(chain_matches(chain, before));

    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new((const char *[]){"a", "b"}, NULL, 2, &vocab));
    assert_refused(lsv_chain_set_vocab(chain, vocab), LSV_ERROR_VOCAB, "2");
    lsv_vocab_free(vocab);
}

static void calls_while_stages_are_being_replaced(void **state) {
    (void)state;
    lsv_chain *other = chain_of(5, NULL, 0);
    lsv_chain *clone = NULL;
    size_t size = 0;
    assert_ok(lsv_chain_begin_stages(chain));
    assert_ok(lsv_chain_request_seed(chain, &(uint64_t){99}));
    assert_status(lsv_chain_begin_stages(chain), LSV_ERROR_ORDER);
    assert_chain_fails(chain, lsv_chain_sample(chain, row, &token), LSV_ERROR_ORDER, "commit");
    assert_status(lsv_chain_probs(chain, row, FLOATS(0, 0, 0, 0, 0)), LSV_ERROR_ORDER);
    assert_status(lsv_chain_verify(chain, row, 5, NULL, 0, &token, &size), LSV_ERROR_ORDER);
    assert_status(lsv_chain_accept(chain, 0), LSV_ERROR_ORDER);
    assert_status(lsv_chain_rewind(chain, 1), LSV_ERROR_ORDER);
    assert_status(lsv_chain_drop_oldest(chain, 1), LSV_ERROR_ORDER);
    assert_status(lsv_chain_reset(chain), LSV_ERROR_ORDER);
    assert_status(lsv_chain_clone(chain, &clone), LSV_ERROR_ORDER);
    assert_status(lsv_chain_copy(other, chain), LSV_ERROR_ORDER);
    assert_status(lsv_chain_save(chain, NULL, 0, &size), LSV_ERROR_ORDER);
    lsv_chain_cancel_stages(chain);
    assert_true(chain_matches(chain, before));
    lsv_chain_free(other);
}

#define assert_input_refused(status, cause, ...)                                                   \
    assert_refused(lsv_chain_next_ex(chain, &(lsv_input){sizeof(lsv_input), row, __VA_ARGS__},     \
                                     &token, NULL, NULL),                                          \
                   status, cause)
#define SHORTLIST(...) .ids = TOKENS(__VA_ARGS__), .n_ids = COUNT(TOKENS(__VA_ARGS__))

static void bad_inputs(void **state) {
    (void)state;
    assert_input_refused(LSV_ERROR_ARGUMENT, "type", .type = 3);
    assert_input_refused(LSV_ERROR_UNSUPPORTED, "lacks", .reserved = 1);
    assert_input_refused(LSV_ERROR_ARGUMENT, "mask", .mask = &(uint32_t){31}, .n_mask_words = 0);
    assert_input_refused(LSV_ERROR_EMPTY, "no candidate", .mask = &(uint32_t){~31U},
                         .n_mask_words = 1);
    assert_input_refused(LSV_ERROR_ARGUMENT, "4", SHORTLIST(4, 1, 4));
    assert_input_refused(LSV_ERROR_TOKEN, "5", SHORTLIST(4, 5));
    assert_input_refused(LSV_ERROR_TOKEN, "-1", SHORTLIST(-1));
    assert_input_refused(LSV_ERROR_ARGUMENT, "omitted_max", SHORTLIST(0, 1), .omitted_max = 2.5f);
    assert_input_refused(LSV_ERROR_ARGUMENT, "omitted_max", SHORTLIST(0, 1), .omitted_max = NAN);
    assert_input_refused(LSV_ERROR_ARGUMENT, "0 tokens", .ids = TOKENS(0), .n_ids = 0);
    assert_input_refused(LSV_ERROR_INEXACT, "shortlist", SHORTLIST(0, 1), .omitted_max = 2);

    lsv_input input = {.size = 8, .logits = row};
    assert_refused(lsv_chain_next_ex(chain, &input, &token, NULL, NULL), LSV_ERROR_ARGUMENT,
                   "size");
    input.size = sizeof input;
    lsv_logprobs wanted = LSV_LOGPROBS_INIT;
    wanted.n_top = 2;
    assert_refused(lsv_chain_next_ex(chain, &input, &token, &wanted, NULL), LSV_ERROR_NULL, "top_");
    wanted.n_top = -1;
    assert_refused(lsv_chain_next_ex(chain, &input, &token, NULL, &wanted), LSV_ERROR_ARGUMENT,
                   "n_top");
}

static void an_error_undoes_all_of_verify(void **state) {
    (void)state;
    float rows[3][5] = {{50}, {0, 50}, {0, 0, NAN}};
    lsv_token out[3];
    size_t n_out = 0;
    assert_refused(lsv_chain_verify(chain, (float *)rows, 5, TOKENS_N(0, 1), out, &n_out),
                   LSV_ERROR_LOGIT, "NaN");
    assert_refused(lsv_chain_verify(chain, (float *)rows, 4, TOKENS_N(0), out, &n_out),
                   LSV_ERROR_ARGUMENT, "stride");
    assert_refused(lsv_chain_verify(chain, (float *)rows, 5, TOKENS_N(0, 7), out, &n_out),
                   LSV_ERROR_TOKEN, "7");
    assert_int_equal(n_out, 0);
}

/* Writes *user to token 2, or fails if that is 0. */
static int misbehave(void *user, float *logits, int32_t n_vocab, const lsv_token *history,
                     size_t n_history, size_t n_prompt) {
    (void)n_prompt;
    (void)n_vocab, (void)history, (void)n_history;
    logits[2] = *(const float *)user;
    return logits[2] == 0 ? 42 : 0;
}

static void a_callback_that_misbehaves(void **state) {
    (void)state;
    float value = 0;
    replace_stages(chain, NULL, 0);
    assert_ok(lsv_chain_add_callback(chain, misbehave, &value));
    free(before.bytes);
    before = snapshot_of(chain);
    assert_refused(lsv_chain_next(chain, row, &token), LSV_ERROR_CALLBACK, "callback");
    value = NAN;
    assert_refused(lsv_chain_next(chain, row, &token), LSV_ERROR_LOGIT, "callback");
    value = INFINITY;
    assert_refused(lsv_chain_next(chain, row, &token), LSV_ERROR_LOGIT, "callback");
    value = 99;
    assert_int_equal(next_token(chain, row), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(constructors, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_null_chain, set_up, tear_down),
        cmocka_unit_test_setup_teardown(null_arguments, set_up, tear_down),
        cmocka_unit_test_setup_teardown(tokens_and_lengths, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_full_history, set_up, tear_down),
        cmocka_unit_test_setup_teardown(bad_rows, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_bad_logit_anywhere, set_up, tear_down),
        cmocka_unit_test_setup_teardown(stages_that_cannot_be_added, set_up, tear_down),
        cmocka_unit_test_setup_teardown(calls_while_stages_are_being_replaced, set_up, tear_down),
        cmocka_unit_test_setup_teardown(bad_inputs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_error_undoes_all_of_verify, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_callback_that_misbehaves, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
