/* Random expressions, against a matcher that works straight from what each was made of. */
#include "fixture.h"

enum {
    LONGEST_TEXT = 10,
    MOST_NODES = 512
};

/* The texts' characters. Only Python takes the fifth for a word character. */
static const uint32_t codes[] = {'a', 'b', ' ', '\n', 0xE9, '"', 0x1F600};

enum {
    NEWLINE = 3,
    DISPUTED = 4
};

typedef struct text {
    int letters[LONGEST_TEXT];
    int length;
} text;

/* Each has the letters that it matches for every engine, and those that it does for some. */
static const struct atom {
    const char *source;
    unsigned letters[2];
} atoms[] = {
    {"a", {0x01, 0x01}},
    {"a", {0x01, 0x01}},
    {"b", {0x02, 0x02}},
    {"[ab]", {0x03, 0x03}},
    {"[^a]", {0x7e, 0x7e}},
    {".", {0x77, 0x77}},
    {"\\s", {0x0c, 0x0c}},
    {"[\\S\\n]", {0x7b, 0x7b}},
    {"[^]", {0x7f, 0x7f}},
    {"\xC3\xA9", {0x10, 0x10}},
    {"\\uD83D\\uDE00", {0x40, 0x40}},
    {"[\"-b\\xE9-\\u{1F5FF}]", {0x33, 0x33}},
    {"\\w", {0x03, 0x13}},
    {"[^\\w ]", {0x68, 0x78}},
};

typedef enum kind {
    ATOM,
    START,
    END,
    BOUNDARY,
    NO_BOUNDARY,
    THEN,
    ELSE,
    REPEAT,
    AHEAD,
    NOT_AHEAD,
    SEARCH, /* the rest are expressions */
    MATCH,
    LENGTH,
    STRINGS,
    AND,
    OR,
    NOT
} kind;

typedef struct node {
    kind kind;
    const struct node *a;
    const struct node *b;
    int min; /* also the atom, or the strings' use */
    int max; /* -1 for none; also how many strings */
    text strings[3];
} node;

typedef struct maker {
    rng r;
    owner owner;
    node nodes[MOST_NODES];
    int n_nodes;
    bool plain; /* without \w, whose many ranges give many cursors */
    char log[8192];
    char *end;
} maker;

/* NOLINTBEGIN(misc-no-recursion): the depth is given. */

/* ---- The reference ---- */

static bool is_boundary(const text *t, int at, bool wanted, bool wide) {
    const int before = at > 0 ? t->letters[at - 1] : NEWLINE;
    const int after = at < t->length ? t->letters[at] : NEWLINE;
    if (before == DISPUTED || after == DISPUTED || (!wanted && t->length == 0))
        return wide;
    return ((before < 2) != (after < 2)) == wanted;
}

static unsigned ends_of(const node *n, const text *t, unsigned starts, bool wide);

static bool holds_at(const node *n, const text *t, int at, bool wide) {
    if (n->kind == START)
        return at == 0;
    if (n->kind == END)
        return at == t->length || (wide && at + 1 == t->length && t->letters[at] == NEWLINE);
    if (n->kind == BOUNDARY || n->kind == NO_BOUNDARY)
        return is_boundary(t, at, n->kind == BOUNDARY, wide);
    return n->kind == AHEAD ? ends_of(n->a, t, 1U << at, wide) : !ends_of(n->a, t, 1U << at, !wide);
}

/* Sets of places in the text, with a bit for each. */
static unsigned ends_of(const node *n, const text *t, unsigned starts, bool wide) {
    unsigned ends = 0;
    if (n->kind == THEN)
        return ends_of(n->b, t, ends_of(n->a, t, starts, wide), wide);
    if (n->kind == ELSE)
        return ends_of(n->a, t, starts, wide) | ends_of(n->b, t, starts, wide);
    if (n->kind == REPEAT) {
        for (int i = 0; (starts & ~ends) && (n->max < 0 || i <= n->max); i++) {
            ends |= i >= n->min ? starts : 0;
            starts = ends_of(n->a, t, starts, wide);
        }
        return ends;
    }
    for (int at = 0; at <= t->length; at++) {
        if (!(starts >> at & 1))
            continue;
        if (n->kind != ATOM)
            ends |= (unsigned)holds_at(n, t, at, wide) << at;
        else if (at < t->length)
            ends |= (atoms[n->min].letters[wide] >> t->letters[at] & 1) << (at + 1);
    }
    return ends;
}

static bool has_strings(const node *n, const text *t) {
    unsigned ends = 0;
    for (const text *s = n->strings; s < n->strings + n->max; s++)
        for (int at = 0; at + s->length <= t->length && (at == 0 || n->min != LSV_STRINGS_EQUAL);
             at++)
            if (memcmp(t->letters + at, s->letters, (size_t)s->length * sizeof(int)) == 0)
                ends |= 1U << (at + s->length);
    if (n->min == LSV_STRINGS_CONTAIN)
        return ends;
    return n->min == LSV_STRINGS_UNTIL ? ends == 1U << t->length : ends >> t->length;
}

static bool has(const node *n, const text *t, bool wide) {
    switch (n->kind) {
    case SEARCH:
        return ends_of(n->a, t, (2U << t->length) - 1, wide);
    case MATCH:
        return ends_of(n->a, t, 1, wide) >> t->length;
    case LENGTH:
        return t->length >= n->min && (n->max < 0 || t->length <= n->max);
    case STRINGS:
        return has_strings(n, t);
    case AND:
        return has(n->a, t, wide) && has(n->b, t, wide);
    case OR:
        return has(n->a, t, wide) || has(n->b, t, wide);
    default:
        return !has(n->a, t, !wide);
    }
}

/* ---- Making ---- */

static void say(maker *m, const char *words) {
    m->end += snprintf(m->end, (size_t)(m->log + sizeof m->log - m->end), "%s", words);
}

static node *new_node(maker *m, kind k) {
    assert_true(m->n_nodes < MOST_NODES);
    m->nodes[m->n_nodes] = (node){.kind = k};
    return &m->nodes[m->n_nodes++];
}

static void make_counts(maker *m, node *n, int most) {
    char counts[32];
    n->min = rng_below(&m->r, most);
    n->max = rng_chance(&m->r, 0.4) ? -1 : n->min + rng_below(&m->r, most + 1);
    snprintf(counts, sizeof counts, n->max < 0 ? "{%d,}" : "{%d,%d}", n->min, n->max);
    say(m, n->max < 0 && n->min < 2 ? n->min ? "+" : "*" : counts);
}

static const node *make_pattern(maker *m, int depth) {
    static const kind leaves[] = {ATOM, ATOM, ATOM, ATOM, ATOM, START, END, BOUNDARY, NO_BOUNDARY};
    static const kind parents[] = {THEN, THEN, THEN, THEN, ELSE, REPEAT, REPEAT, AHEAD, NOT_AHEAD};
    static const char *const marks[] = {"", "^", "$", "\\b", "\\B", "", "(", "(?:", "(?=", "(?!"};
    const int n_left_out = m->plain ? 2 : 0;
    node *n = new_node(m, depth > 0 && rng_chance(&m->r, 0.8) ? RNG_PICK(&m->r, parents)
                                                              : RNG_PICK(&m->r, leaves));
    n->min = rng_below(&m->r, (int)COUNT(atoms) - n_left_out);
    say(m, n->kind == ATOM ? atoms[n->min].source : marks[n->kind]);
    if (n->kind >= THEN)
        n->a = make_pattern(m, depth - 1);
    say(m, n->kind == ELSE ? "|" : "");
    if (n->kind == THEN || n->kind == ELSE)
        n->b = make_pattern(m, depth - 1);
    say(m, n->kind > THEN ? ")" : "");
    if (n->kind == REPEAT) {
        make_counts(m, n, 3);
        say(m, rng_chance(&m->r, 0.2) ? "?" : "");
    }
    return n;
}

static text make_text(rng *r, int longest) {
    text t = {.length = rng_below(r, longest + 1)};
    const int n_letters = rng_between(r, 1, COUNT(codes));
    for (int i = 0; i < t.length; i++)
        t.letters[i] = rng_below(r, n_letters);
    return t;
}

static void spell_text(rng *r, lsv_encoding encoding, const text *t, char *out) {
    *out = '\0';
    for (int i = 0; i < t->length; i++)
        out = spell_character(r, encoding, codes[t->letters[i]], out);
}

static lsv_expression make_strings(maker *m, node *n) {
    char bytes[3][32];
    lsv_span spans[3];
    lsv_expression out;
    n->min = rng_below(&m->r, 4);
    n->max = rng_below(&m->r, 4);
    for (int i = 0; i < n->max; i++) {
        n->strings[i] = make_text(&m->r, 4);
        spell_text(&m->r, LSV_ENCODING_UTF8, &n->strings[i], bytes[i]);
        spans[i] = span_of(bytes[i]);
        say(m, bytes[i]);
        say(m, ",");
    }
    assert_ok(
        lsv_languages_strings(m->owner.all, (lsv_strings_use)n->min, spans, (size_t)n->max, &out));
    return out;
}

static const node *make_expression(maker *m, int depth, lsv_expression *out) {
    static const char *const names[] = {"search(", "match(", "length(", "strings(",
                                        "and(",    "or(",    "not("};
    node *n = new_node(m, (kind)rng_between(&m->r, SEARCH, depth > 0 ? NOT : STRINGS));
    owner *o = &m->owner;
    lsv_expression other;
    say(m, names[n->kind - SEARCH]);
    if (n->kind <= MATCH) {
        const char *pattern = m->end;
        n->a = make_pattern(m, 4);
        *out = n->kind == MATCH ? match_of(o, pattern) : search_for(o, pattern);
    } else if (n->kind == LENGTH) {
        make_counts(m, n, 8);
        *out = length_of(o, (uint32_t)n->min, (uint32_t)n->max);
    } else if (n->kind == STRINGS) {
        *out = make_strings(m, n);
    } else if (n->kind == NOT) {
        n->a = make_expression(m, depth - 1, out);
        *out = not_of(o, *out);
    } else {
        n->a = make_expression(m, depth - 1, out);
        n->b = make_expression(m, depth - 1, &other);
        *out = n->kind == AND ? both_of(o, *out, other) : either_of(o, *out, other);
    }
    say(m, ") ");
    return n;
}

/* NOLINTEND(misc-no-recursion) */

static const node *start_round(maker *m, int round, bool plain, lsv_expression *expression) {
    m->r.state = (uint64_t)round;
    m->n_nodes = 0;
    m->plain = plain;
    m->end = m->log;
    open_owner(&m->owner);
    return make_expression(m, round % 4, expression);
}

static const lsv_language *build(maker *m, lsv_expression expression) {
    const lsv_language *language;
    if (lsv_languages_build(m->owner.all, expression, &language) != LSV_OK)
        fail_with("%s: %s", m->log, m->owner.error.text);
    return language;
}

/* ---- Tests ---- */

static void takes_the_texts_that_the_reference_does(void **state) {
    (void)state;
    static maker m;
    int n_taken = 0;
    for (int round = 0; round < test_rounds(3000); round++) {
        lsv_expression expression;
        const node *root = start_round(&m, round, round % 5 > 0, &expression);
        const lsv_language *language = build(&m, expression);
        for (int i = 0; i < 100; i++) {
            const lsv_encoding encoding = i % 2 ? LSV_ENCODING_JSON : LSV_ENCODING_UTF8;
            const text t = make_text(&m.r, i % 3 ? 4 : LONGEST_TEXT);
            char bytes[12 * LONGEST_TEXT + 1];
            spell_text(&m.r, encoding, &t, bytes);
            bool taken = !lsv_language_is_empty(language);
            if (taken) {
                lsv_cursor cursor = lsv_language_start(language);
                taken = follow_text(language, encoding, &cursor, bytes) &&
                        lsv_language_accepts(language, cursor);
            }
            if (taken != has(root, &t, false))
                fail_with("round %d: %s%s \"%s\"", round, m.log, taken ? "takes" : "refuses",
                          bytes);
            n_taken += taken;
        }
        close_owner(&m.owner);
    }
    assert_in_range(n_taken / test_rounds(3000), 20, 80);
}

static void no_cursor_is_a_dead_end_and_the_help_for_masks_is_right(void **state) {
    (void)state;
    static maker m;
    int n_whole = 0;
    for (int round = 0; round < test_rounds(250); round++) {
        lsv_expression expression;
        start_round(&m, round, round % 25 > 0, &expression);
        if (round % 2) {
            const uint32_t min = (uint32_t)rng_below(&m.r, 12);
            const uint32_t max = min + (uint32_t)rng_below(&m.r, 9);
            expression = both_of(&m.owner, expression, length_of(&m.owner, min, max));
        }
        n_whole += check_cursors(&m.r, build(&m, expression),
                                 round % 3 ? LSV_ENCODING_UTF8 : LSV_ENCODING_JSON, 1500);
        close_owner(&m.owner);
    }
    assert_true(n_whole > test_rounds(250) * 9 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_texts_that_the_reference_does),
        cmocka_unit_test(no_cursor_is_a_dead_end_and_the_help_for_masks_is_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
