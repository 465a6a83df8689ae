/* Cost is counted, not timed: the grammar's text, the schemas' work, and the core's memory. */
#include "fixture.h"

/* Every ? in `each` is its number. To be freed. */
static char *repeated(const char *before, const char *each, int n, const char *after) {
    const size_t size = strlen(before) + (size_t)n * (2 * strlen(each) + 8) + strlen(after) + 1;
    char *text = NEW_ARRAY(char, size);
    char *at = text + snprintf(text, size, "%s", before);
    for (int i = 0; i < n; i++) {
        for (const char *from = each; *from; from++) {
            if (*from == '?')
                at += snprintf(at, 7, "%d", i % 1000000);
            else
                *at++ = *from;
        }
        if (i + 1 < n)
            *at++ = ',';
    }
    memcpy(at, after, strlen(after) + 1);
    return text;
}

#define SCHEMA                                                                                     \
    "{'type': 'object', 'required': ['path?'], 'properties': {'path?': {'type': 'string', "        \
    "'maxLength': 4096}, 'mode': {'enum': ['read?', 'write']}, 'at': {'format': 'date-time', "     \
    "'type': 'string'}, 'id': {'type': 'string', 'pattern': '^[a-f]+?$'}, 'lines': {'type': "      \
    "'array', 'items': {'type': 'integer', 'minimum': ?}}}}"

static void check_linear(const char *before, const char *each, const char *after,
                         const char *valid) {
    enum {
        FEW = 50,
        TIMES = 4
    };
    size_t costs[2][3];
    for (int i = 0; i < 2; i++) {
        char *request = repeated(before, each, i == 0 ? FEW : TIMES * FEW, after);
        lsv_grammar *grammar;
        if (compile(request, &grammar) != LSV_OK)
            fail_with("%s", messages);
        memcpy(costs[i], (size_t[]){source_bytes, schema_work, core_bytes}, sizeof costs[i]);
        lsv_grammar_free(grammar);
        if (i == 1)
            check(request, valid, NULL);
        free(request);
    }
    /* Arrays that double can take up to twice their share. Quadratic growth would be 16 times. */
    for (int i = 0; i < 3; i++)
        assert_in_range(costs[1][i], costs[0][i], costs[0][i] * (i < 2 ? TIMES + 1 : 2 * TIMES));
}

static void hundreds_of_tools(void **state) {
    (void)state;
    static const char tool[] = "{'name': 'tool?', 'parameters': " SCHEMA "}";
    check_linear("{'tool_call_format': 'mistral', 'tools': [", tool, "]}",
                 "So[TOOL_CALLS]tool199[ARGS]{'path199': 'a', 'lines': [199]}");
    check_linear(
        "{'tool_call_format': 'qwen3_coder', 'tools': [", tool, "]}",
        "<tool_call>\n<function=tool7>\n<parameter=path7>\na\n</parameter>\n</function>\n</tool_call>");
    check_linear("{'triggers': ['<f='], 'structures': [",
                 "{'begin': '<f=?>', 'end': '</f>', 'schema': " SCHEMA "}", "]}",
                 "So <f=199>{'path199': 'a'}</f>.");
}

static void a_tool_with_thousands_of_parameters(void **state) {
    (void)state;
    char *request = repeated("{'tool_call_format': 'qwen3_coder', 'tools': [{'name': 'f', "
                             "'parameters': {'properties': {",
                             "'key?': {'type': 'integer'}", 2000, "}}}]}");
    check(
        request,
        "<tool_call>\n<function=f>\n<parameter=key1999>\n1\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>\n<function=f>\n<parameter=key1999>\na\n</parameter>\n</function>\n</tool_call>");
    free(request);
}

static void too_many_tools(void **state) {
    (void)state;
    char *request = repeated("{'tool_call_format': 'hermes', 'tools': [",
                             "{'name': 'tool?', 'parameters': " SCHEMA "}", 5000, "]}");
    check_refused(request, LSV_ERROR_LIMIT, "");
    free(request);
}

static void too_many_triggers(void **state) {
    (void)state;
    for (int n = LSV_MAX_TRIGGERS; n <= LSV_MAX_TRIGGERS + 1; n++) {
        char *request = repeated("{'format': {'type': 'dispatch', 'rules': [",
                                 "['<?>', {'value': '?.'}]", n, "]}}");
        if (n == LSV_MAX_TRIGGERS)
            check(request, "a<255>255.<256>", "<255>1.");
        else
            check_refused(request, LSV_ERROR_LIMIT,
                          "#/format/rules/256/0: there are more than 256");
        free(request);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOOL_TEST(hundreds_of_tools),
        TOOL_TEST(a_tool_with_thousands_of_parameters),
        TOOL_TEST(too_many_tools),
        TOOL_TEST(too_many_triggers),
    };
    return cmocka_run_group_tests(tests, make_vocab, free_vocab);
}
