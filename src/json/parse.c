#include "parse.h"

#include <json_tokener.h>
#include <json_visit.h>

#define TOO_DEEP "it is nested more than 64 levels deep"

/* json-c counts a value inside the innermost list or object as one more level. It is given that
 * level, so this has to refuse an empty list or object there. */
static int check_depth(json_object *value, int flags, json_object *parent, const char *key,
                       size_t *index, void *user) {
    (void)parent, (void)key, (void)index;
    int *depth = user;
    if (json_object_is_type(value, json_type_array) || json_object_is_type(value, json_type_object))
        *depth += flags & JSON_C_VISIT_SECOND ? -1 : 1;
    return *depth > LSV_MAX_JSON_DEPTH ? JSON_C_VISIT_RETURN_ERROR : JSON_C_VISIT_RETURN_CONTINUE;
}

static lsv_status drop(json_object **value, lsv_status status, const char *cause,
                       lsv_json_fault *fault) {
    json_object_put(*value);
    *value = NULL;
    fault->cause = cause;
    return status;
}

lsv_status lsv_json_parse(const char *text, size_t length, json_object **value,
                          lsv_json_fault *fault) {
    *value = NULL;
    *fault = (lsv_json_fault){0, "out of memory"};
    json_tokener *tokener = json_tokener_new_ex(LSV_MAX_JSON_DEPTH + 1);
    if (!tokener)
        return LSV_ERROR_MEMORY;
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS |
                                        JSON_TOKENER_VALIDATE_UTF8);
    *value = json_tokener_parse_ex(tokener, text, (int)length);
    fault->offset = json_tokener_get_parse_end(tokener);
    const bool at_end = json_tokener_get_error(tokener) == json_tokener_continue;
    if (at_end) /* only a NUL tells json-c that a bare number is whole */
        *value = json_tokener_parse_ex(tokener, "", 1);
    const enum json_tokener_error error = json_tokener_get_error(tokener);
    json_tokener_free(tokener);

    if (error == json_tokener_error_depth)
        return drop(value, LSV_ERROR_LIMIT, TOO_DEEP, fault);
    if (error != json_tokener_success)
        return drop(value, LSV_ERROR_SYNTAX,
                    at_end ? "the text ends too soon" : json_tokener_error_desc(error), fault);
    if (fault->offset < length)
        return drop(value, LSV_ERROR_SYNTAX, "text follows the end of the JSON", fault);
    int depth = 0;
    if (json_c_visit(*value, 0, check_depth, &depth) != 0)
        return drop(value, LSV_ERROR_LIMIT, TOO_DEEP, fault);
    return LSV_OK;
}

lsv_status lsv_json_fail(lsv_options *options, lsv_status status, const char *message) {
    lsv_options_set_error(options, message);
    return status;
}

lsv_status lsv_json_fail_memory(lsv_options *options) {
    return lsv_json_fail(options, LSV_ERROR_MEMORY, "out of memory");
}
