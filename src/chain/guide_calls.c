/* The public calls that give a chain its grammar and its reasoning budget. */
#include "chain/chain.h"
#include "constraints/guide_parts.h"

/* A chain's guide, or a new one that the chain takes only if a part is added to it. */
typedef struct addition {
    lsv_guide_host host;
    bool replacing;
    lsv_guide **home;
    lsv_guide *guide;
} addition;

static lsv_status begin_addition(lsv_chain *chain, addition *a) {
    if (!chain)
        return LSV_ERROR_NULL;
    a->home = lsv_chain_guide(chain, &a->host, &a->replacing);
    a->guide = *a->home;
    return a->guide ? LSV_OK : lsv_guide_new(&a->host, &a->guide);
}

static lsv_status end_addition(lsv_chain *chain, const addition *a, lsv_status status) {
    if (status != LSV_OK) {
        if (!*a->home)
            lsv_guide_free(a->guide);
        return status;
    }
    *a->home = a->guide;
    if (!a->replacing)
        lsv_chain_clear_note(chain);
    return LSV_OK;
}

/* `reserved` is what lsv_chain_reserve has promised. A new budget has that room already. */
static lsv_status add_grammar(lsv_guide *guide, const lsv_guide_host *host,
                              const lsv_grammar *grammar, size_t reserved) {
    if (!grammar)
        return LSV_FAIL_NULL(host->error, "grammar");
    if (guide->trail)
        return LSV_FAIL(host->error, LSV_ERROR_ORDER,
                        "the chain already has a grammar: replace the stages to change it");
    if (grammar->vocab != host->vocab)
        return LSV_FAIL(host->error, LSV_ERROR_VOCAB,
                        "the chain needs the vocabulary that the grammar was compiled for: "
                        "call lsv_chain_set_vocab first");
    lsv_trail *trail = NULL;
    LSV_TRY(lsv_trail_new(grammar, host, &trail));
    const lsv_status status = reserved > 0 ? lsv_trail_reserve(trail, host, reserved) : LSV_OK;
    if (status == LSV_OK)
        guide->trail = trail;
    else
        lsv_trail_free(trail);
    return status;
}

lsv_status lsv_chain_add_grammar(lsv_chain *chain, const lsv_grammar *grammar) {
    addition a;
    LSV_TRY(begin_addition(chain, &a));
    return end_addition(chain, &a, add_grammar(a.guide, &a.host, grammar, chain->reserved));
}

static lsv_status add_budget(lsv_guide *guide, const lsv_guide_host *host,
                             const lsv_reasoning_params *params) {
    if (guide->budget)
        return LSV_FAIL(
            host->error, LSV_ERROR_ORDER,
            "the chain already has a reasoning budget: replace the stages to change it");
    return lsv_budget_new(params, host, &guide->budget);
}

lsv_status lsv_chain_add_reasoning_budget(lsv_chain *chain, const lsv_reasoning_params *params) {
    addition a;
    LSV_TRY(begin_addition(chain, &a));
    return end_addition(chain, &a, add_budget(a.guide, &a.host, params));
}

/* Null if the chain has no budget. */
static lsv_reasoning_state *reasoning_state(const lsv_chain *chain) {
    const lsv_guide *guide = chain->sequence.guide;
    return guide && guide->budget ? lsv_budget_now(guide->budget, &chain->sequence.history) : NULL;
}

lsv_status lsv_chain_end_reasoning(lsv_chain *chain) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_reasoning_state *state = reasoning_state(chain);
    if (!state)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_ORDER,
                        "the chain has no reasoning budget: add one, of -1 for no limit");
    if (lsv_reasoning_demand_end(state))
        lsv_chain_clear_note(chain);
    return LSV_OK;
}

bool lsv_chain_is_reasoning(const lsv_chain *chain) {
    const lsv_reasoning_state *state = chain ? reasoning_state(chain) : NULL;
    return state && (state->inside || state->n_forced > 0);
}
