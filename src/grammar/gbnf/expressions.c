/* The expressions inside @text( ) and @string( ). */
#include "grammar/gbnf/forms.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <string.h>

typedef struct expression_reader {
    lsv_source *source;
    lsv_languages *all;
    const lsv_allocator *allocator;
    uint32_t depth;
    char *bytes; /* the literals of one atom, end to end */
    size_t n_bytes;
    size_t byte_capacity;
    lsv_span *spans;
    size_t n_spans;
    size_t span_capacity;
} expression_reader;

typedef enum atom_kind {
    ATOM_STRINGS,
    ATOM_PATTERN,
    ATOM_FORMAT,
    ATOM_LENGTH,
    ATOM_NUMBER
} atom_kind;

typedef struct atom {
    char name[12];
    atom_kind kind;
    int variant;
} atom;

static const atom atoms[] = {
    {"is", ATOM_STRINGS, LSV_STRINGS_EQUAL},
    {"contains", ATOM_STRINGS, LSV_STRINGS_CONTAIN},
    {"ends", ATOM_STRINGS, LSV_STRINGS_END},
    {"until", ATOM_STRINGS, LSV_STRINGS_UNTIL},
    {"match", ATOM_PATTERN, true},
    {"search", ATOM_PATTERN, false},
    {"format", ATOM_FORMAT, 0},
    {"length", ATOM_LENGTH, 0},
    {"minimum", ATOM_NUMBER, LSV_NUMBER_AT_LEAST},
    {"above", ATOM_NUMBER, LSV_NUMBER_ABOVE},
    {"maximum", ATOM_NUMBER, LSV_NUMBER_AT_MOST},
    {"below", ATOM_NUMBER, LSV_NUMBER_BELOW},
    {"multiple", ATOM_NUMBER, LSV_NUMBER_MULTIPLE_OF},
};

/* ---- Arguments ---- */

static lsv_status read_string(expression_reader *r) {
    lsv_source *source = r->source;
    const size_t first = r->n_bytes;
    if (!lsv_source_take_next(source, "\""))
        return lsv_source_expected(source, "a \"literal\"");
    for (const uint32_t opened_at = source->at - 1; !lsv_source_take(source, "\"");) {
        uint32_t code;
        LSV_TRY(lsv_source_in_literal(source, opened_at, &code));
        if (!LSV_GROW(r->allocator, r->bytes, r->byte_capacity, r->n_bytes, r->n_bytes + 256))
            return LSV_FAIL_MEMORY(source->error);
        for (size_t following = lsv_utf8_length(code); following-- > 0;)
            r->bytes[r->n_bytes++] = (char)lsv_byte_of_character(code, following);
    }
    if (!LSV_GROW(r->allocator, r->spans, r->span_capacity, r->n_spans, r->n_spans + 16))
        return LSV_FAIL_MEMORY(source->error);
    r->spans[r->n_spans++].length = r->n_bytes - first;
    return LSV_OK;
}

static lsv_status read_strings(expression_reader *r, bool many) {
    r->n_bytes = 0;
    r->n_spans = 0;
    lsv_source_skip(r->source, true);
    if (many && lsv_source_peek(r->source, 0) == ')')
        return LSV_OK;
    do
        LSV_TRY(read_string(r));
    while (many && lsv_source_take_next(r->source, ","));
    const char *bytes = r->bytes ? r->bytes : "";
    for (size_t i = 0; i < r->n_spans; bytes += r->spans[i++].length)
        r->spans[i].bytes = bytes;
    return LSV_OK;
}

/* Its syntax is checked where it is used. */
static lsv_span read_number(lsv_source *source) {
    static const char symbols[] = "0123456789+-.eE";
    lsv_source_skip(source, true);
    const uint32_t at = source->at;
    while (memchr(symbols, lsv_source_peek(source, 0), sizeof symbols - 1))
        source->at++;
    return (lsv_span){source->text + at, source->at - at};
}

static lsv_status expect_closing(lsv_source *source) {
    return lsv_source_take_next(source, ")") ? LSV_OK : lsv_source_expected(source, ")");
}

/* ---- Expressions ---- */

/* The opening parenthesis comes next. */
static lsv_status read_arguments(expression_reader *r, const atom *a, uint32_t at,
                                 lsv_expression *out) {
    lsv_source *source = r->source;
    if (a->kind == ATOM_LENGTH) {
        uint32_t min;
        uint32_t max;
        LSV_TRY(lsv_source_counts(source, ")", true, &min, &max));
        return lsv_source_blame(source, at, lsv_languages_length(r->all, min, max, out));
    }
    source->at++;
    lsv_status status;
    if (a->kind == ATOM_NUMBER) {
        const lsv_span value = read_number(source);
        status = lsv_languages_number(r->all, (lsv_number_test)a->variant, value, out);
    } else {
        LSV_TRY(read_strings(r, a->kind == ATOM_STRINGS));
        if (a->kind == ATOM_STRINGS)
            status = lsv_languages_strings(r->all, (lsv_strings_use)a->variant, r->spans,
                                           r->n_spans, out);
        else if (a->kind == ATOM_PATTERN)
            status = lsv_languages_pattern(r->all, r->spans[0], a->variant, out);
        else
            status = lsv_languages_format(r->all, r->spans[0], out);
    }
    LSV_TRY(lsv_source_blame(source, at, status));
    return expect_closing(source);
}

static lsv_status read_atom(expression_reader *r, lsv_expression *out) {
    lsv_source *source = r->source;
    const uint32_t at = source->at;
    const uint32_t length = lsv_source_name(source);
    if (length == 0)
        return lsv_source_expected(source, "a test such as is(\"a\") or match(\"a+\")");
    for (const atom *a = atoms; a < atoms + sizeof atoms / sizeof *atoms; a++) {
        if (strlen(a->name) != length || memcmp(a->name, source->text + at, length) != 0)
            continue;
        lsv_source_skip(source, true);
        if (lsv_source_peek(source, 0) != '(')
            return lsv_source_expected(source, "( after the name of a test");
        return read_arguments(r, a, at, out);
    }
    return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX,
                       "%s is not a test: they are is, contains, ends, until, match, search, "
                       "format, length, minimum, above, maximum, below and multiple",
                       lsv_show_text(source->text + at, length).text);
}

static lsv_status read_union(expression_reader *r, lsv_expression *out);

static lsv_status read_operand(expression_reader *r, lsv_expression *out) {
    lsv_source *source = r->source;
    bool negated = false;
    *out = 0;
    while (lsv_source_take_next(source, "!"))
        negated = !negated;
    const uint32_t at = source->at;
    if (!lsv_source_take(source, "(")) {
        LSV_TRY(read_atom(r, out));
    } else if (++r->depth > LSV_MAX_EXPRESSION_NESTING) {
        return LSV_FAIL_AT(source, at, LSV_ERROR_LIMIT, "tests nest deeper than the limit of %d",
                           LSV_MAX_EXPRESSION_NESTING);
    } else {
        LSV_TRY(read_union(r, out));
        LSV_TRY(expect_closing(source));
        r->depth--;
    }
    return negated ? lsv_source_blame(source, at, lsv_languages_not(r->all, *out, out)) : LSV_OK;
}

static lsv_status read_intersection(expression_reader *r, lsv_expression *out) {
    LSV_TRY(read_operand(r, out));
    while (lsv_source_take_next(r->source, "&")) {
        const uint32_t at = r->source->at - 1;
        lsv_expression other;
        LSV_TRY(read_operand(r, &other));
        LSV_TRY(lsv_source_blame(r->source, at, lsv_languages_and(r->all, *out, other, out)));
    }
    return LSV_OK;
}

static lsv_status read_union(expression_reader *r, lsv_expression *out) {
    LSV_TRY(read_intersection(r, out));
    while (lsv_source_take_next(r->source, "|")) {
        const uint32_t at = r->source->at - 1;
        lsv_expression other;
        LSV_TRY(read_intersection(r, &other));
        LSV_TRY(lsv_source_blame(r->source, at, lsv_languages_or(r->all, *out, other, out)));
    }
    return LSV_OK;
}

lsv_status lsv_read_expression(lsv_builder *builder, lsv_expression *out) {
    lsv_program *program = builder->program;
    lsv_source *source = &builder->source;
    if (!program->languages)
        LSV_TRY(lsv_languages_new(&program->allocator, program->limits, source->error,
                                  &program->languages));
    if (lsv_source_take_next(source, ")"))
        return lsv_source_blame(source, source->at,
                                lsv_languages_length(program->languages, 0, UINT32_MAX, out));
    expression_reader r = {
        .source = source, .all = program->languages, .allocator = &program->allocator};
    const lsv_status status = read_union(&r, out);
    lsv_release(r.allocator, r.bytes);
    lsv_release(r.allocator, r.spans);
    return status == LSV_OK ? expect_closing(source) : status;
}
