/* A language: a finished automaton, and for which counts each of its states can still accept. */
#ifndef LSV_GRAMMAR_PATTERN_LENGTHS_H
#define LSV_GRAMMAR_PATTERN_LENGTHS_H

#include "grammar/pattern/dfa.h"

/* A band of counts in which some state accepts. */
typedef struct lsv_length_band {
    uint32_t first;
    uint32_t last;       /* LSV_NEVER if there is none */
    uint32_t *distances; /* by state, the fewest characters to one that accepts here */
    uint32_t farthest;   /* the greatest that is not LSV_NEVER */

    /* Row n is the set of states that can accept here when the count is n short of `first`. Each
     * follows from the one before, so at some point they repeat, from row `loop` on. */
    uint32_t *rows;
    uint32_t n_rows;
    uint32_t loop;
} lsv_length_band;

struct lsv_language {
    lsv_dfa dfa;
    lsv_length_band *bands; /* none if there are no cuts */
    uint32_t n_bands;
    uint32_t *to_stuck; /* by state, how far it is from one that cannot accept in the last band */
};

/* Fills in the rest from language->dfa. */
lsv_status lsv_lengths_prepare(lsv_arena *scratch, lsv_arena *kept, lsv_language *language);

bool lsv_lengths_allow(const lsv_language *language, uint32_t state, uint32_t count);

/* Whether the text can be finished from this state, after so many characters. */
static inline bool lsv_can_finish(const lsv_language *language, uint32_t state, uint32_t count) {
    return state != LSV_DFA_DEAD &&
           (language->dfa.n_cuts == 0 || lsv_lengths_allow(language, state, count));
}

/* Whether every state is the same at each count from the first of this one's band up to `horizon`
 * more than this one. */
bool lsv_lengths_are_far(const lsv_language *language, uint32_t count, uint32_t horizon);

#endif
