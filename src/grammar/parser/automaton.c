#include "grammar/parser/automaton.h"

#include "base/mask.h"
#include "grammar/parser/closure.h"
#include "grammar/parser/distinct.h"
#include "vocab/slices.h"

#include <string.h>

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

static void read_in_terminal(lsv_automaton *automaton, lsv_parse_item item, uint8_t byte) {
    const lsv_terminal *terminal = lsv_item_terminal(automaton->program, item);
    lsv_cursor cursor = lsv_item_cursor(item);
    if (!lsv_language_step(terminal->language, terminal->encoding, &cursor, byte))
        return;
    item = lsv_within_horizon(automaton, lsv_item_at_cursor(item, cursor));
    if (!terminal->is_distinct || !lsv_automaton_is_exact(automaton) ||
        lsv_distinct_read(automaton, &item, byte))
        lsv_worklist_meet(automaton->list, item);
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
            state = lsv_record_at(&automaton->store, from); /* a distinct text can move the store */
            items = lsv_record_items(state);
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
                lsv_worklist_meet(automaton->list, lsv_item_moved(items[i], edge->to));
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
    return lsv_close_items(automaton, out);
}

lsv_status lsv_automaton_read_byte(lsv_automaton *automaton, lsv_ref from, uint8_t byte,
                                   lsv_ref *out, uint8_t *last) {
    lsv_worklist_begin(automaton->list);
    const uint32_t last_by_edges = read_input(automaton, from, LSV_OP_BYTE, byte);
    if (last)
        *last = end_of_run(automaton, from, byte, last_by_edges);
    return lsv_close_items(automaton, out);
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
        LSV_TRY(lsv_close_items(automaton, out));
    }
    return LSV_OK;
}

/* Steps the token terminals of `from`, and joins the parses of `also`, which may be dead. */
static lsv_status read_id(lsv_automaton *automaton, lsv_ref from, lsv_token token, lsv_ref also,
                          lsv_ref *out) {
    lsv_worklist_begin(automaton->list);
    read_input(automaton, from, LSV_OP_TOKEN, (uint32_t)token);
    if (automaton->list->n_met == 0) {
        *out = also;
        return automaton->list->status;
    }
    if (also != LSV_DEAD)
        lsv_meet_all(automaton, also);
    return lsv_close_items(automaton, out);
}

lsv_status lsv_automaton_read_token(lsv_automaton *automaton, lsv_ref from, lsv_token token,
                                    size_t trim, lsv_ref *out) {
    const lsv_vocab *vocab = automaton->program->vocab;
    const char *text = lsv_vocab_piece(vocab, token, NULL);
    const size_t length = strlen(text);
    const bool is_eog = lsv_vocab_is_eog(vocab, token);
    *out = from;
    if (is_eog ? !lsv_state_is_complete(lsv_record_at(&automaton->store, from))
               : length == 0 || trim == LSV_NO_TEXT)
        *out = LSV_DEAD;
    if (is_eog || length == 0)
        return LSV_OK;

    if (trim < length)
        LSV_TRY(lsv_automaton_read_text(automaton, from, text + trim, length - trim, out));
    if (!lsv_mask_has(lsv_vocab_slices(vocab)->whole, token))
        return LSV_OK;
    return read_id(automaton, from, token, *out, out);
}

/* The copy has no distinct texts. */
static lsv_status import_tally(lsv_automaton *automaton, const lsv_store *store,
                               const lsv_record *tally, lsv_ref *out) {
    const lsv_ref callers = lsv_record_at(store, lsv_record_items(tally)->frame)->import.ref;
    const lsv_parse_item back = {LSV_THE_RETURN, callers, 0, 0};
    return lsv_store_keep(&automaton->store,
                          lsv_key_of_tally(&back, tally->words, lsv_record_n_words(tally)), out);
}

lsv_status lsv_automaton_import(lsv_automaton *automaton, const lsv_store *store, lsv_ref ref,
                                uint32_t left_out, lsv_ref *out) {
    const lsv_record *record = lsv_record_at(store, ref);
    if (record->kind == LSV_RECORD_TALLY)
        return import_tally(automaton, store, record, out);
    lsv_worklist_begin(automaton->list);
    for (uint32_t i = 0; i < record->n_items; i++) {
        const uint32_t n_after = record->n_items - 1 - i;
        if (n_after < 32 && left_out >> n_after & 1)
            continue;
        lsv_parse_item item = lsv_record_items(record)[i];
        if (item.frame != LSV_NO_REF)
            item.frame = lsv_record_at(store, item.frame)->import.ref;
        lsv_worklist_queue(automaton->list, LSV_READERS, lsv_within_horizon(automaton, item));
    }
    *out = LSV_DEAD;
    return automaton->list->n_queued > 0 ? lsv_take_record(automaton, record->kind, out)
                                         : automaton->list->status;
}

lsv_status lsv_automaton_isolate(lsv_automaton *automaton, lsv_parse_item item, lsv_ref *out) {
    lsv_worklist_begin(automaton->list);
    lsv_worklist_queue(automaton->list, LSV_READERS, (lsv_parse_item){.op = LSV_THE_ACCEPT});
    LSV_TRY(lsv_take_record(automaton, LSV_RECORD_FRAME, &item.frame));
    item.op = LSV_IN_TERMINAL + lsv_item_terminal(automaton->program, item)->plain;
    lsv_worklist_meet(automaton->list, lsv_within_horizon(automaton, item));
    return lsv_close_items(automaton, out);
}

lsv_status lsv_automaton_leave(lsv_automaton *automaton, lsv_parse_item item, lsv_ref *out) {
    lsv_worklist_begin(automaton->list);
    lsv_leave_terminal(automaton, item);
    return lsv_close_items(automaton, out);
}
