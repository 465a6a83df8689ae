#include "settings.h"

#include <logitsieve/json.h>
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

void read_settings_file(lsv_options *options, const char *path) {
    size_t length;
    char *text = read_or_die(path, &length);
    if (lsv_options_read_json(options, LSV_LAYER_SERVER, text, length) != LSV_OK)
        die("%s: %s", path, lsv_options_error(options));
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
    if (info.type == LSV_OPTION_STRING || (lists_strings && *value != '['))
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
