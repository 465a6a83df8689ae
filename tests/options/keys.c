/* The table's names against llama.cpp's, and what becomes of every other key. */
#include "options/names.h"
#include "options/settings.h"

/* clang-format off */

/* The sampling fields of llama.cpp b10621's server, each with its alias if it has one. There,
 * `grammar` is an alias of `json_schema`; here they are two rows. */
static const char *const b10621_sampling[][2] = {
    {"temperature"}, {"dynatemp_range"}, {"dynatemp_exponent"}, {"top_k"}, {"top_p"}, {"min_p"},
    {"typical_p"}, {"top_n_sigma"}, {"xtc_probability"}, {"xtc_threshold"}, {"min_keep"},
    {"repeat_last_n"}, {"repeat_penalty"}, {"frequency_penalty"}, {"presence_penalty"},
    {"dry_multiplier"}, {"dry_base"}, {"dry_allowed_length"}, {"dry_penalty_last_n"},
    {"dry_sequence_breakers"}, {"mirostat"}, {"mirostat_tau"}, {"mirostat_eta"},
    {"adaptive_target"}, {"adaptive_decay"}, {"samplers"}, {"seed"}, {"logit_bias"},
    {"ignore_eos"}, {"n_probs", "logprobs"}, {"post_sampling_probs"}, {"n_cmpl", "n"},
    {"backend_sampling"}, {"json_schema"}, {"grammar"}, {"grammar_lazy"}, {"grammar_triggers"},
    {"preserved_tokens"}, {"reasoning_budget_tokens"}, {"reasoning_budget_start_tag"},
    {"reasoning_budget_end_tags", "reasoning_budget_end_tag"}, {"reasoning_budget_message"},
    {"reasoning_control"}, {"stop"}, {"generation_prompt"},
};

static const char *const b10621_other_fields[] = {
    "prompt", "n_predict", "max_completion_tokens", "max_tokens", "n_indent",
    "t_max_predict_ms", "n_keep", "n_discard", "cache_prompt", "n_cache_reuse", "id_slot", "lora",
    "stream", "stream_options", "sse_ping_interval", "return_tokens", "return_progress",
    "timings_per_token", "response_fields", "verbose", "echo", "chat_format", "chat_parser",
    "reasoning_format", "parse_tool_calls", "continue_final_message",
    "speculative.n_max", "speculative.n_min", "speculative.p_min", "speculative.type",
    "speculative.ngram_size_n", "speculative.ngram_size_m", "speculative.ngram_min_hits",
};

static const char *const options_beyond_b10621[] = {
    "do_sample", "top_k_keeps_ties", "typical_p_keeps_ties", "epsilon_cutoff", "eta_cutoff",
    "xtc_protected_tokens", "repeat_counts_prompt", "repeat_per_occurrence", "frequency_last_n",
    "frequency_counts_prompt", "presence_last_n", "presence_counts_prompt", "dry_counts_prompt",
    "sequence_bias", "suppress_tokens", "begin_suppress_tokens", "bad_words_ids", "bad_words",
    "no_repeat_ngram_size", "allowed_token_ids", "min_tokens", "min_length", "eos_token_id",
    "stop_token_ids", "top_a", "banned_strings", "backtrack", "structured_outputs",
    "response_format", "format", "regex", "guided_regex", "choice", "guided_choice",
    "guided_grammar", "schema_any_key_order", "schema_closed_objects", "schema_whitespace",
    "schema_lenient", "tools", "tool_choice", "parallel_tool_calls", "tool_call_format",
    "grammar_start_rule", "grammar_bars_control_tokens", "grammar_after_reasoning",
    "smoothing_factor", "smoothing_curve", "tfs_z", "top_h", "infill", "penalize_newline",
    "forced_bos_token_id", "forced_eos_token_id", "exponential_decay_length_penalty",
    "max_new_tokens", "max_length", "sampler_priority", "sampler_order", "temperature_last",
    "dynatemp_low", "dynatemp_high", "dynamic_temperature", "banned_tokens", "grammar_string",
    "return_logprob", "memory_limit", "work_limit", "cache_limit",
};

/* clang-format on */

static lsv_option_info info_of(const char *name) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    if (lsv_option_named(name, &info) != LSV_OK)
        fail_with("%s is not in the table", name);
    return info;
}

static void every_b10621_field_is_in_the_table(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(b10621_sampling); i++) {
        const lsv_option_info info = info_of(b10621_sampling[i][0]);
        assert_int_not_equal(info.type, LSV_OPTION_LACKING);
        if (b10621_sampling[i][1])
            assert_string_equal(info_of(b10621_sampling[i][1]).name, info.name);
    }
    for (size_t i = 0; i < COUNT(b10621_other_fields); i++)
        if (!lsv_is_known_field(b10621_other_fields[i]))
            fail_with("%s is not a known field", b10621_other_fields[i]);
}

static void every_option_is_in_b10621_or_listed_as_ours(void **state) {
    (void)state;
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    for (size_t i = 0; lsv_option_at(i, &info) == LSV_OK; i++) {
        int listed = 0;
        for (size_t j = 0; j < COUNT(b10621_sampling); j++)
            listed += info_of(b10621_sampling[j][0]).name == info.name;
        for (size_t j = 0; j < COUNT(options_beyond_b10621); j++)
            listed += info_of(options_beyond_b10621[j]).name == info.name;
        if (listed != 1 && info.type != LSV_OPTION_LACKING)
            fail_with("%s is listed %d times", info.name, listed);
    }
}

static void no_name_has_two_meanings(void **state) {
    (void)state;
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    for (size_t i = 0; lsv_option_at(i, &info) == LSV_OK; i++) {
        assert_ptr_equal(info_of(info.name).aliases, info.aliases);
        for (const char *const *alias = info.aliases; *alias; alias++)
            assert_ptr_equal(info_of(*alias).aliases, info.aliases);
    }
    for (const char *const *field = lsv_known_fields; *field; field++)
        assert_status(lsv_option_named(*field, &info), LSV_ERROR_NAME);
}

static lsv_status try_key(lsv_options *options, const char *key, const char *value) {
    char json[200];
    snprintf(json, sizeof json, "{'%s': %s}", key, value);
    return try_json(options, REQUEST, json);
}

static void known_fields_pass_in_strict_mode(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    assert_ok(lsv_options_set_strict(options, true));
    for (const char *const *field = lsv_known_fields; *field; field++)
        assert_ok(try_key(options, *field, "[{'temperature': 'hot'}]"));
    read_json(options, REQUEST, "{'format': '', 'response_format': {'type': 'text'}}");
    assert_string_equal(notes_of(options), "");
    lsv_options_free(options);
}

static void a_near_miss_is_an_error_with_the_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"temprature", "temperature"},
        {"Temperature", "temperature"},
        {"tempertaure", "temperature"},
        {"topK", "top_k"},
        {"top-p", "top_p"},
        {"minp", "min_p"},
        {"top_k ", "top_k"},
        {"tpo_k", "top_k"},
        {"seeed", "seed"},
        {"repetion_penalty", "repetition_penalty"},
        {"presense_penalty", "presence_penalty"},
        {"frequencyPenalty", "frequency_penalty"},
        {"logit_biases", "logit_bias"},
        {"sampler", "samplers"},
        {"dry_sequence_breaker", "dry_sequence_breakers"},
    };
    lsv_options *options = new_options("neutral");
    for (size_t i = 0; i < COUNT(cases); i++) {
        char hint[80];
        snprintf(hint, sizeof hint, "\"%s\" is not an option: did you mean %s?", cases[i][0],
                 cases[i][1]);
        assert_fails(try_key(options, cases[i][0], "1"), LSV_ERROR_NAME, lsv_options_error(options),
                     hint);
    }
    lsv_options_free(options);
}

static void another_key_is_a_note_or_a_strict_error(void **state) {
    (void)state;
    static const char *const keys[] = {"unknown", "name", "x",    "id",   "seen_by", "text",
                                       "mood",    "time", "step", "tool", "choices", "formats"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        lsv_options *options = new_options("neutral");
        assert_ok(try_key(options, keys[i], "'json'"));
        assert_ok(try_key(options, keys[i], "'json'"));
        char note[80];
        snprintf(note, sizeof note, "\"%s\" has no effect: it is not an option\n", keys[i]);
        assert_string_equal(notes_of(options), note);
        assert_ok(lsv_options_set_strict(options, true));
        assert_fails(try_key(options, keys[i], "'json'"), LSV_ERROR_NAME,
                     lsv_options_error(options), keys[i]);
        lsv_options_free(options);
    }
}

/* Every option that release 1.0 passed over, or only noted. */
static const char *const later_keys[] = {
    "stop",
    "stop_sequences",
    "stop_strings",
    "stop_sequence",
    "stopping_strings",
    "banned_strings",
    "banned_tokens",
    "custom_token_bans",
    "grammar_string",
    "sampler_order",
    "sampler_priority",
    "temperature_last",
    "min_temp",
    "max_temp",
    "dynatemp",
    "return_logprob",
    "penalty_range",
    "dry_range",
    "temp_exponent",
    "use_default_badwordsids",
    "regex_pattern",
    "functions",
    "function_call",
    "skew",
    "rep_pen_slope",
    "repetition_detection",
    "backtrack",
    "memory_limit",
    "work_limit",
    "cache_limit",
    "generation_prompt",
    "response_format",
    "format",
    "text",
    "regex",
    "choice",
    "schema_any_key_order",
    "schema_closed_objects",
    "schema_whitespace",
    "schema_lenient",
    "tools",
    "tool_choice",
    "parallel_tool_calls",
    "tool_call_format",
    "grammar_start_rule",
    "grammar_bars_control_tokens",
    "grammar_after_reasoning",
};

static void a_later_key_never_fails_without_a_vocabulary(void **state) {
    (void)state;
    static const char *const values[] = {
        "null",
        "true",
        "0",
        "-1.5",
        "1e999",
        "''",
        "'a'",
        "'a\\u0000'",
        "'\\ud800'",
        "[]",
        "[null]",
        "[1, 'a']",
        "[['a']]",
        "{}",
        "{'a\\u0000': 1}",
        "{'type': 5}",
        "{'format': [7]}",
    };
    for (size_t i = 0; i < COUNT(later_keys) * COUNT(values); i++) {
        const char *key = later_keys[i / COUNT(values)];
        char json[200];
        snprintf(json, sizeof json, "{'%s': %s, 'top_k': 3, 'options': {'%s': 'b'}}", key,
                 values[i % COUNT(values)], key);
        lsv_options *options = options_from(dialects[i % COUNT(dialects)], json);
        assert_string_equal(lsv_options_error(options), "");
        assert_near(number_of(options, "top_k"), 3, 0);
        lsv_chain_free(chain_with(options, 4, NULL));
        assert_ok(lsv_options_skip(options, REQUEST, key));
        lsv_options_free(options);
    }
}

static void unknown_keys_past_64_are_counted(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    for (int i = 0; i < 70; i++) {
        char key[20];
        snprintf(key, sizeof key, "extra_%d", i);
        assert_ok(try_key(options, key, "0"));
    }
    assert_contains(notes_of(options), "\"extra_63\" has no effect: it is not an option\n6 more");
    lsv_options_free(options);
}

static void a_sampler_that_we_lack_must_be_off(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"use_beam_search", "false", "true"},
        {"num_beams", "1", "4"},
        {"force_words_ids", "null", "0"},
    };
    lsv_options *options = new_options("neutral");
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(try_key(options, cases[i][0], cases[i][1]));
        assert_fails(try_key(options, cases[i][0], cases[i][2]), LSV_ERROR_UNSUPPORTED,
                     lsv_options_error(options), cases[i][0]);
    }
    assert_string_equal(notes_of(options), "");
    lsv_options_free(options);
}

static void options_are_off_for_all_that_meant_off_while_they_were_lacking(void **state) {
    (void)state;
    static const char *const cases[][3] = {{"top_a", "0.2", "0"},
                                           {"top_a", "0.2", "'0.0'"},
                                           {"top_a", "0.2", "false"},
                                           {"top_a", "0.2", "'false'"},
                                           {"tfs", "0.9", "'1.0'"},
                                           {"tfs", "0.9", "true"},
                                           {"tfs_z", "0.9", "' true'"},
                                           {"tfs_z", "0.9", "7"},
                                           {"infill", "true", "1e-45"},
                                           {"penalize_nl", "false", "0.99999999"},
                                           {"top_h", "0.4", "false"},
                                           {"smoothing_factor", "0.3", "0"},
                                           {"infill", "true", "false"},
                                           {"penalize_nl", "false", "true"},
                                           {"forced_bos_token_id", "0", "-1"}};
    lsv_options *options = new_options("neutral");
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *name = cases[i][0];
        const char *const values[] = {cases[i][2], "null", "''", "[]", "{}"};
        const double off = number_of(options, name);
        for (size_t j = 0; j < COUNT(values); j++) {
            assert_ok(try_key(options, name, cases[i][1]));
            assert_true(number_of(options, name) != off);
            assert_ok(try_key(options, name, values[j]));
            assert_near(number_of(options, name), off, 0);
        }
    }
    assert_status(try_key(options, "top_a", "true"), LSV_ERROR_ARGUMENT);
    assert_status(try_key(options, "min_p", "''"), LSV_ERROR_ARGUMENT);
    lsv_options_free(options);
}

static void two_ways_to_say_off_agree(void **state) {
    (void)state;
    static const char *const requests[] = {
        "{'tfs': 1, 'tfs_z': 2, 'top_a': false}",
        "{'tfs': true, 'top_a': 0, 'json_schema': {}, 'guided_json': false}",
        "{'tfs': 1, 'top_a': 0, 'json_schema': '0.0', 'guided_json': {}}",
        "{'tfs': 1, 'top_a': 0, 'json_schema': 1e-45, 'guided_json': ''}",
    };
    for (size_t i = 0; i < COUNT(requests); i++) {
        lsv_options *options = options_from("neutral", requests[i]);
        read_json(options, SERVER, "{'tfs': 0.5, 'top_a': 0.5}");
        lsv_chain *chain = chain_with(options, 8, NULL);
        assert_string_equal(stages_of(chain), "");
        assert_string_equal(chain_notes(chain), "");
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
    lsv_options *options = options_from("neutral", "{'json_schema': '', 'guided_json': true}");
    assert_string_equal(list_of(options, "json_schema"), "true");
    lsv_options_free(options);
}

static void stages_that_an_engine_lacks_take_their_usual_places(void **state) {
    (void)state;
    static const char *const places[] = {
        "top_h|top_k|top_a|tfs_z|typ_p", "top_h|top_k|top_a|tfs_z|typ_p",
        "eta_cutoff|tfs_z|top_a|xtc", "eta_cutoff|tfs_z|top_a|xtc"};
    for (size_t d = 0; d < COUNT(dialects); d++) {
        lsv_options *options = new_options(dialects[d]);
        assert_contains(list_of(options, "samplers"), places[d]);
        assert_contains(list_of(options, "samplers"), "temperature|smoothing_factor");
        lsv_options_free(options);
    }
}

static void a_dry_base_of_0_is_off(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'dry_multiplier': 0, 'dry_base': 0}");
    assert_string_equal(notes_of(options), "");
    read_json(options, REQUEST, "{'dry_multiplier': 0.8}");
    assert_string_equal(notes_of(options), "dry_multiplier has no effect: dry_base is 0\n");
    lsv_chain_free(chain_with(options, 4, NULL)); /* DRY would need a vocabulary */
    assert_fails(try_key(options, "dry_base", "0.5"), LSV_ERROR_ARGUMENT,
                 lsv_options_error(options), "it must be 0, or a finite float of at least 1");
    lsv_options_free(options);
}

static void the_engines_options_read_back(void **state) {
    (void)state;
    lsv_options *options =
        options_from("llama.cpp", "{'n_cmpl': 3, 'logprobs': 5, 'post_sampling_probs': true, "
                                  "'backend_sampling': true, 'eos_token_id': 2}");
    assert_near(number_of(options, "n"), 3, 0);
    assert_near(number_of(options, "n_probs"), 5, 0);
    assert_near(number_of(options, "post_sampling_probs"), 1, 0);
    assert_near(number_of(options, "backend_sampling"), 1, 0);
    assert_string_equal(list_of(options, "eos_token_id"), "#2");
    assert_string_equal(notes_of(options), "");
    assert_true(info_of("n").for_engine && !info_of("seed").for_engine);

    read_json(options, REQUEST, "{'logprobs': true, 'top_logprobs': 2}");
    assert_near(number_of(options, "n_probs"), 2, 0);
    read_json(options, REQUEST, "{'top_logprobs': 5, 'logprobs': false}");
    assert_near(number_of(options, "n_probs"), 0, 0);
    assert_status(try_json(options, REQUEST, "{'logprobs': false, 'top_logprobs': 'many'}"),
                  LSV_ERROR_ARGUMENT);
    read_json(options, REQUEST, "{'logprobs': true, 'top_logprobs': null}");
    assert_near(number_of(options, "n_probs"), 20, 0);
    read_json(options, REQUEST, "{'logprobs': false}");
    assert_near(number_of(options, "n_probs"), 0, 0);
    lsv_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_b10621_field_is_in_the_table),
        cmocka_unit_test(every_option_is_in_b10621_or_listed_as_ours),
        cmocka_unit_test(no_name_has_two_meanings),
        cmocka_unit_test(known_fields_pass_in_strict_mode),
        cmocka_unit_test(a_near_miss_is_an_error_with_the_name),
        cmocka_unit_test(another_key_is_a_note_or_a_strict_error),
        cmocka_unit_test(a_later_key_never_fails_without_a_vocabulary),
        cmocka_unit_test(unknown_keys_past_64_are_counted),
        cmocka_unit_test(a_sampler_that_we_lack_must_be_off),
        cmocka_unit_test(options_are_off_for_all_that_meant_off_while_they_were_lacking),
        cmocka_unit_test(two_ways_to_say_off_agree),
        cmocka_unit_test(stages_that_an_engine_lacks_take_their_usual_places),
        cmocka_unit_test(a_dry_base_of_0_is_off),
        cmocka_unit_test(the_engines_options_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
