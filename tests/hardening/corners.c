/* Rare paths, which no other test takes. */
#include "support/model.h"
#include "support/text_fixture.h"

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

/* Copying keeps the destination's stages if they are equal, so any difference must count. */
static void a_copy_replaces_stages_that_differ_in_one_detail(void **state) {
    (void)state;
    const stage variants[] = {
        STAGE(SEQUENCE_BIAS, .tokens = {1, 2, 3}, .n_items = 2, .lengths = {1, 2},
              .biases = {1, 2}),
        STAGE(SEQUENCE_BIAS, .tokens = {1, 2, 3}, .n_items = 2, .lengths = {1, 2},
              .biases = {1, 3}),
        STAGE(SEQUENCE_BIAS, .tokens = {1, 2, 3}, .n_items = 2, .lengths = {2, 1},
              .biases = {1, 2}),
        STAGE(SEQUENCE_BIAS, .tokens = {1, 2, 4}, .n_items = 2, .lengths = {1, 2},
              .biases = {1, 2}),
        STAGE(TOP_P, .p = 0.5f, .min_keep = 1),
        STAGE(TOP_P, .p = 0.5f, .min_keep = 2),
        STAGE(TOP_P, .p = 0.6f, .min_keep = 1),
        STAGE(MIN_P, .p = 0.5f, .min_keep = 1),
    };
    for (size_t i = 0; i < COUNT(variants) * COUNT(variants); i++) {
        lsv_chain *from = chain_of(5, &variants[i / COUNT(variants)], 1);
        lsv_chain *to = chain_of(5, &variants[i % COUNT(variants)], 1);
        const snapshot expected = snapshot_of(from);
        assert_ok(lsv_chain_copy(to, from));
        assert_true(chain_matches(to, expected));
        free(expected.bytes);
        lsv_chain_free(to);
        lsv_chain_free(from);
    }
}

/* Scores are rounded relative to the maximum, so no draw is proven while that is unknown. */
static void a_shortlist_is_inexact_if_an_omitted_token_may_be_the_greatest(void **state) {
    (void)state;
    const lsv_input input = {sizeof input, FLOATS(0, -1), .ids = TOKENS(0, 1), .n_ids = 2,
                             .omitted_max = -1};
    lsv_chain *chain = CHAIN(3, STAGE(LOGIT_BIAS, LISTING(2), .biases = {1.1f}));
    for (uint64_t seed = 0; seed < 20; seed++) {
        assert_ok(lsv_chain_seed(chain, seed, 0));
        assert_status(lsv_chain_sample_ex(chain, &input, &(lsv_token){0}, NULL, NULL),
                      LSV_ERROR_INEXACT);
    }
    lsv_chain_free(chain);
}

/* Otherwise every unseeded request to a restored chain would get the same tokens. */
static void a_loaded_chain_takes_fresh_seeds_unless_it_was_seeded(void **state) {
    (void)state;
    for (int seeded = 0; seeded < 2; seeded++) {
        lsv_chain *from = new_chain(), *to = new_chain();
        assert_ok(lsv_chain_seed(seeded ? from : to, 5, 0));
        const snapshot saved = snapshot_of(from);
        assert_ok(lsv_chain_load(to, saved.bytes, saved.size));
        assert_ok(lsv_chain_request_seed(to, NULL));
        const uint64_t first = lsv_chain_current_seed(to);
        assert_ok(lsv_chain_request_seed(to, NULL));
        assert_true(seeded ? first == 5 : first != lsv_chain_current_seed(to));
        free(saved.bytes);
        lsv_chain_free(to);
        lsv_chain_free(from);
    }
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
        cmocka_unit_test(a_copy_replaces_stages_that_differ_in_one_detail),
        cmocka_unit_test(a_shortlist_is_inexact_if_an_omitted_token_may_be_the_greatest),
        cmocka_unit_test(a_loaded_chain_takes_fresh_seeds_unless_it_was_seeded),
    };
    return cmocka_run_group_tests(tests, set_up, free_toy_vocab);
}
