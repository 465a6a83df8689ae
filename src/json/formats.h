/* The forms in which clients ask for a format: OpenAI's, Ollama's, vLLM's and a bare schema. */
#ifndef LSV_JSON_FORMATS_H
#define LSV_JSON_FORMATS_H

#include "parse.h"
#include "schema/rules.h"

#include <logitsieve/options.h>

/* One call of the compiler. */
typedef struct lsv_compilation {
    const lsv_options *options;
    const char *key; /* of the format, as it was spelt */
    lsv_compiled_visitor visit;
    void *user;
    lsv_status status; /* of parsing and of the visitor; the rules keep their own */
    char *message;
    lsv_rules *rules;
    json_object *parsed[4]; /* a format, a text inside it, the tools, and the choice among them */
    size_t n_parsed;
    lsv_json_budget budget; /* of those */
} lsv_compilation;

/* The compilation keeps the value. Null after a failure. */
json_object *lsv_parse_for(lsv_compilation *c, const char *key, const char *text, size_t length);

/* What a format asks for. At most one field is set. */
typedef struct lsv_reply_format {
    lsv_rule_name answer; /* a rule that has been written */
    json_object *structural_tag;
    json_object *gbnf;
} lsv_reply_format;

/* Applies the settings that the format itself holds. The rules need not have been made yet. */
void lsv_json_read_format_settings(const lsv_compilation *c, json_object *value,
                                   lsv_schema_params *params);

lsv_reply_format lsv_json_read_format(lsv_compilation *c, json_object *value);

#endif
