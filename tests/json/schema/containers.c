/* Objects and arrays. */
#include "fixture.h"

#define ABC "'properties': {'a': {'type': 'integer'}, 'b': {'type': 'string'}, 'c': {}}"

static void keys_in_order(void **state) {
    (void)state;
    check("{" ABC ", 'required': ['y', 'b', 'x', 'y']}",
          "{'b': '', 'x': 1, 'y': 1} | {'a': 1, 'b': '', 'c': 0, 'z': 0, 'y': 1, 'w': 0, 'x': 1}",
          "{'b': '', 'x': 1} | {'b': '', 'a': 1, 'x': 1, 'y': 1} | {'x': 1, 'b': '', 'y': 1} | "
          "{'b': 1, 'x': 1, 'y': 1} | {'b': '', 'x': 1, 'y': 1, 'x': 1} | "
          "{'b': '', 'x': 1, 'y': 1, '\\u0061': ''}");
    check("{'properties': {'a': false, 'b': {'minimum': 2, 'maximum': 1, 'type': 'number'}}}",
          "{} | {'c': 1}", "{'a': 1} | {'b': 1}");
}

static void order_across_subschemas(void **state) {
    (void)state;
    check("{'allOf': [{'properties': {'b': {}}}], 'properties': {'a': {}, 'b': {}}}",
          "{'b': 1, 'a': 1}", "{'a': 1, 'b': 1}");
    check("{'anyOf': [{'properties': {'c': {}, 'b': {}}}], 'properties': {'a': {}, 'b': {}}}",
          "{'a': 1, 'b': 1, 'c': 1}", "{'b': 1, 'a': 1} | {'c': 1, 'b': 1}");
}

static void keys_in_any_order(void **state) {
    (void)state;
    params.any_key_order = 1;
    check("{" ABC ", 'required': ['b']}", "{'z': 0, 'c': 0, 'b': '', 'a': 1} | {'b': ''}",
          "{'c': 0, 'a': 1} | {'b': '', 'a': 1, 'b': ''} | {'b': '', 'a': ''}");
    char *schema = repeated("{'required': ['k0', 'k599'], 'properties': {", "'k?': {}", 600, "}}");
    check(schema, "{'k599': 1, 'k300': 1, 'k0': 1}", "{'k599': 1, 'k300': 1}");
    free(schema);
}

static void other_keys(void **state) {
    (void)state;
    check("{" ABC ", 'additionalProperties': false}", "{'a': 1, 'c': 1}", "{'d': 1}");
    check("{'additionalProperties': {'type': 'null'}, " ABC ", 'required': ['d']}",
          "{'a': 1, 'd': null, 'e': null}", "{'d': 1} | {'d': null, 'e': 1}");
    check("{'allOf': [{" ABC "}, {'properties': {'a': {}}, 'additionalProperties': false}]}",
          "{'a': 1}", "{'b': ''}");
}

static void pattern_properties(void **state) {
    (void)state;
    check("{'properties': {'ab': {'maximum': 5}}, 'additionalProperties': {'type': 'null'}, "
          "'patternProperties': {'^a': {'type': 'integer'}, 'b$': {'minimum': 3}, '^z': false}}",
          "{'ab': 4, 'a': 1, 'b': 3.5, 'axb': 3, 'c': null}",
          "{'ab': 2} | {'ab': 6} | {'a': 1.5} | {'b': 2} | {'axb': 3.5} | {'c': 1} | {'z': null}");
    char *schema = repeated("{'additionalProperties': false, 'patternProperties': {",
                            "'\\u005ek?_': {'const': ?}", 12, "}}");
    check(schema, "{'k3_a': 3, 'k11_': 11}", "{'k3_a': 4} | {'k12_': 12}");
    free(schema);
}

static void property_names(void **state) {
    (void)state;
    check("{'propertyNames': {'maxLength': 2, 'pattern': '^a'}, 'properties': {'b': {}}}",
          "{} | {'a': 1, 'ab': 1}", "{'b': 1} | {'abc': 1}");
    check("{'propertyNames': {'enum': ['x', 'y', 'z']}, 'additionalProperties': {'const': 1}, "
          "'minProperties': 2}",
          "{'y': 1, 'x': 1}", "{'x': 1} | {'x': 1, 'x': 1} | {'x': 1, 'w': 1} | {'x': 1, 'y': 2}");
    check("{'propertyNames': false}", "{}", "{'': 1}");
}

static void counts_of_keys(void **state) {
    (void)state;
    check("{'minProperties': 2, 'patternProperties': {'^a': {'const': 1}}}",
          "{'a': 1, 'ab': 1} | {'b': 2, 'a': 1}",
          "{'a': 1} | {'a': 1, 'a': 1} | {'b': 1, '\\u0062': 1}");
    check("{'minProperties': 1, 'maxProperties': 2}", "{'a': 1} | {'a': 1, 'b': 1}",
          "{} | {'a': 1, 'b': 1, 'c': 1}");
    check("{'type': 'object', " ABC ", 'additionalProperties': false, 'minProperties': 2}",
          "{'a': 1, 'c': 1}", "{'b': ''}");
    check("{'type': 'object', " ABC ", 'required': ['c'], 'maxProperties': 2, 'minProperties': 2}",
          "{'a': 1, 'c': 1} | {'c': 1, 'd': 1}", "{'c': 1} | {'a': 1, 'b': '', 'c': 1}");
}

static void dependencies(void **state) {
    (void)state;
    check("{" ABC ", 'dependentRequired': {'a': ['b', 'd'], 'c': []}}",
          "1 | {} | {'b': ''} | {'a': 1, 'b': '', 'd': 0}", "{'a': 1} | {'a': 1, 'b': ''}");
    check("{'dependentSchemas': {'a': {'maxProperties': 1}, 'b': false}}",
          "{'a': 1} | {'c': 1, 'd': 1}", "{'a': 1, 'c': 1} | {'b': 1}");
    check("{'dependencies': {'a': ['b'], 'c': {'type': 'string'}}}", "[] | {'b': 1, 'a': 1}",
          "{'a': 1} | {'c': 1}");
}

static void closed_objects(void **state) {
    (void)state;
    params.closed_objects = 1;
    check("{" ABC ", 'required': ['d']}", "{'c': {'any': 1}, 'd': 1}", "{'d': 1, 'e': 1}");
    check("{" ABC ", 'additionalProperties': true}", "{'e': 1}", "");
    check("{'type': 'object'}", "{'e': 1}", "");
    check("{'properties': {}}", "{}", "{'e': 1}");
    check("{'patternProperties': {'^x': {}}}", "{'xa': 1}", "{'e': 1}");
    check("{'allOf': [{'properties': {'a': {}}}, {'properties': {'b': {}}}], "
          "'not': {'required': ['a', 'c']}}",
          "{'a': 1, 'b': 1}", "{'c': 1}");
    char *schema = repeated("{'oneOf': [",
                            "{'properties': {'a?': {'type': 'null'}, "
                            "'b?': {'type': 'null'}}, 'required': ['a?']}",
                            20, "]}");
    check(schema, "{'a7': null, 'b7': null}", "{'a7': null, 'a8': null} | {'a7': null, 'b8': 1}");
    free(schema);
}

static void items(void **state) {
    (void)state;
    check("{'items': {'type': 'null'}, 'minItems': 2, 'maxItems': 3}",
          "[null, null] | [null, null, null]", "[null] | [null, 1] | [null, null, null, null]");
    check("{'maxItems': 0}", "[]", "[1]");
    check("{'items': false}", "[]", "[1]");
    check("{'type': 'array', 'minItems': 4000000000}", "", "[1]");
}

static void tuples(void **state) {
    (void)state;
    check("{'items': {'type': 'null'}, 'prefixItems': [{'const': 1}, {'const': 2}], 'minItems': 1}",
          "[1] | [1, 2] | [1, 2, null, null]", "[] | [2] | [1, null] | [1, 2, 3]");
    check("{'prefixItems': [{}, {}], 'items': false}", "[] | [1, 2]", "[1, 2, 3]");
    check("{'prefixItems': [{}, false, {}]}", "[1]", "[1, 2]");
    check("{'items': [{'const': 1}], 'additionalItems': {'const': 2}}", "[1, 2, 2]",
          "[1, 1] | [2]");
    check("{'items': {'const': 1}, 'additionalItems': false}", "[1, 1]", "[2]");
    check("{'allOf': [{'prefixItems': [{'minimum': 1}]}, {'items': {'maximum': 2}}]}", "[1, 0]",
          "[0] | [3] | [1, 3]");
}

static void contains(void **state) {
    (void)state;
    check("{'type': 'array', 'contains': {'const': 1}}", "[1] | [0, 0, 1, 1, 0]", "[] | [0, 2]");
    check("{'type': 'array', 'contains': {'const': 1}, 'minContains': 2, 'maxContains': 3, "
          "'maxItems': 4}",
          "[1, 1] | [1, 0, 1, 1]", "[1, 0] | [1, 1, 1, 1] | [1, 1, 0, 0, 0]");
    check("{'contains': {'const': 1}, 'minContains': 0}", "[] | [0]", "");
    check("{'contains': {'const': 1}, 'minContains': 0, 'maxContains': 0}", "[0]", "[0, 1]");
    check("{'prefixItems': [{'type': 'string'}], 'allOf': [{'contains': {'minimum': 5, "
          "'type': 'number'}}, {'contains': {'multipleOf': 2, 'type': 'number'}}]}",
          "['', 6] | ['', 2, 7]", "[6] | ['', 7] | ['', 2]");
}

static void unique_items(void **state) {
    (void)state;
    check("{'type': 'array', 'items': {'enum': ['a', 'b', 1, null]}, 'uniqueItems': true, "
          "'minItems': 2}",
          "['b', 'a'] | [null, 1, 'a', 'b']", "['a'] | ['a', 'b', 'a'] | [1, 1.0] | ['a', 'c']");
    check("{'items': {'anyOf': [{'type': 'integer', 'exclusiveMinimum': 0, 'maximum': 7}, "
          "{'const': 2}]}, 'uniqueItems': true}",
          "[] | [7, 2, 1]", "[0] | [2, 3, 2]");
    check("{'uniqueItems': true, 'maxItems': 1}", "[{}]", "[1, 2]");
    check(
        "{'items': {'type': ['string', 'number', 'null']}, 'uniqueItems': true}",
        "['a', 'ab', '', '1', 1, 10, 1.5, 0, -0.5, null]",
        "['a', 'b', 'a'] | ['a', '\\u0061'] | [1, 1] | [1, 1.0] | [0, -0] | [10, 1e1] | [null, null]");
    check("{'type': 'array', 'items': {'anyOf': [{'enum': ['x', 'a']}, {'type': 'string', "
          "'pattern': '^[ab]$'}]}, 'uniqueItems': true, 'minItems': 3}",
          "['b', 'x', 'a']", "['a', 'x', 'a'] | ['a', 'b']");
    check("{'items': {'type': 'number'}, 'uniqueItems': true}", "[1.0, 2.5, 2, 0.0, 1.05]",
          "[1.0, 1] | [2.5, 2.5] | [2.5.0] | [2.5, 2.50] | [0.0, -0.0]");
    check("{'type': 'array', 'items': {'type': 'number', 'minimum': 0, 'maximum': 1, "
          "'multipleOf': 0.5}, 'uniqueItems': true, 'minItems': 3}",
          "[1.0, 0.5, 0]", "[1, 0] | [1, 0, 1.0]");
    check(
        "{'$schema': 'http://json-schema.org/draft-04/schema#', 'items': {'type': 'integer'}, 'uniqueItems': true}",
        "[1, 2]", "[1.0]");
    check("{'uniqueItems': false}", "[1, 1]", "");
    check("{'enum': [[1, 2], [1, 1.0], [{'a': 1, 'b': 2}, {'b': 2, 'a': 1}]], 'uniqueItems': true}",
          "[1, 2]", "[1, 1] | [{'a': 1, 'b': 2}, {'a': 1, 'b': 2}]");
    check("{'enum': [[1, 2], [1, 1]], 'not': {'uniqueItems': true}}", "[1, 1]", "[1, 2]");
}

static void unevaluated_properties(void **state) {
    (void)state;
    params.any_key_order = 1;
    check("{'$ref': '#/$defs/a', '$defs': {'a': {'properties': {'a': {}}}}, "
          "'allOf': [{'patternProperties': {'^x': {}}}], 'unevaluatedProperties': {'const': 0}}",
          "{'a': 1, 'xy': 1, 'b': 0}", "{'b': 1}");
    check("{'anyOf': [{'properties': {'a': {'const': 1}}}, {'properties': {'b': {'const': 1}}}], "
          "'unevaluatedProperties': false}",
          "{'a': 1} | {'a': 1, 'b': 1}", "{'a': 1, 'b': 2} | {'c': 1}");
    check("{'oneOf': [{'properties': {'a': {}}, 'required': ['a']}, {'required': ['b'], "
          "'additionalProperties': {'const': 1}}], 'unevaluatedProperties': false}",
          "{'a': 2} | {'b': 1, 'c': 1}", "{'a': 2, 'c': 1}");
    check("{'if': {'properties': {'a': {'const': 1}}}, 'then': {'properties': {'b': {}}}, "
          "'else': {'properties': {'a': {}, 'c': {}}}, 'unevaluatedProperties': false}",
          "{'a': 1, 'b': 1} | {'a': 2, 'c': 1}", "{'a': 1, 'c': 1} | {'a': 2, 'b': 1}");
    check("{'properties': {'a': {}}, 'dependentSchemas': {'a': {'properties': {'b': {}}}}, "
          "'unevaluatedProperties': false}",
          "{'a': 1, 'b': 1}", "{'b': 1}");
}

static void unevaluated_items(void **state) {
    (void)state;
    check("{'allOf': [{'prefixItems': [{}, {}]}], 'minItems': 1, 'unevaluatedItems': false}",
          "[1, 2]", "[1, 2, 3]");
    check("{'anyOf': [{'items': {'const': 1}}, {'not': false}], 'unevaluatedItems': {'const': 2}}",
          "[1, 1] | [2]", "[1, 2]");
    check("{'contains': {'const': 1}, 'unevaluatedItems': {'const': 2}}", "[2, 1, 1]",
          "[2] | [1, 3]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(keys_in_order),
        SCHEMA_TEST(order_across_subschemas),
        SCHEMA_TEST(keys_in_any_order),
        SCHEMA_TEST(other_keys),
        SCHEMA_TEST(pattern_properties),
        SCHEMA_TEST(property_names),
        SCHEMA_TEST(counts_of_keys),
        SCHEMA_TEST(dependencies),
        SCHEMA_TEST(closed_objects),
        SCHEMA_TEST(items),
        SCHEMA_TEST(tuples),
        SCHEMA_TEST(contains),
        SCHEMA_TEST(unique_items),
        SCHEMA_TEST(unevaluated_properties),
        SCHEMA_TEST(unevaluated_items),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
