#include "builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

lsv_json_budget lsv_schema_tree_budget(const lsv_schema_params *params) {
    return (lsv_json_budget){.bytes =
                                 params->memory_limit > 0 ? params->memory_limit / 2 : 128 << 20};
}

size_t lsv_schema_working_memory(const lsv_schema_params *params) {
    return params->memory_limit > 0 ? params->memory_limit / 8 * 5 : 40 << 20;
}

lsv_rules *lsv_rules_new(const lsv_schema_params *params) {
    lsv_rules *rules = calloc(1, sizeof *rules);
    if (!rules)
        return NULL;
    rules->params = *params;
    rules->most_work = params->work_limit > 0 ? params->work_limit / 3 : LSV_USUAL_SCHEMA_WORK;
    rules->own.rules = rules->added.rules = rules->trial.rules = rules;
    if (params->whitespace < 0)
        lsv_rules_fail(rules, LSV_ERROR_ARGUMENT, "whitespace is %ld: it must be at least 0",
                       (long)params->whitespace);
    return rules;
}

void lsv_rules_free(lsv_rules *rules) {
    if (!rules)
        return;
    lsv_matcher_free(rules->matcher);
    lsv_vocab_free(rules->bytes);
    free(rules->own.bytes);
    free(rules->added.bytes);
    free(rules->trial.bytes);
    free(rules);
}

lsv_rule_name lsv_rules_name(lsv_rules *rules) {
    return lsv_rule_numbered(++rules->n_names);
}

/* ---- The caller's own rules ---- */

void lsv_rules_write(lsv_rules *rules, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = malloc(length + 1);
    if (!text) {
        lsv_rules_fail(rules, LSV_ERROR_MEMORY, "out of memory");
        return;
    }
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    lsv_draft_add(&rules->own, text, length);
    free(text);
}

void lsv_rules_literal(lsv_rules *rules, const char *bytes, size_t length) {
    lsv_draft_literal(&rules->own, bytes, length);
}

void lsv_rules_json_literal(lsv_rules *rules, const char *bytes, size_t length) {
    lsv_draft_json_literal(&rules->own, bytes, length);
}

static void write_pattern(lsv_draft *draft, const char *pattern, size_t length) {
    lsv_draft_text(draft, "@text(match(");
    lsv_draft_literal(draft, pattern, length);
    lsv_draft_text(draft, "))");
}

void lsv_rules_pattern(lsv_rules *rules, const char *pattern, size_t length, const char *label) {
    char cause[LSV_MESSAGE_SIZE];
    write_pattern(lsv_probe_begin(rules), pattern, length);
    const lsv_status status = lsv_probe_end(rules, NULL, cause);
    if (status != LSV_OK)
        lsv_rules_fail(rules, status, "%s: %s", label,
                       status == LSV_ERROR_EMPTY ? "no text matches the pattern" : cause);
    write_pattern(&rules->own, pattern, length);
}

/* ---- Common rules. White space follows each token, so that no two runs meet. ---- */

#define USES(rule) (1U << LSV_COMMON_##rule)
#define USES_ALL (((1U << LSV_N_COMMON_RULES) - 1) & ~USES(NOTHING))

static const struct {
    const char *name, *body;
    unsigned uses;
} common_rules[LSV_N_COMMON_RULES] = {
    {"ws", "\"\"", 0},
    /* Only a grammar with an @ form is pruned, and compact arrays have none but `string`. */
    {"comma", "\",\" ws", USES(SPACE) | USES(STRING)},
    {"colon", "ws \":\" ws", USES(SPACE)},
    {"nothing", "\"\"", 0},
    {"string", "@string()", 0},
    {"number", "@text(format(\"number\"))", 0},
    {"array", "\"[\" ws (value ws (comma value ws)*)? \"]\"", USES_ALL},
    {"object", "\"{\" ws (string colon value ws (comma string colon value ws)*)? \"}\"", USES_ALL},
    {"value", "object | array | string | number | \"true\" | \"false\" | \"null\"", USES_ALL},
};

static const char *use_common(lsv_rules *rules, lsv_common_rule rule) {
    rules->used |= 1U << rule | common_rules[rule].uses;
    return common_rules[rule].name;
}

void lsv_draft_common(lsv_draft *draft, lsv_common_rule rule) {
    lsv_draft_text(draft, use_common(draft->rules, rule));
}

lsv_rule_name lsv_rules_space(lsv_rules *rules) {
    lsv_rule_name name;
    snprintf(name.text, sizeof name.text, "%s", use_common(rules, LSV_COMMON_SPACE));
    return name;
}

static void define_common(lsv_draft *draft, int rule) {
    const int32_t whitespace = draft->rules->params.whitespace;
    lsv_draft_text(draft, common_rules[rule].name);
    lsv_draft_text(draft, " ::= ");
    if (rule == LSV_COMMON_SPACE && whitespace > 0) {
        lsv_draft_text(draft, "@text(match(\"[ \\\\t\\\\n\\\\r]*\") & length(0, ");
        lsv_draft_count(draft, (uint32_t)whitespace);
        lsv_draft_text(draft, "))");
    } else {
        lsv_draft_text(draft, common_rules[rule].body);
    }
    lsv_draft_text(draft, "\n");
}

/* ---- The outcome ---- */

/* Formats a message, and leaves out a last character that may have been cut in two. */
static void format_message(char message[LSV_MESSAGE_SIZE], const char *format, va_list arguments) {
    if (vsnprintf(message, LSV_MESSAGE_SIZE, format, arguments) < LSV_MESSAGE_SIZE)
        return;
    size_t last = LSV_MESSAGE_SIZE - 2;
    while (last > 0 && ((unsigned char)message[last] & 0xc0) == 0x80)
        last--;
    message[last] = '\0';
}

void lsv_rules_fail(lsv_rules *rules, lsv_status status, const char *format, ...) {
    if (rules->status != LSV_OK)
        return;
    rules->status = status;
    va_list arguments;
    va_start(arguments, format);
    format_message(rules->message, format, arguments);
    va_end(arguments);
}

void lsv_rules_note(lsv_rules *rules, const char *format, ...) {
    if (rules->status != LSV_OK || !rules->params.note)
        return;
    char text[LSV_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(text, format, arguments);
    va_end(arguments);
    rules->params.note(rules->params.user, text);
}

lsv_status lsv_rules_status(const lsv_rules *rules) {
    return rules->status;
}

const char *lsv_rules_message(const lsv_rules *rules) {
    return rules->message;
}

const char *lsv_rules_text(lsv_rules *rules, size_t *length) {
    lsv_draft *text = &rules->own;
    if (text->length == 0 || text->bytes[text->length - 1] != '\n')
        lsv_draft_text(text, "\n");
    lsv_draft_add(text, rules->added.bytes, rules->added.length);
    rules->added.length = 0;
    for (int rule = 0; rule < LSV_N_COMMON_RULES; rule++)
        if ((rules->used & ~rules->written) >> rule & 1)
            define_common(text, rule);
    rules->written = rules->used;
    *length = rules->status == LSV_OK ? text->length : 0;
    return rules->status == LSV_OK ? text->bytes : NULL;
}
