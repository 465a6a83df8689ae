/* The public calls that give a chain its grammar and its reasoning budget. */
#include "chain/guide_parts.h"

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

static lsv_status add_grammar(lsv_guide *guide, const lsv_guide_host *host,
                              const lsv_grammar *grammar) {
    if (!grammar)
        return LSV_FAIL_NULL(host->error, "grammar");
    if (guide->trail)
        return LSV_FAIL(host->error, LSV_ERROR_ORDER,
                        "the chain already has a grammar: replace the stages to change it");
    if (grammar->vocab != host->vocab)
        return LSV_FAIL(host->error, LSV_ERROR_VOCAB,
                        "the chain needs the vocabulary that the grammar was compiled for: "
                        "call lsv_chain_set_vocab first");
    return lsv_trail_new(grammar, host, &guide->trail);
}

lsv_status lsv_chain_add_grammar(lsv_chain *chain, const lsv_grammar *grammar) {
    addition a;
    LSV_TRY(begin_addition(chain, &a));
    return end_addition(chain, &a, add_grammar(a.guide, &a.host, grammar));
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

lsv_status lsv_chain_end_reasoning(lsv_chain *chain) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_guide_host host;
    bool replacing = false;
    const lsv_guide *guide = *lsv_chain_guide(chain, &host, &replacing);
    if (replacing)
        return LSV_FAIL(host.error, LSV_ERROR_ORDER,
                        "cannot end reasoning while the stages are being replaced");
    if (!guide || !guide->budget)
        return LSV_FAIL(host.error, LSV_ERROR_ORDER,
                        "the chain has no reasoning budget: add one, of -1 for no limit");
    if (lsv_reasoning_demand_end(lsv_budget_now(guide->budget, &host)))
        lsv_chain_clear_note(chain);
    return LSV_OK;
}

bool lsv_chain_is_reasoning(const lsv_chain *chain) {
    if (!chain)
        return false;
    lsv_guide_host host;
    bool replacing = false;
    /* Nothing is written through it. */
    const lsv_guide *guide = *lsv_chain_guide((lsv_chain *)chain, &host, &replacing);
    if (!guide || !guide->budget)
        return false;
    const lsv_reasoning_state *state = lsv_budget_now(guide->budget, &host);
    return state->inside || state->n_forced > 0;
}
