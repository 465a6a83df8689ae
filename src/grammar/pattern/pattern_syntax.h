/* The small pieces of ECMAScript's pattern syntax: characters, classes and quantifiers. */
#ifndef LSV_GRAMMAR_PATTERN_PATTERN_SYNTAX_H
#define LSV_GRAMMAR_PATTERN_PATTERN_SYNTAX_H

#include "grammar/pattern/tree.h"

typedef struct lsv_pattern_text {
    const char *bytes;
    size_t length;
    size_t at;
    lsv_arena *arena;
    lsv_reading reading;
    bool ignore_case; /* the flag i */
    bool dot_all;     /* the flag s */
} lsv_pattern_text;

/* Both fail at text->at, and name its column. */
lsv_status lsv_pattern_malformed(const lsv_pattern_text *text, const char *cause);
lsv_status lsv_pattern_unsupported(const lsv_pattern_text *text, const char *feature);

/* The byte so far past text->at, or -1 beyond the end. */
static inline int lsv_pattern_peek(const lsv_pattern_text *text, size_t ahead) {
    return ahead < text->length - text->at ? (unsigned char)text->bytes[text->at + ahead] : -1;
}

static inline bool lsv_pattern_sees(const lsv_pattern_text *text, const char *word) {
    size_t i = 0;
    while (word[i] && lsv_pattern_peek(text, i) == word[i])
        i++;
    return !word[i];
}

bool lsv_pattern_takes(lsv_pattern_text *text, const char *word);

static inline bool lsv_pattern_is_digit(int byte) {
    return byte >= '0' && byte <= '9';
}

/* Reads a literal, an escape, a class or a dot into `node`, and adds its set to `ranges`. */
lsv_status lsv_pattern_read_atom(lsv_pattern_text *text, lsv_ranges *ranges, lsv_tree_node *node);

bool lsv_pattern_sees_quantifier(const lsv_pattern_text *text);

/* Only where one is seen. */
lsv_status lsv_pattern_read_quantifier(lsv_pattern_text *text, lsv_tree_node *node);

#endif
