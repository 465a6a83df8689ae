/* Banned phrases, masked and with backtracking. */
#include "constraints/pieces.h"

static size_t backtrack(lsv_chain *chain) {
    size_t n = SIZE_MAX;
    assert_ok(lsv_chain_backtrack(chain, &n));
    return n;
}

static void the_token_that_would_complete_a_phrase_is_masked_in_any_case(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces(" RAY|leigh|LEIGHs|lei| rayleigh!|^rayleigh|s|END");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("Rayleigh", "end"), false));
    assert_masks(chain, " rayleigh!");
    accept_pieces(chain, " RAY|^rayleigh");
    assert_masks(chain, "leigh|LEIGHs| rayleigh!");
    assert_takes(chain, " RAY");
    assert_ok(lsv_chain_add_preserved_tokens(chain, TOKENS_N(5)));
    assert_masks(chain, "leigh|LEIGHs| rayleigh!|^rayleigh");
    accept_pieces(chain, "leigh");
    assert_int_equal(backtrack(chain), 0);
    free_with_vocab(chain);
}

static void backtracking_leaves_no_stump_and_bans_only_there(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("by| Ray|leigh| air");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("Rayleigh"), true));
    accept_pieces(chain, "by| Ray");
    assert_int_equal(backtrack(chain), 0);
    assert_masks(chain, "");
    accept_pieces(chain, "leigh");
    assert_takes(chain, "by");
    chain = carried_over(chain, true);
    assert_int_equal(backtrack(chain), 2);
    chain = carried_over(chain, true);
    assert_masks(chain, " Ray");
    accept_pieces(chain, " air");
    assert_masks(chain, "");
    assert_ok(lsv_chain_rewind(chain, 1));
    assert_masks(chain, " Ray");
    assert_ok(lsv_chain_rewind(chain, 1));
    accept_pieces(chain, "by");
    assert_masks(chain, "");
    free_with_vocab(chain);
}

static void a_position_with_nothing_left_sends_it_back_one_more(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|c|d|END");
    add_gbnf(chain, "root ::= \"abc\" | \"d\"");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("abd", "bc"), true));
    accept_pieces(chain, "a|b|c");
    assert_takes(chain, "");
    assert_int_equal(backtrack(chain), 3);
    assert_leaves(chain, "d");
    free_with_vocab(chain);
}

static void at_final_text_the_completing_token_is_masked_instead(void **state) {
    (void)state;
    for (int by_stages = 0; by_stages < 2; by_stages++) {
        lsv_chain *chain = chain_with_pieces("x|Ray|leigh|s|END");
        if (by_stages) {
            assert_ok(lsv_chain_add_allow(chain, TOKENS_N(1, 2, 3)));
            assert_ok(lsv_chain_add_ban_sequences(chain, TOKENS(0, 2, 0, 3), (size_t[]){2, 2}, 2));
        } else {
            add_gbnf(chain, "root ::= \"xRay\" (\"leigh\" | \"s\" | \"Ray\")");
        }
        assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("Rayleigh"), true));
        accept_pieces(chain, "x|Ray|leigh");
        assert_int_equal(backtrack(chain), 2);
        accept_pieces(chain, "Ray");
        assert_takes(chain, "xRay");
        assert_leaves(chain, "Ray|s");
        free_with_vocab(chain);
    }
}

static void text_that_was_sent_is_never_taken_back(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|c|x");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("ax", "bc"), true));
    accept_pieces(chain, "a|b");
    assert_takes(chain, "a");
    accept_pieces(chain, "c");
    assert_int_equal(backtrack(chain), 2);
    assert_masks(chain, "b|x");
    free_with_vocab(chain);
}

static void what_a_backtrack_could_make_a_stop_string_is_held(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|c|x");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("ax")));
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("bc"), true));
    accept_pieces(chain, "a|b|c");
    assert_takes(chain, "");
    assert_int_equal(backtrack(chain), 2);
    accept_pieces(chain, "x");
    assert_takes(chain, "");
    assert_string_equal(lsv_chain_stop_string(chain), "ax");
    free_with_vocab(chain);
}

static void a_stop_string_that_comes_later_holds_its_start_too(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|c|x");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("bc"), true));
    accept_pieces(chain, "x|a|b");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("abx")));
    assert_takes(chain, "x");
    free_with_vocab(chain);
}

static void finishing_releases_a_beginning_but_not_a_whole_phrase(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|END");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("ab"), true));
    accept_pieces(chain, "a|b|END");
    assert_takes(chain, "");
    assert_ok(lsv_chain_rewind(chain, 2));
    accept_pieces(chain, "END|b");
    assert_takes(chain, "a");
    assert_int_equal(backtrack(chain), 0);
    free_with_vocab(chain);
}

static void a_context_shift_makes_what_it_drops_final(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|x");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("ab"), true));
    accept_pieces(chain, "a|b");
    assert_ok(lsv_chain_drop_oldest(chain, 1));
    assert_int_equal(backtrack(chain), 1);
    assert_masks(chain, "b");
    accept_pieces(chain, "b");
    assert_ok(lsv_chain_drop_oldest(chain, 1));
    assert_int_equal(backtrack(chain), 0);
    accept_pieces(chain, "x");
    assert_takes(chain, "x");
    free_with_vocab(chain);
}

static void a_budget_leaves_out_a_message_that_holds_a_phrase(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>|Time|out");
    lsv_reasoning_params params = text_tags(0);
    params.message = "Timeout";
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
    accept_pieces(chain, "<think>");
    assert_leaves(chain, "Time");
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("meo"), false));
    assert_leaves(chain, "</think>");
    free_with_vocab(chain);
}

static void sampling_and_accepting_allocate_nothing(void **state) {
    (void)state;
    lsv_chain *owner = chain_with_pieces("a|b|c|ab|ca|\xc3|\xa9");
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new_with(7, &allocator.base, &chain));
    assert_ok(lsv_chain_set_vocab(chain, lsv_chain_vocab(owner)));
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("abc", "ca", "bb"), false));
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("acacacacacacac")));
    assert_ok(lsv_chain_reserve(chain, 2000));
    const size_t calls = allocator.calls;
    for (int i = 0; i < 2000; i++) {
        next_token(chain, FLOATS(0, 0, 0, 0, 0, 0, 0));
        take_all(chain);
    }
    assert_int_equal(allocator.calls, calls);
    lsv_chain_free(chain);
    free_with_vocab(owner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_token_that_would_complete_a_phrase_is_masked_in_any_case),
        cmocka_unit_test(backtracking_leaves_no_stump_and_bans_only_there),
        cmocka_unit_test(a_position_with_nothing_left_sends_it_back_one_more),
        cmocka_unit_test(at_final_text_the_completing_token_is_masked_instead),
        cmocka_unit_test(text_that_was_sent_is_never_taken_back),
        cmocka_unit_test(what_a_backtrack_could_make_a_stop_string_is_held),
        cmocka_unit_test(a_stop_string_that_comes_later_holds_its_start_too),
        cmocka_unit_test(finishing_releases_a_beginning_but_not_a_whole_phrase),
        cmocka_unit_test(a_context_shift_makes_what_it_drops_final),
        cmocka_unit_test(a_budget_leaves_out_a_message_that_holds_a_phrase),
        cmocka_unit_test(sampling_and_accepting_allocate_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
