/* Replacing a chain's stages: the new ones are added aside, and swapped in at once. */
#include "chain/chain.h"

lsv_status lsv_chain_begin_stages(lsv_chain *chain) {
    LSV_TRY(lsv_chain_check_ready(chain));
    chain->replacement.is_open = true;
    chain->replacement.n_old_notes = chain->notes.count;
    return LSV_OK;
}

void lsv_chain_cancel_stages(lsv_chain *chain) {
    if (!chain)
        return;
    if (chain->replacement.is_open)
        chain->notes.count = chain->replacement.n_old_notes;
    lsv_stage_list_free(&chain->replacement.stages, &chain->work.allocator);
    lsv_constraints_free(&chain->replacement.constraints, &chain->work.allocator);
    chain->replacement = (lsv_replacement){0};
}

static bool selector_stays(const lsv_stage_list *before, const lsv_stage_list *after) {
    const lsv_stage *old = lsv_stage_list_stateful(before);
    const lsv_stage *fresh = lsv_stage_list_stateful(after);
    return old && fresh && lsv_stage_equal(old, fresh);
}

static void drop_first_notes(lsv_notes *notes, size_t n) {
    notes->count -= n;
    if (n > 0)
        memmove(notes->items, notes->items + n, notes->count * sizeof *notes->items);
}

lsv_status lsv_chain_commit_stages(lsv_chain *chain) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_sequence *sequence = &chain->sequence;
    lsv_replacement *fresh = &chain->replacement;
    if (!fresh->is_open)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_ORDER,
                        "there is nothing to commit: call lsv_chain_begin_stages first");
    LSV_TRY(lsv_sequence_fit(sequence, &fresh->stages, 0, &chain->work));
    const lsv_context context = lsv_context_for_adding(chain);
    const void *old_strings = LSV_CONSTRAINT(&sequence->constraints, stop);
    LSV_TRY(lsv_constraints_inherit(&context, &sequence->constraints));

    if (!selector_stays(&sequence->stages, &fresh->stages))
        sequence->selector_log.count = 0;
    if (LSV_CONSTRAINT(&fresh->constraints, stop) != old_strings &&
        sequence->output.ending.reason == LSV_FINISH_STOP_STRING)
        sequence->output.ending.string = UINT32_MAX; /* it is an index into those */
    drop_first_notes(&chain->notes, fresh->n_old_notes);
    if (fresh->has_seed)
        sequence->seeding.seed = fresh->seed;
    lsv_chain_clear_pending(chain);
    lsv_output_forget_drain(&sequence->output);

    /* The old stages take the new ones' place, where cancelling frees them. */
    const lsv_replacement old = {.stages = sequence->stages, .constraints = sequence->constraints};
    sequence->stages = fresh->stages;
    sequence->constraints = fresh->constraints;
    *fresh = old;
    lsv_stage_list_follow(&sequence->stages, lsv_past_of(&sequence->history));
    lsv_chain_cancel_stages(chain);
    return LSV_OK;
}
