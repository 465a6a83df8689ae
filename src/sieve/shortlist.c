/* From a shortlist to candidates with stand-ins. */
#include "sieve/shortlist.h"

/* Leaves in work->mask the allowed tokens that are not tabled. */
static lsv_stand_ins find_omitted(lsv_workspace *work, const uint32_t *tabled,
                                  const uint32_t *allowed) {
    uint32_t *omitted = lsv_mask_copy(work->mask, allowed, work->n_vocab);
    lsv_stand_ins found = {.proxy = -1};
    for (size_t i = LSV_MASK_WORDS(work->n_vocab); i-- > 0;)
        omitted[i] &= ~tabled[i];
    found.n_omitted = lsv_logits_count_allowed(&(lsv_logits){NULL, omitted, work->n_vocab, 0});
    for (int32_t word = 0; found.n_omitted > 0 && found.proxy < 0; word++)
        if (omitted[word])
            found.proxy = word * 32 + lsv_first_slot(omitted[word]);
    return found;
}

void lsv_shortlist_gather(lsv_sieve *sieve, const uint32_t *tabled, const uint32_t *allowed,
                          float bound) {
    lsv_workspace *work = sieve->step->work;
    const int32_t n_words = (int32_t)LSV_MASK_WORDS(work->n_vocab);
    uint32_t *wanted = lsv_mask_copy(work->sets, tabled, work->n_vocab);
    lsv_mask_intersect(wanted, wanted, allowed, work->n_vocab);
    sieve->stand_ins = find_omitted(work, wanted, allowed);
    if (sieve->stand_ins.proxy >= 0) {
        lsv_mask_add(wanted, sieve->stand_ins.proxy);
        work->weights[sieve->stand_ins.proxy] = bound;
    }
    lsv_candidates *found = &sieve->candidates;
    *found =
        (lsv_candidates){.work = work, .z = work->z, .ids = work->ids, .n_vocab = work->n_vocab};
    for (int32_t word = 0; word < n_words; word++)
        for (uint32_t bits = wanted[word]; bits; bits &= bits - 1) {
            const lsv_token token = word * 32 + lsv_first_slot(bits);
            found->ids[found->n] = token;
            found->z[found->n++] = work->weights[token];
        }
    sieve->gathered = true;
    lsv_candidates_thinned(found);
    lsv_shortlist_refresh(sieve);
}

void lsv_shortlist_refresh(lsv_sieve *sieve) {
    lsv_stand_ins_refresh(&sieve->stand_ins, &sieve->candidates);
    sieve->has_stand_ins = sieve->stand_ins.ceiling >= LSV_LOWEST;
}

static void mark_edited(void *mask, lsv_token token, lsv_edit_op op, float value) {
    (void)op;
    (void)value;
    lsv_mask_add(mask, token);
}

/* Each omitted token that will be edited gets a stand-in of its own. No edit swaps two values, so
 * that stays an upper bound. */
static const uint32_t *fill_table(const lsv_sieve *sieve, const lsv_plan *plan, size_t first_edit,
                                  const lsv_input *input) {
    lsv_workspace *work = sieve->step->work;
    uint32_t *tabled = lsv_mask_copy(work->sets, work->listed, work->n_vocab);
    lsv_plan_send_edits(plan, first_edit, sieve->step, (lsv_editor){mark_edited, tabled});
    for (int32_t word = 0; word < (int32_t)LSV_MASK_WORDS(work->n_vocab); word++)
        for (uint32_t bits = tabled[word] & ~work->listed[word]; bits; bits &= bits - 1)
            work->weights[word * 32 + lsv_first_slot(bits)] = input->omitted_max;
    const lsv_logits values = {input->logits, NULL, (int32_t)input->n_ids, input->type};
    for (int32_t i = 0; i < values.n; i++)
        work->weights[input->ids[i]] = lsv_logits_read(&values, i);
    return tabled;
}

lsv_status lsv_shortlist_start(lsv_sieve *sieve, lsv_plan *plan, const lsv_input *input,
                               const uint32_t *mask) {
    lsv_workspace *work = sieve->step->work;
    LSV_TRY(lsv_input_list(input, work));
    const size_t first_edit = input->edits_applied ? plan->edits.count : 0;
    lsv_plan_join_edits(plan);
    sieve->report = NULL;
    lsv_shortlist_gather(sieve, fill_table(sieve, plan, first_edit, input), mask,
                         input->omitted_max);
    for (size_t i = first_edit; sieve->candidates.n > 0 && i < plan->edits.count; i++) {
        LSV_TRY(lsv_stage_apply(plan->edits.items[i], sieve->step, &sieve->candidates));
        /* A stand-in may have kept an earlier stage from yielding. */
        if (sieve->candidates.n == 0)
            return lsv_fail_inexact(work);
    }
    lsv_shortlist_refresh(sieve);
    return LSV_OK;
}
