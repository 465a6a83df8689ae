/* Top-n-sigma: keeps the logits within some standard deviations of the greatest. */
#include "stages/plain.h"

enum {
    SIGMAS
};

static lsv_reach near_enough(const lsv_stage *stage, const lsv_step *step,
                             const lsv_summary *summary) {
    (void)step;
    return lsv_reach_of_floor(lsv_floor_at(summary, -stage->reals[SIGMAS] * summary->sigma));
}

const lsv_stage_kind lsv_top_n_sigma_kind = {
    .name = "top_n_sigma",
    .reals = {[SIGMAS] = {"sigmas", 0.0f, FLT_MAX}},
    .is_off = lsv_first_real_is_zero,
    .needs = LSV_KNOW_SIGMA,
    .reach = near_enough,
};

lsv_stage lsv_top_n_sigma_stage(float sigmas) {
    return (lsv_stage){.kind = &lsv_top_n_sigma_kind, .reals = {sigmas}};
}

lsv_status lsv_top_n_sigma(lsv_workspace *work, float *logits, int32_t n, float sigmas) {
    return lsv_plain_run(work, logits, n, lsv_top_n_sigma_stage(sigmas));
}
