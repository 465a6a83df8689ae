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
                           .scope = parent ? parent->scope : c->always,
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

static lsv_term_form entry_for(const lsv_term *uri, const char *anchor, bool is_dynamic) {
    return (lsv_term_form){LSV_TERM_URI, .detail = is_dynamic, .owner = uri, .bytes = anchor,
                           .n = strlen(anchor)};
}

static lsv_site *look_up(lsv_compiler *c, const lsv_term *uri, const char *anchor,
                         bool is_dynamic) {
    const lsv_term *entry = lsv_term_find(c, entry_for(uri, anchor, is_dynamic));
    return entry ? entry->site : NULL;
}

static void index_anchor(lsv_compiler *c, lsv_site *site, const char *anchor, bool is_dynamic) {
    c->site = site;
    if (anchor)
        lsv_term_of(c, entry_for(uri_of(c, site->resource), anchor, is_dynamic));
    c->has_dynamic_anchors |= anchor && is_dynamic;
}

/* Draft 2019-09's $recursiveAnchor is a dynamic anchor with no name. */
static void index_names(lsv_compiler *c, lsv_site *site) {
    const char *id = id_of(site);
    const char *fragment = id ? strchr(id, '#') : NULL;
    const char *dynamic = string_under(site->json, "$dynamicAnchor");
    const bool is_resource = site->resource == site;
    index_anchor(c, site, is_resource ? "" : NULL, false);
    index_anchor(c, site, fragment && fragment[1] ? fragment + 1 : NULL, false);
    index_anchor(c, site, string_under(site->json, "$anchor"), false);
    index_anchor(c, site, dynamic, false);
    index_anchor(c, site, dynamic, true);
    if (is_resource &&
        json_object_get_boolean(json_object_object_get(site->json, "$recursiveAnchor")))
        index_anchor(c, site, "", true);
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
    if (site && json_object_is_type(site->json, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(site->json); i++) {
            json_object *item = json_object_array_get_idx(site->json, i);
            index_site(c, lsv_site_new(c, site, item, NULL, i + 1), true);
        }
    }
    if (!site || !json_object_is_type(site->json, json_type_object))
        return;
    if (is_schema) {
        lsv_site_enter(site);
        index_names(c, site);
    }
    LSV_EACH_MEMBER (at, site->json) {
        const char *key = json_object_iter_peek_name(&at);
        const bool holds_names =
            is_schema && is_listed(key, " $defs definitions dependencies dependentSchemas "
                                        "patternProperties properties ");
        if (!is_schema || holds_names ||
            is_listed(key, " additionalItems additionalProperties allOf anyOf contains else if "
                           "items not oneOf prefixItems propertyNames then unevaluatedItems "
                           "unevaluatedProperties "))
            index_site(c, lsv_site_new(c, site, json_object_iter_peek_value(&at), key, 0),
                       !holds_names);
    }
}

static void build_index(lsv_compiler *c) {
    lsv_site *outer = c->site;
    if (!c->is_indexed)
        index_site(c, c->root, true);
    c->is_indexed = true;
    c->site = outer;
}

/* ---- The dynamic scope: the resources on the way to a subschema, outermost first ---- */

void lsv_site_widen_scope(lsv_compiler *c, lsv_site *site) {
    if (site->resource->json == c->root->json || lsv_site_predates(site, 2019) ||
        !string_under(site->resource->json, "$id"))
        return;
    build_index(c);
    if (c->has_dynamic_anchors)
        site->scope = lsv_term_and(c, site->scope, uri_of(c, site->resource));
}

static lsv_site *outermost(lsv_compiler *c, const lsv_site *keyword, const char *anchor) {
    lsv_term *scope = lsv_term_and(c, uri_of(c, c->root), keyword->scope);
    const bool is_list = scope->is.kind == LSV_TERM_ALL;
    lsv_site *found = NULL;
    for (size_t i = 0; !found && i < (is_list ? scope->is.n : 1) && lsv_spend(c, 1); i++)
        found = look_up(c, is_list ? scope->is.parts[i] : scope, anchor, true);
    return found;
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
    return look_up(c, uri_of(c, resource), fragment, false);
}

/* A site of the reference's own, as the same target may be read in several scopes. */
static lsv_site *arrive(lsv_compiler *c, const lsv_site *keyword, lsv_site *target,
                        const char *fragment) {
    if (strcmp(keyword->token, "$ref") != 0) {
        build_index(c);
        lsv_site *outer = look_up(c, uri_of(c, target->resource), fragment, true)
                              ? outermost(c, keyword, fragment)
                              : NULL;
        target = outer ? outer : target;
    }
    lsv_site *site = lsv_site_new(c, target, target->json, NULL, 0);
    if (site) {
        site->scope = keyword->scope;
        lsv_site_widen_scope(c, site);
    }
    return site;
}

lsv_site *lsv_site_resolve(lsv_compiler *c, lsv_site *keyword) {
    const char *reference = json_object_get_string(keyword->json);
    const char *fragment = reference + strcspn(reference, "#");
    lsv_site *resource = keyword->resource;
    if (fragment > reference) {
        build_index(c);
        resource = look_up(c, lsv_uri_resolve(c, uri_of(c, resource), reference), "", false);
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
    return target ? arrive(c, keyword, target, fragment) : NULL;
}
