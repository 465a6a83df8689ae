/* json-c, held to JSON and to our limits. */
#ifndef LSV_JSON_PARSE_H
#define LSV_JSON_PARSE_H

#include <logitsieve/json.h>
#include <logitsieve/matcher.h>

#include <json_object.h>
#include <string.h>

/* Escapes that json-c does not keep. */
enum {
    LSV_JSON_CUT_KEY = 1,       /* it ends a key at \u0000 */
    LSV_JSON_LONE_SURROGATE = 2 /* it makes one U+FFFD */
};

typedef struct lsv_json_fault {
    size_t offset;
    const char *cause;
    unsigned losses; /* which of those the text has; set on success too */
} lsv_json_fault;

/* What trees may still take. Parsing subtracts from it, and refuses before it builds too much. */
typedef struct lsv_json_budget {
    size_t bytes;
    bool is_request; /* long strings of its prompt or messages are read as empty */
    bool ran_out;
} lsv_json_budget;

size_t lsv_json_limit(const lsv_options *options, const char *name);

/* Parses one value that fills the text, white space aside. JSON's null is a null *value.
 * Objects keep their keys' order, and json_object_get_string gives a number's exact value: an
 * integer past 64 bits becomes a double that keeps its digits, followed by ".0". */
lsv_status lsv_json_parse(const char *text, size_t length, lsv_json_budget *budget,
                          json_object **value, lsv_json_fault *fault);

/* The same for a user's document, which may start with a byte order mark. A failure is worded with
 * its line and column. With null `losses`, an escape that json-c does not keep is one too. */
lsv_status lsv_json_read_lossy(const char *text, size_t length, lsv_json_budget *budget,
                               json_object **value, unsigned *losses,
                               char message[LSV_MESSAGE_SIZE]);

static inline lsv_status lsv_json_read(const char *text, size_t length, lsv_json_budget *budget,
                                       json_object **value, char message[LSV_MESSAGE_SIZE]) {
    return lsv_json_read_lossy(text, length, budget, value, NULL, message);
}

static inline bool lsv_json_is(const json_object *value, json_type type) {
    return json_object_is_type(value, type);
}

static inline bool lsv_json_is_word(json_object *value, const char *word) {
    return lsv_json_is(value, json_type_string) && strcmp(json_object_get_string(value), word) == 0;
}

/* Sets the message, and returns the status. */
lsv_status lsv_json_fail(lsv_options *options, lsv_status status, const char *message);
lsv_status lsv_json_fail_memory(lsv_options *options);

#endif
