/* How each family of models writes a call, as its chat template shows. */
#ifndef LSV_JSON_TOOLS_CALL_FORMATS_H
#define LSV_JSON_TOOLS_CALL_FORMATS_H

#include "../schema/rules.h"

#include <stdbool.h>

/* The rule for any tool's name, and then its arguments. */
typedef struct lsv_call_spelling {
    const char *rule;
    bool quotes_name;
    const char *between; /* notation */
} lsv_call_spelling;

typedef struct lsv_call_format {
    const char *name;
    const char *tags[3]; /* those that may be control tokens */
    lsv_call_spelling spellings[2];
    const lsv_parameter_tags *parameters; /* null if the arguments are JSON */
    const char *prose;                    /* defines `prose`: text that starts no call */
    const char *calls; /* defines `one-call` and `many-calls`, and `call` if it mixes */
    bool mixes;        /* text may come between calls and after them */
} lsv_call_format;

/* Fails, and gives null, if there is none of that name. */
const lsv_call_format *lsv_find_call_format(lsv_rules *rules, const char *name);

#endif
