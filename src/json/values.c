#include "values.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

lsv_status lsv_json_refuse_as(lsv_json_field *field, const char *written) {
    const lsv_status status = lsv_options_refuse(field->options, field->name, written);
    field->put_off = status == LSV_OK;
    return field->put_off ? LSV_ERROR_ARGUMENT : status;
}

lsv_status lsv_json_refuse(lsv_json_field *field, json_object *value) {
    const bool is_plain = lsv_json_is(value, json_type_string) &&
                          strlen(json_object_get_string(value)) == lsv_json_length(value);
    const char *written =
        is_plain ? json_object_get_string(value)
                 : json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    return written ? lsv_json_refuse_as(field, written) : lsv_json_fail_memory(field->options);
}

lsv_json_budget lsv_json_inner_budget(const lsv_json_field *field) {
    return (lsv_json_budget){.bytes = lsv_json_limit(field->options, "memory_limit") / 4};
}

lsv_status lsv_json_parse_inner(lsv_json_field *field, const char *text, size_t length,
                                lsv_json_budget *budget, json_object **value) {
    lsv_json_fault fault;
    if (lsv_json_parse(text, length, budget, value, &fault) == LSV_ERROR_MEMORY)
        return lsv_json_fail_memory(field->options);
    if (!budget->ran_out)
        return LSV_OK;
    char message[LSV_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%.60s: the string holds JSON, and %s", field->name,
             fault.cause);
    return lsv_json_fail(field->options, LSV_ERROR_LIMIT, message);
}

/* What a string holds, if it holds JSON, or else the value itself. The caller puts *inner. */
static lsv_status unquote(lsv_json_field *field, json_object *value, json_object **inner) {
    if (!lsv_json_is(value, json_type_string)) {
        *inner = json_object_get(value);
        return LSV_OK;
    }
    lsv_json_budget budget = lsv_json_inner_budget(field);
    LSV_JSON_TRY(lsv_json_parse_inner(field, json_object_get_string(value), lsv_json_length(value),
                                      &budget, inner));
    return *inner ? LSV_OK : lsv_json_refuse(field, value);
}

/* ---- Numbers ---- */

static void read_integer(json_object *value, lsv_json_scalar *out) {
    const int64_t as_signed = json_object_get_int64(value);
    out->bits = as_signed < 0 ? (uint64_t)as_signed : json_object_get_uint64(value);
    out->number = as_signed < 0 ? (double)as_signed : (double)out->bits;
}

/* Python writes a ban as the word -Infinity. A number that overflowed starts with a digit. */
static bool is_written_ban(lsv_json_field *field, json_object *bare) {
    const char *written = field->type == LSV_OPTION_BIASES ? json_object_get_string(bare) : NULL;
    return written && strcmp(written, "-Infinity") == 0;
}

lsv_status lsv_json_read_scalar(lsv_json_field *field, json_object *value, lsv_json_scalar *out) {
    json_object *bare;
    LSV_JSON_TRY(unquote(field, value, &bare));
    *out = (lsv_json_scalar){json_object_get_type(bare), 0, 0};
    lsv_status status = LSV_OK;
    if (out->type == json_type_int) {
        read_integer(bare, out);
    } else if (out->type == json_type_double || out->type == json_type_boolean) {
        out->number = json_object_get_double(bare);
        if (!isfinite(out->number) && !is_written_ban(field, bare))
            status = lsv_json_refuse(field, value);
    } else {
        status = lsv_json_refuse(field, value);
    }
    json_object_put(bare);
    return status;
}

lsv_status lsv_json_is_zero(lsv_json_field *field, json_object *value, bool *is_zero) {
    json_object *inner = NULL;
    if (lsv_json_is(value, json_type_string) && !strchr(json_object_get_string(value), '{')) {
        lsv_json_budget budget = lsv_json_inner_budget(field);
        LSV_JSON_TRY(lsv_json_parse_inner(field, json_object_get_string(value),
                                          lsv_json_length(value), &budget, &inner));
        value = inner;
    }
    *is_zero = (lsv_json_is(value, json_type_boolean) || lsv_json_is(value, json_type_int) ||
                lsv_json_is(value, json_type_double)) &&
               fabs(json_object_get_double(value)) < FLT_MIN;
    json_object_put(inner);
    return LSV_OK;
}

/* A release that lacked these samplers read a flag as a number, so true is tail-free's off. */
static lsv_status set_flag_for_number(lsv_json_field *field, json_object *value, double flag) {
    static const struct {
        const char *name;
        double off;
    } once_lacking[] = {
        {"top_a", 0}, {"top_h", 0}, {"smoothing_factor", 0}, {"quadratic_sampling", 0},
        {"tfs", 1},   {"tfs_z", 1}};
    for (size_t i = 0; i < sizeof once_lacking / sizeof *once_lacking; i++)
        if (strcmp(field->name, once_lacking[i].name) == 0 && flag <= once_lacking[i].off)
            return lsv_options_set(field->options, field->layer, field->name, once_lacking[i].off);
    return lsv_json_refuse(field, value);
}

static lsv_status set_scalar(lsv_json_field *field, json_object *value) {
    lsv_json_scalar read;
    LSV_JSON_TRY(lsv_json_read_scalar(field, value, &read));
    if (read.type == json_type_boolean && field->type != LSV_OPTION_FLAG &&
        field->type != LSV_OPTION_LACKING)
        return set_flag_for_number(field, value, read.number);
    if (read.type != json_type_int || field->type != LSV_OPTION_SEED)
        return lsv_options_set(field->options, field->layer, field->name, read.number);
    if (read.number < 0x1p62)
        return lsv_options_set_integer(field->options, field->layer, field->name,
                                       (int64_t)read.bits);
    return lsv_options_set_seed(field->options, field->layer, read.bits);
}

/* ---- Choosing by the option's type ---- */

static lsv_status set_empty(lsv_json_field *field) {
    return lsv_options_set_items(field->options, field->layer, field->name, NULL, 0);
}

static lsv_status set_list_or_quoted_list(lsv_json_field *field, json_object *value) {
    if (!lsv_json_is(value, json_type_string))
        return lsv_json_set_list(field, value);
    return lsv_json_length(value) == 0 ? set_empty(field) : lsv_json_set_typed_list(field, value);
}

static lsv_status set_order(lsv_json_field *field, json_object *value) {
    if (!lsv_json_is(value, json_type_string) || *json_object_get_string(value) == '[')
        return set_list_or_quoted_list(field, value);
    const char *text = json_object_get_string(value);
    if (strlen(text) != lsv_json_length(value))
        return lsv_json_refuse(field, value);
    return lsv_options_set_string(field->options, field->layer, field->name, text);
}

static bool is_empty(json_object *value) {
    if (lsv_json_is(value, json_type_object))
        return json_object_object_length(value) == 0;
    if (lsv_json_is(value, json_type_array))
        return json_object_array_length(value) == 0;
    return lsv_json_is(value, json_type_string) && lsv_json_length(value) == 0;
}

lsv_status lsv_json_set(lsv_json_field *field, json_object *value) {
    if (!value)
        return lsv_options_unset(field->options, field->layer, field->name);
    switch (field->type) {
    case LSV_OPTION_STRING:
    case LSV_OPTION_STRINGS:
        if (field->type == LSV_OPTION_STRINGS && lsv_json_is(value, json_type_string))
            return lsv_json_set_typed_list(field, value);
        return is_empty(value) && !lsv_json_is(value, json_type_string)
                   ? set_empty(field)
                   : lsv_json_set_list(field, value);
    case LSV_OPTION_ORDER:
        return set_order(field, value);
    case LSV_OPTION_TOKENS:
    case LSV_OPTION_PAIR:
        /* As below, the core knows which take any empty value. */
        if (is_empty(value) &&
            lsv_options_set_string(field->options, field->layer, field->name, "") == LSV_OK)
            return LSV_OK;
        return set_list_or_quoted_list(field, value);
    case LSV_OPTION_SEQUENCES:
    case LSV_OPTION_BIASES:
    case LSV_OPTION_TRIGGERS:
        return set_list_or_quoted_list(field, value);
    case LSV_OPTION_LACKING:
        return is_empty(value) ? LSV_OK : set_scalar(field, value);
    default:
        /* The core knows which numbers take an empty value for off. */
        if (is_empty(value) && set_empty(field) == LSV_OK)
            return LSV_OK;
        return set_scalar(field, value);
    }
}

lsv_status lsv_json_set_as_text(lsv_json_field *field, json_object *value) {
    const bool is_text = lsv_json_is(value, json_type_string);
    const char *text = is_text
                           ? json_object_get_string(value)
                           : json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        return lsv_json_fail_memory(field->options);
    /* Where json-c lost these is not known, so any place where it may have is refused. */
    if (!is_text && (field->losses & LSV_JSON_CUT_KEY))
        return lsv_json_refuse_as(field, "a text with NUL in a key");
    if ((field->losses & LSV_JSON_LONE_SURROGATE) && strstr(text, "\xef\xbf\xbd"))
        return lsv_json_refuse_as(field, "half of a surrogate pair");
    return is_text ? lsv_json_set_list(field, value)
                   : lsv_options_set_string(field->options, field->layer, field->name, text);
}
