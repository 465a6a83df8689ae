/* Adaptive-p: favours tokens whose probability is near a target, and moves its aim so that the
 * probabilities of the drawn tokens average to that target. */
#include "stages/plain.h"

enum {
    TARGET,
    DECAY
};
enum {
    WEIGHTED_SUM,
    TOTAL_WEIGHT
};

/* The shape of the new logits: their peak, how fast they fall, and over what gap in probability. */
#define PEAK 5.0f
#define SHARPNESS 10.0f
#define GAP_WIDTH 0.3f

static lsv_stage_state start_average(const lsv_stage *stage) {
    const double fading = 1.0 - stage->reals[DECAY];
    return (lsv_stage_state){{stage->reals[TARGET] / fading, 1.0 / fading}};
}

static float aim_of(const lsv_stage *stage, const lsv_stage_state *state) {
    const double aim =
        2.0 * stage->reals[TARGET] - state->values[WEIGHTED_SUM] / state->values[TOTAL_WEIGHT];
    return aim >= 1.0 ? 1.0f : aim > 0.0 ? (float)aim : 0.0f;
}

/* The probabilities stay behind in the workspace's weights, for `update_average`. */
static lsv_status favour_target(const lsv_stage *stage, const lsv_step *step,
                                lsv_candidates *candidates) {
    const float aim = aim_of(stage, &step->state);
    const float *p = lsv_probabilities(candidates);
    float *z = candidates->z;
    for (int32_t i = 0, n = candidates->n; i < n; i++) {
        const float gap = fabsf(p[i] - aim) / GAP_WIDTH;
        const float logit = PEAK - SHARPNESS * gap * gap / (1.0f + gap);
        z[i] = z[i] >= LSV_LOWEST ? logit : z[i];
    }
    lsv_candidates_changed(candidates);
    return LSV_OK;
}

static lsv_stage_state update_average(const lsv_stage *stage, const lsv_step *step,
                                      lsv_candidates *candidates, int32_t drawn) {
    const double decay = stage->reals[DECAY];
    const double *old = step->state.values;
    return (lsv_stage_state){{candidates->work->weights[drawn] + decay * old[WEIGHTED_SUM],
                              1.0 + decay * old[TOTAL_WEIGHT]}};
}

const lsv_stage_kind lsv_adaptive_p_kind = {
    .name = "adaptive_p",
    .reals = {[TARGET] = {"target", 0.0f, 1.0f}, [DECAY] = {"decay", 0.0f, 0.99f}},
    .apply = favour_target,
    .selects = true,
    .first_state = start_average,
    .next_state = update_average,
};

lsv_stage lsv_adaptive_p_stage(float target, float decay) {
    return (lsv_stage){.kind = &lsv_adaptive_p_kind, .reals = {target, decay}};
}

lsv_status lsv_adaptive_p(lsv_workspace *work, float *logits, int32_t n, float target, float decay,
                          double average[2], uint64_t noise, lsv_token *out) {
    if (work && average && average[TOTAL_WEIGHT] <= 0.0)
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT,
                        "adaptive_p: average[1] is %s; start it at 1 / (1 - decay)",
                        lsv_show_number(average[TOTAL_WEIGHT]).text);
    return lsv_plain_select(work, logits, n, lsv_adaptive_p_stage(target, decay), average, 2, noise,
                            out);
}
