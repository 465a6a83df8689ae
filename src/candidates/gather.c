#include "candidates/gather.h"

static void gather_from(lsv_candidates *head, const lsv_row *row, float floor, int32_t enough) {
    head->n = lsv_row_gather(row, floor > LSV_LOWEST ? floor : LSV_LOWEST, enough,
                             (lsv_pairs){head->z, head->ids});
    head->weighed = false;
}

/* The offset from the maximum below which that many tokens cannot together weigh more than `spare`.
 * The margins cover exp's error and the rounding of each weight, and under half a unit a weight
 * counts for nothing. */
static double offset_sparing(uint64_t spare, int32_t n_tokens) {
    const double each = (double)spare / n_tokens * 0.999 - 0.5;
    return lsv_log((each > 0.49 ? each : 0.49) / LSV_UNIT_MASS);
}

/* A floor that allows for every token being just below it is safe, but far too low for real rows.
 * So it first guesses that few are, and weighs what that gathers to see whether it is enough. */
LSV_APART static void gather_mass(lsv_candidates *head, const lsv_row *row, float floor,
                                  uint64_t mass) {
    const lsv_summary *all = &head->summary;
    if (mass > all->sums.mass) {
        gather_from(head, row, LSV_LOWEST, INT32_MAX);
        return;
    }
    /* No token weighs more than 1, so no guess below the total weight can be right. */
    for (int32_t guess = 64 + (int32_t)lsv_total_weight(all);;) {
        const bool is_safe = guess >= row->source.n / 4;
        const float guessed = lsv_floor_at(
            all, offset_sparing(all->sums.mass - mass, is_safe ? row->source.n : guess));
        floor = guessed < floor ? guessed : floor;
        gather_from(head, row, lsv_round_up(floor - LSV_HAIR), INT32_MAX);
        if (is_safe || row->kernels->tally(head->z, lsv_weights(head), head->n, floor).mass >= mass)
            return;
        guess = 6 * (head->n > guess ? head->n : guess);
    }
}

/* Block maxima are logits of different tokens, so any floor that `count` of them pass, the `count`
 * greatest tokens pass too. Ties go to the lower id, so once that many tokens are gathered, no
 * later one that only equals the floor can be among them. Returns the floor. */
LSV_HOT static float gather_reach(lsv_candidates *head, const lsv_row *row, lsv_reach reach,
                                  int32_t n_maxima) {
    float floor = row->max;
    if (n_maxima > 1) {
        const lsv_pairs spare = {row->memory->block_values, row->memory->block_list};
        floor = lsv_select_floor(row->kernels, row->maxima, row->n_blocks, n_maxima, spare);
    }
    const bool by_count = floor < reach.floor;
    floor = by_count ? floor : reach.floor;
    if (reach.mass > 0)
        gather_mass(head, row, floor, reach.mass);
    else
        gather_from(head, row, floor, by_count && !reach.with_ties ? reach.count : INT32_MAX);
    return floor;
}

LSV_HOT lsv_candidates lsv_gather(lsv_workspace *work, const lsv_row *row, lsv_reach reach,
                                  lsv_summary summary) {
    lsv_candidates head = {work, work->z, work->ids, 0, row->source.n, summary, false};
    if (row->max < LSV_LOWEST)
        return head;
    if (reach.floor > row->max && reach.count == 1 && !reach.with_ties && reach.mass == 0) {
        head.z[0] = row->max;
        head.ids[0] = lsv_row_argmax(row);
        head.n = 1;
        return head;
    }
    /* Loose maxima may promise tokens that are no longer there. */
    int32_t n_maxima = reach.count;
    while (gather_reach(&head, row, reach, n_maxima) > LSV_LOWEST && head.n < reach.count) {
        work->paths |= 1U << LSV_PATH_GATHERED_AGAIN;
        n_maxima *= 3;
    }
    return head;
}
