/* From the items that some input has moved to the state that they lead to. */
#ifndef LSV_GRAMMAR_PARSER_CLOSURE_H
#define LSV_GRAMMAR_PARSER_CLOSURE_H

#include "grammar/parser/automaton.h"

/* Callers queue under their callee's rank, and the items that wait for input after them all. */
#define LSV_READERS UINT32_MAX

/* The state that the items met so far lead to. */
lsv_status lsv_close_items(lsv_automaton *automaton, lsv_ref *out);

/* Makes a frame or a state from the first group in the queue. */
lsv_status lsv_take_record(lsv_automaton *automaton, lsv_record_kind kind, lsv_ref *out);

void lsv_meet_all(lsv_automaton *automaton, lsv_ref ref);

/* Meets what follows an item's terminal. */
void lsv_leave_terminal(lsv_automaton *automaton, lsv_parse_item item);

static inline lsv_parse_item lsv_item_moved(lsv_parse_item item, uint32_t op) {
    item.op = op;
    return item;
}

static inline lsv_parse_item lsv_item_at_cursor(lsv_parse_item item, lsv_cursor cursor) {
    return (lsv_parse_item){item.op, item.frame, cursor.place, cursor.count};
}

/* No token is long enough to run out a count above the horizon, so for a mask it is endless. That
 * gives the same state, and so the same cached mask, at most positions of char{0,1000}. */
static inline lsv_parse_item lsv_within_horizon(const lsv_automaton *automaton,
                                                lsv_parse_item item) {
    if (lsv_automaton_is_exact(automaton))
        return item;
    if (lsv_item_is_in_terminal(item)) {
        const lsv_language *language = lsv_item_terminal(automaton->program, item)->language;
        return lsv_item_at_cursor(
            item, lsv_language_within(language, lsv_item_cursor(item), automaton->horizon));
    }
    if (item.min > automaton->horizon)
        item.min = LSV_UNBOUNDED;
    if (item.max > automaton->horizon)
        item.max = LSV_UNBOUNDED;
    return item;
}

#endif
