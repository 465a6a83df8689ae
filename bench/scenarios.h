/* Sampler settings, written once so that logitsieve and llama.cpp are given the same ones. */
#ifndef BENCH_SCENARIOS_H
#define BENCH_SCENARIOS_H

#include "common/recipe.h"

typedef struct scenario {
    const char *name;
    double target; /* in R, or 0 for none */
    recipe plan;
} scenario;

/* For a RECIPE. */
/* clang-format off */
#define DEFAULTS {TOP_K, .k = 40}, {TOP_P, .p = 0.95f}, {MIN_P, .p = 0.05f}, {TEMPERATURE, .temperature = 0.8f}
#define PENALTIES_OVER(n) {PENALTIES, .repeat = 1.1f, .frequency = 0.1f, .presence = 0.1f, .window = (n)}
#define DRY_OVER(n) {DRY, .multiplier = 0.8f, .base = 1.75f, .allowed_length = 2, .window = (n)}
/* clang-format on */

enum {
    N_SCENARIOS = 15,
    SEED = 1
};

extern const scenario scenarios[N_SCENARIOS];
const scenario *scenario_named(const char *name);

/* Gives a LOGIT_BIAS stage its tokens, spread over the vocabulary, and biases from -2 to 2. Any
 * other stage stays as it is. Release it with stage_free. */
stage stage_for(stage s, int32_t n_vocab);
void stage_free(const stage *s);

/* A seeded chain with the scenario's stages. */
lsv_chain *chain_of(const scenario *settings, int32_t n_vocab, const char *kernels);

#endif
