/* Top-a: keeps the tokens whose probability is at least a times the square of the greatest. */
#include "stages/plain.h"

enum {
    A
};
enum {
    MIN_KEEP
};

static lsv_reach above_squared_max(const lsv_stage *stage, const lsv_step *step,
                                   const lsv_summary *summary) {
    (void)step;
    /* The likeliest token weighs 1, so its probability is 1 / total. */
    const double total = lsv_total_weight(summary);
    return (lsv_reach){.floor = lsv_floor_of_probability(summary, stage->reals[A] / total / total),
                       .count = lsv_at_least_one(stage->ints[MIN_KEEP])};
}

const lsv_stage_kind lsv_top_a_kind = {
    .name = "top_a",
    .reals = {[A] = {"a", 0.0f, 1.0f}},
    .ints = {[MIN_KEEP] = {"min_keep", 0}},
    .is_off = lsv_first_real_is_zero,
    .needs = LSV_KNOW_MASS,
    .reach = above_squared_max,
};

lsv_stage lsv_top_a_stage(float a, int32_t min_keep) {
    return (lsv_stage){.kind = &lsv_top_a_kind, .reals = {a}, .ints = {min_keep}};
}

lsv_status lsv_top_a(lsv_workspace *work, float *logits, int32_t n, float a, int32_t min_keep) {
    return lsv_plain_run(work, logits, n, lsv_top_a_stage(a, min_keep));
}
