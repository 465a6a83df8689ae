/* Several additions that fail as one: mark how far the chain has come, and go back there. */
#include "chain/chain.h"
#include "constraints/guide_parts.h"

static void take_back_guide(lsv_guide **guide, bool had_grammar, bool had_budget) {
    if (!had_grammar && !had_budget) {
        lsv_guide_free(*guide);
        *guide = NULL;
    } else if (!had_grammar) {
        lsv_trail_free((*guide)->trail);
        (*guide)->trail = NULL;
    } else if (!had_budget) {
        lsv_budget_free((*guide)->budget);
        (*guide)->budget = NULL;
    }
}

lsv_status lsv_chain_add_as_one(lsv_chain *chain, lsv_status (*add)(void *user), void *user) {
    const bool replacing = chain->replacement.is_open;
    lsv_stage_list *stages = replacing ? &chain->replacement.stages : &chain->sequence.stages;
    lsv_guide **guide = replacing ? &chain->replacement.guide : &chain->sequence.guide;
    const size_t n_stages = stages->count;
    const bool had_grammar = *guide && (*guide)->trail;
    const bool had_budget = *guide && (*guide)->budget;
    const lsv_note note = chain->sequence.note;

    const lsv_status status = add(user);
    if (status != LSV_OK) {
        while (stages->count > n_stages)
            lsv_stage_list_pop(stages, &chain->work.allocator);
        take_back_guide(guide, had_grammar, had_budget);
        chain->sequence.note = note;
    }
    return status;
}
