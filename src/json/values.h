/* From the JSON shapes of a value to the core's typed setters. */
#ifndef LSV_JSON_VALUES_H
#define LSV_JSON_VALUES_H

#include "parse.h"

#define LSV_JSON_TRY(call)                                                                         \
    do {                                                                                           \
        const lsv_status tried = (call);                                                           \
        if (tried != LSV_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

typedef struct lsv_json_field {
    lsv_options *options;
    lsv_layer layer;
    const char *name;
    lsv_option_type type;
    unsigned losses; /* of the whole text */
    bool put_off;    /* the options kept a fault for later, and reading goes on */
} lsv_json_field;

lsv_status lsv_json_set(lsv_json_field *field, json_object *value);

/* The same for an option that keeps its JSON as text. */
lsv_status lsv_json_set_as_text(lsv_json_field *field, json_object *value);

/* ---- What the readers of values share ---- */

static inline size_t lsv_json_length(const json_object *string) {
    return (size_t)json_object_get_string_len(string);
}

/* Both fail, even if the options put the fault off. */
lsv_status lsv_json_refuse(lsv_json_field *field, json_object *value);
lsv_status lsv_json_refuse_as(lsv_json_field *field, const char *written);

typedef struct lsv_json_scalar {
    json_type type; /* boolean, int or double */
    double number;
    uint64_t bits; /* of an int, modulo 2^64 */
} lsv_json_scalar;

/* A number or a boolean, bare or in quotes. */
lsv_status lsv_json_read_scalar(lsv_json_field *field, json_object *value, lsv_json_scalar *out);

/* Whether it is false or rounds to 0, bare or in quotes. Any other value is no failure. */
lsv_status lsv_json_is_zero(lsv_json_field *field, json_object *value, bool *is_zero);

/* For all the JSON that one string holds. */
lsv_json_budget lsv_json_inner_budget(const lsv_json_field *field);

/* Parses text from a string. It fails only for want of memory or budget: bad JSON is a null *value.
 */
lsv_status lsv_json_parse_inner(lsv_json_field *field, const char *text, size_t length,
                                lsv_json_budget *budget, json_object **value);

lsv_status lsv_json_set_list(lsv_json_field *field, json_object *value);

/* The same for a string that holds a list. */
lsv_status lsv_json_set_typed_list(lsv_json_field *field, json_object *string);

#endif
