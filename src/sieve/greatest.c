/* Stages that keep some of the greatest tokens, and can tell how many from a few more. */
#include "stages/greatest.h"

#include "candidates/gather.h"
#include "sieve/sieve.h"
#include "stages/draw.h"

/* Beyond the first k, the tokens that tie at the gather's floor need not be those of lowest id.
 * They are not shown to the stage, so that it keeps none of them. */
static lsv_greatest gather_greatest(const lsv_sieve *sieve, int32_t k, lsv_candidates *head) {
    const lsv_row *row = &sieve->row;
    *head = lsv_gather(sieve->step->work, row, lsv_reach_of_count(k), lsv_row_summary(row, 0));
    lsv_greatest greatest =
        lsv_sort_above(head, LSV_LOWEST, head->n < k || head->n == row->source.n);
    const float least = greatest.z[greatest.n - 1];
    while (!greatest.is_all && greatest.n > k && greatest.z[greatest.n - 1] == least)
        greatest.n--;
    return greatest;
}

bool lsv_sieve_keep_greatest(lsv_sieve *sieve, const lsv_stage *stage) {
    for (int32_t k = stage->kind->n_greatest;; k *= LSV_GREATEST_GROWTH) {
        const int32_t n_kept = lsv_count_kept(stage, gather_greatest(sieve, k, &sieve->candidates));
        if (n_kept > 0) {
            lsv_keep_reach(&sieve->candidates, lsv_reach_of_count(n_kept));
            sieve->gathered = true;
            lsv_sieve_record(sieve, LSV_PATH_KEPT_GREATEST);
            return true;
        }
        /* With too few maxima to choose a floor from, the next gather would take the whole row. */
        if (k * LSV_GREATEST_GROWTH > sieve->row.n_blocks)
            return false;
    }
}

/* The winner among the most that the stage could keep is its winner too, if it is among the fewest.
 * Returns -1 if it is not. */
static lsv_token winner_among(const lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                              int32_t k) {
    lsv_sieve trial = *sieve;
    lsv_candidates *head = &trial.candidates;
    const lsv_greatest greatest = gather_greatest(sieve, k, head);
    trial.gathered = true;
    const lsv_count_range kept = stages[0]->kind->count_kept(stages[0], greatest);
    if (kept.most == 0 || kept.most == greatest.n)
        return -1;
    const float first_unsure = greatest.z[kept.least];
    lsv_keep_reach(head, lsv_reach_of_floor(greatest.z[kept.most - 1]));
    (void)lsv_sieve_apply(&trial, stages + 1, n - 1); /* they keep the maximum */
    const lsv_token winner = head->ids[lsv_draw_candidate(head, sieve->step->noise)];
    return lsv_row_at(&sieve->row, winner) > first_unsure ? winner : -1;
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
