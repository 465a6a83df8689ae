#include "sieve/sieve.h"

#include "candidates/gather.h"
#include "sieve/shortlist.h"
#include "stages/draw.h"
#include "stages/edits.h"

LSV_HOT static lsv_status require_some_left(const lsv_sieve *sieve, const lsv_stage *after) {
    if (sieve->gathered ? sieve->candidates.n > 0 : sieve->row.max >= LSV_LOWEST)
        return LSV_OK;
    lsv_error *error = &sieve->step->work->error;
    if (!after)
        return LSV_FAIL(error, LSV_ERROR_EMPTY,
                        "no candidate token is left: every logit is -infinity or masked");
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

LSV_APART static bool row_has_unlisted(const lsv_row *row, const uint32_t *listed) {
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

/* Sigma's sums must follow every edit, so none can wait while they are wanted. */
LSV_HOT static void edit_with(lsv_sieve *sieve, const lsv_stage *stage) {
    const lsv_stage_kind *kind = stage->kind;
    lsv_row *row = &sieve->row;
    const bool may_wait = kind->lowering && !row->lowering.counts && !sieve->spread.is_known;
    const lsv_lowering lowering = may_wait ? kind->lowering(stage) : (lsv_lowering){0};
    if (lowering.counts) {
        lsv_row_lower(row, lowering);
        lsv_sieve_record(sieve, LSV_PATH_LOWERED);
    } else if (!kind->yields || row_has_unlisted(row, stage->singles)) {
        kind->edit(stage, sieve->step, (lsv_editor){edit_row, sieve});
        lsv_row_refresh(row);
    }
}

static float *find_in_row(void *row, lsv_token token) {
    return lsv_row_edit(row, token);
}

/* Returns whether the stage could be applied without gathering. */
LSV_HOT static bool apply_to_row(lsv_sieve *sieve, const lsv_stage *stage) {
    lsv_row *row = &sieve->row;
    if (row->divisor != 1.0f)
        return false;
    if (stage->kind->edit) {
        edit_with(sieve, stage);
        return true;
    }
    if (stage->kind->revalue) {
        stage->kind->revalue(stage, sieve->step, (lsv_logit_finder){find_in_row, row});
        sieve->spread.is_known = false;
        lsv_row_refresh(row);
        return true;
    }
    const float divisor = lsv_plain_divisor(stage, row->max);
    if (divisor == 0.0f)
        return false;
    lsv_row_divide(row, divisor);
    if (sieve->spread.is_known)
        lsv_rough_spread_divide(&sieve->spread, divisor);
    return true;
}

enum {
    MOST_BANS = 256
};

/* For a stage that leaves the rest: what it removes from its reach is banned in the row. */
LSV_APART static lsv_status ban_removed(lsv_sieve *sieve, const lsv_stage *stage) {
    lsv_candidates *head = &sieve->candidates;
    const int32_t n = head->n;
    lsv_token ids[MOST_BANS];
    memcpy(ids, head->ids, (size_t)n * sizeof *ids);
    LSV_TRY(lsv_stage_apply(stage, sieve->step, head));
    sieve->spread.is_known = false;
    for (int32_t i = 0; i < n; i++)
        if (lsv_index_of(head, ids[i]) < 0)
            *lsv_row_edit(&sieve->row, ids[i]) = -INFINITY;
    if (head->n < n) {
        lsv_row_refresh(&sieve->row);
        lsv_sieve_record(sieve, LSV_PATH_BANNED_IN_ROW);
    }
    return LSV_OK;
}

/* ---- Running ---- */

LSV_APART lsv_status lsv_sieve_gather_all(lsv_sieve *sieve) {
    if (!sieve->gathered)
        sieve->candidates =
            lsv_gather(sieve->step->work, &sieve->row, lsv_reach_of_floor(LSV_LOWEST),
                       lsv_row_summary(&sieve->row, 0));
    sieve->gathered = true;
    return sieve->has_stand_ins ? lsv_fail_inexact(sieve->step->work) : LSV_OK;
}

LSV_HOT static lsv_status apply(lsv_sieve *sieve, const lsv_stage *stage) {
    if (sieve->has_stand_ins)
        return lsv_shortlist_apply(sieve, stage);
    lsv_reached reached = LSV_REACHED;
    if (!sieve->gathered) {
        if (apply_to_row(sieve, stage))
            return LSV_OK;
        if (stage->kind->count_kept && lsv_sieve_keep_greatest(sieve, stage))
            return LSV_OK;
        reached = lsv_sieve_gather_reach(sieve, stage);
        if (reached == LSV_REACHED_WINNER)
            return LSV_OK;
        const bool leaves_the_rest = stage->kind->leaves_the_rest;
        if (reached != LSV_REACHED_NOTHING && leaves_the_rest && sieve->candidates.n <= MOST_BANS)
            return ban_removed(sieve, stage);
        if (reached == LSV_REACHED_NOTHING || leaves_the_rest)
            LSV_TRY(lsv_sieve_gather_all(sieve));
        sieve->gathered = true;
    }
    LSV_TRY(lsv_stage_apply(stage, sieve->step, &sieve->candidates));
    if (reached == LSV_REACHED_BY_ESTIMATE)
        lsv_candidates_changed(&sieve->candidates);
    return LSV_OK;
}

LSV_HOT lsv_status lsv_sieve_apply(lsv_sieve *sieve, const lsv_stage *const *stages, size_t n) {
    for (size_t i = 0; i < n; i++) {
        LSV_TRY(apply(sieve, stages[i]));
        LSV_TRY(require_some_left(sieve, stages[i]));
    }
    return LSV_OK;
}

/* The first stage that is not applied to the row, or null. */
static inline const lsv_stage *first_to_gather(const lsv_stage_run *stages) {
    size_t i = 0;
    while (i < stages->count &&
           (stages->items[i]->kind->edit || lsv_plain_divisor(stages->items[i], 0.0f) > 0.0f))
        i++;
    return i < stages->count ? stages->items[i] : NULL;
}

/* A mask that removes few tokens, as banned phrases' does, costs less if only the opened blocks get
 * it. The maxima are then loose, which slows any stage that needs sums. A sample of the mask is
 * enough, since the result is the same either way. */
static inline bool mask_can_wait(const uint32_t *mask, int32_t n_vocab, const lsv_stage *first) {
    enum {
        N_SAMPLES = 16,
        MOST_MISSING = 4
    };
    if (!mask || !first || !first->kind->reach || first->kind->needs)
        return false;
    const size_t stride = LSV_MASK_WORDS(n_vocab) / N_SAMPLES;
    int n_nearly_full = 0;
    for (size_t i = 0; i < N_SAMPLES; i++) {
        uint32_t missing = ~mask[i * stride];
        for (int j = 0; j < MOST_MISSING; j++)
            missing &= missing - 1;
        n_nearly_full += missing == 0;
    }
    return n_nearly_full > N_SAMPLES / 2;
}

/* See kernels/hot.h. A greedy step runs too little of the code to gain from fetching it all. */
static inline void prefetch_rest(const lsv_sieve *sieve, const lsv_plan *plan) {
    if (plan->edits.count == 0 && plan->others.count > 0) {
        const lsv_reach first = lsv_sieve_reach_by_max(sieve, plan->others.items[0]);
        if (first.count == 1 && first.floor == INFINITY)
            return;
    }
    sieve->row.kernels->prefetch();
    LSV_PREFETCH_CODE(lsv_hot);
}

LSV_HOT_FIRST lsv_status lsv_sieve_start(lsv_sieve *sieve, const lsv_step *step, lsv_plan *plan,
                                         const lsv_input *input, const uint32_t *allowed,
                                         bool token_only) {
    lsv_workspace *work = step->work;
    const uint32_t *mask = lsv_mask_intersect(work->mask, input->mask, allowed, work->n_vocab);
    mask = lsv_plan_mask(plan, mask, work);

    sieve->step = step;
    sieve->token_only = token_only;
    sieve->gathered = false;
    sieve->has_stand_ins = false;
    if (lsv_input_omits(input, work->n_vocab)) {
        LSV_TRY(lsv_shortlist_start(sieve, plan, input, mask));
        return require_some_left(sieve, NULL);
    }
    lsv_scan scan;
    const lsv_stage *first = input->ids ? NULL : first_to_gather(&plan->others);
    const bool wants_spread = first && first->kind->needs == LSV_KNOW_SIGMA;
    const bool masks_late = mask_can_wait(mask, work->n_vocab, first);
    LSV_TRY(lsv_input_read(input, masks_late ? NULL : mask, work, &sieve->row,
                           wants_spread ? &scan : NULL));
    if (masks_late) {
        lsv_row_mask_late(&sieve->row, mask);
        lsv_sieve_record(sieve, LSV_PATH_MASKED_LATE);
    }
    sieve->spread =
        wants_spread ? lsv_rough_spread_of(scan, &sieve->row.source) : (lsv_rough_spread){0};
    LSV_TRY(require_some_left(sieve, NULL));
    if (work->n_vocab >= LSV_PREFETCH_FROM_VOCAB)
        prefetch_rest(sieve, plan);
    return lsv_sieve_apply(sieve, plan->edits.items, input->edits_applied ? 0 : plan->edits.count);
}

LSV_APART void lsv_sieve_force(lsv_sieve *sieve, lsv_token token) {
    lsv_workspace *work = sieve->step->work;
    work->z[0] = 0.0f;
    work->ids[0] = token;
    sieve->candidates = (lsv_candidates){
        .work = work, .z = work->z, .ids = work->ids, .n = 1, .n_vocab = work->n_vocab};
    sieve->gathered = true;
    sieve->has_stand_ins = false;
}

LSV_HOT static lsv_status draw(lsv_sieve *sieve, lsv_token *token, int32_t *index) {
    if (sieve->has_stand_ins)
        return lsv_shortlist_draw(sieve, token, index);
    if (sieve->gathered) {
        *index = lsv_draw_candidate(&sieve->candidates, sieve->step->noise);
        *token = sieve->candidates.ids[*index];
        return LSV_OK;
    }
    *token = lsv_draw_from_row(&sieve->row, sieve->step->noise);
    return LSV_OK;
}

LSV_HOT lsv_status lsv_sieve_finish(lsv_sieve *sieve, const lsv_stage_run *stages, lsv_token *token,
                                    int32_t *index) {
    for (size_t i = 0; i < stages->count; i++) {
        if (stages->items[i]->kind->curve)
            lsv_sieve_gather_under_curve(sieve, stages->items + i, stages->count - i);
        if (lsv_sieve_draw_first(sieve, stages->items + i, stages->count - i, token))
            return LSV_OK;
        LSV_TRY(lsv_sieve_apply(sieve, stages->items + i, 1));
    }
    if (!sieve->token_only && sieve->has_stand_ins)
        return lsv_fail_inexact(sieve->step->work);
    return draw(sieve, token, index);
}
