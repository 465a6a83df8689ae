#include "support/model.h"
#include "support/parameters.h"

static lsv_status apply_callback(float *row, int32_t n, const step *at) {
    float *edited = memcpy(NEW_ARRAY(float, (size_t)n), row, (size_t)n * sizeof *row);
    meddle(NULL, edited, n, at->history, at->n_history, at->n_prompt);
    for (int32_t t = 0; t < n; t++)
        if (row[t] != ABSENT)
            row[t] = edited[t];
    free(edited);
    return LSV_OK;
}

static lsv_status apply_xtc(lsv_workspace *work, float *row, int32_t n, const lsv_xtc_params *xtc,
                            step *at) {
    const double coin = lsv_coin(at->noise, at->n_coins);
    if (xtc->probability >= FLT_MIN && xtc->threshold <= 0.5f)
        at->n_coins++;
    return lsv_xtc(work, row, n, xtc, coin);
}

/* Also removes the losers, so that the row is what the token was drawn from. */
static lsv_status apply_greedy(lsv_workspace *work, float *row, int32_t n, step *at) {
    const lsv_status status = lsv_greedy(work, row, n, &at->token);
    return status == LSV_OK ? lsv_allow(work, row, n, &at->token, 1) : status;
}

lsv_status stage_apply(lsv_workspace *work, const stage *s, float *row, int32_t n, step *at) {
    const parameters given = parameters_of(s);
    const size_t n_generated = at->n_history - at->n_prompt;
    switch (s->kind) {
    case LOGIT_BIAS:
        return lsv_logit_bias(work, row, n, s->tokens, s->biases, s->n_items);
    case BAN:
        return lsv_ban(work, row, n, s->tokens, s->n_items);
    case ALLOW:
        return lsv_allow(work, row, n, s->tokens, s->n_items);
    case BAN_FIRST:
        return lsv_ban_first(work, row, n, s->tokens, s->n_items, n_generated);
    case SEQUENCE_BIAS:
        return lsv_sequence_bias(work, row, n, s->tokens, given.lengths, s->biases, s->n_items,
                                 at->history, at->n_history);
    case BAN_SEQUENCES:
        return lsv_ban_sequences(work, row, n, s->tokens, given.lengths, s->n_items, at->history,
                                 at->n_history);
    case NO_REPEAT_NGRAM:
        return lsv_no_repeat_ngram(work, row, n, s->ngram_size, at->history, at->n_history);
    case IGNORE_EOS:
        return lsv_ignore_eos(work, row, n, s->tokens, s->n_items);
    case MIN_TOKENS:
        return lsv_min_tokens(work, row, n, s->minimum, s->tokens, s->n_items, n_generated);
    case MIN_LENGTH:
        return lsv_min_tokens(work, row, n, s->minimum, s->tokens, s->n_items, at->n_history);
    case PENALTIES:
        return lsv_penalties(work, row, n, &given.penalties, at->history, at->n_history,
                             at->n_prompt);
    case DRY:
        return lsv_dry(work, row, n, &given.dry, at->history, at->n_history, at->n_prompt);
    case TOP_K:
        return lsv_top_k(work, row, n, s->k);
    case TOP_K_WITH_TIES:
        return lsv_top_k_with_ties(work, row, n, s->k);
    case TOP_P:
        return lsv_top_p(work, row, n, s->p, s->min_keep);
    case MIN_P:
        return lsv_min_p(work, row, n, s->p, s->min_keep);
    case TYPICAL_P:
        return lsv_typical_p(work, row, n, s->p, s->min_keep);
    case TYPICAL_P_WITH_TIES:
        return lsv_typical_p_with_ties(work, row, n, s->p, s->min_keep);
    case TOP_N_SIGMA:
        return lsv_top_n_sigma(work, row, n, s->sigmas);
    case EPSILON_CUTOFF:
        return lsv_epsilon_cutoff(work, row, n, s->p);
    case ETA_CUTOFF:
        return lsv_eta_cutoff(work, row, n, s->p);
    case XTC:
        return apply_xtc(work, row, n, &given.xtc, at);
    case TEMPERATURE:
        return lsv_temperature(work, row, n, s->temperature);
    case DYNAMIC_TEMPERATURE:
        return lsv_dynamic_temperature(work, row, n, s->temperature, s->range, s->exponent);
    case CALLBACK:
        return apply_callback(row, n, at);
    case DRAW:
        return lsv_draw(work, row, n, at->noise, &at->token);
    case GREEDY:
        return apply_greedy(work, row, n, at);
    case MIROSTAT_V1:
        return lsv_mirostat_v1(work, row, n, s->tau, s->eta, &at->mu, at->noise, &at->token);
    case MIROSTAT_V2:
        return lsv_mirostat_v2(work, row, n, s->tau, s->eta, &at->mu, at->noise, &at->token);
    default:
        return lsv_adaptive_p(work, row, n, s->target, s->decay, at->average, at->noise,
                              &at->token);
    }
}

void step_start(step *at, const stage *s) {
    if (s->kind == MIROSTAT_V1 || s->kind == MIROSTAT_V2)
        at->mu = 2.0 * s->tau;
    if (s->kind == ADAPTIVE_P) {
        at->average[0] = s->target / (1.0 - s->decay);
        at->average[1] = 1.0 / (1.0 - s->decay);
    }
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
        const lsv_status status = stage_apply(m->work, s, m->logits, m->n_vocab, &at);
        if (status != LSV_OK)
            return status;
    }
    assert_ok(lsv_softmax(m->work, memcpy(m->probs, m->logits, bytes), m->n_vocab));
    assert_true(at.n_history < LONGEST_MODEL_HISTORY);
    m->history[at.n_history++] = *out = at.token;
    m->state = at;
    return LSV_OK;
}
