/* $ref, the names that it can use, and drafts. */
#include "fixture.h"

#define DRAFT(name) "'$schema': 'http://json-schema.org/draft-" name "/schema#', "

static void pointers(void **state) {
    (void)state;
    check("{'$ref': '#/definitions/a~1b~0%25', 'definitions': {'a/b~%': {'const': 1}}}", "1", "2");
    check("{'prefixItems': [{'const': 1}, {'$ref': '#/prefixItems/0'}]}", "[1, 1]", "[1, 2]");
    check("{'$ref': '#/components/', 'components': {'': {'const': 1}}}", "1", "2");
    check("{'$defs': {'unused': {'type': 'nonsense', '$ref': 'elsewhere'}}}", "1", "");
}

static void recursion(void **state) {
    (void)state;
    check("{'type': 'object', 'properties': {'kids': {'type': 'array', 'items': {'$ref': '#'}}}, "
          "'additionalProperties': false}",
          "{'kids': [{}, {'kids': [{'kids': []}]}]}", "{'kids': [{'kids': [1]}]}");
    check("{'oneOf': [{'type': 'null'}, {'type': 'object', 'properties': {'next': {'$ref': '#'}}, "
          "'required': ['next']}]}",
          "null | {'next': {'next': null}}", "{'next': {}}");
    check("{'$defs': {'a': {'items': {'$ref': '#/$defs/a'}, 'maxItems': 2}, 'b': {'items': "
          "{'$ref': '#/$defs/b'}, 'type': 'array'}}, 'allOf': [{'$ref': '#/$defs/a'}, "
          "{'$ref': '#/$defs/b'}]}",
          "[[[], []]]", "[[1]] | [[[], [], []]]");
    check("{'type': 'array', 'items': {'not': {'$ref': '#'}}}", "[] | [1] | [[[]]]", "[[]]");
}

/* The search for a value meets `a` inside itself before it finds that `a` can be null. */
static void recursion_that_ends_late(void **state) {
    (void)state;
    check(
        "{'type': 'array', 'minItems': 2, 'prefixItems': [{'$ref': '#/$defs/a'}, "
        "{'$ref': '#/$defs/b'}], '$defs': {'a': {'anyOf': [{'$ref': '#/$defs/b'}, "
        "{'const': {}}]}, 'b': {'type': 'array', 'minItems': 1, 'items': {'$ref': '#/$defs/a'}}}}",
        "[{}, [[{}]]]", "[{}, {}]");
}

static void endless_recursion_is_no_dead_end(void **state) {
    (void)state;
    params.whitespace = 0;
    check("{'type': 'array', 'items': {'$ref': '#/$defs/a'}, '$defs': {'a': {'type': 'array', "
          "'minItems': 1, 'items': {'$ref': '#/$defs/a'}}}}",
          "[]", "[[]]");
}

static void identifiers(void **state) {
    (void)state;
    check("{'$id': 'https://example.com/a/b/root.json?q', 'prefixItems': [{'$ref': 'one.json'}, "
          "{'$ref': '../c/./two.json#/$defs/x'}, {'$ref': '/a/c/two.json#y'}, "
          "{'$ref': '//example.com/a/b/one.json'}, {'$ref': 'urn:example:four'}], "
          "'$defs': {'a': {'$id': 'one.json', 'const': 1}, 'b': {'$id': '/a/c/two.json', "
          "'$defs': {'x': {'$ref': '#/$defs/z'}, 'y': {'$anchor': 'y', 'const': 3}, "
          "'z': {'const': 2}}}, 'c': {'allOf': [{'$id': 'urn:example:four', 'const': 4}]}, "
          "'z': false}}",
          "[1, 2, 3, 1, 4]", "[2] | [1, 1] | [1, 2, 2] | [1, 2, 3, 2] | [1, 2, 3, 1, 1]");
    check("{'$id': 'https://example.com', '$ref': 'https://example.com/a', "
          "'$defs': {'a': {'$id': 'a', 'const': 1}}}",
          "1", "2");
    check("{" DRAFT("04") "'items': {'$ref': '#one'}, 'definitions': {'a': {'id': '#one', "
                          "'enum': [1]}}}",
          "[1]", "[2]");
    check("{'items': {'id': 'label', 'items': {'$ref': '#/definitions/a'}}, "
          "'definitions': {'a': {'const': 1}}}",
          "[[1]]", "[[2]]");
    check_refused("{'$ref': 'a', 'const': {'$id': 'a'}}", LSV_ERROR_UNSUPPORTED,
                  "another document");
}

static void dynamic_references(void **state) {
    (void)state;
    check("{'prefixItems': [{'$ref': 'ones'}, {'$ref': 'twos'}, {'$ref': 'list'}], '$defs': {"
          "'list': {'$id': 'list', 'items': {'$dynamicRef': '#item'}, "
          "'$defs': {'i': {'$dynamicAnchor': 'item'}}}, "
          "'ones': {'$id': 'ones', '$ref': 'list', '$defs': {'i': {'$dynamicAnchor': 'item', "
          "'const': 1}}}, "
          "'twos': {'$id': 'twos', '$ref': 'list', '$defs': {'i': {'$dynamicAnchor': 'item', "
          "'const': 2}}}}}",
          "[[1], [2], [3]]", "[[2]] | [[1], [1]]");
    check("{'$recursiveAnchor': true, 'maxItems': 1, '$ref': 'tree', '$defs': {'t': {'$id': "
          "'tree', '$recursiveAnchor': true, 'items': {'$recursiveRef': '#'}}}}",
          "[[[]]]", "[[1, 2]]");
}

static void siblings_of_a_reference(void **state) {
    (void)state;
    check("{'$ref': '#/$defs/a', 'maximum': 5, '$defs': {'a': {'minimum': 1}}}", "3", "0 | 6");
    check("{" DRAFT("07") "'$ref': '#/definitions/a', 'maximum': 5, 'title': 'x', "
                          "'definitions': {'a': {'minimum': 1}}}",
          "6", "0");
    assert_string_equal(notes, "\"maximum\" at #/maximum has no effect: the draft that \"$schema\" "
                               "names ignores it beside \"$ref\"\n");
}

static void keywords_of_a_later_draft(void **state) {
    (void)state;
    check("{" DRAFT("04") "'const': 1}", "2", "");
    assert_contains(notes, "\"const\" at #/const has no effect: the draft");
    check("{" DRAFT("06") "'const': 1}", "1", "2");
    assert_string_equal(notes, "");
}

static void references_that_fork_and_meet(void **state) {
    (void)state;
    char *schema = repeated("{'$ref': '#/$defs/d0', '$defs': {",
                            "'d?': {'allOf': [{'$ref': '#/$defs/d^'}, "
                            "{'$ref': '#/$defs/d^', 'maxLength': 1?}]}",
                            40, ", 'd40': {'type': 'string'}}}");
    check(schema, "'0123456789'", "'0123456789a' | 1");
    free(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(pointers),
        SCHEMA_TEST(recursion),
        SCHEMA_TEST(recursion_that_ends_late),
        SCHEMA_TEST(endless_recursion_is_no_dead_end),
        SCHEMA_TEST(identifiers),
        SCHEMA_TEST(dynamic_references),
        SCHEMA_TEST(siblings_of_a_reference),
        SCHEMA_TEST(keywords_of_a_later_draft),
        SCHEMA_TEST(references_that_fork_and_meet),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
