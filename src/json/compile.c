#include "compile.h"

#include "formats.h"
#include "tools/tools.h"

#include <stdio.h>
#include <string.h>

static void pass_on(lsv_compilation *c, lsv_compiled_part what, const char *text, size_t length) {
    if (c->status == LSV_OK)
        c->status = c->visit(c->user, what, text, length);
}

static void pass_on_note(void *user, const char *text) {
    pass_on(user, LSV_COMPILED_NOTE, text, strlen(text));
}

static void pass_on_tag(void *user, const char *text, size_t length) {
    pass_on(user, LSV_COMPILED_TAG, text, length);
}

static void fail(lsv_compilation *c, lsv_status status, const char *message) {
    if (c->status != LSV_OK)
        return;
    c->status = status;
    snprintf(c->message, LSV_MESSAGE_SIZE, "%s", message);
}

static const char *text_of(const lsv_compilation *c, const char *key) {
    const char *text = "";
    lsv_options_get_string(c->options, key, &text);
    return text;
}

static int32_t number_of(const lsv_compilation *c, const char *key) {
    double number = 0;
    lsv_options_get(c->options, key, &number);
    return (int32_t)number;
}

/* The options hold a word, such as auto, without its quotes. Null for an option that is off. */
static json_object *parse_option(lsv_compilation *c, const char *key) {
    const char *text = text_of(c, key);
    if (!*text)
        return NULL;
    if (text[strspn(text, "abcdefghijklmnopqrstuvwxyz_")] || !strcmp(text, "true") ||
        !strcmp(text, "false"))
        return lsv_parse_for(c, key, text, strlen(text));
    json_object *word = c->parsed[c->n_parsed++] = json_object_new_string(text);
    if (!word)
        fail(c, LSV_ERROR_MEMORY, "out of memory");
    return word;
}

/* `answer` is null, or the rule for a reply without calls. Returns whether it wrote `root`. */
static bool write_tools(lsv_compilation *c, const char *answer) {
    lsv_tool_request request = {.format = text_of(c, "tool_call_format"),
                                .parallel = number_of(c, "parallel_tool_calls"),
                                .answer = answer};
    request.tools = parse_option(c, "tools");
    request.choice = parse_option(c, "tool_choice");
    return c->status == LSV_OK &&
           lsv_write_tool_calls(c->rules, &request, (lsv_tag_visitor){pass_on_tag, c});
}

/* Returns false if the format and the tools leave the reply free. */
static bool write_root(lsv_compilation *c, const lsv_reply_format *format, bool with_tools) {
    const char *answer = *format->answer.text ? format->answer.text : NULL;
    if (format->structural_tag) {
        lsv_write_structural_tag(c->rules, format->structural_tag,
                                 (lsv_tag_visitor){pass_on_tag, c});
        return true;
    }
    if (with_tools && write_tools(c, answer))
        return true;
    if (answer)
        lsv_rules_write(c->rules, "root ::= %s\n", answer);
    return answer != NULL;
}

static void drop_parsed(lsv_compilation *c) {
    while (c->n_parsed > 0)
        json_object_put(c->parsed[--c->n_parsed]);
}

static void fail_as_the_rules_did(lsv_compilation *c) {
    const char *cause = lsv_rules_message(c->rules);
    char named[LSV_MESSAGE_SIZE];
    snprintf(named, sizeof named, "%s: " LSV_GRAMMAR_TOO_LONG, c->key ? c->key : "tools");
    fail(c, lsv_rules_status(c->rules), strcmp(cause, LSV_GRAMMAR_TOO_LONG) == 0 ? named : cause);
}

static void lower(lsv_compilation *c, json_object *value, bool with_tools) {
    const lsv_reply_format format = c->key ? lsv_json_read_format(c, value) : (lsv_reply_format){0};
    if (with_tools && (format.structural_tag || format.gbnf))
        lsv_rules_note(c->rules, "tools has no effect: %s describes the whole reply", c->key);
    const char *text = NULL;
    size_t length = 0;
    if (format.gbnf) {
        text = json_object_get_string(format.gbnf);
        length = (size_t)json_object_get_string_len(format.gbnf);
    } else if (write_root(c, &format, with_tools)) {
        text = lsv_rules_text(c->rules, &length);
        drop_parsed(c); /* so that the trees and the compiled grammar never add up */
    }
    if (lsv_rules_status(c->rules) != LSV_OK)
        fail_as_the_rules_did(c);
    else if (text)
        pass_on(c, LSV_COMPILED_GRAMMAR, text, length);
}

lsv_status lsv_json_compile(const lsv_options *options, const char *format, bool with_tools,
                            lsv_compiled_visitor visit, void *user, char *message) {
    lsv_compilation c = {
        .options = options, .key = format, .visit = visit, .user = user, .message = message};
    lsv_schema_params params = LSV_SCHEMA_PARAMS_INIT;
    params.note = pass_on_note;
    params.user = &c;
    params.whitespace = number_of(&c, "schema_whitespace");
    params.any_key_order = number_of(&c, "schema_any_key_order");
    params.closed_objects = number_of(&c, "schema_closed_objects");
    params.lenient = number_of(&c, "schema_lenient");
    params.memory_limit = lsv_json_limit(options, "memory_limit");
    params.work_limit = lsv_json_limit(options, "work_limit");
    c.budget = lsv_schema_tree_budget(&params);
    json_object *value = NULL;
    if (format) {
        value = parse_option(&c, format);
        lsv_json_read_format_settings(&c, value, &params);
    }
    c.rules = lsv_rules_new(&params);
    if (!c.rules)
        fail(&c, LSV_ERROR_MEMORY, "out of memory");
    if (c.status == LSV_OK)
        lower(&c, value, with_tools);
    lsv_rules_free(c.rules);
    drop_parsed(&c);
    return c.status;
}
