#include "grammar/gbnf/forms.h"

/* ---- Reading ---- */

static lsv_status read_rule_name(lsv_builder *builder, const char *wanted, uint32_t *rule,
                                 uint32_t *at) {
    lsv_source *source = &builder->source;
    lsv_source_skip(source, true);
    *at = source->at;
    const uint32_t length = lsv_source_name(source);
    if (length == 0)
        return lsv_source_expected(source, wanted);
    *rule = lsv_build_name(builder, *at, length);
    lsv_source_skip(source, true);
    return builder->status;
}

/* With no name after it, the word is a name itself. */
static bool take_distinct(lsv_source *source) {
    lsv_source ahead = *source;
    if (!lsv_source_take_next(&ahead, "distinct") || lsv_source_name(&ahead) > 0)
        return false;
    const uint32_t end = ahead.at;
    lsv_source_skip(&ahead, true);
    if (lsv_source_name(&ahead) > 0)
        source->at = end;
    return source->at == end;
}

static lsv_status read_member(lsv_builder *builder, uint32_t group) {
    lsv_program *program = builder->program;
    lsv_list_member member = {.group = group, .min = 1, .max = 1};
    member.is_distinct = take_distinct(&builder->source);
    LSV_TRY(read_rule_name(builder, "the name of a member's rule", &member.rule, &member.named_at));
    if (lsv_is_repetition(lsv_source_peek(&builder->source, 0)))
        LSV_TRY(lsv_source_repetition(&builder->source, true, &member.min, &member.max));
    if (LSV_BUILD_ROOM(builder, program->members, builder->member_capacity, program->n_members, 1))
        program->members[program->n_members++] = member;
    return builder->status;
}

static lsv_status read_list(lsv_builder *builder, lsv_list_form *list) {
    lsv_source *source = &builder->source;
    *list = (lsv_list_form){.first_member = builder->program->n_members, .max = LSV_UNBOUNDED};
    if (lsv_source_peek(source, 0) == '{')
        LSV_TRY(lsv_source_counts(source, "}", true, &list->min, &list->max));
    if (!lsv_source_take(source, "("))
        return lsv_source_expected(source, "( after @list");
    LSV_TRY(read_rule_name(builder, "the name of the separator's rule", &list->separator,
                           &list->separator_at));
    if (!lsv_source_take(source, ":"))
        return lsv_source_expected(source, ": after the separator");
    for (uint32_t group = 0; !lsv_source_take_next(source, ")"); list->n_members++) {
        if (list->n_members > 0 && lsv_source_take(source, ","))
            group++;
        else if (list->n_members > 0 && !lsv_source_take(source, "&"))
            return lsv_source_expected(source, "a comma, & or ) after a member");
        LSV_TRY(read_member(builder, group));
    }
    return LSV_OK;
}

/* The rule for the text from `at` to here, or 0. *is_new says whether it has yet to
 * be described. */
static uint32_t name_form(lsv_builder *builder, uint32_t at, bool *is_new) {
    const uint32_t n_rules = builder->program->n_rules;
    const uint32_t rule = lsv_build_name(builder, at, builder->source.at - at);
    *is_new = rule == n_rules;
    return rule;
}

static lsv_status read_list_item(lsv_builder *builder, uint32_t at, lsv_fragment *out) {
    lsv_program *program = builder->program;
    lsv_list_form list;
    LSV_TRY(read_list(builder, &list));
    bool is_new;
    const uint32_t rule = name_form(builder, at, &is_new);
    if (!is_new) {
        program->n_members = list.first_member;
    } else if (LSV_BUILD_ROOM(builder, program->lists, builder->list_capacity, program->n_lists,
                              1)) {
        program->rules[rule].form = program->n_lists;
        program->lists[program->n_lists++] = list;
    }
    *out = lsv_build_call(builder, rule, at);
    return builder->status;
}

static lsv_status read_terminal_item(lsv_builder *builder, uint32_t at, lsv_encoding encoding,
                                     lsv_fragment *out) {
    lsv_program *program = builder->program;
    lsv_terminal terminal = {.encoding = encoding, .plain = program->n_terminals};
    LSV_TRY(lsv_read_expression(builder, &terminal.expression));
    bool is_new;
    const uint32_t rule = name_form(builder, at, &is_new);
    if (is_new && LSV_BUILD_ROOM(builder, program->terminals, builder->terminal_capacity,
                                 program->n_terminals, 1)) {
        program->rules[rule].form = program->n_terminals;
        program->terminals[program->n_terminals++] = terminal;
    }
    *out = lsv_build_call(builder, rule, at);
    if (encoding == LSV_ENCODING_JSON) {
        *out = lsv_build_sequence(builder, lsv_build_character(builder, '"'), *out);
        *out = lsv_build_sequence(builder, *out, lsv_build_character(builder, '"'));
    }
    return builder->status;
}

lsv_status lsv_read_form(lsv_builder *builder, lsv_fragment *out) {
    lsv_source *source = &builder->source;
    const uint32_t at = source->at;
    if (lsv_source_take(source, "@text("))
        return read_terminal_item(builder, at, LSV_ENCODING_UTF8, out);
    if (lsv_source_take(source, "@string("))
        return read_terminal_item(builder, at, LSV_ENCODING_JSON, out);
    if (lsv_source_take(source, "@list"))
        return read_list_item(builder, at, out);
    return lsv_source_expected(source, "@text(, @string( or @list(");
}

/* ---- Building ---- */

/* A JSON string can hold a NUL, as an escape. */
static lsv_status build_language(lsv_languages *all, lsv_terminal *terminal) {
    LSV_TRY(lsv_languages_build(all, terminal->expression, &terminal->language));
    return terminal->encoding == LSV_ENCODING_JSON
               ? LSV_OK
               : lsv_languages_avoid_nul(all, &terminal->language);
}

static lsv_status build_form(lsv_builder *builder, uint32_t index) {
    lsv_program *program = builder->program;
    const lsv_rule rule = program->rules[index];
    uint32_t start;
    if (!lsv_rule_is_terminal(&rule, &builder->source)) {
        start = lsv_build_list(builder, rule.form);
    } else {
        lsv_terminal *terminal = &program->terminals[rule.form];
        LSV_TRY(lsv_source_blame(&builder->source, rule.name_at,
                                 build_language(program->languages, terminal)));
        const uint32_t tag = LSV_SHARED_TERMINAL;
        terminal->name = lsv_shared_name_of(program->shared, &tag, sizeof tag,
                                            builder->source.text + rule.name_at, rule.name_length);
        start = terminal->op = lsv_build_op(
            builder, (lsv_op){.kind = LSV_OP_TERMINAL, .next = LSV_THE_RETURN, .form = rule.form});
    }
    program->rules[index].start = start;
    program->rules[index].end_op = program->n_ops;
    program->has_forms = true;
    return builder->status;
}

static lsv_status build_called(lsv_builder *builder, bool terminals) {
    const lsv_program *program = builder->program;
    for (uint32_t i = 0, n_ops = program->n_ops; i < n_ops; i++) {
        if (program->ops[i].kind != LSV_OP_CALL)
            continue;
        const lsv_rule *rule = &program->rules[program->ops[i].rule];
        if (!lsv_rule_is_defined(rule) && lsv_rule_is_form(rule, &builder->source) &&
            lsv_rule_is_terminal(rule, &builder->source) == terminals)
            LSV_TRY(build_form(builder, program->ops[i].rule));
    }
    return LSV_OK;
}

/* Terminals come first, since a distinct member needs its own. */
lsv_status lsv_build_forms(lsv_builder *builder) {
    if (builder->program->n_terminals > 0)
        LSV_TRY(build_called(builder, true));
    return builder->program->n_lists > 0 ? build_called(builder, false) : LSV_OK;
}
