/* Whether any value passes a term, and if none does, why. */
#include "cases.h"
#include "read.h"

#include <string.h>

enum {
    MOST_DEPTH = 512
};

lsv_pointers lsv_settled_cases(lsv_compiler *c, lsv_term *term) {
    term = lsv_term_resolve(c, term);
    if (term->settled)
        return *term->settled;
    const lsv_pointers cases = lsv_cases(c, term);
    lsv_pointers *settled = lsv_arena_new(c, 1, sizeof *settled);
    for (size_t i = 0; settled && i < cases.n; i++) {
        lsv_case *one = cases.at[i];
        if (one->type == LSV_JSON_OBJECT && !lsv_case_is_blank(c, one))
            lsv_object_settle(c, one, settled);
        else if (one->type == LSV_JSON_ARRAY)
            lsv_array_settle(c, one, settled);
        else
            lsv_push(c, settled, one);
    }
    term->settled = lsv_spend(c, 1) ? settled : NULL;
    return term->settled ? *settled : (lsv_pointers){0};
}

/* ---- The search ---- */

static bool has_value(lsv_compiler *c, lsv_term *term, int depth);

/* The tallies are in an order in which no edge leads back. */
static bool can_end(lsv_compiler *c, const lsv_case *one, int depth) {
    const uint32_t stamp = ++c->stamp;
    for (size_t i = 0; i < one->tallies.n; i++) {
        const lsv_case_tally *tally = one->tallies.at[i];
        if (i > 0 && tally->stamp < stamp)
            continue;
        if (tally->may_end)
            return true;
        for (size_t j = 0; j < tally->nexts.n; j++)
            if (has_value(c, tally->items.at[j], depth))
                ((lsv_case_tally *)tally->nexts.at[j])->stamp = c->stamp;
    }
    return false;
}

static bool has_array(lsv_compiler *c, const lsv_case *one, int depth) {
    if (one->is_set)
        return true; /* settling has counted its values */
    if (one->tallies.n > 0)
        return can_end(c, one, depth);
    for (size_t i = 0; i < one->min && i <= one->n_prefix; i++)
        if (!has_value(c, i < one->n_prefix ? one->prefix[i] : one->rest, depth))
            return false;
    return true;
}

static bool has_object(lsv_compiler *c, const lsv_case *one, int depth) {
    size_t n = 0;
    for (size_t i = 0; i < one->n_members; i++) {
        const lsv_case_member *member = &one->members[i];
        if (member->is_required && !has_value(c, member->value, depth))
            return false;
        n += member->is_required;
    }
    for (size_t i = 0; i < one->n_others; i++) {
        const lsv_case_member *other = &one->others[i];
        lsv_term *value = other->witness ? other->witness : other->value;
        if (!other->is_required && !other->witness)
            continue;
        if (!has_value(c, other->key, depth) || !has_value(c, value, depth))
            return false;
        n++;
    }
    if (n > one->max)
        return false;
    for (size_t i = 0; n < one->min && i < one->n_members; i++)
        n += !one->members[i].is_required && has_value(c, one->members[i].value, depth);
    for (size_t i = 0; n < one->min && i < one->n_others; i++)
        if (has_value(c, one->others[i].key, depth) && has_value(c, one->others[i].value, depth))
            return true;
    return n >= one->min;
}

/* Within a round, a term that is met again has no value yet: a value cannot hold itself. */
static bool has_value(lsv_compiler *c, lsv_term *term, int depth) {
    term = lsv_term_resolve(c, term);
    if (term->is_inhabited || term->round == c->round || !lsv_spend(c, 1))
        return term->is_inhabited;
    if (depth >= MOST_DEPTH)
        lsv_refuse(c, term->site, LSV_ERROR_LIMIT, "required values nest more than 512 deep");
    term->round = c->round;
    const lsv_pointers cases = lsv_settled_cases(c, term);
    for (size_t i = 0; !term->is_inhabited && i < cases.n; i++) {
        const lsv_case *one = cases.at[i];
        term->is_inhabited = one->type == LSV_JSON_OBJECT  ? has_object(c, one, depth + 1)
                             : one->type == LSV_JSON_ARRAY ? has_array(c, one, depth + 1)
                                                           : lsv_scalar_exists(c, one);
    }
    c->n_inhabited += term->is_inhabited;
    return term->is_inhabited;
}

/* A term may have been given up on too early, unless the round found nothing new. */
bool lsv_is_inhabited(lsv_compiler *c, lsv_term *term) {
    for (size_t n_known = SIZE_MAX; n_known != c->n_inhabited;) {
        n_known = c->n_inhabited;
        c->round++;
        if (has_value(c, term, 0))
            return true;
    }
    return false;
}

/* ---- Blame ---- */

static bool is_required(lsv_compiler *c, lsv_term *term, const char *name) {
    const lsv_term *key = lsv_term_string(c, name, strlen(name));
    for (size_t i = 0; term->is.kind == LSV_TERM_REQUIRED && i < term->is.n; i++)
        if (!lsv_spend(c, 1) || term->is.parts[i] == key)
            return true;
    return false;
}

/* A subschema that nothing satisfies, and that the keyword needs. */
static lsv_site *empty_part(lsv_compiler *c, const lsv_site *keyword) {
    if (keyword->token[0] == '$' && keyword->term->is.kind == LSV_TERM_REFERENCE)
        return lsv_is_inhabited(c, keyword->term) ? NULL : keyword->term->link.target;
    const bool needs_keys = strcmp(keyword->token, "required") == 0;
    const lsv_site *holder = needs_keys ? lsv_site_keyword(keyword->parent, "properties") : keyword;
    if (!holder || !strstr("required allOf items prefixItems", keyword->token))
        return NULL;
    for (lsv_site *part = holder->first_child; part; part = part->next)
        if ((!needs_keys || is_required(c, keyword->term, part->token)) &&
            !lsv_is_inhabited(c, part->term))
            return part;
    return NULL;
}

/* The first keyword that leaves no value, with the type taken first. */
static lsv_site *last_straw(lsv_compiler *c, const lsv_site *schema, lsv_term *so_far) {
    lsv_site *type = lsv_site_keyword(schema, "type");
    so_far = type ? lsv_term_and(c, so_far, type->term) : so_far;
    if (!lsv_is_inhabited(c, so_far))
        return type;
    for (lsv_site *keyword = schema->first_child; keyword; keyword = keyword->next) {
        so_far = lsv_term_and(c, so_far, keyword->term);
        if (!lsv_is_inhabited(c, so_far))
            return keyword;
    }
    return NULL;
}

void lsv_refuse_empty(lsv_compiler *c, lsv_term *required_type) {
    lsv_site *blamed = c->root;
    c->is_blaming = true;
    const bool has_other_types = lsv_is_inhabited(c, c->root->term);
    lsv_term *so_far = has_other_types ? required_type : c->always;
    for (lsv_site *schema = c->root; schema && !schema->is_blamed; so_far = c->always) {
        schema->is_blamed = true;
        lsv_site *keyword = last_straw(c, schema, so_far);
        blamed = keyword ? keyword : schema;
        schema = keyword ? empty_part(c, keyword) : NULL;
    }
    lsv_refuse(c, blamed, LSV_ERROR_EMPTY,
               has_other_types ? "it leaves no object, and an object is needed here"
                               : "it leaves no value that satisfies the schema");
}
