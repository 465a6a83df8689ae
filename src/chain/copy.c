/* Copying one chain's state into another. */
#include "chain/chain.h"

static void copy_array(void *to, const void *from, size_t size) {
    if (size > 0)
        memcpy(to, from, size);
}

/* All that can fail. Until the constraints are copied, which comes last, `to` only gains room. */
static lsv_status prepare(lsv_chain *to, const lsv_chain *from, lsv_stage_list *new_stages) {
    const lsv_sequence *source = &from->sequence;
    lsv_sequence *target = &to->sequence;
    if (new_stages)
        LSV_TRY(lsv_stage_list_copy(new_stages, &source->stages, &to->work));
    /* The old stages need the longer history's room too, in case the copy fails. */
    LSV_TRY(lsv_sequence_fit(target, &target->stages, source->history.length, &to->work));
    if (new_stages)
        LSV_TRY(lsv_sequence_fit(target, new_stages, 0, &to->work));
    const lsv_context context = lsv_context_of(to, target);
    const lsv_context source_context = lsv_context_of((lsv_chain *)from, (lsv_sequence *)source);
    return lsv_constraints_copy(&context, &source_context);
}

static void finish(lsv_chain *to, const lsv_chain *from) {
    const lsv_sequence *source = &from->sequence;
    lsv_sequence *target = &to->sequence;
    copy_array(target->history.tokens, source->history.tokens,
               source->history.length * sizeof *source->history.tokens);
    target->history.length = source->history.length;
    target->history.dropped = source->history.dropped;
    target->history.prompt_end = source->history.prompt_end;
    copy_array(target->selector_log.items, source->selector_log.items,
               source->selector_log.count * sizeof *source->selector_log.items);
    target->selector_log.count = source->selector_log.count;
    target->output = source->output;
    target->pending = source->pending;
    target->seeding = source->seeding;
    to->notes.count = 0;
    to->vocab = from->vocab;
    to->suppresses = from->suppresses;
    to->work.kernels = from->work.kernels;
}

lsv_status lsv_chain_copy(lsv_chain *to, const lsv_chain *from) {
    LSV_TRY(lsv_chain_check_ready(to));
    lsv_error *error = &to->work.error;
    if (!from)
        return LSV_FAIL_NULL(error, "the chain to copy");
    if (from->replacement.is_open)
        return LSV_FAIL(error, LSV_ERROR_ORDER, "the stages to copy are being replaced");
    if (from->work.n_vocab != to->work.n_vocab)
        return LSV_FAIL(error, LSV_ERROR_VOCAB,
                        "cannot copy a chain for a vocabulary of %d tokens into one for %d",
                        from->work.n_vocab, to->work.n_vocab);
    if (to == from)
        return LSV_OK;

    const bool same_stages = lsv_stage_list_equal(&to->sequence.stages, &from->sequence.stages);
    lsv_stage_list stages = {0};
    const lsv_status status = prepare(to, from, same_stages ? NULL : &stages);
    if (status == LSV_OK) {
        finish(to, from);
        if (!same_stages) {
            const lsv_stage_list old = to->sequence.stages;
            to->sequence.stages = stages;
            stages = old;
        }
        lsv_chain_rebuild_stages(to);
    }
    lsv_stage_list_free(&stages, &to->work.allocator);
    return status;
}

lsv_status lsv_chain_clone(const lsv_chain *chain, lsv_chain **out) {
    if (out)
        *out = NULL;
    if (!chain || !out)
        return LSV_ERROR_NULL;
    lsv_chain *clone;
    LSV_TRY(lsv_chain_new_with(chain->work.n_vocab, &chain->work.allocator, &clone));
    /* With the same room, the clone allocates no sooner than the original would. */
    lsv_status status = lsv_sequence_fit(&clone->sequence, &clone->sequence.stages,
                                         chain->sequence.history.capacity, &clone->work);
    clone->reserved = chain->reserved;
    if (status == LSV_OK)
        status = lsv_chain_copy(clone, chain);
    if (status == LSV_OK)
        *out = clone;
    else
        lsv_chain_free(clone);
    return status;
}
