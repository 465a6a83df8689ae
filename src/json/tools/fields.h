/* Values of a request that know where they are, so that a fault names its key and JSON pointer.
 * After a fault the readers give empty values, and the builder ignores what is written. */
#ifndef LSV_JSON_TOOLS_FIELDS_H
#define LSV_JSON_TOOLS_FIELDS_H

#include "../schema/builder.h"

/* Null counts as absent, as clients send it for every field that they do not use. */
typedef struct lsv_field {
    lsv_rules *rules;
    json_object *value;
    const char *key; /* null in a list; at the root, the option's name */
    const struct lsv_field *parent;
    size_t index;
} lsv_field;

lsv_field lsv_field_at(const lsv_field *object, const char *key);
lsv_field lsv_field_item(const lsv_field *list, size_t index);

static inline bool lsv_field_is(const lsv_field *field, json_type type) {
    return json_object_is_type(field->value, type);
}

bool lsv_field_is_word(const lsv_field *field, const char *word);

/* False after any failure, and fails if the value has another type. */
bool lsv_field_expect(const lsv_field *field, json_type type);

/* The length of a list, which may be absent only if `least` is 0. */
size_t lsv_field_count(const lsv_field *list, size_t least);

typedef struct lsv_field_text {
    const char *bytes;
    size_t length;
} lsv_field_text;

lsv_field_text lsv_text_of_json(json_object *string);
lsv_field_text lsv_field_string(const lsv_field *field);
bool lsv_field_flag(const lsv_field *object, const char *key, bool if_absent);

/* A whole number from 0 to INT32_MAX. */
uint32_t lsv_field_number(const lsv_field *field);

/* `option: "key" at #/pointer`, which starts every message. */
typedef struct lsv_field_heading {
    char text[160];
} lsv_field_heading;
lsv_field_heading lsv_field_describe(const lsv_field *field);

void lsv_field_refuse(const lsv_field *field, lsv_status status, const char *cause);

/* For what we cannot enforce: a failure, or a note under schema_lenient. */
void lsv_field_drop(const lsv_field *field, const char *cause);

#endif
