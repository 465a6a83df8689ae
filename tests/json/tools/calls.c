/* The replies are spelt as each family's chat template renders these calls. */
#include "fixture.h"

#define WEATHER                                                                                    \
    "{'type': 'function', 'function': {'name': 'weather', 'description': 'Now.', 'parameters': "   \
    "{'type': 'object', 'properties': {'city': {'type': 'string'}, 'days': {'type': 'integer'}, "  \
    "'metric': {'type': 'boolean'}, 'hours': {'type': 'array', 'items': {'type': 'integer'}}}, "   \
    "'required': ['city']}}}"
#define TIME "{'type': 'function', 'name': 'time', 'parameters': null, 'strict': null}"

static const char *request(const char *format, const char *more) {
    return printed("{'tool_call_format': '%s', 'tools': [" WEATHER ", " TIME "]%s%s}", format,
                   *more ? ", " : "", more);
}

static const char *with_tools(const char *format, const char *tools) {
    return printed("{'tool_call_format': '%s', 'tool_choice': 'required', 'tools': %s}", format,
                   tools);
}

#define OSLO "{'city': 'Oslo', 'days': 2, 'metric': true, 'hours': [6, 18]}"

/* ---- The formats ---- */

#define HERMES(name, arguments)                                                                    \
    "<tool_call>\n{'name': '" name "', 'arguments': " arguments "}\n</tool_call>"
#define H1 HERMES("weather", OSLO)
#define H2 HERMES("time", "{}")

static void hermes(void **state) {
    (void)state;
    check(
        request("hermes", ""),
        " | Sunny. | a < b <tool_call | " H1 " | One moment.\n" H1 "\n" H2 " | " H2 " and " H2
        " too",
        "<tool_call> | <tool_call>no | " HERMES("snow", "{}") " | " HERMES("weather", "{}") " | " H2
            HERMES("weather", "{'city': 1}") " | <tool_call>\n{'name': 'time', 'arguments': {}}");
    check(request("hermes", "'tool_choice': 'required'"),
          H1 " | " H1 "\n" H2 " | " H1 "\n" H2 "\n | " H2 H2, " | Sunny. | So " H1 " | " H1 " so");
}

#define LLAMA(name, arguments) "{'name': '" name "', 'parameters': " arguments "}"
#define L1 LLAMA("weather", OSLO)
#define L2 LLAMA("time", "{}")

static void llama3_json(void **state) {
    (void)state;
    check(
        request("llama3_json", ""),
        " | Sunny. | " L1 " | <|python_tag|>" L1 " | " L1 "; " L2 " | \n" L2 " | I will call " L2
        " | {'type': 'function', 'name': 'time', 'parameters': {}} | "
        "{\n    'name': 'time',\n    'parameters': {}\n} | Try {'name': 'Ada', 'age': 36}. | "
        "{'age': 36, 'name': 'Ada'}",
        "<|python_tag|> | <|python_tag|>print(1) | " LLAMA("snow", "{}") " | " LLAMA("weather", "{}") " | {'name': 'time', 'arguments': {}} | { 'name':'snow'} | So " LLAMA(
            "snow", "{}") " | So " LLAMA("weather",
                                         "{}") " | " L2
                                               " so | {'type': 'function', 'name': 'snow'}");
    check(request("llama3_json", "'tool_choice': 'required', 'parallel_tool_calls': false"),
          L1 " | <|python_tag|>" L2, " | Sunny. | So " L2 " | " L1 "; " L2);
}

#define LISTED(name, arguments) "{'name': '" name "', 'arguments': " arguments "}"
#define M1 "{'name': 'weather', 'arguments': " OSLO ", 'id': 'a1B2c3D4e'}"
#define M2 LISTED("time", "{}")

static void mistral(void **state) {
    (void)state;
    check(request("mistral", ""),
          " | [1] Sunny. | [TOOL_CALLS][" M1 "] | [TOOL_CALLS] [" M1 ", " M2 "] | "
          "So[TOOL_CALLS]weather[ARGS]" OSLO "[TOOL_CALLS]time[ARGS]{} | "
          "[TOOL_CALLS]weather[CALL_ID]a1B2c3D4e[ARGS]" OSLO,
          "[TOOL_CALLS] | [TOOL_CALLS][] | [TOOL_CALLS][" M2 " | [TOOL_CALLS][" M2 "] so | "
          "[TOOL_CALLS][" LISTED("weather",
                                 "{}") "] | [TOOL_CALLS]snow[ARGS]{} | "
                                       "[TOOL_CALLS]time[CALL_ID]a1[ARGS]{} | [TOOL_CALLS]time{} | "
                                       "[TOOL_CALLS][" M2 "][TOOL_CALLS]time[ARGS]{}");
    check(request("mistral", "'tool_choice': 'any', 'parallel_tool_calls': false"),
          "[TOOL_CALLS][" M1 "] | [TOOL_CALLS]time[ARGS]{}",
          " | [TOOL_CALLS][" M1 ", " M2 "] | [TOOL_CALLS]time[ARGS]{}[TOOL_CALLS]time[ARGS]{}");
}

#define QWEN(name, parameters)                                                                     \
    "<tool_call>\n<function=" name ">\n" parameters "</function>\n</tool_call>"
#define P(key, value) "<parameter=" key ">\n" value "\n</parameter>\n"
#define CITY P("city", "Oslo")
#define Q1 QWEN("weather", CITY P("days", "2") P("metric", "True") P("hours", "[6, 18]"))
#define Q2 QWEN("time", "")

static void qwen3_coder(void **state) {
    (void)state;
    check(
        request("qwen3_coder", ""),
        " | Sunny. | " Q1 " | One moment.\n\n" Q1 "\n" Q2
        " | " QWEN("weather", P("city", "'a\\b'\n<b>\n")
                                  P("metric", "false")) " | " QWEN("weather", P("city", "")),
        "<tool_call>no | " QWEN("snow", "") " | " QWEN("weather", "") " | " QWEN("time", CITY) " | " QWEN(
            "weather",
            CITY P(
                "days",
                "two")) " | " QWEN("weather",
                                   CITY
                                       CITY) " | " QWEN("weather",
                                                        P("city",
                                                          "a</parameter>b")) " | " QWEN("weather",
                                                                                        CITY P(
                                                                                            "hours",
                                                                                            "[True]")));
}

static void the_templates_spelling_needs_no_white_space(void **state) {
    (void)state;
    params.whitespace = 0;
    check(request("hermes", ""), H2 "\n" H2, H1);
    check(request("llama3_json", ""), L2 "; " L2, L1);
    check(request("mistral", ""), "[TOOL_CALLS][" M2 ", " M2 "]", "[TOOL_CALLS][" M1 "]");
    check(request("qwen3_coder", ""), QWEN("weather", CITY) "\n" Q2, Q1);
}

static void only_the_formats_own_control_tokens(void **state) {
    (void)state;
    static const char *const formats[] = {"hermes", "llama3_json", "mistral", "qwen3_coder"};
    for (size_t i = 0; i < COUNT(formats); i++) {
        lsv_matcher *matcher = matcher_for(request(formats[i], ""));
        lsv_token tokens[1024];
        assert_true(takes(matcher, tokens, split("So <|turn|>", true, tokens)));
        assert_false(takes(matcher, tokens, split("So <|turn|>", false, tokens)));
        lsv_matcher_free(matcher);
    }
}

/* ---- The choice ---- */

static void one_call_at_most(void **state) {
    (void)state;
    check(request("hermes", "'tool_choice': 'auto', 'parallel_tool_calls': false"),
          "Sunny. | So " H1 " | " H2 "\n", H1 "\n" H2 " | " H1 " so");
}

static void none(void **state) {
    (void)state;
    check(request("hermes", "'tool_choice': 'none'"), " | Sunny.", H2 " | <tool_call>");
    check(request("llama3_json", "'tool_choice': 'none'"), "Sunny.", L2 " | <|python_tag|>");
    check(request("mistral", "'tool_choice': 'none'"), "Sunny.", "[TOOL_CALLS]");
}

static void a_named_tool_is_called_once(void **state) {
    (void)state;
    check(request("hermes", "'tool_choice': {'type': 'function', 'function': {'name': 'time'}}"),
          H2, " | " H1 " | " H2 "\n" H2 " | So " H2);
    check(request("qwen3_coder", "'tool_choice': {'type': 'function', 'name': 'weather'}"), Q1, Q2);
    check_refused(request("hermes", "'tool_choice': {'type': 'function', 'name': 'snow'}"),
                  LSV_ERROR_ARGUMENT, "tool_choice: no tool is named 'snow'");
}

static void allowed_tools(void **state) {
    (void)state;
    check(request("hermes",
                  "'tool_choice': {'type': 'allowed_tools', 'allowed_tools': {'mode': "
                  "'auto', 'tools': [{'type': 'function', 'function': {'name': 'time'}}]}}"),
          "Sunny. | " H2 H2, H1);
    check(request("hermes", "'tool_choice': {'type': 'allowed_tools', 'mode': 'required', 'tools': "
                            "[{'type': 'web_search'}, {'type': 'function', 'name': 'weather'}]}"),
          H1 H1, "Sunny. | " H2);
}

static void with_a_response_format(void **state) {
    (void)state;
    check(request("hermes", "'answer': {'type': 'integer'}"), "7 | " H1 "\n" H2,
          " | Sunny. | 7" H2);
    check(request("hermes", "'answer': {'type': 'integer'}, 'tool_choice': 'required'"), H2, "7");
    check_noted("the response format has no effect: tool_choice requires a call");
    lsv_grammar *grammar;
    assert_ok(compile(request("hermes", "'answer': {}, 'tool_choice': 'none'"), &grammar));
    assert_null(grammar);
}

/* ---- The tools ---- */

static void parameters(void **state) {
    (void)state;
    check(with_tools("hermes", "[{'name': 'f'}]"), HERMES("f", "{}"), HERMES("f", "{'a': 1}"));
    check(with_tools("hermes", "[{'name': 'f', 'parameters': {}}]"), HERMES("f", "{'a': 1}"),
          HERMES("f", "1"));
    check(with_tools("hermes", "[{'name': 'f', 'input_schema': {'required': ['a']}}]"),
          HERMES("f", "{'a': 1}"), HERMES("f", "{}"));
    check(with_tools("hermes", "[{'name': 'f', 'strict': false, 'parameters': {'properties': "
                               "{'a': {'const': 1}}}}]"),
          HERMES("f", "{'a': 1, 'b': 2}"), HERMES("f", "{'a': 2}"));
    check(with_tools("hermes", "[{'name': 'f', 'strict': true, 'parameters': {'properties': "
                               "{'a': {'const': 1}}}}, {'name': 'g', 'strict': true, 'parameters': "
                               "{'type': 'object', 'properties': {}}}]"),
          HERMES("f", "{'a': 1}") " | " HERMES("g", "{}"),
          HERMES("f", "{'a': 1, 'b': 2}") " | " HERMES("g", "{'b': 2}"));
}

static void each_tool_has_its_own_definitions(void **state) {
    (void)state;
    check(
        with_tools(
            "hermes",
            "[{'name': 'f', 'parameters': {'$ref': '#/$defs/a', '$defs': {'a': {'const': {'x': 1}}}}}, "
            "{'name': 'ff', 'parameters': {'$ref': '#/$defs/a', '$defs': {'a': {'const': {'x': 2}}}}}]"),
        HERMES("f", "{'x': 1}") " | " HERMES("ff", "{'x': 2}"),
        HERMES("f", "{'x': 2}") " | " HERMES("ff", "{'x': 1}"));
}

static void names_stay_text(void **state) {
    (void)state;
    static const char tools[] = "[{'name': 'a\\' |[b]*\\\\%s\\n#\xc3\xa9'}]";
    check(with_tools("hermes", tools), HERMES("a\\' |[b]*\\\\%s\\n#\xc3\xa9", "{}"),
          HERMES("a", "{}"));
    check(with_tools("qwen3_coder", tools), QWEN("a' |[b]*\\%s\n#\xc3\xa9", ""), QWEN("a", ""));
}

static void other_kinds_of_tool_are_noted(void **state) {
    (void)state;
    check(with_tools("hermes", "[{'type': 'web_search'}, " TIME "]"), H2, NULL);
    check_noted("tools: the item at #/0 has no effect: only a function can be called");
    check_refused(with_tools("hermes", "[{'type': 'web_search'}]"), LSV_ERROR_ARGUMENT,
                  "tool_choice: it requires a call, but there is no function to call");
}

static void a_fault_in_a_schema_names_the_tool(void **state) {
    (void)state;
    check_refused(with_tools("hermes",
                             "[" TIME ", {'name': 'f', 'parameters': {'properties': {'a': "
                             "{'pattern': '('}}}}]"),
                  LSV_ERROR_SYNTAX, "tool 'f': 'pattern' at #/properties/a/pattern");
    check_refused(with_tools("qwen3_coder", "[{'name': 'f', 'parameters': {'type': 'string'}}]"),
                  LSV_ERROR_EMPTY, "tool 'f'");
    check_refused(with_tools("hermes", printed("[{'name': '%079d\xc3\xa9', 'parameters': 1}]", 0)),
                  LSV_ERROR_SYNTAX, "000':");
    check("{'tool_call_format': 'hermes', 'tool_choice': {'name': 'time'}, 'tools': [" TIME
          ", {'name': 'f', 'parameters': false}]}",
          H2, NULL);
}

static void malformed_requests(void **state) {
    (void)state;
    static const char *const tools[][2] = {
        {"{}", "tools: it must be a list"},
        {"[null]", "tools: the item at #/0: it must be an object"},
        {"[{'function': 'f'}]", "'function' at #/0/function: it must be an object"},
        {"[" TIME ", {'function': {}}]", "tools: 'name' at #/1/function/name: it is missing"},
        {"[{'name': 7}]", "'name' at #/0/name: it must be a string"},
        {"[{'name': ''}]", "it must not be empty"},
        {"[{'name': 'a\\u0000b'}]", "or hold a NUL"},
        {"[{'name': 'f', 'strict': 'yes'}]", "'strict' at #/0/strict: it must be true or false"},
    };
    for (size_t i = 0; i < COUNT(tools); i++)
        check_refused(with_tools("hermes", tools[i][0]), LSV_ERROR_SYNTAX, tools[i][1]);
    check_refused(
        request("json", ""), LSV_ERROR_ARGUMENT,
        "tool_call_format: it must be hermes, llama3_json, mistral or qwen3_coder, not json");
    check_refused(request("hermes", "'tool_choice': 'time'"), LSV_ERROR_ARGUMENT,
                  "tool_choice: it must be auto, required, none, or an object");
    check_refused(request("hermes", "'tool_choice': {'type': 'mcp'}"), LSV_ERROR_UNSUPPORTED,
                  "tool_choice: 'type' at #/type: it must be function or allowed_tools");
    check_refused(request("hermes", "'tool_choice': {'type': 'function'}"), LSV_ERROR_SYNTAX,
                  "tool_choice: 'name' at #/name: it is missing");
    check_refused(
        request("hermes", "'tool_choice': {'type': 'allowed_tools', 'tools': [], 'mode': 1}"),
        LSV_ERROR_ARGUMENT, "'mode' at #/mode: it must be auto or required");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOOL_TEST(hermes),
        TOOL_TEST(llama3_json),
        TOOL_TEST(mistral),
        TOOL_TEST(qwen3_coder),
        TOOL_TEST(the_templates_spelling_needs_no_white_space),
        TOOL_TEST(only_the_formats_own_control_tokens),
        TOOL_TEST(one_call_at_most),
        TOOL_TEST(none),
        TOOL_TEST(a_named_tool_is_called_once),
        TOOL_TEST(allowed_tools),
        TOOL_TEST(with_a_response_format),
        TOOL_TEST(parameters),
        TOOL_TEST(each_tool_has_its_own_definitions),
        TOOL_TEST(names_stay_text),
        TOOL_TEST(other_kinds_of_tool_are_noted),
        TOOL_TEST(a_fault_in_a_schema_names_the_tool),
        TOOL_TEST(malformed_requests),
    };
    return cmocka_run_group_tests(tests, make_vocab, free_vocab);
}
