/* A chain's reasoning budget: it follows blocks, and forces the closing of one that is too long. */
#ifndef LSV_CONSTRAINTS_BUDGET_H
#define LSV_CONSTRAINTS_BUDGET_H

#include "constraints/reasoning.h"
#include "constraints/state_log.h"

typedef struct lsv_budget {
    lsv_constraint constraint;
    lsv_tags tags;
    lsv_state_log log;
} lsv_budget;

/* On failure too, the caller frees any *out. */
lsv_status lsv_budget_new(const lsv_reasoning_params *params, const lsv_context *context,
                          lsv_constraint **out);

/* The state before the next token, or null if the context has no budget. */
static inline lsv_reasoning_state *lsv_reasoning_now(const lsv_context *context) {
    const lsv_budget *budget = LSV_CONSTRAINT(context->constraints, budget);
    return budget ? lsv_state_now(&budget->log, context) : NULL;
}

#endif
