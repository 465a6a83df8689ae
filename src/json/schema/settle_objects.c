/* An object's tests of every key become classes of unlisted keys, each with one kind of value. */
#include "cases.h"

#include <string.h>

enum {
    MOST_CLASSES = 64,
    MOST_WITNESSES = 32,
    FEW_CLASSES = 3
};

typedef struct partition {
    lsv_case_member classes[MOST_CLASSES];
    size_t n;
    lsv_term *witnesses[MOST_WITNESSES]; /* the tests that some key must fail */
    size_t n_witnesses;
} partition;

/* ---- Closed objects ---- */

static lsv_term *patterns_of(lsv_compiler *c, const lsv_case *one) {
    lsv_term *patterns = c->never;
    for (size_t i = 0; i < one->n_tests; i++) {
        const lsv_term_form *test = &one->tests[i]->is;
        if (test->kind == LSV_TERM_EACH && test->detail == LSV_EACH_PATTERN)
            patterns = lsv_term_or(c, patterns, test->parts[0]);
    }
    return patterns;
}

bool lsv_object_needs_unlisted_key(lsv_compiler *c, const lsv_case *one) {
    for (size_t i = 0; one->lists_keys && !one->is_open && i < one->n_members; i++) {
        const lsv_case_member *member = &one->members[i];
        if (lsv_spend(c, 1) && member->is_required && member->mention == LSV_MENTION_TESTED &&
            !lsv_passes(c, member->key, patterns_of(c, one), false))
            return true;
    }
    return false;
}

/* A key that the term requires and that closing would bar, or null. */
static lsv_term *find_unlisted_need(lsv_compiler *c, const lsv_case *one, const lsv_term *term) {
    const lsv_term_form *is = &term->is;
    const bool has_parts = is->kind == LSV_TERM_ALL || is->kind == LSV_TERM_REFERENCE;
    lsv_term *found = NULL;
    for (size_t i = 0; has_parts && !found && i < is->n && lsv_spend(c, 1); i++)
        found = find_unlisted_need(c, one, is->parts[i]);
    for (size_t i = 0; is->kind == LSV_TERM_REQUIRED && !found && i < is->n; i++)
        if (lsv_spend(c, 1) && !lsv_object_find(one, is->parts[i]) &&
            !lsv_passes(c, is->parts[i], patterns_of(c, one), false))
            found = is->parts[i];
    return found;
}

lsv_case *lsv_object_shut_out(lsv_compiler *c, lsv_case *in, lsv_term *term) {
    if (!in->lists_keys || in->is_open || lsv_object_clashes(c, in, term))
        return in;
    const lsv_case_member absent = {find_unlisted_need(c, in, term), c->never,
                                    .mention = LSV_MENTION_TESTED};
    lsv_case *out = absent.key ? lsv_object_add(c, in, &absent, 1) : NULL;
    return out ? out : in;
}

/* Closing comes last, when every subschema has had its say, and only takes values away. */
static lsv_case *close_object(lsv_compiler *c, lsv_case *in) {
    lsv_pointers declared = {0};
    for (size_t i = 0; i < in->n_members; i++)
        if (in->members[i].mention != LSV_MENTION_TESTED)
            lsv_push(c, &declared, in->members[i].key);
    lsv_term *allowed = patterns_of(c, in);
    if (declared.n > 0)
        allowed = lsv_term_or(c, lsv_term_among(c, LSV_JSON_STRING, &declared), allowed);
    lsv_term *test = lsv_term_each(c, LSV_EACH_OTHER, lsv_term_not(c, allowed), c->never);
    lsv_pointers closed = {0};
    if (lsv_spend(c, 1))
        lsv_object_apply(c, in, test, false, (lsv_case_order){0, 0}, &closed);
    return closed.n ? closed.at[0] : NULL;
}

/* ---- Classes ---- */

/* The core prunes an empty class too. It is asked only if empty ones could multiply. */
static bool may_have_keys(lsv_compiler *c, const partition *p, lsv_term *keys) {
    const lsv_pointers cases = lsv_cases(c, keys);
    for (size_t i = 0; i < cases.n; i++)
        if (p->n < FEW_CLASSES || lsv_scalar_exists(c, cases.at[i]))
            return true;
    return false;
}

/* Gives the keys that pass `keys` a narrower value, and the bits of `within`. */
static void split(lsv_compiler *c, partition *p, lsv_term *keys, lsv_term *value, uint32_t within) {
    lsv_case_member split_off[MOST_CLASSES];
    lsv_case_member kept[MOST_CLASSES];
    size_t n_split = 0, n_kept = 0;
    for (size_t i = 0; i < p->n; i++) {
        lsv_case_member inside = p->classes[i], outside = inside;
        inside.key = lsv_term_and(c, inside.key, keys);
        outside.key = lsv_term_and(c, outside.key, lsv_term_not(c, keys));
        inside.value = lsv_term_and(c, inside.value, value);
        inside.within |= within;
        if (!may_have_keys(c, p, inside.key)) {
            kept[n_kept++] = p->classes[i];
            continue;
        }
        if (may_have_keys(c, p, outside.key))
            kept[n_kept++] = outside;
        else
            inside.key = p->classes[i].key;
        if (inside.value != c->never)
            split_off[n_split++] = inside;
    }
    if (n_split + n_kept > MOST_CLASSES) {
        lsv_refuse(c, c->site, LSV_ERROR_LIMIT, "the patterns cut keys into more than 64 classes");
        return;
    }
    memcpy(p->classes, split_off, n_split * sizeof *split_off);
    memcpy(p->classes + n_split, kept, n_kept * sizeof *kept);
    p->n = n_split + n_kept;
}

static bool has_value(const lsv_term *test, const lsv_term *value) {
    return test->is.kind == LSV_TERM_EACH && test->is.parts[1] == value;
}

/* The keys of all the tests that have the i-th one's value; null unless it is the first of them. */
static lsv_term *keys_sharing_value(lsv_compiler *c, const lsv_case *one, size_t i) {
    lsv_term *keys = c->never;
    for (size_t j = 0; j < one->n_tests && lsv_spend(c, 1); j++) {
        if (!has_value(one->tests[j], one->tests[i]->is.parts[1]))
            continue;
        if (j < i)
            return NULL;
        keys = lsv_term_or(c, keys, one->tests[j]->is.parts[0]);
    }
    return keys;
}

static lsv_term *unlisted_keys(lsv_compiler *c, const lsv_case *one) {
    lsv_pointers names = {0};
    for (size_t i = 0; i < one->n_members; i++)
        lsv_push(c, &names, one->members[i].key);
    return lsv_term_and(c, lsv_term_types(c, 1U << LSV_JSON_STRING),
                        lsv_term_not(c, lsv_term_among(c, LSV_JSON_STRING, &names)));
}

static void classify(lsv_compiler *c, const lsv_case *one, partition *p) {
    lsv_site *outer = c->site;
    p->n = p->n_witnesses = 0;
    if (!one->is_sealed)
        p->classes[p->n++] = (lsv_case_member){.key = unlisted_keys(c, one), .value = c->always};
    for (size_t i = 0; i < one->n_tests && lsv_spend(c, 1); i++) {
        lsv_term *test = one->tests[i];
        c->site = test->site;
        if (test->is.kind == LSV_TERM_EACH) {
            const bool matters = p->n > 0 && test->is.parts[1] != c->always;
            lsv_term *keys = matters ? keys_sharing_value(c, one, i) : NULL;
            if (keys)
                split(c, p, keys, test->is.parts[1], 0);
        } else if (p->n_witnesses < MOST_WITNESSES) {
            split(c, p, test->is.parts[0]->is.parts[0], c->always, 1U << p->n_witnesses);
            p->witnesses[p->n_witnesses++] = test->is.parts[0];
        } else {
            lsv_drop(c, test->site, LSV_ERROR_LIMIT, LSV_TOO_MANY_CASES);
        }
    }
    c->site = outer;
}

/* The keys that a class lists one by one become members, so that none is repeated or miscounted. */
static lsv_case *name_finite_classes(lsv_compiler *c, lsv_case *one, const partition *p) {
    for (size_t i = 0; i < p->n; i++) {
        const lsv_pointers cases = lsv_cases(c, p->classes[i].key);
        for (size_t j = 0; j < cases.n; j++) {
            const lsv_term *values = ((lsv_case *)cases.at[j])->values;
            lsv_case_member *members =
                values ? lsv_arena_new(c, values->is.n, sizeof *members) : NULL;
            for (size_t k = 0; members && k < values->is.n; k++)
                members[k] = (lsv_case_member){.key = values->is.parts[k], .value = c->always};
            if (members)
                one = lsv_object_add(c, one, members, values->is.n);
        }
    }
    return one;
}

/* ---- Witnesses: which key fails a negated test ---- */

static lsv_case *with_others(lsv_compiler *c, const lsv_case *in, const lsv_case_member *others,
                             size_t n) {
    lsv_case *out = lsv_case_copy(c, in);
    lsv_case_member *copies = out ? lsv_arena_new(c, n, sizeof *copies) : NULL;
    if (!copies)
        return NULL;
    out->others = memcpy(copies, others, n * sizeof *copies);
    out->n_others = n;
    return out;
}

/* An unlisted key can be written twice, and readers keep the last. So a key whose value matters
 * comes last of all, and two such keys cannot be told to differ. */
static lsv_case *fail_by_class(lsv_compiler *c, lsv_case *in, size_t i, lsv_term *test) {
    lsv_term *failing = lsv_term_not(c, test->is.parts[1]);
    lsv_term *value = lsv_term_and(c, in->others[i].value, failing);
    if (lsv_is_surely_empty(c, value))
        return NULL;
    const bool any_value_fails =
        lsv_is_surely_empty(c, lsv_term_and(c, in->others[i].value, test->is.parts[1]));
    if (!any_value_fails && in->others[i].witness) {
        lsv_drop(c, test->site, LSV_ERROR_UNSUPPORTED, LSV_NEEDS_DISTINCT_KEYS);
        return in;
    }
    lsv_case *out = with_others(c, in, in->others, in->n_others);
    if (out && any_value_fails)
        out->others[i].is_required = true;
    else if (out)
        out->others[i].witness = value;
    return out;
}

static bool fails_already(lsv_compiler *c, const lsv_case *in, lsv_term *test, uint32_t bit) {
    for (size_t i = 0; i < in->n_members; i++)
        if (in->members[i].is_required &&
            lsv_passes(c, in->members[i].key, test->is.parts[0], false) &&
            lsv_are_surely_apart(c, in->members[i].value, test->is.parts[1]))
            return true;
    for (size_t i = 0; i < in->n_others; i++)
        if (in->others[i].is_required && in->others[i].within & bit &&
            lsv_are_surely_apart(c, in->others[i].value, test->is.parts[1]))
            return true;
    return false;
}

/* A repeat of an unlisted key would count towards minProperties. Barring repeats makes masks
 * slower, so it is done only where they could make up the number. */
static lsv_case *count_distinctly(lsv_compiler *c, lsv_case *in) {
    size_t n_named = 0, n_classes = 0, n_witnesses = 0;
    for (size_t i = 0; i < in->n_members; i++)
        n_named += in->members[i].is_required;
    for (size_t i = 0; i < in->n_others; i++) {
        n_classes += in->others[i].is_required || in->others[i].witness;
        n_witnesses += in->others[i].witness != NULL;
    }
    if (in->n_others == 0 || in->min <= n_named + (n_classes > 0 ? n_classes : 1))
        return in;
    if (n_witnesses > 0)
        lsv_drop(c, in->min_site, LSV_ERROR_UNSUPPORTED, LSV_NEEDS_DISTINCT_KEYS);
    lsv_case *out = with_others(c, in, in->others, in->n_others);
    for (size_t i = 0; out && i < out->n_others; i++)
        out->others[i].is_distinct = true;
    return out;
}

static void choose_witnesses(lsv_compiler *c, lsv_case *in, const partition *p, size_t w,
                             lsv_pointers *out) {
    if (!in || !lsv_spend(c, 1))
        return;
    if (w == p->n_witnesses) {
        lsv_push(c, out, count_distinctly(c, in));
        return;
    }
    lsv_term *test = p->witnesses[w];
    if (out->n > LSV_MAX_CASES)
        lsv_refuse(c, test->site, LSV_ERROR_LIMIT, LSV_TOO_MANY_CASES);
    if (fails_already(c, in, test, 1U << w)) {
        choose_witnesses(c, in, p, w + 1, out);
        return;
    }
    for (size_t i = 0; i < in->n_members; i++) {
        const lsv_case_member failing = {in->members[i].key, lsv_term_not(c, test->is.parts[1]),
                                         .is_required = true};
        if (lsv_passes(c, failing.key, test->is.parts[0], false))
            choose_witnesses(c, lsv_object_add(c, in, &failing, 1), p, w + 1, out);
    }
    for (size_t i = 0; i < in->n_others; i++)
        if (in->others[i].within >> w & 1)
            choose_witnesses(c, fail_by_class(c, in, i, test), p, w + 1, out);
}

void lsv_object_settle(lsv_compiler *c, lsv_case *in, lsv_pointers *out) {
    if (c->closed && in->lists_keys && !in->is_open)
        in = close_object(c, in);
    if (!in)
        return;
    partition p;
    classify(c, in, &p);
    lsv_case *named = in->n_tests > 0 ? name_finite_classes(c, in, &p) : in;
    if (named && named != in)
        classify(c, named, &p);
    choose_witnesses(c, with_others(c, named, p.classes, p.n), &p, 0, out);
}
