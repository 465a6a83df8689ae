/* json-c, held to strict JSON and to our limits. */
#ifndef LSV_JSON_PARSE_H
#define LSV_JSON_PARSE_H

#include <logitsieve/json.h>

#include <json_object.h>

typedef struct lsv_json_fault {
    size_t offset;
    const char *cause;
} lsv_json_fault;

/* Parses one value that fills the text, white space aside. JSON's null is a null *value. */
lsv_status lsv_json_parse(const char *text, size_t length, json_object **value,
                          lsv_json_fault *fault);

/* Sets the message, and returns the status. */
lsv_status lsv_json_fail(lsv_options *options, lsv_status status, const char *message);
lsv_status lsv_json_fail_memory(lsv_options *options);

#endif
