#ifndef LSV_GRAMMAR_PARSER_FORCED_TEXT_H
#define LSV_GRAMMAR_PARSER_FORCED_TEXT_H

#include "grammar/parser/automaton.h"

/* It leaves new records in the sequence's store, and fails as the automaton does. */
lsv_status lsv_find_forced_text(lsv_automaton *sequence, lsv_ref state, lsv_forced_text *forced);

#endif
