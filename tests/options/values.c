/* Setting, layering and reading back through the C calls alone. */
#include "options/notes.h"

#define assert_refused(options, call, status, cause)                                               \
    assert_fails(call, status, lsv_options_error(options), cause)

static void dialects_have_their_engines_defaults(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double values[4];
    } defaults[] = {
        {"temperature", {1, 0.8, 1, 1}},
        {"top_k", {0, 40, 50, 0}},
        {"top_p", {1, 0.95, 1, 1}},
        {"min_p", {0, 0.05, 0, 0}},
        {"do_sample", {1, 1, 0, 1}},
        {"repeat_last_n", {64, 64, -1, -1}},
        {"presence_last_n", {64, 64, -1, -1}},
        {"dry_penalty_last_n", {64, 64, -1, -1}},
        {"frequency_counts_prompt", {1, 1, 1, 0}},
        {"top_k_keeps_ties", {0, 0, 1, 1}},
        {"seed", {-1, -1, -1, -1}},
    };
    for (size_t d = 0; d < COUNT(dialects); d++) {
        lsv_options *options = new_options(dialects[d]);
        assert_string_equal(lsv_options_dialect(options), dialects[d]);
        for (size_t i = 0; i < COUNT(defaults); i++) {
            assert_near(number_of(options, defaults[i].name), defaults[i].values[d], 0);
            assert_int_equal(layer_of(options, defaults[i].name), LSV_FROM_DIALECT);
        }
        assert_string_equal(list_of(options, "dry_sequence_breakers"), "\n|:|\"|*");
        assert_string_equal(notes_of(options), "");
        lsv_options_free(options);
    }
    lsv_options *options;
    assert_status(lsv_options_new("llama", &options), LSV_ERROR_NAME);
    assert_null(options);
}

static void a_later_layer_wins_whenever_it_was_set(void **state) {
    (void)state;
    lsv_options *options = new_options("llama.cpp");
    /* The request's value is the default, and must still win. */
    assert_ok(lsv_options_set(options, REQUEST, "top_k", 40));
    assert_ok(lsv_options_set(options, MODEL, "top_k", 1));
    assert_ok(lsv_options_set_integer(options, SERVER, "top_k", 2));
    static const double expected[] = {1, 2, 40};
    for (int layer = REQUEST; layer >= MODEL; layer--) {
        assert_near(number_of(options, "top_k"), expected[layer], 0);
        assert_int_equal(layer_of(options, "top_k"), layer);
        assert_ok(layer == SERVER ? lsv_options_clear(options, SERVER)
                                  : lsv_options_unset(options, (lsv_layer)layer, "top_k"));
    }
    assert_int_equal(layer_of(options, "top_k"), LSV_FROM_DIALECT);
    lsv_options_free(options);
}

static void greedy_drops_the_models_penalties_and_only_those(void **state) {
    (void)state;
    static const struct {
        struct {
            lsv_layer layer;
            const char *name;
            double value;
        } sets[2];
        bool drops;
    } cases[] = {
        {{{REQUEST, "temperature", 0}}, true},
        {{{SERVER, "temperature", 0}}, true},
        {{{REQUEST, "temperature", 1.4e-45}}, true},
        {{{REQUEST, "do_sample", 0}}, true},
        {{{SERVER, "do_sample", 0}}, true},
        {{{MODEL, "temperature", 0}}, false},
        {{{MODEL, "do_sample", 0}}, false},
        {{{REQUEST, "temperature", 0.5}}, false},
        {{{REQUEST, "temperature", 0}, {MODEL, "dynatemp_range", 0.5}}, false},
        {{{SERVER, "temperature", 0}, {REQUEST, "temperature", 0.5}}, false},
        {{{SERVER, "do_sample", 0}, {REQUEST, "do_sample", 1}}, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = new_options("neutral");
        assert_ok(lsv_options_set(options, MODEL, "repetition_penalty", 1.3));
        assert_ok(lsv_options_set(options, MODEL, "frequency_penalty", 0.2));
        assert_ok(lsv_options_set(options, MODEL, "repeat_last_n", 7));
        assert_ok(lsv_options_set(options, MODEL, "dry_multiplier", 0.8));
        assert_ok(lsv_options_set(options, SERVER, "presence_penalty", 0.4));
        for (size_t j = 0; j < 2 && cases[i].sets[j].name; j++)
            assert_ok(lsv_options_set(options, cases[i].sets[j].layer, cases[i].sets[j].name,
                                      cases[i].sets[j].value));
        const bool drops = cases[i].drops;
        assert_near(number_of(options, "repeat_penalty"), drops ? 1 : 1.3, 0);
        assert_near(number_of(options, "frequency_penalty"), drops ? 0 : 0.2, 0);
        assert_int_equal(layer_of(options, "repeat_penalty"), drops ? LSV_FROM_DIALECT : MODEL);
        assert_near(number_of(options, "presence_penalty"), 0.4, 0);
        assert_near(number_of(options, "presence_last_n"), 7, 0);
        assert_near(number_of(options, "dry_multiplier"), 0.8, 0);
        assert_int_equal(strstr(notes_of(options), "repetition_penalty has no effect") != NULL,
                         drops);
        lsv_options_free(options);
    }
}

static void a_models_do_sample_yields_to_a_requests_temperature(void **state) {
    (void)state;
    for (size_t d = 0; d < COUNT(dialects); d++) {
        lsv_options *options = new_options(dialects[d]);
        assert_ok(lsv_options_set(options, MODEL, "do_sample", 0));
        assert_ok(lsv_options_set(options, REQUEST, "temperature", 0.7));
        const bool stays = strcmp(dialects[d], "transformers") == 0;
        assert_near(number_of(options, "do_sample"), !stays, 0);
        assert_contains(notes_of(options), stays ? "temperature has no effect: do_sample is false"
                                                 : "do_sample has no effect");
        lsv_options_free(options);
    }
}

static void bad_numbers_are_refused_by_name(void **state) {
    (void)state;
    static const struct {
        const char *dialect;
        const char *name;
        double value;
        const char *message;
    } cases[] = {
        {"llama.cpp", "temperature", NAN, "temperature cannot take nan"},
        {"llama.cpp", "temp", INFINITY, "temp cannot take inf"},
        {"llama.cpp", "temperature", 1e39, "temperature cannot take 1e+39"},
        {"llama.cpp", "top_k", 1.5, "top_k cannot take 1.5: it must be a 32-bit whole number"},
        {"llama.cpp", "top_k", 2147483648.0, "top_k cannot take 2147483648"},
        {"llama.cpp", "repeat_last_n", -2, "of at least -1"},
        {"llama.cpp", "dry_penalty_last_n", -2, "of at least -1"},
        {"llama.cpp", "repeat_penalty", 0, "above 0"},
        {"llama.cpp", "repeat_penalty", 1e-60, "above 0"},
        {"llama.cpp", "adaptive_decay", 1, "from 0 to 0.99"},
        {"llama.cpp", "ignore_eos", 2, "true or false"},
        {"llama.cpp", "seed", 0.5, "seed cannot take 0.5"},
        {"llama.cpp", "seed", 0x1p53, "written as an integer"},
        {"llama.cpp", "n", 0, "of at least 1"},
        {"llama.cpp", "grammar", 1, "it must be a string"},
        {"neutral", "top_p", 95, "top_p cannot take 95: it must be a number from 0 to 1"},
        {"neutral", "temperature", -1, "of at least 0"},
        {"transformers", "top_k", -1, "of at least 0"},
        {"vllm", "top_k", -2, "of at least -1"},
        {"vllm", "top_p", 0, "above 0, up to 1"},
        {"vllm", "temperature", 2.5, "from 0 to 2"},
        {"vllm", "presence_penalty", -3, "from -2 to 2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = new_options(cases[i].dialect);
        assert_refused(options, lsv_options_set(options, REQUEST, cases[i].name, cases[i].value),
                       LSV_ERROR_ARGUMENT, cases[i].message);
        assert_int_equal(layer_of(options, cases[i].name), LSV_FROM_DIALECT);
        lsv_options_free(options);
    }
}

static void what_an_engine_adjusts_is_adjusted_with_a_note(void **state) {
    (void)state;
    static const struct {
        const char *dialect;
        const char *name;
        double given;
        double taken;
        const char *note;
    } cases[] = {
        {"llama.cpp", "top_p", 1.5, 1, "top_p of 1.5 is out of range, and llama.cpp takes it as 1"},
        {"llama.cpp", "temperature", -1, 0, "takes it as 0"},
        {"llama.cpp", "mirostat", 3, 2, "takes it as 2"},
        {"llama.cpp", "dry_base", 0, 2, "dry_base of 0 is out of range, and llama.cpp ignores it"},
        {"vllm", "temperature", 1e-4, 0.01, "takes it as 0.01"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = new_options(cases[i].dialect);
        assert_ok(lsv_options_set(options, SERVER, "dry_base", 2));
        assert_ok(lsv_options_set(options, REQUEST, cases[i].name, cases[i].given));
        assert_near(number_of(options, cases[i].name), cases[i].taken, 0);
        assert_contains(notes_of(options), cases[i].note);
        lsv_options_free(options);
    }
}

static void seeds_have_64_bits(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    assert_null(lsv_options_get_seed(options));
    assert_ok(lsv_options_set(options, SERVER, "seed", 0));
    assert_true(*lsv_options_get_seed(options) == 0);
    assert_ok(lsv_options_set_integer(options, REQUEST, "seed", -2));
    assert_true(*lsv_options_get_seed(options) == UINT64_MAX - 1);
    assert_ok(lsv_options_set_seed(options, REQUEST, UINT64_MAX));
    assert_true(*lsv_options_get_seed(options) == UINT64_MAX);
    assert_ok(lsv_options_set(options, REQUEST, "seed", UINT32_MAX));
    assert_true(*lsv_options_get_seed(options) == UINT32_MAX);
    assert_ok(lsv_options_set(options, REQUEST, "seed", -1));
    assert_null(lsv_options_get_seed(options));
    lsv_options_free(options);

    options = new_options("llama.cpp");
    assert_ok(lsv_options_set(options, REQUEST, "seed", UINT32_MAX));
    assert_null(lsv_options_get_seed(options));
    lsv_options_free(options);
}

static void the_order_is_names_or_letters(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"edskypmxta", "penalties|dry|top_n_sigma|top_k|typ_p|top_p|min_p|xtc|temperature|"
                       "adaptive_p"},
        {"tt", "temperature|temperature"},
        {"", ""},
        {"top_k", "top_k"},
        {"Top-K;typical_p; typical, nucleus;temp", "top_k|typ_p|top_p|temperature"},
    };
    lsv_options *options = new_options("neutral");
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(lsv_options_set_string(options, REQUEST, "samplers", cases[i][0]));
        assert_string_equal(list_of(options, "samplers"), cases[i][1]);
    }
    const char *names[] = {"TFS", "minp", "topq"};
    assert_ok(lsv_options_set_strings(options, REQUEST, "samplers", names, 2));
    assert_refused(options, lsv_options_set_strings(options, REQUEST, "samplers", names, 3),
                   LSV_ERROR_NAME, "\"topq\"");
    assert_refused(options, lsv_options_set_string(options, REQUEST, "samplers", "kz"),
                   LSV_ERROR_NAME, "\"kz\"");
    char many[66] = {0};
    memset(many, 't', 65);
    assert_refused(options, lsv_options_set_string(options, REQUEST, "samplers", many),
                   LSV_ERROR_LIMIT, "64");
    assert_string_equal(list_of(options, "samplers"), "tfs_z|min_p");
    lsv_options_free(options);
}

static void lists_are_copied_and_checked(void **state) {
    (void)state;
    lsv_options *options = new_options("vllm");
    lsv_token ids[] = {3, 4};
    char word[] = "ab";
    lsv_item items[] = {{sizeof(lsv_item), NULL, 0, ids, 2, -INFINITY},
                        {sizeof(lsv_item), word, 1, NULL, 0, 250}};
    assert_ok(lsv_options_set_items(options, REQUEST, "logit_bias", items, 2));
    assert_ok(lsv_options_set_tokens(options, REQUEST, "eos_token_id", ids, 2));
    assert_ok(lsv_options_set_tokens(options, REQUEST, "bad_words_ids", ids, 2));
    assert_ok(lsv_options_set_string(options, REQUEST, "grammar", word));
    ids[0] = -1;
    word[0] = 'x';
    assert_string_equal(list_of(options, "logit_bias"), "#3,4=-inf|a=100");
    assert_contains(notes_of(options), "logit_bias of 250 is out of range");
    assert_string_equal(list_of(options, "bad_words_ids"), "#3|#4");
    const char *text;
    assert_ok(lsv_options_get_string(options, "grammar", &text));
    assert_string_equal(text, "ab");
    const lsv_token *tokens;
    size_t n;
    assert_ok(lsv_options_get_tokens(options, "eos_token_id", &tokens, &n));
    assert_true(n == 2 && tokens[0] == 3 && tokens[1] == 4);

    assert_refused(options, lsv_options_set_tokens(options, REQUEST, "eos_token_id", ids, 2),
                   LSV_ERROR_TOKEN, "eos_token_id cannot take -1");
    assert_refused(options, lsv_options_set_tokens(options, REQUEST, "allowed_token_ids", NULL, 0),
                   LSV_ERROR_ARGUMENT, "an empty list");
    assert_refused(options, lsv_options_set_tokens(options, REQUEST, "top_k", TOKENS_N(1)),
                   LSV_ERROR_ARGUMENT, "top_k cannot take a list");
    assert_refused(options, lsv_options_set_tokens(options, REQUEST, "logit_bias", TOKENS_N(1)),
                   LSV_ERROR_ARGUMENT, "logit_bias");
    assert_refused(options, lsv_options_set_string(options, REQUEST, "top_k", "4"),
                   LSV_ERROR_ARGUMENT, "top_k cannot take \"4\"");
    items[1].number = NAN;
    assert_refused(options, lsv_options_set_items(options, REQUEST, "logit_bias", items + 1, 1),
                   LSV_ERROR_ARGUMENT, "logit_bias cannot take nan");
    items[1].size = 0;
    assert_refused(options, lsv_options_set_items(options, REQUEST, "logit_bias", items + 1, 1),
                   LSV_ERROR_ARGUMENT, "LSV_*_INIT");
    assert_string_equal(list_of(options, "logit_bias"), "#3,4=-inf|a=100");
    lsv_options_free(options);
}

static void misuse_is_an_error(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    double number;
    assert_refused(options, lsv_options_set(options, REQUEST, "temprature", 1), LSV_ERROR_NAME,
                   "did you mean temperature?");
    assert_refused(options, lsv_options_set(options, REQUEST, "max_tokens", 1), LSV_ERROR_NAME,
                   "\"max_tokens\" is not an option");
    assert_refused(options, lsv_options_set(options, REQUEST, "penalty_alpha", 0.1),
                   LSV_ERROR_UNSUPPORTED, "penalty_alpha");
    assert_ok(lsv_options_set(options, REQUEST, "penalty_alpha", 0));
    assert_refused(options, lsv_options_set(options, (lsv_layer)3, "top_k", 1), LSV_ERROR_ARGUMENT,
                   "layer 3");
    assert_refused(options, lsv_options_set(options, REQUEST, NULL, 1), LSV_ERROR_NULL, "name");
    assert_refused(options, lsv_options_set_string(options, REQUEST, "grammar", NULL),
                   LSV_ERROR_NULL, "null");
    assert_refused(options, lsv_options_set_tokens(options, REQUEST, "suppress_tokens", NULL, 1),
                   LSV_ERROR_NULL, "null");
    assert_status(lsv_options_set(NULL, REQUEST, "top_k", 1), LSV_ERROR_NULL);
    assert_status(lsv_options_get(options, "nothing", &number), LSV_ERROR_NAME);
    assert_status(lsv_options_get(options, "grammar", &number), LSV_ERROR_ARGUMENT);
    assert_status(lsv_options_get(options, "penalty_alpha", &number), LSV_ERROR_ARGUMENT);
    assert_status(lsv_options_get(options, "top_k", NULL), LSV_ERROR_NULL);
    lsv_options_free(options);
    lsv_options_free(NULL);
}

static void a_document_takes_effect_at_its_commit(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    assert_refused(options, lsv_options_commit(options), LSV_ERROR_ORDER, "no document");
    for (int commits = 0; commits < 2; commits++) {
        assert_ok(lsv_options_begin(options, SERVER));
        assert_ok(lsv_options_set(options, SERVER, "temp", 0.5));
        assert_ok(lsv_options_skip(options, SERVER, "colour"));
        assert_refused(options, lsv_options_set(options, SERVER, "temperature", 0.6),
                       LSV_ERROR_ARGUMENT, "temp is 0.5 and temperature is 0.6");
        assert_status(lsv_options_set(options, MODEL, "top_k", 1), LSV_ERROR_ORDER);
        assert_status(lsv_options_begin(options, SERVER), LSV_ERROR_ORDER);
        assert_status(lsv_options_skip(options, SERVER, "top_k"), LSV_ERROR_ARGUMENT);
        assert_near(number_of(options, "temperature"), 1, 0);
        if (commits)
            assert_ok(lsv_options_commit(options));
        lsv_options_cancel(options);
        assert_near(number_of(options, "temperature"), commits ? 0.5 : 1, 0);
        assert_string_equal(notes_of(options),
                            commits ? "\"colour\" has no effect: it is not an option\n" : "");
    }
    lsv_options_free(options);
}

static void a_clone_is_equal_and_separate(void **state) {
    (void)state;
    lsv_options *options = new_options("vllm");
    assert_ok(lsv_options_set_string(options, MODEL, "bad_words", "word"));
    assert_ok(lsv_options_set(options, SERVER, "top_k", 3));
    assert_ok(lsv_options_skip(options, SERVER, "colour"));
    assert_ok(lsv_options_set_strict(options, true));
    lsv_options *clone;
    assert_ok(lsv_options_clone(options, &clone));
    lsv_options_free(options);
    assert_string_equal(lsv_options_dialect(clone), "vllm");
    assert_string_equal(list_of(clone, "bad_words"), "word");
    assert_int_equal(layer_of(clone, "bad_words"), MODEL);
    assert_int_equal(layer_of(clone, "top_k"), SERVER);
    assert_contains(notes_of(clone), "colour");
    assert_status(lsv_options_skip(clone, REQUEST, "shape"), LSV_ERROR_NAME);
    lsv_options_free(clone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dialects_have_their_engines_defaults),
        cmocka_unit_test(a_later_layer_wins_whenever_it_was_set),
        cmocka_unit_test(greedy_drops_the_models_penalties_and_only_those),
        cmocka_unit_test(a_models_do_sample_yields_to_a_requests_temperature),
        cmocka_unit_test(bad_numbers_are_refused_by_name),
        cmocka_unit_test(what_an_engine_adjusts_is_adjusted_with_a_note),
        cmocka_unit_test(seeds_have_64_bits),
        cmocka_unit_test(the_order_is_names_or_letters),
        cmocka_unit_test(lists_are_copied_and_checked),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(a_document_takes_effect_at_its_commit),
        cmocka_unit_test(a_clone_is_equal_and_separate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
