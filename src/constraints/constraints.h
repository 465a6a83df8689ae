/* A sequence's constraints, taken together. Each call is on the set in the context. */
#ifndef LSV_CONSTRAINTS_CONSTRAINTS_H
#define LSV_CONSTRAINTS_CONSTRAINTS_H

#include "constraints/constraint.h"

/* Takes over a constraint whose making gave `status`, and frees it if that or this call fails. It
 * replaces any other of its kind, which is freed unless `kept`, which may be null, has it too. */
lsv_status lsv_constraints_add(const lsv_context *context, lsv_constraint *made, lsv_status status,
                               const lsv_constraints *kept);

/* Makes `set` hold what `kept` does, and frees its others. */
void lsv_constraints_become(lsv_constraints *set, const lsv_constraints *kept,
                            const lsv_allocator *allocator);

void lsv_constraints_free(lsv_constraints *set, const lsv_allocator *allocator);

bool lsv_constraints_bind_vocab(const lsv_constraints *set);

/* ---- As in lsv_constraint_kind ---- */

lsv_status lsv_constraints_mask(const lsv_context *context, lsv_allowed_tokens *allowed);
lsv_status lsv_constraints_allow(const lsv_context *context, const lsv_token *tokens, size_t n,
                                 bool *allowed);
uint64_t lsv_constraints_settled(const lsv_context *context);
size_t lsv_constraints_held(const lsv_context *context, uint64_t place);
lsv_status lsv_constraints_accept(const lsv_context *context, lsv_token token);
void lsv_constraints_rewind(const lsv_context *context);
void lsv_constraints_restart(const lsv_context *context);
void lsv_constraints_extend_prompt(const lsv_context *context, uint64_t place);
void lsv_constraints_adapt(const lsv_context *context);
lsv_status lsv_constraints_reserve(const lsv_context *context);

/* When stages are replaced: each constraint swaps with an equal one in `old`, and so keeps its
 * state and its cache. One with other limits resumes. A failure leaves `old` as it was. */
lsv_status lsv_constraints_inherit(const lsv_context *context, lsv_constraints *old);

/* Makes the set equal to the source's, reusing what it can. Its history has room for the
 * source's. */
lsv_status lsv_constraints_copy(const lsv_context *context, const lsv_context *source);

/* The body of their record in saved state. Loading fills an empty set, which the caller frees. */
void lsv_constraints_save(const lsv_context *context, lsv_writer *writer);
lsv_status lsv_constraints_load(const lsv_context *context, lsv_reader *reader, uint32_t version);

#endif
