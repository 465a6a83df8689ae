/* Distinct members, against every order of every choice among their texts. */
#include "fixture.h"

enum {
    MOST_TEXTS = 4,
    N_VOCAB = 120,
    END = N_VOCAB - 1
};

/* A text and another way to spell it. They leave out nothing that the vocabulary can spell. */
static const char *const spellings[][2] = {
    {"a", NULL},  {"ab", NULL}, {"abb", NULL},  {"b", NULL},
    {"ba", NULL}, {"/", "\\/"}, {"a/", "a\\/"}, {"", NULL},
};

typedef struct set {
    const char *const *texts[MOST_TEXTS];
    int n_texts;
    int min;
    const char *quote;
    bool has_rival; /* a parse that takes all but ], and so outlives a repeat */
} set;

static const char *after_text(const char *part, const char *text, bool is_open) {
    for (; text && *part; part++, text += *text != '\0')
        if (*text ? *part != *text : !is_open)
            return NULL;
    return text;
}

/* Whether the rest can be matched or, if it is open, be the start of a match. */
static bool search(const set *s, unsigned used, int n_used, const char *text, bool is_open) {
    const char *end = n_used >= s->min ? after_text("]", text, is_open) : NULL;
    if (end && !*end)
        return true;
    text = after_text(s->quote, after_text(n_used > 0 ? "," : "", text, is_open), is_open);
    for (int i = 0; i < 2 * s->n_texts && text; i++) {
        const char *spelling = s->texts[i / 2][i % 2];
        if (!spelling || used >> i / 2 & 1 || (i % 2 && !*s->quote))
            continue;
        const char *rest = after_text(s->quote, after_text(spelling, text, is_open), is_open);
        if (rest && search(s, used | 1U << i / 2, n_used + 1, rest, is_open))
            return true;
    }
    return false;
}

static bool judge(const set *s, const char *text, bool is_open) {
    text = after_text("[", text, is_open);
    return text &&
           ((s->has_rival && is_open && !strchr(text, ']')) || search(s, 0, 0, text, is_open));
}

static lsv_vocab *random_vocab(rng *r) {
    static const char *const parts[] = {"a", "b", "\"",  ",",     "[",
                                        "]", "/", "\\/", "\",\"", "\"a\""};
    static char texts[N_VOCAB][32];
    const char *pieces[N_VOCAB];
    for (int i = 0; i < N_VOCAB; i++) {
        const bool is_part = i < (int)COUNT(parts);
        pieces[i] = memset(texts[i], 0, sizeof texts[i]);
        for (int n = is_part ? 1 : rng_between(r, 2, 4); n > 0; n--)
            (void)snprintf(strchr(texts[i], '\0'), 4, "%s",
                           is_part ? parts[i] : RNG_PICK(r, parts));
    }
    return vocab_of(pieces, NULL, N_VOCAB);
}

static set random_set(rng *r, char *source, size_t size) {
    set s = {.min = rng_below(r, 4), .quote = rng_chance(r, 0.5) ? "\"" : ""};
    char listed[64] = "";
    for (size_t i = 0; i < COUNT(spellings) - !*s.quote && s.n_texts < MOST_TEXTS; i++) {
        if (rng_chance(r, 0.55))
            continue;
        (void)snprintf(strchr(listed, '\0'), 8, "%s\"%s\"", s.n_texts ? "," : "", spellings[i][0]);
        s.texts[s.n_texts++] = spellings[i];
    }
    (void)snprintf(
        source, size,
        rng_chance(r, 0.5)
            ? "set ::= \"[\" @list{%d,}(c: distinct x*) \"]\"\nc ::= \",\"\nx ::= @%s(is(%s))"
            : "set ::= \"[\" @list(c: distinct x{%d,}) \"]\"\nc ::= \",\"\nx ::= @%s(is(%s))",
        s.min, *s.quote ? "string" : "text", listed);
    s.has_rival = s.n_texts >= s.min && rng_chance(r, 0.3);
    if (s.has_rival)
        (void)snprintf(strchr(source, '\0'), 64, "\nroot ::= set | \"[\" [^\\]]* \"!\"");
    else
        (void)snprintf(strchr(source, '\0'), 64, "\nroot ::= set");
    return s;
}

static int walk(const set *s, const char *source, const lsv_vocab *vocab, rng *r) {
    lsv_matcher *matcher = matcher_of(vocab, source);
    char text[128] = "";
    set alone = *s;
    alone.has_rival = false;
    for (int n_steps = 0;; n_steps++) {
        uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
        lsv_token chosen = END;
        char *end = strchr(text, '\0');
        assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
        for (lsv_token token = 0, n_allowed = 0; token < N_VOCAB; token++) {
            (void)snprintf(end, 32, "%s", token == END ? "" : lsv_vocab_piece(vocab, token, NULL));
            const bool accepted = lsv_matcher_accept(matcher, token) == LSV_OK;
            assert_ok(lsv_matcher_rewind(matcher, accepted));
            if (allows(mask, token) != accepted || accepted != judge(s, text, token != END))
                fail_with("%s\ngives %d and %d for %s", source, allows(mask, token), accepted,
                          text);
            if (token != END && judge(&alone, text, true) && rng_below(r, ++n_allowed) == 0)
                chosen = token;
        }
        if (chosen == END) {
            lsv_matcher_free(matcher);
            return n_steps;
        }
        assert_ok(lsv_matcher_accept(matcher, chosen));
        (void)snprintf(end, 32, "%s", lsv_vocab_piece(vocab, chosen, NULL));
    }
}

static void masks_allow_exactly_what_can_be_finished(void **state) {
    (void)state;
    rng r = {1};
    const int n_rounds = test_rounds(1000);
    int n_steps = 0;
    for (int round = 0; round < n_rounds; round++) {
        lsv_vocab *vocab = random_vocab(&r);
        char source[256];
        const set s = random_set(&r, source, sizeof source);
        if (s.n_texts >= s.min)
            n_steps += walk(&s, source, vocab, &r);
        else
            assert_refused(vocab, source, strlen(source), LSV_ERROR_EMPTY, "nothing matches");
        lsv_vocab_free(vocab);
    }
    assert_true(n_steps > 3 * n_rounds);
}

static lsv_matcher *set_of(const lsv_vocab *vocab, const char *member) {
    char *source =
        repeat_text("root ::= @list(c: distinct x*)\nc ::= \",\"\nx ::= ", member, 1, "");
    lsv_matcher *matcher = matcher_of(vocab, source);
    free(source);
    return matcher;
}

static void texts_are_compared_decoded(void **state) {
    lsv_matcher *matcher = set_of(*state, "@string() (\":\" \"[\" root \"]\")?");
    assert_true(matches(matcher, "\"a\",\"ab\",\"\",\"é\",\"è\",\"😀\",\"😁\",\"n\",\"\\n\""));
    assert_true(matches(matcher, "\"a\":[\"a\",\"b\"],\"b\":[\"a\"]"));
    static const char *const repeats[] = {
        "\"\",\"\"",           "\"a\",\"b\",\"\\u0061\"",  "\"\\u00E9\",\"é\"",
        "\"\\n\",\"\\u000a\"", "\"😀\",\"\\ud83d\\ude00\"", "\"a\":[\"b\"],\"a\"",
    };
    for (size_t i = 0; i < COUNT(repeats); i++)
        assert_false(matches(matcher, repeats[i]));
    lsv_matcher_free(matcher);
}

static void a_character_is_refused_once_it_can_only_repeat(void **state) {
    lsv_matcher *matcher = set_of(*state, "@string(is(\"a\", \"q\", \"é\", \"中\"))");
    assert_ok(feed(matcher, "\"a\",\"é\",\""));
    assert_status(feed(matcher, "\xC3"), LSV_ERROR_FORBIDDEN);
    assert_ok(feed(matcher, "\\u00"));
    assert_status(feed(matcher, "6"), LSV_ERROR_FORBIDDEN);
    assert_ok(feed(matcher, "71\",\"\\u"));
    assert_status(feed(matcher, "0"), LSV_ERROR_FORBIDDEN);
    assert_true(matches(matcher, "\"中\",\"q\",\"a\",\"é\""));
    assert_status(feed(matcher, ","), LSV_ERROR_FORBIDDEN);
    lsv_matcher_free(matcher);
}

/* The token ends the text, so the mask must find it by way of the bytes of a character. */
static void a_token_cannot_repeat_what_was_escaped(void **state) {
    (void)state;
    lsv_vocab *vocab = VOCAB("\"\\u4e2d\",\"", "中\"", "丮\"", "\\u4E2D\"", "中", "</s>");
    lsv_matcher *matcher = set_of(vocab, "@string()");
    assert_ok(lsv_matcher_accept(matcher, 0));
    assert_allowed(matcher, "001010");
    lsv_matcher_free(matcher);
    lsv_vocab_free(vocab);
}

static void a_large_language_is_used_up_exactly(void **state) {
    lsv_matcher *matcher = set_of(*state, "\"#\" @text(match(\"0|[1-9][0-9]*\") & below(1200))");
    for (int i = 0; i < 1200; i++) {
        char text[16];
        (void)snprintf(text, sizeof text, &",#%d"[i == 0], i * 7 % 1200);
        assert_ok(feed(matcher, text));
    }
    assert_status(feed(matcher, ","), LSV_ERROR_FORBIDDEN);
    lsv_matcher_free(matcher);
}

static void what_cannot_be_distinct_is_refused(void **state) {
    static const char *const members[] = {"\"a\"", "[ab] @string()", "@text()", "@string() | \"a\"",
                                          "c"};
    for (size_t i = 0; i <= COUNT(members); i++) {
        const bool is_last = i == COUNT(members);
        char *source = repeat_text("root ::= @list(c: distinct x*)\nc ::= \",\"\nx ::= ",
                                   is_last ? "@text(match(\"a+\"))" : members[i], 1, "");
        assert_refused(*state, source, strlen(source), is_last ? LSV_ERROR_LIMIT : LSV_ERROR_SYNTAX,
                       is_last ? "column 28: this distinct member's texts are too hard to count"
                               : "column 28: a distinct member's rule must start");
        free(source);
    }
    lsv_matcher *matcher = matcher_of(*state, "root ::= @list(distinct: distinct , distinct2)\n"
                                              "distinct ::= \"a\"\ndistinct2 ::= \"b\"");
    assert_true(matches(matcher, "aab"));
    lsv_matcher_free(matcher);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_allow_exactly_what_can_be_finished),
        cmocka_unit_test(texts_are_compared_decoded),
        cmocka_unit_test(a_character_is_refused_once_it_can_only_repeat),
        cmocka_unit_test(a_token_cannot_repeat_what_was_escaped),
        cmocka_unit_test(a_large_language_is_used_up_exactly),
        cmocka_unit_test(what_cannot_be_distinct_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up_byte_vocab, tear_down_vocab);
}
