/* unevaluatedProperties and unevaluatedItems apply to what the subschemas that passed left alone.
 * Each way for those to pass becomes an alternative. A value may take any way that it fits: one
 * that overlooks a subschema only leaves more for the keyword to test, so none is too kind. */
#include "read.h"

#include <string.h>

enum {
    MOST_WAYS = 256,
    MOST_DEPTH = 64
};

typedef struct way {
    lsv_term *condition;
    lsv_term *covered; /* keys that pass this were evaluated, or else such items */
    uint32_t n_items;  /* and so were this many first items */
} way;

typedef struct search {
    lsv_compiler *c;
    const lsv_site *keyword;
    bool of_items, is_too_large;
    int depth;
} search;

static lsv_pointers one_way(search *s, lsv_term *condition, lsv_term *covered, uint32_t n_items) {
    lsv_pointers ways = {0};
    way *only = lsv_arena_new(s->c, 1, sizeof *only);
    if (only)
        *only = (way){condition, covered, n_items};
    lsv_push(s->c, &ways, only);
    return ways;
}

static lsv_pointers given(search *s, lsv_term *condition) {
    return one_way(s, condition, s->c->never, 0);
}

static bool covers_nothing(const search *s, lsv_pointers ways) {
    for (size_t i = 0; i < ways.n; i++) {
        const way *w = ways.at[i];
        if (w->covered != s->c->never || w->n_items > 0)
            return false;
    }
    return true;
}

static lsv_pointers either(search *s, lsv_pointers a, lsv_pointers b) {
    for (size_t i = 0; i < b.n; i++)
        lsv_push(s->c, &a, b.at[i]);
    return covers_nothing(s, a) ? given(s, s->c->always) : a;
}

static lsv_pointers both(search *s, lsv_pointers a, lsv_pointers b) {
    lsv_pointers ways = {0};
    s->is_too_large |= b.n > 0 && a.n > MOST_WAYS / b.n;
    for (size_t i = 0; !s->is_too_large && i < a.n * b.n; i++) {
        const way *x = a.at[i / b.n];
        const way *y = b.at[i % b.n];
        lsv_term *condition = lsv_term_and(s->c, x->condition, y->condition);
        const lsv_pointers joint = one_way(s, condition, lsv_term_or(s->c, x->covered, y->covered),
                                           x->n_items > y->n_items ? x->n_items : y->n_items);
        lsv_push(s->c, &ways, joint.n ? joint.at[0] : NULL);
    }
    return ways;
}

static lsv_pointers ways_of(search *s, lsv_site *schema);

static lsv_pointers ways_if(search *s, lsv_term *condition, lsv_site *schema) {
    const lsv_pointers ways = ways_of(s, schema);
    return both(s, given(s, condition), ways);
}

static lsv_site *value_of(const lsv_site *keyword) {
    return keyword ? keyword->first_child : NULL;
}

static lsv_pointers ways_of_if(search *s, const lsv_site *keyword) {
    lsv_site *test = keyword->first_child;
    lsv_pointers passing = ways_if(s, test->term, test);
    passing = both(s, passing, ways_of(s, value_of(lsv_site_keyword(keyword->parent, "then"))));
    return either(s, passing,
                  ways_if(s, lsv_term_not(s->c, test->term),
                          value_of(lsv_site_keyword(keyword->parent, "else"))));
}

static lsv_pointers ways_of_one(search *s, const lsv_site *keyword) {
    lsv_pointers ways = {0};
    for (lsv_site *branch = keyword->first_child; branch; branch = branch->next) {
        const lsv_pointers more = ways_if(s, branch->term, branch);
        for (size_t i = 0; i < more.n; i++)
            lsv_push(s->c, &ways, more.at[i]);
    }
    return either(s, ways, (lsv_pointers){0});
}

/* allOf's subschemas all pass. Each of anyOf's may, and a dependency's does if its key is there. */
static lsv_pointers ways_of_list(search *s, const lsv_site *keyword) {
    const bool is_certain = strcmp(keyword->token, "allOf") == 0;
    lsv_pointers ways = given(s, s->c->always);
    for (lsv_site *part = keyword->first_child; part; part = part->next) {
        lsv_term *condition = part->token ? lsv_has_key(s->c, part->token) : part->term;
        lsv_pointers more = ways_if(s, is_certain ? s->c->always : condition, part);
        if (!is_certain)
            more = either(s, more, given(s, s->c->always));
        ways = both(s, ways, more);
    }
    return ways;
}

static lsv_pointers ways_of_items(search *s, const lsv_site *keyword) {
    lsv_compiler *c = s->c;
    const char *name = keyword->token;
    if (strcmp(name, "contains") == 0 && keyword->draft != 2019)
        return one_way(s, c->always, keyword->first_child->term, 0);
    if (strcmp(name, "items") != 0 && !strstr("prefixItems additionalItems unevaluatedItems", name))
        return given(s, c->always);
    if (json_object_is_type(keyword->json, json_type_array))
        return one_way(s, c->always, c->never, (uint32_t)json_object_array_length(keyword->json));
    return one_way(s, c->always, c->always, 0);
}

static lsv_pointers ways_of_keyword(search *s, const lsv_site *keyword) {
    lsv_compiler *c = s->c;
    const char *name = keyword->token;
    if (name[0] == '$' && keyword->term->is.kind == LSV_TERM_REFERENCE)
        return ways_of(s, keyword->term->link.target);
    if (keyword == s->keyword || !keyword->first_child)
        return given(s, c->always);
    if (strcmp(name, "if") == 0)
        return ways_of_if(s, keyword);
    if (strcmp(name, "oneOf") == 0)
        return ways_of_one(s, keyword);
    if (strcmp(name, "allOf") == 0 || strcmp(name, "anyOf") == 0 ||
        (!s->of_items && strncmp(name, "dependen", strlen("dependen")) == 0))
        return ways_of_list(s, keyword);
    if (s->of_items)
        return ways_of_items(s, keyword);
    const bool covers_all =
        strcmp(name, "additionalProperties") == 0 || strcmp(name, "unevaluatedProperties") == 0;
    return one_way(s, c->always, covers_all ? c->always : c->never, 0);
}

static lsv_pointers ways_of(search *s, lsv_site *schema) {
    lsv_compiler *c = s->c;
    s->is_too_large |= s->depth >= MOST_DEPTH;
    if (!schema || s->is_too_large || !lsv_spend(c, 1))
        return given(s, c->always);
    lsv_pointers ways =
        one_way(s, c->always, s->of_items ? c->never : lsv_declared_keys(c, schema), 0);
    s->depth++;
    for (const lsv_site *keyword = schema->first_child; keyword; keyword = keyword->next)
        ways = both(s, ways, ways_of_keyword(s, keyword));
    s->depth--;
    return ways;
}

lsv_term *lsv_read_unevaluated(lsv_compiler *c, lsv_site *keyword) {
    search s = {c, keyword, strcmp(keyword->token, "unevaluatedItems") == 0, false, 0};
    const lsv_pointers ways = ways_of(&s, keyword->parent);
    if (s.is_too_large)
        return lsv_drop(c, keyword, LSV_ERROR_LIMIT,
                        "the subschemas beside it can pass in more than 256 ways, or are more "
                        "than 64 deep");
    lsv_term *value = keyword->first_child->term;
    lsv_pointers parts = {0};
    for (size_t i = 0; i < ways.n; i++) {
        const way *w = ways.at[i];
        lsv_term *test = s.of_items
                             ? lsv_term_test(c, LSV_TERM_ITEMS, LSV_JSON_ARRAY, w->n_items,
                                             lsv_term_or(c, w->covered, value))
                             : lsv_term_each(c, LSV_EACH_OTHER, lsv_term_not(c, w->covered), value);
        lsv_push(c, &parts, lsv_term_and(c, w->condition, test));
    }
    return lsv_term_any(c, &parts);
}
