/* The reasoning budget. */
#include "support/text_fixture.h"

/* A chain with that budget, just inside a block. */
static lsv_chain *thinking_chain(int32_t budget) {
    lsv_chain *chain = new_chain();
    add_budget(chain, budget);
    assert_ok(lsv_chain_accept(chain, THINK));
    return chain;
}

/* "[[" opens a block; "]]" or "]!" ends it; and ".]]\n" is forced. */
static void add_bracket_budget(lsv_chain *chain, int32_t budget) {
    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.start = TOKENS('[', '[');
    params.n_start = 2;
    params.ends = TOKENS(']', ']', ']', '!');
    params.end_lengths = (size_t[]){2, 2};
    params.n_ends = 2;
    params.closing = TOKENS('.', ']', ']', '\n');
    params.n_closing = 4;
    params.budget = budget;
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
}

static void assert_forces(lsv_chain *chain, const char *text) {
    for (; *text; text++) {
        const char one[] = {*text, '\0'};
        assert_true(lsv_chain_is_reasoning(chain));
        assert_allows(chain, one);
        accept_text(chain, one);
    }
    assert_false(lsv_chain_is_reasoning(chain));
}

static void the_end_is_forced_after_the_budget_and_each_block_has_its_own(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_budget(chain, 3);
    accept_text(chain, "outside");
    for (int block = 0; block < 2; block++) {
        assert_false(lsv_chain_is_reasoning(chain));
        assert_ok(lsv_chain_accept(chain, THINK));
        accept_text(chain, "ab");
        assert_allows(chain, "any");
        assert_ok(lsv_chain_accept(chain, THINK));
        assert_allows(chain, "</think>");
        assert_ok(lsv_chain_accept(chain, END_THINK));
        accept_text(chain, "answer");
        assert_allows(chain, "any");
    }
    lsv_chain_free(chain);
}

static void a_budget_of_zero_closes_at_once(void **state) {
    (void)state;
    lsv_chain *chain = thinking_chain(0);
    assert_allows(chain, "</think>");
    lsv_chain_free(chain);
}

static void tags_and_the_closing_may_be_sequences(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_bracket_budget(chain, 4);
    accept_text(chain, "[a[[]b]!cdef");
    assert_false(lsv_chain_is_reasoning(chain));
    accept_text(chain, "[[abc]");
    assert_forces(chain, ".]]\n");
    assert_ok(lsv_chain_rewind(chain, 2));
    assert_forces(chain, "]\n");
    assert_allows(chain, "any");
    lsv_chain_free(chain);
}

static void a_tag_is_found_after_a_false_start(void **state) {
    (void)state;
    lsv_reasoning_params params = think_params(-1);
    params.start = TOKENS('a', 'a', 'b');
    params.n_start = 3;
    params.ends = TOKENS('x', 'y', 'z', 'w', 'y', 'z');
    params.end_lengths = (size_t[]){4, 2};
    params.n_ends = 2;
    lsv_chain *chain = new_chain();
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
    accept_text(chain, "aaab");
    assert_true(lsv_chain_is_reasoning(chain));
    accept_text(chain, "xyz");
    assert_false(lsv_chain_is_reasoning(chain));
    lsv_chain_free(chain);
}

static void another_token_sends_the_closing_back_to_its_beginning(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_bracket_budget(chain, 0);
    accept_text(chain, "[[.x");
    assert_forces(chain, ".]]\n");
    accept_text(chain, "[[]!");
    assert_allows(chain, "any");
    lsv_chain_free(chain);
}

static void a_split_character_finishes_first(void **state) {
    (void)state;
    lsv_chain *chain = thinking_chain(1);
    accept_text(chain, "\xe2\x82");
    assert_allows(chain, "any");
    accept_text(chain, "\xac");
    assert_allows(chain, "</think>");

    assert_ok(lsv_chain_rewind(chain, 1));
    accept_text(chain, "x");
    assert_allows(chain, "</think>");
    lsv_chain_free(chain);
}

static void a_budget_needs_no_vocabulary(void **state) {
    (void)state;
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new(N_VOCAB, &chain));
    add_budget(chain, 1);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(THINK)));
    accept_text(chain, "\xe2");
    assert_allows(chain, "</think>");
    lsv_chain_free(chain);
}

static void a_block_opened_by_the_last_tokens_of_the_prompt_counts(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_budget(chain, 2);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N('q', THINK, '\n')));
    assert_allows(chain, "any");
    accept_text(chain, "a");
    assert_allows(chain, "</think>");
    assert_ok(lsv_chain_rewind(chain, 2));
    assert_true(lsv_chain_is_reasoning(chain));
    assert_ok(lsv_chain_rewind(chain, 1));
    assert_false(lsv_chain_is_reasoning(chain));
    lsv_chain_free(chain);

    chain = new_chain();
    assert_ok(lsv_chain_prompt(chain, TOKENS_N('q', '[')));
    add_bracket_budget(chain, 0);
    accept_text(chain, "[");
    assert_forces(chain, ".]]\n");
    lsv_chain_free(chain);
}

static void a_start_that_the_prompt_only_mentions_does_not_count(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_budget(chain, -1);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(THINK, END_THINK)));
    assert_false(lsv_chain_is_reasoning(chain));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(THINK, '?', EOS, 'A')));
    assert_false(lsv_chain_is_reasoning(chain));
    lsv_chain_free(chain);
}

static void reasoning_that_the_prompt_continues_has_used_its_budget(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_budget(chain, 100);
    const lsv_token prompt[101] = {THINK};
    assert_ok(lsv_chain_prompt(chain, prompt, 100));
    assert_allows(chain, "any");
    assert_ok(lsv_chain_prompt(chain, prompt, 101));
    assert_allows(chain, "</think>");
    lsv_chain_free(chain);
}

static void a_new_budget_counts_the_block_that_is_open(void **state) {
    (void)state;
    lsv_chain *chain = thinking_chain(1000);
    accept_text(chain, "thirty tokens of good thinking");
    assert_ok(lsv_chain_begin_stages(chain));
    add_budget(chain, 31);
    assert_ok(lsv_chain_commit_stages(chain));
    assert_allows(chain, "any");
    accept_text(chain, ".");
    assert_allows(chain, "</think>");
    lsv_chain_free(chain);
}

static void ending_on_demand_is_recorded_at_its_place(void **state) {
    (void)state;
    lsv_chain *chain = thinking_chain(-1);
    accept_text(chain, "abc");
    assert_ok(lsv_chain_end_reasoning(chain));
    assert_allows(chain, "</think>");
    assert_ok(lsv_chain_accept(chain, END_THINK));

    assert_ok(lsv_chain_end_reasoning(chain));
    assert_allows(chain, "any");

    assert_ok(lsv_chain_rewind(chain, 1));
    assert_allows(chain, "</think>");
    assert_ok(lsv_chain_rewind(chain, 1));
    accept_text(chain, "c");
    assert_allows(chain, "any");
    lsv_chain_free(chain);
}

static void the_forced_token_overrides_the_stages_and_the_row(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_budget(chain, 1);
    add_grammar(chain, "root ::= <think> \"a\" </think> \"b\"", EAGER);
    assert_ok(lsv_chain_add_ban(chain, TOKENS_N(END_THINK)));
    assert_ok(lsv_chain_accept(chain, THINK));
    assert_allows(chain, "a");
    accept_text(chain, "a");

    float row[N_VOCAB] = {0};
    row[END_THINK] = -INFINITY;
    lsv_token token = -1;
    assert_ok(lsv_chain_next(chain, row, &token));
    assert_int_equal(token, END_THINK);
    assert_allows(chain, "b");
    lsv_chain_free(chain);
}

static void a_grammar_that_allows_the_forced_token_takes_it(void **state) {
    (void)state;
    lsv_chain *chain = thinking_chain(2);
    add_grammar(chain, "root ::= [a-z]* </think> [12]", EAGER);
    accept_text(chain, "ab");
    assert_ok(lsv_chain_accept(chain, END_THINK));
    assert_allows(chain, "1|2");
    lsv_chain_free(chain);
}

static void a_lazy_grammar_is_suspended_inside_a_block(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_budget(chain, -1);
    add_grammar(chain, "root ::= <tool> [12]", TRIGGERS(on_token(TOOL)));
    assert_ok(lsv_chain_accept(chain, THINK));
    assert_ok(lsv_chain_accept(chain, TOOL));
    assert_allows(chain, "any");
    assert_ok(lsv_chain_accept(chain, END_THINK));
    assert_allows(chain, "any");
    assert_ok(lsv_chain_accept(chain, TOOL));
    assert_allows(chain, "1|2");
    lsv_chain_free(chain);
}

static void the_end_of_a_block_can_fire_a_trigger(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_bracket_budget(chain, -1);
    add_grammar(chain, "root ::= \"]!\" [12] | \"\\n\" [34]",
                TRIGGERS(on_word("]!"), on_pattern("\\[\\[\\]\\](\\n)")));
    accept_text(chain, "[[so]!");
    assert_allows(chain, "1|2");
    assert_ok(lsv_chain_rewind(chain, 1));
    assert_allows(chain, "any");
    assert_ok(lsv_chain_end_reasoning(chain));
    assert_forces(chain, ".]]\n");
    assert_allows(chain, "3|4");
    lsv_chain_free(chain);
}

static void a_reserved_chain_accepts_through_context_shifts_without_allocating(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new_with(N_VOCAB, &allocator.base, &chain));
    assert_ok(lsv_chain_reserve(chain, 100));
    add_budget(chain, 999);
    const size_t calls = allocator.calls;
    for (int step = 0; step < 1000; step++) {
        if (step >= 100 && step % 50 == 0)
            assert_ok(lsv_chain_drop_oldest(chain, 50));
        assert_allows(chain, "any");
        assert_ok(lsv_chain_accept(chain, step == 0 ? THINK : 'a'));
    }
    assert_allows(chain, "</think>");
    assert_int_equal(allocator.calls, calls);
    lsv_chain_free(chain);
}

static void bad_budgets_are_refused(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    lsv_reasoning_params params;
#define REFUSES(field, value, status, cause)                                                       \
    (params = think_params(1), params.field = (value),                                             \
     assert_chain_fails(chain, lsv_chain_add_reasoning_budget(chain, &params), status, cause))
    REFUSES(size, 0, LSV_ERROR_ARGUMENT, "has size 0");
    REFUSES(budget, -2, LSV_ERROR_ARGUMENT, "is -2");
    REFUSES(n_start, 0, LSV_ERROR_ARGUMENT, "start is empty");
    REFUSES(n_start, LSV_MAX_REASONING_TAG + 1, LSV_ERROR_LIMIT, "the limit is 64");
    REFUSES(start, TOKENS(N_VOCAB), LSV_ERROR_TOKEN, "reasoning start");
    REFUSES(n_ends, 0, LSV_ERROR_ARGUMENT, "ends is empty");
    REFUSES(ends, NULL, LSV_ERROR_NULL, "reasoning end");
    REFUSES(end_lengths, NULL, LSV_ERROR_NULL, "end_lengths");
    REFUSES(end_lengths, (size_t[]){0}, LSV_ERROR_ARGUMENT, "end is empty");
    REFUSES(n_closing, 1, LSV_ERROR_NULL, "closing");
#undef REFUSES
    assert_chain_fails(chain, lsv_chain_end_reasoning(chain), LSV_ERROR_ORDER, "no reasoning");
    add_budget(chain, 1);
    params = think_params(1);
    assert_chain_fails(chain, lsv_chain_add_reasoning_budget(chain, &params), LSV_ERROR_ORDER,
                       "already");
    assert_ok(lsv_chain_begin_stages(chain));
    assert_chain_fails(chain, lsv_chain_end_reasoning(chain), LSV_ERROR_ORDER, "being replaced");
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_end_is_forced_after_the_budget_and_each_block_has_its_own),
        cmocka_unit_test(a_budget_of_zero_closes_at_once),
        cmocka_unit_test(tags_and_the_closing_may_be_sequences),
        cmocka_unit_test(a_tag_is_found_after_a_false_start),
        cmocka_unit_test(another_token_sends_the_closing_back_to_its_beginning),
        cmocka_unit_test(a_split_character_finishes_first),
        cmocka_unit_test(a_budget_needs_no_vocabulary),
        cmocka_unit_test(a_block_opened_by_the_last_tokens_of_the_prompt_counts),
        cmocka_unit_test(a_start_that_the_prompt_only_mentions_does_not_count),
        cmocka_unit_test(reasoning_that_the_prompt_continues_has_used_its_budget),
        cmocka_unit_test(a_new_budget_counts_the_block_that_is_open),
        cmocka_unit_test(ending_on_demand_is_recorded_at_its_place),
        cmocka_unit_test(the_forced_token_overrides_the_stages_and_the_row),
        cmocka_unit_test(a_grammar_that_allows_the_forced_token_takes_it),
        cmocka_unit_test(a_lazy_grammar_is_suspended_inside_a_block),
        cmocka_unit_test(the_end_of_a_block_can_fire_a_trigger),
        cmocka_unit_test(a_reserved_chain_accepts_through_context_shifts_without_allocating),
        cmocka_unit_test(bad_budgets_are_refused),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
