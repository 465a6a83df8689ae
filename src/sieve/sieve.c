#include "sieve/sieve.h"

#include "candidates/gather.h"
#include "stages/draw.h"
#include "stages/edits.h"

/* ---- Shortlists ----
 *
 * An omitted token stands in the row at its upper bound. Edits and division keep order, so it stays
 * an upper bound. If a stage that goes only by order and by the maximum then removes every
 * stand-in, it would remove the true, lower logits too, and keep the same listed tokens. */

static lsv_status fail_inexact(const lsv_sieve *sieve) {
    return LSV_FAIL(&sieve->step->work->error, LSV_ERROR_INEXACT,
                    "tokens that the shortlist omits could change the answer: pass a longer one, "
                    "or the whole row");
}

static bool is_real(const lsv_sieve *sieve, lsv_token token) {
    return !sieve->has_stand_ins || lsv_mask_has(sieve->step->work->listed, token);
}

static bool max_is_real(const lsv_sieve *sieve) {
    return !sieve->has_stand_ins || is_real(sieve, lsv_row_argmax(&sieve->row));
}

static lsv_status require_real_candidates(lsv_sieve *sieve) {
    for (int32_t i = 0; sieve->has_stand_ins && i < sieve->candidates.n; i++)
        if (!is_real(sieve, sieve->candidates.ids[i]))
            return fail_inexact(sieve);
    sieve->has_stand_ins = false;
    return LSV_OK;
}

static lsv_status require_some_left(const lsv_sieve *sieve, const lsv_stage *after) {
    if (sieve->gathered ? sieve->candidates.n > 0 : sieve->row.max >= LSV_LOWEST)
        return LSV_OK;
    lsv_error *error = &sieve->step->work->error;
    if (!after)
        return LSV_FAIL(error, LSV_ERROR_EMPTY,
                        "no candidate token is left: every logit is -infinity or masked");
    /* A stand-in may have kept an earlier stage from yielding. */
    if (sieve->has_stand_ins)
        return fail_inexact(sieve);
    return LSV_FAIL(error, LSV_ERROR_EMPTY, "no candidate token is left after %s",
                    after->kind->name);
}

/* ---- While it is a row ---- */

static void edit_row(void *target, lsv_token token, lsv_edit_op op, float value) {
    lsv_sieve *sieve = target;
    float *z = lsv_row_edit(&sieve->row, token);
    const float edited = lsv_edited(*z, op, value);
    if (sieve->spread.is_known)
        lsv_rough_spread_replace(&sieve->spread, *z, edited);
    *z = edited;
}

static bool row_has_unlisted(const lsv_row *row, const uint32_t *listed) {
    for (int32_t block = 0; block < row->n_blocks; block++) {
        if (row->maxima[block] < LSV_LOWEST)
            continue;
        float buffer[LSV_BLOCK];
        const float *z = lsv_row_open(row, block, buffer);
        for (int32_t i = 0; i < LSV_BLOCK; i++)
            if (z[i] >= LSV_LOWEST && !lsv_mask_has(listed, block * LSV_BLOCK + i))
                return true;
    }
    return false;
}

/* Returns whether the stage could be applied without gathering. */
static bool apply_to_row(lsv_sieve *sieve, const lsv_stage *stage) {
    lsv_row *row = &sieve->row;
    if (row->divisor != 1.0f)
        return false;
    if (stage->kind->edit) {
        if (!stage->kind->yields || row_has_unlisted(row, stage->singles)) {
            stage->kind->edit(stage, sieve->step, (lsv_editor){edit_row, sieve});
            lsv_row_refresh(row);
        }
        return true;
    }
    const float divisor = lsv_plain_divisor(stage, row->max);
    if (divisor == 0.0f || !max_is_real(sieve))
        return false;
    lsv_row_divide(row, divisor);
    sieve->spread.is_known = false;
    return true;
}

/* ---- Gathering ---- */

static void gather(lsv_sieve *sieve, lsv_reach reach, lsv_summary summary) {
    sieve->candidates = lsv_gather(sieve->step->work, &sieve->row, reach, summary);
    sieve->gathered = true;
}

lsv_status lsv_sieve_gather_all(lsv_sieve *sieve) {
    if (!sieve->gathered)
        gather(sieve, lsv_reach_of_floor(LSV_LOWEST), lsv_row_summary(&sieve->row, 0));
    return require_real_candidates(sieve);
}

/* The rough sums bracket sigma. If no logit lies between the floors that the two ends give, every
 * sigma in the bracket keeps the same tokens, so one end can stand in for the exact value. */
static bool gather_by_rough_sigma(lsv_sieve *sieve, const lsv_stage *stage) {
    lsv_summary low = lsv_row_summary(&sieve->row, 0);
    low.known |= LSV_KNOW_SIGMA;
    lsv_summary high = low;
    if (!lsv_rough_spread_bracket(&sieve->spread, low.max, &low.sigma, &high.sigma))
        return false;
    gather(sieve, stage->kind->reach(stage, sieve->step, &high), low);
    const lsv_candidates *head = &sieve->candidates;
    const float sure = stage->kind->reach(stage, sieve->step, &low).floor;
    return sieve->row.kernels->tally(head->z, NULL, head->n, sure).count == head->n;
}

/* Where nearly every block comes close to the maximum, a stage that keeps a share of the mass keeps
 * much of the row. Gathering it all at once then saves weighing it twice. */
static bool keeps_most_of_row(const lsv_row *row, const lsv_stage_kind *kind) {
    const double close = -2.0;
    return kind->apply && kind->needs & LSV_KNOW_MASS &&
           lsv_row_mostly_passes(row, lsv_round_up(row->max + close));
}

static bool is_selecting_floor(const lsv_stage_kind *kind, lsv_reach reach) {
    return kind->selects && !kind->apply && kind->needs == LSV_KNOW_MASS && reach.count == 1;
}

/* Returns whether the stage has yet to be applied. */
static bool gather_reach(lsv_sieve *sieve, const lsv_stage *stage) {
    const lsv_stage_kind *kind = stage->kind;
    if (kind->needs == LSV_KNOW_SIGMA && gather_by_rough_sigma(sieve, stage))
        return true;
    const lsv_summary summary = lsv_row_summary(&sieve->row, kind->needs);
    const lsv_reach reach = kind->reach(stage, sieve->step, &summary);
    if (sieve->token_only && is_selecting_floor(kind, reach) &&
        lsv_sieve_select_above(sieve, reach.floor, summary))
        return false;
    gather(sieve, reach, summary);
    return true;
}

/* ---- Running ---- */

static lsv_status apply(lsv_sieve *sieve, const lsv_stage *stage) {
    if (!sieve->gathered) {
        if (apply_to_row(sieve, stage))
            return LSV_OK;
        if (!stage->kind->reach || (sieve->has_stand_ins && stage->kind->needs) ||
            keeps_most_of_row(&sieve->row, stage->kind))
            LSV_TRY(lsv_sieve_gather_all(sieve));
        else if (!gather_reach(sieve, stage))
            return LSV_OK;
    }
    LSV_TRY(lsv_stage_apply(stage, sieve->step, &sieve->candidates));
    /* A rough sigma was proven for one stage alone. */
    sieve->candidates.summary.known &= ~(unsigned)LSV_KNOW_SIGMA;
    return require_real_candidates(sieve);
}

lsv_status lsv_sieve_apply(lsv_sieve *sieve, const lsv_stage *const *stages, size_t n) {
    for (size_t i = 0; i < n; i++) {
        LSV_TRY(apply(sieve, stages[i]));
        LSV_TRY(require_some_left(sieve, stages[i]));
    }
    return LSV_OK;
}

static const uint32_t *intersect(lsv_workspace *work, const uint32_t *a, const uint32_t *b) {
    if (!a || !b)
        return a ? a : b;
    uint32_t *both = work->mask;
    for (size_t i = 0, n = LSV_MASK_WORDS(work->n_vocab); i < n; i++)
        both[i] = a[i] & b[i];
    return both;
}

static bool sigma_comes_first(const lsv_stage_run *stages) {
    size_t i = 0;
    while (i < stages->count && stages->items[i]->kind->edit)
        i++;
    return i < stages->count && stages->items[i]->kind->needs == LSV_KNOW_SIGMA;
}

lsv_status lsv_sieve_start(lsv_sieve *sieve, const lsv_step *step, const lsv_plan *plan,
                           const lsv_input *input, const uint32_t *guide_mask, bool token_only) {
    lsv_workspace *work = step->work;
    const uint32_t *mask = intersect(work, input->mask, guide_mask);
    for (size_t i = 0; i < plan->masks.count; i++)
        mask = intersect(work, mask, plan->masks.items[i]->singles);

    sieve->step = step;
    sieve->token_only = token_only;
    sieve->gathered = false;
    sieve->has_stand_ins = lsv_input_omits(input, work->n_vocab);
    lsv_scan scan;
    const bool wants_spread = !mask && !input->ids && sigma_comes_first(&plan->others);
    LSV_TRY(lsv_input_read(input, mask, work, &sieve->row, wants_spread ? &scan : NULL));
    sieve->spread = wants_spread ? lsv_rough_spread_of(scan, work->n_vocab) : (lsv_rough_spread){0};
    LSV_TRY(require_some_left(sieve, NULL));
    return lsv_sieve_apply(sieve, plan->edits.items, input->edits_applied ? 0 : plan->edits.count);
}

/* A listed token that beats the stand-ins beats the true logits too, given the same maximum. */
lsv_status lsv_sieve_draw(lsv_sieve *sieve, lsv_token *token, int32_t *index) {
    if (sieve->gathered) {
        *index = lsv_draw_candidate(&sieve->candidates, sieve->step->noise);
        *token = sieve->candidates.ids[*index];
        return LSV_OK;
    }
    *token = lsv_draw_from_row(&sieve->row, sieve->step->noise);
    return is_real(sieve, *token) && max_is_real(sieve) ? LSV_OK : fail_inexact(sieve);
}
