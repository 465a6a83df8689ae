/* Each limit of docs/grammars.md from both sides, and large inputs that must simply work. */
#include "fixture.h"

static void assert_over(const lsv_vocab *vocab, char *source, const char *cause) {
    assert_refused(vocab, source, strlen(source), LSV_ERROR_LIMIT, cause);
    free(source);
}

static void assert_under(const lsv_vocab *vocab, char *source, const char *sentence) {
    lsv_matcher *matcher = matcher_of(vocab, source);
    assert_true(matches(matcher, sentence));
    lsv_matcher_free(matcher);
    free(source);
}

static lsv_status try_mask(lsv_matcher *matcher) {
    uint32_t mask[LSV_MASK_WORDS(N_BYTE_TOKENS)];
    return lsv_matcher_mask(matcher, mask, COUNT(mask));
}

static void source_size(void **state) {
    static const char rule[] = "root ::= \"a\" #";
    const size_t room = (4 << 20) - strlen(rule);
    assert_under(*state, repeat_text(rule, "-", room, ""), "a");
    assert_over(*state, repeat_text(rule, "-", room + 1, ""),
                "4194305 bytes; the limit is 4194304");
}

/* A dot compiles to 9 operations and 16 edges. */
static void compiled_size(void **state) {
    const size_t n_dots = (1 << 23) / 25;
    assert_under(*state, repeat_text("root ::= \"a\" | ", ".", n_dots - 1, ""), "a");
    assert_over(*state, repeat_text("root ::= \"a\" | ", ".", n_dots + 1, ""), "8388608 parts");
}

static char *nested(size_t depth) {
    char *opened = repeat_text("root ::= ", "(\"a\"", depth, "");
    char *source = repeat_text(opened, ")?", depth, "");
    free(opened);
    return source;
}

static void nesting(void **state) {
    assert_under(*state, nested(10000), "aaa");
    assert_over(*state, nested(10001), "column 40010: groups nest deeper than the limit of 10000");
}

static void counts(void **state) {
    static const char *const over[] = {"{4294967296}", "{0,4294967296}", "{4294967296,}",
                                       "{1,99999999999999999999999}"};
    for (size_t i = 0; i < COUNT(over); i++)
        assert_over(*state, repeat_text("root ::= \"a\"", over[i], 1, ""), "limit of 4294967295");
    static const char *const under[] = {"{0,524288}", "{3,6700000}", "{1,4294967294}",
                                        "{1,4294967295}"};
    for (size_t i = 0; i < COUNT(under); i++)
        assert_under(*state, repeat_text("root ::= \"a\"", under[i], 1, ""), "aaa");
    assert_under(*state, repeat_text("root ::= (\"a\"?){4294967295}", "", 0, ""), "aaa");

    char *text = repeat_text("", "a", 100000, "");
    lsv_matcher *matcher = matcher_of(*state, "root ::= a{100001}\na ::= \"a\"");
    assert_false(matches(matcher, text));
    assert_ok(feed(matcher, "a"));
    assert_true(lsv_matcher_is_complete(matcher));
    assert_status(feed(matcher, "a"), LSV_ERROR_FORBIDDEN);
    lsv_matcher_free(matcher);
    free(text);
}

static void ambiguous_and_empty_repetitions_stay_small(void **state) {
    static const char *const sources[] = {
        "root ::= (\"a\" | \"aa\"){1000,100000}", "root ::= (\"a\"?){100000}",
        "root ::= (\"a\"+ \" \"?){0,100000}",     "root ::= ((\"a\"*)*)*",
        "root ::= ((\"a\"{0,100000}){100000})",   "root ::= \"a\" root | \"aa\" root |",
    };
    char *text = repeat_text("", "a", 3000, "");
    for (size_t i = 0; i < COUNT(sources); i++)
        assert_under(*state, repeat_text(sources[i], "", 0, ""), text);
    free(text);
    assert_under(*state, repeat_text("root ::=", " \"a\"?", 300, ""), "aaaaaaaaaaaaaaaaaaaa");
}

/* Unless the words shared their beginnings, each state would hold all of them. */
static void a_choice_among_many_words(void **state) {
    enum {
        N = 150000
    };
    char *source = repeat_text("root ::= (\"x\"", " ", (size_t)16 * N, "");
    char *end = strchr(source, 'x') + 2;
    for (int i = 0; i < N; i++)
        end += snprintf(end, 16, "|\"%d,\"", 7 * i);
    memcpy(end, ")+", sizeof ")+");
    lsv_matcher *matcher = matcher_of(*state, source);
    assert_true(matches(matcher, "7,70,x0,777,1049993,"));
    assert_false(matches(matcher, "7,71,"));
    lsv_matcher_free(matcher);
    free(source);
}

static void a_long_chain_of_rules(void **state) {
    enum {
        N = 50000
    };
    char *source = repeat_text("root ::= r0\n", " ", (size_t)32 * N, "");
    char *end = strchr(source, ' ') + strlen(" ::= r0\n");
    for (int i = 0; i < N; i++)
        end += snprintf(end, 32, "r%d ::= r%d \"\\n\"?\n", i, i + 1);
    (void)snprintf(end, 32, "r%d ::= root", N);
    assert_refused(*state, source, strlen(source), LSV_ERROR_SYNTAX, "left recursion");
    (void)snprintf(end, 32, "r%d ::= \"a\"", N);
    assert_under(*state, source, "a");
}

static void deep_text_with_no_cache_to_spare(void **state) {
    char *opened = repeat_text("", "(", 30000, "");
    char *text = repeat_text(opened, ")", 30000, "");
    lsv_matcher *matcher = matcher_of(*state, "root ::= \"(\" root \")\" |");
    assert_ok(lsv_matcher_set_cache_limit(matcher, 0));
    assert_ok(feed(matcher, opened));
    assert_ok(try_mask(matcher));
    assert_true(matches(matcher, text));
    lsv_matcher_free(matcher);
    free(text);
    free(opened);
}

/* Each alternative takes two items: itself, and the fork that leads to it. */
static lsv_matcher *wide_choice(const lsv_vocab *vocab, size_t n_items) {
    char *source = repeat_text("root ::= \"x\" \"y\" (", "[a-b]|", n_items / 2, "[b-c])");
    lsv_matcher *matcher = matcher_of(vocab, source);
    free(source);
    assert_ok(feed(matcher, "x"));
    return matcher;
}

static void items_in_one_state(void **state) {
    lsv_matcher *matcher = wide_choice(*state, (1 << 18) - 2);
    assert_ok(feed(matcher, "yb"));
    lsv_matcher_free(matcher);

    matcher = wide_choice(*state, 1 << 18);
    assert_fails(try_mask(matcher), LSV_ERROR_LIMIT, lsv_matcher_error(matcher), "262144 items");
    assert_fails(feed(matcher, "y"), LSV_ERROR_LIMIT, lsv_matcher_error(matcher), "262144 items");
    assert_ok(lsv_matcher_rewind(matcher, 1));
    assert_status(lsv_matcher_rewind(matcher, 1), LSV_ERROR_ARGUMENT);
    lsv_matcher_free(matcher);

    assert_over(*state, repeat_text("root ::= ", "[a-b]|", 1 << 17, "[b-c]"), "262144 items");
}

/* Accepts the token until that fails, and checks that the last step before can be taken again. */
static size_t count_until_refused(lsv_matcher *matcher, lsv_token token, const char *cause) {
    size_t count = 0;
    while (lsv_matcher_accept(matcher, token) == LSV_OK)
        count++;
    assert_fails(lsv_matcher_accept(matcher, token), LSV_ERROR_LIMIT, lsv_matcher_error(matcher),
                 cause);
    assert_ok(lsv_matcher_rewind(matcher, 1));
    assert_ok(lsv_matcher_accept(matcher, token));
    lsv_matcher_free(matcher);
    return count;
}

static void parse_states_of_one_sequence(void **state) {
    lsv_matcher *matcher = matcher_of(*state, "root ::= \"(\" root \")\" |");
    assert_true(count_until_refused(matcher, '(', "limit of 256 MB") > 1000000);
}

/* After n letters this has about n parses, each with about n ways to return. */
static void work_for_one_token(void **state) {
    (void)state;
    char *run = repeat_text("", "a", 200, "");
    lsv_vocab *vocab = VOCAB(run, "</s>");
    lsv_matcher *matcher = matcher_of(vocab, "root ::= \"a\" root root \"b\"? |");
    assert_true(count_until_refused(matcher, 0, "units of work") > 0);
    lsv_vocab_free(vocab);
    free(run);
}

static void work_for_one_mask(void **state) {
    (void)state;
    for (size_t length = 200; length <= 2000; length *= 10) {
        char *run = repeat_text("", "a", length, "");
        lsv_vocab *vocab = VOCAB(run, "</s>");
        lsv_matcher *matcher = matcher_of(vocab, "root ::= \"a\" root root \"b\"? |");
        assert_status(try_mask(matcher), length == 200 ? LSV_OK : LSV_ERROR_LIMIT);
        lsv_matcher_free(matcher);
        lsv_vocab_free(vocab);
        free(run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_size),
        cmocka_unit_test(compiled_size),
        cmocka_unit_test(nesting),
        cmocka_unit_test(counts),
        cmocka_unit_test(ambiguous_and_empty_repetitions_stay_small),
        cmocka_unit_test(a_choice_among_many_words),
        cmocka_unit_test(a_long_chain_of_rules),
        cmocka_unit_test(deep_text_with_no_cache_to_spare),
        cmocka_unit_test(items_in_one_state),
        cmocka_unit_test(parse_states_of_one_sequence),
        cmocka_unit_test(work_for_one_token),
        cmocka_unit_test(work_for_one_mask),
    };
    return cmocka_run_group_tests(tests, set_up_byte_vocab, tear_down_vocab);
}
