/* Stages that keep some of the greatest tokens, and can tell how many from a few more. */
#include "stages/greatest.h"

#include "candidates/gather.h"
#include "sieve/sieve.h"
#include "stages/draw.h"

/* The tokens above every stand-in are the true greatest. */
static float floor_of_real(const lsv_sieve *sieve, const lsv_candidates *head) {
    float floor = LSV_LOWEST;
    for (int32_t i = 0; sieve->has_stand_ins && i < head->n; i++)
        if (head->z[i] >= floor && !lsv_mask_has(head->work->listed, head->ids[i]))
            floor = lsv_above(head->z[i]);
    return floor;
}

bool lsv_sieve_keep_greatest(lsv_sieve *sieve, const lsv_stage *stage) {
    const lsv_row *row = &sieve->row;
    for (int32_t k = stage->kind->n_greatest;; k *= LSV_GREATEST_GROWTH) {
        lsv_candidates head =
            lsv_gather(sieve->step->work, row, lsv_reach_of_count(k), lsv_row_summary(row, 0));
        const float floor = floor_of_real(sieve, &head);
        const bool is_all = floor == LSV_LOWEST && (head.n < k || head.n == row->source.n);
        const int32_t n_kept =
            floor <= FLT_MAX ? lsv_count_kept(stage, lsv_sort_above(&head, floor, is_all)) : 0;
        if (n_kept > 0) {
            lsv_keep_reach(&head, lsv_reach_of_count(n_kept));
            sieve->candidates = head;
            sieve->gathered = true;
            sieve->has_stand_ins = false;
            lsv_sieve_record(sieve, LSV_PATH_KEPT_GREATEST);
            return true;
        }
        /* With too few maxima to choose a floor from, the next gather would take the whole row. */
        if (floor > LSV_LOWEST ||
            (!sieve->has_stand_ins && k * LSV_GREATEST_GROWTH > row->n_blocks))
            return false;
    }
}

/* The winner among the most that the stage could keep is its winner too, if it is among the fewest.
 * Returns -1 if it is not. */
static lsv_token winner_among(const lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                              int32_t k) {
    const lsv_row *row = &sieve->row;
    lsv_sieve trial = *sieve;
    lsv_candidates *head = &trial.candidates;
    *head = lsv_gather(sieve->step->work, row, lsv_reach_of_count(k), lsv_row_summary(row, 0));
    trial.gathered = true;
    const lsv_greatest greatest = lsv_sort_above(head, LSV_LOWEST, head->n < k);
    const lsv_count_range kept = stages[0]->kind->count_kept(stages[0], greatest);
    if (kept.most == 0 || kept.most == greatest.n)
        return -1;
    const float first_unsure = greatest.z[kept.least];
    lsv_keep_reach(head, lsv_reach_of_floor(greatest.z[kept.most - 1]));
    (void)lsv_sieve_apply(&trial, stages + 1, n - 1); /* they keep the maximum */
    const lsv_token winner = head->ids[lsv_draw_candidate(head, sieve->step->noise)];
    return lsv_row_at(row, winner) > first_unsure ? winner : -1;
}

bool lsv_sieve_draw_among_greatest(const lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                                   lsv_token *token) {
    for (size_t i = 1; i < n; i++)
        if (lsv_sieve_reach_by_max(sieve, stages[i]).count != 1)
            return false;
    int32_t k = stages[0]->kind->n_greatest;
    while ((*token = winner_among(sieve, stages, n, k)) < 0 && k < sieve->row.n_blocks)
        k *= LSV_GREATEST_GROWTH;
    return *token >= 0;
}
