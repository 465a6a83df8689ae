/* The tokens that a lazy grammar has waited through, and the search of their text for triggers. */
#ifndef LSV_GRAMMAR_WAITING_H
#define LSV_GRAMMAR_WAITING_H

#include "grammar/grammar.h"
#include "grammar/pattern/scanner.h"

typedef struct lsv_waited_token {
    lsv_token token;
    uint32_t trim;       /* bytes at its start that are no part of the text */
    uint32_t text_end;   /* the length of the text after it */
    uint32_t word_state; /* that of the search for words, after it */
} lsv_waited_token;

typedef struct lsv_waiting {
    const lsv_grammar *grammar;
    const lsv_allocator *allocator;
    lsv_scanner *scanner; /* null if no trigger is a pattern */
    lsv_waited_token *tokens;
    size_t n;
    size_t capacity;
} lsv_waiting;

/* The arguments must outlive it. False if out of memory; it needs releasing even then. */
bool lsv_waiting_init(lsv_waiting *waiting, const lsv_grammar *grammar,
                      const lsv_allocator *allocator);
void lsv_waiting_release(lsv_waiting *waiting);

lsv_status lsv_waiting_reserve(lsv_waiting *waiting, size_t n, lsv_error *error);

/* The length of the text before the token at this index, which may be `n`. */
static inline size_t lsv_waiting_offset(const lsv_waiting *waiting, size_t index) {
    return index > 0 ? waiting->tokens[index - 1].text_end : 0;
}

static inline uint32_t lsv_waiting_word_state(const lsv_waiting *waiting) {
    return waiting->n > 0 ? waiting->tokens[waiting->n - 1].word_state : 0;
}

/* Whether any trigger is a word or a pattern. */
static inline bool lsv_waiting_reads_text(const lsv_waiting *waiting) {
    return waiting->scanner || waiting->grammar->triggers.words;
}

/* The index of the token that holds this offset of the text, or `n` past its end. */
size_t lsv_waiting_find(const lsv_waiting *waiting, size_t offset);

/* Where in the text a replay would start if this token came next, or LSV_NO_MATCH if it would fire
 * no trigger. It changes nothing, and does not allocate. */
size_t lsv_waiting_try(lsv_waiting *waiting, lsv_token token);

/* Appends a token. If it fires a trigger, *from is where in the text the replay starts, and *first
 * the index of its first token; it must then be truncated before it grows again. */
lsv_status lsv_waiting_push(lsv_waiting *waiting, lsv_token token, size_t trim, size_t *from,
                            size_t *first, lsv_error *error);

void lsv_waiting_truncate(lsv_waiting *waiting, size_t n);

/* Tokens with no text were free to come, and no grammar takes them, so a replay leaves them out. */
bool lsv_waiting_is_replayed(const lsv_waiting *waiting, lsv_token token);

/* How much of the token at this index a replay that starts at `from` leaves out. */
static inline size_t lsv_waiting_trim(const lsv_waiting *waiting, size_t index, size_t from) {
    const size_t offset = lsv_waiting_offset(waiting, index);
    return waiting->tokens[index].trim + (from > offset ? from - offset : 0);
}

/* Copying takes two calls, of which only the first can fail. Their grammars are equal. */
bool lsv_waiting_prepare_copy(lsv_waiting *to, const lsv_waiting *from);
void lsv_waiting_finish_copy(lsv_waiting *to, const lsv_waiting *from);

#endif
