/* The eta cut-off: an epsilon cut-off whose threshold falls as the entropy rises. */
#include "stages/plain.h"

enum {
    ETA
};

static lsv_reach above_eta(const lsv_stage *stage, const lsv_step *step,
                           const lsv_summary *summary) {
    (void)step;
    const double eta = stage->reals[ETA];
    const double by_entropy = sqrt(eta) * lsv_exp(-lsv_entropy(summary));
    const double threshold = by_entropy < eta ? by_entropy : eta;
    return (lsv_reach){
        .floor = lsv_floor_of_probability(summary, threshold), .count = 1, .with_ties = true};
}

const lsv_stage_kind lsv_eta_cutoff_kind = {
    .name = "eta_cutoff",
    .reals = {[ETA] = {"eta", 0.0f, 1.0f}},
    .is_off = lsv_first_real_is_zero,
    .needs = LSV_KNOW_ENTROPY,
    .reach = above_eta,
};

lsv_stage lsv_eta_cutoff_stage(float eta) {
    return (lsv_stage){.kind = &lsv_eta_cutoff_kind, .reals = {eta}};
}

lsv_status lsv_eta_cutoff(lsv_workspace *work, float *logits, int32_t n, float eta) {
    return lsv_plain_run(work, logits, n, lsv_eta_cutoff_stage(eta));
}
