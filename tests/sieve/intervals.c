/* Every interval holds the exact sum, at every tier, on every kernel set. */
#include "presented.h"

#include "candidates/estimate.h"
#include "candidates/row_sums.h"
#include "candidates/workspace.h"

typedef struct trial {
    rng r;
    int round;
    presented given; /* its row follows every change */
    lsv_workspace *work;
    lsv_row row;
    lsv_rough_spread spread;
    lsv_counts *counts;
    unsigned tiers; /* that have been seen */
} trial;

static void require_within(const trial *t, const char *what, double exact, lsv_interval found) {
    if (!(found.low <= exact && exact <= found.high))
        fail_with("round %d: %s is %.17g, outside %.17g to %.17g", t->round, what, exact, found.low,
                  found.high);
}

static float lower_by_count(const void *self, int32_t count, float z) {
    (void)self;
    return z == ABSENT ? z : lsv_saturate((double)z - count);
}

static void edit_some(trial *t) {
    float *row = t->given.row;
    for (int32_t left = rng_below(&t->r, 8); left > 0; left--) {
        const lsv_token token = random_token(&t->r, t->row.source.n);
        if (row[token] == ABSENT || row[token] == t->row.max)
            continue;
        const float edited =
            rng_chance(&t->r, 0.3) ? ABSENT : lsv_saturate(row[token] + 4 * rng_normal(&t->r));
        lsv_rough_spread_replace(&t->spread, row[token], edited);
        *lsv_row_edit(&t->row, token) = row[token] = edited;
    }
    lsv_row_refresh(&t->row);
}

static void lower_some(trial *t) {
    const int32_t n = t->row.source.n;
    lsv_token history[300];
    for (size_t i = 0; i < COUNT(history); i++)
        history[i] = (lsv_token)(pow(n, rng_uniform(&t->r)) - 1);
    t->counts = new_array(lsv_counts_size(n, COUNT(history)), 1);
    lsv_counts_clear(t->counts, n);
    lsv_counts_move(t->counts, history, 0, COUNT(history), NULL);
    lsv_row_lower(&t->row, (lsv_lowering){t->counts, lower_by_count, NULL});
    int32_t *counts = NEW_ARRAY(int32_t, (size_t)n);
    for (size_t i = 0; i < COUNT(history); i++)
        counts[history[i]]++;
    for (int32_t token = 0; token < n; token++)
        t->given.row[token] = lower_by_count(NULL, counts[token], t->given.row[token]);
    free(counts);
    t->spread.is_known = false;
}

static void make_row(trial *t, const char *kernels) {
    const int32_t n = rng_chance(&t->r, 0.5) ? 10000 : random_size(&t->r, 70000);
    t->given = present(&t->r, n);
    assert_ok(lsv_workspace_new(n, &t->work));
    assert_ok(lsv_workspace_set_kernels(t->work, kernels));
    lsv_scan scan;
    assert_ok(lsv_row_read(&t->row, t->work->kernels, &t->work->row, t->given.source, &scan, NULL));
    t->spread = lsv_rough_spread_of(scan, &t->given.source);
    edit_some(t);
    t->counts = NULL;
    if (rng_chance(&t->r, 0.3))
        lower_some(t);
    edit_some(t);
    const float divisor = (float)exp(rng_normal(&t->r));
    if (rng_chance(&t->r, 0.4) && fabsf(t->row.max) < 1e30f) {
        lsv_row_divide(&t->row, divisor);
        lsv_rough_spread_divide(&t->spread, divisor);
        lsv_kernels_scalar.divide(t->given.row, n, 0.0f, divisor, t->given.row);
    }
}

/* From the plain row, by the scalar kernels. */
static lsv_summary exact_summary(const trial *t) {
    const lsv_kernels *scalar = &lsv_kernels_scalar;
    const float *z = t->given.row;
    const int32_t n = t->row.source.n;
    const float max = scalar->max(z, n);
    const int32_t count = scalar->tally(z, NULL, n, LSV_LOWEST).count;
    assert_true(t->row.max == max);
    assert_int_equal(lsv_row_count_present(&t->row), count);
    lsv_lanes lanes = {{0}, {0}};
    scalar->spread(z, n, max, &lanes);
    return (lsv_summary){0, max, scalar->weigh(z, n, max, true, NULL), lsv_sigma_of(&lanes, count)};
}

/* Its ends are logits of the row, so that tokens sit right on them. */
static void check_band(trial *t, lsv_estimate *estimate) {
    const float *z = t->given.row;
    const int32_t n = t->row.source.n;
    const lsv_token first = random_token(&t->r, n);
    const lsv_band band = {fmaxf(z[first], LSV_LOWEST),
                           rng_chance(&t->r, 0.5) ? FLT_MAX : z[random_token(&t->r, n)]};
    uint64_t mass = 0;
    uint64_t ties = 0;
    for (int32_t token = 0; token < n; token++) {
        const uint64_t own = lsv_mass_of(lsv_weight(z[token] - t->row.max));
        mass += z[token] >= band.low && z[token] <= band.high ? own : 0;
        ties += z[token] == band.low && token >= first ? own : 0;
    }
    require_within(t, "a band's mass", (double)mass, lsv_estimate_band(estimate, band));
    assert_true(lsv_estimate_ties(estimate, band.low, first) == ties);
}

static void check_weights(trial *t, const lsv_summary *exact) {
    lsv_estimate estimate = lsv_estimate_weights(&t->row);
    const lsv_weight_sums *low = &estimate.low.sums;
    const lsv_weight_sums *high = &estimate.high.sums;
    do {
        if (rng_chance(&t->r, 0.3))
            check_band(t, &estimate);
        require_within(t, "the mass", (double)exact->sums.mass,
                       (lsv_interval){(double)low->mass, (double)high->mass});
        require_within(t, "the moment", (double)exact->sums.moment,
                       (lsv_interval){(double)low->moment, (double)high->moment});
        require_within(t, "the mean", lsv_mean_offset(exact), lsv_estimate_mean_offset(&estimate));
        require_within(t, "the entropy", lsv_entropy(exact), lsv_estimate_entropy(&estimate));
        t->tiers |= 1U << estimate.tier;
    } while (lsv_estimate_tighten(&estimate));
    assert_true((double)high->mass < 1.001 * (double)low->mass);
}

static void every_interval_holds_the_exact_sum(void **state) {
    (void)state;
    const char *sets[4];
    const size_t n_sets = kernel_sets(sets);
    trial t = {0};
    for (const int rounds = test_rounds(900); t.round < rounds; t.round++) {
        t.r = (rng){(uint64_t)t.round};
        make_row(&t, sets[(size_t)t.round % n_sets]);
        const lsv_summary exact = exact_summary(&t);
        check_weights(&t, &exact);
        lsv_estimate sigma;
        if (lsv_estimate_sigma(&t.row, &t.spread, &sigma)) {
            require_within(&t, "sigma", exact.sigma,
                           (lsv_interval){sigma.low.sigma, sigma.high.sigma});
            t.tiers |= 1U << sigma.tier;
        }
        lsv_workspace_free(t.work);
        presented_free(&t.given);
        free(t.counts);
    }
    assert_int_equal(t.tiers, (1U << LSV_N_TIERS) - 1);
}

/* Errors of one sign cannot cancel when all the tokens of a call are equal. */
static void check_margin(const lsv_kernels *kernels, bool is_fine, double error) {
    const lsv_weighing job = {{-(float)LSV_ROUGH_DEPTH, 0.0f}, 0.0f, 1.0f, is_fine};
    float z[LSV_BLOCK];
    const float *blocks[LSV_ROUGH_BLOCKS];
    for (int i = 0; i < LSV_ROUGH_BLOCKS; i++)
        blocks[i] = z;
    for (int depth = 0; depth <= 3600; depth++) {
        for (int i = 0; i < LSV_BLOCK; i++)
            z[i] = (float)depth / -100;
        const double mass = LSV_ROUGH_BLOCKS * LSV_BLOCK * exp((double)z[0]);
        const lsv_rough_sums sums = kernels->estimate(blocks, LSV_ROUGH_BLOCKS, &job);
        assert_near(sums.mass, mass, sums.mass * error);
        assert_near(sums.moment, mass * -z[0], sums.moment * error);
    }
}

static void rough_weights_stay_within_their_margins(void **state) {
    (void)state;
    const char *sets[4];
    for (size_t set = 0, n_sets = kernel_sets(sets); set < n_sets; set++) {
        const lsv_kernels *kernels;
        assert_ok(lsv_kernels_by_name(sets[set], &kernels, NULL));
        check_margin(kernels, false, 0.99 * LSV_CRUDE_ERROR);
        check_margin(kernels, true, 0.8 * LSV_FINE_ERROR);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_interval_holds_the_exact_sum),
        cmocka_unit_test(rough_weights_stay_within_their_margins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
