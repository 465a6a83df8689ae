/* The keywords for objects and arrays. */
#include "read.h"

#include <string.h>

static lsv_term *key_named(lsv_compiler *c, const char *key) {
    return lsv_term_string(c, key, strlen(key));
}

static lsv_term *read_value(lsv_compiler *c, lsv_site *keyword) {
    return lsv_read_subschema(c, keyword, keyword->json, NULL, 0);
}

/* ---- Objects ---- */

lsv_term *lsv_read_properties(lsv_compiler *c, lsv_site *keyword) {
    lsv_pointers pairs = {0};
    LSV_EACH_MEMBER (at, keyword->json) {
        const char *key = json_object_iter_peek_name(&at);
        lsv_push(c, &pairs, key_named(c, key));
        lsv_push(c, &pairs,
                 lsv_read_subschema(c, keyword, json_object_iter_peek_value(&at), key, 0));
    }
    return lsv_term_list(c, LSV_TERM_PROPERTIES, LSV_JSON_OBJECT, LSV_MENTION_LISTED, &pairs);
}

lsv_term *lsv_read_pattern_properties(lsv_compiler *c, lsv_site *keyword) {
    lsv_pointers parts = {0};
    LSV_EACH_MEMBER (at, keyword->json) {
        const char *pattern = json_object_iter_peek_name(&at);
        lsv_term *value =
            lsv_read_subschema(c, keyword, json_object_iter_peek_value(&at), pattern, 0);
        if (!lsv_spend(c, 1))
            break;
        lsv_term *keys = lsv_pattern_at(c, keyword->last_child, pattern, strlen(pattern));
        lsv_push(c, &parts,
                 keys == c->unknown ? keys : lsv_term_each(c, LSV_EACH_PATTERN, keys, value));
    }
    return lsv_term_all(c, &parts);
}

lsv_term *lsv_declared_keys(lsv_compiler *c, lsv_site *schema) {
    const lsv_site *listed = lsv_site_keyword(schema, "properties");
    const lsv_site *patterns = lsv_site_keyword(schema, "patternProperties");
    lsv_pointers names = {0}, parts = {0};
    for (const lsv_site *site = listed ? listed->first_child : NULL; site; site = site->next)
        lsv_push(c, &names, key_named(c, site->token));
    if (names.n > 0)
        lsv_push(c, &parts, lsv_term_among(c, LSV_JSON_STRING, &names));
    for (lsv_site *site = patterns ? patterns->first_child : NULL; site; site = site->next) {
        lsv_term *keys = lsv_pattern_at(c, site, site->token, strlen(site->token));
        lsv_push(c, &parts, keys == c->unknown ? c->always : keys);
    }
    return lsv_term_any(c, &parts);
}

lsv_term *lsv_read_other_properties(lsv_compiler *c, lsv_site *keyword) {
    const size_t n_dropped = c->n_dropped;
    lsv_term *others = lsv_term_not(c, lsv_declared_keys(c, keyword->parent));
    if (c->n_dropped > n_dropped)
        return lsv_drop(c, keyword, LSV_ERROR_UNSUPPORTED, "a pattern beside it was dropped");
    return lsv_term_each(c, LSV_EACH_OTHER, others, read_value(c, keyword));
}

lsv_term *lsv_read_property_names(lsv_compiler *c, lsv_site *keyword) {
    const size_t n_dropped = c->n_dropped;
    lsv_term *names = read_value(c, keyword);
    if (c->n_dropped > n_dropped)
        return lsv_drop(c, keyword, LSV_ERROR_UNSUPPORTED, "a part of it was dropped");
    return lsv_term_each(c, LSV_EACH_NAME, lsv_term_not(c, names), c->never);
}

static lsv_term *read_keys(lsv_compiler *c, lsv_site *keyword, json_object *list) {
    lsv_pointers keys = {0};
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *key = json_object_array_get_idx(list, i);
        if (!json_object_is_type(key, json_type_string))
            return lsv_malformed(c, keyword, "the names of keys must be strings");
        lsv_push(c, &keys,
                 lsv_term_string(c, json_object_get_string(key),
                                 (size_t)json_object_get_string_len(key)));
    }
    if (keys.n == 0)
        return c->always;
    return lsv_term_list(c, LSV_TERM_REQUIRED, LSV_JSON_OBJECT, LSV_MENTION_NAMED, &keys);
}

lsv_term *lsv_read_required(lsv_compiler *c, lsv_site *keyword) {
    return read_keys(c, keyword, keyword->json);
}

lsv_term *lsv_has_key(lsv_compiler *c, const char *key) {
    return lsv_term_test(c, LSV_TERM_REQUIRED, LSV_JSON_OBJECT, LSV_MENTION_TESTED,
                         key_named(c, key));
}

/* Each is an "if" on the key's being there. */
lsv_term *lsv_read_dependencies(lsv_compiler *c, lsv_site *keyword) {
    lsv_pointers parts = {0};
    LSV_EACH_MEMBER (at, keyword->json) {
        const char *key = json_object_iter_peek_name(&at);
        json_object *value = json_object_iter_peek_value(&at);
        lsv_term *needs = json_object_is_type(value, json_type_array)
                              ? read_keys(c, keyword, value)
                              : lsv_read_subschema(c, keyword, value, key, 0);
        lsv_term *present = lsv_has_key(c, key);
        lsv_term *absent = lsv_term_not(c, present);
        if (needs != c->always)
            lsv_push(c, &parts, lsv_term_or(c, absent, lsv_term_and(c, present, needs)));
    }
    lsv_term *others = lsv_term_types(c, LSV_EVERY_TYPE & ~(1U << LSV_JSON_OBJECT));
    return lsv_term_or(c, others, lsv_term_all(c, &parts));
}

/* ---- Arrays ---- */

lsv_term *lsv_read_prefix(lsv_compiler *c, lsv_site *keyword) {
    const lsv_pointers items = lsv_read_subschemas(c, keyword);
    return lsv_term_list(c, LSV_TERM_PREFIX, LSV_JSON_ARRAY, false, &items);
}

static lsv_term *read_items_after(lsv_compiler *c, lsv_site *keyword, json_object *prefix) {
    const uint32_t from = prefix ? (uint32_t)json_object_array_length(prefix) : 0;
    lsv_term *item = read_value(c, keyword);
    return item == c->always ? item : lsv_term_test(c, LSV_TERM_ITEMS, LSV_JSON_ARRAY, from, item);
}

lsv_term *lsv_read_items(lsv_compiler *c, lsv_site *keyword) {
    if (json_object_is_type(keyword->json, json_type_array))
        return lsv_read_prefix(c, keyword);
    const lsv_site *prefix = lsv_site_keyword(keyword->parent, "prefixItems");
    return read_items_after(c, keyword, prefix ? prefix->json : NULL);
}

lsv_term *lsv_read_additional_items(lsv_compiler *c, lsv_site *keyword) {
    json_object *prefix = json_object_object_get(keyword->parent->json, "items");
    if (!json_object_is_type(prefix, json_type_array))
        return c->always;
    return read_items_after(c, keyword, prefix);
}

lsv_term *lsv_read_contains_count(lsv_compiler *c, lsv_site *keyword) {
    uint32_t count;
    if (!lsv_read_whole(keyword->json, &count))
        return lsv_malformed(c, keyword, "it must be a whole number, at least 0");
    return c->always;
}

static uint32_t count_beside(const lsv_site *keyword, const char *name, uint32_t otherwise) {
    const lsv_site *sibling = lsv_site_keyword(keyword->parent, name);
    uint32_t count;
    return sibling && lsv_read_whole(sibling->json, &count) ? count : otherwise;
}

lsv_term *lsv_read_contains(lsv_compiler *c, lsv_site *keyword) {
    lsv_term *item = read_value(c, keyword);
    return lsv_term_of(
        c, (lsv_term_form){
               LSV_TERM_CONTAINS, LSV_JSON_ARRAY, .min = count_beside(keyword, "minContains", 1),
               .max = count_beside(keyword, "maxContains", LSV_UNBOUNDED), .parts = &item, .n = 1});
}

lsv_term *lsv_read_unique(lsv_compiler *c, lsv_site *keyword) {
    if (!json_object_get_boolean(keyword->json))
        return c->always;
    return lsv_term_of(c, (lsv_term_form){LSV_TERM_UNIQUE, LSV_JSON_ARRAY, .owner = keyword});
}
