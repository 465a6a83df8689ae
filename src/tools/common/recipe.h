/* Stages as plain data. One description builds a chain, calls the stage functions on a whole row,
 * and configures a peer, for the tests and the benchmark alike. */
#ifndef LSV_TOOLS_COMMON_RECIPE_H
#define LSV_TOOLS_COMMON_RECIPE_H

#include <logitsieve/chain.h>

/* A ROW is a stage whose function and add call take the same arguments, from the stage `s`.
 * recipe.c writes out the two calls of an OWN_ROW. Tests pick kinds by ranges of this order. */
/* clang-format off */
#define STAGE_KINDS(ROW, OWN_ROW)                                                                  \
    OWN_ROW(LOGIT_BIAS)                                                                            \
    ROW(BAN, ban, s->tokens, s->n_items)                                                           \
    ROW(ALLOW, allow, s->tokens, s->n_items)                                                       \
    OWN_ROW(BAN_FIRST)                                                                             \
    OWN_ROW(SEQUENCE_BIAS)                                                                         \
    OWN_ROW(BAN_SEQUENCES)                                                                         \
    OWN_ROW(NO_REPEAT_NGRAM)                                                                       \
    ROW(IGNORE_EOS, ignore_eos, s->tokens, s->n_items)                                             \
    OWN_ROW(MIN_TOKENS)                                                                            \
    OWN_ROW(MIN_LENGTH)                                                                            \
    OWN_ROW(END_BIAS)                                                                              \
    OWN_ROW(FORCE_AT)                                                                              \
    OWN_ROW(PENALTIES)                                                                             \
    OWN_ROW(DRY)                                                                                   \
    ROW(TOP_K, top_k, s->k)                                                                        \
    ROW(TOP_K_WITH_TIES, top_k_with_ties, s->k)                                                    \
    ROW(TOP_P, top_p, s->p, s->min_keep)                                                           \
    ROW(MIN_P, min_p, s->p, s->min_keep)                                                           \
    ROW(TOP_A, top_a, s->p, s->min_keep)                                                           \
    ROW(TYPICAL_P, typical_p, s->p, s->min_keep)                                                   \
    ROW(TYPICAL_P_WITH_TIES, typical_p_with_ties, s->p, s->min_keep)                               \
    ROW(TOP_N_SIGMA, top_n_sigma, s->sigmas)                                                       \
    ROW(EPSILON_CUTOFF, epsilon_cutoff, s->p)                                                      \
    ROW(ETA_CUTOFF, eta_cutoff, s->p)                                                              \
    ROW(TAIL_FREE, tail_free, s->p, s->min_keep)                                                   \
    ROW(TOP_H, top_h, s->p)                                                                        \
    OWN_ROW(XTC)                                                                                   \
    OWN_ROW(INFILL)                                                                                \
    ROW(TEMPERATURE, temperature, s->temperature)                                                  \
    ROW(DYNAMIC_TEMPERATURE, dynamic_temperature, s->temperature, s->range, s->exponent)           \
    ROW(SMOOTHING, smoothing, s->factor, s->curve)                                                 \
    OWN_ROW(CALLBACK)                                                                              \
    OWN_ROW(DRAW) /* the selecting stages start here */                                            \
    OWN_ROW(GREEDY)                                                                                \
    OWN_ROW(MIROSTAT_V1)                                                                           \
    OWN_ROW(MIROSTAT_V2)                                                                           \
    OWN_ROW(ADAPTIVE_P)

#define KIND_OF_ROW(kind, ...) kind,
#define KIND_OF_OWN_ROW(kind) kind,
typedef enum stage_kind {
    STAGE_KINDS(KIND_OF_ROW, KIND_OF_OWN_ROW)
    N_STAGE_KINDS
} stage_kind;
/* clang-format on */

enum {
    MOST_ITEMS = 12,
    LONGEST_SEQUENCE = 3,
    MOST_STAGES = 8
};

/* Each kind uses at most one name from each union. */
typedef struct stage {
    stage_kind kind;
    union {
        float p, sigmas, temperature, repeat, multiplier, tau, target, factor;
    };
    union {
        float threshold, range, frequency, base, eta, decay, curve;
    };
    union {
        float exponent, presence;
    };
    union {
        int32_t k, min_keep, minimum, ngram_size, allowed_length, per_occurrence, start, length;
    };
    int32_t window;
    int32_t skip_prompt;
    size_t n_items; /* tokens, or sequences if `lengths` is set */
    lsv_token tokens[MOST_ITEMS * LONGEST_SEQUENCE];
    size_t lengths[MOST_ITEMS];
    float biases[MOST_ITEMS];
    const lsv_token *more_tokens; /* null, or a LOGIT_BIAS's lists that are too long for those */
    const float *more_biases;
} stage;

/* As in STAGE(TOP_P, .p = 0.5f). */
#define STAGE(...) ((stage){.kind = __VA_ARGS__})

typedef struct recipe {
    size_t n_stages;
    stage stages[MOST_STAGES];
} recipe;

/* An initialiser, as in RECIPE({TOP_K, .k = 40}, {MIN_P, .p = 0.05f}). */
/* clang-format off */
#define RECIPE(...) {sizeof((stage[]){__VA_ARGS__}) / sizeof(stage), {__VA_ARGS__}}
/* clang-format on */

lsv_status stage_add(lsv_chain *chain, const stage *s);

/* All that a stage function takes besides its parameters and the row, and what it gives back. */
typedef struct step {
    const lsv_token *history;
    size_t n_history;
    size_t n_prompt;
    uint64_t noise;
    uint32_t n_coins; /* tossed so far */
    double mu;
    double average[2];
    lsv_token token;
} step;

/* Gives a Mirostat or adaptive-p stage its starting state. */
void step_start(step *at, const stage *s);

lsv_status stage_apply(lsv_workspace *work, const stage *s, float *row, int32_t n, step *at);

#endif
