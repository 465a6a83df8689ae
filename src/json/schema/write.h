/* From cases to the core's notation. */
#ifndef LSV_JSON_SCHEMA_WRITE_H
#define LSV_JSON_SCHEMA_WRITE_H

#include "cases.h"

/* Writes the term's rule and all that it needs, and gives its name. With `tags`, which may be null,
 * the term is an object's, and the rule is for its members alone. */
lsv_rule_name lsv_write_rules(lsv_compiler *c, lsv_term *term, const lsv_parameter_tags *tags);

/* ---- write_scalars.c: cases of numbers and strings ---- */

void lsv_write_expression(lsv_draft *draft, const lsv_case *one);

/* A terminal, with no quotes or escapes, for a case that has no `values`. */
void lsv_write_terminal(lsv_draft *draft, const lsv_case *one);

/* Patterns that between them have one spelling of each number. */
#define LSV_WHOLE_NUMBERS "0|-?[1-9][0-9]*"
#define LSV_FRACTIONS "-?(0|[1-9][0-9]*)[.][0-9]*[1-9]"

/* One terminal for all the cases of strings, or else for those of numbers that match the pattern
 * `numbers`. In it, equal values have equal texts. */
void lsv_write_distinct(lsv_draft *draft, const lsv_pointers *cases, const char *numbers);

/* Alternatives for the case's JSON. */
void lsv_write_scalar(lsv_compiler *c, const lsv_case *one);

#endif
