/* From a text to its keys, and from each key to its fate. */
#include "values.h"

#include <logitsieve/grammar.h>

#include <json_object_iterator.h>
#include <json_util.h>
#include <stdio.h>
#include <string.h>

static bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* These constrain the output unless they ask for plain text, so otherwise they are not passed in
 * silence. They are no error, because servers turn them into a grammar themselves. */
static bool asks_for_plain_text(const char *key, json_object *value) {
    if (!same(key, "format") && !same(key, "response_format"))
        return false;
    json_object *type = value;
    if (json_object_is_type(value, json_type_object))
        type = json_object_object_get(value, "type");
    return !value ||
           (json_object_is_type(type, json_type_string) &&
            (same(json_object_get_string(type), "") || same(json_object_get_string(type), "text")));
}

/* In a chat request, `logprobs` is a switch and `top_logprobs` the count. */
static bool count_is_switched_off(json_object *object) {
    json_object *on = json_object_object_get(object, "logprobs");
    return json_object_is_type(on, json_type_boolean) && !json_object_get_boolean(on) &&
           json_object_get_int(json_object_object_get(object, "top_logprobs")) > 0;
}

static lsv_status read_logprobs_switch(lsv_options *options, lsv_layer layer, json_object *object,
                                       bool on) {
    enum {
        USUAL_COUNT = 20
    };
    if (json_object_object_get(object, "n_probs") ||
        (on && json_object_object_get(object, "top_logprobs")))
        return LSV_OK;
    return lsv_options_set(options, layer, "logprobs", on ? USUAL_COUNT : 0);
}

static lsv_status read_member(lsv_options *options, lsv_layer layer, json_object *object,
                              const char *key, json_object *value) {
    if (json_object_is_type(value, json_type_boolean) && same(key, "logprobs"))
        return read_logprobs_switch(options, layer, object, json_object_get_boolean(value));
    if (same(key, "top_logprobs") && count_is_switched_off(object))
        return LSV_OK;
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    if (lsv_option_named(key, &info) == LSV_OK)
        return lsv_json_set(&(lsv_json_field){options, layer, key, (lsv_option_type)info.type},
                            value);
    if (same(key, "options") || same(key, "sampling") || asks_for_plain_text(key, value))
        return LSV_OK;
    return lsv_options_skip(options, layer, key);
}

static lsv_status read_members(lsv_options *options, lsv_layer layer, json_object *object) {
    lsv_status status = LSV_OK;
    const struct json_object_iterator end = json_object_iter_end(object);
    for (struct json_object_iterator at = json_object_iter_begin(object);
         status == LSV_OK && !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        status = read_member(options, layer, object, json_object_iter_peek_name(&at),
                             json_object_iter_peek_value(&at));
    return status;
}

/* `key` is the one that the object is nested under, or null. Nested objects are read last, so that
 * a clash is found in one of them, and its message can say which. The parser's limit on depth
 * bounds the recursion. */
static lsv_status read_object(lsv_options *options, lsv_layer layer, const char *key,
                              json_object *object) {
    char message[sizeof "under sampling: " + LSV_MESSAGE_SIZE];
    if (key && !json_object_is_type(object, json_type_object)) {
        snprintf(message, sizeof message, "%s is of type %s: it must be an object", key,
                 json_type_to_name(json_object_get_type(object)));
        return lsv_json_fail(options, LSV_ERROR_ARGUMENT, message);
    }
    lsv_status status = read_members(options, layer, object);
    if (key && status != LSV_OK) {
        snprintf(message, sizeof message, "under %s: %s", key, lsv_options_error(options));
        return lsv_json_fail(options, status, message);
    }
    static const char *const nests[] = {"options", "sampling"};
    for (size_t i = 0; status == LSV_OK && i < sizeof nests / sizeof *nests; i++) {
        json_object *nested = json_object_object_get(object, nests[i]);
        if (nested)
            status = read_object(options, layer, nests[i], nested);
    }
    return status;
}

static lsv_status read_text(lsv_options *options, lsv_layer layer, const char *text,
                            size_t length) {
    json_object *root;
    unsigned losses;
    char message[LSV_MESSAGE_SIZE];
    lsv_status status = lsv_json_read_lossy(text, length, &root, &losses, message);
    if (status != LSV_OK)
        return lsv_json_fail(options, status, message);
    status = json_object_is_type(root, json_type_object)
                 ? read_object(options, layer, NULL, root)
                 : lsv_json_fail(options, LSV_ERROR_SYNTAX,
                                 "bad JSON at line 1, column 1: settings must be an object, in "
                                 "braces");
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
    lsv_options_cancel(options);
    return status;
}
