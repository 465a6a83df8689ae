/* From a text to its keys, and from each key to an option or a note. */
#include "compile.h"
#include "values.h"

#include <json_object_iterator.h>
#include <json_util.h>
#include <stdio.h>
#include <string.h>

static bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

typedef struct reader {
    lsv_options *options;
    lsv_layer layer;
    unsigned losses;
} reader;

static bool holds_json(const char *name) {
    return same(name, "json_schema") || same(name, "structured_outputs") ||
           same(name, "response_format") || same(name, "format") || same(name, "tools") ||
           same(name, "tool_choice");
}

/* The core reads no JSON, so it is given "" for each way of saying that one of those is off. */
static bool says_off(const char *name, json_object *value) {
    const bool is_object = lsv_json_is(value, json_type_object);
    if (is_object && json_object_object_length(value) == 0) /* as a schema, {} has a meaning */
        return !same(name, "json_schema") && !same(name, "format");
    if (lsv_json_is(value, json_type_array))
        return json_object_array_length(value) == 0;
    json_object *type = is_object ? json_object_object_get(value, "type") : value;
    return (same(name, "format") || same(name, "response_format")) &&
           (lsv_json_is_word(type, "") || lsv_json_is_word(type, "text"));
}

static lsv_status set_json(lsv_json_field *field, const char *name, json_object *value) {
    bool is_off = says_off(name, value);
    if (!is_off && same(name, "json_schema"))
        LSV_JSON_TRY(lsv_json_is_zero(field, value, &is_off));
    return is_off ? lsv_options_set_string(field->options, field->layer, field->name, "")
                  : lsv_json_set_as_text(field, value);
}

static lsv_status read_option(const reader *r, const char *key, const lsv_option_info *info,
                              json_object *value) {
    lsv_json_field field = {r->options, r->layer, key, (lsv_option_type)info->type,
                            r->losses,  false};
    const lsv_status status = value && holds_json(info->name) ? set_json(&field, info->name, value)
                                                              : lsv_json_set(&field, value);
    return field.put_off ? LSV_OK : status;
}

/* In a chat request, `logprobs` is a switch and `top_logprobs` the count. */
static bool count_is_switched_off(json_object *object) {
    json_object *on = json_object_object_get(object, "logprobs");
    return lsv_json_is(on, json_type_boolean) && !json_object_get_boolean(on) &&
           json_object_get_int(json_object_object_get(object, "top_logprobs")) != 0;
}

static bool is_vllm(const reader *r) {
    return same(lsv_options_dialect(r->options), "vllm");
}

/* The count that a switch gives if the request has none: llama-server's, or none under vllm. */
static lsv_status read_logprobs_switch(const reader *r, json_object *object, bool on) {
    enum {
        USUAL_COUNT = 20
    };
    if (json_object_object_get(object, "n_probs") ||
        (on && json_object_object_get(object, "top_logprobs")))
        return LSV_OK;
    return lsv_options_set(r->options, r->layer, "logprobs", on && !is_vllm(r) ? USUAL_COUNT : 0);
}

/* Unless it is false, it asks for the chosen token's value, even with a count of 0. */
static lsv_status read_logprobs(const reader *r, json_object *object, json_object *value) {
    const bool is_switch = lsv_json_is(value, json_type_boolean);
    const bool on = is_switch ? json_object_get_boolean(value)
                              : json_object_get_double(value) >= (is_vllm(r) ? -1 : 0);
    if (!json_object_object_get(object, "return_logprob"))
        LSV_JSON_TRY(value ? lsv_options_set(r->options, r->layer, "return_logprob", on)
                           : lsv_options_unset(r->options, r->layer, "return_logprob"));
    if (is_switch)
        return read_logprobs_switch(r, object, on);
    lsv_json_field field = {
        .options = r->options, .layer = r->layer, .name = "logprobs", .type = LSV_OPTION_INTEGER};
    return lsv_json_set(&field, value);
}

/* The reply to OpenAI's older `functions` has room for one call. */
static bool has_only_functions(json_object *object) {
    json_object *functions = json_object_object_get(object, "functions");
    return lsv_json_is(functions, json_type_array) && json_object_array_length(functions) > 0 &&
           !json_object_object_get(object, "tools") &&
           !json_object_object_get(object, "parallel_tool_calls");
}

static lsv_status read_member(const reader *r, json_object *object, const char *key,
                              json_object *value) {
    if (same(key, "logprobs"))
        return read_logprobs(r, object, value);
    if (same(key, "functions") && has_only_functions(object))
        LSV_JSON_TRY(lsv_options_set(r->options, r->layer, "parallel_tool_calls", 0));
    if (same(key, "top_logprobs") && count_is_switched_off(object))
        return LSV_OK;
    /* The Responses API has the format under `text`, which elsewhere is a prompt. */
    if (same(key, "text") && (!value || lsv_json_is(value, json_type_object)))
        return json_object_object_get_ex(value, "format", &value)
                   ? read_member(r, object, "response_format", value)
                   : LSV_OK;
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    if (lsv_option_named(key, &info) == LSV_OK)
        return read_option(r, key, &info, value);
    if (same(key, "options") || same(key, "sampling"))
        return LSV_OK;
    return lsv_options_skip(r->options, r->layer, key);
}

static lsv_status read_members(const reader *r, json_object *object) {
    lsv_status status = LSV_OK;
    const struct json_object_iterator end = json_object_iter_end(object);
    for (struct json_object_iterator at = json_object_iter_begin(object);
         status == LSV_OK && !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        status = read_member(r, object, json_object_iter_peek_name(&at),
                             json_object_iter_peek_value(&at));
    return status;
}

enum {
    N_NESTS = 2,
    WORK_PER_KEY = 250 /* each is looked for among all the names */
};

static const char *const nests[N_NESTS] = {"options", "sampling"};

static size_t count_keys(json_object *object) {
    if (!lsv_json_is(object, json_type_object))
        return 0;
    size_t n = (size_t)json_object_object_length(object);
    for (size_t i = 0; i < N_NESTS; i++)
        n += count_keys(json_object_object_get(object, nests[i]));
    return n;
}

/* `key` is the one that the object is nested under, or null. Nested objects are read last, so that
 * a clash is found in one of them, and its message can say which. The parser's limit on depth
 * bounds the recursion. */
static lsv_status read_object(const reader *r, const char *key, json_object *object) {
    lsv_options *options = r->options;
    char message[sizeof "under sampling: " + LSV_MESSAGE_SIZE];
    if (key && !lsv_json_is(object, json_type_object)) {
        snprintf(message, sizeof message, "%s is of type %s: it must be an object", key,
                 json_type_to_name(json_object_get_type(object)));
        return lsv_json_fail(options, LSV_ERROR_ARGUMENT, message);
    }
    lsv_status status = read_members(r, object);
    if (key && status != LSV_OK) {
        snprintf(message, sizeof message, "under %s: %s", key, lsv_options_error(options));
        return lsv_json_fail(options, status, message);
    }
    for (size_t i = 0; status == LSV_OK && i < N_NESTS; i++) {
        json_object *nested = json_object_object_get(object, nests[i]);
        if (nested)
            status = read_object(r, nests[i], nested);
    }
    return status;
}

static lsv_status read_root(const reader *r, json_object *root) {
    if (!lsv_json_is(root, json_type_object))
        return lsv_json_fail(r->options, LSV_ERROR_SYNTAX,
                             "bad JSON at line 1, column 1: settings must be an object, in braces");
    const size_t most = lsv_json_limit(r->options, "work_limit") / WORK_PER_KEY;
    if (count_keys(root) <= most)
        return read_object(r, NULL, root);
    char message[LSV_MESSAGE_SIZE];
    snprintf(message, sizeof message, "the settings have more than %zu keys (work_limit)", most);
    return lsv_json_fail(r->options, LSV_ERROR_LIMIT, message);
}

static lsv_status read_text(lsv_options *options, lsv_layer layer, const char *text,
                            size_t length) {
    json_object *root;
    reader r = {options, layer, 0};
    char message[LSV_MESSAGE_SIZE];
    lsv_json_budget budget = {.bytes = lsv_json_limit(options, "memory_limit"), .is_request = true};
    lsv_status status = lsv_json_read_lossy(text, length, &budget, &root, &r.losses, message);
    if (status != LSV_OK)
        return lsv_json_fail(options, status, message);
    status = read_root(&r, root);
    json_object_put(root);
    return status;
}

lsv_status lsv_options_read_json(lsv_options *options, lsv_layer layer, const char *text,
                                 size_t length) {
    lsv_status status = lsv_options_begin(options, layer);
    if (status != LSV_OK)
        return status;
    status = read_text(options, layer, text, length);
    if (status == LSV_OK)
        status = lsv_options_commit(options);
    if (status == LSV_OK)
        status = lsv_options_set_compiler(options, lsv_json_compile);
    lsv_options_cancel(options);
    return status;
}
