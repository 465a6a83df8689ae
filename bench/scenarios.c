#include "scenarios.h"

#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"

/* Stages are in llama.cpp's order. */
const scenario scenarios[N_SCENARIOS] = {
    {"greedy", 1.3, RECIPE({TEMPERATURE, .temperature = 0})},
    {"default", 1.4, RECIPE(DEFAULTS)},
    {"penalised", 1.7, RECIPE(PENALTIES_OVER(64), DEFAULTS)},
    {"history", 2.2, RECIPE(PENALTIES_OVER(-1), DEFAULTS)},
    {"min-p", 1.4, RECIPE({MIN_P, .p = 0.05f}, {TEMPERATURE, .temperature = 0.8f})},
    {"creative", 2,
     RECIPE(DRY_OVER(4096), {MIN_P, .p = 0.05f}, {XTC, .p = 0.5f, .threshold = 0.1f})},
    {"plain", 1.8, {0}},
    {"sigma", 2.5, RECIPE({TOP_N_SIGMA, .sigmas = 1}, {TEMPERATURE, .temperature = 1.5f})},
    {"top-p", 1.6, RECIPE({TOP_P, .p = 0.95f}, {TEMPERATURE, .temperature = 0.8f})},
    {"nucleus", 2.2, RECIPE({TOP_P, .p = 0.9f})},
    {"xtc", 2.5, RECIPE({XTC, .p = 0.5f, .threshold = 0.1f})},
    {"dynatemp", 3, RECIPE({DYNAMIC_TEMPERATURE, .temperature = 1, .range = 0.5f, .exponent = 1})},
    {"typical", 3.2, RECIPE({TYPICAL_P, .p = 0.9f})},
    {"eta", 2.5, RECIPE({ETA_CUTOFF, .p = 0.0009f})},
    {"mirostat", 7.6, RECIPE({MIROSTAT_V2, .tau = 5, .eta = 0.1f})},
};

const scenario *scenario_named(const char *name) {
    for (size_t i = 0; i < N_SCENARIOS; i++)
        if (strcmp(scenarios[i].name, name) == 0)
            return &scenarios[i];
    die("there is no scenario named %s", name);
}

stage stage_for(stage s, int32_t n_vocab) {
    if (s.kind != LOGIT_BIAS)
        return s;
    lsv_token *tokens = NEW_ARRAY(lsv_token, s.n_items);
    float *biases = NEW_ARRAY(float, s.n_items);
    for (size_t i = 0; i < s.n_items; i++) {
        tokens[i] = (lsv_token)((uint64_t)i * (uint64_t)n_vocab / s.n_items);
        biases[i] = (float)(i * 7 % 40) / 10 - 1.95f;
    }
    s.more_tokens = tokens;
    s.more_biases = biases;
    return s;
}

void stage_free(const stage *s) {
    free((void *)s->more_tokens);
    free((void *)s->more_biases);
}

lsv_chain *chain_of(const scenario *settings, int32_t n_vocab, const char *kernels) {
    lsv_chain *chain;
    must(lsv_chain_new(n_vocab, &chain));
    chain_must(chain, lsv_chain_set_kernels(chain, kernels));
    chain_must(chain, lsv_chain_seed(chain, SEED, 0));
    for (size_t i = 0; i < settings->plan.n_stages; i++) {
        const stage s = stage_for(settings->plan.stages[i], n_vocab);
        chain_must(chain, stage_add(chain, &s));
        stage_free(&s);
    }
    return chain;
}
