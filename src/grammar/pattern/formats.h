/* JSON Schema's formats, as patterns for whole texts. */
#ifndef LSV_GRAMMAR_PATTERN_FORMATS_H
#define LSV_GRAMMAR_PATTERN_FORMATS_H

#include "grammar/pattern/language.h"

typedef struct lsv_string_format {
    const char *name;
    const char *pattern;
    const char *lax;  /* what some validator may take, if that is more */
    uint32_t longest; /* in characters, or 0 for no limit */
} lsv_string_format;

/* Null if there is none. */
const lsv_string_format *lsv_string_format_named(lsv_span name);

#endif
