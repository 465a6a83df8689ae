/* Whether a stage keeps a token, when its sums are known only as intervals. */
#ifndef LSV_STAGES_JUDGE_H
#define LSV_STAGES_JUDGE_H

#include "stages/stage.h"

/* The stage's widest reach across the intervals. *highest_floor is that of the narrowest. */
lsv_reach lsv_reach_across(const lsv_stage *stage, const lsv_step *step,
                           const lsv_estimate *estimate, float *highest_floor);

/* For a stage that has a `judge`, or that keeps just its reach. */
lsv_verdict lsv_stage_judge(const lsv_stage *stage, const lsv_step *step, lsv_estimate *estimate,
                            lsv_contender *contender);

/* A stage that takes tokens in some order, until they hold the mass that it wants. */
typedef struct lsv_mass_prefix {
    lsv_band outer; /* holds the contender, and every token that could come before it */
    lsv_band inner; /* holds only tokens that do come before it, and not on a tie */
    uint64_t least_wanted;
    uint64_t most_wanted;
    int32_t min_keep;
} lsv_mass_prefix;

lsv_verdict lsv_judge_prefix(lsv_estimate *estimate, const lsv_contender *contender,
                             const lsv_mass_prefix *prefix);

#endif
