/* A request's `tools` and `tool_choice`. */
#include "../parse.h"
#include "call_formats.h"
#include "fields.h"
#include "tools.h"

#include <json_object_iterator.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum call_mode {
    CALLS_NONE,
    CALLS_AUTO,
    CALLS_REQUIRED,
    CALLS_ONE
} call_mode;

typedef struct tool_writer {
    lsv_rules *rules;
    const lsv_call_format *format;
    call_mode mode;
    json_object *chosen; /* null for all; else, under each name, null until its tool is found */
    json_object *empty;  /* the schema of a tool without parameters */
    lsv_draft spelt[2];  /* the alternatives of each spelling's rule */
    size_t n_tools;
} tool_writer;

/* ---- Tools ---- */

/* Chat Completions wraps a function's fields in an object. The Responses API does not. */
static lsv_field unwrap(const lsv_field *outer, const char *key) {
    const lsv_field inner = lsv_field_at(outer, key);
    return inner.value && lsv_field_expect(&inner, json_type_object) ? inner : *outer;
}

static bool is_function(const lsv_field *tool) {
    const lsv_field type = lsv_field_at(tool, "type");
    return !type.value || lsv_field_is_word(&type, "function");
}

/* Null after a failure. */
static const char *name_of(const lsv_field *function) {
    const lsv_field field = lsv_field_at(function, "name");
    const lsv_field_text name = lsv_field_string(&field);
    if (name.length == 0 || strlen(name.bytes) != name.length)
        lsv_field_refuse(&field, LSV_ERROR_SYNTAX, "it must not be empty, or hold a NUL");
    return lsv_rules_status(function->rules) == LSV_OK ? name.bytes : NULL;
}

static void set_chosen(tool_writer *w, const char *name, json_object *tool) {
    if (json_object_object_add(w->chosen, name, tool) == 0)
        json_object_get(tool);
    else
        lsv_rules_fail(w->rules, LSV_ERROR_MEMORY, "out of memory");
}

static lsv_rule_name add_arguments(tool_writer *w, const lsv_field *function, const char *name) {
    size_t shown = strlen(name) < 80 ? strlen(name) : 80;
    while (shown > 0 && ((unsigned char)name[shown] & 0xc0) == 0x80)
        shown--;
    char label[100];
    snprintf(label, sizeof label, "tools: tool \"%.*s\"", (int)shown, name);
    json_object *schema = lsv_field_at(function, "parameters").value;
    schema = schema ? schema : lsv_field_at(function, "input_schema").value;
    schema = schema ? schema : w->empty;
    const unsigned flags =
        LSV_SCHEMA_OBJECT | (lsv_field_flag(function, "strict", false) ? LSV_SCHEMA_CLOSED : 0);
    const lsv_parameter_tags *tags = w->format->parameters;
    return tags ? lsv_rules_add_parameters(w->rules, schema, label, flags, tags)
                : lsv_rules_add_schema(w->rules, schema, label, flags);
}

/* The names start the alternatives, so that the core makes a trie of them. */
static void spell(tool_writer *w, const char *name, lsv_rule_name arguments) {
    for (size_t i = 0; i < 2 && w->format->spellings[i].rule; i++) {
        const lsv_call_spelling *spelling = &w->format->spellings[i];
        lsv_draft *draft = &w->spelt[i];
        lsv_draft_text(draft, w->n_tools == 0 ? "" : " | ");
        (spelling->quotes_name ? lsv_draft_json_literal : lsv_draft_literal)(draft, name,
                                                                             strlen(name));
        lsv_draft_text(draft, " after-");
        lsv_draft_text(draft, spelling->rule);
        lsv_draft_text(draft, " ");
        lsv_draft_text(draft, arguments.text);
    }
    w->n_tools++;
}

static void add_tool(tool_writer *w, const lsv_field *tool) {
    if (!lsv_field_expect(tool, json_type_object))
        return;
    if (!is_function(tool)) {
        lsv_rules_note(w->rules, "%s has no effect: only a function can be called",
                       lsv_field_describe(tool).text);
        return;
    }
    const lsv_field function = unwrap(tool, "function");
    const char *name = name_of(&function);
    if (!name || (w->chosen && !json_object_object_get_ex(w->chosen, name, NULL)))
        return;
    if (w->chosen)
        set_chosen(w, name, tool->value);
    spell(w, name, add_arguments(w, &function, name));
}

/* ---- The choice ---- */

static void choose(tool_writer *w, const lsv_field *tool) {
    const lsv_field function = unwrap(tool, "function");
    const char *name = name_of(&function);
    if (name)
        set_chosen(w, name, NULL);
}

static call_mode read_mode(const lsv_field *mode) {
    if (lsv_field_is_word(mode, "none"))
        return CALLS_NONE;
    if (lsv_field_is_word(mode, "required") || lsv_field_is_word(mode, "any"))
        return CALLS_REQUIRED;
    if (mode->value && !lsv_field_is_word(mode, "auto"))
        lsv_field_refuse(mode, LSV_ERROR_ARGUMENT,
                         mode->parent ? "it must be auto or required"
                                      : "it must be auto, required, none, or an object");
    return CALLS_AUTO;
}

static call_mode read_choice(tool_writer *w, const lsv_field *choice) {
    if (!lsv_field_is(choice, json_type_object))
        return read_mode(choice);
    w->chosen = json_object_new_object();
    if (!w->chosen)
        lsv_rules_fail(w->rules, LSV_ERROR_MEMORY, "out of memory");
    if (is_function(choice)) {
        choose(w, choice);
        return CALLS_ONE;
    }
    const lsv_field type = lsv_field_at(choice, "type");
    if (!lsv_field_is_word(&type, "allowed_tools"))
        lsv_field_refuse(&type, LSV_ERROR_UNSUPPORTED, "it must be function or allowed_tools");
    const lsv_field allowed = unwrap(choice, "allowed_tools");
    const lsv_field tools = lsv_field_at(&allowed, "tools");
    const lsv_field mode = lsv_field_at(&allowed, "mode");
    lsv_field_expect(&tools, json_type_array);
    for (size_t i = 0; i < lsv_field_count(&tools, 0); i++) {
        const lsv_field tool = lsv_field_item(&tools, i);
        if (lsv_field_expect(&tool, json_type_object) && is_function(&tool))
            choose(w, &tool);
    }
    return read_mode(&mode);
}

static void check_chosen(const tool_writer *w) {
    struct json_object_iterator at = json_object_iter_begin(w->chosen);
    const struct json_object_iterator end = json_object_iter_end(w->chosen);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        if (!json_object_iter_peek_value(&at))
            lsv_rules_fail(w->rules, LSV_ERROR_ARGUMENT, "tool_choice: no tool is named \"%s\"",
                           json_object_iter_peek_name(&at));
}

/* ---- The reply ---- */

static void write_calls(const tool_writer *w, lsv_tag_visitor tags) {
    const lsv_call_format *format = w->format;
    lsv_rules_space(w->rules);
    lsv_rules_write(w->rules, "%s", format->calls);
    for (size_t i = 0; i < 2 && format->spellings[i].rule; i++) {
        const lsv_call_spelling *spelling = &format->spellings[i];
        lsv_rules_write(w->rules, "after-%s ::= %s\n%s ::= ", spelling->rule, spelling->between,
                        spelling->rule);
        lsv_draft_add(&w->rules->own, w->spelt[i].bytes, w->spelt[i].length);
        lsv_rules_write(w->rules, "\n");
    }
    for (size_t i = 0; i < 3 && format->tags[i]; i++)
        tags.visit(tags.user, format->tags[i], strlen(format->tags[i]));
}

static bool write_reply(const tool_writer *w, const lsv_tool_request *request,
                        lsv_tag_visitor tags) {
    const bool is_required = w->mode >= CALLS_REQUIRED;
    if (w->n_tools == 0 && is_required)
        lsv_rules_fail(w->rules, LSV_ERROR_ARGUMENT,
                       "tool_choice: it requires a call, but there is no function to call");
    if (w->n_tools == 0 && request->answer)
        return false;
    lsv_rules_write(w->rules, "%s", w->format->prose);
    if (w->n_tools == 0) {
        lsv_rules_write(w->rules, "root ::= prose\n");
        return true;
    }
    write_calls(w, tags);
    const char *calls = request->parallel && w->mode != CALLS_ONE ? "many-calls" : "one-call";
    if (is_required && request->answer)
        lsv_rules_note(w->rules, "the response format has no effect: tool_choice requires a call");
    if (is_required)
        lsv_rules_write(w->rules, "root ::= %s\n", calls);
    else if (request->answer)
        lsv_rules_write(w->rules, "root ::= %s | %s\n", request->answer, calls);
    else if (request->parallel && w->format->mixes)
        lsv_rules_write(w->rules, "root ::= prose (call prose)*\n");
    else
        lsv_rules_write(w->rules, "root ::= prose %s?\n", calls);
    return true;
}

bool lsv_write_tool_calls(lsv_rules *rules, const lsv_tool_request *request, lsv_tag_visitor tags) {
    static const char no_parameters[] = "{\"additionalProperties\": false}";
    tool_writer w = {rules, lsv_find_call_format(rules, request->format),
                     .spelt = {{.rules = rules}, {.rules = rules}}};
    if (!w.format)
        return false;
    char cause[LSV_MESSAGE_SIZE];
    if (lsv_json_read(no_parameters, strlen(no_parameters), &(lsv_json_budget){.bytes = SIZE_MAX},
                      &w.empty, cause) != LSV_OK)
        lsv_rules_fail(rules, LSV_ERROR_MEMORY, "out of memory");
    const lsv_field tools = {.rules = rules, .value = request->tools, .key = "tools"};
    const lsv_field choice = {.rules = rules, .value = request->choice, .key = "tool_choice"};
    w.mode = read_choice(&w, &choice);
    for (size_t i = 0; w.mode != CALLS_NONE && i < lsv_field_count(&tools, 0); i++) {
        const lsv_field tool = lsv_field_item(&tools, i);
        add_tool(&w, &tool);
    }
    if (w.chosen && w.mode != CALLS_NONE)
        check_chosen(&w);
    const bool wrote = write_reply(&w, request, tags);
    json_object_put(w.chosen);
    json_object_put(w.empty);
    free(w.spelt[0].bytes);
    free(w.spelt[1].bytes);
    return wrote;
}
