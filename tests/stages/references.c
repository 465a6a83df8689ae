/* The stage functions against slow, plain versions of their definitions. */
#include "support/model.h"

/* One random row, and a copy of it for a stage to edit. */
typedef struct trial {
    int round;
    rng r;
    int32_t n;
    float *row;
    float *got;
    lsv_workspace *work;
} trial;

static void run_trials(int usual_rounds, int32_t largest, void (*check)(trial *)) {
    const char *sets[4];
    const size_t n_sets = kernel_sets(sets);
    trial t = {0};
    assert_ok(lsv_workspace_new(largest + 1, &t.work));
    for (const int rounds = test_rounds(usual_rounds); t.round < rounds; t.round++) {
        t.r = (rng){(uint64_t)t.round};
        t.n = random_size(&t.r, largest);
        t.row = NEW_ARRAY(float, (size_t)t.n);
        t.got = NEW_ARRAY(float, (size_t)t.n);
        random_row(&t.r, (row_shape)(t.round % N_ROW_SHAPES), t.row, t.n);
        assert_ok(lsv_workspace_set_kernels(t.work, sets[(size_t)t.round % n_sets]));
        check(&t);
        free(t.row);
        free(t.got);
    }
    lsv_workspace_free(t.work);
}

static float *fresh_copy(trial *t) {
    return memcpy(t->got, t->row, (size_t)t->n * sizeof *t->row);
}

static void require(bool holds, const trial *t, const stage *s, lsv_token token) {
    if (holds)
        return;
    print_recipe(&(recipe){s != NULL, {s ? *s : STAGE(DRAW)}});
    fail_with("round %d, %d tokens: token %d went from %.9g to %.9g", t->round, t->n, token,
              t->row[token], t->got[token]);
}

static bool is_close(double got, double expected) {
    if (expected == ABSENT)
        return got == ABSENT;
    expected = fmax(-FLT_MAX, fmin(expected, FLT_MAX));
    return fabs(got - expected) <= 1e-5 * fmax(1, fabs(expected));
}

/* ---- Softmax and sorting ---- */

static void check_softmax(trial *t) {
    double *logprobs = plain_logprobs(t->row, t->n);
    assert_ok(lsv_softmax(t->work, fresh_copy(t), t->n));
    for (int32_t i = 0; i < t->n; i++)
        require(fabs(t->got[i] - exp(logprobs[i])) <= 2e-5 * exp(logprobs[i]) + 1e-30 &&
                    is_close(t->got[i], exp(logprobs[i])),
                t, NULL, i);
    assert_ok(lsv_log_softmax(t->work, fresh_copy(t), t->n));
    for (int32_t i = 0; i < t->n; i++)
        require(is_close(t->got[i], logprobs[i]), t, NULL, i);
    free(logprobs);
}

static void softmax(void **state) {
    (void)state;
    run_trials(200, 70000, check_softmax);
}

/* The worst case for rounded sums: every weight but one rounds to nothing. */
static void softmax_of_the_largest_vocabulary(void **state) {
    (void)state;
    const int32_t n = LSV_MAX_VOCAB;
    float *row = NEW_ARRAY(float, (size_t)n);
    lsv_workspace *work = NULL;
    assert_ok(lsv_workspace_new(n, &work));
    assert_ok(lsv_softmax(work, row, n));
    assert_near(row[n - 1] * (double)n, 1, 1e-6);
    row[n - 1] = 28.5f;
    assert_ok(lsv_softmax(work, row, n));
    assert_near(row[n - 1], 1 / (1 + (n - 1) * exp(-28.5)), 1e-5);
    lsv_workspace_free(work);
    free(row);
}

static void check_top_n(trial *t) {
    const int32_t choices[] = {0, 1, 40, 1000, t->n / 2, t->n, t->n, t->n + 3};
    const int32_t n_top = RNG_PICK(&t->r, choices);
    lsv_token *expected = ranked_ids(t->row, t->n);
    lsv_token *tokens = NEW_ARRAY(lsv_token, (size_t)n_top);
    float *logits = NEW_ARRAY(float, (size_t)n_top);
    int32_t n_found = -1;
    assert_ok(lsv_top_n(t->work, t->row, t->n, n_top, tokens, logits, &n_found));
    int32_t i = 0;
    for (; i < n_top && i < t->n && t->row[expected[i]] != ABSENT; i++)
        require(tokens[i] == expected[i] && logits[i] == t->row[expected[i]], t, NULL, expected[i]);
    assert_int_equal(n_found, i);
    free(expected);
    free(tokens);
    free(logits);
}

static void top_n(void **state) {
    (void)state;
    run_trials(400, 70000, check_top_n);
}

/* ---- Truncation ---- */

/* A token's place in the order in which a stage keeps tokens. */
typedef struct place {
    double key; /* least first */
    double p;
    lsv_token id;
} place;

static int by_key(const void *left, const void *right) {
    const place *a = left;
    const place *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->id - b->id;
}

typedef struct ordering {
    place *places;
    int32_t n;
    double entropy;
    double deviation;
} ordering;

static ordering order_for(const stage *s, const trial *t) {
    double *logprobs = plain_logprobs(t->row, t->n);
    ordering o = {NEW_ARRAY(place, (size_t)t->n), 0, plain_entropy(logprobs, t->n),
                  plain_deviation(t->row, t->n)};
    const bool typical = s->kind == TYPICAL_P || s->kind == TYPICAL_P_WITH_TIES;
    for (int32_t i = 0; i < t->n; i++)
        if (t->row[i] != ABSENT)
            o.places[o.n++] =
                (place){typical ? fmin(fabs(logprobs[i] + o.entropy), FLT_MAX) : -t->row[i],
                        exp(logprobs[i]), i};
    qsort(o.places, (size_t)o.n, sizeof *o.places, by_key);
    free(logprobs);
    return o;
}

/* Whether the stage goes on to keep place i, with its threshold loosened by `slack`. */
static bool passes(const stage *s, const ordering *o, int32_t i, double mass_before, double slack) {
    const double gap = o->places[i].key - o->places[0].key;
    const double p = o->places[i].p * (1 + slack);
    /* Thresholds may be rounded to the logits' own precision. */
    const double grain = slack * (1 + 0.02 * fabs(o->places[i].key));
    switch (s->kind) {
    case TOP_K:
    case TOP_K_WITH_TIES:
        return s->k == 0 || i < s->k;
    case MIN_P:
        return i < s->min_keep || gap <= grain - log((double)s->p) || gap == 0;
    case TOP_A:
        return i < s->min_keep || p >= s->p * o->places[0].p * o->places[0].p || gap == 0;
    case TOP_N_SIGMA:
        return gap <= s->sigmas * o->deviation * (1 + slack) + grain || gap == 0;
    case EPSILON_CUTOFF:
        return p >= s->p || gap == 0;
    case ETA_CUTOFF:
        return p >= fmin(s->p, sqrt((double)s->p) * exp(-o->entropy)) || gap == 0;
    default:
        return i < s->min_keep || mass_before < s->p + slack;
    }
}

static int32_t count_kept(const stage *s, const ordering *o, double slack) {
    const bool ties = s->kind == TOP_K_WITH_TIES || s->kind == TYPICAL_P_WITH_TIES;
    int32_t kept = 1;
    for (double mass = o->places[0].p; kept < o->n && passes(s, o, kept, mass, slack); kept++)
        mass += o->places[kept].p;
    while (ties && kept < o->n &&
           o->places[kept].key <=
               o->places[kept - 1].key + fmax(0, slack) * (s->kind == TYPICAL_P_WITH_TIES))
        kept++;
    return kept;
}

static void check_truncation(trial *t) {
    const stage s =
        random_stage(&t->r, (stage_kind)rng_between(&t->r, TOP_K, ETA_CUTOFF), t->n, false);
    const ordering o = order_for(&s, t);
    const int32_t fewest = count_kept(&s, &o, -1e-5);
    const int32_t most = count_kept(&s, &o, 1e-5);
    /* Typical-p's order rests on the entropy, so keys this close may swap. */
    const double blur = s.kind == TYPICAL_P || s.kind == TYPICAL_P_WITH_TIES ? 1e-5 : -1;
    assert_ok(stage_apply(t->work, &s, fresh_copy(t), t->n, &(step){0}));
    for (int32_t i = 0; i < o.n; i++) {
        const place at = o.places[i];
        const bool may_stay = i < most || at.key - o.places[most - 1].key <= blur;
        const bool may_go = i >= fewest || o.places[fewest - 1].key - at.key <= blur;
        require(t->got[at.id] == ABSENT ? may_go : may_stay && t->got[at.id] == t->row[at.id], t,
                &s, at.id);
    }
    for (int32_t i = 0; i < t->n; i++)
        require(t->row[i] != ABSENT || t->got[i] == ABSENT, t, &s, i);
    free(o.places);
}

static void truncation(void **state) {
    (void)state;
    run_trials(1500, 20000, check_truncation);
}

/* The share that each of the first n places and those before it have, of the bends or of the
 * entropy. To be freed. */
static double *running_shares(const stage *s, const ordering *o, int32_t n) {
    double *shares = NEW_ARRAY(double, (size_t)n);
    const place *at = o->places;
    double mass = 0;
    for (int32_t i = 0; i < n; i++)
        mass += at[i].p;
    double sum = 0;
    for (int32_t i = 0; i < n; i++) {
        if (s->kind == TAIL_FREE)
            sum += fabs(at[i].p - 2 * at[i + 1].p + at[i + 2].p);
        else if (at[i].p > 0)
            sum -= at[i].p * log(at[i].p / mass);
        shares[i] = sum;
    }
    for (int32_t i = 0; i < n; i++)
        shares[i] /= sum;
    return shares;
}

static int32_t count_within_share(const stage *s, const ordering *o, double slack) {
    const int32_t n = s->kind == TAIL_FREE ? o->n - 2 : o->n < 100 ? o->n : 100;
    double *shares = running_shares(s, o, n);
    int32_t kept = s->kind == TAIL_FREE && s->min_keep > 1 ? s->min_keep : 1;
    while (kept < n && shares[kept] <= s->p + slack)
        kept++;
    free(shares);
    return s->kind == TAIL_FREE && kept >= n ? o->n : kept;
}

/* Where a row barely bends, rounding decides, so these rows are like a model's. */
static void check_shares(trial *t) {
    const stage s = random_stage(&t->r, t->round % 2 ? TAIL_FREE : TOP_H, t->n, false);
    if (t->n < 3)
        return;
    random_row(&t->r, t->round % 3 ? ROW_REAL_LIKE : ROW_BF16, t->row, t->n);
    const ordering o = order_for(&s, t);
    const int32_t fewest = count_within_share(&s, &o, -1e-4);
    const int32_t most = count_within_share(&s, &o, 1e-4);
    assert_ok(stage_apply(t->work, &s, fresh_copy(t), t->n, &(step){0}));
    for (int32_t i = 0; i < o.n; i++) {
        const lsv_token id = o.places[i].id;
        require(t->got[id] == ABSENT ? i >= fewest : i < most && t->got[id] == t->row[id], t, &s,
                id);
    }
    free(o.places);
}

static void tail_free_and_top_h(void **state) {
    (void)state;
    run_trials(400, 20000, check_shares);
}

static void check_xtc(trial *t) {
    stage s = random_stage(&t->r, XTC, t->n, false);
    s.p = 1;
    s.threshold /= (float)rng_between(&t->r, 1, 50);
    const ordering o = order_for(&s, t);
    int32_t qualifiers = 0;
    while (qualifiers < o.n && o.places[qualifiers].p >= s.threshold)
        qualifiers++;
    int32_t stays = qualifiers - 1;
    while (stays > 0 && o.places[stays - 1].key == o.places[stays].key)
        stays--;

    assert_ok(stage_apply(t->work, &s, fresh_copy(t), t->n, &(step){0}));
    bool acts = o.n - (qualifiers - 1) >= s.min_keep;
    for (int32_t i = 0; i < qualifiers; i++)
        for (size_t j = 0; j < s.n_items; j++)
            acts = acts && (i == stays || o.places[i].id != s.tokens[j]);
    for (int32_t i = 0; i < o.n; i++) {
        const lsv_token id = o.places[i].id;
        require(t->got[id] == (acts && i < qualifiers && i != stays ? ABSENT : t->row[id]), t, &s,
                id);
    }
    free(o.places);
}

static void xtc(void **state) {
    (void)state;
    run_trials(400, 2000, check_xtc);
}

/* ---- Stages that read the history ---- */

/* How many tokens before h[end] equal the last of all n. */
static size_t repeat_length(const lsv_token *h, size_t n, size_t end) {
    size_t length = 0;
    while (length < end && h[end - 1 - length] == h[n - 1 - length])
        length++;
    return length;
}

/* How many tokens follow the breaker that starts last, the longest if several do. */
static size_t tokens_since_breaker(const stage *s, const lsv_token *h, size_t n) {
    for (size_t start = n; start-- > 0;) {
        size_t longest = 0;
        const lsv_token *breaker = s->tokens;
        for (size_t i = 0; i < s->n_items; breaker += s->lengths[i++])
            if (s->lengths[i] > longest && s->lengths[i] <= n - start &&
                memcmp(h + start, breaker, s->lengths[i] * sizeof *h) == 0)
                longest = s->lengths[i];
        if (longest)
            return n - start - longest;
    }
    return n;
}

static double plain_dry(const stage *s, const lsv_token *h, size_t n, lsv_token token) {
    const lsv_token *breaker = s->tokens;
    for (size_t i = 0; i < s->n_items; breaker += s->lengths[i++])
        if (s->lengths[i] == 1 && *breaker == token)
            return 0;
    double longest = -1;
    for (size_t j = 1; j < n; j++)
        if (h[j] == token)
            longest = fmax(longest, (double)repeat_length(h, n, j));
    if (longest < s->allowed_length || n <= (size_t)s->allowed_length)
        return 0;
    const double excess = fmin(longest, (double)tokens_since_breaker(s, h, n)) - s->allowed_length;
    const double greatest_exponent = floor(88.7228391 / log((double)s->base));
    return excess < 0 ? 0 : -s->multiplier * pow(s->base, fmin(excess, greatest_exponent));
}

static double plain_penalties(const stage *s, const lsv_token *h, size_t n, lsv_token token,
                              double z) {
    double count = 0;
    for (size_t j = 0; j < n; j++)
        count += h[j] == token;
    for (size_t i = 0; i < s->n_items; i++)
        count *= s->tokens[i] != token;
    if (count == 0)
        return z;
    if (s->per_occurrence)
        z -= count * log((double)s->repeat);
    else
        z = z > 0 ? z / s->repeat : z * s->repeat;
    return z - (count * s->frequency + s->presence);
}

static bool completes_old_ngram(const stage *s, const lsv_token *h, size_t n, lsv_token token) {
    for (size_t j = 0; j < n && s->ngram_size > 0; j++)
        if (h[j] == token && repeat_length(h, n, j) + 1 >= (size_t)s->ngram_size)
            return true;
    return false;
}

static double plain_logit(const stage *s, const step *at, lsv_token token, double z) {
    if (s->kind == NO_REPEAT_NGRAM)
        return completes_old_ngram(s, at->history, at->n_history, token) ? ABSENT : z;
    size_t n = at->n_history - (s->skip_prompt ? at->n_prompt : 0);
    if (s->window >= 0 && (size_t)s->window < n)
        n = (size_t)s->window;
    const lsv_token *h = at->history + at->n_history - n;
    return s->kind == DRY ? z + plain_dry(s, h, n, token) : plain_penalties(s, h, n, token, z);
}

static void check_history_stage(trial *t) {
    static const stage_kind kinds[] = {DRY, DRY, DRY, PENALTIES, NO_REPEAT_NGRAM};
    lsv_token history[300];
    step at = {history, (size_t)rng_below(&t->r, COUNT(history)), .n_prompt = 0};
    at.n_prompt = (size_t)rng_below(&t->r, (int32_t)at.n_history + 1);
    const int32_t alphabet = rng_chance(&t->r, 0.5) && t->n > 4 ? rng_between(&t->r, 1, 4) : t->n;
    random_history(&t->r, alphabet, history, at.n_history);
    const stage s = random_stage(&t->r, RNG_PICK(&t->r, kinds), alphabet, false);
    random_row(&t->r, ROW_FLAT, t->row, t->n);

    const lsv_status status = stage_apply(t->work, &s, fresh_copy(t), t->n, &at);
    assert_ok(status);
    for (int32_t i = 0; i < t->n; i++)
        require(is_close(t->got[i], plain_logit(&s, &at, i, t->row[i])), t, &s, i);
}

static void history_stages(void **state) {
    (void)state;
    run_trials(3000, 200, check_history_stage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(softmax),
        cmocka_unit_test(softmax_of_the_largest_vocabulary),
        cmocka_unit_test(top_n),
        cmocka_unit_test(truncation),
        cmocka_unit_test(xtc),
        cmocka_unit_test(history_stages),
        cmocka_unit_test(tail_free_and_top_h),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
