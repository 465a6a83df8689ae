/* A chain equals its stage functions applied to the whole row, bit for bit, on every kernel set.
 * Every round has its own seed, so a failure's round number is enough to reproduce it. */
#include "support/model.h"

/* A model and one chain for each kernel set, all in the same state. */
typedef struct contest {
    model reference;
    lsv_chain *chains[4];
    size_t n_chains;
    float *probs;
    int round;
} contest;

static void contest_begin(contest *c, const recipe *plan, int32_t n, rng *r, int round) {
    const char *sets[4];
    c->n_chains = kernel_sets(sets);
    c->probs = NEW_ARRAY(float, (size_t)n);
    c->round = round;
    model_init(&c->reference, plan, n);
    assert_ok(lsv_workspace_set_kernels(c->reference.work, sets[(size_t)round % c->n_chains]));
    c->chains[0] = chain_of(n, plan->stages, plan->n_stages);
    model_begin(&c->reference, c->chains[0], r);
    for (size_t i = 0; i < c->n_chains; i++) {
        if (i > 0)
            assert_ok(lsv_chain_clone(c->chains[0], &c->chains[i]));
        assert_ok(lsv_chain_set_kernels(c->chains[i], sets[i]));
    }
}

static void contest_end(contest *c) {
    for (size_t i = 0; i < c->n_chains; i++)
        lsv_chain_free(c->chains[i]);
    model_free(&c->reference);
    free(c->probs);
}

static void require(const contest *c, const lsv_chain *chain, const char *what, double got,
                    double expected) {
    if (got == expected)
        return;
    print_recipe(c->reference.plan);
    fail_with("round %d, %d tokens, history of %d, %s chain, %s functions: %s is %.9g, not %.9g",
              c->round, c->reference.n_vocab, (int)history_length(chain), lsv_chain_kernels(chain),
              lsv_workspace_kernels(c->reference.work), what, got, expected);
}

/* Returns false once the stages leave nothing to draw. */
static bool contest_step(contest *c, const float *row, bool with_probs) {
    lsv_token expected = -1;
    const lsv_status status = model_next(&c->reference, row, &expected);
    if (status != LSV_OK)
        require(c, c->chains[0], "the functions' status", status, LSV_ERROR_EMPTY);
    for (size_t i = 0; i < c->n_chains; i++) {
        lsv_chain *chain = c->chains[i];
        if (with_probs)
            require(c, chain, "the status of probs", lsv_chain_probs(chain, row, c->probs), status);
        for (int32_t t = 0; with_probs && status == LSV_OK && t < c->reference.n_vocab; t++)
            require(c, chain, "a probability", c->probs[t], c->reference.probs[t]);
        lsv_token token = -1;
        require(c, chain, "the status", lsv_chain_next(chain, row, &token), status);
        require(c, chain, "the token", token, expected);
    }
    return status == LSV_OK;
}

static void run_steps(const recipe *plan, const float *row, int32_t n, rng *r, int round,
                      int n_steps) {
    contest c;
    contest_begin(&c, plan, n, r, round);
    for (int i = 0; i < n_steps && contest_step(&c, row, i == 1); i++)
        continue;
    contest_end(&c);
}

static void random_chains_on_every_shape_of_row(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(3000); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 70000);
        const recipe plan = random_recipe(&r, n, true);
        float *row = NEW_ARRAY(float, (size_t)n);
        contest c;
        contest_begin(&c, &plan, n, &r, round);
        /* Scratch left by one shape of row must not show in the next. */
        for (int i = 0; i < 4; i++) {
            if (i % 2 == 0)
                random_row(&r, (row_shape)rng_below(&r, N_ROW_SHAPES), row, n);
            contest_step(&c, row, i == 1 || i == 2);
        }
        contest_end(&c);
        free(row);
    }
}

static void each_stage_leads_on_each_shape_of_row(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(4 * N_STAGE_KINDS * N_ROW_SHAPES); round < rounds;
         round++) {
        rng r = {1000000000 + (uint64_t)round};
        const int32_t n = random_size(&r, 20000);
        recipe plan = {0};
        if (rng_chance(&r, 0.4))
            plan.stages[plan.n_stages++] = random_stage(&r, TEMPERATURE, n, true);
        plan.stages[plan.n_stages++] =
            random_stage(&r, (stage_kind)(round % N_STAGE_KINDS), n, true);
        float *row = NEW_ARRAY(float, (size_t)n);
        random_row(&r, (row_shape)(round / N_STAGE_KINDS % N_ROW_SHAPES), row, n);
        run_steps(&plan, row, n, &r, round, 3);
        free(row);
    }
}

static void bans_that_leave_little_or_nothing(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(1500); round < rounds; round++) {
        rng r = {6000000000 + (uint64_t)round};
        float row[5];
        const int32_t n = rng_between(&r, 2, COUNT(row));
        const recipe plan = random_bans(&r, n);
        random_row(&r, round % 2 ? ROW_FLAT : ROW_MOSTLY_ABSENT, row, n);
        run_steps(&plan, row, n, &r, round, 2);
    }
}

/* The parameter at which `winner` is just in or just out. */
static double edge_of(stage_kind kind, const float *row, int32_t n, lsv_token winner) {
    double *logprobs = plain_logprobs(row, n);
    double mass_above = 0;
    double greatest = ABSENT;
    for (int32_t t = 0; t < n; t++) {
        greatest = fmax(greatest, row[t]);
        if (row[t] > row[winner] || (row[t] == row[winner] && t < winner))
            mass_above += exp(logprobs[t]);
    }
    const double p = exp(logprobs[winner]);
    free(logprobs);
    if (kind == TOP_N_SIGMA)
        return (greatest - row[winner]) / fmax(plain_deviation(row, n), DBL_MIN);
    if (kind == MIN_P)
        return exp(row[winner] - greatest);
    return kind == TOP_P ? mass_above : p;
}

/* A shortcut's bounds are loosest where a threshold passes right through the token that would win,
 * and random parameters almost never land there. */
static void thresholds_that_pass_through_the_winner(void **state) {
    (void)state;
    static const stage_kind kinds[] = {TOP_P, TOP_P, MIN_P, TOP_N_SIGMA, EPSILON_CUTOFF, XTC};
    static const double nudges[] = {-1e-3, -1e-5, -1e-7, 0, 1e-7, 1e-5, 1e-3};
    for (int round = 0, rounds = test_rounds(400); round < rounds; round++) {
        rng r = {2000000000 + (uint64_t)round};
        const int32_t n = random_size(&r, 20000);
        float *row = NEW_ARRAY(float, (size_t)n);
        random_row(&r, (row_shape)rng_below(&r, N_ROW_SHAPES), row, n);
        const stage_kind kind = RNG_PICK(&r, kinds);
        recipe plan = {1, {random_stage(&r, TEMPERATURE, n, false)}};
        if (rng_chance(&r, 0.5))
            plan.stages[0].temperature = 1;

        contest c;
        lsv_token winner = -1;
        contest_begin(&c, &plan, n, &(rng){r.state}, round);
        assert_ok(model_next(&c.reference, row, &winner));
        const double edge = edge_of(kind, c.reference.logits, n, winner);
        contest_end(&c);

        for (size_t i = 0; i < COUNT(nudges); i++) {
            const float value = (float)fmin(edge * (1 + nudges[i]), kind == TOP_N_SIGMA ? 1e30 : 1);
            plan.stages[1] =
                kind == XTC ? STAGE(XTC, .p = 1, .threshold = value) : STAGE(kind, .p = value);
            plan.n_stages = 2;
            run_steps(&plan, row, n, &(rng){r.state}, round, 1);
        }
        free(row);
    }
}

/* As many edits as tokens, so that they cannot be kept as a short list. */
static void long_lists_of_edits(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(40); round < rounds; round++) {
        rng r = {3000000000 + (uint64_t)round};
        const int32_t n = random_size(&r, 20000);
        const size_t n_edits = (size_t)rng_between(&r, 1, 12000);
        lsv_token *tokens = NEW_ARRAY(lsv_token, n_edits);
        float *biases = NEW_ARRAY(float, n_edits);
        for (size_t i = 0; i < n_edits; i++) {
            tokens[i] = rng_below(&r, n);
            biases[i] = (float)(2 * rng_normal(&r));
        }
        const recipe plan = {
            3,
            {STAGE(PENALTIES, .repeat = 1.3f, .frequency = 0.1f, .window = -1),
             STAGE(DRY, .multiplier = 1, .base = 1.5f, .window = -1),
             random_stage(&r, (stage_kind)rng_between(&r, TOP_K, DRAW), n, false)}};
        lsv_chain *chain = chain_of(n, NULL, 0);
        assert_ok(lsv_chain_add_logit_bias(chain, tokens, biases, n_edits));
        add_stages(chain, plan.stages, plan.n_stages);
        assert_ok(lsv_chain_prompt(chain, tokens, n_edits));

        model m;
        model_init(&m, &plan, n);
        random_row(&r, ROW_REAL_LIKE, m.logits, n);
        const lsv_token token = sample_token(chain, m.logits);
        assert_ok(lsv_chain_probs(chain, m.logits, m.probs));
        step at = {tokens, n_edits, n_edits, .noise = lsv_noise(0, 0, n_edits)};
        assert_ok(lsv_logit_bias(m.work, m.logits, n, tokens, biases, n_edits));
        for (size_t i = 0; i < plan.n_stages; i++)
            assert_ok(stage_apply(m.work, &plan.stages[i], m.logits, n, &at));
        assert_ok(lsv_draw(m.work, m.logits, n, at.noise, &at.token));
        assert_int_equal(token, at.token);
        assert_ok(lsv_softmax(m.work, m.logits, n));
        assert_floats_equal(m.probs, m.logits, (size_t)n);

        model_free(&m);
        lsv_chain_free(chain);
        free(tokens);
        free(biases);
    }
}

/* Rounding errors grow with the row, and the bounds on them must keep up. */
static void the_largest_vocabulary(void **state) {
    (void)state;
    static const stage_kind kinds[] = {TOP_N_SIGMA, TOP_P, TOP_K, TYPICAL_P, MIROSTAT_V2};
    float *row = NEW_ARRAY(float, LSV_MAX_VOCAB);
    for (int round = 0, rounds = test_rounds(2); round < rounds; round++) {
        rng r = {5000000000 + (uint64_t)round};
        const int32_t n = LSV_MAX_VOCAB - round % 2;
        random_row(&r, (row_shape)(round / 2 % N_ROW_SHAPES), row, n);
        const recipe plan = {1, {random_stage(&r, kinds[(size_t)round % COUNT(kinds)], n, false)}};
        run_steps(&plan, row, n, &r, round, 1);
    }
    free(row);
}

static void run_on_real_row(const float *row, int32_t n, void *user) {
    int *round = user;
    for (int left = test_rounds(1); left > 0; left--, ++*round) {
        rng r = {4000000000 + (uint64_t)*round};
        const recipe plan = random_recipe(&r, n, false);
        run_steps(&plan, row, n, &r, *round, 2);
    }
}

static void random_chains_on_real_rows(void **state) {
    (void)state;
    int round = 0;
    for_each_shared_row(run_on_real_row, &round);
}

int main(void) {
    const char *sets[4];
    for (size_t i = 0, n = kernel_sets(sets); i < n; i++)
        print_message("comparing %s\n", sets[i]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chains_on_every_shape_of_row),
        cmocka_unit_test(each_stage_leads_on_each_shape_of_row),
        cmocka_unit_test(bans_that_leave_little_or_nothing),
        cmocka_unit_test(thresholds_that_pass_through_the_winner),
        cmocka_unit_test(long_lists_of_edits),
        cmocka_unit_test(the_largest_vocabulary),
        cmocka_unit_test(random_chains_on_real_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
