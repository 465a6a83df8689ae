/* Sampler settings, written once so that logitsieve and llama.cpp are given the same ones. */
#ifndef BENCH_RECIPE_H
#define BENCH_RECIPE_H

#include <logitsieve/chain.h>

/* The comments name a stage_spec's count, a, b and c. */
typedef enum stage_kind {
    END_OF_STAGES,
    LOGIT_BIAS,          /* how many tokens */
    PENALTIES,           /* window; repeat, frequency, presence */
    DRY,                 /* window; multiplier */
    TOP_N_SIGMA,         /* sigmas */
    TOP_K,               /* k */
    TOP_K_WITH_TIES,     /* k */
    TYPICAL_P,           /* p */
    TOP_P,               /* p */
    MIN_P,               /* p */
    XTC,                 /* probability, threshold */
    TEMPERATURE,         /* temperature */
    DYNAMIC_TEMPERATURE, /* temperature, range, exponent */
    /* The rest select a token. */
    GREEDY,
    DRAW,
    MIROSTAT_V1, /* tau, eta */
    MIROSTAT_V2, /* tau, eta */
    ADAPTIVE_P   /* target, decay */
} stage_kind;

typedef struct stage_spec {
    stage_kind kind;
    int32_t count;
    float a, b, c;
} stage_spec;

typedef struct recipe {
    const char *name;
    double target; /* in R, or 0 for none */
    stage_spec stages[8];
} recipe;

enum {
    N_SCENARIOS = 10,
    SEED = 1
};

extern const recipe scenarios[N_SCENARIOS];
const recipe *scenario_named(const char *name);

lsv_penalties_params penalties_of(const stage_spec *stage);
lsv_dry_params dry_of(const stage_spec *stage);
lsv_xtc_params xtc_of(const stage_spec *stage);

/* A LOGIT_BIAS stage's tokens, spread over the vocabulary, and biases from -2 to 2. */
typedef struct bias_list {
    lsv_token *tokens;
    float *biases;
} bias_list;

bias_list biases_of(const stage_spec *stage, int32_t n_vocab);
void bias_list_free(bias_list *list);

/* A seeded chain with the recipe's stages. */
lsv_chain *chain_of(const recipe *settings, int32_t n_vocab, const char *kernels);

#endif
