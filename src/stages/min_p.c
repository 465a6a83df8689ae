/* Min-p: keeps the tokens that are at least p times as likely as the likeliest. */
#include "stages/plain.h"

enum {
    P
};
enum {
    MIN_KEEP
};

LSV_HOT static lsv_reach likely_enough(const lsv_stage *stage, const lsv_step *step,
                                       const lsv_summary *summary) {
    (void)step;
    /* As a float, ln p equals the gap between two logits that were made from that ratio. */
    const float offset = (float)lsv_log(stage->reals[P]);
    return (lsv_reach){.floor = lsv_floor_at(summary, offset),
                       .count = lsv_at_least_one(stage->ints[MIN_KEEP])};
}

const lsv_stage_kind lsv_min_p_kind = {
    .name = "min_p",
    .reals = {[P] = {"p", 0.0f, 1.0f}},
    .ints = {[MIN_KEEP] = {"min_keep", 0}},
    .is_off = lsv_first_real_is_zero,
    .reach = likely_enough,
};

lsv_stage lsv_min_p_stage(float p, int32_t min_keep) {
    return (lsv_stage){.kind = &lsv_min_p_kind, .reals = {p}, .ints = {min_keep}};
}

lsv_status lsv_min_p(lsv_workspace *work, float *logits, int32_t n, float p, int32_t min_keep) {
    return lsv_plain_run(work, logits, n, lsv_min_p_stage(p, min_keep));
}
