/* Structural tags: the types of format, and those that only join others. */
#include "structure.h"

#include <json_object_iterator.h>
#include <stdlib.h>
#include <string.h>

static const char *type_of(const lsv_field *format);

lsv_rule_name lsv_begin_rule(lsv_rules *rules) {
    const lsv_rule_name name = lsv_rules_name(rules);
    lsv_rules_write(rules, "\n%s ::= ", name.text);
    return name;
}

lsv_rule_name *lsv_new_rule_names(const lsv_field *list, size_t *n) {
    *n = lsv_field_count(list, 1);
    lsv_rule_name *names = *n > 0 ? calloc(*n, sizeof *names) : NULL;
    if (!names) {
        lsv_rules_fail(list->rules, LSV_ERROR_MEMORY, "out of memory");
        *n = 0;
    }
    return names;
}

/* ---- Tags ---- */

void lsv_put_tag_text(const lsv_structure *s, const lsv_field *text, size_t skipped) {
    const lsv_field_text own = lsv_field_string(text);
    if (strlen(own.bytes) != own.length)
        lsv_field_refuse(text, LSV_ERROR_SYNTAX, "it holds a NUL, which no token spells");
    else if (own.length > 0)
        s->tags.visit(s->tags.user, own.bytes, own.length);
    if (skipped <= own.length)
        lsv_rules_literal(s->rules, own.bytes + skipped, own.length - skipped);
}

static void put_edge(const lsv_structure *s, const lsv_field *edge, size_t skipped) {
    if (lsv_field_is(edge, json_type_object))
        lsv_put_token_format(s, edge);
    else
        lsv_put_tag_text(s, edge, skipped);
}

void lsv_put_tag(const lsv_structure *s, const lsv_field *tag, lsv_rule_name content,
                 size_t skipped) {
    const lsv_field begin = lsv_field_at(tag, "begin");
    const lsv_field end = lsv_field_at(tag, "end");
    put_edge(s, &begin, skipped);
    lsv_rules_write(s->rules, " %s ", content.text);
    if (!lsv_field_is(&end, json_type_array)) {
        put_edge(s, &end, 0);
        return;
    }
    for (size_t i = 0; i < lsv_field_count(&end, 1); i++) {
        const lsv_field one = lsv_field_item(&end, i);
        lsv_rules_write(s->rules, i == 0 ? "(" : " | ");
        lsv_put_tag_text(s, &one, 0);
    }
    lsv_rules_write(s->rules, ")");
}

static lsv_rule_name add_content(const lsv_structure *s, const lsv_field *tag) {
    const lsv_field end = lsv_field_at(tag, "end");
    const lsv_field content = lsv_field_at(tag, s->is_old_form ? "schema" : "content");
    lsv_structure inside = *s;
    inside.end = &end;
    return (s->is_old_form ? lsv_add_old_schema : lsv_add_format)(&inside, &content);
}

static lsv_rule_name add_tag(const lsv_structure *s, const lsv_field *format) {
    const lsv_rule_name content = add_content(s, format);
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    lsv_put_tag(s, format, content, 0);
    return name;
}

lsv_rule_name *lsv_add_tag_contents(const lsv_structure *s, const lsv_field *tags, size_t *n) {
    lsv_rule_name *contents = lsv_new_rule_names(tags, n);
    for (size_t i = 0; i < *n; i++) {
        const lsv_field tag = lsv_field_item(tags, i);
        if (s->is_old_form ? lsv_field_expect(&tag, json_type_object)
                           : strcmp(type_of(&tag), "tag") == 0)
            contents[i] = add_content(s, &tag);
        else
            lsv_field_refuse(&tag, LSV_ERROR_SYNTAX, "it must be a tag");
    }
    return contents;
}

lsv_rule_name lsv_add_any_tag(const lsv_structure *s, const lsv_field *tags,
                              const lsv_rule_name *contents, size_t n) {
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    for (size_t i = 0; i < n; i++) {
        const lsv_field tag = lsv_field_item(tags, i);
        lsv_rules_write(s->rules, "%s", i == 0 ? "" : " | ");
        lsv_put_tag(s, &tag, contents[i], 0);
    }
    return name;
}

static lsv_rule_name add_tags_with_separator(const lsv_structure *s, const lsv_field *format) {
    const lsv_field tags = lsv_field_at(format, "tags");
    const lsv_field separator = lsv_field_at(format, "separator");
    size_t n;
    lsv_rule_name *contents = lsv_add_tag_contents(s, &tags, &n);
    const lsv_rule_name tag = lsv_add_any_tag(s, &tags, contents, n);
    free(contents);
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    lsv_rules_write(s->rules, "(%s (", tag.text);
    lsv_put_tag_text(s, &separator, 0);
    lsv_rules_write(s->rules, " %s)%s)%s", tag.text,
                    lsv_field_flag(format, "stop_after_first", false) ? "{0}" : "*",
                    lsv_field_flag(format, "at_least_one", false) ? "" : "?");
    return name;
}

/* ---- Sequences, choices and repeats ---- */

static void put_constant(const lsv_structure *s, const lsv_field *format) {
    const lsv_field value = lsv_field_at(format, "value");
    lsv_put_tag_text(s, &value, 0);
}

static lsv_rule_name add_constant(const lsv_structure *s, const lsv_field *format) {
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    put_constant(s, format);
    return name;
}

static bool has_type(const lsv_field *format, const char *word) {
    const lsv_field type = lsv_field_at(format, "type");
    return lsv_field_is_word(&type, word);
}

/* Tags and constants are written in place, where the core shares their common beginnings. */
static lsv_rule_name add_joined(const lsv_structure *s, const lsv_field *format,
                                const char *joint) {
    const lsv_field elements = lsv_field_at(format, "elements");
    size_t n;
    lsv_rule_name *names = lsv_new_rule_names(&elements, &n);
    for (size_t i = 0; i < n; i++) {
        const lsv_field element = lsv_field_item(&elements, i);
        if (has_type(&element, "tag"))
            names[i] = add_content(s, &element);
        else if (!has_type(&element, "const_string"))
            names[i] = lsv_add_format(s, &element);
    }
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    for (size_t i = 0; i < n; i++) {
        const lsv_field element = lsv_field_item(&elements, i);
        lsv_rules_write(s->rules, "%s", i == 0 ? "" : joint);
        if (!has_type(&element, "tag") && !has_type(&element, "const_string"))
            lsv_rules_write(s->rules, "%s", names[i].text);
        else if (strcmp(type_of(&element), "tag") == 0)
            lsv_put_tag(s, &element, names[i], 0);
        else
            put_constant(s, &element);
    }
    free(names);
    return name;
}

static lsv_rule_name add_sequence(const lsv_structure *s, const lsv_field *format) {
    return add_joined(s, format, " ");
}

static lsv_rule_name add_or(const lsv_structure *s, const lsv_field *format) {
    return add_joined(s, format, " | ");
}

static void put_counts(const lsv_structure *s, const lsv_field *format) {
    const lsv_field min = lsv_field_at(format, "min");
    const lsv_field max = lsv_field_at(format, "max");
    const uint32_t least = lsv_field_number(&min);
    const bool is_endless =
        lsv_field_is(&max, json_type_int) && json_object_get_int64(max.value) == -1;
    const uint32_t most = is_endless ? UINT32_MAX : lsv_field_number(&max);
    if (most < least)
        lsv_field_refuse(&max, LSV_ERROR_SYNTAX, "it must be at least min, or -1 for no limit");
    lsv_draft_bounds(&s->rules->own, least, most);
}

static lsv_rule_name add_repeated(const lsv_structure *s, const lsv_field *format) {
    const lsv_field content = lsv_field_at(format, "content");
    const lsv_rule_name inner = lsv_add_format(s, &content);
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    lsv_rules_write(s->rules, "%s%s", inner.text,
                    has_type(format, "optional") ? "?"
                    : has_type(format, "plus")   ? "+"
                    : has_type(format, "star")   ? "*"
                                                 : "");
    if (has_type(format, "repeat"))
        put_counts(s, format);
    return name;
}

/* ---- Types ---- */

typedef struct format_type {
    const char *name;
    lsv_format_writer *add;
    const char *keys[5];
} format_type;

/* A format without a type has the first of these whose first key it has, as in XGrammar. */
enum {
    N_IMPLIED_TYPES = 6
};

static const format_type format_types[] = {
    {"tag", add_tag, {"begin", "content", "end"}},
    {"const_string", add_constant, {"value"}},
    {"json_schema",
     lsv_add_json_schema,
     {"json_schema", "style", "any_order", "max_whitespace_cnt", "excludes"}},
    {"sequence", add_sequence, {"elements"}},
    {"triggered_tags",
     lsv_add_triggered_tags,
     {"triggers", "tags", "at_least_one", "stop_after_first", "excludes"}},
    {"tags_with_separator",
     add_tags_with_separator,
     {"separator", "tags", "at_least_one", "stop_after_first"}},
    {"or", add_or, {"elements"}},
    {"optional", add_repeated, {"content"}},
    {"plus", add_repeated, {"content"}},
    {"star", add_repeated, {"content"}},
    {"repeat", add_repeated, {"content", "min", "max"}},
    {"any_text", lsv_add_any_text, {"excludes", "max_chars", "max_tokens"}},
    {"dispatch", lsv_add_dispatch, {"rules", "loop", "excludes"}},
    {"regex", lsv_add_regex, {"pattern"}},
    {"grammar", lsv_add_ebnf, {"grammar", "syntax"}},
    {"qwen_xml_parameter", lsv_add_qwen_parameters, {"json_schema"}},
    {"token", lsv_add_token, {"token"}},
    {"exclude_token", lsv_add_exclude_token, {"exclude_tokens"}},
    {"any_tokens", lsv_add_any_tokens, {"exclude_tokens", "max_tokens"}},
    {"token_triggered_tags",
     lsv_add_token_triggered_tags,
     {"trigger_tokens", "tags", "at_least_one", "stop_after_first", "exclude_tokens"}},
    {"token_dispatch", lsv_add_token_dispatch, {"rules", "loop", "exclude_tokens"}},
};

static void note_unknown_keys(const lsv_field *format, const format_type *type) {
    struct json_object_iterator at = json_object_iter_begin(format->value);
    const struct json_object_iterator end = json_object_iter_end(format->value);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        const char *key = json_object_iter_peek_name(&at);
        bool is_known = strcmp(key, "type") == 0 || !json_object_iter_peek_value(&at);
        for (size_t i = 0; i < sizeof type->keys / sizeof *type->keys && type->keys[i]; i++)
            is_known |= strcmp(key, type->keys[i]) == 0;
        if (!is_known)
            lsv_rules_note(format->rules, "%s has a key with no effect: %s",
                           lsv_field_describe(format).text, key);
    }
}

/* Null after a failure. It leaves notes, so ask once for each format. */
static const format_type *find_type(const lsv_field *format) {
    if (!lsv_field_expect(format, json_type_object))
        return NULL;
    const lsv_field given = lsv_field_at(format, "type");
    const size_t n = given.value ? sizeof format_types / sizeof *format_types : N_IMPLIED_TYPES;
    for (const format_type *type = format_types; type < format_types + n; type++) {
        if (given.value ? lsv_field_is_word(&given, type->name)
                        : lsv_field_at(format, type->keys[0]).value != NULL) {
            note_unknown_keys(format, type);
            return type;
        }
    }
    if (lsv_field_expect(&given, json_type_string))
        lsv_rules_fail(format->rules, LSV_ERROR_UNSUPPORTED, "%s: there is no such format as %s",
                       lsv_field_describe(&given).text, json_object_get_string(given.value));
    return NULL;
}

static const char *type_of(const lsv_field *format) {
    const format_type *type = find_type(format);
    return type ? type->name : "";
}

/* JSON's limit on nesting bounds the recursion. */
lsv_rule_name lsv_add_format(const lsv_structure *s, const lsv_field *format) {
    const format_type *type = find_type(format);
    return type ? type->add(s, format) : (lsv_rule_name){""};
}

void lsv_write_structural_tag(lsv_rules *rules, json_object *format, lsv_tag_visitor tags) {
    const lsv_field root = {.rules = rules, .value = format, .key = "structural_tag"};
    const lsv_field inner = lsv_field_at(&root, "format");
    const lsv_field structures = lsv_field_at(&root, "structures");
    const lsv_structure s = {rules, tags, structures.value != NULL, NULL};
    if (inner.value && structures.value)
        lsv_field_refuse(&structures, LSV_ERROR_SYNTAX, "give it or \"format\", but not both");
    const lsv_rule_name name =
        s.is_old_form ? lsv_add_triggered_tags(&s, &root) : lsv_add_format(&s, &inner);
    lsv_rules_write(rules, "\nroot ::= %s" LSV_PRUNED, name.text);
}
