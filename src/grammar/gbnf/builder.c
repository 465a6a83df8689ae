#include "grammar/gbnf/builder.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <string.h>

bool lsv_build_can_grow(lsv_builder *builder, size_t more) {
    const lsv_program *program = builder->program;
    const size_t most = lsv_most_parts(program->limits);
    if (builder->status == LSV_OK && more + program->n_ops + program->n_edges > most)
        builder->status =
            LSV_FAIL_AT(&builder->source, builder->source.at, LSV_ERROR_LIMIT,
                        "the compiled grammar passes the limit of %zu parts (memory_limit)", most);
    return builder->status == LSV_OK;
}

bool lsv_build_allocated(lsv_builder *builder, bool success) {
    if (!success)
        builder->status = LSV_FAIL_MEMORY(builder->source.error);
    return success;
}

uint32_t lsv_build_op(lsv_builder *builder, lsv_op op) {
    lsv_program *program = builder->program;
    if (!LSV_BUILD_ROOM(builder, program->ops, builder->op_capacity, program->n_ops, 1))
        return 0;
    program->ops[program->n_ops] = op;
    return program->n_ops++;
}

uint32_t lsv_build_add_rule(lsv_builder *builder, lsv_rule rule) {
    lsv_program *program = builder->program;
    if (!LSV_BUILD_ROOM(builder, program->rules, builder->rule_capacity, program->n_rules, 1))
        return 0;
    program->rules[program->n_rules] = rule;
    return program->n_rules++;
}

lsv_status lsv_builder_start(lsv_builder *builder) {
    lsv_build_op(builder,
                 (lsv_op){.kind = LSV_OP_CALL, .next = LSV_THE_ACCEPT, .rule = LSV_ROOT_RULE});
    lsv_build_op(builder, (lsv_op){.kind = LSV_OP_ACCEPT});
    lsv_build_op(builder, (lsv_op){.kind = LSV_OP_RETURN});
    lsv_build_add_rule(builder, (lsv_rule){0});
    return builder->status;
}

void lsv_builder_release(lsv_builder *builder) {
    const lsv_allocator *allocator = &builder->program->allocator;
    lsv_release(allocator, builder->by_name);
    lsv_release(allocator, builder->ranges.items);
    lsv_release(allocator, builder->leads.items);
}

/* The slot that holds this name, or the empty one where it belongs. The hash starts from
 * an address, so that names cannot be made to collide. */
static uint32_t *find_slot(const lsv_builder *builder, uint32_t at, uint32_t length) {
    const char *text = builder->source.text;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t hash =
        lsv_hash_bytes((uintptr_t)builder->by_name * odd >> 16, text + at, length);
    for (size_t i = (size_t)(hash * odd >> 32);; i++) {
        uint32_t *slot = &builder->by_name[i & (builder->n_slots - 1)];
        if (*slot == 0)
            return slot;
        const lsv_rule *rule = &builder->program->rules[*slot - 1];
        if (rule->name_length == length && memcmp(text + rule->name_at, text + at, length) == 0)
            return slot;
    }
}

static bool grow_names(lsv_builder *builder) {
    const lsv_program *program = builder->program;
    size_t n_slots = 64;
    while (n_slots < (size_t)4 * program->n_rules)
        n_slots *= 2;
    uint32_t *slots = lsv_allocate(&program->allocator, n_slots, sizeof *slots);
    if (!slots)
        return lsv_build_allocated(builder, false);
    memset(slots, 0, n_slots * sizeof *slots);
    lsv_release(&program->allocator, builder->by_name);
    builder->by_name = slots;
    builder->n_slots = n_slots;
    for (uint32_t i = 0; i < program->n_rules; i++)
        if (program->rules[i].name_length > 0)
            *find_slot(builder, program->rules[i].name_at, program->rules[i].name_length) = i + 1;
    return true;
}

uint32_t lsv_build_name(lsv_builder *builder, uint32_t at, uint32_t length) {
    if (builder->n_slots < (size_t)2 * builder->program->n_rules && !grow_names(builder))
        return 0;
    uint32_t *slot = find_slot(builder, at, length);
    if (*slot > 0)
        return *slot - 1;
    const lsv_rule rule = {.name_at = at, .name_length = length};
    if (builder->source.text[at] != '@' && length == builder->given->start_rule_length &&
        memcmp(builder->source.text + at, builder->given->start_rule, length) == 0) {
        builder->program->rules[LSV_ROOT_RULE] = rule;
        *slot = LSV_ROOT_RULE + 1;
    } else {
        *slot = lsv_build_add_rule(builder, rule) + 1;
    }
    return *slot - 1;
}

static void aim(lsv_builder *builder, lsv_fragment fragment, uint32_t to) {
    builder->program->ops[fragment.exit].next = to;
}

void lsv_build_rule(lsv_builder *builder, uint32_t rule, lsv_fragment body, uint32_t first_op,
                    uint32_t at) {
    lsv_program *program = builder->program;
    lsv_rule *defined = &program->rules[rule];
    /* What only an earlier definition named need not exist. */
    for (uint32_t i = defined->first_op; i < defined->end_op; i++)
        program->ops[i] = (lsv_op){.kind = LSV_OP_JUMP, .next = LSV_THE_RETURN};
    aim(builder, body, LSV_THE_RETURN);
    defined->start = body.entry;
    defined->defined_at = at;
    defined->first_op = first_op;
    defined->end_op = program->n_ops;
}

void lsv_build_append(lsv_builder *builder, lsv_edges *list, lsv_byte_edge edge) {
    if (LSV_BUILD_ROOM(builder, list->items, list->capacity, list->n, 1))
        list->items[list->n++] = edge;
}

uint32_t lsv_build_reader(lsv_builder *builder, lsv_op_kind kind, const lsv_byte_edge *edges,
                          size_t n) {
    lsv_program *program = builder->program;
    if (!LSV_BUILD_ROOM(builder, program->edges, builder->edge_capacity, program->n_edges, n))
        return 0;
    const lsv_op op = {.kind = kind, .first_edge = program->n_edges, .n_edges = (uint32_t)n};
    for (size_t i = 0; i < n; i++)
        program->edges[program->n_edges++] = edges[i];
    return lsv_build_op(builder, op);
}

lsv_fragment lsv_build_empty(lsv_builder *builder) {
    const uint32_t jump =
        lsv_build_op(builder, (lsv_op){.kind = LSV_OP_JUMP, .next = LSV_THE_RETURN});
    return (lsv_fragment){jump, jump};
}

lsv_fragment lsv_build_call(lsv_builder *builder, uint32_t rule, uint32_t called_at) {
    const uint32_t exit = lsv_build_empty(builder).exit;
    const lsv_op call = {.kind = LSV_OP_CALL, .next = exit, .rule = rule, .called_at = called_at};
    return (lsv_fragment){lsv_build_op(builder, call), exit};
}

lsv_fragment lsv_build_sequence(lsv_builder *builder, lsv_fragment first, lsv_fragment second) {
    aim(builder, first, second.entry);
    return (lsv_fragment){first.entry, second.exit};
}

static uint32_t add_fork(lsv_builder *builder, uint32_t next, uint32_t other) {
    return lsv_build_op(builder, (lsv_op){.kind = LSV_OP_FORK, .next = next, .other = other});
}

lsv_fragment lsv_build_choice(lsv_builder *builder, lsv_fragment first, lsv_fragment second) {
    aim(builder, second, first.exit);
    return (lsv_fragment){add_fork(builder, first.entry, second.entry), first.exit};
}

/* A counted repetition is a rule of its own, so that each parse needs only one pair of counts: the
 * counts of the repetitions around it wait with its callers. */
static lsv_fragment build_counted(lsv_builder *builder, lsv_fragment body, uint32_t min,
                                  uint32_t max) {
    const uint32_t head =
        lsv_build_op(builder, (lsv_op){.kind = LSV_OP_REPEAT, .next = body.entry});
    aim(builder, body, head);
    const uint32_t rule =
        lsv_build_add_rule(builder, (lsv_rule){.start = head, .min = min, .max = max});
    return lsv_build_call(builder, rule, builder->source.at);
}

lsv_fragment lsv_build_repeat(lsv_builder *builder, lsv_fragment body, uint32_t min, uint32_t max) {
    if (min > 1 || (max > 1 && max != LSV_UNBOUNDED))
        return build_counted(builder, body, min, max);
    if (max == 1)
        return min == 1 ? body : lsv_build_choice(builder, lsv_build_empty(builder), body);
    const uint32_t exit = lsv_build_empty(builder).exit;
    const uint32_t again = add_fork(builder, body.entry, exit);
    aim(builder, body, again);
    return (lsv_fragment){min == 0 ? again : body.entry, exit};
}
