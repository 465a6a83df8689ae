/* Bad JSON gets an error that names its cause, and changes nothing. */
#include "options/settings.h"

static void check_refusal(const char *json, lsv_status status, const char *message) {
    lsv_options *options = options_from("llama.cpp", "{'min_p': 0.5, 'suppress_tokens': [1]}");
    char *before = written(options);
    const lsv_status got = try_json(options, REQUEST, json);
    if (got != status || !strstr(lsv_options_error(options), message))
        fail_with("%.200s gives status %d: %s", json, got, lsv_options_error(options));
    char *after = written(options);
    assert_string_equal(after, before);
    assert_string_equal(notes_of(options), "");
    read_json(options, REQUEST, "{}");
    free(before);
    free(after);
    lsv_options_free(options);
}

static void bad_values_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"'temperature': 'hot'", "temperature cannot take \"hot\": it must be a finite float"},
        {"'temperature': ''", "temperature cannot take \"\""},
        {"'temperature': true", "temperature cannot take \"true\""},
        {"'temperature': [0.5]", "temperature cannot take \"[0.5]\""},
        {"'temperature': {}", "temperature cannot take \"{}\""},
        {"'temperature': '0,8'", "temperature cannot take \"0,8\""},
        {"'temperature': '0.8 hot'", "\"0.8 hot\""},
        {"'temperature': '0.8\\u0000'", "u0000"},
        {"'temperature': '0x1'", "\"0x1\""},
        {"'temperature': '1e'", "\"1e\""},
        {"'temperature': 'null'", "\"null\""},
        {"'temperature': 1e999", "temperature cannot take \"1e999\""},
        {"'temperature': 1e39", "temperature cannot take 1e+39"},
        {"'temperature': -1e39", "temperature cannot take -1e+39"},
        {"'temperature': NaN", "temperature cannot take \"NaN\""},
        {"'temperature': 'NaN'", "temperature cannot take \"NaN\""},
        {"'temperature': -Infinity", "temperature cannot take \"-Infinity\""},
        {"'top_k': 40.5", "top_k cannot take 40.5"},
        {"'top_k': '1,000'", "top_k cannot take \"1,000\""},
        {"'top_k': 4294967336", "top_k cannot take 4294967336"},
        {"'top_k': false", "top_k"},
        {"'repeat_last_n': -2", "repeat_last_n cannot take -2"},
        {"'ignore_eos': 'yes'", "true or false"},
        {"'seed': 18446744073709551616", "it must be a 64-bit whole number"},
        {"'seed': '18446744073709551616'", "it must be a 64-bit whole number"},
        {"'seed': -9223372036854775809", "it must be a 64-bit whole number"},
        {"'seed': 9007199254740993.0", "seed cannot take"},
        {"'seed': 1.5", "seed cannot take 1.5"},
        {"'n': 0", "n cannot take 0"},
        {"'logprobs': 1.5", "logprobs cannot take 1.5"},
        {"'temp': 0.5, 'temperature': 0.6", "temp is 0.5 and temperature is 0.6"},
        {"'top_k': 1, 'options': {'top_k': 2}", "under options: top_k is 2 here and 1 elsewhere"},
        {"'sampling': {'temp': 2}, 'temp': 1", "under sampling: temp is 2 here and 1 elsewhere"},
        {"'bad_words': 'a', 'options': {'bad_words': 'b'}",
         "under options: bad_words has one value"},
        {"'seed': 9007199254740993, 'random_seed': 9007199254740992", "must agree"},
        {"'samplers': 'k', 'sampler_seq': 'kt'", "samplers and sampler_seq differ"},
        {"'options': [1]", "options is of type array"},
        {"'samplers': 5", "samplers cannot take \"5\""},
        {"'samplers': [6, 0]", "samplers cannot take \"6\""},
        {"'logit_bias': 5", "logit_bias cannot take \"5\""},
        {"'logit_bias': [1, 2]", "logit_bias cannot take \"1\""},
        {"'logit_bias': [[1]]", "logit_bias cannot take \"[1]\""},
        {"'logit_bias': [[1, 2, 3]]", "\"[1,2,3]\""},
        {"'logit_bias': [[1, true]]", "\"true\""},
        {"'logit_bias': [[1, null]]", "\"null\""},
        {"'logit_bias': [[null, 1]]", "\"null\""},
        {"'logit_bias': [[1.5, 1]]", "\"1.5\""},
        {"'logit_bias': [[[], 1]]", "an empty item"},
        {"'logit_bias': [[[[1]], 1]]", "\"[1]\""},
        {"'logit_bias': [[1, -1e999]]", "\"-1e999\""},
        {"'logit_bias': [[1, Infinity]]", "\"Infinity\""},
        {"'logit_bias': [[1, 1e39]]", "1e+39"},
        {"'logit_bias': {'4294967297': 1}", "\"4294967297\""},
        {"'logit_bias': {'': 1}", "logit_bias cannot take \"\""},
        {"'dry_sequence_breakers': '[\\'a\\''", "dry_sequence_breakers cannot take"},
        {"'dry_sequence_breakers': 'abc'", "it must be a list of strings"},
        {"'dry_sequence_breakers': [true]", "\"true\""},
        {"'dry_sequence_breakers': ['a\\u0000b']", "\"a\\x00b\""},
        {"'dry_sequence_breakers': {'a': 1}", "dry_sequence_breakers cannot take"},
        {"'eos_token_id': [1, [2]]", "eos_token_id cannot take \"[2]\""},
        {"'eos_token_id': {}", "eos_token_id cannot take \"{}\""},
        {"'grammar': ['a']", "it must be a string"},
        {"'grammar': 0", "it must be a string"},
        {"'grammar_triggers': [{'type': 4, 'value': 'a'}]", "grammar_triggers cannot take 4"},
        {"'grammar_triggers': [{'type': 0, 'value': 'a'}]", "type 0 with a token"},
        {"'grammar_triggers': ['a']", "grammar_triggers cannot take \"a\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char json[200];
        snprintf(json, sizeof json, "{'min_p': 0.1, 'suppress_tokens': null, 'extra': 1, %s}",
                 cases[i][0]);
        check_refusal(json, LSV_ERROR_ARGUMENT, cases[i][1]);
    }
    check_refusal("{'logit_bias': {'-1': 1}}", LSV_ERROR_TOKEN, "logit_bias cannot take -1");
    check_refusal("{'num_beams': 4}", LSV_ERROR_UNSUPPORTED, "lacks num_beams,");
    check_refusal("{'use_beam_search': true}", LSV_ERROR_UNSUPPORTED,
                  "cannot take true: logitsieve lacks use_beam_search, so it must be off (false,");
    check_refusal("{'samplers': ['top_k', 'mirostat']}", LSV_ERROR_NAME, "\"mirostat\"");
}

static void bad_text_has_a_line_and_column(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "line 1, column 1: the text is empty"},
        {"```json\n{}\n```", "line 1, column 1: remove the Markdown fence"},
        {"{'top_k': 1", "line 1, column 12: the text ends too soon"},
        {"{'top_k': 1} x", "line 1, column 14: text follows"},
        {"{'top_k': 1}\n{'top_k': 2}", "line 2, column 1: text follows"},
        {"{\r\n  'top_p': 0,9\r\n}", "line 2, column 14: a number has a comma"},
        {"\xef\xbb\xbf{'\xc3\xa9' 1}", "line 1, column 6"},
        {"{'top_k': 1,\n}", "line 2, column 1: JSON allows no comma after the last"},
        {"{top_k: 1}", "line 1, column 2"},
        {"{'top_k': 1 /* c */}", "line 1, column 13: JSON allows no comments"},
        {"{'top_k': 1-2}", "line 1"},
        {"{'top_k': 010}", "line 1"},
        {"{'top_p': 1e}", "line 1"},
        {"{'top_p': 0.5.5}", "line 1"},
        {"{'bad_words': 'caf\xe9'}", "utf-8"},
        {"{\xe2\x80\x9ctop_k\xe2\x80\x9d: 1}", "line 1, column 2: only ASCII"},
        {"{'top_k':\xc2\xa0 1}", "line 1, column 10: only ASCII"},
        {"{'a': 99999999999999999999 1}", "line 1, column 28"},
        {"{'a: 1, 'b': 'x://y'}", "line 1, column 10"},
        {"{'a': [1, ]}", "line 1, column 11: JSON allows no comma"},
        {"{'a': 1} // c", "line 1, column 10: JSON allows no comments"},
        {"{'a': 'b\\", "ends too soon"},
        {"[1]", "must be an object"},
        {"null", "must be an object"},
        {"0.5", "must be an object"},
        {"\xff\xfe{", "UTF-16"},
        {"\xfe\xff{", "UTF-16"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_refusal(cases[i][0], LSV_ERROR_SYNTAX, cases[i][1]);
}

static void a_nul_does_not_end_the_text(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    assert_fails(lsv_options_read_json(options, REQUEST, "{\0}\0", 4), LSV_ERROR_SYNTAX,
                 lsv_options_error(options), "UTF-16");
    assert_fails(lsv_options_read_json(options, REQUEST, "{}\0x", 4), LSV_ERROR_SYNTAX,
                 lsv_options_error(options), "text follows");
    assert_status(lsv_options_read_json(options, REQUEST, NULL, 2), LSV_ERROR_NULL);
    assert_status(lsv_options_read_json(NULL, REQUEST, "{}", 2), LSV_ERROR_NULL);
    assert_status(lsv_options_read_json(options, (lsv_layer)7, "{}", 2), LSV_ERROR_ARGUMENT);
    lsv_options_free(options);
}

static char *nested(size_t depth, const char *innermost) {
    char *text = NEW_ARRAY(char, 2 * depth + 20);
    size_t at = (size_t)sprintf(text, "{'prompt':");
    memset(text + at, '[', depth - 1);
    at += depth - 1;
    at += (size_t)sprintf(text + at, "%s", innermost);
    memset(text + at, ']', depth - 1);
    text[at + depth - 1] = '}';
    return text;
}

static void depth_and_size_have_limits(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    static const size_t depths[] = {64, 65, 66, 1000000};
    for (size_t i = 0; i < 2 * COUNT(depths); i++) {
        char *text = nested(depths[i / 2], i % 2 ? "1" : "");
        if (depths[i / 2] <= LSV_MAX_JSON_DEPTH)
            read_json(options, REQUEST, text);
        else
            check_refusal(text, LSV_ERROR_LIMIT, "64 levels");
        free(text);
    }
    /* Refused by its length alone, so none of it is read. */
    assert_fails(lsv_options_read_json(options, REQUEST, "", (size_t)LSV_MAX_JSON_BYTES + 1),
                 LSV_ERROR_LIMIT, lsv_options_error(options), "64 MB");
    lsv_options_free(options);
}

static char *many_messages(size_t n) {
    char *text = NEW_ARRAY(char, 3 * n + 20);
    size_t at = (size_t)sprintf(text, "{'messages':[");
    for (size_t i = 0; i < n; i++)
        at += (size_t)sprintf(text + at, i + 1 < n ? "{}," : "{}]}");
    return text;
}

static void a_tree_too_large_is_refused_before_it_is_built(void **state) {
    (void)state;
    char *text = many_messages(1000000);
    check_refusal(text, LSV_ERROR_LIMIT, "too much memory (memory_limit)");
    free(text);
    text = many_messages(20000);
    lsv_options_free(options_from("neutral", text));
    free(text);
}

static void quoted_text_is_shortened_and_escaped(void **state) {
    (void)state;
    char long_text[2001] = {0};
    memset(long_text, 'x', 2000);
    char json[2100];
    snprintf(json, sizeof json, "{'top_k': '\\u001b[2J\\n%%s%s'}", long_text);
    check_refusal(json, LSV_ERROR_ARGUMENT, "\"\\x1b[2J\\x0a%sxxx");
    check_refusal(json, LSV_ERROR_ARGUMENT, "xxx...\": it must be");

    snprintf(json, sizeof json, "{'\\n%s': 1}", long_text);
    lsv_options *options = options_from("neutral", json);
    assert_contains(notes_of(options), "\"\\x0axxx");
    assert_contains(notes_of(options), "xxx...\" has no effect");
    lsv_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_values_are_named),
        cmocka_unit_test(bad_text_has_a_line_and_column),
        cmocka_unit_test(a_nul_does_not_end_the_text),
        cmocka_unit_test(depth_and_size_have_limits),
        cmocka_unit_test(a_tree_too_large_is_refused_before_it_is_built),
        cmocka_unit_test(quoted_text_is_shortened_and_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
