#include "support/model.h"

void add_stages(lsv_chain *chain, const stage *stages, size_t n_stages) {
    for (size_t i = 0; i < n_stages; i++)
        if (stage_add(chain, &stages[i]) != LSV_OK)
            fail_with("stage %d was refused: %s", (int)i, lsv_chain_error(chain));
}

void replace_stages(lsv_chain *chain, const stage *stages, size_t n_stages) {
    assert_ok(lsv_chain_begin_stages(chain));
    add_stages(chain, stages, n_stages);
    assert_ok(lsv_chain_commit_stages(chain));
}

lsv_chain *chain_of(int32_t n_vocab, const stage *stages, size_t n_stages) {
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new(n_vocab, &chain));
    add_stages(chain, stages, n_stages);
    return chain;
}

size_t kernel_sets(const char *names[4]) {
    static const char *const known[] = {"scalar", "avx2", "avx512", "neon"};
    lsv_chain *chain = chain_of(1, NULL, 0);
    size_t n = 0;
    for (size_t i = 0; i < COUNT(known); i++)
        if (lsv_chain_set_kernels(chain, known[i]) == LSV_OK)
            names[n++] = known[i];
    lsv_chain_free(chain);
    if (n == 0)
        fail_with("not even the scalar kernels are available");
    return n;
}

lsv_token sample_token(lsv_chain *chain, const float *row) {
    lsv_token token = -1;
    assert_ok(lsv_chain_sample(chain, row, &token));
    return token;
}

lsv_token next_token(lsv_chain *chain, const float *row) {
    lsv_token token = -1;
    assert_ok(lsv_chain_next(chain, row, &token));
    return token;
}

void next_tokens(lsv_chain *chain, const float *row, lsv_token *tokens, size_t n) {
    for (size_t i = 0; i < n; i++)
        tokens[i] = next_token(chain, row);
}

size_t history_length(const lsv_chain *chain) {
    size_t n = 0;
    lsv_chain_history(chain, &n, NULL);
    return n;
}

void check_probs(lsv_chain *chain, const float *row, const float *expected, size_t n,
                 const char *file, int line) {
    float *probs = NEW_ARRAY(float, n);
    assert_int_equal(lsv_chain_n_vocab(chain), n);
    check_status(lsv_chain_probs(chain, row, probs), LSV_OK, "lsv_chain_probs", file, line);
    check_floats(probs, expected, n, 1e-5, file, line);
    free(probs);
}

snapshot snapshot_of(lsv_chain *chain) {
    snapshot saved = {0};
    assert_ok(lsv_chain_save(chain, NULL, 0, &saved.size));
    saved.bytes = NEW_ARRAY(unsigned char, saved.size);
    assert_ok(lsv_chain_save(chain, saved.bytes, saved.size, &saved.size));
    return saved;
}

bool chain_matches(lsv_chain *chain, snapshot before) {
    const snapshot now = snapshot_of(chain);
    const bool same = now.size == before.size && memcmp(now.bytes, before.bytes, now.size) == 0;
    free(now.bytes);
    return same;
}
