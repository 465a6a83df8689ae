/* The public grammar and matcher, and lazy grammars through them. */
#include "grammar/matcher.h"
#include "support/text_fixture.h"

static const char call_grammar[] = "root ::= \"call(\" [12] \")\"";
static const char tool_grammar[] = "root ::= <tool> [12]";

/* The matcher is the grammar's only owner. */
static lsv_matcher *new_matcher(const char *source, const lsv_trigger *triggers, size_t n) {
    lsv_grammar *grammar = new_grammar(source, triggers, n);
    lsv_matcher *matcher = NULL;
    assert_ok(lsv_matcher_new(grammar, &matcher));
    lsv_grammar_free(grammar);
    return matcher;
}

static void feed(lsv_matcher *matcher, const char *text) {
    for (; *text; text++)
        assert_ok(lsv_matcher_accept(matcher, (unsigned char)*text));
}

static const char *mask_of(lsv_matcher *matcher) {
    uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
    assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
    return describe_mask(mask);
}

/* The pieces that a mask leaves out. */
static const char *barred_by(lsv_matcher *matcher) {
    uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
    assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
    for (size_t i = 0; i < COUNT(mask); i++)
        mask[i] = ~mask[i];
    return describe_mask(mask);
}

#define assert_bars(matcher, expected) assert_string_equal(barred_by(matcher), expected)
#define assert_mask(matcher, expected) assert_string_equal(mask_of(matcher), expected)
#define assert_matcher_fails(matcher, call, status, cause)                                         \
    assert_fails(call, status, lsv_matcher_error(matcher), cause)

static void an_eager_matcher_follows_rewinds_and_resets(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(call_grammar, EAGER);
    assert_false(lsv_matcher_is_waiting(m));
    feed(m, "ca");
    assert_mask(m, "l|ll(");
    assert_status(lsv_matcher_accept(m, LL_BANG), LSV_ERROR_FORBIDDEN);
    assert_status(lsv_matcher_accept(m, EOS), LSV_ERROR_FORBIDDEN);
    feed(m, "ll(1)");
    assert_true(lsv_matcher_is_complete(m));
    assert_ok(lsv_matcher_accept(m, EOS));
    assert_mask(m, "</s>");
    assert_ok(lsv_matcher_rewind(m, 3));
    assert_mask(m, "1|2");
    assert_false(lsv_matcher_is_complete(m));
    assert_ok(lsv_matcher_set_cache_limit(m, 0));
    assert_mask(m, "1|2");
    assert_ok(lsv_matcher_reset(m));
    assert_mask(m, "c");
    lsv_matcher_free(m);
}

static void a_matcher_checks_its_arguments(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(call_grammar, EAGER);
    uint32_t mask[1];
    assert_matcher_fails(m, lsv_matcher_mask(m, mask, 1), LSV_ERROR_BUFFER, "need 9");
    assert_matcher_fails(m, lsv_matcher_mask(m, NULL, 9), LSV_ERROR_NULL, "mask");
    assert_matcher_fails(m, lsv_matcher_accept(m, N_VOCAB), LSV_ERROR_TOKEN, "token 264");
    assert_matcher_fails(m, lsv_matcher_accept(m, -1), LSV_ERROR_TOKEN, "token -1");
    assert_matcher_fails(m, lsv_matcher_rewind(m, 1), LSV_ERROR_ARGUMENT, "has 0");
    lsv_matcher_free(m);

    assert_status(lsv_matcher_new(NULL, &m), LSV_ERROR_NULL);
    assert_null(m);
    assert_status(lsv_matcher_accept(NULL, 0), LSV_ERROR_NULL);
    lsv_matcher_free(NULL);
    lsv_grammar_free(NULL);
}

static void a_waiting_mask_ends_with_the_vocabulary(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(tool_grammar, TRIGGERS(on_token(TOOL)));
    uint32_t mask[LSV_MASK_WORDS(N_VOCAB) + 1];
    memset(mask, 0x55, sizeof mask);
    assert_ok(lsv_matcher_mask(m, mask, COUNT(mask)));
    assert_int_equal(mask[7], UINT32_MAX);
    assert_int_equal(mask[8], 0xff);
    assert_int_equal(mask[9], 0);
    lsv_matcher_free(m);
}

static void a_token_trigger_replays_that_token(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(tool_grammar, TRIGGERS(on_token(THINK), on_token(TOOL)));
    feed(m, "<tool>");
    assert_true(lsv_matcher_is_waiting(m));
    assert_true(lsv_matcher_is_complete(m));
    assert_bars(m, "<think>");
    assert_ok(lsv_matcher_accept(m, TOOL));
    assert_false(lsv_matcher_is_waiting(m));
    assert_mask(m, "1|2");
    lsv_matcher_free(m);
}

static void a_trigger_token_may_have_no_text(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher("root ::= [12]", TRIGGERS(on_token(SILENT)));
    assert_ok(lsv_matcher_accept(m, SILENT));
    assert_mask(m, "1|2");
    lsv_matcher_free(m);
}

static void a_word_may_start_and_end_inside_tokens(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(call_grammar, TRIGGERS(on_word("call")));
    assert_ok(lsv_matcher_accept(m, SAY_CA));
    assert_ok(lsv_matcher_accept(m, SILENT));
    assert_ok(lsv_matcher_accept(m, EOS));
    assert_bars(m, "ll!");
    assert_ok(lsv_matcher_accept(m, LL_PAREN));
    assert_mask(m, "1|2");
    lsv_matcher_free(m);
}

static void a_trimmed_token_keeps_its_id(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher("root ::= <[261]> \"ll(\" [12]", TRIGGERS(on_word("call")));
    assert_ok(lsv_matcher_accept(m, SAY_CA));
    assert_ok(lsv_matcher_accept(m, LL_PAREN));
    assert_mask(m, "1|2");
    lsv_matcher_free(m);
}

static void patterns_replay_from_their_group(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(call_grammar, TRIGGERS(on_pattern("do:\\s*(call)")));
    feed(m, "call, do:  call");
    assert_mask(m, "(");
    lsv_matcher_free(m);

    m = new_matcher(call_grammar, TRIGGERS(on_full_pattern("\\s*(ca)")));
    feed(m, "x ca");
    assert_mask(m, "any");
    assert_ok(lsv_matcher_reset(m));
    feed(m, "  ca");
    assert_mask(m, "l|ll(");
    lsv_matcher_free(m);

    m = new_matcher(call_grammar, TRIGGERS(on_pattern("\\b$")));
    feed(m, "  x");
    assert_mask(m, "c");
    lsv_matcher_free(m);
}

static void token_triggers_come_before_patterns(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher("root ::= \"<tool>1\" | \"x<tool>2\"",
                                 TRIGGERS(on_word("x<to"), on_token(TOOL)));
    feed(m, "x");
    assert_ok(lsv_matcher_accept(m, TOOL));
    assert_mask(m, "1");
    lsv_matcher_free(m);
}

static void a_refused_replay_changes_nothing(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(call_grammar, TRIGGERS(on_word("call")));
    assert_ok(lsv_matcher_accept(m, SAY_CA));
    assert_matcher_fails(m, lsv_matcher_accept(m, LL_BANG), LSV_ERROR_FORBIDDEN,
                         "fires a trigger, but the grammar does not allow \"ll!\"");
    assert_bars(m, "ll!");
    assert_ok(lsv_matcher_accept(m, LL_PAREN));
    assert_mask(m, "1|2");
    assert_status(lsv_matcher_rewind(m, 3), LSV_ERROR_ARGUMENT);
    lsv_matcher_free(m);
}

static void rewinding_a_clone_undoes_the_trigger(void **state) {
    (void)state;
    lsv_matcher *original = new_matcher(call_grammar, TRIGGERS(on_word("call")));
    for (int i = 0; i < 50; i++)
        feed(original, "cal ");
    feed(original, "call(1");
    lsv_matcher *m = NULL;
    assert_ok(lsv_matcher_clone(original, &m));
    lsv_matcher_free(original);

    assert_mask(m, ")");
    assert_ok(lsv_matcher_rewind(m, 2));
    assert_mask(m, "(");
    assert_ok(lsv_matcher_rewind(m, 1));
    assert_bars(m, "ll(|ll!");
    assert_ok(lsv_matcher_rewind(m, 4 * 20));
    feed(m, "l");
    assert_mask(m, "(");
    lsv_matcher_free(m);
}

static void a_token_may_be_pushed_without_its_start(void **state) {
    (void)state;
    lsv_matcher *m = new_matcher(call_grammar, EAGER);
    assert_status(lsv_matcher_push_trimmed(m, SAY_CA, 3, NULL), LSV_ERROR_FORBIDDEN);
    assert_ok(lsv_matcher_push_trimmed(m, SAY_CA, 6, NULL));
    assert_ok(lsv_matcher_push_trimmed(m, SAY_CA, 4, NULL));
    assert_mask(m, "l|ll(");
    assert_int_equal(lsv_matcher_length(m), 2);
    lsv_matcher_free(m);

    m = new_matcher(call_grammar, TRIGGERS(on_word("call"), on_word("say")));
    assert_ok(lsv_matcher_push_trimmed(m, SAY_CA, 1, NULL));
    assert_ok(lsv_matcher_push_trimmed(m, LL_BANG, 3, NULL));
    assert_ok(lsv_matcher_push_trimmed(m, LL_PAREN, 0, NULL));
    assert_mask(m, "1|2");
    assert_ok(lsv_matcher_rewind(m, 1));
    feed(m, "l");
    assert_ok(lsv_matcher_push_trimmed(m, LL_PAREN, 1, NULL));
    assert_mask(m, "1|2");
    lsv_matcher_free(m);

    m = new_matcher("root ::= \"l>\" [12]", TRIGGERS(on_token(TOOL)));
    assert_ok(lsv_matcher_push_trimmed(m, TOOL, 4, NULL));
    assert_mask(m, "1|2");
    lsv_matcher_free(m);
}

static bool names(const char *source, const char *text) {
    lsv_grammar *grammar = new_grammar(source, EAGER);
    const bool named = lsv_grammar_names_text(grammar, text, strlen(text));
    lsv_grammar_free(grammar);
    return named;
}

static void a_grammar_names_a_text_by_literals_or_a_token(void **state) {
    (void)state;
    static const char *const naming[] = {
        "root ::= \"</think>\"",
        "root ::= [\"#\\]<] \"\\\"#<</</think>\\n\\n\" .*",
        "root ::= \"\\x3c\\u002Fthi\"\"\" \"nk\\U0000003E\"",
        "root ::= (\"</\" # \"the rest\r\n\t\"think>\")",
        "root ::= <think> </think>",
        "root ::= !</think>*",
        "root ::= !<[258]>*",
        "root ::= <[ 7, 257-258 ]>",
    };
    static const char *const silent[] = {
        "root ::= \"a\" # \"</think>\" </think>",
        "root ::= [^\"]* [</think>] [\\]\"</think>\"]",
        "root ::= \"</\" | \"think>\"",
        "root ::= \"</\" . \"think>\" \"</think\"",
        "root ::= \"</\" a\na ::= \"x\" \"</\"\nb ::= \"think>\"",
        "root ::= <think> <[257]> <[100-260]> \"<[258]>\" .{258}",
    };
    for (size_t i = 0; i < COUNT(naming); i++)
        assert_true(names(naming[i], "</think>"));
    for (size_t i = 0; i < COUNT(silent); i++)
        assert_false(names(silent[i], "</think>"));
    assert_true(names("root ::= \"\\u25C1/\\xE9\\U0001F600\xE2\x96\xB7\\t\\r\r\n\"",
                      "\xE2\x97\x81/\xC3\xA9\xF0\x9F\x98\x80\xE2\x96\xB7\t\r\n"));
    assert_false(names("root ::= \"a\"", ""));
}

/* ---- Compiling ---- */

static void assert_refused(const char *source, const lsv_grammar_params *params, lsv_status status,
                           const char *cause) {
    lsv_grammar *grammar = NULL;
    char message[LSV_MESSAGE_SIZE];
    assert_fails(lsv_grammar_new(toy_vocab, source, source ? strlen(source) : 0, params, &grammar,
                                 message, sizeof message),
                 status, message, cause);
    assert_null(grammar);
}

static void assert_triggers_refused(const lsv_trigger *triggers, size_t n, lsv_status status,
                                    const char *cause) {
    const lsv_grammar_params params = params_with(triggers, n);
    assert_refused(call_grammar, &params, status, cause);
}

static void a_compile_error_reaches_the_caller(void **state) {
    (void)state;
    assert_refused("root ::= a\na ::= b", NULL, LSV_ERROR_SYNTAX, "line 2, column 7");
    assert_refused(NULL, NULL, LSV_ERROR_NULL, "text");

    lsv_grammar *grammar = NULL;
    char brief[5];
    assert_status(lsv_grammar_new(toy_vocab, "?", 1, NULL, &grammar, brief, sizeof brief),
                  LSV_ERROR_SYNTAX);
    assert_string_equal(brief, "line");
    assert_status(lsv_grammar_new(toy_vocab, "?", 1, NULL, &grammar, NULL, 0), LSV_ERROR_SYNTAX);
    assert_status(lsv_grammar_new(NULL, "?", 1, NULL, &grammar, NULL, 0), LSV_ERROR_NULL);
}

static void bad_triggers_are_refused(void **state) {
    (void)state;
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.lazy = 1;
    assert_refused(call_grammar, &params, LSV_ERROR_ARGUMENT, "at least one trigger");
    lsv_trigger trigger = on_word("call");
    params = params_with(&trigger, 1);
    params.lazy = 0;
    assert_refused(call_grammar, &params, LSV_ERROR_ARGUMENT, "not lazy");
    params.size = 0;
    assert_refused(call_grammar, &params, LSV_ERROR_ARGUMENT, "has size 0");

    assert_triggers_refused(NULL, 1, LSV_ERROR_NULL, "triggers");
    assert_triggers_refused(&trigger, LSV_MAX_TRIGGERS + 1, LSV_ERROR_LIMIT, "257 triggers");
    assert_triggers_refused(TRIGGERS(on_token(N_VOCAB)), LSV_ERROR_TOKEN, "trigger 0: token 264");
    assert_triggers_refused(TRIGGERS(on_token(EOS)), LSV_ERROR_ARGUMENT, "ends generation");
    assert_triggers_refused(TRIGGERS(on_word("")), LSV_ERROR_ARGUMENT, "empty");
    assert_triggers_refused(TRIGGERS(trigger, on_pattern("(a)\\1")), LSV_ERROR_UNSUPPORTED,
                            "trigger 1, \"(a)\\\\1\": column 4: a backreference");
    assert_triggers_refused(TRIGGERS(trigger, (lsv_trigger){0}), LSV_ERROR_ARGUMENT, "has size 0");
    trigger.type = 4;
    assert_triggers_refused(&trigger, 1, LSV_ERROR_ARGUMENT, "type 4");

    static char long_word[20000];
    memset(long_word, 'a', sizeof long_word - 1);
    assert_triggers_refused(TRIGGERS(on_word(long_word), on_word(long_word)), LSV_ERROR_LIMIT,
                            "more than 32768 bytes");
}

static void a_word_of_one_token_must_be_preserved_and_acts_as_that_token(void **state) {
    (void)state;
    const lsv_trigger word = on_word("<tool>");
    lsv_grammar_params params = params_with(&word, 1);
    params.preserved_tokens = TOKENS(THINK, TOOL, N_VOCAB);
    params.n_preserved_tokens = 1;
    assert_refused(tool_grammar, &params, LSV_ERROR_ARGUMENT, "preserved_tokens");
    params.n_preserved_tokens = 3;
    assert_refused(tool_grammar, &params, LSV_ERROR_TOKEN, "preserved_tokens");

    params.n_preserved_tokens = 2;
    lsv_grammar *grammar = NULL;
    lsv_matcher *m = NULL;
    assert_ok(
        lsv_grammar_new(toy_vocab, tool_grammar, strlen(tool_grammar), &params, &grammar, NULL, 0));
    assert_ok(lsv_matcher_new(grammar, &m));
    feed(m, "<tool>");
    assert_mask(m, "any");
    assert_ok(lsv_matcher_accept(m, TOOL));
    assert_mask(m, "1|2");
    lsv_matcher_free(m);
    lsv_grammar_free(grammar);
}

/* Repeats a call that ran out of memory, which is right only if the failure changed nothing. */
#define UNTIL_OK(call)                                                                             \
    do {                                                                                           \
        const lsv_status first_try = (call);                                                       \
        assert_ok(first_try == LSV_ERROR_MEMORY ? (call) : first_try);                             \
    } while (0)

static void use_a_lazy_grammar(const lsv_allocator *allocator) {
    const lsv_grammar_params params =
        params_with(TRIGGERS(on_pattern("[;,] (call)"), on_word("!?")));
    lsv_grammar *grammar = NULL;
    lsv_matcher *m = NULL;
    lsv_matcher *clone = NULL;
    UNTIL_OK(lsv_grammar_new_with(toy_vocab, call_grammar, strlen(call_grammar), &params, allocator,
                                  &grammar, NULL, 0));
    UNTIL_OK(lsv_matcher_new_with(grammar, allocator, &m));
    for (int i = 0; i < 30; i++)
        UNTIL_OK(lsv_matcher_accept(m, SAY_CA));
    uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
    for (const char *c = ", call(1"; *c; c++) {
        UNTIL_OK(lsv_matcher_mask(m, mask, COUNT(mask)));
        UNTIL_OK(lsv_matcher_accept(m, *c));
    }
    UNTIL_OK(lsv_matcher_clone(m, &clone));
    UNTIL_OK(lsv_matcher_accept(clone, ')'));
    assert_true(lsv_matcher_is_complete(clone) && !lsv_matcher_is_waiting(clone));
    assert_status(lsv_matcher_rewind(clone, 40), LSV_ERROR_ARGUMENT);
    assert_ok(lsv_matcher_rewind(clone, 39));
    lsv_grammar_free(grammar);
    lsv_matcher_free(m);
    lsv_matcher_free(clone);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    test_allocator allocator;
    size_t after = 0;
    do {
        test_allocator_init(&allocator);
        test_allocator_fail(&allocator, after++, false);
        use_a_lazy_grammar(&allocator.base);
        assert_int_equal(allocator.live_blocks, 0);
    } while (allocator.refused > 0);
    assert_true(after > 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_eager_matcher_follows_rewinds_and_resets),
        cmocka_unit_test(a_matcher_checks_its_arguments),
        cmocka_unit_test(a_waiting_mask_ends_with_the_vocabulary),
        cmocka_unit_test(a_token_trigger_replays_that_token),
        cmocka_unit_test(a_trigger_token_may_have_no_text),
        cmocka_unit_test(a_word_may_start_and_end_inside_tokens),
        cmocka_unit_test(a_trimmed_token_keeps_its_id),
        cmocka_unit_test(patterns_replay_from_their_group),
        cmocka_unit_test(token_triggers_come_before_patterns),
        cmocka_unit_test(a_refused_replay_changes_nothing),
        cmocka_unit_test(rewinding_a_clone_undoes_the_trigger),
        cmocka_unit_test(a_token_may_be_pushed_without_its_start),
        cmocka_unit_test(a_grammar_names_a_text_by_literals_or_a_token),
        cmocka_unit_test(a_compile_error_reaches_the_caller),
        cmocka_unit_test(bad_triggers_are_refused),
        cmocka_unit_test(a_word_of_one_token_must_be_preserved_and_acts_as_that_token),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
