#include "fields.h"

#include <stdio.h>
#include <string.h>

lsv_field lsv_field_at(const lsv_field *object, const char *key) {
    return (lsv_field){object->rules, json_object_object_get(object->value, key), key, object, 0};
}

lsv_field lsv_field_item(const lsv_field *list, size_t index) {
    return (lsv_field){list->rules, json_object_array_get_idx(list->value, index), NULL, list,
                       index};
}

/* ---- Values ---- */

lsv_field_text lsv_text_of_json(json_object *string) {
    return (lsv_field_text){json_object_get_string(string),
                            (size_t)json_object_get_string_len(string)};
}

bool lsv_field_is_word(const lsv_field *field, const char *word) {
    return lsv_field_is(field, json_type_string) &&
           lsv_text_of_json(field->value).length == strlen(word) &&
           strcmp(json_object_get_string(field->value), word) == 0;
}

bool lsv_field_expect(const lsv_field *field, json_type type) {
    if (!lsv_field_is(field, type))
        lsv_field_refuse(field, LSV_ERROR_SYNTAX,
                         !field->value && field->key ? "it is missing"
                         : type == json_type_object  ? "it must be an object"
                         : type == json_type_array   ? "it must be a list"
                         : type == json_type_string  ? "it must be a string"
                                                     : "it must be true or false");
    return lsv_rules_status(field->rules) == LSV_OK;
}

size_t lsv_field_count(const lsv_field *list, size_t least) {
    if ((!list->value && least == 0) || !lsv_field_expect(list, json_type_array))
        return 0;
    const size_t n = json_object_array_length(list->value);
    if (n < least)
        lsv_field_refuse(list, LSV_ERROR_SYNTAX, "it must not be empty");
    return n;
}

lsv_field_text lsv_field_string(const lsv_field *field) {
    return lsv_field_expect(field, json_type_string) ? lsv_text_of_json(field->value)
                                                     : (lsv_field_text){"", 0};
}

bool lsv_field_flag(const lsv_field *object, const char *key, bool if_absent) {
    const lsv_field flag = lsv_field_at(object, key);
    if (!flag.value || !lsv_field_expect(&flag, json_type_boolean))
        return if_absent;
    return json_object_get_boolean(flag.value);
}

uint32_t lsv_field_number(const lsv_field *field) {
    const bool is_number =
        lsv_field_is(field, json_type_int) || lsv_field_is(field, json_type_double);
    const double number = is_number ? json_object_get_double(field->value) : -1;
    if (number >= 0 && number <= INT32_MAX && number == (uint32_t)number)
        return (uint32_t)number;
    lsv_field_refuse(field, LSV_ERROR_SYNTAX, "it must be a whole number from 0 to 2147483647");
    return 0;
}

/* ---- Messages ---- */

/* The keys are our own, so they need no escapes. A long pointer keeps its end. */
lsv_field_heading lsv_field_describe(const lsv_field *field) {
    char pointer[100] = "";
    size_t room = sizeof pointer - 1;
    bool fits = true;
    const char *key = NULL;
    for (; field->parent; field = field->parent) {
        char step[32];
        const size_t length =
            (size_t)(field->key ? snprintf(step, sizeof step, "/%s", field->key)
                                : snprintf(step, sizeof step, "/%lu", (unsigned long)field->index));
        fits = fits && length <= room;
        if (fits)
            memcpy(pointer + (room -= length), step, length);
        key = key ? key : field->key;
    }
    lsv_field_heading heading;
    if (key)
        snprintf(heading.text, sizeof heading.text, "%.16s: \"%.24s\" at #%s%s", field->key, key,
                 fits ? "" : "/...", pointer + room);
    else
        snprintf(heading.text, sizeof heading.text, "%.16s%s%s", field->key,
                 pointer[room] ? ": the item at #" : "", pointer + room);
    return heading;
}

void lsv_field_refuse(const lsv_field *field, lsv_status status, const char *cause) {
    if (lsv_rules_status(field->rules) == LSV_OK)
        lsv_rules_fail(field->rules, status, "%s: %s", lsv_field_describe(field).text, cause);
}

void lsv_field_drop(const lsv_field *field, const char *cause) {
    if (field->rules->params.lenient)
        lsv_rules_note(field->rules, "%s is not enforced: %s", lsv_field_describe(field).text,
                       cause);
    else
        lsv_field_refuse(field, LSV_ERROR_UNSUPPORTED, cause);
}
