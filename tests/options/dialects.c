/* The chains that options build: their order, their meanings, and what configure keeps. */
#include "options/settings.h"

#include <logitsieve/grammar.h>

typedef struct scene {
    const char *dialect;
    const char *json;
    const lsv_vocab *vocab;
    const lsv_token *prompt;
    size_t n_prompt;
    const lsv_token *generated;
    size_t n_generated;
} scene;

static lsv_chain *chain_for(scene s, size_t n_vocab) {
    lsv_options *options = options_from(s.dialect ? s.dialect : "neutral", s.json);
    lsv_chain *chain = chain_with(options, (int32_t)n_vocab, s.vocab);
    lsv_options_free(options);
    assert_ok(lsv_chain_prompt(chain, s.prompt, s.n_prompt));
    for (size_t i = 0; i < s.n_generated; i++)
        assert_ok(lsv_chain_accept(chain, s.generated[i]));
    return chain;
}

static const float *probs_for(scene s, const float *logits, size_t n) {
    static float probs[TOY_SIZE];
    lsv_chain *chain = chain_for(s, n);
    assert_ok(lsv_chain_probs(chain, logits, probs));
    lsv_chain_free(chain);
    return probs;
}

/* The scene turns the logits into these. */
static void assert_logits(scene s, const float *logits, size_t n, const float *expected) {
    float wanted[TOY_SIZE];
    memcpy(wanted, probs_for((scene){.json = "{}"}, expected, n), sizeof wanted);
    assert_floats_near(probs_for(s, logits, n), wanted, n, 1e-6);
}

/* The tokens of the toy vocabulary that the scene leaves in a flat row, one bit each. */
static uint32_t tokens_left(scene s) {
    lsv_vocab *vocab = new_toy_vocab();
    s.vocab = vocab;
    const float *probs = probs_for(s, (float[TOY_SIZE]){0}, TOY_SIZE);
    uint32_t left = 0;
    for (int token = 0; token < TOY_SIZE; token++)
        left |= (uint32_t)(probs[token] > 0) << token;
    lsv_vocab_free(vocab);
    return left;
}

#define BIT(token) (UINT32_C(1) << (token))
#define ALL_BUT(bits) ((BIT(TOY_SIZE) - 1) & ~(bits))

#define EVERY_STAGE                                                                                \
    "'do_sample': true, 'temperature': 0.7, 'top_k': 5, 'top_p': 0.9, 'min_p': 0.1, "              \
    "'typical_p': 0.9, 'top_n_sigma': 1, 'epsilon_cutoff': 0.01, 'eta_cutoff': 0.01, "             \
    "'xtc_probability': 0.5, 'repeat_penalty': 1.1, 'dry_multiplier': 1, 'adaptive_target': 0.5, " \
    "'dry_sequence_breakers': [], 'top_k_keeps_ties': false, 'typical_p_keeps_ties': false"

static void each_dialect_has_one_order(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"llama.cpp", "{}", "top_k top_p min_p temperature"},
        {"neutral", "{}", ""},
        {"transformers", "{'temperature': 0.5}", "greedy"},
        {"llama.cpp", "{" EVERY_STAGE "}",
         "penalties dry top_n_sigma top_k typical_p top_p min_p epsilon_cutoff eta_cutoff xtc "
         "temperature"},
        {"transformers", "{" EVERY_STAGE "}",
         "penalties dry temperature top_n_sigma top_k top_p min_p typical_p epsilon_cutoff "
         "eta_cutoff xtc adaptive_p"},
        {"vllm", "{" EVERY_STAGE "}",
         "penalties dry temperature top_n_sigma min_p top_k top_p typical_p epsilon_cutoff "
         "eta_cutoff xtc adaptive_p"},
        {"llama.cpp", "{" EVERY_STAGE ", 'samplers': 'attek'}",
         "temperature temperature penalties top_k adaptive_p"},
        {"llama.cpp", "{" EVERY_STAGE ", 'mirostat': 2, 'logit_bias': [[1, 1]]}",
         "logit_bias temperature mirostat_v2"},
        {"llama.cpp", "{" EVERY_STAGE ", 'do_sample': false, 'mirostat': 2}",
         "penalties dry greedy"},
        {"llama.cpp", "{'temperature': 0, 'repeat_penalty': 1.1}", "penalties temperature"},
        {"llama.cpp", "{'temperature': 0, 'typical_p': 0.5}", "top_k typical_p temperature"},
        {"llama.cpp",
         "{'min_tokens': 1, 'eos_token_id': 0, 'allowed_token_ids': [0, 1], 'suppress_tokens': [1], "
         "'repeat_penalty': 1.1, 'samplers': 'ek'}",
         "ban penalties allow min_tokens top_k"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_chain *chain = chain_for((scene){.dialect = cases[i][0], .json = cases[i][1]}, 4);
        assert_string_equal(stages_of(chain), cases[i][2]);
        lsv_chain_free(chain);
    }
}

static void the_prompt_counts_as_the_dialect_says(void **state) {
    (void)state;
    scene s = {"vllm", "{'frequency_penalty': 0.5, 'presence_penalty': 0.25}", NULL,
               TOKENS_N(0, 0, 0), TOKENS_N(2)};
    assert_logits(s, FLOATS_N(3, 2.5f, 1), FLOATS(3, 2.5f, 0.25f));
    s.dialect = "neutral";
    assert_logits(s, FLOATS_N(3, 2.5f, 1), FLOATS(1.25f, 2.5f, 0.25f));
    s.dialect = "vllm";
    s.json = "{'frequency_penalty': 0.5, 'presence_penalty': 0.25, 'repetition_penalty': 2}";
    assert_logits(s, FLOATS_N(3, 2.5f, 1), FLOATS(1.5f, 2.5f, -0.25f));
    s.dialect = "neutral";
    s.json = "{'frequency_penalty': 0.5, 'presence_penalty': 0.25, 'frequency_context_size': 2, "
             "'presence_context_size': -1, 'repetition_penalty': 2, 'rep_window': 0}";
    assert_logits(s, FLOATS_N(3, 2.5f, 1), FLOATS(2.25f, 2.5f, 0.25f));
}

static void only_two_dialects_keep_ties(void **state) {
    (void)state;
    for (size_t d = 0; d < COUNT(dialects); d++) {
        const scene s = {.dialect = dialects[d],
                         .json = "{'top_k': 2, 'temperature': 1, 'do_sample': true}"};
        const float tie = d >= 2 ? 1 : -INFINITY;
        assert_logits(s, FLOATS_N(2, 1, 1, 1), FLOATS(2, 1, tie, tie));
    }
}

static void logit_bias_acts_in_every_shape(void **state) {
    (void)state;
    assert_floats(probs_for((scene){.json = "{'logit_bias': {'2': 1}}"}, FLOATS_N(1, 2, 3)),
                  0.042010f, 0.114195f, 0.843795f);
    assert_floats(probs_for((scene){.json = "{'logit_bias': [[2, 1]]}"}, FLOATS_N(1, 2, 3)),
                  0.042010f, 0.114195f, 0.843795f);
    assert_floats(probs_for((scene){.json = "{'logit_bias': [[2, false]]}"}, FLOATS_N(1, 2, 3)),
                  0.268941f, 0.731059f, 0);
    assert_logits((scene){.json = "{'logit_bias': [[[0, 1], 2], [1, 1], [[2, 0], -4]]}"},
                  FLOATS_N(0, 0, 0), FLOATS(-2, 3, -4));
    assert_int_equal(tokens_left((scene){.json = "{'logit_bias': {'aaaaaaaaaaaaaaaaaac': false}}"}),
                     ALL_BUT(BIT(TOY_A) | BIT(TOY_A + 2)));
}

static void huge_values_and_values_near_off(void **state) {
    (void)state;
    assert_floats(probs_for((scene){.json = "{'temperature': 1e30}"}, FLOATS_N(1, 2, -INFINITY)),
                  0.5f, 0.5f, 0);
    assert_floats(probs_for((scene){.json = "{'top_p': 0.99999999}"}, FLOATS_N(0, 0, 0, 0)), 0.25f,
                  0.25f, 0.25f, 0.25f);
}

static void text_becomes_tokens(void **state) {
    (void)state;
    assert_int_equal(tokens_left((scene){.json = "{'bad_words': ['a', 'b']}"}),
                     ALL_BUT(BIT(TOY_A) | BIT(TOY_SPACE_A) | BIT(TOY_A + 1)));
    assert_int_equal(
        tokens_left((scene){NULL, "{'bad_words': 'ab'}", NULL, NULL, 0, TOKENS_N(TOY_SPACE_A)}),
        ALL_BUT(BIT(TOY_A + 1)));

    static const char *const lazy =
        "{'grammar': 'root ::= \\'<think>\\' \\'b\\'', 'grammar_lazy': true, 'preserved_tokens': "
        "['ab', '<think>'], 'grammar_triggers': [{'type': 1, 'value': '<think>'}]}";
    assert_int_equal(tokens_left((scene){.json = lazy}), ALL_BUT(0));
    assert_int_equal(tokens_left((scene){NULL, lazy, NULL, NULL, 0, TOKENS_N(TOY_THINK)}),
                     BIT(TOY_A + 1));

    scene budget = {NULL,
                    "{'reasoning_budget_tokens': 1, 'reasoning_budget_start_tag': '<think>', "
                    "'reasoning_budget_end_tags': ['', '</think>', 'q'], "
                    "'reasoning_budget_message': 'b'}",
                    NULL, TOKENS_N(TOY_THINK), TOKENS_N(TOY_A, TOY_A + 1, TOY_END_THINK)};
    const uint32_t left[] = {ALL_BUT(0), BIT(TOY_A + 1), BIT(TOY_END_THINK), ALL_BUT(0)};
    for (budget.n_generated = 0; budget.n_generated < COUNT(left); budget.n_generated++)
        assert_int_equal(tokens_left(budget), left[budget.n_generated]);
}

static void end_guards_yield_when_only_the_end_is_left(void **state) {
    (void)state;
    assert_int_equal(
        tokens_left((scene){.json = "{'min_tokens': 1, 'eos_token_id': 3, 'stop_token_ids': [4]}"}),
        ALL_BUT(BIT(0) | BIT(3) | BIT(4)));
    assert_int_equal(tokens_left((scene){.json = "{'ignore_eos': true, 'top_k': 1}"}), BIT(1));
    assert_int_equal(tokens_left((scene){.json = "{'ignore_eos': true, 'allowed_token_ids': [0]}"}),
                     BIT(0));
    assert_int_equal(tokens_left((scene){NULL, "{'min_tokens': 4, 'grammar': 'root ::= \\'a\\''}",
                                         NULL, NULL, 0, TOKENS_N(TOY_A)}),
                     BIT(0));
}

/* ---- Two engines' chains, against their steps written out ---- */

enum {
    ROW = 300,
    HISTORY = 200
};

/* Removes the tail that starts at the first token to fail one of the three rules. */
static void cut_tail(double *z, int top_k, double min_p, double top_p) {
    double total = 0;
    double greatest = -INFINITY;
    double mass_above[ROW] = {0};
    int rank[ROW] = {0};
    for (int t = 0; t < ROW; t++) {
        total += exp(z[t]);
        greatest = fmax(greatest, z[t]);
        for (int u = 0; u < ROW; u++) {
            const bool above = z[u] > z[t] || (z[u] == z[t] && u < t);
            rank[t] += above;
            mass_above[t] += above ? exp(z[u]) : 0;
        }
    }
    for (int t = 0; t < ROW; t++)
        if (rank[t] >= top_k || exp(z[t] - greatest) < min_p || mass_above[t] >= top_p * total)
            z[t] = -INFINITY;
}

static void first_engine(double *z, const lsv_token *history) {
    int counts[ROW] = {0};
    for (int i = HISTORY - 100; i < HISTORY; i++)
        counts[history[i]]++;
    for (int t = 0; t < ROW; t++)
        if (counts[t] > 0)
            z[t] = (z[t] > 0 ? z[t] / 1.3 : z[t] * 1.3) - 0.2 * counts[t] - 0.4;
    cut_tail(z, 30, 0, 2);
    for (int t = 0; t < ROW; t++)
        z[t] /= 0.7;
    cut_tail(z, ROW, 0, 0.8);
}

static void second_engine(double *z, const lsv_token *history, int n_generated) {
    for (int i = HISTORY - (n_generated < 128 ? n_generated : 128); i < HISTORY; i++)
        z[history[i]] -= log(1.3);
    for (int t = 0; t < ROW; t++)
        z[t] /= 1.4;
    cut_tail(z, 30, 0, 2);
    cut_tail(z, ROW, 0.15, 2);
    cut_tail(z, ROW, 0, 0.8);
}

static void two_engines_chains_are_options(void **state) {
    (void)state;
    static const char *const settings[] = {
        "{'rep_pen': 1.3, 'freq_pen': 0.2, 'presence_penalty': 0.4, 'rep_window': 100, "
        "'top_k': 30, 'temperature': 0.7, 'top_p': 0.8, 'samplers': 'ektp'}",
        "{'repetition_penalty': 1.3, 'repeat_per_occurrence': true, 'repeat_last_n': 128, "
        "'repeat_counts_prompt': false, 'temperature': 1.4, 'top_k': 30, 'min_p': 0.15, "
        "'top_p': 0.8, 'samplers': ['penalties', 'temperature', 'top_k', 'min_p', 'top_p']}",
    };
    rng r = {6};
    for (int round = 0; round < 20; round++) {
        lsv_token history[HISTORY];
        for (int i = 0; i < HISTORY; i++)
            history[i] = rng_below(&r, ROW);
        uint16_t halves[ROW];
        float row[ROW];
        double z[ROW];
        for (int t = 0; t < ROW; t++) {
            const int sign = rng_below(&r, 2);
            const int exponent = rng_between(&r, 12, 17);
            const int fraction = rng_below(&r, 1024);
            halves[t] = (uint16_t)(sign << 15 | exponent << 10 | fraction);
            z[t] = row[t] = ldexpf((float)((1 - 2 * sign) * (1024 + fraction)), exponent - 25);
        }
        const int n_generated = rng_below(&r, HISTORY);
        const size_t n_prompt = (size_t)(HISTORY - n_generated);
        lsv_input input = LSV_INPUT_INIT;
        if (round % 2 == 0) {
            input.logits = row;
            first_engine(z, history);
        } else {
            input.logits = halves;
            input.type = LSV_F16;
            second_engine(z, history, n_generated);
        }
        lsv_chain *chain = chain_for((scene){NULL, settings[round % 2], NULL, history, n_prompt,
                                             history + n_prompt, (size_t)n_generated},
                                     ROW);
        float probs[ROW];
        assert_ok(lsv_chain_probs_ex(chain, &input, probs));
        double total = 0;
        for (int t = 0; t < ROW; t++)
            total += exp(z[t]);
        for (int t = 0; t < ROW; t++)
            assert_near(probs[t], exp(z[t]) / total, 1e-5);
        lsv_chain_free(chain);
    }
}

/* ---- Configuring ---- */

static lsv_status configure(lsv_chain *chain, const char *json) {
    lsv_options *options = options_from("neutral", json);
    const lsv_status status = lsv_chain_configure(chain, options);
    lsv_options_free(options);
    return status;
}

static uint64_t coin_flips(lsv_chain *chain) {
    uint64_t flips = 0;
    for (int i = 0; i < 64; i++) {
        lsv_token token;
        assert_ok(lsv_chain_next(chain, FLOATS(0, 0), &token));
        flips = flips << 1 | (uint64_t)token;
    }
    return flips;
}

static void seeds_are_given_or_fresh(void **state) {
    (void)state;
    uint64_t flips[2];
    uint64_t fresh[2];
    for (int i = 0; i < 2; i++) {
        lsv_chain *chain;
        assert_ok(lsv_chain_new(2, &chain));
        assert_ok(configure(chain, "{'seed': 0}"));
        flips[i] = coin_flips(chain);
        assert_ok(configure(chain, i ? "{}" : "{'seed': -1}"));
        fresh[i] = lsv_chain_current_seed(chain);

        assert_ok(lsv_chain_seed(chain, 7, 3));
        assert_ok(configure(chain, "{'seed': 9}"));
        assert_true(lsv_chain_current_seed(chain) == 9 && lsv_chain_stream(chain) == 3);
        assert_ok(configure(chain, "{}"));
        assert_true(lsv_chain_current_seed(chain) == 7 && lsv_chain_position(chain) == 64);
        lsv_chain_free(chain);
    }
    assert_true(flips[0] == flips[1] && flips[0] != 0 && flips[0] != UINT64_MAX);
    assert_true(fresh[0] != fresh[1]);
}

static void mirostat_outlives_a_configure(void **state) {
    (void)state;
    static const char *const mirostat = "{'mirostat': 2, 'mirostat_tau': 1, 'mirostat_eta': 0.25}";
    const float row[] = {logf(0.7f), logf(0.2f), logf(0.1f)};
    lsv_chain *chain = chain_for((scene){.json = mirostat}, 3);
    for (int step = 0; step < 3; step++) {
        float probs[3];
        lsv_token token;
        assert_ok(configure(chain, mirostat));
        assert_ok(lsv_chain_probs(chain, row, probs));
        assert_int_equal(probs[1] > 0, step == 2);
        assert_ok(lsv_chain_next(chain, row, &token));
    }
    lsv_chain_free(chain);
}

static void text_needs_no_tokenizer(void **state) {
    (void)state;
    lsv_vocab *vocab = new_toy_vocab();
    assert_ok(lsv_vocab_set_tokenizer(vocab, NULL, NULL));
    const float *flat = (float[TOY_SIZE]){0};
    scene s = {.vocab = vocab, .generated = TOKENS(TOY_A), .n_generated = 1};
    s.json = "{'bad_words': ['ab'], 'logit_bias': {'cd': false}, 'dry_multiplier': 1, "
             "'dry_sequence_breakers': ['abc:', 'abc']}";
    const float *probs = probs_for(s, flat, TOY_SIZE);
    for (lsv_token token = 0; token < TOY_SIZE; token++)
        assert_int_equal(probs[token] == 0, token > TOY_A && token <= TOY_A + 3);

    s.json = "{'reasoning_budget': 0, 'reasoning_budget_start_tag': 'a', "
             "'reasoning_budget_message': 'b a', 'reasoning_budget_end_tag': '\\n</think>'}";
    lsv_chain *chain = chain_for(s, TOY_SIZE);
    static const lsv_token forced[] = {TOY_A + 1, TOY_SPACE_A, TOY_NEWLINE, TOY_END_THINK};
    for (size_t i = 0; i < COUNT(forced); i++) {
        lsv_token token;
        assert_ok(lsv_chain_next(chain, flat, &token));
        assert_int_equal(token, forced[i]);
    }
    assert_chain_fails(chain, configure(chain, "{'bad_words': ['abz']}"), LSV_ERROR_VOCAB,
                       "cannot spell \"abz\"");

    /* A word of several pieces is no single token, and so need not be preserved. */
    assert_ok(configure(chain, "{'grammar': 'root ::= [a-z]+', 'grammar_lazy': true, "
                               "'grammar_triggers': [{'type': 1, 'value': 'ab'}]}"));
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

static void a_terminal_is_never_several_pieces(void **state) {
    (void)state;
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new((const char *[]){"<", "a", ">", "<b>"}, NULL, 4, &vocab));
    lsv_chain *chain = chain_for((scene){.json = "{'grammar': 'root ::= <b>'}", .vocab = vocab}, 4);
    assert_chain_fails(chain, configure(chain, "{'grammar': 'root ::= <a>'}"), LSV_ERROR_TOKEN,
                       "is not one token");
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

static void verify_and_grammars_see_eos_token_id(void **state) {
    (void)state;
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new((const char *[]){"a", "<end>"}, NULL, 2, &vocab));
    const scene s = {.json = "{'eos_token_id': 1, 'temperature': 0}", .vocab = vocab};
    lsv_chain *chain = chain_for(s, 2);
    const float rows[] = {0, 1, 0, 1};
    lsv_token out[2];
    size_t n_out;
    assert_ok(lsv_chain_verify(chain, rows, 2, TOKENS_N(1), out, &n_out));
    assert_int_equal(n_out, 1);
    assert_ok(configure(chain, "{'eos_token_id': 1, 'grammar': 'root ::= [a]'}"));
    assert_ok(lsv_chain_next(chain, rows, out));
    assert_int_equal(out[0], 0);
    assert_ok(lsv_chain_next(chain, rows, out));
    assert_int_equal(out[0], 1);
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

static void a_failure_names_the_option_and_changes_nothing(void **state) {
    (void)state;
    static const struct {
        const char *json;
        lsv_status status;
        const char *message;
    } cases[] = {
        {"{'logit_bias': {'3': 1}, 'seed': 4}", LSV_ERROR_TOKEN, "logit_bias: token 3 is outside"},
        {"{'logit_bias': {'word': 1}}", LSV_ERROR_VOCAB, "logit_bias: the text \"word\" needs"},
        {"{'suppress_tokens': [9]}", LSV_ERROR_TOKEN, "suppress_tokens: "},
        {"{'xtc_probability': 1, 'xtc_protected_tokens': [3], 'top_k': 1}", LSV_ERROR_TOKEN,
         "xtc_protected_tokens: token 3"},
        {"{'dry_multiplier': 1}", LSV_ERROR_VOCAB, "dry_sequence_breakers: strings"},
        {"{'dry_multiplier': 1}", LSV_ERROR_VOCAB, "lsv_chain_set_vocab, or give token ids, or []"},
        {"{'ignore_eos': true}", LSV_ERROR_VOCAB, "ignore_eos needs end"},
        {"{'min_new_tokens': 1}", LSV_ERROR_VOCAB, "min_new_tokens needs end"},
        {"{'min_new_tokens': 1, 'eos_token_id': 3}", LSV_ERROR_TOKEN, "eos_token_id: token 3"},
        {"{'grammar': 'root ::= [a]'}", LSV_ERROR_VOCAB, "grammar: it needs a vocabulary"},
    };
    lsv_chain *chain = chain_for((scene){.json = "{'min_p': 0.1, 'seed': 8}"}, 3);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_chain_fails(chain, configure(chain, cases[i].json), cases[i].status,
                           cases[i].message);
        assert_string_equal(stages_of(chain), "min_p");
        assert_true(lsv_chain_current_seed(chain) == 8);
    }
    assert_status(configure(chain, "{'ignore_eos': true}"), LSV_ERROR_VOCAB);
    assert_null(strstr(lsv_chain_error(chain), "ignore_eos: "));
    assert_chain_fails(chain, lsv_chain_configure(chain, NULL), LSV_ERROR_NULL, "options");
    assert_status(lsv_chain_configure(NULL, NULL), LSV_ERROR_NULL);
    lsv_chain_free(chain);

    lsv_vocab *vocab = new_toy_vocab();
    chain = chain_for((scene){.json = "{}", .vocab = vocab}, TOY_SIZE);
    assert_chain_fails(chain, configure(chain, "{'grammar': 'root ::= (\\n'}"), LSV_ERROR_SYNTAX,
                       "line ");
    assert_chain_fails(chain, configure(chain, "{'grammar': 'root ::= [a]', 'grammar_lazy': true}"),
                       LSV_ERROR_ARGUMENT, "at least one trigger");
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

static void options_can_follow_stages_of_ones_own(void **state) {
    (void)state;
    lsv_vocab *vocab = new_toy_vocab();
    lsv_chain *chain =
        chain_for((scene){.json = "{'suppress_tokens': 0}", .vocab = vocab}, TOY_SIZE);
    lsv_options *options = options_from("neutral", "{'top_k': 1}");
    assert_ok(lsv_chain_add_options(chain, options));
    assert_string_equal(stages_of(chain), "ban top_k");

    /* The last stage fails, after a grammar, a budget and a stage were added. */
    read_json(options, REQUEST,
              "{'grammar': 'root ::= [a]', 'reasoning_control': true, 'xtc_probability': 1, "
              "'reasoning_budget_start_tag': 'a', 'reasoning_budget_end_tag': 'b', "
              "'xtc_protected_tokens': [99]}");
    assert_status(lsv_chain_add_options(chain, options), LSV_ERROR_TOKEN);
    assert_string_equal(stages_of(chain), "ban top_k");
    assert_status(lsv_chain_end_reasoning(chain), LSV_ERROR_ORDER);
    lsv_token token;
    assert_ok(lsv_chain_next(chain, (float[TOY_SIZE]){0}, &token));
    assert_int_equal(token, 1);
    lsv_options_free(options);
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

static const char *const requests[] = {
    ("{'logit_bias': {'abc': 1, '2': 2}, 'bad_words': ['ab'], 'dry_multiplier': 1, 'extra': 1, "
     "'samplers': 'dk', 'grammar': 'root ::= [a]', 'grammar_lazy': true, 'min_tokens': 2, "
     "'grammar_triggers': [{'type': 0, 'token': 6}], 'preserved_tokens': ['a'], "
     "'reasoning_budget_start_tag': 'a', 'reasoning_budget_end_tag': 'b'}"),
    ("{'stop': 'a', 'stop_strings': ['b'], 'banned_strings': 'cd', 'schema_lenient': 7, "
     "'generation_prompt': 'e', 'eos_token_id': [9, 99], 'choice': ['ab', 'c']}"),
    "{'response_format': {'type': 'json_schema', 'schema': {'format': 'odd'}}}",
};

static lsv_status serve(const lsv_allocator *allocator, const lsv_vocab *vocab,
                        const char *request) {
    lsv_options *options = NULL;
    lsv_options *clone = NULL;
    lsv_chain *chain = NULL;
    lsv_status status = lsv_options_new_with("llama.cpp", allocator, &options);
    if (status == LSV_OK && (status = try_json(options, REQUEST, request)) != LSV_OK)
        assert_int_equal(layer_of(options, "logit_bias"), LSV_FROM_DIALECT);
    if (status == LSV_OK)
        status = lsv_options_clone(options, &clone);
    if (status == LSV_OK)
        status = lsv_chain_new_with(TOY_SIZE, allocator, &chain);
    if (status == LSV_OK)
        status = lsv_chain_set_vocab(chain, vocab);
    if (status == LSV_OK && (status = lsv_chain_configure(chain, clone)) != LSV_OK)
        assert_int_equal(lsv_chain_n_stages(chain), 0);
    lsv_chain_free(chain);
    lsv_options_free(clone);
    lsv_options_free(options);
    return status;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    lsv_vocab *vocab = new_toy_vocab();
    test_allocator allocator;
    for (size_t i = 0; i < COUNT(requests); i++) {
        size_t after = 0;
        do {
            test_allocator_init(&allocator);
            test_allocator_fail(&allocator, after++, true);
            const lsv_status status = serve(&allocator.base, vocab, requests[i]);
            assert_status(status, allocator.refused ? LSV_ERROR_MEMORY : LSV_OK);
            assert_int_equal(allocator.live_blocks, 0);
        } while (allocator.refused);
        assert_true(after > 30);
    }
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_dialect_has_one_order),
        cmocka_unit_test(the_prompt_counts_as_the_dialect_says),
        cmocka_unit_test(only_two_dialects_keep_ties),
        cmocka_unit_test(logit_bias_acts_in_every_shape),
        cmocka_unit_test(huge_values_and_values_near_off),
        cmocka_unit_test(text_becomes_tokens),
        cmocka_unit_test(end_guards_yield_when_only_the_end_is_left),
        cmocka_unit_test(two_engines_chains_are_options),
        cmocka_unit_test(seeds_are_given_or_fresh),
        cmocka_unit_test(mirostat_outlives_a_configure),
        cmocka_unit_test(text_needs_no_tokenizer),
        cmocka_unit_test(a_terminal_is_never_several_pieces),
        cmocka_unit_test(verify_and_grammars_see_eos_token_id),
        cmocka_unit_test(a_failure_names_the_option_and_changes_nothing),
        cmocka_unit_test(options_can_follow_stages_of_ones_own),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
