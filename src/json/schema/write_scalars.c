#include "decimal.h"
#include "write.h"

#include <string.h>

static void write_call(lsv_draft *draft, const char *name, lsv_term *const *values, size_t n) {
    lsv_draft_text(draft, name);
    for (size_t i = 0; i < n; i++) {
        lsv_draft_text(draft, i == 0 ? "(" : ", ");
        if (values[i]->is.type == LSV_JSON_STRING)
            lsv_draft_literal(draft, values[i]->is.bytes, values[i]->is.n);
        else
            lsv_draft_text(draft, values[i]->is.bytes);
    }
    lsv_draft_text(draft, ")");
}

static void write_excluded_numbers(lsv_draft *draft, const lsv_term *among) {
    for (size_t i = 0; i < among->is.n; i++) {
        write_call(draft, i == 0 ? "(below" : " & (below", &among->is.parts[i], 1);
        write_call(draft, " | above", &among->is.parts[i], 1);
        lsv_draft_text(draft, ")");
    }
}

static const char *name_of(const lsv_term_form *test) {
    switch (test->kind) {
    case LSV_TERM_MINIMUM:
        return test->detail ? "above" : "minimum";
    case LSV_TERM_MAXIMUM:
        return test->detail ? "below" : "maximum";
    case LSV_TERM_MULTIPLE:
        return "multiple";
    case LSV_TERM_PATTERN:
        return "search";
    case LSV_TERM_FORMAT:
        return "format";
    default:
        return "is";
    }
}

static void write_test(lsv_draft *draft, const lsv_term *test) {
    const bool negated = test->is.kind == LSV_TERM_NOT;
    test = negated ? test->is.parts[0] : test;
    if (test->is.kind == LSV_TERM_AMONG && test->is.type == LSV_JSON_NUMBER) {
        write_excluded_numbers(draft, test);
    } else if (test->is.kind == LSV_TERM_MULTIPLE && test->is.detail && !negated) {
        lsv_draft_text(draft, "match(\"-?(0|[1-9][0-9]*)\")");
    } else {
        if (negated)
            lsv_draft_text(draft,
                           test->is.type == LSV_JSON_NUMBER ? "format(\"number\") & !" : "!");
        write_call(draft, name_of(&test->is), test->is.parts, test->is.n);
    }
}

static void write_tests(lsv_draft *draft, const lsv_case *one) {
    const lsv_term *bounds[] = {one->minimum, one->maximum};
    const char *joint = "";
    for (size_t i = 0; i < one->n_tests + 2; i++) {
        const lsv_term *test = i < one->n_tests ? one->tests[i] : bounds[i - one->n_tests];
        if (test) {
            lsv_draft_text(draft, joint);
            write_test(draft, test);
            joint = " & ";
        }
    }
    if (one->min == 0 && one->max == LSV_UNBOUNDED && joint[0])
        return;
    lsv_draft_text(draft, joint);
    lsv_draft_text(draft, "length(");
    lsv_draft_count(draft, one->min);
    lsv_draft_text(draft, ",");
    if (one->max != LSV_UNBOUNDED)
        lsv_draft_count(draft, one->max);
    lsv_draft_text(draft, ")");
}

void lsv_write_terminal(lsv_draft *draft, const lsv_case *one) {
    lsv_draft_text(draft, "@text(");
    write_tests(draft, one);
    lsv_draft_text(draft, ")");
}

void lsv_write_expression(lsv_draft *draft, const lsv_case *one) {
    if (!one->values) {
        write_tests(draft, one);
        return;
    }
    for (size_t i = 0; i < one->values->is.n; i++) {
        const lsv_term_form *value = &one->values->is.parts[i]->is;
        lsv_draft_text(draft, i == 0 ? "is(" : ", ");
        lsv_draft_literal(draft, value->bytes, value->n);
    }
    lsv_draft_text(draft, ")");
}

void lsv_write_distinct(lsv_draft *draft, const lsv_pointers *cases, const char *numbers) {
    const lsv_json_type type = numbers ? LSV_JSON_NUMBER : LSV_JSON_STRING;
    const char *joint = "";
    lsv_draft_text(draft, type == LSV_JSON_STRING ? "@string((" : "@text((");
    for (size_t i = 0; i < cases->n; i++) {
        const lsv_case *one = cases->at[i];
        if (one->type == type) {
            lsv_draft_text(draft, joint);
            lsv_write_expression(draft, one);
            joint = " | ";
        }
    }
    lsv_draft_text(draft, joint[0] ? ")" : "length(0) & length(1))");
    if (numbers) {
        lsv_draft_text(draft, " & match(");
        lsv_draft_literal(draft, numbers, strlen(numbers));
        lsv_draft_text(draft, ")");
    }
    lsv_draft_text(draft, ")");
}

/* A literal is the cheapest form, and can be forced. Only numbers that writers spell with an
 * exponent need a terminal. */
static void write_number(lsv_compiler *c, lsv_term *number) {
    lsv_draft *draft = &c->rules->added;
    const char *text = number->is.bytes;
    if (strchr(text, 'e') || strncmp(text + (*text == '-'), "0.0000", strlen("0.0000")) == 0) {
        write_call(draft, "@text(minimum", &number, 1);
        write_call(draft, " & maximum", &number, 1);
        lsv_draft_text(draft, ")");
        return;
    }
    lsv_draft_literal(draft, text, number->is.n);
    if (!strchr(text, '.') && !c->has_draft_4_integer)
        lsv_draft_text(draft, " \".0\"?");
}

void lsv_write_scalar(lsv_compiler *c, const lsv_case *one) {
    lsv_draft *draft = &c->rules->added;
    for (size_t i = 0; one->values && i < one->values->is.n; i++) {
        lsv_term *value = one->values->is.parts[i];
        lsv_draft_text(draft, i == 0 ? "" : " | ");
        if (one->type == LSV_JSON_STRING)
            lsv_draft_json_literal(draft, value->is.bytes, value->is.n);
        else
            write_number(c, value);
    }
    if (one->values)
        return;
    lsv_draft_text(draft, one->type == LSV_JSON_STRING ? "@string(" : "@text(");
    write_tests(draft, one);
    lsv_draft_text(draft, ")");
}
