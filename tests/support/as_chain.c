#include "support/model.h"
#include "support/parameters.h"

lsv_status stage_add(lsv_chain *chain, const stage *s) {
    const parameters given = parameters_of(s);
    switch (s->kind) {
    case LOGIT_BIAS:
        return lsv_chain_add_logit_bias(chain, s->tokens, s->biases, s->n_items);
    case BAN:
        return lsv_chain_add_ban(chain, s->tokens, s->n_items);
    case ALLOW:
        return lsv_chain_add_allow(chain, s->tokens, s->n_items);
    case BAN_FIRST:
        return lsv_chain_add_ban_first(chain, s->tokens, s->n_items);
    case SEQUENCE_BIAS:
        return lsv_chain_add_sequence_bias(chain, s->tokens, given.lengths, s->biases, s->n_items);
    case BAN_SEQUENCES:
        return lsv_chain_add_ban_sequences(chain, s->tokens, given.lengths, s->n_items);
    case NO_REPEAT_NGRAM:
        return lsv_chain_add_no_repeat_ngram(chain, s->ngram_size);
    case IGNORE_EOS:
        return lsv_chain_add_ignore_eos(chain, s->tokens, s->n_items);
    case MIN_TOKENS:
        return lsv_chain_add_min_tokens(chain, s->minimum, s->tokens, s->n_items);
    case MIN_LENGTH:
        return lsv_chain_add_min_length(chain, s->minimum, s->tokens, s->n_items);
    case PENALTIES:
        return lsv_chain_add_penalties(chain, &given.penalties);
    case DRY:
        return lsv_chain_add_dry(chain, &given.dry);
    case TOP_K:
        return lsv_chain_add_top_k(chain, s->k);
    case TOP_K_WITH_TIES:
        return lsv_chain_add_top_k_with_ties(chain, s->k);
    case TOP_P:
        return lsv_chain_add_top_p(chain, s->p, s->min_keep);
    case MIN_P:
        return lsv_chain_add_min_p(chain, s->p, s->min_keep);
    case TYPICAL_P:
        return lsv_chain_add_typical_p(chain, s->p, s->min_keep);
    case TYPICAL_P_WITH_TIES:
        return lsv_chain_add_typical_p_with_ties(chain, s->p, s->min_keep);
    case TOP_N_SIGMA:
        return lsv_chain_add_top_n_sigma(chain, s->sigmas);
    case EPSILON_CUTOFF:
        return lsv_chain_add_epsilon_cutoff(chain, s->p);
    case ETA_CUTOFF:
        return lsv_chain_add_eta_cutoff(chain, s->p);
    case XTC:
        return lsv_chain_add_xtc(chain, &given.xtc);
    case TEMPERATURE:
        return lsv_chain_add_temperature(chain, s->temperature);
    case DYNAMIC_TEMPERATURE:
        return lsv_chain_add_dynamic_temperature(chain, s->temperature, s->range, s->exponent);
    case CALLBACK:
        return lsv_chain_add_callback(chain, meddle, NULL);
    case DRAW:
        return lsv_chain_add_draw(chain);
    case GREEDY:
        return lsv_chain_add_greedy(chain);
    case MIROSTAT_V1:
        return lsv_chain_add_mirostat_v1(chain, s->tau, s->eta);
    case MIROSTAT_V2:
        return lsv_chain_add_mirostat_v2(chain, s->tau, s->eta);
    default:
        return lsv_chain_add_adaptive_p(chain, s->target, s->decay);
    }
}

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
