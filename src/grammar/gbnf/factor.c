/* Makes alternatives share their common first bytes: "ab" | "ac" becomes "a" ("b" | "c"). A choice
 * among thousands of words then puts a few dozen items in a state, and not thousands.
 *
 * Only an operation that one place leads to is changed, so no other path can tell. */
#include "grammar/gbnf/builder.h"

#include "base/memory.h"

#include <string.h>

typedef struct factoring {
    lsv_program *program;
    uint8_t *uses;   /* by operation: 0, 1 or MANY_USES */
    uint32_t *forks; /* of the choice at hand, its root first */
    uint32_t *options;
    uint32_t *pending; /* choices that merging has made */
    size_t n_forks;
    size_t n_options;
    size_t n_pending;
    uint32_t reader_of[256]; /* the option that reads just this byte, or 0 */
} factoring;

enum {
    MANY_USES = 2,
    FACTORED
};

static void count_use(factoring *f, uint32_t op) {
    f->uses[op] += f->uses[op] < MANY_USES;
}

static void count_uses(factoring *f) {
    const lsv_program *program = f->program;
    memset(f->uses, 0, program->n_ops);
    for (const lsv_op *op = program->ops; op < program->ops + program->n_ops; op++) {
        if (op->kind != LSV_OP_JUMP)
            count_use(f, op->next);
        if (op->kind == LSV_OP_FORK)
            count_use(f, op->other);
    }
    for (uint32_t i = 0; i < program->n_edges; i++)
        count_use(f, program->edges[i].to);
    for (uint32_t i = 0; i < program->n_rules; i++)
        if (lsv_rule_is_defined(&program->rules[i]))
            count_use(f, program->rules[i].start);
}

/* The edge of an operation that reads one particular byte and has one use, or null. */
static lsv_byte_edge *only_byte(const factoring *f, uint32_t index) {
    const lsv_op *op = &f->program->ops[index];
    if (op->kind != LSV_OP_BYTE || op->n_edges != 1 || f->uses[index] != 1)
        return NULL;
    lsv_byte_edge *edge = &f->program->edges[op->first_edge];
    return edge->low == edge->high ? edge : NULL;
}

static void add_fork(factoring *f, uint32_t index) {
    f->uses[index] = FACTORED;
    f->forks[f->n_forks++] = index;
}

static void add_option(factoring *f, uint32_t index) {
    lsv_op *op = &f->program->ops[index];
    const lsv_byte_edge *edge = only_byte(f, index);
    if (op->kind == LSV_OP_FORK && f->uses[index] == 1) {
        add_fork(f, index);
    } else if (edge && f->reader_of[edge->low]) {
        /* The second reader of a byte becomes the fork that follows the first. */
        lsv_byte_edge *shared = only_byte(f, f->reader_of[edge->low]);
        *op = (lsv_op){.kind = LSV_OP_FORK, .next = shared->to, .other = edge->to};
        shared->to = index;
    } else {
        f->options[f->n_options++] = index;
        if (edge)
            f->reader_of[edge->low] = index;
    }
}

static bool is_unfactored(const factoring *f, uint32_t index) {
    return f->program->ops[index].kind == LSV_OP_FORK && f->uses[index] != FACTORED;
}

static void factor_choice(factoring *f, uint32_t root) {
    lsv_op *ops = f->program->ops;
    f->n_forks = 0;
    f->n_options = 0;
    add_fork(f, root);
    for (size_t i = 0; i < f->n_forks; i++) {
        add_option(f, ops[f->forks[i]].other);
        add_option(f, ops[f->forks[i]].next);
    }

    /* The forks become a list of the options that are left, back in the order of the source,
     * and those to spare become jumps. */
    const size_t last = f->n_options - 1;
    for (size_t i = 0; i < f->n_forks; i++) {
        lsv_op *op = &ops[f->forks[i]];
        *op = (lsv_op){.kind = LSV_OP_JUMP, .next = f->options[0]};
        if (i < last)
            *op = (lsv_op){.kind = LSV_OP_FORK,
                           .next = f->options[last - i],
                           .other = i + 1 < last ? f->forks[i + 1] : f->options[0]};
    }
    for (size_t i = 0; i <= last; i++) {
        const lsv_byte_edge *edge = only_byte(f, f->options[i]);
        if (!edge)
            continue;
        f->reader_of[edge->low] = 0;
        if (is_unfactored(f, edge->to))
            f->pending[f->n_pending++] = edge->to;
    }
}

bool lsv_factor(lsv_program *program) {
    const size_t n = program->n_ops + 1;
    factoring f = {.program = program};
    f.forks = lsv_allocate(&program->allocator, n, 3 * sizeof(uint32_t) + 1);
    if (!f.forks)
        return false;
    f.options = f.forks + n;
    f.pending = f.options + n;
    f.uses = (uint8_t *)(f.pending + n);
    count_uses(&f);

    /* A choice is built after the choices in it, so going backwards meets its root first. */
    for (uint32_t index = program->n_ops; index-- > 0;) {
        f.pending[f.n_pending++] = index;
        while (f.n_pending > 0)
            if (is_unfactored(&f, f.pending[--f.n_pending]))
                factor_choice(&f, f.pending[f.n_pending]);
    }
    lsv_release(&program->allocator, f.forks);
    return true;
}
