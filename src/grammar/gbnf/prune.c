/* An operation is live if some text leads from it to the end of its rule, or of its counted body.
 * Liveness spreads backwards from those ends, and what it never meets is removed. */
#include "grammar/gbnf/forms.h"

#include "base/mask.h"
#include "base/memory.h"
#include "vocab/slices.h"

#include <string.h>

/* An operation that waits on another, and the next that waits on the same. */
typedef struct waiter {
    uint32_t op;
    uint32_t next;
} waiter;

/* What a list can do with the parts of it that are known to be live. */
typedef struct prospect {
    uint64_t fewest;    /* members that it must have */
    uint64_t most;      /* and that the live ones can supply */
    uint32_t n_missing; /* required members that are not live */
} prospect;

typedef struct pruner {
    lsv_program *program;
    prospect *prospects;
    waiter *waiters; /* from index 1 */
    uint32_t n_waiters;
    uint32_t *first_waiter; /* by operation */
    uint32_t *fresh;        /* live, with waiters that have yet to hear of it */
    uint32_t n_fresh;
    uint8_t *n_awaited; /* by operation: 0 once it is live */
} pruner;

static bool is_live(const pruner *p, uint32_t op) {
    return p->n_awaited[op] == 0;
}

/* The operation that is live if the rule matches anything. */
static uint32_t gate_of(const lsv_program *program, uint32_t index) {
    const lsv_rule *rule = &program->rules[index];
    return rule->min > 0 ? program->ops[rule->start].next : rule->start;
}

/* ---- Finding what is live ---- */

static void wait_on(pruner *p, uint32_t op, uint32_t awaited) {
    p->waiters[++p->n_waiters] = (waiter){op, p->first_waiter[awaited]};
    p->first_waiter[awaited] = p->n_waiters;
}

static void make_live(pruner *p, uint32_t op) {
    p->n_awaited[op] = 0;
    p->fresh[p->n_fresh++] = op;
}

static void consider_list(pruner *p, uint32_t index) {
    const lsv_list_form *list = &p->program->lists[index];
    const prospect *known = &p->prospects[index];
    if (!is_live(p, list->start) && known->n_missing == 0 && known->fewest <= known->most &&
        known->fewest <= list->max && (known->fewest <= 1 || is_live(p, list->separate)))
        make_live(p, list->start);
}

static void enrol_list(pruner *p, uint32_t index) {
    const lsv_list_form *list = &p->program->lists[index];
    prospect known = {0};
    for (uint32_t i = 0; i < list->n_members; i++) {
        const lsv_list_member *member = &p->program->members[list->first_member + i];
        known.fewest += member->min;
        known.n_missing += member->min > 0;
    }
    known.fewest = known.fewest > list->min ? known.fewest : list->min;
    p->prospects[index] = known;
    wait_on(p, list->start, list->separate);
    consider_list(p, index);
}

/* No terminal takes an end-of-generation token, nor one that is not whole characters. */
static bool can_take_any(const lsv_program *program, lsv_byte_edge tokens) {
    const uint32_t *whole = lsv_vocab_slices(program->vocab)->whole;
    for (lsv_token token = (lsv_token)tokens.low; token <= (lsv_token)tokens.high; token++)
        if (lsv_mask_has(whole, token) && !lsv_vocab_is_eog(program->vocab, token))
            return true;
    return false;
}

/* No token spells a NUL. */
static bool can_take_edge(const lsv_program *program, const lsv_op *op, lsv_byte_edge edge) {
    return op->kind == LSV_OP_BYTE ? edge.high > 0 : can_take_any(program, edge);
}

static void enrol_op(pruner *p, uint32_t index) {
    const lsv_program *program = p->program;
    const lsv_op *op = &program->ops[index];
    switch (op->kind) {
    case LSV_OP_BYTE:
    case LSV_OP_TOKEN:
        for (uint32_t i = op->first_edge; i < op->first_edge + op->n_edges; i++)
            if (can_take_edge(program, op, program->edges[i]))
                wait_on(p, index, program->edges[i].to);
        break;
    case LSV_OP_TERMINAL:
        if (!lsv_language_is_empty(program->terminals[op->form].language))
            wait_on(p, index, op->next);
        break;
    case LSV_OP_FORK:
        wait_on(p, index, op->next);
        wait_on(p, index, op->other);
        break;
    case LSV_OP_CALL:
        p->n_awaited[index] = 2;
        wait_on(p, index, op->next);
        wait_on(p, index, gate_of(program, op->rule));
        break;
    case LSV_OP_GUARD:
    case LSV_OP_TAKE:
        wait_on(p, index, op->next);
        break;
    case LSV_OP_LIST:
        enrol_list(p, op->form);
        break;
    case LSV_OP_JUMP: /* bypassed */
        break;
    default:
        make_live(p, index);
    }
}

static void spread_liveness(pruner *p, uint32_t index) {
    const lsv_op *op = &p->program->ops[index];
    if (op->kind == LSV_OP_TAKE) {
        const lsv_list_member *member = &p->program->members[op->member];
        p->prospects[op->form].most += member->max;
        p->prospects[op->form].n_missing -= member->min > 0;
        consider_list(p, op->form);
    }
    for (uint32_t i = p->first_waiter[index]; i > 0; i = p->waiters[i].next) {
        const uint32_t waiting = p->waiters[i].op;
        if (p->program->ops[waiting].kind == LSV_OP_LIST)
            consider_list(p, p->program->ops[waiting].form);
        else if (!is_live(p, waiting) && --p->n_awaited[waiting] == 0)
            make_live(p, waiting);
    }
}

/* ---- Removing the rest. What is not live stays in place, but nothing live leads to it. ---- */

static void trim_list(const pruner *p, lsv_list_form *list) {
    for (uint32_t i = 0; i < list->n_members; i++) {
        lsv_list_member *member = &p->program->members[list->first_member + i];
        if (!is_live(p, member->take))
            member->max = 0;
    }
    if (!is_live(p, list->separate) && list->max > 1)
        list->max = 1;
}

static void trim_op(const pruner *p, lsv_op *op) {
    lsv_program *program = p->program;
    if (op->kind == LSV_OP_BYTE || op->kind == LSV_OP_TOKEN) {
        lsv_byte_edge *edges = program->edges + op->first_edge;
        uint32_t n_kept = 0;
        for (uint32_t i = 0; i < op->n_edges; i++)
            if (is_live(p, edges[i].to))
                edges[n_kept++] = edges[i];
        op->n_edges = n_kept;
    } else if (op->kind == LSV_OP_FORK && !(is_live(p, op->next) && is_live(p, op->other))) {
        *op = (lsv_op){.kind = LSV_OP_JUMP, .next = is_live(p, op->next) ? op->next : op->other};
    } else if (op->kind == LSV_OP_CALL) {
        lsv_rule *callee = &program->rules[op->rule];
        if (callee->max > 0 && !is_live(p, program->ops[callee->start].next))
            callee->max = 0;
    } else if (op->kind == LSV_OP_LIST) {
        trim_list(p, &program->lists[op->form]);
    }
}

/* ---- When nothing is left ---- */

/* An operation that keeps this one from being live, or 0. Each is tried once, and a fork twice. */
static uint32_t next_cause(const pruner *p, uint32_t index) {
    const lsv_program *program = p->program;
    const lsv_op *op = &program->ops[index];
    const uint32_t n_visits = p->fresh[index]++;
    if (n_visits > 0)
        return n_visits == 1 && op->kind == LSV_OP_FORK ? op->other : 0;
    if (op->kind == LSV_OP_BYTE || op->kind == LSV_OP_TOKEN)
        return op->n_edges > 0 ? program->edges[op->first_edge].to : 0;
    if (op->kind == LSV_OP_CALL && !is_live(p, gate_of(program, op->rule)))
        return gate_of(program, op->rule);
    if (op->kind != LSV_OP_LIST)
        return is_live(p, op->next) ? 0 : op->next;
    const lsv_list_form *list = &program->lists[op->form];
    for (uint32_t i = 0; i < list->n_members; i++) {
        const lsv_list_member *member = &program->members[list->first_member + i];
        if (member->min > 0 && !is_live(p, member->take))
            return member->take;
    }
    return 0;
}

static lsv_status refuse_empty(pruner *p, const lsv_source *source) {
    const lsv_program *program = p->program;
    const lsv_rule *inside = &program->rules[LSV_ROOT_RULE];
    const lsv_rule *blamed = inside;
    uint32_t at = inside->defined_at;
    memset(p->fresh, 0, program->n_ops * sizeof *p->fresh);
    for (uint32_t index = inside->start; index > 0;) {
        const lsv_op *op = &program->ops[index];
        index = next_cause(p, index);
        if (op->kind != LSV_OP_CALL || index != gate_of(program, op->rule))
            continue;
        const lsv_rule *callee = &program->rules[op->rule];
        const bool is_named = callee->name_length > 0 && !lsv_rule_is_form(callee, source);
        blamed = is_named ? callee : blamed;
        at = is_named ? callee->defined_at : op->called_at;
    }
    return LSV_FAIL_AT(source, at, LSV_ERROR_EMPTY,
                       "nothing matches this part of rule %s, and so nothing matches the grammar",
                       lsv_show_text(source->text + blamed->name_at, blamed->name_length).text);
}

static lsv_status prune(pruner *p, const lsv_source *source) {
    lsv_program *program = p->program;
    memset(p->first_waiter, 0, program->n_ops * sizeof *p->first_waiter);
    memset(p->n_awaited, 1, program->n_ops);
    for (uint32_t i = 0; i < program->n_ops; i++)
        enrol_op(p, i);
    while (p->n_fresh > 0)
        spread_liveness(p, p->fresh[--p->n_fresh]);
    if (!is_live(p, LSV_CALL_ROOT))
        return refuse_empty(p, source);
    for (uint32_t i = 0; i < program->n_ops; i++)
        if (is_live(p, i))
            trim_op(p, &program->ops[i]);
    return LSV_OK;
}

lsv_status lsv_prune(lsv_builder *builder) {
    lsv_program *program = builder->program;
    const size_t n_ops = program->n_ops;
    const size_t n_waiters = 1 + 2 * n_ops + program->n_edges;
    pruner p = {.program = program};
    p.prospects = lsv_allocate(&program->allocator, 1,
                               program->n_lists * sizeof(prospect) + n_waiters * sizeof(waiter) +
                                   n_ops * (2 * sizeof(uint32_t) + 1));
    if (!p.prospects)
        return LSV_FAIL_MEMORY(builder->source.error);
    p.waiters = (waiter *)(p.prospects + program->n_lists);
    p.first_waiter = (uint32_t *)(p.waiters + n_waiters);
    p.fresh = p.first_waiter + n_ops;
    p.n_awaited = (uint8_t *)(p.fresh + n_ops);
    const lsv_status status = prune(&p, &builder->source);
    lsv_release(&program->allocator, p.prospects);
    return status;
}
