/* One set of end tokens, the generation prompt, a prompt in pieces, and the step's mask. */
#include "constraints/pieces.h"

#include "chain/access.h"

static void a_grammar_knows_the_added_end_tokens(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("\"|a|<end_of_turn>|END");
    add_gbnf(chain, "root ::= \"\\\"\" [^\"]* \"\\\"\"");
    assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(3, 2)));
    accept_pieces(chain, "\"|a");
    assert_leaves(chain, "\"|a");
    assert_chain_fails(chain, lsv_chain_accept(chain, 2), LSV_ERROR_FORBIDDEN, "not complete");
    accept_pieces(chain, "\"");
    assert_leaves(chain, "<end_of_turn>|END");
    accept_pieces(chain, "<end_of_turn>");
    assert_takes(chain, "\"a\"");
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_END_TOKEN);
    free_with_vocab(chain);
}

static void an_added_end_token_may_complete_the_grammar_with_its_text(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|\n|END");
    assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(1)));
    add_gbnf(chain, "root ::= \"\\n\"? \"a\\n\"");
    assert_leaves(chain, "a");
    accept_pieces(chain, "a");
    assert_leaves(chain, "\n");
    free_with_vocab(chain);
}

static void verify_and_min_tokens_see_the_added_end_tokens(void **state) {
    (void)state;
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new(3, &chain));
    assert_chain_fails(chain, lsv_chain_add_end_tokens(chain, TOKENS_N(3)), LSV_ERROR_TOKEN, "end");
    assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(2)));
    assert_ok(lsv_chain_add_min_tokens(chain, 1, NULL, 0));
    assert_ok(lsv_chain_add_greedy(chain));
    lsv_token out[4];
    size_t n = 0;
    assert_ok(lsv_chain_verify(chain, FLOATS(0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2), 3,
                               TOKENS_N(1, 2, 2), out, &n));
    assert_int_equal(n, 2);
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_END_TOKEN);
    lsv_chain_free(chain);
}

static void ignored_end_tokens_add_no_text_and_finish_nothing(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|eos|stop|END");
    assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(2)));
    assert_ok(lsv_chain_add_ignored_end_tokens(chain, TOKENS_N(1, 2)));
    accept_pieces(chain, "END|a|eos|a");
    chain = carried_over(chain, true);
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
    accept_pieces(chain, "stop|a");
    assert_takes(chain, "aa");
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_END_TOKEN);
    free_with_vocab(chain);
}

#define HEADER_PIECES "^start|assistant|\n|{|}|x|END"

static void a_grammar_that_begins_with_the_generation_prompt_starts_after_it(void **state) {
    (void)state;
    for (int order = 0; order < 3; order++) {
        lsv_chain *chain = chain_with_pieces(HEADER_PIECES);
        for (int i = 0; i < 3; i++) {
            if ((i + order) % 3 == 0)
                add_gbnf(chain, "root ::= \"^startassistant\\n\" \"{}\"");
            else if ((i + order) % 3 == 1)
                assert_ok(lsv_chain_add_generation_prompt(chain, "^startassistant\n"));
            else
                prompt_pieces(chain, "x|^start|assistant|\n");
        }
        assert_leaves(chain, "{");
        accept_pieces(chain, "{");
        assert_ok(lsv_chain_drop_oldest(chain, 3));
        chain = carried_over(chain, true);
        assert_ok(lsv_chain_rewind(chain, 1));
        assert_leaves(chain, "{");
        accept_pieces(chain, "{|}");
        assert_takes(chain, "{}");

        prompt_pieces(chain, "x|^start|assistant");
        assert_leaves(chain, "^start");
        free_with_vocab(chain);
    }
}

static void the_generation_prompt_may_start_inside_a_token(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces(".\nA|:|y|END");
    assert_ok(lsv_chain_add_generation_prompt(chain, "A:"));
    add_gbnf(chain, "root ::= \"A:y\"");
    prompt_pieces(chain, ".\nA|:");
    assert_leaves(chain, "y");
    free_with_vocab(chain);
}

static void any_other_grammar_describes_only_the_output(void **state) {
    (void)state;
    static const char *const sources[] = {"root ::= [^{}]{11}", "root ::= \"assistant{\" | \"x\""};
    for (size_t i = 0; i < COUNT(sources); i++) {
        lsv_chain *chain = chain_with_pieces(HEADER_PIECES);
        assert_ok(lsv_chain_add_generation_prompt(chain, "assistant\n"));
        add_gbnf(chain, sources[i]);
        prompt_pieces(chain, "assistant|\n");
        accept_pieces(chain, "assistant");
        free_with_vocab(chain);
    }
}

static void a_prompt_in_pieces_is_the_whole_prompt(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>|a|A:|{|END");
    assert_ok(lsv_chain_add_generation_prompt(chain, "A:<think>"));
    add_text_budget(chain, 40);
    add_gbnf(chain, "root ::= \"A:<think>\" [a]* \"</think>{\"");
    assert_ok(lsv_chain_add_mirostat_v2(chain, 3, 0.5f));
    rng r = {1};
    for (int round = 0; round < 300; round++) {
        lsv_token prompt[12];
        for (size_t i = 0; i < COUNT(prompt); i++)
            prompt[i] = rng_below(&r, 6);
        assert_ok(lsv_chain_prompt(chain, prompt, COUNT(prompt)));
        const snapshot whole = snapshot_of(chain);
        assert_ok(lsv_chain_reset(chain));
        size_t done = 0;
        if (prompt[0] == 3) { /* output becomes prompt too */
            assert_int_equal(next_token(chain, FLOATS(0, 0, 0, 0, 0, 0)), 3);
            done++;
        }
        for (size_t n; done < COUNT(prompt); done += n) {
            n = (size_t)rng_between(&r, 0, (int32_t)(COUNT(prompt) - done));
            assert_ok(lsv_chain_append_prompt(chain, prompt + done, n));
        }
        assert_true(chain_matches(chain, whole));
        free(whole.bytes);
    }
    assert_chain_fails(chain, lsv_chain_append_prompt(chain, TOKENS_N(6)), LSV_ERROR_TOKEN,
                       "prompt");
    free_with_vocab(chain);
}

static void the_history_may_be_appended_to_itself(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b");
    prompt_pieces(chain, "a|b");
    size_t n = 0, n_prompt = 0;
    for (int i = 0; i < 10; i++) {
        const lsv_token *history = lsv_chain_history(chain, &n, NULL);
        assert_ok(lsv_chain_append_prompt(chain, history, n));
    }
    const lsv_token *history = lsv_chain_history(chain, &n, &n_prompt);
    assert_int_equal(n_prompt, 2048);
    for (size_t i = 0; i < n; i++)
        assert_int_equal(history[i], i % 2);
    free_with_vocab(chain);
}

static void the_mask_has_the_constraints_and_the_allow_lists(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|c|d|e");
    uint32_t mask[2] = {0, 7};
    assert_ok(lsv_chain_mask(chain, mask, 2));
    assert_true(mask[0] == 0x1f && mask[1] == 0);
    assert_chain_fails(chain, lsv_chain_mask(chain, mask, 0), LSV_ERROR_BUFFER, "need 1");
    assert_chain_fails(chain, lsv_chain_mask(chain, NULL, 1), LSV_ERROR_NULL, "mask");
    add_gbnf(chain, "root ::= [a-d]");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("a"), false));
    assert_ok(lsv_chain_add_top_k(chain, 1));
    assert_ok(lsv_chain_add_allow(chain, TOKENS_N(0, 2, 3, 4)));
    assert_leaves(chain, "c|d");
    free_with_vocab(chain);
}

static const char *forced_by(lsv_chain *chain, size_t capacity) {
    const snapshot before = snapshot_of(chain);
    lsv_token tokens[8];
    size_t n = 0;
    assert_ok(lsv_chain_forced_tokens(chain, tokens, capacity, &n));
    assert_true(chain_matches(chain, before));
    free(before.bytes);
    return pieces_of(chain, tokens, n);
}

static void forced_tokens_stop_at_a_choice_a_ban_or_a_stop_string(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|c|1|2|END");
    assert_string_equal(forced_by(chain, 8), "");
    add_gbnf(chain, "root ::= \"abc\" [12]");
    assert_string_equal(forced_by(chain, 8), "a|b|c");
    assert_string_equal(forced_by(chain, 1), "a");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("ab")));
    assert_string_equal(forced_by(chain, 8), "a|b");
    assert_ok(lsv_chain_add_ban(chain, TOKENS_N(1)));
    assert_string_equal(forced_by(chain, 8), "a");
    assert_chain_fails(chain, lsv_chain_forced_tokens(chain, NULL, 1, &(size_t){0}), LSV_ERROR_NULL,
                       "tokens");
    free_with_vocab(chain);
}

static void a_closing_is_forced_but_nothing_while_the_model_may_think(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</|think>|a|b|END");
    add_text_budget(chain, 1);
    add_gbnf(chain, "root ::= \"ab\"");
    assert_string_equal(forced_by(chain, 8), "");
    accept_pieces(chain, "<think>|b");
    assert_string_equal(forced_by(chain, 8), "</|think>");
    free_with_vocab(chain);
}

static lsv_status add_and_fail(void *chain) {
    assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(1)));
    assert_ok(lsv_chain_add_preserved_tokens(chain, TOKENS_N(0)));
    add_gbnf(chain, "root ::= \"b\"");
    return LSV_ERROR_ARGUMENT;
}

static void a_fallback_gives_way_with_a_note_unless_the_addition_fails(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|c");
    lsv_grammar *grammar = NULL;
    assert_ok(
        lsv_grammar_new(lsv_chain_vocab(chain), "root ::= \"a\"", 12, NULL, &grammar, NULL, 0));
    assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(2)));
    assert_ok(lsv_chain_add_fallback_grammar(chain, grammar, "tools"));
    const snapshot before = snapshot_of(chain);
    char note[LSV_NOTE_SIZE];
    assert_status(lsv_chain_add_as_one(chain, add_and_fail, chain), LSV_ERROR_ARGUMENT);
    assert_true(chain_matches(chain, before));
    assert_false(lsv_chain_note(chain, 0, note));

    add_gbnf(chain, "root ::= \"b\"");
    assert_ok(lsv_chain_add_fallback_grammar(chain, grammar, "regex"));
    assert_leaves(chain, "b");
    assert_true(lsv_chain_note(chain, 0, note));
    assert_string_equal(note, "tools has no effect: a grammar beats it");

    assert_ok(lsv_chain_begin_stages(chain));
    for (int i = 0; i < 300; i++)
        assert_ok(lsv_chain_add_note(chain, "note %d", i));
    assert_false(lsv_chain_note(chain, 2, note));
    assert_ok(lsv_chain_commit_stages(chain));
    assert_true(lsv_chain_note(chain, 0, note));
    assert_string_equal(note, "note 0");
    assert_true(lsv_chain_note(chain, 255, note));
    assert_string_equal(note, "more notes are left out");
    assert_false(lsv_chain_note(chain, 256, note));
    free(before.bytes);
    lsv_grammar_free(grammar);
    free_with_vocab(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grammar_knows_the_added_end_tokens),
        cmocka_unit_test(an_added_end_token_may_complete_the_grammar_with_its_text),
        cmocka_unit_test(verify_and_min_tokens_see_the_added_end_tokens),
        cmocka_unit_test(ignored_end_tokens_add_no_text_and_finish_nothing),
        cmocka_unit_test(a_grammar_that_begins_with_the_generation_prompt_starts_after_it),
        cmocka_unit_test(the_generation_prompt_may_start_inside_a_token),
        cmocka_unit_test(any_other_grammar_describes_only_the_output),
        cmocka_unit_test(a_prompt_in_pieces_is_the_whole_prompt),
        cmocka_unit_test(the_history_may_be_appended_to_itself),
        cmocka_unit_test(the_mask_has_the_constraints_and_the_allow_lists),
        cmocka_unit_test(forced_tokens_stop_at_a_choice_a_ban_or_a_stop_string),
        cmocka_unit_test(a_closing_is_forced_but_nothing_while_the_model_may_think),
        cmocka_unit_test(a_fallback_gives_way_with_a_note_unless_the_addition_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
