/* Infill agrees with llama.cpp's on both kinds of vocabulary, as a function and in a chain. */
#include "support/model.h"

#include <logitsieve/llama_adapter.h>

enum {
    MOST_PRESENT = 60
};

static void stay_quiet(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

static lsv_token random_relative(rng *r, const lsv_vocab *vocab, lsv_token token) {
    const int32_t n = lsv_vocab_size(vocab);
    size_t length, other_length;
    const char *text = lsv_vocab_piece(vocab, token, &length);
    for (int32_t tries = 0, other = rng_below(r, n); tries < n; tries++, other = (other + 1) % n) {
        const char *other_text = lsv_vocab_piece(vocab, other, &other_length);
        if (memcmp(text, other_text, length < other_length ? length : other_length) == 0)
            return other;
    }
    return token;
}

/* A few tokens, of which many begin others, and sometimes an end that is more or less likely. */
static void fill_row(rng *r, const lsv_vocab *vocab, lsv_token end, float *row) {
    const int32_t n = lsv_vocab_size(vocab);
    const double spread = 0.2 + 2 * rng_uniform(r);
    for (int32_t t = 0; t < n; t++)
        row[t] = ABSENT;
    lsv_token token = rng_below(r, n);
    for (int32_t left = rng_between(r, 1, MOST_PRESENT - 1); left > 0; left--) {
        row[token] = (float)(spread * rng_normal(r));
        token = rng_chance(r, 0.7) ? random_relative(r, vocab, token) : rng_below(r, n);
    }
    if (rng_chance(r, 0.7))
        row[end] = (float)(-7 * rng_uniform(r));
}

typedef enum outcome {
    ENDED,
    WENT_ON,
    MERGED, /* a token stayed that is too light alone */
    UNSURE,
    N_OUTCOMES
} outcome;

/* Leaves in the row what llama.cpp keeps. Where it makes up an end token, we keep the one that is
 * present, or else change nothing. */
static outcome apply_peer(struct llama_sampler *peer, lsv_token end, float *row, int32_t n) {
    llama_token_data records[MOST_PRESENT];
    llama_token_data_array array = {records, 0, -1, false};
    double total = 0;
    for (int32_t t = 0; t < n; t++) {
        if (row[t] != ABSENT)
            records[array.size++] = (llama_token_data){t, row[t], 0};
        total += exp((double)row[t]);
    }
    llama_sampler_apply(peer, &array);
    const bool is_unsure = array.size == 1 && records[0].logit == 1.0f;
    if (is_unsure && row[end] == ABSENT)
        return UNSURE;
    if (is_unsure)
        records[0] = (llama_token_data){end, row[end], 1};
    for (int32_t t = 0; t < n; t++)
        row[t] = ABSENT;
    outcome result = is_unsure ? UNSURE : ENDED;
    for (size_t i = 0; i < array.size; i++) {
        row[records[i].id] = records[i].logit;
        if (records[i].id != end && result != MERGED)
            result = exp((double)records[i].logit) < 0.2 * total ? MERGED : WENT_ON;
    }
    return result;
}

static void compare_on_random_rows(const struct llama_vocab *theirs, const lsv_vocab *vocab) {
    const int32_t n = lsv_vocab_size(vocab);
    const lsv_token end = llama_vocab_eos(theirs);
    struct llama_sampler *peer = llama_sampler_init_infill(theirs);
    lsv_workspace *work;
    assert_ok(lsv_workspace_new(n, &work));
    lsv_chain *chain = chain_of(n, NULL, 0);
    assert_ok(lsv_chain_set_vocab(chain, vocab));
    assert_ok(lsv_chain_add_infill(chain, NULL, 0));
    float *row = NEW_ARRAY(float, 3 * (size_t)n);
    float *expected = row + n;
    float *probs = expected + n;
    int counts[N_OUTCOMES] = {0};
    rng r = {1};
    for (int round = 0; round < 400; round++) {
        fill_row(&r, vocab, end, row);
        counts[apply_peer(peer, end, memcpy(expected, row, (size_t)n * sizeof *row), n)]++;
        assert_ok(lsv_chain_probs(chain, row, probs));
        assert_ok(lsv_infill(work, row, n, vocab, NULL, 0));
        assert_floats_equal(row, expected, (size_t)n);
        assert_ok(lsv_softmax(work, row, n));
        assert_floats_equal(probs, row, (size_t)n);
    }
    for (int i = 0; i < N_OUTCOMES; i++)
        assert_true(counts[i] >= 10);
    free(row);
    lsv_chain_free(chain);
    lsv_workspace_free(work);
    llama_sampler_free(peer);
}

static void both_kinds_of_vocabulary(void **state) {
    (void)state;
    static const char *const paths[] = {BPE_VOCAB, SPM_VOCAB};
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = true;
    llama_log_set(stay_quiet, NULL);
    for (size_t i = 0; i < COUNT(paths); i++) {
        struct llama_model *file = llama_model_load_from_file(paths[i], params);
        assert_non_null(file);
        lsv_vocab *vocab;
        assert_ok(lsv_llama_vocab_new(llama_model_get_vocab(file), &vocab));
        compare_on_random_rows(llama_model_get_vocab(file), vocab);
        lsv_vocab_free(vocab);
        llama_model_free(file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_kinds_of_vocabulary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
