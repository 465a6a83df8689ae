/* Random lists, against a search of every sequence of members. */
#include "fixture.h"

enum {
    MOST_MEMBERS = 5,
    NO_MAXIMUM = 1000,
    LONGEST_TEXT = 10
};

/* A letter of `text` is itself, but ? is a or b, and ! matches nothing at all. */
typedef struct member {
    const char *text;
    int group;
    int min;
    int max;
} member;

typedef struct list {
    member members[MOST_MEMBERS];
    int n_members;
    int min;
    int max;
    const char *separator;
} list;

typedef struct progress {
    int counts[MOST_MEMBERS];
    int total;
    int last; /* member */
} progress;

static bool is_finished(const list *l, const progress *p) {
    for (int i = 0; i < l->n_members; i++)
        if (p->counts[i] < l->members[i].min)
            return false;
    return p->total >= l->min;
}

/* The rest of `text` after a part, or null. Only an open text may end inside the part. */
static const char *after_part(const char *part, const char *text, bool is_open) {
    for (; *part; part++, text += *text != '\0')
        if (*part == '!' || (*text ? (*part == '?' ? *text == ',' : *part != *text) : !is_open))
            return NULL;
    return text;
}

/* Whether the text can be matched from here or, if it is open, be the start of a match. Past its
 * end, order within a group no longer matters, and nor does a member that no minimum wants. */
static bool search(const list *l, progress p, const char *text, bool is_open, int first) {
    const bool is_past = !*text;
    if (is_past && is_finished(l, &p))
        return true;
    if (p.total > 0 && !(text = after_part(l->separator, text, is_open)))
        return false;
    for (int i = first; i < l->n_members && p.total < l->max; i++) {
        const member *m = &l->members[i];
        const char *rest = after_part(m->text, text, is_open);
        if (!rest || m->group < l->members[p.last].group || p.counts[i] == m->max ||
            (is_past && p.counts[i] >= m->min && p.total >= l->min))
            continue;
        progress next = p;
        next.counts[i]++;
        next.total++;
        next.last = i;
        if (search(l, next, rest, is_open, is_past ? i : 0))
            return true;
    }
    return false;
}

static bool judge(const list *l, const char *text, bool is_open) {
    return search(l, (progress){{0}, 0, 0}, text, is_open, 0);
}

static int random_max(rng *r, int min) {
    return rng_chance(r, 0.4) ? NO_MAXIMUM : min + rng_below(r, 3);
}

static list random_list(rng *r) {
    static const char *const texts[] = {"a", "b", "ab", "aa", "abb", "ba", "?", "a?", "?b", "b!"};
    static const char *const separators[] = {",", ",", ",", ",", ",", "", "", "!"};
    list l = {.n_members = rng_between(r, 1, MOST_MEMBERS),
              .min = rng_chance(r, 0.5) ? 0 : rng_below(r, 5),
              .separator = separators[rng_below(r, COUNT(separators))]};
    l.max = random_max(r, l.min + rng_below(r, 3));
    for (int i = 0, group = 0; i < l.n_members; i++, group += rng_chance(r, 0.5)) {
        const int min = rng_chance(r, 0.7) ? 0 : rng_between(r, 1, 2);
        l.members[i] = (member){texts[rng_below(r, COUNT(texts))], group, min, random_max(r, min)};
    }
    return l;
}

#define APPEND(source, ...) (void)snprintf(strchr(source, '\0'), 32, __VA_ARGS__)

static void append_counts(char *source, int min, int max) {
    if (max == NO_MAXIMUM)
        APPEND(source, "{%d,}", min);
    else
        APPEND(source, "{%d,%d}", min, max);
}

static void append_rule(char *source, int name, const char *text) {
    APPEND(source, "\n%c ::= \"\"", name);
    for (; *text; text++)
        APPEND(source, *text == '?' ? " [ab]" : *text == '!' ? " [z-a]" : " \"%c\"", *text);
}

static void write_source(const list *l, char *source) {
    APPEND(source, "root ::= @list");
    append_counts(source, l->min, l->max);
    APPEND(source, "(s");
    for (int i = 0; i < l->n_members; i++) {
        const member *m = &l->members[i];
        APPEND(source, "%s %c", i == 0 ? ":" : m->group > m[-1].group ? "," : " &", 'A' + i);
        append_counts(source, m->min, m->max);
    }
    APPEND(source, ")");
    append_rule(source, 's', l->separator);
    for (int i = 0; i < l->n_members; i++)
        append_rule(source, 'A' + i, l->members[i].text);
}

static const char *const pieces[] = {"a", "b", ",", "ab", "a,", ",b", "b,a", "bb", "a,a,", "</s>"};

/* Returns how many steps it took. */
static int walk(const list *l, const char *source, const lsv_vocab *vocab, rng *r) {
    lsv_matcher *matcher = matcher_of(vocab, source);
    char text[LONGEST_TEXT + 64] = "";
    int n_steps = 0;
    for (size_t length = 0; length < LONGEST_TEXT; length = strlen(text), n_steps++) {
        uint32_t mask;
        lsv_token choices[COUNT(pieces)];
        int n_choices = 0;
        assert_ok(lsv_matcher_mask(matcher, &mask, 1));
        for (lsv_token token = 0; token < (lsv_token)COUNT(pieces); token++) {
            const bool is_end = token + 1 == COUNT(pieces);
            APPEND(text, "%s", is_end ? "" : pieces[token]);
            if (allows(&mask, token) != judge(l, text, !is_end))
                fail_with("%s\nis wrong about \"%s\" (token %d)", source, text, token);
            text[length] = '\0';
            if (allows(&mask, token) && !is_end)
                choices[n_choices++] = token;
        }
        if (n_choices == 0)
            break;
        const lsv_token token = choices[rng_below(r, n_choices)];
        assert_ok(lsv_matcher_accept(matcher, token));
        APPEND(text, "%s", pieces[token]);
    }
    lsv_matcher_free(matcher);
    return n_steps;
}

static void masks_allow_exactly_what_can_be_finished(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(pieces, NULL, COUNT(pieces));
    rng r = {1};
    const int n_rounds = test_rounds(3000);
    int n_steps = 0;
    for (int round = 0; round < n_rounds; round++) {
        const list l = random_list(&r);
        char source[1024] = "";
        write_source(&l, source);
        if (judge(&l, "", true))
            n_steps += walk(&l, source, vocab, &r);
        else
            assert_refused(vocab, source, strlen(source), LSV_ERROR_EMPTY, "nothing matches");
    }
    assert_true(n_steps > 2 * n_rounds);
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(masks_allow_exactly_what_can_be_finished)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
