/* The items that start with @. Each is a rule, named by its own text, so that equal ones are one.
 * It is built only after the whole source is read, and only if something still calls it. */
#ifndef LSV_GRAMMAR_GBNF_FORMS_H
#define LSV_GRAMMAR_GBNF_FORMS_H

#include "grammar/gbnf/builder.h"

/* Reads the item that comes next. */
lsv_status lsv_read_form(lsv_builder *builder, lsv_fragment *out);

/* Reads what follows an opening parenthesis, with the closing one. */
lsv_status lsv_read_expression(lsv_builder *builder, lsv_expression *out);

/* For a program whose jumps are bypassed. It makes new ones. */
lsv_status lsv_build_forms(lsv_builder *builder);

/* The operations of a list, from its first. The builder's status tells of a failure. */
uint32_t lsv_build_list(lsv_builder *builder, uint32_t index);

/* The operation that reads a distinct member's text, in place of the `call` of its terminal. */
uint32_t lsv_build_distinct(lsv_builder *builder, lsv_list_member *member, uint32_t call,
                            uint32_t next);

lsv_status lsv_find_openers(lsv_program *program, lsv_error *error);

static inline bool lsv_rule_is_terminal(const lsv_rule *rule, const lsv_source *source) {
    return lsv_rule_is_form(rule, source) && source->text[rule->name_at + 1] != 'l';
}

/* Removes whatever cannot be finished, and fails if that is everything. It too makes jumps. */
lsv_status lsv_prune(lsv_builder *builder);

#endif
