#define _POSIX_C_SOURCE 200809L

#include "request.h"

#include <logitsieve/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"
#include "settings.h"

/* The message that is being read, and the text that it becomes. */
typedef struct source {
    const char *path;
    size_t index;
    FILE *out;
} source;

#define REFUSE(s, format, ...) die("%s: messages[%zu]: " format, (s)->path, (s)->index, __VA_ARGS__)

/* Null for JSON's null too, which the SDK writes for what is not set. */
static json_object *member(json_object *object, const char *key) {
    return json_object_object_get(object, key);
}

static size_t count_elements(json_object *list) {
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

static const char *json_text(json_object *value) {
    return json_object_to_json_string_ext(value,
                                          JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

static bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* ---- Messages ---- */

static const char *string_at(const source *s, json_object *object, const char *key) {
    json_object *value = member(object, key);
    if (!json_object_is_type(value, json_type_string))
        REFUSE(s, "\"%s\" %s", key, value ? "must be a string" : "is missing");
    const char *text = json_object_get_string(value);
    if (strlen(text) != (size_t)json_object_get_string_len(value))
        REFUSE(s, "\"%s\" holds \\u0000, which a chat template cannot take", key);
    return text;
}

static void write_content(const source *s, json_object *message) {
    json_object *parts = member(message, "content");
    if (!json_object_is_type(parts, json_type_array))
        fputs(string_at(s, message, "content"), s->out);
    for (size_t i = 0; i < count_elements(parts); i++) {
        json_object *part = json_object_array_get_idx(parts, i);
        const char *type = string_at(s, part, "type");
        if (!same(type, "text") && !same(type, "refusal"))
            REFUSE(s, "a part has the type %.40s, and this program reads only text", type);
        fprintf(s->out, "%s%s", i > 0 ? "\n" : "", string_at(s, part, type));
    }
}

static void write_assistant(const source *s, json_object *message) {
    json_object *calls = member(message, "tool_calls");
    if (calls && !json_object_is_type(calls, json_type_array))
        REFUSE(s, "\"%s\" must be a list", "tool_calls");
    if (member(message, "refusal"))
        fputs(string_at(s, message, "refusal"), s->out);
    else if (member(message, "content") || count_elements(calls) == 0)
        write_content(s, message);
    for (size_t i = 0; i < count_elements(calls); i++) {
        json_object *function = member(json_object_array_get_idx(calls, i), "function");
        json_object *arguments = member(function, "arguments");
        string_at(s, function, "name");
        /* OpenAI's arguments are JSON in a string. Other clients send the object. */
        fprintf(s->out, "%s<tool_call>\n{\"name\": %s, \"arguments\": %s}\n</tool_call>",
                ftell(s->out) > 0 ? "\n" : "", json_text(member(function, "name")),
                json_object_is_type(arguments, json_type_object)
                    ? json_text(arguments)
                    : string_at(s, function, "arguments"));
    }
}

/* Returns the role that the chat template is to give it. */
static const char *write_message(const source *s, json_object *message) {
    const char *role = string_at(s, message, "role");
    if (same(role, "assistant")) {
        write_assistant(s, message);
        return "assistant";
    }
    const bool is_system = same(role, "system") || same(role, "developer");
    const bool is_result = same(role, "tool");
    if (!is_system && !is_result && !same(role, "user"))
        REFUSE(s, "the role is \"%.40s\", not system, developer, user, assistant or tool", role);
    fputs(is_result ? "<tool_response>\n" : "", s->out);
    write_content(s, message);
    fputs(is_result ? "\n</tool_response>" : "", s->out);
    return is_system ? "system" : "user";
}

/* libllama's chat templates take no tools. The library checks them when it configures the chain. */
static void write_tools(FILE *out, json_object *tools) {
    fputs("You can call these functions:\n<tools>\n", out);
    for (size_t i = 0; i < count_elements(tools); i++)
        fprintf(out, "%s\n", json_text(json_object_array_get_idx(tools, i)));
    fputs("</tools>\nWrite each call like this:\n<tool_call>\n"
          "{\"name\": <function name>, \"arguments\": <JSON object>}\n</tool_call>",
          out);
}

/* ---- The request ---- */

static FILE *open_text(char **text, size_t *length) {
    FILE *out = open_memstream(text, length);
    if (!out)
        die("out of memory");
    return out;
}

static void close_text(FILE *out) {
    if (ferror(out) || fclose(out) != 0)
        die("out of memory");
}

/* The tools go at the end of the opening system message, which is added if there is none. */
static void add_tools(chat *c, json_object *tools) {
    char *text;
    size_t length;
    FILE *out = open_text(&text, &length);
    if (same(c->messages[0].role, "system")) {
        fprintf(out, "%s\n\n", c->messages[0].content);
        free((void *)c->messages[0].content);
    } else {
        memmove(c->messages + 1, c->messages, c->n++ * sizeof *c->messages);
    }
    write_tools(out, tools);
    close_text(out);
    c->messages[0] = (llama_chat_message){"system", text};
}

static chat read_chat(const char *path, json_object *body) {
    json_object *messages = member(body, "messages");
    const size_t n = count_elements(messages);
    if (n == 0)
        die("%s: a chat request needs \"messages\", a list of at least one", path);
    chat c = {NEW_ARRAY(llama_chat_message, n + 1), n};
    for (size_t i = 0; i < n; i++) {
        char *text;
        size_t length;
        const source s = {path, i, open_text(&text, &length)};
        c.messages[i].role = write_message(&s, json_object_array_get_idx(messages, i));
        close_text(s.out);
        c.messages[i].content = text;
    }
    if (count_elements(member(body, "tools")) > 0)
        add_tools(&c, member(body, "tools"));
    return c;
}

static int32_t read_max_tokens(const char *path, json_object *body) {
    const char *key =
        member(body, "max_completion_tokens") ? "max_completion_tokens" : "max_tokens";
    json_object *value = member(body, key);
    if (!value)
        return 0;
    const double count = json_object_get_double(value);
    if (json_object_is_type(value, json_type_boolean) || !(count >= 1 && count <= INT32_MAX) ||
        count != (int32_t)count)
        die("%s: %s takes a whole number from 1 to %d, not %.40s", path, key, INT32_MAX,
            json_text(value));
    return (int32_t)count;
}

request read_request(const char *path, lsv_options *options) {
    char *text = read_options_file(options, LSV_LAYER_REQUEST, path);
    json_object *body = parse_json(text);
    must(lsv_options_set_string(options, LSV_LAYER_MODEL, "tool_call_format", "hermes"));
    const request r = {read_chat(path, body), read_max_tokens(path, body)};
    json_object_put(body);
    free(text);
    return r;
}

void request_free(request *r) {
    for (size_t i = 0; i < r->chat.n; i++)
        free((void *)r->chat.messages[i].content);
    free(r->chat.messages);
}
