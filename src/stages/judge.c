#include "stages/judge.h"

/* A floor is monotone in each sum, so the corners hold its extremes. Where it is made of two sums,
 * their rounding may not be quite monotone, which a margin far above a float's rounding covers. */
lsv_reach lsv_reach_across(const lsv_stage *stage, const lsv_step *step,
                           const lsv_estimate *estimate, float *highest_floor) {
    const bool reads_moment = stage->kind->needs & LSV_KNOW_MOMENT;
    lsv_reach widest = stage->kind->reach(stage, step, &estimate->low);
    *highest_floor = widest.floor;
    for (int i = 1; i < (reads_moment ? 4 : 2); i++) {
        lsv_summary corner = i % 2 ? estimate->high : estimate->low;
        corner.sums.moment = (i / 2 ? &estimate->high : &estimate->low)->sums.moment;
        const float floor = stage->kind->reach(stage, step, &corner).floor;
        widest.floor = floor < widest.floor ? floor : widest.floor;
        *highest_floor = floor > *highest_floor ? floor : *highest_floor;
    }
    if (reads_moment) {
        const double margin = 0x1p-14;
        const float lowest = widest.floor < estimate->low.max ? widest.floor : estimate->low.max;
        widest.floor = lsv_saturate(lsv_below(lowest) - margin);
        *highest_floor = lsv_round_up(*highest_floor + margin);
    }
    return widest;
}

LSV_APART static lsv_verdict judge_by_floor(const lsv_stage *stage, const lsv_step *step,
                                            const lsv_estimate *estimate,
                                            lsv_contender *contender) {
    float highest_floor;
    const lsv_reach reach = lsv_reach_across(stage, step, estimate, &highest_floor);
    if (contender->z >= highest_floor)
        return LSV_KEPT;
    const float lowest = reach.floor < estimate->low.max ? reach.floor : estimate->low.max;
    if (contender->z >= lowest || reach.count > 1)
        return LSV_UNSURE;
    contender->running.low = lowest;
    return LSV_REMOVED;
}

LSV_HOT lsv_verdict lsv_stage_judge(const lsv_stage *stage, const lsv_step *step,
                                    lsv_estimate *estimate, lsv_contender *contender) {
    return stage->kind->judge ? stage->kind->judge(stage, estimate, contender)
                              : judge_by_floor(stage, step, estimate, contender);
}

/* The contender is kept if the mass before it is short of what is wanted. Of the tokens with its
 * own logit, those with later ids never come before it; they cost a pass, and so are
 * counted last. */
LSV_HOT lsv_verdict lsv_judge_prefix(lsv_estimate *estimate, const lsv_contender *contender,
                                     const lsv_mass_prefix *prefix) {
    const double with_own = lsv_estimate_band(estimate, prefix->outer).high;
    const double before =
        with_own - (double)lsv_mass_of(lsv_weight(contender->z - estimate->low.max));
    if (before < (double)prefix->least_wanted)
        return LSV_KEPT;
    if (prefix->min_keep <= 1 && before >= (double)prefix->most_wanted) {
        lsv_estimate apart = *estimate; /* which goes on remembering the outer band */
        if (lsv_estimate_band(&apart, prefix->inner).low > (double)prefix->most_wanted)
            return LSV_REMOVED;
    }
    if (!estimate->is_tightest && estimate->tier < LSV_TIER_CRUDE)
        return LSV_UNSURE;
    const double later = (double)lsv_estimate_ties(estimate, contender->z, contender->token);
    return with_own - later < (double)prefix->least_wanted ? LSV_KEPT : LSV_UNSURE;
}
