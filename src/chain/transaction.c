/* Several additions that fail as one. */
#include "chain/chain.h"

lsv_status lsv_chain_add_as_one(lsv_chain *chain, lsv_status (*add)(void *user), void *user) {
    lsv_stage_list *stages =
        chain->replacement.is_open ? &chain->replacement.stages : &chain->sequence.stages;
    const lsv_context context = lsv_context_for_adding(chain);
    const size_t n_stages = stages->count;
    const size_t n_notes = chain->notes.count;
    lsv_constraints constraints = *context.constraints;
    const lsv_pending_sample pending = chain->sequence.pending;

    chain->before_transaction = &constraints;
    lsv_status status = add(user);
    if (status == LSV_OK)
        status = lsv_chain_share_end_tokens(chain, stages);
    chain->before_transaction = NULL;
    if (status == LSV_OK) { /* this frees those that were replaced */
        lsv_constraints_become(&constraints, context.constraints, context.allocator);
        return LSV_OK;
    }
    while (stages->count > n_stages)
        lsv_stage_list_pop(stages, context.allocator);
    lsv_constraints_become(context.constraints, &constraints, context.allocator);
    lsv_constraints_adapt(&context);
    chain->notes.count = n_notes;
    chain->sequence.pending = pending;
    return status;
}
