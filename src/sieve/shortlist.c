/* From a shortlist to candidates with stand-ins. */
#include "sieve/shortlist.h"

/* The first word from `word` on that is not 0, or n_words. A list is sparse, so it takes strides.
 */
static int32_t next_word(const uint32_t *mask, int32_t word, int32_t n_words) {
    static const uint32_t none[8] = {0};
    while (word + 8 <= n_words && memcmp(mask + word, none, sizeof none) == 0)
        word += 8;
    while (word < n_words && mask[word] == 0)
        word++;
    return word;
}

/* Takes the tabled tokens out of a mask, and makes candidates of them. */
static void take_tabled(lsv_candidates *found, const uint32_t *tabled, uint32_t *mask) {
    const int32_t n_words = (int32_t)LSV_MASK_WORDS(found->n_vocab);
    for (int32_t word = next_word(tabled, 0, n_words); word < n_words;
         word = next_word(tabled, word + 1, n_words)) {
        for (uint32_t bits = tabled[word] & mask[word]; bits; bits &= bits - 1) {
            const lsv_token token = word * 32 + lsv_first_slot(bits);
            found->ids[found->n] = token;
            found->z[found->n++] = found->work->weights[token];
        }
        mask[word] &= ~tabled[word];
    }
}

/* Puts the first of the omitted tokens in its place among the candidates, and returns it. */
static lsv_token insert_proxy(lsv_candidates *found, const uint32_t *omitted, float bound) {
    const int32_t word = next_word(omitted, 0, (int32_t)LSV_MASK_WORDS(found->n_vocab));
    const lsv_token proxy = word * 32 + lsv_first_slot(omitted[word]);
    int32_t i = found->n++;
    for (; i > 0 && found->ids[i - 1] > proxy; i--) {
        found->ids[i] = found->ids[i - 1];
        found->z[i] = found->z[i - 1];
    }
    found->ids[i] = proxy;
    found->z[i] = bound;
    return proxy;
}

void lsv_shortlist_gather(lsv_sieve *sieve, const uint32_t *tabled, const uint32_t *allowed,
                          float bound) {
    lsv_workspace *work = sieve->step->work;
    const int32_t n_allowed = lsv_count_allowed(allowed, work->n_vocab);
    uint32_t *omitted = lsv_mask_copy(work->mask, allowed, work->n_vocab);
    lsv_candidates *found = &sieve->candidates;
    *found =
        (lsv_candidates){.work = work, .z = work->z, .ids = work->ids, .n_vocab = work->n_vocab};
    take_tabled(found, tabled, omitted);
    sieve->stand_ins = (lsv_stand_ins){.proxy = -1, .n_omitted = n_allowed - found->n};
    if (sieve->stand_ins.n_omitted > 0)
        sieve->stand_ins.proxy = insert_proxy(found, omitted, bound);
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
    const int32_t n_words = (int32_t)LSV_MASK_WORDS(work->n_vocab);
    for (int32_t word = next_word(tabled, 0, n_words); word < n_words;
         word = next_word(tabled, word + 1, n_words))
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
