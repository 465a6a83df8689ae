/* An array's uniqueItems becomes a set of values, and its "contains" an automaton that counts. */
#include "write.h"

#include <stdio.h>

enum {
    MOST_COUNTERS = 8,
    MOST_TALLIES = 4096
};

/* ---- Sets ---- */

static bool has_repeat(lsv_compiler *c, const lsv_term *constant) {
    c->stamp++;
    for (size_t i = 0; i < constant->is.n; i++) {
        if (constant->is.parts[i]->stamp == c->stamp)
            return true;
        constant->is.parts[i]->stamp = c->stamp;
    }
    return false;
}

static lsv_term *constant_of(lsv_compiler *c, lsv_term *value) {
    return lsv_term_and(c, lsv_term_types(c, 1U << value->is.type),
                        lsv_term_test(c, LSV_TERM_AMONG, value->is.type, 0, value));
}

/* A member for each value of a type that has few, or else one for the type, which the core keeps
 * from repeating. */
static void list_members(lsv_compiler *c, const lsv_pointers *cases, lsv_json_type type,
                         lsv_pointers *values) {
    const size_t first = values->n;
    for (size_t i = 0; i < cases->n; i++) {
        const lsv_case *one = cases->at[i];
        if (one->type == type && !one->values) {
            values->n = first;
            lsv_push(c, values, lsv_term_types(c, 1U << type));
            return;
        }
        for (size_t j = 0; one->type == type && j < one->values->is.n; j++)
            lsv_push(c, values, constant_of(c, one->values->is.parts[j]));
    }
}

static void make_set(lsv_compiler *c, lsv_case *one, const lsv_pointers *cases) {
    lsv_pointers values = {0};
    for (int type = 0; type <= LSV_JSON_STRING; type++)
        list_members(c, cases, (lsv_json_type)type, &values);
    one->is_set = true;
    one->others = lsv_arena_new(c, values.n, sizeof *one->others);
    const uint32_t stamp = ++c->stamp;
    for (size_t i = 0; one->others && i < values.n; i++) {
        lsv_term *value = values.at[i];
        const bool is_type = value->is.kind == LSV_TERM_TYPES;
        if (value->stamp != stamp)
            one->others[one->n_others++] = (lsv_case_member){
                .value = value,
                .is_distinct = is_type && value->is.detail >= 1U << LSV_JSON_NUMBER};
        value->stamp = stamp;
    }
}

/* Whether the set has enough values, which only the core can count. It may also refuse to. */
static lsv_status count_values(lsv_compiler *c, const lsv_case *one, const lsv_pointers *cases,
                               char cause[LSV_MESSAGE_SIZE]) {
    uint32_t missing = one->min;
    unsigned types = 0;
    for (size_t i = 0; i < one->n_others; i++) {
        missing -= missing > 0 && !one->others[i].is_distinct;
        types |= one->others[i].is_distinct ? one->others[i].value->is.detail : 0;
    }
    if (types == 0)
        return missing > 0 ? LSV_ERROR_EMPTY : LSV_OK;
    lsv_draft *draft = lsv_probe_begin(c->rules);
    lsv_draft_text(draft, "@list");
    lsv_draft_bounds(draft, missing, one->max);
    lsv_draft_text(draft, "(comma: distinct n* & distinct s*)\ncomma ::= \",\"");
    for (int type = LSV_JSON_NUMBER; type <= LSV_JSON_STRING; type++) {
        lsv_draft_text(draft, type == LSV_JSON_NUMBER ? "\nn ::= " : "\ns ::= ");
        lsv_write_distinct(draft, types >> type & 1 ? cases : &(lsv_pointers){0},
                           type == LSV_JSON_NUMBER ? LSV_WHOLE_NUMBERS "|" LSV_FRACTIONS : NULL);
    }
    return lsv_probe_end(c->rules, NULL, cause);
}

static lsv_status settle_set(lsv_compiler *c, lsv_case *one, bool has_counters,
                             char cause[LSV_MESSAGE_SIZE]) {
    const lsv_pointers cases = lsv_cases(c, one->rest);
    bool is_simple = one->n_prefix == 0 && !has_counters;
    for (size_t i = 0; i < cases.n; i++)
        is_simple &= ((const lsv_case *)cases.at[i])->type <= LSV_JSON_STRING;
    if (!is_simple) {
        snprintf(cause, LSV_MESSAGE_SIZE,
                 "it needs items that cannot be arrays or objects, and no tuple or \"contains\"");
        return LSV_ERROR_UNSUPPORTED;
    }
    make_set(c, one, &cases);
    return count_values(c, one, &cases, cause);
}

/* False if that leaves no array. */
static bool settle_unique(lsv_compiler *c, lsv_case *one, lsv_term *test, bool has_counters) {
    const bool negated = test->is.kind == LSV_TERM_NOT;
    if (one->constant || one->max <= 1)
        return negated == (one->constant && has_repeat(c, one->constant));
    char cause[LSV_MESSAGE_SIZE] = "it cannot be negated";
    const lsv_status status = negated       ? LSV_ERROR_UNSUPPORTED
                              : one->is_set ? LSV_OK
                                            : settle_set(c, one, has_counters, cause);
    if (status != LSV_OK && status != LSV_ERROR_EMPTY) {
        lsv_drop(c, (negated ? test->is.parts[0] : test)->site, status, cause);
        one->is_set = false;
        one->n_others = 0;
    }
    return status != LSV_ERROR_EMPTY;
}

/* ---- Counting ---- */

/* A state is a position and a count for each test, as the digits of one number. Each stops where
 * more would make no difference. */
typedef struct counters {
    const lsv_term_form *tests[MOST_COUNTERS];
    uint32_t last[MOST_COUNTERS];
    size_t n;
    uint32_t last_position;
    size_t n_states;
    lsv_case_tally **states;
} counters;

static bool size_counters(const lsv_case *one, counters *k) {
    uint32_t last = one->max != LSV_UNBOUNDED ? one->max : one->min;
    last = one->n_prefix > last ? (uint32_t)one->n_prefix : last;
    k->n_states = 1;
    for (size_t i = 0; i < k->n; i++) {
        k->last[i] = k->tests[i]->max != LSV_UNBOUNDED ? k->tests[i]->max : k->tests[i]->min;
        last = k->tests[i]->detail > last ? k->tests[i]->detail : last;
        if (k->last[i] >= MOST_TALLIES / k->n_states)
            return false;
        k->n_states *= k->last[i] + 1;
    }
    k->last_position = last > 0 ? last : 1; /* the first item has no comma */
    if (k->last_position >= MOST_TALLIES / k->n_states)
        return false;
    k->n_states *= k->last_position + 1;
    return true;
}

/* The item that counts for just the tests in `hits`, or null. `state` becomes the next one. A test
 * with no maximum may overlook an item, so it needs no negation. */
static lsv_term *step(lsv_compiler *c, const lsv_case *one, const counters *k, unsigned hits,
                      size_t *state) {
    size_t unit = (size_t)k->last_position + 1;
    const size_t position = *state % unit;
    lsv_term *item = position < one->n_prefix ? one->prefix[position] : one->rest;
    *state += position < k->last_position;
    for (size_t i = 0; i < k->n; unit *= k->last[i++] + 1) {
        const lsv_term_form *test = k->tests[i];
        const bool applies = position >= test->detail;
        if (hits >> i & 1) {
            if (!applies || *state / unit % (k->last[i] + 1) == k->last[i])
                return NULL;
            item = lsv_term_and(c, item, test->parts[0]);
            *state += unit;
        } else if (applies && test->max != LSV_UNBOUNDED) {
            item = lsv_term_and(c, item, lsv_term_not(c, test->parts[0]));
        }
    }
    return position >= one->max || lsv_is_surely_empty(c, item) ? NULL : item;
}

static bool may_end(const lsv_case *one, const counters *k, size_t state) {
    bool is_enough = state % (k->last_position + 1) >= one->min;
    state /= k->last_position + 1;
    for (size_t i = 0; i < k->n; state /= k->last[i++] + 1)
        is_enough &= state % (k->last[i] + 1) >= k->tests[i]->min;
    return is_enough;
}

static lsv_case_tally *tally_of(lsv_compiler *c, const counters *k, size_t state) {
    if (!k->states[state])
        k->states[state] = lsv_arena_new(c, 1, sizeof(lsv_case_tally));
    return k->states[state];
}

/* No edge leads to a lower state, so one pass finds all that the start leads to. */
static void build_tallies(lsv_compiler *c, lsv_case *one, counters *k) {
    k->states = lsv_arena_new(c, k->n_states, sizeof(lsv_case_tally *));
    if (!k->states || !tally_of(c, k, 0))
        return;
    for (size_t state = 0; state < k->n_states; state++) {
        lsv_case_tally *tally = k->states[state];
        if (!tally)
            continue;
        tally->may_end = may_end(one, k, state);
        lsv_push(c, &one->tallies, tally);
        for (unsigned hits = 0; hits < 1U << k->n && lsv_spend(c, 1 + k->n); hits++) {
            size_t next = state;
            lsv_term *item = step(c, one, k, hits, &next);
            lsv_push(c, &tally->items, item);
            lsv_push(c, &tally->nexts, item ? tally_of(c, k, next) : NULL);
        }
    }
}

void lsv_array_settle(lsv_compiler *c, lsv_case *in, lsv_pointers *out) {
    lsv_case *one = in->n_tests > 0 ? lsv_case_copy(c, in) : in;
    counters k = {0};
    lsv_site *site = NULL;
    bool fits = true;
    for (size_t i = 0; i < in->n_tests; i++) {
        if (in->tests[i]->is.kind != LSV_TERM_CONTAINS)
            continue;
        site = in->tests[i]->site;
        fits = k.n < MOST_COUNTERS;
        if (fits)
            k.tests[k.n++] = &in->tests[i]->is;
    }
    for (size_t i = 0; one && i < in->n_tests; i++)
        if (in->tests[i]->is.kind != LSV_TERM_CONTAINS &&
            !settle_unique(c, one, in->tests[i], k.n > 0))
            return;
    if (one && k.n > 0 && fits && size_counters(one, &k))
        build_tallies(c, one, &k);
    else if (k.n > 0)
        lsv_drop(c, site, LSV_ERROR_LIMIT,
                 "counting the items takes more than 8 counters or 4,096 states");
    lsv_push(c, out, one);
}
