/* Rules for values, arrays and objects. A rule is named when it is first used, and written later
 * from a queue, so recursion in the schema takes no stack. */
#include "write.h"

#include <stdlib.h>
#include <string.h>

/* The core prunes what leads to it. */
#define MATCHES_NOTHING "@text(length(0) & length(1))"

typedef struct writer {
    lsv_compiler *c;
    lsv_draft *draft;
    const lsv_parameter_tags *tags;
    lsv_pointers terms, tallies; /* named, and perhaps not yet written */
} writer;

static void put(writer *w, const char *text) {
    lsv_draft_text(w->draft, text);
}

static void put_literal(writer *w, const char *text) {
    lsv_draft_literal(w->draft, text, strlen(text));
}

static void put_space(writer *w) {
    put(w, " ");
    lsv_draft_common(w->draft, LSV_COMMON_SPACE);
}

static void put_comma(writer *w) {
    lsv_draft_common(w->draft, LSV_COMMON_COMMA);
    put(w, " ");
}

static void put_name(writer *w, uint32_t *rule, lsv_pointers *queue, void *subject) {
    if (*rule == 0) {
        *rule = ++w->c->rules->n_names;
        lsv_push(w->c, queue, subject);
    }
    put(w, lsv_rule_numbered(*rule).text);
}

static void put_blank(writer *w, lsv_json_type type) {
    static const char *const literals[] = {"null", "false", "true"};
    static const lsv_common_rule rules[] = {LSV_COMMON_NUMBER, LSV_COMMON_STRING, LSV_COMMON_ARRAY,
                                            LSV_COMMON_OBJECT};
    if (type < LSV_JSON_NUMBER)
        put_literal(w, literals[type]);
    else
        lsv_draft_common(w->draft, rules[type - LSV_JSON_NUMBER]);
}

static void put_value(writer *w, lsv_term *term) {
    term = lsv_term_resolve(w->c, term);
    for (int type = 0; term->is.kind == LSV_TERM_TYPES && type < LSV_N_JSON_TYPES; type++) {
        if (term->is.detail == 1U << type) {
            put_blank(w, (lsv_json_type)type);
            return;
        }
    }
    if (term == w->c->always)
        lsv_draft_common(w->draft, LSV_COMMON_VALUE);
    else
        put_name(w, &term->rule, &w->terms, term);
}

/* ---- Lists of members ---- */

typedef enum member_style {
    AS_JSON,
    AS_TAGS,
    AS_ITEM,
    AS_DISTINCT_KEY,
    AS_DISTINCT_ITEM /* its key is its type */
} member_style;

static void put_member(writer *w, const char *joint, member_style style, lsv_term *key,
                       lsv_term *value, const char *suffix) {
    lsv_term *parts[] = {lsv_term_resolve(w->c, value), key};
    lsv_term *member = lsv_term_of(
        w->c, (lsv_term_form){LSV_TERM_MEMBER, .detail = style, .parts = parts, .n = key ? 2 : 1});
    put(w, joint);
    put(w, style >= AS_DISTINCT_KEY ? "distinct " : "");
    put_name(w, &member->rule, &w->terms, member);
    put(w, suffix);
}

static void begin_list(writer *w, const lsv_case *one, lsv_common_rule separator) {
    put(w, "@list");
    if (one->min > 0 || one->max != LSV_UNBOUNDED)
        lsv_draft_bounds(w->draft, one->min, one->max);
    put(w, "(");
    lsv_draft_common(w->draft, separator);
    put(w, ":");
}

static int by_order(const void *a, const void *b) {
    const lsv_case_member *x = *(lsv_case_member *const *)a;
    const lsv_case_member *y = *(lsv_case_member *const *)b;
    if (x->mention != y->mention)
        return y->mention - x->mention;
    if (x->order != y->order)
        return x->order < y->order ? -1 : 1;
    return (x > y) - (x < y);
}

/* The listed keys in order, then the others freely, and last any witness. */
static void put_members(writer *w, const lsv_case *one, member_style style) {
    lsv_pointers sorted = {0};
    for (size_t i = 0; i < one->n_members; i++)
        if (one->members[i].value != w->c->never || one->members[i].is_required)
            lsv_push(w->c, &sorted, &one->members[i]);
    if (sorted.n > 1)
        qsort(sorted.at, sorted.n, sizeof *sorted.at, by_order);
    begin_list(w, one, style == AS_TAGS ? LSV_COMMON_NOTHING : LSV_COMMON_COMMA);
    const char *joint = " ";
    for (size_t i = 0; i < sorted.n; i++) {
        const lsv_case_member *member = sorted.at[i];
        put_member(w, joint, style, member->key, member->value, member->is_required ? "" : "?");
        const bool is_ordered =
            member->mention == LSV_MENTION_LISTED && !w->c->rules->params.any_key_order;
        joint = is_ordered ? ", " : " & ";
    }
    for (size_t i = 0; i < one->n_others; i++, joint = " & ") {
        const lsv_case_member *other = &one->others[i];
        if (other->is_distinct && style == AS_TAGS)
            lsv_drop(w->c, one->min_site, LSV_ERROR_UNSUPPORTED, LSV_NEEDS_DISTINCT_KEYS);
        put_member(w, joint, other->is_distinct && style == AS_JSON ? AS_DISTINCT_KEY : style,
                   other->key, other->value, other->is_required && !other->witness ? "+" : "*");
    }
    joint = ", ";
    for (size_t i = 0; i < one->n_others; i++) {
        if (one->others[i].witness) {
            put_member(w, joint, style, one->others[i].key, one->others[i].witness, "");
            joint = " & ";
        }
    }
    put(w, ")");
}

/* ---- Arrays ---- */

static void put_set(writer *w, const lsv_case *one) {
    begin_list(w, one, LSV_COMMON_COMMA);
    for (size_t i = 0; i < one->n_others; i++) {
        const char *joint = i == 0 ? " " : " & ";
        if (one->others[i].is_distinct)
            put_member(w, joint, AS_DISTINCT_ITEM, one->others[i].value, one->rest, "*");
        else
            put_member(w, joint, AS_ITEM, NULL, one->others[i].value, "?");
    }
    put(w, ")");
}

static void put_item(writer *w, lsv_term *item, bool is_first) {
    if (!is_first)
        put_comma(w);
    put_value(w, item);
    put_space(w);
}

static void put_items(writer *w, const lsv_case *one) {
    size_t n = one->n_prefix > 0 ? one->n_prefix : 1;
    n = n > one->max ? one->max : n;
    for (size_t i = 0; i < n; i++) {
        put(w, i < one->min ? " " : " (");
        put_item(w, i < one->n_prefix ? one->prefix[i] : one->rest, i == 0);
    }
    if (n < one->max) {
        put(w, " (");
        put_item(w, one->rest, false);
        const bool is_free = one->min <= n && one->max == LSV_UNBOUNDED;
        put(w, is_free ? ")*" : ")");
        if (!is_free)
            lsv_draft_bounds(w->draft, one->min > n ? one->min - (uint32_t)n : 0,
                             one->max == LSV_UNBOUNDED ? one->max : one->max - (uint32_t)n);
    }
    for (size_t i = one->min; i < n; i++)
        put(w, ")?");
}

/* What can follow in this state. An edge that stays in it is a loop, so as not to recurse. */
static void put_tally(writer *w, lsv_case_tally *tally, bool is_first) {
    for (size_t i = 0; i < tally->nexts.n; i++) {
        if (tally->nexts.at[i] == tally) {
            put(w, "(");
            put_item(w, tally->items.at[i], false);
            put(w, ")* ");
        }
    }
    put(w, "(");
    for (size_t i = 0; i < tally->nexts.n; i++) {
        lsv_case_tally *next = tally->nexts.at[i];
        if (next != tally) {
            put_item(w, tally->items.at[i], is_first);
            put(w, " ");
            put_name(w, &next->rule, &w->tallies, next);
            put(w, " | ");
        }
    }
    put(w, tally->may_end ? "\"\")" : MATCHES_NOTHING ")");
}

/* ---- Values ---- */

static void put_case(writer *w, const lsv_case *one) {
    if (lsv_case_is_blank(w->c, one)) {
        put_blank(w, one->type);
        return;
    }
    if (one->type < LSV_JSON_ARRAY) {
        lsv_write_scalar(w->c, one);
        return;
    }
    put(w, one->type == LSV_JSON_OBJECT ? "\"{\"" : "\"[\"");
    put_space(w);
    put(w, one->type == LSV_JSON_OBJECT || one->is_set || one->tallies.n > 0 ? " " : "");
    if (one->type == LSV_JSON_OBJECT)
        put_members(w, one, AS_JSON);
    else if (one->is_set)
        put_set(w, one);
    else if (one->tallies.n > 0)
        put_tally(w, one->tallies.at[0], true);
    else
        put_items(w, one);
    put(w, one->type == LSV_JSON_OBJECT ? " \"}\"" : " \"]\"");
}

/* A string with no quotes or escapes, which therefore cannot hold what would end it. */
static void put_bare_string(writer *w, const lsv_case *one, bool is_key) {
    put(w, "@text((");
    lsv_write_expression(w->draft, one);
    put(w, is_key ? ") & length(1,) & !contains(" : ") & !contains(");
    if (!is_key)
        put_literal(w, w->tags->end_mark);
    for (const char *mark = w->tags->key_ends; is_key && *mark; mark++) {
        lsv_draft_literal(w->draft, mark, 1);
        put(w, mark[1] ? ", " : "");
    }
    put(w, "))");
}

static void put_cases(writer *w, lsv_term *term, member_style style, bool is_key) {
    static const char *const python_words[] = {" | \"None\"", " | \"False\"", " | \"True\""};
    const lsv_pointers cases = lsv_settled_cases(w->c, term);
    for (size_t i = 0; i < cases.n; i++) {
        const lsv_case *one = cases.at[i];
        put(w, i == 0 ? "" : " | ");
        if (style == AS_TAGS && one->type == LSV_JSON_STRING)
            put_bare_string(w, one, is_key);
        else
            put_case(w, one);
        if (style == AS_TAGS && one->type < LSV_JSON_NUMBER)
            put(w, python_words[one->type]);
    }
    put(w, cases.n == 0 ? MATCHES_NOTHING : "");
}

static void put_tagged_member(writer *w, lsv_term *key, lsv_term *value) {
    put(w, w->tags->before_key);
    put(w, key->is.kind == LSV_TERM_VALUE ? " " : " (");
    if (key->is.kind == LSV_TERM_VALUE)
        lsv_draft_literal(w->draft, key->is.bytes, key->is.n);
    else
        put_cases(w, key, AS_TAGS, true);
    put(w, key->is.kind == LSV_TERM_VALUE ? " " : ") ");
    put(w, w->tags->after_key);
    put(w, " (");
    put_cases(w, value, AS_TAGS, false);
    put(w, ") ");
    put(w, w->tags->after_value);
}

static void put_distinct(writer *w, lsv_term *term, lsv_json_type type) {
    const lsv_pointers cases = lsv_cases(w->c, term);
    lsv_write_distinct(w->draft, &cases, type);
}

static void put_key(writer *w, lsv_term *key, bool is_distinct) {
    if (is_distinct)
        put_distinct(w, key, LSV_JSON_STRING);
    else if (key->is.kind == LSV_TERM_VALUE)
        lsv_draft_json_literal(w->draft, key->is.bytes, key->is.n);
    else
        put_value(w, key);
    put(w, " ");
    lsv_draft_common(w->draft, LSV_COMMON_COLON);
    put(w, " ");
}

/* A list wants a member's first literal or terminal written in place. */
static void put_member_body(writer *w, const lsv_term_form *member) {
    lsv_term *value = member->parts[0];
    if (member->detail == AS_TAGS) {
        put_tagged_member(w, member->parts[1], value);
        return;
    }
    if (member->detail == AS_ITEM) {
        put_cases(w, value, AS_ITEM, false);
    } else if (member->detail == AS_DISTINCT_ITEM) {
        const bool is_string = member->parts[1]->is.detail == 1U << LSV_JSON_STRING;
        put_distinct(w, value, is_string ? LSV_JSON_STRING : LSV_JSON_NUMBER);
    } else {
        put_key(w, member->parts[1], member->detail == AS_DISTINCT_KEY);
        put_value(w, value);
    }
    put_space(w);
}

static void put_head(writer *w, uint32_t rule) {
    put(w, lsv_rule_numbered(rule).text);
    put(w, " ::= ");
}

static void write_queues(writer *w) {
    size_t n_tallies = 0;
    for (size_t i = 0; i < w->terms.n && lsv_spend(w->c, 1); i++) {
        lsv_term *term = w->terms.at[i];
        put_head(w, term->rule);
        if (term->is.kind == LSV_TERM_MEMBER)
            put_member_body(w, &term->is);
        else
            put_cases(w, term, AS_JSON, false);
        put(w, "\n");
        for (; n_tallies < w->tallies.n; n_tallies++) {
            lsv_case_tally *tally = w->tallies.at[n_tallies];
            put_head(w, tally->rule);
            put_tally(w, tally, false);
            put(w, "\n");
        }
    }
}

lsv_rule_name lsv_write_rules(lsv_compiler *c, lsv_term *term, const lsv_parameter_tags *tags) {
    writer w = {c, &c->rules->added, tags, {0}, {0}};
    const uint32_t rule = ++c->rules->n_names;
    term = lsv_term_resolve(c, term);
    if (tags) {
        const lsv_pointers cases = lsv_settled_cases(c, term);
        put_head(&w, rule);
        for (size_t i = 0; i < cases.n; i++) {
            put_members(&w, cases.at[i], AS_TAGS);
            put(&w, i + 1 < cases.n ? " | " : "\n");
        }
    } else {
        term->rule = rule;
        lsv_push(c, &w.terms, term);
    }
    write_queues(&w);
    return lsv_rule_numbered(rule);
}
