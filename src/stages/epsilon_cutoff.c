/* The epsilon cut-off: keeps the tokens whose probability is at least a fixed threshold. */
#include "stages/plain.h"

enum {
    EPSILON
};

static lsv_reach above_epsilon(const lsv_stage *stage, const lsv_step *step,
                               const lsv_summary *summary) {
    (void)step;
    return (lsv_reach){.floor = lsv_floor_of_probability(summary, stage->reals[EPSILON]),
                       .count = 1,
                       .with_ties = true};
}

const lsv_stage_kind lsv_epsilon_cutoff_kind = {
    .name = "epsilon_cutoff",
    .reals = {[EPSILON] = {"epsilon", 0.0f, 1.0f}},
    .is_off = lsv_first_real_is_zero,
    .needs = LSV_KNOW_MASS,
    .reach = above_epsilon,
};

lsv_stage lsv_epsilon_cutoff_stage(float epsilon) {
    return (lsv_stage){.kind = &lsv_epsilon_cutoff_kind, .reals = {epsilon}};
}

lsv_status lsv_epsilon_cutoff(lsv_workspace *work, float *logits, int32_t n, float epsilon) {
    return lsv_plain_run(work, logits, n, lsv_epsilon_cutoff_stage(epsilon));
}
