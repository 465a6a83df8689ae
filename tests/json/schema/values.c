/* Types, constants, numbers, strings and white space. */
#include "fixture.h"

#define DRAFT_4 "'$schema': 'http://json-schema.org/draft-04/schema#', "

static void any_json(void **state) {
    (void)state;
    const char *valid =
        "null | true | -1.5e3 | 'a\\u00e9\\/' | [] | [1, [{}]] | {'a': {'': [null]}}";
    const char *invalid = "nul | 01 | 1. | 'a\nb' | '\\x' | [1,] | {'a'} | {1: 2} |  1 | [] ";
    check("{}", valid, invalid);
    check("true", valid, invalid);
    check("{'title': 'x', '$comment': 'y'}", valid, invalid);
    assert_string_equal(notes, "");
    check("{'name': 'Pet', 'schema': {'type': 'null'}}", valid, invalid);
    assert_string_equal(notes, "the schema at # has no effect: none of its keys is a keyword that "
                               "tests a value\n");
    check("{'type': 'null', 'default': 3, 'x-order': [1], 'nullable': false, 'types': 1, '': 1}",
          "null", "3");
    assert_string_equal(notes, "");
    check("{'items': {'type': 'string', 'nullable': true, 'max_length': 1, 'ref': '#'}}", "['ab']",
          "[null]");
    assert_string_equal(
        notes,
        "\"nullable\" at #/items/nullable has no effect: it is OpenAPI's. Add \"null\" to the types\n"
        "\"max_length\" at #/items/max_length has no effect: the keyword is \"maxLength\"\n"
        "\"ref\" at #/items/ref has no effect: the keyword is \"$ref\"\n");
}

static void types(void **state) {
    (void)state;
    check("{'type': 'null'}", "null", "false | 0 | ''");
    check("{'type': 'boolean'}", "true | false", "null | 1");
    check("{'type': 'string'}", "'' | 'é'", "1 | []");
    check("{'type': 'array'}", "[] | [1, 'a']", "{}");
    check("{'type': 'object'}", "{} | {'a': 1}", "[]");
    check("{'type': ['integer', 'null']}", "null | -3 | 1.0 | 123456789012345678901234",
          "1.5 | ''");
    check("{'type': ['integer', 'number']}", "1.5 | 2", "'2'");
    check("{" DRAFT_4 "'type': 'integer'}", "0 | -12", "1.0 | 1e2 | 012");
}

static void keywords_spare_other_types(void **state) {
    (void)state;
    check("{'minimum': 3, 'maxLength': 1, 'minItems': 1, 'required': ['a']}",
          "null | 3 | 'a' | [0] | {'a': 0}", "2 | 'ab' | [] | {}");
}

static void constants(void **state) {
    (void)state;
    check("{'enum': ['a', 'ab', 1, -2.5, true, null, 'a']}",
          "'a' | 'ab' | 1 | 1.0 | -2.5 | true | null", "'b' | '' | 2 | 1.5 | false | '1'");
    check(
        "{'const': [1, {'b': [], 'a': null}]}",
        "[1, {'a': null, 'b': []}] | [1.0,{'b':[],'a':null}]",
        "[1] | [1, {'a': null}] | [1, {'a': null, 'b': [], 'c': 1}] | [1, {'a': null, 'b': [0]}]");
    check("{'const': {}}", "{} | { }", "{'a': 1} | []");
    check("{'const': null}", "null", "0");
    check("{'enum': [10e-1, 0.50, -0.0, 1e-7, 1.5e300]}",
          "1 | 0.5 | 0 | 1e-07 | 0.0000001 | 1.5e+300", "10 | 1e-8 | 1e+300");
    check("{'const': 18446744073709551617}", "18446744073709551617", "18446744073709551616");
    check("{" DRAFT_4 "'type': 'integer', 'enum': [1, 1.5]}", "1", "1.0 | 1.5");
}

static void constants_meet_other_keywords(void **state) {
    (void)state;
    check("{'enum': ['a', 'éé', 'abc', 'xy', 1], 'type': 'string', 'maxLength': 2, "
          "'pattern': '^[^x]'}",
          "'a' | 'éé'", "'abc' | 'xy' | 1");
    check("{'minLength': 2, 'format': 'ipv4', 'enum': ['1', '1.2.3.4', '1.2.3']}", "'1.2.3.4'",
          "'1' | '1.2.3'");
    check("{'minimum': 2, 'exclusiveMaximum': 9, 'multipleOf': 1.5, 'enum': [1.5, 3, 4, 7.5, 9]}",
          "3 | 7.5", "1.5 | 4 | 9");
    check("{'enum': ['a', 'b', 'c', 'dd'], 'oneOf': [{'enum': ['a', 'b']}, "
          "{'anyOf': [{'const': 'b'}, {'not': {'maxLength': 1}}]}]}",
          "'a' | 'dd'", "'b' | 'c'");
}

static void users_text_stays_text(void **state) {
    (void)state;
    check("{'enum': ['\\'', '\\\\', 'a\\nb\\t\\u0001\\u0000', '\\') | root # [', '@text()', '😀']}",
          "'\\'' | '\\\\' | 'a\\nb\\t\\u0001\\u0000' | '@text()' | '😀'", "''' | 'a' | ''");
    check("{'properties': {'a\\'\\\\\\n': {'const': 1}, ' ::= <[0]>': {'const': 2}}}",
          "{'a\\'\\\\\\n': 1, ' ::= <[0]>': 2, 'a': 3}",
          "{'a\\'\\\\\\n': 2} | {'a\\u0022\\\\\\n': 2} | {' ::= <[0]>': 1}");
    check("{'pattern': '^\\'\\\\\\\\\\\\)\\u0001$'}", "'\\'\\\\)\\u0001'", "'\\')'");
}

static void bounds(void **state) {
    (void)state;
    check("{'minimum': -1.5, 'exclusiveMaximum': 10}", "-1.5 | 0 | 9.999 | 1e-05",
          "-1.51 | 10 | 10.0 | 1e1");
    check("{'type': 'integer', 'exclusiveMinimum': 0.5, 'maximum': 2.5}", "1 | 2", "0 | 3 | 1.5");
    check("{'minimum': 1, 'allOf': [{'minimum': 0}, {'exclusiveMinimum': 1}, {'minimum': 1}]}",
          "1.01", "1 | 0.5");
    check("{'minimum': 5, 'maximum': 5.0}", "5", "4.9 | 5.1");
    check("{'maximum': 18446744073709551616, 'minimum': -1.7976931348623157e308}",
          "18446744073709551616 | -1e+308", "18446744073709551617 | -2e+308");
    check("{" DRAFT_4 "'minimum': 1, 'exclusiveMinimum': true, 'maximum': 3, "
          "'exclusiveMaximum': false}",
          "1.5 | 3", "1 | 3.5");
}

static void multiples(void **state) {
    (void)state;
    check("{'multipleOf': 0.01}", "0.07 | -19.99 | 5", "0.075");
    check("{'type': 'integer', 'multipleOf': 4, 'allOf': [{'multipleOf': 6}], 'maximum': 30}",
          "0 | 24 | -12", "4 | 18 | 36");
}

static void lengths(void **state) {
    (void)state;
    check("{'minLength': 2, 'maxLength': 3.0}", "'ab' | 'é😀\\n' | '\\ud83d\\ude00a'",
          "'a' | '😀' | 'abcd'");
    check("{'type': 'string', 'maxLength': 4294967295}", "'' | 'abc'", "1");
    check("{'type': 'string', 'minLength': 4294967290, 'maxLength': 1e30}", "", "'abc'");
}

static void patterns_and_formats(void **state) {
    (void)state;
    check("{'pattern': 'b+c'}", "'abbcd' | 'b\\u0063'", "'ac'");
    check("{'pattern': '^(?!ab)[a-z]*$', 'minLength': 2, 'maxLength': 3}", "'ba' | 'aab'",
          "'ab' | 'b' | 'bbbb' | 'b1'");
    check("{'format': 'date', 'pattern': '^20'}", "'2024-02-29'", "'2023-02-29' | '1999-01-01'");
    check("{'type': 'string', 'format': 'uri', 'maxLength': 12}", "'http://a.b/'",
          "'a b' | 'http://a.b/cd'");
    check("{'pattern': '[^\\\\s\\\\S]'}", "1", "'' | 'a'");
    check("{'format': 'time', 'pattern': '^1'}", "'10:00:00Z'", "'10:00'");
    check("{'format': 'time', 'pattern': '^[0-9]{2}:[0-9]{2}$'}", "'10:00'", "'10:00:00Z'");
    assert_contains(notes, "#/format has no effect: the pattern beside it");
    check("{'format': 'uuid4'}", "'x'", "");
    assert_contains(notes, "\"format\" at #/format has no effect: it is not one of the formats");
}

/* The compiler has a list of the names, which must be the core's. */
static void every_format_is_known(void **state) {
    (void)state;
    static const char *const formats[][2] = {{"date", "2024-01-31"},
                                             {"date-time", "2024-01-31T10:00:00Z"},
                                             {"time", "10:00:00+01:00"},
                                             {"duration", "P1DT2H"},
                                             {"email", "a@example.com"},
                                             {"idn-email", "a@example.com"},
                                             {"hostname", "example.com"},
                                             {"idn-hostname", "example.com"},
                                             {"ipv4", "10.0.0.1"},
                                             {"ipv6", "::1"},
                                             {"uri", "a:b"},
                                             {"uri-reference", "../a"},
                                             {"iri", "a:é"},
                                             {"iri-reference", "é"},
                                             {"uri-template", "/{a}"},
                                             {"json-pointer", "/a~1b"},
                                             {"relative-json-pointer", "1/a"},
                                             {"uuid", "123e4567-e89b-12d3-a456-426614174000"}};
    for (size_t i = 0; i < COUNT(formats); i++) {
        char schema[60], valid[60];
        snprintf(schema, sizeof schema, "{'format': '%s'}", formats[i][0]);
        snprintf(valid, sizeof valid, "'%s'", formats[i][1]);
        check(schema, valid, "'{ ^'");
        assert_string_equal(notes, "");
    }
}

static void white_space(void **state) {
    (void)state;
    const char *schema = "{'properties': {'a': {'items': {'const': 1}}}}";
    params.whitespace = 2;
    check(schema, "{'a':[1,1]} | {\r\n'a'\t :  [  1  ,  1  ]  ,  'b':{  }  }",
          "{   } | {'a'   :[]} | {'a':[   ]} | {'a':[1   ]} | {'a':[]   } | {'b':[1,   2]}");
    params.whitespace = 0;
    check(schema, "{'a':[1,1],'b':{'c':' '}}", "{ } | {'a': []} | {'b':[1, 2]}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(any_json),
        SCHEMA_TEST(types),
        SCHEMA_TEST(keywords_spare_other_types),
        SCHEMA_TEST(constants),
        SCHEMA_TEST(constants_meet_other_keywords),
        SCHEMA_TEST(users_text_stays_text),
        SCHEMA_TEST(bounds),
        SCHEMA_TEST(multiples),
        SCHEMA_TEST(lengths),
        SCHEMA_TEST(patterns_and_formats),
        SCHEMA_TEST(every_format_is_known),
        SCHEMA_TEST(white_space),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
