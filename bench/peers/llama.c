#include <llama.h>
#include <stdlib.h>

#include "common/llama_versions.h"
#include "peers.h"

typedef struct peer {
    struct llama_sampler *chain;
    llama_token_data *candidates;
    int32_t n_vocab;
    token_list history;
} peer;

static struct llama_sampler *init_biases(const stage *given, int32_t n_vocab) {
    const stage s = stage_for(*given, n_vocab);
    llama_logit_bias *pairs = NEW_ARRAY(llama_logit_bias, s.n_items);
    for (size_t i = 0; i < s.n_items; i++)
        pairs[i] = (llama_logit_bias){s.more_tokens[i], s.more_biases[i]};
    struct llama_sampler *made = llama_sampler_init_logit_bias(n_vocab, (int32_t)s.n_items, pairs);
    free(pairs);
    stage_free(&s);
    return made;
}

static struct llama_sampler *init_stage(const stage *s, const workload *work) {
    /* Its penalties do not take -1 for all history. */
    const int32_t window = s->window < 0 ? (int32_t)work->n_history : s->window;
    switch (s->kind) {
    case LOGIT_BIAS:
        return init_biases(s, work->n_vocab);
    case PENALTIES:
        return init_llama_penalties(work->n_vocab, window, s->repeat, s->frequency, s->presence);
    case DRY: /* it reads the vocabulary only for breakers */
        return init_llama_dry(NULL, s->multiplier, s->base, s->allowed_length, window, NULL, 0);
    case TOP_N_SIGMA:
        return llama_sampler_init_top_n_sigma(s->sigmas);
    case TOP_K:
    case TOP_K_WITH_TIES:
        return llama_sampler_init_top_k(s->k);
    case TYPICAL_P:
        return llama_sampler_init_typical(s->p, 0);
    case TOP_P:
        return llama_sampler_init_top_p(s->p, 0);
    case MIN_P:
        return llama_sampler_init_min_p(s->p, 0);
    case XTC:
        return llama_sampler_init_xtc(s->p, s->threshold, 0, SEED);
    case TEMPERATURE:
        return llama_sampler_init_temp(s->temperature);
    case DYNAMIC_TEMPERATURE:
        return llama_sampler_init_temp_ext(s->temperature, s->range, s->exponent);
    case GREEDY:
        return llama_sampler_init_greedy();
    case MIROSTAT_V1:
        return llama_sampler_init_mirostat(work->n_vocab, SEED, s->tau, s->eta, 100);
    case MIROSTAT_V2:
        return llama_sampler_init_mirostat_v2(SEED, s->tau, s->eta);
    case ADAPTIVE_P:
        return llama_sampler_init_adaptive_p(s->target, s->decay, SEED);
    case DRAW:
        return llama_sampler_init_dist(SEED);
    default:
        die("llama.cpp has no sampler for a stage of %s", work->settings->name);
    }
}

/* Returns whether the last stage selects a token. */
static bool add_stages(const peer *self, const workload *work) {
    const recipe *plan = &work->settings->plan;
    bool selects = false;
    for (size_t i = 0; i < plan->n_stages; i++) {
        stage s = plan->stages[i];
        /* Its greedy sampler is much faster than its temperature 0 and a draw. */
        if (s.kind == TEMPERATURE && s.temperature == 0)
            s.kind = GREEDY;
        llama_sampler_chain_add(self->chain, init_stage(&s, work));
        selects = s.kind >= DRAW;
    }
    return selects;
}

static peer *new_peer(const workload *work) {
    struct llama_sampler_chain_params params = llama_sampler_chain_default_params();
    params.no_perf = true;
    peer *self = NEW_ARRAY(peer, 1);
    *self = (peer){llama_sampler_chain_init(params), NEW_ARRAY(llama_token_data, work->n_vocab),
                   work->n_vocab, history_of(work)};
    return self;
}

static void close_peer(void *opened) {
    peer *self = opened;
    llama_sampler_free(self->chain);
    free(self->candidates);
    free(self->history.ids);
    free(self);
}

static void restart(void *opened) {
    const peer *self = opened;
    llama_sampler_reset(self->chain);
    for (size_t i = 0; i < self->history.n; i++)
        llama_sampler_accept(self->chain, self->history.ids[i]);
}

static llama_token_data_array fill_and_apply(const peer *self, const float *row) {
    llama_token_data *candidates = self->candidates;
    const int32_t n_vocab = self->n_vocab;
    for (llama_token token = 0; token < n_vocab; token++)
        candidates[token] = (llama_token_data){token, row[token], 0};
    llama_token_data_array array = {candidates, (size_t)n_vocab, -1, false};
    llama_sampler_apply(self->chain, &array);
    return array;
}

static void run_stages(void *self, void *row) {
    fill_and_apply(self, row);
}

static void run_chain(void *opened, void *row) {
    const peer *self = opened;
    const llama_token_data_array array = fill_and_apply(self, row);
    if (array.selected < 0 || (size_t)array.selected >= array.size)
        die("llama.cpp selected no token");
    llama_sampler_accept(self->chain, array.data[array.selected].id);
}

sampler llama_open_chain(const workload *work) {
    peer *self = new_peer(work);
    if (!add_stages(self, work))
        llama_sampler_chain_add(self->chain, llama_sampler_init_dist(SEED));
    return (sampler){{.self = self, .restart = restart, .run = run_chain}, close_peer};
}

sampler llama_open_stages(const workload *work) {
    peer *self = new_peer(work);
    add_stages(self, work);
    return (sampler){{.self = self, .restart = restart, .run = run_stages}, close_peer};
}
