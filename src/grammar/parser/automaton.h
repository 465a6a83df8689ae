/* Makes each parse state from the one before. A parser has two automata over the same program: one
 * holds the states of its sequence, and one is its cache. */
#ifndef LSV_GRAMMAR_PARSER_AUTOMATON_H
#define LSV_GRAMMAR_PARSER_AUTOMATON_H

#include "grammar/parser/program.h"
#include "grammar/parser/worklist.h"
#include "vocab/byte_set.h"

/* The bytes that can follow a cursor, which are dear to find. It is empty if `item.op` is 0. */
typedef struct lsv_known_bytes {
    lsv_parse_item item; /* with no frame */
    uint32_t bytes[LSV_BYTE_SET_WORDS];
} lsv_known_bytes;

enum {
    LSV_N_KNOWN_BYTES = 128
};

typedef struct lsv_automaton {
    const lsv_program *program;
    lsv_worklist *list;
    lsv_store store;
    uint32_t horizon;       /* a count above this is treated as endless */
    lsv_known_bytes *known; /* a hash table that keeps the latest; may be null */
} lsv_automaton;

/* These give a state or LSV_DEAD. They fail, with no message, with LSV_ERROR_MEMORY,
 * LSV_ERROR_LIMIT or, when the store is full, LSV_ERROR_BUFFER. */
lsv_status lsv_automaton_start(lsv_automaton *automaton, lsv_ref *out);
/* If `last` is not null, it gets the end of a run of bytes from this one that all do the same. */
lsv_status lsv_automaton_read_byte(lsv_automaton *automaton, lsv_ref from, uint8_t byte,
                                   lsv_ref *out, uint8_t *last);
/* The same for some bytes, which need not leave a state behind for each. */
lsv_status lsv_automaton_read_text(lsv_automaton *automaton, lsv_ref from, const char *text,
                                   size_t length, lsv_ref *out);
/* The same for a token, less the first `trim` bytes of its text. The end leaves a state alone. */
lsv_status lsv_automaton_read_token(lsv_automaton *automaton, lsv_ref from, lsv_token token,
                                    size_t trim, lsv_ref *out);

#define LSV_NO_TEXT SIZE_MAX /* as a trim: only a token terminal may match */

/* Makes a set that holds every byte that a state can read. */
void lsv_automaton_next_bytes(const lsv_automaton *automaton, lsv_ref ref, uint32_t *bytes);

/* Copies a frame or a state from another store, where each of its frames has an `import.ref`.
 * Bit i of `left_out` leaves out the item that has i after it. */
lsv_status lsv_automaton_import(lsv_automaton *automaton, const lsv_store *store, lsv_ref ref,
                                uint32_t left_out, lsv_ref *out);

/* The state of an item in a terminal, if that terminal were the whole grammar. */
lsv_status lsv_automaton_isolate(lsv_automaton *automaton, lsv_parse_item item, lsv_ref *out);

/* The state that follows an item's terminal. */
lsv_status lsv_automaton_leave(lsv_automaton *automaton, lsv_parse_item item, lsv_ref *out);

/* A sequence's is. The cache's is right only for one token, and knows no distinct texts. */
static inline bool lsv_automaton_is_exact(const lsv_automaton *automaton) {
    return automaton->horizon == LSV_UNBOUNDED;
}

static inline const lsv_terminal *lsv_item_terminal(const lsv_program *program,
                                                    lsv_parse_item item) {
    return &program->terminals[item.op - LSV_IN_TERMINAL];
}

static inline lsv_cursor lsv_item_cursor(lsv_parse_item item) {
    return (lsv_cursor){item.min, item.max};
}

/* Items are sorted by operation, and the one that accepts comes before every reader. Those in
 * terminals come last. */
static inline bool lsv_state_is_complete(const lsv_record *state) {
    return lsv_record_items(state)[0].op == LSV_THE_ACCEPT;
}

#endif
