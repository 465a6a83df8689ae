/* Subschemas, the table of keywords, and the keywords that combine subschemas. */
#include "read.h"

#include <stdlib.h>
#include <string.h>

lsv_term *lsv_malformed(lsv_compiler *c, lsv_site *keyword, const char *cause) {
    return lsv_drop(c, keyword, LSV_ERROR_SYNTAX, cause);
}

/* ---- Combinators ---- */

lsv_pointers lsv_read_subschemas(lsv_compiler *c, lsv_site *keyword) {
    lsv_pointers parts = {0};
    for (size_t i = 0; i < json_object_array_length(keyword->json); i++)
        lsv_push(c, &parts,
                 lsv_read_subschema(c, keyword, json_object_array_get_idx(keyword->json, i), NULL,
                                    i + 1));
    return parts;
}

static lsv_term *read_all_of(lsv_compiler *c, lsv_site *keyword) {
    const lsv_pointers parts = lsv_read_subschemas(c, keyword);
    return lsv_term_all(c, &parts);
}

static lsv_term *read_any_of(lsv_compiler *c, lsv_site *keyword) {
    const lsv_pointers parts = lsv_read_subschemas(c, keyword);
    return lsv_term_any(c, &parts);
}

/* OpenAPI's "discriminator" names a key that must be there. pydantic refuses an object without it,
 * although it leaves a tag that has a default out of "required". */
static lsv_term *read_discriminator(lsv_compiler *c, const lsv_site *schema) {
    json_object *name = json_object_object_get(
        json_object_object_get(schema->json, "discriminator"), "propertyName");
    if (!json_object_is_type(name, json_type_string))
        return c->always;
    lsv_term *key =
        lsv_term_string(c, json_object_get_string(name), (size_t)json_object_get_string_len(name));
    return lsv_term_test(c, LSV_TERM_REQUIRED, LSV_JSON_OBJECT, LSV_MENTION_NAMED, key);
}

static lsv_term *read_one_of(lsv_compiler *c, lsv_site *keyword) {
    const lsv_pointers parts = lsv_read_subschemas(c, keyword);
    lsv_term *one =
        parts.n <= 1 ? lsv_term_any(c, &parts) : lsv_term_list(c, LSV_TERM_ONE, 0, 0, &parts);
    return lsv_term_and(c, one, read_discriminator(c, keyword->parent));
}

static lsv_term *read_value(lsv_compiler *c, lsv_site *keyword) {
    return lsv_read_subschema(c, keyword, keyword->json, NULL, 0);
}

static lsv_term *read_not(lsv_compiler *c, lsv_site *keyword) {
    return lsv_term_not(c, read_value(c, keyword));
}

/* "then" and "else" assert nothing on their own. */
static lsv_term *read_branch(lsv_compiler *c, lsv_site *keyword) {
    if (json_object_object_get(keyword->parent->json, "if"))
        read_value(c, keyword);
    return c->always;
}

static lsv_term *branch_of(lsv_compiler *c, const lsv_site *schema, const char *name) {
    const lsv_site *keyword = lsv_site_keyword(schema, name);
    return keyword && keyword->first_child ? keyword->first_child->term : c->always;
}

static lsv_term *read_if(lsv_compiler *c, lsv_site *keyword) {
    lsv_term *condition = read_value(c, keyword);
    lsv_term *then = branch_of(c, keyword->parent, "then");
    lsv_term *otherwise = branch_of(c, keyword->parent, "else");
    if (then == otherwise)
        return then;
    lsv_term *passing = lsv_term_and(c, condition, then);
    return lsv_term_or(c, passing, lsv_term_and(c, lsv_term_not(c, condition), otherwise));
}

/* ---- References ---- */

static lsv_term *refer_to(lsv_compiler *c, lsv_site *target) {
    lsv_term *reference =
        lsv_term_of(c, (lsv_term_form){LSV_TERM_REFERENCE, .detail = target->scope->id,
                                       .owner = target->json, .parts = &c->always, .n = 1});
    if (!reference->link.target) {
        reference->link.target = target;
        lsv_push(c, &c->references, reference);
    }
    if (reference->site == c->root)
        reference->site = c->site; /* so that a cycle through the root is blamed on a keyword */
    return reference;
}

static lsv_term *read_reference(lsv_compiler *c, lsv_site *keyword) {
    lsv_site *target = lsv_site_resolve(c, keyword);
    return target ? refer_to(c, target) : c->unknown;
}

static lsv_term *defer_unevaluated(lsv_compiler *c, lsv_site *keyword) {
    read_value(c, keyword);
    lsv_term *later = lsv_term_of(
        c, (lsv_term_form){LSV_TERM_REFERENCE, .owner = keyword, .parts = &c->always, .n = 1});
    lsv_push(c, &c->deferred, later);
    return later;
}

/* ---- The keywords that assert something ---- */

enum {
    BOOLEAN = 1 << json_type_boolean,
    NUMBER = 1 << json_type_int | 1 << json_type_double,
    STRING = 1 << json_type_string,
    ARRAY = 1 << json_type_array,
    OBJECT = 1 << json_type_object,
    SCHEMA = BOOLEAN | OBJECT,
    ANYTHING = 0xff
};

typedef struct keyword_info {
    const char *name;
    lsv_keyword_reader *read;
    unsigned types; /* of its value */
    int draft;      /* the first that has it */
    bool is_late;   /* it needs its siblings, or its keys go after theirs */
} keyword_info;

/* In strcmp's order. */
static const keyword_info keywords[] = {
    {"$dynamicRef", read_reference, STRING, 2020, false},
    {"$recursiveRef", read_reference, STRING, 2019, false},
    {"$ref", read_reference, STRING, 4, false},
    {"additionalItems", lsv_read_additional_items, SCHEMA, 4, false},
    {"additionalProperties", lsv_read_other_properties, SCHEMA, 4, true},
    {"allOf", read_all_of, ARRAY, 4, false},
    {"anyOf", read_any_of, ARRAY, 4, true},
    {"const", lsv_read_const, ANYTHING, 6, false},
    {"contains", lsv_read_contains, SCHEMA, 6, true},
    {"dependencies", lsv_read_dependencies, OBJECT, 4, true},
    {"dependentRequired", lsv_read_dependencies, OBJECT, 2019, true},
    {"dependentSchemas", lsv_read_dependencies, OBJECT, 2019, true},
    {"else", read_branch, SCHEMA, 7, false},
    {"enum", lsv_read_enum, ARRAY, 4, false},
    {"exclusiveMaximum", lsv_read_bound, NUMBER | BOOLEAN, 4, false},
    {"exclusiveMinimum", lsv_read_bound, NUMBER | BOOLEAN, 4, false},
    {"format", lsv_read_format, STRING, 4, true},
    {"if", read_if, SCHEMA, 7, true},
    {"items", lsv_read_items, SCHEMA | ARRAY, 4, true},
    {"maxContains", lsv_read_contains_count, NUMBER, 2019, false},
    {"maxItems", lsv_read_size, NUMBER, 4, false},
    {"maxLength", lsv_read_size, NUMBER, 4, false},
    {"maxProperties", lsv_read_size, NUMBER, 4, false},
    {"maximum", lsv_read_bound, NUMBER, 4, false},
    {"minContains", lsv_read_contains_count, NUMBER, 2019, false},
    {"minItems", lsv_read_size, NUMBER, 4, false},
    {"minLength", lsv_read_size, NUMBER, 4, false},
    {"minProperties", lsv_read_size, NUMBER, 4, false},
    {"minimum", lsv_read_bound, NUMBER, 4, false},
    {"multipleOf", lsv_read_multiple, NUMBER, 4, false},
    {"not", read_not, SCHEMA, 4, true},
    {"oneOf", read_one_of, ARRAY, 4, true},
    {"pattern", lsv_read_pattern, STRING, 4, false},
    {"patternProperties", lsv_read_pattern_properties, OBJECT, 4, false},
    {"prefixItems", lsv_read_prefix, ARRAY, 2020, false},
    {"properties", lsv_read_properties, OBJECT, 4, false},
    {"propertyNames", lsv_read_property_names, SCHEMA, 6, false},
    {"required", lsv_read_required, ARRAY, 4, true},
    {"then", read_branch, SCHEMA, 7, false},
    {"type", lsv_read_type, STRING | ARRAY, 4, false},
    {"unevaluatedItems", defer_unevaluated, SCHEMA, 2019, true},
    {"unevaluatedProperties", defer_unevaluated, SCHEMA, 2019, true},
    {"uniqueItems", lsv_read_unique, BOOLEAN, 4, false},
};

enum {
    N_KEYWORDS = sizeof keywords / sizeof *keywords
};

const char *lsv_keyword_name(size_t index) {
    return index < N_KEYWORDS ? keywords[index].name : NULL;
}

static int by_name(const void *name, const void *info) {
    return strcmp(name, ((const keyword_info *)info)->name);
}

static const char *expectation(unsigned types) {
    if (types & OBJECT)
        return types & BOOLEAN ? "it must be a schema: an object, true or false"
                               : "it must be an object";
    if (types & NUMBER)
        return "it must be a number";
    if (types & STRING)
        return "it must be a string";
    return types & ARRAY ? "it must be a list" : "it must be true or false";
}

static void adopt(lsv_site *parent, lsv_site *child) {
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
    parent->last_child = child;
}

static void read_keyword(lsv_compiler *c, lsv_site *schema, const keyword_info *info,
                         json_object *value) {
    lsv_site *keyword = lsv_site_new(c, schema, value, info->name, 0);
    if (!keyword)
        return;
    keyword->is_keyword = true;
    c->site = keyword;
    if (lsv_site_predates(schema, info->draft)) {
        lsv_remark(c, keyword, "the draft that \"$schema\" names does not have it");
    } else if (lsv_site_predates(schema, 2019) && info->read != read_reference &&
               json_object_object_get(schema->json, "$ref")) {
        lsv_remark(c, keyword, "the draft that \"$schema\" names ignores it beside \"$ref\"");
    } else if (!(info->types >> json_object_get_type(value) & 1)) {
        schema->term = lsv_malformed(c, keyword, expectation(info->types));
    } else {
        keyword->term = info->read(c, keyword);
        adopt(schema, keyword);
    }
}

static void read_keywords(lsv_compiler *c, lsv_site *schema) {
    struct {
        const keyword_info *info;
        json_object *value;
    } late[N_KEYWORDS];
    size_t n_late = 0;
    LSV_EACH_MEMBER (at, schema->json) {
        const keyword_info *info = bsearch(json_object_iter_peek_name(&at), keywords, N_KEYWORDS,
                                           sizeof *keywords, by_name);
        if (info && info->is_late) {
            late[n_late].info = info;
            late[n_late++].value = json_object_iter_peek_value(&at);
        } else if (info) {
            read_keyword(c, schema, info, json_object_iter_peek_value(&at));
        } else {
            lsv_check_annotation(c, schema, json_object_iter_peek_name(&at),
                                 json_object_iter_peek_value(&at));
        }
        c->rules->work += 4;
    }
    for (size_t i = 0; i < n_late; i++)
        read_keyword(c, schema, late[i].info, late[i].value);
}

static lsv_term *read_schema(lsv_compiler *c, lsv_site *schema) {
    if (json_object_is_type(schema->json, json_type_boolean))
        return json_object_get_boolean(schema->json) ? c->always : c->never;
    if (!json_object_is_type(schema->json, json_type_object))
        return lsv_malformed(c, schema, expectation(SCHEMA));
    lsv_site *outer = c->site;
    read_keywords(c, schema);
    void *room[8];
    lsv_pointers parts = {room, 0, sizeof room / sizeof *room};
    for (const lsv_site *keyword = schema->first_child; keyword; keyword = keyword->next)
        lsv_push(c, &parts, keyword->term);
    lsv_push(c, &parts, schema->term);
    c->site = schema;
    lsv_term *term = lsv_term_all(c, &parts);
    c->site = outer;
    return term;
}

lsv_term *lsv_read_subschema(lsv_compiler *c, lsv_site *parent, json_object *json,
                             const char *token, size_t index) {
    lsv_site *schema = lsv_site_new(c, parent, json, token, index);
    if (!schema)
        return c->never;
    lsv_site_enter(schema);
    if (schema->resource == schema)
        lsv_site_widen_scope(c, schema);
    schema->term = read_schema(c, schema);
    adopt(parent, schema);
    return schema->term;
}

/* Its keywords, such as "extends", would pass for annotations. */
static void refuse_draft_3(lsv_compiler *c) {
    json_object *uri = json_object_object_get(c->root->json, "$schema");
    if (!json_object_is_type(uri, json_type_string) ||
        !strstr(json_object_get_string(uri), "/draft-03/"))
        return;
    lsv_site *keyword = lsv_site_new(c, c->root, uri, "$schema", 0);
    if (keyword) {
        keyword->is_keyword = true;
        lsv_drop(c, keyword, LSV_ERROR_UNSUPPORTED, "the drafts that are known start at 4");
    }
}

/* Targets are read from a queue, so a long chain of references takes no stack. */
lsv_term *lsv_read_document(lsv_compiler *c, json_object *schema) {
    c->site = c->root = lsv_site_new(c, NULL, schema, NULL, 0);
    if (!c->root)
        return c->never;
    lsv_site_enter(c->root);
    refuse_draft_3(c);
    lsv_term *root = refer_to(c, c->root);
    for (size_t i = 0; i < c->references.n && lsv_spend(c, 1); i++) {
        lsv_term *reference = c->references.at[i];
        lsv_site *target = reference->link.target;
        reference->is.parts[0] = target->term = read_schema(c, target);
    }
    for (size_t i = 0; i < c->deferred.n && lsv_spend(c, 1); i++) {
        lsv_term *later = c->deferred.at[i];
        c->site = later->site;
        later->is.parts[0] = lsv_read_unevaluated(c, later->site);
    }
    for (size_t i = 0; i < c->references.n; i++)
        lsv_term_summarise(c, c->references.at[i]);
    c->site = c->root;
    lsv_check_root(c);
    return lsv_spend(c, 0) ? root->is.parts[0] : c->never;
}
