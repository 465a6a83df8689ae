#include "fixture.h"

#define CONST(value) "{'type': 'const_string', 'value': '" value "'}"
#define ANY_TEXT "{'type': 'any_text'}"
#define DIGIT "{'type': 'regex', 'pattern': '[0-9]'}"
#define TOKEN(token) "{'type': 'token', 'token': " token "}"
#define TAG_OF(begin, content, end)                                                                \
    "{'type': 'tag', 'begin': " begin ", 'content': " content ", 'end': " end "}"
#define TAG(begin, content, end) TAG_OF("'" begin "'", content, "'" end "'")
#define F_AND_G                                                                                    \
    "[" TAG("<f=a>", DIGIT,                                                                        \
            "</f>") ", {'begin': '<f=b>', 'content': " CONST("x") ", 'end': '</f>'}]"
#define A1 "<f=a>1</f>"
#define BX "<f=b>x</f>"

static const char *wrapped(const char *format) {
    return printed("{'type': 'structural_tag', 'format': %s}", format);
}

static void check_format(const char *format, const char *valid, const char *invalid) {
    check(wrapped(format), valid, invalid);
}

/* For formats that tell a token from its bytes. */
static void check_tokens(const char *format, const char *const *texts, size_t n_valid, size_t n) {
    lsv_matcher *matcher = matcher_for(wrapped(format));
    for (size_t i = 0; i < n; i++) {
        lsv_token tokens[1024];
        if (takes(matcher, tokens, split(texts[i], false, tokens)) != (i < n_valid))
            fail_with("%s %s %s", format, i < n_valid ? "refuses" : "takes", texts[i]);
    }
    lsv_matcher_free(matcher);
}

#define TEXTS(...)                                                                                 \
    (const char *const[]) {                                                                        \
        __VA_ARGS__                                                                                \
    }
#define CHECK_TOKENS(format, n_valid, ...)                                                         \
    check_tokens(format, TEXTS(__VA_ARGS__), n_valid, sizeof(TEXTS(__VA_ARGS__)) / sizeof(char *))

static void the_old_form(void **state) {
    (void)state;
    check("{'type': 'structural_tag', 'triggers': ['<f=', '<tool_call>'], 'structures': ["
          "{'begin': '<f=a>', 'schema': {'required': ['n'], 'type': 'object'}, 'end': '</f>'}, "
          "{'begin': '<f=b>', 'schema': '{\\'const\\': 1}', 'end': '</f>'}, "
          "{'begin': '<tool_call>', 'schema': null, 'end': '</tool_call>'}]}",
          " | a <f | so <f=a>{'n': 1}</f> and <f=b>1</f>. | <tool_call>[]</tool_call>",
          "<f= | <f=c>1</f> | <f=a>{}</f> | <f=b>2</f> | <f=b>1 | <tool_call>x</tool_call>");
    check("{'triggers': ['<'], 'at_least_one': true, 'structures': [{'begin': '<', 'end': '>'}]}",
          "<1> so <2>", " | so <1>");
}

static void constants_stay_text(void **state) {
    (void)state;
    check_format(CONST("\\' |[a]*\\\\%s\\n#\xc3\xa9"), "' |[a]*\\%s\n#\xc3\xa9", " | a");
    check_format(CONST(""), "", "a");
    check_format("{'value': '<|turn|>a'}", "<|turn|>a", "a");
    check_format("{'type': 'any_text', 'excludes': ['\\')', '.*']}", "a.b*)'", "a') | a.*");
}

static void sequences_and_choices(void **state) {
    (void)state;
    check_format("{'type': 'sequence', 'elements': [" CONST(
                     "a") ", {'type': 'or', 'elements': [" DIGIT
                          ", " CONST("b") ", " TAG("(", DIGIT, ")") "]}, " CONST("c") "]}",
                 "a1c | abc | a(1)c", "ac | a1 | bc | a1bc");
}

static void repeats(void **state) {
    (void)state;
    check_format("{'type': 'optional', 'content': " CONST("ab") "}", " | ab", "a | abab");
    check_format("{'type': 'plus', 'content': " CONST("ab") "}", "ab | abab", " | abb");
    check_format("{'type': 'star', 'content': {'type': 'optional', 'content': " DIGIT "}}",
                 " | 123", "a");
    check_format("{'type': 'repeat', 'min': 2, 'max': 3, 'content': " DIGIT "}", "12 | 123",
                 "1 | 1234");
    check_format("{'type': 'repeat', 'min': 2, 'max': -1, 'content': " DIGIT "}", "12 | 12345",
                 "1");
    check_format("{'type': 'repeat', 'min': 0, 'max': 2147483647, 'content': " DIGIT "}", " | 12",
                 "a");
}

static void text_stops_at_the_end_of_its_tag(void **state) {
    (void)state;
    check_format(ANY_TEXT, " | a\n\xc3\xa9", NULL);
    check_format("{'type': 'any_text', 'excludes': ['', 'no'], 'max_chars': 3, 'max_tokens': null}",
                 "n | \xc3\xa9on", "ano | abcd");
    check_format("{'type': 'any_text', 'max_chars': 1}", "a", "ab");
    check_format(TAG("<think>", ANY_TEXT, "</think>"), "<think></think> | <think>a </ b</think>",
                 "<think>a | <think>a</think>b</think>");
    check_format(
        TAG_OF("''", "{'type': 'sequence', 'elements': [" ANY_TEXT ", " DIGIT "]}", "['.', '!']"),
        "a1. | 1!", "a. | a!1.");
    check_format(TAG("(", TAG("[", ANY_TEXT, "]"), ")"), "([)])", "([]])");
    check_format(TAG("a", ANY_TEXT, ""), "a | abc", "b");
}

static const char *triggered(const char *more) {
    return printed("{'type': 'triggered_tags', 'triggers': ['<f='], 'tags': " F_AND_G "%s}", more);
}

static void triggered_tags(void **state) {
    (void)state;
    check_format(triggered(""), " | <f | <<f" A1 " | a" A1 "b" BX BX "c",
                 "<f= | <f=c> | <f=a>x</f>");
    check_format(triggered(", 'at_least_one': true"), A1 " | " A1 "b" BX "c", " | a" A1);
    check_format(triggered(", 'stop_after_first': true"), " | a | a" A1, A1 "b | " A1 BX);
    check_format(triggered(", 'at_least_one': true, 'stop_after_first': true"), A1 " | " BX,
                 " | a" A1 " | " A1 "b");
    check_format(triggered(", 'excludes': ['x']"), "a" BX, "x | x" BX " | " BX "x");
    check_format(printed(TAG("(", "%s", ")"), triggered("")), "() | (a" A1 "b)", "(a)" A1 ")");
}

/* The trigger that ends first fires, even inside what would have been another tag. */
static void triggers_that_overlap(void **state) {
    (void)state;
    static const char format[] =
        "{'type': 'triggered_tags', 'triggers': ['aa', 'zz', 'ba'], 'tags': [" TAG(
            "aa(", DIGIT, ")") ", " TAG("aa[", DIGIT, "]") ", " TAG("ba", CONST("!"),
                                                                    "") "], 'excludes': ['ca']%s}";
    check_format(printed(format, ""), "a | xaa(1)aa[2]a | ba!ba!",
                 "aaa(1) | baa(1) | caa(1) | zz | aa");
    check_format(printed(format, ", 'stop_after_first': true"), "a | xaa(1)", "aa(1)a | aaa(1)");
    check_format("{'type': 'dispatch', 'excludes': ['ca'], 'rules': [['a', " DIGIT
                 "], ['ba', " CONST("!") "]]}",
                 "a1ba!", "ba1 | ca1");
}

static void tags_with_separator(void **state) {
    (void)state;
    static const char format[] =
        "{'type': 'tags_with_separator', 'separator': ', ', 'tags': " F_AND_G "%s}";
    check_format(printed(format, ""), " | " A1 " | " A1 ", " BX ", " A1,
                 "a | " A1 BX " | " A1 ", ");
    check_format(printed(format, ", 'at_least_one': true"), A1 ", " BX, "");
    check_format(printed(format, ", 'stop_after_first': true"), " | " BX, A1 ", " BX);
}

static void dispatch(void **state) {
    (void)state;
    static const char format[] =
        "{'type': 'dispatch', 'rules': [['%s', " DIGIT "], ['<think>', " CONST("!") "]]%s}";
    check_format(printed(format, "#", ", 'excludes': ['x']"), " | a#1b<think>!#22",
                 "# | #a | x | <think>");
    check_format(printed(format, "#", ", 'loop': false"), "a | a#1", "#1a | #1#1");
    check_format(printed(format, "##", ""), "#a##1#<think>!", "###1");
}

static void json_schemas(void **state) {
    (void)state;
    static const char format[] =
        "{'type': 'json_schema', 'json_schema': {'type': 'object', 'properties': "
        "{'s': {'type': 'string'}, 'n': {'type': 'integer'}}, 'required': ['s', 'n']}%s}";
    check_format(printed(format, ", 'style': 'json', 'excludes': [], 'max_whitespace_cnt': 100"),
                 "{'s':   'a', 'n': 1}", "{'n': 1, 's': 'a'}");
    check_format(printed(format, ", 'any_order': true, 'max_whitespace_cnt': 1"),
                 "{'n': 1, 's': 'a'}", "{'n': 1} | {'n':  1, 's': 'a'}");
    check_format(
        printed(format, ", 'style': 'qwen_xml'"),
        "<parameter=s>a</parameter><parameter=n>1</parameter> | "
        "\n<parameter=s>\n'a<\n</parameter>\n<parameter=n>\n1\n</parameter>\n",
        "<parameter=s>a</parameter> | <parameter=s>a</parameter><parameter=n>a</parameter>");
    check_format(printed(format, ", 'style': 'minimax_xml'"),
                 "<parameter name='s'>a</parameter>\n<parameter name='n'>1</parameter>",
                 "<parameter=s>a</parameter><parameter=n>1</parameter>");
    check_format(
        printed(format, ", 'style': 'glm_xml'"),
        "<arg_key>s</arg_key><arg_value>a</arg_value>\n<arg_key>n</arg_key>\n<arg_value>1</arg_value>",
        "<arg_key>s</arg_key><arg_value>a</arg_value>");
    check_format("{'type': 'qwen_xml_parameter', 'json_schema': true}",
                 " | <parameter=a>b</parameter>", "{}");
}

static const char *ebnf(const char *grammar) {
    return printed("{'type': 'grammar', 'grammar': '%s'}", grammar);
}

static void grammars(void **state) {
    (void)state;
    check_format(
        ebnf(
            "# it is \\'a\\nroot ::= ws\\r\\n  | \\'#\\\\\\'<a\\' ws{2}\\nws\\n  ::= [b\\\\]@] # or"),
        "b | ] | #'<ab@", "bb | a");
    check_format(
        "{'type': 'sequence', 'elements': [{'type': 'grammar', 'grammar': 'root ::= ws ws ::= [a]'}, "
        "{'type': 'grammar', 'syntax': 'ebnf', 'grammar': 'root ::= ws ws ::= [b]'}, {'json_schema': {}}]}",
        "ab[ ]", "aa[] | bb[] | ab[a]");
    check_refused(wrapped(ebnf("root ::= ws")), LSV_ERROR_SYNTAX,
                  "'grammar' at #/format/grammar: ");
    check_noted("'ws'");
    check_refused(wrapped(ebnf("root ::= \\'a")), LSV_ERROR_SYNTAX, "#/format/grammar");
    check_refused(wrapped(ebnf("root ::= [a] root")), LSV_ERROR_EMPTY, "#/format/grammar");
    check_refused(wrapped(ebnf("root ::= <[1]>")), LSV_ERROR_SYNTAX, "only in quotes");
    check_refused(wrapped(ebnf("root ::= [a]\\u0000")), LSV_ERROR_SYNTAX, "it holds a NUL");
}

static void tokens(void **state) {
    (void)state;
    CHECK_TOKENS(TOKEN("'[ARGS]'"), 1, "[ARGS]", "[CALL_ID]", "");
    CHECK_TOKENS(TOKEN("97"), 1, "a", "b");
    CHECK_TOKENS("{'type': 'exclude_token', 'exclude_tokens': [97, '[ARGS]']}", 2, "b", "<think>",
                 "a", "[ARGS]", "bb");
    CHECK_TOKENS("{'type': 'any_tokens', 'max_tokens': 2}", 2, "", "name<think>", "abc");
    CHECK_TOKENS(TAG_OF(TOKEN("'<think>'"), "{'type': 'any_tokens'}", TOKEN("'</think>'")), 1,
                 "<think>a<think></think>", "<think>a", "<think></think></think>");
    CHECK_TOKENS(TAG_OF("''", ANY_TEXT, TOKEN("'</think>'")), 1, "a</think>", "</think></think>");
    lsv_matcher *matcher = matcher_for(wrapped(TOKEN("'[ARGS]'")));
    lsv_token bytes[1024];
    assert_false(takes(matcher, bytes, split("[ARGS]", true, bytes)));
    lsv_matcher_free(matcher);
    check_refused(wrapped(TOKEN("'a\\']>'")), LSV_ERROR_TOKEN,
                  "is not one token of the vocabulary");
    check_refused(wrapped(TAG_OF("'a'", DIGIT, TOKEN("256"))), LSV_ERROR_EMPTY, "nothing matches");
    /* Part of a character, and NUL. */
    check_refused(wrapped(TAG_OF("'a'", DIGIT, TOKEN("255"))), LSV_ERROR_EMPTY, "nothing matches");
    check_refused(wrapped(TAG_OF("'a'", DIGIT, TOKEN("0"))), LSV_ERROR_EMPTY, "nothing matches");
    check_refused(wrapped(TOKEN("9999")), LSV_ERROR_TOKEN, "outside the vocabulary");
}

static void token_triggers(void **state) {
    (void)state;
    static const char format[] =
        "{'type': 'token_triggered_tags', 'trigger_tokens': ['[ARGS]'], "
        "'exclude_tokens': [120], 'tags': [" TAG_OF(TOKEN("'[ARGS]'"), DIGIT, "'.'") ", " TAG_OF(
            TOKEN("35"), DIGIT, "''") "]%s}";
    CHECK_TOKENS(printed(format, ""), 2, "", "a[ARGS]1.b#2c", "[ARGS]a", "#a", "x");
    CHECK_TOKENS(printed(format, ", 'at_least_one': true"), 1, "#1a#2", "", "a#1");
    CHECK_TOKENS(printed(format, ", 'stop_after_first': true"), 2, "a", "a#1", "#1a");
    static const char pairs[] =
        "{'type': 'token_dispatch', 'exclude_tokens': ['x'], 'rules': [['[ARGS]', " DIGIT
        "], [35, " CONST("!") "]]%s}";
    CHECK_TOKENS(printed(pairs, ""), 2, "", "a[ARGS]1b#!", "[ARGS]", "#1", "x");
    CHECK_TOKENS(printed(pairs, ", 'loop': false"), 1, "a#!", "#!a");
}

static void what_cannot_be_enforced(void **state) {
    (void)state;
    static const char *const droppable[][3] = {
        {"{'type': 'any_text', 'max_tokens': 1}", "'max_tokens' at #/format/max_tokens", "abc"},
        {"{'json_schema': {}, 'excludes': ['a']}", "'excludes' at #/format/excludes", "'a'"},
    };
    for (size_t i = 0; i < COUNT(droppable); i++) {
        params.lenient = 0;
        check_refused(wrapped(droppable[i][0]), LSV_ERROR_UNSUPPORTED, droppable[i][1]);
        params.lenient = 1;
        check_format(droppable[i][0], droppable[i][2], NULL);
        check_noted(printed("%s is not enforced", droppable[i][1]));
    }
    check_refused(wrapped("{'json_schema': {}, 'style': 'gemma'}"), LSV_ERROR_UNSUPPORTED,
                  "'style' at #/format/style");
    check_refused(wrapped("{'type': 'grammar', 'grammar': 'start: A', 'syntax': 'lark'}"),
                  LSV_ERROR_UNSUPPORTED, "'syntax' at #/format/syntax");
    check_refused(wrapped("{'type': 'anything'}"), LSV_ERROR_UNSUPPORTED,
                  "structural_tag: 'type' at #/format/type: there is no such format as anything");
    check_format("{'type': 'any_text', 'exclude': ['a']}", "a", NULL);
    check_noted("'format' at #/format has a key with no effect: exclude");
}

static void malformed(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"null", "structural_tag: 'format' at #/format: it is missing"},
        {"{}", "'type' at #/format/type: it is missing"},
        {"{'type': 'or', 'elements': []}", "#/format/elements: it must not be empty"},
        {"{'elements': [" DIGIT ", 1]}", "'elements' at #/format/elements/1: it must be an object"},
        {"{'type': 'regex', 'pattern': '('}", "'pattern' at #/format/pattern: column"},
        {"{'json_schema': {'minimum': 'a'}}", "#/format/json_schema: 'minimum' at #/minimum"},
        {"{'json_schema': 1}", "#/format/json_schema: it must be an object"},
        {TAG_OF("''", ANY_TEXT, "[]"), "#/format/end: it must not be empty"},
        {TAG_OF("''", DIGIT, "['a', 1]"), "#/format/end/1: it must be a string"},
        {TOKEN("1.5"), "#/format/token: it must be a whole number"},
        {"{'type': 'repeat', 'min': 2, 'max': 1, 'content': " DIGIT "}", "'max' at #/format/max"},
        {"{'type': 'repeat', 'min': -1, 'max': 1, 'content': " DIGIT "}", "'min' at #/format/min"},
        {"{'separator': '', 'tags': [" DIGIT "]}", "#/format/tags/0: it must be a tag"},
        {"{'triggers': [''], 'tags': " F_AND_G "}",
         "#/format/triggers/0: a trigger must not be empty"},
        {"{'triggers': ['<f=a'], 'tags': " F_AND_G "}",
         "#/format/tags/1/begin: it starts with none"},
        {"{'triggers': ['<', '<f'], 'tags': " F_AND_G "}",
         "#/format/triggers/1: it starts with another"},
        {"{'triggers': ['<f'], 'excludes': ['<'], 'tags': " F_AND_G "}",
         "#/format/excludes/0: a trigger starts with it"},
        {"{'type': 'dispatch', 'rules': [['a']]}",
         "#/format/rules/0: it must be a trigger and a format"},
        {"{'type': 'token_dispatch', 'rules': [1]}", "#/format/rules/0: it must be a list"},
        {"{'type': 'token_triggered_tags', 'trigger_tokens': [1], 'tags': " F_AND_G "}",
         "#/format/tags/0/begin: it must be an object"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_refused(wrapped(cases[i][0]), LSV_ERROR_SYNTAX, cases[i][1]);
    check_refused(wrapped("{'value': 'a\\u0000'}"), LSV_ERROR_SYNTAX,
                  "'value' at #/format/value: it holds a NUL");
    check_refused("{'format': {}, 'structures': []}", LSV_ERROR_SYNTAX, "but not both");
    check_refused("{'triggers': ['a'], 'structures': [{'begin': 'a', 'schema': '{', 'end': ''}]}",
                  LSV_ERROR_SYNTAX, "'schema' at #/structures/0/schema: bad JSON at line 1");
}

static void a_long_pointer_keeps_its_end(void **state) {
    (void)state;
    const char *format = "{'type': 'regex'}";
    for (int i = 0; i < 60; i++)
        format = printed("{'type': 'star', 'content': %s}", format);
    check_refused(wrapped(format), LSV_ERROR_SYNTAX, "'pattern' at #/.../content/");
    check_noted("/content/pattern: it is missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOOL_TEST(the_old_form),
        TOOL_TEST(constants_stay_text),
        TOOL_TEST(sequences_and_choices),
        TOOL_TEST(repeats),
        TOOL_TEST(text_stops_at_the_end_of_its_tag),
        TOOL_TEST(triggered_tags),
        TOOL_TEST(triggers_that_overlap),
        TOOL_TEST(tags_with_separator),
        TOOL_TEST(dispatch),
        TOOL_TEST(json_schemas),
        TOOL_TEST(grammars),
        TOOL_TEST(tokens),
        TOOL_TEST(token_triggers),
        TOOL_TEST(what_cannot_be_enforced),
        TOOL_TEST(malformed),
        TOOL_TEST(a_long_pointer_keeps_its_end),
    };
    return cmocka_run_group_tests(tests, make_vocab, free_vocab);
}
