/* The input is an expression, a NUL, and then texts, one on a line. Each line of the expression is
 * a letter for its kind, and what that needs. Operators take the last two. */
#include "fuzz.h"

#include "grammar/pattern/fixture.h"

enum {
    MOST_LINES = 6,
    MOST_STRINGS = 4
};

static lsv_status take_strings(owner *o, input line, lsv_expression *out) {
    const lsv_strings_use use = (lsv_strings_use)(take_byte(&line) % 4);
    lsv_span strings[MOST_STRINGS];
    size_t n = 0;
    while (line.left > 0 && n < MOST_STRINGS) {
        const input string = take_until(&line, ',');
        strings[n++] = (lsv_span){(const char *)string.data, string.left};
    }
    return lsv_languages_strings(o->all, use, strings, n, out);
}

/* A small count, or one near the greatest. */
static uint32_t take_count(input *line) {
    const uint8_t byte = take_byte(line);
    return byte < 128 ? byte % 48U : UINT32_MAX - (255U - byte);
}

static lsv_status take_leaf(owner *o, uint8_t kind, input line, lsv_expression *out) {
    if (kind == 'i')
        return take_strings(o, line, out);
    if (kind == 'l') {
        const uint32_t min = take_count(&line);
        return lsv_languages_length(o->all, min, take_count(&line), out);
    }
    char *copy = exact_copy(line);
    const lsv_span text = {copy, line.left};
    const lsv_status status =
        kind == 'f' ? lsv_languages_format(o->all, text, out)
        : kind >= '0' && kind <= '0' + LSV_NUMBER_MULTIPLE_OF
            ? lsv_languages_number(o->all, (lsv_number_test)(kind - '0'), text, out)
            : lsv_languages_pattern(o->all, text, kind == 'm', out);
    free(copy);
    return status;
}

static lsv_status take_expression(owner *o, input lines, lsv_expression *out) {
    lsv_expression stack[MOST_LINES];
    size_t n = 0;
    for (int i = 0; i < MOST_LINES && (i == 0 || lines.left > 0); i++) {
        input line = take_until(&lines, '\n');
        const uint8_t kind = take_byte(&line);
        if (kind == '!' && n > 0) {
            LSV_TRY(lsv_languages_not(o->all, stack[n - 1], &stack[n - 1]));
        } else if ((kind == '&' || kind == '|') && n > 1) {
            n--;
            LSV_TRY((kind == '&' ? lsv_languages_and : lsv_languages_or)(o->all, stack[n - 1],
                                                                         stack[n], &stack[n - 1]));
        } else {
            LSV_TRY(take_leaf(o, kind, line, &stack[n++]));
        }
    }
    *out = stack[n - 1];
    return LSV_OK;
}

/* Both encodings take the same texts, and the complement takes none of them. */
static void check_text(rng *r, const lsv_language *language, const lsv_language *complement,
                       input line) {
    lsv_cursor plain = lsv_language_start(language);
    lsv_cursor json = plain;
    char text[4 * 64 + 1] = "";
    char *end = text;
    for (int i = 0; i < 64 && line.left > 0; i++) {
        const uint8_t byte = take_byte(&line);
        const uint32_t code = byte < 0xF0 ? byte + (byte == 0) : 0x1F600U + byte;
        char spelt[16];
        const char *character = end;
        end = spell_character(r, LSV_ENCODING_UTF8, code, end);
        spell_character(r, LSV_ENCODING_JSON, code, spelt);
        const bool is_taken = follow_text(language, LSV_ENCODING_UTF8, &plain, character);
        REQUIRE(follow_text(language, LSV_ENCODING_JSON, &json, spelt) == is_taken);
        if (!is_taken)
            return;
        REQUIRE(plain.place == json.place && plain.count == json.count);
        REQUIRE(
            !(complement && lsv_language_accepts(language, plain) && has_text(complement, text)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    rng r = {size};
    owner o = {0};
    lsv_expression expression;
    const lsv_language *language = NULL;
    const lsv_language *complement = NULL;
    open_owner(&o);
    lsv_status status = take_expression(&o, take_until(&in, '\0'), &expression);
    if (status == LSV_OK)
        status = lsv_languages_build(o.all, expression, &language);
    REQUIRE(status == LSV_OK || (status != LSV_ERROR_MEMORY && o.error.text[0]));
    if (status == LSV_OK && !lsv_language_is_empty(language)) {
        check_cursors(&r, language, size % 2 ? LSV_ENCODING_JSON : LSV_ENCODING_UTF8, 100);
        if (lsv_languages_not(o.all, expression, &expression) != LSV_OK ||
            lsv_languages_build(o.all, expression, &complement) != LSV_OK)
            complement = NULL;
        while (in.left > 0)
            check_text(&r, language, complement, take_until(&in, '\n'));
    }
    REQUIRE(o.allocator.peak_bytes < 49 << 20);
    close_owner(&o);
    return 0;
}
