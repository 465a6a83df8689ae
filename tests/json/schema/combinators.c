/* allOf, anyOf, oneOf, not and if. */
#include "fixture.h"

static void all_and_any(void **state) {
    (void)state;
    check("{'allOf': [{'type': ['string', 'number']}, {'type': ['integer', 'null']}]}", "1",
          "'' | null | 1.5");
    check("{'anyOf': [{'type': 'string', 'maxLength': 1}, {'type': 'string', 'minLength': 3}, "
          "{'type': 'null'}, false]}",
          "'a' | 'abc' | null", "'ab' | 1");
    check("{'type': 'object', 'allOf': [{'anyOf': [{'required': ['a']}, {'required': ['b']}]}, "
          "{'anyOf': [{'required': ['a']}, {'required': ['c']}]}]}",
          "{'a': 1} | {'c': 1, 'b': 1}", "{'b': 1} | {'c': 1}");
}

/* One alternative is dropped for another only if that allows all that it does. */
static void alternatives_that_overlap(void **state) {
    (void)state;
    check("{'anyOf': [{'items': {'type': 'integer', 'minimum': 1}}, {'items': {'type': 'integer'}},"
          " {'prefixItems': [{'type': 'null'}], 'items': {'type': 'integer'}}]}",
          "[0, 1] | [null, 1]", "[1, null]");
    check("{'type': 'string', 'anyOf': [{'pattern': 'a'}, {'pattern': 'a', 'format': 'uuid'}, "
          "{'pattern': 'b'}]}",
          "'a' | 'b'", "'c'");
    params.closed_objects = 1;
    check("{'anyOf': [{'properties': {'a': {}}}, {'properties': {'a': {}, 'b': {}}}]}",
          "{'a': 1, 'b': 1}", "{'c': 1}");
}

static void one_of_scalars(void **state) {
    (void)state;
    check("{'oneOf': [{'type': 'integer'}, {'minimum': 2}]}", "1 | 2.5 | 'a'", "3 | 3.0 | 1.5");
    check("{'type': 'string', 'oneOf': [{'pattern': 'a'}, {'pattern': 'b'}, {'maxLength': 1}]}",
          "'aa' | 'bb' | 'c'", "'ab' | 'a' | 'cc'");
    check("{'oneOf': [{'type': 'null'}, {'type': ['null', 'boolean']}]}", "true", "null");
    check("{'oneOf': [{'const': 1}]}", "1", "2");
}

static void one_of_objects(void **state) {
    (void)state;
    check("{'type': 'object', 'oneOf': [{'required': ['a', 'b']}, {'required': ['a', 'c']}]}",
          "{'a': 1, 'b': 1} | {'c': 1, 'a': 1}", "{'a': 1} | {'a': 1, 'b': 1, 'c': 1}");
    check("{'oneOf': [{'properties': {'a': {'type': 'null'}}, 'required': ['a']}, "
          "{'properties': {'b': {'type': 'null'}}, 'required': ['b']}]}",
          "{'a': null} | {'a': null, 'b': 1}", "{'a': null, 'b': null} | {} | 1");
    check("{'type': 'object', 'oneOf': [{'properties': {'a': {}, 'c': {}}, "
          "'additionalProperties': false}, {'properties': {'b': {}, 'c': {}}, "
          "'additionalProperties': false}]}",
          "{'a': 1} | {'b': 1, 'c': 1}", "{} | {'c': 1} | {'a': 1, 'b': 1}");
}

static void tags_keep_branches_apart(void **state) {
    (void)state;
    static const char *const tags[] = {"{'const': 't?'}", "{'pattern': '\\u005et?$'}"};
    for (size_t i = 0; i < COUNT(tags); i++) {
        char branch[100];
        snprintf(branch, sizeof branch, "{'properties': {'t': %s, 'v?': {'const': ?}}}", tags[i]);
        char *schema = repeated("{'type': 'object', 'required': ['t'], 'properties': "
                                "{'t': {'type': 'string'}}, 'oneOf': [",
                                branch, i == 0 ? 200 : 15, "]}");
        check(schema, "{'t': 't12', 'v12': 12, 'v3': 0}", "{'t': 't12', 'v12': 3} | {'t': 'u'}");
        free(schema);
    }
}

static void closing_keeps_branches_apart(void **state) {
    (void)state;
    params.closed_objects = 1;
    char *schema = repeated("{'type': 'object', 'oneOf': [",
                            "{'required': ['id', 'a?', 'b?', 'c?'], 'properties': {'id': {}, "
                            "'a?': {'const': 1}, 'b?': {}, 'c?': {}}}",
                            40, "]}");
    check(schema, "{'id': 0, 'a7': 1, 'b7': 2, 'c7': 3}",
          "{'id': 0, 'a7': 1, 'b7': 2} | {'id': 0, 'a7': 1, 'b7': 2, 'c7': 3, 'a8': 1}");
    free(schema);
    check(
        "{'oneOf': [{'properties': {'a': {}}, 'patternProperties': {'^b': {}}, 'required': ['a']}, "
        "{'required': ['b1', 'b2']}]}",
        "{'a': 1, 'b1': 1} | {'a': 1, 'b2': 1}", "{'a': 1, 'b1': 1, 'b2': 1}");
}

/* As pydantic writes a union whose tags have defaults. */
static void a_discriminator_is_required(void **state) {
    (void)state;
    char *schema = repeated("{'discriminator': {'propertyName': 't'}, 'oneOf': [",
                            "{'type': 'object', 'required': ['a?', 'b?'], 'properties': {'a?': "
                            "{'const': 1}, 't': {'const': ?, 'default': ?}, 'b?': {'const': 2}}}",
                            50, "]}");
    check(schema, "{'a7': 1, 't': 7, 'b7': 2}", "{'a7': 1, 'b7': 2} | {'a7': 1, 't': 8, 'b7': 2}");
    free(schema);
    check("{'discriminator': 't', 'oneOf': [{'type': 'object'}, {'type': 'null'}]}", "{}", "1");
}

static void not_scalars(void **state) {
    (void)state;
    check("{'not': {'type': ['string', 'integer']}}", "1.5 | null | []", "1 | 1.0 | ''");
    check("{'not': {'enum': ['a', 1, 2.5, true]}}", "'b' | 'aa' | 2 | false | {}",
          "'a' | '\\u0061' | 1 | 1.0 | 2.50 | true");
    check("{'not': {'minimum': 1, 'exclusiveMaximum': 3, 'multipleOf': 0.5}}", "0 | 3 | 1.25",
          "1 | 2.5 | 'a'");
    check("{'not': {'minLength': 2, 'maxLength': 3, 'pattern': '^a'}}", "'a' | 'abcd' | 'bb'",
          "'ab' | 1");
    check("{'not': {'not': {'const': 1}}}", "1", "2");
    check("{'not': {'oneOf': [{'minimum': 1}, {'maximum': 2}, {'const': 5}]}}", "1.5 | 5 | 'a'",
          "0 | 3");
    check("{'not': {'anyOf': [{'minimum': 1}, {'maximum': 0}]}}", "0.5", "0 | 1 | 'a'");
}

static void not_arrays(void **state) {
    (void)state;
    check("{'not': {'const': [1, 2]}}", "[1] | [1, 3] | [2, 2] | [1, 2, 3] | 1", "[1, 2]");
    check("{'not': {'prefixItems': [{}], 'items': {'const': 1}}}", "[1, 2] | [1, 1, 2, 1]",
          "[] | [2] | [2, 1]");
    check("{'not': {'contains': {'const': 1}, 'maxContains': 2}}", "[] | [2] | [1, 1, 2, 1]",
          "[1] | [1, 2, 1]");
}

static void not_objects(void **state) {
    (void)state;
    check("{'not': {'required': ['a', 'b']}}", "{} | {'a': 1}", "{'a': 1, 'b': 1} | 1");
    check("{'not': {'properties': {'a': {'const': 1}}}}", "{'b': 1, 'a': 2}", "{} | {'a': 1}");
    check("{'not': {'const': {'a': 1}}}", "{} | {'a': 2} | {'a': 1, 'b': 1} | {'b': 1, 'a': 1}",
          "{'a': 1}");
    check("{'allOf': [{'not': {'propertyNames': {'pattern': 'a'}}}, "
          "{'not': {'propertyNames': {'maxLength': 1}}}]}",
          "{'bb': 1} | {'aa': 1, 'b': 1}", "{} | {'b': 1} | {'aa': 1}");
    check("{'required': ['b'], 'not': {'propertyNames': {'pattern': 'a'}}}", "{'b': 1}", "{}");
}

/* A repeat of the key that fails would hide it from a reader, so that key comes last. */
static void some_unlisted_key_fails(void **state) {
    (void)state;
    check("{'properties': {'a': {}}, 'not': {'additionalProperties': {'const': 1}}}",
          "{'a': 2} | {'b': 1, 'c': 2}", "{} | {'a': 1, 'b': 1} | {'b': 2, 'b': 1}");
}

static void conditions(void **state) {
    (void)state;
    check("{'if': {'minimum': 0}, 'then': {'multipleOf': 2}, 'else': {'multipleOf': 3}}",
          "4 | -3 | 'a'", "3 | -4");
    check("{'else': false, 'if': {'type': 'null'}}", "null", "1");
    check("{'then': false, 'else': false}", "1", "");
    check("{'if': false}", "1", "");
    char *schema = repeated("{'properties': {'t': {'type': 'integer'}}, 'allOf': [",
                            "{'if': {'properties': {'t': {'const': ?}}, 'required': ['t']}, "
                            "'then': {'required': ['v?']}}",
                            30, "]}");
    check(schema, "{} | {'t': 7, 'v7': 0} | {'t': 30}", "{'t': 7} | {'t': 7, 'v8': 0}");
    free(schema);
}

static void equal_subschemas_share_a_rule(void **state) {
    (void)state;
    char *schema =
        repeated("{\"prefixItems\": [", "{\"title\": \"?\", \"minLength\": 77}", 9, "]}");
    char grammar[2000];
    size_t size;
    assert_ok(lsv_schema_write_grammar(schema, strlen(schema), NULL, grammar, sizeof grammar, &size,
                                       NULL, 0));
    assert_contains(grammar, "length(77,)");
    assert_null(strstr(strstr(grammar, "length(77,)") + 1, "length(77,)"));
    free(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(all_and_any),
        SCHEMA_TEST(alternatives_that_overlap),
        SCHEMA_TEST(one_of_scalars),
        SCHEMA_TEST(one_of_objects),
        SCHEMA_TEST(tags_keep_branches_apart),
        SCHEMA_TEST(closing_keeps_branches_apart),
        SCHEMA_TEST(a_discriminator_is_required),
        SCHEMA_TEST(not_scalars),
        SCHEMA_TEST(not_arrays),
        SCHEMA_TEST(not_objects),
        SCHEMA_TEST(some_unlisted_key_fails),
        SCHEMA_TEST(conditions),
        SCHEMA_TEST(equal_subschemas_share_a_rule),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
