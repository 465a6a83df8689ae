/* The public calls that give a chain its constraints. */
#include "chain/chain.h"
#include "constraints/banned.h"
#include "constraints/budget.h"
#include "constraints/grammar.h"
#include "constraints/stop.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>

/* Takes over what was made, which may be nothing, and frees it if making it failed. */
static lsv_status add(lsv_chain *chain, lsv_constraint *made, lsv_status status) {
    if (!made)
        return status;
    const lsv_context context = lsv_context_for_adding(chain);
    LSV_TRY(lsv_constraints_add(&context, made, status, chain->before_transaction));
    lsv_constraints_adapt(&context);
    lsv_output_forget_drain(&chain->sequence.output);
    if (!chain->replacement.is_open)
        lsv_chain_clear_pending(chain);
    return LSV_OK;
}

/* `kind` is null, or one of which the chain may have no other than a fallback. */
static lsv_status begin(lsv_chain *chain, const lsv_constraint_kind *kind, lsv_context *context) {
    if (!chain)
        return LSV_ERROR_NULL;
    *context = lsv_context_for_adding(chain);
    const lsv_constraint *old = kind ? context->constraints->slots[kind->slot] : NULL;
    if (old && !old->is_fallback)
        return LSV_FAIL(context->error, LSV_ERROR_ORDER,
                        "the chain already has a %s: replace the stages to change it", kind->name);
    return LSV_OK;
}

/* ---- The grammar ---- */

bool lsv_chain_has_grammar(const lsv_chain *chain) {
    if (!chain)
        return false;
    const lsv_constraints *constraints =
        chain->replacement.is_open ? &chain->replacement.constraints : &chain->sequence.constraints;
    return LSV_CONSTRAINT(constraints, grammar) != NULL;
}

static lsv_status note_beaten(lsv_chain *chain, const char *key) {
    return lsv_chain_add_note(chain, "%s has no effect: a grammar beats it", key);
}

static lsv_status add_grammar(lsv_chain *chain, const lsv_grammar *grammar, bool is_fallback) {
    lsv_context context;
    LSV_TRY(begin(chain, &lsv_grammar_constraint, &context));
    if (!grammar)
        return LSV_FAIL_NULL(context.error, "grammar");
    const bool beats_fallback = lsv_chain_has_grammar(chain);
    lsv_constraint *made = NULL;
    lsv_status status = lsv_chain_grammar_new(grammar, &context, &made);
    const size_t n_notes = chain->notes.count;
    if (status == LSV_OK) {
        made->is_fallback = is_fallback;
        if (beats_fallback)
            status =
                note_beaten(chain, chain->fallback_key ? chain->fallback_key : "response_format");
    }
    status = add(chain, made, status);
    if (status != LSV_OK)
        chain->notes.count = n_notes;
    return status;
}

lsv_status lsv_chain_add_grammar(lsv_chain *chain, const lsv_grammar *grammar) {
    return add_grammar(chain, grammar, false);
}

lsv_status lsv_chain_add_fallback_grammar(lsv_chain *chain, const lsv_grammar *grammar,
                                          const char *key) {
    if (lsv_chain_has_grammar(chain))
        return note_beaten(chain, key);
    LSV_TRY(add_grammar(chain, grammar, true));
    chain->fallback_key = key;
    return LSV_OK;
}

/* ---- Reasoning ---- */

static lsv_status add_budget(lsv_chain *chain, const lsv_reasoning_params *params,
                             bool is_fallback) {
    lsv_context context;
    LSV_TRY(begin(chain, &lsv_budget_constraint, &context));
    lsv_constraint *made = NULL;
    const lsv_status status = lsv_budget_new(params, &context, &made);
    if (made)
        made->is_fallback = is_fallback;
    return add(chain, made, status);
}

lsv_status lsv_chain_add_reasoning_budget(lsv_chain *chain, const lsv_reasoning_params *params) {
    return add_budget(chain, params, false);
}

lsv_status lsv_chain_add_fallback_reasoning(lsv_chain *chain, const lsv_reasoning_params *params) {
    const bool has_budget = LSV_CONSTRAINT(lsv_context_for_adding(chain).constraints, budget);
    return has_budget ? LSV_OK : add_budget(chain, params, true);
}

/* Null if the chain has no budget. */
static lsv_reasoning_state *reasoning_state(const lsv_chain *chain) {
    const lsv_budget *budget = LSV_CONSTRAINT(&chain->sequence.constraints, budget);
    return budget ? lsv_state_at(&budget->log, lsv_history_end(&chain->sequence.history)) : NULL;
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
    return state && (state->phase == LSV_PHASE_THINKING || state->n_forced > 0);
}

/* ---- Strings ---- */

lsv_status lsv_chain_add_stop_strings(lsv_chain *chain, const char *const *strings,
                                      size_t n_strings) {
    lsv_context context;
    LSV_TRY(begin(chain, &lsv_stop_constraint, &context));
    lsv_constraint *made = NULL;
    const lsv_status status = lsv_stop_new(strings, n_strings, &context, &made);
    return add(chain, made, status);
}

lsv_status lsv_chain_add_banned_strings(lsv_chain *chain, const char *const *strings,
                                        size_t n_strings, bool backtrack) {
    lsv_context context;
    LSV_TRY(begin(chain, &lsv_banned_constraint, &context));
    lsv_constraint *made = NULL;
    const lsv_status status = lsv_banned_new(strings, n_strings, backtrack, &context, &made);
    return add(chain, made, status);
}

/* ---- The turn ---- */

typedef struct role_addition {
    lsv_chain *chain;
    const lsv_token *tokens;
    size_t n;
    uint32_t role;
} role_addition;

static lsv_status add_checked_role(void *user) {
    const role_addition *given = user;
    const lsv_context context = lsv_context_for_adding(given->chain);
    lsv_constraint *made = NULL;
    const lsv_status status =
        lsv_turn_with_tokens(&context, given->tokens, given->n, given->role, &made);
    return add(given->chain, made, status);
}

/* The stages get new end tokens as a transaction ends. */
static lsv_status add_role(lsv_chain *chain, const lsv_token *tokens, size_t n, uint32_t role,
                           const char *name) {
    lsv_context context;
    LSV_TRY(begin(chain, NULL, &context));
    LSV_TRY(lsv_check_tokens(tokens, n, context.n_vocab, name, context.error));
    if (n == 0 && role != LSV_ROLE_IGNORED_END)
        return LSV_OK;
    role_addition given = {chain, tokens, n, role};
    return chain->before_transaction ? add_checked_role(&given)
                                     : lsv_chain_add_as_one(chain, add_checked_role, &given);
}

lsv_status lsv_chain_add_end_tokens(lsv_chain *chain, const lsv_token *tokens, size_t n) {
    return add_role(chain, tokens, n, LSV_ROLE_FINISHES, "the list of end tokens");
}

lsv_status lsv_chain_add_ignored_end_tokens(lsv_chain *chain, const lsv_token *tokens, size_t n) {
    return add_role(chain, tokens, n, LSV_ROLE_IGNORED_END, "the list of ignored end tokens");
}

lsv_status lsv_chain_add_preserved_tokens(lsv_chain *chain, const lsv_token *tokens, size_t n) {
    return add_role(chain, tokens, n, LSV_ROLE_PRESERVED, "the list of preserved tokens");
}

lsv_status lsv_chain_add_generation_prompt(lsv_chain *chain, const char *text) {
    lsv_context context;
    LSV_TRY(begin(chain, NULL, &context));
    lsv_text checked;
    LSV_TRY(lsv_check_string(text, "generation prompt", context.error, &checked));
    if (checked.length > 0 && !chain->vocab)
        return LSV_FAIL(context.error, LSV_ERROR_VOCAB,
                        "a generation prompt needs a vocabulary: call lsv_chain_set_vocab");
    lsv_constraint *made = NULL;
    const lsv_status status = lsv_turn_with_generation_prompt(&context, checked, &made);
    return add(chain, made, status);
}
