/* Follows a language byte by byte. The bytes so far of a character narrow it down to a block, and
 * a byte is taken if some character of the block leads to a state that can finish. */
#include "grammar/pattern/cursor.h"

static uint32_t last_of(lsv_partial p) {
    const struct lsv_block *block = &lsv_blocks[p.phase];
    return block->last ? block->last : p.first + (UINT32_C(1) << block->bits) - 1;
}

static bool can_finish_block(const lsv_language *language, const lsv_dfa_edge *edge, lsv_partial p,
                             uint32_t count) {
    for (const uint32_t last = last_of(p);; edge++) {
        const bool is_skipped =
            p.phase == LSV_ESCAPE_UD && edge->first >= 0xE000 && lsv_edge_last(edge) < 0x10000;
        if (!is_skipped && lsv_can_finish(language, edge->to, count))
            return true;
        if (lsv_edge_last(edge) >= last)
            return false;
    }
}

bool lsv_language_step(const lsv_language *language, lsv_encoding encoding, lsv_cursor *cursor,
                       uint8_t byte) {
    const lsv_dfa *dfa = &language->dfa;
    const lsv_partial p = lsv_partial_step(lsv_cursor_partial(dfa, *cursor), encoding, byte);
    if (p.first == LSV_NEVER)
        return false;
    const uint32_t count = lsv_cursor_next_count(dfa, *cursor);
    uint32_t index = lsv_cursor_index(*cursor);
    bool is_decided = cursor->place & LSV_PLACE_DECIDED;
    if (!is_decided) {
        const lsv_dfa_edge *edge = lsv_cursor_edge(dfa, *cursor, p.first);
        if (!can_finish_block(language, edge, p, count))
            return false;
        is_decided = lsv_edge_last(edge) >= last_of(p);
        if (is_decided || lsv_blocks[p.phase].bits > 0)
            index = is_decided ? edge->to : (uint32_t)(edge + 1 - dfa->edges);
    }
    cursor->place = index << LSV_PLACE_SHIFT | (cursor->place & LSV_PLACE_UNCOUNTED) | p.phase;
    if (p.phase == LSV_BETWEEN)
        cursor->count = count;
    else if (is_decided)
        cursor->place |= LSV_PLACE_DECIDED;
    return true;
}

bool lsv_language_is_empty(const lsv_language *language) {
    return !lsv_can_finish(language, language->dfa.start, 0);
}

lsv_cursor lsv_language_start(const lsv_language *language) {
    return (lsv_cursor){language->dfa.start << LSV_PLACE_SHIFT, 0};
}

bool lsv_cursor_is_between(lsv_cursor cursor) {
    return (cursor.place & LSV_PLACE_PHASE) == LSV_BETWEEN;
}

bool lsv_language_accepts(const lsv_language *language, lsv_cursor cursor) {
    const lsv_dfa *dfa = &language->dfa;
    return lsv_cursor_is_between(cursor) &&
           (dfa->states[lsv_cursor_index(cursor)].accepts >> lsv_dfa_band(dfa, cursor.count) & 1);
}
