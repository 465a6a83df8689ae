/* The public calls' arguments. */
#include "fixture.h"

static const char schema[] = "{\"type\": \"string\"}";

static lsv_status compile_with(const lsv_schema_params *given, char *message) {
    lsv_grammar *grammar;
    const lsv_status status = lsv_schema_compile(toy_vocab, schema, strlen(schema), given, &grammar,
                                                 message, LSV_MESSAGE_SIZE);
    assert_true((grammar != NULL) == (status == LSV_OK));
    lsv_grammar_free(grammar);
    return status;
}

static void null_arguments(void **state) {
    (void)state;
    char message[LSV_MESSAGE_SIZE];
    lsv_grammar *grammar;
    size_t size;
    assert_ok(compile_with(NULL, NULL));
    assert_fails(lsv_schema_compile(NULL, "{}", 2, NULL, &grammar, message, sizeof message),
                 LSV_ERROR_NULL, message, "vocab is null");
    assert_null(grammar);
    assert_fails(lsv_schema_compile(toy_vocab, NULL, 2, NULL, &grammar, message, sizeof message),
                 LSV_ERROR_NULL, message, "text is null");
    assert_status(lsv_schema_compile(toy_vocab, "{}", 2, NULL, NULL, NULL, 0), LSV_ERROR_NULL);
    assert_status(lsv_schema_write_grammar("{}", 2, NULL, NULL, 0, NULL, NULL, 0), LSV_ERROR_NULL);
    assert_fails(lsv_schema_write_grammar("[]", 2, NULL, NULL, 0, &size, message, 4),
                 LSV_ERROR_SYNTAX, message, "the");
    assert_int_equal(strlen(message), 3);
}

static void params_can_grow(void **state) {
    (void)state;
    char message[LSV_MESSAGE_SIZE];
    struct {
        lsv_schema_params known;
        size_t added;
    } newer = {LSV_SCHEMA_PARAMS_INIT, 0};
    newer.known.size = sizeof newer;
    assert_ok(compile_with(&newer.known, message));
    newer.added = 1;
    assert_fails(compile_with(&newer.known, message), LSV_ERROR_UNSUPPORTED, message, "a field");
    params.whitespace = -1;
    assert_fails(compile_with(&params, message), LSV_ERROR_ARGUMENT, message, "whitespace is -1");
    params.size = 0;
    assert_fails(compile_with(&params, message), LSV_ERROR_ARGUMENT, message, "wrong size");
}

static void files_as_people_save_them(void **state) {
    (void)state;
    check("\xef\xbb\xbf{\r\n\t'const': 1\r\n}\r\n", "1", "2");
    check_refused("{'const': 1,\n}", LSV_ERROR_SYNTAX, "line 2, column 1");
    check_refused("", LSV_ERROR_SYNTAX, "empty");
    check_refused("{'properties': {'a\\u0000b': {}}}", LSV_ERROR_UNSUPPORTED, "a key holds");
}

static void the_printed_grammar_compiles(void **state) {
    (void)state;
    char text[200];
    size_t size, again;
    assert_ok(lsv_schema_write_grammar(schema, strlen(schema), NULL, NULL, 0, &size, NULL, 0));
    assert_status(
        lsv_schema_write_grammar(schema, strlen(schema), NULL, text, size - 1, &again, NULL, 0),
        LSV_ERROR_BUFFER);
    assert_int_equal(again, size);
    assert_ok(lsv_schema_write_grammar(schema, strlen(schema), NULL, text, size, &again, NULL, 0));
    assert_int_equal(strlen(text) + 1, size);
    lsv_grammar *grammar = new_grammar(text, EAGER);
    check_texts(grammar, text, "'a'", "1");
    lsv_grammar_free(grammar);
}

static void control_tokens_stay_out_of_strings(void **state) {
    (void)state;
    assert_ok(lsv_vocab_set_control(toy_vocab, TOKENS_N(TOOL)));
    lsv_grammar *grammar;
    lsv_matcher *matcher;
    assert_ok(compile_schema(schema, &grammar, NULL));
    assert_ok(lsv_matcher_new(grammar, &matcher));
    assert_ok(lsv_matcher_accept(matcher, '"'));
    assert_ok(lsv_matcher_accept(matcher, THINK));
    assert_status(lsv_matcher_accept(matcher, TOOL), LSV_ERROR_FORBIDDEN);
    lsv_matcher_free(matcher);
    lsv_grammar_free(grammar);
    assert_ok(lsv_vocab_set_control(toy_vocab, NULL, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(null_arguments),
        SCHEMA_TEST(params_can_grow),
        SCHEMA_TEST(files_as_people_save_them),
        SCHEMA_TEST(the_printed_grammar_compiles),
        SCHEMA_TEST(control_tokens_stay_out_of_strings),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
