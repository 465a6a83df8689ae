#include "values.h"

#include <logitsieve/grammar.h>

#include <json_object_iterator.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const lsv_status tried = (call);                                                           \
        if (tried != LSV_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

static bool is(const json_object *value, json_type type) {
    return json_object_is_type(value, type);
}

static size_t string_length(const json_object *value) {
    return (size_t)json_object_get_string_len(value);
}

static lsv_status refuse(const lsv_json_field *field, json_object *value) {
    const bool is_plain = is(value, json_type_string) &&
                          strlen(json_object_get_string(value)) == string_length(value);
    const char *written =
        is_plain ? json_object_get_string(value)
                 : json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!written)
        return lsv_json_fail_memory(field->options);
    const lsv_status status = lsv_options_refuse(field->options, field->name, written);
    return status == LSV_OK ? LSV_ERROR_ARGUMENT : status;
}

/* What a string holds, if it holds JSON, or else the value itself. The caller puts *inner. */
static lsv_status unquote(const lsv_json_field *field, json_object *value, json_object **inner) {
    if (!is(value, json_type_string)) {
        *inner = json_object_get(value);
        return LSV_OK;
    }
    lsv_json_fault fault;
    if (lsv_json_parse(json_object_get_string(value), string_length(value), inner, &fault) ==
        LSV_ERROR_MEMORY)
        return lsv_json_fail_memory(field->options);
    return *inner ? LSV_OK : refuse(field, value);
}

/* ---- Numbers ---- */

typedef struct scalar {
    json_type type; /* boolean, int or double */
    double number;
    uint64_t bits; /* of an int, modulo 2^64 */
} scalar;

static bool is_string(json_object *value, const char *text) {
    return is(value, json_type_string) && strcmp(json_object_get_string(value), text) == 0;
}

static void read_integer(json_object *value, scalar *out) {
    const int64_t as_signed = json_object_get_int64(value);
    out->bits = as_signed < 0 ? (uint64_t)as_signed : json_object_get_uint64(value);
    out->number = as_signed < 0 ? (double)as_signed : (double)out->bits;
}

/* Python writes a ban as the word -Infinity. A number that overflowed starts with a digit. */
static bool is_written_ban(const lsv_json_field *field, json_object *bare) {
    const char *written = field->type == LSV_OPTION_BIASES ? json_object_get_string(bare) : NULL;
    return written && strcmp(written, "-Infinity") == 0;
}

/* A number or a boolean, bare or in quotes. */
static lsv_status read_scalar(const lsv_json_field *field, json_object *value, scalar *out) {
    json_object *bare;
    TRY(unquote(field, value, &bare));
    *out = (scalar){json_object_get_type(bare), 0, 0};
    lsv_status status = LSV_OK;
    if (out->type == json_type_int) {
        read_integer(bare, out);
    } else if (out->type == json_type_double || out->type == json_type_boolean) {
        out->number = json_object_get_double(bare);
        if (!isfinite(out->number) && !is_written_ban(field, bare))
            status = refuse(field, value);
    } else {
        status = refuse(field, value);
    }
    json_object_put(bare);
    return status;
}

static lsv_status set_scalar(const lsv_json_field *field, json_object *value) {
    scalar read;
    TRY(read_scalar(field, value, &read));
    if (read.type == json_type_boolean && field->type != LSV_OPTION_FLAG &&
        field->type != LSV_OPTION_LACKING)
        return refuse(field, value);
    if (read.type != json_type_int || field->type != LSV_OPTION_SEED)
        return lsv_options_set(field->options, field->layer, field->name, read.number);
    if (read.number < 0x1p62)
        return lsv_options_set_integer(field->options, field->layer, field->name,
                                       (int64_t)read.bits);
    return lsv_options_set_seed(field->options, field->layer, read.bits);
}

static lsv_status read_int32(const lsv_json_field *field, json_object *value, int32_t *out) {
    scalar read;
    TRY(read_scalar(field, value, &read));
    if (read.type == json_type_boolean || fabs(read.number) > INT32_MAX ||
        read.number != (int32_t)read.number)
        return refuse(field, value);
    *out = (int32_t)read.number;
    return LSV_OK;
}

/* ---- Lists ---- */

/* Items point into the JSON for their text, and into `tokens` for their ids. */
typedef struct item_list {
    const lsv_json_field *field;
    lsv_item *items;
    size_t n;
    lsv_token *tokens;
    size_t n_tokens;
} item_list;

/* A value that is no array stands for an array of itself. */
static size_t count_elements(const json_object *value) {
    return is(value, json_type_array) ? json_object_array_length(value) : 1;
}

static json_object *element(json_object *value, size_t i) {
    return is(value, json_type_array) ? json_object_array_get_idx(value, i) : value;
}

static size_t count_members(json_object *value) {
    return is(value, json_type_object) ? (size_t)json_object_object_length(value)
                                       : count_elements(value);
}

/* At least as many as the list has ids: they lie at most two arrays down, in the first place. */
static size_t bound_tokens(json_object *value) {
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
        TRY(read_int32(list->field, element(ids, i), &list->tokens[list->n_tokens++]));
    return LSV_OK;
}

static lsv_status read_sequence(item_list *list, json_object *value, lsv_item *item) {
    if (!is(value, json_type_string))
        return read_ids(list, value, item);
    item->text = json_object_get_string(value);
    item->length = string_length(value);
    return LSV_OK;
}

static lsv_status read_bias(const lsv_json_field *field, json_object *value, lsv_item *item) {
    scalar read;
    TRY(read_scalar(field, value, &read));
    if (read.type == json_type_boolean && read.number != 0)
        return refuse(field, value);
    item->number = read.type == json_type_boolean ? -INFINITY : read.number;
    return LSV_OK;
}

static lsv_status read_bias_pair(item_list *list, json_object *pair) {
    if (!is(pair, json_type_array) || count_elements(pair) != 2)
        return refuse(list->field, pair);
    lsv_item *item = new_item(list);
    TRY(read_sequence(list, element(pair, 0), item));
    return read_bias(list->field, element(pair, 1), item);
}

/* A key of digits is an id, and any other is text. */
static lsv_status read_bias_key(item_list *list, const char *key, lsv_item *item) {
    const char *digits = key + (*key == '-');
    if (!*digits || digits[strspn(digits, "0123456789")]) {
        item->text = key;
        item->length = strlen(key);
        return LSV_OK;
    }
    const long long id = strtoll(key, NULL, 10);
    if (id < INT32_MIN || id > INT32_MAX)
        return lsv_options_refuse(list->field->options, list->field->name, key);
    item->tokens = &list->tokens[list->n_tokens];
    item->n_tokens = 1;
    list->tokens[list->n_tokens++] = (lsv_token)id;
    return LSV_OK;
}

static lsv_status read_bias_object(item_list *list, json_object *object) {
    const struct json_object_iterator end = json_object_iter_end(object);
    for (struct json_object_iterator at = json_object_iter_begin(object);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        lsv_item *item = new_item(list);
        TRY(read_bias_key(list, json_object_iter_peek_name(&at), item));
        TRY(read_bias(list->field, json_object_iter_peek_value(&at), item));
    }
    return LSV_OK;
}

static lsv_status read_trigger(item_list *list, json_object *trigger) {
    json_object *type = json_object_object_get(trigger, "type");
    if (!type)
        return refuse(list->field, trigger);
    int32_t number = 0;
    TRY(read_int32(list->field, type, &number));
    const bool is_token = number == LSV_TRIGGER_TOKEN;
    json_object *what = json_object_object_get(trigger, is_token ? "token" : "value");
    if (!what || is(what, json_type_array) || (!is_token && !is(what, json_type_string)))
        return refuse(list->field, trigger);
    lsv_item *item = new_item(list);
    item->number = number;
    return is_token ? read_ids(list, what, item) : read_sequence(list, what, item);
}

static lsv_status read_element(item_list *list, json_object *value) {
    switch (list->field->type) {
    case LSV_OPTION_BIASES:
        return read_bias_pair(list, value);
    case LSV_OPTION_TRIGGERS:
        return read_trigger(list, value);
    case LSV_OPTION_SEQUENCES:
        return read_sequence(list, value, new_item(list));
    default:
        return is(value, json_type_string) ? read_sequence(list, value, new_item(list))
                                           : refuse(list->field, value);
    }
}

static lsv_status read_items(item_list *list, json_object *value) {
    const lsv_option_type type = list->field->type;
    if (type == LSV_OPTION_TOKENS)
        return read_ids(list, value, new_item(list));
    if (type == LSV_OPTION_BIASES && is(value, json_type_object))
        return read_bias_object(list, value);
    const bool takes_one = type == LSV_OPTION_STRING || type == LSV_OPTION_STRINGS;
    if (is(value, json_type_array) ? type == LSV_OPTION_STRING : !takes_one)
        return refuse(list->field, value);
    for (size_t i = 0; i < count_elements(value); i++)
        TRY(read_element(list, element(value, i)));
    return LSV_OK;
}

static lsv_status set_list(const lsv_json_field *field, json_object *value) {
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

/* Front ends keep a list in a text box, and send it as a string that holds JSON. */
static lsv_status set_list_or_quoted_list(const lsv_json_field *field, json_object *value) {
    if (is(value, json_type_string) && string_length(value) == 0)
        return lsv_options_set_items(field->options, field->layer, field->name, NULL, 0);
    json_object *list;
    TRY(unquote(field, value, &list));
    const lsv_status status = set_list(field, list);
    json_object_put(list);
    return status;
}

static lsv_status set_order(const lsv_json_field *field, json_object *value) {
    if (!is(value, json_type_string) || *json_object_get_string(value) == '[')
        return set_list_or_quoted_list(field, value);
    const char *text = json_object_get_string(value);
    if (strlen(text) != string_length(value))
        return refuse(field, value);
    return lsv_options_set_string(field->options, field->layer, field->name, text);
}

static bool is_empty(json_object *value) {
    return is(value, json_type_string) ? string_length(value) == 0 : count_members(value) == 0;
}

static bool is_false(json_object *value) {
    return is(value, json_type_boolean) ? !json_object_get_boolean(value)
                                        : is_string(value, "false");
}

lsv_status lsv_json_set(const lsv_json_field *field, json_object *value) {
    if (!value)
        return lsv_options_unset(field->options, field->layer, field->name);
    switch (field->type) {
    case LSV_OPTION_STRING:
    case LSV_OPTION_STRINGS:
        return set_list(field, value);
    case LSV_OPTION_ORDER:
        return set_order(field, value);
    case LSV_OPTION_TOKENS:
    case LSV_OPTION_SEQUENCES:
    case LSV_OPTION_BIASES:
    case LSV_OPTION_TRIGGERS:
        return set_list_or_quoted_list(field, value);
    case LSV_OPTION_LACKING:
        return is_empty(value) ? LSV_OK : set_scalar(field, value);
    default:
        /* The core knows which numbers take an empty value, or false, for off. */
        if (field->type == LSV_OPTION_NUMBER && (is_empty(value) || is_false(value)) &&
            lsv_options_set_items(field->options, field->layer, field->name, NULL, 0) == LSV_OK)
            return LSV_OK;
        return set_scalar(field, value);
    }
}
