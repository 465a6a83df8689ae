/* The cases of objects. */
#include "cases.h"

#include <stdlib.h>
#include <string.h>

static int by_key(const void *a, const void *b) {
    const uint32_t x = ((const lsv_case_member *)a)->key->id;
    const uint32_t y = ((const lsv_case_member *)b)->key->id;
    return (x > y) - (x < y);
}

lsv_case_member *lsv_object_find(const lsv_case *one, const lsv_term *key) {
    size_t low = 0;
    for (size_t high = one->n_members; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (one->members[middle].key->id < key->id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < one->n_members && one->members[low].key == key ? &one->members[low] : NULL;
}

static lsv_case *copy_with_room(lsv_compiler *c, const lsv_case *in, size_t n_more) {
    lsv_case *out = lsv_case_copy(c, in);
    lsv_case_member *members =
        out ? lsv_arena_new(c, in->n_members + n_more, sizeof *members) : NULL;
    if (!members)
        return NULL;
    if (in->n_members > 0)
        memcpy(members, in->members, in->n_members * sizeof *members);
    out->members = members;
    return out;
}

static bool is_impossible(lsv_compiler *c, const lsv_case_member *member) {
    return member->is_required && lsv_is_surely_empty(c, member->value);
}

/* A key that had no member was under the tests of every key. */
static lsv_case_member member_for(lsv_compiler *c, const lsv_case *in, lsv_term *key) {
    lsv_case_member member = {.key = key, .value = c->always};
    for (size_t i = 0; i < in->n_tests; i++) {
        const lsv_term_form *each = &in->tests[i]->is;
        if (each->kind == LSV_TERM_EACH && lsv_passes(c, key, each->parts[0], false))
            member.value = lsv_term_and(c, member.value, each->parts[1]);
    }
    return member;
}

static void merge(lsv_compiler *c, lsv_case_member *member, const lsv_case_member *more) {
    member->value = lsv_term_and(c, member->value, more->value);
    member->is_required |= more->is_required;
    if (more->mention > member->mention ||
        (more->mention == member->mention && more->order < member->order))
        member->order = more->order;
    if (more->mention > member->mention)
        member->mention = more->mention;
}

/* Only "required" can name a key twice, and then the two members are alike. */
static void sort_members(lsv_compiler *c, lsv_case *one) {
    lsv_spend(c, 4 * one->n_members);
    qsort(one->members, one->n_members, sizeof *one->members, by_key);
    size_t n = 1;
    for (size_t i = 1; i < one->n_members; i++)
        if (one->members[i].key != one->members[n - 1].key)
            one->members[n++] = one->members[i];
    one->n_members = n;
}

lsv_case *lsv_object_add(lsv_compiler *c, lsv_case *in, const lsv_case_member *members, size_t n) {
    lsv_case *out = copy_with_room(c, in, n);
    bool is_sorted = true;
    for (size_t i = 0; out && i < n; i++) {
        const lsv_case_member *old = lsv_object_find(in, members[i].key);
        lsv_case_member *member =
            &out->members[old ? (size_t)(old - in->members) : out->n_members++];
        if (!old) {
            *member = member_for(c, in, members[i].key);
            is_sorted &= member == out->members || by_key(member - 1, member) < 0;
        }
        merge(c, member, &members[i]);
        if (is_impossible(c, member))
            return NULL;
    }
    if (out && !is_sorted)
        sort_members(c, out);
    return out;
}

/* ---- Tests ---- */

/* The i-th key of "properties" or "required", or else the way to fail the test by that key. */
static lsv_case_member member_of(lsv_compiler *c, const lsv_term_form *test, size_t i,
                                 bool negated) {
    const uint8_t mention = negated ? LSV_MENTION_TESTED : (uint8_t)test->detail;
    if (test->kind == LSV_TERM_REQUIRED)
        return (lsv_case_member){test->parts[i], negated ? c->never : c->always, .mention = mention,
                                 .is_required = !negated};
    lsv_term *value = test->parts[2 * i + 1];
    return (lsv_case_member){test->parts[2 * i], negated ? lsv_term_not(c, value) : value,
                             .mention = mention, .is_required = negated};
}

static size_t count_keys(const lsv_term_form *test) {
    return test->kind == LSV_TERM_REQUIRED ? test->n : test->n / 2;
}

static lsv_case *with_keys(lsv_compiler *c, lsv_case *in, const lsv_term_form *test,
                           lsv_case_order order) {
    const size_t n = count_keys(test);
    lsv_case_member *members = lsv_arena_new(c, n, sizeof *members);
    for (size_t i = 0; members && i < n; i++) {
        members[i] = member_of(c, test, i, false);
        members[i].order = lsv_order_part(order, i, n).first;
    }
    lsv_case *out = members ? lsv_object_add(c, in, members, n) : NULL;
    if (out)
        out->lists_keys |= test->kind == LSV_TERM_PROPERTIES;
    return out;
}

/* Whether the keys that pass are just those that have no member, or more. */
static bool takes_all_others(lsv_compiler *c, const lsv_case *in, const lsv_term *keys) {
    if (keys->is.kind != LSV_TERM_NOT || keys->is.parts[0]->is.kind != LSV_TERM_AMONG)
        return keys == c->always;
    const lsv_term_form *spared = &keys->is.parts[0]->is;
    for (size_t i = 0; i < spared->n; i++)
        if (!lsv_spend(c, 1) || !lsv_object_find(in, spared->parts[i]))
            return false;
    return true;
}

static lsv_case *with_each(lsv_compiler *c, lsv_case *in, lsv_term *test) {
    lsv_term *keys = test->is.parts[0];
    lsv_term *value = test->is.parts[1];
    lsv_case *out = copy_with_room(c, lsv_case_test(c, in, test), 0);
    if (!out)
        return NULL;
    for (size_t i = 0; value != c->always && i < out->n_members; i++) {
        lsv_case_member *member = &out->members[i];
        if (!lsv_passes(c, member->key, keys, false))
            continue;
        member->value = lsv_term_and(c, member->value, value);
        if (is_impossible(c, member))
            return NULL;
    }
    out->is_sealed |= value == c->never && takes_all_others(c, in, keys);
    out->lists_keys |= test->is.detail == LSV_EACH_PATTERN;
    out->is_open |= test->is.detail == LSV_EACH_OTHER;
    return out;
}

/* Some key fails. Unless all the keys are known, which one is left for settling. */
static void without_each(lsv_compiler *c, lsv_case *in, lsv_term *test, lsv_pointers *out) {
    lsv_term *failing = lsv_term_not(c, test->is.parts[1]);
    if (!in->is_sealed && failing != c->never)
        lsv_push(c, out, lsv_case_test(c, in, lsv_term_not(c, test)));
    for (size_t i = 0; in->is_sealed && i < in->n_members; i++) {
        const lsv_case_member witness = {in->members[i].key, failing, .is_required = true};
        if (lsv_passes(c, witness.key, test->is.parts[0], false))
            lsv_push(c, out, lsv_object_add(c, in, &witness, 1));
    }
}

void lsv_object_apply(lsv_compiler *c, lsv_case *in, lsv_term *test, bool negated,
                      lsv_case_order order, lsv_pointers *out) {
    const size_t first = out->n;
    if (!negated) {
        lsv_push(c, out,
                 test->is.kind == LSV_TERM_EACH ? with_each(c, in, test)
                                                : with_keys(c, in, &test->is, order));
    } else if (test->is.kind == LSV_TERM_EACH) {
        without_each(c, in, test, out);
    } else {
        for (size_t i = 0; i < count_keys(&test->is); i++) {
            const lsv_case_member failing = member_of(c, &test->is, i, true);
            lsv_push(c, out, lsv_object_add(c, in, &failing, 1));
        }
    }
    lsv_cases_prune(c, out, first);
}

/* ---- Clashes: each pair of a oneOf's branches is tried, so this allocates nothing ---- */

static bool key_clashes(lsv_compiler *c, const lsv_case *in, const lsv_term_form *test, size_t i) {
    const lsv_case_member wanted = member_of(c, test, i, false);
    const lsv_case_member *member = lsv_object_find(in, wanted.key);
    if (wanted.is_required)
        return member ? member->value == c->never : in->is_sealed;
    return member && member->is_required && member->value != wanted.value &&
           lsv_are_surely_apart(c, member->value, wanted.value);
}

bool lsv_object_clashes(lsv_compiler *c, const lsv_case *in, lsv_term *term) {
    const lsv_term_form *is = &term->is;
    if (is->kind == LSV_TERM_PROPERTIES || is->kind == LSV_TERM_REQUIRED) {
        for (size_t i = 0; i < count_keys(is) && lsv_spend(c, 1); i++)
            if (key_clashes(c, in, is, i))
                return true;
    } else if (is->kind == LSV_TERM_ALL || is->kind == LSV_TERM_REFERENCE) {
        for (size_t i = 0; i < is->n && lsv_spend(c, 1); i++)
            if (lsv_object_clashes(c, in, is->parts[i]))
                return true;
    }
    return false;
}
