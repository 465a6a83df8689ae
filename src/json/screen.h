/* One pass over a text before json-c sees it. It parses nothing: it applies our limits, which must
 * come before the tree is built, and finds the slips that json-c would guess at. json-c's strict
 * mode cannot do the latter, as some releases refuse valid JSON in it. */
#ifndef LSV_JSON_SCREEN_H
#define LSV_JSON_SCREEN_H

#include "parse.h"

/* Set the first two fields, and leave the others zero. */
typedef struct lsv_json_screen {
    const char *text;
    size_t length;
    size_t at;
    size_t weight;
    int depth;
    char last; /* the last byte that was neither white space nor inside a string */
    bool last_string_has_nul;
    unsigned losses;
    lsv_status status;
    const char *cause;
} lsv_json_screen;

/* Moves `at` to the end, or to a fault. Returns true if it stopped before either, just after an
 * integer that does not fit 64 bits. */
bool lsv_json_screen_on(lsv_json_screen *screen);

#endif
