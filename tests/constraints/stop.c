/* Stop strings, streaming, and why the output ended. */
#include "constraints/constraint.h"
#include "constraints/pieces.h"

#define FFFD "\xef\xbf\xbd"

static void a_stop_string_ends_the_output_inside_a_token(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("Hi|.\nUs|er: no|END");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("", "x", "\nUser:")));
    accept_pieces(chain, "Hi|.\nUs");
    assert_takes(chain, "Hi.");
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
    assert_null(lsv_chain_stop_string(chain));
    accept_pieces(chain, "er: no|Hi|END");
    assert_takes(chain, "");
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_STOP_STRING);
    assert_string_equal(lsv_chain_stop_string(chain), "\nUser:");

    assert_ok(lsv_chain_rewind(chain, 3));
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
    accept_pieces(chain, "END");
    assert_takes(chain, "\nUs");
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_END_TOKEN);
    free_with_vocab(chain);
}

static void a_token_counts_as_taken_once_all_of_its_text_is(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("Hi|.\nUs|er:|ual| Ray|on");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("\nUser:")));
    assert_ok(lsv_chain_add_banned_strings(chain, STRINGS("rayleigh"), true));
    prompt_pieces(chain, "Hi|Hi");
    accept_pieces(chain, "Hi|.\nUs");
    assert_int_equal(lsv_chain_n_taken(chain), 2);
    assert_takes(chain, "Hi.");
    assert_int_equal(lsv_chain_n_taken(chain), 3);
    accept_pieces(chain, "ual| Ray");
    assert_takes(chain, "\nUsual");
    assert_int_equal(lsv_chain_n_taken(chain), 5);

    assert_ok(lsv_chain_drop_oldest(chain, 1));
    accept_pieces(chain, "on|.\nUs|er:");
    assert_takes(chain, " Rayon.");
    assert_int_equal(lsv_chain_n_taken(chain), 6);
    assert_int_equal(lsv_chain_n_taken(NULL), 0);
    free_with_vocab(chain);
}

static void the_string_that_ends_first_wins_and_then_the_longest(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("xabcd");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("abcd", "c", "bc")));
    accept_pieces(chain, "xabcd");
    assert_takes(chain, "xa");
    assert_string_equal(lsv_chain_stop_string(chain), "bc");
    free_with_vocab(chain);
}

static void the_prompt_is_no_part_of_a_stop_string(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("ab")));
    prompt_pieces(chain, "a|b|a");
    accept_pieces(chain, "b");
    assert_takes(chain, "b");
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
    free_with_vocab(chain);
}

static void an_engine_that_stops_gets_what_was_held(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|\xe2\x82");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("a\xe2\x82\xac")));
    accept_pieces(chain, "a|\xe2\x82");
    assert_takes(chain, "");
    assert_ok(lsv_chain_end_output(chain));
    chain = carried_over(chain, true);
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_ENGINE);
    assert_takes(chain, "a" FFFD);
    accept_pieces(chain, "a");
    assert_takes(chain, "");
    assert_ok(lsv_chain_rewind(chain, 2));
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
    free_with_vocab(chain);
}

static void malformed_text_is_replaced_and_never_stalls(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|\xe2|\x82|\xac|\xff|\xed|\xa0|\xf0\x9f");
    accept_pieces(chain, "\xe2|\x82");
    assert_takes(chain, "");
    accept_pieces(chain, "\xac|\xff|\x82|\xe2|\x82|a|\xed|\xa0|\xf0\x9f");
    assert_takes(chain, "\xe2\x82\xac" FFFD FFFD FFFD "a" FFFD FFFD);
    free_with_vocab(chain);
}

static void a_character_that_a_rewind_cuts_is_sent_again_whole(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a\xc3|\xa9|\xa8");
    accept_pieces(chain, "a\xc3|\xa9");
    assert_takes(chain, "a\xc3\xa9");
    assert_ok(lsv_chain_rewind(chain, 1));
    accept_pieces(chain, "\xa8");
    assert_takes(chain, "\xc3\xa8");
    free_with_vocab(chain);
}

static void a_small_buffer_gets_whole_characters(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a\xe2\x82\xac!");
    accept_pieces(chain, "a\xe2\x82\xac!");
    char text[3];
    size_t length = 0;
    assert_ok(lsv_chain_take_text(chain, text, 3, &length));
    assert_int_equal(length, 1);
    assert_chain_fails(chain, lsv_chain_take_text(chain, text, 2, &length), LSV_ERROR_BUFFER,
                       "takes 3 bytes");
    assert_int_equal(length, 3);
    assert_takes(chain, "\xe2\x82\xac!");
    assert_ok(lsv_chain_take_text(chain, NULL, 0, &length));
    assert_int_equal(length, 0);
    free_with_vocab(chain);
}

static void control_tokens_are_left_out_unless_preserved(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b|^hidden|^call|^user");
    assert_ok(lsv_chain_add_preserved_tokens(chain, TOKENS_N(3)));
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("ab", "dd", "^user")));
    accept_pieces(chain, "^hidden|b|^call|a|^hidden");
    assert_takes(chain, "b^call");
    accept_pieces(chain, "b");
    assert_string_equal(lsv_chain_stop_string(chain), "ab");

    assert_ok(lsv_chain_rewind(chain, 1));
    accept_pieces(chain, "^user");
    assert_takes(chain, "a");
    assert_string_equal(lsv_chain_stop_string(chain), "^user");
    free_with_vocab(chain);
}

static void marking_control_tokens_leaves_saved_state_valid(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|^b");
    accept_pieces(chain, "a|^b");
    const snapshot saved = snapshot_of(chain);
    lsv_vocab *vocab = (lsv_vocab *)lsv_chain_vocab(chain);
    assert_fails(lsv_vocab_set_control(vocab, TOKENS_N(2)), LSV_ERROR_TOKEN, lsv_vocab_error(vocab),
                 "control tokens");
    assert_ok(lsv_vocab_set_control(vocab, NULL, 0));
    assert_ok(lsv_chain_load(chain, saved.bytes, saved.size));
    assert_takes(chain, "a^b");
    free(saved.bytes);
    free_with_vocab(chain);
}

static void a_context_shift_discards_text_but_keeps_a_partial_match(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("x|y|a|b|c");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("abc")));
    accept_pieces(chain, "x|y|a|b");
    assert_ok(lsv_chain_drop_oldest(chain, 1));
    assert_takes(chain, "y");
    assert_ok(lsv_chain_drop_oldest(chain, 3));
    chain = carried_over(chain, true);
    accept_pieces(chain, "c");
    assert_takes(chain, "");
    assert_string_equal(lsv_chain_stop_string(chain), "abc");
    free_with_vocab(chain);
}

static void new_stop_strings_go_on_from_the_text_and_keep_a_finish(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("x|a|b");
    accept_pieces(chain, "x|a");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("ab")));
    assert_ok(lsv_chain_rewind(chain, 1));
    accept_pieces(chain, "a|b");
    assert_ok(lsv_chain_begin_stages(chain));
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("other")));
    assert_ok(lsv_chain_commit_stages(chain));
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_STOP_STRING);
    assert_null(lsv_chain_stop_string(chain));
    assert_takes(chain, "x");
    free_with_vocab(chain);
}

static void a_refused_token_finishes_nothing(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a|b");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("b")));
    add_gbnf(chain, "root ::= \"a\"");
    assert_status(lsv_chain_accept(chain, 1), LSV_ERROR_FORBIDDEN);
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
    free_with_vocab(chain);
}

static void the_limits_hold_from_both_sides(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("a");
    char *longest = memset(NEW_ARRAY(char, LSV_MAX_STRING + 2), 'a', LSV_MAX_STRING + 1);
    const char **strings = NEW_ARRAY(const char *, LSV_MAX_STRINGS + 1);
    const size_t n_longest = LSV_MAX_STRINGS_TEXT / LSV_MAX_STRING;
    for (size_t i = 0; i <= LSV_MAX_STRINGS; i++)
        strings[i] = i < n_longest ? longest + 1 : "";
#define REFUSES(list, n, status, cause)                                                            \
    assert_chain_fails(chain, lsv_chain_add_stop_strings(chain, list, n), status, cause);          \
    assert_chain_fails(chain, lsv_chain_add_banned_strings(chain, list, n, false), status, cause)
    REFUSES(strings, LSV_MAX_STRINGS + 1, LSV_ERROR_LIMIT, "the limit is 65536");
    REFUSES((const char *[]){longest}, 1, LSV_ERROR_LIMIT, "the limit is 8192 bytes");
    REFUSES((const char *[]){NULL}, 1, LSV_ERROR_NULL, "is null");
    REFUSES(NULL, 1, LSV_ERROR_NULL, "is null");
    strings[n_longest] = "a";
    REFUSES(strings, LSV_MAX_STRINGS, LSV_ERROR_LIMIT, "too long together");
    strings[n_longest] = "";
    assert_ok(lsv_chain_add_stop_strings(chain, strings, LSV_MAX_STRINGS));
    assert_ok(lsv_chain_add_banned_strings(chain, strings, LSV_MAX_STRINGS, false));
    REFUSES(strings, 1, LSV_ERROR_ORDER, "already has a list");
    free(longest);
    free((void *)strings);
    free_with_vocab(chain);
}

static void text_needs_a_vocabulary(void **state) {
    (void)state;
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new(4, &chain));
    REFUSES((const char *[]){"a"}, 1, LSV_ERROR_VOCAB, "needs a vocabulary");
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS("")));
    assert_chain_fails(chain, lsv_chain_add_generation_prompt(chain, "a"), LSV_ERROR_VOCAB,
                       "vocab");
    assert_chain_fails(chain, lsv_chain_take_text(chain, NULL, 0, &(size_t){0}), LSV_ERROR_VOCAB,
                       "vocabulary");
    assert_chain_fails(chain, lsv_chain_take_text(chain, NULL, 1, &(size_t){0}), LSV_ERROR_NULL,
                       "buffer");
    assert_status(lsv_chain_add_stop_strings(NULL, NULL, 0), LSV_ERROR_NULL);
    assert_int_equal(lsv_chain_finish(NULL), LSV_FINISH_NONE);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_string_ends_the_output_inside_a_token),
        cmocka_unit_test(a_token_counts_as_taken_once_all_of_its_text_is),
        cmocka_unit_test(the_string_that_ends_first_wins_and_then_the_longest),
        cmocka_unit_test(the_prompt_is_no_part_of_a_stop_string),
        cmocka_unit_test(an_engine_that_stops_gets_what_was_held),
        cmocka_unit_test(malformed_text_is_replaced_and_never_stalls),
        cmocka_unit_test(a_character_that_a_rewind_cuts_is_sent_again_whole),
        cmocka_unit_test(a_small_buffer_gets_whole_characters),
        cmocka_unit_test(control_tokens_are_left_out_unless_preserved),
        cmocka_unit_test(marking_control_tokens_leaves_saved_state_valid),
        cmocka_unit_test(a_context_shift_discards_text_but_keeps_a_partial_match),
        cmocka_unit_test(new_stop_strings_go_on_from_the_text_and_keep_a_finish),
        cmocka_unit_test(a_refused_token_finishes_nothing),
        cmocka_unit_test(the_limits_hold_from_both_sides),
        cmocka_unit_test(text_needs_a_vocabulary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
