/* What the cases of all types have in common. */
#include "cases.h"

#include <string.h>

enum {
    MOST_TO_PRUNE = 128 /* it compares every pair */
};

lsv_case *lsv_case_copy(lsv_compiler *c, const lsv_case *original) {
    lsv_case *copy = original ? lsv_arena_new(c, 1, sizeof *copy) : NULL;
    if (copy)
        *copy = *original;
    return copy;
}

lsv_case *lsv_case_count(lsv_compiler *c, lsv_case *in, uint32_t min, uint32_t max) {
    if (!in || min > max || min > in->max || max < in->min)
        return NULL;
    if (min <= in->min && max >= in->max)
        return in;
    lsv_case *out = lsv_case_copy(c, in);
    if (out && min > in->min) {
        out->min = min;
        out->min_site = c->site;
    }
    if (out && max < in->max)
        out->max = max;
    return out;
}

static bool is_negation(const lsv_term *a, const lsv_term *b) {
    return a->is.kind == LSV_TERM_NOT && a->is.parts[0] == b;
}

lsv_case *lsv_case_test(lsv_compiler *c, lsv_case *in, lsv_term *test) {
    size_t n_before = 0;
    for (size_t i = 0; in && i < in->n_tests; i++) {
        if (in->tests[i] == test)
            return in;
        if (is_negation(in->tests[i], test) || is_negation(test, in->tests[i]))
            return NULL;
        n_before += in->tests[i]->id < test->id;
    }
    lsv_case *out = lsv_case_copy(c, in);
    lsv_term **tests = out ? lsv_arena_new(c, ++out->n_tests, sizeof(lsv_term *)) : NULL;
    if (!tests)
        return NULL;
    for (size_t i = 0; i < in->n_tests; i++)
        tests[i + (i >= n_before)] = in->tests[i];
    tests[n_before] = test;
    out->tests = tests;
    return out;
}

bool lsv_case_is_blank(const lsv_compiler *c, const lsv_case *one) {
    return one == &c->blanks[one->type];
}

/* ---- Pruning, which only compares what is written ---- */

static bool is_among(const lsv_term *term, lsv_term *const *terms, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (terms[i] == term)
            return true;
    return false;
}

static bool implies(lsv_compiler *c, const lsv_term *a, lsv_term *b) {
    if (a == b || a == c->never || b == c->always)
        return true;
    if (a->is.kind != LSV_TERM_ALL)
        return false;
    const bool is_list = b->is.kind == LSV_TERM_ALL;
    for (size_t i = 0; i < (is_list ? b->is.n : 1); i++)
        if (!lsv_spend(c, a->is.n / 4) ||
            !is_among(is_list ? b->is.parts[i] : b, a->is.parts, a->is.n))
            return false;
    return true;
}

static bool covers_items(lsv_compiler *c, const lsv_case *wide, const lsv_case *narrow) {
    for (size_t i = 0; i < wide->n_prefix || i < narrow->n_prefix; i++, c->rules->work++)
        if (!implies(c, i < narrow->n_prefix ? narrow->prefix[i] : narrow->rest,
                     i < wide->n_prefix ? wide->prefix[i] : wide->rest))
            return false;
    return implies(c, narrow->rest, wide->rest);
}

/* The wide case must also declare what the narrow one does, or closed objects would lose keys. */
static bool covers_members(lsv_compiler *c, const lsv_case *wide, const lsv_case *narrow) {
    const lsv_case_member *w = wide->members;
    size_t n_left = wide->n_members;
    for (size_t i = 0; i < narrow->n_members && n_left <= narrow->n_members - i; i++) {
        const lsv_case_member *n = &narrow->members[i];
        c->rules->work++;
        if (n_left == 0 || w->key != n->key) {
            if (n->mention != LSV_MENTION_TESTED)
                return false;
            continue;
        }
        if (w->is_required > n->is_required || w->mention < n->mention ||
            !implies(c, n->value, w->value))
            return false;
        w++;
        n_left--;
    }
    return n_left == 0 && wide->lists_keys <= narrow->lists_keys &&
           wide->is_open >= narrow->is_open;
}

static bool covers(lsv_compiler *c, const lsv_case *wide, const lsv_case *narrow) {
    if (wide->type != narrow->type || !lsv_spend(c, 1))
        return false;
    if (lsv_case_is_blank(c, wide))
        return true;
    if (wide->min > narrow->min || wide->max < narrow->max || wide->n_tests > narrow->n_tests ||
        (wide->values && wide->values != narrow->values) ||
        (wide->minimum && wide->minimum != narrow->minimum) ||
        (wide->maximum && wide->maximum != narrow->maximum))
        return false;
    for (size_t i = 0; i < wide->n_tests; i++)
        if (!lsv_spend(c, 1 + i / 4) || !is_among(wide->tests[i], narrow->tests, narrow->n_tests))
            return false;
    return covers_items(c, wide, narrow) && covers_members(c, wide, narrow);
}

void lsv_cases_prune(lsv_compiler *c, lsv_pointers *cases, size_t first) {
    if (cases->n - first > MOST_TO_PRUNE)
        return;
    size_t n_kept = first;
    for (size_t i = first; i < cases->n; i++) {
        lsv_case *next = cases->at[i];
        bool is_new = true;
        for (size_t j = first; is_new && j < n_kept; j++)
            is_new = !covers(c, cases->at[j], next);
        if (!is_new)
            continue;
        size_t n = first;
        for (size_t j = first; j < n_kept; j++)
            if (!covers(c, next, cases->at[j]))
                cases->at[n++] = cases->at[j];
        cases->at[n] = next;
        n_kept = n + 1;
    }
    cases->n = n_kept;
}
