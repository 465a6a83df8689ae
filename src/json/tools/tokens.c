/* Formats that match whole tokens, named by id or by text. The core looks them up. */
#include "structure.h"

#include <stdlib.h>

static void put_token_name(const lsv_field *token) {
    if (lsv_field_is(token, json_type_string))
        lsv_rules_literal(token->rules, lsv_text_of_json(token->value).bytes,
                          lsv_text_of_json(token->value).length);
    else
        lsv_draft_count(&token->rules->own, lsv_field_number(token));
}

static void put_token(const lsv_structure *s, const lsv_field *token) {
    lsv_rules_write(s->rules, "<[");
    if (lsv_field_is(token, json_type_string))
        lsv_put_tag_text(s, token, 0);
    else
        put_token_name(token);
    lsv_rules_write(s->rules, "]>");
}

void lsv_put_token_format(const lsv_structure *s, const lsv_field *format) {
    const lsv_field token = lsv_field_at(format, "token");
    put_token(s, &token);
}

lsv_rule_name lsv_add_token(const lsv_structure *s, const lsv_field *format) {
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    lsv_put_token_format(s, format);
    return name;
}

/* ---- Any other token. `n` counts those that have been left out so far. ---- */

static void leave_out(const lsv_field *token, size_t *n) {
    lsv_rules_write(token->rules, (*n)++ == 0 ? "!<[" : ",");
    put_token_name(token);
}

static void leave_out_list(const lsv_field *format, const char *key, size_t least, size_t *n) {
    const lsv_field list = lsv_field_at(format, key);
    for (size_t i = 0; i < lsv_field_count(&list, least); i++) {
        const lsv_field token = lsv_field_item(&list, i);
        leave_out(&token, n);
    }
}

/* Leaves out what the format excludes, and a token that ends the tag around it. */
static void finish_others(const lsv_structure *s, const lsv_field *format, size_t n) {
    leave_out_list(format, "exclude_tokens", 0, &n);
    if (s->end && lsv_field_is(s->end, json_type_object)) {
        const lsv_field token = lsv_field_at(s->end, "token");
        leave_out(&token, &n);
    }
    lsv_rules_write(s->rules, n > 0 ? "]>" : "(<[0]> | !<[0]>)");
}

lsv_rule_name lsv_add_exclude_token(const lsv_structure *s, const lsv_field *format) {
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    finish_others(s, format, 0);
    return name;
}

lsv_rule_name lsv_add_any_tokens(const lsv_structure *s, const lsv_field *format) {
    const lsv_field max = lsv_field_at(format, "max_tokens");
    const lsv_rule_name name = lsv_add_exclude_token(s, format);
    lsv_draft_bounds(&s->rules->own, 0, max.value ? lsv_field_number(&max) : UINT32_MAX);
    return name;
}

/* ---- Triggers ---- */

/* One token can have two names here, so each tag's first token is taken to be a trigger too. */
lsv_rule_name lsv_add_token_triggered_tags(const lsv_structure *s, const lsv_field *format) {
    const lsv_field tags = lsv_field_at(format, "tags");
    size_t n;
    lsv_rule_name *contents = lsv_add_tag_contents(s, &tags, &n);
    const lsv_rule_name any_tag = lsv_add_any_tag(s, &tags, contents, n);
    free(contents);
    const lsv_rule_name text = lsv_begin_rule(s->rules);
    size_t n_left_out = 0;
    leave_out_list(format, "trigger_tokens", 1, &n_left_out);
    for (size_t i = 0; i < n; i++) {
        const lsv_field tag = lsv_field_item(&tags, i);
        const lsv_field begin = lsv_field_at(&tag, "begin");
        const lsv_field token = lsv_field_at(&begin, "token");
        if (lsv_field_expect(&begin, json_type_object))
            leave_out(&token, &n_left_out);
    }
    finish_others(s, format, n_left_out);
    lsv_rules_write(s->rules, "*");
    const bool loops = !lsv_field_flag(format, "stop_after_first", false);
    return lsv_add_first_tag(format, any_tag, lsv_add_mixture(s->rules, text, any_tag, loops));
}

lsv_rule_name lsv_add_token_dispatch(const lsv_structure *s, const lsv_field *format) {
    const lsv_field pairs = lsv_field_at(format, "rules");
    size_t n;
    lsv_rule_name *contents = lsv_add_dispatched(s, &pairs, &n);
    const lsv_rule_name part = lsv_begin_rule(s->rules);
    for (size_t i = 0; i < n; i++) {
        const lsv_field pair = lsv_field_item(&pairs, i);
        const lsv_field trigger = lsv_field_item(&pair, 0);
        put_token(s, &trigger);
        lsv_rules_write(s->rules, " %s%s", contents[i].text, i + 1 < n ? " | " : "");
    }
    free(contents);
    const lsv_rule_name text = lsv_begin_rule(s->rules);
    size_t n_left_out = 0;
    for (size_t i = 0; i < n; i++) {
        const lsv_field pair = lsv_field_item(&pairs, i);
        const lsv_field trigger = lsv_field_item(&pair, 0);
        leave_out(&trigger, &n_left_out);
    }
    /* As with text, the end of a tag around it is not left out. */
    lsv_structure alone = *s;
    alone.end = NULL;
    finish_others(&alone, format, n_left_out);
    lsv_rules_write(s->rules, "*");
    return lsv_add_mixture(s->rules, text, part, lsv_field_flag(format, "loop", true));
}
