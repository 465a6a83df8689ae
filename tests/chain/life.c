/* The rules for a sequence's state, one at a time. */
#include "support/model.h"

static const float row[] = {2, 1, 0, -1};
static const stage adaptive = {.kind = ADAPTIVE_P, .target = 0.3f, .decay = 0.5f};

/* Adaptive-p's state shows in every probability, so one of them stands for it. */
static float state_of(lsv_chain *chain) {
    float probs[COUNT(row)];
    assert_ok(lsv_chain_probs(chain, row, probs));
    return probs[0];
}

#define assert_state(chain, expected) assert_near(state_of(chain), expected, 0)

static void assert_history(const lsv_chain *chain, size_t n_prompt, const lsv_token *tokens,
                           size_t n) {
    size_t got_n = 0;
    size_t got_prompt = 0;
    const lsv_token *history = lsv_chain_history(chain, &got_n, &got_prompt);
    assert_int_equal(got_n, n);
    assert_int_equal(got_prompt, n_prompt);
    assert_memory_equal(history, tokens, n * sizeof *tokens);
}

static void only_the_sampled_token_teaches(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, adaptive);
    const float fresh = state_of(chain);
    const lsv_token token = sample_token(chain, row);
    assert_int_equal(sample_token(chain, row), token);
    assert_state(chain, fresh);
    assert_ok(lsv_chain_accept(chain, (token + 1) % 4));
    assert_state(chain, fresh);
    assert_ok(lsv_chain_accept(chain, token));
    assert_state(chain, fresh);

    const lsv_token drawn = sample_token(chain, row);
    assert_ok(lsv_chain_probs(chain, FLOATS(0, 0, 0, 9), FLOATS(0, 0, 0, 0)));
    assert_ok(lsv_chain_explain(chain, FLOATS(0, 0, 0, 9), NULL, 0, 0, NULL));
    assert_ok(lsv_chain_accept(chain, drawn));
    const float taught = state_of(chain);
    assert_true(taught != fresh);
    assert_ok(lsv_chain_rewind(chain, 1));
    assert_state(chain, fresh);
    next_token(chain, row);
    assert_state(chain, taught);
    lsv_chain_free(chain);
}

static void any_change_forgets_the_sample(void **state) {
    (void)state;
    for (int change = 0; change < 7; change++) {
        lsv_chain *chain = CHAIN(4, adaptive);
        const float fresh = state_of(chain);
        assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1)));
        const lsv_token token = sample_token(chain, row);
        if (change == 0)
            replace_stages(chain, STAGES_N(STAGE(TOP_K, .k = 4), adaptive));
        else
            assert_ok(change == 1   ? lsv_chain_seed(chain, 1, 0)
                      : change == 2 ? lsv_chain_set_stream(chain, 1)
                      : change == 3 ? lsv_chain_set_position(chain, 9)
                      : change == 4 ? lsv_chain_rewind(chain, 1)
                      : change == 5 ? lsv_chain_drop_oldest(chain, 1)
                                    : lsv_chain_reset(chain));
        assert_ok(lsv_chain_accept(chain, token));
        assert_state(chain, fresh);
        lsv_chain_free(chain);
    }
}

static void replaced_stages_keep_their_state_only_if_unchanged(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, adaptive);
    const float fresh = state_of(chain);
    next_token(chain, row);
    const float after_one = state_of(chain);
    next_token(chain, row);
    const float after_two = state_of(chain);
    replace_stages(chain, STAGES_N(STAGE(TOP_K, .k = 4), adaptive));
    assert_state(chain, after_two);
    assert_ok(lsv_chain_rewind(chain, 1));
    assert_state(chain, after_one);

    replace_stages(chain, STAGES_N(STAGE(ADAPTIVE_P, .target = 0.3f, .decay = 0.75f)));
    assert_near(state_of(chain), fresh, 1e-6);
    replace_stages(chain, &adaptive, 1);
    assert_state(chain, fresh);

    /* Rewinding past its start restarts it there. */
    next_token(chain, row);
    assert_ok(lsv_chain_rewind(chain, 2));
    assert_state(chain, fresh);
    next_token(chain, row);
    assert_state(chain, after_one);
    lsv_chain_free(chain);
}

static void new_penalties_see_the_whole_history(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, STAGE(GREEDY));
    assert_int_equal(next_token(chain, row), 0);
    replace_stages(chain, STAGES_N(STAGE(PENALTIES, .repeat = 4, .window = -1), STAGE(GREEDY)));
    assert_int_equal(next_token(chain, row), 1);
    assert_history(chain, 0, TOKENS_N(0, 1));
    lsv_chain_free(chain);
}

static void rewinding_into_the_prompt_shortens_it(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, STAGE(BAN_FIRST, LISTING(0)), STAGE(GREEDY));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(3, 2, 3)));
    assert_int_equal(next_token(chain, row), 1);
    assert_int_equal(next_token(chain, row), 0);
    assert_history(chain, 3, TOKENS_N(3, 2, 3, 1, 0));
    assert_ok(lsv_chain_rewind(chain, 3));
    assert_int_equal(next_token(chain, row), 1);
    assert_history(chain, 2, TOKENS_N(3, 2, 1));
    lsv_chain_free(chain);
}

static void a_prompt_may_come_from_the_chains_own_history(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, USUAL_PENALTIES);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(3, 2, 1, 0)));
    size_t n = 0;
    const lsv_token *history = lsv_chain_history(chain, &n, NULL);
    assert_ok(lsv_chain_prompt(chain, history + 1, n - 1));
    assert_history(chain, 3, TOKENS_N(2, 1, 0));
    lsv_chain_free(chain);
}

static void an_engine_that_keeps_the_history_sets_the_position(void **state) {
    (void)state;
    const stage penalties = STAGE(PENALTIES, .repeat = 1.5f, .frequency = 0.3f, .window = 4);
    lsv_chain *whole = CHAIN(4, penalties);
    lsv_chain *windowed = CHAIN(4, penalties);
    lsv_token tokens[60] = {0};
    assert_ok(lsv_chain_prompt(whole, tokens, 4));
    for (size_t i = 4; i < COUNT(tokens); i++) {
        tokens[i] = next_token(whole, row);
        assert_ok(lsv_chain_prompt(windowed, tokens + i - 4, 4));
        assert_int_equal(lsv_chain_position(windowed), 4);
        assert_ok(lsv_chain_set_position(windowed, i));
        assert_int_equal(next_token(windowed, row), tokens[i]);
        assert_int_equal(lsv_chain_position(windowed), i + 1);
    }
    lsv_chain_free(whole);
    lsv_chain_free(windowed);
}

static void a_context_shift_changes_no_token_outside_the_windows(void **state) {
    (void)state;
    const stage stages[] = {STAGE(BAN_FIRST, LISTING(0)),
                            STAGE(MIN_TOKENS, .minimum = 30, LISTING(1)),
                            STAGE(MIN_LENGTH, .minimum = 50, LISTING(2)),
                            STAGE(PENALTIES, .repeat = 1.2f, .window = 5, .skip_prompt = 1),
                            STAGE(DRY, .multiplier = 0.3f, .base = 2, .window = 5),
                            adaptive};
    lsv_chain *whole = chain_of(4, stages, COUNT(stages));
    lsv_chain *shifted = NULL;
    assert_ok(lsv_chain_prompt(whole, TOKENS_N(0, 1, 2, 3, 0, 1, 2, 3)));
    assert_ok(lsv_chain_clone(whole, &shifted));
    for (int i = 0; i < 100; i++) {
        if (i % 3 == 0)
            assert_ok(lsv_chain_drop_oldest(shifted, history_length(shifted) - 7));
        if (i % 10 == 9) {
            assert_ok(lsv_chain_rewind(whole, 2));
            assert_ok(lsv_chain_rewind(shifted, 2));
            next_tokens(whole, row, TOKENS(0, 0), 2);
            next_tokens(shifted, row, TOKENS(0, 0), 2);
        }
        assert_int_equal(lsv_chain_position(shifted), lsv_chain_position(whole));
        assert_state(shifted, state_of(whole));
        assert_int_equal(next_token(shifted, row), next_token(whole, row));
    }
    lsv_chain_free(whole);
    lsv_chain_free(shifted);
}

static void dropped_tokens_are_forgotten(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, STAGE(NO_REPEAT_NGRAM, .ngram_size = 1), STAGE(GREEDY));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1)));
    assert_int_equal(next_token(chain, row), 2);
    assert_ok(lsv_chain_drop_oldest(chain, 1));
    assert_history(chain, 1, TOKENS_N(1, 2));
    assert_int_equal(next_token(chain, row), 0);
    assert_int_equal(lsv_chain_position(chain), 4);
    lsv_chain_free(chain);
}

static void a_request_without_a_seed(void **state) {
    (void)state;
    lsv_chain *chain = chain_of(4, NULL, 0);
    assert_int_equal(lsv_chain_current_seed(chain), 0);
    assert_ok(lsv_chain_set_stream(chain, 3));
    assert_ok(lsv_chain_request_seed(chain, NULL));
    const uint64_t fresh = lsv_chain_current_seed(chain);
    assert_ok(lsv_chain_request_seed(chain, NULL));
    assert_int_not_equal(lsv_chain_current_seed(chain), fresh);
    assert_int_equal(lsv_chain_stream(chain), 3);

    assert_ok(lsv_chain_seed(chain, 7, 2));
    assert_ok(lsv_chain_begin_stages(chain));
    assert_ok(lsv_chain_request_seed(chain, &(uint64_t){UINT64_MAX}));
    assert_int_equal(lsv_chain_current_seed(chain), 7);
    assert_ok(lsv_chain_commit_stages(chain));
    assert_int_equal(lsv_chain_current_seed(chain), UINT64_MAX);
    assert_ok(lsv_chain_request_seed(chain, NULL));
    assert_ok(lsv_chain_reset(chain));
    assert_int_equal(lsv_chain_current_seed(chain), 7);
    assert_int_equal(lsv_chain_stream(chain), 2);
    lsv_chain_free(chain);
}

static void end_tokens_come_from_the_vocabulary_too(void **state) {
    (void)state;
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new((const char *[]){"</s>", "stop", "a", "b"}, NULL, 4, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(0)));
    lsv_chain *chain = chain_of(4, NULL, 0);
    assert_ok(lsv_chain_set_vocab(chain, vocab));
    assert_ptr_equal(lsv_chain_vocab(chain), vocab);
    add_stages(chain, STAGES_N(STAGE(MIN_TOKENS, .minimum = 1, LISTING(1)), STAGE(GREEDY)));
    assert_int_equal(next_token(chain, row), 2);
    assert_int_equal(next_token(chain, row), 0);
    replace_stages(chain, STAGES_N(STAGE(IGNORE_EOS), STAGE(GREEDY)));
    assert_int_equal(next_token(chain, row), 1);
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

static void a_chain_can_be_copied_onto_itself(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, USUAL_PENALTIES, adaptive);
    next_token(chain, row);
    const snapshot before = snapshot_of(chain);
    assert_ok(lsv_chain_copy(chain, chain));
    assert_true(chain_matches(chain, before));
    free(before.bytes);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_sampled_token_teaches),
        cmocka_unit_test(any_change_forgets_the_sample),
        cmocka_unit_test(replaced_stages_keep_their_state_only_if_unchanged),
        cmocka_unit_test(new_penalties_see_the_whole_history),
        cmocka_unit_test(rewinding_into_the_prompt_shortens_it),
        cmocka_unit_test(a_prompt_may_come_from_the_chains_own_history),
        cmocka_unit_test(an_engine_that_keeps_the_history_sets_the_position),
        cmocka_unit_test(a_context_shift_changes_no_token_outside_the_windows),
        cmocka_unit_test(dropped_tokens_are_forgotten),
        cmocka_unit_test(a_request_without_a_seed),
        cmocka_unit_test(end_tokens_come_from_the_vocabulary_too),
        cmocka_unit_test(a_chain_can_be_copied_onto_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
