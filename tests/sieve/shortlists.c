/* Logits that stay on a device: shortlists, what a chain needs, and the edits it hands over. */
#include "support/model.h"

typedef struct shortlist {
    lsv_token *ids;
    float *logits;
    lsv_input input;
} shortlist;

/* The first `length` of `ids`, which it takes over. It is bounded by the least of them. */
static shortlist shortlist_of(lsv_token *ids, int32_t length, const float *row) {
    shortlist list = {ids, NEW_ARRAY(float, (size_t)length), LSV_INPUT_INIT};
    for (int32_t i = 0; i < length; i++) {
        list.logits[i] = row[ids[i]];
        list.input.omitted_max = fminf(list.input.omitted_max, list.logits[i]);
    }
    list.input.logits = list.logits;
    list.input.ids = ids;
    list.input.n_ids = (size_t)length;
    return list;
}

static void shortlist_free(shortlist list) {
    free(list.ids);
    free(list.logits);
}

/* The top of the row, or as from shards: the top and some others, under a looser bound. */
static shortlist random_shortlist(rng *r, const float *row, int32_t n) {
    const int32_t lengths[] = {1, 2, 8, 41, 100, 256, n - 1, n};
    const int32_t wanted = RNG_PICK(r, lengths);
    const int32_t length = wanted < 1 ? 1 : wanted > n ? n : wanted;
    const int32_t n_top = rng_chance(r, 0.7) ? length : rng_between(r, 1, length);
    lsv_token *ids = ranked_ids(row, n);
    const float bound = row[ids[rng_chance(r, 0.5) && n_top < n ? n_top : n_top - 1]];
    for (int32_t i = 0; i < length; i++) {
        const int32_t other = rng_between(r, i, (i < n_top ? n_top : n) - 1);
        const lsv_token id = ids[i];
        ids[i] = ids[other];
        ids[other] = id;
    }
    shortlist list = shortlist_of(ids, length, row);
    list.input.omitted_max = bound;
    return list;
}

/* Another row that the shortlist could have come from. */
static void imagine_omitted(rng *r, int variant, const shortlist *list, float *row, int32_t n) {
    const float bound = list->input.omitted_max;
    for (int32_t i = (int32_t)list->input.n_ids; i < n; i++) {
        const float variants[] = {bound, ABSENT, -FLT_MAX, bound - (float)rng_below(r, 4)};
        row[list->ids[i]] = fminf(bound, variants[variant]);
    }
}

/* What a caller can ask of one step. */
typedef struct answer {
    lsv_status of_token;
    lsv_status of_probs;
    lsv_status of_final;
    lsv_status of_raw;
    lsv_token token;
    float *probs;
    lsv_logprobs final;
    lsv_logprobs raw;
    snapshot noted;
} answer;

static answer ask(lsv_chain *chain, const lsv_input *input) {
    answer a = {.token = -1, .final = LSV_LOGPROBS_INIT, .raw = LSV_LOGPROBS_INIT};
    a.probs = NEW_ARRAY(float, (size_t)lsv_chain_n_vocab(chain));
    a.of_probs = lsv_chain_probs_ex(chain, input, a.probs);
    a.of_final = lsv_chain_sample_ex(chain, input, &(lsv_token){0}, NULL, &a.final);
    a.of_raw = lsv_chain_sample_ex(chain, input, &(lsv_token){0}, &a.raw, NULL);
    a.of_token = lsv_chain_sample_ex(chain, input, &a.token, NULL, NULL);
    a.noted = snapshot_of(chain);
    return a;
}

static void answer_free(answer a) {
    free(a.probs);
    free(a.noted.bytes);
}

static bool is_wrong(lsv_status claimed, lsv_status truth, bool same) {
    return claimed != LSV_ERROR_INEXACT && (claimed != truth || (claimed == LSV_OK && !same));
}

static bool same_values(lsv_logprobs a, lsv_logprobs b) {
    return a.logprob == b.logprob && a.entropy == b.entropy;
}

/* Names the part of `claim` that the whole row contradicts, if any. */
static const char *contradiction(lsv_chain *chain, const answer *claim, lsv_input whole) {
    const answer truth = ask(chain, &whole);
    const size_t bytes = (size_t)lsv_chain_n_vocab(chain) * sizeof(float);
    const char *part = NULL;
    if (is_wrong(claim->of_token, truth.of_token, claim->token == truth.token))
        part = "token";
    else if (claim->of_token == LSV_OK && !chain_matches(chain, claim->noted))
        part = "noted probability";
    else if (is_wrong(claim->of_probs, truth.of_probs, !memcmp(claim->probs, truth.probs, bytes)))
        part = "probabilities";
    else if (is_wrong(claim->of_final, truth.of_final, same_values(claim->final, truth.final)))
        part = "final log-probability";
    else if (is_wrong(claim->of_raw, truth.of_raw, same_values(claim->raw, truth.raw)))
        part = "raw log-probability";
    answer_free(truth);
    return part;
}

static lsv_chain *chain_in_mid_run(rng *r, const recipe *plan, int32_t n) {
    model m = {.n_vocab = n};
    lsv_chain *chain = chain_of(n, plan->stages, plan->n_stages);
    model_begin(&m, chain, r);
    return chain;
}

static void a_success_holds_whatever_was_omitted(void **state) {
    (void)state;
    const int rounds = test_rounds(2000);
    int n_proven = 0;
    for (int round = 0; round < rounds; round++) {
        rng r = {(uint64_t)round};
        const bool crowded = round % 7 < 2;
        const int32_t n = crowded ? rng_between(&r, 2, 5) : random_size(&r, 1200);
        const recipe plan = crowded ? random_bans(&r, n) : random_recipe(&r, n, round % 2);
        lsv_chain *chain = chain_in_mid_run(&r, &plan, n);
        float *row = NEW_ARRAY(float, (size_t)n);
        random_row(&r, round % 3 ? (row_shape)rng_below(&r, N_ROW_SHAPES) : ROW_REAL_LIKE, row, n);
        shortlist list = random_shortlist(&r, row, n);
        uint32_t mask[LSV_MASK_WORDS(1201)];
        for (size_t i = 0; i < COUNT(mask); i++)
            mask[i] = (uint32_t)rng_next(&r);
        const lsv_input whole = {sizeof whole, row, .mask = round % 5 ? NULL : mask,
                                 .n_mask_words = round % 5 ? 0 : COUNT(mask)};
        list.input.mask = whole.mask;
        list.input.n_mask_words = whole.n_mask_words;
        const answer claim = ask(chain, &list.input);
        n_proven += claim.of_token == LSV_OK && list.input.n_ids < (size_t)n;
        for (int variant = -1; variant < 4; variant++) {
            if (variant >= 0)
                imagine_omitted(&r, variant, &list, row, n);
            const char *part = contradiction(chain, &claim, whole);
            if (part) {
                print_recipe(&plan);
                fail_with("round %d, %d of %d tokens, bound %.9g, variant %d: wrong %s", round,
                          (int)list.input.n_ids, n, list.input.omitted_max, variant, part);
            }
        }
        answer_free(claim);
        shortlist_free(list);
        free(row);
        lsv_chain_free(chain);
    }
    assert_true(n_proven >= rounds / 10);
}

static void try_a_shortlist_of_256(const float *row, int32_t n, void *user) {
    (void)user;
    const shortlist list = shortlist_of(ranked_ids(row, n), 256, row);
    lsv_chain *chains[3] = {CHAIN(n, STAGE(TEMPERATURE, .temperature = 0)),
                            CHAIN(n, DEFAULT_STAGES), CHAIN(n, USUAL_PENALTIES, DEFAULT_STAGES)};
    for (size_t i = 0; i < 3; i++) {
        /* The hardest history: it penalises the 64 likeliest tokens. */
        assert_ok(lsv_chain_prompt(chains[i], list.ids, 64));
        for (int position = 0; position < 4; position++) {
            const lsv_token expected = sample_token(chains[i], row);
            lsv_token token = -1;
            assert_ok(lsv_chain_next_ex(chains[i], &list.input, &token, NULL, NULL));
            assert_int_equal(token, expected);
        }
        lsv_chain_free(chains[i]);
    }
    shortlist_free(list);
}

static void a_shortlist_of_256_is_enough_for_real_rows(void **state) {
    (void)state;
    for_each_shared_row(try_a_shortlist_of_256, NULL);
}

static lsv_status sample_top_two(lsv_chain *chain, float omitted_max) {
    const lsv_input input = {sizeof input, FLOATS(5, 4), .ids = TOKENS(3, 2), .n_ids = 2,
                             .omitted_max = omitted_max};
    const lsv_status status = lsv_chain_sample_ex(chain, &input, &(lsv_token){0}, NULL, NULL);
    lsv_chain_free(chain);
    return status;
}

static void omitted_tokens_may_tie_or_be_raised(void **state) {
    (void)state;
    const stage greedy = STAGE(GREEDY);
    assert_ok(sample_top_two(CHAIN(6, greedy), 4));
    assert_status(sample_top_two(CHAIN(6, greedy), 5), LSV_ERROR_INEXACT);
    assert_ok(sample_top_two(CHAIN(6, STAGE(TOP_K, .k = 2)), 3.9f));
    assert_status(sample_top_two(CHAIN(6, STAGE(TOP_K, .k = 2)), 4), LSV_ERROR_INEXACT);
    assert_ok(sample_top_two(CHAIN(6, STAGE(MIN_P, .p = 0.1f, .min_keep = 2)), 2));
    assert_status(sample_top_two(CHAIN(6, STAGE(MIN_P, .p = 0.1f, .min_keep = 2)), 3),
                  LSV_ERROR_INEXACT);
    assert_ok(sample_top_two(CHAIN(6, STAGE(LOGIT_BIAS, LISTING(0), .biases = {0.5f}), greedy), 4));
    assert_status(sample_top_two(CHAIN(6, STAGE(LOGIT_BIAS, LISTING(0), .biases = {2}), greedy), 4),
                  LSV_ERROR_INEXACT);
    assert_status(sample_top_two(CHAIN(6, STAGE(BAN, LISTING(2, 3)), greedy), 4),
                  LSV_ERROR_INEXACT);
    /* If the omitted tokens are all absent, ignore_eos yields and token 2 or 3 is drawn. */
    assert_status(
        sample_top_two(CHAIN(6, STAGE(IGNORE_EOS, LISTING(2, 3)), STAGE(BAN, LISTING(0, 1, 4, 5))),
                       0),
        LSV_ERROR_INEXACT);
    assert_ok(sample_top_two(CHAIN(6, STAGE(TOP_N_SIGMA, .sigmas = 1)), ABSENT));
}

static lsv_status sample_peak(lsv_chain *chain, lsv_token *token) {
    const lsv_input input = {sizeof input, FLOATS(10, -999), .ids = TOKENS(0, 1), .n_ids = 2,
                             .omitted_max = -999};
    const lsv_status status = lsv_chain_sample_ex(chain, &input, token, NULL, NULL);
    lsv_chain_free(chain);
    return status;
}

static void a_bound_alone_can_settle_a_stage_that_needs_sums(void **state) {
    (void)state;
    const stage cuts[] = {STAGE(TOP_P, .p = 0.9f),
                          STAGE(TOP_N_SIGMA, .sigmas = 1),
                          STAGE(TYPICAL_P, .p = 0.9f),
                          STAGE(TOP_A, .p = 0.2f),
                          STAGE(ETA_CUTOFF, .p = 0.01f),
                          STAGE(EPSILON_CUTOFF, .p = 0.01f),
                          STAGE(XTC, .p = 1, .threshold = 0.1f),
                          STAGE(MIROSTAT_V2, .tau = 5, .eta = 0.1f)};
    for (size_t i = 0; i < COUNT(cuts); i++) {
        lsv_token token = -1;
        assert_ok(sample_peak(chain_of(3, &cuts[i], 1), &token));
        assert_int_equal(token, 0);
    }
}

/* The recipe for LSV_NEED_ARGMAX says that the other tokens are absent, which they are not. */
static void an_argmax_alone_gives_no_raw_logprob(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(4, STAGE(GREEDY));
    lsv_input input = {sizeof input, FLOATS(1, 0.9f, 0.8f, 0.7f), .ids = TOKENS(0), .n_ids = 1,
                       .omitted_max = ABSENT};
    lsv_logprobs raw = LSV_LOGPROBS_INIT;
    lsv_token token = -1;
    assert_chain_fails(chain, lsv_chain_sample_ex(chain, &input, &token, &raw, NULL),
                       LSV_ERROR_INEXACT, "the whole row");
    input = (lsv_input){sizeof input, .logits = input.logits};
    assert_ok(lsv_chain_sample_ex(chain, &input, &token, &raw, NULL));
    assert_near(raw.logprob, -1.2425, 1e-4);
    lsv_chain_free(chain);
}

/* At a curve of 5, all within half a nat of the maximum overtake it. */
static void a_curve_may_lift_omitted_tokens(void **state) {
    (void)state;
    const stage steep = STAGE(SMOOTHING, .factor = 1, .curve = 5);
    assert_ok(sample_top_two(CHAIN(6, steep, STAGE(GREEDY)), 4.4f));
    assert_status(sample_top_two(CHAIN(6, steep, STAGE(GREEDY)), 4.55f), LSV_ERROR_INEXACT);
}

static void a_half_precision_shortlist(void **state) {
    (void)state;
    const uint16_t halves[] = {0x4000, 0x4200, 0x3c00}; /* 2, 3, 1 */
    const lsv_input input = {sizeof input, halves,           .ids = TOKENS(4, 0, 2),
                             .n_ids = 3,   .omitted_max = 1, .type = LSV_F16};
    float probs[5];
    lsv_chain *chain = CHAIN(5, STAGE(TOP_K, .k = 2));
    assert_ok(lsv_chain_probs_ex(chain, &input, probs));
    assert_floats(probs, 0.731059f, 0, 0, 0, 0.268941f);
    lsv_chain_free(chain);
}

/* ---- Needs and edits ---- */

static void expect_need(lsv_chain *chain, bool edits_applied, lsv_need expected, int32_t shortest,
                        int32_t longest) {
    lsv_need need = LSV_NEED_ROW;
    int32_t length = -1;
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(1, 2, 3, 1)));
    assert_ok(lsv_chain_needs(chain, edits_applied, &need, &length));
    assert_int_equal(need, expected);
    if (need == LSV_NEED_SHORTLIST)
        assert_in_range(length, shortest, longest);
    lsv_chain_free(chain);
}

static void chains_ask_for_little(void **state) {
    (void)state;
    const stage cold = STAGE(TEMPERATURE, .temperature = 0);
    expect_need(CHAIN(1000, STAGE(GREEDY)), false, LSV_NEED_ARGMAX, 0, 0);
    expect_need(CHAIN(1000, cold), false, LSV_NEED_ARGMAX, 0, 0);
    expect_need(CHAIN(1000, USUAL_PENALTIES, cold), true, LSV_NEED_ARGMAX, 0, 0);
    expect_need(CHAIN(1000, USUAL_PENALTIES, cold), false, LSV_NEED_SHORTLIST, 4, 66);
    /* Dividing can make the runner-up tie with the greatest, and then win by its id. */
    expect_need(CHAIN(1000, STAGE(TEMPERATURE, .temperature = 3), cold), false, LSV_NEED_SHORTLIST,
                2, 8);
    expect_need(CHAIN(1000, DEFAULT_STAGES), false, LSV_NEED_SHORTLIST, 40, 41);
    expect_need(CHAIN(1000, USUAL_PENALTIES, DEFAULT_STAGES), true, LSV_NEED_SHORTLIST, 40, 41);
    expect_need(CHAIN(1000, USUAL_PENALTIES, DEFAULT_STAGES), false, LSV_NEED_SHORTLIST, 43, 105);
    const stage min_p = STAGE(MIN_P, .p = 0.05f);
    expect_need(CHAIN(1000, min_p, STAGE(TOP_K, .k = 40)), false, LSV_NEED_SHORTLIST, 41, 41);
    expect_need(CHAIN(1000, min_p, STAGE(GREEDY)), false, LSV_NEED_ARGMAX, 0, 0);
    expect_need(CHAIN(1000, min_p), false, LSV_NEED_ROW, 0, 0);
    expect_need(CHAIN(1000, STAGE(TOP_H, .p = 0.4f)), false, LSV_NEED_SHORTLIST, 100, 101);
    expect_need(CHAIN(1000, STAGE(SMOOTHING, .factor = 1, .curve = 4), cold), false, LSV_NEED_ROW,
                0, 0);
    expect_need(CHAIN(1000, STAGE(TOP_P, .p = 0.9f)), false, LSV_NEED_ROW, 0, 0);
    expect_need(chain_of(1000, NULL, 0), true, LSV_NEED_ROW, 0, 0);
}

/* The device's part, as the header words it. */
static void apply_edits(lsv_chain *chain, float *row) {
    size_t n_edits = 0;
    const lsv_status asked = lsv_chain_edits(chain, NULL, NULL, NULL, 0, &n_edits);
    assert_status(asked, n_edits ? LSV_ERROR_BUFFER : LSV_OK);
    lsv_token *tokens = NEW_ARRAY(lsv_token, n_edits);
    int32_t *ops = NEW_ARRAY(int32_t, n_edits);
    float *values = NEW_ARRAY(float, n_edits);
    assert_ok(lsv_chain_edits(chain, tokens, ops, values, n_edits, &n_edits));
    for (size_t i = 0; i < n_edits; i++) {
        const float z = row[tokens[i]];
        const float scaled = z > 0 ? z / values[i] : z * values[i];
        const float edited = ops[i] == LSV_EDIT_ADD ? z + values[i] : scaled;
        const bool absent = z == ABSENT || ops[i] == LSV_EDIT_BAN;
        row[tokens[i]] = absent ? ABSENT : fmaxf(-FLT_MAX, fminf(edited, FLT_MAX));
    }
    free(tokens);
    free(ops);
    free(values);
}

/* Passes exactly what the chain says that it needs. */
static lsv_status sample_as_needed(lsv_chain *chain, const float *row, bool edits_applied,
                                   lsv_token *token) {
    const int32_t n = lsv_chain_n_vocab(chain);
    lsv_need need = LSV_NEED_ROW;
    int32_t length = 0;
    assert_ok(lsv_chain_needs(chain, edits_applied, &need, &length));
    if (need == LSV_NEED_SHORTLIST)
        assert_in_range(length, 1, n);
    shortlist list = shortlist_of(ranked_ids(row, n), need == LSV_NEED_SHORTLIST ? length : 1, row);
    if (need == LSV_NEED_ARGMAX)
        list.input.omitted_max = ABSENT;
    if (need == LSV_NEED_ROW)
        list.input = (lsv_input){sizeof list.input, .logits = row};
    list.input.edits_applied = edits_applied;
    const lsv_status status = lsv_chain_sample_ex(chain, &list.input, token, NULL, NULL);
    shortlist_free(list);
    return status;
}

static void what_a_chain_says_it_needs_is_enough(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(2000); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 1200);
        const recipe plan = random_recipe(&r, n, false);
        lsv_chain *chain = chain_in_mid_run(&r, &plan, n);
        float *row = NEW_ARRAY(float, (size_t)n);
        distinct_row(&r, row, n);
        lsv_token expected = -1;
        const lsv_status status = lsv_chain_sample(chain, row, &expected);
        for (int edited = 0; edited < 2; edited++) {
            if (edited)
                apply_edits(chain, row);
            lsv_token token = -1;
            if (sample_as_needed(chain, row, edited, &token) != status || token != expected) {
                print_recipe(&plan);
                fail_with("round %d, %d tokens, edited %d: token %d, not %d; \"%s\"", round, n,
                          edited, token, expected, lsv_chain_error(chain));
            }
        }
        free(row);
        lsv_chain_free(chain);
    }
}

static void edits_on_the_device_change_no_bit(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(1000); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 1200);
        const recipe plan = random_bans(&r, n);
        lsv_chain *chain = chain_in_mid_run(&r, &plan, n);
        float *row = NEW_ARRAY(float, (size_t)n);
        float *expected = NEW_ARRAY(float, (size_t)n);
        random_row(&r, (row_shape)rng_below(&r, N_ROW_SHAPES), row, n);
        const lsv_status status = lsv_chain_probs(chain, row, expected);
        apply_edits(chain, row);
        const lsv_input input = {sizeof input, row, .edits_applied = 1};
        assert_status(lsv_chain_probs_ex(chain, &input, row), status);
        if (status == LSV_OK)
            assert_floats_equal(row, expected, (size_t)n);
        free(expected);
        free(row);
        lsv_chain_free(chain);
    }
}

static void edits_hold_bias_bans_penalties_and_dry(void **state) {
    (void)state;
    lsv_chain *chain =
        CHAIN(5, STAGE(LOGIT_BIAS, LISTING(0), .biases = {4}), STAGE(BAN, LISTING(3)),
              STAGE(PENALTIES, .repeat = 2, .presence = 0.5f, .window = 2),
              STAGE(DRY, .multiplier = 1, .base = 2, .allowed_length = 2, .window = -1),
              STAGE(TOP_K, .k = 2), STAGE(BAN, LISTING(4)));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1, 2, 0, 1)));
    float row[] = {-1, -1, -1, -1, -1};
    apply_edits(chain, row);
    assert_floats(row, 1, -2.5f, -2, ABSENT, -1);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_success_holds_whatever_was_omitted),
        cmocka_unit_test(a_shortlist_of_256_is_enough_for_real_rows),
        cmocka_unit_test(omitted_tokens_may_tie_or_be_raised),
        cmocka_unit_test(a_bound_alone_can_settle_a_stage_that_needs_sums),
        cmocka_unit_test(an_argmax_alone_gives_no_raw_logprob),
        cmocka_unit_test(a_curve_may_lift_omitted_tokens),
        cmocka_unit_test(a_half_precision_shortlist),
        cmocka_unit_test(chains_ask_for_little),
        cmocka_unit_test(what_a_chain_says_it_needs_is_enough),
        cmocka_unit_test(edits_on_the_device_change_no_bit),
        cmocka_unit_test(edits_hold_bias_bans_penalties_and_dry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
