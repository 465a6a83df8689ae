/* From a key to an option, a known field of a request, or the name that was probably meant. */
#ifndef LSV_OPTIONS_NAMES_H
#define LSV_OPTIONS_NAMES_H

#include "base/error.h"
#include "options/table.h"

/* A name that an option gained after a release had passed it over. A document may hold it beside
 * the option's other names, so it yields to them, and a bad value is only a note. */
typedef struct lsv_later_alias {
    const char *name;
    lsv_option option;
    bool zero_is_all; /* of a window */
} lsv_later_alias;

/* Ends with a null name. */
extern const lsv_later_alias lsv_later_aliases[];

typedef struct lsv_key {
    const lsv_option_row *row;    /* null if no option has the name */
    const char *spelling;         /* the table's copy of the name or alias that was used */
    const lsv_later_alias *later; /* null for any other name */
} lsv_key;

lsv_key lsv_find_option(const char *name);

static inline lsv_option lsv_key_option(lsv_key key) {
    return (lsv_option)(key.row - lsv_option_rows);
}

static inline bool lsv_was_passed_over(lsv_key key) {
    return key.row->was_passed_over || key.later;
}

/* Whether vLLM leaves this key of a model's file unread. */
bool lsv_vllm_passes_over(lsv_key key);

/* tolower follows the locale. */
static inline char lsv_lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/* Fields of requests and model files that are not about sampling. Ends with null. */
extern const char *const lsv_known_fields[];

/* One of those, or the id of a special token, such as pad_token_id. */
bool lsv_is_known_field(const char *name);

/* Whether a key is so near an option's name that a document which has it is refused. */
bool lsv_is_typo(const char *name);

/* Words LSV_ERROR_NAME, with the name that was probably meant, if there is one. */
lsv_status lsv_fail_unknown_name(const char *name, lsv_error *error);

#endif
