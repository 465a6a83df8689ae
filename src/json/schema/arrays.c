/* The cases of arrays. */
#include "cases.h"

/* Narrows the items from `from` on: the first `n` by `items`, and all after them by `rest`. */
static lsv_case *with_items(lsv_compiler *c, lsv_case *in, size_t from, lsv_term *const *items,
                            size_t n, lsv_term *rest) {
    lsv_case *out = lsv_case_copy(c, in);
    if (!out)
        return NULL;
    out->n_prefix = from + n > in->n_prefix ? from + n : in->n_prefix;
    out->prefix = lsv_arena_new(c, out->n_prefix, sizeof(lsv_term *));
    out->rest = lsv_term_and(c, in->rest, rest);
    for (size_t i = 0; out->prefix && i < out->n_prefix; i++) {
        lsv_term *more = i < from ? c->always : i < from + n ? items[i - from] : rest;
        out->prefix[i] = lsv_term_and(c, i < in->n_prefix ? in->prefix[i] : in->rest, more);
        if (out->prefix[i] == c->never ||
            (i < in->min && more != c->always && lsv_is_surely_empty(c, out->prefix[i]))) {
            out->n_prefix = i;
            out->rest = c->never;
        }
    }
    if (!out->prefix)
        return NULL;
    return out->rest == c->never ? lsv_case_count(c, out, 0, (uint32_t)out->n_prefix) : out;
}

static lsv_case *with_contains(lsv_compiler *c, lsv_case *in, uint32_t from, lsv_term *item,
                               uint32_t min, uint32_t max) {
    if (min > max || (min == 0 && max == LSV_UNBOUNDED))
        return min > max ? NULL : in;
    if (max == 0)
        return with_items(c, in, from, NULL, 0, lsv_term_not(c, item));
    if (min > 0)
        in = lsv_case_count(c, in, min > LSV_UNBOUNDED - from ? min : from + min, LSV_UNBOUNDED);
    return lsv_case_test(c, in,
                         lsv_term_of(c, (lsv_term_form){LSV_TERM_CONTAINS, LSV_JSON_ARRAY, from,
                                                        min, max, .parts = &item, .n = 1}));
}

static void apply_prefix(lsv_compiler *c, lsv_case *in, lsv_term *test, bool negated,
                         lsv_pointers *out) {
    for (size_t i = 0; negated && i < test->is.n; i++) {
        lsv_term *failing = lsv_term_not(c, test->is.parts[i]);
        lsv_case *longer = lsv_case_count(c, in, (uint32_t)i + 1, LSV_UNBOUNDED);
        lsv_push(c, out, with_items(c, longer, i, &failing, 1, c->always));
    }
    if (negated)
        return;
    lsv_case *narrowed = with_items(c, in, 0, test->is.parts, test->is.n, c->always);
    if (narrowed && test->is.detail)
        narrowed->constant = test;
    lsv_push(c, out, narrowed);
}

void lsv_array_apply(lsv_compiler *c, lsv_case *in, lsv_term *test, bool negated,
                     lsv_pointers *out) {
    const lsv_term_form *is = &test->is;
    if (is->kind == LSV_TERM_PREFIX) {
        apply_prefix(c, in, test, negated, out);
    } else if (is->kind == LSV_TERM_UNIQUE) {
        lsv_push(c, out, lsv_case_test(c, in, negated ? lsv_term_not(c, test) : test));
    } else if (is->kind == LSV_TERM_ITEMS) {
        lsv_push(c, out,
                 negated ? with_contains(c, in, is->detail, lsv_term_not(c, is->parts[0]), 1,
                                         LSV_UNBOUNDED)
                         : with_items(c, in, is->detail, NULL, 0, is->parts[0]));
    } else if (!negated) {
        lsv_push(c, out, with_contains(c, in, is->detail, is->parts[0], is->min, is->max));
    } else {
        if (is->min > 0)
            lsv_push(c, out, with_contains(c, in, is->detail, is->parts[0], 0, is->min - 1));
        if (is->max != LSV_UNBOUNDED)
            lsv_push(c, out,
                     with_contains(c, in, is->detail, is->parts[0], is->max + 1, LSV_UNBOUNDED));
    }
}
