/* Deterministic automata over Unicode characters, which count the characters beside their state.
 *
 * Some cuts divide the counts into bands, and a state accepts in some of the bands. So a length is
 * never written out, and yet complements, unions and intersections are of the same form. */
#ifndef LSV_GRAMMAR_PATTERN_DFA_H
#define LSV_GRAMMAR_PATTERN_DFA_H

#include "grammar/pattern/arena.h"
#include "grammar/pattern/language.h"

enum {
    LSV_DFA_DEAD = 0, /* in a finished automaton, the only state that leads to no accepting one */
    LSV_MAX_CUTS = 31
};

#define LSV_NEVER UINT32_MAX

/* It takes the characters from `first` up to the next edge's. A state's first edge starts at 0.
 * Surrogates go with U+D7FF, so every edge takes a real character. */
typedef struct lsv_dfa_edge {
    uint32_t first;
    uint32_t to;
} lsv_dfa_edge;

typedef struct lsv_dfa_state {
    uint32_t first_edge;
    uint32_t accepts; /* a bit for each band */
} lsv_dfa_state;

typedef struct lsv_dfa {
    lsv_dfa_state *states; /* and one more, where the last one's edges end */
    lsv_dfa_edge *edges;   /* in a finished automaton one more, which starts at 0 */
    uint32_t n_states;
    uint32_t n_edges;
    uint32_t start;
    uint32_t n_cuts;
    uint32_t cuts[LSV_MAX_CUTS]; /* the first count of each band but the first */
} lsv_dfa;

static inline uint32_t lsv_past_surrogates(uint32_t code) {
    return code >> 11 == 0xD800 >> 11 ? 0xE000 : code;
}

static inline const lsv_dfa_edge *lsv_dfa_edges(const lsv_dfa *dfa, uint32_t state) {
    return dfa->edges + dfa->states[state].first_edge;
}

static inline const lsv_dfa_edge *lsv_dfa_find(const lsv_dfa *dfa, uint32_t state, uint32_t code) {
    const lsv_dfa_edge *edge = lsv_dfa_edges(dfa, state);
    for (size_t n = (size_t)(lsv_dfa_edges(dfa, state + 1) - edge); n > 1; n -= n / 2)
        edge += edge[n / 2].first <= code ? n / 2 : 0;
    return edge;
}

static inline uint32_t lsv_dfa_band(const lsv_dfa *dfa, uint32_t count) {
    uint32_t band = 0;
    while (band < dfa->n_cuts && count >= dfa->cuts[band])
        band++;
    return band;
}

/* ---- Drafts: they start zeroed, and each state is followed by its edges, in order ---- */

/* Makes room for `most_edges` too. */
lsv_status lsv_dfa_add_state(lsv_arena *arena, lsv_dfa *draft, uint32_t accepts, size_t most_edges);

/* It replaces an edge that starts at the same character. */
static inline void lsv_dfa_add_edge(lsv_dfa *draft, uint32_t first, uint32_t to) {
    const uint32_t own = draft->states[draft->n_states - 1].first_edge;
    uint32_t n = draft->n_edges;
    first = lsv_past_surrogates(first);
    n -= n > own && draft->edges[n - 1].first == first;
    if (n == own || draft->edges[n - 1].to != to)
        draft->edges[n++] = (lsv_dfa_edge){first, to};
    draft->states[draft->n_states].first_edge = draft->n_edges = n;
}

/* Keeps a draft with no cuts to the texts of `min` to `max` characters. */
void lsv_dfa_limit(lsv_dfa *draft, uint32_t min, uint32_t max);

void lsv_dfa_negate(lsv_dfa *draft);

/* Whether a finished automaton has an edge that takes NUL and nothing else. */
bool lsv_dfa_has_lone_nul(const lsv_dfa *dfa);

/* Drafts it without those edges. The draft shares its states, so it can only be finished. */
lsv_status lsv_dfa_drop_lone_nuls(lsv_arena *arena, const lsv_dfa *dfa, lsv_dfa *draft);

/* Drafts the union of two finished automata, or else their intersection. */
lsv_status lsv_dfa_combine(lsv_arena *arena, const lsv_dfa *a, const lsv_dfa *b, bool either,
                           lsv_dfa *draft);

/* Finishes a draft. It keeps what the start leads to, with one state for all that accept nothing,
 * and one for all that accept everything. */
lsv_status lsv_dfa_finish(lsv_arena *scratch, lsv_arena *kept, lsv_dfa *draft);

/* ---- Going backwards ---- */

typedef struct lsv_dfa_source {
    uint32_t state;
    uint32_t next; /* or 0 */
} lsv_dfa_source;

/* For each state, a list of those that have an edge to it. */
typedef struct lsv_dfa_sources {
    uint32_t n_states;
    uint32_t *heads;
    lsv_dfa_source *links;
    uint32_t *queue;
} lsv_dfa_sources;

lsv_status lsv_dfa_reverse(lsv_arena *arena, const lsv_dfa *dfa, lsv_dfa_sources *sources);

/* `distances` holds 0 for the goals and LSV_NEVER for the rest. This fills in the fewest characters
 * that lead from each state to a goal, and gives the greatest such number. */
uint32_t lsv_dfa_measure(const lsv_dfa_sources *sources, uint32_t *distances);

/* ---- What drafts are made from ---- */

lsv_status lsv_dfa_of_pattern(lsv_arena *arena, lsv_span pattern, bool whole, bool wide,
                              lsv_dfa *draft);

/* It sorts the strings, which are UTF-8. */
lsv_status lsv_dfa_of_strings(lsv_arena *arena, lsv_strings_use use, lsv_span *strings, size_t n,
                              lsv_dfa *draft);

/* The numbers that pass the test or, with `failing`, those that fail it. */
lsv_status lsv_dfa_of_numbers(lsv_arena *arena, lsv_number_test test, lsv_span value, bool failing,
                              lsv_dfa *draft);

/* Whether lsv_dfa_of_numbers can take the value. */
lsv_status lsv_check_number_test(lsv_number_test test, lsv_span value, lsv_error *error);

#endif
