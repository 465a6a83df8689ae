/* Each form in which clients ask for a format, and which one applies. */
#include "options/settings.h"

#include <logitsieve/grammar.h>

#define SCHEMA                                                                                     \
    "{'type': 'object', 'properties': {'b': {'type': 'integer'}, 'a': {'const': 'x'}}, "           \
    "'required': ['b']}"
#define TOOLS "'tools': [{'type': 'function', 'function': {'name': 'f', 'parameters': " SCHEMA "}}]"
#define INTEGER "{'type': 'json_schema', 'schema': {'type': 'integer'}}"

static lsv_vocab *vocab;

static void check_format(const char *dialect, const char *json, const char *good, const char *bad) {
    lsv_options *options = options_from(dialect, json);
    lsv_options *again = new_options(dialect);
    char *text = written(options);
    assert_ok(lsv_options_read_json(again, REQUEST, text, strlen(text)));
    lsv_chain *chains[2] = {chain_with(options, BYTES_SIZE, vocab),
                            chain_with(again, BYTES_SIZE, vocab)};
    for (size_t i = 0; i < 2; i++) {
        if (!allows(chains[i], good) || (bad && allows(chains[i], bad)))
            fail_with("%s should allow %s, and not %s", json, good, bad ? bad : "");
        lsv_chain_free(chains[i]);
    }
    free(text);
    lsv_options_free(again);
    lsv_options_free(options);
}

static void each_form_is_enforced_and_reads_back(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"{'json_schema': " SCHEMA "}", "{'b': 1, 'c': 2}", "{'a': 'x'}"},
        {"{'json_schema': '{\\'type\\': \\'null\\'}'}", "null", "1"},
        {"{'json_schema': true}", "[1]", "[1"},
        {"{'guided_json': {'maximum': 18446744073709551616, 'type': 'integer'}}",
         "18446744073709551616", "18446744073709551617"},
        {"{'response_format': {'type': 'json_object'}}", "{'k': [1]}", "[]"},
        {"{'response_format': {'type': 'json_object', 'schema': " SCHEMA "}}", "{'b': 1}", "{}"},
        {"{'response_format': {'type': 'json_object', 'schema': {}}}", "1", "a"},
        {"{'response_format': {'type': 'json_schema', 'json_schema': {'schema': {}}}}", "1", "a"},
        {"{'response_format': {'type': 'json_schema', 'json_schema': {'name': 'n'}}}", "1", "a"},
        {"{'response_format': {'type': 'json_schema', 'json_schema': {'name': 'n', 'strict': true, "
         "'schema': " SCHEMA "}}}",
         "{'b': 1}", "{'b': 1, 'c': 2}"},
        {"{'text': {'verbosity': 'low', 'format': " INTEGER "}}", "12", "1.5"},
        {"{'format': 'json'}", "{'k': 1}", "1"},
        {"{'format': " SCHEMA "}", "{'b': 1}", "{}"},
        {"{'structured_outputs': {'json': " SCHEMA ", 'regex': null, 'json_object': false, "
         "'disable_any_whitespace': true}}",
         "{'b':1}", "{'b': 1}"},
        {"{'structured_outputs': {'json': " SCHEMA ", 'disable_additional_properties': true}}",
         "{'b': 1}", "{'b': 1, 'c': 2}"},
        {"{'structured_outputs': {'json_object': true}}", "{}", "1"},
        {"{'structured_outputs': {'regex': '\\\\d+'}}", "12", "1a"},
        {"{'structured_outputs': {'choice': ['a', 'b\\'c']}}", "b'c", "b"},
        {"{'structured_outputs': {'grammar': 'root ::= [ab]'}}", "a", "c"},
        {"{'guided_grammar': 'root ::= [ab]'}", "a", "c"},
        {"{'regex': '\\\\d+\\'\\n.'}", "12'\n\xc3\xa9", "12'\n"},
        {"{'guided_regex': 'a|b'}", "b", "ab"},
        {"{'choice': ['', 'caf\xc3\xa9']}", "caf\xc3\xa9", "caf"},
        {"{'choice': ['', 'a']}", "", "b"},
        {"{'guided_choice': ['a\\' | [b] \\'', '\\\\n\\t']}", "a' | [b] '", "a"},
        {"{'guided_choice': ['\\\\n\\t']}", "\\n\t", "\n\t"},
        {"{'json_schema': " SCHEMA "}", "{'b': 1, 'a': 'x'}", "{'a': 'x', 'b': 1}"},
        {"{'json_schema': " SCHEMA ", 'schema_any_key_order': true}", "{'a': 'x', 'b': 1}", "{}"},
        {"{'json_schema': " SCHEMA ", 'schema_closed_objects': true}", "{'b':1}", "{'b':1,'c':2}"},
        {"{'json_schema': " SCHEMA ", 'schema_whitespace': 1}", "{'b': 1}", "{'b':  1}"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_format("neutral", cases[i][0], cases[i][1], cases[i][2]);
}

#define CALL "<tool_call>\n{'name': 'f', 'arguments': {'b': 1}}\n</tool_call>"

static void each_option_of_tools_acts(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"'tool_choice': 'auto'", "hello", "<tool_call>\n{'name': 'g'"},
        {"'tool_choice': 'required'", CALL "\n" CALL, "hello"},
        {"'tool_choice': 'required', 'parallel_tool_calls': false", CALL, CALL "\n" CALL},
        {"'tool_choice': {'type': 'function', 'function': {'name': 'f'}}", CALL, "hello"},
        {"'response_format': " INTEGER, CALL, "hello"},
        {"'response_format': " INTEGER, "12", "1.5"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char json[400];
        snprintf(json, sizeof json, "{" TOOLS ", 'tool_call_format': 'hermes', %s}", cases[i][0]);
        check_format("neutral", json, cases[i][1], cases[i][2]);
    }
}

static void llama_cpp_closes_objects_but_not_any_object(void **state) {
    (void)state;
    check_format("llama.cpp", "{'json_schema': " SCHEMA "}", "{'b': 1}", "{'b': 1, 'c': 2}");
    check_format("llama.cpp", "{'format': 'json'}", "{'k': {'l': 1}}", "1");
    check_format("llama.cpp", "{'format': {}}", "{'k': {'l': 1}}", "a");
    check_format("llama.cpp", "{'json_schema': true}", "{'k': {'l': 1}}", "a");
}

static void off_constrains_nothing_and_leaves_no_note(void **state) {
    (void)state;
    static const char *const cases[] = {
        "{'json_schema': '', 'guided_regex': [], 'guided_choice': '', 'guided_grammar': {}}",
        "{'json_schema': false, 'structured_outputs': {}, 'regex': '', 'choice': []}",
        "{'json_schema': 0, 'format': '', 'response_format': {'type': 'text'}, 'tools': []}",
        "{'json_schema': [], 'text': {'format': {'type': 'text'}}, 'tool_choice': 'auto'}",
        "{'response_format': {}, 'text': {'verbosity': 'low'}, 'tool_choice': 'none'}",
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        check_format("neutral", cases[i], "anything", NULL);
        lsv_options *options = options_from("neutral", cases[i]);
        assert_string_equal(notes_of(options), "");
        lsv_options_free(options);
    }
}

static void what_does_not_act_leaves_a_note(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"{'json_schema': {}}", "json_schema has no effect: {} is off", "anything"},
        {"{'json_schema': ' { } ', 'choice': 'a'}", "json_schema has no effect: {} is off", "a"},
        {"{" TOOLS "}", "tools has no effect: tool_call_format is not set", "anything"},
        {"{" TOOLS ", 'tool_choice': 'required'}", "tool_choice has no effect: tool_call_f", "a"},
        {"{'tool_choice': 'required'}", "tool_choice has no effect: there are no tools", "a"},
        {"{'parallel_tool_calls': false}", "parallel_tool_calls has no effect: there are no", "a"},
        {"{'schema_lenient': true, 'regex': 'a'}", "schema_lenient has no effect: there is no",
         "a"},
        {"{'grammar': 'root ::= [a]', 'response_format': 5}",
         "response_format has no effect: the grammar beats it", "a"},
        {"{'grammar': 'root ::= [a]', 'tools': 5, 'tool_call_format': 'hermes'}",
         "tools has no effect: the grammar beats it", "a"},
        {"{'choice': 'a', 'tools': 5, 'tool_call_format': 'hermes'}", "only with a JSON format",
         "a"},
        {"{'format': 'json', 'json_schema': {'const': 1}}",
         "format has no effect: the reply has one", "1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        check_format("neutral", cases[i][0], cases[i][2], NULL);
        lsv_options *options = options_from("neutral", cases[i][0]);
        assert_contains(notes_of(options), cases[i][1]);
        lsv_options_free(options);
    }
}

static void a_later_layers_format_applies(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'choice': 'a'}");
    read_json(options, SERVER,
              "{'json_schema': true, 'schema_lenient': true, 'tool_call_format': 'hermes'}");
    assert_string_equal(
        notes_of(options),
        "json_schema has no effect: the reply has one format, and another beats it\n");
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_true(allows(chain, "a") && !allows(chain, "1"));
    lsv_chain_free(chain);
    lsv_options_free(options);
}

/* Alone it compiles, so only the whole grammar meets the limit. */
#define NEARLY_TOO_HARD(letter) "{'pattern': '" letter ".{13}$'}"

static void configuring_reports_a_fault(void **state) {
    (void)state;
    static const struct {
        const char *json;
        lsv_status status;
        const char *message;
    } cases[] = {
        {"{'response_format': 5}", LSV_ERROR_ARGUMENT, "response_format: it must be an object"},
        {"{'response_format': {'type': 'yaml'}}", LSV_ERROR_ARGUMENT, "whose type is text"},
        {"{'response_format': {'type': 'json_schema', 'json_schema': " SCHEMA "}}",
         LSV_ERROR_ARGUMENT, "the schema goes under json_schema.schema"},
        {"{'response_format': " INTEGER ", 'text': {'format': {'type': 'json_object'}}}",
         LSV_ERROR_ARGUMENT, "must agree"},
        {"{'format': 'yaml'}", LSV_ERROR_ARGUMENT, "format: it must be \"json\" or a schema"},
        {"{'format': {'properties': {'a\\u0000b': {}}}}", LSV_ERROR_ARGUMENT, "NUL in a key"},
        {"{'format': {'const': '\\ud800'}}", LSV_ERROR_ARGUMENT, "half of a surrogate pair"},
        {"{'format': {'minLength': 'x'}}", LSV_ERROR_SYNTAX, "#/minLength"},
        {"{'format': 'json', 'schema_whitespace': -1}", LSV_ERROR_ARGUMENT,
         "schema_whitespace cannot take -1"},
        {"{'guided_json': '{\\'type\\': '}", LSV_ERROR_SYNTAX, "guided_json: bad JSON at line 1"},
        {"{'json_schema': {'$ref': 'other.json'}}", LSV_ERROR_UNSUPPORTED, "$ref"},
        {"{'structured_outputs': {'json': {}, 'regex': 'a'}}", LSV_ERROR_ARGUMENT, "with one of"},
        {"{'structured_outputs': {'regex': 1}}", LSV_ERROR_ARGUMENT, "regex must be a string"},
        {"{'structured_outputs': {'choice': []}}", LSV_ERROR_ARGUMENT, "choice must be a list"},
        {"{'structured_outputs': {'choice': [1]}}", LSV_ERROR_ARGUMENT, "choice must be a list"},
        {"{'structured_outputs': {'choice': ['a\\u0000b']}}", LSV_ERROR_ARGUMENT, "hold a NUL"},
        {"{'structured_outputs': {'grammar': 1}}", LSV_ERROR_ARGUMENT, "grammar must be a string"},
        {"{'structured_outputs': {'structural_tag': 1}}", LSV_ERROR_ARGUMENT, "must be an object"},
        {"{'regex': 'ab('}", LSV_ERROR_SYNTAX, "regex: column "},
        {"{'regex': 'a\\\\0'}", LSV_ERROR_EMPTY, "regex: no text matches it"},
        {"{'regex': 'a^'}", LSV_ERROR_EMPTY, "regex: no text matches it"},
        {"{'structured_outputs': {'grammar': 'root ::= ['}}", LSV_ERROR_SYNTAX,
         "structured_outputs: line 1, column "},
        {"{'format': {'items': [" NEARLY_TOO_HARD("a") "," NEARLY_TOO_HARD("b") "," NEARLY_TOO_HARD(
             "c") "]}}",
         LSV_ERROR_LIMIT, "format: the patterns take more than"},
        {"{'response_format': {'type': 'structural_tag', 'format': {'type': 'token', 'token': 99999}}}",
         LSV_ERROR_TOKEN, "response_format: token 99999 is outside"},
        {"{'regex': true}", LSV_ERROR_ARGUMENT, "regex cannot take \"true\": it must be a string"},
        {"{'choice': ['a', 1]}", LSV_ERROR_ARGUMENT, "choice cannot take \"1\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from("neutral", "{'choice': 'a'}");
        lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
        read_json(options, REQUEST, "{'choice': null}");
        read_json(options, REQUEST, cases[i].json);
        assert_chain_fails(chain, lsv_chain_configure(chain, options), cases[i].status,
                           cases[i].message);
        assert_true(allows(chain, "a") && !allows(chain, "b"));
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
}

static void the_compilers_notes_are_on_the_chain(void **state) {
    (void)state;
    lsv_options *options = options_from(
        "neutral", "{'json_schema': {'items': {'$ref': 'other.json'}}, 'schema_lenient': true}");
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_contains(chain_notes(chain), "#/items/$ref");
    read_json(
        options, REQUEST,
        "{'json_schema': null, 'structured_outputs': {'json': {}, 'whitespace_pattern': ' ?'}}");
    assert_ok(lsv_chain_configure(chain, options));
    assert_string_equal(
        chain_notes(chain),
        "structured_outputs.whitespace_pattern has no effect: set schema_whitespace\n");
    read_json(options, REQUEST,
              "{'structured_outputs': null, 'response_format': {'type': 'json_object', "
              "'json_schema': null, 'value': " SCHEMA "}}");
    assert_ok(lsv_chain_configure(chain, options));
    assert_string_equal(chain_notes(chain), "response_format.value has no effect: the schema goes "
                                            "under response_format.schema\n");
    lsv_chain_free(chain);
    lsv_options_free(options);
}

static void an_engines_own_grammar_beats_a_format(void **state) {
    (void)state;
    static const char source[] = "root ::= [a]";
    lsv_grammar *grammar;
    assert_ok(lsv_grammar_new(vocab, source, strlen(source), NULL, &grammar, NULL, 0));
    for (int grammar_first = 0; grammar_first < 2; grammar_first++) {
        lsv_options *options = options_from("neutral", "{}");
        lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
        /* A fault does not count in a format that is not in force. */
        read_json(options, REQUEST,
                  grammar_first ? "{'response_format': 5}" : "{'response_format': " INTEGER "}");
        if (grammar_first)
            assert_ok(lsv_chain_add_grammar(chain, grammar));
        assert_ok(lsv_chain_add_options(chain, options));
        if (!grammar_first)
            assert_ok(lsv_chain_add_grammar(chain, grammar));
        assert_true(allows(chain, "a") && !allows(chain, "1"));
        assert_string_equal(chain_notes(chain),
                            "response_format has no effect: a grammar beats it\n");
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
    lsv_grammar_free(grammar);
}

static void with_no_vocabulary_only_a_key_that_once_passed_is_a_note(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'response_format': " INTEGER ", " TOOLS
                                                   ", 'tool_call_format': 'hermes'}");
    lsv_chain *chain = chain_with(options, 4, NULL);
    assert_contains(chain_notes(chain), "response_format has no effect: it needs a vocabulary");
    assert_contains(chain_notes(chain), "tools has no effect: it needs a vocabulary");
    read_json(options, REQUEST, "{'json_schema': true}");
    assert_chain_fails(chain, lsv_chain_configure(chain, options), LSV_ERROR_VOCAB,
                       "json_schema: it needs a vocabulary");
    lsv_chain_free(chain);
    lsv_options_free(options);
}

static lsv_status compile_a_tag(const lsv_options *options, const char *format, bool with_tools,
                                lsv_compiled_visitor visit, void *user, char *message) {
    (void)options, (void)message;
    static const char source[] = "root ::= \"<call>\" | \"<turn>\"";
    assert_string_equal(format, "json_schema");
    assert_false(with_tools);
    assert_ok(visit(user, LSV_COMPILED_TAG, "a<call>", 7));
    return visit(user, LSV_COMPILED_GRAMMAR, source, strlen(source));
}

static void only_schemas_need_a_compiler(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    assert_ok(lsv_options_set_string(options, SERVER, "regex", "a+"));
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_true(allows(chain, "aa") && !allows(chain, "b"));
    assert_ok(lsv_options_set_string(options, REQUEST, "json_schema", "{\"const\": 1}"));
    assert_chain_fails(chain, lsv_chain_configure(chain, options), LSV_ERROR_UNSUPPORTED,
                       "json_schema needs logitsieve-json");

    assert_status(lsv_options_set_compiler(NULL, compile_a_tag), LSV_ERROR_NULL);
    assert_ok(lsv_options_set_compiler(options, compile_a_tag));
    assert_ok(lsv_chain_configure(chain, options));
    assert_status(lsv_chain_accept(chain, BYTES_TURN), LSV_ERROR_FORBIDDEN);
    assert_ok(lsv_chain_accept(chain, BYTES_CALL));

    lsv_options *clone;
    read_json(options, SERVER, "{}");
    assert_ok(lsv_options_clone(options, &clone));
    assert_ok(lsv_chain_configure(chain, clone));
    assert_true(allows(chain, "1") && !allows(chain, "2"));
    lsv_options_free(clone);
    lsv_chain_free(chain);
    lsv_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_is_enforced_and_reads_back),
        cmocka_unit_test(each_option_of_tools_acts),
        cmocka_unit_test(llama_cpp_closes_objects_but_not_any_object),
        cmocka_unit_test(off_constrains_nothing_and_leaves_no_note),
        cmocka_unit_test(what_does_not_act_leaves_a_note),
        cmocka_unit_test(a_later_layers_format_applies),
        cmocka_unit_test(configuring_reports_a_fault),
        cmocka_unit_test(the_compilers_notes_are_on_the_chain),
        cmocka_unit_test(an_engines_own_grammar_beats_a_format),
        cmocka_unit_test(with_no_vocabulary_only_a_key_that_once_passed_is_a_note),
        cmocka_unit_test(only_schemas_need_a_compiler),
    };
    vocab = new_byte_vocab();
    const int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    lsv_vocab_free(vocab);
    return n_failed;
}
