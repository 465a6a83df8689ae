/* Finds any of a set of phrases in a text that arrives byte by byte (Aho and Corasick's automaton).
 * It serves stop strings, banned phrases, reasoning tags and trigger words. */
#ifndef LSV_VOCAB_PHRASES_H
#define LSV_VOCAB_PHRASES_H

#include "base/bytes.h"
#include "base/text.h"

#include <string.h>

#define LSV_MAX_PHRASE 65535 /* bytes */
#define LSV_NO_PHRASE UINT32_MAX

/* A state is the longest end of the text that begins a phrase. State 0 is the empty one. */
typedef struct lsv_phrase_state {
    uint32_t first_child;
    uint32_t shorter; /* the next longest end that begins a phrase */
    uint32_t match;   /* the longest phrase that ends here, the first of equals, or LSV_NO_PHRASE */
    uint32_t low;     /* the phrases that begin with it are sorted[low] to sorted[high - 1] */
    uint32_t high;
    uint16_t depth; /* its length */
    uint16_t n_children;
} lsv_phrase_state;

/* It never changes, and is one allocation, which lsv_release frees. */
typedef struct lsv_phrases {
    bool ignores_case; /* of ASCII */
    uint32_t count;
    uint32_t longest;
    uint32_t n_states;
    lsv_phrase_state *states;
    uint32_t *starts; /* count + 1 offsets into the text */
    uint32_t *sorted;
    uint8_t *last_bytes; /* by state */
    char *text;          /* each phrase as it was given, and a NUL */
    uint32_t first_states[256];
} lsv_phrases;

/* Each text has from 1 to LSV_MAX_PHRASE bytes, and all have under 2^26. Null if out of memory. */
lsv_phrases *lsv_phrases_new(const lsv_text *texts, size_t count, bool ignores_case,
                             const lsv_allocator *allocator);
lsv_phrases *lsv_phrases_clone(const lsv_phrases *phrases, const lsv_allocator *allocator);
bool lsv_phrases_equal(const lsv_phrases *a, const lsv_phrases *b);

static inline lsv_text lsv_phrase_at(const lsv_phrases *phrases, uint32_t index) {
    const uint32_t start = phrases->starts[index];
    return (lsv_text){phrases->text + start, phrases->starts[index + 1] - start - 1};
}

static inline size_t lsv_phrases_depth(const lsv_phrases *phrases, uint32_t state) {
    return phrases->states[state].depth;
}

/* The state that is one byte longer, or 0 if no phrase goes on that way. */
static inline uint32_t lsv_phrases_child(const lsv_phrases *phrases, uint32_t state, char byte) {
    const uint8_t wanted = (uint8_t)(phrases->ignores_case ? lsv_lower_ascii(byte) : byte);
    if (state == 0)
        return phrases->first_states[wanted];
    const lsv_phrase_state *from = &phrases->states[state];
    for (uint32_t child = from->first_child, end = child + from->n_children; child < end; child++)
        if (phrases->last_bytes[child] == wanted)
            return child;
    return 0;
}

static inline uint32_t lsv_phrases_next(const lsv_phrases *phrases, uint32_t state, char byte) {
    uint32_t child;
    while ((child = lsv_phrases_child(phrases, state, byte)) == 0 && state != 0)
        state = phrases->states[state].shorter;
    return child;
}

/* The state after a text, whatever phrases it holds. */
static inline uint32_t lsv_phrases_after(const lsv_phrases *phrases, uint32_t state,
                                         lsv_text text) {
    for (size_t i = 0; i < text.length; i++)
        state = lsv_phrases_next(phrases, state, text.bytes[i]);
    return state;
}

/* Moves *state over the text until a phrase ends, and returns that phrase or LSV_NO_PHRASE.
 * *text becomes what is still unread. */
uint32_t lsv_phrases_find(const lsv_phrases *phrases, uint32_t *state, lsv_text *text);

/* ---- Saved state ---- */

void lsv_phrases_save(const lsv_phrases *phrases, lsv_writer *writer);

/* A state is saved as the first bytes of a phrase, so that the format does not depend on how states
 * are numbered. One that no phrase has sets `overrun`. */
void lsv_phrases_save_state(const lsv_phrases *phrases, uint32_t state, lsv_writer *writer);
uint32_t lsv_phrases_load_state(const lsv_phrases *phrases, lsv_reader *reader);

#endif
