#include "grammar/parser/automaton.h"

#include "grammar/parser/tally.h"

#include <string.h>

/* Callers queue under their callee's rank, and the items that wait for input after them all. */
#define READERS UINT32_MAX

static lsv_parse_item moved(lsv_parse_item item, uint32_t op) {
    item.op = op;
    return item;
}

static lsv_parse_item at_cursor(lsv_parse_item item, lsv_cursor cursor) {
    return (lsv_parse_item){item.op, item.frame, cursor.place, cursor.count};
}

/* No token is long enough to run out a count above the horizon, so for a mask it is endless. That
 * gives the same state, and so the same cached mask, at most positions of char{0,1000}. */
static lsv_parse_item within_horizon(const lsv_automaton *automaton, lsv_parse_item item) {
    if (automaton->horizon == LSV_UNBOUNDED)
        return item;
    if (lsv_item_is_in_terminal(item))
        return at_cursor(item,
                         lsv_language_within(lsv_item_terminal(automaton->program, item)->language,
                                             lsv_item_cursor(item), automaton->horizon));
    if (item.min > automaton->horizon)
        item.min = LSV_UNBOUNDED;
    if (item.max > automaton->horizon)
        item.max = LSV_UNBOUNDED;
    return item;
}

static uint32_t one_fewer(uint32_t count) {
    return count == 0 || count == LSV_UNBOUNDED ? count : count - 1;
}

static void add_terminal_bytes(const lsv_automaton *automaton, lsv_parse_item item,
                               uint32_t *bytes) {
    const lsv_terminal *terminal = lsv_item_terminal(automaton->program, item);
    const uint32_t hash = (item.op * 61 + item.min) * UINT32_C(0x9e3779b9) >> 16;
    lsv_known_bytes unkept = {0};
    lsv_known_bytes *known =
        automaton->known ? &automaton->known[(hash + item.max) % LSV_N_KNOWN_BYTES] : &unkept;
    item.frame = LSV_NO_REF;
    if (memcmp(&known->item, &item, sizeof item) != 0) {
        *known = (lsv_known_bytes){.item = item};
        lsv_language_next_bytes(terminal->language, terminal->encoding, lsv_item_cursor(item),
                                known->bytes);
    }
    for (int i = 0; i < LSV_BYTE_SET_WORDS; i++)
        bytes[i] |= known->bytes[i];
}

void lsv_automaton_next_bytes(const lsv_automaton *automaton, lsv_ref ref, uint32_t *bytes) {
    const lsv_program *program = automaton->program;
    const lsv_record *state = lsv_record_at(&automaton->store, ref);
    memset(bytes, 0, LSV_BYTE_SET_WORDS * sizeof *bytes);
    const lsv_parse_item *items = lsv_record_items(state);
    for (uint32_t i = 0; i < state->n_items; i++) {
        if (lsv_item_is_in_terminal(items[i])) {
            add_terminal_bytes(automaton, items[i], bytes);
            continue;
        }
        const lsv_op *op = &program->ops[items[i].op];
        for (uint32_t j = 0; op->kind == LSV_OP_BYTE && j < op->n_edges; j++) {
            const lsv_byte_edge *edge = &program->edges[op->first_edge + j];
            lsv_byte_set_add(bytes, edge->low, edge->high);
            automaton->list->work++;
        }
    }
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

/* Makes a frame or a state from the first group in the queue. */
static lsv_status take_record(lsv_automaton *automaton, lsv_record_kind kind, lsv_ref *out) {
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

static void meet_all(lsv_automaton *automaton, lsv_ref ref) {
    const lsv_record *record = lsv_record_at(&automaton->store, ref);
    for (uint32_t i = 0; i < record->n_items; i++)
        lsv_worklist_meet(automaton->list, lsv_record_items(record)[i]);
}

static void call(lsv_automaton *automaton, lsv_parse_item item, const lsv_op *op) {
    const lsv_rule *callee = &automaton->program->rules[op->rule];
    if (callee->nullable)
        lsv_worklist_meet(automaton->list, moved(item, op->next));
    if (op->next != LSV_THE_RETURN) {
        lsv_worklist_queue(automaton->list, callee->rank, moved(item, op->next));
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
    item = at_cursor(moved(item, LSV_IN_TERMINAL + op->form), start);
    lsv_worklist_meet(automaton->list, within_horizon(automaton, item));
}

static void wait_in_terminal(lsv_automaton *automaton, lsv_parse_item item) {
    const lsv_terminal *terminal = lsv_item_terminal(automaton->program, item);
    lsv_worklist_queue(automaton->list, READERS, item);
    if (lsv_language_accepts(terminal->language, lsv_item_cursor(item)))
        lsv_worklist_meet(automaton->list, (lsv_parse_item){LSV_THE_RETURN, item.frame, 0, 0});
}

static lsv_status keep_tally(lsv_store *store, lsv_ref callers, const uint32_t *words,
                             size_t n_words, lsv_ref *out) {
    const lsv_parse_item back = {LSV_THE_RETURN, callers, 0, 0};
    const lsv_record_key key = lsv_key_of_tally(&back, words, n_words);
    *out = lsv_store_find(store, key);
    return *out != LSV_NO_REF ? LSV_OK : lsv_store_add(store, key, n_words, out);
}

/* Starts a list, or takes one of its members. */
static void count_members(lsv_automaton *automaton, lsv_parse_item item, const lsv_op *op) {
    const lsv_program *program = automaton->program;
    const lsv_list *counted = &program->lists[op->form];
    lsv_worklist *list = automaton->list;
    if (op->kind == LSV_OP_LIST) {
        lsv_tally_start(program, counted, list->tally);
    } else {
        const lsv_record *before = lsv_record_at(&automaton->store, item.frame);
        memcpy(list->tally, before->words, counted->n_words * sizeof *list->tally);
        lsv_tally_take(program, counted, &program->members[op->member], list->tally);
        item.frame = lsv_record_items(before)->frame;
    }
    list->work += counted->n_members;
    list->status =
        keep_tally(&automaton->store, item.frame, list->tally, counted->n_words, &item.frame);
    lsv_worklist_meet(list, moved(item, op->next));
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
            lsv_worklist_meet(list, moved(item, op->next));
            lsv_worklist_meet(list, moved(item, op->other));
            break;
        case LSV_OP_CALL:
            call(automaton, item, op);
            break;
        case LSV_OP_REPEAT:
            repeat(automaton, item, op);
            break;
        case LSV_OP_RETURN:
            if (may_return)
                meet_all(automaton, item.frame);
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
                lsv_worklist_meet(list, moved(item, op->next));
            break;
        default:
            lsv_worklist_queue(list, READERS, item);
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
    while (list->status == LSV_OK && list->queue[0].group != READERS) {
        const lsv_rule *rule = &program->rules[program->rule_by_rank[list->queue[0].group]];
        lsv_parse_item entry = {rule->start, LSV_NO_REF, rule->min, rule->max};
        LSV_TRY(take_record(automaton, LSV_RECORD_FRAME, &entry.frame));
        const size_t first = list->n_met;
        lsv_worklist_meet(list, within_horizon(automaton, entry));
        follow(automaton, first, false);
    }
    return take_record(automaton, LSV_RECORD_STATE, out);
}

/* The state that the items met so far lead to. Many bytes and many states lead to the same few
 * items, so the answer is kept. */
static lsv_status finish(lsv_automaton *automaton, lsv_ref *out) {
    lsv_worklist *list = automaton->list;
    lsv_store *store = &automaton->store;
    LSV_TRY(list->status);
    if (list->n_met == 0) {
        *out = LSV_DEAD;
        return LSV_OK;
    }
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

static void read_in_terminal(lsv_automaton *automaton, lsv_parse_item item, uint8_t byte) {
    const lsv_terminal *terminal = lsv_item_terminal(automaton->program, item);
    lsv_cursor cursor = lsv_item_cursor(item);
    if (lsv_language_step(terminal->language, terminal->encoding, &cursor, byte))
        lsv_worklist_meet(automaton->list, within_horizon(automaton, at_cursor(item, cursor)));
}

static uint32_t smaller_of(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Returns the last input from this one on that the edges cannot tell from it. */
static uint32_t read_input(lsv_automaton *automaton, lsv_ref from, lsv_op_kind kind,
                           uint32_t input) {
    const lsv_program *program = automaton->program;
    const lsv_record *state = lsv_record_at(&automaton->store, from);
    const lsv_parse_item *items = lsv_record_items(state);
    size_t work = state->n_items;
    uint32_t last = UINT32_MAX;
    for (uint32_t i = 0; i < state->n_items; i++) {
        if (lsv_item_is_in_terminal(items[i])) {
            if (kind == LSV_OP_BYTE)
                read_in_terminal(automaton, items[i], (uint8_t)input);
            continue;
        }
        const lsv_op *op = &program->ops[items[i].op];
        /* Edges are sorted by their low end. */
        for (uint32_t j = 0; op->kind == kind && j < op->n_edges; j++, work++) {
            const lsv_byte_edge *edge = &program->edges[op->first_edge + j];
            if (input < edge->low) {
                last = smaller_of(last, edge->low - 1);
                break;
            }
            if (input <= edge->high) {
                last = smaller_of(last, edge->high);
                lsv_worklist_meet(automaton->list, moved(items[i], edge->to));
            }
        }
    }
    automaton->list->work += work;
    return last;
}

/* The same for the terminals of a state, given what its edges allow. */
static uint8_t end_of_run(const lsv_automaton *automaton, lsv_ref from, uint8_t byte,
                          uint32_t last) {
    const lsv_record *state = lsv_record_at(&automaton->store, from);
    const lsv_parse_item *items = lsv_record_items(state);
    for (uint32_t i = state->n_items; i-- > 0 && lsv_item_is_in_terminal(items[i]);) {
        const lsv_terminal *terminal = lsv_item_terminal(automaton->program, items[i]);
        last = smaller_of(last, lsv_language_run_end(terminal->language, terminal->encoding,
                                                     lsv_item_cursor(items[i]), byte));
    }
    return (uint8_t)smaller_of(last, UINT8_MAX);
}

lsv_status lsv_automaton_start(lsv_automaton *automaton, lsv_ref *out) {
    lsv_worklist_begin(automaton->list);
    lsv_worklist_meet(automaton->list, (lsv_parse_item){.op = LSV_CALL_ROOT});
    return finish(automaton, out);
}

lsv_status lsv_automaton_read_byte(lsv_automaton *automaton, lsv_ref from, uint8_t byte,
                                   lsv_ref *out, uint8_t *last) {
    lsv_worklist_begin(automaton->list);
    const uint32_t last_by_edges = read_input(automaton, from, LSV_OP_BYTE, byte);
    if (last)
        *last = end_of_run(automaton, from, byte, last_by_edges);
    return finish(automaton, out);
}

/* Only a quote can follow a string's terminal, so until one comes the state need not be made. */
static bool is_in_string(const lsv_automaton *automaton) {
    const lsv_worklist *list = automaton->list;
    return list->n_met == 1 && lsv_item_is_in_terminal(list->met[0]) &&
           lsv_item_terminal(automaton->program, list->met[0])->encoding == LSV_ENCODING_JSON;
}

lsv_status lsv_automaton_read_text(lsv_automaton *automaton, lsv_ref from, const char *text,
                                   size_t length, lsv_ref *out) {
    lsv_worklist *list = automaton->list;
    *out = from;
    for (size_t i = 0; i < length && *out != LSV_DEAD;) {
        lsv_worklist_begin(list);
        read_input(automaton, *out, LSV_OP_BYTE, (uint8_t)text[i++]);
        while (i < length && text[i] != '"' && is_in_string(automaton)) {
            const lsv_parse_item item = list->met[0];
            lsv_worklist_begin(list);
            read_in_terminal(automaton, item, (uint8_t)text[i++]);
        }
        LSV_TRY(finish(automaton, out));
    }
    return LSV_OK;
}

lsv_status lsv_automaton_read_token(lsv_automaton *automaton, lsv_ref from, lsv_token token,
                                    lsv_ref also, lsv_ref *out) {
    lsv_worklist_begin(automaton->list);
    read_input(automaton, from, LSV_OP_TOKEN, (uint32_t)token);
    if (automaton->list->n_met == 0) {
        *out = also;
        return automaton->list->status;
    }
    if (also != LSV_DEAD)
        meet_all(automaton, also);
    return finish(automaton, out);
}

lsv_status lsv_automaton_import(lsv_automaton *automaton, const lsv_store *store, lsv_ref ref,
                                uint32_t left_out, lsv_ref *out) {
    const lsv_record *record = lsv_record_at(store, ref);
    if (record->kind == LSV_RECORD_TALLY)
        return keep_tally(&automaton->store,
                          lsv_record_at(store, lsv_record_items(record)->frame)->import.ref,
                          record->words, lsv_record_n_words(record), out);
    lsv_worklist_begin(automaton->list);
    for (uint32_t i = 0; i < record->n_items; i++) {
        const uint32_t n_after = record->n_items - 1 - i;
        if (n_after < 32 && left_out >> n_after & 1)
            continue;
        lsv_parse_item item = lsv_record_items(record)[i];
        if (item.frame != LSV_NO_REF)
            item.frame = lsv_record_at(store, item.frame)->import.ref;
        lsv_worklist_queue(automaton->list, READERS, within_horizon(automaton, item));
    }
    *out = LSV_DEAD;
    return automaton->list->n_queued > 0 ? take_record(automaton, record->kind, out)
                                         : automaton->list->status;
}

lsv_status lsv_automaton_isolate(lsv_automaton *automaton, lsv_parse_item item, lsv_ref *out) {
    lsv_worklist_begin(automaton->list);
    lsv_worklist_queue(automaton->list, READERS, (lsv_parse_item){.op = LSV_THE_ACCEPT});
    LSV_TRY(take_record(automaton, LSV_RECORD_FRAME, &item.frame));
    lsv_worklist_meet(automaton->list, within_horizon(automaton, item));
    return finish(automaton, out);
}

lsv_status lsv_automaton_return(lsv_automaton *automaton, lsv_ref frame, lsv_ref *out) {
    lsv_worklist_begin(automaton->list);
    lsv_worklist_meet(automaton->list, (lsv_parse_item){LSV_THE_RETURN, frame, 0, 0});
    return finish(automaton, out);
}
