/* Values that are easy to misread, and what their senders mean by them. */
#include "options/settings.h"

static void a_list_means_what_was_written(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"samplers", "['typ_p', 'tfs_z', 'typical_p']", "typ_p|tfs_z"},
        {"samplers", "['typical_p', 'top_k', 'typ_p']", "top_k|typ_p"},
        {"samplers", "'typical;top_k;typical_p'", "typ_p|top_k"},
        {"samplers", "['Top-K', 'temp', 'top_k', 'temp']", "top_k|temperature|top_k|temperature"},
        {"samplers", "'temp'", "temperature"},
        {"samplers", "'tfs'", "tfs_z"},
        {"samplers", "'typ'", "temperature|typ_p|top_p"},
        {"sampler_seq", "'temp'", "temperature|penalties|min_p|top_p"},
        {"sequence_bias", "{'(5, 6)': -2.0, '(7,)': 1, '(a)': 3}", "#5,6=-2|#7=1|(a)=3"},
        {"logit_bias", "{'(5)': 1, '-': 2}", "(5)=1|-=2"},
        {"bad_words", "'[\\'a\\',\\'b\\']'", "a|b"},
        {"bad_words", "'[]'", ""},
        {"bad_words", "'[1]'", "[1]"},
        {"stop", "' [\\'a\\']'", "a"},
        {"stop", "'[END]'", "[END]"},
        {"stop", "'[]'", "[]"},
        {"stop", "['[\\'a\\']']", "[\"a\"]"},
        {"dry_sequence_breakers", "'\\'a\\', \\':\\''", "a|:"},
        {"suppress_tokens", "'1, 2'", "#1,2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char json[200];
        snprintf(json, sizeof json, "{'%s': %s}", cases[i][0], cases[i][1]);
        lsv_options *options = options_from("neutral", json);
        assert_string_equal(list_of(options, cases[i][0]), cases[i][2]);
        lsv_options_free(options);
    }
    lsv_options *options = new_options("neutral");
    assert_status(try_json(options, REQUEST, "{'bad_words_ids': '1, 2'}"), LSV_ERROR_ARGUMENT);
    assert_status(try_json(options, REQUEST, "{'sequence_bias': {'(1, 99999999999)': 1}}"),
                  LSV_ERROR_ARGUMENT);
    lsv_options_free(options);
}

static void the_chosen_tokens_logprob_can_be_asked_for_alone(void **state) {
    (void)state;
    static const struct {
        const char *dialect, *json;
        double chosen, count;
    } cases[] = {
        {"neutral", "{}", 0, 0},
        {"neutral", "{'logprobs': true, 'top_logprobs': 0}", 1, 0},
        {"neutral", "{'logprobs': 0}", 1, 0},
        {"neutral", "{'logprobs': null}", 0, 0},
        {"neutral", "{'top_logprobs': 0}", 0, 0},
        {"neutral", "{'logprobs': false, 'top_logprobs': 3}", 0, 0},
        {"llama.cpp", "{'n_probs': 0}", 0, 0},
        {"llama.cpp", "{'n_probs': 3}", 1, 3},
        {"llama.cpp", "{'logprobs': -1}", 0, 0},
        {"llama.cpp", "{'logprobs': true}", 1, 20},
        {"vllm", "{'logprobs': true}", 1, 0},
        {"vllm", "{'logprobs': true, 'top_logprobs': -1}", 1, LSV_MAX_VOCAB},
        {"vllm", "{'logprobs': -1}", 1, LSV_MAX_VOCAB},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from(cases[i].dialect, cases[i].json);
        char *text = written(options);
        lsv_options *again = options_from(cases[i].dialect, text);
        assert_near(number_of(again, "return_logprob"), cases[i].chosen, 0);
        assert_near(number_of(options, "return_logprob"), cases[i].chosen, 0);
        assert_near(number_of(options, "n_probs"), cases[i].count, 0);
        free(text);
        lsv_options_free(again);
        lsv_options_free(options);
    }
}

static void a_real_field_is_no_typo(void **state) {
    (void)state;
    lsv_options *options = options_from(
        "neutral", "{'cls_token_id': 1, 'eom_token_id': 2, 'image_token_id': 3, 'steps': 4}");
    assert_string_equal(notes_of(options), "");
    read_json(options, REQUEST, "{'maxTokens': 5, 'maxNewTokens': 5, 'maxLength': 5}");
    assert_contains(warnings_of(options), "\"maxTokens\" has no effect");
    assert_fails(try_json(options, REQUEST, "{'stop_token_id': 1}"), LSV_ERROR_NAME,
                 lsv_options_error(options), "did you mean stop_token_ids?");
    assert_fails(try_json(options, REQUEST, "{'minTokens': 1}"), LSV_ERROR_NAME,
                 lsv_options_error(options), "did you mean min_tokens?");
    assert_ok(lsv_options_set_strict(options, true));
    assert_fails(try_json(options, REQUEST, "{'maxTokens': 1}"), LSV_ERROR_NAME,
                 lsv_options_error(options), "did you mean max_tokens?");
    lsv_options_free(options);
}

static void vllm_reads_few_keys_of_a_models_file(void **state) {
    (void)state;
    const char *file = "{'do_sample': false, 'num_beams': 4, 'typical_p': 7, 'top_k': 20, "
                       "'suppress_tokens': [1], 'eos_token_id': [2], 'min_length': null}";
    lsv_options *options = new_options("vllm");
    read_json(options, MODEL, file);
    assert_near(number_of(options, "do_sample"), 1, 0);
    assert_near(number_of(options, "top_k"), 20, 0);
    assert_string_equal(list_of(options, "suppress_tokens"), "");
    assert_string_equal(list_of(options, "eos_token_id"), "#2");
    assert_string_equal(notes_of(options),
                        "do_sample has no effect: vllm does not take it from the model\n"
                        "num_beams has no effect: vllm does not take it from the model\n"
                        "typical_p has no effect: vllm does not take it from the model\n"
                        "suppress_tokens has no effect: vllm does not take it from the model\n");
    assert_string_equal(lsv_options_error(options), "");
    assert_status(try_json(options, REQUEST, file), LSV_ERROR_UNSUPPORTED);
    assert_ok(lsv_options_set(options, MODEL, "do_sample", 0));
    assert_near(number_of(options, "do_sample"), 0, 0);
    lsv_options_free(options);
}

static void vllm_reads_seven_sampling_keys_and_no_other(void **state) {
    (void)state;
    static const char *const seven[] = {
        "temperature",       "top_k",           "top_p", "min_p", "repetition_penalty",
        "frequency_penalty", "presence_penalty"};
    static const char *const others[] = {"seed",        "top_a",      "dry_multiplier", "mirostat",
                                         "top_n_sigma", "ignore_eos", "min_tokens",     "n"};
    lsv_options *options = new_options("vllm");
    for (size_t i = 0; i < COUNT(seven) + COUNT(others); i++) {
        const char *name = i < COUNT(seven) ? seven[i] : others[i - COUNT(seven)];
        char file[128];
        snprintf(file, sizeof file, "{'%s': 1, 'tool_call_format': 'hermes'}", name);
        read_json(options, MODEL, file);
        int32_t layer;
        assert_ok(lsv_options_get_layer(options, name, &layer));
        assert_int_equal(layer, i < COUNT(seven) ? MODEL : LSV_FROM_DIALECT);
    }
    assert_string_equal(list_of(options, "tool_call_format"), "hermes");
    lsv_options_free(options);
}

static void vllm_strips_a_bad_word(void **state) {
    (void)state;
    lsv_vocab *vocab = new_toy_vocab();
    for (size_t i = 0; i < COUNT(dialects); i++) {
        lsv_options *options =
            options_from(dialects[i], "{'bad_words': [' a'], 'do_sample': true}");
        lsv_chain *chain = chain_with(options, TOY_SIZE, vocab);
        float row[TOY_SIZE] = {0};
        assert_ok(lsv_chain_probs(chain, row, row));
        assert_true(row[TOY_SPACE_A] == 0);
        assert_int_equal(row[TOY_A] == 0, strcmp(dialects[i], "vllm") == 0);
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
    lsv_vocab_free(vocab);
}

static void under_llama_cpp_a_request_cannot_lift_the_budget(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(dialects); i++) {
        lsv_options *options = options_from(dialects[i], "{'thinking_budget_tokens': -1}");
        read_json(options, SERVER, "{'reasoning_budget': 500}");
        assert_near(number_of(options, "reasoning_budget"),
                    strcmp(dialects[i], "llama.cpp") == 0 ? 500 : -1, 0);
        lsv_options_free(options);
    }
}

#define CALL(name) "<tool_call>\n{'name': '" name "', 'arguments': {}}\n</tool_call>"

static void older_functions_are_tools_with_one_call(void **state) {
    (void)state;
    lsv_vocab *vocab = new_byte_vocab();
    lsv_options *options = options_from("neutral", "{'functions': [{'name': 'f'}, {'name': 'g'}]}");
    read_json(options, SERVER, "{'tool_call_format': 'hermes'}");
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_true(allows(chain, CALL("g")) && allows(chain, "Hello"));
    assert_false(allows(chain, CALL("h")) || allows(chain, CALL("f") "\n" CALL("g")));

    read_json(options, REQUEST, "{'function_call': {'name': 'f'}}");
    assert_ok(lsv_chain_configure(chain, options));
    assert_true(allows(chain, CALL("f")) && !allows(chain, CALL("g")) && !allows(chain, "Hello"));

    read_json(options, REQUEST, "{'functions': [{'name': 'g'}], 'tools': [{'name': 'f'}]}");
    assert_string_equal(warnings_of(options),
                        "functions has no effect: another name of the same option beats it\n");
    lsv_chain_free(chain);
    lsv_options_free(options);
    lsv_vocab_free(vocab);
}

static void an_empty_whitespace_pattern_is_compact(void **state) {
    (void)state;
    lsv_vocab *vocab = new_byte_vocab();
    lsv_options *options = options_from(
        "vllm", "{'structured_outputs': {'json_object': true, 'whitespace_pattern': ''}}");
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_true(allows(chain, "{'a':1}") && !allows(chain, "{'a': 1}"));
    assert_string_equal(chain_notes(chain), "");
    lsv_chain_free(chain);
    lsv_options_free(options);
    lsv_vocab_free(vocab);
}

static void a_curly_quote_or_no_break_space_is_named(void **state) {
    (void)state;
    static const char *const texts[] = {"{\xe2\x80\x9ctop_k\xe2\x80\x9d: 3}",
                                        "{'top_k':\xc2\xa0 3}", "{'top_k': 3}\xc2\xa0",
                                        "{'top_k': \xe2\x88\x92 1}"};
    lsv_options *options = new_options("neutral");
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_fails(try_json(options, REQUEST, texts[i]), LSV_ERROR_SYNTAX,
                     lsv_options_error(options), "curly quote or a no-break space");
    lsv_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_means_what_was_written),
        cmocka_unit_test(the_chosen_tokens_logprob_can_be_asked_for_alone),
        cmocka_unit_test(a_real_field_is_no_typo),
        cmocka_unit_test(vllm_reads_few_keys_of_a_models_file),
        cmocka_unit_test(vllm_reads_seven_sampling_keys_and_no_other),
        cmocka_unit_test(vllm_strips_a_bad_word),
        cmocka_unit_test(under_llama_cpp_a_request_cannot_lift_the_budget),
        cmocka_unit_test(older_functions_are_tools_with_one_call),
        cmocka_unit_test(an_empty_whitespace_pattern_is_compact),
        cmocka_unit_test(a_curly_quote_or_no_break_space_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
