#include "grammar/pattern/pattern_syntax.h"

#include "grammar/pattern/pattern.h"

#include <inttypes.h>
#include <string.h>

/* Counted in characters, from 1. */
static size_t column_of(const lsv_pattern_text *text) {
    size_t column = 1;
    for (size_t i = 0; i < text->at; i++)
        column += (text->bytes[i] & 0xc0) != 0x80;
    return column;
}

lsv_status lsv_pattern_malformed(const lsv_pattern_text *text, const char *cause) {
    return LSV_FAIL(text->arena->cost->error, LSV_ERROR_SYNTAX, "column %zu: %s", column_of(text),
                    cause);
}

lsv_status lsv_pattern_unsupported(const lsv_pattern_text *text, const char *feature) {
    return LSV_FAIL(text->arena->cost->error, LSV_ERROR_UNSUPPORTED,
                    "column %zu: %s is not supported", column_of(text), feature);
}

bool lsv_pattern_takes(lsv_pattern_text *text, const char *word) {
    if (!lsv_pattern_sees(text, word))
        return false;
    text->at += strlen(word);
    return true;
}

/* ---- Quantifiers ---- */

/* Any other brace stands for itself. "{," is a quantifier in some dialects, so it is refused. So
 * is, in a trigger, a count that is not closed. */
static bool sees_braces(const lsv_pattern_text *text) {
    size_t n = 1;
    int n_commas = 0;
    for (; lsv_pattern_is_digit(lsv_pattern_peek(text, n)) || lsv_pattern_peek(text, n) == ','; n++)
        n_commas += lsv_pattern_peek(text, n) == ',';
    if (text->reading == LSV_READ_BYTES)
        return n > 1;
    return n > 1 && n_commas < 2 && lsv_pattern_peek(text, n) == '}';
}

bool lsv_pattern_sees_quantifier(const lsv_pattern_text *text) {
    const int byte = lsv_pattern_peek(text, 0);
    return byte == '{' ? sees_braces(text) : byte == '*' || byte == '+' || byte == '?';
}

/* LSV_ENDLESS if there is no digit. */
static lsv_status read_count(lsv_pattern_text *text, uint32_t *count) {
    const uint32_t most = text->reading == LSV_READ_BYTES ? LSV_MAX_PATTERN_STEPS : LSV_ENDLESS - 1;
    *count = LSV_ENDLESS;
    for (uint64_t value = 0; lsv_pattern_is_digit(lsv_pattern_peek(text, 0)); text->at++) {
        value = value * 10 + (uint64_t)(lsv_pattern_peek(text, 0) - '0');
        if (value > most)
            return LSV_FAIL(text->arena->cost->error, LSV_ERROR_LIMIT,
                            "column %zu: a count is above %" PRIu32, column_of(text), most);
        *count = (uint32_t)value;
    }
    return LSV_OK;
}

static lsv_status read_braces(lsv_pattern_text *text, lsv_tree_node *node) {
    const lsv_pattern_text opening = *text;
    text->at++;
    LSV_TRY(read_count(text, &node->min));
    node->max = node->min;
    if (lsv_pattern_takes(text, ","))
        LSV_TRY(read_count(text, &node->max));
    if (node->min == LSV_ENDLESS || !lsv_pattern_takes(text, "}"))
        return lsv_pattern_malformed(&opening, "expected {n}, {n,} or {n,m}; a brace is \\{");
    if (node->max < node->min)
        return lsv_pattern_malformed(&opening, "the maximum is below the minimum");
    return LSV_OK;
}

lsv_status lsv_pattern_read_quantifier(lsv_pattern_text *text, lsv_tree_node *node) {
    const int byte = lsv_pattern_peek(text, 0);
    lsv_tree_node repeated = *node;
    repeated.quantified = true;
    repeated.min = byte == '+';
    repeated.max = byte == '?' ? 1 : LSV_ENDLESS;
    if (byte == '{')
        LSV_TRY(read_braces(text, &repeated));
    else
        text->at++;
    repeated.lazy = lsv_pattern_takes(text, "?");
    if (lsv_pattern_peek(text, 0) == '+')
        return lsv_pattern_unsupported(text, "a possessive quantifier");
    *node = repeated;
    return LSV_OK;
}
