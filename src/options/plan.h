/* Which stages a set of options runs, and why the others do not. The chain is built from the plan
 * and the notes are read from it, so that the two cannot disagree. */
#ifndef LSV_OPTIONS_PLAN_H
#define LSV_OPTIONS_PLAN_H

#include "options/order.h"
#include "options/store.h"

typedef enum lsv_fate {
    FATE_RUNS,
    FATE_OFF,         /* by its own options */
    FATE_UNLISTED,    /* in samplers */
    FATE_REPLACED,    /* by Mirostat */
    FATE_NO_SAMPLING, /* do_sample is false */
    FATE_GREEDY       /* temperature 0 gives the same token without it */
} lsv_fate;

/* The options of one of the three penalties. */
typedef struct lsv_penalty {
    lsv_option amount;
    lsv_option window;
    lsv_option counts_prompt;
} lsv_penalty;

enum {
    PENALTY_REPEAT,
    PENALTY_FREQUENCY,
    PENALTY_PRESENCE,
    N_PENALTIES
};

extern const lsv_penalty lsv_penalty_options[N_PENALTIES];

bool lsv_penalty_is_on(const lsv_options *options, const lsv_penalty *penalty);

typedef struct lsv_plan {
    lsv_step steps[LSV_MAX_ORDER]; /* a selecting stage is not among them */
    size_t n_steps;
    lsv_fate fates[N_STEPS];
    bool dynamic_temperature;
    bool greedy; /* one token reaches the draw */

    bool ignore_eos;
    bool min_length;
    bool grammar;
    bool lazy_grammar;
    bool wants_reasoning_blocks;
    bool has_reasoning_tags;
} lsv_plan;

void lsv_make_plan(const lsv_options *options, lsv_plan *plan);

static inline bool lsv_runs(const lsv_plan *plan, lsv_step step) {
    return plan->fates[step] == FATE_RUNS;
}

static inline bool lsv_is_history_step(lsv_step step) {
    return step == STEP_PENALTIES || step == STEP_DRY;
}

#endif
