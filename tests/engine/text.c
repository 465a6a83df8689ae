/* What a real model writes through logitsieve. */
#include "fixture.h"

#include <logitsieve/llama_adapter.h>

#include "common/llama_versions.h"

enum {
    MOST_TOKENS = 64,
    N_COMPARED = 40
};

typedef struct text {
    lsv_token tokens[MOST_TOKENS];
    size_t n;
} text;

static model m;

/* ---- Writing, the direct way and through a llama_sampler. Each frees what it is given. ---- */

static text write_directly(lsv_chain *chain, token_list prompt, size_t n) {
    text out = {.n = n};
    model_start(&m, prompt.n + n, 1);
    for (size_t i = 0; i < n; i++) {
        const float *row = i == 0 ? model_decode(&m, prompt.ids, prompt.n)
                                  : model_decode(&m, &out.tokens[i - 1], 1);
        assert_ok(lsv_chain_next(chain, row, &out.tokens[i]));
    }
    lsv_chain_free(chain);
    return out;
}

static text write_with_sampler(struct llama_sampler *sampler, token_list prompt, size_t n) {
    text out = {.n = n};
    model_start(&m, prompt.n + n, 1);
    for (size_t i = 0; i < n; i++) {
        model_decode(&m, i == 0 ? prompt.ids : &out.tokens[i - 1], i == 0 ? prompt.n : 1);
        out.tokens[i] = llama_sampler_sample(sampler, m.context, -1);
    }
    llama_sampler_free(sampler);
    return out;
}

static struct llama_sampler *adapt(lsv_chain *chain) {
    struct llama_sampler *sampler = NULL;
    assert_ok(lsv_llama_sampler_new(chain, &sampler));
    return sampler;
}

static void show(const char *label, const text *t) {
    printf("%s: ", label);
    for (size_t i = 0; i < t->n; i++)
        for (const char *c = lsv_vocab_piece(m.vocab, t->tokens[i], NULL); *c; c++)
            putchar(*c == '\n' ? ' ' : *c);
    putchar('\n');
}

/* ---- Greedy text ---- */

/* `penalties` is null, or llama.cpp's sampler for those in the settings. */
static text compare_greedy(const char *settings, struct llama_sampler *penalties) {
    const token_list prompt = tokenize_request(&m, "Tell me a story about a cat and a dog.");
    struct llama_sampler *native = llama_sampler_chain_init(llama_sampler_chain_default_params());
    if (penalties)
        llama_sampler_chain_add(native, penalties);
    llama_sampler_chain_add(native, llama_sampler_init_greedy());
    for (size_t i = 0; i < prompt.n; i++)
        llama_sampler_accept(native, prompt.ids[i]);

    const text theirs = write_with_sampler(native, prompt, N_COMPARED);
    const text direct = write_directly(chain_of(&m, settings, prompt), prompt, N_COMPARED);
    const text adapted =
        write_with_sampler(adapt(chain_of(&m, settings, prompt)), prompt, N_COMPARED);
    show(settings, &direct);
    assert_memory_equal(direct.tokens, theirs.tokens, sizeof theirs.tokens);
    assert_memory_equal(adapted.tokens, theirs.tokens, sizeof theirs.tokens);
    free(prompt.ids);
    return direct;
}

static void greedy_text_equals_llama_cpps_with_penalties_and_without(void **state) {
    (void)state;
    const text plain = compare_greedy("{\"temperature\": 0}", NULL);
    const text penalised =
        compare_greedy("{\"temperature\": 0, \"repeat_last_n\": 32, \"repeat_penalty\": 1.2, "
                       "\"frequency_penalty\": 0.2, \"presence_penalty\": 0.3}",
                       init_llama_penalties(m.n_vocab, 32, 1.2f, 0.2f, 0.3f));
    assert_memory_not_equal(plain.tokens, penalised.tokens, sizeof plain.tokens);
}

/* ---- Loops ---- */

/* The most tokens in a row that each equal the one a fixed distance before. */
static size_t longest_repeat(const text *t) {
    size_t longest = 0;
    for (size_t period = 1; period < t->n; period++) {
        size_t run = 0;
        for (size_t i = period; i < t->n; i++) {
            run = t->tokens[i] == t->tokens[i - period] ? run + 1 : 0;
            longest = run > longest ? run : longest;
        }
    }
    return longest;
}

static void dry_ends_a_loop_that_greedy_falls_into(void **state) {
    (void)state;
    const token_list prompt = model_tokenize(&m, "I don't know. I don't know what");
    const text greedy =
        write_directly(chain_of(&m, "{\"temperature\": 0}", prompt), prompt, MOST_TOKENS);
    const text dry = write_directly(
        chain_of(&m, "{\"temperature\": 0, \"dry_multiplier\": 0.8}", prompt), prompt, MOST_TOKENS);
    show("greedy", &greedy);
    show("with DRY", &dry);
    printf("longest repeat in %d tokens: %zu greedy, %zu with DRY\n", MOST_TOKENS,
           longest_repeat(&greedy), longest_repeat(&dry));
    assert_in_range(longest_repeat(&greedy), MOST_TOKENS / 2, MOST_TOKENS);
    assert_in_range(longest_repeat(&dry), 0, 8);
    free(prompt.ids);
}

/* ---- The vocabulary ---- */

static void the_vocabulary_has_the_models_pieces_and_end_tokens(void **state) {
    (void)state;
    assert_int_equal(lsv_vocab_size(m.vocab), llama_vocab_n_tokens(m.llama_vocab));
    assert_true(lsv_vocab_is_eog(m.vocab, llama_vocab_eos(m.llama_vocab)));
    for (lsv_token token = 0; token < m.n_vocab; token++) {
        char expected[1024];
        size_t length;
        const char *piece = lsv_vocab_piece(m.vocab, token, &length);
        assert_int_equal(
            length, llama_token_to_piece(m.llama_vocab, token, expected, sizeof expected, 0, true));
        assert_memory_equal(piece, expected, length);
        assert_int_equal(lsv_vocab_is_eog(m.vocab, token),
                         llama_vocab_is_eog(m.llama_vocab, token));
    }
}

/* A bias on text reaches exactly that text's tokens, however many there are. */
static void the_vocabulary_has_the_models_tokenizer(void **state) {
    (void)state;
    char words[1024] = "", settings[sizeof words + 64];
    for (int i = 0, length = 0; i < 60; i++)
        length += sprintf(words + length, " zebra%d\xc3\xa9", i);
    snprintf(settings, sizeof settings, "{\"logit_bias\": [[\"%s\", false]]}", words);
    lsv_chain *chain = chain_of(&m, settings, (token_list){NULL, 0});
    float *probs = NEW_ARRAY(float, m.n_vocab);
    assert_ok(lsv_chain_probs(chain, probs, probs));

    const token_list tokens = model_tokenize(&m, words);
    for (lsv_token token = 0; token < m.n_vocab; token++) {
        bool is_listed = false;
        for (size_t i = 0; i < tokens.n; i++)
            is_listed = is_listed || tokens.ids[i] == token;
        assert_int_equal(probs[token] == 0, is_listed);
    }
    free(tokens.ids);
    free(probs);
    lsv_chain_free(chain);
}

/* ---- Failure ---- */

static void llama_sampler_sample_survives_a_failure(void **state) {
    (void)state;
    const token_list prompt = model_tokenize(&m, "Hello");
    struct llama_sampler *sampler =
        adapt(chain_of(&m, "{\"allowed_token_ids\": [7], \"suppress_tokens\": [7]}", prompt));
    model_start(&m, prompt.n, 1);
    model_decode(&m, prompt.ids, prompt.n);
    assert_int_equal(llama_sampler_sample(sampler, m.context, -1), LLAMA_TOKEN_NULL);
    assert_status(lsv_llama_sampler_status(sampler), LSV_ERROR_EMPTY);
    llama_sampler_free(sampler);
    free(prompt.ids);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greedy_text_equals_llama_cpps_with_penalties_and_without),
        cmocka_unit_test(dry_ends_a_loop_that_greedy_falls_into),
        cmocka_unit_test(the_vocabulary_has_the_models_pieces_and_end_tokens),
        cmocka_unit_test(the_vocabulary_has_the_models_tokenizer),
        cmocka_unit_test(llama_sampler_sample_survives_a_failure),
    };
    m = load_test_model();
    const int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    model_unload(&m);
    return n_failed;
}
