#include "grammar/pattern/pattern_syntax.h"

#include "base/mask.h"

#include <string.h>

/* Counted in characters, from 1. */
static size_t column_of(const lsv_pattern_text *text) {
    size_t column = 1;
    for (size_t i = 0; i < text->at; i++)
        column += (text->bytes[i] & 0xc0) != 0x80;
    return column;
}

lsv_status lsv_pattern_malformed(const lsv_pattern_text *text, const char *cause) {
    return LSV_FAIL(text->error, LSV_ERROR_SYNTAX, "column %zu: %s", column_of(text), cause);
}

lsv_status lsv_pattern_unsupported(const lsv_pattern_text *text, const char *feature) {
    return LSV_FAIL(text->error, LSV_ERROR_UNSUPPORTED, "column %zu: %s is not supported",
                    column_of(text), feature);
}

static int peek_at(const lsv_pattern_text *text, size_t ahead) {
    return ahead < text->length - text->at ? (unsigned char)text->bytes[text->at + ahead] : -1;
}

int lsv_pattern_peek(const lsv_pattern_text *text) {
    return peek_at(text, 0);
}

bool lsv_pattern_sees(const lsv_pattern_text *text, const char *word) {
    const size_t length = strlen(word);
    return length <= text->length - text->at && memcmp(text->bytes + text->at, word, length) == 0;
}

bool lsv_pattern_takes(lsv_pattern_text *text, const char *word) {
    if (!lsv_pattern_sees(text, word))
        return false;
    text->at += strlen(word);
    return true;
}

static bool is_digit(int byte) {
    return byte >= '0' && byte <= '9';
}

/* ---- Escapes ---- */

static bool is_in_shorthand(int letter, int byte) {
    if (letter == 'd')
        return is_digit(byte);
    if (letter == 's')
        return byte == ' ' || (byte >= '\t' && byte <= '\r');
    return lsv_pattern_is_word_byte(byte);
}

/* A capital letter is the complement. */
static void fill_shorthand(int letter, lsv_pattern_atom *atom) {
    const int lower = letter | 0x20;
    for (int byte = 0; byte < 256; byte++)
        if (is_in_shorthand(lower, byte) == (letter == lower))
            lsv_mask_add(atom->set.words, byte);
}

/* At the backslash of \x or \u. */
static lsv_status read_hex_escape(lsv_pattern_text *text, size_t n_digits, int *byte) {
    if (lsv_pattern_sees(text, "\\u{"))
        return lsv_pattern_unsupported(text, "a code point escape");
    int value = 0;
    for (size_t i = 0; i < n_digits; i++) {
        const int digit = peek_at(text, 2 + i);
        const int lower = digit | 0x20;
        if (!is_digit(digit) && (lower < 'a' || lower > 'f'))
            return lsv_pattern_malformed(text, "\\x takes two hex digits, and \\u four");
        value = value * 16 + (is_digit(digit) ? digit - '0' : lower - 'a' + 10);
    }
    if (n_digits == 4 && value > 0x7f)
        return lsv_pattern_unsupported(text, "a \\u escape beyond ASCII (write the character)");
    text->at += 2 + n_digits;
    *byte = value;
    return LSV_OK;
}

static lsv_status refuse_escape(const lsv_pattern_text *text, int letter) {
    if (letter == '0')
        return lsv_pattern_unsupported(text, "an octal escape");
    if (is_digit(letter) || letter == 'k')
        return lsv_pattern_unsupported(text, "a backreference");
    if (letter == 'p' || letter == 'P')
        return lsv_pattern_unsupported(text, "a Unicode property");
    char feature[] = "the escape \\?";
    feature[sizeof feature - 2] = (char)letter;
    return lsv_pattern_unsupported(text, feature);
}

/* Outside a class, \b is a word boundary and never gets here. */
static lsv_status read_escape(lsv_pattern_text *text, lsv_pattern_atom *atom) {
    static const char letters[] = "btnvfr";
    const int letter = peek_at(text, 1);
    if (letter < 0)
        return lsv_pattern_malformed(text, "the pattern ends in a backslash");
    if (letter == 'x' || letter == 'u')
        return read_hex_escape(text, letter == 'x' ? 2 : 4, &atom->byte);

    if (!lsv_pattern_is_word_byte(letter) || letter == '_')
        atom->byte = letter;
    else if (strchr("dDsSwW", letter))
        fill_shorthand(letter, atom);
    else if (strchr(letters, letter))
        atom->byte = '\b' + (int)(strchr(letters, letter) - letters);
    else if (letter == '0' && !is_digit(peek_at(text, 2)))
        atom->byte = 0;
    else
        return refuse_escape(text, letter);
    text->at += 2;
    return LSV_OK;
}

static lsv_status read_byte_or_escape(lsv_pattern_text *text, lsv_pattern_atom *atom) {
    *atom = (lsv_pattern_atom){.byte = -1};
    if (lsv_pattern_peek(text) == '\\')
        return read_escape(text, atom);
    atom->byte = lsv_pattern_peek(text);
    text->at++;
    return LSV_OK;
}

/* ---- Classes ---- */

static lsv_status read_class_member(lsv_pattern_text *text, lsv_pattern_atom *member) {
    if (lsv_pattern_sees(text, "[:") && lsv_pattern_is_word_byte(peek_at(text, 2)))
        return lsv_pattern_unsupported(text, "a POSIX class");
    /* A class matches one byte, so it would take each byte of such a character alone. */
    if (peek_at(text, lsv_pattern_peek(text) == '\\') > 0x7f)
        return lsv_pattern_unsupported(text, "a non-ASCII character in a class (use a|b)");
    return read_byte_or_escape(text, member);
}

static lsv_status read_class_item(lsv_pattern_text *text, lsv_byte_set *set) {
    const lsv_pattern_text item = *text;
    lsv_pattern_atom low = {0};
    LSV_TRY(read_class_member(text, &low));
    lsv_pattern_atom high = low;
    if (lsv_pattern_peek(text) == '-' && peek_at(text, 1) != ']' && peek_at(text, 1) >= 0) {
        text->at++;
        LSV_TRY(read_class_member(text, &high));
        if (low.byte < 0 || high.byte < low.byte)
            return lsv_pattern_malformed(&item, "a range must go up from one character to another");
    }
    for (int byte = low.byte; byte >= 0 && byte <= high.byte; byte++)
        lsv_mask_add(set->words, byte);
    for (int i = 0; i < 8; i++)
        set->words[i] |= low.set.words[i];
    return LSV_OK;
}

static lsv_status read_class(lsv_pattern_text *text, lsv_byte_set *set) {
    const lsv_pattern_text opening = *text;
    text->at++;
    const bool negated = lsv_pattern_takes(text, "^");
    while (!lsv_pattern_takes(text, "]")) {
        if (lsv_pattern_peek(text) < 0)
            return lsv_pattern_malformed(&opening, "this [ is never closed");
        LSV_TRY(read_class_item(text, set));
    }
    for (int i = 0; negated && i < 8; i++)
        set->words[i] = ~set->words[i];
    return LSV_OK;
}

lsv_status lsv_pattern_read_atom(lsv_pattern_text *text, lsv_pattern_atom *atom) {
    *atom = (lsv_pattern_atom){.byte = -1};
    if (lsv_pattern_peek(text) == '[')
        return read_class(text, &atom->set);
    if (!lsv_pattern_takes(text, "."))
        return read_byte_or_escape(text, atom);
    memset(&atom->set, 0xff, sizeof atom->set);
    lsv_mask_remove(atom->set.words, '\n');
    lsv_mask_remove(atom->set.words, '\r');
    return LSV_OK;
}

/* ---- Quantifiers ---- */

/* Any other brace stands for itself. "{," is a quantifier in some dialects, so it is refused. */
bool lsv_pattern_sees_quantifier(const lsv_pattern_text *text) {
    const int byte = lsv_pattern_peek(text);
    if (byte == '{')
        return is_digit(peek_at(text, 1)) || peek_at(text, 1) == ',';
    return byte == '*' || byte == '+' || byte == '?';
}

/* -1 if there is no digit. */
static lsv_status read_count(lsv_pattern_text *text, int32_t *count) {
    for (*count = -1; is_digit(lsv_pattern_peek(text)); text->at++) {
        *count = (*count < 0 ? 0 : *count * 10) + (lsv_pattern_peek(text) - '0');
        if (*count > LSV_MAX_PATTERN_STEPS)
            return LSV_FAIL(text->error, LSV_ERROR_LIMIT, "column %zu: a count is above %d",
                            column_of(text), LSV_MAX_PATTERN_STEPS);
    }
    return LSV_OK;
}

static lsv_status read_braces(lsv_pattern_text *text, lsv_quantifier *quantifier) {
    const lsv_pattern_text opening = *text;
    text->at++;
    LSV_TRY(read_count(text, &quantifier->min));
    quantifier->max = quantifier->min;
    if (lsv_pattern_takes(text, ","))
        LSV_TRY(read_count(text, &quantifier->max));
    if (quantifier->min < 0 || !lsv_pattern_takes(text, "}"))
        return lsv_pattern_malformed(&opening, "expected {n}, {n,} or {n,m}; a brace is \\{");
    if (quantifier->max >= 0 && quantifier->max < quantifier->min)
        return lsv_pattern_malformed(&opening, "the maximum is below the minimum");
    return LSV_OK;
}

lsv_status lsv_pattern_read_quantifier(lsv_pattern_text *text, lsv_quantifier *quantifier) {
    const int byte = lsv_pattern_peek(text);
    *quantifier = (lsv_quantifier){.min = byte == '+', .max = byte == '?' ? 1 : -1};
    if (byte == '{')
        LSV_TRY(read_braces(text, quantifier));
    else
        text->at++;
    quantifier->lazy = lsv_pattern_takes(text, "?");
    if (lsv_pattern_peek(text) == '+')
        return lsv_pattern_unsupported(text, "a possessive quantifier");
    return LSV_OK;
}
