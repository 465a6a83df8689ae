/* Top-p: keeps the fewest likeliest tokens whose mass is at least p. */
#include "stages/judge.h"
#include "stages/plain.h"

enum {
    P
};
enum {
    MIN_KEEP
};

/* It never falls as the total grows. */
static uint64_t wanted_mass(const lsv_stage *stage, uint64_t total) {
    return (uint64_t)ceil(stage->reals[P] * (double)total);
}

static lsv_reach around_nucleus(const lsv_stage *stage, const lsv_step *step,
                                const lsv_summary *summary) {
    (void)step;
    lsv_reach reach = lsv_reach_of_count(lsv_at_least_one(stage->ints[MIN_KEEP]));
    reach.mass = wanted_mass(stage, summary->sums.mass);
    return reach;
}

LSV_HOT static lsv_status keep_nucleus(const lsv_stage *stage, const lsv_step *step,
                                       lsv_candidates *candidates) {
    const lsv_workspace *work = step->work;
    const float *weights = lsv_weights(candidates);
    const lsv_tally wanted = {lsv_at_least_one(stage->ints[MIN_KEEP]),
                              wanted_mass(stage, candidates->summary.sums.mass)};
    const lsv_edge edge =
        lsv_select_edge(work->kernels, candidates->z, weights, candidates->n, wanted, work->spare);
    lsv_keep_prefix(candidates, candidates->z, weights, edge, false);
    return LSV_OK;
}

LSV_APART static lsv_verdict judge_rank(const lsv_stage *stage, const lsv_estimate *estimate,
                                        const lsv_rank *rank) {
    if (rank->mass.high < (double)wanted_mass(stage, estimate->low.sums.mass) ||
        rank->mass.high == 0.0 || rank->most_count < stage->ints[MIN_KEEP])
        return LSV_KEPT;
    const bool is_past = rank->mass.low > (double)wanted_mass(stage, estimate->high.sums.mass);
    return is_past && rank->least_count >= stage->ints[MIN_KEEP] ? LSV_REMOVED : LSV_UNSURE;
}

LSV_HOT static lsv_verdict is_in_nucleus(const lsv_stage *stage, lsv_estimate *estimate,
                                         lsv_contender *contender) {
    if (contender->rank)
        return judge_rank(stage, estimate, contender->rank);
    const lsv_band outer = {contender->z, FLT_MAX};
    lsv_estimate_band(estimate, outer); /* first, because it raises the total's lower end */
    const lsv_mass_prefix prefix = {outer,
                                    {lsv_above(contender->z), FLT_MAX},
                                    wanted_mass(stage, estimate->low.sums.mass),
                                    wanted_mass(stage, estimate->high.sums.mass),
                                    stage->ints[MIN_KEEP]};
    const lsv_verdict verdict = lsv_judge_prefix(estimate, contender, &prefix);
    if (verdict == LSV_REMOVED)
        contender->running.low = prefix.inner.low;
    return verdict;
}

const lsv_stage_kind lsv_top_p_kind = {
    .name = "top_p",
    .reals = {[P] = {"p", 0.0f, 1.0f}},
    .ints = {[MIN_KEEP] = {"min_keep", 0}},
    .is_off = lsv_first_real_is_one,
    .needs = LSV_KNOW_MASS,
    .reach = around_nucleus,
    .apply = keep_nucleus,
    .judge = is_in_nucleus,
};

lsv_stage lsv_top_p_stage(float p, int32_t min_keep) {
    return (lsv_stage){.kind = &lsv_top_p_kind, .reals = {p}, .ints = {min_keep}};
}

lsv_status lsv_top_p(lsv_workspace *work, float *logits, int32_t n, float p, int32_t min_keep) {
    return lsv_plain_run(work, logits, n, lsv_top_p_stage(p, min_keep));
}
