/* Which notes are worth forwarding to a request's author. */
#include "options/settings.h"

static void a_request_that_misses_something_is_warned(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"llama.cpp", "{'top_p': 95}",
         "top_p of 95 is out of range, and llama.cpp takes it as 1\n"},
        {"neutral", "{'samplers': 'kt', 'xtc_probability': 0.5, 'xtc_threshold': 0.2}",
         "xtc_probability has no effect: samplers does not list its stage\n"},
        {"neutral", "{'mirostat': 2, 'rep_pen': 1.1, 'rep_pen_range': 9, 'samplers': 'et'}",
         "rep_pen has no effect: mirostat replaces its stage\n"},
        {"neutral", "{'rep_pen': 1.1, 'rep_pen_range': 0}",
         "rep_pen has no effect: its window is 0, which is off: -1 is all history\n"},
        {"transformers", "{'temperature': 0.7}", "temperature has no effect: do_sample is false\n"},
        {"transformers", "{'min_length': 9, 'min_tokens': 0}",
         "min_length has no effect: under transformers min_tokens replaces it\n"},
        {"neutral", "{'regex': 'a', 'choice': ['b']}",
         "choice has no effect: the reply has one format, and another beats it\n"},
        {"neutral", "{'tool_choice': 'required'}",
         "tool_choice has no effect: there are no tools\n"},
        {"neutral", "{'backtrack': true}", "backtrack has no effect: a request cannot set it\n"},
        {"neutral", "{'wobble': 2}", "\"wobble\" has no effect: it is not an option\n"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from(cases[i][0], cases[i][1]);
        assert_string_equal(warnings_of(options), cases[i][2]);
        assert_contains(notes_of(options), cases[i][2]);
        lsv_options_free(options);

        options = new_options(cases[i][0]);
        read_json(options, SERVER, cases[i][1]);
        assert_string_equal(warnings_of(options), "");
        lsv_options_free(options);
    }
}

static void a_request_that_gets_what_it_meant_is_only_noted(void **state) {
    (void)state;
    static const char *const requests[] = {
        "{'temperature': 0, 'top_k': 5, 'top_p': 0.9, 'seed': 3}",
        "{'do_sample': false, 'temperature': 0.7, 'top_k': 5}",
        "{'mirostat': 0, 'mirostat_tau': 8}",
        "{'rep_pen': 1, 'rep_pen_range': 512}",
        "{'dynatemp_exponent': 2, 'min_keep': 3}",
        "{'json_schema': {}}",
        "{'parallel_tool_calls': false}",
    };
    for (size_t i = 0; i < COUNT(requests); i++) {
        lsv_options *options = options_from("neutral", requests[i]);
        assert_string_not_equal(notes_of(options), "");
        assert_string_equal(warnings_of(options), "");
        lsv_options_free(options);
    }
}

static void one_minimum_under_two_names_is_no_warning(void **state) {
    (void)state;
    lsv_options *options = options_from("transformers", "{'min_length': 5, 'min_tokens': 5}");
    assert_string_equal(warnings_of(options), "");
    lsv_options_free(options);
}

static void a_servers_reasoning_tags_leave_no_note(void **state) {
    (void)state;
    lsv_options *options = options_from("llama.cpp", "{'temperature': 0.5}");
    read_json(options, SERVER, "{'reasoning_budget_start_tag': '<think>'}");
    assert_contains(notes_of(options), "it needs both");
    read_json(options, SERVER,
              "{'reasoning_budget_end_tag': '</think>', 'reasoning_budget_message': 'So:'}");
    assert_string_equal(notes_of(options), "");
    lsv_options_free(options);
}

static void a_chain_warns_only_of_what_changes_the_output(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'eos_token_id': [1, 9], 'stop': 'a'}");
    lsv_chain *chain = chain_with(options, 4, NULL);
    assert_contains(chain_notes(chain), "eos_token_id has tokens outside");
    char text[LSV_NOTE_SIZE];
    assert_true(lsv_chain_warning(chain, 0, text));
    assert_contains(text, "stop has no effect: it needs a vocabulary");
    assert_false(lsv_chain_warning(chain, 1, text));
    assert_string_equal(text, "");
    assert_false(lsv_chain_warning(NULL, 0, text) || lsv_chain_warning(chain, 0, NULL));
    assert_false(lsv_options_warning(NULL, 0, text) || lsv_options_warning(options, 0, NULL));
    lsv_chain_free(chain);
    lsv_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_that_misses_something_is_warned),
        cmocka_unit_test(a_request_that_gets_what_it_meant_is_only_noted),
        cmocka_unit_test(one_minimum_under_two_names_is_no_warning),
        cmocka_unit_test(a_servers_reasoning_tags_leave_no_note),
        cmocka_unit_test(a_chain_warns_only_of_what_changes_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
