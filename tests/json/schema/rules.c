/* The builder that puts several schemas, and users' text, in one grammar. */
#include "fixture.h"

#include "json/parse.h"
#include "json/schema/builder.h"

static const lsv_parameter_tags tags = {"\"<p=\"", "\">\\n\"", "\"</p>\"", ">\n", "</p>"};

static json_object *parsed(const char *schema) {
    char message[LSV_MESSAGE_SIZE];
    char *text = with_quotes(schema);
    json_object *json;
    assert_ok(
        lsv_json_read(text, strlen(text), &(lsv_json_budget){.bytes = SIZE_MAX}, &json, message));
    free(text);
    return json;
}

static lsv_rule_name add(lsv_rules *rules, const char *schema, unsigned flags, bool as_tags) {
    json_object *json = parsed(schema);
    const lsv_rule_name name = as_tags ? lsv_rules_add_parameters(rules, json, "tool", flags, &tags)
                                       : lsv_rules_add_schema(rules, json, "tool", flags);
    json_object_put(json);
    return name;
}

static void check_rules(lsv_rules *rules, const char *valid, const char *invalid) {
    size_t length;
    const char *text = lsv_rules_text(rules, &length);
    assert_string_equal(lsv_rules_message(rules), "");
    assert_int_equal(length, strlen(text));
    lsv_grammar *grammar = new_grammar(text, EAGER);
    check_texts(grammar, text, valid, invalid);
    lsv_grammar_free(grammar);
    lsv_rules_free(rules);
}

static void check_failure(lsv_rules *rules, lsv_status status, const char *message) {
    size_t length;
    lsv_rules_fail(rules, LSV_ERROR_ORDER, "a later failure");
    assert_null(lsv_rules_text(rules, &length));
    assert_fails(lsv_rules_status(rules), status, lsv_rules_message(rules), message);
    lsv_rules_free(rules);
}

static void schemas_side_by_side(void **state) {
    (void)state;
    const char *schema = "{'properties': {'a': {'$ref': '#'}}}";
    lsv_rules *rules = lsv_rules_new(&params);
    const lsv_rule_name both = lsv_rules_name(rules);
    lsv_rules_write(rules, "root ::= %s\n%s ::= ", both.text, both.text);
    lsv_rules_write(rules, "%s %s ", add(rules, schema, 0, false).text,
                    lsv_rules_space(rules).text);
    lsv_rules_write(rules, "%s",
                    add(rules, schema, LSV_SCHEMA_CLOSED | LSV_SCHEMA_OBJECT, false).text);
    check_rules(rules, "{'b': 1} {'a': {'a': 1}} | null{}", "{} {'b': 1} | {} null");
}

static void users_text(void **state) {
    (void)state;
    lsv_rules *rules = lsv_rules_new(&params);
    lsv_rules_write(rules, "root ::= ");
    lsv_rules_literal(rules, "\"\\\r\n#", 5);
    lsv_rules_json_literal(rules, "\"\r", 2);
    lsv_rules_pattern(rules, "\\d\"|x", 5, "regex");
    check_rules(rules, "'\\\r\n#'\\'\\r'1' | '\\\r\n#'\\'\\r'x", "'\\\r\n#'\\'\\r'xx | x");

    rules = lsv_rules_new(&params);
    lsv_rules_pattern(rules, "a(", 2, "regex");
    check_failure(rules, LSV_ERROR_SYNTAX, "regex: ");
    rules = lsv_rules_new(&params);
    lsv_rules_pattern(rules, "a^b", 3, "regex");
    check_failure(rules, LSV_ERROR_EMPTY, "regex: no text matches");
}

static void check_parameters(const char *schema, const char *valid, const char *invalid) {
    lsv_rules *rules = lsv_rules_new(&params);
    lsv_rules_write(rules, "root ::= %s \".\"", add(rules, schema, 0, true).text);
    check_rules(rules, valid, invalid);
}

static void parameters_as_tags(void **state) {
    (void)state;
    check_parameters(
        "{'properties': {'s': {'type': 'string', 'maxLength': 8}, 'e': {'enum': "
        "['a\\'', 'b</p>', 1]}, 'l': {'type': 'array', 'items': {'type': 'string'}}}, "
        "'required': ['s'], 'additionalProperties': false}",
        "<p=s>\n</p>. | <p=s>\n'\\\n<</p><p=e>\na'</p><p=l>\n['x']</p>. | "
        "<p=s>\n</p><p=e>\n1</p>.",
        ". | <p=s>\n123456789</p>. | <p=s>\n</p></p>. | <p=s>\n</p><p=e>\nb</p></p>. | "
        "<p=s>\n</p><p=l>\n[x]</p>. | <p=s>\n</p><p=t>\n</p>.");
    check_parameters("{}", ". | <p=a>\nb</p><p=c>\n{}</p>.", "<p=>\n</p>. | <p=a>b>\n</p>.");
    check_parameters("{'anyOf': [{'required': ['a']}, {'required': ['b']}]}", "<p=b>\n</p>.", ".");
}

static void messages_carry_the_label(void **state) {
    (void)state;
    lsv_rules *rules = lsv_rules_new(&params);
    add(rules, "{'format': 'x'}", 0, false);
    assert_contains(notes, "tool: \"format\" at #/format");
    add(rules, "{'type': 'string'}", LSV_SCHEMA_OBJECT, false);
    check_failure(rules, LSV_ERROR_EMPTY, "tool: \"type\" at #/type: it leaves no object");
}

static void a_long_message_ends_in_a_whole_character(void **state) {
    (void)state;
    char *text = repeated("", "é", 200, "");
    lsv_rules *rules = lsv_rules_new(&params);
    lsv_rules_fail(rules, LSV_ERROR_SYNTAX, "%s", text);
    assert_int_equal(strlen(lsv_rules_message(rules)), 318); /* 106 times "é," */
    lsv_rules_free(rules);
    free(text);
}

/* Running out of work fails an allocation too, so this tries each place where either can. */
static void it_can_stop_anywhere(void **state) {
    (void)state;
    static const char *const schemas[] = {
        "{'$id': 'a/b', 'type': 'object', 'required': ['b', 'a'], 'properties': {'a': {'$ref': "
        "'../a/c#x'}, 'b': {'enum': [1, 'a', [2], {'c': 3}], 'minimum': 0}}, '$defs': {'c': {'$id': "
        "'c', '$dynamicAnchor': 'x', 'items': {'$dynamicRef': '#x'}, 'format': 'y'}}}",
        "{'patternProperties': {'a': {'multipleOf': 2}}, 'propertyNames': {'enum': ['a', 'b']}, "
        "'not': {'additionalProperties': {'maximum': 1}}, 'dependencies': {'a': ['b']}}",
        "{'oneOf': [{'contains': {'const': 1}, 'maxContains': 1}, {'prefixItems': [{'not': "
        "{'minLength': 1}}]}], 'if': {'minItems': 1}, 'then': {}, 'unevaluatedItems': {}}",
        "{'anyOf': [{'properties': {'a': {}}}, {'items': {'type': 'integer', 'minimum': 1, "
        "'maximum': 2}, 'uniqueItems': true}], 'unevaluatedProperties': false}",
        "{'type': 'object', 'required': ['a'], 'properties': {'a': {'allOf': [{'$ref': '#'}]}}}",
    };
    for (size_t i = 0; i < 2 * COUNT(schemas); i++) {
        json_object *json = parsed(schemas[i / 2]);
        params.lenient = params.closed_objects = (int32_t)(i % 2);
        lsv_status status = LSV_ERROR_LIMIT;
        for (size_t left = 0; status == LSV_ERROR_LIMIT; left += 2) {
            lsv_rules *rules = lsv_rules_new(&params);
            rules->work = LSV_USUAL_SCHEMA_WORK - left;
            notes[0] = '\0';
            lsv_rules_add_schema(rules, json, NULL, 0);
            status = lsv_rules_status(rules);
            /* A probe is charged at once, so skip to where that is paid. */
            left += rules->work > LSV_USUAL_SCHEMA_WORK + 100
                        ? rules->work - LSV_USUAL_SCHEMA_WORK - 50
                        : 0;
            lsv_rules_free(rules);
        }
        assert_status(status, i / 2 + 1 < COUNT(schemas) ? LSV_OK : LSV_ERROR_EMPTY);
        json_object_put(json);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(schemas_side_by_side),
        SCHEMA_TEST(users_text),
        SCHEMA_TEST(parameters_as_tags),
        SCHEMA_TEST(messages_carry_the_label),
        SCHEMA_TEST(a_long_message_ends_in_a_whole_character),
        SCHEMA_TEST(it_can_stop_anywhere),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
