/* From cases to the core's notation. */
#ifndef LSV_JSON_SCHEMA_WRITE_H
#define LSV_JSON_SCHEMA_WRITE_H

#include "cases.h"

/* Writes the term's rule and all that it needs, and gives its name. With `tags`, which may be null,
 * the term is an object's, and the rule is for its members alone. */
lsv_rule_name lsv_write_rules(lsv_compiler *c, lsv_term *term, const lsv_parameter_tags *tags);

/* ---- write_scalars.c: cases of numbers and strings ---- */

/* The tests of a case that has no `values`, as an expression. */
void lsv_write_tests(lsv_draft *draft, const lsv_case *one);

/* The same as a terminal that has no quotes or escapes. */
void lsv_write_terminal(lsv_draft *draft, const lsv_case *one);

/* Alternatives for the case's JSON. */
void lsv_write_scalar(lsv_compiler *c, const lsv_case *one);

#endif
