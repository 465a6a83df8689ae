/* Sites, drafts, and what a reference names. */
#include "read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

lsv_site *lsv_site_new(lsv_compiler *c, lsv_site *parent, json_object *json, const char *token,
                       size_t index) {
    lsv_site *site = lsv_arena_new(c, 1, sizeof *site);
    if (site)
        *site = (lsv_site){.parent = parent,
                           .resource = parent ? parent->resource : site,
                           .json = json,
                           .token = token,
                           .index = index,
                           .term = c->always,
                           .draft = parent ? parent->draft : 0};
    return site;
}

static const char *string_under(json_object *object, const char *key) {
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

bool lsv_site_predates(const lsv_site *site, int draft) {
    return site->draft != 0 && site->draft < draft;
}

static int draft_named(const char *uri, int otherwise) {
    static const struct {
        const char *name;
        int draft;
    } drafts[] = {{"/draft-04/", 4},
                  {"/draft-06/", 6},
                  {"/draft-07/", 7},
                  {"/2019-09/", 2019},
                  {"/2020-12/", 2020}};
    for (size_t i = 0; uri && i < sizeof drafts / sizeof *drafts; i++)
        if (strstr(uri, drafts[i].name))
            return drafts[i].draft;
    return otherwise;
}

static const char *id_of(const lsv_site *site) {
    const char *id = string_under(site->json, site->draft == 4 ? "id" : "$id");
    if (!id && site->draft == 0)
        id = string_under(site->json, "id");
    const bool is_hidden =
        id && site->parent && lsv_site_predates(site, 2019) && string_under(site->json, "$ref");
    return is_hidden ? NULL : id;
}

void lsv_site_enter(lsv_site *site) {
    const char *id = id_of(site);
    if (id && id[0] && id[0] != '#')
        site->resource = site;
    if (site->resource == site)
        site->draft = draft_named(string_under(site->json, "$schema"), site->draft);
}

lsv_site *lsv_site_keyword(const lsv_site *schema, const char *name) {
    lsv_site *keyword = schema->first_child;
    while (keyword && strcmp(keyword->token, name) != 0)
        keyword = keyword->next;
    return keyword;
}

/* ---- The index of URIs and anchors, which only few documents need ---- */

static lsv_term *uri_of(lsv_compiler *c, lsv_site *resource) {
    if (!resource->uri) {
        const char *id = id_of(resource);
        const lsv_term *base = resource->parent ? uri_of(c, resource->parent->resource) : NULL;
        resource->uri = lsv_uri_resolve(c, base, id ? id : "");
    }
    return resource->uri;
}

/* A null `uri` stands for a dynamic anchor, in whichever resource. */
static lsv_term_form entry_for(const lsv_term *uri, const char *anchor) {
    return (lsv_term_form){LSV_TERM_URI, .owner = uri, .bytes = anchor, .n = strlen(anchor)};
}

static lsv_site *look_up(lsv_compiler *c, const lsv_term *uri, const char *anchor) {
    const lsv_term *entry = lsv_term_find(c, entry_for(uri, anchor));
    return entry ? entry->site : NULL;
}

static void index_anchor(lsv_compiler *c, lsv_site *site, const char *anchor) {
    c->site = site;
    if (anchor)
        lsv_term_of(c, entry_for(uri_of(c, site->resource), anchor));
}

static void index_names(lsv_compiler *c, lsv_site *site) {
    const char *id = id_of(site);
    const char *fragment = id ? strchr(id, '#') : NULL;
    const char *dynamic = string_under(site->json, "$dynamicAnchor");
    if (site->resource == site)
        index_anchor(c, site, "");
    index_anchor(c, site, fragment && fragment[1] ? fragment + 1 : NULL);
    index_anchor(c, site, string_under(site->json, "$anchor"));
    index_anchor(c, site, dynamic);
    if (dynamic)
        lsv_term_of(c, entry_for(NULL, dynamic))->link.n_anchors++;
}

static bool is_listed(const char *key, const char *list) {
    const size_t length = strlen(key);
    for (const char *at = list; length > 0 && (at = strstr(at, key)) != NULL; at++)
        if (at > list && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

/* `is_schema` is false for an object whose keys are names, not keywords. */
static void index_site(lsv_compiler *c, lsv_site *site, bool is_schema) {
    if (!site)
        return;
    if (json_object_is_type(site->json, json_type_array))
        for (size_t i = 0; i < json_object_array_length(site->json); i++)
            index_site(c,
                       lsv_site_new(c, site, json_object_array_get_idx(site->json, i), NULL, i + 1),
                       true);
    if (!json_object_is_type(site->json, json_type_object))
        return;
    if (is_schema) {
        lsv_site_enter(site);
        index_names(c, site);
    }
    LSV_EACH_MEMBER (at, site->json) {
        const char *key = json_object_iter_peek_name(&at);
        json_object *value = json_object_iter_peek_value(&at);
        const bool is_container = json_object_is_type(value, json_type_object) ||
                                  json_object_is_type(value, json_type_array);
        if (!is_container || (is_schema && is_listed(key, " const default enum examples ")))
            continue;
        const bool holds_names =
            is_schema && is_listed(key, " $defs definitions dependencies dependentSchemas "
                                        "patternProperties properties ");
        index_site(c, lsv_site_new(c, site, value, key, 0), !holds_names);
    }
}

static void build_index(lsv_compiler *c) {
    lsv_site *outer = c->site;
    if (!c->is_indexed)
        index_site(c, c->root, true);
    c->is_indexed = true;
    c->site = outer;
}

/* ---- References ---- */

static int hex_value(char digit) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    const char *at = digit ? strchr(digits, digit) : NULL;
    return at ? (int)(at - digits) % 16 : -1;
}

static char *decode_percents(lsv_compiler *c, const char *from) {
    char *text = lsv_arena_new(c, strlen(from) + 1, 1);
    for (char *to = text; to && *from; from++) {
        const bool is_escape = *from == '%' && hex_value(from[1]) >= 0 && hex_value(from[2]) >= 0;
        *to++ = is_escape ? (char)(hex_value(from[1]) * 16 + hex_value(from[2])) : *from;
        from += is_escape ? 2 : 0;
    }
    return text;
}

/* Decodes a pointer's next token, which follows a slash, over that slash. */
static const char *take_token(char **pointer) {
    char *token = *pointer;
    char *to = token;
    char *from = token + 1;
    for (; *from && *from != '/'; from++) {
        const bool is_escape = *from == '~' && (from[1] == '0' || from[1] == '1');
        *to++ = is_escape ? (*++from == '0' ? '~' : '/') : *from;
    }
    *to = '\0';
    *pointer = from;
    return token;
}

static lsv_site *follow_pointer(lsv_compiler *c, lsv_site *site, const char *fragment) {
    for (char *pointer = decode_percents(c, fragment); site && pointer && *pointer;) {
        const char *token = take_token(&pointer);
        json_object *json = NULL;
        if (!json_object_is_type(site->json, json_type_array))
            json = json_object_object_get(site->json, token);
        else if (token[0] && !token[strspn(token, "0123456789")] && strlen(token) < 10)
            json = json_object_array_get_idx(site->json, strtoul(token, NULL, 10));
        site = json ? lsv_site_new(c, site, json, token, 0) : NULL;
        if (site)
            lsv_site_enter(site);
    }
    return site;
}

static lsv_site *find_fragment(lsv_compiler *c, lsv_site *resource, const char *fragment) {
    if (fragment[0] == '/' || fragment[0] == '\0')
        return follow_pointer(c, resource, fragment);
    build_index(c);
    return look_up(c, uri_of(c, resource), fragment);
}

static bool has_dynamic_anchor(const lsv_site *site, const char *anchor) {
    const char *own = site ? string_under(site->json, "$dynamicAnchor") : NULL;
    return own && strcmp(own, anchor) == 0;
}

static bool is_recursive_anchor(const lsv_site *site) {
    return json_object_get_boolean(json_object_object_get(site->json, "$recursiveAnchor"));
}

/* The outermost resource that has the anchor wins. That is the same on every way to the reference
 * if the root has it, or if only one resource does. */
static lsv_site *make_dynamic(lsv_compiler *c, lsv_site *keyword, lsv_site *target,
                              const char *anchor) {
    if (strcmp(keyword->token, "$recursiveRef") == 0) {
        if (!is_recursive_anchor(target))
            return target;
        if (is_recursive_anchor(c->root))
            return c->root;
    } else {
        if (!has_dynamic_anchor(target, anchor))
            return target;
        lsv_site *outermost = look_up(c, uri_of(c, c->root), anchor);
        if (has_dynamic_anchor(outermost, anchor))
            return outermost;
        const lsv_term *entry = lsv_term_find(c, entry_for(NULL, anchor));
        if (entry && entry->link.n_anchors == 1)
            return target;
    }
    lsv_drop(c, keyword, LSV_ERROR_UNSUPPORTED, "its target depends on the way to it");
    return NULL;
}

lsv_site *lsv_site_resolve(lsv_compiler *c, lsv_site *keyword) {
    const char *reference = json_object_get_string(keyword->json);
    const char *fragment = reference + strcspn(reference, "#");
    lsv_site *resource = keyword->resource;
    if (fragment > reference) {
        build_index(c);
        resource = look_up(c, lsv_uri_resolve(c, uri_of(c, resource), reference), "");
    }
    if (!resource) {
        lsv_drop(c, keyword, LSV_ERROR_UNSUPPORTED,
                 "it names another document, and none is ever fetched");
        return NULL;
    }
    fragment += *fragment == '#';
    lsv_site *target = find_fragment(c, resource, fragment);
    /* Many schemas use an id as a mere label, and mean the root by "#". */
    if (!target && reference[0] == '#')
        target = find_fragment(c, c->root, fragment);
    if (!target)
        lsv_malformed(c, keyword, "the document has nothing where it points");
    else if (strcmp(keyword->token, "$ref") != 0)
        target = make_dynamic(c, keyword, target, fragment);
    return target;
}
