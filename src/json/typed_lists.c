/* Front ends keep a list in a text box, and send it as a string. These are the forms it takes. */
#include "values.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum {
    MOST_LINES = 1 << 16
};

/* Leaves *list null if the text is not a JSON list. */
static lsv_status parse_list_within(lsv_json_field *field, const char *text, size_t length,
                                    lsv_json_budget *budget, json_object **list) {
    LSV_JSON_TRY(lsv_json_parse_inner(field, text, length, budget, list));
    if (!lsv_json_is(*list, json_type_array)) {
        json_object_put(*list);
        *list = NULL;
    }
    return LSV_OK;
}

static lsv_status parse_list(lsv_json_field *field, const char *text, size_t length,
                             json_object **list) {
    lsv_json_budget budget = lsv_json_inner_budget(field);
    return parse_list_within(field, text, length, &budget, list);
}

/* The same for a list that lacks its brackets, and may end in a comma. */
static lsv_status parse_bare_list(lsv_json_field *field, const char *text, size_t length,
                                  json_object **list) {
    while (length > 0 && strchr("," BLANKS, text[length - 1]))
        length--;
    char *whole = malloc(length + 2);
    if (!whole)
        return lsv_json_fail_memory(field->options);
    whole[0] = '[';
    memcpy(whole + 1, text, length);
    whole[length + 1] = ']';
    const lsv_status status = parse_list(field, whole, length + 2, list);
    free(whole);
    return status;
}

/* A line is a list of ids, or else a phrase, which may be in quotes. */
static lsv_status append_line(lsv_json_field *field, const char *line, size_t length,
                              lsv_json_budget *budget, json_object *list) {
    json_object *entry = NULL;
    if (*line == '[')
        LSV_JSON_TRY(parse_list_within(field, line, length, budget, &entry));
    if (!entry) {
        const size_t is_quoted = length >= 2 && *line == '"' && line[length - 1] == '"';
        entry = json_object_new_string_len(line + is_quoted, (int)(length - 2 * is_quoted));
    }
    if (entry && json_object_array_add(list, entry) == 0)
        return LSV_OK;
    json_object_put(entry);
    return lsv_json_fail_memory(field->options);
}

/* SillyTavern's presets hold banned_tokens so. */
static lsv_status parse_lines(lsv_json_field *field, const char *text, json_object **list) {
    *list = json_object_new_array();
    if (!*list)
        return lsv_json_fail_memory(field->options);
    lsv_json_budget budget = lsv_json_inner_budget(field);
    for (text += strspn(text, "\r\n"); *text; text += strspn(text, "\r\n")) {
        if (json_object_array_length(*list) == MOST_LINES)
            return lsv_json_refuse_as(field, "more than 65536 lines");
        const size_t length = strcspn(text, "\r\n");
        if (strspn(text, " \t") < length)
            LSV_JSON_TRY(append_line(field, text, length, &budget, *list));
        text += length;
    }
    return LSV_OK;
}

static bool holds_only_strings(json_object *list) {
    for (size_t i = 0; i < json_object_array_length(list); i++)
        if (!lsv_json_is(json_object_array_get_idx(list, i), json_type_string))
            return false;
    return true;
}

/* One string is a value of such an option too, so "[1]" stays text, as does "[]" in `stop`. */
static lsv_status parse_strings(lsv_json_field *field, const char *text, size_t length,
                                json_object **list) {
    if (text[strspn(text, BLANKS)] != '[')
        return LSV_OK;
    LSV_JSON_TRY(parse_list(field, text, length, list));
    const bool is_stop = strncmp(field->name, "stop", strlen("stop")) == 0;
    if (*list &&
        (!holds_only_strings(*list) || (is_stop && json_object_array_length(*list) == 0))) {
        json_object_put(*list);
        *list = NULL;
    }
    return LSV_OK;
}

static lsv_status parse_typed(lsv_json_field *field, const char *text, size_t length,
                              json_object **list) {
    if (field->type == LSV_OPTION_STRINGS)
        return parse_strings(field, text, length, list);
    const bool is_ids = strspn(text, "0123456789," BLANKS) == length;
    const bool has_lines = strcmp(field->name, "banned_tokens") == 0;
    const bool bans_each = has_lines || strcmp(field->name, "custom_token_bans") == 0;
    /* Elsewhere "1, 2" could be two sequences or one. */
    if (is_ids && (field->type == LSV_OPTION_TOKENS || bans_each))
        return parse_bare_list(field, text, length, list);
    if (has_lines) {
        LSV_JSON_TRY(parse_list(field, text, length, list));
        return *list || strlen(text) != length ? LSV_OK : parse_lines(field, text, list);
    }
    if (field->type == LSV_OPTION_SEQUENCES && text[strspn(text, BLANKS)] == '"')
        return parse_bare_list(field, text, length, list);
    lsv_json_budget budget = lsv_json_inner_budget(field);
    return lsv_json_parse_inner(field, text, length, &budget, list);
}

lsv_status lsv_json_set_typed_list(lsv_json_field *field, json_object *string) {
    json_object *list = NULL;
    lsv_status status =
        parse_typed(field, json_object_get_string(string), lsv_json_length(string), &list);
    if (status == LSV_OK && !list && field->type != LSV_OPTION_STRINGS)
        status = lsv_json_refuse(field, string);
    if (status == LSV_OK)
        status = lsv_json_set_list(field, list ? list : string);
    json_object_put(list);
    return status;
}
