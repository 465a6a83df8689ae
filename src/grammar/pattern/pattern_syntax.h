/* The small pieces of ECMAScript's pattern syntax: characters, classes and quantifiers. */
#ifndef LSV_GRAMMAR_PATTERN_PATTERN_SYNTAX_H
#define LSV_GRAMMAR_PATTERN_PATTERN_SYNTAX_H

#include "grammar/pattern/pattern.h"

typedef struct lsv_pattern_text {
    const char *bytes;
    size_t length;
    size_t at;
    lsv_error *error;
} lsv_pattern_text;

/* Both fail at text->at, and name its column. */
lsv_status lsv_pattern_malformed(const lsv_pattern_text *text, const char *cause);
lsv_status lsv_pattern_unsupported(const lsv_pattern_text *text, const char *feature);

/* The byte at text->at, or -1 at the end. */
int lsv_pattern_peek(const lsv_pattern_text *text);
bool lsv_pattern_sees(const lsv_pattern_text *text, const char *word);
bool lsv_pattern_takes(lsv_pattern_text *text, const char *word);

/* Something that matches one byte: that byte, or, if `byte` is -1, any in the set. */
typedef struct lsv_pattern_atom {
    int byte;
    lsv_byte_set set;
} lsv_pattern_atom;

/* Reads a literal byte, an escape, a class or a dot. */
lsv_status lsv_pattern_read_atom(lsv_pattern_text *text, lsv_pattern_atom *atom);

typedef struct lsv_quantifier {
    int32_t min;
    int32_t max; /* -1 for none */
    bool lazy;
} lsv_quantifier;

bool lsv_pattern_sees_quantifier(const lsv_pattern_text *text);

/* Only where one is seen. */
lsv_status lsv_pattern_read_quantifier(lsv_pattern_text *text, lsv_quantifier *quantifier);

#endif
