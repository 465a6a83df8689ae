/* The pattern language, tested on the scanner alone, where the start of a replay can be seen. */
#include "grammar/backtrack.h"
#include "support/text_fixture.h"

#include "grammar/pattern/scanner.h"

enum {
    NONE = BACKTRACK_NO_MATCH
};

typedef struct watch {
    test_allocator allocator;
    lsv_patterns patterns;
    lsv_scanner *scanner;
    lsv_error error;
} watch;

static lsv_status try_watch(watch *w, const lsv_trigger *triggers, size_t n) {
    memset(w, 0, sizeof *w);
    test_allocator_init(&w->allocator);
    for (size_t i = 0; i < n; i++)
        LSV_TRY(lsv_patterns_add(&w->patterns, &triggers[i], &w->allocator.base, &w->error));
    w->scanner = lsv_scanner_new(&w->patterns, &w->allocator.base);
    return LSV_OK;
}

static void begin_watch(watch *w, const lsv_trigger *triggers, size_t n) {
    if (try_watch(w, triggers, n) != LSV_OK)
        fail_with("%s: %s", triggers[0].text, w->error.text);
}

static void end_watch(watch *w) {
    lsv_scanner_free(w->scanner);
    lsv_patterns_release(&w->patterns, &w->allocator.base);
    assert_int_equal(w->allocator.live_blocks, 0);
}

static int append(watch *w, const char *text, size_t length) {
    size_t from = 0;
    assert_ok(lsv_scanner_append(w->scanner, text, length, &from, &w->error));
    return from == LSV_NO_MATCH ? NONE : (int)from;
}

static int search(const lsv_trigger *triggers, size_t n, const char *text) {
    watch w;
    begin_watch(&w, triggers, n);
    const int from = append(&w, text, strlen(text));
    end_watch(&w);
    return from;
}

typedef struct example {
    const char *pattern;
    const char *text;
    int replay_from;
} example;

static void check_examples(const example *examples, size_t n) {
    for (const example *e = examples; e < examples + n; e++) {
        const int got = search(TRIGGERS(on_pattern(e->pattern)), e->text);
        if (got != e->replay_from)
            fail_with("/%s/ on \"%s\" gives %d, not %d", e->pattern, e->text, got, e->replay_from);
    }
}

static void reads_characters_classes_and_counts(void **state) {
    (void)state;
    static const example examples[] = {
        {"\\t\\n\\v\\f\\r", "x\t\n\v\f\r", 1},
        {"\\x41\\u0042\\xc3\\xA9", "xABé", 1},
        {"\\.\\|\\(\\\\\\/\\-\\_\\\"", "x.|(\\/-_\"", 1},
        {"\\d\\D\\w\\W\\s\\S", "--1a_- x", 2},
        {"a.", "a\na\rab", 4},
        {"a[\\s\\S]", "a\n", 0},
        {"a[^]", "a\n", 0},
        {"a[]", "a]", NONE},
        {"[b-d]", "aec", 2},
        {"[-a][a-][\\]][\\b]", "x--]\b", 1},
        {"[^\\d\\s]", "1 2x", 3},
        {"[[:]", "a:", 1},
        {"[\\x80-\\xff]", "aé", 1},
        {"xé{2}y", "xé\xa9y xééy", 6},
        {"a{3}b", "aab aaaab", 5},
        {"a{2,}b", "ab aaab", 3},
        {"a{1,2}b", "aaab", 1},
        {"{\"a\"}]", "x{\"a\"}]", 1},
        {"a|b|c|d", "xxc", 2},
        {"\\bcall\\b", "recall calls call", 13},
        {"^a", "ba", NONE},
        {"a$", "ab a", 3},
    };
    check_examples(examples, COUNT(examples));
}

static void replays_from_the_first_group_that_is_not_empty(void **state) {
    (void)state;
    static const example examples[] = {
        {"a(?:b)c", "xabc", 1}, {"a(b)(c)", "xabc", 2},    {"a(z?)b(c)", "xabc", 3},
        {"a(z?)", "xa", 1},     {"a(b(c))", "xabc", 2},    {"(?:(a)|b(c))", "xbc", 2},
        {"x(a)+", "xaaa", 3},   {"x(?:(a)|b)+", "xab", 0}, {".*(a)", "aaa", 2},
        {".*?(a)", "aaa", 0},   {"^(a*?)*$", "aaa", 2},
    };
    check_examples(examples, COUNT(examples));
}

/* Model-written, in the manner of chat templates. */
static void handles_tool_call_patterns(void **state) {
    (void)state;
    static const example examples[] = {
        {">>>(?!all)", ">>>all\nhi>>>get", 9},
        {"^\\s+to$", " to", 0},
        {"<\\|start\\|>assistant(\\s+to)", "hi<|start|>assistant to", 20},
        {"(?:<think>[\\s\\S]*?</think>\\s*)?(\\s*)(<tool>|\\{\\s*\"name\")",
         "<think>\nso</think>\n{ \"name\"", 19},
    };
    check_examples(examples, COUNT(examples));
}

static void full_patterns_span_the_text(void **state) {
    (void)state;
    assert_int_equal(search(TRIGGERS(on_full_pattern("a+(b)")), "aab"), 2);
    assert_int_equal(search(TRIGGERS(on_full_pattern("a+(b)")), "xaab"), NONE);
    assert_int_equal(search(TRIGGERS(on_full_pattern("a+(b)")), "aabx"), NONE);
    assert_int_equal(search(TRIGGERS(on_full_pattern("a|b")), "ab"), NONE);
}

static void an_earlier_trigger_beats_an_earlier_match(void **state) {
    (void)state;
    assert_int_equal(search(TRIGGERS(on_pattern("b"), on_pattern("a")), "ab"), 1);
    assert_int_equal(search(TRIGGERS(on_pattern("a"), on_pattern("b")), "ab"), 0);
}

static void lookahead_is_judged_again_as_the_text_grows(void **state) {
    (void)state;
    watch w;
    begin_watch(&w, TRIGGERS(on_pattern("<(?!abc).*>")));
    assert_int_equal(append(&w, "<ab", 3), NONE);
    assert_int_equal(append(&w, "c>", 2), NONE);
    lsv_scanner_truncate(w.scanner, 3);
    assert_int_equal(append(&w, "d>", 2), 0);
    end_watch(&w);
}

static void assert_refused(const char *pattern, lsv_status status, const char *cause) {
    watch w;
    assert_fails(try_watch(&w, TRIGGERS(on_pattern(pattern))), status, w.error.text, cause);
    end_watch(&w);
}

static void refuses_unsupported_features_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"(a)\\1", "column 4: a backreference"},
        {"\\k<a>", "a backreference"},
        {"é(?<=a)", "column 2: lookbehind"},
        {"(?<!a)", "lookbehind"},
        {"(?<name>a)", "a named group"},
        {"(?>a)", "an atomic group"},
        {"(?i)a", "an inline flag"},
        {"a++", "a possessive quantifier"},
        {"\\p{L}", "a Unicode property"},
        {"\\u00e9", "beyond ASCII"},
        {"\\u{41}", "a code point escape"},
        {"\\012", "an octal escape"},
        {"\\A", "the escape \\A"},
        {"[\\B]", "the escape \\B"},
        {"[[:alpha:]]", "a POSIX class"},
        {"[aé]", "a non-ASCII character in a class"},
        {"(?!a*)", "in a lookahead"},
        {"(?=(a))", "in a lookahead"},
        {"(?!$)", "in a lookahead"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], LSV_ERROR_UNSUPPORTED, cases[i][1]);
}

static void refuses_malformed_patterns(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a(b", "column 2: this ( is never closed"},
        {"(?!b", "column 1: this ( is never closed"},
        {"ab)", "column 3: this ) closes nothing"},
        {"a[b-", "column 2: this [ is never closed"},
        {"a\\", "ends in a backslash"},
        {"*a", "nothing to repeat"},
        {"a**", "nothing to repeat"},
        {"^*", "nothing to repeat"},
        {"a{3,2}", "below the minimum"},
        {"a{,2}", "expected {n}"},
        {"a{2", "expected {n}"},
        {"[z-a]", "a range"},
        {"[\\d-z]", "a range"},
        {"\\x4", "two hex digits"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], LSV_ERROR_SYNTAX, cases[i][1]);
}

static void refuses_patterns_past_the_limits(void **state) {
    (void)state;
    assert_refused("a{99999999999}", LSV_ERROR_LIMIT, "a count is above 32768");
    assert_refused("((a{100}){100}){100}", LSV_ERROR_LIMIT, "more than 32768 steps");

    char text[200] = {0};
    memset(text, '(', LSV_MAX_PATTERN_DEPTH);
    memset(text + LSV_MAX_PATTERN_DEPTH, ')', LSV_MAX_PATTERN_DEPTH);
    assert_int_equal(search(TRIGGERS(on_pattern(text)), "a"), 0);
    text[LSV_MAX_PATTERN_DEPTH] = '(';
    assert_refused(text, LSV_ERROR_LIMIT, "more than 64 deep");

    (void)snprintf(text, sizeof text, "(?!%0*d)", LSV_MAX_LOOKAHEAD + 1, 0);
    assert_refused(text, LSV_ERROR_LIMIT, "longer than 64 bytes");
}

/* A search that backtracked or rescanned, in going on or in going back, would never finish this. */
static void follows_a_long_text_in_linear_time_and_memory(void **state) {
    (void)state;
    enum {
        LENGTH = 200000
    };
    watch w;
    begin_watch(&w, TRIGGERS(on_full_pattern("(?:a*)*(?:a|aa)+(b)")));
    for (size_t length = 0; length < LENGTH; length += 20) {
        assert_int_equal(append(&w, "aab", 3), length + 2);
        lsv_scanner_truncate(w.scanner, length);
        assert_int_equal(append(&w, "aaaaaaaaaaaaaaaaaaaa", 20), NONE);
    }
    assert_true(w.allocator.live_bytes < (size_t)10 * LENGTH);
    end_watch(&w);
}

/* ---- Against the backtracking matcher ---- */

enum {
    MAX_TEXT = 400,
    MAX_TREES = 2
};

typedef struct trial {
    watch watch;
    pattern_tree *trees[MAX_TREES];
    lsv_trigger triggers[MAX_TREES];
    size_t n_trees;
} trial;

static int expected_start(const trial *t, const char *text, int length) {
    int from = NONE;
    for (size_t i = 0; i < t->n_trees && from == NONE; i++)
        from = backtrack_search(t->trees[i], t->triggers[i].type == LSV_TRIGGER_FULL_PATTERN, text,
                                length);
    return from;
}

/* Grows a text by random pieces, and goes back after each match and now and then besides.
 * Returns how many matches it compared. */
static int compare_along_a_walk(trial *t, rng *r, int n_pieces) {
    char text[MAX_TEXT];
    int ends[MAX_TEXT] = {0};
    int n_kept = 0;
    int n_matches = 0;
    for (int i = 0; i < n_pieces; i++) {
        const int start = ends[n_kept];
        const int end = start + rng_below(r, 5);
        for (int at = start; at < end; at++)
            text[at] = "aabb "[rng_below(r, 5)];
        const int expected = expected_start(t, text, end);
        if (expected == BACKTRACK_GAVE_UP)
            break;
        const int got = append(&t->watch, text + start, (size_t)(end - start));
        if (got != expected)
            fail_with("/%s/ (type %d, first of %zu) on \"%.*s\" gives %d, not %d",
                      t->triggers[0].text, t->triggers[0].type, t->n_trees, end, text, got,
                      expected);
        n_matches += got != NONE;
        if (got == NONE)
            ends[++n_kept] = end;
        if (got != NONE || rng_chance(r, 0.1)) {
            n_kept -= rng_below(r, n_kept < 3 ? n_kept + 1 : 3);
            lsv_scanner_truncate(t->watch.scanner, (size_t)ends[n_kept]);
        }
    }
    return n_matches;
}

static void agrees_with_backtracking_on_random_patterns(void **state) {
    (void)state;
    rng r = {1};
    const int rounds = test_rounds(3000);
    long n_matches = 0;
    for (int round = 0; round < rounds; round++) {
        trial t = {.n_trees = (size_t)rng_between(&r, 1, MAX_TREES)};
        for (size_t i = 0; i < t.n_trees; i++) {
            t.trees[i] = random_pattern(&r);
            const char *source = pattern_source(t.trees[i]);
            t.triggers[i] = rng_chance(&r, 0.3) ? on_full_pattern(source) : on_pattern(source);
        }
        begin_watch(&t.watch, t.triggers, t.n_trees);
        n_matches += compare_along_a_walk(&t, &r, round % 10 == 0 ? MAX_TEXT / 4 - 1 : 20);
        end_watch(&t.watch);
        for (size_t i = 0; i < t.n_trees; i++)
            free(t.trees[i]);
    }
    assert_true(n_matches > rounds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_characters_classes_and_counts),
        cmocka_unit_test(replays_from_the_first_group_that_is_not_empty),
        cmocka_unit_test(handles_tool_call_patterns),
        cmocka_unit_test(full_patterns_span_the_text),
        cmocka_unit_test(an_earlier_trigger_beats_an_earlier_match),
        cmocka_unit_test(lookahead_is_judged_again_as_the_text_grows),
        cmocka_unit_test(refuses_unsupported_features_by_name),
        cmocka_unit_test(refuses_malformed_patterns),
        cmocka_unit_test(refuses_patterns_past_the_limits),
        cmocka_unit_test(follows_a_long_text_in_linear_time_and_memory),
        cmocka_unit_test(agrees_with_backtracking_on_random_patterns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
