/* The tokens that a grammar forces, and those that it holds back. */
#include "fixture.h"

static const char *const pieces[] = {
    "{", "\"",    "{\"", "name", "\":", ":", "1", "order", "ord", "er",   "in",  "al", "}",
    " ", " name", "\n",  "<x>",  "<",   "x", ">", "é",     "è",   "\xC3", "aaa", "a",  "</s>"};

/* `expected` is their pieces, each followed by |. They can be accepted, and asking
 * changes nothing. */
static void assert_forced(lsv_matcher *matcher, size_t capacity, const char *expected) {
    lsv_token tokens[16];
    char got[128] = "";
    size_t n;
    assert_ok(lsv_matcher_forced_tokens(matcher, tokens, capacity, &n));
    for (size_t i = 0; i < n; i++) {
        (void)snprintf(strchr(got, '\0'), 8, "%s|", pieces[tokens[i]]);
        assert_ok(lsv_matcher_accept(matcher, tokens[i]));
    }
    assert_string_equal(got, expected);
    assert_ok(lsv_matcher_rewind(matcher, n));
}

static void assert_forces(const lsv_vocab *vocab, const char *source, const char *expected) {
    lsv_matcher *matcher = matcher_of(vocab, source);
    assert_forced(matcher, 16, expected);
    assert_status(lsv_matcher_rewind(matcher, 1), LSV_ERROR_ARGUMENT);
    lsv_matcher_free(matcher);
}

static int set_up(void **state) {
    *state = vocab_of(pieces, NULL, COUNT(pieces));
    return 0;
}

static void a_tail_that_a_longer_token_could_cover_is_held_back(void **state) {
    assert_forces(*state, "root ::= \"{\\\"name\\\"\" \" \"? \":\"", "{\"|name|");
    assert_forces(*state, "root ::= \"{\\\"name\\\"\" [ 1]", "{\"|name|\"|");
    assert_forces(*state, "root ::= \"{\\\"\" (\"order\" | \"ordinal\")", "{\"|");
    assert_forces(*state, "root ::= \"{\\\"\" (\"ordex\" | \"ordinal\")", "{\"|ord|");
    assert_forces(*state, "root ::= \"name\" [éè]", "name|");
    assert_forces(*state, "root ::= \"{\" @string(!is(\"\"))", "");
}

static void nothing_is_forced_where_there_is_a_choice(void **state) {
    assert_forces(*state, "root ::= \"name\"?", "");
    assert_forces(*state, "root ::= \"name\" \"1\"?", "name|");
    assert_forces(*state, "root ::= \"name\" (\"1\" | <x>)", "name|");
    assert_forces(*state, "root ::= <x> | <[0]>", "");
    assert_forces(*state, "root ::= !<x>", "");
    assert_forces(*state, "root ::= </s>", "");
    assert_forces(*state, "root ::= \"unspellable\"", "");
}

static void lists_and_token_terminals_force_too(void **state) {
    assert_forces(*state, "root ::= <x> \"name\" <x> \"1\"", "<x>|name|<x>|1|");
    lsv_matcher *matcher =
        matcher_of(*state, "root ::= @list(c: a & b)\nc ::= \":\"\na ::= \"1\"\nb ::= \"name\"");
    assert_forced(matcher, 16, "");
    assert_ok(lsv_matcher_accept(matcher, 6));
    assert_forced(matcher, 16, ":|name|");
    assert_forced(matcher, 1, ":|");
    assert_forced(matcher, 0, "");
    lsv_matcher_free(matcher);
}

static void a_long_text_comes_whole(void **state) {
    lsv_token tokens[1001];
    size_t n;
    lsv_matcher *matcher = matcher_of(*state, "root ::= \"a\"{3000}");
    assert_ok(lsv_matcher_forced_tokens(matcher, tokens, COUNT(tokens), &n));
    assert_int_equal(n, 1000);
    assert_status(lsv_matcher_forced_tokens(NULL, tokens, 1, &n), LSV_ERROR_NULL);
    assert_status(lsv_matcher_forced_tokens(matcher, NULL, 1, &n), LSV_ERROR_NULL);
    assert_status(lsv_matcher_forced_tokens(matcher, tokens, 1, NULL), LSV_ERROR_NULL);
    lsv_matcher_free(matcher);
}

/* Puts a space first, as SentencePiece does, and takes the longest pieces. It fails on a brace. */
static int32_t tokenize(void *user, const char *given, size_t length, bool special,
                        lsv_token *tokens, int32_t capacity) {
    char text[64];
    int32_t n = 0;
    (void)snprintf(text, sizeof text, " %.*s", (int)length, given);
    for (size_t at = 0, longest = 0; text[at]; at += longest, longest = 0, n++) {
        for (lsv_token t = 0; t < (lsv_token)COUNT(pieces); t++) {
            const size_t size = strlen(pieces[t]);
            if (size > longest && !strncmp(text + at, pieces[t], size) && (special || t != 16)) {
                tokens[n < capacity ? n : 0] = t;
                longest = size;
            }
        }
    }
    (void)user;
    return *given == '}' ? -1 : n;
}

static void the_tokenizer_spells_them(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(pieces, NULL, COUNT(pieces));
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize, NULL));
    assert_ok(lsv_vocab_set_control(vocab, TOKENS_N(16)));
    static const char source[] = "root ::= \"name<x>\"";
    assert_forces(vocab, source, "name|<x>|");

    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.bar_control_tokens = 1;
    for (; params.lazy < 2; params.lazy++) {
        const lsv_trigger trigger = {sizeof trigger, NULL, 0, LSV_TRIGGER_TOKEN, 3};
        params.triggers = &trigger;
        params.n_triggers = (size_t)params.lazy;
        lsv_grammar *grammar;
        lsv_matcher *matcher;
        assert_ok(lsv_grammar_new(vocab, source, strlen(source), &params, &grammar, NULL, 0));
        assert_ok(lsv_matcher_new(grammar, &matcher));
        assert_forced(matcher, 16, params.lazy ? "" : "name|<|x|>|");
        lsv_matcher_free(matcher);
        lsv_grammar_free(grammar);
    }

    lsv_token tokens[4];
    size_t n;
    lsv_matcher *matcher = matcher_of(vocab, "root ::= <[0]> \"}\"");
    assert_fails(lsv_matcher_forced_tokens(matcher, tokens, 4, &n), LSV_ERROR_CALLBACK,
                 lsv_matcher_error(matcher), "the tokenizer failed");
    assert_int_equal(n, 0);
    assert_ok(lsv_matcher_accept(matcher, 0));
    lsv_matcher_free(matcher);
    lsv_vocab_free(vocab);
}

/* The word is one token only after the added space is taken away, so it need not be preserved. */
static void a_trigger_word_is_not_refused_for_the_added_space(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(pieces, NULL, COUNT(pieces));
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize, NULL));
    const lsv_trigger trigger = {sizeof trigger, "order", 5, LSV_TRIGGER_WORD, -1};
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.lazy = 1;
    params.triggers = &trigger;
    params.n_triggers = 1;
    lsv_grammar *grammar;
    assert_ok(lsv_grammar_new(vocab, "root ::= .*", 11, &params, &grammar, NULL, 0));
    lsv_grammar_free(grammar);
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tail_that_a_longer_token_could_cover_is_held_back),
        cmocka_unit_test(nothing_is_forced_where_there_is_a_choice),
        cmocka_unit_test(lists_and_token_terminals_force_too),
        cmocka_unit_test(a_long_text_comes_whole),
        cmocka_unit_test(the_tokenizer_spells_them),
        cmocka_unit_test(a_trigger_word_is_not_refused_for_the_added_space),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down_vocab);
}
