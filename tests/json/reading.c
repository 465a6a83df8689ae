/* Settings load as people write them. */
#include "options/settings.h"
#include "json/parse.h"

static void assert_same_options(lsv_options *got, const char *plain_json) {
    lsv_options *plain = options_from(lsv_options_dialect(got), plain_json);
    char *texts[] = {written(got), written(plain)};
    assert_string_equal(texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
    lsv_options_free(plain);
}

static void odd_forms_equal_the_plain_one(void **state) {
    (void)state;
    static const char *const forms[] = {
        "{'temperature':0.7,'top_k':40.0,'ignore_eos':true}",
        "{'temperature':'0.7','top_k':'40','ignore_eos':'true'}",
        "{'temperature':' 7e-1 ','top_k':4E1,'ignore_eos':1}",
        "\xef\xbb\xbf{\r\n\t'temp': 0.7,\r\n\t'top_k': 40,\r\n\t'ignore_eos': true\r\n}\r\n\r\n",
        "\n {'options':{'temperature':0.7},'sampling':{'top_k':40},'ignore_eos':true} ",
        "{'options':{'sampling':{'temperature':0.7,'top_k':40,'ignore_eos':true}}}",
        "{'temp':0.7,'temperature':0.699999988079071,'top_k':40,'ignore_eos':true}",
        "{'temperature':null,'temp':0.7,'top_k':40,'ignore_eos':true,'options':{'top_k':null}}",
        "{'temperature':'hot','temperature':0.7,'top_k':1,'top_k':40,'ignore_eos':true}",
        "{'temperature':0.7,'top\\u005fk':40,'ignore_eos':true,'seed':null,'options':null}",
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        lsv_options *options = options_from("neutral", forms[i]);
        assert_same_options(options, "{'temperature':0.7,'top_k':40,'ignore_eos':true}");
        lsv_options_free(options);
    }
}

static void lists_have_many_shapes(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"logit_bias", "{'2': 1, '10': -0.5, '0': false}", "#2=1|#10=-0.5|#0=-inf"},
        {"logit_bias", "[[2, 1], [2.0, '1.5'], [3, false]]", "#2=1|#2=1.5|#3=-inf"},
        {"logit_bias", "{'Hi': 1, '2b': 2, '-': 3}", "Hi=1|2b=2|-=3"},
        {"logit_bias", "[['12', 1], [[4, 5], -Infinity]]", "12=1|#4,5=-inf"},
        {"logit_bias", "'{\\'7\\': -100}'", "#7=-100"},
        {"logit_bias", "[]", ""},
        {"logit_bias", "{}", ""},
        {"sequence_bias", "[[[1, 2, 3], -4.0], [[5], 2]]", "#1,2,3=-4|#5=2"},
        {"dry_sequence_breakers", "['\\n', 7, [8, 9], '\\u00e9']", "\n|#7|#8,9|\xc3\xa9"},
        {"dry_sequence_breakers", "'[\\'\\\\n\\', \\'Bob:\\']'", "\n|Bob:"},
        {"dry_sequence_breakers", "[]", ""},
        {"dry_sequence_breakers", "'[]'", ""},
        {"dry_sequence_breakers", "''", ""},
        {"eos_token_id", "[5, 6.0, '7']", "#5,6,7"},
        {"eos_token_id", "'5'", "#5"},
        {"suppress_tokens", "[]", ""},
        {"samplers", "'kt'", "top_k|temperature"},
        {"samplers", "'[\\'temp\\']'", "temperature"},
        {"samplers", "[]", ""},
        {"reasoning_budget_end_tag", "'[/THINK]'", "[/THINK]"},
        {"grammar", "''", ""},
        {"grammar_triggers",
         "[{'type': 0, 'value': '<t>', 'token': 9}, {'type': 2, 'value': 'a+'}]", "#9|a+=2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char json[200];
        snprintf(json, sizeof json, "{'%s': %s}", cases[i][0], cases[i][1]);
        lsv_options *options = options_from("neutral", json);
        assert_string_equal(list_of(options, cases[i][0]), cases[i][2]);
        assert_int_equal(layer_of(options, cases[i][0]), REQUEST);
        lsv_options_free(options);
    }
}

static void seeds_keep_every_bit(void **state) {
    (void)state;
    static const struct {
        const char *json;
        uint64_t seed;
    } cases[] = {
        {"{'seed': 0}", 0},
        {"{'seed': 42.0}", 42},
        {"{'seed': -2}", UINT64_MAX - 1},
        {"{'seed': 9007199254740993}", 9007199254740993u},
        {"{'seed': '9007199254740993'}", 9007199254740993u},
        {"{'seed': 9223372036854775807}", INT64_MAX},
        {"{'seed': 9223372036854775808}", (uint64_t)INT64_MAX + 1},
        {"{'seed': -9223372036854775807}", (uint64_t)INT64_MAX + 2},
        {"{'seed': -9223372036854775808}", (uint64_t)INT64_MAX + 1},
        {"{'seed': 18446744073709551615}", UINT64_MAX},
        {"{'seed': '18446744073709551615'}", UINT64_MAX},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from("llama.cpp", cases[i].json);
        assert_true(*lsv_options_get_seed(options) == cases[i].seed);
        lsv_options_free(options);
    }
}

/* Some releases of json-c refuse these in their strict mode. */
static void valid_json_loads_whatever_it_holds(void **state) {
    (void)state;
    static const char *const values[] = {
        "'caf\xc3\xa9 \xf0\x9f\x99\x82'",
        "{'maximum': 18446744073709551616, 'minimum': -9223372036854775809}",
        "[1e400, -0, 0.010, 1E+2, 1e-02, true, false, null]",
        "'// # ` [1,] \\\\\\' 010 1e \\\\'",
        "['\\ud83d', '\\ud83d\\ude42', {'a\\u0000': 1}]",
    };
    for (size_t i = 0; i < COUNT(values); i++) {
        char json[200];
        snprintf(json, sizeof json, "{'prompt': %s, 'top_k': 3}", values[i]);
        lsv_options *options = options_from("neutral", json);
        assert_same_options(options, "{'top_k': 3}");
        lsv_options_free(options);
    }
}

static void numbers_and_key_order_are_kept(void **state) {
    (void)state;
    static const char text[] = "{\"z\":18446744073709551616,\"a\":[0.10,-99999999999999999999999],"
                               "\"m\":18446744073709551615}";
    json_object *value;
    char message[LSV_MESSAGE_SIZE];
    assert_ok(
        lsv_json_read(text, strlen(text), &(lsv_json_budget){.bytes = SIZE_MAX}, &value, message));
    assert_string_equal(json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN),
                        "{\"z\":18446744073709551616.0,\"a\":[0.10,-99999999999999999999999.0],"
                        "\"m\":18446744073709551615}");
    json_object_put(value);
}

static void an_exact_reading_refuses_what_would_be_lost(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"a\\u0000b\" : 1}", "a key holds"},
        {"[\"\\ud83d\"]", "surrogate"},
        {"[\"\\uDE42\\ud83d\\ude42\"]", "surrogate"},
        {"{\"a\": \"\\u0000\", \"\\\\u0000\": \"\\ud83d\\uDE42\"}", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        json_object *value;
        char message[LSV_MESSAGE_SIZE];
        const lsv_status status =
            lsv_json_read(cases[i][0], strlen(cases[i][0]), &(lsv_json_budget){.bytes = SIZE_MAX},
                          &value, message);
        if (cases[i][1])
            assert_fails(status, LSV_ERROR_UNSUPPORTED, message, cases[i][1]);
        else
            assert_ok(status);
        json_object_put(value);
    }
}

static void null_shows_the_layer_below(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'top_k': 3, 'min_p': 0.1}");
    read_json(options, SERVER, "{'top_k': 5, 'top_p': 0.5}");
    read_json(options, REQUEST, "{'top_k': null, 'top_p': null}");
    assert_same_options(options, "{'top_k': 5, 'top_p': 0.5, 'min_p': 0.1}");
    lsv_options_free(options);
}

static void real_files_load(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"front-end-preset",
         "{'temperature': 1.1, 'top_k': 0, 'top_p': 1, 'min_p': 0.04, 'repeat_penalty': 1.05, "
         "'repeat_last_n': 512, 'frequency_penalty': 0, 'presence_penalty': 0.2, 'mirostat': 0, "
         "'dry_multiplier': 0.7, 'dry_penalty_last_n': 2048, 'xtc_probability': 0.4, "
         "'dry_sequence_breakers': ['\\n', '*', 'Narrator:'], 'xtc_threshold': 0.12, "
         "'logit_bias': [], 'seed': -1, 'top_a': 0, 'json_schema': {}, 'samplers': 'edfymxt', "
         "'tfs_z': 1, 'smoothing_factor': 0}",
         "json_schema has no effect"},
        {"langchain-ollama-nulls", "{'temperature': 0.8, 'stop': []}", "\"unknown\""},
        {"ollama-options",
         "{'seed': 42, 'top_k': 20, 'top_p': 0.9, 'min_p': 0, 'typical_p': 0.7, 'penalize_newline': true, "
         "'repeat_last_n': 33, 'temperature': 0.8, 'repeat_penalty': 1.2, "
         "'presence_penalty': 1.5, 'frequency_penalty': 1, 'stop': ['\\n', 'user:']}",
         ""},
        {"qwen2.5-vl-generation_config",
         "{'do_sample': true, 'eos_token_id': [151645, 151643], 'repeat_penalty': 1.05, "
         "'temperature': 0.1, 'top_k': 1, 'top_p': 0.001}",
         ""},
        {"qwen3.6-model-card",
         "{'temperature': 1, 'top_p': 0.95, 'top_k': 20, 'min_p': 0, 'presence_penalty': 0, "
         "'repeat_penalty': 1}",
         "\"verified_at\""},
        {"vertex-float-top_k", "{'n': 1, 'temperature': 0.2, 'top_k': 40, 'top_p': 0.95}", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char name[80];
        size_t size;
        snprintf(name, sizeof name, "requests/%s.json", cases[i][0]);
        char *text = shared_read(name, &size);
        lsv_vocab *vocab = new_toy_vocab();
        for (size_t d = 0; d < COUNT(dialects); d++) {
            lsv_options *options = new_options(dialects[d]);
            assert_ok(lsv_options_read_json(options, REQUEST, text, size));
            assert_same_options(options, cases[i][1]);
            assert_contains(notes_of(options), cases[i][2]);
            if (!*cases[i][2] && strcmp(dialects[d], "transformers") != 0)
                assert_string_equal(notes_of(options), "");
            lsv_chain_free(chain_with(options, TOY_SIZE, vocab));
            lsv_options_free(options);
        }
        lsv_vocab_free(vocab);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_forms_equal_the_plain_one),
        cmocka_unit_test(lists_have_many_shapes),
        cmocka_unit_test(seeds_keep_every_bit),
        cmocka_unit_test(valid_json_loads_whatever_it_holds),
        cmocka_unit_test(numbers_and_key_order_are_kept),
        cmocka_unit_test(an_exact_reading_refuses_what_would_be_lost),
        cmocka_unit_test(null_shows_the_layer_below),
        cmocka_unit_test(real_files_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
