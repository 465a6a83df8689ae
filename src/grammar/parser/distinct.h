/* The texts of a list's distinct members. Only a sequence's own automaton knows them. The cache's
 * takes them for new, and its masks are then put right by lsv_cache_bar_repeats.
 *
 * A text is a chain of records, one for each character, so equal texts are one record. The item of
 * a tally has the text being read as its `min`, and the list of used texts as its `max`.
 * A failure is left in the worklist's status. */
#ifndef LSV_GRAMMAR_PARSER_DISTINCT_H
#define LSV_GRAMMAR_PARSER_DISTINCT_H

#include "grammar/parser/automaton.h"

/* Adds a byte to the text of an item that has just read it. False if every text that starts so has
 * been used. */
bool lsv_distinct_read(lsv_automaton *automaton, lsv_parse_item *item, uint8_t byte);

/* Ends the item's text. False if it has been used. */
bool lsv_distinct_end(lsv_automaton *automaton, lsv_parse_item *item);

/* False if the text of each item in the state is sure to be new, however it goes on. Texts that are
 * still empty count only with `empty_too`. */
bool lsv_distinct_may_repeat(const lsv_automaton *automaton, lsv_ref state, bool empty_too);

/* Whether a text of the state can be refused only at a closing quote. */
bool lsv_distinct_needs_quote(const lsv_automaton *automaton, lsv_ref state);

#endif
