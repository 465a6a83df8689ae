/* The start rule and the bar on control tokens, and how they are compared, copied and saved. */
#include "fixture.h"

#include "grammar/matcher.h"

static const char source[] =
    "root ::= \"b\"\ntext ::= .* | \"a\" \"b\" <[3]>\nnamed ::= <x> | \"a\"";

static int set_up(void **state) {
    lsv_vocab *vocab = VOCAB("a", "b", "<kept>", "<x>", "<y>", "</s>");
    assert_ok(lsv_vocab_set_control(vocab, TOKENS_N(2, 3, 4, 5)));
    *state = vocab;
    return 0;
}

static lsv_grammar *compile(const lsv_vocab *vocab, const char *start_rule, bool bar) {
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.start_rule = start_rule;
    params.bar_control_tokens = bar;
    params.preserved_tokens = (const lsv_token[]){2};
    params.n_preserved_tokens = 1;
    lsv_grammar *grammar;
    assert_ok(lsv_grammar_new(vocab, source, strlen(source), &params, &grammar, NULL, 0));
    return grammar;
}

static lsv_matcher *start(lsv_grammar *grammar) {
    lsv_matcher *matcher;
    assert_ok(lsv_matcher_new(grammar, &matcher));
    lsv_grammar_free(grammar);
    return matcher;
}

static void assert_starts(lsv_grammar *grammar, const char *expected) {
    lsv_matcher *matcher = start(grammar);
    assert_allowed(matcher, expected);
    assert_allowed(matcher, expected); /* from the cache */
    lsv_matcher_free(matcher);
}

static void any_rule_can_be_the_start(void **state) {
    assert_starts(compile(*state, NULL, false), "010000");
    assert_starts(compile(*state, "named", false), "100100");

    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    lsv_grammar *grammar;
    char message[LSV_MESSAGE_SIZE];
    params.start_rule = "a";
    assert_ok(lsv_grammar_new(*state, "a ::= \"a\"", 9, &params, &grammar, NULL, 0));
    assert_starts(grammar, "100000");
    assert_status(
        lsv_grammar_new(*state, source, strlen(source), &params, &grammar, message, sizeof message),
        LSV_ERROR_SYNTAX);
    assert_non_null(strstr(message, "no rule named \"a\""));

    params.size = offsetof(lsv_grammar_params, start_rule);
    assert_ok(lsv_grammar_new(*state, source, strlen(source), &params, &grammar, NULL, 0));
    assert_starts(grammar, "010000");
}

static void barred_tokens_match_only_token_terminals(void **state) {
    assert_starts(compile(*state, "text", false), "111111");
    assert_starts(compile(*state, "named", true), "100100");
    lsv_matcher *matcher = start(compile(*state, "text", true));
    assert_allowed(matcher, "111001");
    assert_ok(lsv_matcher_accept(matcher, 0));
    assert_ok(lsv_matcher_accept(matcher, 1));
    assert_allowed(matcher, "111101");
    assert_ok(lsv_matcher_accept(matcher, 3));
    assert_allowed(matcher, "000001");
    lsv_matcher_free(matcher);
}

static void text_that_is_already_written_passes_the_bar(void **state) {
    lsv_matcher *matcher = start(compile(*state, "text", true));
    assert_ok(lsv_matcher_push_trimmed(matcher, 4, 0, NULL));
    assert_allowed(matcher, "111001");
    lsv_matcher_free(matcher);
}

static lsv_status load(const lsv_writer *saved, uint32_t version, const lsv_grammar *like,
                       lsv_grammar **out) {
    lsv_reader reader = {saved->data, saved->size, false};
    lsv_error error;
    return lsv_grammar_load(&reader, version, like->vocab, &like->allocator, out, &error);
}

static void both_are_compared_rebuilt_and_saved(void **state) {
    lsv_grammar *grammar = compile(*state, "text", true);
    for (int bar = 0; bar < 2; bar++) {
        lsv_grammar *other = compile(*state, bar ? "root" : "text", bar);
        assert_false(lsv_grammar_same_tokens(grammar, other));
        lsv_grammar_free(other);
    }
    lsv_grammar *copy;
    assert_ok(lsv_grammar_rebuild(grammar, &grammar->allocator, &copy, NULL));
    assert_true(lsv_grammar_same_tokens(grammar, copy));
    assert_starts(copy, "111001");

    unsigned char bytes[256];
    lsv_writer writer = {bytes, sizeof bytes, 0};
    lsv_grammar_save(grammar, 0, 2, &writer);
    assert_ok(load(&writer, 2, grammar, &copy));
    assert_true(lsv_grammar_same_tokens(grammar, copy));
    assert_starts(copy, "111001");
    assert_ok(load(&writer, 1, grammar, &copy));
    assert_starts(copy, "010000");

    bytes[writer.size - 4] = 3;
    assert_status(load(&writer, 2, grammar, &copy), LSV_ERROR_CORRUPT);
    bytes[writer.size - 4] = 6;
    assert_status(load(&writer, 2, grammar, &copy), LSV_ERROR_TOKEN);
    writer.size--;
    assert_status(load(&writer, 2, grammar, &copy), LSV_ERROR_CORRUPT);
    lsv_grammar_free(grammar);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_rule_can_be_the_start),
        cmocka_unit_test(barred_tokens_match_only_token_terminals),
        cmocka_unit_test(text_that_is_already_written_passes_the_bar),
        cmocka_unit_test(both_are_compared_rebuilt_and_saved),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down_vocab);
}
