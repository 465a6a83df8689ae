/* What a cursor holds. */
#ifndef LSV_GRAMMAR_PATTERN_CURSOR_H
#define LSV_GRAMMAR_PATTERN_CURSOR_H

#include "grammar/pattern/lengths.h"
#include "grammar/pattern/partial.h"

/* A place is an index, two flags and a phase. The index is the state; but inside a block that has
 * `bits` it is the first edge that starts within the block, which tells the block too. */
enum {
    LSV_PLACE_PHASE = 31,
    LSV_PLACE_DECIDED = 32,   /* the whole block leads to one state, which is the index */
    LSV_PLACE_UNCOUNTED = 64, /* the count stands still */
    LSV_PLACE_SHIFT = 7
};

_Static_assert(LSV_MAX_LANGUAGE_BYTES / sizeof(lsv_dfa_edge) <= UINT32_MAX >> LSV_PLACE_SHIFT,
               "a place can hold any edge");

static inline uint32_t lsv_cursor_index(lsv_cursor cursor) {
    return cursor.place >> LSV_PLACE_SHIFT;
}

static inline bool lsv_cursor_is_at_edge(lsv_cursor cursor) {
    return !(cursor.place & LSV_PLACE_DECIDED) &&
           lsv_blocks[cursor.place & LSV_PLACE_PHASE].bits > 0;
}

static inline lsv_partial lsv_cursor_partial(const lsv_dfa *dfa, lsv_cursor cursor) {
    lsv_partial p = lsv_partial_at((lsv_char_phase)(cursor.place & LSV_PLACE_PHASE));
    if (lsv_cursor_is_at_edge(cursor)) {
        const uint32_t inside = dfa->edges[lsv_cursor_index(cursor)].first;
        p.first = inside - ((inside - p.first) & ((UINT32_C(1) << lsv_blocks[p.phase].bits) - 1));
    }
    return p;
}

/* After a state's last edge comes one that starts at 0, so this wraps round to the greatest. */
static inline uint32_t lsv_edge_last(const lsv_dfa_edge *edge) {
    return edge[1].first - 1;
}

/* The edge that takes a character of the cursor's block, which is not decided. */
static inline const lsv_dfa_edge *lsv_cursor_edge(const lsv_dfa *dfa, lsv_cursor cursor,
                                                  uint32_t code) {
    if (!lsv_cursor_is_at_edge(cursor))
        return lsv_dfa_find(dfa, lsv_cursor_index(cursor), code);
    const lsv_dfa_edge *edge = &dfa->edges[lsv_cursor_index(cursor) - 1];
    while (lsv_edge_last(edge) < code)
        edge++;
    return edge;
}

/* Past the last cut, all counts are alike. */
static inline uint32_t lsv_cursor_next_count(const lsv_dfa *dfa, lsv_cursor cursor) {
    return cursor.count + (dfa->n_cuts > 0 && !(cursor.place & LSV_PLACE_UNCOUNTED) &&
                           cursor.count < dfa->cuts[dfa->n_cuts - 1]);
}

#endif
