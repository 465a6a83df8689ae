/* Several additions that fail as one. */
#include "chain/chain.h"

lsv_status lsv_chain_add_as_one(lsv_chain *chain, lsv_status (*add)(void *user), void *user) {
    lsv_stage_list *stages =
        chain->replacement.is_open ? &chain->replacement.stages : &chain->sequence.stages;
    const lsv_context context = lsv_context_for_adding(chain);
    const size_t n_stages = stages->count;
    const lsv_constraints constraints = *context.constraints;
    const lsv_pending_sample pending = chain->sequence.pending;

    const lsv_status status = add(user);
    if (status != LSV_OK) {
        while (stages->count > n_stages)
            lsv_stage_list_pop(stages, &chain->work.allocator);
        lsv_constraints_go_back(&context, &constraints);
        chain->sequence.pending = pending;
    }
    return status;
}
