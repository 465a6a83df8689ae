/* Reading GBNF text: spaces, names, numbers and characters, and errors that say where. */
#ifndef LSV_GRAMMAR_GBNF_SOURCE_H
#define LSV_GRAMMAR_GBNF_SOURCE_H

#include "base/error.h"

typedef struct lsv_source {
    const char *text;
    uint32_t length;
    uint32_t at;
    lsv_error *error;
} lsv_source;

enum {
    LSV_END_OF_SOURCE = -1
};

/* Skips a byte order mark, and refuses text that is too long or holds a NUL. */
lsv_status lsv_source_open(lsv_source *source, const char *text, size_t length, lsv_error *error);

/* Puts the line and column of an offset before the message. */
void lsv_source_locate(const lsv_source *source, uint32_t at);

#define LSV_FAIL_AT(source, at, status, ...)                                                       \
    (lsv_error_write((source)->error, __VA_ARGS__), lsv_source_locate(source, at), (status))

/* Does that for a failure that some other part has worded, and gives its status. */
lsv_status lsv_source_blame(const lsv_source *source, uint32_t at, lsv_status status);

/* Fails with "expected `wanted`, but found" whatever comes next. */
lsv_status lsv_source_expected(const lsv_source *source, const char *wanted);

static inline int lsv_source_peek(const lsv_source *source, uint32_t ahead) {
    const uint32_t at = source->at + ahead;
    return at < source->length ? (unsigned char)source->text[at] : LSV_END_OF_SOURCE;
}

static inline bool lsv_ends_line(int c) {
    return c == '\n' || c == '\r' || c == LSV_END_OF_SOURCE;
}

/* Steps over `word` if it comes next. */
bool lsv_source_take(lsv_source *source, const char *word);

/* Skips spaces and comments. */
void lsv_source_skip(lsv_source *source, bool line_breaks_too);

/* Skips those and line breaks, and then steps over `word` if it comes next. */
bool lsv_source_take_next(lsv_source *source, const char *word);

/* Steps over a rule's name, and returns its length: 0 if none comes next. */
uint32_t lsv_source_name(lsv_source *source);

/* Steps over a decimal number, if one comes next. A huge one reads as UINT32_MAX + 1. */
bool lsv_source_number(lsv_source *source, uint64_t *number);

/* Reads "2", "2," or "2,5", and then `closing`. The bracket that opens them comes next. */
lsv_status lsv_source_counts(lsv_source *source, const char *closing, bool line_breaks_too,
                             uint32_t *min, uint32_t *max);

static inline bool lsv_is_repetition(int c) {
    return c == '*' || c == '+' || c == '?' || c == '{';
}

/* Reads the repetition that comes next. */
lsv_status lsv_source_repetition(lsv_source *source, bool line_breaks_too, uint32_t *min,
                                 uint32_t *max);

/* Reads one character or escape of a literal or a class. The source has not ended. */
lsv_status lsv_source_character(lsv_source *source, uint32_t *code);

/* The same inside a literal, which must not end the source, and holds only real characters. */
lsv_status lsv_source_in_literal(lsv_source *source, uint32_t opened_at, uint32_t *code);

#endif
