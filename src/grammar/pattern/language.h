/* Regular languages over Unicode characters, and a way to follow one byte by byte.
 *
 * Expressions are made in a `lsv_languages`, which keeps equal ones once, and are then built into
 * languages. A language is immutable, so any threads can share it, and lives as long as its owner.
 * A failure spoils nothing that was made before it. */
#ifndef LSV_GRAMMAR_PATTERN_LANGUAGE_H
#define LSV_GRAMMAR_PATTERN_LANGUAGE_H

#include "base/error.h"
#include "base/limits.h"

typedef struct lsv_languages lsv_languages;
typedef struct lsv_language lsv_language;

/* Equal expressions of one owner have equal ids, which count up from 0. */
typedef uint32_t lsv_expression;

/* UTF-8, which is copied. */
typedef struct lsv_span {
    const char *bytes;
    size_t length;
} lsv_span;

/* `allocator` is copied. Failures are written to `error`, which must last while expressions are
 * made and built. */
lsv_status lsv_languages_new(const lsv_allocator *allocator, lsv_limits limits, lsv_error *error,
                             lsv_languages **out);

/* Accepts null. */
void lsv_languages_free(lsv_languages *all);

size_t lsv_languages_bytes(const lsv_languages *all);

/* ---- Expressions ---- */

/* The texts that an ECMAScript pattern matches: as a whole, or else anywhere. A fault is reported
 * as "column C: cause". */
lsv_status lsv_languages_pattern(lsv_languages *all, lsv_span pattern, bool whole,
                                 lsv_expression *out);

/* One of JSON Schema's formats. Any other name is LSV_ERROR_UNSUPPORTED. */
lsv_status lsv_languages_format(lsv_languages *all, lsv_span name, lsv_expression *out);

/* The texts of `min` to `max` characters. A `max` of UINT32_MAX is no limit. */
lsv_status lsv_languages_length(lsv_languages *all, uint32_t min, uint32_t max,
                                lsv_expression *out);

typedef enum lsv_strings_use {
    LSV_STRINGS_EQUAL,   /* the text is one of them */
    LSV_STRINGS_CONTAIN, /* it holds one */
    LSV_STRINGS_END,     /* it ends with one */
    LSV_STRINGS_UNTIL    /* it ends with one, and none ends earlier */
} lsv_strings_use;

lsv_status lsv_languages_strings(lsv_languages *all, lsv_strings_use use, const lsv_span *strings,
                                 size_t n, lsv_expression *out);

typedef enum lsv_number_test {
    LSV_NUMBER_AT_LEAST,
    LSV_NUMBER_ABOVE,
    LSV_NUMBER_AT_MOST,
    LSV_NUMBER_BELOW,
    LSV_NUMBER_MULTIPLE_OF /* the integers, 1.0 among them, are the multiples of 1 */
} lsv_number_test;

/* The JSON numbers that pass a test against `value`, which is a JSON number too. Every such number
 * is there in all its spellings without an exponent, and in the usual ones with. The complement is
 * the numbers that fail the test, and every text that is no number. */
lsv_status lsv_languages_number(lsv_languages *all, lsv_number_test test, lsv_span value,
                                lsv_expression *out);

lsv_status lsv_languages_and(lsv_languages *all, lsv_expression a, lsv_expression b,
                             lsv_expression *out);
lsv_status lsv_languages_or(lsv_languages *all, lsv_expression a, lsv_expression b,
                            lsv_expression *out);
lsv_status lsv_languages_not(lsv_languages *all, lsv_expression a, lsv_expression *out);

/* Does the real work, once for each expression. All of an owner's languages share one limit on
 * work and memory, past which this is LSV_ERROR_LIMIT. */
lsv_status lsv_languages_build(lsv_languages *all, lsv_expression expression,
                               const lsv_language **out);

/* No token spells a NUL. This replaces a language by one in which every cursor can get to the end
 * without one. Texts that hold none are unchanged, and some that hold one may remain. */
lsv_status lsv_languages_avoid_nul(lsv_languages *all, const lsv_language **language);

/* ---- Following a language. Nothing below allocates or fails. ---- */

typedef enum lsv_encoding {
    LSV_ENCODING_UTF8,
    LSV_ENCODING_JSON /* between a string's quotes, with any of JSON's escapes for any character */
} lsv_encoding;

/* Where a text has got to. Every cursor that these calls give can still get to the end. */
typedef struct lsv_cursor {
    uint32_t place;
    uint32_t count; /* of characters; 0 if the language never counts them */
} lsv_cursor;

bool lsv_language_is_empty(const lsv_language *language);

/* Only of a language that is not empty. */
lsv_cursor lsv_language_start(const lsv_language *language);

/* Whether the text so far is in the language. */
bool lsv_language_accepts(const lsv_language *language, lsv_cursor cursor);

/* Moves over a byte. Gives false, and changes nothing, if no text of the language goes on so. */
bool lsv_language_step(const lsv_language *language, lsv_encoding encoding, lsv_cursor *cursor,
                       uint8_t byte);

/* A byte from this one on, such that `step` does the same at this cursor for all up to it. */
uint8_t lsv_language_run_end(const lsv_language *language, lsv_encoding encoding, lsv_cursor cursor,
                             uint8_t byte);

/* Adds to a set of 256 bits exactly the bytes that `step` takes. */
void lsv_language_next_bytes(const lsv_language *language, lsv_encoding encoding, lsv_cursor cursor,
                             uint32_t bytes[8]);

/* Sets starts[b] for each byte b that some cursor may treat otherwise than b - 1. */
void lsv_language_mark_classes(const lsv_language *language, lsv_encoding encoding,
                               bool starts[256]);

/* A cursor that behaves the same for the next `horizon` bytes. Far from any bound on the length it
 * is the same for every count, and has stopped counting, so masks can be shared. */
lsv_cursor lsv_language_within(const lsv_language *language, lsv_cursor cursor, uint32_t horizon);

/* True if it is known that any characters can follow the cursor if and only if they are at most
 * `*n`, which is UINT32_MAX for no limit. They need not make a whole text: this holds all through
 * "any string but these". */
bool lsv_language_takes_any(const lsv_language *language, lsv_cursor cursor, uint32_t *n);

/* True if it is known that the text is in the language, and stays so whatever characters follow,
 * for as long as any can. */
bool lsv_language_accepts_any(const lsv_language *language, lsv_cursor cursor);

/* Whether it is between characters, not inside one or its escape. */
bool lsv_cursor_is_between(lsv_cursor cursor);

#endif
