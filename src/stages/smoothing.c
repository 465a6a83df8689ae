/* Quadratic smoothing: draws the likeliest tokens together, and pushes the others far down. */
#include "stages/plain.h"

enum {
    FACTOR,
    CURVE
};

/* Where the result is below the maximum, every factor is positive and grows with the depth, and
 * rounding keeps order. No product of floats here can overflow a double. */
static inline float smoothed(const lsv_stage *stage, float max, float z) {
    const double curve = stage->reals[CURVE];
    const double depth = (double)max - z;
    const double steepness = (3.0 - curve) / 2.0 + (curve - 1.0) / 2.0 * depth;
    return lsv_saturate(max - stage->reals[FACTOR] * (depth * depth) * steepness);
}

static lsv_status smooth_logits(const lsv_stage *stage, const lsv_step *step,
                                lsv_candidates *candidates) {
    (void)step;
    const lsv_stage own = *stage; /* which no logit can overlap, so it is read once */
    const float max = lsv_summarise(candidates, LSV_KNOW_MAX)->max;
    float *z = candidates->z;
    for (int32_t i = 0; i < candidates->n; i++)
        if (z[i] >= LSV_LOWEST)
            z[i] = smoothed(&own, max, z[i]);
    lsv_candidates_changed(candidates);
    return LSV_OK;
}

const lsv_stage_kind lsv_smoothing_kind = {
    .name = "smoothing",
    .reals = {[FACTOR] = {"factor", 0.0f, FLT_MAX}, [CURVE] = {"curve", 1.0f, FLT_MAX}},
    .is_off = lsv_first_real_is_zero,
    .apply = smooth_logits,
    .curve = smoothed,
};

lsv_stage lsv_smoothing_stage(float factor, float curve) {
    return (lsv_stage){.kind = &lsv_smoothing_kind, .reals = {factor, curve}};
}

lsv_status lsv_smoothing(lsv_workspace *work, float *logits, int32_t n, float factor, float curve) {
    return lsv_plain_run(work, logits, n, lsv_smoothing_stage(factor, curve));
}
