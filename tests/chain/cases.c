/* Inputs that other samplers have got wrong. */
#include "support/model.h"

#define AT_TEMPERATURE(t) STAGE(TEMPERATURE, .temperature = (t))

static int count_of(lsv_token token, const lsv_token *tokens, size_t n) {
    int count = 0;
    for (size_t i = 0; i < n; i++)
        count += tokens[i] == token;
    return count;
}

/* These three take a new chain, and free it. */

static void draw_64(lsv_chain *chain, uint64_t seed, uint64_t stream, const float *row,
                    lsv_token tokens[64]) {
    assert_ok(lsv_chain_seed(chain, seed, stream));
    next_tokens(chain, row, tokens, 64);
    lsv_chain_free(chain);
}

#define expect_probs(chain, row, ...) check_new_chain(chain, row, FLOATS_N(__VA_ARGS__), __LINE__)
static void check_new_chain(lsv_chain *chain, const float *row, const float *probs, size_t n,
                            int line) {
    check_probs(chain, row, probs, n, __FILE__, line);
    lsv_chain_free(chain);
}

static lsv_token token_of(lsv_chain *chain, const float *row) {
    const lsv_token token = next_token(chain, row);
    lsv_chain_free(chain);
    return token;
}

static lsv_chain *after(lsv_chain *chain, const lsv_token *prompt, size_t n_prompt,
                        const lsv_token *output, size_t n_output) {
    assert_ok(lsv_chain_prompt(chain, prompt, n_prompt));
    for (size_t i = 0; i < n_output; i++)
        assert_ok(lsv_chain_accept(chain, output[i]));
    return chain;
}

static void one_nan_or_infinite_logit(void **state) {
    (void)state;
    for (int temperature = 0; temperature <= 1; temperature++) {
        lsv_token token = -1;
        lsv_chain *chain = CHAIN(4, AT_TEMPERATURE((float)temperature));
        assert_chain_fails(chain, lsv_chain_next(chain, FLOATS(NAN, 1, 3, 2), &token),
                           LSV_ERROR_LOGIT, " 0 ");
        assert_chain_fails(chain, lsv_chain_next(chain, FLOATS(1, INFINITY, 3, 2), &token),
                           LSV_ERROR_LOGIT, " 1 ");
        assert_int_equal(token, -1);
        lsv_chain_free(chain);
    }
}

static void every_token_masked(void **state) {
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        lsv_token token = -1;
        lsv_chain *chain = CHAIN(3, AT_TEMPERATURE((float)(variant % 2)));
        assert_ok(lsv_chain_request_seed(chain, variant < 2 ? &(uint64_t){7} : NULL));
        assert_chain_fails(chain, lsv_chain_next(chain, FLOATS(ABSENT, ABSENT, ABSENT), &token),
                           LSV_ERROR_EMPTY, "no candidate");
        assert_int_equal(token, -1);
        lsv_chain_free(chain);
    }
}

static void two_masks_that_together_leave_nothing(void **state) {
    (void)state;
    const stage stages[] = {STAGE(MIN_TOKENS, .minimum = 4, LISTING(2)),
                            STAGE(IGNORE_EOS, LISTING(2))};
    for (size_t i = 0; i < COUNT(stages); i++) {
        const float row[] = {5, 1, 0};
        const uint32_t only_the_end = 1 << 2;
        lsv_input input = LSV_INPUT_INIT;
        input.logits = row;
        input.mask = &only_the_end;
        input.n_mask_words = 1;
        lsv_token token = -1;
        lsv_chain *chain = CHAIN(3, stages[i]);
        assert_ok(lsv_chain_next_ex(chain, &input, &token, NULL, NULL));
        assert_int_equal(token, 2);
        lsv_chain_free(chain);
    }
}

static void a_huge_temperature(void **state) {
    (void)state;
    expect_probs(CHAIN(3, AT_TEMPERATURE(1e30f)), FLOATS(1, 2, ABSENT), 0.5f, 0.5f, 0);
}

static void top_p_on_a_boundary(void **state) {
    (void)state;
    const float row[4] = {0};
    expect_probs(CHAIN(4, STAGE(TOP_P, .p = 0.5f)), row, 0.5f, 0.5f, 0, 0);
    expect_probs(CHAIN(4, STAGE(TOP_P, .p = 0.51f)), row, 1 / 3.0f, 1 / 3.0f, 1 / 3.0f, 0);
    expect_probs(CHAIN(4, STAGE(TOP_P, .p = 1)), row, 0.25f, 0.25f, 0.25f, 0.25f);
    expect_probs(CHAIN(4, STAGE(TOP_P, .p = 0.99999999f)), row, 0.25f, 0.25f, 0.25f, 0.25f);
}

static void ties_in_bf16_logits(void **state) {
    (void)state;
    const float row[] = {3, 17, 17, 5};
    for (uint64_t seed = 0; seed < 8; seed++) {
        lsv_token tokens[64];
        draw_64(CHAIN(4, STAGE(TOP_K, .k = 1)), seed, 0, row, tokens);
        assert_int_equal(count_of(1, tokens, 64), 64);
    }
    assert_int_equal(token_of(CHAIN(4, AT_TEMPERATURE(0)), row), 1);
    expect_probs(CHAIN(4, STAGE(TOP_K, .k = 2)), FLOATS(2, 1, 1, 1), 0.731059f, 0.268941f, 0, 0);
}

static void tied_logits_that_dwarf_the_noise(void **state) {
    (void)state;
    lsv_token tokens[1000];
    lsv_chain *chain = CHAIN(2, AT_TEMPERATURE(1e-20f));
    next_tokens(chain, FLOATS(17, 17), tokens, COUNT(tokens));
    assert_in_range(count_of(0, tokens, COUNT(tokens)), 440, 560);
    replace_stages(chain, NULL, 0);
    next_tokens(chain, FLOATS(-FLT_MAX, -FLT_MAX), tokens, COUNT(tokens));
    assert_in_range(count_of(0, tokens, COUNT(tokens)), 440, 560);
    lsv_chain_free(chain);
}

static void awkward_vocabulary_lengths(void **state) {
    (void)state;
    for (int32_t n = 1; n <= 67; n++) {
        float *row = NEW_ARRAY(float, (size_t)n);
        row[n - 1] = 9;
        assert_int_equal(token_of(CHAIN(n, STAGE(TOP_K, .k = 50), STAGE(TOP_P, .p = 0.1f)), row),
                         n - 1);
        free(row);
    }
}

static void a_padded_vocabulary(void **state) {
    (void)state;
    float probs[] = {7, 7, 7, 7, 7};
    lsv_chain *chain = chain_of(3, NULL, 0);
    assert_ok(lsv_chain_probs(chain, FLOATS(-1, -2, -3, 0, NAN), probs));
    assert_floats(probs, 0.665241f, 0.244728f, 0.090031f, 7, 7);
    lsv_chain_free(chain);
}

static void seed_0_is_a_seed(void **state) {
    (void)state;
    lsv_token runs[2][64];
    for (int i = 0; i < 2; i++) {
        lsv_chain *chain = chain_of(2, NULL, 0);
        assert_ok(lsv_chain_request_seed(chain, &(uint64_t){0}));
        next_tokens(chain, FLOATS(0, 0), runs[i], 64);
        lsv_chain_free(chain);
    }
    assert_memory_equal(runs[0], runs[1], sizeof runs[0]);
    assert_in_range(count_of(0, runs[0], 64), 1, 63);
}

static void one_seed_for_n_completions(void **state) {
    (void)state;
    static const uint64_t seeds[] = {5, 4294967294};
    for (size_t s = 0; s < COUNT(seeds); s++) {
        lsv_token runs[6][64];
        for (uint64_t i = 0; i < 6; i++)
            draw_64(chain_of(2, NULL, 0), seeds[s], i % 3, FLOATS(0, 0), runs[i]);
        for (int i = 0; i < 3; i++) {
            assert_memory_equal(runs[i], runs[i + 3], sizeof runs[i]);
            assert_memory_not_equal(runs[i], runs[(i + 1) % 3], sizeof runs[i]);
        }
    }
}

static void the_rest_of_the_batch_does_not_matter(void **state) {
    (void)state;
    const float row[3] = {0};
    lsv_token alone[64];
    draw_64(chain_of(3, NULL, 0), 11, 0, row, alone);
    for (int seeded = 0; seeded < 2; seeded++) {
        lsv_chain *batch[] = {chain_of(3, NULL, 0), chain_of(3, NULL, 0)};
        assert_ok(lsv_chain_seed(batch[seeded], 11, 0));
        assert_ok(lsv_chain_request_seed(batch[!seeded], NULL));
        for (size_t i = 0; i < 64; i++) {
            lsv_token tokens[2];
            for (int member = 0; member < 2; member++)
                tokens[member] = next_token(batch[member], row);
            assert_int_equal(tokens[seeded], alone[i]);
        }
        lsv_chain_free(batch[0]);
        lsv_chain_free(batch[1]);
    }
}

/* The probabilities of these logits. */
#define SOFTMAX(a, b, c)                                                                           \
    1 / (1 + expf((b) - (a)) + expf((c) - (a))), 1 / (1 + expf((a) - (b)) + expf((c) - (b))),      \
        1 / (1 + expf((a) - (c)) + expf((b) - (c)))

static void whether_penalties_count_the_prompt(void **state) {
    (void)state;
    const float row[] = {3, 2.5f, 1};
    stage additive = STAGE(PENALTIES, .repeat = 1, .frequency = 0.5f, .presence = 0.25f,
                           .window = -1, .skip_prompt = 1);
    lsv_chain *chain = after(CHAIN(3, additive), TOKENS_N(0, 0, 0), TOKENS_N(2));
    assert_probs(chain, row, SOFTMAX(3.0f, 2.5f, 0.25f));
    replace_stages(chain, STAGES_N(STAGE(PENALTIES, .repeat = 2, .window = -1), additive));
    assert_probs(chain, row, SOFTMAX(1.5f, 2.5f, -0.25f));
    additive.skip_prompt = 0;
    replace_stages(chain, &additive, 1);
    expect_probs(chain, row, SOFTMAX(1.25f, 2.5f, 0.25f));
}

static void repetition_penalty_on_a_negative_logit(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(3, STAGE(PENALTIES, .repeat = 2, .window = 64));
    expect_probs(after(chain, NULL, 0, TOKENS_N(0, 0)), FLOATS(-1, -1.5f, -4),
                 SOFTMAX(-2.0f, -1.5f, -4.0f));
}

static void dry_overflow_is_not_a_ban(void **state) {
    (void)state;
    lsv_chain *chain =
        CHAIN(3, STAGE(DRY, .multiplier = 2, .base = 1.75f, .allowed_length = 2, .window = -1),
              STAGE(GREEDY));
    for (int i = 0; i < 200; i++)
        assert_ok(lsv_chain_accept(chain, 1));
    assert_int_equal(sample_token(chain, FLOATS(0, 5, 1)), 2);
    assert_int_equal(token_of(chain, FLOATS(ABSENT, 5, ABSENT)), 1);
}

static int32_t tokenize_sa(void *user, const char *text, size_t length, bool special,
                           lsv_token *tokens, int32_t capacity) {
    (void)user;
    if (special || length != 2 || memcmp(text, "sa", 2) != 0)
        return -1;
    if (capacity > 0)
        tokens[0] = 1;
    return 1;
}

static void the_end_of_a_breaker_is_not_the_breaker(void **state) {
    (void)state;
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new((const char *[]){"Ro", "sa", "Li"}, NULL, 3, &vocab));
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize_sa, NULL));
    lsv_dry_params dry = LSV_DRY_PARAMS_INIT;
    dry.multiplier = 1;
    lsv_chain *chain = chain_of(3, NULL, 0);
    assert_ok(lsv_chain_set_vocab(chain, vocab));
    assert_ok(lsv_chain_add_dry_with_strings(chain, &dry, (const char *[]){"Rosa"}, 1));

    const float row[3] = {0};
    assert_probs(after(chain, TOKENS_N(2, 1, 2, 1), NULL, 0), row, SOFTMAX(0.0f, 0.0f, -1.0f));
    expect_probs(after(chain, TOKENS_N(0, 1, 0, 1), NULL, 0), row, SOFTMAX(0.0f, 0.0f, 0.0f));
    lsv_vocab_free(vocab);
}

/* What token 5 loses. Token 4 is 2 below it. */
static void check_copying(stage dry, double penalty, lsv_token greedy) {
    const float row[] = {0, 0, 0, 0, 2, 4};
    float probs[6];
    lsv_chain *chain = after(CHAIN(6, dry), TOKENS_N(1, 2, 0, 3, 4, 5), TOKENS_N(1, 2, 0, 3, 4));
    assert_ok(lsv_chain_probs(chain, row, probs));
    assert_near(2 - logf(probs[5] / probs[4]), penalty, 1e-5);
    add_stages(chain, &AT_TEMPERATURE(0), 1);
    assert_int_equal(token_of(chain, row), greedy);
}

static void dry_stops_copying_from_the_prompt(void **state) {
    (void)state;
    stage dry = STAGE(DRY, .multiplier = 0.8f, .base = 1.75f, .allowed_length = 2, .window = -1);
    check_copying(dry, 4.2875, 4);
    dry.n_items = 1; /* token 0 is a breaker */
    check_copying(dry, 0.8, 5);
    dry.n_items = 0;
    dry.skip_prompt = 1;
    check_copying(dry, 0, 5);
}

static void xtc_spares_protected_tokens(void **state) {
    (void)state;
    const float row[] = {logf(0.5f), logf(0.3f), logf(0.15f), logf(0.05f)};
    stage xtc = STAGE(XTC, .p = 1, .threshold = 0.1f);
    expect_probs(CHAIN(4, xtc), row, 0, 0, 0.75f, 0.25f);
    xtc.n_items = 1;
    for (xtc.tokens[0] = 0; xtc.tokens[0] < 2; xtc.tokens[0]++)
        expect_probs(CHAIN(4, xtc), row, 0.5f, 0.3f, 0.15f, 0.05f);
    expect_probs(CHAIN(4, xtc), row, 0, 0, 0.75f, 0.25f);
}

static void mirostat_carries_its_state(void **state) {
    (void)state;
    const float row[] = {logf(0.7f), logf(0.2f), logf(0.1f)};
    const stage mirostat = STAGE(MIROSTAT_V2, .tau = 1, .eta = 0.25f);
    const float first_share[] = {1, 1, 7 / 9.0f};
    const double mu_after[] = {2.25, 2.5, 2.659357};
    const recipe plan = {1, {mirostat}};
    model m;
    model_init(&m, &plan, 3);
    lsv_chain *chain = CHAIN(3, mirostat);
    for (int i = 0; i < 3; i++) {
        assert_probs(chain, row, first_share[i], 1 - first_share[i], 0);
        while (sample_token(chain, row) != 0 && m.stream < 100)
            assert_ok(lsv_chain_set_stream(chain, ++m.stream));
        assert_int_equal(next_token(chain, row), 0);
        assert_ok(model_next(&m, row, &(lsv_token){0}));
        assert_near(m.state.mu, mu_after[i], 1e-5);
    }
    model_free(&m);
    lsv_chain_free(chain);
}

static void adaptive_p_revives_nothing_and_resets(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(3, STAGE(ADAPTIVE_P, .target = 0.05f, .decay = 0.9f));
    assert_probs(chain, FLOATS(0, 0, ABSENT), 0.5f, 0.5f, 0);
    assert_probs(chain, FLOATS(0, 0, -1000), SOFTMAX(-4.0f, -4.0f, 5 - 10 / 42.0f));

    lsv_token runs[2][20];
    replace_stages(chain, STAGES_N(STAGE(ADAPTIVE_P, .target = 0.3f, .decay = 0.9f)));
    for (int i = 0; i < 2; i++) {
        next_tokens(chain, FLOATS(2, 1, 0), runs[i], 20);
        assert_ok(lsv_chain_reset(chain));
    }
    assert_memory_equal(runs[0], runs[1], sizeof runs[0]);
    lsv_chain_free(chain);
}

static void the_stream_does_not_drift_under_speculation(void **state) {
    (void)state;
    const float row[3] = {0};
    lsv_token plain[64];
    lsv_token redone[40];
    draw_64(chain_of(3, NULL, 0), 3, 0, row, plain);
    lsv_chain *chain = chain_of(3, NULL, 0);
    assert_ok(lsv_chain_seed(chain, 3, 0));
    next_tokens(chain, row, redone, 5);
    assert_ok(lsv_chain_rewind(chain, 3));
    next_tokens(chain, row, redone + 2, 38);
    assert_memory_equal(plain, redone, sizeof redone);
    lsv_chain_free(chain);
}

static void a_greedy_draft_does_not_skew_the_output(void **state) {
    (void)state;
    int zeros = 0;
    lsv_chain *chain = chain_of(2, NULL, 0);
    for (int i = 0; i < 4000; i++) {
        lsv_token out[2];
        size_t n_out = 0;
        assert_ok(lsv_chain_verify(chain, FLOATS(0, 0, 0, 0), 2, TOKENS_N(0), out, &n_out));
        assert_int_equal(n_out, out[0] == 0 ? 2 : 1);
        zeros += out[0] == 0;
    }
    assert_in_range(zeros, 1880, 2120);
    lsv_chain_free(chain);
}

static void logprobs_before_and_after_the_chain(void **state) {
    (void)state;
    const float row[] = {2, 1, 0};
    lsv_token tokens[2][3];
    float values[2][3];
    lsv_logprobs raw = {sizeof raw, tokens[0], values[0], .n_top = 3};
    lsv_logprobs final = {sizeof final, tokens[1], values[1], .n_top = 3};
    lsv_input input = LSV_INPUT_INIT;
    input.logits = row;
    lsv_token token = -1;
    lsv_chain *chain = CHAIN(3, AT_TEMPERATURE(0.5f), STAGE(TOP_K, .k = 2));
    assert_ok(lsv_chain_next_ex(chain, &input, &token, &raw, &final));
    assert_int_equal(raw.n_found, 3);
    assert_floats(values[0], -0.407606f, -1.407606f, -2.407606f);
    assert_int_equal(final.n_found, 2);
    assert_floats(values[1], -0.126928f, -2.126928f);
    lsv_chain_free(chain);
}

static void logit_bias_and_bans(void **state) {
    (void)state;
    const float row[] = {1, 2, 3};
    expect_probs(CHAIN(3, STAGE(LOGIT_BIAS, LISTING(2), .biases = {1})), row, 0.042010f, 0.114195f,
                 0.843795f);
    expect_probs(CHAIN(3, STAGE(LOGIT_BIAS, LISTING(2), .biases = {ABSENT})), row, 0.268941f,
                 0.731059f, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_nan_or_infinite_logit),
        cmocka_unit_test(every_token_masked),
        cmocka_unit_test(two_masks_that_together_leave_nothing),
        cmocka_unit_test(a_huge_temperature),
        cmocka_unit_test(top_p_on_a_boundary),
        cmocka_unit_test(ties_in_bf16_logits),
        cmocka_unit_test(tied_logits_that_dwarf_the_noise),
        cmocka_unit_test(awkward_vocabulary_lengths),
        cmocka_unit_test(a_padded_vocabulary),
        cmocka_unit_test(seed_0_is_a_seed),
        cmocka_unit_test(one_seed_for_n_completions),
        cmocka_unit_test(the_rest_of_the_batch_does_not_matter),
        cmocka_unit_test(whether_penalties_count_the_prompt),
        cmocka_unit_test(repetition_penalty_on_a_negative_logit),
        cmocka_unit_test(dry_overflow_is_not_a_ban),
        cmocka_unit_test(the_end_of_a_breaker_is_not_the_breaker),
        cmocka_unit_test(dry_stops_copying_from_the_prompt),
        cmocka_unit_test(xtc_spares_protected_tokens),
        cmocka_unit_test(mirostat_carries_its_state),
        cmocka_unit_test(adaptive_p_revives_nothing_and_resets),
        cmocka_unit_test(the_stream_does_not_drift_under_speculation),
        cmocka_unit_test(a_greedy_draft_does_not_skew_the_output),
        cmocka_unit_test(logprobs_before_and_after_the_chain),
        cmocka_unit_test(logit_bias_and_bans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
