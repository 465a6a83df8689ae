/* Limits from both sides, where the tests of their own folders try at most one. */
#include <logitsieve/json.h>

#include "support/text_fixture.h"

/* `attempt` tries something of the size that it is given. */
#define assert_limit(attempt, limit)                                                               \
    (assert_ok(attempt(limit)), assert_status(attempt((size_t)(limit) + 1), LSV_ERROR_LIMIT))

/* To be freed. */
static char *run_of(char c, size_t n) {
    return memset(NEW_ARRAY(char, n + 1), c, n);
}

/* ---- Triggers ---- */

static lsv_status compile(const lsv_trigger *triggers, size_t n) {
    static const char source[] = "root ::= .*";
    const lsv_grammar_params params = params_with(triggers, n);
    lsv_grammar *grammar = NULL;
    const lsv_status status =
        lsv_grammar_new(toy_vocab, source, strlen(source), &params, &grammar, NULL, 0);
    lsv_grammar_free(grammar);
    return status;
}

static lsv_status many_triggers(size_t n) {
    lsv_trigger triggers[LSV_MAX_TRIGGERS + 1];
    for (size_t i = 0; i < n; i++)
        triggers[i] = on_word("ab");
    return compile(triggers, n);
}

/* A class takes one step, however long it is. */
static lsv_status trigger_text(size_t n) {
    char *class = run_of('a', n - 2);
    class[0] = '[';
    class[n - 3] = ']';
    const lsv_status status = compile(TRIGGERS(on_word("ab"), on_pattern(class)));
    free(class);
    return status;
}

/* Besides its characters, a full pattern takes a step to see the end and one to match. */
static lsv_status pattern_steps(size_t n) {
    char pattern[20];
    (void)snprintf(pattern, sizeof pattern, "a{%d}", (int)n - 2);
    return compile(TRIGGERS(on_full_pattern(pattern)));
}

static lsv_status lookahead(size_t n) {
    char pattern[100];
    (void)snprintf(pattern, sizeof pattern, "a(?!b|%0*d)", (int)n, 0);
    return compile(TRIGGERS(on_pattern(pattern)));
}

static void triggers(void **state) {
    (void)state;
    assert_limit(many_triggers, LSV_MAX_TRIGGERS);
    assert_limit(trigger_text, 32768);
    assert_limit(pattern_steps, 32768);
    assert_limit(lookahead, 64);
}

/* ---- The reasoning budget ---- */

static lsv_status budget(size_t n_start, size_t n_ends, size_t last_end_length) {
    lsv_token tokens[2 * LSV_MAX_REASONING_TAG];
    size_t lengths[LSV_MAX_REASONING_TAG + 1];
    for (size_t i = 0; i < COUNT(tokens); i++)
        tokens[i] = (lsv_token)i;
    for (size_t i = 0; i < n_ends; i++)
        lengths[i] = i + 1 < n_ends ? 1 : last_end_length;
    const lsv_reasoning_params params = {sizeof params, tokens, n_start,    tokens + 1,
                                         lengths,       n_ends, .budget = 1};
    lsv_chain *chain = new_chain();
    const lsv_status status = lsv_chain_add_reasoning_budget(chain, &params);
    lsv_chain_free(chain);
    return status;
}

static void reasoning_tags(void **state) {
    (void)state;
    const size_t most = LSV_MAX_REASONING_TAG;
    assert_ok(budget(most, most, most));
    assert_status(budget(most + 1, 1, 1), LSV_ERROR_LIMIT);
    assert_status(budget(1, most + 1, 1), LSV_ERROR_LIMIT);
    assert_status(budget(1, 2, most + 1), LSV_ERROR_LIMIT);
}

/* ---- Options ---- */

static lsv_status stage_order(size_t n) {
    lsv_options *options = NULL;
    char *letters = run_of('t', n);
    assert_ok(lsv_options_new("neutral", &options));
    const lsv_status status =
        lsv_options_set_string(options, LSV_LAYER_REQUEST, "samplers", letters);
    lsv_options_free(options);
    free(letters);
    return status;
}

static void options(void **state) {
    (void)state;
    assert_limit(stage_order, 64);
}

/* ---- The rest take seconds and gigabytes, so they run in the suite `slow` ---- */

static lsv_status vocab_of_runs(size_t n_pieces, size_t n_bytes) {
    char *text = run_of('a', LSV_MAX_PIECE);
    const char **pieces = NEW_ARRAY(const char *, n_pieces);
    size_t *lengths = NEW_ARRAY(size_t, n_pieces);
    for (size_t i = 0; i < n_pieces; i++) {
        pieces[i] = text;
        lengths[i] = n_bytes / n_pieces + (i < n_bytes % n_pieces);
    }
    lsv_vocab *vocab = NULL;
    const lsv_status status = lsv_vocab_new(pieces, lengths, (int32_t)n_pieces, &vocab);
    lsv_vocab_free(vocab);
    free(lengths);
    free(pieces);
    free(text);
    return status;
}

static void vocabularies(void **state) {
    (void)state;
    assert_ok(vocab_of_runs(LSV_MAX_VOCAB, LSV_MAX_VOCAB));
    assert_status(vocab_of_runs(LSV_MAX_VOCAB + 1, LSV_MAX_VOCAB), LSV_ERROR_LIMIT);
    assert_ok(vocab_of_runs(5000, LSV_MAX_VOCAB_TEXT));
    assert_status(vocab_of_runs(5000, LSV_MAX_VOCAB_TEXT + 1), LSV_ERROR_LIMIT);
}

static lsv_status json_text(size_t n) {
    lsv_options *options = NULL;
    char *text = run_of(' ', n);
    text[0] = '{';
    text[n - 1] = '}';
    assert_ok(lsv_options_new("neutral", &options));
    const lsv_status status = lsv_options_read_json(options, LSV_LAYER_REQUEST, text, n);
    lsv_options_free(options);
    free(text);
    return status;
}

static lsv_status ban_by_option(size_t n) {
    lsv_options *options = NULL;
    lsv_chain *chain = new_chain();
    lsv_token *tokens = NEW_ARRAY(lsv_token, n);
    assert_ok(lsv_options_new("neutral", &options));
    assert_ok(lsv_options_set(options, LSV_LAYER_SERVER, "memory_limit", 1 << 30));
    const lsv_status status =
        lsv_options_set_tokens(options, LSV_LAYER_REQUEST, "suppress_tokens", tokens, n);
    assert_ok(lsv_chain_configure(chain, options));
    lsv_chain_free(chain);
    lsv_options_free(options);
    free(tokens);
    return status;
}

static lsv_status ban_by_call(size_t n) {
    lsv_chain *chain = new_chain();
    lsv_token *tokens = NEW_ARRAY(lsv_token, n);
    const lsv_status status = lsv_chain_add_ban(chain, tokens, n);
    lsv_chain_free(chain);
    free(tokens);
    return status;
}

static void texts_and_lists(void **state) {
    (void)state;
    assert_limit(json_text, LSV_MAX_JSON_BYTES);
    assert_limit(ban_by_option, LSV_MAX_HISTORY);
    assert_limit(ban_by_call, LSV_MAX_HISTORY);
}

static void tokens_that_a_grammar_follows(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, "root ::= \"a\"*", EAGER);
    for (int i = 0; i < LSV_MAX_HISTORY; i++)
        assert_ok(lsv_chain_accept(chain, 'a'));
    assert_ok(lsv_chain_drop_oldest(chain, LSV_MAX_HISTORY - 1));
    assert_chain_fails(chain, lsv_chain_accept(chain, 'a'), LSV_ERROR_LIMIT, "has followed");
    assert_ok(lsv_chain_rewind(chain, 1));
    assert_ok(lsv_chain_accept(chain, 'a'));
    lsv_chain_free(chain);
}

static void text_before_a_trigger(void **state) {
    (void)state;
    enum {
        PIECE = 1 << 15
    };
    char *text = run_of('a', PIECE);
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new((const char *[]){text, "a"}, NULL, 2, &vocab));
    const lsv_trigger trigger = on_word("bb");
    const lsv_grammar_params params = params_with(&trigger, 1);
    lsv_grammar *grammar = NULL;
    lsv_matcher *matcher = NULL;
    assert_ok(lsv_grammar_new(vocab, "root ::= .*", 11, &params, &grammar, NULL, 0));
    assert_ok(lsv_matcher_new(grammar, &matcher));
    for (int i = 0; i < (1 << 30) / PIECE; i++)
        assert_ok(lsv_matcher_accept(matcher, 0));
    assert_fails(lsv_matcher_accept(matcher, 1), LSV_ERROR_LIMIT, lsv_matcher_error(matcher),
                 "1073741824 bytes");
    lsv_matcher_free(matcher);
    lsv_grammar_free(grammar);
    lsv_vocab_free(vocab);
    free(text);
}

int main(int argc, char **argv) {
    const struct CMUnitTest small[] = {
        cmocka_unit_test(triggers),
        cmocka_unit_test(reasoning_tags),
        cmocka_unit_test(options),
    };
    const struct CMUnitTest large[] = {
        cmocka_unit_test(vocabularies),
        cmocka_unit_test(texts_and_lists),
        cmocka_unit_test(tokens_that_a_grammar_follows),
        cmocka_unit_test(text_before_a_trigger),
    };
    if (argc > 1 && strcmp(argv[1], "large") == 0)
        return cmocka_run_group_tests(large, make_toy_vocab, free_toy_vocab);
    return cmocka_run_group_tests(small, make_toy_vocab, free_toy_vocab);
}
