/* The public calls that give a chain its grammar and its reasoning budget. */
#include "chain/chain.h"
#include "constraints/budget.h"
#include "constraints/grammar.h"

#include <logitsieve/grammar.h>

lsv_status lsv_chain_add_constraint(lsv_chain *chain, lsv_constraint *made, lsv_status status) {
    const lsv_context context = lsv_context_for_adding(chain);
    LSV_TRY(lsv_constraints_add(&context, made, status));
    if (!chain->replacement.is_open)
        lsv_chain_clear_pending(chain);
    return LSV_OK;
}

lsv_status lsv_chain_add_grammar(lsv_chain *chain, const lsv_grammar *grammar) {
    if (!chain)
        return LSV_ERROR_NULL;
    const lsv_context context = lsv_context_for_adding(chain);
    if (!grammar)
        return LSV_FAIL_NULL(context.error, "grammar");
    LSV_TRY(lsv_constraints_check_vacant(&context, &lsv_grammar_constraint));
    lsv_constraint *made = NULL;
    const lsv_status status = lsv_grammar_constraint_new(grammar, &context, &made);
    return lsv_chain_add_constraint(chain, made, status);
}

lsv_status lsv_chain_add_reasoning_budget(lsv_chain *chain, const lsv_reasoning_params *params) {
    if (!chain)
        return LSV_ERROR_NULL;
    const lsv_context context = lsv_context_for_adding(chain);
    LSV_TRY(lsv_constraints_check_vacant(&context, &lsv_budget_constraint));
    lsv_constraint *made = NULL;
    const lsv_status status = lsv_budget_new(params, &context, &made);
    return lsv_chain_add_constraint(chain, made, status);
}

/* Null if the chain has no budget. */
static lsv_reasoning_state *reasoning_state(const lsv_chain *chain) {
    const lsv_budget *budget = LSV_CONSTRAINT(&chain->sequence.constraints, budget);
    return budget ? lsv_budget_now(budget, &chain->sequence.history) : NULL;
}

lsv_status lsv_chain_end_reasoning(lsv_chain *chain) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_reasoning_state *state = reasoning_state(chain);
    if (!state)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_ORDER,
                        "the chain has no reasoning budget: add one, of -1 for no limit");
    if (lsv_reasoning_demand_end(state))
        lsv_chain_clear_pending(chain);
    return LSV_OK;
}

bool lsv_chain_is_reasoning(const lsv_chain *chain) {
    const lsv_reasoning_state *state = chain ? reasoning_state(chain) : NULL;
    return state && (state->inside || state->n_forced > 0);
}
