/* Short ways to make languages, and checks that hold for every one. A fault fails the test. */
#ifndef TESTS_GRAMMAR_PATTERN_FIXTURE_H
#define TESTS_GRAMMAR_PATTERN_FIXTURE_H

#include "grammar/pattern/language.h"
#include "support/support.h"

/* It must not move while it is open. */
typedef struct owner {
    lsv_languages *all;
    lsv_error error;
    test_allocator allocator;
} owner;

void open_owner(owner *o);
void close_owner(owner *o);

lsv_span span_of(const char *text);

lsv_expression search_for(owner *o, const char *pattern);
lsv_expression match_of(owner *o, const char *pattern);
lsv_expression format_of(owner *o, const char *name);
lsv_expression length_of(owner *o, uint32_t min, uint32_t max);
lsv_expression number_of(owner *o, lsv_number_test test, const char *value);
lsv_expression both_of(owner *o, lsv_expression a, lsv_expression b);
lsv_expression either_of(owner *o, lsv_expression a, lsv_expression b);
lsv_expression not_of(owner *o, lsv_expression a);
const lsv_language *language_of(owner *o, lsv_expression expression);

/* Moves over all the bytes, or gives false. */
bool follow_text(const lsv_language *language, lsv_encoding encoding, lsv_cursor *cursor,
                 const char *text);

/* Whether the text, in UTF-8, is in the language. */
bool has_text(const lsv_language *language, const char *text);

/* Each list is texts that are each followed by a |. */
void assert_texts(const lsv_language *language, const char *name, const char *in, const char *out);

/* Writes a character in a spelling of the encoding that is picked at random. Gives the end. */
char *spell_character(rng *r, lsv_encoding encoding, uint32_t code, char *out);

/* Visits every cursor, and checks that none is a dead end and that the help for masks is right.
 * Gives false if there are more than `most`, of which it has checked all but the dead ends. */
bool check_cursors(rng *r, const lsv_language *language, lsv_encoding encoding, size_t most);

#endif
