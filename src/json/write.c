/* Options as JSON. Each builder gives null if memory runs out. */
#include "parse.h"

#include <math.h>
#include <string.h>

/* These two take over `value`, and give up the whole container if they cannot add it. */
static json_object *append(json_object *array, json_object *value) {
    if (array && value && json_object_array_add(array, value) == 0)
        return array;
    json_object_put(array);
    json_object_put(value);
    return NULL;
}

static json_object *put(json_object *object, const char *key, json_object *value) {
    if (object && value && json_object_object_add(object, key, value) == 0)
        return object;
    json_object_put(object);
    json_object_put(value);
    return NULL;
}

static bool reads_back_as(json_object *value, double number) {
    const char *text = json_object_to_json_string(value);
    json_object *again = NULL;
    lsv_json_fault fault;
    const bool same = text &&
                      lsv_json_parse(text, strlen(text), &(lsv_json_budget){.bytes = SIZE_MAX},
                                     &again, &fault) == LSV_OK &&
                      json_object_get_double(again) == number;
    json_object_put(again);
    return same;
}

/* json-c's 17 digits would turn 0.8 into 0.80000000000000004, so 15 are tried first. */
static json_object *new_number(double number) {
    json_object *value = json_object_new_double(number);
    if (value) {
        json_object_set_serializer(value, json_object_double_to_json_string, "%.15g", NULL);
        if (!reads_back_as(value, number))
            json_object_set_serializer(value, NULL, NULL, NULL);
    }
    return value;
}

static json_object *new_seed(const uint64_t *seed) {
    return seed ? json_object_new_uint64(*seed) : json_object_new_int(-1);
}

static json_object *new_ids(const lsv_item *item) {
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < item->n_tokens; i++)
        array = append(array, json_object_new_int(item->tokens[i]));
    return array;
}

static json_object *new_sequence(const lsv_item *item) {
    if (item->text)
        return json_object_new_string_len(item->text, (int)item->length);
    return item->n_tokens == 1 ? json_object_new_int(item->tokens[0]) : new_ids(item);
}

static json_object *new_element(const lsv_item *item, lsv_option_type type) {
    if (type == LSV_OPTION_PAIR)
        return new_number(item->number);
    if (type == LSV_OPTION_BIASES) {
        json_object *pair = append(json_object_new_array(), new_sequence(item));
        return append(pair, item->number == -INFINITY ? json_object_new_boolean(0)
                                                      : new_number(item->number));
    }
    if (type == LSV_OPTION_TRIGGERS) {
        json_object *trigger =
            put(json_object_new_object(), "type", json_object_new_int((int32_t)item->number));
        return put(trigger, item->text ? "value" : "token", new_sequence(item));
    }
    return new_sequence(item);
}

static json_object *new_list(const lsv_options *options, const char *name, lsv_option_type type) {
    lsv_item item = LSV_ITEM_INIT;
    const bool has_item = lsv_options_get_item(options, name, 0, &item) == LSV_OK;
    if (type == LSV_OPTION_TOKENS)
        return new_ids(&item);
    if (type == LSV_OPTION_STRING)
        return has_item ? new_sequence(&item) : json_object_new_string("");
    json_object *array = json_object_new_array();
    for (size_t i = 0; lsv_options_get_item(options, name, i, &item) == LSV_OK; i++)
        array = append(array, new_element(&item, type));
    return array;
}

static json_object *new_value(const lsv_options *options, const char *name, lsv_option_type type) {
    double number;
    if (lsv_options_get(options, name, &number) != LSV_OK)
        return new_list(options, name, type);
    switch (type) {
    case LSV_OPTION_SEED:
        return new_seed(lsv_options_get_seed(options));
    case LSV_OPTION_FLAG:
        return json_object_new_boolean(number != 0);
    case LSV_OPTION_INTEGER:
        return json_object_new_int((int32_t)number);
    default:
        return new_number(number);
    }
}

static json_object *new_document(const lsv_options *options) {
    json_object *document = json_object_new_object();
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    for (size_t i = 0; lsv_option_at(i, &info) == LSV_OK; i++) {
        int32_t layer;
        if (lsv_options_get_layer(options, info.name, &layer) == LSV_OK &&
            layer != LSV_FROM_DIALECT)
            document =
                put(document, info.name, new_value(options, info.name, (lsv_option_type)info.type));
    }
    return document;
}

/* The setters take any bytes and any length, but the reader does not. */
static lsv_status check_readable(lsv_options *options, const char *text, size_t length) {
    if (length > (size_t)LSV_MAX_JSON_BYTES)
        return lsv_json_fail(options, LSV_ERROR_LIMIT, "the JSON text would be longer than 64 MB");
    json_object *again;
    lsv_json_fault fault;
    const lsv_status status =
        lsv_json_parse(text, length, &(lsv_json_budget){.bytes = SIZE_MAX}, &again, &fault);
    json_object_put(again);
    if (status == LSV_ERROR_MEMORY)
        return lsv_json_fail_memory(options);
    if (status != LSV_OK)
        return lsv_json_fail(options, LSV_ERROR_ARGUMENT,
                             "a string in the options is not UTF-8, so JSON cannot hold it");
    return LSV_OK;
}

static lsv_status write_document(lsv_options *options, json_object *document, char *buffer,
                                 size_t capacity, size_t *size) {
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    size_t length = 0;
    const char *text =
        document ? json_object_to_json_string_length(document, style, &length) : NULL;
    if (!text)
        return lsv_json_fail_memory(options);
    const lsv_status status = check_readable(options, text, length);
    if (status != LSV_OK)
        return status;
    *size = length + 1;
    if (!buffer)
        return LSV_OK;
    if (*size > capacity)
        return lsv_json_fail(options, LSV_ERROR_BUFFER, "the buffer is too small for the JSON");
    memcpy(buffer, text, *size);
    return LSV_OK;
}

/* Any message goes to `options`, of which `source` may be a part. */
static lsv_status write_from(lsv_options *options, const lsv_options *source, char *buffer,
                             size_t capacity, size_t *size) {
    if (!options || !size)
        return lsv_json_fail(options, LSV_ERROR_NULL, "size is null");
    json_object *document = new_document(source);
    const lsv_status status = write_document(options, document, buffer, capacity, size);
    json_object_put(document);
    return status;
}

lsv_status lsv_options_write_json(lsv_options *options, char *buffer, size_t capacity,
                                  size_t *size) {
    return write_from(options, options, buffer, capacity, size);
}

lsv_status lsv_options_write_layer_json(lsv_options *options, lsv_layer layer, char *buffer,
                                        size_t capacity, size_t *size) {
    if ((unsigned)layer > LSV_LAYER_REQUEST)
        return lsv_json_fail(options, LSV_ERROR_ARGUMENT, "layer is not an lsv_layer");
    lsv_options *alone;
    lsv_status status = lsv_options_clone(options, &alone);
    if (status != LSV_OK)
        return lsv_json_fail(options, status, lsv_status_text(status));
    for (lsv_layer other = LSV_LAYER_MODEL; other <= LSV_LAYER_REQUEST; other++)
        if (other != layer)
            lsv_options_clear(alone, other);
    status = write_from(options, alone, buffer, capacity, size);
    lsv_options_free(alone);
    return status;
}
