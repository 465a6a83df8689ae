/* What is refused, what the message says, and what a lenient compiler does instead. */
#include "fixture.h"

/* Refused; or else dropped with the same cause, so that `taken` is valid. */
static void check_droppable(const char *schema, lsv_status status, const char *where,
                            const char *cause, const char *taken) {
    char text[LSV_MESSAGE_SIZE];
    params.lenient = 0;
    snprintf(text, sizeof text, "%s: %s", where, cause);
    check_refused(schema, status, text);
    params.lenient = 1;
    check(schema, taken, "");
    snprintf(text, sizeof text, "%s is not enforced: %s", where, cause);
    char *note = with_quotes(text);
    assert_contains(notes, note);
    free(note);
    params.lenient = 0;
}

static void malformed_keywords(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"{'type': 'text'}", "'type' at #/type", "the types are"},
        {"{'type': [1]}", "'type' at #/type", "the types are"},
        {"{'type': 1}", "'type' at #/type", "it must be a string"},
        {"{'required': true}", "'required' at #/required", "it must be a list"},
        {"{'required': [1]}", "'required' at #/required", "the names of keys must be strings"},
        {"{'properties': []}", "'properties' at #/properties", "it must be an object"},
        {"{'properties': {'a/b~\\n': null}}", "'properties' at #/properties/a~1b~0%0A",
         "it must be a schema"},
        {"{'anyOf': [{}, 'string']}", "'anyOf' at #/anyOf/1", "it must be a schema"},
        {"{'not': 3}", "'not' at #/not", "it must be a schema"},
        {"{'minimum': '1'}", "'minimum' at #/minimum", "it must be a number"},
        {"{'multipleOf': 0}", "'multipleOf' at #/multipleOf", "it must be above 0"},
        {"{'multipleOf': NaN}", "'multipleOf' at #/multipleOf", "JSON has no NaN or Infinity"},
        {"{'minimum': -Infinity}", "'minimum' at #/minimum", "JSON has no NaN or Infinity"},
        {"{'minLength': -1}", "'minLength' at #/minLength", "it must be a whole number"},
        {"{'maxContains': 1.5}", "'maxContains' at #/maxContains", "it must be a whole number"},
        {"{'uniqueItems': 1}", "'uniqueItems' at #/uniqueItems", "it must be true or false"},
        {"{'items': {'pattern': '('}}", "'pattern' at #/items/pattern", ""},
        {"{'patternProperties': {'[': false}}", "'patternProperties' at #/patternProperties/[", ""},
        {"{'$ref': '#/$defs/a'}", "'$ref' at #/$ref", "the document has nothing where it points"},
        {"{'$ref': '#a'}", "'$ref' at #/$ref", "the document has nothing"},
        {"{'$ref': '#/allOf/1', 'allOf': [{}]}", "'$ref' at #/$ref", "the document has nothing"},
        {"[]", "the schema at #", "it must be a schema"},
        {"null", "the schema at #", "it must be a schema"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_droppable(cases[i][0], LSV_ERROR_SYNTAX, cases[i][1], cases[i][2], "1 | {'a': ['']}");
    check_refused("{'const': [NaN]}", LSV_ERROR_SYNTAX, "#/const: JSON has no NaN or Infinity");
}

static void beyond_us(void **state) {
    (void)state;
    check_droppable("{'$schema': 'http://json-schema.org/draft-03/schema#'}", LSV_ERROR_UNSUPPORTED,
                    "'$schema' at #/$schema", "the drafts that are known start at 4", "1");
    check_droppable("{'$ref': 'https://example.com/a.json'}", LSV_ERROR_UNSUPPORTED,
                    "'$ref' at #/$ref", "it names another document", "1");
    check_droppable("{'prefixItems': [{'uniqueItems': true, 'maxItems': 1}, "
                    "{'uniqueItems': true}]}",
                    LSV_ERROR_UNSUPPORTED, "'uniqueItems' at #/prefixItems/1/uniqueItems",
                    "it needs items that", "[[], [{}, {}]]");
    check_droppable("{'not': {'uniqueItems': true}}", LSV_ERROR_UNSUPPORTED,
                    "'uniqueItems' at #/not/uniqueItems", "it cannot be negated", "[1, 2]");
    check_droppable("{'minProperties': 2, 'not': {'additionalProperties': {'const': 1}}}",
                    LSV_ERROR_UNSUPPORTED, "'minProperties' at #/minProperties",
                    "here, two unlisted keys", "{'a': 1, 'a': 2}");
    check_droppable("{'allOf': [{'not': {'additionalProperties': {'const': 1}}}, "
                    "{'not': {'additionalProperties': {'const': 2}}}]}",
                    LSV_ERROR_UNSUPPORTED, "/not/additionalProperties", "here, two unlisted keys",
                    "{'a': 3}");
}

/* What is dropped never bars a value, on either side of a negation. */
static void leniency_only_widens(void **state) {
    (void)state;
    params.lenient = 1;
    check("{'type': 'string', 'maxLength': 2, 'not': {'pattern': '(', 'minLength': 1}}", "'' | 'a'",
          "'abc'");
    check("{'enum': ['a', 'b'], 'oneOf': [{'pattern': '('}, {'const': 'a'}]}", "'a' | 'b'", "'c'");
    check("{'patternProperties': {'(': {}}, 'additionalProperties': false}", "{'a': 1}", "");
    assert_contains(notes, "#/additionalProperties is not enforced: a pattern beside it");
    check("{'propertyNames': {'pattern': '('}}", "{'a': 1}", "");
    assert_contains(notes, "#/propertyNames is not enforced");
}

static void nothing_satisfies(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"false", "the schema at #: it leaves no value"},
        {"{'enum': []}", "'enum' at #/enum"},
        {"{'type': []}", "'type' at #/type"},
        {"{'not': {}}", "'not' at #/not"},
        {"{'minimum': 2, 'maximum': 1, 'type': 'number'}", "'maximum' at #/maximum"},
        {"{'type': 'integer', 'minimum': 0.2, 'maximum': 0.8}", "'maximum' at #/maximum"},
        {"{'type': 'string', 'pattern': '^abc$', 'maxLength': 2}", "'maxLength' at #/maxLength"},
        {"{'type': 'string', 'enum': [1]}", "'enum' at #/enum"},
        {"{'oneOf': [{'minimum': 1}, {'minimum': 1}]}", "'oneOf' at #/oneOf"},
        {"{'type': 'object', 'additionalProperties': false, 'required': ['a']}", "at #/required"},
        {"{'type': 'object', 'required': ['a', 'b'], 'maxProperties': 1}", "at #/required"},
        {"{'type': 'object', 'propertyNames': {'const': 'a'}, 'minProperties': 2}",
         "at #/minProperties"},
        {"{'type': 'array', 'items': {'type': 'boolean'}, 'uniqueItems': true, 'minItems': 3}",
         "at #/items"},
        {"{'type': 'array', 'items': {'type': 'string', 'pattern': '^[ab]$'}, 'minItems': 3, "
         "'uniqueItems': true}",
         "at #/items"},
        {"{'type': 'object', 'propertyNames': {'pattern': '^a'}, "
         "'not': {'patternProperties': {'^b': false}}}",
         "'not' at #/not"},
        {"{'type': 'array', 'items': {'const': 1}, 'contains': {'const': 2}}", "at #/contains"},
        {"{'type': 'object', 'properties': {'a': {'$ref': '#'}}, 'required': ['a']}",
         "'$ref' at #/properties/a/$ref"},
        {"{'type': 'object', 'required': ['b'], 'properties': {'a': false, 'b': {'$ref': "
         "'#/$defs/b'}}, '$defs': {'b': {'allOf': [{}, {'type': 'string', 'minLength': 2, "
         "'maxLength': 1}]}}}",
         "'maxLength' at #/$defs/b/allOf/1/maxLength: it leaves no value"},
    };
    for (params.lenient = 0; params.lenient < 2; params.lenient++)
        for (size_t i = 0; i < COUNT(cases); i++)
            check_refused(cases[i][0], LSV_ERROR_EMPTY, cases[i][1]);
}

static void cycles(void **state) {
    (void)state;
    check_refused("{'$ref': '#'}", LSV_ERROR_SYNTAX, "'$ref' at #/$ref: it leads back to itself");
    check_refused("{'items': {'$ref': '#/$defs/a'}, '$defs': {'a': {'anyOf': [{'type': 'null'}, "
                  "{'not': {'$ref': '#/$defs/a'}}]}}}",
                  LSV_ERROR_SYNTAX, "it leads back to itself");
}

#define CHAIN "{'$ref': '#/$defs/d0', '$defs': {"

static void check_limit(const char *before, const char *each, int n, const char *after,
                        const char *cause) {
    char *schema = repeated(before, each, n, after);
    check_refused(schema, LSV_ERROR_LIMIT, cause);
    free(schema);
}

static void check_within(const char *before, const char *each, int n, const char *after,
                         const char *valid, const char *invalid) {
    char *schema = repeated(before, each, n, after);
    check(schema, valid, invalid);
    free(schema);
}

static void limits_on_depth(void **state) {
    (void)state;
    const char *alias = "'d?': {'$ref': '#/$defs/d^'}";
    check_within(CHAIN, alias, 250, ", 'd250': {'const': 1}}}", "1", "2");
    check_limit(CHAIN, alias, 300, ", 'd300': {}}}", "nested more than 256 deep");
    const char *link = "'d?': {'type': 'array', 'minItems': 1, 'items': {'$ref': '#/$defs/d^'}}";
    check_within(CHAIN, link, 500, ", 'd500': {}}}", "", "[[]]");
    check_limit(CHAIN, link, 600, ", 'd600': {}}}", "required values nest more than 512 deep");
    check_limit("{'unevaluatedItems': false, '$ref': '#/$defs/d0', '$defs': {", alias, 70,
                ", 'd70': {}}}", "more than 64 deep");
}

static void limits_on_alternatives(void **state) {
    (void)state;
    const char *either = "{'anyOf': [{'required': ['a?']}, {'required': ['b?']}]}";
    const char *open = "{'properties': {'a?': {'const': 1}, 'b?': {'const': 1}}, "
                       "'required': ['a?']}";
    check_within("{'allOf': [", either, 7, "]}", "1", "{'a0': 1}");
    check_limit("{'allOf': [", either, 40, "]}",
                "'anyOf' at #/allOf/10/anyOf: it makes more than 1,024 alternatives");
    check_limit("{'oneOf': [", open, 12, "]}", "'oneOf' at #/oneOf: it makes more than 1,024");
    check_within("{'anyOf': [", "{'const': [?]}", 1100, "]}", "[1099]", "[1100]");
    check_limit("{'patternProperties': {", "'?': {'minimum': ?}", 10, "}}", "more than 64 classes");
    check_limit("{'allOf': [", "{'contains': {'const': ?}}", 9, "]}", "more than 8 counters");
    check_refused("{'contains': {}, 'maxItems': 5000}", LSV_ERROR_LIMIT, "4,096 states");
    check_limit("{'unevaluatedProperties': false, 'anyOf': [", "{'properties': {'a?': {}}}", 9,
                "]}", "more than 256 ways");
    params.lenient = 1;
    check_within("{'type': 'object', 'oneOf': [", open, 12, "]}", "{'a0': 1, 'a1': 1}", "{}");
    assert_contains(notes, "\"oneOf\" at #/oneOf is not enforced");
}

static void limits_on_work_and_size(void **state) {
    (void)state;
    check_limit(CHAIN,
                "'d?': {'oneOf': [{'$ref': '#/$defs/d^', 'maxLength': 1?}, "
                "{'$ref': '#/$defs/d^', 'minLength': ?}]}",
                40, ", 'd40': {'type': 'string'}}}", "compiling it passes the limit on work");
    check_limit("{'type': 'string', 'allOf': [", "{'pattern': '<?>'}", 26, "]}",
                "'pattern' at #/allOf/25/pattern: the patterns take more than");
    char digits[500];
    snprintf(digits, sizeof digits, "{'maximum': 1.%0400d}", 1);
    check_refused(digits, LSV_ERROR_LIMIT, "#/maximum: a number has at most 400");
    check_refused("{'minimum': 1e401}", LSV_ERROR_LIMIT, "#/minimum: a number has at most 400");
    check_refused("{'multipleOf': 1e-999}", LSV_ERROR_LIMIT, "a number has at most 400");
    check_refused("{'enum': [1e99999999999999999999]}", LSV_ERROR_LIMIT, "#/enum: a number has");
    check_refused("{'multipleOf': 0.123456789}", LSV_ERROR_LIMIT, "'multipleOf' at #/multipleOf: ");

    const size_t size = 800000; /* each becomes seven bytes */
    char *schema = NEW_ARRAY(char, 6 * size + 20);
    char *at = schema + sprintf(schema, "{'const': '");
    for (size_t i = 0; i < size; i++, at += 6)
        memcpy(at, "\\u0001", sizeof "\\u0001");
    memcpy(at, "'}", sizeof "'}");
    check_refused(schema, LSV_ERROR_LIMIT, "longer than 4 MB");
    free(schema);
}

static void a_long_pointer_keeps_its_end(void **state) {
    (void)state;
    char *key = repeated("", "é?", 100, "");
    char schema[1000];
    snprintf(schema, sizeof schema, "{'properties': {'%s': {'type': 1}}}", key);
    check_refused(schema, LSV_ERROR_SYNTAX, "'type' at #/...");
    check_refused(schema, LSV_ERROR_SYNTAX, "é98,é99/type: it must be");
    free(key);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(malformed_keywords),
        SCHEMA_TEST(beyond_us),
        SCHEMA_TEST(leniency_only_widens),
        SCHEMA_TEST(nothing_satisfies),
        SCHEMA_TEST(cycles),
        SCHEMA_TEST(limits_on_depth),
        SCHEMA_TEST(limits_on_alternatives),
        SCHEMA_TEST(limits_on_work_and_size),
        SCHEMA_TEST(a_long_pointer_keeps_its_end),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
