/* A chain's reasoning budget: its rules, and its state at every place that rewind can reach.
 * The history in `host` says which of those states is the current one. */
#ifndef LSV_CONSTRAINTS_GUIDE_BUDGET_H
#define LSV_CONSTRAINTS_GUIDE_BUDGET_H

#include "constraints/guide.h"
#include "constraints/reasoning.h"

typedef struct lsv_budget {
    lsv_allocator allocator;
    lsv_reasoning rules;
    uint64_t base; /* the place of states[0] */
    lsv_reasoning_state *states;
    size_t capacity;
} lsv_budget;

lsv_status lsv_budget_new(const lsv_reasoning_params *params, const lsv_guide_host *host,
                          lsv_budget **out);
void lsv_budget_free(lsv_budget *budget);

/* The state before the next token. */
lsv_reasoning_state *lsv_budget_now(const lsv_budget *budget, const lsv_history *history);

/* Notes the state after `token`, which becomes current only once the token joins the history.
 * *n_end is the length of the end that it completes, or 0. */
lsv_status lsv_budget_accept(lsv_budget *budget, const lsv_guide_host *host, lsv_token token,
                             size_t *n_end);

void lsv_budget_restart(lsv_budget *budget, const lsv_guide_host *host);
lsv_status lsv_budget_reserve(lsv_budget *budget, const lsv_guide_host *host, size_t length);

/* Copying takes two calls, of which only the first can fail. It yields `old` if that can hold the
 * copy, and otherwise a new budget. */
lsv_status lsv_budget_prepare_copy(lsv_budget *old, const lsv_budget *from,
                                   const lsv_guide_host *host, lsv_budget **to);
void lsv_budget_finish_copy(lsv_budget *to, const lsv_budget *from, const lsv_guide_host *host);

void lsv_budget_save(const lsv_budget *budget, const lsv_guide_host *host, lsv_writer *writer);

/* On failure too, the caller frees *out. */
lsv_status lsv_budget_load(lsv_reader *reader, const lsv_guide_host *host, lsv_budget **out);

#endif
