/* Expressions, and their automata. A complement is pushed down to the leaves, since a pattern's is
 * not simply what it refuses: see lsv_reading. */
#include "grammar/pattern/language.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "grammar/pattern/formats.h"
#include "grammar/pattern/lengths.h"
#include "grammar/pattern/tree.h"

#include <string.h>

enum {
    MOST_DEPTH = 1000 /* operators inside operators */
};

/* An expression is interned as its kind, two operands, and then any strings. A string is its
 * length, and its bytes in whole words. */
typedef enum expression_kind {
    PATTERN, /* whether it is for the whole text */
    FORMAT,
    LENGTH,  /* the least and the most */
    STRINGS, /* their use and their number */
    NUMBER,  /* the test */
    AND,
    OR,
    NOT
} expression_kind;

enum {
    HEAD_WORDS = 3
};

typedef struct built {
    uint32_t depth;
    lsv_language *languages[2]; /* itself and its complement, once their automata are made */
} built;

struct lsv_languages {
    lsv_arena_cost cost;
    lsv_arena kept;
    lsv_arena scratch; /* empty between calls */
    lsv_interner expressions;
    built *built;
    uint32_t *key;
};

lsv_status lsv_languages_new(const lsv_allocator *allocator, lsv_limits limits, lsv_error *error,
                             lsv_languages **out) {
    lsv_languages *all = *out = lsv_allocate(allocator, 1, sizeof *all);
    if (!all)
        return LSV_FAIL_MEMORY(error);
    *all = (lsv_languages){.cost = {.allocator = *allocator, .error = error, .limits = limits},
                           .kept = {.cost = &all->cost},
                           .scratch = {.cost = &all->cost}};
    return LSV_OK;
}

size_t lsv_languages_bytes(const lsv_languages *all) {
    return all->cost.bytes;
}

void lsv_languages_free(lsv_languages *all) {
    if (!all)
        return;
    lsv_arena_clear(&all->kept);
    lsv_release(&all->cost.allocator, all);
}

/* ---- Expressions ---- */

static size_t words_for(size_t n_bytes) {
    return n_bytes / 4 + 1;
}

static lsv_status add(lsv_languages *all, expression_kind kind, uint32_t a, uint32_t b,
                      const lsv_span *strings, size_t n, lsv_expression *out) {
    uint64_t n_words = HEAD_WORDS;
    for (size_t i = 0; i < n; i++)
        n_words += 1 + words_for(strings[i].length);
    LSV_TRY(LSV_ROOM(&all->kept, all->key, n_words));
    LSV_TRY(LSV_ROOM(&all->kept, all->built, all->expressions.n + 1));
    uint32_t *word = memset(all->key, 0, (size_t)n_words * sizeof *all->key);
    *word++ = kind;
    *word++ = a;
    *word++ = b;
    for (size_t i = 0; i < n; word += words_for(strings[i++].length)) {
        *word++ = (uint32_t)strings[i].length;
        if (strings[i].length > 0)
            memcpy(word, strings[i].bytes, strings[i].length);
    }
    return lsv_intern(&all->kept, &all->expressions, all->key, (size_t)n_words, out);
}

static lsv_status add_operator(lsv_languages *all, expression_kind kind, lsv_expression a,
                               lsv_expression b, lsv_expression *out) {
    const uint32_t a_depth = all->built[a].depth;
    const uint32_t depth = 1 + (a_depth > all->built[b].depth ? a_depth : all->built[b].depth);
    if (depth > MOST_DEPTH)
        return LSV_FAIL(all->cost.error, LSV_ERROR_LIMIT, "operators nest more than %d deep",
                        MOST_DEPTH);
    LSV_TRY(add(all, kind, a, b, NULL, 0, out));
    all->built[*out].depth = depth;
    return LSV_OK;
}

lsv_status lsv_languages_and(lsv_languages *all, lsv_expression a, lsv_expression b,
                             lsv_expression *out) {
    return add_operator(all, AND, a, b, out);
}

lsv_status lsv_languages_or(lsv_languages *all, lsv_expression a, lsv_expression b,
                            lsv_expression *out) {
    return add_operator(all, OR, a, b, out);
}

lsv_status lsv_languages_not(lsv_languages *all, lsv_expression a, lsv_expression *out) {
    return add_operator(all, NOT, a, a, out);
}

lsv_status lsv_languages_pattern(lsv_languages *all, lsv_span pattern, bool whole,
                                 lsv_expression *out) {
    lsv_tree tree;
    const lsv_status status =
        lsv_tree_parse(&all->scratch, pattern.bytes, pattern.length, LSV_READ_NARROW, &tree);
    lsv_arena_clear(&all->scratch);
    LSV_TRY(status);
    return add(all, PATTERN, whole, 0, &pattern, 1, out);
}

lsv_status lsv_languages_length(lsv_languages *all, uint32_t min, uint32_t max,
                                lsv_expression *out) {
    return add(all, LENGTH, min, max, NULL, 0, out);
}

lsv_status lsv_languages_format(lsv_languages *all, lsv_span name, lsv_expression *out) {
    if (!lsv_string_format_named(name))
        return LSV_FAIL(all->cost.error, LSV_ERROR_UNSUPPORTED, "there is no format %s",
                        lsv_show_text(name.bytes, name.length).text);
    return add(all, FORMAT, 0, 0, &name, 1, out);
}

static bool is_utf8(lsv_span text) {
    uint32_t code;
    for (size_t at = 0, n; at < text.length; at += n)
        if ((n = lsv_utf8_decode(text.bytes + at, text.length - at, &code)) == 0)
            return false;
    return true;
}

lsv_status lsv_languages_strings(lsv_languages *all, lsv_strings_use use, const lsv_span *strings,
                                 size_t n, lsv_expression *out) {
    for (size_t i = 0; i < n; i++)
        if (!is_utf8(strings[i]))
            return LSV_FAIL(all->cost.error, LSV_ERROR_SYNTAX, "%s is not UTF-8",
                            lsv_show_text(strings[i].bytes, strings[i].length).text);
    return add(all, STRINGS, use, (uint32_t)n, strings, n, out);
}

lsv_status lsv_languages_number(lsv_languages *all, lsv_number_test test, lsv_span value,
                                lsv_expression *out) {
    LSV_TRY(lsv_check_number_test(test, value, all->cost.error));
    return add(all, NUMBER, test, 0, &value, 1, out);
}

/* ---- Automata ---- */

static lsv_span string_at(const uint32_t *words) {
    return (lsv_span){(const char *)(words + 1), words[0]};
}

static lsv_status draft_strings(lsv_arena *arena, const uint32_t *key, lsv_dfa *draft) {
    lsv_span *strings = NULL;
    LSV_TRY(LSV_ROOM(arena, strings, key[2]));
    const uint32_t *words = key + HEAD_WORDS;
    for (uint32_t i = 0; i < key[2]; i++, words += 1 + words_for(words[0]))
        strings[i] = string_at(words);
    return lsv_dfa_of_strings(arena, (lsv_strings_use)key[1], strings, key[2], draft);
}

static lsv_status draft_length(lsv_arena *arena, uint32_t min, uint32_t max, lsv_dfa *draft) {
    LSV_TRY(lsv_dfa_add_state(arena, draft, 1, 1));
    lsv_dfa_add_edge(draft, 0, 0);
    lsv_dfa_limit(draft, min, max);
    return LSV_OK;
}

static lsv_status draft_format(lsv_arena *arena, lsv_span name, bool lax, lsv_dfa *draft) {
    const lsv_string_format *format = lsv_string_format_named(name);
    const char *pattern = lax && format->lax ? format->lax : format->pattern;
    LSV_TRY(lsv_dfa_of_pattern(arena, (lsv_span){pattern, strlen(pattern)}, true, lax, draft));
    /* Lax validators do not count a host name's last dot. */
    if (format->longest > 0)
        lsv_dfa_limit(draft, 0, format->longest + lax);
    return LSV_OK;
}

/* The numbers that fail a test, and the texts that are no numbers. */
static lsv_status draft_other_numbers(lsv_arena *arena, const uint32_t *key, lsv_dfa *draft) {
    lsv_dfa sides[2] = {{0}};
    LSV_TRY(lsv_dfa_of_numbers(arena, (lsv_number_test)key[1], string_at(key + HEAD_WORDS), true,
                               &sides[0]));
    LSV_TRY(draft_format(arena, (lsv_span){"number", strlen("number")}, true, &sides[1]));
    lsv_dfa_negate(&sides[1]);
    for (int i = 0; i < 2; i++)
        LSV_TRY(lsv_dfa_finish(arena, arena, &sides[i]));
    return lsv_dfa_combine(arena, &sides[0], &sides[1], true, draft);
}

static lsv_status draft_leaf(lsv_arena *arena, const uint32_t *key, bool negated, lsv_dfa *draft) {
    if (key[0] == NUMBER)
        return negated ? draft_other_numbers(arena, key, draft)
                       : lsv_dfa_of_numbers(arena, (lsv_number_test)key[1],
                                            string_at(key + HEAD_WORDS), false, draft);
    if (key[0] == PATTERN)
        LSV_TRY(lsv_dfa_of_pattern(arena, string_at(key + HEAD_WORDS), key[1], negated, draft));
    else if (key[0] == FORMAT)
        LSV_TRY(draft_format(arena, string_at(key + HEAD_WORDS), negated, draft));
    else if (key[0] == STRINGS)
        LSV_TRY(draft_strings(arena, key, draft));
    else
        LSV_TRY(draft_length(arena, key[1], key[2], draft));
    if (negated)
        lsv_dfa_negate(draft);
    return LSV_OK;
}

static lsv_status keep(lsv_languages *all, lsv_dfa draft, lsv_language **out) {
    lsv_language *language = NULL;
    LSV_TRY(LSV_ROOM(&all->kept, language, 1));
    LSV_TRY(lsv_dfa_finish(&all->scratch, &all->kept, &draft));
    language->dfa = draft;
    lsv_arena_clear(&all->scratch);
    *out = language;
    return LSV_OK;
}

/* The operands' automata are made already. */
static lsv_status make_from(lsv_languages *all, const uint32_t *key, bool negated,
                            lsv_language *const operands[2], lsv_language **out) {
    lsv_dfa draft = {0};
    LSV_TRY(key[0] < AND ? draft_leaf(&all->scratch, key, negated, &draft)
                         : lsv_dfa_combine(&all->scratch, &operands[0]->dfa, &operands[1]->dfa,
                                           (key[0] == OR) != negated, &draft));
    return keep(all, draft, out);
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it. */
static lsv_status make(lsv_languages *all, lsv_expression expression, bool negated,
                       lsv_language **out) {
    const uint32_t *key = lsv_interned(&all->expressions, expression);
    lsv_language **made = &all->built[expression].languages[negated];
    lsv_language *operands[2] = {NULL, NULL};
    if (key[0] == NOT)
        return make(all, key[1], !negated, out);
    for (int i = 0; !*made && key[0] >= AND && i < 2; i++)
        LSV_TRY(make(all, key[1 + i], negated, &operands[i]));
    if (!*made)
        LSV_TRY(make_from(all, key, negated, operands, made));
    *out = *made;
    return LSV_OK;
}

lsv_status lsv_languages_build(lsv_languages *all, lsv_expression expression,
                               const lsv_language **out) {
    lsv_language *language = NULL;
    lsv_status status = make(all, expression, false, &language);
    if (status == LSV_OK && !language->to_stuck)
        status = lsv_lengths_prepare(&all->scratch, &all->kept, language);
    lsv_arena_clear(&all->scratch);
    *out = language;
    return status;
}

static lsv_status make_without_lone_nuls(lsv_languages *all, const lsv_language **language) {
    lsv_dfa draft;
    lsv_language *made = NULL;
    LSV_TRY(lsv_dfa_drop_lone_nuls(&all->scratch, &(*language)->dfa, &draft));
    LSV_TRY(keep(all, draft, &made));
    LSV_TRY(lsv_lengths_prepare(&all->scratch, &all->kept, made));
    *language = made;
    return LSV_OK;
}

/* An edge that takes U+0001 as well can stay, since that leads to the same state and count. So
 * "any character" is left whole, and keeps its shortcuts. */
lsv_status lsv_languages_avoid_nul(lsv_languages *all, const lsv_language **language) {
    if (!lsv_dfa_has_lone_nul(&(*language)->dfa))
        return LSV_OK;
    const lsv_status status = make_without_lone_nuls(all, language);
    lsv_arena_clear(&all->scratch);
    return status;
}
