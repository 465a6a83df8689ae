/* Draw first, prove afterwards: for stages that would keep too many tokens to gather cheaply.
 *
 * A token's score depends on its rivals only through the maximum, which these stages always keep.
 * So the winner among all the tokens also wins among any of them that include it. */
#include "candidates/gather.h"
#include "sieve/sieve.h"
#include "stages/draw.h"

/* ---- Top-p ---- */

/* Whether a stage treats each token the same however many others top-p has removed. */
static bool goes_by_max_alone(const lsv_stage *stage, const lsv_step *step) {
    const lsv_stage_kind *kind = stage->kind;
    const lsv_summary any = {.known = LSV_KNOW_MAX};
    return kind->reach && !kind->needs && kind->reach(stage, step, &any).count == 1;
}

/* The mass of the blocks' maxima that lie below the floor: tokens that were not gathered. */
static uint64_t mass_of_other_maxima(const lsv_row *row, float floor) {
    float *weights = row->memory->block_values;
    return row->kernels->weigh(row->maxima, row->n_blocks, row->max, false, weights).mass -
           row->kernels->tally(row->maxima, weights, row->n_blocks, floor).mass;
}

/* Top-p keeps a token when the mass ahead of it is short of what the stage wants. The mass of any
 * tokens is a lower bound on the total, and so gives a lower bound on what it wants. Each try
 * gathers deeper. */
static bool surely_kept(const lsv_sieve *sieve, const lsv_stage *top_p, lsv_token winner) {
    static const float depths[] = {0.0f, 2.0f};
    const lsv_row *row = &sieve->row;
    lsv_workspace *work = sieve->step->work;
    const float z = lsv_row_at(row, winner);
    if (z == row->max && winner == lsv_row_argmax(row))
        return true;

    for (size_t i = 0; i < sizeof depths / sizeof *depths; i++) {
        const float floor = lsv_saturate((double)z - depths[i]);
        if (lsv_row_mostly_passes(row, floor)) { /* summing in place beats gathering so much */
            uint64_t total;
            const uint64_t ahead = lsv_row_mass_ahead(row, z, winner, &total);
            return ahead < lsv_top_p_mass(top_p, total);
        }
        const lsv_candidates head =
            lsv_gather(work, row, lsv_reach_of_floor(floor), lsv_row_summary(row, 0));
        const uint64_t mass =
            row->kernels->weigh(head.z, head.n, row->max, false, work->weights).mass;
        const uint64_t ahead = lsv_mass_ahead(row->kernels, head.z, work->weights, head.n, z,
                                              lsv_index_of(&head, winner));
        if (ahead < lsv_top_p_mass(top_p, mass) ||
            ahead < lsv_top_p_mass(top_p, mass + mass_of_other_maxima(row, floor)))
            return true;
    }
    return false;
}

bool lsv_sieve_prove_top_p(const lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                           lsv_token *token) {
    if (stages[0]->kind != &lsv_top_p_kind || !sieve->token_only || sieve->gathered ||
        sieve->has_stand_ins)
        return false;
    for (size_t i = 1; i < n; i++)
        if (!goes_by_max_alone(stages[i], sieve->step))
            return false;
    /* None of these stages edits the row, so a copy of the sieve leaves the original valid. */
    lsv_sieve trial = *sieve;
    int32_t index;
    return lsv_sieve_apply(&trial, stages + 1, n - 1) == LSV_OK &&
           lsv_sieve_draw(&trial, token, &index) == LSV_OK && surely_kept(sieve, stages[0], *token);
}

/* ---- A selecting stage that is only a floor: Mirostat 2, once mu has climbed ---- */

/* From this far below the maximum, a weight is under half a unit of mass and counts for nothing. */
#define WEIGHTLESS_DEPTH 28.5

bool lsv_sieve_select_above(lsv_sieve *sieve, float floor, lsv_summary summary) {
    const lsv_row *row = &sieve->row;
    const bool keeps_all_mass = (double)row->max - floor >= WEIGHTLESS_DEPTH;
    if (!keeps_all_mass && !lsv_row_mostly_passes(row, floor))
        return false; /* few enough that gathering them is cheaper than a second total */
    const lsv_token winner = lsv_draw_from_row(row, sieve->step->noise);
    const float z = lsv_row_at(row, winner);
    if (z < floor)
        return false;
    uint64_t total;
    if (!keeps_all_mass)
        summary.sums.mass = lsv_row_mass_ahead(row, floor, row->source.n, &total);

    lsv_workspace *work = sieve->step->work;
    work->z[0] = z;
    work->ids[0] = winner;
    sieve->candidates =
        (lsv_candidates){work, work->z, work->ids, 1, row->source.n, summary, false};
    sieve->gathered = true;
    return true;
}
