#include "support/model.h"

lsv_status stage_leave(lsv_workspace *work, const stage *s, float *row, int32_t n, step *at) {
    const lsv_status status = stage_apply(work, s, row, n, at);
    return status == LSV_OK && s->kind == GREEDY ? lsv_allow(work, row, n, &at->token, 1) : status;
}

void model_init(model *m, const recipe *plan, int32_t n_vocab) {
    *m = (model){.plan = plan, .n_vocab = n_vocab, .state.history = m->history};
    assert_ok(lsv_workspace_new(n_vocab, &m->work));
    m->logits = NEW_ARRAY(float, (size_t)n_vocab);
    m->probs = NEW_ARRAY(float, (size_t)n_vocab);
    for (size_t i = 0; i < plan->n_stages; i++)
        step_start(&m->state, &plan->stages[i]);
}

void model_free(model *m) {
    lsv_workspace_free(m->work);
    free(m->logits);
    free(m->probs);
}

void model_begin(model *m, lsv_chain *chain, rng *r) {
    m->seed = rng_next(r);
    m->stream = (uint64_t)rng_below(r, 3);
    m->state.n_prompt = rng_chance(r, 0.2) ? 0 : (size_t)rng_below(r, 200);
    m->state.n_history = m->state.n_prompt + (rng_chance(r, 0.4) ? 0 : (size_t)rng_below(r, 30));
    random_history(r, m->n_vocab, m->history, m->state.n_history);

    assert_ok(lsv_chain_seed(chain, m->seed, m->stream));
    assert_ok(lsv_chain_prompt(chain, m->history, m->state.n_prompt));
    for (size_t i = m->state.n_prompt; i < m->state.n_history; i++)
        assert_ok(lsv_chain_accept(chain, m->history[i]));
}

lsv_status model_next(model *m, const float *row, lsv_token *out) {
    const size_t bytes = (size_t)m->n_vocab * sizeof *row;
    step at = m->state;
    at.noise = lsv_noise(m->seed, m->stream, at.n_history);
    at.n_coins = 0;
    at.token = -1;
    memcpy(m->logits, row, bytes);
    for (size_t i = 0; at.token < 0; i++) {
        const stage *s = i < m->plan->n_stages ? &m->plan->stages[i] : &STAGE(DRAW);
        const lsv_status status = stage_leave(m->work, s, m->logits, m->n_vocab, &at);
        if (status != LSV_OK)
            return status;
    }
    assert_ok(lsv_softmax(m->work, memcpy(m->probs, m->logits, bytes), m->n_vocab));
    assert_true(at.n_history < LONGEST_MODEL_HISTORY);
    m->history[at.n_history++] = *out = at.token;
    m->state = at;
    return LSV_OK;
}
