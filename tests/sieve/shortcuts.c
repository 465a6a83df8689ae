/* Every shortcut against the whole row, at the edge of its decision. Each round bisects a parameter
 * down to the two floats between which the whole row's token changes, and then tries the chain at
 * distances from there that need each tier in turn. */
#include "presented.h"

#include "candidates/estimate.h"
#include "candidates/workspace.h"

#define PATH(name) (1U << LSV_PATH_##name)
#define TIER(name) (1U << (LSV_PATH_TIER + LSV_TIER_##name))
#define WEIGHED_TIERS (TIER(PEAK) | TIER(HEAD) | TIER(BODY) | TIER(CRUDE))
#define RACED (PATH(DREW_FIRST) | PATH(DRAW_UNPROVED))
#define CUT (RACED | PATH(RACED_AGAIN) | PATH(EXACT_SUMS))
#define FLOOR (PATH(ESTIMATED_FLOOR) | PATH(EXACT_SUMS) | WEIGHED_TIERS)

typedef struct subject {
    const char *name;
    recipe plan;
    size_t varied; /* the stage whose first number is bisected, or XTC's threshold */
    float least;
    float most;
    unsigned paths; /* that must all be taken */
} subject;

/* clang-format off */
#define WARM {TEMPERATURE, .temperature = 1.3f}
#define LOOSE_MIN_P {MIN_P, .p = 0.02f}
/* clang-format on */

static const subject subjects[] = {
    {"top-p", RECIPE({.kind = TOP_P}, WARM), 0, 0.05f, 0.999f,
     CUT | WEIGHED_TIERS | TIER(FINE) | TIER(COUNT)},
    {"top-p, min-p", RECIPE({.kind = TOP_P}, LOOSE_MIN_P), 0, 0.05f, 0.999f, CUT},
    {"default, by p", RECIPE({TOP_K, .k = 40}, {.kind = TOP_P}, LOOSE_MIN_P, WARM), 1, 0.05f,
     0.999f, RACED | TIER(COUNT)},
    {"top-k, top-p", RECIPE({TOP_K, .k = 3}, {.kind = TOP_P}), 1, 0.05f, 0.999f,
     PATH(GATHERED_AGAIN) | PATH(MASKED_LATE)},
    {"default, by min-p", RECIPE({TOP_K, .k = 6}, {TOP_P, .p = 0.95f}, {.kind = MIN_P}, WARM), 2,
     1e-3f, 0.9f, RACED},
    {"top-k, min-p", RECIPE({TOP_K_WITH_TIES, .k = 5}, {.kind = MIN_P}), 1, 1e-3f, 0.9f, RACED},
    {"top-k, epsilon", RECIPE({TOP_K, .k = 30}, {.kind = EPSILON_CUTOFF}, LOOSE_MIN_P), 1, 1e-3f,
     0.5f, RACED},
    {"typical-p", RECIPE({.kind = TYPICAL_P}, WARM), 0, 0.05f, 0.999f,
     CUT | TIER(BODY) | TIER(FINE)},
    {"typical-p with ties", RECIPE({.kind = TYPICAL_P_WITH_TIES}), 0, 0.05f, 0.999f, CUT},
    {"top-a", RECIPE({.kind = TOP_A}, WARM), 0, 1e-4f, 1, CUT | WEIGHED_TIERS | TIER(FINE)},
    {"epsilon", RECIPE({.kind = EPSILON_CUTOFF}, WARM), 0, 1e-6f, 0.5f,
     CUT | WEIGHED_TIERS | TIER(FINE)},
    {"eta", RECIPE({.kind = ETA_CUTOFF}, WARM), 0, 1e-7f, 0.9f, CUT | WEIGHED_TIERS | TIER(FINE)},
    {"eta, top-k", RECIPE({.kind = ETA_CUTOFF}, {TOP_K, .k = 500}), 0, 1e-7f, 0.9f, FLOOR},
    {"sigma", RECIPE({.kind = TOP_N_SIGMA}, WARM), 0, 0.05f, 6,
     PATH(ESTIMATED_FLOOR) | PATH(EXACT_SUMS) | TIER(SCAN)},
    {"xtc", RECIPE({XTC, .p = 1}), 0, 1e-3f, 0.5f, FLOOR | PATH(BANNED_IN_ROW)},
    {"xtc, top-p", RECIPE({XTC, .p = 1}, {TOP_P, .p = 0.9f}), 0, 1e-3f, 0.5f,
     PATH(BANNED_IN_ROW) | PATH(DREW_FIRST)},
    {"dynamic temperature", RECIPE({DYNAMIC_TEMPERATURE, .range = 0.4f, .exponent = 1}), 0, 0.3f, 3,
     RACED | TIER(BODY) | TIER(CRUDE) | TIER(FINE)},
    {"tail-free", RECIPE({.kind = TAIL_FREE}, WARM), 0, 0.3f, 0.99999f, RACED},
    {"tail-free, top-p", RECIPE({.kind = TAIL_FREE}, {TOP_P, .p = 0.99f}), 0, 0.3f, 0.99999f,
     PATH(KEPT_GREATEST)},
    {"top-H", RECIPE({.kind = TOP_H}, WARM), 0, 0.05f, 1, RACED},
    {"top-H, top-p", RECIPE({.kind = TOP_H}, {TOP_P, .p = 0.99f}), 0, 0.05f, 1,
     PATH(KEPT_GREATEST)},
    {"smoothing", RECIPE({SMOOTHING, .curve = 1}, WARM, {TOP_P, .p = 0.99f}), 0, 0.01f, 3,
     PATH(UNDER_CURVE)},
    {"smoothing, min-p",
     RECIPE({SMOOTHING, .factor = 0.2f, .curve = 4}, WARM, {.kind = MIN_P},
            {XTC, .p = 1, .threshold = 0.05f}),
     2, 1e-4f, 0.9f, PATH(UNDER_CURVE)},
    {"mirostat", RECIPE({MIROSTAT_V2, .eta = 0.1f}), 0, 0.5f, 14, FLOOR | PATH(SELECTED_ABOVE)},
};

typedef struct trial {
    const subject *chosen;
    int round;
    recipe plan;
    float *parameter; /* within the plan */
    presented given;
    lsv_token history[200];
    lsv_workspace *work;
    float *staged;
    unsigned paths;
} trial;

/* -1 if nothing is left. */
static lsv_token token_of_whole_row(trial *t, float parameter) {
    const int32_t n = t->given.source.n;
    const size_t length = COUNT(t->history);
    step at = {t->history, length, length, lsv_noise((uint64_t)t->round, 0, length), .token = -1};
    *t->parameter = parameter;
    memcpy(t->staged, t->given.row, (size_t)n * sizeof *t->staged);
    for (size_t i = 0; at.token < 0; i++) {
        const stage *s = i < t->plan.n_stages ? &t->plan.stages[i] : &STAGE(DRAW);
        step_start(&at, s);
        if (stage_apply(t->work, s, t->staged, n, &at) != LSV_OK)
            return -1;
    }
    return at.token;
}

static void compare_at(trial *t, float parameter, const char *kernels) {
    const lsv_token expected = token_of_whole_row(t, parameter);
    const lsv_logits *source = &t->given.source;
    lsv_chain *chain = chain_of(source->n, t->plan.stages, t->plan.n_stages);
    assert_ok(lsv_chain_set_kernels(chain, kernels));
    assert_ok(lsv_chain_seed(chain, (uint64_t)t->round, 0));
    assert_ok(lsv_chain_prompt(chain, t->history, COUNT(t->history)));
    const lsv_input input = {sizeof input, source->logits, source->mask, LSV_MASK_WORDS(source->n),
                             .type = source->type};
    lsv_token token = -1;
    (void)lsv_chain_sample_ex(chain, &input, &token, NULL, NULL);
    if (token != expected) {
        print_recipe(&t->plan);
        fail_with("%s, round %d, %s: the token is %d, not %d", t->chosen->name, t->round, kernels,
                  token, expected);
    }
    t->paths |= ((const lsv_workspace *)chain)->paths; /* a chain starts with its workspace */
    lsv_chain_free(chain);
}

/* The subject, perhaps after edits, a lowering and a division. */
static void make_plan(trial *t, rng *r, int32_t n) {
    recipe *plan = &t->plan;
    plan->n_stages = 0;
    if (rng_chance(r, 0.2))
        plan->stages[plan->n_stages++] = random_stage(r, LOGIT_BIAS, n, false);
    if (rng_chance(r, 0.4))
        plan->stages[plan->n_stages++] =
            STAGE(PENALTIES, .repeat = 1.1f, .frequency = 0.2f, .presence = 3, .window = -1);
    if (rng_chance(r, 0.2))
        plan->stages[plan->n_stages++] = random_stage(r, BAN, n, false);
    if (rng_chance(r, 0.25))
        plan->stages[plan->n_stages++] = random_stage(r, TEMPERATURE, n, false);
    stage *varied = &plan->stages[plan->n_stages + t->chosen->varied];
    for (size_t i = 0; i < t->chosen->plan.n_stages; i++)
        plan->stages[plan->n_stages++] = t->chosen->plan.stages[i];
    t->parameter = varied->kind == XTC ? &varied->threshold : &varied->p;
    if (varied->k == 0 && rng_chance(r, 0.15))
        varied->min_keep = rng_between(r, 2, 9);
    for (size_t i = 0; i < COUNT(t->history); i++)
        t->history[i] = (lsv_token)(pow(n, rng_uniform(r)) - 1);
}

/* The last parameter that gives the same token as the least does. Positive floats are in the order
 * of their bits. */
static float find_edge(trial *t) {
    uint32_t low = lsv_bits_of(t->chosen->least);
    uint32_t high = lsv_bits_of(t->chosen->most);
    const lsv_token first = token_of_whole_row(t, t->chosen->least);
    if (token_of_whole_row(t, t->chosen->most) == first)
        return lsv_float_of(low + (high - low) / 2);
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        *(token_of_whole_row(t, lsv_float_of(middle)) == first ? &low : &high) = middle;
    }
    return lsv_float_of(low);
}

static void run_round(trial *t, const char *kernels) {
    static const float distances[] = {1e-5f, 3e-4f, 3e-3f, 0.02f, 0.1f, 0.5f};
    rng r = {(uint64_t)(t->chosen - subjects) << 32 | (uint64_t)t->round};
    const int32_t n = rng_chance(&r, 0.7) ? rng_between(&r, 2000, 5000) : rng_between(&r, 2, 300);
    t->given = present(&r, n);
    t->staged = NEW_ARRAY(float, (size_t)n);
    assert_ok(lsv_workspace_new(n, &t->work));
    make_plan(t, &r, n);
    const float edge = find_edge(t);
    compare_at(t, edge, kernels);
    compare_at(t, lsv_above(edge), kernels);
    for (size_t i = 0; i < COUNT(distances); i++) {
        compare_at(t, edge * (1 - distances[i]), kernels);
        compare_at(t, fminf(edge * (1 + distances[i]), t->chosen->most), kernels);
    }
    lsv_workspace_free(t->work);
    free(t->staged);
    presented_free(&t->given);
}

static void every_shortcut_gives_the_whole_rows_token(void **state) {
    (void)state;
    const char *sets[4];
    const size_t n_sets = kernel_sets(sets);
    unsigned missed = 0;
    for (const subject *chosen = subjects; chosen < subjects + COUNT(subjects); chosen++) {
        trial t = {.chosen = chosen};
        for (const int rounds = test_rounds(150); t.round < rounds; t.round++)
            run_round(&t, sets[(size_t)t.round % n_sets]);
        const unsigned wanted = chosen->paths | (chosen->paths & TIER(SCAN) ? 0 : PATH(LOWERED));
        if (wanted & ~t.paths)
            print_error("%s never took the paths 0x%x\n", chosen->name, wanted & ~t.paths);
        missed |= wanted & ~t.paths;
    }
    assert_int_equal(missed, 0);
}

/* The bound that stands for the penalised token's block overflows when it is divided. */
static void a_lowered_giant_leaves_its_block_in_the_row(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(3, STAGE(PENALTIES, .repeat = 1e30f, .window = -1),
                             STAGE(TEMPERATURE, .temperature = 1e-20f), STAGE(TOP_K, .k = 2));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(0)));
    assert_probs(chain, FLOATS(1e30f, 2, 0), 0, 1, 0);
    lsv_chain_free(chain);
}

static int count_wins_of_token_1(const stage *cut) {
    float row[1000] = {3.5f, 3.4f};
    lsv_chain *chain =
        CHAIN(COUNT(row), STAGE(TOP_K_WITH_TIES, .k = 3), *cut, STAGE(MIN_P, .p = 0.05f));
    int wins = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        lsv_token token;
        assert_ok(lsv_chain_seed(chain, seed, 0));
        assert_ok(lsv_chain_sample(chain, row, &token));
        wins += token == 1;
    }
    lsv_chain_free(chain);
    return wins;
}

/* Top-k keeps all 1,000 tokens, which weigh 32 times the greatest. So the second has a probability
 * of 0.028, with 0.031 before it, although min-p then leaves only those two. */
static void ties_that_top_k_keeps_count_towards_the_total(void **state) {
    (void)state;
    const int without_cut = count_wins_of_token_1(&STAGE(TOP_P, .p = 1));
    assert_in_range(without_cut, 30, 70);
    assert_int_equal(count_wins_of_token_1(&STAGE(TOP_P, .p = 0.2f)), without_cut);
    assert_int_equal(count_wins_of_token_1(&STAGE(EPSILON_CUTOFF, .p = 0.03f)), 0);
}

/* Far from 0 the quotients are rounded coarsely, so a token can win at both ends of an interval of
 * temperatures, and lose within it. */
static void coarse_quotients_do_not_fool_dynamic_temperature(void **state) {
    (void)state;
    rng r = {1};
    float row[8];
    lsv_workspace *work;
    assert_ok(lsv_workspace_new(COUNT(row), &work));
    lsv_chain *chain = CHAIN(
        COUNT(row), STAGE(DYNAMIC_TEMPERATURE, .temperature = 0.9f, .range = 0.4f, .exponent = 1));
    for (uint64_t seed = 0; seed < 2000; seed++) {
        const double offset = pow(10, 3 + 4 * rng_uniform(&r));
        for (size_t i = 0; i < COUNT(row); i++)
            row[i] = (float)(offset + rng_normal(&r));
        lsv_token token, expected;
        assert_ok(lsv_chain_seed(chain, seed, 0));
        assert_ok(lsv_chain_sample(chain, row, &token));
        assert_ok(lsv_dynamic_temperature(work, row, COUNT(row), 0.9f, 0.4f, 1));
        assert_ok(lsv_draw(work, row, COUNT(row), lsv_noise(seed, 0, 0), &expected));
        assert_int_equal(token, expected);
    }
    lsv_chain_free(chain);
    lsv_workspace_free(work);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shortcut_gives_the_whole_rows_token),
        cmocka_unit_test(a_lowered_giant_leaves_its_block_in_the_row),
        cmocka_unit_test(ties_that_top_k_keeps_count_towards_the_total),
        cmocka_unit_test(coarse_quotients_do_not_fool_dynamic_temperature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
