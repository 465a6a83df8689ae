/* Golden vectors: these settings, rows and seeds give these tokens on every platform, for good.
 *
 * It needs only the public API, and its few float operations are exact, so any compiler flags will
 * do, -ffast-math included. `golden --print` writes a new vectors.h, for adding a vector. */
#include <logitsieve/logitsieve.h>

#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    N_VOCAB = 3001,
    N_STEPS = 16,
    N_FAVOURITES = 12
};

typedef struct vector {
    const char *stages;
    uint32_t digest; /* of every probability, which shows a rounding that no token does */
    lsv_token tokens[N_STEPS];
} vector;

static const vector vectors[] = {
#include "vectors.h"
};

/* ---- Settings ---- */

static const lsv_token favourites[N_FAVOURITES] = {0,   1,    63,   64,   65,   700,
                                                   701, 1500, 2047, 2048, 2999, 3000};
static const size_t lengths[] = {1, 2, 2};
static const float biases[] = {1.5f, -2.25f, 3.1f};

static int demote_last(void *user, float *logits, int32_t n_vocab, const lsv_token *history,
                       size_t n_history, size_t n_prompt) {
    (void)n_prompt;
    (void)user, (void)n_vocab;
    logits[history[n_history - 1]] = -3;
    return 0;
}

static lsv_status add_penalties(lsv_chain *chain, int32_t per_occurrence, size_t n_spared) {
    const lsv_penalties_params params = {sizeof params,  1.3f,       0.1f,    0.2f, 12, 0,
                                         per_occurrence, favourites, n_spared};
    return lsv_chain_add_penalties(chain, &params);
}

static lsv_status add_dry(lsv_chain *chain) {
    const lsv_dry_params params = {
        sizeof params, favourites + 9, lengths, 2, 0.8f, 1.75f, 0, -1, 0, 0};
    return lsv_chain_add_dry(chain, &params);
}

static lsv_status add_xtc(lsv_chain *chain) {
    const lsv_xtc_params params = {sizeof params, favourites, 1, 0.6f, 0.05f, 0, 0};
    return lsv_chain_add_xtc(chain, &params);
}

/* Each word stands for one stage with fixed parameters. */
static lsv_status add_stage(lsv_chain *chain, const char *word, size_t length) {
#define WORD(name, call)                                                                           \
    if (length == strlen(name) && memcmp(word, name, length) == 0)                                 \
    return call
    WORD("bias", lsv_chain_add_logit_bias(chain, favourites, biases, 3));
    WORD("ban", lsv_chain_add_ban(chain, favourites, 6));
    WORD("allow", lsv_chain_add_allow(chain, favourites + 3, 5));
    WORD("ban_first", lsv_chain_add_ban_first(chain, favourites, N_FAVOURITES));
    WORD("sequence_bias", lsv_chain_add_sequence_bias(chain, favourites, lengths, biases, 3));
    WORD("ban_sequences", lsv_chain_add_ban_sequences(chain, favourites, lengths, 3));
    WORD("no_repeat_ngram", lsv_chain_add_no_repeat_ngram(chain, 2));
    WORD("ignore_eos", lsv_chain_add_ignore_eos(chain, favourites + 4, 6));
    WORD("min_tokens", lsv_chain_add_min_tokens(chain, 8, favourites, 8));
    WORD("min_length", lsv_chain_add_min_length(chain, 18, favourites, 8));
    WORD("end_bias", lsv_chain_add_end_bias(chain, 3, 1.04f, favourites + 10, 2));
    WORD("force_at", lsv_chain_add_force_at(chain, 5, true, favourites + 6, 3));
    WORD("penalties", add_penalties(chain, 0, 0));
    WORD("log_penalties", add_penalties(chain, 1, 0));
    WORD("sparing_penalties", add_penalties(chain, 0, 3));
    WORD("dry", add_dry(chain));
    WORD("top_k", lsv_chain_add_top_k(chain, 40));
    WORD("top_k_with_ties", lsv_chain_add_top_k_with_ties(chain, 100));
    WORD("top_p", lsv_chain_add_top_p(chain, 0.9f, 0));
    WORD("min_p", lsv_chain_add_min_p(chain, 0.05f, 3));
    WORD("typical_p", lsv_chain_add_typical_p(chain, 0.8f, 0));
    WORD("typical_p_with_ties", lsv_chain_add_typical_p_with_ties(chain, 0.9f, 0));
    WORD("top_n_sigma", lsv_chain_add_top_n_sigma(chain, 2.5f));
    WORD("epsilon", lsv_chain_add_epsilon_cutoff(chain, 0.001f));
    WORD("eta", lsv_chain_add_eta_cutoff(chain, 0.01f));
    WORD("tail_free", lsv_chain_add_tail_free(chain, 0.95f, 0));
    WORD("top_h", lsv_chain_add_top_h(chain, 0.6f));
    WORD("infill", lsv_chain_add_infill(chain, favourites, 1));
    WORD("xtc", add_xtc(chain));
    WORD("zero", lsv_chain_add_temperature(chain, 0));
    WORD("cool", lsv_chain_add_temperature(chain, 0.8f));
    WORD("hot", lsv_chain_add_temperature(chain, 2.7f));
    WORD("dynamic", lsv_chain_add_dynamic_temperature(chain, 1.1f, 0.6f, 1.3f));
    WORD("smoothing", lsv_chain_add_smoothing(chain, 0.25f, 1));
    WORD("curved_smoothing", lsv_chain_add_smoothing(chain, 0.1f, 4.5f));
    WORD("callback", lsv_chain_add_callback(chain, demote_last, NULL));
    WORD("draw", lsv_chain_add_draw(chain));
    WORD("greedy", lsv_chain_add_greedy(chain));
    WORD("mirostat_v1", lsv_chain_add_mirostat_v1(chain, 4, 0.3f));
    WORD("mirostat_v2", lsv_chain_add_mirostat_v2(chain, 5, 0.3f));
    WORD("adaptive_p", lsv_chain_add_adaptive_p(chain, 0.3f, 0.8f));
    return LSV_ERROR_NAME;
}

static lsv_status add_stages(lsv_chain *chain, const char *words) {
    lsv_status status = LSV_OK;
    while (status == LSV_OK && *words) {
        const size_t length = strcspn(words, " ");
        status = add_stage(chain, words, length);
        words += length + (words[length] == ' ');
    }
    return status;
}

/* ---- Rows ---- */

static int32_t random_16_bits(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int32_t)(*state >> 48);
}

/* A bell from -8 to 8 with a few leaders and a few absent tokens. Odd steps have many ties. */
static void fill_row(uint64_t *state, int step, float row[N_VOCAB]) {
    static const uint32_t minus_infinity = 0xff800000;
    size_t next_favourite = 0;
    for (lsv_token t = 0; t < N_VOCAB; t++) {
        int32_t fixed = 0;
        for (int i = 0; i < 4; i++)
            fixed += random_16_bits(state);
        if (t == favourites[next_favourite]) {
            fixed += 8 << 14;
            next_favourite++;
        }
        if (step % 2)
            fixed &= ~0xfff;
        row[t] = (float)(fixed - (8 << 14)) * 0x1p-14f;
        if (t % 97 == 50)
            memcpy(&row[t], &minus_infinity, sizeof row[t]);
    }
}

/* ---- Running ---- */

static uint32_t digest_of(uint32_t digest, const float probs[N_VOCAB]) {
    for (size_t t = 0; t < N_VOCAB; t++) {
        uint32_t bits;
        memcpy(&bits, &probs[t], sizeof bits);
        bits = bits >> 23 ? bits : 0; /* a host that flushes subnormals can only give 0 for them */
        digest = (digest ^ bits) * 16777619U;
        digest ^= digest >> 15;
    }
    return digest;
}

/* The seed and the rows follow from the settings' text. */
static lsv_status run(const char *kernels, vector *result) {
    uint64_t state = 0;
    for (const char *c = result->stages; *c; c++)
        state = state * 1000003 + (unsigned char)*c;
    lsv_chain *chain = NULL;
    lsv_status status = lsv_chain_new(N_VOCAB, &chain);
    if (status == LSV_OK)
        status = lsv_chain_set_kernels(chain, kernels);
    if (status == LSV_OK)
        status = add_stages(chain, result->stages);
    if (status == LSV_OK)
        status = lsv_chain_seed(chain, state, state % 3);
    if (status == LSV_OK)
        status = lsv_chain_prompt(chain, favourites, N_FAVOURITES);
    for (int step = 0; status == LSV_OK && step < N_STEPS; step++) {
        float row[N_VOCAB];
        float probs[N_VOCAB] = {0};
        fill_row(&state, step, row);
        status = lsv_chain_probs(chain, row, probs);
        result->digest = digest_of(result->digest, probs);
        if (status == LSV_OK)
            status = lsv_chain_next(chain, row, &result->tokens[step]);
    }
    lsv_chain_free(chain);
    return status;
}

static void print_vector(const vector *v) {
    printf("{\"%s\", 0x%08lx,\n {", v->stages, (unsigned long)v->digest);
    for (int step = 0; step < N_STEPS; step++)
        printf("%ld%s", (long)v->tokens[step], step + 1 < N_STEPS ? ", " : "}},\n");
}

/* Returns how many vectors differ. */
static int check(const char *kernels) {
    int n_wrong = 0;
    for (size_t i = 0; i < COUNT(vectors); i++) {
        vector got = {.stages = vectors[i].stages};
        const lsv_status status = run(kernels, &got);
        if (status == LSV_ERROR_UNSUPPORTED && strcmp(kernels, "scalar") != 0) {
            printf("%s: not available\n", kernels);
            return 0;
        }
        if (status != LSV_OK || got.digest != vectors[i].digest ||
            memcmp(got.tokens, vectors[i].tokens, sizeof got.tokens) != 0) {
            printf("%s: %s; expected and got:\n", kernels, lsv_status_text(status));
            print_vector(&vectors[i]);
            print_vector(&got);
            n_wrong++;
        }
    }
    printf("%s: %d of %d vectors match\n", kernels, (int)COUNT(vectors) - n_wrong,
           (int)COUNT(vectors));
    return n_wrong;
}

static int print_all(void) {
    printf("/* Written by `golden --print`. A released vector never changes. */\n");
    printf("/* clang-format off */\n");
    for (size_t i = 0; i < COUNT(vectors); i++) {
        vector got = {.stages = vectors[i].stages};
        if (run("scalar", &got) != LSV_OK)
            return 1;
        print_vector(&got);
    }
    return 0;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--print") == 0)
        return print_all();
    static const char *const kernel_sets[] = {"scalar", "avx2", "avx512", "neon"};
    int n_wrong = 0;
    for (size_t i = 0; i < COUNT(kernel_sets); i++)
        n_wrong += check(kernel_sets[i]);
    return n_wrong > 0;
}
