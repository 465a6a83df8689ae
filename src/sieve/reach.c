/* Gathering what is within a stage's reach, with as little as possible of the sums that
 * it needs. */
#include "candidates/gather.h"
#include "sieve/sieve.h"
#include "stages/judge.h"

/* With this many blocks at the floor, some token is likely to lie between its two ends. */
static bool is_crowded(const lsv_row *row, float floor) {
    return lsv_row_count_blocks(row, floor) > lsv_smaller(4 + row->n_blocks / 32, 48);
}

/* If no logit lies between the floors that the two ends give, all sums in the intervals keep the
 * same tokens, so one end can stand in for the exact ones. */
static bool gathers_the_same(const lsv_sieve *sieve, lsv_reach widest, float highest_floor,
                             const lsv_estimate *estimate, lsv_candidates *head) {
    const lsv_kernels *kernels = sieve->row.kernels;
    *head = lsv_gather(sieve->step->work, &sieve->row, widest, estimate->low);
    const int32_t sure = kernels->tally(head->z, NULL, head->n, highest_floor).count;
    if (sure < head->n && sure < kernels->tally(head->z, NULL, head->n, widest.floor).count)
        return false;
    lsv_sieve_record(sieve, LSV_PATH_TIER + estimate->tier);
    return true;
}

/* The last tier would cost over half of what the exact sums do, so it is not tried. */
static bool gather_by_estimate(const lsv_sieve *sieve, const lsv_stage *stage,
                               lsv_candidates *head) {
    const lsv_row *row = &sieve->row;
    lsv_estimate estimate = lsv_estimate_weights(row);
    float highest;
    if (stage->kind->needs == LSV_KNOW_SIGMA) {
        if (!lsv_estimate_sigma(row, &sieve->spread, &estimate))
            return false;
        const lsv_reach widest = lsv_reach_across(stage, sieve->step, &estimate, &highest);
        return gathers_the_same(sieve, widest, highest, &estimate, head);
    }
    while (estimate.tier < LSV_TIER_CRUDE && lsv_estimate_tighten(&estimate)) {
        /* The low ends are the nearer to the truth. */
        if (is_crowded(row, stage->kind->reach(stage, sieve->step, &estimate.low).floor))
            return false;
        const lsv_reach widest = lsv_reach_across(stage, sieve->step, &estimate, &highest);
        if (!is_crowded(row, widest.floor) &&
            gathers_the_same(sieve, widest, highest, &estimate, head))
            return true;
    }
    return false;
}

/* Where nearly every block comes close to the maximum, a stage that keeps a share of the mass keeps
 * much of the row. Gathering it all at once then saves weighing it twice. */
static bool keeps_most_of_row(const lsv_row *row) {
    const double close = -2.0;
    return lsv_row_mostly_passes(row, lsv_round_up(row->max + close));
}

LSV_APART static lsv_reached gather_by_sums(lsv_sieve *sieve, const lsv_stage *stage) {
    const lsv_stage_kind *kind = stage->kind;
    const bool reaches_by_mass = kind->judge;
    if (reaches_by_mass && keeps_most_of_row(&sieve->row))
        return LSV_REACHED_NOTHING;
    if (!reaches_by_mass && gather_by_estimate(sieve, stage, &sieve->candidates)) {
        lsv_sieve_record(sieve, LSV_PATH_ESTIMATED_FLOOR);
        return LSV_REACHED_BY_ESTIMATE;
    }
    lsv_sieve_record(sieve, LSV_PATH_EXACT_SUMS);
    const lsv_summary summary = lsv_row_summary(&sieve->row, kind->needs);
    const lsv_reach reach = kind->reach(stage, sieve->step, &summary);
    if (sieve->token_only && kind->selects && !kind->apply && kind->needs == LSV_KNOW_MASS &&
        reach.count == 1 && lsv_sieve_select_above(sieve, reach.floor, summary))
        return LSV_REACHED_WINNER;
    sieve->candidates = lsv_gather(sieve->step->work, &sieve->row, reach, summary);
    return LSV_REACHED;
}

LSV_HOT lsv_reached lsv_sieve_gather_reach(lsv_sieve *sieve, const lsv_stage *stage) {
    if (!stage->kind->reach)
        return LSV_REACHED_NOTHING;
    if (stage->kind->needs)
        return gather_by_sums(sieve, stage);
    const lsv_summary summary = {.known = LSV_KNOW_MAX, .max = sieve->row.max};
    sieve->candidates = lsv_gather(sieve->step->work, &sieve->row,
                                   stage->kind->reach(stage, sieve->step, &summary), summary);
    return LSV_REACHED;
}
