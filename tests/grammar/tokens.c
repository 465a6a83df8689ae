/* How tokens meet a grammar: split characters, odd pieces, token terminals and the end. */
#include "fixture.h"

#include "grammar/matcher.h"

static void finish(lsv_matcher *matcher, lsv_vocab *vocab) {
    lsv_matcher_free(matcher);
    lsv_vocab_free(vocab);
}

static void repeating_something_that_can_be_empty(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("x", "y", "z", "</s>");
    lsv_matcher *matcher = matcher_of(vocab, "root ::= (\"x\"?)* \"y\"");
    assert_allowed(matcher, "1100");
    assert_ok(lsv_matcher_accept(matcher, 0));
    assert_allowed(matcher, "1100");
    assert_ok(lsv_matcher_accept(matcher, 0));
    assert_ok(lsv_matcher_accept(matcher, 1));
    assert_allowed(matcher, "0001");
    assert_ok(lsv_matcher_reset(matcher));
    assert_ok(lsv_matcher_accept(matcher, 1));
    assert_allowed(matcher, "0001");
    finish(matcher, vocab);
}

static void a_forbidden_token_is_named_and_changes_nothing(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("a", "ab", "abd", "bc", "</s>");
    lsv_matcher *matcher = matcher_of(vocab, "root ::= \"abc\"");
    assert_fails(lsv_matcher_accept(matcher, 2), LSV_ERROR_FORBIDDEN, lsv_matcher_error(matcher),
                 "token 2 (\"abd\")");
    assert_fails(lsv_matcher_accept(matcher, 4), LSV_ERROR_FORBIDDEN, lsv_matcher_error(matcher),
                 "not complete");
    assert_allowed(matcher, "11000");
    finish(matcher, vocab);
}

static void the_end_depends_on_the_parse_and_not_on_its_text(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("a", "b", "a");
    lsv_matcher *matcher = matcher_of(vocab, "root ::= (\"a\" | <[2]>) \"b\"?");
    assert_allowed(matcher, "100");
    assert_ok(lsv_matcher_accept(matcher, 0));
    assert_ok(lsv_matcher_accept(matcher, 2));
    assert_allowed(matcher, "011");
    finish(matcher, vocab);
}

static void empty_nul_control_and_equal_pieces(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(PIECES("", "\0a", "a\0b", "\x01", "<|tool|>", "a", "a", ""),
                                (size_t[]){0, 2, 3, 1, 8, 1, 1, 0}, 8);
    static const char *const cases[][2] = {
        {"root ::= .*", "00111111"},         {"root ::= \"a\"", "00100110"},
        {"root ::= \"\\x00a\"", "00000000"}, {"root ::= [^\\x00-\\x1F]+", "00101110"},
        {"root ::= <[0-3]>", "00110000"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_matcher *matcher = matcher_of(vocab, cases[i][0]);
        assert_allowed(matcher, cases[i][1]);
        lsv_matcher_free(matcher);
    }
    lsv_vocab_free(vocab);
}

static void a_character_may_be_split_even_under_a_negated_class(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("\xC3", "\xA8", "\xA9", "a\xC3", "\xA8z", "</s>");
    lsv_matcher *matcher = matcher_of(vocab, "root ::= [^é]+");
    assert_allowed(matcher, "100100");
    /* "a" alone is complete, but the token has also begun a character. */
    assert_ok(lsv_matcher_accept(matcher, 3));
    assert_allowed(matcher, "010010");
    assert_ok(lsv_matcher_accept(matcher, 1));
    assert_allowed(matcher, "100101");
    finish(matcher, vocab);
}

static void malformed_utf8_never_matches(void **state) {
    (void)state;
    lsv_vocab *vocab =
        VOCAB("\x80", "\xC0\xAF", "\xE0\x9F", "\xED\xA0", "\xF0\x8F", "\xF4\x90", "\xF5", "\xC3z",
              "\xFF", "\xE0\xA0", "\xED\x9F", "\xF0\x90", "\xF4\x8F", "</s>");
    lsv_matcher *matcher = matcher_of(vocab, "root ::= .+");
    assert_allowed(matcher, "00000000011110");
    finish(matcher, vocab);
}

static void token_terminals_take_whole_tokens(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("<think>", "</think>", "a", "aa", "\xC3", "a\xC3", "<", "</s>");
    lsv_matcher *matcher =
        matcher_of(vocab, "root ::= <think> !</think>* </think> \"a\" <[2,6]> | \"<think>\" \"<\"");
    assert_allowed(matcher, "10000010");
    assert_ok(lsv_matcher_accept(matcher, 0));
    assert_allowed(matcher, "11110010");
    assert_ok(lsv_matcher_accept(matcher, 6)); /* by id in one parse, and by text in the other */
    assert_allowed(matcher, "11110011");
    assert_ok(lsv_matcher_accept(matcher, 1));
    assert_allowed(matcher, "00100000"); /* not "aa": a terminal cannot start inside a token */
    assert_ok(lsv_matcher_accept(matcher, 2));
    assert_allowed(matcher, "00100010");
    finish(matcher, vocab);
}

static void token_ranges_end_exactly_at_their_bounds(void **state) {
    lsv_matcher *matcher = matcher_of(*state, "root ::= !<[ 64-95, 31 - 33, 2, 32 ]>");
    uint32_t mask[LSV_MASK_WORDS(N_BYTE_TOKENS)];
    assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
    for (lsv_token t = 0; t < N_BYTE_TOKENS; t++) {
        const bool listed = t == 2 || (t >= 31 && t <= 33) || (t >= 64 && t <= 95);
        assert_int_equal(allows(mask, t), !listed && ((t > 0 && t < 128) || t == THINK));
    }
    lsv_matcher_free(matcher);
}

static int32_t tokenize_tags(void *user, const char *text, size_t length, bool special,
                             lsv_token *tokens, int32_t capacity) {
    (void)user;
    assert_true(special && length == 3 && capacity > 0);
    tokens[0] = 1;
    return text[1] == 'a' ? 1 : text[1] == 'b' ? 3 : -1;
}

static void token_text_goes_through_the_tokenizer(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("<a>", "shown", "<b>", "</s>");
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize_tags, NULL));
    assert_refused(vocab, "root ::= <b>", 12, LSV_ERROR_TOKEN, "is not one token");
    assert_refused(vocab, "root ::= <c>", 12, LSV_ERROR_CALLBACK,
                   "column 10: the tokenizer failed");
    lsv_matcher *matcher = matcher_of(vocab, "root ::= <a>");
    assert_allowed(matcher, "0100");
    finish(matcher, vocab);
}

static void a_set_can_name_a_token_by_its_text(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("[INST]", "<a>", "\"é\"", "b", "</s>");
    lsv_matcher *matcher =
        matcher_of(vocab, "root ::= <[ \"[INST]\" ,3, \"\\\"\\xE9\\\"\"]> !<[\"<a>\"]> \"b\"");
    assert_allowed(matcher, "10110");
    assert_ok(lsv_matcher_accept(matcher, 0));
    assert_allowed(matcher, "10110");
    static const char *const named[] = {"[INST]", "\"é\"", "<a>", "b"};
    for (size_t i = 0; i < COUNT(named); i++)
        assert_true(lsv_grammar_names_text(matcher->grammar, named[i], strlen(named[i])));
    assert_false(lsv_grammar_names_text(matcher->grammar, "<a", 2));
    assert_false(lsv_grammar_names_text(matcher->grammar, "]>", 2));
    assert_refused(vocab, "root ::= <[\"bb\"]>", 17, LSV_ERROR_TOKEN,
                   "column 12: \"bb\" is not one");
    char *source = repeat_text("root ::= <[\"", "b", 1025, "\"]>");
    assert_refused(vocab, source, strlen(source), LSV_ERROR_LIMIT, "over 1024 bytes");
    free(source);
    finish(matcher, vocab);
}

/* Runs of every length up to 40, on both sides of the longest that is decided without a walk. */
static void a_count_admits_exactly_the_tokens_that_fit(void **state) {
    (void)state;
    enum {
        LONGEST = 40,
        MIN = 95,
        MAX = 100
    };
    char *run = repeat_text("", "é", LONGEST, "");
    const char *pieces[LONGEST + 2] = {"\"", [LONGEST + 1] = "</s>"};
    for (size_t n = 1; n <= LONGEST; n++)
        pieces[n] = run + 2 * (LONGEST - n);
    lsv_vocab *vocab = vocab_of(pieces, NULL, COUNT(pieces));
    lsv_matcher *matcher = matcher_of(vocab, "root ::= [^\"]{95,100} \"\\\"\"");
    for (int used = 0; used <= MAX; used++) {
        char expected[LONGEST + 3] = {used >= MIN ? '1' : '0', [LONGEST + 1] = '0'};
        for (int n = 1; n <= LONGEST; n++)
            expected[n] = used + n <= MAX ? '1' : '0';
        assert_allowed(matcher, expected);
        assert_status(lsv_matcher_accept(matcher, 1), used < MAX ? LSV_OK : LSV_ERROR_FORBIDDEN);
    }
    finish(matcher, vocab);
    free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeating_something_that_can_be_empty),
        cmocka_unit_test(a_forbidden_token_is_named_and_changes_nothing),
        cmocka_unit_test(the_end_depends_on_the_parse_and_not_on_its_text),
        cmocka_unit_test(empty_nul_control_and_equal_pieces),
        cmocka_unit_test(a_character_may_be_split_even_under_a_negated_class),
        cmocka_unit_test(malformed_utf8_never_matches),
        cmocka_unit_test(token_terminals_take_whole_tokens),
        cmocka_unit_test(token_ranges_end_exactly_at_their_bounds),
        cmocka_unit_test(token_text_goes_through_the_tokenizer),
        cmocka_unit_test(a_set_can_name_a_token_by_its_text),
        cmocka_unit_test(a_count_admits_exactly_the_tokens_that_fit),
    };
    return cmocka_run_group_tests(tests, set_up_byte_vocab, tear_down_vocab);
}
