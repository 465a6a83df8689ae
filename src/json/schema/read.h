/* From the document to terms. */
#ifndef LSV_JSON_SCHEMA_READ_H
#define LSV_JSON_SCHEMA_READ_H

#include "term.h"

#include <json_object_iterator.h>

#define LSV_EACH_MEMBER(at, object)                                                                \
    for (struct json_object_iterator at = json_object_iter_begin(object),                          \
                                     at##_end = json_object_iter_end(object);                      \
         !json_object_iter_equal(&(at), &at##_end); json_object_iter_next(&(at)))

/* The whole document's term, with its references filled in. */
lsv_term *lsv_read_document(lsv_compiler *c, json_object *schema);

/* ---- document.c: sites, drafts and references ---- */

/* A null `token` with an `index` of 0 gives the parent's value again. Null if memory ran out. */
lsv_site *lsv_site_new(lsv_compiler *c, lsv_site *parent, json_object *json, const char *token,
                       size_t index);

/* Takes the site as a subschema, which may have a URI and a draft of its own. */
void lsv_site_enter(lsv_site *site);

/* Adds the resource that the site is in to its dynamic scope. */
void lsv_site_widen_scope(lsv_compiler *c, lsv_site *site);

/* The keyword of a subschema that has been read, or null. */
lsv_site *lsv_site_keyword(const lsv_site *schema, const char *name);

/* Whether the subschema names a draft before this one. */
bool lsv_site_predates(const lsv_site *site, int draft);

/* What the reference at `keyword` names. Null if it was refused or dropped. */
lsv_site *lsv_site_resolve(lsv_compiler *c, lsv_site *keyword);

/* uri.c: a reference, less its fragment, against a base. */
lsv_term *lsv_uri_resolve(lsv_compiler *c, const lsv_term *base, const char *reference);

/* ---- read.c ---- */

/* Reads the subschema at a new site under `parent`. */
lsv_term *lsv_read_subschema(lsv_compiler *c, lsv_site *parent, json_object *json,
                             const char *token, size_t index);

/* Reads each of a list of subschemas. */
lsv_pointers lsv_read_subschemas(lsv_compiler *c, lsv_site *keyword);

lsv_term *lsv_malformed(lsv_compiler *c, lsv_site *keyword, const char *cause);

/* Null past the last. */
const char *lsv_keyword_name(size_t index);

/* ---- annotations.c ---- */

void lsv_check_annotation(lsv_compiler *c, lsv_site *schema, const char *key, json_object *value);

/* Once the root has been read. */
void lsv_check_root(lsv_compiler *c);

/* ---- Keywords. Each is given its site, whose value has a type from read.c's table. ---- */

typedef lsv_term *lsv_keyword_reader(lsv_compiler *c, lsv_site *keyword);

/* read_values.c */
lsv_keyword_reader lsv_read_type, lsv_read_const, lsv_read_enum, lsv_read_bound, lsv_read_multiple,
    lsv_read_size, lsv_read_pattern, lsv_read_format;

/* False if the value is no count. Those past 32 bits become LSV_UNBOUNDED. */
bool lsv_read_whole(json_object *json, uint32_t *count);

/* A test of strings; `site` gets the blame for a faulty pattern. */
lsv_term *lsv_pattern_at(lsv_compiler *c, lsv_site *site, const char *bytes, size_t length);

/* read_containers.c */
lsv_keyword_reader lsv_read_properties, lsv_read_pattern_properties, lsv_read_other_properties,
    lsv_read_property_names, lsv_read_required, lsv_read_dependencies, lsv_read_prefix,
    lsv_read_items, lsv_read_additional_items, lsv_read_contains, lsv_read_contains_count,
    lsv_read_unique;

/* The keys that a subschema's "properties" and "patternProperties" speak of. */
lsv_term *lsv_declared_keys(lsv_compiler *c, lsv_site *schema);

lsv_term *lsv_has_key(lsv_compiler *c, const char *key);

/* unevaluated.c: what the keyword asserts, once all references have been read. */
lsv_keyword_reader lsv_read_unevaluated;

#endif
