/* Formats that hold a schema or a pattern. */
#include "../parse.h"
#include "structure.h"

#include <string.h>

/* XGrammar lets white space stand around a value, and after each member. */
#define SPACED_VALUE(after_key, end) after_key " ws", "ws \"" end "\" ws"

static const struct {
    const char *name;
    lsv_parameter_tags tags;
} xml_styles[] = {
    {"qwen_xml",
     {"\"<parameter=\"", SPACED_VALUE("\">\"", "</parameter>"), "<>\n", "</parameter>"}},
    {"minimax_xml",
     {"\"<parameter name=\\\"\"", SPACED_VALUE("\"\\\">\"", "</parameter>"), "\"<>\n",
      "</parameter>"}},
    {"glm_xml",
     {"\"<arg_key>\"", SPACED_VALUE("\"</arg_key>\" ws \"<arg_value>\"", "</arg_value>"), "<>\n",
      "</arg_value>"}},
};

/* GLM's vocabulary has a control token for each of its tags. */
static void visit_glm_tags(const lsv_structure *s) {
    static const char *const tags[] = {"<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"};
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++)
        s->tags.visit(s->tags.user, tags[i], strlen(tags[i]));
}

/* Null `tags` means JSON. */
static lsv_rule_name add_styled(const lsv_structure *s, const lsv_field *format,
                                const lsv_parameter_tags *tags) {
    const lsv_field schema = lsv_field_at(format, "json_schema");
    const lsv_field_heading label = lsv_field_describe(&schema);
    if (!lsv_field_is(&schema, json_type_boolean))
        lsv_field_expect(&schema, json_type_object);
    if (!tags)
        return lsv_rules_add_schema(s->rules, schema.value, label.text, 0);
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    lsv_rules_write(s->rules, "%s %s", lsv_rules_space(s->rules).text,
                    lsv_rules_add_parameters(s->rules, schema.value, label.text, 0, tags).text);
    return name;
}

static const lsv_parameter_tags *read_style(const lsv_structure *s, const lsv_field *format) {
    const lsv_field style = lsv_field_at(format, "style");
    if (lsv_field_is_word(&style, "glm_xml"))
        visit_glm_tags(s);
    for (size_t i = 0; i < sizeof xml_styles / sizeof *xml_styles; i++)
        if (lsv_field_is_word(&style, xml_styles[i].name))
            return &xml_styles[i].tags;
    if (style.value && !lsv_field_is_word(&style, "json"))
        lsv_field_refuse(&style, LSV_ERROR_UNSUPPORTED,
                         "it must be json, qwen_xml, minimax_xml or glm_xml");
    return NULL;
}

lsv_rule_name lsv_add_json_schema(const lsv_structure *s, const lsv_field *format) {
    lsv_schema_params *params = &s->rules->params;
    const lsv_field excludes = lsv_field_at(format, "excludes");
    if (lsv_field_count(&excludes, 0) > 0)
        lsv_field_drop(&excludes, "text cannot be kept out of a schema's strings");
    /* A grammar has one rule for white space, so the least limit holds for all its schemas. */
    const lsv_field spaces = lsv_field_at(format, "max_whitespace_cnt");
    if (spaces.value && (int32_t)lsv_field_number(&spaces) < params->whitespace)
        params->whitespace = (int32_t)lsv_field_number(&spaces);
    const int32_t any_key_order = params->any_key_order;
    params->any_key_order |= lsv_field_flag(format, "any_order", false);
    const lsv_rule_name name = add_styled(s, format, read_style(s, format));
    params->any_key_order = any_key_order;
    return name;
}

lsv_rule_name lsv_add_qwen_parameters(const lsv_structure *s, const lsv_field *format) {
    return add_styled(s, format, &xml_styles[0].tags);
}

/* It may be a string that holds the schema, and without one any JSON will do. */
lsv_rule_name lsv_add_old_schema(const lsv_structure *s, const lsv_field *format) {
    const lsv_field_heading label = lsv_field_describe(format);
    if (format->value && !lsv_field_is(format, json_type_string))
        return lsv_rules_add_schema(s->rules, format->value, label.text, 0);
    const lsv_field_text text =
        format->value ? lsv_text_of_json(format->value) : (lsv_field_text){"{}", 2};
    char cause[LSV_MESSAGE_SIZE];
    json_object *schema = NULL;
    lsv_json_budget budget = lsv_schema_tree_budget(&s->rules->params);
    const lsv_status status = lsv_json_read(text.bytes, text.length, &budget, &schema, cause);
    if (status != LSV_OK)
        lsv_field_refuse(format, status, cause);
    const lsv_rule_name name = lsv_rules_add_schema(s->rules, schema, label.text, 0);
    json_object_put(schema);
    return name;
}

lsv_rule_name lsv_add_regex(const lsv_structure *s, const lsv_field *format) {
    const lsv_field pattern = lsv_field_at(format, "pattern");
    const lsv_field_text text = lsv_field_string(&pattern);
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    lsv_rules_pattern(s->rules, text.bytes, text.length, lsv_field_describe(&pattern).text);
    return name;
}
