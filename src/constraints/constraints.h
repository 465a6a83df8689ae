/* A sequence's constraints, taken together. Each call is on the set in the context. */
#ifndef LSV_CONSTRAINTS_CONSTRAINTS_H
#define LSV_CONSTRAINTS_CONSTRAINTS_H

#include "constraints/constraint.h"

/* Refuses a second constraint of a kind. */
lsv_status lsv_constraints_check_vacant(const lsv_context *context,
                                        const lsv_constraint_kind *kind);

/* Takes over a constraint whose making gave `status`. It frees it if that or this call fails. */
lsv_status lsv_constraints_add(const lsv_context *context, lsv_constraint *made, lsv_status status);

/* Frees those that are not in `kept`, which is the set as it was earlier. */
void lsv_constraints_go_back(const lsv_context *context, const lsv_constraints *kept);

void lsv_constraints_free(lsv_constraints *set, const lsv_allocator *allocator);

/* ---- As in lsv_constraint_kind ---- */

lsv_status lsv_constraints_mask(const lsv_context *context, lsv_allowed_tokens *allowed);
lsv_status lsv_constraints_accept(const lsv_context *context, lsv_token token);
void lsv_constraints_rewind(const lsv_context *context);
void lsv_constraints_restart(const lsv_context *context);
lsv_status lsv_constraints_reserve(const lsv_context *context);

/* When stages are replaced: each constraint swaps with an equal one in `old`, and so keeps its
 * state and its cache. */
void lsv_constraints_inherit(const lsv_context *context, lsv_constraints *old);

/* Makes the set equal to the source's, reusing what it can. The context has the source's
 * vocabulary, and a history with room for the source's. */
lsv_status lsv_constraints_copy(const lsv_context *context, const lsv_context *source);

/* The body of their record in saved state. Loading fills an empty set, which the caller frees. */
void lsv_constraints_save(const lsv_context *context, lsv_writer *writer);
lsv_status lsv_constraints_load(const lsv_context *context, lsv_reader *reader);

#endif
