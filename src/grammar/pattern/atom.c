/* Reads what matches one character: a literal, an escape, a class or a dot. Outside triggers it
 * also takes the loose forms that browsers do, unless other dialects read them differently. */
#include "base/utf8.h"
#include "grammar/pattern/char_set.h"
#include "grammar/pattern/pattern.h"
#include "grammar/pattern/pattern_syntax.h"

#include <string.h>

/* In place of a character: the escape stood for several, which have been added to the set. */
#define SEVERAL UINT32_MAX

static bool is_trigger(const lsv_pattern_text *text) {
    return text->reading == LSV_READ_BYTES;
}

static lsv_status read_literal(lsv_pattern_text *text, uint32_t *code) {
    size_t length = 1;
    *code = (uint32_t)lsv_pattern_peek(text, 0);
    if (!is_trigger(text))
        length = lsv_utf8_decode(text->bytes + text->at, text->length - text->at, code);
    if (length == 0)
        return lsv_pattern_malformed(text, "this is not UTF-8");
    text->at += length;
    return LSV_OK;
}

/* ---- Escapes ---- */

/* Reads up to `most` digits from so far ahead, and gives how many there were. */
static size_t peek_digits(const lsv_pattern_text *text, size_t ahead, size_t most, uint32_t base,
                          uint32_t *value) {
    size_t n = 0;
    for (*value = 0; n < most; n++) {
        const int byte = lsv_pattern_peek(text, ahead + n);
        const int lower = byte | 0x20;
        const int digit = lsv_pattern_is_digit(byte) ? byte - '0' : lower - 'a' + 10;
        if ((!lsv_pattern_is_digit(byte) && lower < 'a') || (uint32_t)digit >= base)
            break;
        *value = *value * base + (uint32_t)digit;
    }
    return n;
}

static lsv_status read_code_point(lsv_pattern_text *text, uint32_t *code) {
    if (is_trigger(text))
        return lsv_pattern_unsupported(text, "a code point escape");
    const size_t n = peek_digits(text, 3, 8, 16, code);
    if (n == 0 || lsv_pattern_peek(text, 3 + n) != '}' || *code > LSV_LAST_CODE_POINT)
        return lsv_pattern_malformed(text, "\\u{ takes hex digits up to 10FFFF, and a }");
    text->at += 4 + n;
    return LSV_OK;
}

/* At the backslash of \x or \u. */
static lsv_status read_hex_escape(lsv_pattern_text *text, size_t n_digits, uint32_t *code) {
    if (lsv_pattern_sees(text, "\\u{"))
        return read_code_point(text, code);
    if (peek_digits(text, 2, n_digits, 16, code) < n_digits)
        return lsv_pattern_malformed(text, "\\x takes two hex digits, and \\u four");
    if (is_trigger(text) && n_digits == 4 && *code > 0x7f)
        return lsv_pattern_unsupported(text, "a \\u escape beyond ASCII (write the character)");
    text->at += 2 + n_digits;

    uint32_t low;
    if (*code >> 10 == 0xD800 >> 10 && lsv_pattern_sees(text, "\\u") &&
        peek_digits(text, 2, 4, 16, &low) == 4 && low >> 10 == 0xDC00 >> 10) {
        *code = 0x10000 + ((*code & 0x3FF) << 10 | (low & 0x3FF));
        text->at += 6;
    }
    return LSV_OK;
}

/* At the backslash of \p{name}, or of \pL. */
static lsv_status read_property(lsv_pattern_text *text, lsv_char_set *set) {
    if (is_trigger(text))
        return lsv_pattern_unsupported(text, "a Unicode property");
    if (text->ignore_case)
        return lsv_pattern_unsupported(text, "a Unicode property under the flag i");
    const size_t braces = lsv_pattern_peek(text, 2) == '{';
    size_t length = 1;
    while (braces && lsv_pattern_peek(text, 3 + length) >= 0 &&
           lsv_pattern_peek(text, 3 + length) != '}')
        length++;
    if (lsv_pattern_peek(text, 1 + length + 2 * braces) < 0)
        return lsv_pattern_malformed(text, "\\p takes a name in braces");
    const lsv_status status = lsv_char_set_add_property(set, text->bytes + text->at + 2 + braces,
                                                        length, lsv_pattern_peek(text, 1) == 'P');
    if (status == LSV_ERROR_UNSUPPORTED)
        return lsv_pattern_unsupported(text, "this Unicode property");
    text->at += 2 + length + 2 * braces;
    return status;
}

static lsv_status refuse_escape(const lsv_pattern_text *text, int letter) {
    if (letter == '0')
        return lsv_pattern_unsupported(text, "an octal escape");
    if (lsv_pattern_is_digit(letter) || letter == 'k')
        return lsv_pattern_unsupported(text, "a backreference");
    char feature[] = "the escape \\?";
    feature[sizeof feature - 2] = (char)letter;
    return lsv_pattern_unsupported(text, feature);
}

/* Outside a class, \b is a word boundary and never gets here. */
static lsv_status read_control(lsv_pattern_text *text, int letter, uint32_t *code) {
    static const char letters[] = "btnvfr";
    const int next = lsv_pattern_peek(text, 2);
    if (strchr(letters, letter)) {
        *code = '\b' + (uint32_t)(strchr(letters, letter) - letters);
    } else if (letter == '0' && !(is_trigger(text) && lsv_pattern_is_digit(next))) {
        text->at += peek_digits(text, 2, 2, 8, code);
    } else if (letter == 'c' && !is_trigger(text) && (next | 0x20) >= 'a' && (next | 0x20) <= 'z') {
        *code = (uint32_t)next & 0x1f;
        text->at++;
    } else {
        return refuse_escape(text, letter);
    }
    text->at += 2;
    return LSV_OK;
}

static lsv_status read_escape(lsv_pattern_text *text, lsv_char_set *set, uint32_t *code) {
    const int letter = lsv_pattern_peek(text, 1);
    *code = SEVERAL;
    if (letter < 0)
        return lsv_pattern_malformed(text, "the pattern ends in a backslash");
    if (letter == 'x' || letter == 'u')
        return read_hex_escape(text, letter == 'x' ? 2 : 4, code);
    if (letter == 'p' || letter == 'P')
        return read_property(text, set);
    if (!lsv_pattern_is_word_byte(letter) || letter == '_') {
        text->at++;
        return read_literal(text, code);
    }
    if (!strchr("dDsSwW", letter))
        return read_control(text, letter, code);
    text->at += 2;
    return lsv_char_set_add_shorthand(set, letter);
}

static lsv_status read_character(lsv_pattern_text *text, lsv_char_set *set, uint32_t *code) {
    const lsv_pattern_text start = *text;
    LSV_TRY(lsv_pattern_peek(text, 0) == '\\' ? read_escape(text, set, code)
                                              : read_literal(text, code));
    if (text->ignore_case && *code > 0x7f && *code != SEVERAL)
        return lsv_pattern_unsupported(&start, "a non-ASCII character under the flag i");
    return LSV_OK;
}

/* ---- Classes ---- */

static bool sees_posix_class(const lsv_pattern_text *text) {
    if (!lsv_pattern_sees(text, "[:"))
        return false;
    size_t end = 2;
    while (lsv_pattern_is_word_byte(lsv_pattern_peek(text, end)))
        end++;
    return end > 2 && (is_trigger(text) || lsv_pattern_peek(text, end) == ':');
}

static lsv_status read_class_member(lsv_pattern_text *text, lsv_char_set *set, uint32_t *code) {
    if (sees_posix_class(text))
        return lsv_pattern_unsupported(text, "a POSIX class");
    /* A trigger's class matches one byte, so it would take each byte of such a character alone. */
    if (is_trigger(text) && lsv_pattern_peek(text, lsv_pattern_peek(text, 0) == '\\') > 0x7f)
        return lsv_pattern_unsupported(text, "a non-ASCII character in a class (use a|b)");
    return read_character(text, set, code);
}

static lsv_status add_character(lsv_char_set *set, uint32_t code) {
    return code == SEVERAL ? LSV_OK : lsv_char_set_add(set, code, code + 1);
}

static lsv_status read_class_item(lsv_pattern_text *text, lsv_char_set *set) {
    const lsv_pattern_text item = *text;
    uint32_t low = 0;
    uint32_t high = 0;
    LSV_TRY(read_class_member(text, set, &low));
    if (lsv_pattern_peek(text, 0) != '-' || lsv_pattern_peek(text, 1) == ']' ||
        lsv_pattern_peek(text, 1) < 0)
        return add_character(set, low);
    text->at++;
    LSV_TRY(read_class_member(text, set, &high));
    if (low <= high && high != SEVERAL)
        return lsv_char_set_add(set, low, high + 1);
    if (is_trigger(text) || (low != SEVERAL && high != SEVERAL))
        return lsv_pattern_malformed(&item, "a range must go up from one character to another");
    /* As in [\w-.], the hyphen stands for itself. */
    LSV_TRY(add_character(set, '-'));
    return add_character(set, low == SEVERAL ? high : low);
}

/* Most dialects take a class's first ] as a member. In ECMAScript's strict syntax it ends the
 * class, and so a second ] is an error, which settles what was meant. */
static bool starts_with_bracket(const lsv_pattern_text *text) {
    if (is_trigger(text) || lsv_pattern_peek(text, 0) != ']')
        return false;
    for (size_t i = 1;; i++) {
        const int byte = lsv_pattern_peek(text, i);
        if (byte < 0 || byte == ']' || byte == '[')
            return byte == ']';
        i += byte == '\\';
    }
}

static lsv_status read_class(lsv_pattern_text *text, lsv_char_set *set, bool *negated) {
    const lsv_pattern_text opening = *text;
    text->at++;
    *negated = lsv_pattern_takes(text, "^");
    if (*negated)
        set->reading = lsv_reading_negated(set->reading);
    if (starts_with_bracket(text))
        LSV_TRY(read_class_item(text, set));
    while (!lsv_pattern_takes(text, "]")) {
        if (lsv_pattern_peek(text, 0) < 0)
            return lsv_pattern_malformed(&opening, "this [ is never closed");
        LSV_TRY(read_class_item(text, set));
    }
    return LSV_OK;
}

/* All the bytes of a character are one atom, so that a quantifier repeats the whole of it. */
static void finish_bytes(lsv_pattern_text *text, uint32_t byte, lsv_tree_node *node) {
    node->kind = LSV_TREE_BYTES;
    node->byte = (uint8_t)byte;
    node->first = (uint32_t)text->at;
    while ((lsv_pattern_peek(text, 0) & 0xc0) == 0x80)
        text->at++;
    node->n = (uint32_t)text->at - node->first;
}

lsv_status lsv_pattern_read_atom(lsv_pattern_text *text, lsv_ranges *ranges, lsv_tree_node *node) {
    lsv_char_set set = {text->arena, ranges, ranges->n, text->reading, 0};
    uint32_t code = SEVERAL;
    bool negated = false;
    if (lsv_pattern_peek(text, 0) == '[')
        LSV_TRY(read_class(text, &set, &negated));
    else if (!lsv_pattern_takes(text, "."))
        LSV_TRY(read_character(text, &set, &code));
    else if (text->dot_all)
        negated = true;
    else
        LSV_TRY(lsv_char_set_add_shorthand(&set, '.'));

    if (is_trigger(text) && code != SEVERAL) {
        finish_bytes(text, code, node);
        return LSV_OK;
    }
    LSV_TRY(add_character(&set, code));
    if (text->ignore_case)
        LSV_TRY(lsv_char_set_ignore_case(&set));
    LSV_TRY(lsv_char_set_finish(&set, negated));
    node->kind = LSV_TREE_SET;
    node->first = set.first;
    node->n = ranges->n - set.first;
    return LSV_OK;
}
