/* The JSON shapes of a list: strings, token ids, sequences, biases and triggers. */
#include "values.h"

#include <json_object_iterator.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static lsv_status read_int32(lsv_json_field *field, json_object *value, int32_t *out) {
    lsv_json_scalar read;
    LSV_JSON_TRY(lsv_json_read_scalar(field, value, &read));
    if (read.type == json_type_boolean || fabs(read.number) > INT32_MAX ||
        read.number != (int32_t)read.number)
        return lsv_json_refuse(field, value);
    *out = (int32_t)read.number;
    return LSV_OK;
}

/* Items point into the JSON for their text, and into `tokens` for their ids. */
typedef struct item_list {
    lsv_json_field *field;
    lsv_item *items;
    size_t n;
    lsv_token *tokens;
    size_t n_tokens;
} item_list;

/* A value that is no array stands for an array of itself. */
static size_t count_elements(const json_object *value) {
    return lsv_json_is(value, json_type_array) ? json_object_array_length(value) : 1;
}

static json_object *element(json_object *value, size_t i) {
    return lsv_json_is(value, json_type_array) ? json_object_array_get_idx(value, i) : value;
}

static size_t count_members(json_object *value) {
    return lsv_json_is(value, json_type_object) ? (size_t)json_object_object_length(value)
                                                : count_elements(value);
}

/* Each id in a key takes a digit, and each but the last a separator. */
static size_t bound_tokens_in_keys(json_object *object) {
    size_t bound = 0;
    const struct json_object_iterator end = json_object_iter_end(object);
    for (struct json_object_iterator at = json_object_iter_begin(object);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        bound += strlen(json_object_iter_peek_name(&at)) / 2 + 1;
    return bound;
}

/* At least as many as the list has ids: they lie at most two arrays down, in the first place. */
static size_t bound_tokens(json_object *value) {
    if (lsv_json_is(value, json_type_object))
        return bound_tokens_in_keys(value);
    size_t bound = count_members(value);
    for (size_t i = 0; i < count_elements(value); i++) {
        json_object *entry = element(value, i);
        bound += count_elements(entry) + count_elements(element(entry, 0));
    }
    return bound;
}

static lsv_item *new_item(item_list *list) {
    lsv_item *item = &list->items[list->n++];
    *item = (lsv_item)LSV_ITEM_INIT;
    return item;
}

static lsv_status read_ids(item_list *list, json_object *ids, lsv_item *item) {
    item->tokens = list->tokens + list->n_tokens;
    item->n_tokens = count_elements(ids);
    for (size_t i = 0; i < item->n_tokens; i++)
        LSV_JSON_TRY(read_int32(list->field, element(ids, i), &list->tokens[list->n_tokens++]));
    return LSV_OK;
}

static lsv_status read_sequence(item_list *list, json_object *value, lsv_item *item) {
    if (!lsv_json_is(value, json_type_string))
        return read_ids(list, value, item);
    item->text = json_object_get_string(value);
    item->length = lsv_json_length(value);
    return LSV_OK;
}

static lsv_status read_bias(lsv_json_field *field, json_object *value, lsv_item *item) {
    lsv_json_scalar read;
    LSV_JSON_TRY(lsv_json_read_scalar(field, value, &read));
    if (read.type == json_type_boolean && read.number != 0)
        return lsv_json_refuse(field, value);
    item->number = read.type == json_type_boolean ? -INFINITY : read.number;
    return LSV_OK;
}

static lsv_status read_bias_pair(item_list *list, json_object *pair) {
    if (!lsv_json_is(pair, json_type_array) || count_elements(pair) != 2)
        return lsv_json_refuse(list->field, pair);
    lsv_item *item = new_item(list);
    LSV_JSON_TRY(read_sequence(list, element(pair, 0), item));
    return read_bias(list->field, element(pair, 1), item);
}

static bool starts_an_id(const char *text) {
    text += *text == '-';
    return *text >= '0' && *text <= '9';
}

static const char *after_id(const char *text) {
    return text + 1 + strspn(text + 1, "0123456789");
}

/* Python writes a sequence as a tuple: "(5, 6)" or "(5,)". */
static bool is_tuple_of_ids(const char *key) {
    if (*key != '(' || !starts_an_id(key + 1))
        return false;
    for (key++; starts_an_id(key); key += strspn(key, ", "))
        key = after_id(key);
    return strcmp(key, ")") == 0;
}

/* A key of digits is an id, and a tuple of them is a sequence. Any other is text. */
static lsv_status read_bias_key(item_list *list, const char *key, lsv_item *item) {
    const bool is_tuple = strcmp(list->field->name, "sequence_bias") == 0 && is_tuple_of_ids(key);
    if (!is_tuple && !(starts_an_id(key) && !*after_id(key))) {
        item->text = key;
        item->length = strlen(key);
        return LSV_OK;
    }
    item->tokens = &list->tokens[list->n_tokens];
    for (const char *at = key + is_tuple; starts_an_id(at); at += strspn(at, ", ")) {
        const long long id = strtoll(at, NULL, 10);
        if (id < INT32_MIN || id > INT32_MAX)
            return lsv_json_refuse_as(list->field, key);
        list->tokens[list->n_tokens++] = (lsv_token)id;
        item->n_tokens++;
        at = after_id(at);
    }
    return LSV_OK;
}

static lsv_status read_bias_object(item_list *list, json_object *object) {
    const struct json_object_iterator end = json_object_iter_end(object);
    for (struct json_object_iterator at = json_object_iter_begin(object);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        lsv_item *item = new_item(list);
        LSV_JSON_TRY(read_bias_key(list, json_object_iter_peek_name(&at), item));
        LSV_JSON_TRY(read_bias(list->field, json_object_iter_peek_value(&at), item));
    }
    return LSV_OK;
}

static lsv_status read_trigger(item_list *list, json_object *trigger) {
    json_object *type = json_object_object_get(trigger, "type");
    if (!type)
        return lsv_json_refuse(list->field, trigger);
    int32_t number = 0;
    LSV_JSON_TRY(read_int32(list->field, type, &number));
    const bool is_token = number == LSV_TRIGGER_TOKEN;
    json_object *what = json_object_object_get(trigger, is_token ? "token" : "value");
    if (!what || lsv_json_is(what, json_type_array) ||
        (!is_token && !lsv_json_is(what, json_type_string)))
        return lsv_json_refuse(list->field, trigger);
    lsv_item *item = new_item(list);
    item->number = number;
    return is_token ? read_ids(list, what, item) : read_sequence(list, what, item);
}

static lsv_status read_number_item(item_list *list, json_object *value) {
    lsv_json_scalar read;
    LSV_JSON_TRY(lsv_json_read_scalar(list->field, value, &read));
    new_item(list)->number = read.number;
    return read.type == json_type_boolean ? lsv_json_refuse(list->field, value) : LSV_OK;
}

static lsv_status read_element(item_list *list, json_object *value) {
    switch (list->field->type) {
    case LSV_OPTION_BIASES:
        return read_bias_pair(list, value);
    case LSV_OPTION_PAIR:
        return read_number_item(list, value);
    case LSV_OPTION_TRIGGERS:
        return read_trigger(list, value);
    case LSV_OPTION_SEQUENCES:
        return read_sequence(list, value, new_item(list));
    default:
        return lsv_json_is(value, json_type_string) ? read_sequence(list, value, new_item(list))
                                                    : lsv_json_refuse(list->field, value);
    }
}

static lsv_status read_items(item_list *list, json_object *value) {
    const lsv_option_type type = list->field->type;
    if (type == LSV_OPTION_TOKENS)
        return read_ids(list, value, new_item(list));
    if (type == LSV_OPTION_BIASES && lsv_json_is(value, json_type_object))
        return read_bias_object(list, value);
    const bool takes_one = type == LSV_OPTION_STRING || type == LSV_OPTION_STRINGS;
    if (lsv_json_is(value, json_type_array) ? type == LSV_OPTION_STRING : !takes_one)
        return lsv_json_refuse(list->field, value);
    for (size_t i = 0; i < count_elements(value); i++)
        LSV_JSON_TRY(read_element(list, element(value, i)));
    return LSV_OK;
}

lsv_status lsv_json_set_list(lsv_json_field *field, json_object *value) {
    item_list list = {.field = field};
    list.items =
        calloc(field->type == LSV_OPTION_TOKENS ? 1 : count_members(value) + 1, sizeof *list.items);
    list.tokens = calloc(bound_tokens(value) + 1, sizeof *list.tokens);
    lsv_status status =
        list.items && list.tokens ? read_items(&list, value) : lsv_json_fail_memory(field->options);
    if (status == LSV_OK)
        status =
            lsv_options_set_items(field->options, field->layer, field->name, list.items, list.n);
    free(list.items);
    free(list.tokens);
    return status;
}
