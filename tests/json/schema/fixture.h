/* Schemas and instances are written with ' for ", so that they can be read. */
#ifndef TESTS_JSON_SCHEMA_FIXTURE_H
#define TESTS_JSON_SCHEMA_FIXTURE_H

#include "support/text_fixture.h"

#include <logitsieve/schema.h>

/* What the next schemas are compiled with. Each test starts from the defaults. */
extern lsv_schema_params params;

/* Those of the last schema, one to a line. */
extern char notes[4096];

#define SCHEMA_TEST(name) cmocka_unit_test_setup(name, reset_params)
int reset_params(void **state);

/* To be freed. */
char *with_quotes(const char *text);

lsv_status compile_schema(const char *schema, lsv_grammar **grammar, char *message);

/* The texts are separated by " | ", and either list may be empty. Random walks through the masks
 * must also meet no dead end. */
void check_texts(const lsv_grammar *grammar, const char *what, const char *valid,
                 const char *invalid);
void check(const char *schema, const char *valid, const char *invalid);

void check_refused(const char *schema, lsv_status status, const char *message_part);

/* `before`, then n of `each` with commas between, and `after`. Every ? in `each` is its number, and
 * every ^ the next. To be freed. */
char *repeated(const char *before, const char *each, int n, const char *after);

#endif
