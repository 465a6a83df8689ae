#include "candidates/stand_ins.h"

lsv_band lsv_real_range(const lsv_candidates *candidates) {
    lsv_band range = {INFINITY, -INFINITY};
    for (int32_t i = 0; i < candidates->n; i++) {
        const float z = candidates->z[i];
        if (lsv_is_real(candidates, i))
            range = (lsv_band){z < range.low ? z : range.low, z > range.high ? z : range.high};
    }
    return range;
}

void lsv_stand_ins_refresh(lsv_stand_ins *stand_ins, const lsv_candidates *candidates) {
    if (stand_ins->proxy >= 0 && lsv_index_of(candidates, stand_ins->proxy) < 0)
        *stand_ins = (lsv_stand_ins){.proxy = -1};
    stand_ins->ceiling = -INFINITY;
    for (int32_t i = 0; i < candidates->n; i++)
        if (!lsv_is_real(candidates, i) && candidates->z[i] > stand_ins->ceiling)
            stand_ins->ceiling = candidates->z[i];
}

void lsv_order_by_logit(lsv_candidates *candidates) {
    const lsv_workspace *work = candidates->work;
    lsv_sort(work->kernels, (lsv_pairs){candidates->z, candidates->ids}, candidates->n,
             work->spare);
    candidates->weighed = false;
}

/* Every id is exact as a float. */
void lsv_order_by_id(lsv_candidates *candidates) {
    const lsv_workspace *work = candidates->work;
    float *keys = work->weights;
    for (int32_t i = 0; i < candidates->n; i++)
        keys[i] = (float)(LSV_MAX_VOCAB - candidates->ids[i]);
    lsv_sort(work->kernels, (lsv_pairs){keys, candidates->z}, candidates->n, work->spare);
    for (int32_t i = 0; i < candidates->n; i++)
        candidates->ids[i] = LSV_MAX_VOCAB - (int32_t)keys[i];
    candidates->weighed = false;
}

/* The most that a token at least this deep adds to the mass and to the moment. d exp(-d) falls from
 * d = 1 on. The margins cover a weight's error, and its rounding to a unit. */
static lsv_rough_sums most_from(double depth) {
    const double unit = LSV_UNIT_MASS * (1.0 + 0x1p-16);
    const float least = lsv_saturate(depth);
    const float past_peak = least > 1.0f ? least : 1.0f;
    return (lsv_rough_sums){lsv_weight(-least) * unit + 1.0,
                            past_peak * lsv_weight(-past_peak) * unit + 1.0};
}

/* The real candidates' sums are the exact ones' own terms. Sigma has no bound, since a stand-in may
 * lie any distance below the rest. */
lsv_estimate lsv_estimate_listed(lsv_candidates *candidates, const lsv_stand_ins *stand_ins,
                                 lsv_listed_mass *mass) {
    const lsv_workspace *work = candidates->work;
    const float max = lsv_summarise(candidates, LSV_KNOW_MAX)->max;
    const int32_t n = candidates->n;
    *mass = (lsv_listed_mass){candidates, work->weights, n, 0, 0.0};
    lsv_rough_sums unknown = {0.0, 0.0};
    float *real_z = work->spare.keys;
    for (int32_t i = n; i-- > 0;) {
        real_z[i] = lsv_is_real(candidates, i) ? candidates->z[i] : -INFINITY;
        if (lsv_is_real(candidates, i))
            continue;
        const double count = candidates->ids[i] == stand_ins->proxy ? stand_ins->n_omitted : 1;
        const lsv_rough_sums each = most_from((double)max - candidates->z[i]);
        unknown.mass += count * each.mass;
        unknown.moment += count * each.moment;
        mass->first_stand_in = i;
    }
    const lsv_weight_sums real = work->kernels->weigh(real_z, n, max, true, work->weights);
    for (int32_t i = 0; i < n; i++) {
        const uint64_t own = lsv_mass_of(work->weights[i]);
        work->weights[i] = (float)mass->real;
        mass->real += own;
    }
    work->weights[n] = (float)mass->real;
    candidates->weighed = false;
    mass->most_unknown = unknown.mass;

    const unsigned known = LSV_KNOW_MAX | LSV_KNOW_ENTROPY | LSV_KNOW_SIGMA;
    const lsv_weight_sums most = {real.mass + (uint64_t)unknown.mass,
                                  real.moment + (uint64_t)unknown.moment};
    return (lsv_estimate){.low = {known, max, real, 0.0},
                          .high = {known, max, most, 2.0 * FLT_MAX},
                          .is_tightest = true,
                          .shortlist = mass};
}

int32_t lsv_listed_place(const lsv_listed_mass *mass, float logit, lsv_token token) {
    const lsv_candidates *candidates = mass->candidates;
    int32_t low = 0;
    int32_t high = candidates->n;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        const float z = candidates->z[middle];
        if (z > logit || (z == logit && candidates->ids[middle] < token))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A stand-in's token may lie anywhere behind it. Each running sum was rounded to a float once. */
lsv_interval lsv_listed_between(const lsv_listed_mass *mass, int32_t from, int32_t to) {
    if (to < from)
        return (lsv_interval){0.0, 0.0};
    const double real = (double)mass->before[to] - mass->before[from];
    const double rounding = mass->before[to] * 0x1p-22;
    return (lsv_interval){real > rounding ? real - rounding : 0.0,
                          real + rounding + (mass->first_stand_in < to ? mass->most_unknown : 0.0)};
}

/* No unknown token that comes after a place outweighs the candidate there. */
double lsv_listed_most_behind(const lsv_listed_mass *mass, int32_t from, int32_t n_unknown) {
    const lsv_candidates *candidates = mass->candidates;
    const double real = (double)mass->real - mass->before[from] * (1.0 - 0x1p-22);
    return real + n_unknown * most_from((double)candidates->summary.max - candidates->z[from]).mass;
}
