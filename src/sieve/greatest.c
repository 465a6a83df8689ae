/* Stages that keep some of the greatest tokens, and can tell how many from a few more. */
#include "stages/greatest.h"

#include "candidates/gather.h"
#include "sieve/sieve.h"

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
            floor <= FLT_MAX ? lsv_count_kept_above(stage, &head, floor, is_all) : 0;
        if (n_kept > 0) {
            lsv_keep_reach(&head, lsv_reach_of_count(n_kept));
            sieve->candidates = head;
            sieve->gathered = true;
            sieve->has_stand_ins = false;
            return true;
        }
        /* With too few maxima to choose a floor from, the next gather would take the whole row. */
        if (floor > LSV_LOWEST ||
            (!sieve->has_stand_ins && k * LSV_GREATEST_GROWTH > row->n_blocks))
            return false;
    }
}
