#include "constraints/constraints.h"

#include "base/memory.h"

#include <string.h>

#define KIND_AND_BIT(name, bit) {&lsv_##name##_constraint, bit},
static const struct {
    const lsv_constraint_kind *kind;
    uint32_t bit;
} kinds[LSV_N_CONSTRAINTS] = {LSV_CONSTRAINT_TABLE(KIND_AND_BIT)};

/* Runs a statement for each constraint of the set, in the table's order. */
#define FOR_EACH(each, set)                                                                        \
    for (lsv_constraint *const *slot = (set)->slots, *each;                                        \
         slot < (set)->slots + LSV_N_CONSTRAINTS; slot++)                                          \
        if ((each = *slot) != NULL)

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
    constraint->kind->release(constraint, allocator);
    lsv_release(allocator, constraint);
}

/* ---- Who is in the set ---- */

/* Frees what the slot held, unless that is the same one. */
static void put(lsv_constraints *set, size_t slot, lsv_constraint *constraint,
                const lsv_allocator *allocator) {
    lsv_constraint *old = set->slots[slot];
    if (old == constraint)
        return;
    set->count = set->count + (constraint != NULL) - (old != NULL);
    set->slots[slot] = constraint;
    lsv_constraint_free(old, allocator);
}

lsv_status lsv_constraints_check_vacant(const lsv_context *context,
                                        const lsv_constraint_kind *kind) {
    if (context->constraints->slots[kind->slot])
        return LSV_FAIL(context->error, LSV_ERROR_ORDER,
                        "the chain already has a %s: replace the stages to change it", kind->name);
    return LSV_OK;
}

lsv_status lsv_constraints_add(const lsv_context *context, lsv_constraint *made,
                               lsv_status status) {
    if (status == LSV_OK)
        status = made->kind->reserve(made, context);
    if (status == LSV_OK)
        put(context->constraints, made->kind->slot, made, context->allocator);
    else
        lsv_constraint_free(made, context->allocator);
    return status;
}

void lsv_constraints_go_back(const lsv_context *context, const lsv_constraints *kept) {
    for (size_t slot = 0; slot < LSV_N_CONSTRAINTS; slot++)
        put(context->constraints, slot, kept->slots[slot], context->allocator);
}

void lsv_constraints_free(lsv_constraints *set, const lsv_allocator *allocator) {
    for (size_t slot = 0; set->count > 0; slot++)
        put(set, slot, NULL, allocator);
}

void lsv_constraints_inherit(const lsv_context *context, lsv_constraints *old) {
    lsv_constraints *set = context->constraints;
    FOR_EACH (fresh, set) {
        const lsv_constraint_kind *kind = fresh->kind;
        lsv_constraint *kept = old->slots[kind->slot];
        if (!kept || !kind->equal(kept, fresh))
            continue;
        if (kind->take_settings)
            kind->take_settings(kept, fresh);
        old->slots[kind->slot] = fresh;
        set->slots[kind->slot] = kept;
    }
}

/* ---- Following the sequence ---- */

lsv_status lsv_constraints_mask(const lsv_context *context, lsv_allowed_tokens *allowed) {
    *allowed = (lsv_allowed_tokens){NULL, -1};
    FOR_EACH (each, context->constraints) {
        if (allowed->forced < 0)
            LSV_TRY(each->kind->mask(each, context, allowed));
    }
    return LSV_OK;
}

lsv_status lsv_constraints_accept(const lsv_context *context, lsv_token token) {
    FOR_EACH (each, context->constraints) {
        const lsv_status status = each->kind->accept(each, context, token);
        if (status != LSV_OK) {
            lsv_constraints_rewind(context);
            return status;
        }
    }
    return LSV_OK;
}

void lsv_constraints_rewind(const lsv_context *context) {
    FOR_EACH (each, context->constraints) {
        each->kind->rewind(each, context);
    }
}

void lsv_constraints_restart(const lsv_context *context) {
    FOR_EACH (each, context->constraints) {
        each->kind->restart(each, context);
    }
}

lsv_status lsv_constraints_reserve(const lsv_context *context) {
    FOR_EACH (each, context->constraints) {
        LSV_TRY(each->kind->reserve(each, context));
    }
    return LSV_OK;
}

/* ---- Copying and saving ---- */

/* Fills `coming` with a constraint for each of the source's: the set's own, where that is equal.
 * Then they take the state, the last first, as it alone can fail. */
static lsv_status copy_into(lsv_constraints *coming, const lsv_context *context,
                            const lsv_context *source) {
    FOR_EACH (from, source->constraints) {
        const lsv_constraint_kind *kind = from->kind;
        lsv_constraint **to = &coming->slots[kind->slot];
        lsv_constraint *own = context->constraints->slots[kind->slot];
        if (own && kind->equal(own, from))
            *to = own;
        else
            LSV_TRY(kind->duplicate(from, context, to));
        LSV_TRY(kind->reserve(*to, context));
    }
    for (size_t slot = LSV_N_CONSTRAINTS; slot-- > 0;) {
        lsv_constraint *to = coming->slots[slot];
        if (to)
            LSV_TRY(to->kind->copy(to, context, source->constraints->slots[slot], source));
    }
    return LSV_OK;
}

lsv_status lsv_constraints_copy(const lsv_context *context, const lsv_context *source) {
    lsv_constraints *set = context->constraints;
    lsv_constraints coming = {0};
    const lsv_status status = copy_into(&coming, context, source);
    for (size_t slot = 0; slot < LSV_N_CONSTRAINTS; slot++) {
        if (status == LSV_OK)
            put(set, slot, coming.slots[slot], context->allocator);
        else if (coming.slots[slot] != set->slots[slot])
            lsv_constraint_free(coming.slots[slot], context->allocator);
    }
    return status;
}

void lsv_constraints_save(const lsv_context *context, lsv_writer *writer) {
    uint32_t bits = 0;
    FOR_EACH (each, context->constraints) {
        bits |= kinds[each->kind->slot].bit;
    }
    lsv_write_u32(writer, bits);
    FOR_EACH (each, context->constraints) {
        each->kind->save(each, context, writer);
    }
}

lsv_status lsv_constraints_load(const lsv_context *context, lsv_reader *reader) {
    const uint32_t bits = lsv_read_u32(reader);
    uint32_t unknown = bits;
    for (size_t slot = 0; slot < LSV_N_CONSTRAINTS; slot++)
        unknown &= ~kinds[slot].bit;
    if (bits == 0)
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT,
                        "the saved state holds no constraint where one is due");
    if (unknown != 0)
        return LSV_FAIL(context->error, LSV_ERROR_UNSUPPORTED,
                        "the saved state has a constraint that logitsieve " LSV_VERSION " lacks");
    for (size_t slot = 0; slot < LSV_N_CONSTRAINTS; slot++) {
        if (!(bits & kinds[slot].bit))
            continue;
        lsv_constraint *loaded = NULL;
        const lsv_status status = kinds[slot].kind->load(reader, context, &loaded);
        LSV_TRY(lsv_constraints_add(context, loaded, status));
    }
    return LSV_OK;
}
