/* The adapter's vocabulary, from a SentencePiece one that adds a space to each text. */
#include "support/support.h"

#include <logitsieve/llama_adapter.h>
#include <logitsieve/logitsieve.h>

static const struct llama_vocab *source;
static lsv_vocab *vocab;

/* The file suppresses two tokens, which b9222 does not read. */
static bool is_suppressed(lsv_token token) {
    return LLAMA_SESSION_VERSION >= 10 && (token == 4 || token == 5);
}

static lsv_chain *new_chain(void) {
    lsv_chain *chain;
    assert_ok(lsv_chain_new(lsv_vocab_size(vocab), &chain));
    assert_ok(lsv_chain_set_vocab(chain, vocab));
    return chain;
}

/* Byte tokens come first, and the tokenizer prefers a word's own. */
static lsv_token token_of(const char *piece) {
    lsv_token token = lsv_vocab_size(vocab) - 1;
    while (token >= 0 && strcmp(lsv_vocab_piece(vocab, token, NULL), piece) != 0)
        token--;
    assert_true(token >= 0);
    return token;
}

static void assert_bans(const char *word, const char *after_space) {
    lsv_chain *chain = new_chain();
    lsv_options *options;
    assert_ok(lsv_options_new("neutral", &options));
    assert_ok(lsv_options_set_string(options, LSV_LAYER_REQUEST, "bad_words", word));
    assert_ok(lsv_chain_configure(chain, options));

    const int32_t n_vocab = lsv_vocab_size(vocab);
    const lsv_token banned = token_of(word), also = token_of(after_space);
    float *probs = calloc((size_t)n_vocab, sizeof *probs);
    assert_ok(lsv_chain_probs(chain, probs, probs));
    for (lsv_token token = 0; token < n_vocab; token++)
        assert_int_equal(probs[token] == 0,
                         token == banned || token == also || is_suppressed(token));
    free(probs);
    lsv_options_free(options);
    lsv_chain_free(chain);
}

static void a_bad_word_is_banned_as_it_is_written(void **state) {
    (void)state;
    lsv_token tokens[8];
    assert_int_equal(llama_tokenize(source, "London", 6, tokens, 8, false, false), 1);
    assert_int_equal(tokens[0], token_of(" London"));
    assert_bans(" London", " London");
    assert_bans("London", " London");
}

static void the_text_has_the_tokens_that_llama_cpp_prints(void **state) {
    (void)state;
    const lsv_token tokens[] = {token_of("<s>"), token_of(" in"),     token_of("<unk>"),
                                token_of("\n"),  token_of(" London"), token_of("</s>")};
    char expected[64], text[64];
    size_t n_expected = 0, length;
    lsv_chain *chain = new_chain();
    for (size_t i = 0; i < COUNT(tokens); i++) {
        assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
        assert_ok(lsv_chain_accept(chain, tokens[i]));
        n_expected +=
            (size_t)llama_token_to_piece(source, tokens[i], expected + n_expected, 8, 0, false);
    }
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_END_TOKEN);
    assert_ok(lsv_chain_take_text(chain, text, sizeof text, &length));
    assert_int_equal(length, n_expected);
    assert_memory_equal(text, expected, length);
    assert_memory_equal(text, " in\n London", length);
    lsv_chain_free(chain);
}

static void the_sampler_never_selects_a_suppress_token(void **state) {
    (void)state;
    llama_token_data data[] = {{4, 200, 0}, {5, 100, 0}, {6, 0, 0}};
    struct llama_sampler *sampler = NULL;
    assert_ok(lsv_llama_sampler_new(new_chain(), &sampler));
    llama_sampler_apply(sampler, &(llama_token_data_array){data, COUNT(data), -1, false});
    assert_int_equal(data[0].id, is_suppressed(4) ? 6 : 4);
    llama_sampler_free(sampler);
}

static void log_nothing(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_word_is_banned_as_it_is_written),
        cmocka_unit_test(the_text_has_the_tokens_that_llama_cpp_prints),
        cmocka_unit_test(the_sampler_never_selects_a_suppress_token),
    };
    llama_log_set(log_nothing, NULL);
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = true;
    struct llama_model *model = llama_model_load_from_file(SPM_VOCAB, params);
    source = model ? llama_model_get_vocab(model) : NULL;
    if (lsv_llama_vocab_new(source, &vocab) != LSV_OK)
        return EXIT_FAILURE;
    const int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    lsv_vocab_free(vocab);
    llama_model_free(model);
    return n_failed;
}
