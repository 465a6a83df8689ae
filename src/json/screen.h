/* One pass over a text before json-c sees it. It parses nothing: it applies our limits, which must
 * come before the tree is built, and finds the slips that json-c would guess at. json-c's strict
 * mode cannot do the latter, as some releases refuse valid JSON in it. */
#ifndef LSV_JSON_SCREEN_H
#define LSV_JSON_SCREEN_H

#include "parse.h"

/* Set the first three fields, and leave the others zero. */
typedef struct lsv_json_screen {
    const char *text;
    size_t length;
    lsv_json_budget *budget;
    size_t at;
    size_t string_at; /* where the last string opened */
    bool in_content;  /* under a request's key whose text is only for the model */
    int depth;
    char last; /* the last byte that was neither white space nor inside a string */
    bool last_string_has_nul;
    unsigned losses;
    lsv_status status;
    const char *cause;
} lsv_json_screen;

typedef enum lsv_json_pause {
    LSV_JSON_NO_PAUSE,
    LSV_JSON_AFTER_HUGE_INTEGER, /* one that does not fit 64 bits */
    LSV_JSON_AFTER_LONG_CONTENT  /* a string that nothing reads, such as an image */
} lsv_json_pause;

/* Moves `at` to the end, to a fault, or to a pause. */
lsv_json_pause lsv_json_screen_on(lsv_json_screen *screen);

#endif
