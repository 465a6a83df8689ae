/* Chains configured from whole requests, as clients send them. */
#include "fixture.h"
#include "options/settings.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>

#define CITY "{'type': 'object', 'properties': {'city': {'type': 'string'}}, 'required': ['city']}"
#define CHAT                                                                                       \
    "'model': 'm', 'messages': [{'role': 'user', 'content': 'Weather?'}], 'tools': [{'type': "     \
    "'function', 'function': {'name': 'weather', 'strict': true, 'parameters': " CITY "}}]"
#define CALL "<tool_call>\n{'name': 'weather', 'arguments': {'city': 'Oslo'}}\n</tool_call>"
#define HERMES "{'tool_call_format': 'hermes'}"
#define THINKING                                                                                   \
    "{'tool_call_format': 'hermes', 'reasoning_budget_start_tag': '<think>', 'reasoning_budget_end_tag': '</think>'}"

static lsv_chain *serve(const char *server, const char *request) {
    lsv_options *options = options_from("neutral", request);
    read_json(options, LSV_LAYER_SERVER, server);
    lsv_chain *chain = chain_with(options, N_TOKENS, vocab);
    lsv_options_free(options);
    return chain;
}

static bool accepts(lsv_chain *chain, const char *reply, bool into_bytes) {
    char *text = with_quotes(reply);
    lsv_token tokens[1024];
    const size_t n = split(text, into_bytes, tokens);
    free(text);
    for (size_t i = 0; i <= n; i++) {
        const lsv_token token = i < n ? tokens[i] : END;
        uint32_t mask[LSV_MASK_WORDS(N_TOKENS)];
        assert_ok(lsv_chain_mask(chain, mask, COUNT(mask)));
        if (!(mask[token / 32] >> token % 32 & 1))
            return false;
        assert_ok(lsv_chain_accept(chain, token));
    }
    return true;
}

/* What follows any thinking must also be streamed whole, control tokens and all. */
static void check_reply(const char *server, const char *request, const char *reply, bool is_valid) {
    for (int into_bytes = 0; into_bytes < 2; into_bytes++) {
        lsv_chain *chain = serve(server, request);
        if (accepts(chain, reply, into_bytes) != is_valid)
            fail_with("%s %s %s", request, is_valid ? "refuses" : "takes", reply);
        char streamed[1024] = "";
        size_t length;
        assert_ok(lsv_chain_take_text(chain, streamed, sizeof streamed - 1, &length));
        char *expected = with_quotes(reply);
        const char *thought = strstr(expected, "</think>");
        if (is_valid && thought)
            assert_contains(streamed, thought + strlen("</think>"));
        else if (is_valid)
            assert_string_equal(streamed, expected);
        free(expected);
        lsv_chain_free(chain);
    }
}

static void each_format(void **state) {
    (void)state;
    static const char *const replies[][2] = {
        {"hermes", CALL},
        {"llama3_json", "<|python_tag|>{'name': 'weather', 'parameters': {'city': 'Oslo'}}"},
        {"mistral", "[TOOL_CALLS]weather[CALL_ID]a1B2c3D4e[ARGS]{'city': 'Oslo'}"},
        {"qwen3_coder", "<tool_call>\n<function=weather>\n<parameter=city>\nOslo\n</parameter>\n"
                        "</function>\n</tool_call>"},
    };
    for (size_t i = 0; i < COUNT(replies); i++) {
        const char *server = printed("{'tool_call_format': '%s'}", replies[i][0]);
        check_reply(server, "{" CHAT "}", replies[i][1], true);
        check_reply(server, "{" CHAT "}", "Sunny.", true);
        check_reply(server, "{" CHAT ", 'tool_choice': 'required'}", replies[i][1], true);
        check_reply(server, "{" CHAT ", 'tool_choice': 'required'}", "Sunny.", false);
        check_reply(server, "{" CHAT ", 'tool_choice': 'none'}", replies[i][1], false);
        check_reply(server, "{" CHAT ", 'tool_choice': 'none'}", "Sunny.", true);
    }
}

static void parallel_calls_are_the_default(void **state) {
    (void)state;
    check_reply(HERMES, "{" CHAT "}", CALL "\n" CALL, true);
    check_reply(HERMES, "{" CHAT ", 'parallel_tool_calls': false}", CALL "\n" CALL, false);
}

static void the_responses_api(void **state) {
    (void)state;
    static const char request[] =
        "{'input': 'Weather?', 'tools': [{'type': 'function', 'name': 'weather', 'parameters': " CITY
        "}], 'tool_choice': {'type': 'function', 'name': 'weather'}}";
    check_reply(HERMES, request, CALL, true);
    check_reply(HERMES, request, "Sunny.", false);
}

static void calls_or_the_response_format(void **state) {
    (void)state;
    static const char request[] = "{" CHAT ", 'response_format': {'type': 'json_object'}%s}";
    check_reply(HERMES, printed(request, ""), CALL, true);
    check_reply(HERMES, printed(request, ""), "{'sky': 'clear'}", true);
    check_reply(HERMES, printed(request, ""), "Sunny.", false);
    check_reply(HERMES, printed(request, ", 'tool_choice': 'none'"), "{}", true);
    check_reply(HERMES, printed(request, ", 'tool_choice': 'none'"), CALL, false);
}

static void think_then_call(void **state) {
    (void)state;
    static const char required[] = "{" CHAT ", 'tool_choice': 'required'}";
    check_reply(THINKING, required, "<think>I need <tool_call> tags.</think>\n\n" CALL, true);
    check_reply(THINKING, required, CALL, true);
    check_reply(THINKING, required, "<think>No need.</think>\n\nSunny.", false);
    check_reply(THINKING, "{" CHAT "}", "<think>Not <tool_call>.</think>\n\nSunny.", true);
    check_reply(THINKING, "{" CHAT "}", "<think>Hm.</think>\n\nSo: " CALL, true);
    check_reply(THINKING, "{" CHAT "}", "<think>Hm.</think>\n\n<tool_call>no", false);

    lsv_chain *chain = serve(THINKING, required);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(TURN, THINK)));
    assert_true(accepts(chain, "The prompt opened it.</think>\n" CALL, false));
    lsv_chain_free(chain);
}

#define OLD_FORM                                                                                   \
    "{'type': 'structural_tag', 'triggers': ['<tool_call>'], 'structures': [{'begin': "            \
    "'<tool_call>', 'schema': " CITY ", 'end': '</tool_call>'}]}"

static void structural_tags(void **state) {
    (void)state;
    static const char *const requests[] = {"{'response_format': " OLD_FORM "}",
                                           "{'structured_outputs': {'structural_tag': " OLD_FORM
                                           "}}"};
    for (size_t i = 0; i < COUNT(requests); i++) {
        check_reply("{}", requests[i], "So <tool_call>{'city': 'Oslo'}</tool_call>.", true);
        check_reply("{}", requests[i], "So <tool_call>{}</tool_call>.", false);
    }
}

/* Serving stacks send such a tag for a model that thinks, whatever the server's own settings. */
static void a_structural_tag_that_describes_the_thinking(void **state) {
    (void)state;
    static const char request[] =
        "{'response_format': {'type': 'structural_tag', 'format': {'type': 'sequence', 'elements': ["
        "{'type': 'tag', 'begin': '<think>', 'content': {'type': 'any_text'}, 'end': '</think>'}, "
        "{'type': 'const_string', 'value': 'Yes'}]}}}";
    static const char *const servers[] = {"{}", THINKING};
    for (size_t i = 0; i < COUNT(servers); i++) {
        check_reply(servers[i], request, "<think>Hm.</think>Yes", true);
        check_reply(servers[i], request, "<think>Hm.</think>No", false);
    }
}

/* Such a name must not make the grammar one that describes the reasoning. */
static void a_tool_that_names_the_end_of_thinking(void **state) {
    (void)state;
    lsv_chain *chain =
        serve(THINKING, "{'tool_choice': 'required', 'tools': [{'name': '</think>'}]}");
    assert_true(accepts(
        chain, "<think>Hm.</think><tool_call>\n{'name': '</think>', 'arguments': {}}\n</tool_call>",
        true));
    lsv_chain_free(chain);
}

static void a_fault_is_reported_by_configure(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'tools': [{'name': 'f', 'parameters': {'required': 1}}]}",
         "tools: tool \"f\": \"required\" at #/required"},
        {"{" CHAT ", 'tool_choice': 'weather'}", "tool_choice: it must be auto"},
        {"{'response_format': {'type': 'structural_tag', 'format': {'type': 'token', 'token': 9999}}}",
         "response_format: token 9999 is outside the vocabulary"},
        {"{'response_format': {'type': 'structural_tag'}}",
         "structural_tag: \"format\" at #/format"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from("neutral", cases[i][0]);
        read_json(options, LSV_LAYER_SERVER, HERMES);
        lsv_chain *chain;
        assert_ok(lsv_chain_new(N_TOKENS, &chain));
        assert_ok(lsv_chain_set_vocab(chain, vocab));
        assert_int_not_equal(lsv_chain_configure(chain, options), LSV_OK);
        assert_contains(lsv_chain_error(chain), cases[i][1]);
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOOL_TEST(each_format),
        TOOL_TEST(parallel_calls_are_the_default),
        TOOL_TEST(the_responses_api),
        TOOL_TEST(calls_or_the_response_format),
        TOOL_TEST(think_then_call),
        TOOL_TEST(structural_tags),
        TOOL_TEST(a_structural_tag_that_describes_the_thinking),
        TOOL_TEST(a_tool_that_names_the_end_of_thinking),
        TOOL_TEST(a_fault_is_reported_by_configure),
    };
    return cmocka_run_group_tests(tests, make_vocab, free_vocab);
}
