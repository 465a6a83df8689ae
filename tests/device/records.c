/* A record gives the whole row's answer or none, and on real rows it nearly always gives one. */
#include "common/device.h"
#include "support/model.h"

enum {
    N_TOP = 5
};

typedef struct described {
    lsv_logprobs values;
    lsv_token tokens[N_TOP];
    float logprobs[N_TOP];
} described;

static lsv_logprobs *wanted(described *d, bool is_wanted, int32_t n_top) {
    d->values = (lsv_logprobs){sizeof d->values, d->tokens, d->logprobs, .n_top = n_top};
    return is_wanted ? &d->values : NULL;
}

typedef struct outcome {
    lsv_status status;
    lsv_token token;
    described raw;
    described final;
    snapshot noted;
} outcome;

typedef struct request {
    bool raw;
    bool final;
    int32_t n_top;
} request;

static void answer(lsv_chain *chain, request asked, const float *row,
                   const lsv_device_record *record, outcome *out) {
    lsv_logprobs *raw = wanted(&out->raw, asked.raw, asked.n_top);
    lsv_logprobs *final = wanted(&out->final, asked.final, asked.n_top);
    const lsv_input whole = {sizeof whole, .logits = row};
    out->token = -1;
    out->status = record ? lsv_chain_sample_record(chain, record, &out->token, raw, final)
                         : lsv_chain_sample_ex(chain, &whole, &out->token, raw, final);
}

static void plan_for(lsv_chain *chain, request asked, mock_device *device) {
    described d;
    assert_ok(lsv_chain_plan(chain, &device->plan, wanted(&d, asked.raw, asked.n_top),
                             wanted(&d, asked.final, asked.n_top)));
}

/* A log-probability is a float, so it is rounded at its own size too. */
static bool is_near(float got, float expected) {
    return got == expected || fabs((double)got - expected) <=
                                  2 * LSV_DEVICE_TOLERANCE + 0x1p-22 * fabs((double)expected);
}

static bool agree(const described *got, const described *expected) {
    bool same = got->values.n_found == expected->values.n_found &&
                is_near(got->values.logprob, expected->values.logprob) &&
                is_near(got->values.entropy, expected->values.entropy);
    for (int32_t i = 0; same && i < got->values.n_found; i++)
        same = got->tokens[i] == expected->tokens[i] &&
               is_near(got->logprobs[i], expected->logprobs[i]);
    return same;
}

/* Names what is wrong with a record's answer, if anything. */
static const char *fault_in(lsv_chain *chain, const outcome *got, const outcome *truth) {
    if (got->status == LSV_ERROR_INEXACT)
        return NULL;
    if (got->status != truth->status)
        return "status";
    if (got->status != LSV_OK)
        return NULL;
    if (got->token != truth->token)
        return "token";
    if (!chain_matches(chain, truth->noted))
        return "noted probability";
    if (!agree(&got->raw, &truth->raw))
        return "raw log-probability";
    return agree(&got->final, &truth->final) ? NULL : "final log-probability";
}

/* To either end of the tolerance, or anywhere within it. */
static double error_of(rng *r) {
    const double share = rng_chance(r, 0.7) ? 2.0 * rng_below(r, 2) - 1 : 2 * rng_uniform(r) - 1;
    return 0.99 * LSV_DEVICE_TOLERANCE * share;
}

static void perturb(rng *r, mock_device *device) {
    lsv_device_record *record = &device->record;
    float *const in_nats[] = {&record->log_total, &record->entropy, &record->raw_log_total,
                              &record->raw_entropy, &record->omitted_score};
    for (size_t i = 0; i < COUNT(in_nats); i++)
        *in_nats[i] = (float)(*in_nats[i] + error_of(r));
    for (size_t i = 0; i < record->n_ahead; i++)
        device->log_ahead[i] = (float)(device->log_ahead[i] + error_of(r));
    record->sigma = (float)(record->sigma * (1 + error_of(r)));
}

/* A device may do more or less than it was asked. Short lists leave the most to the sums. */
static void depart_from_plan(rng *r, lsv_device_plan *plan, int32_t n) {
    const int32_t lengths[] = {1, 2, 5, 12, 40, 150};
    const int32_t length = RNG_PICK(r, lengths);
    plan->length = length < n ? length : n;
    plan->n_racers = rng_below(r, n - plan->length < 6 ? n - plan->length + 1 : 6);
    plan->sums |= rng_chance(r, 0.8) ? 15 : (uint32_t)rng_below(r, 16);
}

/* Mostly one cut, since only the first gets the device's sums. */
static recipe recipe_for(rng *r, int round, int32_t n) {
    const stage_kind cuts[] = {TOP_P,       TOP_P,     TOP_P, TYPICAL_P,      TOP_N_SIGMA,
                               TOP_A,       XTC,       MIN_P, EPSILON_CUTOFF, ETA_CUTOFF,
                               MIROSTAT_V2, TAIL_FREE, TOP_H};
    const stage_kind others[] = {SMOOTHING, SMOOTHING, END_BIAS, FORCE_AT, INFILL};
    if (round % 4 == 0)
        return round % 20 ? random_recipe(r, n, round % 8) : random_bans(r, n);
    recipe plan = {0};
    const stage_kind kinds[] = {
        LOGIT_BIAS,          MIN_TOKENS,          PENALTIES,         DRY,
        TEMPERATURE,         RNG_PICK(r, others), RNG_PICK(r, cuts), TEMPERATURE,
        RNG_PICK(r, others), RNG_PICK(r, cuts)};
    const double chances[] = {0.2, 0.2, 0.4, 0.2, 0.4, 0.15, 0.9, 0.4, 0.15, 0.2};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (rng_chance(r, chances[i]) && plan.n_stages < MOST_STAGES &&
            (plan.n_stages == 0 || plan.stages[plan.n_stages - 1].kind < DRAW))
            plan.stages[plan.n_stages++] = random_stage(r, kinds[i], n, false);
    return plan;
}

/* Returns how many of its records were answered. */
static int try_records(rng *r, int round, const recipe *plan, lsv_chain *chain, const float *row) {
    const int32_t n = lsv_chain_n_vocab(chain);
    const request asked = {rng_chance(r, 0.3), rng_chance(r, 0.2), rng_below(r, N_TOP + 1)};
    outcome truth;
    answer(chain, asked, row, NULL, &truth);
    truth.noted = snapshot_of(chain);
    mock_device device;
    assert_true(
        mock_device_init(&device, n, rng_chance(r, 0.3) ? (size_t)rng_between(r, 1, 60) : 0));
    plan_for(chain, asked, &device);
    int n_proved = 0;
    /* A batch follows even a plan that asks for the row. */
    for (int attempt = device.plan.length == 0; attempt < 4; attempt++) {
        if (attempt > 0)
            depart_from_plan(r, &device.plan, n);
        mock_device_follow(&device, row);
        perturb(r, &device);
        outcome got;
        answer(chain, asked, NULL, &device.record, &got);
        n_proved += attempt > 0 && got.status == LSV_OK && device.plan.length < n / 4;
        const char *fault = fault_in(chain, &got, &truth);
        if (fault) {
            print_recipe(plan);
            fail_with("round %d, attempt %d, %d of %d tokens: wrong %s; \"%s\"", round, attempt,
                      device.plan.length, n, fault, lsv_chain_error(chain));
        }
    }
    mock_device_free(&device);
    free(truth.noted.bytes);
    return n_proved;
}

static void sums_within_their_tolerance_never_change_a_token(void **state) {
    (void)state;
    const int rounds = test_rounds(4000);
    int n_proved = 0;
    for (int round = 0; round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = round % 20 ? random_size(&r, 1200) : rng_between(&r, 2, 5);
        const recipe plan = recipe_for(&r, round, n);
        lsv_chain *chain = chain_of(n, plan.stages, plan.n_stages);
        model_begin(&(model){.n_vocab = n}, chain, &r);
        float *row = NEW_ARRAY(float, (size_t)n);
        random_row(&r, round % 3 ? (row_shape)rng_below(&r, N_ROW_SHAPES) : ROW_REAL_LIKE, row, n);
        n_proved += try_records(&r, round, &plan, chain, row);
        free(row);
        lsv_chain_free(chain);
    }
    assert_true(n_proved >= rounds / 4);
}

/* A device scores the omitted tokens without the curve, which may then raise them. */
static void a_gentle_curve_voids_the_omitted_score(void **state) {
    (void)state;
    float row[300];
    for (int round = 0, rounds = test_rounds(300); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const recipe plan = RECIPE({SMOOTHING, .factor = (float)rng_uniform(&r) / 4, .curve = 1});
        lsv_chain *chain = chain_of(COUNT(row), plan.stages, plan.n_stages);
        assert_ok(lsv_chain_seed(chain, (uint64_t)round, 0));
        random_row(&r, ROW_REAL_LIKE, row, COUNT(row));
        try_records(&r, round, &plan, chain, row);
        lsv_chain_free(chain);
    }
}

/* ---- At the very edge of a cut, which random settings almost never meet ---- */

/* The setting at which the stage only just keeps the token, and then moved by a little. */
static stage cut_at(rng *r, const float *row, int32_t n, lsv_token token) {
    const double *logprobs = plain_logprobs(row, n);
    double ahead = 0;
    float max = row[0];
    for (lsv_token t = 0; t < n; t++) {
        ahead += row[t] > row[token] || (row[t] == row[token] && t < token) ? exp(logprobs[t]) : 0;
        max = fmaxf(max, row[t]);
    }
    const double nudge = 1 + LSV_DEVICE_TOLERANCE * (2 * rng_uniform(r) - 1) * rng_below(r, 5);
    const stage cuts[] = {
        STAGE(TOP_P, .p = (float)fmin(ahead * nudge, 1)),
        STAGE(EPSILON_CUTOFF, .p = (float)fmin(exp(logprobs[token]) * nudge, 1)),
        STAGE(TOP_N_SIGMA, .sigmas = (float)((max - row[token]) / plain_deviation(row, n) * nudge)),
    };
    free((void *)logprobs);
    return RNG_PICK(r, cuts);
}

static void a_winner_on_the_edge_is_never_misjudged(void **state) {
    (void)state;
    const int rounds = test_rounds(1500);
    int n_proved = 0;
    for (int round = 0; round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = rng_between(&r, 200, 600);
        float *row = NEW_ARRAY(float, (size_t)n);
        random_row(&r, RNG_PICK(&r, ((row_shape[]){ROW_FLAT, ROW_BF16, ROW_REAL_LIKE})), row, n);
        lsv_chain *chain = chain_of(n, NULL, 0);
        assert_ok(lsv_chain_seed(chain, (uint64_t)round, 0));
        const recipe plan = {1, {cut_at(&r, row, n, sample_token(chain, row))}};
        add_stages(chain, plan.stages, 1);
        n_proved += try_records(&r, round, &plan, chain, row);
        free(row);
        lsv_chain_free(chain);
    }
    assert_true(n_proved >= rounds / 4);
}

/* The logit at which token 0 only just wins. */
static float least_winning_logit(lsv_chain *chain, float *row) {
    float low = -40, high = 40;
    for (int i = 0; i < 40; i++) {
        row[0] = (low + high) / 2;
        *(sample_token(chain, row) == 0 ? &high : &low) = row[0];
    }
    return high;
}

/* The record drops its one racer, so token 0's rival is only the bound on the scores. */
static void a_close_race_is_never_misjudged(void **state) {
    (void)state;
    enum {
        N = 500
    };
    mock_device device;
    assert_true(mock_device_init(&device, N, 0));
    const int rounds = test_rounds(400);
    int n_proved = 0;
    for (int round = 0; round < rounds; round++) {
        rng r = {(uint64_t)round};
        float row[N];
        random_row(&r, ROW_FLAT, row, N);
        lsv_chain *chain = CHAIN(N, STAGE(TEMPERATURE, .temperature = 0.7f));
        assert_ok(lsv_chain_seed(chain, (uint64_t)round, 0));
        const double lead = error_of(&r) * rng_uniform(&r) * (round % 2 ? 1 : 20);
        row[0] = least_winning_logit(chain, row) + (float)lead;
        plan_for(chain, (request){0}, &device);
        device.plan.length = 2;
        device.plan.n_racers = 1;
        mock_device_follow(&device, row);
        device.record.n_ids = 2;
        device.record.omitted_score = device.ranked[0].key;
        perturb(&r, &device);
        lsv_token token = -1;
        const lsv_status status =
            lsv_chain_sample_record(chain, &device.record, &token, NULL, NULL);
        assert_true(status == LSV_ERROR_INEXACT || token == sample_token(chain, row));
        n_proved += status == LSV_OK;
        lsv_chain_free(chain);
    }
    mock_device_free(&device);
    assert_true(n_proved >= rounds / 8);
}

/* ---- Single cases ---- */

enum {
    N_FEW = 1000
};

/* Two tokens tie at the top, and the others fall away evenly. */
static const float *ramp(float top, float fall) {
    static float row[N_FEW];
    for (int32_t t = 0; t < N_FEW; t++)
        row[t] = top - fall * (float)(t < 2 ? 0 : t);
    return row;
}

static mock_device record_for(lsv_chain *chain, request asked, const float *row) {
    mock_device device;
    assert_true(mock_device_init(&device, N_FEW, 0));
    plan_for(chain, asked, &device);
    device.plan.length = 256;
    device.plan.sums |= LSV_SUM_TOTAL | LSV_SUM_ENTROPY | LSV_SUM_SIGMA;
    mock_device_follow(&device, row);
    return device;
}

/* Frees the chain and the device. */
static lsv_status status_of(lsv_chain *chain, request asked, const float *row, mock_device device) {
    outcome truth;
    outcome got;
    answer(chain, asked, row, NULL, &truth);
    assert_ok(truth.status);
    truth.noted = snapshot_of(chain);
    answer(chain, asked, NULL, &device.record, &got);
    assert_null(fault_in(chain, &got, &truth));
    free(truth.noted.bytes);
    mock_device_free(&device);
    lsv_chain_free(chain);
    return got.status;
}

/* At 1e-6 the total is 2.5e7 + ln 2, and a float has no room for the ln 2. */
static void a_low_temperature_keeps_the_tolerance(void **state) {
    (void)state;
    const request final = {.final = true, .n_top = N_TOP};
    const float *row = ramp(25, 0.01f);
    const float temperatures[] = {0.1f, 0.01f, 1e-3f, 1e-6f};
    for (size_t i = 0; i < COUNT(temperatures); i++) {
        lsv_chain *chain = CHAIN(N_FEW, STAGE(TEMPERATURE, .temperature = temperatures[i]));
        assert_ok(status_of(chain, final, row, record_for(chain, final, row)));
    }
}

static void the_rounding_of_large_logits_is_no_contradiction(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(N_FEW, STAGE(TEMPERATURE, .temperature = 0.01f), STAGE(GREEDY));
    float row[N_FEW] = {[7] = 30};
    mock_device device = record_for(chain, (request){0}, row);
    device.record.entropy = nextafterf(3000, 0) - 3000; /* as the total less the mean of y */
    assert_ok(status_of(chain, (request){0}, row, device));
}

static void a_sigma_that_underflowed_proves_no_cut(void **state) {
    (void)state;
    const float *row = ramp(0, 1e-3f);
    lsv_chain *chain =
        CHAIN(N_FEW, STAGE(TEMPERATURE, .temperature = 1e25f), STAGE(TOP_N_SIGMA, .sigmas = 2));
    mock_device device = record_for(chain, (request){0}, row);
    device.record.sigma = 0;
    assert_status(status_of(chain, (request){0}, row, device), LSV_ERROR_INEXACT);
}

/* The engine's own mask leaves only the end, so min_tokens yields. */
static void sums_over_no_token_may_be_nan(void **state) {
    (void)state;
    float row[N_FEW];
    for (int32_t t = 0; t < N_FEW; t++)
        row[t] = t == 2 ? 1 : ABSENT;
    lsv_chain *chain = CHAIN(N_FEW, STAGE(MIN_TOKENS, .minimum = 9, LISTING(2)));
    mock_device device = record_for(chain, (request){0}, row);
    device.record.log_total = device.record.entropy = device.record.sigma = NAN;
    assert_status(status_of(chain, (request){0}, row, device), LSV_ERROR_INEXACT);
}

/* The second scale, which the plan cannot hold, lifts the last token to the top. */
static void a_plan_without_all_its_edits_proves_nothing(void **state) {
    (void)state;
    const float *row = ramp(20, 0.01f);
    lsv_chain *chain = CHAIN(N_FEW, STAGE(PENALTIES, .repeat = 1.1f, .window = 8),
                             STAGE(PENALTIES, .repeat = 0.25f, .window = 8), STAGE(GREEDY));
    assert_ok(lsv_chain_accept(chain, N_FEW - 1));
    assert_int_equal(sample_token(chain, row), N_FEW - 1);
    assert_status(status_of(chain, (request){0}, row, record_for(chain, (request){0}, row)),
                  LSV_ERROR_INEXACT);
}

static void min_keep_proves_the_tokens_past_the_nucleus(void **state) {
    (void)state;
    const request final = {.final = true, .n_top = N_TOP};
    const float *row = ramp(0, 0.1f);
    lsv_chain *chain = CHAIN(N_FEW, STAGE(TOP_P, .p = 0.01f, .min_keep = 4));
    assert_ok(status_of(chain, final, row, record_for(chain, final, row)));
}

/* The nucleus goes on past the list, and the token that wins the race is far too light to be in
 * it. The record has no log_ahead. */
static void the_total_puts_a_deep_winner_outside_the_nucleus(void **state) {
    (void)state;
    const request token_only = {0};
    int n_proved = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        float row[N_FEW];
        for (int32_t t = 0; t < N_FEW; t++)
            row[t] = t == 0 ? 0 : t < 400 ? -6.5f : -8.5f;
        lsv_chain *chain = chain_of(N_FEW, NULL, 0);
        lsv_token winner = 0;
        for (uint64_t stream = 0; winner < 400; stream++) {
            assert_ok(lsv_chain_seed(chain, seed, stream));
            winner = sample_token(chain, row);
        }
        add_stages(chain, STAGES_N(STAGE(TOP_P, .p = 0.85f)));
        mock_device device = record_for(chain, token_only, row);
        device.record.sums = LSV_SUM_TOTAL;
        n_proved += status_of(chain, token_only, row, device) == LSV_OK;
    }
    assert_in_range(n_proved, 15, 40);
}

/* ---- Real rows ---- */

/* Frees the chains, and returns how many had no answer. */
static int count_unproved(lsv_chain *const *chains, size_t n_chains, const float *row, int32_t n) {
    int n_unproved = 0;
    const request asked = {.raw = true, .n_top = N_TOP};
    mock_device device;
    assert_true(mock_device_init(&device, n, 0));
    for (size_t i = 0; i < n_chains; i++) {
        next_token(chains[i], row);
        outcome truth;
        outcome got;
        answer(chains[i], asked, row, NULL, &truth);
        truth.noted = snapshot_of(chains[i]);
        plan_for(chains[i], asked, &device);
        mock_device_follow(&device, row);
        assert_in_range(mock_device_bytes_down(&device, sizeof(float)), 1, 4096);
        answer(chains[i], asked, NULL, &device.record, &got);
        assert_null(fault_in(chains[i], &got, &truth));
        n_unproved += got.status != LSV_OK;
        free(truth.noted.bytes);
        lsv_chain_free(chains[i]);
    }
    mock_device_free(&device);
    return n_unproved;
}

static void prove_usual_settings(const float *row, int32_t n, void *user) {
    int *n_unproved = user;
    const stage warm = STAGE(TEMPERATURE, .temperature = 0.8f);
    lsv_chain *chains[] = {
        CHAIN(n, USUAL_PENALTIES), CHAIN(n, warm, STAGE(TOP_P, .p = 0.95f)),
        CHAIN(n, STAGE(TOP_N_SIGMA, .sigmas = 1), warm),
        CHAIN(n, STAGE(MIN_P, .p = 0.05f), STAGE(XTC, .p = 1, .threshold = 0.1f)),
        CHAIN(n, USUAL_PENALTIES, DEFAULT_STAGES)};
    *n_unproved += count_unproved(chains, sizeof chains / sizeof(lsv_chain *), row, n);
    assert_in_range(*n_unproved, 0, 1);
}

static void four_kilobytes_prove_the_usual_settings_on_real_rows(void **state) {
    (void)state;
    for_each_shared_row(prove_usual_settings, &(int){0});
}

static void prove_counts_and_curves(const float *row, int32_t n, void *user) {
    int *n_unproved = user;
    const stage smooth = STAGE(SMOOTHING, .factor = 0.25f, .curve = 1);
    lsv_chain *chains[] = {CHAIN(n, STAGE(TAIL_FREE, .p = 0.95f)),
                           CHAIN(n, STAGE(TOP_H, .p = 0.4f)), CHAIN(n, smooth),
                           CHAIN(n, smooth, STAGE(MIN_P, .p = 0.05f)),
                           CHAIN(n, STAGE(TOP_K, .k = 40), STAGE(INFILL, LISTING(1)))};
    for (size_t i = 0; i < sizeof chains / sizeof(lsv_chain *); i++) {
        n_unproved[i] += count_unproved(&chains[i], 1, row, n);
        assert_in_range(n_unproved[i], 0, 4);
    }
}

static void they_mostly_prove_counts_and_curves_too(void **state) {
    (void)state;
    for_each_shared_row(prove_counts_and_curves, (int[5]){0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_within_their_tolerance_never_change_a_token),
        cmocka_unit_test(a_gentle_curve_voids_the_omitted_score),
        cmocka_unit_test(a_winner_on_the_edge_is_never_misjudged),
        cmocka_unit_test(a_close_race_is_never_misjudged),
        cmocka_unit_test(a_low_temperature_keeps_the_tolerance),
        cmocka_unit_test(the_rounding_of_large_logits_is_no_contradiction),
        cmocka_unit_test(a_sigma_that_underflowed_proves_no_cut),
        cmocka_unit_test(sums_over_no_token_may_be_nan),
        cmocka_unit_test(a_plan_without_all_its_edits_proves_nothing),
        cmocka_unit_test(min_keep_proves_the_tokens_past_the_nucleus),
        cmocka_unit_test(the_total_puts_a_deep_winner_outside_the_nucleus),
        cmocka_unit_test(four_kilobytes_prove_the_usual_settings_on_real_rows),
        cmocka_unit_test(they_mostly_prove_counts_and_curves_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
