#include "screen.h"

#include <errno.h>
#include <json_tokener.h>
#include <stdio.h>
#include <string.h>

typedef struct parser {
    json_tokener *tokener;
    json_object *value;
    enum json_tokener_error error;
    size_t offset; /* in the text */
} parser;

/* Returns how many of the bytes json-c took. */
static size_t feed(parser *p, const char *bytes, size_t length) {
    if (p->error != json_tokener_continue)
        return 0;
    p->value = json_tokener_parse_ex(p->tokener, bytes, (int)length);
    p->error = json_tokener_get_error(p->tokener);
    return json_tokener_get_parse_end(p->tokener);
}

static lsv_status run(parser *p, lsv_json_screen *screen, const char **cause) {
    for (bool more = true; more && p->error == json_tokener_continue;) {
        const lsv_json_pause pause = lsv_json_screen_on(screen);
        more = pause != LSV_JSON_NO_PAUSE;
        if (pause == LSV_JSON_AFTER_LONG_CONTENT) { /* json-c gets only its quotes */
            p->offset += feed(p, screen->text + p->offset, screen->string_at + 1 - p->offset);
            p->offset = p->error == json_tokener_continue ? screen->at - 1 : p->offset;
        }
        if (screen->status == LSV_ERROR_LIMIT)
            p->offset = screen->at;
        else
            p->offset += feed(p, screen->text + p->offset, screen->at - p->offset);
        /* json-c clamps an integer, but keeps the digits of any other number. */
        if (pause == LSV_JSON_AFTER_HUGE_INTEGER)
            feed(p, ".0", 2);
    }
    if (screen->status != LSV_OK && p->offset == screen->at) {
        *cause = screen->cause;
        return screen->status;
    }
    const bool at_end = p->error == json_tokener_continue;
    feed(p, "", 1); /* only a NUL tells json-c that a bare number is whole */
    if (p->error != json_tokener_success)
        *cause = at_end ? "the text ends too soon" : json_tokener_error_desc(p->error);
    else if (p->offset < screen->length)
        *cause = "text follows the end of the JSON";
    else
        return LSV_OK;
    return LSV_ERROR_SYNTAX;
}

size_t lsv_json_limit(const lsv_options *options, const char *name) {
    double limit = 0;
    lsv_options_get(options, name, &limit);
    return (size_t)limit;
}

lsv_status lsv_json_parse(const char *text, size_t length, lsv_json_budget *budget,
                          json_object **value, lsv_json_fault *fault) {
    *value = NULL;
    *fault = (lsv_json_fault){0, "out of memory", 0};
    /* json-c counts a value inside the innermost list or object as one more level. */
    parser p = {json_tokener_new_ex(LSV_MAX_JSON_DEPTH + 1), NULL, json_tokener_continue, 0};
    if (!p.tokener)
        return LSV_ERROR_MEMORY;
    json_tokener_set_flags(p.tokener, JSON_TOKENER_VALIDATE_UTF8);
    lsv_json_screen screen = {.text = text, .length = length, .budget = budget};
    const char *cause = NULL;
    errno = 0;
    const lsv_status status = run(&p, &screen, &cause);
    /* Before 0.17, json-c just stops where an allocation fails, and only errno says why. */
    const bool out_of_memory = status != LSV_OK && errno == ENOMEM;
    json_tokener_free(p.tokener);
    if (status == LSV_OK)
        *value = p.value;
    else
        json_object_put(p.value);
    if (out_of_memory)
        return LSV_ERROR_MEMORY;
    *fault = (lsv_json_fault){p.offset, cause, screen.losses};
    return status;
}

/* ---- Documents ---- */

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *cause_of(const char *text, size_t length, lsv_json_fault fault) {
    const char *at = text + fault.offset;
    if (length == 0)
        return "the text is empty";
    if (fault.offset >= 2 && fault.offset < length && is_digit(at[-2]) && at[-1] == ',' &&
        is_digit(*at))
        return "a number has a comma: write it with a decimal point, and no separators";
    return fault.cause;
}

static void word_fault(const char *text, size_t offset, const char *cause, char *message) {
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < offset; i++) {
        const bool continues_a_character = ((unsigned char)text[i] & 0xc0) == 0x80;
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + !continues_a_character;
    }
    snprintf(message, LSV_MESSAGE_SIZE, "bad JSON at line %zu, column %zu: %s", line, column,
             cause);
}

/* JSON starts with an ASCII character, so in UTF-16 and UTF-32 one of two bytes is 0 or a mark. */
static bool looks_like_utf16(const char *text, size_t length) {
    return length >= 2 && (!text[0] || !text[1] || memcmp(text, "\xff\xfe", 2) == 0 ||
                           memcmp(text, "\xfe\xff", 2) == 0);
}

static lsv_status fail(char *message, lsv_status status, const char *cause) {
    snprintf(message, LSV_MESSAGE_SIZE, "%s", cause);
    return status;
}

lsv_status lsv_json_read_lossy(const char *text, size_t length, lsv_json_budget *budget,
                               json_object **value, unsigned *losses,
                               char message[LSV_MESSAGE_SIZE]) {
    *value = NULL;
    if (!text)
        return fail(message, LSV_ERROR_NULL, "text is null");
    if (length > (size_t)LSV_MAX_JSON_BYTES)
        return fail(message, LSV_ERROR_LIMIT, "the JSON text is longer than 64 MB");
    if (looks_like_utf16(text, length))
        return fail(message, LSV_ERROR_SYNTAX, "the text is UTF-16: save it as UTF-8");
    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
        length -= 3;
    }
    lsv_json_fault fault;
    const lsv_status status = lsv_json_parse(text, length, budget, value, &fault);
    if (status == LSV_ERROR_MEMORY)
        return fail(message, status, fault.cause);
    if (status != LSV_OK) {
        word_fault(text, fault.offset,
                   status == LSV_ERROR_SYNTAX ? cause_of(text, length, fault) : fault.cause,
                   message);
        return status;
    }
    if (losses)
        *losses = fault.losses;
    if (losses || !fault.losses)
        return LSV_OK;
    json_object_put(*value);
    *value = NULL;
    return fail(message, LSV_ERROR_UNSUPPORTED,
                fault.losses & LSV_JSON_CUT_KEY ? "a key holds \\u0000"
                                                : "a string holds half of a surrogate pair");
}

lsv_status lsv_json_fail(lsv_options *options, lsv_status status, const char *message) {
    lsv_options_set_error(options, message);
    return status;
}

lsv_status lsv_json_fail_memory(lsv_options *options) {
    return lsv_json_fail(options, LSV_ERROR_MEMORY, "out of memory");
}
