/* Gathering what is within a stage's reach, with as little as possible of the sums that it needs.
 */
#include "candidates/gather.h"
#include "sieve/sieve.h"
#include "stages/judge.h"

/* With more blocks than this at the floor, some token is likely to lie between its two ends. */
static bool is_crowded(const lsv_row *row, float floor) {
    return lsv_row_count_blocks(row, floor) > 16 + row->n_blocks / 4;
}

/* If no logit lies between the floors that the two ends give, all sums in the intervals keep the
 * same tokens, so one end can stand in for the exact ones. */
static bool gather_by_estimate(const lsv_sieve *sieve, const lsv_stage *stage,
                               lsv_candidates *head) {
    const lsv_row *row = &sieve->row;
    const bool by_weights = stage->kind->needs != LSV_KNOW_SIGMA;
    lsv_estimate estimate = lsv_estimate_weights(row);
    if (by_weights ? !lsv_estimate_tighten(&estimate)
                   : !lsv_estimate_sigma(row, &sieve->spread, &estimate))
        return false;
    bool is_gathered = false;
    float gathered_from = INFINITY;
    do {
        float sure;
        const lsv_reach reach = lsv_reach_across(stage, sieve->step, &estimate, &sure);
        if (by_weights && is_crowded(row, sure))
            return false;
        if (!estimate.is_tightest && is_crowded(row, reach.floor))
            continue;
        if (!is_gathered || reach.floor < gathered_from) {
            *head = lsv_gather(sieve->step->work, row, reach, estimate.low);
            gathered_from = reach.floor;
            is_gathered = true;
        }
        if (row->kernels->tally(head->z, NULL, head->n, reach.floor).count ==
            row->kernels->tally(head->z, NULL, head->n, sure).count) {
            head->summary = estimate.low;
            lsv_sieve_record(sieve, LSV_PATH_TIER + estimate.tier);
            return true;
        }
    } while (lsv_estimate_tighten(&estimate));
    return false;
}

/* Where nearly every block comes close to the maximum, a stage that keeps a share of the mass keeps
 * much of the row. Gathering it all at once then saves weighing it twice. */
static bool keeps_most_of_row(const lsv_row *row) {
    const double close = -2.0;
    return lsv_row_mostly_passes(row, lsv_round_up(row->max + close));
}

static lsv_reached gather_by_sums(lsv_sieve *sieve, const lsv_stage *stage) {
    const lsv_stage_kind *kind = stage->kind;
    const bool reaches_by_mass = kind->judge;
    if (sieve->has_stand_ins || (reaches_by_mass && keeps_most_of_row(&sieve->row)))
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
