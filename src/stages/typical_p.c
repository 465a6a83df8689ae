/* Typical-p: keeps the tokens whose surprise is nearest the entropy, until their mass passes p.
 *
 * -ln p - H equals the mean logit less z, so the order is by nearness to the mean logit. */
#include "stages/judge.h"
#include "stages/plain.h"

enum {
    P
};
enum {
    MIN_KEEP
};

static bool keeps_ties(const lsv_stage *stage) {
    return stage->kind == &lsv_typical_p_with_ties_kind;
}

static uint64_t wanted_mass(const lsv_stage *stage, const lsv_summary *summary) {
    const double share = stage->reals[P] * (double)summary->sums.mass;
    return keeps_ties(stage) ? (uint64_t)ceil(share) : (uint64_t)share + 1;
}

/* Below twice the mean offset, a token is further from the mean than the maximum is, so it comes
 * after every token above it. The hair keeps rounding from making that a tie. */
static lsv_reach around_band(const lsv_stage *stage, const lsv_step *step,
                             const lsv_summary *summary) {
    (void)step;
    if (stage->ints[MIN_KEEP] > 1)
        return lsv_reach_of_floor(LSV_LOWEST);
    lsv_reach reach =
        lsv_reach_of_floor(lsv_floor_at(summary, 2.0 * lsv_mean_offset(summary) - LSV_HAIR));
    reach.mass = wanted_mass(stage, summary);
    return reach;
}

static const float *measure_nearness(const lsv_candidates *candidates) {
    const lsv_workspace *work = candidates->work;
    work->kernels->nearness(candidates->z, candidates->n, candidates->summary.max,
                            (float)lsv_mean_offset(&candidates->summary), work->spare.keys);
    return work->spare.keys;
}

static lsv_status keep_band(const lsv_stage *stage, const lsv_step *step,
                            lsv_candidates *candidates) {
    const lsv_workspace *work = step->work;
    const lsv_summary *summary = lsv_summarise(candidates, LSV_KNOW_ENTROPY);
    const float *weights = lsv_weights(candidates);
    const lsv_tally wanted = {lsv_at_least_one(stage->ints[MIN_KEEP]), wanted_mass(stage, summary)};
    const lsv_edge edge = lsv_select_edge(work->kernels, measure_nearness(candidates), weights,
                                          candidates->n, wanted, work->spare);
    /* Selecting used the keys up. */
    lsv_keep_prefix(candidates, measure_nearness(candidates), weights, edge, keeps_ties(stage));
    return LSV_OK;
}

/* The tokens that come before a contender lie between it and its mirror image in the mean. A key is
 * two float roundings of offsets, and the mean one more, which the blur covers many times over. */
static lsv_verdict is_in_band(const lsv_stage *stage, lsv_estimate *estimate,
                              lsv_contender *contender) {
    const double worth_judging = 3.0; /* the width of the mean's interval, in nats */
    const lsv_interval mean = lsv_estimate_mean_offset(estimate);
    if (mean.high - mean.low > worth_judging)
        return LSV_UNSURE;
    const double max = estimate->low.max;
    const double own = contender->z - max;
    const double blur = (fabs(own) + fabs(mean.low)) * 0x1p-19 + fabs(max) * 0x1p-50 + 0x1p-100;
    const lsv_interval mirror = {2.0 * mean.low - own, 2.0 * mean.high - own};
    const bool is_below = own < mirror.low;
    const lsv_interval outer = {is_below ? own : mirror.low, own > mirror.high ? own : mirror.high};
    const lsv_interval inner = {is_below ? own : mirror.high, is_below ? mirror.low : own};
    const lsv_mass_prefix prefix = {
        {lsv_round_up(max + outer.low - blur), -lsv_round_up(-(max + outer.high + blur))},
        {lsv_round_up(max + inner.low + blur), -lsv_round_up(-(max + inner.high - blur))},
        wanted_mass(stage, &estimate->low),
        wanted_mass(stage, &estimate->high),
        stage->ints[MIN_KEEP]};
    const lsv_verdict verdict = lsv_judge_prefix(estimate, contender, &prefix);
    if (verdict == LSV_REMOVED && is_below)
        contender->running.low = lsv_above(contender->z);
    else if (verdict == LSV_REMOVED)
        contender->running.high = lsv_below(contender->z);
    return verdict;
}

#define KEEPS_BAND                                                                                 \
    .reals = {[P] = {"p", 0.0f, 1.0f}}, .ints = {[MIN_KEEP] = {"min_keep", 0}},                    \
    .is_off = lsv_first_real_is_one, .needs = LSV_KNOW_ENTROPY, .reach = around_band,              \
    .apply = keep_band, .judge = is_in_band, .may_remove_max = true

const lsv_stage_kind lsv_typical_p_kind = {.name = "typical_p", KEEPS_BAND};
const lsv_stage_kind lsv_typical_p_with_ties_kind = {.name = "typical_p_with_ties", KEEPS_BAND};

lsv_stage lsv_typical_p_stage(float p, int32_t min_keep) {
    return (lsv_stage){.kind = &lsv_typical_p_kind, .reals = {p}, .ints = {min_keep}};
}

lsv_stage lsv_typical_p_with_ties_stage(float p, int32_t min_keep) {
    return (lsv_stage){.kind = &lsv_typical_p_with_ties_kind, .reals = {p}, .ints = {min_keep}};
}

lsv_status lsv_typical_p(lsv_workspace *work, float *logits, int32_t n, float p, int32_t min_keep) {
    return lsv_plain_run(work, logits, n, lsv_typical_p_stage(p, min_keep));
}

lsv_status lsv_typical_p_with_ties(lsv_workspace *work, float *logits, int32_t n, float p,
                                   int32_t min_keep) {
    return lsv_plain_run(work, logits, n, lsv_typical_p_with_ties_stage(p, min_keep));
}
