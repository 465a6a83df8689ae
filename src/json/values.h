/* From the JSON shapes of a value to the core's typed setters. */
#ifndef LSV_JSON_VALUES_H
#define LSV_JSON_VALUES_H

#include "parse.h"

typedef struct lsv_json_field {
    lsv_options *options;
    lsv_layer layer;
    const char *name;
    lsv_option_type type;
} lsv_json_field;

lsv_status lsv_json_set(const lsv_json_field *field, json_object *value);

#endif
