#include "fixture.h"

#include "base/utf8.h"

void open_owner(owner *o) {
    test_allocator_init(&o->allocator);
    assert_ok(lsv_languages_new(&o->allocator.base, (lsv_limits){0}, &o->error, &o->all));
}

void close_owner(owner *o) {
    lsv_languages_free(o->all);
    assert_int_equal(o->allocator.live_blocks, 0);
}

lsv_span span_of(const char *text) {
    return (lsv_span){text, strlen(text)};
}

static lsv_expression pattern_of(owner *o, const char *pattern, bool whole) {
    lsv_expression out;
    if (lsv_languages_pattern(o->all, span_of(pattern), whole, &out) != LSV_OK)
        fail_with("%s: %s", pattern, o->error.text);
    return out;
}

lsv_expression search_for(owner *o, const char *pattern) {
    return pattern_of(o, pattern, false);
}

lsv_expression match_of(owner *o, const char *pattern) {
    return pattern_of(o, pattern, true);
}

lsv_expression format_of(owner *o, const char *name) {
    lsv_expression out;
    assert_ok(lsv_languages_format(o->all, span_of(name), &out));
    return out;
}

lsv_expression length_of(owner *o, uint32_t min, uint32_t max) {
    lsv_expression out;
    assert_ok(lsv_languages_length(o->all, min, max, &out));
    return out;
}

lsv_expression number_of(owner *o, lsv_number_test test, const char *value) {
    lsv_expression out;
    assert_ok(lsv_languages_number(o->all, test, span_of(value), &out));
    return out;
}

lsv_expression both_of(owner *o, lsv_expression a, lsv_expression b) {
    assert_ok(lsv_languages_and(o->all, a, b, &a));
    return a;
}

lsv_expression either_of(owner *o, lsv_expression a, lsv_expression b) {
    assert_ok(lsv_languages_or(o->all, a, b, &a));
    return a;
}

lsv_expression not_of(owner *o, lsv_expression a) {
    assert_ok(lsv_languages_not(o->all, a, &a));
    return a;
}

const lsv_language *language_of(owner *o, lsv_expression expression) {
    const lsv_language *language;
    if (lsv_languages_build(o->all, expression, &language) != LSV_OK)
        fail_with("%s", o->error.text);
    return language;
}

/* ---- Texts ---- */

bool follow_text(const lsv_language *language, lsv_encoding encoding, lsv_cursor *cursor,
                 const char *text) {
    while (*text && lsv_language_step(language, encoding, cursor, (uint8_t)*text))
        text++;
    return !*text;
}

bool has_text(const lsv_language *language, const char *text) {
    if (lsv_language_is_empty(language))
        return false;
    lsv_cursor cursor = lsv_language_start(language);
    return follow_text(language, LSV_ENCODING_UTF8, &cursor, text) &&
           lsv_language_accepts(language, cursor);
}

static void assert_list(const lsv_language *language, const char *name, const char *list, bool in) {
    for (const char *end; (end = strchr(list, '|')); list = end + 1) {
        char text[512];
        snprintf(text, sizeof text, "%.*s", (int)(end - list), list);
        if (has_text(language, text) != in)
            fail_with("%s %s \"%s\"", name, in ? "refuses" : "takes", text);
    }
    assert_string_equal(list, "");
}

void assert_texts(const lsv_language *language, const char *name, const char *in, const char *out) {
    assert_list(language, name, in, true);
    assert_list(language, name, out, false);
}

static char *spell_unit(rng *r, uint32_t unit, char *out) {
    return out + snprintf(out, 7, rng_chance(r, 0.5) ? "\\u%04x" : "\\u%04X", (unsigned)unit);
}

char *spell_character(rng *r, lsv_encoding encoding, uint32_t code, char *out) {
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *meaning = code > 0 && code < 0x80 ? strchr(meanings, (int)code) : NULL;
    const bool must_escape = code < ' ' || code == '"' || code == '\\';
    if (encoding == LSV_ENCODING_JSON && (must_escape || rng_chance(r, 0.5))) {
        if (meaning && rng_chance(r, 0.5))
            return out + snprintf(out, 3, "\\%c", "\"\\/bfnrt"[meaning - meanings]);
        if (code >= 0x10000)
            out = spell_unit(r, 0xD800 + ((code - 0x10000) >> 10), out);
        return spell_unit(r, code >= 0x10000 ? 0xDC00 + (code & 0x3FF) : code, out);
    }
    const size_t n = lsv_utf8_length(code);
    for (size_t i = n - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(n == 1 ? code : 0xFF00U >> n | code);
    out[n] = '\0';
    return out + n;
}

/* ---- Cursors ---- */

#define NOWHERE ((lsv_cursor){UINT32_MAX, UINT32_MAX})

typedef struct subject {
    rng *r;
    const lsv_language *language;
    lsv_encoding encoding;
    bool class_starts[256];
} subject;

static bool is_same(lsv_cursor a, lsv_cursor b) {
    return a.place == b.place && a.count == b.count;
}

static lsv_cursor after(const subject *s, lsv_cursor from, int byte) {
    lsv_cursor to = from;
    if (lsv_language_step(s->language, s->encoding, &to, (uint8_t)byte))
        return to;
    assert_true(is_same(to, from));
    return NOWHERE;
}

static void check_bytes(const subject *s, lsv_cursor cursor, lsv_cursor next[256]) {
    uint32_t bytes[8] = {0};
    lsv_language_next_bytes(s->language, s->encoding, cursor, bytes);
    for (int byte = 0, run_end = -1; byte < 256; byte++) {
        next[byte] = after(s, cursor, byte);
        if (is_same(next[byte], NOWHERE) == (bytes[byte / 32] >> byte % 32 & 1))
            fail_with("next_bytes is wrong about %d", byte);
        if (byte > 0 && (byte <= run_end || !s->class_starts[byte]) &&
            !is_same(next[byte], next[byte - 1]))
            fail_with("%d differs from the rest of its %s", byte,
                      byte <= run_end ? "run" : "class");
        const int end = lsv_language_run_end(s->language, s->encoding, cursor, (uint8_t)byte);
        run_end = end > run_end ? end : run_end;
    }
}

static void check_horizon(const subject *s, lsv_cursor cursor) {
    const int horizon = rng_below(s->r, 5);
    lsv_cursor near = lsv_language_within(s->language, cursor, (uint32_t)horizon);
    for (int i = 0; !is_same(near, cursor); i++) {
        assert_int_equal(lsv_language_accepts(s->language, near),
                         lsv_language_accepts(s->language, cursor));
        uint32_t bytes[2][8] = {{0}};
        lsv_language_next_bytes(s->language, s->encoding, cursor, bytes[0]);
        lsv_language_next_bytes(s->language, s->encoding, near, bytes[1]);
        if (i == horizon || memcmp(bytes[0], (uint32_t[8]){0}, sizeof bytes[0]) == 0)
            return;
        assert_memory_equal(bytes[0], bytes[1], sizeof bytes[0]);
        int byte = rng_below(s->r, 128);
        while (!(bytes[0][byte / 32] >> byte % 32 & 1))
            byte = (byte + 1) % 256;
        cursor = after(s, cursor, byte);
        near = after(s, near, byte);
    }
}

static void check_any(const subject *s, lsv_cursor cursor) {
    static const uint32_t codes[] = {'a', 'b', ' ', '\n', '"', 0xE9, 0xD7FF, 0x1F600, 0x10FFFF};
    uint32_t n = 0;
    const bool takes = lsv_language_takes_any(s->language, cursor, &n);
    const bool accepts = lsv_language_accepts_any(s->language, cursor);
    assert_true(lsv_cursor_is_between(cursor) || !(takes || accepts));
    for (uint32_t i = 0; (takes || accepts) && i < 12; i++) {
        char text[16];
        assert_true(!accepts || lsv_language_accepts(s->language, cursor));
        spell_character(s->r, s->encoding, RNG_PICK(s->r, codes), text);
        const bool taken = follow_text(s->language, s->encoding, &cursor, text);
        assert_true(!takes || taken == (i < n));
        if (!taken)
            return;
    }
}

typedef struct graph {
    lsv_cursor *cursors;
    size_t n_cursors;
    size_t *slots; /* an index plus one */
    size_t n_slots;
    size_t (*edges)[2];
    size_t n_edges;
} graph;

static size_t visit(graph *g, lsv_cursor cursor) {
    size_t at = (cursor.place * 2654435761U + cursor.count * 40503U) % g->n_slots;
    while (g->slots[at] && !is_same(g->cursors[g->slots[at] - 1], cursor))
        at = (at + 1) % g->n_slots;
    if (!g->slots[at]) {
        g->cursors[g->n_cursors] = cursor;
        g->slots[at] = ++g->n_cursors;
    }
    return g->slots[at] - 1;
}

static void check_no_dead_end(const lsv_language *language, const graph *g) {
    bool *finishes = NEW_ARRAY(bool, g->n_cursors);
    for (size_t i = 0; i < g->n_cursors; i++)
        finishes[i] = lsv_language_accepts(language, g->cursors[i]);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = g->n_edges; i-- > 0;)
            if (finishes[g->edges[i][1]] && !finishes[g->edges[i][0]])
                grew = finishes[g->edges[i][0]] = true;
    }
    const bool all_finish = !memchr(finishes, false, g->n_cursors);
    free(finishes);
    assert_true(all_finish);
}

bool check_cursors(rng *r, const lsv_language *language, lsv_encoding encoding, size_t most) {
    if (lsv_language_is_empty(language))
        return true;
    subject s = {r, language, encoding, {false}};
    graph g = {.cursors = NEW_ARRAY(lsv_cursor, most + 256), .n_slots = 2 * most + 1023};
    g.slots = NEW_ARRAY(size_t, g.n_slots);
    g.edges = malloc(most * 256 * sizeof *g.edges);
    assert_non_null(g.edges);
    lsv_language_mark_classes(language, encoding, s.class_starts);
    visit(&g, lsv_language_start(language));
    for (size_t i = 0; i < g.n_cursors && g.n_cursors <= most; i++) {
        lsv_cursor next[256];
        check_bytes(&s, g.cursors[i], next);
        check_horizon(&s, g.cursors[i]);
        check_any(&s, g.cursors[i]);
        for (int byte = 0; byte < 256; byte++) {
            if (is_same(next[byte], NOWHERE) || (byte > 0 && is_same(next[byte], next[byte - 1])))
                continue;
            g.edges[g.n_edges][0] = i;
            g.edges[g.n_edges++][1] = visit(&g, next[byte]);
        }
    }
    if (g.n_cursors <= most)
        check_no_dead_end(language, &g);
    free(g.cursors);
    free(g.slots);
    free(g.edges);
    return g.n_cursors <= most;
}
