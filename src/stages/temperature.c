/* Temperature: divides the logits or, at 0, keeps only the greatest. */
#include "stages/plain.h"

enum {
    TEMPERATURE
};

static bool overflows(float max, float temperature) {
    return fabsf(max / temperature) > FLT_MAX;
}

LSV_HOT float lsv_plain_divisor(const lsv_stage *stage, float max) {
    if (stage->kind != &lsv_temperature_kind)
        return 0.0f;
    const float temperature = stage->reals[TEMPERATURE];
    return temperature == 0.0f || overflows(max, temperature) ? 0.0f : temperature;
}

LSV_HOT void lsv_apply_temperature(lsv_candidates *candidates, float temperature) {
    if (temperature < FLT_MIN) {
        lsv_keep_reach(candidates, lsv_reach_of_count(1));
        return;
    }
    const float max = lsv_summarise(candidates, LSV_KNOW_MAX)->max;
    const float shift = overflows(max, temperature) ? max : 0.0f;
    candidates->work->kernels->divide(candidates->z, candidates->n, shift, temperature,
                                      candidates->z);
    lsv_candidates_changed(candidates);
}

LSV_HOT_FIRST static lsv_reach first_or_all(const lsv_stage *stage, const lsv_step *step,
                                            const lsv_summary *summary) {
    (void)step;
    (void)summary;
    return stage->reals[TEMPERATURE] == 0.0f ? lsv_reach_of_count(1)
                                             : lsv_reach_of_floor(LSV_LOWEST);
}

LSV_HOT static lsv_status divide_logits(const lsv_stage *stage, const lsv_step *step,
                                        lsv_candidates *candidates) {
    (void)step;
    lsv_apply_temperature(candidates, stage->reals[TEMPERATURE]);
    return LSV_OK;
}

const lsv_stage_kind lsv_temperature_kind = {
    .name = "temperature",
    .reals = {[TEMPERATURE] = {"the value", 0.0f, FLT_MAX}},
    .is_off = lsv_first_real_is_one,
    .reach = first_or_all,
    .apply = divide_logits,
};

lsv_stage lsv_temperature_stage(float temperature) {
    return (lsv_stage){.kind = &lsv_temperature_kind, .reals = {temperature}};
}

lsv_status lsv_temperature(lsv_workspace *work, float *logits, int32_t n, float temperature) {
    return lsv_plain_run(work, logits, n, lsv_temperature_stage(temperature));
}
