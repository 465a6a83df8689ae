/* Builds the text of a grammar out of schemas, users' text and rules of the caller's own.
 *
 * The first failure stands, and every later call does nothing, so check once, at the end. */
#ifndef LSV_JSON_SCHEMA_RULES_H
#define LSV_JSON_SCHEMA_RULES_H

#include "../parse.h"

#include <logitsieve/schema.h>

#include <json_object.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define LSV_RULES_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define LSV_RULES_PRINTF(format_at)
#endif

typedef struct lsv_rules lsv_rules;

/* The shares of the limit on memory: for the JSON's trees, and for compiling one schema. */
lsv_json_budget lsv_schema_tree_budget(const lsv_schema_params *params);
size_t lsv_schema_working_memory(const lsv_schema_params *params);

typedef struct lsv_rule_name {
    char text[16];
} lsv_rule_name;

/* Null if memory ran out. `params` is copied, and has this version's size. */
lsv_rules *lsv_rules_new(const lsv_schema_params *params);
void lsv_rules_free(lsv_rules *rules);

/* A name that no other rule has, and that is not `root`. */
lsv_rule_name lsv_rules_name(lsv_rules *rules);

/* ---- The caller's own rules ---- */

/* Notation. Users' text goes through the three calls after it. */
void lsv_rules_write(lsv_rules *rules, const char *format, ...) LSV_RULES_PRINTF(2);

/* A literal that matches these bytes, or else their spelling as a JSON string, quotes included. */
void lsv_rules_literal(lsv_rules *rules, const char *bytes, size_t length);
void lsv_rules_json_literal(lsv_rules *rules, const char *bytes, size_t length);

/* A terminal for the texts that the pattern matches as a whole. `label` starts any message. */
void lsv_rules_pattern(lsv_rules *rules, const char *pattern, size_t length, const char *label);

/* ---- Rules that are kept apart, so that they can be added in the middle of the caller's ---- */

/* A run of white space, which may be empty. */
lsv_rule_name lsv_rules_space(lsv_rules *rules);

enum {
    LSV_SCHEMA_CLOSED = 1, /* as closed_objects, for this schema */
    LSV_SCHEMA_OBJECT = 2  /* the value must also be an object */
};

/* A JSON value that satisfies the schema, with no white space around it. `label`, which may be
 * null, starts the schema's messages and notes. */
lsv_rule_name lsv_rules_add_schema(lsv_rules *rules, json_object *schema, const char *label,
                                   unsigned flags);

/* How a member of an object is written in a format of XML-like tags. */
typedef struct lsv_parameter_tags {
    const char *before_key, *after_key, *after_value; /* notation */
    const char *key_ends; /* the ASCII characters that an unlisted key cannot hold */
    const char *end_mark; /* what a string cannot hold, as it is written with no escapes */
} lsv_parameter_tags;

/* The members of an object that satisfies the schema. Values other than strings are JSON, or
 * else None, False or True, which is how chat templates print those. */
lsv_rule_name lsv_rules_add_parameters(lsv_rules *rules, json_object *schema, const char *label,
                                       unsigned flags, const lsv_parameter_tags *tags);

/* ---- The outcome ---- */

/* The one refusal that no single schema or field is to blame for, and so names none. */
#define LSV_GRAMMAR_TOO_LONG "the grammar would be longer than 4 MB"

void lsv_rules_fail(lsv_rules *rules, lsv_status status, const char *format, ...)
    LSV_RULES_PRINTF(3);
void lsv_rules_note(lsv_rules *rules, const char *format, ...) LSV_RULES_PRINTF(2);

lsv_status lsv_rules_status(const lsv_rules *rules);
const char *lsv_rules_message(const lsv_rules *rules);

/* All the rules, ending in NUL and owned by the builder. Null after a failure. */
const char *lsv_rules_text(lsv_rules *rules, size_t *length);

#endif
