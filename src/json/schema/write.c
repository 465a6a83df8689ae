/* Rules for values, arrays and objects. A rule is named when it is first used, and written later
 * from a queue, so recursion in the schema takes no stack. */
#include "writer.h"

#include <stdlib.h>

void lsv_put_name(lsv_rule_writer *w, uint32_t *rule, lsv_pointers *queue, void *subject) {
    if (*rule == 0) {
        *rule = ++w->c->rules->n_names;
        lsv_push(w->c, queue, subject);
    }
    lsv_put(w, lsv_rule_numbered(*rule).text);
}

static void put_blank(lsv_rule_writer *w, lsv_json_type type) {
    static const char *const literals[] = {"null", "false", "true"};
    static const lsv_common_rule rules[] = {LSV_COMMON_NUMBER, LSV_COMMON_STRING, LSV_COMMON_ARRAY,
                                            LSV_COMMON_OBJECT};
    if (type < LSV_JSON_NUMBER)
        lsv_put_literal(w, literals[type]);
    else
        lsv_draft_common(w->draft, rules[type - LSV_JSON_NUMBER]);
}

void lsv_put_value(lsv_rule_writer *w, lsv_term *term) {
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
        lsv_put_name(w, &term->rule, &w->terms, term);
}

/* ---- Lists of members ---- */

typedef enum member_style {
    AS_JSON,
    AS_TAGS,
    AS_ITEM,
    AS_DISTINCT_KEY,
    AS_DISTINCT_STRING,
    AS_DISTINCT_WHOLE, /* apart from the fractions, so that ".0" can follow it */
    AS_DISTINCT_FRACTION
} member_style;

static void put_member(lsv_rule_writer *w, const char *joint, member_style style, lsv_term *key,
                       lsv_term *value, const char *suffix) {
    lsv_term *parts[] = {lsv_term_resolve(w->c, value), key};
    lsv_term *member = lsv_term_of(
        w->c, (lsv_term_form){LSV_TERM_MEMBER, .detail = style, .parts = parts, .n = key ? 2 : 1});
    lsv_put(w, joint);
    lsv_put(w, style >= AS_DISTINCT_KEY ? "distinct " : "");
    lsv_put_name(w, &member->rule, &w->terms, member);
    lsv_put(w, suffix);
}

static void begin_list(lsv_rule_writer *w, const lsv_case *one, lsv_common_rule separator) {
    lsv_put(w, "@list");
    if (one->min > 0 || one->max != LSV_UNBOUNDED)
        lsv_draft_bounds(w->draft, one->min, one->max);
    lsv_put(w, "(");
    lsv_draft_common(w->draft, separator);
    lsv_put(w, ":");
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
static void put_members(lsv_rule_writer *w, const lsv_case *one, member_style style) {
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
    lsv_put(w, ")");
}

static void put_set(lsv_rule_writer *w, const lsv_case *one) {
    begin_list(w, one, LSV_COMMON_COMMA);
    for (size_t i = 0; i < one->n_others; i++) {
        const char *joint = i == 0 ? " " : " & ";
        if (!one->others[i].is_distinct) {
            put_member(w, joint, AS_ITEM, NULL, one->others[i].value, "?");
        } else if (one->others[i].value->is.detail == 1U << LSV_JSON_STRING) {
            put_member(w, joint, AS_DISTINCT_STRING, NULL, one->rest, "*");
        } else {
            put_member(w, joint, AS_DISTINCT_WHOLE, NULL, one->rest, "*");
            put_member(w, " & ", AS_DISTINCT_FRACTION, NULL, one->rest, "*");
        }
    }
    lsv_put(w, ")");
}

/* ---- Values ---- */

static void put_case(lsv_rule_writer *w, const lsv_case *one) {
    if (lsv_case_is_blank(w->c, one)) {
        put_blank(w, one->type);
        return;
    }
    if (one->type < LSV_JSON_ARRAY) {
        lsv_write_scalar(w->c, one);
        return;
    }
    lsv_put(w, one->type == LSV_JSON_OBJECT ? "\"{\"" : "\"[\"");
    lsv_put_space(w);
    lsv_put(w, one->type == LSV_JSON_OBJECT || one->is_set || one->tallies.n > 0 ? " " : "");
    if (one->type == LSV_JSON_OBJECT)
        put_members(w, one, AS_JSON);
    else if (one->is_set)
        put_set(w, one);
    else if (one->tallies.n > 0)
        lsv_put_tally(w, one->tallies.at[0], true);
    else
        lsv_put_items(w, one);
    lsv_put(w, one->type == LSV_JSON_OBJECT ? " \"}\"" : " \"]\"");
}

/* A string with no quotes or escapes, which therefore cannot hold what would end it. */
static void put_bare_string(lsv_rule_writer *w, const lsv_case *one, bool is_key) {
    lsv_put(w, "@text((");
    lsv_write_expression(w->draft, one);
    lsv_put(w, is_key ? ") & length(1,) & !contains(" : ") & !contains(");
    if (!is_key)
        lsv_put_literal(w, w->tags->end_mark);
    for (const char *mark = w->tags->key_ends; is_key && *mark; mark++) {
        lsv_draft_literal(w->draft, mark, 1);
        lsv_put(w, mark[1] ? ", " : "");
    }
    lsv_put(w, "))");
}

static void put_cases(lsv_rule_writer *w, lsv_term *term, member_style style, bool is_key) {
    static const char *const python_words[] = {" | \"None\"", " | \"False\"", " | \"True\""};
    const lsv_pointers cases = lsv_settled_cases(w->c, term);
    for (size_t i = 0; i < cases.n; i++) {
        const lsv_case *one = cases.at[i];
        lsv_put(w, i == 0 ? "" : " | ");
        if (style == AS_TAGS && one->type == LSV_JSON_STRING)
            put_bare_string(w, one, is_key);
        else
            put_case(w, one);
        if (style == AS_TAGS && one->type < LSV_JSON_NUMBER)
            lsv_put(w, python_words[one->type]);
    }
    lsv_put(w, cases.n == 0 ? LSV_MATCHES_NOTHING : "");
}

static void put_tagged_member(lsv_rule_writer *w, lsv_term *key, lsv_term *value) {
    lsv_put(w, w->tags->before_key);
    lsv_put(w, key->is.kind == LSV_TERM_VALUE ? " " : " (");
    if (key->is.kind == LSV_TERM_VALUE)
        lsv_draft_literal(w->draft, key->is.bytes, key->is.n);
    else
        put_cases(w, key, AS_TAGS, true);
    lsv_put(w, key->is.kind == LSV_TERM_VALUE ? " " : ") ");
    lsv_put(w, w->tags->after_key);
    lsv_put(w, " (");
    put_cases(w, value, AS_TAGS, false);
    lsv_put(w, ") ");
    lsv_put(w, w->tags->after_value);
}

static void put_distinct(lsv_rule_writer *w, lsv_term *term, const char *numbers) {
    const lsv_pointers cases = lsv_cases(w->c, term);
    lsv_write_distinct(w->draft, &cases, numbers);
}

static void put_key(lsv_rule_writer *w, lsv_term *key, bool is_distinct) {
    if (is_distinct)
        put_distinct(w, key, NULL);
    else if (key->is.kind == LSV_TERM_VALUE)
        lsv_draft_json_literal(w->draft, key->is.bytes, key->is.n);
    else
        lsv_put_value(w, key);
    lsv_put(w, " ");
    lsv_draft_common(w->draft, LSV_COMMON_COLON);
    lsv_put(w, " ");
}

/* A list wants a member's first literal or terminal written in place. */
static void put_member_body(lsv_rule_writer *w, const lsv_term_form *member) {
    lsv_term *value = member->parts[0];
    if (member->detail == AS_TAGS) {
        put_tagged_member(w, member->parts[1], value);
        return;
    }
    if (member->detail == AS_ITEM) {
        put_cases(w, value, AS_ITEM, false);
    } else if (member->detail == AS_DISTINCT_WHOLE) {
        put_distinct(w, value, LSV_WHOLE_NUMBERS);
        lsv_put(w, w->c->has_draft_4_integer ? "" : " \".0\"?");
    } else if (member->detail >= AS_DISTINCT_STRING) {
        put_distinct(w, value, member->detail == AS_DISTINCT_FRACTION ? LSV_FRACTIONS : NULL);
    } else {
        put_key(w, member->parts[1], member->detail == AS_DISTINCT_KEY);
        lsv_put_value(w, value);
    }
    lsv_put_space(w);
}

static void put_head(lsv_rule_writer *w, uint32_t rule) {
    lsv_put(w, lsv_rule_numbered(rule).text);
    lsv_put(w, " ::= ");
}

static void write_queues(lsv_rule_writer *w) {
    size_t n_tallies = 0;
    for (size_t i = 0; i < w->terms.n && lsv_spend(w->c, 1); i++) {
        lsv_term *term = w->terms.at[i];
        put_head(w, term->rule);
        if (term->is.kind == LSV_TERM_MEMBER)
            put_member_body(w, &term->is);
        else
            put_cases(w, term, AS_JSON, false);
        lsv_put(w, "\n");
        for (; n_tallies < w->tallies.n; n_tallies++) {
            lsv_case_tally *tally = w->tallies.at[n_tallies];
            put_head(w, tally->rule);
            lsv_put_tally(w, tally, false);
            lsv_put(w, "\n");
        }
    }
}

lsv_rule_name lsv_write_rules(lsv_compiler *c, lsv_term *term, const lsv_parameter_tags *tags) {
    lsv_rule_writer w = {c, &c->rules->added, tags, {0}, {0}};
    const uint32_t rule = ++c->rules->n_names;
    term = lsv_term_resolve(c, term);
    if (tags) {
        const lsv_pointers cases = lsv_settled_cases(c, term);
        put_head(&w, rule);
        for (size_t i = 0; i < cases.n; i++) {
            put_members(&w, cases.at[i], AS_TAGS);
            lsv_put(&w, i + 1 < cases.n ? " | " : "\n");
        }
    } else {
        term->rule = rule;
        lsv_push(c, &w.terms, term);
    }
    write_queues(&w);
    return lsv_rule_numbered(rule);
}
