/* The ways in: the builder's calls for a schema, and the public ones. */
#include "../parse.h"
#include "read.h"
#include "write.h"

#include <stdio.h>
#include <string.h>

static lsv_rule_name add(lsv_rules *rules, json_object *schema, const char *label, unsigned flags,
                         const lsv_parameter_tags *tags) {
    lsv_case blanks[LSV_N_JSON_TYPES];
    lsv_compiler c = {.rules = rules,
                      .label = label,
                      .closed = rules->params.closed_objects || flags & LSV_SCHEMA_CLOSED,
                      .blanks = blanks};
    lsv_rule_name name = {"none"};
    if (lsv_terms_begin(&c)) {
        for (int type = 0; type < LSV_N_JSON_TYPES; type++)
            blanks[type] = (lsv_case){(lsv_json_type)type, .max = LSV_UNBOUNDED, .rest = c.always};
        lsv_term *term = lsv_read_document(&c, schema);
        lsv_term *type =
            flags & LSV_SCHEMA_OBJECT ? lsv_term_types(&c, 1U << LSV_JSON_OBJECT) : c.always;
        term = lsv_term_and(&c, term, type);
        /* No object is blank, so that each has its members. */
        if (tags)
            term = lsv_term_and(&c, term, lsv_term_each(&c, LSV_EACH_NAME, c.never, c.always));
        if (lsv_is_inhabited(&c, term))
            name = lsv_write_rules(&c, term, tags);
        else if (lsv_spend(&c, 1))
            lsv_refuse_empty(&c, type);
    }
    lsv_compiler_free(&c);
    return name;
}

lsv_rule_name lsv_rules_add_schema(lsv_rules *rules, json_object *schema, const char *label,
                                   unsigned flags) {
    return add(rules, schema, label, flags, NULL);
}

lsv_rule_name lsv_rules_add_parameters(lsv_rules *rules, json_object *schema, const char *label,
                                       unsigned flags, const lsv_parameter_tags *tags) {
    return add(rules, schema, label, flags | LSV_SCHEMA_OBJECT, tags);
}

/* ---- The public calls ---- */

typedef struct report {
    char *message;
    size_t size;
} report;

static lsv_status tell(report to, lsv_status status, const char *text) {
    if (to.message && to.size > 0)
        snprintf(to.message, to.size, "%s", text);
    return status;
}

/* As the core reads its structs: an older header's may be shorter, and a newer one's longer, if the
 * rest is zero. */
static lsv_status read_params(const lsv_schema_params *params, lsv_schema_params *own, report to) {
    enum {
        FIRST_SIZE = offsetof(lsv_schema_params, work_limit) + sizeof(size_t),
        LARGEST_STRUCT = 1024
    };
    if (params->size < FIRST_SIZE || params->size > LARGEST_STRUCT)
        return tell(to, LSV_ERROR_ARGUMENT,
                    "lsv_schema_params has the wrong size: start it from its LSV_*_INIT macro");
    for (size_t i = sizeof *params; i < params->size; i++)
        if (((const unsigned char *)params)[i] != 0)
            return tell(to, LSV_ERROR_UNSUPPORTED,
                        "lsv_schema_params sets a field that logitsieve " LSV_VERSION " lacks");
    if ((params->memory_limit > 0 && params->memory_limit < 1 << 20) ||
        params->memory_limit > 1 << 30 || params->work_limit > 1 << 30)
        return tell(
            to, LSV_ERROR_ARGUMENT,
            "memory_limit must be 0 or from 1 MB to 1 GB, and work_limit at most 1073741824");
    memcpy(own, params, params->size < sizeof *own ? params->size : sizeof *own);
    return LSV_OK;
}

/* On success, *rules has the grammar, and is the caller's to free. */
static lsv_status build(const char *text, size_t length, const lsv_schema_params *params,
                        lsv_rules **rules, report to) {
    static const lsv_schema_params defaults = LSV_SCHEMA_PARAMS_INIT;
    lsv_schema_params own = {0};
    lsv_status status = read_params(params ? params : &defaults, &own, to);
    if (status != LSV_OK)
        return status;
    json_object *schema;
    lsv_json_budget budget = lsv_schema_tree_budget(&own);
    char message[LSV_MESSAGE_SIZE];
    status = lsv_json_read(text, length, &budget, &schema, message);
    if (status != LSV_OK)
        return tell(to, status, message);
    *rules = lsv_rules_new(&own);
    if (*rules) {
        lsv_rules_write(*rules, "root ::= %s\n", add(*rules, schema, NULL, 0, NULL).text);
        lsv_rules_text(*rules, &length);
    }
    json_object_put(schema);
    if (!*rules)
        return tell(to, LSV_ERROR_MEMORY, "out of memory");
    return tell(to, lsv_rules_status(*rules), lsv_rules_message(*rules));
}

lsv_status lsv_schema_compile(const lsv_vocab *vocab, const char *text, size_t length,
                              const lsv_schema_params *params, lsv_grammar **out, char *message,
                              size_t message_size) {
    const report to = {message, message_size};
    if (out)
        *out = NULL;
    if (!out || !vocab)
        return tell(to, LSV_ERROR_NULL, out ? "vocab is null" : "out is null");
    lsv_rules *rules = NULL;
    lsv_status status = build(text, length, params, &rules, to);
    if (status == LSV_OK) {
        lsv_grammar_params grammar_params = LSV_GRAMMAR_PARAMS_INIT;
        grammar_params.bar_control_tokens = 1;
        grammar_params.memory_limit = rules->params.memory_limit;
        grammar_params.work_limit = rules->params.work_limit;
        text = lsv_rules_text(rules, &length);
        char cause[LSV_MESSAGE_SIZE];
        status = lsv_grammar_new(vocab, text, length, &grammar_params, out, cause, sizeof cause);
        if (status != LSV_OK && message && message_size > 0)
            snprintf(message, message_size, "the schema at #: %s", lsv_without_position(cause));
    }
    lsv_rules_free(rules);
    return status;
}

lsv_status lsv_schema_write_grammar(const char *text, size_t length,
                                    const lsv_schema_params *params, char *buffer, size_t capacity,
                                    size_t *size, char *message, size_t message_size) {
    const report to = {message, message_size};
    if (!size)
        return tell(to, LSV_ERROR_NULL, "size is null");
    lsv_rules *rules = NULL;
    lsv_status status = build(text, length, params, &rules, to);
    if (status == LSV_OK) {
        text = lsv_rules_text(rules, &length);
        *size = length + 1;
        if (buffer && *size > capacity)
            status = tell(to, LSV_ERROR_BUFFER, "the buffer is too small for the grammar");
        else if (buffer)
            memcpy(buffer, text, *size);
    }
    lsv_rules_free(rules);
    return status;
}
