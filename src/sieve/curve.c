/* A stage with a `curve` sends most tokens so far down that they cannot matter to the token that is
 * drawn. Those need not be gathered. */
#include "candidates/gather.h"
#include "sieve/sieve.h"

/* From 28.5 below the maximum a token has no mass, and from 30.3 it loses the draw whatever its
 * noise: no variate is under 2^-39, and the maximum scores over -3.2. */
#define IRRELEVANT_DEPTH 31.0

/* Whether it keeps the maximum, and treats each token alike with or without the massless ones. */
static bool ignores_the_massless(const lsv_stage_kind *kind) {
    if (!kind->reach || kind->needs & LSV_KNOW_SIGMA || kind->next_state)
        return false;
    return kind->judge ? !kind->may_remove_max : !kind->apply || kind == &lsv_temperature_kind;
}

/* How far below the maximum a token can be and still matter to the stages and the draw, or 0 for no
 * limit. A stage that goes by a floor removes all beyond it, so any stage may follow that. Each
 * depth has a nat to spare, and 64 roundings of a quotient below 10^5 come to less. */
static double depth_that_matters(const lsv_sieve *sieve, const lsv_stage *const *stages, size_t n) {
    const double most = 1e5;
    const double size = fabs((double)sieve->row.max) + 1.0;
    double scale = 1.0;
    double depth = 0.0;
    for (size_t i = 0; size < most * scale && scale < most; i++) {
        const double deep = scale * (IRRELEVANT_DEPTH + 1.0);
        if (i == n)
            return fmax(depth, deep);
        const lsv_stage_kind *kind = stages[i]->kind;
        const float divisor = lsv_plain_divisor(stages[i], 0.0f);
        if (!ignores_the_massless(kind))
            break;
        if (divisor > 0.0f) {
            scale *= divisor;
        } else if (kind->needs) {
            depth = fmax(depth, deep);
        } else {
            const lsv_reach reach =
                kind->reach(stages[i], sieve->step, &(lsv_summary){.known = LSV_KNOW_MAX});
            if (reach.count == 1)
                return fmax(depth, scale * (1.0 - fmin(reach.floor, 0.0)));
        }
    }
    return 0.0;
}

/* A logit that the curve takes below `bound`, as it then does all lesser ones. */
static float floor_under_curve(const lsv_stage *stage, float max, double bound) {
    double near = 0.0;
    double far = 256.0;
    if (stage->kind->curve(stage, max, (float)(max - far)) >= bound)
        return LSV_LOWEST;
    while (far - near > 0.125) {
        const double middle = (near + far) / 2.0;
        *(stage->kind->curve(stage, max, (float)(max - middle)) < bound ? &far : &near) = middle;
    }
    return (float)(max - far);
}

void lsv_sieve_gather_under_curve(lsv_sieve *sieve, const lsv_stage *const *stages, size_t n) {
    const lsv_row *row = &sieve->row;
    if (!sieve->token_only || sieve->gathered)
        return;
    const double depth = depth_that_matters(sieve, stages + 1, n - 1);
    if (depth == 0.0)
        return;
    const float floor = floor_under_curve(stages[0], row->max, row->max - depth);
    sieve->candidates =
        lsv_gather(sieve->step->work, row, lsv_reach_of_floor(floor), lsv_row_summary(row, 0));
    sieve->gathered = true;
    lsv_sieve_record(sieve, LSV_PATH_UNDER_CURVE);
}
