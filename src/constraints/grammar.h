/* A chain's grammar. */
#ifndef LSV_CONSTRAINTS_GRAMMAR_H
#define LSV_CONSTRAINTS_GRAMMAR_H

#include "constraints/constraint.h"

#include <logitsieve/matcher.h>

/* On failure too, the caller frees any *out. */
lsv_status lsv_grammar_constraint_new(const lsv_grammar *grammar, const lsv_context *context,
                                      lsv_constraint **out);

#endif
