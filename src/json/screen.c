#include "screen.h"

#include <string.h>

/* The bytes that each takes in json-c, and in the options if it is copied there. */
enum {
    OBJECT_BYTES = 800,
    LIST_BYTES = 400,
    ENTRY_BYTES = 88,   /* a key, or a value that is not the first */
    STRING_BYTES = 64,  /* more than an integer */
    BYTES_PER_BYTE = 4, /* of a string, or of a number that is not an integer */
    LONG_CONTENT = 4096
};

static void fail(lsv_json_screen *screen, lsv_status status, const char *cause) {
    screen->status = status;
    screen->cause = cause;
}

static void spend(lsv_json_screen *screen, size_t bytes) {
    screen->budget->ran_out = bytes > screen->budget->bytes;
    if (screen->budget->ran_out)
        fail(screen, LSV_ERROR_LIMIT, "reading it would take too much memory (memory_limit)");
    else
        screen->budget->bytes -= bytes;
}

static bool is_one_of(const lsv_json_screen *screen, size_t at, const char *bytes) {
    return at < screen->length && screen->text[at] && strchr(bytes, screen->text[at]);
}

static bool has_at(const lsv_json_screen *screen, size_t at, const char *bytes) {
    return at + strlen(bytes) <= screen->length && !memcmp(screen->text + at, bytes, strlen(bytes));
}

static bool is_surrogate(const lsv_json_screen *screen, size_t at, const char *second_digits) {
    return has_at(screen, at, "\\u") && is_one_of(screen, at + 2, "dD") &&
           is_one_of(screen, at + 3, second_digits);
}

/* Returns how many bytes cannot end the string. */
static size_t pass_escape(lsv_json_screen *screen, size_t at) {
    if (is_surrogate(screen, at, "89abAB") && is_surrogate(screen, at + 6, "cdefCDEF"))
        return 8;
    if (is_surrogate(screen, at, "89abcdefABCDEF"))
        screen->losses |= LSV_JSON_LONE_SURROGATE;
    screen->last_string_has_nul |= has_at(screen, at, "\\u0000");
    return 2;
}

/* Returns whether it is long content. */
static bool pass_string(lsv_json_screen *screen) {
    const char quote = screen->text[screen->at];
    screen->string_at = screen->at;
    size_t at = screen->at + 1;
    screen->last_string_has_nul = false;
    while (at < screen->length && screen->text[at] != quote)
        at += screen->text[at] == '\\' ? pass_escape(screen, at) : 1;
    const size_t length = at - screen->at;
    const bool is_long_content = screen->in_content && length > LONG_CONTENT && at < screen->length;
    spend(screen, STRING_BYTES + (is_long_content ? 0 : BYTES_PER_BYTE * length));
    if (screen->status == LSV_OK)
        screen->at = at < screen->length ? at + 1 : screen->length;
    return is_long_content && screen->status == LSV_OK;
}

static bool is_key_of_content(const lsv_json_screen *screen) {
    static const char *const keys[] = {"\"messages\"", "\"prompt\"", "\"input\"", "\"images\"",
                                       "\"image_data\""};
    bool is_one = false;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        is_one |= has_at(screen, screen->string_at, keys[i]);
    return is_one;
}

static bool is_past_64_bits(const char *integer, size_t length) {
    const char *last = *integer == '-' ? "-9223372036854775808" : "18446744073709551615";
    return length > 20 || (length == 20 && memcmp(integer, last, 20) > 0);
}

/* Returns whether it is an integer that does not fit 64 bits. */
static bool pass_number(lsv_json_screen *screen) {
    const char *number = screen->text + screen->at;
    size_t end = screen->at + 1;
    bool is_integer = true;
    bool is_zero = *number == '0';
    for (; is_one_of(screen, end, "0123456789.eE+-"); end++) {
        is_integer &= screen->text[end] >= '0' && screen->text[end] <= '9';
        is_zero &= screen->text[end] == '0';
    }
    const size_t length = end - screen->at;
    if (is_integer && *number == '0' && !is_zero)
        fail(screen, LSV_ERROR_SYNTAX, "an integer may not start with 0");
    else if (length > 1 && is_one_of(screen, end - 1, "eE+-"))
        fail(screen, LSV_ERROR_SYNTAX, "a number ends too soon");
    else if (!is_integer || length > 18)
        spend(screen, STRING_BYTES + BYTES_PER_BYTE * length);
    if (screen->status == LSV_OK)
        screen->at = end;
    return screen->status == LSV_OK && is_integer && is_past_64_bits(number, length);
}

static void pass_punctuation(lsv_json_screen *screen, char c) {
    const bool closes = c == '}' || c == ']';
    screen->depth += (c == '{' || c == '[') - closes;
    if (c == '{' || c == '[' || c == ',' || c == ':')
        spend(screen, c == '{' ? OBJECT_BYTES : c == '[' ? LIST_BYTES : ENTRY_BYTES);
    if (screen->status != LSV_OK)
        return;
    if (screen->budget->is_request && screen->depth == 1 && (c == ':' || c == ','))
        screen->in_content = c == ':' && is_key_of_content(screen);
    if (c == ':' && screen->last_string_has_nul)
        screen->losses |= LSV_JSON_CUT_KEY;

    if (screen->depth > LSV_MAX_JSON_DEPTH)
        fail(screen, LSV_ERROR_LIMIT, "it is nested more than 64 levels deep");
    else if (closes && screen->last == ',')
        fail(screen, LSV_ERROR_SYNTAX, "JSON allows no comma after the last entry");
    else if (c == '/' || c == '#')
        fail(screen, LSV_ERROR_SYNTAX, "JSON allows no comments");
    else if (c == '`')
        fail(screen, LSV_ERROR_SYNTAX, "remove the Markdown fence");
    else if ((unsigned char)c >= 0x80)
        fail(screen, LSV_ERROR_SYNTAX,
             "only ASCII may stand outside a string: is this a curly quote or a no-break space?");
    else
        screen->at++;
}

lsv_json_pause lsv_json_screen_on(lsv_json_screen *screen) {
    lsv_json_pause pause = LSV_JSON_NO_PAUSE;
    while (screen->at < screen->length && screen->status == LSV_OK && pause == LSV_JSON_NO_PAUSE) {
        const char c = screen->text[screen->at];
        if (c == '"' || c == '\'')
            pause = pass_string(screen) ? LSV_JSON_AFTER_LONG_CONTENT : pause;
        else if (c == '-' || (c >= '0' && c <= '9'))
            pause = pass_number(screen) ? LSV_JSON_AFTER_HUGE_INTEGER : pause;
        else
            pass_punctuation(screen, c);
        if ((unsigned char)c > ' ')
            screen->last = c;
    }
    return pause;
}
