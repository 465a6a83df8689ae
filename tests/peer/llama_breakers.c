/* DRY with string breakers agrees with llama.cpp's on both kinds of vocabulary. */
#include "support/model.h"

#include "common/llama_versions.h"

static void stay_quiet(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

static int32_t tokenize(void *user, const char *text, size_t length, bool special,
                        lsv_token *tokens, int32_t capacity) {
    return abs(llama_tokenize(user, text, (int32_t)length, tokens, capacity, false, special));
}

static lsv_vocab *vocab_like(const struct llama_vocab *theirs) {
    enum {
        LONGEST_PIECE = 256
    };
    const int32_t n = llama_vocab_n_tokens(theirs);
    char *texts = NEW_ARRAY(char, (size_t)n *LONGEST_PIECE);
    const char **pieces = NEW_ARRAY(const char *, (size_t)n);
    size_t *lengths = NEW_ARRAY(size_t, (size_t)n);
    for (lsv_token t = 0; t < n; t++) {
        char *text = texts + (size_t)t * LONGEST_PIECE;
        const int32_t length = llama_detokenize(theirs, &t, 1, text, LONGEST_PIECE, false, true);
        assert_true(length >= 0);
        pieces[t] = text;
        lengths[t] = (size_t)length;
    }
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new(pieces, lengths, n, &vocab));
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize, (void *)theirs));
    free(lengths);
    free((void *)pieces);
    free(texts);
    return vocab;
}

/* Feeds both the text, and returns at how many steps some token was charged. */
static int compare_along(const char *text, lsv_chain *chain, struct llama_sampler *peer,
                         const struct llama_vocab *theirs) {
    lsv_token tokens[256];
    const int32_t length = tokenize((void *)theirs, text, strlen(text), false, tokens, 256);
    assert_in_range(length, 1, 256);
    const size_t n = (size_t)lsv_chain_n_vocab(chain);
    float *zeros = NEW_ARRAY(float, n);
    float *probs = NEW_ARRAY(float, n);
    int n_charged = 0;
    for (int32_t i = 0; i < length; i++) {
        assert_ok(lsv_chain_accept(chain, tokens[i]));
        llama_sampler_accept(peer, tokens[i]);
        assert_ok(lsv_chain_probs(chain, zeros, probs));
        bool charged = false;
        for (int32_t j = 0; j < length; j++) {
            llama_token_data record = {tokens[j], 0, 0};
            llama_sampler_apply(peer, &(llama_token_data_array){&record, 1, -1, false});
            /* The last token of the vocabulary is not in the text, so it is never charged. */
            assert_near(logf(probs[tokens[j]] / probs[n - 1]), record.logit, 1e-4);
            charged = charged || record.logit != 0;
        }
        n_charged += charged;
    }
    free(zeros);
    free(probs);
    return n_charged;
}

static void check_vocabulary(const char *path) {
    static const char text[] =
        "Rosalind said: the rain in the hills, the rain in the hills.\n"
        "Rosalind said: the rain in the hills and Guildenstern came in the night *again* and "
        "\"the rain in the hills and Guildenstern came in the night\" so Rosalind said the rain.\n";
    static const char *breakers[] = {"\n", ":", "\"", "*", "Guildenstern", "n the h"};
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = true;
    llama_log_set(stay_quiet, NULL);
    struct llama_model *file = llama_model_load_from_file(path, params);
    assert_non_null(file);
    const struct llama_vocab *theirs = llama_model_get_vocab(file);
    lsv_vocab *vocab = vocab_like(theirs);

    for (size_t n_breakers = 4; n_breakers <= COUNT(breakers); n_breakers += 2) {
        lsv_dry_params dry = LSV_DRY_PARAMS_INIT;
        dry.multiplier = 0.8f;
        dry.base = 1.25f;
        lsv_chain *chain = chain_of(lsv_vocab_size(vocab), NULL, 0);
        assert_ok(lsv_chain_set_vocab(chain, vocab));
        assert_ok(lsv_chain_add_dry_with_strings(chain, &dry, breakers, n_breakers));
        struct llama_sampler *peer = init_llama_dry(theirs, dry.multiplier, dry.base,
                                                    dry.allowed_length, 4096, breakers, n_breakers);
        assert_true(compare_along(text, chain, peer, theirs) >= 5);
        llama_sampler_free(peer);
        lsv_chain_free(chain);
    }
    lsv_vocab_free(vocab);
    llama_model_free(file);
}

static void byte_pair_vocabulary(void **state) {
    (void)state;
    check_vocabulary(BPE_VOCAB);
}

static void sentencepiece_vocabulary(void **state) {
    (void)state;
    check_vocabulary(SPM_VOCAB);
}

static void real_vocabularies(void **state) {
    (void)state;
    check_vocabulary(shared_path("vocab/ggml-vocab-gpt-2.gguf"));
    check_vocabulary(shared_path("vocab/ggml-vocab-llama-spm.gguf"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(byte_pair_vocabulary),
        cmocka_unit_test(sentencepiece_vocabulary),
        cmocka_unit_test(real_vocabularies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
