/* Chains made from recipes, and the model that defines what they must give: the stage functions,
 * applied to the whole row. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "common/recipe.h"
#include "support/support.h"

#define ABSENT (-INFINITY)

enum {
    LONGEST_MODEL_HISTORY = 512
};

/* As in STAGE(BAN, LISTING(1, 2)). */
#define LISTING(...) .tokens = {__VA_ARGS__}, .n_items = COUNT(TOKENS(__VA_ARGS__))

/* ---- As a chain ---- */

void add_stages(lsv_chain *chain, const stage *stages, size_t n_stages);
void replace_stages(lsv_chain *chain, const stage *stages, size_t n_stages);
lsv_chain *chain_of(int32_t n_vocab, const stage *stages, size_t n_stages);

#define STAGES_N(...) ((stage[]){__VA_ARGS__}), COUNT(((stage[]){__VA_ARGS__}))
#define CHAIN(n_vocab, ...) chain_of(n_vocab, STAGES_N(__VA_ARGS__))

/* llama.cpp's defaults, and the penalties that people usually put before them. */
#define DEFAULT_STAGES                                                                             \
    STAGE(TOP_K, .k = 40), STAGE(TOP_P, .p = 0.95f), STAGE(MIN_P, .p = 0.05f),                     \
        STAGE(TEMPERATURE, .temperature = 0.8f)
#define USUAL_PENALTIES                                                                            \
    STAGE(PENALTIES, .repeat = 1.1f, .frequency = 0.1f, .presence = 0.1f, .window = 64)

/* The names of the kernel sets that this CPU runs, scalar first. */
size_t kernel_sets(const char *names[4]);

lsv_token sample_token(lsv_chain *chain, const float *row);
lsv_token next_token(lsv_chain *chain, const float *row);
void next_tokens(lsv_chain *chain, const float *row, lsv_token *tokens, size_t n);
size_t history_length(const lsv_chain *chain);

/* For a vocabulary of as many tokens as there are expected values. */
#define assert_probs(chain, row, ...)                                                              \
    check_probs(chain, row, FLOATS_N(__VA_ARGS__), __FILE__, __LINE__)
void check_probs(lsv_chain *chain, const float *row, const float *expected, size_t n,
                 const char *file, int line);

/* A chain's saved state, which shows whether a call changed anything. */
typedef struct snapshot {
    unsigned char *bytes;
    size_t size;
} snapshot;

snapshot snapshot_of(lsv_chain *chain);
bool chain_matches(lsv_chain *chain, snapshot before);

/* ---- As stage functions ---- */

/* stage_apply, but greedy too leaves in the row only what its token was drawn from. */
lsv_status stage_leave(lsv_workspace *work, const stage *s, float *row, int32_t n, step *at);

typedef struct model {
    const recipe *plan;
    lsv_workspace *work;
    int32_t n_vocab;
    uint64_t seed;
    uint64_t stream;
    lsv_token history[LONGEST_MODEL_HISTORY];
    step state;
    float *logits; /* what the last token was drawn from */
    float *probs;
} model;

void model_init(model *m, const recipe *plan, int32_t n_vocab);
void model_free(model *m);

/* Gives the model and the chain the same random seed, stream, prompt and output so far. */
void model_begin(model *m, lsv_chain *chain, rng *r);
lsv_status model_next(model *m, const float *row, lsv_token *out);

/* ---- Random stages and rows ---- */

/* Often one of a few ids that rows favour, so that lists and histories meet likely tokens. */
lsv_token random_token(rng *r, int32_t n_vocab);

/* With plenty of repeated runs. */
void random_history(rng *r, int32_t n_vocab, lsv_token *history, size_t n);

/* `extreme` adds values that overflow, underflow or create ties. */
stage random_stage(rng *r, stage_kind kind, int32_t n_vocab, bool extreme);
recipe random_recipe(rng *r, int32_t n_vocab, bool extreme);

/* Mostly bans and stages that yield to them, which on a few tokens often leave one or none. */
recipe random_bans(rng *r, int32_t n_vocab);

void print_recipe(const recipe *plan);

typedef enum row_shape {
    ROW_REAL_LIKE,
    ROW_FLAT,
    ROW_ONE_PEAK, /* over a flat floor that holds much of the mass */
    ROW_ALL_EQUAL,
    ROW_ASCENDING,
    ROW_DESCENDING,
    ROW_FEW_VALUES,
    ROW_BF16,
    ROW_ADJACENT_FLOATS, /* distinct until a temperature or a bias rounds them together */
    ROW_MOSTLY_ABSENT,
    ROW_MOSTLY_MASKED, /* by -1e9 or -FLT_MAX */
    ROW_HUGE,
    ROW_BIG_MEAN,
    ROW_AROUND_ZERO, /* both zeros, and subnormals */
    N_ROW_SHAPES
} row_shape;

/* At least one token is present. */
void random_row(rng *r, row_shape shape, float *row, int32_t n);

/* Real-like, and no two logits are close. */
void distinct_row(rng *r, float *row, int32_t n);

/* From 1 to `largest`: mostly small, and often at the edge of a block of 64. */
int32_t random_size(rng *r, int32_t largest);

/* The ids from the greatest logit down, the lower id first on a tie. To be freed. */
lsv_token *ranked_ids(const float *row, int32_t n);

/* Calls `visit` on the demo's real rows, and then on the shared ones or else skips the rest. */
void for_each_shared_row(void (*visit)(const float *row, int32_t n, void *user), void *user);

/* ---- Plain arithmetic in double ---- */

/* The log-softmax, to be freed. */
double *plain_logprobs(const float *row, int32_t n);
double plain_entropy(const double *logprobs, int32_t n);
double plain_deviation(const float *row, int32_t n);

#endif
