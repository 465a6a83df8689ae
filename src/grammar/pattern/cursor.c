/* Follows a language byte by byte. The bytes so far of a character narrow it down to a block, and
 * a byte is taken if some character of the block leads to a state that can finish. */
#include "base/mask.h"
#include "grammar/pattern/lengths.h"
#include "grammar/pattern/partial.h"

/* A place is an index, two flags and a phase. The index is the state; but inside a block that has
 * `bits` it is the first edge that starts within the block, which tells the block too. */
enum {
    PHASE = 31,
    DECIDED = 32,   /* the whole block leads to one state, which is the index */
    UNCOUNTED = 64, /* the count stands still */
    INDEX_SHIFT = 7
};

_Static_assert(LSV_MAX_LANGUAGE_BYTES / sizeof(lsv_dfa_edge) <= UINT32_MAX >> INDEX_SHIFT,
               "a place can hold any edge");

static uint32_t index_of(lsv_cursor cursor) {
    return cursor.place >> INDEX_SHIFT;
}

static bool is_at_edge(lsv_cursor cursor) {
    return !(cursor.place & DECIDED) && lsv_blocks[cursor.place & PHASE].bits > 0;
}

static lsv_partial partial_of(const lsv_dfa *dfa, lsv_cursor cursor) {
    lsv_partial p = lsv_partial_at((lsv_char_phase)(cursor.place & PHASE));
    if (is_at_edge(cursor)) {
        const uint32_t inside = dfa->edges[index_of(cursor)].first;
        p.first = inside - ((inside - p.first) & ((UINT32_C(1) << lsv_blocks[p.phase].bits) - 1));
    }
    return p;
}

static uint32_t last_of(lsv_partial p) {
    const struct lsv_block *block = &lsv_blocks[p.phase];
    return block->last ? block->last : p.first + (UINT32_C(1) << block->bits) - 1;
}

/* After a state's last edge comes one that starts at 0, so this wraps round to the greatest. */
static uint32_t last_of_edge(const lsv_dfa_edge *edge) {
    return edge[1].first - 1;
}

/* The edge that takes a character of the cursor's block, which is not decided. */
static const lsv_dfa_edge *edge_for(const lsv_dfa *dfa, lsv_cursor cursor, uint32_t code) {
    if (!is_at_edge(cursor))
        return lsv_dfa_find(dfa, index_of(cursor), code);
    const lsv_dfa_edge *edge = &dfa->edges[index_of(cursor) - 1];
    while (last_of_edge(edge) < code)
        edge++;
    return edge;
}

/* Past the last cut, all counts are alike. */
static uint32_t next_count(const lsv_dfa *dfa, lsv_cursor cursor) {
    return cursor.count + (dfa->n_cuts > 0 && !(cursor.place & UNCOUNTED) &&
                           cursor.count < dfa->cuts[dfa->n_cuts - 1]);
}

static bool can_finish_block(const lsv_language *language, const lsv_dfa_edge *edge, lsv_partial p,
                             uint32_t count) {
    for (const uint32_t last = last_of(p);; edge++) {
        const bool is_skipped =
            p.phase == LSV_ESCAPE_UD && edge->first >= 0xE000 && last_of_edge(edge) < 0x10000;
        if (!is_skipped && lsv_can_finish(language, edge->to, count))
            return true;
        if (last_of_edge(edge) >= last)
            return false;
    }
}

bool lsv_language_step(const lsv_language *language, lsv_encoding encoding, lsv_cursor *cursor,
                       uint8_t byte) {
    const lsv_dfa *dfa = &language->dfa;
    const lsv_partial p = lsv_partial_step(partial_of(dfa, *cursor), encoding, byte);
    if (p.first == LSV_NEVER)
        return false;
    const uint32_t count = next_count(dfa, *cursor);
    uint32_t index = index_of(*cursor);
    bool is_decided = cursor->place & DECIDED;
    if (!is_decided) {
        const lsv_dfa_edge *edge = edge_for(dfa, *cursor, p.first);
        if (!can_finish_block(language, edge, p, count))
            return false;
        is_decided = last_of_edge(edge) >= last_of(p);
        if (is_decided || lsv_blocks[p.phase].bits > 0)
            index = is_decided ? edge->to : (uint32_t)(edge + 1 - dfa->edges);
    }
    cursor->place = index << INDEX_SHIFT | (cursor->place & UNCOUNTED) | p.phase;
    if (p.phase == LSV_BETWEEN)
        cursor->count = count;
    else if (is_decided)
        cursor->place |= DECIDED;
    return true;
}

bool lsv_language_is_empty(const lsv_language *language) {
    return !lsv_can_finish(language, language->dfa.start, 0);
}

lsv_cursor lsv_language_start(const lsv_language *language) {
    return (lsv_cursor){language->dfa.start << INDEX_SHIFT, 0};
}

bool lsv_cursor_is_between(lsv_cursor cursor) {
    return (cursor.place & PHASE) == LSV_BETWEEN;
}

bool lsv_language_accepts(const lsv_language *language, lsv_cursor cursor) {
    const lsv_dfa *dfa = &language->dfa;
    return lsv_cursor_is_between(cursor) &&
           (dfa->states[index_of(cursor)].accepts >> lsv_dfa_band(dfa, cursor.count) & 1);
}

/* ---- Help for masks ---- */

/* The bytes after which UTF-8's rules change, and then those for JSON's. */
static const uint8_t utf8_ends[] = {0x7F, 0x8F, 0x9F, 0xBF, 0xC1, 0xDF, 0xE0,
                                    0xEC, 0xED, 0xEF, 0xF0, 0xF3, 0xF4, 0xFF};
static const uint8_t json_ends[] = {0x1F, '!', '"', '[', '\\', 0xFF};

static uint32_t end_among(const uint8_t *ends, uint8_t byte) {
    while (*ends < byte)
        ends++;
    return *ends;
}

static uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

uint8_t lsv_language_run_end(const lsv_language *language, lsv_encoding encoding, lsv_cursor cursor,
                             uint8_t byte) {
    const lsv_dfa *dfa = &language->dfa;
    const lsv_partial before = partial_of(dfa, cursor);
    if (before.phase >= LSV_BACKSLASH)
        return byte < '"' ? '!' : byte > 'u' ? 0xFF : byte;
    uint32_t end = end_among(utf8_ends, byte);
    if (before.phase == LSV_BETWEEN && encoding == LSV_ENCODING_JSON)
        end = lesser(end, end_among(json_ends, byte));
    const lsv_partial p = lsv_partial_step(before, encoding, byte);
    if (p.first == LSV_NEVER || (cursor.place & DECIDED) || end == byte)
        return (uint8_t)end;
    /* The next bytes give the next blocks, and the edge may hold several of those whole. */
    const uint32_t last = lesser(last_of_edge(edge_for(dfa, cursor, p.first)), LSV_LAST_CODE_POINT);
    const uint32_t n_blocks = (last + 1 - p.first) >> lsv_blocks[p.phase].bits;
    return (uint8_t)(n_blocks > 0 ? lesser(end, byte + n_blocks - 1) : byte);
}

void lsv_language_next_bytes(const lsv_language *language, lsv_encoding encoding, lsv_cursor cursor,
                             uint32_t bytes[8]) {
    for (int byte = 0, end; byte < 256; byte = end + 1) {
        lsv_cursor next = cursor;
        end = lsv_language_run_end(language, encoding, cursor, (uint8_t)byte);
        if (lsv_language_step(language, encoding, &next, (uint8_t)byte))
            for (; byte <= end; byte++)
                lsv_mask_add(bytes, byte);
    }
}

/* The bytes of a character where an edge starts differ from those before, and if more follow, from
 * those after too. */
static void mark_character(uint32_t code, bool starts[256]) {
    const size_t n = lsv_utf8_length(code);
    for (size_t i = 0; i < n; i++, code >>= 6) {
        const uint32_t byte = n == 1      ? code
                              : i + 1 < n ? 0x80 | (code & 0x3F)
                                          : (0xFF00 >> n & 0xFF) | code;
        starts[byte] = true;
        starts[byte + (i > 0)] = true;
    }
}

void lsv_language_mark_classes(const lsv_language *language, lsv_encoding encoding,
                               bool starts[256]) {
    for (size_t i = 0; utf8_ends[i] < 0xFF; i++)
        starts[utf8_ends[i] + 1] = true;
    if (encoding == LSV_ENCODING_JSON) {
        starts[' '] = true;
        for (const char *byte = "\"\\/0123456789ABCDEFabcdefnrtu"; *byte; byte++)
            starts[(int)*byte] = starts[*byte + 1] = true;
    }
    for (uint32_t i = 0; i < language->dfa.n_edges; i++) {
        const uint32_t code = language->dfa.edges[i].first;
        if (code < 0x80)
            starts[code] = true;
        else
            mark_character(code, starts);
    }
}

lsv_cursor lsv_language_within(const lsv_language *language, lsv_cursor cursor, uint32_t horizon) {
    const lsv_dfa *dfa = &language->dfa;
    const uint32_t band = lsv_dfa_band(dfa, cursor.count);
    if (band == dfa->n_cuts || !lsv_lengths_are_far(language, cursor.count, horizon))
        return cursor;
    return (lsv_cursor){cursor.place | UNCOUNTED, band > 0 ? dfa->cuts[band - 1] : 0};
}

static bool is_sink(const lsv_dfa *dfa, uint32_t state) {
    const lsv_dfa_edge *edge = lsv_dfa_edges(dfa, state);
    return edge->to == state && edge[1].first == 0;
}

bool lsv_language_takes_any(const lsv_language *language, lsv_cursor cursor, uint32_t *n) {
    const lsv_dfa *dfa = &language->dfa;
    const uint32_t state = index_of(cursor);
    if (!lsv_cursor_is_between(cursor) || language->to_stuck[state] != LSV_NEVER)
        return false;
    /* Whatever follows can be finished in the last band, if there is room. */
    const lsv_length_band *band = dfa->n_cuts > 0 ? &language->bands[language->n_bands - 1] : NULL;
    *n = UINT32_MAX;
    if (!band || band->last == LSV_NEVER ||
        ((cursor.place & UNCOUNTED) && cursor.count >= band->first))
        return true;
    if (!(cursor.place & UNCOUNTED))
        *n = band->last - cursor.count;
    return is_sink(dfa, state);
}

bool lsv_language_accepts_any(const lsv_language *language, lsv_cursor cursor) {
    const lsv_dfa *dfa = &language->dfa;
    if (!lsv_language_accepts(language, cursor) || !is_sink(dfa, index_of(cursor)))
        return false;
    /* The bands from here on in which it accepts must have no gap. */
    const uint32_t bands = dfa->states[index_of(cursor)].accepts >> lsv_dfa_band(dfa, cursor.count);
    return (bands & (bands + 1)) == 0;
}
