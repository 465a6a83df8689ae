/* Builds a list. The literals that its members start with become one trie, and each branch is
 * guarded by the members below it, so a state holds one item for them however many they are. */
#include "grammar/gbnf/forms.h"

#include "base/memory.h"
#include "base/sort.h"
#include "grammar/parser/tally.h"

enum {
    LITERAL_ENDS = -1
};

/* A member, and how far into its rule the trie has got. */
typedef struct leaf {
    uint32_t member;
    uint32_t op;
    int byte; /* the one that `op` reads, or LITERAL_ENDS */
    bool has_nul;
} leaf;

/* Leaves that have read the same bytes, and the operation whose `next` is to lead to them. */
typedef struct branch {
    uint32_t first;
    uint32_t end;
    uint32_t from;
} branch;

typedef struct lister {
    lsv_builder *builder;
    uint32_t list;
    uint32_t after; /* where each member goes on */
    leaf *leaves;
    branch *pending;
    size_t n_pending;
} lister;

static void place_leaf(const lsv_program *program, leaf *l, uint32_t index) {
    const lsv_op *op = &program->ops[index];
    const lsv_byte_edge *edge =
        op->kind == LSV_OP_BYTE && op->n_edges == 1 ? &program->edges[op->first_edge] : NULL;
    l->op = index;
    l->byte = edge && edge->low == edge->high ? (int)edge->low : LITERAL_ENDS;
    l->has_nul |= l->byte == 0;
}

static bool reads_lower_byte(const void *a, const void *b) {
    return ((const leaf *)a)->byte < ((const leaf *)b)->byte;
}

static uint32_t add_guard(lister *l, uint32_t first, uint32_t end, uint32_t next) {
    return lsv_build_op(
        l->builder,
        (lsv_op){.kind = LSV_OP_GUARD, .next = next, .first_bit = first, .end_bit = end});
}

static uint32_t add_call(lister *l, uint32_t rule, uint32_t at, uint32_t next) {
    return lsv_build_op(l->builder,
                        (lsv_op){.kind = LSV_OP_CALL, .next = next, .rule = rule, .called_at = at});
}

/* `options` is 0 for none so far. */
static uint32_t add_either(lister *l, uint32_t option, uint32_t options) {
    if (options == 0)
        return option;
    return lsv_build_op(l->builder,
                        (lsv_op){.kind = LSV_OP_FORK, .next = option, .other = options});
}

/* The rule for what is left of a member from `op` on. It bears the member's name, for messages. */
static uint32_t rest_of(lsv_builder *builder, uint32_t rule, uint32_t op, bool after_terminal) {
    lsv_program *program = builder->program;
    if (!lsv_rule_is_defined(&program->rules[rule]) || program->rules[rule].start == op)
        return rule;
    if (program->rules[rule].suffixes[after_terminal] == 0) {
        lsv_rule rest = program->rules[rule];
        rest.start = op;
        const uint32_t added = lsv_build_add_rule(builder, rest);
        program->rules[rule].suffixes[after_terminal] = added;
    }
    return program->rules[rule].suffixes[after_terminal];
}

/* A member's bit is its place in the trie's order, which makes every branch a range of bits. */
static uint32_t add_member(lister *l, uint32_t bit) {
    const lsv_program *program = l->builder->program;
    const leaf ended = l->leaves[bit];
    lsv_list_member *member = &program->members[ended.member];
    const bool is_distinct =
        member->is_distinct && lsv_rule_is_defined(&program->rules[member->rule]);
    const uint32_t rest =
        rest_of(l->builder, member->rule, is_distinct ? program->ops[ended.op].next : ended.op,
                is_distinct);
    uint32_t body = add_call(l, rest, member->named_at, l->after);
    if (is_distinct)
        body = lsv_build_distinct(l->builder, member, ended.op, body);
    /* No token spells a NUL, and pruning judges a member only by what follows its literal. */
    if (ended.has_nul)
        body = lsv_build_reader(l->builder, LSV_OP_BYTE, NULL, 0);
    member->bit = bit;
    member->take = lsv_build_op(
        l->builder,
        (lsv_op){.kind = LSV_OP_TAKE, .next = body, .form = l->list, .member = ended.member});
    return add_guard(l, bit, bit + 1, member->take);
}

/* Reads the next byte of each leaf from `first` on. */
static uint32_t add_branches(lister *l, branch parent, uint32_t first) {
    const lsv_program *program = l->builder->program;
    lsv_byte_edge edges[256];
    size_t n_edges = 0;
    for (uint32_t end = first; first < parent.end; first = end) {
        const int byte = l->leaves[first].byte;
        for (; end < parent.end && l->leaves[end].byte == byte; end++)
            place_leaf(program, &l->leaves[end],
                       program->edges[program->ops[l->leaves[end].op].first_edge].to);
        const uint32_t to = end - first == parent.end - parent.first
                                ? lsv_build_empty(l->builder).entry
                                : add_guard(l, first, end, LSV_THE_RETURN);
        edges[n_edges++] = (lsv_byte_edge){(uint32_t)byte, (uint32_t)byte, to};
        l->pending[l->n_pending++] = (branch){first, end, to};
    }
    return lsv_build_reader(l->builder, LSV_OP_BYTE, edges, n_edges);
}

static void build_trie(lister *l, branch all) {
    l->pending[l->n_pending++] = all;
    while (l->n_pending > 0 && l->builder->status == LSV_OK) {
        const branch b = l->pending[--l->n_pending];
        /* Members that name one rule share operations, but each is work. */
        l->builder->n_leaf_bytes += b.end - b.first;
        if (!lsv_build_can_grow(l->builder, l->builder->n_leaf_bytes))
            return;
        lsv_shell_sort(l->leaves + b.first, b.end - b.first, sizeof(leaf), reads_lower_byte);
        uint32_t options = 0;
        uint32_t first = b.first;
        for (; first < b.end && l->leaves[first].byte == LITERAL_ENDS; first++)
            options = add_either(l, add_member(l, first), options);
        if (first < b.end)
            options = add_either(l, add_branches(l, b, first), options);
        l->builder->program->ops[b.from].next = options;
    }
}

static void add_members(lister *l, const lsv_list_form *list, uint32_t from) {
    const lsv_program *program = l->builder->program;
    l->leaves = lsv_allocate(&program->allocator, list->n_members, sizeof(leaf) + sizeof(branch));
    if (!lsv_build_allocated(l->builder, l->leaves))
        return;
    l->pending = (branch *)(l->leaves + list->n_members);
    for (uint32_t i = 0; i < list->n_members; i++) {
        l->leaves[i] = (leaf){.member = list->first_member + i};
        const lsv_rule *rule = &program->rules[program->members[list->first_member + i].rule];
        place_leaf(program, &l->leaves[i], rule->start);
    }
    build_trie(l, (branch){0, list->n_members, from});
    lsv_release(&program->allocator, l->leaves);
}

uint32_t lsv_build_list(lsv_builder *builder, uint32_t index) {
    lsv_program *program = builder->program;
    lsv_list_form *list = &program->lists[index];
    const uint32_t n = list->n_members;
    lister l = {.builder = builder, .list = index};
    const uint32_t end = add_guard(&l, n, n + 1, LSV_THE_RETURN);
    const uint32_t members = add_guard(&l, 0, n, LSV_THE_RETURN);
    list->separate = add_call(&l, list->separator, list->separator_at, members);
    l.after = add_either(&l, add_guard(&l, 0, n, list->separate), end);
    if (n > 0)
        add_members(&l, list, members);
    lsv_tally_lay_out(program, list);
    list->start = lsv_build_op(
        builder,
        (lsv_op){.kind = LSV_OP_LIST, .next = add_either(&l, members, end), .form = index});
    return list->start;
}
