#include "settings.h"

#include <json_tokener.h>
#include <logitsieve/json.h>
#include <logitsieve/schema.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"
#include "common/files.h"

static char *read_or_die(const char *path, size_t *length) {
    char *text;
    file_error error;
    if (!file_read(path, &text, length, &error))
        die("%s: %s", path, error.text);
    return text;
}

char *read_options_file(lsv_options *options, lsv_layer layer, const char *path) {
    size_t length;
    char *text = read_or_die(path, &length);
    if (lsv_options_read_json(options, layer, text, length) != LSV_OK)
        die("%s: %s", path, lsv_options_error(options));
    return text;
}

json_object *parse_json(const char *text) {
    json_tokener *tokener = json_tokener_new_ex(LSV_MAX_JSON_DEPTH + 1);
    if (!tokener)
        die("out of memory");
    const bool has_byte_order_mark = strncmp(text, "\xef\xbb\xbf", 3) == 0;
    json_object *value = json_tokener_parse_ex(tokener, text + (has_byte_order_mark ? 3 : 0), -1);
    json_tokener_free(tokener);
    return value;
}

/* A schema's unknown keywords mean nothing, so these wrappers would allow any JSON. */
static void refuse_wrapper(const char *path, json_object *schema) {
    static const char *const keys[] = {"schema",   "json_schema", "response_format",
                                       "function", "parameters",  "input_schema"};
    if (json_object_object_get(schema, "properties"))
        return;
    if (json_object_object_get(schema, "messages"))
        die("%s: it is a request: give it with --request", path);
    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_object_is_type(json_object_object_get(schema, keys[i]), json_type_object))
            die("%s: --schema takes a bare schema, and this one is inside \"%s\"", path, keys[i]);
}

/* Without keywords it can only be {} or true, and the compiler says best what else it is. */
static void check_without_keywords(const char *path, const char *text, size_t length) {
    char message[LSV_MESSAGE_SIZE];
    size_t size;
    const lsv_status status =
        lsv_schema_write_grammar(text, length, NULL, NULL, 0, &size, message, sizeof message);
    if (status != LSV_OK && status != LSV_ERROR_BUFFER)
        die("%s: %s", path, message);
}

void read_schema_file(lsv_options *options, const char *path) {
    lsv_item item = LSV_ITEM_INIT;
    char *text = read_or_die(path, &item.length);
    item.text = text;
    json_object *schema = parse_json(text);
    refuse_wrapper(path, schema);
    if (!json_object_is_type(schema, json_type_object) || json_object_object_length(schema) == 0) {
        check_without_keywords(path, text, item.length);
        item.text = "true"; /* the option would take {} for off */
        item.length = strlen(item.text);
    }
    if (lsv_options_set_items(options, LSV_LAYER_REQUEST, "json_schema", &item, 1) != LSV_OK)
        die("%s: %s", path, lsv_options_error(options));
    json_object_put(schema);
    free(text);
}

/* Every grammar has a rule, and no file is named like one. */
static lsv_status set_grammar(lsv_options *options, const char *value) {
    if (!*value || strstr(value, "::="))
        return lsv_options_set_string(options, LSV_LAYER_REQUEST, "grammar", value);
    lsv_item item = LSV_ITEM_INIT;
    char *text = read_or_die(value, &item.length);
    if (item.length == 0)
        die("%s: the grammar is empty", value);
    item.text = text;
    const lsv_status status =
        lsv_options_set_items(options, LSV_LAYER_REQUEST, "grammar", &item, 1);
    free(text);
    return status;
}

static lsv_status set_as_json(lsv_options *options, lsv_layer layer, const char *name,
                              const char *value) {
    const size_t size = strlen(name) + strlen(value) + sizeof "{\"\":}";
    char *text = NEW_ARRAY(char, size);
    snprintf(text, size, "{\"%s\":%s}", name, value);
    const lsv_status status = lsv_options_read_json(options, layer, text, size - 1);
    free(text);
    return status == LSV_ERROR_SYNTAX ? lsv_options_refuse(options, name, value) : status;
}

/* Brackets are common in text, as in [END] and [1]. A list of strings shows itself by a quote of
 * any kind, so that a mistyped one still gets its error. */
static bool is_meant_as_list(const char *value, int32_t type) {
    if (*value != '[')
        return false;
    const char *first = value + strspn(value, "[ \t\r\n");
    const bool is_curly_quote = strncmp(first, "\xe2\x80", 2) == 0;
    if (type == LSV_OPTION_ORDER || is_curly_quote || (*first && strchr("\"'{]", *first)))
        return true;
    const bool has_only_ids = *first && !first[strspn(first, "0123456789,-[] \t\r\n")];
    return type == LSV_OPTION_SEQUENCES && (has_only_ids || strchr(first, '"'));
}

/* A value is JSON, except that a string needs no quotes, and a number may be written as .5. */
static lsv_status set_typed(lsv_options *options, const char *name, const char *value) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    must(lsv_option_named(name, &info));
    if (strcmp(info.name, "grammar") == 0)
        return set_grammar(options, value);

    /* Only an engine may set this one. */
    const lsv_layer layer =
        strcmp(info.name, "backtrack") == 0 ? LSV_LAYER_SERVER : LSV_LAYER_REQUEST;
    const bool lists_strings = info.type == LSV_OPTION_STRINGS || info.type == LSV_OPTION_ORDER ||
                               info.type == LSV_OPTION_SEQUENCES;
    if (info.type == LSV_OPTION_STRING || (lists_strings && !is_meant_as_list(value, info.type)))
        return lsv_options_set_string(options, layer, name, value);

    char *end;
    const double number = strtod(value, &end);
    if (info.type == LSV_OPTION_NUMBER && end != value && !*end)
        return lsv_options_set(options, layer, name, number);
    return set_as_json(options, layer, name, value);
}

void set_option(lsv_options *options, const char *name, const char *value) {
    if (set_typed(options, name, value) != LSV_OK)
        die("%s", lsv_options_error(options));
}

double option_number(const lsv_options *options, const char *name) {
    double value;
    must(lsv_options_get(options, name, &value));
    return value;
}
