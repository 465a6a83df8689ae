/* Compiles a trigger's tree. Jumps are relative, so finished steps can be moved and repeated.
 *
 * A trigger needs only the start of its first group that is not empty. An outer group has a lower
 * number than those inside it, and is not empty if they are not. So only outermost groups are
 * numbered, and no step opens or closes one: each step just says which it lies in. */
#include "grammar/pattern/pattern.h"

#include "base/mask.h"
#include "base/memory.h"
#include "grammar/pattern/tree.h"

#include <string.h>

typedef struct compiler {
    lsv_patterns *out;
    const lsv_allocator *allocator;
    lsv_error *error;
    const char *text;
    lsv_tree tree;
    uint16_t group; /* the outermost capturing group that is open, or 0 */
    uint16_t n_groups;
} compiler;

/* ---- Writing steps ---- */

static lsv_status make_room(compiler *c, size_t n) {
    lsv_patterns *out = c->out;
    if (n > LSV_MAX_PATTERN_STEPS - out->n_steps)
        return LSV_FAIL(c->error, LSV_ERROR_LIMIT,
                        "the triggers take more than %d steps, with their counts written out",
                        LSV_MAX_PATTERN_STEPS);
    if (!LSV_GROW(c->allocator, out->steps, out->steps_capacity, out->n_steps, out->n_steps + n))
        return LSV_FAIL_MEMORY(c->error);
    return LSV_OK;
}

static lsv_status insert(compiler *c, size_t at, lsv_pattern_op op, int32_t value) {
    LSV_TRY(make_room(c, 1));
    lsv_pattern_step *step = &c->out->steps[at];
    memmove(step + 1, step, (c->out->n_steps++ - at) * sizeof *step);
    *step = (lsv_pattern_step){(uint16_t)op, c->group, value};
    return LSV_OK;
}

static lsv_status emit(compiler *c, lsv_pattern_op op, int32_t value) {
    return insert(c, c->out->n_steps, op, value);
}

static lsv_status emit_copy(compiler *c, size_t from, size_t n) {
    LSV_TRY(make_room(c, n));
    lsv_pattern_step *steps = c->out->steps;
    memcpy(steps + c->out->n_steps, steps + from, n * sizeof *steps);
    c->out->n_steps += n;
    return LSV_OK;
}

static lsv_status emit_set(compiler *c, const lsv_byte_set *set) {
    lsv_patterns *out = c->out;
    if (!LSV_GROW(c->allocator, out->sets, out->sets_capacity, out->n_sets, out->n_sets + 1))
        return LSV_FAIL_MEMORY(c->error);
    out->sets[out->n_sets] = *set;
    return emit(c, LSV_PATTERN_SET, (int32_t)out->n_sets++);
}

/* How far the next step to be written is from `step`. */
static int32_t distance_from(const compiler *c, size_t step) {
    return (int32_t)(c->out->n_steps - step);
}

/* ---- Repetition ---- */

/* Wraps the steps from `first` on as one repetition that may be skipped. The jump that skips it is
 * left for the caller to aim. */
static lsv_status make_optional(compiler *c, size_t first, bool lazy) {
    LSV_TRY(insert(c, first, LSV_PATTERN_ENTER, 0));
    LSV_TRY(insert(c, first, lazy ? LSV_PATTERN_PREFER_JUMP : LSV_PATTERN_PREFER_NEXT, 0));
    return emit(c, LSV_PATTERN_LEAVE, 0);
}

/* Turns the steps from `first` on into their repetition. */
static lsv_status repeat(compiler *c, size_t first, const lsv_tree_node *term) {
    const size_t length = c->out->n_steps - first;
    if (term->max == 0 || length == 0) {
        c->out->n_steps = first;
        return LSV_OK;
    }
    const uint32_t n_optional = term->max == LSV_ENDLESS ? 1 : term->max - term->min;
    for (uint32_t i = 1; i < term->min + (n_optional > 0); i++)
        LSV_TRY(emit_copy(c, first, length));
    if (n_optional == 0)
        return LSV_OK;

    const size_t optional = c->out->n_steps - length;
    LSV_TRY(make_optional(c, optional, term->lazy));
    if (term->max == LSV_ENDLESS)
        LSV_TRY(emit(c, LSV_PATTERN_JUMP, -distance_from(c, optional)));
    const size_t stride = c->out->n_steps - optional;
    for (uint32_t i = 1; i < n_optional; i++)
        LSV_TRY(emit_copy(c, optional, stride));
    for (size_t fork = optional; fork < c->out->n_steps; fork += stride)
        c->out->steps[fork].value = distance_from(c, fork);
    return LSV_OK;
}

/* ---- Nodes ---- */

static lsv_status compile_bytes(compiler *c, const lsv_tree_node *node) {
    LSV_TRY(emit(c, LSV_PATTERN_BYTE, node->byte));
    for (uint32_t i = 0; i < node->n; i++)
        LSV_TRY(emit(c, LSV_PATTERN_BYTE, (unsigned char)c->text[node->first + i]));
    return LSV_OK;
}

static lsv_status compile_set(compiler *c, const lsv_tree_node *node) {
    lsv_byte_set set = {{0}};
    for (uint32_t i = 0; i < node->n; i++) {
        const uint64_t range = c->tree.ranges.items[node->first + i];
        for (uint32_t byte = lsv_range_first(range); byte < lsv_range_end(range); byte++)
            lsv_mask_add(set.words, (lsv_token)byte);
    }
    return emit_set(c, &set);
}

/* NOLINTBEGIN(misc-no-recursion): LSV_MAX_PATTERN_DEPTH bounds it. */

static lsv_status compile_sequence(compiler *c, uint32_t sequence);

static lsv_status compile_lookahead(compiler *c, uint32_t group, lsv_pattern_op op) {
    const lsv_tree_node *nodes = c->tree.nodes;
    const size_t test = c->out->n_steps;
    LSV_TRY(emit(c, op, 0));
    for (uint32_t child = group + 1; child < nodes[group].end; child = nodes[child].end) {
        const size_t first = c->out->n_steps;
        LSV_TRY(compile_sequence(c, child));
        const size_t length = c->out->n_steps - first;
        if (length > LSV_MAX_LOOKAHEAD && !nodes[child].cut_off)
            return LSV_FAIL(c->error, LSV_ERROR_LIMIT, "a lookahead is longer than %d bytes",
                            LSV_MAX_LOOKAHEAD);
        if (length > c->out->lookahead)
            c->out->lookahead = length;
        LSV_TRY(emit(c, LSV_PATTERN_MATCH, 0));
    }
    c->out->steps[test].value = distance_from(c, test);
    return LSV_OK;
}

/* Each alternative but the last ends in a jump to the next one's jump, and so on to the end. */
static lsv_status compile_group(compiler *c, uint32_t group) {
    const lsv_tree_node *nodes = c->tree.nodes;
    const uint16_t outer = c->group;
    if (nodes[group].kind == LSV_TREE_CAPTURE && outer == 0)
        c->group = ++c->n_groups;
    for (uint32_t child = group + 1; child < nodes[group].end; child = nodes[child].end) {
        const size_t first = c->out->n_steps;
        const bool is_last = nodes[child].end == nodes[group].end;
        LSV_TRY(compile_sequence(c, child));
        if (!is_last)
            LSV_TRY(insert(c, first, LSV_PATTERN_PREFER_NEXT, distance_from(c, first) + 2));
        if (child > group + 1)
            c->out->steps[first - 1].value = distance_from(c, first - 1);
        if (!is_last)
            LSV_TRY(emit(c, LSV_PATTERN_JUMP, 0));
    }
    c->group = outer;
    return LSV_OK;
}

static lsv_status compile_once(compiler *c, uint32_t term) {
    const lsv_tree_node *node = &c->tree.nodes[term];
    switch (node->kind) {
    case LSV_TREE_BYTES:
        return compile_bytes(c, node);
    case LSV_TREE_SET:
        return compile_set(c, node);
    case LSV_TREE_AHEAD:
        return compile_lookahead(c, term, LSV_PATTERN_AHEAD);
    case LSV_TREE_NOT_AHEAD:
        return compile_lookahead(c, term, LSV_PATTERN_NOT_AHEAD);
    case LSV_TREE_AT_START:
        return emit(c, LSV_PATTERN_AT_START, 0);
    case LSV_TREE_AT_END:
        return emit(c, LSV_PATTERN_AT_END, 0);
    case LSV_TREE_BOUNDARY:
    case LSV_TREE_NO_BOUNDARY:
        return emit(c, LSV_PATTERN_BOUNDARY, node->kind == LSV_TREE_BOUNDARY);
    default:
        return compile_group(c, term);
    }
}

static lsv_status compile_sequence(compiler *c, uint32_t sequence) {
    const lsv_tree_node *nodes = c->tree.nodes;
    for (uint32_t term = sequence + 1; term < nodes[sequence].end; term = nodes[term].end) {
        const size_t first = c->out->n_steps;
        const uint16_t n_earlier_groups = c->n_groups;
        LSV_TRY(compile_once(c, term));
        if (!nodes[term].quantified)
            continue;
        if (c->n_groups > n_earlier_groups)
            LSV_TRY(insert(c, first, LSV_PATTERN_FORGET, n_earlier_groups + 1));
        LSV_TRY(repeat(c, first, &nodes[term]));
    }
    return LSV_OK;
}

/* NOLINTEND(misc-no-recursion) */

/* ---- Whole triggers ---- */

/* [\s\S]*? in front makes a search, in which an earlier start has the higher priority. */
static lsv_status compile_search(compiler *c) {
    lsv_byte_set any;
    memset(&any, 0xff, sizeof any);
    LSV_TRY(emit(c, LSV_PATTERN_PREFER_JUMP, 3));
    LSV_TRY(emit_set(c, &any));
    LSV_TRY(emit(c, LSV_PATTERN_JUMP, -2));
    return emit(c, LSV_PATTERN_START, 0);
}

/* What was read before a fault is compiled too, so that the first fault is the one reported. */
static lsv_status compile_pattern(compiler *c, size_t length) {
    lsv_arena_cost cost = {.allocator = *c->allocator, .error = c->error};
    lsv_arena arena = {.cost = &cost};
    const lsv_status parsed = lsv_tree_parse(&arena, c->text, length, LSV_READ_BYTES, &c->tree);
    const lsv_status compiled = c->tree.n_nodes > 0 ? compile_group(c, 0) : LSV_OK;
    lsv_arena_clear(&arena);
    return compiled != LSV_OK ? compiled : parsed;
}

lsv_status lsv_patterns_add(lsv_patterns *patterns, const lsv_trigger *trigger,
                            const lsv_allocator *allocator, lsv_error *error) {
    compiler c = {.out = patterns, .allocator = allocator, .error = error, .text = trigger->text};
    const bool is_full = trigger->type == LSV_TRIGGER_FULL_PATTERN;
    patterns->entries[patterns->n_entries++] = (uint16_t)patterns->n_steps;
    if (patterns->lookahead == 0)
        patterns->lookahead = 1;

    if (!is_full)
        LSV_TRY(compile_search(&c));
    LSV_TRY(compile_pattern(&c, trigger->length));
    if (is_full)
        LSV_TRY(emit(&c, LSV_PATTERN_AT_END, 0));
    return emit(&c, LSV_PATTERN_MATCH, 0);
}

void lsv_patterns_release(lsv_patterns *patterns, const lsv_allocator *allocator) {
    lsv_release(allocator, patterns->steps);
    lsv_release(allocator, patterns->sets);
}
