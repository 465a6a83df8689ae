/* Requests and presets in the shapes that chat front ends and their servers use. */
#include "options/settings.h"

#include <logitsieve/grammar.h>

/* Turns on a stage of each kind. */
#define STAGES                                                                                     \
    "'temp': 0.7, 'top_k': 9, 'top_p': 0.9, 'min_p': 0.1, 'top_a': 0.2, 'tfs': 0.9, "              \
    "'typical': 0.8, 'rep_pen': 1.1, 'dry_multiplier': 1, 'dry_sequence_breakers': [], "           \
    "'xtc_probability': 0.5"

static void assert_order(const lsv_options *options, const char *expected) {
    lsv_chain *chain = chain_with(options, 8, NULL);
    assert_string_equal(stages_of(chain), expected);
    lsv_chain_free(chain);
}

/* Written as one layer, the options must still give that order. */
static void assert_order_lasts(lsv_options *options, const char *expected) {
    assert_order(options, expected);
    char *text = written(options);
    lsv_options *again = options_from(lsv_options_dialect(options), text);
    assert_order(again, expected);
    lsv_options_free(again);
    free(text);
}

static void each_form_of_order_acts(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"neutral", "'sampler_order': [6, 0, 1, 3, 4, 2, 5]",
         "dry penalties top_k top_a tail_free typical_p top_p min_p temperature xtc"},
        {"vllm", "'sampler_order': [5, 6, 2]", "dry temperature penalties top_p min_p xtc"},
        {"neutral",
         "'sampler_priority': ['presence_penalty', 'repetition_penalty', 'dry', 'min_p', 'tfs', "
         "'dynamic_temperature', 'temperature', 'top_p_top_k', 'typical_p', 'mirostat', 'xtc']",
         "top_a penalties dry min_p tail_free temperature top_k top_p typical_p xtc"},
        {"vllm",
         "'temperature_last': true, 'sampler_priority': "
         "'temperature\\ntop_a\\ntfs, min_p\\ntop_k\\ntop_p\\ntypical_p\\nxtc'",
         "penalties dry top_a tail_free min_p top_k top_p typical_p xtc temperature"},
        {"neutral", "'temperature_last': false, 'top_a': 0, 'tfs': 1",
         "penalties dry temperature top_k typical_p top_p min_p xtc"},
        {"vllm", "'temperature_last': true, 'top_a': 0, 'tfs': 1",
         "penalties dry min_p top_k_with_ties top_p typical_p xtc temperature"},
        {"neutral", "'sampler_order': [], 'sampler_priority': '', 'top_a': 0, 'tfs': 1",
         "penalties dry top_k typical_p top_p min_p xtc temperature"},
        {"neutral",
         "'sampler_order': [0], 'sampler_priority': ['top_p'], 'samplers': 'tm', "
         "'temperature_last': true",
         "temperature min_p"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char json[600];
        snprintf(json, sizeof json, "{" STAGES ", 'top_k_keeps_ties': %d, %s}", i == 5,
                 cases[i][1]);
        lsv_options *options = options_from(cases[i][0], json);
        assert_order_lasts(options, cases[i][2]);
        lsv_options_free(options);
    }
}

static void mirostat_keeps_the_penalties_of_a_front_ends_order(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"'sampler_order': [0, 6, 5]", "dry penalties temperature mirostat_v2"},
        {"'sampler_priority': ['temperature', 'dry']", "penalties dry temperature mirostat_v2"},
        {"'samplers': 'edt'", "temperature mirostat_v2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char json[600];
        snprintf(json, sizeof json, "{" STAGES ", 'mirostat': 2, %s}", cases[i][0]);
        lsv_options *options = options_from("neutral", json);
        assert_order_lasts(options, cases[i][1]);
        assert_contains(warnings_of(options), "top_k has no effect: mirostat");
        lsv_options_free(options);
    }
}

static void an_adaptive_target_of_0_is_off_unless_samplers_lists_it(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'adaptive_target': 0}", ""},
        {"{'adaptive_target': 0, 'sampler_priority': ['adaptive_p']}", ""},
        {"{'adaptive_target': 0, 'sampler_order': [5]}", ""},
        {"{'adaptive_target': 0.5, 'sampler_order': [5]}", "adaptive_p"},
        {"{'adaptive_target': 0, 'samplers': ['adaptive_p']}", "adaptive_p"},
    };
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        lsv_options *options = options_from(i % 2 ? "vllm" : "neutral", cases[i / 2][0]);
        assert_order_lasts(options, cases[i / 2][1]);
        assert_string_equal(warnings_of(options), "");
        lsv_options_free(options);
    }
}

static void a_requests_order_beats_the_servers(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    read_json(options, SERVER, "{'samplers': 'kt', 'top_k': 3, 'temp': 2}");
    read_json(options, REQUEST, "{'temperature_last': false}");
    assert_string_equal(warnings_of(options),
                        "temperature_last has no effect: another option gives the order\n");
    read_json(options, REQUEST, "{'sampler_order': [5, 0], 'min_p': 0.1}");
    assert_order_lasts(options, "temperature top_k");
    assert_string_equal(warnings_of(options),
                        "min_p has no effect: sampler_order does not list its stage\n");
    lsv_options_free(options);
}

static void a_bad_order_is_a_warning(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'sampler_order': [5, 7]}", "it must be a list of up to 7 numbers from 0 to 6"},
        {"{'sampler_order': [5, -1]}", "from 0 to 6"},
        {"{'sampler_order': [5, 5, 5, 5, 5, 5, 5, 5]}", "up to 7 numbers"},
        {"{'sampler_priority': ['temperature', 'magic']}", "\"magic\": there is no such stage"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from("llama.cpp", cases[i][0]);
        assert_contains(warnings_of(options), cases[i][1]);
        assert_order(options, "top_k top_p min_p temperature");
        lsv_options_free(options);
    }
}

static void assert_temperature(const lsv_options *options, double temperature, double range) {
    lsv_options *plain = new_options("neutral");
    assert_ok(lsv_options_set(plain, REQUEST, "temperature", temperature));
    assert_ok(lsv_options_set(plain, REQUEST, "dynatemp_range", range));
    const float row[] = {3, 0, 1, -2};
    float probs[2][COUNT(row)];
    for (size_t i = 0; i < 2; i++) {
        lsv_chain *chain = chain_with(i ? plain : options, COUNT(row), NULL);
        assert_ok(lsv_chain_probs(chain, row, probs[i]));
        lsv_chain_free(chain);
    }
    assert_memory_equal(probs[0], probs[1], sizeof row);
    lsv_options_free(plain);
}

static void bounds_give_a_dynamic_temperature(void **state) {
    (void)state;
    static const struct {
        const char *json;
        double temperature, range;
    } cases[] = {
        {"{'temp': 0, 'min_temp': 0.5, 'max_temp': 2}", 1.25, 0.75},
        {"{'temp': 0.25, 'min_temp': 0, 'max_temp': 2, 'dynatemp': false}", 0.25, 0},
        {"{'temp': 0.25, 'min_temp': 1, 'max_temp': 1}", 0.25, 0},
        {"{'dynamic_temperature': true, 'dynatemp_low': 1, 'dynatemp_high': 2, "
         "'temperature': 1.5, 'dynatemp_range': 0.5}",
         1.5, 0.5},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from("neutral", cases[i].json);
        assert_temperature(options, cases[i].temperature, cases[i].range);
        assert_order_lasts(options, cases[i].range > 0 ? "dynamic_temperature" : "temperature");
        assert_string_equal(warnings_of(options), "");
        lsv_options_free(options);
    }
    lsv_options *options = options_from("neutral", "{'temperature': 0.5}");
    read_json(options, SERVER, "{'min_temp': 0, 'max_temp': 2}");
    assert_order_lasts(options, "temperature");
    lsv_options_free(options);
}

static void banned_tokens_takes_each_servers_form(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'custom_token_bans': '97, 98,'}", "#97|#98"},
        {"{'custom_token_bans': '97'}", "#97"},
        {"{'custom_token_bans': [97], 'banned_tokens': ['cd']}", "#97|cd"},
        {"{'custom_token_bans': '', 'banned_tokens': '97,98'}", "#97|#98"},
        {"{'banned_tokens': '[97, 98]\\r\\n\\'c, d\\'\\n \\nplain\\n'}", "#97,98|c, d|plain"},
        {"{'banned_tokens': '\\'c\\''}", "c"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from("neutral", cases[i][0]);
        assert_string_equal(list_of(options, "banned_tokens"), cases[i][1]);
        assert_string_equal(notes_of(options), "");
        lsv_options_free(options);
    }
}

static void a_presets_lines_share_one_memory_limit(void **state) {
    (void)state;
    enum {
        N_LINES = 2000
    };
    char *json = NEW_ARRAY(char, 16 * N_LINES);
    size_t length = (size_t)sprintf(json, "{'banned_tokens': 'first");
    for (int i = 0; i < N_LINES; i++)
        length += (size_t)sprintf(json + length, "\\n[1,2,3]");
    sprintf(json + length, "'}");
    lsv_options *options = new_options("neutral");
    assert_ok(try_json(options, REQUEST, json));
    assert_ok(lsv_options_set(options, SERVER, "memory_limit", 1 << 20));
    assert_status(try_json(options, REQUEST, json), LSV_ERROR_LIMIT);
    lsv_options_free(options);
    free(json);
}

static void banned_tokens_bans_ids_and_phrases(void **state) {
    (void)state;
    lsv_vocab *vocab = new_byte_vocab();
    lsv_options *options = options_from(
        "neutral", "{'banned_tokens': [[97, 98], 'cd', 5000], 'banned_strings': ['ef']}");
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_true(allows(chain, "dcfe") && !allows(chain, "CD") && !allows(chain, "ef"));
    float row[BYTES_SIZE] = {0};
    assert_ok(lsv_chain_probs(chain, row, row));
    assert_true(row['a'] == 0 && row['b'] == 0 && row['c'] > 0);
    assert_string_equal(chain_notes(chain), "banned_tokens has tokens outside the vocabulary of "
                                            "259, such as 5000: they are left out\n");
    read_json(options, REQUEST, "{'custom_token_bans': 'abc'}");
    assert_chain_fails(chain, lsv_chain_configure(chain, options), LSV_ERROR_ARGUMENT,
                       "custom_token_bans cannot take \"abc\"");
    lsv_chain_free(chain);
    lsv_options_free(options);
    lsv_vocab_free(vocab);
}

static void grammar_string_acts_and_yields_to_a_grammar(void **state) {
    (void)state;
    lsv_vocab *vocab = new_byte_vocab();
    lsv_options *options = options_from("neutral", "{'grammar_string': 'root ::= [a]'}");
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_true(allows(chain, "a") && !allows(chain, "b"));

    lsv_grammar *grammar;
    const char own[] = "root ::= [b]";
    assert_ok(lsv_grammar_new_with(vocab, own, strlen(own), NULL, NULL, &grammar, NULL, 0));
    assert_ok(lsv_chain_add_grammar(chain, grammar));
    assert_true(allows(chain, "b") && !allows(chain, "a"));
    assert_string_equal(chain_notes(chain), "grammar_string has no effect: a grammar beats it\n");

    read_json(options, REQUEST, "{'grammar': 'root ::= [a]'}");
    assert_string_equal(warnings_of(options), "");
    read_json(options, REQUEST, "{'grammar': 'root ::= [c]'}");
    assert_string_equal(warnings_of(options),
                        "grammar_string has no effect: the grammar beats it\n");
    lsv_grammar_free(grammar);
    lsv_chain_free(chain);
    lsv_options_free(options);
    lsv_vocab_free(vocab);
}

static void a_later_alias_acts_but_yields(void **state) {
    (void)state;
    lsv_options *options =
        options_from("neutral", "{'penalty_range': 7, 'dry_range': 0, 'allowed_tokens': '3,4', "
                                "'use_default_badwordsids': true, 'regex_pattern': 'a+'}");
    assert_near(number_of(options, "repeat_last_n"), 7, 0);
    assert_near(number_of(options, "dry_penalty_last_n"), -1, 0);
    assert_near(number_of(options, "ignore_eos"), 1, 0);
    assert_string_equal(list_of(options, "allowed_token_ids"), "#3,4");
    assert_string_equal(list_of(options, "regex"), "a+");
    lsv_chain *chain = chain_with(options, 8, NULL);
    assert_contains(chain_notes(chain), "use_default_badwordsids has no effect: the chain has no");
    lsv_chain_free(chain);
    lsv_options_free(options);

    static const char *const both[] = {"{'penalty_range': 7, 'rep_pen_range': 9}",
                                       "{'rep_pen_range': 9, 'penalty_range': 'wide'}"};
    for (size_t i = 0; i < COUNT(both); i++) {
        options = options_from("neutral", both[i]);
        assert_near(number_of(options, "repeat_last_n"), 9, 0);
        assert_string_equal(
            warnings_of(options),
            "penalty_range has no effect: another name of the same option beats it\n");
        lsv_options_free(options);
    }
}

/* SillyTavern has a box for each name, and sends both to vLLM and Aphrodite. */
static void either_name_turns_ignore_eos_on(void **state) {
    (void)state;
    static const char *const requests[] = {"{'ban_eos_token': true, 'ignore_eos': false}",
                                           "{'ban_eos_token': false, 'ignore_eos': true}",
                                           "{'ban_eos_token': true, 'ignore_eos_token': false}",
                                           "{'ban_eos_token': false, 'ignore_eos_token': true}"};
    for (size_t i = 0; i < COUNT(requests); i++) {
        lsv_options *options = options_from("vllm", requests[i]);
        assert_near(number_of(options, "ignore_eos"), 1, 0);
        assert_string_equal(warnings_of(options), "");
        lsv_options_free(options);
    }
}

static void a_sampler_that_was_only_noted_warns_if_it_is_on(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'skew': 0, 'rep_pen_slope': 0}");
    read_json(options, REQUEST, "{'rep_pen_slope': 1, 'repetition_detection': null}");
    assert_string_equal(notes_of(options), "");
    read_json(options, REQUEST, "{'rep_pen_slope': 0.7, 'repetition_detection': {'min_count': 3}}");
    assert_string_equal(warnings_of(options),
                        "rep_pen_slope has no effect: logitsieve lacks it\n"
                        "repetition_detection has no effect: logitsieve lacks it\n");
    assert_ok(lsv_options_unset(options, REQUEST, "rep_pen_slope"));
    assert_ok(lsv_options_unset(options, REQUEST, "repetition_detection"));
    assert_string_equal(notes_of(options), "");
    read_json(options, REQUEST, "{'rep_pen_slope': 0.7}");
    assert_contains(warnings_of(options), "rep_pen_slope");
    assert_ok(lsv_options_set_strict(options, true));
    assert_status(try_json(options, REQUEST, "{'skew': 1}"), LSV_ERROR_UNSUPPORTED);
    lsv_options_free(options);
}

/* Some servers take 0 as all history, so the user must hear of it. */
static void a_window_of_0_warns_if_its_stage_is_on(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'rep_pen_range': 0, 'dry_penalty_last_n': 0}");
    assert_string_equal(warnings_of(options), "");
    read_json(options, REQUEST, "{'rep_pen': 1.1, 'dry_multiplier': 0.8}");
    assert_contains(warnings_of(options), "rep_pen has no effect: its window is 0");
    assert_contains(warnings_of(options), "dry_multiplier has no effect: dry_penalty_last_n is 0");
    lsv_options_free(options);
}

static void a_cutoff_above_1_is_in_ten_thousandths(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(dialects); i++) {
        lsv_options *options = options_from(dialects[i], "{'do_sample': true, 'eta_cutoff': 12.5, "
                                                         "'epsilon_cutoff': 0.5}");
        assert_near(number_of(options, "eta_cutoff"), 0.00125, 0);
        assert_near(number_of(options, "epsilon_cutoff"), 0.5, 0);
        assert_contains(notes_of(options), "takes it as 0.00125");
        assert_string_equal(warnings_of(options), "");
        assert_status(try_json(options, REQUEST, "{'eta_cutoff': 101}"), LSV_ERROR_ARGUMENT);
        assert_status(try_json(options, REQUEST, "{'eta_cutoff': -2}"), LSV_ERROR_ARGUMENT);
        lsv_options_free(options);
    }
}

/* What a front end sends to any server, whichever of it that server reads. */
#define COMMON                                                                                     \
    "'prompt': 'Hi', 'max_new_tokens': 80, 'max_tokens': 80, 'n_predict': 80, 'num_ctx': 4096, "   \
    "'truncation_length': 4096, 'api_type': 'x', 'api_server': 'x', 'include_reasoning': true, "   \
    "'add_bos_token': true, 'temperature': 1.1, 'top_k': 0, 'top_p': 1, 'min_p': 0.06, "           \
    "'top_a': 0.1, 'tfs': 0.96, 'typical': 1, 'typical_p': 1, 'nsigma': 0, 'top_n_sigma': 0, "     \
    "'rep_pen': 1.07, 'repeat_penalty': 1.07, 'repetition_penalty': 1.07, 'rep_pen_slope': 1, "    \
    "'rep_pen_range': 600, 'repeat_last_n': 600, 'repetition_penalty_range': 600, 'skew': 0, "     \
    "'smoothing_factor': 0, 'smoothing_curve': 1, 'mirostat': 0, 'mirostat_mode': 0, "             \
    "'mirostat_tau': 4, 'dry_multiplier': 0, 'dry_penalty_last_n': 0, 'min_tokens': 0, "           \
    "'adaptive_target': -0.01, 'guidance_scale': 1, 'negative_prompt': '', 'ignore_eos': false, "  \
    "'ban_eos_token': false, 'stop': ['Ann:'], 'stopping_strings': ['Ann:'], "                     \
    "'banned_strings': [], 'custom_token_bans': '', 'max_tokens_second': 0, "

static void whole_requests_load_with_no_warning(void **state) {
    (void)state;
    static const char *const requests[] = {
        "{" COMMON "'samplers': ['penalties', 'top_a', 'typ_p', 'tfs_z', 'typical_p', 'min_p', "
        "'temperature'], 'grammar': '', 'logit_bias': [[7, false]], 'cache_prompt': true}",
        "{" COMMON "'sampler_order': [6, 0, 1, 3, 4, 2, 5], 'trim_stop': true, 'genkey': 'k', "
        "'memory': '', 'banned_tokens': [], 'bypass_eos': false, 'logprobs': false, "
        "'grammar': 'root ::= [a]', 'grammar_string': 'root ::= [a]'}",
        "{" COMMON "'sampler_priority': ['repetition_penalty', 'temperature', 'min_p'], "
        "'temperature_last': true, 'num_beams': 1, 'length_penalty': 1, 'early_stopping': false, "
        "'encoder_repetition_penalty': 1, 'penalty_alpha': 0, 'do_sample': true, 'eta_cutoff': 3, "
        "'mode': 'chat', 'dynamic_temperature': false, 'dynatemp_low': 0.5, 'dynatemp_high': 1.5}",
        "{" COMMON "'temperature_last': false, 'repetition_decay': 0, 'speculative_ngram': false, "
        "'allowed_tokens': [], 'cfg_scale': 1, 'min_temp': 1, 'max_temp': 1, 'dry_base': 0}",
        "{" COMMON "'dynatemp_mode': 0, 'minimum_message_content_tokens': 0, 'transforms': []}",
        "{'prompt': 'Hi', 'max_length': 80, 'can_abort': true, 'frmttriminc': false}",
        "{'prompt': 'Hi', 'loop_detect_window': 0, 'reasoning_override': null}",
        "{'model': 'm', 'keep_alive': '5m', 'think': false, 'format': '', 'options': "
        "{'f16_kv': true, 'tfs_z': 1, 'num_predict': -1, 'stop': ['a'], 'temperature': 0.6}}",
        "{'model': 'm', 'messages': [], 'verbosity': 'low', 'web_search_options': {}, "
        "'prompt_cache_options': {'ttl': '30m'}, 'moderation': null, 'reasoning_effort': 'low'}",
        "{'input': 'Hi', 'text': null, 'tools': null, 'tool_choice': null, 'top_logprobs': null}",
        "{'input': 'Hi', 'reasoning': {'effort': 'low'}, 'include': [], 'truncation': 'auto', "
        "'previous_response_id': 'r', 'text': {'verbosity': 'low'}, 'max_tool_calls': 2}",
    };
    lsv_vocab *vocab = new_byte_vocab();
    for (size_t i = 0; i < COUNT(requests); i++) {
        lsv_options *options = options_from("neutral", requests[i]);
        assert_string_equal(warnings_of(options), "");
        lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
        assert_string_equal(chain_notes(chain), "");
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_order_acts),
        cmocka_unit_test(mirostat_keeps_the_penalties_of_a_front_ends_order),
        cmocka_unit_test(an_adaptive_target_of_0_is_off_unless_samplers_lists_it),
        cmocka_unit_test(a_requests_order_beats_the_servers),
        cmocka_unit_test(a_bad_order_is_a_warning),
        cmocka_unit_test(bounds_give_a_dynamic_temperature),
        cmocka_unit_test(banned_tokens_takes_each_servers_form),
        cmocka_unit_test(a_presets_lines_share_one_memory_limit),
        cmocka_unit_test(banned_tokens_bans_ids_and_phrases),
        cmocka_unit_test(grammar_string_acts_and_yields_to_a_grammar),
        cmocka_unit_test(a_later_alias_acts_but_yields),
        cmocka_unit_test(either_name_turns_ignore_eos_on),
        cmocka_unit_test(a_sampler_that_was_only_noted_warns_if_it_is_on),
        cmocka_unit_test(a_window_of_0_warns_if_its_stage_is_on),
        cmocka_unit_test(a_cutoff_above_1_is_in_ten_thousandths),
        cmocka_unit_test(whole_requests_load_with_no_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
