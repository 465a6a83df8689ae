/* A chain's reasoning budget: its rules, and its state at every place that it can rewind to. */
#ifndef LSV_CONSTRAINTS_BUDGET_H
#define LSV_CONSTRAINTS_BUDGET_H

#include "constraints/constraint.h"
#include "constraints/reasoning.h"

typedef struct lsv_budget {
    lsv_constraint constraint;
    lsv_reasoning rules;
    uint64_t base; /* the place of states[0] */
    lsv_reasoning_state *states;
    size_t capacity;
} lsv_budget;

/* On failure too, the caller frees any *out. */
lsv_status lsv_budget_new(const lsv_reasoning_params *params, const lsv_context *context,
                          lsv_constraint **out);

/* The state before the next token. */
lsv_reasoning_state *lsv_budget_now(const lsv_budget *budget, const lsv_history *history);

#endif
