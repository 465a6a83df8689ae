/* The parts of a structural tag, which XGrammar calls formats. */
#ifndef LSV_JSON_TOOLS_STRUCTURE_H
#define LSV_JSON_TOOLS_STRUCTURE_H

#include "fields.h"
#include "tools.h"

/* With any @ form, the core prunes what can never be finished. */
#define LSV_PRUNED "\n-pruned- ::= @text()\n"

/* What a format is inside. */
typedef struct lsv_structure {
    lsv_rules *rules;
    lsv_tag_visitor tags;
    bool is_old_form;
    const lsv_field *end; /* of the nearest tag around it, which its free text cannot hold */
} lsv_structure;

/* Writes the rules for a format, and gives the name of the one that matches it. */
typedef lsv_rule_name lsv_format_writer(const lsv_structure *s, const lsv_field *format);

/* ---- structural_tag.c ---- */

lsv_format_writer lsv_add_format;

/* Starts a new rule. Rules cannot nest, so a format's parts are added first. */
lsv_rule_name lsv_begin_rule(lsv_rules *rules);

/* A literal of the format's own. The first `skipped` bytes are left out. */
void lsv_put_tag_text(const lsv_structure *s, const lsv_field *text, size_t skipped);

/* One name for each item of a list that is not empty, to be freed. Null after a failure. */
lsv_rule_name *lsv_new_rule_names(const lsv_field *list, size_t *n);

/* Those of the contents of a list of tags. */
lsv_rule_name *lsv_add_tag_contents(const lsv_structure *s, const lsv_field *tags, size_t *n);
void lsv_put_tag(const lsv_structure *s, const lsv_field *tag, lsv_rule_name content,
                 size_t skipped);

/* A rule for any one of those tags. */
lsv_rule_name lsv_add_any_tag(const lsv_structure *s, const lsv_field *tags,
                              const lsv_rule_name *contents, size_t n);

/* ---- free_text.c ---- */

lsv_format_writer lsv_add_any_text, lsv_add_triggered_tags, lsv_add_dispatch;

/* The contents of a list of [trigger, format] pairs, as lsv_new_rule_names gives them. */
lsv_rule_name *lsv_add_dispatched(const lsv_structure *s, const lsv_field *pairs, size_t *n);

/* Free text with `part` in it, once at most or else any number of times. */
lsv_rule_name lsv_add_mixture(lsv_rules *rules, lsv_rule_name text, lsv_rule_name part, bool loops);

/* Applies at_least_one and stop_after_first to such a mixture with tags. */
lsv_rule_name lsv_add_first_tag(const lsv_field *format, lsv_rule_name tag, lsv_rule_name mixture);

/* ---- tokens.c ---- */

lsv_format_writer lsv_add_token, lsv_add_exclude_token, lsv_add_any_tokens,
    lsv_add_token_triggered_tags, lsv_add_token_dispatch;

/* The terminal for a format whose type is token. */
void lsv_put_token_format(const lsv_structure *s, const lsv_field *format);

/* ---- contents.c and ebnf.c ---- */

lsv_format_writer lsv_add_json_schema, lsv_add_qwen_parameters, lsv_add_regex, lsv_add_ebnf;

/* The schema of a structure in the old form. */
lsv_format_writer lsv_add_old_schema;

#endif
