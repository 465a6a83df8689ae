/* The stages agree with llama.cpp's samplers of the same names. */
#include "support/model.h"

#include "common/llama_versions.h"

/* How far from a threshold, in probability mass, two kept sets may differ. */
#define TOLERANCE 0.002f

static struct llama_sampler *peer_bias(const stage *s, int32_t n) {
    llama_logit_bias biases[MOST_ITEMS];
    for (size_t i = 0; i < s->n_items; i++)
        biases[i] = (llama_logit_bias){s->tokens[i], s->biases[i]};
    return llama_sampler_init_logit_bias(n, (int32_t)s->n_items, biases);
}

static struct llama_sampler *peer_of(const stage *s, int32_t n) {
    const int32_t window = s->window < 0 ? LONGEST_MODEL_HISTORY : s->window;
    const size_t min_keep = (size_t)s->min_keep;
    switch (s->kind) {
    case LOGIT_BIAS:
        return peer_bias(s, n);
    case PENALTIES:
        return init_llama_penalties(n, window, s->repeat, s->frequency, s->presence);
    case DRY:
        return init_llama_dry(NULL, s->multiplier, s->base, s->allowed_length, window, NULL, 0);
    case TOP_K:
        return llama_sampler_init_top_k(s->k);
    case TOP_P:
        return llama_sampler_init_top_p(s->p, min_keep);
    case MIN_P:
        return llama_sampler_init_min_p(s->p, min_keep);
    case TYPICAL_P:
        return llama_sampler_init_typical(s->p, min_keep);
    case TOP_N_SIGMA:
        return llama_sampler_init_top_n_sigma(s->sigmas);
    case XTC:
        return llama_sampler_init_xtc(s->p, s->threshold, min_keep, 1);
    case TEMPERATURE:
        return llama_sampler_init_temp(s->temperature);
    case DYNAMIC_TEMPERATURE:
        return llama_sampler_init_temp_ext(s->temperature, s->range, s->exponent);
    case MIROSTAT_V1:
        return llama_sampler_init_mirostat(n, 1, s->tau, s->eta, 100);
    case MIROSTAT_V2:
        return llama_sampler_init_mirostat_v2(1, s->tau, s->eta);
    default:
        return llama_sampler_init_adaptive_p(s->target, s->decay, 1);
    }
}

/* Applies a peer sampler to a row in place, and returns the token that it selected, or -1.
 * Absent tokens are left out, since llama.cpp would count them. */
static lsv_token apply_peer(struct llama_sampler *peer, float *row, int32_t n) {
    llama_token_data_array list = {NEW_ARRAY(llama_token_data, (size_t)n), 0, -1, false};
    llama_token_data *records = list.data;
    for (int32_t t = 0; t < n; t++) {
        if (row[t] != ABSENT)
            records[list.size++] = (llama_token_data){t, row[t], 0};
        row[t] = ABSENT;
    }
    llama_sampler_apply(peer, &list);
    for (size_t i = 0; i < list.size; i++)
        row[list.data[i].id] = list.data[i].logit;
    const lsv_token selected = list.selected < 0 ? -1 : list.data[list.selected].id;
    free(records);
    return selected;
}

static float *copy_of(const float *row, int32_t n) {
    return memcpy(NEW_ARRAY(float, (size_t)n), row, (size_t)n * sizeof *row);
}

static bool same_kept_set(const float *ours, const float *theirs, int32_t n) {
    for (int32_t t = 0; t < n; t++)
        if ((ours[t] == ABSENT) != (theirs[t] == ABSENT))
            return false;
    return true;
}

static double greatest_difference(const float *probs, const float *logits, int32_t n) {
    double *logprobs = plain_logprobs(logits, n);
    double greatest = 0;
    for (int32_t t = 0; t < n; t++)
        greatest = fmax(greatest, fabs(probs[t] - exp(logprobs[t])));
    free(logprobs);
    return greatest;
}

/* ---- Random chains ---- */

/* Whether each token that the two disagree on changes sides when our threshold moves a little, or
 * all such tokens together weigh no more than that. */
static bool is_borderline(model *m, stage s, const float *before, const float *ours,
                          const float *theirs) {
    const int32_t n = m->n_vocab;
    float *moved[2];
    for (int side = 0; side < 2; side++) {
        stage nudged = s;
        const float nudge = side ? TOLERANCE : -TOLERANCE;
        if (s.kind == TOP_P || s.kind == TYPICAL_P)
            nudged.p = fminf(1, s.p + nudge);
        if (s.kind == XTC)
            nudged.threshold *= 1 + nudge;
        moved[side] = copy_of(before, n);
        assert_ok(stage_apply(m->work, &nudged, moved[side], n, &m->state));
    }
    double *logprobs = plain_logprobs(before, n);
    double unexplained = 0;
    for (int32_t t = 0; t < n; t++)
        if ((ours[t] == ABSENT) != (theirs[t] == ABSENT) &&
            (moved[0][t] == ABSENT) == (moved[1][t] == ABSENT))
            unexplained += exp(logprobs[t]);
    free(logprobs);
    free(moved[0]);
    free(moved[1]);
    return unexplained <= TOLERANCE;
}

/* Stages that llama.cpp has, without the settings that it lacks or a coin of its own. */
static recipe shared_recipe(rng *r, int32_t n) {
    static const stage_kind kinds[] = {
        LOGIT_BIAS,  PENALTIES,          DRY, TOP_K, TOP_P, MIN_P, TYPICAL_P, TOP_N_SIGMA, XTC,
        TEMPERATURE, DYNAMIC_TEMPERATURE};
    recipe plan = {.n_stages = (size_t)rng_between(r, 1, 5)};
    for (size_t i = 0; i < plan.n_stages; i++) {
        stage *s = &plan.stages[i];
        *s = random_stage(r, RNG_PICK(r, kinds), n, false);
        s->skip_prompt = 0;
        s->n_items = s->kind == LOGIT_BIAS;
        if (s->kind == PENALTIES)
            s->per_occurrence = 0;
        if (s->kind == XTC)
            s->p = 1;
    }
    return plan;
}

static bool compare_stage(model *m, const stage *s, float *ours, float *theirs, int round) {
    const int32_t n = m->n_vocab;
    float *before = copy_of(ours, n);
    struct llama_sampler *peer = peer_of(s, n);
    for (size_t i = 0; i < m->state.n_history; i++)
        llama_sampler_accept(peer, m->history[i]);
    apply_peer(peer, theirs, n);
    llama_sampler_free(peer);
    assert_ok(stage_apply(m->work, s, ours, n, &m->state));
    const bool same = same_kept_set(ours, theirs, n);
    if (!same && !is_borderline(m, *s, before, ours, theirs)) {
        print_recipe(m->plan);
        fail_with("round %d, %d tokens: stage %d keeps another set", round, n,
                  (int)(s - m->plan->stages));
    }
    free(before);
    return same;
}

/* llama.cpp's typical-p is arbitrary once a probability rounds to 0, a defect that is
 * not copied. */
static bool trips_the_peer(const stage *s, const float *row, int32_t n) {
    float least = INFINITY;
    float greatest = ABSENT;
    for (int32_t t = 0; t < n; t++) {
        least = row[t] == ABSENT ? least : fminf(least, row[t]);
        greatest = fmaxf(greatest, row[t]);
    }
    return s->kind == TYPICAL_P && greatest - least > 80;
}

/* Returns whether the comparison got to the end: a borderline difference would snowball. */
static bool compare_chain(const float *row, int32_t n, rng *r, int round) {
    const recipe plan = shared_recipe(r, n);
    model m;
    model_init(&m, &plan, n);
    lsv_chain *chain = chain_of(n, plan.stages, plan.n_stages);
    model_begin(&m, chain, r);
    float *ours = copy_of(row, n);
    float *theirs = copy_of(row, n);
    bool same = true;
    for (size_t i = 0; same && i < plan.n_stages; i++)
        same = !trips_the_peer(&plan.stages[i], ours, n) &&
               compare_stage(&m, &plan.stages[i], ours, theirs, round);
    assert_ok(lsv_chain_probs(chain, row, m.probs));
    if (same && greatest_difference(m.probs, theirs, n) > 1e-3) {
        print_recipe(&plan);
        fail_with("round %d, %d tokens: a probability differs by %g", round, n,
                  greatest_difference(m.probs, theirs, n));
    }
    free(ours);
    free(theirs);
    lsv_chain_free(chain);
    model_free(&m);
    return same;
}

static void random_chains(void **state) {
    (void)state;
    const int rounds = test_rounds(1500);
    int n_identical = 0;
    for (int round = 0; round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 8000);
        float *row = NEW_ARRAY(float, (size_t)n);
        distinct_row(&r, row, n);
        n_identical += compare_chain(row, n, &r, round);
        free(row);
    }
    print_message("%d of %d chains kept identical sets throughout\n", n_identical, rounds);
    assert_true(n_identical >= 0.9 * rounds);
}

/* llama.cpp breaks ties arbitrarily, so tied logits are moved apart first. */
static void compare_on_real_row(const float *row, int32_t n, void *user) {
    const int round = ++*(int *)user;
    rng r = {1000000000 + (uint64_t)round};
    if (!rng_chance(&r, test_rounds(20) / 100.0))
        return;
    float *distinct = copy_of(row, n);
    lsv_token *ids = ranked_ids(row, n);
    for (int32_t i = 1; i < 2000; i++)
        distinct[ids[i]] = fminf(distinct[ids[i]], distinct[ids[i - 1]] - 1e-4f);
    compare_chain(distinct, n, &r, round);
    free(ids);
    free(distinct);
}

static void random_chains_on_real_rows(void **state) {
    (void)state;
    for_each_shared_row(compare_on_real_row, &(int){0});
}

/* ---- Long runs ---- */

/* The two draw differently, so this looks for a stream on which ours draws the peer's token. */
static void follow(lsv_chain *chain, const float *row, lsv_token token) {
    for (uint64_t stream = 0; sample_token(chain, row) != token; stream++) {
        assert_true(stream < 1000000);
        assert_ok(lsv_chain_set_stream(chain, stream));
    }
    assert_ok(lsv_chain_accept(chain, token));
}

/* Returns how many steps agreed before a borderline one, after which the states drift apart. */
static int run_together(lsv_chain *chain, struct llama_sampler *peer, rng *r, int n_steps) {
    enum {
        N = 120
    };
    float row[N];
    float theirs[N];
    float probs[N];
    for (int i = 0; i < n_steps; i++) {
        distinct_row(r, row, N);
        for (int32_t t = 0; t < N; t++)
            theirs[t] = row[t] /= 4;
        lsv_token token = apply_peer(peer, theirs, N);
        assert_ok(lsv_chain_probs(chain, row, probs));
        int n_differing = 0;
        for (int32_t t = 0; t < N; t++)
            n_differing += theirs[t] == ABSENT ? probs[t] > 0 : probs[t] == 0 && theirs[t] > -50;
        if (n_differing == 1)
            return i;
        assert_near(greatest_difference(probs, theirs, N), 0, 1e-3);
        if (token >= 0)
            follow(chain, row, token);
        else
            token = next_token(chain, row);
        llama_sampler_accept(peer, token);
    }
    return n_steps;
}

static void stateful_stages_over_many_steps(void **state) {
    (void)state;
    static const stage_kind kinds[] = {MIROSTAT_V1, MIROSTAT_V2, ADAPTIVE_P,         PENALTIES,
                                       DRY,         LOGIT_BIAS,  DYNAMIC_TEMPERATURE};
    for (size_t k = 0; k < COUNT(kinds); k++) {
        const int rounds = test_rounds(6);
        int n_agreed = 0;
        for (int round = 0; round < rounds; round++) {
            rng r = {(uint64_t)round};
            stage s = random_stage(&r, kinds[k], 120, false);
            /* Out of reach, tau would raise mu until llama.cpp's k overflows and becomes 1. */
            if (s.kind == MIROSTAT_V1 || s.kind == MIROSTAT_V2)
                s.tau /= 2;
            s.skip_prompt = 0;
            s.n_items = s.kind == LOGIT_BIAS ? s.n_items : 0;
            s.per_occurrence = s.kind == DRY ? s.allowed_length : 0;
            lsv_chain *chain = CHAIN(120, s);
            struct llama_sampler *peer = peer_of(&s, 120);
            n_agreed += run_together(chain, peer, &r, 300);
            llama_sampler_free(peer);
            lsv_chain_free(chain);
        }
        print_message("stage kind %d: %d of %d steps compared\n", kinds[k], n_agreed, 300 * rounds);
        assert_true(n_agreed >= 0.8 * 300 * rounds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chains),
        cmocka_unit_test(random_chains_on_real_rows),
        cmocka_unit_test(stateful_stages_over_many_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
