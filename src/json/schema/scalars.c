/* The cases of numbers and strings. */
#include "cases.h"
#include "decimal.h"
#include "write.h"

#include <string.h>

enum {
    UNITS_PER_COMPARISON = 8
};

/* ---- Asking the core ---- */

lsv_status lsv_test_check(lsv_compiler *c, lsv_term *test, char cause[LSV_MESSAGE_SIZE]) {
    if (test->is_probed || !lsv_spend(c, 1))
        return LSV_OK;
    const lsv_case alone = {test->is.type, .max = LSV_UNBOUNDED, .tests = &test, .n_tests = 1};
    lsv_write_terminal(lsv_probe_begin(c->rules), &alone);
    lsv_grammar *probe;
    const lsv_status status = lsv_probe_end(c->rules, &probe, cause);
    const size_t n_probes = c->probes.n;
    lsv_push(c, &c->probes, probe);
    if (c->probes.n > n_probes)
        test->link.probe = probe;
    else
        lsv_grammar_free(probe);
    test->is_probed = status == LSV_OK || status == LSV_ERROR_EMPTY;
    return test->is_probed ? LSV_OK : status;
}

static bool core_matches(lsv_compiler *c, const lsv_term *value, lsv_term *test) {
    char cause[LSV_MESSAGE_SIZE];
    const lsv_status status = lsv_test_check(c, test, cause);
    if (status != LSV_OK)
        lsv_refuse(c, test->site, status, cause);
    return test->link.probe &&
           lsv_probe_matches(c->rules, test->link.probe, value->is.bytes, value->is.n);
}

bool lsv_is_integer_test(const lsv_term *test) {
    return test->is.kind == LSV_TERM_MULTIPLE && strcmp(test->is.parts[0]->is.bytes, "1") == 0;
}

static bool is_whole_bound(const lsv_term *bound) {
    return !bound->is.detail && lsv_decimal_is_whole(bound->is.parts[0]->is.bytes);
}

/* Most cases are plainly not empty, and the core need not be asked. */
static bool plainly_exists(const lsv_case *one) {
    if (one->values || one->n_tests != 1)
        return one->values || one->n_tests == 0;
    const lsv_term *test = one->tests[0];
    if (test->is.kind == LSV_TERM_MULTIPLE)
        return !one->minimum || !one->maximum ||
               (lsv_is_integer_test(test) &&
                (is_whole_bound(one->minimum) || is_whole_bound(one->maximum)));
    if (one->type == LSV_JSON_NUMBER || one->min > 0 || one->max != LSV_UNBOUNDED)
        return false;
    if (test->is.kind == LSV_TERM_NOT)
        return test->is.parts[0]->is.kind == LSV_TERM_AMONG;
    return test->is.kind == LSV_TERM_FORMAT || test->link.probe;
}

bool lsv_scalar_exists(lsv_compiler *c, const lsv_case *one) {
    if (plainly_exists(one))
        return true;
    char cause[LSV_MESSAGE_SIZE];
    lsv_write_terminal(lsv_probe_begin(c->rules), one);
    const lsv_status status = lsv_probe_end(c->rules, NULL, cause);
    if (status != LSV_OK && status != LSV_ERROR_EMPTY)
        lsv_refuse(c, one->tests[one->n_tests - 1]->site, status, cause);
    return lsv_spend(c, 1) && status == LSV_OK;
}

/* ---- Testing a value ---- */

static uint32_t count_characters(lsv_compiler *c, const lsv_term *string) {
    uint32_t count = 0;
    for (size_t i = 0; i < string->is.n; i++)
        count += ((unsigned char)string->is.bytes[i] & 0xc0) != 0x80;
    lsv_spend(c, string->is.n / 16);
    return count;
}

/* Above 0 if the number is on the bound's inner side, and 0 if it is the bound itself. */
static int side_of(lsv_compiler *c, const lsv_term *number, const lsv_term *bound) {
    const lsv_term *limit = bound->is.parts[0];
    lsv_spend(c, UNITS_PER_COMPARISON + (number->is.n + limit->is.n) / 4);
    const int order = lsv_decimal_compare(number->is.bytes, limit->is.bytes);
    return bound->is.kind == LSV_TERM_MINIMUM ? order : -order;
}

static bool is_within(lsv_compiler *c, const lsv_term *number, const lsv_term *bound) {
    return !bound || side_of(c, number, bound) >= (int)bound->is.detail;
}

static bool passes_test(lsv_compiler *c, const lsv_term *value, lsv_term *test) {
    const lsv_term_kind kind = test->is.kind;
    if (kind == LSV_TERM_AMONG)
        return lsv_term_has(test, value);
    if (kind == LSV_TERM_MINIMUM || kind == LSV_TERM_MAXIMUM)
        return is_within(c, value, test);
    if (kind == LSV_TERM_COUNT) {
        const uint32_t length = count_characters(c, value);
        return length >= test->is.min && length <= test->is.max;
    }
    return lsv_is_integer_test(test) ? lsv_decimal_is_whole(value->is.bytes)
                                     : core_matches(c, value, test);
}

/* A dropped test leaves the answer open. */
typedef enum answer {
    NO,
    MAYBE,
    YES
} answer;

static answer evaluate(lsv_compiler *c, const lsv_term *value, lsv_term *term) {
    const lsv_term_kind kind = term->is.kind;
    if (!(term->may_pass >> value->is.type & 1) || !lsv_spend(c, 1))
        return NO;
    if (term->must_pass >> value->is.type & 1)
        return YES;
    if (kind == LSV_TERM_UNKNOWN)
        return MAYBE;
    if (kind > LSV_TERM_REFERENCE)
        return passes_test(c, value, term) ? YES : NO;
    size_t n[YES + 1] = {0};
    for (size_t i = 0; i < term->is.n; i++)
        n[evaluate(c, value, term->is.parts[i])]++;
    if (kind == LSV_TERM_NOT)
        return n[NO] ? YES : n[YES] ? NO : MAYBE;
    if (kind == LSV_TERM_ANY)
        return n[YES] ? YES : n[MAYBE] ? MAYBE : NO;
    if (kind == LSV_TERM_ONE)
        return n[YES] > 1 ? NO : n[MAYBE] ? MAYBE : n[YES] ? YES : NO;
    return n[NO] ? NO : n[MAYBE] ? MAYBE : YES;
}

bool lsv_passes(lsv_compiler *c, lsv_term *value, lsv_term *term, bool negated) {
    lsv_term_summarise(c, term);
    return evaluate(c, value, term) != (negated ? YES : NO);
}

/* ---- Narrowing ---- */

static lsv_case *case_of_values(lsv_compiler *c, lsv_json_type type, lsv_term *among) {
    lsv_case *out = among->is.kind == LSV_TERM_AMONG ? lsv_case_copy(c, &c->blanks[type]) : NULL;
    if (out)
        out->values = among;
    return out;
}

lsv_case *lsv_values_filter(lsv_compiler *c, lsv_case *in, lsv_term *term, bool negated) {
    const lsv_term_form *values = &in->values->is;
    void *room[16];
    lsv_pointers kept = {room, 0, sizeof room / sizeof *room};
    for (size_t i = 0; i < values->n; i++)
        if (lsv_passes(c, values->parts[i], term, negated))
            lsv_push(c, &kept, values->parts[i]);
    if (kept.n == values->n || kept.n == 0)
        return kept.n ? in : NULL;
    return case_of_values(c, in->type, lsv_term_list(c, LSV_TERM_AMONG, in->type, 0, &kept));
}

static lsv_case *with_values(lsv_compiler *c, const lsv_case *in, lsv_term *among) {
    lsv_case *out = case_of_values(c, in->type, among);
    lsv_term *fields[] = {lsv_term_count(c, in->type, in->min, in->max), in->minimum, in->maximum};
    for (size_t i = 0; out && i < sizeof fields / sizeof(lsv_term *); i++)
        if (fields[i] && fields[i] != c->always)
            out = lsv_values_filter(c, out, fields[i], false);
    for (size_t i = 0; out && i < in->n_tests; i++)
        out = lsv_values_filter(c, out, in->tests[i], false);
    return out;
}

static lsv_case *with_bound(lsv_compiler *c, lsv_case *in, lsv_term *bound) {
    const bool is_minimum = bound->is.kind == LSV_TERM_MINIMUM;
    const lsv_term *same = is_minimum ? in->minimum : in->maximum;
    const lsv_term *opposite = is_minimum ? in->maximum : in->minimum;
    if (same && is_within(c, same->is.parts[0], bound))
        return in;
    if (opposite &&
        !(is_within(c, opposite->is.parts[0], bound) && is_within(c, bound->is.parts[0], opposite)))
        return NULL;
    lsv_case *out = lsv_case_copy(c, in);
    if (out)
        *(is_minimum ? &out->minimum : &out->maximum) = bound;
    return out;
}

void lsv_scalar_apply(lsv_compiler *c, lsv_case *in, lsv_term *test, bool negated,
                      lsv_pointers *out) {
    const lsv_term_kind kind = test->is.kind;
    const bool is_bound = kind == LSV_TERM_MINIMUM || kind == LSV_TERM_MAXIMUM;
    if (negated && is_bound)
        test = lsv_term_test(c, kind == LSV_TERM_MINIMUM ? LSV_TERM_MAXIMUM : LSV_TERM_MINIMUM,
                             LSV_JSON_NUMBER, !test->is.detail, test->is.parts[0]);
    else if (negated)
        test = lsv_term_not(c, test);
    if (!lsv_spend(c, 1))
        return;
    if (is_bound)
        lsv_push(c, out, with_bound(c, in, test));
    else if (test->is.kind == LSV_TERM_AMONG)
        lsv_push(c, out, with_values(c, in, test));
    else
        lsv_push(c, out, lsv_case_test(c, in, test));
}
