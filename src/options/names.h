/* From a key to an option, a known field of a request, or the name that was probably meant. */
#ifndef LSV_OPTIONS_NAMES_H
#define LSV_OPTIONS_NAMES_H

#include "base/error.h"
#include "options/table.h"

typedef struct lsv_key {
    const lsv_option_row *row; /* null if no option has the name */
    const char *spelling;      /* the table's copy of the name or alias that was used */
} lsv_key;

lsv_key lsv_find_option(const char *name);

static inline lsv_option lsv_key_option(lsv_key key) {
    return (lsv_option)(key.row - lsv_option_rows);
}

/* tolower follows the locale. */
static inline char lsv_lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/* Fields of requests and model files that are not about sampling. Ends with null. */
extern const char *const lsv_known_fields[];

bool lsv_is_known_field(const char *name);

/* Whether a key is so near an option's name that a document which has it is refused. */
bool lsv_is_typo(const char *name);

/* Words LSV_ERROR_NAME, with the name that was probably meant, if there is one. */
lsv_status lsv_fail_unknown_name(const char *name, lsv_error *error);

#endif
