/* The format that holds a grammar. Its rules join ours under a prefix, so that it can neither use
 * nor replace them. XGrammar's EBNF is GBNF but that a rule goes on until the next one starts. */
#include "structure.h"

#include <stdio.h>
#include <string.h>

/* The text ends in NUL and holds no other. */
static size_t name_length(const char *at) {
    return strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
}

static size_t gap_length(const char *at) {
    const char *end = at + strspn(at, " \t\r\n");
    while (*end == '#') {
        end += strcspn(end, "\r\n");
        end += strspn(end, " \t\r\n");
    }
    return (size_t)(end - at);
}

/* Of a literal, a class or a count, none of which holds names; otherwise 1. */
static size_t part_length(const char *at) {
    const int closing = *at == '"' ? '"' : *at == '[' ? ']' : *at == '{' ? '}' : 0;
    size_t length = 1;
    while (closing && at[length] && at[length] != closing)
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (closing && at[length]);
}

static void copy_rules(lsv_draft *to, const lsv_field *grammar, const char *at,
                       const char *prefix) {
    for (size_t length; *at; at += length) {
        if ((length = gap_length(at)) > 0) {
            lsv_draft_text(to, " ");
            continue;
        }
        if ((length = name_length(at)) > 0) {
            const bool is_head = strncmp(at + length + gap_length(at + length), "::=", 3) == 0;
            lsv_draft_text(to, is_head ? "\n" : "");
            lsv_draft_text(to, prefix);
        } else if (*at == '@' || *at == '<') {
            lsv_field_refuse(grammar, LSV_ERROR_SYNTAX, "EBNF has @ and < only in quotes");
            return;
        } else {
            length = part_length(at);
        }
        lsv_draft_add(to, at, length);
    }
}

lsv_rule_name lsv_add_ebnf(const lsv_structure *s, const lsv_field *format) {
    const lsv_field syntax = lsv_field_at(format, "syntax");
    if (syntax.value && !lsv_field_is_word(&syntax, "ebnf"))
        lsv_field_refuse(&syntax, LSV_ERROR_UNSUPPORTED, "it must be ebnf");
    const lsv_field grammar = lsv_field_at(format, "grammar");
    const lsv_field_text text = lsv_field_string(&grammar);
    if (strlen(text.bytes) != text.length)
        lsv_field_refuse(&grammar, LSV_ERROR_SYNTAX, "it holds a NUL");

    /* Alone it must compile, so that a fault is told in its own names, and it ends nowhere odd. */
    lsv_draft *trial = lsv_probe_begin(s->rules);
    trial->length = 0;
    copy_rules(trial, &grammar, text.bytes, "");
    lsv_draft_text(trial, LSV_PRUNED);
    char cause[LSV_MESSAGE_SIZE];
    const lsv_status status = lsv_probe_end(s->rules, NULL, cause);
    if (status != LSV_OK)
        lsv_field_refuse(&grammar, status, cause);

    const lsv_rule_name name = lsv_begin_rule(s->rules);
    char prefix[sizeof name.text + 1];
    snprintf(prefix, sizeof prefix, "%s-", name.text);
    lsv_rules_write(s->rules, "%sroot", prefix);
    copy_rules(&s->rules->own, &grammar, text.bytes, prefix);
    return name;
}
