/* Every stage on a few logits, against values worked out from its definition. */
#include "support/model.h"

#define HISTORY(...) .history = TOKENS(__VA_ARGS__), .n_history = COUNT(TOKENS(__VA_ARGS__))
#define NO_HISTORY ((step){0})
#define AFTER(...) ((step){HISTORY(__VA_ARGS__)})
#define AFTER_PROMPT_OF(n, ...) ((step){HISTORY(__VA_ARGS__), .n_prompt = (n)})

/* The function turns `row` into the expected logits, and a chain draws from their softmax. */
#define expect(s, at, row, ...) check_stage(s, at, row, FLOATS_N(__VA_ARGS__), __LINE__)

/* For a row made of ln(probs): `kept` has an x for each token that stays, and a dot otherwise. */
#define expect_kept(s, probs, kept) check_kept(s, probs, kept, __LINE__)

enum {
    LONGEST_ROW = 8
};

static step check_stage(stage s, step at, const float *row, const float *expected, size_t n,
                        int line) {
    float got[LONGEST_ROW];
    lsv_workspace *work = NULL;
    assert_ok(lsv_workspace_new((int32_t)n, &work));
    step_start(&at, &s);
    memcpy(got, row, n * sizeof *row);
    check_status(stage_leave(work, &s, got, (int32_t)n, &at), LSV_OK, "the stage", __FILE__, line);
    check_floats(got, expected, n, 1e-5, __FILE__, line);

    lsv_chain *chain = CHAIN((int32_t)n, s);
    assert_ok(lsv_chain_prompt(chain, at.history, at.n_prompt));
    for (size_t i = at.n_prompt; i < at.n_history; i++)
        assert_ok(lsv_chain_accept(chain, at.history[i]));
    assert_ok(lsv_softmax(work, got, (int32_t)n));
    check_probs(chain, row, got, n, __FILE__, line);
    lsv_chain_free(chain);
    lsv_workspace_free(work);
    return at;
}

static step check_kept(stage s, const float *probs, const char *kept, int line) {
    float row[LONGEST_ROW] = {0};
    float expected[LONGEST_ROW] = {0};
    const size_t n = strlen(kept);
    for (size_t t = 0; t < n; t++) {
        row[t] = logf(probs[t]);
        expected[t] = kept[t] == 'x' ? row[t] : ABSENT;
    }
    return check_stage(s, NO_HISTORY, row, expected, n, line);
}

static const float zeros[LONGEST_ROW] = {0};
static const float ramp[] = {1, 2, 3, 4};
static const float quarters[] = {0.25f, 0.25f, 0.25f, 0.25f};
static const float tenths[] = {0.4f, 0.3f, 0.2f, 0.1f};

static void logit_bias(void **state) {
    (void)state;
    expect(STAGE(LOGIT_BIAS, LISTING(3, 0, 3), .biases = {1, -2, 0.5f}), NO_HISTORY, ramp, -1, 2, 3,
           5.5f);
    expect(STAGE(LOGIT_BIAS, LISTING(1, 1), .biases = {ABSENT, 9}), NO_HISTORY, ramp, 1, ABSENT, 3,
           4);
    expect(STAGE(LOGIT_BIAS, LISTING(0, 1, 2), .biases = {FLT_MAX, -FLT_MAX, FLT_MAX}), NO_HISTORY,
           FLOATS(3e38f, -3e38f, ABSENT), FLT_MAX, -FLT_MAX, ABSENT);
    expect(STAGE(LOGIT_BIAS), NO_HISTORY, ramp, 1, 2, 3, 4);
}

static void bans_and_allow_lists(void **state) {
    (void)state;
    expect(STAGE(BAN, LISTING(3, 1, 3)), NO_HISTORY, ramp, 1, ABSENT, 3, ABSENT);
    expect(STAGE(ALLOW, LISTING(3, 1, 3)), NO_HISTORY, ramp, ABSENT, 2, ABSENT, 4);
    expect(STAGE(ALLOW, LISTING(0, 1)), NO_HISTORY, FLOATS(ABSENT, 2, 3), ABSENT, 2, ABSENT);
    expect(STAGE(BAN_FIRST, LISTING(2)), AFTER_PROMPT_OF(2, 0, 1), ramp, 1, 2, ABSENT, 4);
    expect(STAGE(BAN_FIRST, LISTING(2)), AFTER_PROMPT_OF(1, 0, 1), ramp, 1, 2, 3, 4);
}

static void holding_back_the_end(void **state) {
    (void)state;
    expect(STAGE(IGNORE_EOS, LISTING(0, 3)), NO_HISTORY, ramp, ABSENT, 2, 3, ABSENT);
    expect(STAGE(IGNORE_EOS, LISTING(0, 2)), NO_HISTORY, FLOATS(1, ABSENT, 3), 1, ABSENT, 3);
    expect(STAGE(IGNORE_EOS, LISTING(0, 0)), NO_HISTORY, FLOATS(1, 2), ABSENT, 2);

    const stage two_tokens = STAGE(MIN_TOKENS, .minimum = 2, LISTING(3));
    expect(two_tokens, AFTER_PROMPT_OF(2, 0, 0, 0), ramp, 1, 2, 3, ABSENT);
    expect(two_tokens, AFTER_PROMPT_OF(1, 0, 0, 0), ramp, 1, 2, 3, 4);
    expect(STAGE(MIN_LENGTH, .minimum = 3, LISTING(3)), AFTER_PROMPT_OF(2, 0, 0), ramp, 1, 2, 3,
           ABSENT);
    expect(STAGE(MIN_LENGTH, .minimum = 3, LISTING(3)), AFTER_PROMPT_OF(2, 0, 0, 0), ramp, 1, 2, 3,
           4);
}

static void sequences(void **state) {
    (void)state;
    /* [0], [2 1] and [0 2 3] */
    stage s = STAGE(SEQUENCE_BIAS, .n_items = 3, .tokens = {0, 2, 1, 0, 2, 3}, .lengths = {1, 2, 3},
                    .biases = {10, 20, 30});
    expect(s, NO_HISTORY, ramp, 11, 2, 3, 4);
    expect(s, AFTER(2), ramp, 11, 22, 3, 4);
    expect(s, AFTER(1, 2), ramp, 11, 22, 3, 4);
    expect(s, AFTER_PROMPT_OF(1, 0, 2), ramp, 11, 22, 3, 34);
    s.kind = BAN_SEQUENCES;
    expect(s, AFTER(2, 0), ramp, ABSENT, 2, 3, 4);
    expect(s, AFTER(0, 2), ramp, ABSENT, ABSENT, 3, ABSENT);
}

static void no_repeat_ngram(void **state) {
    (void)state;
    const step history = AFTER_PROMPT_OF(3, 0, 1, 2, 1, 1, 0, 1);
    expect(STAGE(NO_REPEAT_NGRAM, .ngram_size = 0), history, ramp, 1, 2, 3, 4);
    expect(STAGE(NO_REPEAT_NGRAM, .ngram_size = 1), AFTER(2, 0), ramp, ABSENT, 2, ABSENT, 4);
    expect(STAGE(NO_REPEAT_NGRAM, .ngram_size = 2), history, ramp, ABSENT, ABSENT, ABSENT, 4);
    expect(STAGE(NO_REPEAT_NGRAM, .ngram_size = 3), history, ramp, 1, 2, ABSENT, 4);
    expect(STAGE(NO_REPEAT_NGRAM, .ngram_size = 4), history, ramp, 1, 2, 3, 4);
    expect(STAGE(NO_REPEAT_NGRAM, .ngram_size = 3), AFTER(1, 1), ramp, 1, 2, 3, 4);
    expect(STAGE(NO_REPEAT_NGRAM, .ngram_size = 3), AFTER(1, 1, 1), ramp, 1, ABSENT, 3, 4);
}

static void penalties(void **state) {
    (void)state;
    const float row[] = {2, -1, 0, 3};
    const step history = AFTER_PROMPT_OF(3, 0, 0, 1, 2, 0);
    stage s = STAGE(PENALTIES, .repeat = 2, .frequency = 0.5f, .presence = 0.25f, .window = 4);
    expect(s, history, row, -0.25f, -2.75f, -0.75f, 3);
    s.window = -1;
    expect(s, history, row, -0.75f, -2.75f, -0.75f, 3);
    s.window = 0;
    expect(s, history, row, 2, -1, 0, 3);
    s.window = 4;
    s.skip_prompt = 1;
    expect(s, history, row, 0.25f, -1, -0.75f, 3);

    /* 3 ln 2 for token 0, and ln 2 for tokens 1 and 2. */
    expect(STAGE(PENALTIES, .repeat = 2, .window = -1, .per_occurrence = 1), history, row,
           -0.079442f, -1.693147f, -0.693147f, 3);
    expect(STAGE(PENALTIES, .repeat = 0.5f, .presence = -1, .window = -1), history, row, 5, 0.5f, 1,
           3);
    expect(STAGE(PENALTIES, .repeat = 4, .window = -1), AFTER(0, 1), FLOATS(-3e38f, ABSENT, 0),
           -FLT_MAX, ABSENT, 0);
}

static void dry(void **state) {
    (void)state;
    stage s = STAGE(DRY, .multiplier = 1, .base = 2, .allowed_length = 2, .window = -1);
    expect(s, AFTER(0, 1, 2, 0, 1), zeros, 0, 0, -1, 0);
    expect(s, AFTER(3, 3, 3, 3), zeros, 0, 0, 0, -2);
    expect(s, AFTER(1, 2, 0, 1), zeros, 0, 0, 0, 0);
    /* Token 2 would extend a repeat of 3, and token 0 one of 2. */
    const step history = AFTER(3, 0, 1, 2, 0, 1, 0, 3, 0, 1);
    expect(s, history, zeros, -1, 0, -2, 0);
    s.window = 9;
    expect(s, history, zeros, -1, 0, -1, 0);
    s.window = 0;
    expect(s, history, zeros, 0, 0, 0, 0);
    s.window = -1;
    s.multiplier = -1;
    expect(s, history, zeros, 1, 0, 2, 0);
    s.multiplier = 1;
    s.allowed_length = 0;
    expect(s, AFTER(0, 1, 2), zeros, 0, -1, -1, 0);
}

static void dry_breakers(void **state) {
    (void)state;
    const step history = AFTER(0, 1, 2, 3, 4, 0, 1, 2, 3);
    stage s = STAGE(DRY, .multiplier = 1, .base = 2, .allowed_length = 1, .window = -1);
    expect(s, history, zeros, 0, 0, 0, 0, -8);
    s.n_items = 1;
    s.tokens[0] = 1; /* two tokens follow the breaker */
    expect(s, history, zeros, 0, 0, 0, 0, -2);
    s.tokens[0] = 4; /* a breaker is never charged */
    expect(s, history, zeros, 0, 0, 0, 0, 0);
    s.lengths[0] = 2;
    s.tokens[1] = 1; /* [4 1] does not occur, and its head is charged */
    expect(s, history, zeros, 0, 0, 0, 0, -8);
    s.tokens[0] = 1;
    s.tokens[1] = 2; /* one token follows [1 2] */
    expect(s, history, zeros, 0, 0, 0, 0, -1);
    s.tokens[0] = 3; /* [3 2] has only begun */
    expect(s, history, zeros, 0, 0, 0, 0, -8);
}

static void top_k(void **state) {
    (void)state;
    const float tied[] = {1, 2, 1, ABSENT, 1};
    expect(STAGE(TOP_K, .k = 0), NO_HISTORY, ramp, 1, 2, 3, 4);
    expect(STAGE(TOP_K, .k = 2), NO_HISTORY, ramp, ABSENT, ABSENT, 3, 4);
    expect(STAGE(TOP_K, .k = 3), NO_HISTORY, tied, 1, 2, 1, ABSENT, ABSENT);
    expect(STAGE(TOP_K, .k = INT32_MAX), NO_HISTORY, tied, 1, 2, 1, ABSENT, 1);
    expect(STAGE(TOP_K, .k = 1), NO_HISTORY, FLOATS(-0.0f, 0.0f), 0, ABSENT);
    expect(STAGE(TOP_K_WITH_TIES, .k = 1), NO_HISTORY, tied, ABSENT, 2, ABSENT, ABSENT, ABSENT);
    expect(STAGE(TOP_K_WITH_TIES, .k = 2), NO_HISTORY, tied, 1, 2, 1, ABSENT, 1);
    expect(STAGE(TOP_K_WITH_TIES, .k = 1), NO_HISTORY, FLOATS(-0.0f, 0.0f), 0, 0);
}

static void top_p(void **state) {
    (void)state;
    expect_kept(STAGE(TOP_P, .p = 0), tenths, "x...");
    expect_kept(STAGE(TOP_P, .p = 0.69f), tenths, "xx..");
    expect_kept(STAGE(TOP_P, .p = 0.71f), tenths, "xxx.");
    expect_kept(STAGE(TOP_P, .p = 0.1f, .min_keep = 3), tenths, "xxx.");
    expect_kept(STAGE(TOP_P, .p = 0.1f, .min_keep = 9), FLOATS(0.5f, 0, 0.5f), "x.x");
    expect(STAGE(TOP_P, .p = 1), NO_HISTORY, FLOATS(0, -1e9f), 0, -1e9f);
}

static void min_p(void **state) {
    (void)state;
    expect_kept(STAGE(MIN_P, .p = 0), tenths, "xxxx");
    expect_kept(STAGE(MIN_P, .p = 0.49f), tenths, "xxx.");
    expect_kept(STAGE(MIN_P, .p = 0.51f), tenths, "xx..");
    expect_kept(STAGE(MIN_P, .p = 1), FLOATS(0.4f, 0.2f, 0.4f), "x.x");
    expect_kept(STAGE(MIN_P, .p = 0.9f, .min_keep = 2), FLOATS(0.2f, 0.2f, 0.6f), "x.x");
}

static void typical_p(void **state) {
    (void)state;
    /* The entropy is 1.280 and the surprises 0.916, 1.204, 1.609, 2.303: the order is 1 2 0 3. */
    expect_kept(STAGE(TYPICAL_P, .p = 0), tenths, ".x..");
    expect_kept(STAGE(TYPICAL_P, .p = 0.45f), tenths, ".xx.");
    expect_kept(STAGE(TYPICAL_P, .p = 0.55f), tenths, "xxx.");
    expect_kept(STAGE(TYPICAL_P, .p = 1), tenths, "xxxx");
    expect_kept(STAGE(TYPICAL_P, .p = 0, .min_keep = 2), tenths, ".xx.");
    expect_kept(STAGE(TYPICAL_P, .p = 0.45f), FLOATS(0, 0.4f, 0.3f, 0.2f, 0.1f), "..xx.");
    expect(STAGE(TYPICAL_P, .p = 0.5f), NO_HISTORY, FLOATS(-FLT_MAX, 0, 0), ABSENT, 0, 0);
    expect_kept(STAGE(TYPICAL_P, .p = 0.5f), quarters, "xxx.");
    expect_kept(STAGE(TYPICAL_P_WITH_TIES, .p = 0.5f), quarters, "xxxx");
    expect_kept(STAGE(TYPICAL_P_WITH_TIES, .p = 0.45f), tenths, ".xx.");
}

static void top_n_sigma(void **state) {
    (void)state;
    /* The deviation of the ramp is 1.118, and would be 1.291 if it were a sample's. */
    expect(STAGE(TOP_N_SIGMA, .sigmas = 0), NO_HISTORY, ramp, 1, 2, 3, 4);
    expect(STAGE(TOP_N_SIGMA, .sigmas = 1.75f), NO_HISTORY, ramp, ABSENT, ABSENT, 3, 4);
    expect(STAGE(TOP_N_SIGMA, .sigmas = 1.8f), NO_HISTORY, ramp, ABSENT, 2, 3, 4);
    expect(STAGE(TOP_N_SIGMA, .sigmas = 2), NO_HISTORY, FLOATS(0, ABSENT, 2), 0, ABSENT, 2);
    expect(STAGE(TOP_N_SIGMA, .sigmas = 1.9f), NO_HISTORY, FLOATS(0, ABSENT, 2), ABSENT, ABSENT, 2);
    expect(STAGE(TOP_N_SIGMA, .sigmas = 1), NO_HISTORY, FLOATS(0.1f, 0.1f, 0.1f), 0.1f, 0.1f, 0.1f);
    expect(STAGE(TOP_N_SIGMA, .sigmas = 1), NO_HISTORY, FLOATS(-FLT_MAX, FLT_MAX), ABSENT, FLT_MAX);
}

/* The bends are 0.1, 0.04, 0.01 and 0.03, so their running shares are 0.56, 0.78, 0.83 and 1. */
static void tail_free(void **state) {
    (void)state;
    static const float bent[] = {0.09f, 0.45f, 0.25f, 0.15f, 0.02f, 0.04f};
    expect_kept(STAGE(TAIL_FREE, .p = 0), bent, ".x....");
    expect_kept(STAGE(TAIL_FREE, .p = 0.8f), bent, ".xx...");
    expect_kept(STAGE(TAIL_FREE, .p = 0.9f), bent, ".xxx..");
    expect_kept(STAGE(TAIL_FREE, .p = 0.7f), bent, ".x....");
    expect_kept(STAGE(TAIL_FREE, .p = 0.5f, .min_keep = 3), bent, ".xxx..");
    expect_kept(STAGE(TAIL_FREE, .p = 0.5f, .min_keep = 4), bent, "xxxxxx");
    expect_kept(STAGE(TAIL_FREE, .p = 1), bent, "xxxxxx");
    expect_kept(STAGE(TAIL_FREE, .p = 0.5f), FLOATS(0.9f, 0, 0.1f), "x.x");
    expect(STAGE(TAIL_FREE, .p = 0.5f), NO_HISTORY, zeros, 0, 0, 0, ABSENT, ABSENT, ABSENT, ABSENT,
           ABSENT);
}

/* The running shares of the entropy are 0.286, 0.569, 0.820 and 1. */
static void top_h(void **state) {
    (void)state;
    expect_kept(STAGE(TOP_H, .p = 0), tenths, "xxxx");
    expect_kept(STAGE(TOP_H, .p = 0.1f), tenths, "x...");
    expect_kept(STAGE(TOP_H, .p = 0.56f), tenths, "x...");
    expect_kept(STAGE(TOP_H, .p = 0.57f), tenths, "xx..");
    expect_kept(STAGE(TOP_H, .p = 0.99f), tenths, "xxx.");
    expect_kept(STAGE(TOP_H, .p = 1), tenths, "xxxx");
    expect(STAGE(TOP_H, .p = 1), NO_HISTORY, FLOATS(-FLT_MAX, FLT_MAX, 0), ABSENT, FLT_MAX, ABSENT);
}

static void smoothing(void **state) {
    (void)state;
    expect(STAGE(SMOOTHING, .factor = 0, .curve = 2), NO_HISTORY, ramp, 1, 2, 3, 4);
    expect(STAGE(SMOOTHING, .factor = 0.5f, .curve = 1), NO_HISTORY, ramp, -0.5f, 2, 3.5f, 4);
    expect(STAGE(SMOOTHING, .factor = 0.5f, .curve = 2), NO_HISTORY, ramp, -5, 1, 3.5f, 4);
    expect(STAGE(SMOOTHING, .factor = 1, .curve = 9), NO_HISTORY, FLOATS(0, -0.5f, -1), 0, 0.25f,
           -1);
    expect(STAGE(SMOOTHING, .factor = 1, .curve = 3), NO_HISTORY, FLOATS(ABSENT, -1e30f, 1), ABSENT,
           -FLT_MAX, 1);
}

static void infill(void **state) {
    (void)state;
    const stage ending_in_3 = STAGE(INFILL, LISTING(3, 3));
    expect_kept(ending_in_3, FLOATS(0.5f, 0.3f, 0.12f, 0.08f), "...x");
    expect_kept(ending_in_3, FLOATS(0.5f, 0.3f, 0.13f, 0.07f), "xx.x");
    expect_kept(ending_in_3, FLOATS(0.6f, 0.25f, 0.14f, 0.01f), "x..x");
    expect_kept(ending_in_3, FLOATS(0.18f, 0.17f, 0.16f, 0.01f, 0.16f, 0.16f, 0.16f), "...x...");
    expect_kept(ending_in_3, FLOATS(0.18f, 0.17f, 0.17f, 0, 0.16f, 0.16f, 0.16f), "xxx.xxx");

    /* Together, the first three beat the fourth. A control token has no text to join them by. */
    lsv_vocab *vocab;
    lsv_workspace *work;
    assert_ok(lsv_vocab_new((const char *[]){"in", "int", "i", "x", "y", "z"}, NULL, 6, &vocab));
    assert_ok(lsv_workspace_new(6, &work));
    const float row[] = {0.1f, 0.2f, 0, 0.25f, 0, 0};
    float got[6];
    assert_ok(lsv_infill(work, memcpy(got, row, sizeof row), 6, vocab, NULL, 0));
    assert_floats_equal(got, FLOATS(ABSENT, 0.2f, ABSENT, ABSENT, ABSENT, ABSENT), 6);
    assert_ok(lsv_vocab_set_control(vocab, TOKENS_N(1)));
    assert_ok(lsv_infill(work, memcpy(got, row, sizeof row), 6, vocab, NULL, 0));
    assert_floats_equal(got, FLOATS(0.1f, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT), 6);
    assert_status(lsv_infill(work, got, 5, vocab, NULL, 0), LSV_ERROR_VOCAB);
    lsv_workspace_free(work);
    lsv_vocab_free(vocab);
}

static void steering_the_length(void **state) {
    (void)state;
    const stage bias = STAGE(END_BIAS, .start = 1, .factor = 2, LISTING(0, 1, 2, 1));
    expect(bias, AFTER_PROMPT_OF(2, 0, 0, 0), FLOATS(-1, 2, ABSENT, 3), -1, 2, ABSENT, 3);
    expect(bias, AFTER_PROMPT_OF(1, 0, 0, 0, 0), FLOATS(-1, 2, ABSENT, 3), 2, 8, ABSENT, 3);
    expect(STAGE(END_BIAS, .factor = FLT_MAX, LISTING(0, 1)), AFTER(0, 0, 0, 0, 0, 0, 0, 0, 0),
           FLOATS(0, -2, 1), 0, FLT_MAX, 1);

    const stage force = STAGE(FORCE_AT, .length = 1, .skip_prompt = 1, LISTING(0, 2));
    expect(force, AFTER_PROMPT_OF(1, 0), ramp, 1, 2, 3, 4);
    expect(force, AFTER_PROMPT_OF(1, 0, 0), ramp, 0, ABSENT, 0, ABSENT);
    expect(force, AFTER(0), FLOATS(ABSENT, 1, 2), ABSENT, ABSENT, 0);
    expect(force, AFTER(0), FLOATS(ABSENT, 1, ABSENT), ABSENT, 1, ABSENT);
}

static void top_a(void **state) {
    (void)state;
    /* The greatest probability is 0.4, so the thresholds are 0.08, 0.112 and 0.16. */
    expect_kept(STAGE(TOP_A, .p = 0), tenths, "xxxx");
    expect_kept(STAGE(TOP_A, .p = 0.5f), tenths, "xxxx");
    expect_kept(STAGE(TOP_A, .p = 0.7f), tenths, "xxx.");
    expect_kept(STAGE(TOP_A, .p = 1), tenths, "xxx.");
    /* Here it is 0.8, and they are 0.128 and 0.16. Min-p's, at 0.2, would be 0.16. */
    expect_kept(STAGE(TOP_A, .p = 0.2f), FLOATS(0.05f, 0.8f, 0.15f), ".xx");
    expect_kept(STAGE(TOP_A, .p = 0.25f), FLOATS(0.05f, 0.8f, 0.15f), ".x.");
    expect_kept(STAGE(TOP_A, .p = 0.25f, .min_keep = 2), FLOATS(0.05f, 0.8f, 0.15f), ".xx");
    expect_kept(STAGE(TOP_A, .p = 1), FLOATS(0.5f, 0, 0.5f), "x.x");
}

static void epsilon_and_eta(void **state) {
    (void)state;
    expect_kept(STAGE(EPSILON_CUTOFF, .p = 0), tenths, "xxxx");
    expect_kept(STAGE(EPSILON_CUTOFF, .p = 0.25f), tenths, "xx..");
    expect_kept(STAGE(EPSILON_CUTOFF, .p = 0.9f), FLOATS(0.4f, 0.2f, 0.4f), "x.x");
    /* exp(-entropy) is 0.278, so the thresholds are 0.139, 0.222 and eta itself. */
    expect_kept(STAGE(ETA_CUTOFF, .p = 0.25f), tenths, "xxx.");
    expect_kept(STAGE(ETA_CUTOFF, .p = 0.64f), tenths, "xx..");
    expect_kept(STAGE(ETA_CUTOFF, .p = 0.04f), FLOATS(0.92f, 0.05f, 0.03f), "xx.");
}

static void xtc(void **state) {
    (void)state;
    expect_kept(STAGE(XTC, .p = 1, .threshold = 0.15f), tenths, "..xx");
    expect_kept(STAGE(XTC, .p = 1, .threshold = 0.15f, .min_keep = 2), tenths, "..xx");
    expect_kept(STAGE(XTC, .p = 1, .threshold = 0.15f, .min_keep = 3), tenths, "xxxx");
    expect_kept(STAGE(XTC, .p = 1, .threshold = 0.35f), tenths, "xxxx");
    expect_kept(STAGE(XTC, .p = 0, .threshold = 0.15f), tenths, "xxxx");
    expect_kept(STAGE(XTC, .p = 1, .threshold = 0.5f), FLOATS(0.5f, 0.5f), "x.");
    expect_kept(STAGE(XTC, .p = 1, .threshold = 0), FLOATS(0.7f, 0.3f, 0), ".x.");
    expect_kept(STAGE(XTC, .p = 1, .threshold = 0.2f), FLOATS(0.4f, 0.25f, 0.25f, 0.1f), ".x.x");
}

static void temperature(void **state) {
    (void)state;
    expect(STAGE(TEMPERATURE, .temperature = 0.5f), NO_HISTORY, FLOATS(1, -2, ABSENT), 2, -4,
           ABSENT);
    expect(STAGE(TEMPERATURE, .temperature = 0), NO_HISTORY, FLOATS(1, 5, 5), ABSENT, 5, ABSENT);
    expect(STAGE(TEMPERATURE, .temperature = 0.5f), NO_HISTORY, FLOATS(1, -FLT_MAX), 2, -FLT_MAX);
    /* Dividing would overflow and tie them, so the maximum is subtracted first. */
    expect(STAGE(TEMPERATURE, .temperature = 0.25f), NO_HISTORY, FLOATS(0x1p127f, 0x1p126f), 0,
           -FLT_MAX);
}

static void dynamic_temperature(void **state) {
    (void)state;
    /* The entropy of these logits is 0.839942 of the greatest possible. */
    const float row[] = {1, 0, ABSENT};
    stage s = STAGE(DYNAMIC_TEMPERATURE, .temperature = 1, .range = 0.5f, .exponent = 1);
    expect(s, NO_HISTORY, row, 1 / 1.339942f, 0, ABSENT);
    expect(s, NO_HISTORY, FLOATS(3, 3), 2, 2);
    expect(s, NO_HISTORY, FLOATS(3, ABSENT), 3, ABSENT);
    s.exponent = 2;
    expect(s, NO_HISTORY, row, 1 / 1.205502f, 0, ABSENT);
    s.exponent = 1;
    s.temperature = 0;
    expect(s, NO_HISTORY, row, 1 / 0.419971f, 0, ABSENT);
    s.temperature = 2;
    s.range = 0;
    expect(s, NO_HISTORY, row, 0.5f, 0, ABSENT);
}

static void greedy(void **state) {
    (void)state;
    const step at = expect(STAGE(GREEDY), NO_HISTORY, FLOATS(ABSENT, -5, -5), ABSENT, -5, ABSENT);
    assert_int_equal(at.token, 1);
}

static void mirostat(void **state) {
    (void)state;
    /* mu starts at 2 bits, which keeps p >= 0.25; the two share 0.7. */
    step at = expect_kept(STAGE(MIROSTAT_V2, .tau = 1, .eta = 0.5f), tenths, "xx..");
    assert_near(at.mu, at.token == 0 ? 2.096323 : 1.888804, 1e-5);
    at = expect_kept(STAGE(MIROSTAT_V2, .tau = 0.25f, .eta = 1), tenths, "x...");
    assert_near(at.mu, 0.75, 1e-6);

    /* Zipf's law with exponent 2 gives k = sqrt(2^mu / (1 - 1/6)): 2.19, 4.38 and beyond 6. */
    const float zipf[] = {1, 1 / 4.0f, 1 / 9.0f, 1 / 16.0f, 1 / 25.0f, 1 / 36.0f};
    at = expect_kept(STAGE(MIROSTAT_V1, .tau = 1, .eta = 0.5f), zipf, "xx....");
    assert_near(at.mu, at.token == 0 ? 2.339036 : 1.339036, 1e-5);
    expect_kept(STAGE(MIROSTAT_V1, .tau = 2), zipf, "xxxx..");
    expect_kept(STAGE(MIROSTAT_V1, .tau = 1000), zipf, "xxxxxx");
    expect_kept(STAGE(MIROSTAT_V1, .tau = 2), FLOATS(0, 1, 1 / 4.0f, 1 / 9.0f, 0), ".xxx.");
}

static void adaptive_p(void **state) {
    (void)state;
    const float probs[] = {0.6f, 0.3f, 0.1f};
    const step at =
        expect(STAGE(ADAPTIVE_P, .target = 0.3f, .decay = 0.5f), NO_HISTORY,
               FLOATS(logf(0.6f), logf(0.3f), logf(0.1f), ABSENT), 0, 5, 7 / 3.0f, ABSENT);
    assert_in_range(at.token, 0, 2);
    assert_near(at.average[0], probs[at.token] + 0.3, 1e-6);
    assert_near(at.average[1], 2, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logit_bias),
        cmocka_unit_test(bans_and_allow_lists),
        cmocka_unit_test(holding_back_the_end),
        cmocka_unit_test(sequences),
        cmocka_unit_test(no_repeat_ngram),
        cmocka_unit_test(penalties),
        cmocka_unit_test(dry),
        cmocka_unit_test(dry_breakers),
        cmocka_unit_test(top_k),
        cmocka_unit_test(top_p),
        cmocka_unit_test(min_p),
        cmocka_unit_test(typical_p),
        cmocka_unit_test(top_n_sigma),
        cmocka_unit_test(tail_free),
        cmocka_unit_test(infill),
        cmocka_unit_test(top_h),
        cmocka_unit_test(smoothing),
        cmocka_unit_test(steering_the_length),
        cmocka_unit_test(top_a),
        cmocka_unit_test(epsilon_and_eta),
        cmocka_unit_test(xtc),
        cmocka_unit_test(temperature),
        cmocka_unit_test(dynamic_temperature),
        cmocka_unit_test(greedy),
        cmocka_unit_test(mirostat),
        cmocka_unit_test(adaptive_p),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
