#include "recipe.h"

#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"

/* Stages are in llama.cpp's order. */
const recipe scenarios[N_SCENARIOS] = {
    {"greedy", 1.3, {{TEMPERATURE, .a = 0}}},
    {"default",
     1.6,
     {{TOP_K, .count = 40}, {TOP_P, .a = 0.95f}, {MIN_P, .a = 0.05f}, {TEMPERATURE, .a = 0.8f}}},
    {"penalised",
     2,
     {{PENALTIES, 64, 1.1f, 0.1f, 0.1f},
      {TOP_K, .count = 40},
      {TOP_P, .a = 0.95f},
      {MIN_P, .a = 0.05f},
      {TEMPERATURE, .a = 0.8f}}},
    {"min-p", 1.4, {{MIN_P, .a = 0.05f}, {TEMPERATURE, .a = 0.8f}}},
    {"creative",
     2,
     {{DRY, .count = 4096, .a = 0.8f}, {MIN_P, .a = 0.05f}, {XTC, .a = 0.5f, .b = 0.1f}}},
    {"plain", 1.8, {{.kind = END_OF_STAGES}}},
    {"sigma", 2.5, {{TOP_N_SIGMA, .a = 1}, {TEMPERATURE, .a = 1.5f}}},
    {"top-p", 2.5, {{TOP_P, .a = 0.95f}, {TEMPERATURE, .a = 0.8f}}},
    {"mirostat", 12, {{MIROSTAT_V2, .a = 5, .b = 0.1f}}},
    {"typical", 15, {{TYPICAL_P, .a = 0.9f}}},
};

const recipe *scenario_named(const char *name) {
    for (size_t i = 0; i < N_SCENARIOS; i++)
        if (strcmp(scenarios[i].name, name) == 0)
            return &scenarios[i];
    die("there is no scenario named %s", name);
}

lsv_penalties_params penalties_of(const stage_spec *stage) {
    lsv_penalties_params params = LSV_PENALTIES_PARAMS_INIT;
    params.window = stage->count;
    params.repeat = stage->a;
    params.frequency = stage->b;
    params.presence = stage->c;
    return params;
}

lsv_dry_params dry_of(const stage_spec *stage) {
    lsv_dry_params params = LSV_DRY_PARAMS_INIT;
    params.window = stage->count;
    params.multiplier = stage->a;
    return params;
}

lsv_xtc_params xtc_of(const stage_spec *stage) {
    lsv_xtc_params params = LSV_XTC_PARAMS_INIT;
    params.probability = stage->a;
    params.threshold = stage->b;
    return params;
}

bias_list biases_of(const stage_spec *stage, int32_t n_vocab) {
    const bias_list list = {NEW_ARRAY(lsv_token, stage->count), NEW_ARRAY(float, stage->count)};
    for (int32_t i = 0; i < stage->count; i++) {
        list.tokens[i] = (lsv_token)((int64_t)i * n_vocab / stage->count);
        list.biases[i] = (float)(i * 7 % 40) / 10 - 1.95f;
    }
    return list;
}

void bias_list_free(bias_list *list) {
    free(list->tokens);
    free(list->biases);
}

static lsv_status add_biases(lsv_chain *chain, const stage_spec *stage) {
    bias_list list = biases_of(stage, lsv_chain_n_vocab(chain));
    const lsv_status status =
        lsv_chain_add_logit_bias(chain, list.tokens, list.biases, (size_t)stage->count);
    bias_list_free(&list);
    return status;
}

static lsv_status add_stage(lsv_chain *chain, const stage_spec *stage) {
    const lsv_penalties_params penalties = penalties_of(stage);
    const lsv_dry_params dry = dry_of(stage);
    const lsv_xtc_params xtc = xtc_of(stage);
    switch (stage->kind) {
    case LOGIT_BIAS:
        return add_biases(chain, stage);
    case PENALTIES:
        return lsv_chain_add_penalties(chain, &penalties);
    case DRY:
        return lsv_chain_add_dry(chain, &dry);
    case TOP_N_SIGMA:
        return lsv_chain_add_top_n_sigma(chain, stage->a);
    case TOP_K:
        return lsv_chain_add_top_k(chain, stage->count);
    case TOP_K_WITH_TIES:
        return lsv_chain_add_top_k_with_ties(chain, stage->count);
    case TYPICAL_P:
        return lsv_chain_add_typical_p(chain, stage->a, 0);
    case TOP_P:
        return lsv_chain_add_top_p(chain, stage->a, 0);
    case MIN_P:
        return lsv_chain_add_min_p(chain, stage->a, 0);
    case XTC:
        return lsv_chain_add_xtc(chain, &xtc);
    case TEMPERATURE:
        return lsv_chain_add_temperature(chain, stage->a);
    case DYNAMIC_TEMPERATURE:
        return lsv_chain_add_dynamic_temperature(chain, stage->a, stage->b, stage->c);
    case GREEDY:
        return lsv_chain_add_greedy(chain);
    case MIROSTAT_V1:
        return lsv_chain_add_mirostat_v1(chain, stage->a, stage->b);
    case MIROSTAT_V2:
        return lsv_chain_add_mirostat_v2(chain, stage->a, stage->b);
    case ADAPTIVE_P:
        return lsv_chain_add_adaptive_p(chain, stage->a, stage->b);
    case DRAW:
    case END_OF_STAGES:
        break;
    }
    return lsv_chain_add_draw(chain);
}

lsv_chain *chain_of(const recipe *settings, int32_t n_vocab, const char *kernels) {
    lsv_chain *chain;
    must(lsv_chain_new(n_vocab, &chain));
    chain_must(chain, lsv_chain_set_kernels(chain, kernels));
    chain_must(chain, lsv_chain_seed(chain, SEED, 0));
    for (const stage_spec *stage = settings->stages; stage->kind != END_OF_STAGES; stage++)
        chain_must(chain, add_stage(chain, stage));
    return chain;
}
