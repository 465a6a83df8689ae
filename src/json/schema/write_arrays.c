#include "writer.h"

static void put_comma(lsv_rule_writer *w) {
    lsv_draft_common(w->draft, LSV_COMMON_COMMA);
    lsv_put(w, " ");
}

static void put_item(lsv_rule_writer *w, lsv_term *item, bool is_first) {
    if (!is_first)
        put_comma(w);
    lsv_put_value(w, item);
    lsv_put_space(w);
}

void lsv_put_items(lsv_rule_writer *w, const lsv_case *one) {
    size_t n = one->n_prefix > 0 ? one->n_prefix : 1;
    n = n > one->max ? one->max : n;
    for (size_t i = 0; i < n; i++) {
        lsv_put(w, i < one->min ? " " : " (");
        put_item(w, i < one->n_prefix ? one->prefix[i] : one->rest, i == 0);
    }
    if (n < one->max) {
        lsv_put(w, " (");
        put_item(w, one->rest, false);
        const bool is_free = one->min <= n && one->max == LSV_UNBOUNDED;
        lsv_put(w, is_free ? ")*" : ")");
        if (!is_free)
            lsv_draft_bounds(w->draft, one->min > n ? one->min - (uint32_t)n : 0,
                             one->max == LSV_UNBOUNDED ? one->max : one->max - (uint32_t)n);
    }
    for (size_t i = one->min; i < n; i++)
        lsv_put(w, ")?");
}

/* What can follow in this state. An edge that stays in it is a loop, so as not to recurse. */
void lsv_put_tally(lsv_rule_writer *w, lsv_case_tally *tally, bool is_first) {
    for (size_t i = 0; i < tally->nexts.n; i++) {
        if (tally->nexts.at[i] == tally) {
            lsv_put(w, "(");
            put_item(w, tally->items.at[i], false);
            lsv_put(w, ")* ");
        }
    }
    lsv_put(w, "(");
    for (size_t i = 0; i < tally->nexts.n; i++) {
        lsv_case_tally *next = tally->nexts.at[i];
        if (next != tally) {
            put_item(w, tally->items.at[i], is_first);
            lsv_put(w, " ");
            lsv_put_name(w, &next->rule, &w->tallies, next);
            lsv_put(w, " | ");
        }
    }
    lsv_put(w, tally->may_end ? "\"\")" : LSV_MATCHES_NOTHING ")");
}
