/* Grammars in a chain. */
#include "support/text_fixture.h"

static const char pair[] = "root ::= \"(\" [12] \")\"";

static void a_grammar_starts_after_the_prompt_and_follows_the_history(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, pair, EAGER);
    assert_int_equal(lsv_chain_n_stages(chain), 0);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N('x', '(')));
    assert_allows(chain, "(");
    accept_text(chain, "(1)");
    assert_allows(chain, "</s>");
    assert_ok(lsv_chain_accept(chain, EOS));
    assert_allows(chain, "</s>");
    assert_ok(lsv_chain_rewind(chain, 3));
    assert_allows(chain, "1|2");
    assert_ok(lsv_chain_reset(chain));
    assert_allows(chain, "(");
    lsv_chain_free(chain);
}

static void rewinding_past_the_start_restarts_the_grammar_there(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    accept_text(chain, "abc");
    add_grammar(chain, pair, EAGER);
    accept_text(chain, "(1");
    assert_ok(lsv_chain_rewind(chain, 4));
    assert_allows(chain, "(");
    accept_text(chain, "(");
    assert_allows(chain, "1|2");
    lsv_chain_free(chain);
}

static void a_forbidden_token_changes_nothing(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, pair, EAGER);
    add_budget(chain, 0);
    accept_text(chain, "(");
    size_t size = 0;
    size_t size_after = 0;
    unsigned char *before = save_chain(chain, &size);
    assert_chain_fails(chain, lsv_chain_accept(chain, THINK), LSV_ERROR_FORBIDDEN, "<think>");
    unsigned char *after = save_chain(chain, &size_after);
    assert_int_equal(size_after, size);
    assert_memory_equal(after, before, size);
    assert_allows(chain, "1|2");
    free(before);
    free(after);
    lsv_chain_free(chain);
}

/* Sampling first and checking afterwards would give 0.75 and 0.25. */
static void the_grammar_masks_before_every_stage(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    assert_ok(lsv_chain_add_top_k(chain, 2));
    assert_ok(lsv_chain_add_draw(chain));
    add_grammar(chain, "root ::= [bc]", EAGER);
    float row[N_VOCAB];
    for (int token = 0; token < N_VOCAB; token++)
        row[token] = -INFINITY;
    row['a'] = logf(0.5f);
    row['b'] = logf(0.3f);
    row['c'] = logf(0.2f);
    assert_ok(lsv_chain_probs(chain, row, row));
    assert_floats(row + 'a', 0, 0.6f, 0.4f);
    lsv_chain_free(chain);
}

static void two_masks_that_together_leave_nothing_give_the_end(void **state) {
    (void)state;
    static const char source[] = "root ::= \"ok\"";
    lsv_vocab *vocab = NULL;
    lsv_grammar *grammar = NULL;
    assert_ok(lsv_vocab_new((const char *[]){"x", "ok", ""}, NULL, 3, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(2)));
    assert_ok(lsv_grammar_new(vocab, source, strlen(source), NULL, &grammar, NULL, 0));
    for (int ignores_eos = 0; ignores_eos < 2; ignores_eos++) {
        lsv_chain *chain = NULL;
        lsv_token token = -1;
        assert_ok(lsv_chain_new(3, &chain));
        assert_ok(lsv_chain_set_vocab(chain, vocab));
        assert_ok(lsv_chain_add_grammar(chain, grammar));
        assert_ok(ignores_eos ? lsv_chain_add_ignore_eos(chain, NULL, 0)
                              : lsv_chain_add_min_tokens(chain, 4, NULL, 0));
        assert_ok(lsv_chain_accept(chain, 1));
        assert_ok(lsv_chain_next(chain, FLOATS(5, 1, 0), &token));
        assert_int_equal(token, 2);
        lsv_chain_free(chain);
    }
    lsv_grammar_free(grammar);
    lsv_vocab_free(vocab);
}

static void a_ban_can_leave_a_grammar_nothing(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, pair, EAGER);
    assert_ok(lsv_chain_add_ban(chain, TOKENS_N('(')));
    const float row[N_VOCAB] = {0};
    lsv_token token = -1;
    assert_status(lsv_chain_next(chain, row, &token), LSV_ERROR_EMPTY);
    lsv_chain_free(chain);
}

static void a_masked_draft_token_is_a_mismatch(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, pair, EAGER);
    assert_ok(lsv_chain_add_greedy(chain));
    static const float rows[4 * N_VOCAB];
    lsv_token out[4];
    size_t n_out = 0;
    assert_ok(lsv_chain_verify(chain, rows, N_VOCAB, TOKENS_N('(', 'x', ')'), out, &n_out));
    assert_int_equal(n_out, 2);
    assert_int_equal(out[1], '1');
    assert_allows(chain, ")");
    lsv_chain_free(chain);
}

static void a_lazy_grammar_ignores_the_prompt_and_wakes_on_generated_text(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, pair, TRIGGERS(on_pattern("f(\\()")));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N('f', '(', 'f')));
    accept_text(chain, "( f");
    assert_allows(chain, "any");
    accept_text(chain, "(");
    assert_allows(chain, "1|2");
    assert_ok(lsv_chain_rewind(chain, 1));
    assert_allows(chain, "any");
    lsv_chain_free(chain);
}

static void replacing_the_stages_keeps_only_an_equal_grammar(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, pair, EAGER);
    accept_text(chain, "(");

    assert_ok(lsv_chain_begin_stages(chain));
    add_grammar(chain, "root ::= \"z\"", EAGER);
    lsv_chain_cancel_stages(chain);
    assert_allows(chain, "1|2");

    assert_ok(lsv_chain_begin_stages(chain));
    add_grammar(chain, pair, EAGER);
    assert_ok(lsv_chain_commit_stages(chain));
    assert_allows(chain, "1|2");

    assert_ok(lsv_chain_begin_stages(chain));
    add_grammar(chain, pair, TRIGGERS(on_token('(')));
    assert_ok(lsv_chain_commit_stages(chain));
    assert_allows(chain, "any");
    accept_text(chain, "(");
    assert_allows(chain, "1|2");

    assert_ok(lsv_chain_begin_stages(chain));
    assert_ok(lsv_chain_commit_stages(chain));
    assert_allows(chain, "any");
    lsv_chain_free(chain);
}

static void a_chain_takes_one_grammar_for_its_own_vocabulary(void **state) {
    (void)state;
    lsv_grammar *grammar = new_grammar(pair, EAGER);
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new(N_VOCAB, &chain));
    assert_status(lsv_chain_add_grammar(NULL, grammar), LSV_ERROR_NULL);
    assert_chain_fails(chain, lsv_chain_add_grammar(chain, NULL), LSV_ERROR_NULL, "grammar");
    assert_chain_fails(chain, lsv_chain_add_grammar(chain, grammar), LSV_ERROR_VOCAB, "set_vocab");
    assert_ok(lsv_chain_set_vocab(chain, toy_vocab));
    assert_ok(lsv_chain_add_grammar(chain, grammar));
    assert_chain_fails(chain, lsv_chain_add_grammar(chain, grammar), LSV_ERROR_ORDER, "already");
    lsv_grammar_free(grammar);
    lsv_chain_free(chain);
}

static void sampling_allocates_nothing(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new_with(N_VOCAB, &allocator.base, &chain));
    assert_ok(lsv_chain_set_vocab(chain, toy_vocab));
    add_grammar(chain, "root ::= item*\nitem ::= [a-c] | \"(\" item* \")\" | <think>", EAGER);
    add_budget(chain, 5);
    assert_ok(lsv_chain_add_ignore_eos(chain, NULL, 0));
    const float row[N_VOCAB] = {0};
    for (int step = 0; step < 300; step++) {
        const size_t calls = allocator.calls;
        lsv_token token = -1;
        assert_ok(lsv_chain_sample(chain, row, &token));
        assert_int_equal(allocator.calls, calls);
        assert_ok(lsv_chain_accept(chain, token));
    }
    lsv_chain_free(chain);
    assert_int_equal(allocator.live_blocks, 0);
}

/* This grammar has a single parse state, so nothing else could need to grow. */
static void a_grammar_added_after_reserving_gets_its_room(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new_with(N_VOCAB, &allocator.base, &chain));
    assert_ok(lsv_chain_set_vocab(chain, toy_vocab));
    assert_ok(lsv_chain_reserve(chain, 1000));
    add_grammar(chain, "root ::= \"a\"*", EAGER);
    const size_t calls = allocator.calls;
    for (int step = 0; step < 1000; step++)
        accept_text(chain, "a");
    assert_int_equal(allocator.calls, calls);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grammar_starts_after_the_prompt_and_follows_the_history),
        cmocka_unit_test(rewinding_past_the_start_restarts_the_grammar_there),
        cmocka_unit_test(a_forbidden_token_changes_nothing),
        cmocka_unit_test(the_grammar_masks_before_every_stage),
        cmocka_unit_test(two_masks_that_together_leave_nothing_give_the_end),
        cmocka_unit_test(a_ban_can_leave_a_grammar_nothing),
        cmocka_unit_test(a_masked_draft_token_is_a_mismatch),
        cmocka_unit_test(a_lazy_grammar_ignores_the_prompt_and_wakes_on_generated_text),
        cmocka_unit_test(replacing_the_stages_keeps_only_an_equal_grammar),
        cmocka_unit_test(a_chain_takes_one_grammar_for_its_own_vocabulary),
        cmocka_unit_test(sampling_allocates_nothing),
        cmocka_unit_test(a_grammar_added_after_reserving_gets_its_room),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
