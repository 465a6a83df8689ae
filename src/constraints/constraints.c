#include "constraints/constraints.h"

#include "base/mask.h"
#include "base/memory.h"

#include <string.h>

#define KIND_AND_BIT(name, bit) {&lsv_##name##_constraint, bit},
static const struct {
    const lsv_constraint_kind *kind;
    uint32_t bit;
} kinds[LSV_N_CONSTRAINTS] = {LSV_CONSTRAINT_TABLE(KIND_AND_BIT)};

/* Runs a statement for each constraint of the set, in the table's order. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here */
#define FOR_EACH(each, set)                                                                        \
    for (lsv_constraint *const *slot = (set)->slots, *each;                                        \
         slot < (set)->slots + LSV_N_CONSTRAINTS; slot++)                                          \
        if ((each = *slot) != NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

lsv_status lsv_constraint_new(const lsv_constraint_kind *kind, size_t size,
                              const lsv_context *context, lsv_constraint **out) {
    *out = lsv_allocate(context->allocator, size, 1);
    if (!*out)
        return LSV_FAIL_MEMORY(context->error);
    memset(*out, 0, size);
    (*out)->kind = kind;
    return LSV_OK;
}

void lsv_constraint_free(lsv_constraint *constraint, const lsv_allocator *allocator) {
    if (!constraint)
        return;
    if (constraint->kind->release)
        constraint->kind->release(constraint, allocator);
    lsv_release(allocator, constraint);
}

/* ---- Who is in the set ---- */

/* Returns what the slot held, unless that is the same one. */
static lsv_constraint *put(lsv_constraints *set, size_t slot, lsv_constraint *constraint) {
    lsv_constraint *old = set->slots[slot];
    set->count = set->count + (constraint != NULL) - (old != NULL);
    set->slots[slot] = constraint;
    return old == constraint ? NULL : old;
}

lsv_status lsv_constraints_add(const lsv_context *context, lsv_constraint *made, lsv_status status,
                               const lsv_constraints *kept) {
    if (status == LSV_OK && made->kind->reserve)
        status = made->kind->reserve(made, context);
    lsv_constraint *spare =
        status == LSV_OK ? put(context->constraints, made->kind->slot, made) : made;
    if (spare && !(kept && kept->slots[spare->kind->slot] == spare))
        lsv_constraint_free(spare, context->allocator);
    return status;
}

void lsv_constraints_become(lsv_constraints *set, const lsv_constraints *kept,
                            const lsv_allocator *allocator) {
    for (size_t slot = 0; slot < LSV_N_CONSTRAINTS; slot++)
        lsv_constraint_free(put(set, slot, kept->slots[slot]), allocator);
}

void lsv_constraints_free(lsv_constraints *set, const lsv_allocator *allocator) {
    if (set->count > 0)
        lsv_constraints_become(set, &(lsv_constraints){0}, allocator);
}

bool lsv_constraints_bind_vocab(const lsv_constraints *set) {
    FOR_EACH(each, set) {
        if (each->kind->binds_vocab)
            return true;
    }
    return false;
}

/* Takes those that resume out of `unmatched`. */
static lsv_status resume_all(const lsv_context *context, const lsv_constraints *old,
                             lsv_constraints *unmatched) {
    FOR_EACH(fresh, context->constraints) {
        const lsv_constraint_kind *kind = fresh->kind;
        const lsv_constraint *before = old->slots[kind->slot];
        if (!before || !kind->can_resume || !kind->can_resume(fresh, before))
            continue;
        LSV_TRY(kind->resume(fresh, context, before));
        unmatched->slots[kind->slot] = NULL;
    }
    return LSV_OK;
}

lsv_status lsv_constraints_inherit(const lsv_context *context, lsv_constraints *old) {
    lsv_constraints *set = context->constraints;
    lsv_constraints unmatched = *set;
    LSV_TRY(resume_all(context, old, &unmatched));
    FOR_EACH(fresh, set) {
        const lsv_constraint_kind *kind = fresh->kind;
        lsv_constraint *kept = old->slots[kind->slot];
        if (!kept || !kind->equal(kept, fresh))
            continue;
        if (kind->take_settings)
            kind->take_settings(kept, fresh);
        kept->is_fallback = fresh->is_fallback;
        old->slots[kind->slot] = fresh;
        set->slots[kind->slot] = kept;
        unmatched.slots[kind->slot] = NULL;
    }
    lsv_constraints_adapt(context);
    /* These were started beside others that have since been swapped for ones with a past. */
    FOR_EACH(fresh, &unmatched) {
        if (fresh->kind->restart)
            fresh->kind->restart(fresh, context);
    }
    return LSV_OK;
}

/* ---- One step ---- */

lsv_status lsv_constraints_mask(const lsv_context *context, lsv_allowed_tokens *allowed) {
    *allowed = (lsv_allowed_tokens){NULL, -1};
    FOR_EACH(each, context->constraints) {
        lsv_allowed_tokens own = {NULL, -1};
        if (each->kind->mask)
            LSV_TRY(each->kind->mask(each, context, &own));
        if (own.forced >= 0) {
            *allowed = own;
            break;
        }
        allowed->mask =
            lsv_mask_intersect(context->spare_mask, allowed->mask, own.mask, context->n_vocab);
    }
    return LSV_OK;
}

lsv_status lsv_constraints_allow(const lsv_context *context, const lsv_token *tokens, size_t n,
                                 bool *allowed) {
    FOR_EACH(each, context->constraints) {
        if (*allowed && each->kind->allows)
            LSV_TRY(each->kind->allows(each, context, tokens, n, allowed));
    }
    return LSV_OK;
}

uint64_t lsv_constraints_settled(const lsv_context *context) {
    uint64_t least = lsv_history_end(context->history);
    FOR_EACH(each, context->constraints) {
        const uint64_t place = each->kind->settled ? each->kind->settled(each, context) : least;
        least = place < least ? place : least;
    }
    return least;
}

size_t lsv_constraints_held(const lsv_context *context, uint64_t place) {
    size_t most = 0;
    FOR_EACH(each, context->constraints) {
        const size_t n_bytes = each->kind->held ? each->kind->held(each, context, place) : 0;
        most = n_bytes > most ? n_bytes : most;
    }
    return most;
}

/* ---- Following the history ---- */

lsv_status lsv_constraints_accept(const lsv_context *context, lsv_token token) {
    const lsv_ending ending = *context->ending;
    FOR_EACH(each, context->constraints) {
        const lsv_status status =
            each->kind->accept ? each->kind->accept(each, context, token) : LSV_OK;
        if (status != LSV_OK) {
            *context->ending = ending;
            lsv_constraints_rewind(context);
            return status;
        }
    }
    return LSV_OK;
}

void lsv_constraints_rewind(const lsv_context *context) {
    FOR_EACH(each, context->constraints) {
        if (each->kind->rewind)
            each->kind->rewind(each, context);
    }
}

void lsv_constraints_restart(const lsv_context *context) {
    FOR_EACH(each, context->constraints) {
        if (each->kind->restart)
            each->kind->restart(each, context);
    }
}

void lsv_constraints_extend_prompt(const lsv_context *context, uint64_t place) {
    FOR_EACH(each, context->constraints) {
        if (each->kind->extend_prompt)
            each->kind->extend_prompt(each, context, place);
        else if (each->kind->restart)
            each->kind->restart(each, context);
    }
}

/* Last first, as a budget goes by the scope that the grammar chooses here. */
void lsv_constraints_adapt(const lsv_context *context) {
    for (size_t slot = LSV_N_CONSTRAINTS; slot-- > 0;) {
        lsv_constraint *each = context->constraints->slots[slot];
        if (each && each->kind->adapt)
            each->kind->adapt(each, context);
    }
}

lsv_status lsv_constraints_reserve(const lsv_context *context) {
    FOR_EACH(each, context->constraints) {
        if (each->kind->reserve)
            LSV_TRY(each->kind->reserve(each, context));
    }
    return LSV_OK;
}

/* ---- Copying and saving ---- */

/* Fills `coming` with a constraint for each of the source's: the set's own, where that is equal. */
static lsv_status prepare_copies(lsv_constraints *coming, const lsv_context *context,
                                 const lsv_context *source) {
    FOR_EACH(from, source->constraints) {
        const lsv_constraint_kind *kind = from->kind;
        lsv_constraint **to = &coming->slots[kind->slot];
        lsv_constraint *own = context->constraints->slots[kind->slot];
        if (own && kind->equal(own, from) &&
            (!kind->binds_vocab || context->vocab == source->vocab))
            *to = own;
        else
            LSV_TRY(kind->duplicate(from, context, to));
        if (kind->reserve)
            LSV_TRY(kind->reserve(*to, context));
        if (kind->prepare_copy)
            LSV_TRY(kind->prepare_copy(*to, context, from, source));
    }
    return LSV_OK;
}

lsv_status lsv_constraints_copy(const lsv_context *context, const lsv_context *source) {
    lsv_constraints *set = context->constraints;
    lsv_constraints coming = {0};
    const lsv_status status = prepare_copies(&coming, context, source);
    if (status != LSV_OK) {
        lsv_constraints_become(&coming, set, context->allocator);
        return status;
    }
    lsv_constraints_become(set, &coming, context->allocator);
    FOR_EACH(to, set) {
        const lsv_constraint *from = source->constraints->slots[to->kind->slot];
        to->is_fallback = from->is_fallback;
        if (to->kind->copy)
            to->kind->copy(to, from, source);
    }
    return LSV_OK;
}

void lsv_constraints_save(const lsv_context *context, lsv_writer *writer) {
    uint32_t bits = 0;
    uint32_t fallbacks = 0;
    FOR_EACH(each, context->constraints) {
        bits |= kinds[each->kind->slot].bit;
        fallbacks |= each->is_fallback ? kinds[each->kind->slot].bit : 0;
    }
    lsv_write_u32(writer, bits);
    lsv_write_u32(writer, fallbacks);
    FOR_EACH(each, context->constraints) {
        each->kind->save(each, context, writer);
    }
}

lsv_status lsv_constraints_load(const lsv_context *context, lsv_reader *reader, uint32_t version) {
    const uint32_t bits = lsv_read_u32(reader);
    const uint32_t fallbacks = version > 1 ? lsv_read_u32(reader) : 0;
    uint32_t unknown = bits;
    for (size_t slot = 0; slot < LSV_N_CONSTRAINTS; slot++)
        unknown &= ~kinds[slot].bit;
    if (bits == 0 || (fallbacks & ~bits) != 0)
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT,
                        "the saved state holds no constraint where one is due");
    if (unknown != 0)
        return LSV_FAIL(context->error, LSV_ERROR_UNSUPPORTED,
                        "the saved state has a constraint that logitsieve " LSV_VERSION " lacks");
    for (size_t slot = 0; slot < LSV_N_CONSTRAINTS; slot++) {
        if (!(bits & kinds[slot].bit))
            continue;
        lsv_constraint *loaded = NULL;
        const lsv_status status = kinds[slot].kind->load(reader, version, context, &loaded);
        LSV_TRY(lsv_constraints_add(context, loaded, status, NULL));
        loaded->is_fallback = fallbacks & kinds[slot].bit;
    }
    return LSV_OK;
}
