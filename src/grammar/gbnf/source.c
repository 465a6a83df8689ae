#include "grammar/gbnf/source.h"

#include "base/utf8.h"
#include "grammar/parser/program.h"

#include <string.h>

lsv_status lsv_source_open(lsv_source *source, const char *text, size_t length, lsv_error *error) {
    if (!text && length > 0)
        return LSV_FAIL_NULL(error, "the grammar's text");
    if (length > LSV_MAX_SOURCE)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the grammar has %zu bytes; the limit is %d",
                        length, LSV_MAX_SOURCE);
    *source = (lsv_source){text ? text : "", (uint32_t)length, 0, error};
    if (lsv_source_take(source, "\xEF\xBB\xBF"))
        *source = (lsv_source){source->text + source->at, source->length - source->at, 0, error};
    const char *nul = memchr(source->text, '\0', source->length);
    if (nul)
        return LSV_FAIL_AT(source, (uint32_t)(nul - source->text), LSV_ERROR_SYNTAX,
                           "the grammar holds a NUL byte: it must be UTF-8 text, not UTF-16, and "
                           "its length must leave out a final NUL");
    return LSV_OK;
}

void lsv_source_locate(const lsv_source *source, uint32_t at) {
    if (!source->error)
        return;
    unsigned line = 1;
    unsigned column = 1;
    for (lsv_source before = {source->text, at, 0, NULL}; before.at < at;) {
        if (lsv_source_take(&before, "\r\n") || lsv_source_take(&before, "\n") ||
            lsv_source_take(&before, "\r")) {
            line++;
            column = 1;
        } else if (!lsv_utf8_continues((unsigned char)before.text[before.at++])) {
            column++;
        }
    }
    lsv_error_write(source->error, "line %u, column %u: %s", line, column, source->error->text);
}

lsv_status lsv_source_blame(const lsv_source *source, uint32_t at, lsv_status status) {
    if (status != LSV_OK && status != LSV_ERROR_MEMORY)
        lsv_source_locate(source, at);
    return status;
}

lsv_status lsv_source_expected(const lsv_source *source, const char *wanted) {
    const uint32_t at = source->at;
    const int c = lsv_source_peek(source, 0);
    if (lsv_ends_line(c))
        return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX, "expected %s, but the %s ends", wanted,
                           c == LSV_END_OF_SOURCE ? "grammar" : "line");
    uint32_t code;
    if (lsv_utf8_decode(source->text + at, source->length - at, &code) > 1)
        return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX,
                           "expected %s, but found U+%04X, which is not ASCII", wanted,
                           (unsigned)code);
    return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX, "expected %s, but found %s", wanted,
                       lsv_show_text(source->text + at, 1).text);
}

bool lsv_source_take(lsv_source *source, const char *word) {
    uint32_t n = 0;
    for (; word[n]; n++)
        if (lsv_source_peek(source, n) != (unsigned char)word[n])
            return false;
    source->at += n;
    return true;
}

void lsv_source_skip(lsv_source *source, bool line_breaks_too) {
    for (bool in_comment = false; source->at < source->length; source->at++) {
        const int c = lsv_source_peek(source, 0);
        in_comment = !lsv_ends_line(c) && (in_comment || c == '#');
        if (!(in_comment || c == ' ' || c == '\t' || (line_breaks_too && lsv_ends_line(c))))
            return;
    }
}

bool lsv_source_take_next(lsv_source *source, const char *word) {
    lsv_source_skip(source, true);
    return lsv_source_take(source, word);
}

static bool is_digit(int c) {
    return c >= '0' && c <= '9';
}

static bool is_in_name(int c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '-' || c == '_';
}

uint32_t lsv_source_name(lsv_source *source) {
    const uint32_t start = source->at;
    while (is_in_name(lsv_source_peek(source, 0)))
        source->at++;
    return source->at - start;
}

bool lsv_source_number(lsv_source *source, uint64_t *number) {
    if (!is_digit(lsv_source_peek(source, 0)))
        return false;
    for (*number = 0; is_digit(lsv_source_peek(source, 0)); source->at++) {
        const uint64_t grown = *number * 10 + (uint64_t)lsv_source_peek(source, 0) - '0';
        *number = grown <= UINT32_MAX ? grown : UINT32_MAX + UINT64_C(1);
    }
    return true;
}

lsv_status lsv_source_counts(lsv_source *source, const char *closing, bool line_breaks_too,
                             uint32_t *min, uint32_t *max) {
    const bool in_braces = *closing == '}';
    const uint32_t at = source->at++;
    uint64_t low;
    lsv_source_skip(source, line_breaks_too);
    if (!lsv_source_number(source, &low))
        return lsv_source_expected(source, in_braces ? "a count, as in {2}, {2,} or {0,5}"
                                                     : "a count, as in (2), (2,) or (0,5)");
    uint64_t high = low;
    lsv_source_skip(source, line_breaks_too);
    if (lsv_source_take(source, ",")) {
        lsv_source_skip(source, line_breaks_too);
        if (!lsv_source_number(source, &high))
            high = LSV_UNBOUNDED;
        lsv_source_skip(source, line_breaks_too);
    }
    if (!lsv_source_take(source, closing))
        return lsv_source_expected(source, in_braces ? "} after the counts" : ") after the counts");
    if (low > UINT32_MAX || high > UINT32_MAX)
        return LSV_FAIL_AT(
            source, at, LSV_ERROR_LIMIT,
            "a count passes the limit of 4294967295; for no maximum, leave it out, as in {1,}");
    *min = (uint32_t)low;
    *max = (uint32_t)high;
    if (high < low)
        return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX, "the maximum %u is below the minimum %u",
                           (unsigned)high, (unsigned)low);
    return LSV_OK;
}

lsv_status lsv_source_repetition(lsv_source *source, bool line_breaks_too, uint32_t *min,
                                 uint32_t *max) {
    const int c = lsv_source_peek(source, 0);
    if (c == '{')
        return lsv_source_counts(source, "}", line_breaks_too, min, max);
    source->at++;
    *min = c == '+' ? 1 : 0;
    *max = c == '?' ? 1 : LSV_UNBOUNDED;
    return LSV_OK;
}

static lsv_status read_hex(lsv_source *source, int n_digits, uint32_t *code) {
    *code = 0;
    for (int i = 0; i < n_digits; i++, source->at++) {
        const int c = lsv_source_peek(source, 0);
        const int letter = c | 0x20;
        if (!is_digit(c) && (letter < 'a' || letter > 'f'))
            return lsv_source_expected(source, "a hex digit (\\x takes 2, \\u 4 and \\U 8)");
        *code = *code << 4 | (uint32_t)(is_digit(c) ? c - '0' : letter - 'a' + 10);
    }
    return LSV_OK;
}

static lsv_status read_escape(lsv_source *source, uint32_t *code) {
    static const char letters[] = "trn\\\"[]-";
    static const char meanings[] = "\t\r\n\\\"[]-";
    if (lsv_source_take(source, "x"))
        return read_hex(source, 2, code);
    if (lsv_source_take(source, "u"))
        return read_hex(source, 4, code);
    if (lsv_source_take(source, "U"))
        return read_hex(source, 8, code);
    const char *letter = memchr(letters, lsv_source_peek(source, 0), sizeof letters - 1);
    if (!letter)
        return lsv_source_expected(source, "an escape (one of x u U t r n \\ \" [ ] -)");
    source->at++;
    *code = (uint32_t)meanings[letter - letters];
    return LSV_OK;
}

lsv_status lsv_source_character(lsv_source *source, uint32_t *code) {
    if (lsv_source_take(source, "\\"))
        return read_escape(source, code);
    /* So that a file means the same with either line ending. */
    if (lsv_source_take(source, "\r\n")) {
        *code = '\n';
        return LSV_OK;
    }
    const size_t n = lsv_utf8_decode(source->text + source->at, source->length - source->at, code);
    if (n == 0)
        return LSV_FAIL_AT(source, source->at, LSV_ERROR_SYNTAX,
                           "byte 0x%02X is not valid UTF-8: save the grammar as UTF-8",
                           (unsigned)lsv_source_peek(source, 0));
    source->at += (uint32_t)n;
    return LSV_OK;
}

lsv_status lsv_source_in_literal(lsv_source *source, uint32_t opened_at, uint32_t *code) {
    const uint32_t at = source->at;
    if (at == source->length)
        return LSV_FAIL_AT(source, opened_at, LSV_ERROR_SYNTAX,
                           "this literal has no closing quote");
    LSV_TRY(lsv_source_character(source, code));
    if (!lsv_is_character(*code))
        return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX,
                           "U+%04X is not a character; one past U+FFFF is written as a single "
                           "escape, from \\U00010000 to \\U0010FFFF",
                           (unsigned)*code);
    return LSV_OK;
}
