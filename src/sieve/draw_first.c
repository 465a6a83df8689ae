/* Draw first, prove afterwards: for stages whose exact result costs far more than their token.
 *
 * A token's score depends on its rivals only through the maximum. So the winner among some tokens
 * also wins among any of them that include it and the maximum. */
#include "candidates/gather.h"
#include "candidates/row_sums.h"
#include "sieve/sieve.h"
#include "stages/draw.h"
#include "stages/judge.h"

/* ---- Cuts ---- */

/* The stages that are left, as: a count, a cut that needs sums, and a tail. Either of the first two
 * may be missing. The tail runs on trial, as if they were not there. */
typedef struct outline {
    int32_t count;     /* or 0 */
    int32_t most_kept; /* by the count, which may keep any number of ties */
    const lsv_stage *cut;
    const lsv_stage *const *tail;
    size_t n_tail;
} outline;

/* Sigma's interval is nearly free, and gathering by it is quicker than a race over the row. */
static bool is_judged(const lsv_stage_kind *kind) {
    return kind->needs & LSV_KNOW_MASS && !kind->selects && (kind->judge || !kind->apply);
}

LSV_HOT static bool outline_of(const lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                               outline *out) {
    const lsv_stage *const *end = stages + n;
    const lsv_reach first = lsv_sieve_reach_by_max(sieve, *stages);
    out->count = first.floor == INFINITY && first.count > 1 ? first.count : 0;
    out->most_kept = first.with_ties ? sieve->row.source.n : out->count;
    stages += out->count > 0;
    out->cut = stages < end && is_judged((*stages)->kind) ? *stages++ : NULL;
    out->tail = stages;
    out->n_tail = (size_t)(end - stages);
    if (out->count > 0 ? stages == end || (out->cut && out->cut->kind->needs != LSV_KNOW_MASS)
                       : !out->cut)
        return false;
    /* Such a stage treats each token the same, however many others have been removed. */
    for (; stages < end; stages++)
        if (lsv_sieve_reach_by_max(sieve, *stages).count != 1)
            return false;
    return true;
}

/* A count changes nothing for a later floor that no more than that many tokens pass. They are then
 * a part of what the cut between the two is given, and so are listed, to bound its total. */
LSV_HOT static bool try_tail(const outline *stages, lsv_sieve *trial, float listed[LSV_BLOCK]) {
    if (stages->count == 0)
        return lsv_sieve_apply(trial, stages->tail, stages->n_tail) == LSV_OK;
    const int32_t most = lsv_smaller(stages->count, LSV_BLOCK);
    const float floor = lsv_sieve_reach_by_max(trial, stages->tail[0]).floor;
    const lsv_candidates *passing = &trial->candidates;
    if (floor == LSV_LOWEST || floor > trial->row.max ||
        lsv_row_count_blocks(&trial->row, floor) > most ||
        lsv_sieve_apply(trial, stages->tail, 1) != LSV_OK || passing->n > most)
        return false;
    trial->row.kernels->fold(passing->z, passing->n, LSV_BLOCK, listed); /* a padded copy */
    (void)lsv_sieve_apply(trial, stages->tail + 1, stages->n_tail - 1);  /* they keep the maximum */
    return true;
}

LSV_HOT static lsv_token winner_of(lsv_sieve *trial, const lsv_race *race) {
    if (!trial->gathered)
        return lsv_race_row(&trial->row, race);
    const int32_t index = lsv_race_candidates(&trial->candidates, race);
    return index < 0 ? -1 : trial->candidates.ids[index];
}

LSV_HOT static lsv_verdict judge(const lsv_sieve *sieve, const lsv_stage *cut,
                                 lsv_estimate *estimate, lsv_contender *contender) {
    lsv_verdict verdict;
    do
        verdict = lsv_stage_judge(cut, sieve->step, estimate, contender);
    while (verdict == LSV_UNSURE && lsv_estimate_tighten(estimate));
    if (verdict != LSV_UNSURE)
        lsv_sieve_record(sieve, LSV_PATH_TIER + estimate->tier);
    return verdict;
}

/* A winner that is surely removed drops out with all beyond it, and the others race again. Without
 * the maximum every score is rounded a little differently, by far less than the margin. */
LSV_HOT static bool draw_before_cut(lsv_sieve *sieve, const outline *stages, lsv_token *token) {
    enum {
        MOST_RACES = 6
    };
    const lsv_row *row = &sieve->row;
    const bool keeps_max = !stages->cut || !stages->cut->kind->may_remove_max;
    lsv_sieve trial = *sieve; /* no stage of the tail edits the row, so the original stays valid */
    float listed[LSV_BLOCK];
    if (!try_tail(stages, &trial, listed)) {
        /* What passed the floor then holds all that the count keeps, and need not be
         * found again. */
        if (stages->count > 0 && trial.gathered && trial.candidates.n >= stages->count)
            *sieve = trial;
        return false;
    }
    if (trial.gathered && !keeps_max)
        return false;

    lsv_race race = {sieve->step->noise, keeps_max ? 0.0 : 1e-9, NULL, {LSV_LOWEST, FLT_MAX}};
    lsv_estimate estimate;
    for (int i = 0; i < MOST_RACES && (*token = winner_of(&trial, &race)) >= 0; i++) {
        lsv_contender contender = {*token, lsv_row_at(row, *token), race.running, NULL};
        if (!stages->cut || (keeps_max && contender.z == row->max && *token == lsv_row_argmax(row)))
            return true;
        if (i == 0)
            estimate = stages->count > 0 ? lsv_estimate_greatest(row, stages->most_kept, listed)
                                         : lsv_estimate_weights(row);
        const lsv_verdict verdict = judge(sieve, stages->cut, &estimate, &contender);
        if (verdict != LSV_REMOVED)
            return verdict == LSV_KEPT;
        lsv_sieve_record(sieve, LSV_PATH_RACED_AGAIN);
        race.gate = row;
        race.running = contender.running;
    }
    return false;
}

/* ---- A temperature that depends on sums ---- */

static lsv_token winner_at(const lsv_sieve *sieve, float temperature, const lsv_race *race) {
    lsv_row divided = sieve->row;
    lsv_row_divide(&divided, temperature);
    return lsv_race_row(&divided, race);
}

/* A token only gains on those below it as the temperature falls, so they need not race again. */
static bool also_wins_at(const lsv_sieve *sieve, float temperature, const lsv_race *race,
                         lsv_token winner) {
    const lsv_row *row = &sieve->row;
    const float z = lsv_row_at(row, winner);
    if (z == row->max)
        return true;
    if (lsv_row_count_blocks(row, z) > row->n_blocks / 32)
        return winner_at(sieve, temperature, race) == winner;
    lsv_candidates rivals =
        lsv_gather(sieve->step->work, row, lsv_reach_of_floor(z), lsv_row_summary(row, 0));
    lsv_apply_temperature(&rivals, temperature);
    return lsv_race_candidates(&rivals, race) == lsv_index_of(&rivals, winner);
}

/* But for the rounding of each quotient, a lead is linear in 1 / T, so one that holds at both ends
 * holds between them. A rival that matters is within 32 of the divided maximum, and the margin is
 * twice what four such roundings can come to. */
static lsv_token winner_across(const lsv_sieve *sieve, lsv_interval temperatures) {
    const double margin = (fabs((double)sieve->row.max) / temperatures.low + 32.0) * 0x1p-21;
    const lsv_race race = {.noise = sieve->step->noise, .margin = margin};
    const lsv_token winner = margin < 0.01 ? winner_at(sieve, (float)temperatures.high, &race) : -1;
    return winner >= 0 && also_wins_at(sieve, (float)temperatures.low, &race, winner) ? winner : -1;
}

LSV_APART static bool draw_before_division(const lsv_sieve *sieve, const lsv_stage *stage,
                                           lsv_token *token) {
    const double worth_racing = 1.4; /* the ratio of the two ends */
    const int32_t count = lsv_row_count_present(&sieve->row);
    lsv_estimate estimate = lsv_estimate_weights(&sieve->row);
    while (count > 1 && lsv_estimate_tighten(&estimate)) {
        const lsv_interval temperatures = stage->kind->temperatures(stage, &estimate, count);
        if (temperatures.low >= FLT_MIN && temperatures.high <= FLT_MAX &&
            temperatures.high < worth_racing * temperatures.low &&
            (*token = winner_across(sieve, temperatures)) >= 0) {
            lsv_sieve_record(sieve, LSV_PATH_TIER + estimate.tier);
            return true;
        }
    }
    return false;
}

LSV_HOT bool lsv_sieve_draw_first(lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                                  lsv_token *token) {
    if (!sieve->token_only || sieve->gathered)
        return false;
    outline parts;
    bool is_proved;
    if (stages[0]->kind->temperatures && n == 1 && sieve->row.divisor == 1.0f)
        is_proved = draw_before_division(sieve, stages[0], token);
    else if (stages[0]->kind->count_kept)
        is_proved = lsv_sieve_draw_among_greatest(sieve, stages, n, token);
    else if (outline_of(sieve, stages, n, &parts))
        is_proved = draw_before_cut(sieve, &parts, token);
    else
        return false;
    lsv_sieve_record(sieve, is_proved ? LSV_PATH_DREW_FIRST : LSV_PATH_DRAW_UNPROVED);
    return is_proved;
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
    if (!keeps_all_mass)
        summary.sums.mass = lsv_row_mass_above(row, floor);

    lsv_workspace *work = sieve->step->work;
    work->z[0] = z;
    work->ids[0] = winner;
    sieve->candidates =
        (lsv_candidates){work, work->z, work->ids, 1, row->source.n, summary, false};
    sieve->gathered = true;
    lsv_sieve_record(sieve, LSV_PATH_SELECTED_ABOVE);
    return true;
}
