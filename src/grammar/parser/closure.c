#include "grammar/parser/closure.h"

#include "grammar/parser/distinct.h"
#include "grammar/parser/tally.h"

#include <string.h>

static uint32_t one_fewer(uint32_t count) {
    return count == 0 || count == LSV_UNBOUNDED ? count : count - 1;
}

/* Most bytes lead nowhere, and saying so now is cheaper than trying each. */
static void start_transitions(const lsv_automaton *automaton, lsv_ref ref) {
    const lsv_program *program = automaton->program;
    lsv_record *state = lsv_record_at(&automaton->store, ref);
    const uint32_t n_classes = program->n_classes;
    uint32_t *bytes = state->words + n_classes;
    lsv_automaton_next_bytes(automaton, ref, bytes);
    for (uint32_t i = 0; i < n_classes; i++)
        state->words[i] = LSV_DEAD;
    for (uint32_t low = 0, high = 0; (low = lsv_byte_set_seek(bytes, high, true)) < 256;) {
        high = lsv_byte_set_seek(bytes, low, false);
        for (uint32_t i = program->class_of[low], last = program->class_of[high - 1]; i <= last;
             i++)
            state->words[i] = LSV_NO_REF;
    }
}

lsv_status lsv_take_record(lsv_automaton *automaton, lsv_record_kind kind, lsv_ref *out) {
    lsv_worklist *list = automaton->list;
    lsv_store *store = &automaton->store;
    LSV_TRY(list->status);
    const lsv_record_key key = lsv_key_of(kind, list->taken, lsv_worklist_take(list));
    *out = lsv_store_find(store, key);
    if (*out != LSV_NO_REF)
        return LSV_OK;
    const size_t n_words = kind == LSV_RECORD_STATE ? store->state_words : 0;
    LSV_TRY(lsv_store_add(store, key, n_words, out));
    if (n_words > 0)
        start_transitions(automaton, *out);
    return LSV_OK;
}

void lsv_meet_all(lsv_automaton *automaton, lsv_ref ref) {
    const lsv_record *record = lsv_record_at(&automaton->store, ref);
    for (uint32_t i = 0; i < record->n_items; i++)
        lsv_worklist_meet(automaton->list, lsv_record_items(record)[i]);
}

/* Where matching goes on, past a call that ends its rule. */
static const lsv_op *past_tail_call(const lsv_program *program, uint32_t index) {
    const lsv_op *op = &program->ops[index];
    const bool is_tail_call = op->kind == LSV_OP_CALL && op->next == LSV_THE_RETURN;
    return is_tail_call ? &program->ops[program->rules[op->rule].start] : op;
}

/* Whether all that is left of a rule is any run of some bytes, such as white space. */
static bool is_closing_run(const lsv_program *program, uint32_t index) {
    const lsv_op *loop = past_tail_call(program, index);
    if (loop->kind != LSV_OP_FORK ||
        (loop->next != LSV_THE_RETURN && loop->other != LSV_THE_RETURN))
        return false;
    const lsv_op *reader = &program->ops[loop->next == LSV_THE_RETURN ? loop->other : loop->next];
    bool loops = reader->kind == LSV_OP_BYTE;
    for (uint32_t i = 0; loops && i < reader->n_edges; i++)
        loops = past_tail_call(program, program->edges[reader->first_edge + i].to) == loop;
    return loops;
}

/* Two such runs match what one does. So the run after a call adds nothing if each of the rule's
 * callers goes on with that same run. */
static bool is_absorbed(const lsv_automaton *automaton, uint32_t next, lsv_ref callers) {
    if (!is_closing_run(automaton->program, next))
        return false;
    const lsv_record *frame = lsv_record_at(&automaton->store, callers);
    for (uint32_t i = 0; i < frame->n_items; i++)
        if (lsv_record_items(frame)[i].op != next)
            return false;
    return true;
}

static void call(lsv_automaton *automaton, lsv_parse_item item, const lsv_op *op) {
    const lsv_rule *callee = &automaton->program->rules[op->rule];
    if (callee->nullable)
        lsv_worklist_meet(automaton->list, lsv_item_moved(item, op->next));
    if (op->next != LSV_THE_RETURN && !is_absorbed(automaton, op->next, item.frame)) {
        lsv_worklist_queue(automaton->list, callee->rank, lsv_item_moved(item, op->next));
        return;
    }
    /* A call that ends its rule returns straight to that rule's callers, so right recursion is a
     * loop and the stack does not grow. */
    const lsv_record *frame = lsv_record_at(&automaton->store, item.frame);
    for (uint32_t i = 0; i < frame->n_items; i++)
        lsv_worklist_queue(automaton->list, callee->rank, lsv_record_items(frame)[i]);
}

static void repeat(lsv_automaton *automaton, lsv_parse_item item, const lsv_op *op) {
    if (item.min == 0)
        lsv_worklist_meet(automaton->list, (lsv_parse_item){LSV_THE_RETURN, item.frame, 0, 0});
    if (item.max > 0)
        lsv_worklist_meet(
            automaton->list,
            (lsv_parse_item){op->next, item.frame, one_fewer(item.min), one_fewer(item.max)});
}

static void enter_terminal(lsv_automaton *automaton, lsv_parse_item item, const lsv_op *op) {
    const lsv_cursor start = lsv_language_start(automaton->program->terminals[op->form].language);
    item = lsv_item_at_cursor(lsv_item_moved(item, LSV_IN_TERMINAL + op->form), start);
    lsv_worklist_meet(automaton->list, lsv_within_horizon(automaton, item));
}

void lsv_leave_terminal(lsv_automaton *automaton, lsv_parse_item item) {
    const lsv_terminal *terminal = lsv_item_terminal(automaton->program, item);
    if (terminal->is_distinct && lsv_automaton_is_exact(automaton) &&
        !lsv_distinct_end(automaton, &item))
        return;
    lsv_worklist_meet(automaton->list, (lsv_parse_item){automaton->program->ops[terminal->op].next,
                                                        item.frame, 0, 0});
}

static void wait_in_terminal(lsv_automaton *automaton, lsv_parse_item item) {
    const lsv_terminal *terminal = lsv_item_terminal(automaton->program, item);
    lsv_worklist_queue(automaton->list, LSV_READERS, item);
    if (lsv_language_accepts(terminal->language, lsv_item_cursor(item)))
        lsv_leave_terminal(automaton, item);
}

/* Starts a list, or takes one of its members. */
static void count_members(lsv_automaton *automaton, lsv_parse_item item, const lsv_op *op) {
    const lsv_program *program = automaton->program;
    const lsv_list_form *counted = &program->lists[op->form];
    lsv_worklist *list = automaton->list;
    lsv_parse_item back = {LSV_THE_RETURN, item.frame, 0, 0};
    if (op->kind == LSV_OP_LIST) {
        lsv_tally_start(program, counted, list->tally);
    } else {
        const lsv_record *before = lsv_record_at(&automaton->store, item.frame);
        memcpy(list->tally, before->words, counted->n_words * sizeof *list->tally);
        lsv_tally_take(program, counted, &program->members[op->member], list->tally);
        back = *lsv_record_items(before);
    }
    list->work += counted->n_members;
    list->status = lsv_store_keep(
        &automaton->store, lsv_key_of_tally(&back, list->tally, counted->n_words), &item.frame);
    lsv_worklist_meet(list, lsv_item_moved(item, op->next));
}

/* Follows the items met from `first` on until each waits, for input or for a rule. Rules that were
 * just entered need not return: their callers have already gone on past those that can be empty. */
static void follow(lsv_automaton *automaton, size_t first, bool may_return) {
    lsv_worklist *list = automaton->list;
    for (size_t i = first; i < list->n_met && list->status == LSV_OK; i++) {
        const lsv_parse_item item = list->met[i];
        if (lsv_item_is_in_terminal(item)) {
            wait_in_terminal(automaton, item);
            continue;
        }
        const lsv_op *op = &automaton->program->ops[item.op];
        switch (op->kind) {
        case LSV_OP_FORK:
            lsv_worklist_meet(list, lsv_item_moved(item, op->next));
            lsv_worklist_meet(list, lsv_item_moved(item, op->other));
            break;
        case LSV_OP_CALL:
            call(automaton, item, op);
            break;
        case LSV_OP_REPEAT:
            repeat(automaton, item, op);
            break;
        case LSV_OP_RETURN:
            if (may_return)
                lsv_meet_all(automaton, item.frame);
            break;
        case LSV_OP_TERMINAL:
            enter_terminal(automaton, item, op);
            break;
        case LSV_OP_LIST:
        case LSV_OP_TAKE:
            count_members(automaton, item, op);
            break;
        case LSV_OP_GUARD:
            if (lsv_tally_is_open(lsv_record_at(&automaton->store, item.frame)->words,
                                  op->first_bit, op->end_bit))
                lsv_worklist_meet(list, lsv_item_moved(item, op->next));
            break;
        default:
            lsv_worklist_queue(list, LSV_READERS, item);
        }
    }
}

/* Rules are entered by rank, so all the callers of each are known when its frame is made. */
static lsv_status close_state(lsv_automaton *automaton, lsv_ref *out) {
    lsv_worklist *list = automaton->list;
    const lsv_program *program = automaton->program;
    follow(automaton, 0, true);
    *out = LSV_DEAD;
    if (list->n_queued == 0) /* guards have stopped every item */
        return list->status;
    while (list->status == LSV_OK && list->queue[0].group != LSV_READERS) {
        const lsv_rule *rule = &program->rules[program->rule_by_rank[list->queue[0].group]];
        lsv_parse_item entry = {rule->start, LSV_NO_REF, rule->min, rule->max};
        LSV_TRY(lsv_take_record(automaton, LSV_RECORD_FRAME, &entry.frame));
        const size_t first = list->n_met;
        lsv_worklist_meet(list, lsv_within_horizon(automaton, entry));
        follow(automaton, first, false);
    }
    return lsv_take_record(automaton, LSV_RECORD_STATE, out);
}

/* Many bytes and many states lead to the same few items, so the answer is kept. */
lsv_status lsv_close_items(lsv_automaton *automaton, lsv_ref *out) {
    lsv_worklist *list = automaton->list;
    lsv_store *store = &automaton->store;
    LSV_TRY(list->status);
    if (list->n_met == 0) {
        *out = LSV_DEAD;
        return LSV_OK;
    }
    if (automaton->program->has_distinct && lsv_automaton_is_exact(automaton))
        return close_state(automaton, out); /* so that each refusal is counted */
    lsv_record_key key = lsv_key_of(LSV_RECORD_KERNEL, list->met, list->n_met);
    lsv_ref kernel = lsv_store_find(store, key);
    if (kernel == LSV_NO_REF) {
        lsv_ref state;
        LSV_TRY(close_state(automaton, &state));
        key.items = list->met; /* the list may have moved */
        LSV_TRY(lsv_store_add(store, key, 0, &kernel));
        lsv_record_at(store, kernel)->outcome = state;
    }
    *out = lsv_record_at(store, kernel)->outcome;
    return LSV_OK;
}
