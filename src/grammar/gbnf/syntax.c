/* Rules, alternatives, groups and repetition. Open groups wait on a list, not on the call stack. */
#include "grammar/gbnf/forms.h"

#include "base/memory.h"

/* Where the source and the program stood when something began. */
typedef struct origin {
    uint32_t at;
    uint32_t n_ops;
    uint32_t n_edges;
} origin;

/* A rule's body, or a part of it in parentheses. */
typedef struct group {
    origin began;
    bool has_choices;
    lsv_fragment choices;  /* the alternatives before this one */
    lsv_fragment sequence; /* this alternative so far */
} group;

typedef struct reader {
    lsv_builder *builder;
    lsv_source *source;
    group current;
    group *outer;
    size_t depth;
    size_t capacity;
} reader;

static origin here(const reader *r) {
    return (origin){r->source->at, r->builder->program->n_ops, r->builder->program->n_edges};
}

/* Outside parentheses, a line break ends the rule. */
static void skip_space(const reader *r) {
    lsv_source_skip(r->source, r->depth > 0);
}

static void begin_group(reader *r) {
    r->current = (group){.began = here(r)};
    r->current.sequence = lsv_build_empty(r->builder);
}

static lsv_fragment all_choices(const reader *r) {
    const group *g = &r->current;
    return g->has_choices ? lsv_build_choice(r->builder, g->choices, g->sequence) : g->sequence;
}

/* Applies the operators that follow an item, and adds it to the current alternative. */
static lsv_status finish_item(reader *r, lsv_fragment item, origin began) {
    lsv_source *source = r->source;
    lsv_source item_text = {source->text, source->at, began.at, NULL};
    const bool empty_class =
        lsv_source_take(&item_text, "[]") || lsv_source_take(&item_text, "[^]");
    for (skip_space(r); lsv_is_repetition(lsv_source_peek(source, 0)); skip_space(r)) {
        if (empty_class)
            return LSV_FAIL_AT(source, began.at, LSV_ERROR_SYNTAX,
                               "an empty class cannot be repeated; for any character, write .");
        uint32_t min;
        uint32_t max;
        LSV_TRY(lsv_source_repetition(source, r->depth > 0, &min, &max));
        if (max > 0) {
            item = lsv_build_repeat(r->builder, item, min, max);
        } else {
            /* The item is the last thing built, and goes without trace, even an undefined name. */
            r->builder->program->n_ops = began.n_ops;
            r->builder->program->n_edges = began.n_edges;
            item = lsv_build_empty(r->builder);
        }
    }
    r->current.sequence = lsv_build_sequence(r->builder, r->current.sequence, item);
    return r->builder->status;
}

static lsv_status read_reference(reader *r, lsv_fragment *out) {
    lsv_source *source = r->source;
    const uint32_t at = source->at;
    const uint32_t length = lsv_source_name(source);
    if (length == 0)
        return lsv_source_expected(source,
                                   "a \"literal\", a [class], a name, a (group) or a <token>");
    lsv_source_skip(source, false);
    if (!lsv_source_take(source, "::=")) {
        *out = lsv_build_call(r->builder, lsv_build_name(r->builder, at, length), at);
        return r->builder->status;
    }
    if (r->depth > 0)
        return LSV_FAIL_AT(source, r->current.began.at, LSV_ERROR_SYNTAX,
                           "this ( is not closed before the next rule");
    return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX,
                       "a rule begins inside the one before it: give each rule its own line, and "
                       "write \"\" after a final ::= or |");
}

static lsv_status read_item(reader *r) {
    const origin began = here(r);
    const int c = lsv_source_peek(r->source, 0);
    lsv_fragment item = {0};
    if (c == '"')
        LSV_TRY(lsv_read_literal(r->builder, &item));
    else if (c == '[' || c == '.')
        LSV_TRY(lsv_read_class(r->builder, &item));
    else if (c == '<' || c == '!')
        LSV_TRY(lsv_read_tokens(r->builder, &item));
    else if (c == '@')
        LSV_TRY(lsv_read_form(r->builder, &item));
    else if (lsv_is_repetition(c))
        return LSV_FAIL_AT(r->source, began.at, LSV_ERROR_SYNTAX,
                           "%c has nothing before it to repeat", c);
    else
        LSV_TRY(read_reference(r, &item));
    return finish_item(r, item, began);
}

static lsv_status open_group(reader *r) {
    if (r->depth == LSV_MAX_NESTING)
        return LSV_FAIL_AT(r->source, r->source->at, LSV_ERROR_LIMIT,
                           "groups nest deeper than the limit of %d", LSV_MAX_NESTING);
    if (!LSV_GROW(&r->builder->program->allocator, r->outer, r->capacity, r->depth, r->depth + 1))
        return LSV_FAIL_MEMORY(r->source->error);
    r->outer[r->depth++] = r->current;
    begin_group(r);
    r->source->at++;
    skip_space(r);
    return LSV_OK;
}

static lsv_status close_group(reader *r) {
    if (r->depth == 0)
        return LSV_FAIL_AT(r->source, r->source->at, LSV_ERROR_SYNTAX, "this ) closes nothing");
    r->source->at++;
    const origin began = r->current.began;
    const lsv_fragment item = all_choices(r);
    r->current = r->outer[--r->depth];
    return finish_item(r, item, began);
}

static lsv_status next_alternative(reader *r) {
    r->source->at++;
    r->current.choices = all_choices(r);
    r->current.has_choices = true;
    r->current.sequence = lsv_build_empty(r->builder);
    lsv_source_skip(r->source, true);
    return LSV_OK;
}

static lsv_status read_body(reader *r, uint32_t rule) {
    begin_group(r);
    for (int c; !lsv_ends_line(c = lsv_source_peek(r->source, 0));)
        LSV_TRY(c == '('   ? open_group(r)
                : c == ')' ? close_group(r)
                : c == '|' ? next_alternative(r)
                           : read_item(r));
    if (r->depth > 0)
        return LSV_FAIL_AT(r->source, r->current.began.at, LSV_ERROR_SYNTAX,
                           "this ( is never closed");
    lsv_build_rule(r->builder, rule, all_choices(r), r->current.began.n_ops, r->current.began.at);
    return r->builder->status;
}

static lsv_status read_rule(reader *r) {
    lsv_source *source = r->source;
    const uint32_t at = source->at;
    const int c = lsv_source_peek(source, 0);
    if (at > 0 && (c == '|' || c == '(' || c == '"' || c == '['))
        return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX,
                           "a line cannot start with %c: to continue a rule, end the line before "
                           "with |, or put the whole rule in parentheses",
                           c);
    const uint32_t length = lsv_source_name(source);
    if (length == 0)
        return lsv_source_expected(source, "the name of a rule");
    lsv_source_skip(source, false);
    if (!lsv_source_take(source, "::="))
        return lsv_source_expected(source, "::= after the name of a rule");
    lsv_source_skip(source, true);
    return read_body(r, lsv_build_name(r->builder, at, length));
}

lsv_status lsv_read_rules(lsv_builder *builder) {
    reader r = {.builder = builder, .source = &builder->source};
    lsv_status status = LSV_OK;
    lsv_source_skip(r.source, true);
    while (status == LSV_OK && r.source->at < r.source->length) {
        status = read_rule(&r);
        lsv_source_skip(r.source, true);
    }
    lsv_release(&builder->program->allocator, r.outer);
    return status;
}
