/* Finishes a program: checks its names, removes its jumps, and finds what each rule can
 * begin with. */
#include "grammar/gbnf/forms.h"

#include "base/memory.h"
#include "grammar/parser/tally.h"

#include <string.h>

static lsv_shown name_of(const lsv_source *source, const lsv_rule *rule) {
    return lsv_show_text(source->text + rule->name_at, rule->name_length);
}

static lsv_status check_names(const lsv_builder *builder) {
    const lsv_program *program = builder->program;
    const lsv_source *source = &builder->source;
    if (!lsv_rule_is_defined(&program->rules[LSV_ROOT_RULE]))
        return LSV_FAIL_AT(
            source, 0, LSV_ERROR_SYNTAX,
            "the grammar has no rule named %s, which is where it starts",
            lsv_show_text(builder->given->start_rule, builder->given->start_rule_length).text);
    for (const lsv_op *op = program->ops; op < program->ops + program->n_ops; op++) {
        const lsv_rule *rule = op->kind == LSV_OP_CALL ? &program->rules[op->rule] : NULL;
        if (rule && rule->name_length > 0 && !lsv_rule_is_defined(rule))
            return LSV_FAIL_AT(source, op->called_at, LSV_ERROR_SYNTAX, "rule %s is undefined",
                               name_of(source, rule).text);
    }
    return LSV_OK;
}

/* Aims `target` past any jumps, and those jumps too, so that no chain is followed twice. */
static void skip_jumps(lsv_op *ops, uint32_t *target) {
    uint32_t end = *target;
    while (ops[end].kind == LSV_OP_JUMP)
        end = ops[end].next;
    while (*target != end) {
        const uint32_t jump = *target;
        *target = end;
        target = &ops[jump].next;
    }
}

static void remove_jumps(lsv_program *program) {
    lsv_op *ops = program->ops;
    for (lsv_op *op = ops; op < ops + program->n_ops; op++) {
        skip_jumps(ops, &op->next);
        if (op->kind == LSV_OP_FORK)
            skip_jumps(ops, &op->other);
    }
    for (uint32_t i = 0; i < program->n_edges; i++)
        skip_jumps(ops, &program->edges[i].to);
    for (uint32_t i = 0; i < program->n_rules; i++)
        if (lsv_rule_is_defined(&program->rules[i]))
            skip_jumps(ops, &program->rules[i].start);
}

static void find_byte_classes(lsv_program *program) {
    bool starts_class[257] = {[256] = true};
    for (const lsv_op *op = program->ops; op < program->ops + program->n_ops; op++) {
        for (uint32_t i = 0; op->kind == LSV_OP_BYTE && i < op->n_edges; i++) {
            starts_class[program->edges[op->first_edge + i].low] = true;
            starts_class[program->edges[op->first_edge + i].high + 1] = true;
        }
    }
    for (uint32_t i = 0; i < program->n_terminals; i++) {
        const lsv_terminal *terminal = &program->terminals[i];
        if (terminal->language && !terminal->is_distinct)
            lsv_language_mark_classes(terminal->language, terminal->encoding, starts_class);
    }
    for (int byte = 0, first = 0; byte < 256; byte++) {
        program->class_of[byte] = (uint8_t)program->n_classes;
        if (!starts_class[byte + 1])
            continue;
        for (; first <= byte; first++)
            program->last_in_class[first] = (uint8_t)byte;
        program->n_classes++;
    }
}

/* ---- Beginnings ----
 *
 * A depth-first search of what each rule can call without reading anything. It finds the rules that
 * can be empty, ranks each rule as it is finished, and meets an open rule only by
 * left recursion. */

#define OPEN_RANK UINT32_MAX /* 0 means not begun */
#define END_OF_RULE UINT32_MAX

typedef struct task {
    uint32_t rule;
    uint32_t op; /* or END_OF_RULE */
} task;

typedef struct search {
    lsv_program *program;
    const lsv_source *source;
    bool *visited;     /* by operation */
    uint32_t *tallies; /* the first of each list */
    task *tasks;
    size_t n_tasks;
    size_t capacity;
    uint32_t next_rank;
} search;

static void push(search *s, uint32_t rule, uint32_t op) {
    s->tasks[s->n_tasks++] = (task){rule, op};
}

static void open_rule(search *s, uint32_t rule) {
    s->program->rules[rule].rank = OPEN_RANK;
    push(s, rule, END_OF_RULE);
    push(s, rule, s->program->rules[rule].start);
}

static lsv_status refuse_recursion(const search *s, const lsv_op *call) {
    const lsv_rule *rules = s->program->rules;
    size_t caller = s->n_tasks - 1;
    while (rules[s->tasks[caller].rule].name_length == 0 ||
           (caller > 0 && lsv_rule_is_form(&rules[s->tasks[caller].rule], s->source)))
        caller--;
    return LSV_FAIL_AT(s->source, call->called_at, LSV_ERROR_SYNTAX,
                       "left recursion: rule %s can begin with itself, here in rule %s. Use "
                       "repetition: for a ::= a \"+\" b | b, write a ::= b (\"+\" b)*",
                       name_of(s->source, &rules[call->rule]).text,
                       name_of(s->source, &rules[s->tasks[caller].rule]).text);
}

/* Whether an operation can go to its `next` at the very start of a rule. */
static bool passes_on(const search *s, const lsv_rule *rule, const lsv_op *op) {
    const lsv_program *program = s->program;
    if (op->kind == LSV_OP_CALL)
        return program->rules[op->rule].nullable;
    if (op->kind == LSV_OP_TERMINAL) {
        const lsv_language *language = program->terminals[op->form].language;
        return !lsv_language_is_empty(language) &&
               lsv_language_accepts(language, lsv_language_start(language));
    }
    if (op->kind == LSV_OP_GUARD)
        return lsv_tally_is_open(s->tallies + program->lists[rule->form].first_tally, op->first_bit,
                                 op->end_bit);
    return op->kind == LSV_OP_FORK || op->kind == LSV_OP_REPEAT || op->kind == LSV_OP_LIST ||
           op->kind == LSV_OP_TAKE;
}

static lsv_status visit(search *s, task t) {
    lsv_rule *rule = &s->program->rules[t.rule];
    if (t.op == END_OF_RULE) {
        rule->rank = s->next_rank--;
        s->program->rule_by_rank[rule->rank] = t.rule;
        return LSV_OK;
    }
    const lsv_op *op = &s->program->ops[t.op];
    const lsv_rule *callee = op->kind == LSV_OP_CALL ? &s->program->rules[op->rule] : NULL;
    if (callee && callee->rank == OPEN_RANK)
        return refuse_recursion(s, op);
    if (callee && callee->rank == 0) {
        push(s, t.rule, t.op); /* again, once the callee is known */
        open_rule(s, op->rule);
        return LSV_OK;
    }

    const bool visited = s->visited[t.op];
    s->visited[t.op] = true;
    /* A body that leads straight back can be empty, and so makes up any minimum. */
    if (op->kind == LSV_OP_REPEAT && visited)
        rule->min = 0;
    if (op->kind == LSV_OP_RETURN || (op->kind == LSV_OP_REPEAT && rule->min == 0))
        rule->nullable = true;
    if (visited)
        return LSV_OK;
    if (op->kind == LSV_OP_FORK)
        push(s, t.rule, op->other);
    if (passes_on(s, rule, op))
        push(s, t.rule, op->next);
    return LSV_OK;
}

/* No visit pushes more than three tasks. */
static lsv_status make_room(search *s) {
    if (!LSV_GROW(&s->program->allocator, s->tasks, s->capacity, s->n_tasks, s->n_tasks + 3))
        return LSV_FAIL_MEMORY(s->source->error);
    return LSV_OK;
}

static lsv_status search_rule(search *s, uint32_t rule) {
    if (s->program->rules[rule].rank > 0)
        return LSV_OK;
    LSV_TRY(make_room(s));
    open_rule(s, rule);
    while (s->n_tasks > 0) {
        LSV_TRY(make_room(s));
        LSV_TRY(visit(s, s->tasks[--s->n_tasks]));
    }
    return LSV_OK;
}

/* Named rules come first, so that a cycle is always met at the call of a name. Repetitions are
 * found by their calls, since {0} leaves behind rules that have lost their operations. */
static lsv_status search_all(search *s) {
    const lsv_program *program = s->program;
    for (uint32_t rule = 0; rule < program->n_rules; rule++)
        if (lsv_rule_is_defined(&program->rules[rule]))
            LSV_TRY(search_rule(s, rule));
    for (const lsv_op *op = program->ops; op < program->ops + program->n_ops; op++)
        if (op->kind == LSV_OP_CALL)
            LSV_TRY(search_rule(s, op->rule));
    return LSV_OK;
}

static lsv_status find_beginnings(lsv_program *program, const lsv_source *source) {
    search s = {.program = program, .source = source, .next_rank = program->n_rules};
    program->rule_by_rank =
        lsv_allocate(&program->allocator, program->n_rules + 1, sizeof(uint32_t));
    if (!program->rule_by_rank)
        return LSV_FAIL_MEMORY(source->error);
    uint32_t n_words = 0;
    for (uint32_t i = 0; i < program->n_lists; n_words += program->lists[i++].n_words)
        program->lists[i].first_tally = n_words;
    s.tallies = lsv_allocate(&program->allocator, 1,
                             n_words * sizeof *s.tallies + program->n_ops * sizeof *s.visited);
    if (!s.tallies)
        return LSV_FAIL_MEMORY(source->error);
    for (uint32_t i = 0; i < program->n_lists; i++)
        if (program->lists[i].start > 0)
            lsv_tally_start(program, &program->lists[i], s.tallies + program->lists[i].first_tally);
    s.visited = (bool *)(s.tallies + n_words);
    memset(s.visited, 0, program->n_ops * sizeof *s.visited);
    const lsv_status status = search_all(&s);
    lsv_release(&program->allocator, s.tallies);
    lsv_release(&program->allocator, s.tasks);
    return status;
}

/* One that could be empty would have to be counted without any input. */
static lsv_status check_members(const lsv_program *program, const lsv_source *source) {
    for (uint32_t i = 0; i < program->n_members; i++) {
        const lsv_list_member *member = &program->members[i];
        if (member->take > 0 && program->rules[member->rule].nullable)
            return LSV_FAIL_AT(source, member->named_at, LSV_ERROR_SYNTAX,
                               "rule %s can be empty, so it cannot be a member of a list",
                               name_of(source, &program->rules[member->rule]).text);
    }
    return LSV_OK;
}

/* A rule that only calls another would cost a frame of its own, to no effect. */
static void bypass_aliases(lsv_program *program) {
    for (lsv_op *op = program->ops; op < program->ops + program->n_ops; op++) {
        const lsv_op *start =
            op->kind == LSV_OP_CALL ? &program->ops[program->rules[op->rule].start] : NULL;
        if (start && start->kind == LSV_OP_CALL && start->next == LSV_THE_RETURN)
            op->rule = start->rule;
    }
}

/* Schemas have many long literals, each of which adds no more to a state than a short one. */
static uint32_t estimate_width(const lsv_program *program) {
    uint32_t n_calls = 0;
    for (uint32_t i = 0; program->has_forms && i < program->n_ops; i++)
        n_calls += program->ops[i].kind == LSV_OP_CALL;
    return program->has_forms ? n_calls : program->n_ops;
}

lsv_status lsv_link(lsv_builder *builder) {
    lsv_program *program = builder->program;
    const lsv_source *source = &builder->source;
    remove_jumps(program);
    LSV_TRY(lsv_build_forms(builder));
    LSV_TRY(check_names(builder));
    if (program->has_forms) {
        remove_jumps(program);
        LSV_TRY(lsv_prune(builder));
        remove_jumps(program);
    }
    if (!lsv_factor(program))
        return LSV_FAIL_MEMORY(source->error);
    remove_jumps(program);
    find_byte_classes(program);
    LSV_TRY(find_beginnings(program, source));
    LSV_TRY(check_members(program, source));
    bypass_aliases(program);
    program->width = estimate_width(program);
    return program->has_distinct ? lsv_find_openers(program, source->error) : LSV_OK;
}
