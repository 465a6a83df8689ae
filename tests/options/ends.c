/* Options that steer a text's first token, its end and its newlines. */
#include "options/settings.h"
#include "support/model.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>

enum {
    TOY_END = 0
};

typedef struct toy {
    lsv_vocab *vocab;
    lsv_options *options;
    lsv_chain *chain;
} toy;

static toy toy_from(const char *json) {
    toy t = {new_toy_vocab(), options_from("neutral", json), NULL};
    t.chain = chain_with(t.options, TOY_SIZE, t.vocab);
    return t;
}

static void toy_free(toy t) {
    lsv_chain_free(t.chain);
    lsv_options_free(t.options);
    lsv_vocab_free(t.vocab);
}

/* How many times likelier the token is than the last one, in a row of equal logits. */
static double odds_of(lsv_chain *chain, lsv_token token, float logit) {
    float row[TOY_SIZE];
    for (size_t i = 0; i < COUNT(row); i++)
        row[i] = logit;
    assert_ok(lsv_chain_probs(chain, row, row));
    return row[token] == 1 ? INFINITY : row[token] / row[TOY_SIZE - 1];
}

static bool is_certain(lsv_chain *chain, lsv_token token) {
    return odds_of(chain, token, 0) == INFINITY;
}

static void a_first_token_is_forced_only_after_a_lone_start_token(void **state) {
    (void)state;
    const toy t =
        toy_from("{'forced_bos_token_id': 0, 'min_tokens': 5, 'begin_suppress_tokens': 4}");
    assert_ok(lsv_chain_prompt(t.chain, TOKENS_N(TOY_A)));
    assert_true(is_certain(t.chain, 0));
    assert_ok(lsv_chain_accept(t.chain, 0));
    assert_near(odds_of(t.chain, 4, 0), 0, 0);
    assert_ok(lsv_chain_prompt(t.chain, TOKENS_N(TOY_A, TOY_A)));
    assert_near(odds_of(t.chain, 0, 0), 0, 0);
    assert_near(odds_of(t.chain, 4, 0), 0, 0);
    assert_ok(lsv_chain_accept(t.chain, TOY_A));
    assert_near(odds_of(t.chain, 4, 0), 1, 0);
    toy_free(t);
}

static void a_last_token_is_forced_where_the_limit_falls(void **state) {
    (void)state;
    static const struct {
        const char *json;
        int n_before;
    } cases[] = {
        {"{'forced_eos_token_id': 0, 'max_length': 5, 'min_length': 99}", 2},
        {"{'forced_eos_token_id': [0], 'max_length': 5, 'max_new_tokens': 5}", 4},
        {"{'forced_eos_token_id': 0, 'max_length': 5, 'max_new_tokens': -1}", 2},
        {"{'forced_eos_token_id': 0, 'max_length': 5, 'grammar': 'root ::= [a-r]{9}'}", -1},
        {"{'forced_eos_token_id': {}, 'max_length': 5}", -1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const toy t = toy_from(cases[i].json);
        assert_string_equal(notes_of(t.options), "");
        assert_ok(lsv_chain_prompt(t.chain, TOKENS_N(TOY_A, TOY_A)));
        for (int n = 0; n < 7; n++) {
            assert_int_equal(is_certain(t.chain, TOY_END), n == cases[i].n_before);
            assert_ok(lsv_chain_accept(t.chain, TOY_A));
        }
        toy_free(t);
    }
}

static void a_faulty_limit_matters_only_to_a_forced_last_token(void **state) {
    (void)state;
    const toy t = toy_from("{'max_new_tokens': 'auto'}");
    read_json(t.options, MODEL, "{'forced_eos_token_id': 0}");
    assert_chain_fails(t.chain, lsv_chain_configure(t.chain, t.options), LSV_ERROR_ARGUMENT,
                       "max_new_tokens");
    assert_status(lsv_options_set(t.options, MODEL, "forced_eos_token_id", 0), LSV_ERROR_ARGUMENT);
    toy_free(t);
}

static void the_length_penalty_raises_every_end_token_once(void **state) {
    (void)state;
    const toy t = toy_from("{'exponential_decay_length_penalty': [1, 1.5], 'eos_token_id': [0, 4], "
                           "'stop_token_ids': [5]}");
    static const double gains[] = {0, 0, 0.5, 1.25};
    for (size_t n = 0; n < COUNT(gains); n++) {
        assert_near(odds_of(t.chain, TOY_END, -2), exp(2 * gains[n]), 1e-4);
        assert_near(odds_of(t.chain, 4, 2), exp(2 * gains[n]), 1e-4);
        assert_near(odds_of(t.chain, 5, 1), exp(gains[n]), 1e-4);
        assert_ok(lsv_chain_accept(t.chain, TOY_A));
    }
    toy_free(t);
}

static void the_length_penalty_is_a_pair(void **state) {
    (void)state;
    static const char *const refused[] = {"1.5",       "[1]",       "[1, 2, 3]",
                                          "[1.5, 2]",  "[-1, 2]",   "[1, -2]",
                                          "[1, true]", "[1, 1e99]", "'soon'"};
    static const char *const off[] = {"null", "[]", "{}", "''"};
    char json[100];
    lsv_options *options =
        options_from("neutral", "{'exponential_decay_length_penalty': '[0, 2]'}");
    char *text = written(options);
    assert_contains(text, "0.0,\n    2.0");
    assert_ok(lsv_options_read_json(options, SERVER, text, strlen(text)));
    free(text);
    size_t n;
    for (size_t i = 0; i < COUNT(refused) + COUNT(off); i++) {
        const bool is_off = i >= COUNT(refused);
        snprintf(json, sizeof json, "{'exponential_decay_length_penalty': %s}",
                 is_off ? off[i - COUNT(refused)] : refused[i]);
        assert_status(try_json(options, REQUEST, json), is_off ? LSV_OK : LSV_ERROR_ARGUMENT);
    }
    assert_ok(lsv_options_count_items(options, "exponential_decay_length_penalty", &n));
    assert_int_equal(n, 0);
    lsv_options_free(options);
}

static void the_newline_can_be_spared(void **state) {
    (void)state;
    const toy t = toy_from("{'penalize_nl': false, 'repeat_penalty': 2, 'presence_penalty': 1, "
                           "'presence_last_n': 9}");
    assert_ok(lsv_chain_prompt(t.chain, TOKENS_N(TOY_NEWLINE, TOY_A)));
    assert_near(odds_of(t.chain, TOY_NEWLINE, 2), 1, 1e-6);
    assert_near(odds_of(t.chain, TOY_A, 2), exp(-2), 1e-6);
    assert_string_equal(chain_notes(t.chain), "");

    lsv_chain *bare = chain_with(t.options, TOY_SIZE, NULL);
    assert_contains(chain_notes(bare), "penalize_nl has no effect: it needs a vocabulary");
    assert_ok(lsv_chain_prompt(bare, TOKENS_N(TOY_NEWLINE)));
    assert_near(odds_of(bare, TOY_NEWLINE, 2), exp(-2), 1e-6);
    lsv_chain_free(bare);

    read_json(t.options, REQUEST, "{'repeat_penalty': 1, 'presence_penalty': 0}");
    assert_ok(lsv_chain_configure(t.chain, t.options));
    assert_int_equal(lsv_chain_n_stages(t.chain), 0);
    toy_free(t);
}

static void stages_see_end_tokens_that_are_added_after_them(void **state) {
    (void)state;
    const stage holds[] = {STAGE(MIN_TOKENS, .minimum = 9, LISTING(1)),
                           STAGE(MIN_LENGTH, .minimum = 9, LISTING(1))};
    for (size_t i = 0; i < 2 * COUNT(holds); i++) {
        lsv_chain *chain = chain_of(TOY_SIZE, NULL, 0);
        if (i % 2)
            assert_ok(lsv_chain_begin_stages(chain));
        add_stages(chain, STAGES_N(STAGE(IGNORE_EOS, LISTING(2)), holds[i / 2]));
        assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(3, 1)));
        assert_ok(lsv_chain_add_ignored_end_tokens(chain, TOKENS_N(4)));
        assert_ok(lsv_chain_add_preserved_tokens(chain, TOKENS_N(5)));
        if (i % 2)
            assert_ok(lsv_chain_commit_stages(chain));
        for (lsv_token token = 0; token < 6; token++)
            assert_near(odds_of(chain, token, 0), token == 0 || token == 5, 0);
        lsv_chain_free(chain);
    }
}

static void stages_see_the_end_of_a_vocabulary_that_is_set_after_them(void **state) {
    (void)state;
    lsv_vocab *vocab = new_toy_vocab();
    const stage hold = STAGE(MIN_TOKENS, .minimum = 9, LISTING(1));
    for (int variant = 0; variant < 3; variant++) {
        lsv_chain *chain = CHAIN(TOY_SIZE, hold);
        if (variant > 0) {
            assert_ok(lsv_chain_begin_stages(chain));
            add_stages(chain, &hold, 1);
        }
        assert_ok(lsv_chain_set_vocab(chain, vocab));
        if (variant == 1)
            assert_ok(lsv_chain_commit_stages(chain));
        if (variant == 2)
            lsv_chain_cancel_stages(chain);
        for (lsv_token token = TOY_END; token < 3; token++)
            assert_near(odds_of(chain, token, 0), token == 2, 0);
        lsv_chain_free(chain);
    }
    lsv_vocab_free(vocab);
}

static void options_that_fail_give_a_stage_no_end_tokens(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(TOY_SIZE, STAGE(MIN_TOKENS, .minimum = 9, LISTING(1)));
    lsv_options *options = options_from("neutral", "{'stop_token_ids': 3, 'suppress_tokens': 99}");
    assert_status(lsv_chain_add_options(chain, options), LSV_ERROR_TOKEN);
    assert_near(odds_of(chain, 3, 0), 1, 0);
    read_json(options, REQUEST, "{'suppress_tokens': null}");
    assert_ok(lsv_chain_add_options(chain, options));
    assert_near(odds_of(chain, 3, 0), 0, 0);
    lsv_options_free(options);
    lsv_chain_free(chain);
}

static void infill_runs_once_when_listed_or_switched_on(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'samplers': 'ik', 'top_k': 5}", "top_k"},
        {"{'samplers': 'ik', 'top_k': 5, 'infill': true}", "top_k"},
        {"{'top_k': 5, 'infill': true}", "infill"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const toy t = toy_from(cases[i][0]);
        assert_int_equal(lsv_chain_n_stages(t.chain), 2);
        assert_string_equal(lsv_chain_stage_name(t.chain, 1), cases[i][1]);
        lsv_chain *bare = chain_of(TOY_SIZE, NULL, 0);
        assert_chain_fails(bare, lsv_chain_configure(bare, t.options), LSV_ERROR_VOCAB, "infill");
        lsv_chain_free(bare);
        toy_free(t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_first_token_is_forced_only_after_a_lone_start_token),
        cmocka_unit_test(a_last_token_is_forced_where_the_limit_falls),
        cmocka_unit_test(a_faulty_limit_matters_only_to_a_forced_last_token),
        cmocka_unit_test(the_length_penalty_raises_every_end_token_once),
        cmocka_unit_test(the_length_penalty_is_a_pair),
        cmocka_unit_test(the_newline_can_be_spared),
        cmocka_unit_test(stages_see_end_tokens_that_are_added_after_them),
        cmocka_unit_test(stages_see_the_end_of_a_vocabulary_that_is_set_after_them),
        cmocka_unit_test(options_that_fail_give_a_stage_no_end_tokens),
        cmocka_unit_test(infill_runs_once_when_listed_or_switched_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
