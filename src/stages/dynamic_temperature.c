/* Dynamic temperature: the flatter the distribution, the higher the temperature. */
#include "stages/plain.h"

enum {
    TEMPERATURE,
    RANGE,
    EXPONENT
};

static float temperature_at(const lsv_stage *stage, double entropy, int32_t count) {
    const double middle = stage->reals[TEMPERATURE];
    const double range = stage->reals[RANGE];
    const double flatness = entropy / lsv_log(count);
    const double share = flatness < 1.0 ? lsv_pow(flatness, stage->reals[EXPONENT]) : 1.0;
    const double coldest = middle > range ? middle - range : 0.0;
    return lsv_saturate(coldest + (middle + range - coldest) * share);
}

static lsv_status divide_by_entropy(const lsv_stage *stage, const lsv_step *step,
                                    lsv_candidates *candidates) {
    (void)step;
    if (stage->reals[RANGE] == 0.0f) {
        lsv_apply_temperature(candidates, stage->reals[TEMPERATURE]);
        return LSV_OK;
    }
    const int32_t count = lsv_count_present(candidates);
    if (count < 2)
        return LSV_OK;
    const double entropy = lsv_entropy(lsv_summarise(candidates, LSV_KNOW_ENTROPY));
    lsv_apply_temperature(candidates, temperature_at(stage, entropy, count));
    return LSV_OK;
}

/* It rises with the entropy, but for lsv_exp's last bits, which one more float at each
 * end covers. */
static lsv_interval temperatures_across(const lsv_stage *stage, const lsv_estimate *estimate,
                                        int32_t count) {
    const lsv_interval entropy = lsv_estimate_entropy(estimate);
    return (lsv_interval){lsv_below(temperature_at(stage, entropy.low, count)),
                          lsv_above(temperature_at(stage, entropy.high, count))};
}

const lsv_stage_kind lsv_dynamic_temperature_kind = {
    .name = "dynamic_temperature",
    .reals = {[TEMPERATURE] = {"temperature", 0.0f, FLT_MAX},
              [RANGE] = {"range", 0.0f, FLT_MAX},
              [EXPONENT] = {"exponent", 0.0f, FLT_MAX}},
    .apply = divide_by_entropy,
    .temperatures = temperatures_across,
};

lsv_stage lsv_dynamic_temperature_stage(float temperature, float range, float exponent) {
    return (lsv_stage){.kind = &lsv_dynamic_temperature_kind,
                       .reals = {temperature, range, exponent}};
}

lsv_status lsv_dynamic_temperature(lsv_workspace *work, float *logits, int32_t n, float temperature,
                                   float range, float exponent) {
    return lsv_plain_run(work, logits, n,
                         lsv_dynamic_temperature_stage(temperature, range, exponent));
}
