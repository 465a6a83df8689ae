/* Rare paths, which coverage, fuzzing and planted bugs showed that no other test takes. */
#include "guide/fixture.h"
#include "support/model.h"

/* Options that add a grammar or a budget, and then fail at their ban. */
static lsv_options *failing_options(bool with_grammar) {
    lsv_options *options = NULL;
    const lsv_layer layer = LSV_LAYER_REQUEST;
    assert_ok(lsv_options_new("neutral", &options));
    assert_ok(lsv_options_set_tokens(options, layer, "suppress_tokens", TOKENS_N(N_VOCAB)));
    if (with_grammar) {
        assert_ok(lsv_options_set_string(options, layer, "grammar", "root ::= \"z\""));
    } else {
        assert_ok(lsv_options_set(options, layer, "reasoning_budget_tokens", 0));
        assert_ok(lsv_options_set_string(options, layer, "reasoning_budget_start_tag", "<think>"));
        assert_ok(lsv_options_set_string(options, layer, "reasoning_budget_end_tag", "</think>"));
    }
    return options;
}

static void failed_options_leave_the_chains_own_grammar_or_budget(void **state) {
    (void)state;
    for (int with_grammar = 0; with_grammar < 2; with_grammar++) {
        lsv_chain *chain = new_chain();
        if (with_grammar)
            add_budget(chain, 3);
        else
            add_grammar(chain, "root ::= \"a\"", EAGER);
        const snapshot before = snapshot_of(chain);
        lsv_options *options = failing_options(with_grammar);
        assert_chain_fails(chain, lsv_chain_add_options(chain, options), LSV_ERROR_TOKEN,
                           "suppress_tokens");
        assert_true(chain_matches(chain, before));
        free(before.bytes);
        lsv_options_free(options);
        lsv_chain_free(chain);
    }
}

static void a_forced_token_has_no_raw_probability_in_an_empty_row(void **state) {
    (void)state;
    float row[N_VOCAB];
    for (int t = 0; t < N_VOCAB; t++)
        row[t] = ABSENT;
    lsv_chain *chain = new_chain();
    add_budget(chain, 0);
    assert_ok(lsv_chain_accept(chain, THINK));
    lsv_token token = -1;
    lsv_logprobs raw = {sizeof raw, TOKENS(0), FLOATS(0), .n_top = 1, .n_found = 1, .entropy = 1};
    const lsv_input input = {sizeof input, .logits = row};
    assert_ok(lsv_chain_next_ex(chain, &input, &token, &raw, NULL));
    assert_int_equal(token, END_THINK);
    assert_int_equal(raw.n_found, 0);
    assert_near(raw.logprob, -INFINITY, 0);
    assert_near(raw.entropy, 0, 0);
    lsv_chain_free(chain);
}

static lsv_status set_twice(const lsv_item *first, const lsv_item *second) {
    lsv_options *options = NULL;
    const lsv_layer layer = LSV_LAYER_REQUEST;
    assert_ok(lsv_options_new("neutral", &options));
    assert_ok(lsv_options_begin(options, layer));
    assert_ok(lsv_options_set_items(options, layer, "logit_bias", first, 1));
    const lsv_status status = lsv_options_set_items(options, layer, "logit_bias", second, 1);
    lsv_options_free(options);
    return status;
}

static void two_lists_in_one_document_must_agree(void **state) {
    (void)state;
    const lsv_item items[] = {
        {sizeof *items, "ab", 2, .number = 1},       {sizeof *items, "ac", 2, .number = 1},
        {sizeof *items, "ab", 2, .number = 2},       {sizeof *items, NULL, 0, TOKENS_N(1, 2), 1},
        {sizeof *items, NULL, 0, TOKENS_N(1, 3), 1},
    };
    for (size_t i = 0; i < COUNT(items); i++)
        for (size_t j = 0; j < COUNT(items); j++)
            assert_status(set_twice(&items[i], &items[j]), i == j ? LSV_OK : LSV_ERROR_ARGUMENT);
}

static void handles_name_their_kernels(void **state) {
    (void)state;
    const char *names[4];
    const size_t n = kernel_sets(names);
    lsv_chain *chain = new_chain();
    assert_string_equal(lsv_chain_kernels(chain), names[n - 1]);
    assert_ok(lsv_chain_set_kernels(chain, "scalar"));
    assert_string_equal(lsv_chain_kernels(chain), "scalar");
    lsv_chain_free(chain);
}

static int32_t tokenize_tag(void *user, const char *text, size_t length, bool special,
                            lsv_token *tokens, int32_t capacity) {
    (void)user, (void)special;
    if (capacity > 0)
        tokens[0] = length == strlen("<think>") && text[1] == 't' ? THINK : END_THINK;
    return 1;
}

static int set_up(void **state) {
    make_toy_vocab(state);
    return lsv_vocab_set_tokenizer(toy_vocab, tokenize_tag, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failed_options_leave_the_chains_own_grammar_or_budget),
        cmocka_unit_test(a_forced_token_has_no_raw_probability_in_an_empty_row),
        cmocka_unit_test(two_lists_in_one_document_must_agree),
        cmocka_unit_test(handles_name_their_kernels),
    };
    return cmocka_run_group_tests(tests, set_up, free_toy_vocab);
}
