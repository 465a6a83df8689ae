#include "formats.h"

#include <stdio.h>
#include <string.h>

json_object *lsv_parse_for(lsv_compilation *c, const char *key, const char *text, size_t length) {
    if (c->status != LSV_OK)
        return NULL;
    char cause[LSV_MESSAGE_SIZE];
    json_object **value = &c->parsed[c->n_parsed++];
    c->status = lsv_json_read(text, length, &c->budget, value, cause);
    if (c->status != LSV_OK)
        snprintf(c->message, LSV_MESSAGE_SIZE, "%.40s: %.270s", key, cause);
    return *value;
}

static json_object *member(json_object *object, const char *key) {
    return json_object_object_get(object, key);
}

static lsv_reply_format refuse(lsv_compilation *c, const char *cause) {
    lsv_rules_fail(c->rules, LSV_ERROR_ARGUMENT, "%s: %s", c->key, cause);
    return (lsv_reply_format){0};
}

/* Clients send a schema as an object, or as a string that holds one. */
static json_object *unquote(lsv_compilation *c, json_object *value) {
    if (!lsv_json_is(value, json_type_string))
        return value;
    return lsv_parse_for(c, c->key, json_object_get_string(value),
                         (size_t)json_object_get_string_len(value));
}

static lsv_reply_format of_schema(lsv_compilation *c, json_object *schema, unsigned flags) {
    return (lsv_reply_format){.answer = lsv_rules_add_schema(c->rules, schema, c->key, flags)};
}

static lsv_reply_format of_own_schema(lsv_compilation *c, const char *text) {
    return of_schema(c, lsv_parse_for(c, c->key, text, strlen(text)), 0);
}

static lsv_reply_format of_any_object(lsv_compilation *c) {
    return of_own_schema(c, "{\"type\": \"object\", \"additionalProperties\": true}");
}

/* A chat request wraps the schema and its flags in `json_schema`. The Responses API does not. */
static lsv_reply_format of_named_schema(lsv_compilation *c, json_object *outer) {
    json_object *wrapper = member(outer, "json_schema") ? member(outer, "json_schema") : outer;
    json_object *schema =
        member(wrapper, "schema") ? member(wrapper, "schema") : member(outer, "schema");
    if (schema) {
        json_object *strict = member(wrapper, "strict");
        const bool is_strict =
            lsv_json_is(strict, json_type_boolean) && json_object_get_boolean(strict);
        return of_schema(c, unquote(c, schema), is_strict ? LSV_SCHEMA_CLOSED : 0);
    }
    if (wrapper != outer && !(member(wrapper, "name") && !member(wrapper, "type")))
        return refuse(c, "the schema goes under json_schema.schema");
    lsv_rules_note(c->rules, "%s has no schema, so it allows any JSON", c->key);
    return of_own_schema(c, "true");
}

/* Other servers look for a json_object's schema under these keys. */
static void note_unread_schema(lsv_compilation *c, json_object *format) {
    static const char *const keys[] = {"json_schema", "value"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (member(format, keys[i]))
            lsv_rules_note(c->rules, "%s.%s has no effect: the schema goes under %s.schema", c->key,
                           keys[i], c->key);
}

static lsv_reply_format of_response_format(lsv_compilation *c, json_object *value) {
    json_object *type = lsv_json_is(value, json_type_object) ? member(value, "type") : value;
    if (lsv_json_is_word(type, "text"))
        return (lsv_reply_format){0};
    if (lsv_json_is_word(type, "json_object") || lsv_json_is_word(type, "json")) {
        if (member(value, "schema"))
            return of_schema(c, unquote(c, member(value, "schema")), 0);
        note_unread_schema(c, value);
        return of_any_object(c);
    }
    if (lsv_json_is(value, json_type_object) && lsv_json_is_word(type, "json_schema"))
        return of_named_schema(c, value);
    if (lsv_json_is(value, json_type_object) && lsv_json_is_word(type, "structural_tag"))
        return (lsv_reply_format){.structural_tag = value};
    return refuse(c, "it must be an object whose type is text, json_object, json_schema or "
                     "structural_tag");
}

static lsv_reply_format of_ollama_format(lsv_compilation *c, json_object *value) {
    if (lsv_json_is_word(value, "json"))
        return of_any_object(c);
    if (lsv_json_is_word(value, "text"))
        return (lsv_reply_format){0};
    return lsv_json_is(value, json_type_object) ? of_schema(c, value, 0)
                                                : refuse(c, "it must be \"json\" or a schema");
}

static lsv_reply_format of_pattern(lsv_compilation *c, json_object *pattern) {
    if (!lsv_json_is(pattern, json_type_string))
        return refuse(c, "regex must be a string");
    const lsv_reply_format made = {.answer = lsv_rules_name(c->rules)};
    lsv_rules_write(c->rules, "%s ::= ", made.answer.text);
    lsv_rules_pattern(c->rules, json_object_get_string(pattern),
                      (size_t)json_object_get_string_len(pattern), c->key);
    lsv_rules_write(c->rules, "\n");
    return made;
}

static lsv_reply_format of_choice(lsv_compilation *c, json_object *texts) {
    if (!lsv_json_is(texts, json_type_array) || json_object_array_length(texts) == 0)
        return refuse(c, "choice must be a list of one or more strings");
    const lsv_reply_format made = {.answer = lsv_rules_name(c->rules)};
    for (size_t i = 0; i < json_object_array_length(texts); i++) {
        json_object *text = json_object_array_get_idx(texts, i);
        if (!lsv_json_is(text, json_type_string))
            return refuse(c, "choice must be a list of one or more strings");
        if (strlen(json_object_get_string(text)) != (size_t)json_object_get_string_len(text))
            return refuse(c, "a choice cannot hold a NUL, which no token spells");
        lsv_rules_write(c->rules, i == 0 ? "%s ::= " : " | ", made.answer.text);
        lsv_rules_literal(c->rules, json_object_get_string(text),
                          (size_t)json_object_get_string_len(text));
    }
    lsv_rules_write(c->rules, "\n");
    return made;
}

/* vLLM's clients send every field, with null or false for those that they do not use. */
static bool is_set(json_object *value) {
    return value && (!lsv_json_is(value, json_type_boolean) || json_object_get_boolean(value));
}

static lsv_reply_format of_structured_outputs(lsv_compilation *c, json_object *value) {
    static const char *const kinds[] = {"json",   "json_object", "regex",
                                        "choice", "grammar",     "structural_tag"};
    int n_set = 0;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        n_set += is_set(member(value, kinds[i]));
    if (n_set != 1)
        return refuse(c, "it must be an object with one of json, json_object, regex, choice, "
                         "grammar and structural_tag");
    json_object *whitespace = member(value, "whitespace_pattern");
    if (is_set(whitespace) && !lsv_json_is_word(whitespace, ""))
        lsv_rules_note(c->rules, "%s.whitespace_pattern has no effect: set schema_whitespace",
                       c->key);
    if (is_set(member(value, "json")))
        return of_schema(c, unquote(c, member(value, "json")), 0);
    if (is_set(member(value, "json_object")))
        return of_any_object(c);
    if (is_set(member(value, "regex")))
        return of_pattern(c, member(value, "regex"));
    if (is_set(member(value, "choice")))
        return of_choice(c, member(value, "choice"));
    if (is_set(member(value, "structural_tag"))) {
        json_object *tag = unquote(c, member(value, "structural_tag"));
        return lsv_json_is(tag, json_type_object) ? (lsv_reply_format){.structural_tag = tag}
                                                  : refuse(c, "structural_tag must be an object");
    }
    return lsv_json_is(member(value, "grammar"), json_type_string)
               ? (lsv_reply_format){.gbnf = member(value, "grammar")}
               : refuse(c, "grammar must be a string");
}

void lsv_json_read_format_settings(const lsv_compilation *c, json_object *value,
                                   lsv_schema_params *params) {
    if (strcmp(c->key, "structured_outputs") != 0)
        return;
    if (is_set(member(value, "disable_any_whitespace")) ||
        lsv_json_is_word(member(value, "whitespace_pattern"), ""))
        params->whitespace = 0;
    if (is_set(member(value, "disable_additional_properties")))
        params->closed_objects = 1;
}

lsv_reply_format lsv_json_read_format(lsv_compilation *c, json_object *value) {
    if (strcmp(c->key, "response_format") == 0)
        return of_response_format(c, value);
    if (strcmp(c->key, "format") == 0)
        return of_ollama_format(c, value);
    if (strcmp(c->key, "structured_outputs") == 0)
        return of_structured_outputs(c, value);
    return of_schema(c, value, 0);
}
