/* What can follow a cursor, found for many bytes or counts at once, as masks need it. */
#include "grammar/pattern/cursor.h"
#include "vocab/byte_set.h"

/* The bytes after which UTF-8's rules change, and then those for JSON's. */
static const uint8_t utf8_ends[] = {0x7F, 0x8F, 0x9F, 0xBF, 0xC1, 0xDF, 0xE0,
                                    0xEC, 0xED, 0xEF, 0xF0, 0xF3, 0xF4, 0xFF};
static const uint8_t json_ends[] = {0x1F, '!', '"', '[', '\\', 0xFF};

/* The bytes that can come inside an escape, and each that is just before one. */
static const uint8_t escape_ends[] = "!\"./0123456789@ABCDEF[\\`abcdefmnqrstu\xFF";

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
    const lsv_partial before = lsv_cursor_partial(dfa, cursor);
    if (before.phase >= LSV_BACKSLASH)
        return (uint8_t)end_among(escape_ends, byte);
    uint32_t end = end_among(utf8_ends, byte);
    if (before.phase == LSV_BETWEEN && encoding == LSV_ENCODING_JSON)
        end = lesser(end, end_among(json_ends, byte));
    const lsv_partial p = lsv_partial_step(before, encoding, byte);
    if (p.first == LSV_NEVER || (cursor.place & LSV_PLACE_DECIDED) || end == byte)
        return (uint8_t)end;
    /* The next bytes give the next blocks, and the edge may hold several of those whole. */
    const uint32_t last =
        lesser(lsv_edge_last(lsv_cursor_edge(dfa, cursor, p.first)), LSV_LAST_CODE_POINT);
    const uint32_t n_blocks = (last + 1 - p.first) >> lsv_blocks[p.phase].bits;
    return (uint8_t)(n_blocks > 0 ? lesser(end, byte + n_blocks - 1) : byte);
}

static uint32_t lead_of(uint32_t code) {
    const size_t n = lsv_utf8_length(code);
    return n == 1 ? code : (0xFF00U >> n & 0xFF) | code >> 6 * (n - 1);
}

/* Later characters have later lead bytes, so those of an edge are a range. */
static void add_leads(const lsv_language *language, lsv_encoding encoding, lsv_cursor cursor,
                      uint32_t bytes[8]) {
    static const uint32_t leads[2][LSV_BYTE_SET_WORDS] = {
        [LSV_ENCODING_UTF8] = {~0U, ~0U, ~0U, ~0U, 0, 0, ~3U, ~0U},
        [LSV_ENCODING_JSON] = {0, ~(1U << '"' % 32), ~0U, ~0U, 0, 0, ~3U, ~0U},
    };
    const lsv_dfa *dfa = &language->dfa;
    const lsv_dfa_edge *end = lsv_dfa_edges(dfa, lsv_cursor_index(cursor) + 1);
    const uint32_t count = lsv_cursor_next_count(dfa, cursor);
    uint32_t own[LSV_BYTE_SET_WORDS] = {0};
    for (const lsv_dfa_edge *edge = lsv_dfa_edges(dfa, lsv_cursor_index(cursor)); edge < end;
         edge++) {
        if (!lsv_can_finish(language, edge->to, count))
            continue;
        lsv_byte_set_add(own, lead_of(edge->first),
                         lead_of(lesser(lsv_edge_last(edge), LSV_LAST_CODE_POINT)));
        if (encoding == LSV_ENCODING_JSON)
            lsv_byte_set_add(own, '\\', '\\');
    }
    for (int i = 0; i < LSV_BYTE_SET_WORDS; i++)
        bytes[i] |= own[i] & leads[encoding][i];
}

void lsv_language_next_bytes(const lsv_language *language, lsv_encoding encoding, lsv_cursor cursor,
                             uint32_t bytes[8]) {
    if (lsv_cursor_is_between(cursor)) {
        add_leads(language, encoding, cursor, bytes);
        return;
    }
    const bool is_escape = (cursor.place & LSV_PLACE_PHASE) >= LSV_BACKSLASH;
    for (uint32_t byte = is_escape ? '"' : 0x80, end; byte <= (is_escape ? 'u' : 0xBFU);
         byte = end + 1) {
        lsv_cursor next = cursor;
        end = lsv_language_run_end(language, encoding, cursor, (uint8_t)byte);
        if (lsv_language_step(language, encoding, &next, (uint8_t)byte))
            lsv_byte_set_add(bytes, byte, end);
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
        for (size_t i = 0; escape_ends[i] < 0xFF; i++)
            starts[escape_ends[i] + 1] = true;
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
    return (lsv_cursor){cursor.place | LSV_PLACE_UNCOUNTED, band > 0 ? dfa->cuts[band - 1] : 0};
}

static bool is_sink(const lsv_dfa *dfa, uint32_t state) {
    const lsv_dfa_edge *edge = lsv_dfa_edges(dfa, state);
    return edge->to == state && edge[1].first == 0;
}

bool lsv_language_takes_any(const lsv_language *language, lsv_cursor cursor, uint32_t *n) {
    const lsv_dfa *dfa = &language->dfa;
    const uint32_t state = lsv_cursor_index(cursor);
    if (!lsv_cursor_is_between(cursor) || language->to_stuck[state] != LSV_NEVER)
        return false;
    /* Whatever follows can be finished in the last band, if there is room. */
    const lsv_length_band *band = dfa->n_cuts > 0 ? &language->bands[language->n_bands - 1] : NULL;
    *n = UINT32_MAX;
    if (!band || band->last == LSV_NEVER ||
        ((cursor.place & LSV_PLACE_UNCOUNTED) && cursor.count >= band->first))
        return true;
    if (!(cursor.place & LSV_PLACE_UNCOUNTED))
        *n = band->last - cursor.count;
    return is_sink(dfa, state);
}

bool lsv_language_accepts_any(const lsv_language *language, lsv_cursor cursor) {
    const lsv_dfa *dfa = &language->dfa;
    if (!lsv_language_accepts(language, cursor) || !is_sink(dfa, lsv_cursor_index(cursor)))
        return false;
    /* The bands from here on in which it accepts must have no gap. */
    const uint32_t bands =
        dfa->states[lsv_cursor_index(cursor)].accepts >> lsv_dfa_band(dfa, cursor.count);
    return (bands & (bands + 1)) == 0;
}
