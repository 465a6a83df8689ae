/* A stage refuses bad parameters and bad rows, as a function and in a chain, and
 * changes nothing. */
#include "support/model.h"

enum {
    N = 70
};

typedef struct fixture {
    lsv_workspace *work;
    float row[N];
    step at;
} fixture;

static fixture fixture_for(const stage *s) {
    static const lsv_token history[] = {1, 2, 1, 2};
    fixture f = {.at = {history, COUNT(history), .token = -1}};
    assert_ok(lsv_workspace_new(N, &f.work));
    distinct_row(&(rng){1}, f.row, N);
    step_start(&f.at, s);
    return f;
}

static void assert_function_refuses(fixture f, const stage *s, lsv_status status,
                                    const char *cause) {
    const fixture before = f;
    const lsv_status got = stage_apply(f.work, s, f.row, N, &f.at);
    if (got != status || !strstr(lsv_workspace_error(f.work), cause))
        fail_with("stage kind %d gave status %d, \"%s\", not %d about \"%s\"", s->kind, got,
                  lsv_workspace_error(f.work), status, cause);
    assert_memory_equal(f.row, before.row, sizeof f.row);
    assert_memory_equal(&f.at.mu, &before.at.mu, sizeof f.at.mu);
    assert_memory_equal(f.at.average, before.at.average, sizeof f.at.average);
    assert_int_equal(f.at.token, -1);
    lsv_workspace_free(f.work);
}

static void assert_refused(stage s, lsv_status status, const char *cause) {
    fixture f = fixture_for(&s);
    f.at.mu = f.at.average[0] = f.at.average[1] = 1;
    assert_function_refuses(f, &s, status, cause);

    lsv_chain *chain = CHAIN(N, STAGE(TOP_K, .k = 3));
    const snapshot before = snapshot_of(chain);
    assert_chain_fails(chain, stage_add(chain, &s), status, cause);
    assert_true(chain_matches(chain, before));
    free(before.bytes);
    lsv_chain_free(chain);
}

static stage valid_stage(stage_kind kind) {
    return random_stage(&(rng){(uint64_t)kind}, kind, N, false);
}

#define FIELD(name) offsetof(stage, name)

static void numbers_out_of_range_or_not_finite(void **state) {
    (void)state;
    /* NAN stands for "no bound on this side". */
    static const struct {
        stage_kind kind;
        size_t offset;
        const char *name;
        float too_low;
        float too_high;
    } fields[] = {
        {PENALTIES, FIELD(repeat), "repeat", 0, NAN},
        {PENALTIES, FIELD(frequency), "frequency", NAN, NAN},
        {PENALTIES, FIELD(presence), "presence", NAN, NAN},
        {DRY, FIELD(multiplier), "multiplier", NAN, NAN},
        {DRY, FIELD(base), "base", 0.99f, NAN},
        {END_BIAS, FIELD(factor), "factor", -0.01f, NAN},
        {TOP_P, FIELD(p), "top_p", -0.01f, 1.01f},
        {MIN_P, FIELD(p), "min_p", -0.01f, 1.01f},
        {TOP_A, FIELD(p), "top_a", -0.01f, 1.01f},
        {TAIL_FREE, FIELD(p), "tail_free", -0.01f, 1.01f},
        {TOP_H, FIELD(p), "top_h", -0.01f, 1.01f},
        {SMOOTHING, FIELD(factor), "factor", -0.01f, NAN},
        {SMOOTHING, FIELD(curve), "curve", 0.99f, NAN},
        {TYPICAL_P, FIELD(p), "typical_p", -0.01f, 1.01f},
        {TYPICAL_P_WITH_TIES, FIELD(p), "typical_p", -0.01f, 1.01f},
        {TOP_N_SIGMA, FIELD(sigmas), "sigma", -1, NAN},
        {EPSILON_CUTOFF, FIELD(p), "epsilon", -0.01f, 1.01f},
        {ETA_CUTOFF, FIELD(p), "eta", -0.01f, 1.01f},
        {XTC, FIELD(p), "probability", -0.01f, 1.01f},
        {XTC, FIELD(threshold), "threshold", -0.01f, 1.01f},
        {TEMPERATURE, FIELD(temperature), "temperature", -0.01f, NAN},
        {DYNAMIC_TEMPERATURE, FIELD(temperature), "temperature", -0.01f, NAN},
        {DYNAMIC_TEMPERATURE, FIELD(range), "range", -0.01f, NAN},
        {DYNAMIC_TEMPERATURE, FIELD(exponent), "exponent", -0.01f, NAN},
        {MIROSTAT_V1, FIELD(tau), "tau", -0.01f, NAN},
        {MIROSTAT_V1, FIELD(eta), "eta", -0.01f, NAN},
        {MIROSTAT_V2, FIELD(tau), "tau", -0.01f, NAN},
        {MIROSTAT_V2, FIELD(eta), "eta", -0.01f, NAN},
        {ADAPTIVE_P, FIELD(target), "target", -0.01f, 1.01f},
        {ADAPTIVE_P, FIELD(decay), "decay", -0.01f, 0.995f},
    };
    for (size_t i = 0; i < COUNT(fields); i++) {
        const float values[] = {NAN, INFINITY, -INFINITY, fields[i].too_low, fields[i].too_high};
        for (size_t j = 0; j < COUNT(values); j++) {
            stage s = valid_stage(fields[i].kind);
            memcpy((char *)&s + fields[i].offset, &values[j], sizeof(float));
            assert_refused(s, LSV_ERROR_ARGUMENT, fields[i].name);
        }
    }
}

static void integers_out_of_range(void **state) {
    (void)state;
    static const struct {
        stage_kind kind;
        const char *name;
    } counts[] = {{NO_REPEAT_NGRAM, "ngram"}, {MIN_TOKENS, "min"},
                  {MIN_LENGTH, "min"},        {DRY, "allowed_length"},
                  {TOP_K, "top_k"},           {TOP_K_WITH_TIES, "top_k"},
                  {TOP_P, "min_keep"},        {MIN_P, "min_keep"},
                  {TYPICAL_P, "min_keep"},    {TYPICAL_P_WITH_TIES, "min_keep"},
                  {XTC, "min_keep"},          {TAIL_FREE, "min_keep"},
                  {END_BIAS, "start"},        {FORCE_AT, "length"}};
    for (size_t i = 0; i < COUNT(counts); i++) {
        stage s = valid_stage(counts[i].kind);
        s.k = -1;
        assert_refused(s, LSV_ERROR_ARGUMENT, counts[i].name);
    }
    assert_refused(STAGE(PENALTIES, .repeat = 2, .window = -2), LSV_ERROR_ARGUMENT, "window");
    assert_refused(STAGE(DRY, .base = 2, .window = -2), LSV_ERROR_ARGUMENT, "window");
}

static void bad_lists(void **state) {
    (void)state;
    static const stage_kind kinds[] = {
        LOGIT_BIAS, BAN, ALLOW, BAN_FIRST, SEQUENCE_BIAS, BAN_SEQUENCES, IGNORE_EOS, MIN_TOKENS,
        MIN_LENGTH, DRY, XTC,   INFILL,    END_BIAS,      FORCE_AT,      PENALTIES};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        assert_refused(STAGE(kinds[i], LISTING(1, N), .p = 1, .base = 1), LSV_ERROR_TOKEN, "70");
        assert_refused(STAGE(kinds[i], LISTING(1, -1), .p = 1, .base = 1), LSV_ERROR_TOKEN, "-1");
    }
    assert_refused(STAGE(ALLOW), LSV_ERROR_ARGUMENT, "allow");
    assert_refused(STAGE(LOGIT_BIAS, LISTING(1, 2), .biases = {1, NAN}), LSV_ERROR_ARGUMENT,
                   "bias");
    assert_refused(STAGE(SEQUENCE_BIAS, LISTING(1, 2), .biases = {1, INFINITY}), LSV_ERROR_ARGUMENT,
                   "bias");
    assert_refused(STAGE(BAN_SEQUENCES, LISTING(1, 2), .lengths = {1, 0}), LSV_ERROR_ARGUMENT,
                   "empty");
    assert_refused(STAGE(BAN_SEQUENCES, LISTING(1, 2), .lengths = {1, SIZE_MAX}), LSV_ERROR_LIMIT,
                   "16777216");
}

static void bad_rows(void **state) {
    (void)state;
    for (int kind = 0; kind < N_STAGE_KINDS; kind++) {
        if (kind == CALLBACK)
            continue;
        const stage s = valid_stage((stage_kind)kind);
        fixture f = fixture_for(&s);
        f.row[N - 1] = -NAN;
        assert_function_refuses(f, &s, LSV_ERROR_LOGIT, "69");
        f = fixture_for(&s);
        f.row[37] = f.row[50] = INFINITY;
        assert_function_refuses(f, &s, LSV_ERROR_LOGIT, "37");
        f = fixture_for(&s);
        for (int t = 0; t < N; t++)
            f.row[t] = ABSENT;
        assert_function_refuses(f, &s, LSV_ERROR_EMPTY, "no candidate");

        f = fixture_for(&s);
        assert_status(stage_apply(NULL, &s, f.row, N, &f.at), LSV_ERROR_NULL);
        assert_fails(stage_apply(f.work, &s, NULL, N, &f.at), LSV_ERROR_NULL,
                     lsv_workspace_error(f.work), "logits");
        assert_int_not_equal(stage_apply(f.work, &s, f.row, 0, &f.at), LSV_OK);
        assert_int_not_equal(stage_apply(f.work, &s, f.row, N + 1, &f.at), LSV_OK);
        assert_contains(lsv_workspace_error(f.work), "71");
        lsv_workspace_free(f.work);
    }
}

static void bad_histories(void **state) {
    (void)state;
    const stage readers[] = {STAGE(PENALTIES, .repeat = 2, .window = -1),
                             STAGE(DRY, .multiplier = 1, .base = 2, .window = -1),
                             STAGE(NO_REPEAT_NGRAM, .ngram_size = 1)};
    for (size_t i = 0; i < COUNT(readers); i++) {
        fixture f = fixture_for(&readers[i]);
        f.at.history = TOKENS(1, 99, 1, 2);
        assert_function_refuses(f, &readers[i], LSV_ERROR_TOKEN, "99");
        f = fixture_for(&readers[i]);
        f.at.history = NULL;
        assert_function_refuses(f, &readers[i], LSV_ERROR_NULL, "history");
    }
    for (size_t i = 0; i < 2; i++) {
        fixture f = fixture_for(&readers[i]);
        f.at.n_prompt = 5;
        assert_function_refuses(f, &readers[i], LSV_ERROR_ARGUMENT, "prompt");
    }
}

#define assert_work_fails(call, status, cause)                                                     \
    assert_fails(call, status, lsv_workspace_error(f.work), cause)

static void other_bad_arguments(void **state) {
    (void)state;
    fixture f = fixture_for(&STAGE(DRAW));
    const fixture before = f;
    lsv_token token = -1;
    lsv_xtc_params xtc = LSV_XTC_PARAMS_INIT;
    assert_work_fails(lsv_xtc(f.work, f.row, N, &xtc, NAN), LSV_ERROR_ARGUMENT, "coin");
    xtc.size = 0;
    assert_work_fails(lsv_xtc(f.work, f.row, N, &xtc, 0.5), LSV_ERROR_ARGUMENT, "size");
    assert_work_fails(lsv_xtc(f.work, f.row, N, NULL, 0.5), LSV_ERROR_NULL, "null");
    assert_work_fails(lsv_dry(f.work, f.row, N, NULL, NULL, 0, 0), LSV_ERROR_NULL, "null");
    assert_work_fails(lsv_penalties(f.work, f.row, N, NULL, NULL, 0, 0), LSV_ERROR_NULL, "null");
    assert_work_fails(lsv_ban(f.work, f.row, N, NULL, 1), LSV_ERROR_NULL, "null");
    assert_work_fails(lsv_logit_bias(f.work, f.row, N, TOKENS(1), NULL, 1), LSV_ERROR_NULL, "bias");
    assert_work_fails(lsv_greedy(f.work, f.row, N, NULL), LSV_ERROR_NULL, "out");
    assert_work_fails(lsv_draw(f.work, f.row, N, 0, NULL), LSV_ERROR_NULL, "out");
    assert_work_fails(lsv_mirostat_v1(f.work, f.row, N, 1, 1, NULL, 0, &token), LSV_ERROR_NULL,
                      "state");
    assert_work_fails(lsv_mirostat_v2(f.work, f.row, N, 1, 1, &(double){NAN}, 0, &token),
                      LSV_ERROR_ARGUMENT, "state");
    assert_work_fails(lsv_adaptive_p(f.work, f.row, N, 1, 0, NULL, 0, &token), LSV_ERROR_NULL,
                      "state");
    assert_work_fails(lsv_adaptive_p(f.work, f.row, N, 1, 0, (double[]){0, 0}, 0, &token),
                      LSV_ERROR_ARGUMENT, "average[1]");
    assert_work_fails(lsv_adaptive_p(f.work, f.row, N, 1, 0, (double[]){NAN, 1}, 0, &token),
                      LSV_ERROR_ARGUMENT, "state");
    assert_work_fails(lsv_top_n(f.work, f.row, N, -1, &token, FLOATS(0), &token),
                      LSV_ERROR_ARGUMENT, "n_top");
    assert_work_fails(lsv_top_n(f.work, f.row, N, 1, NULL, FLOATS(0), &token), LSV_ERROR_NULL,
                      "top_tokens");
    assert_work_fails(lsv_softmax(f.work, FLOATS(0, NAN), 2), LSV_ERROR_LOGIT, " 1 ");
    assert_work_fails(lsv_log_softmax(f.work, FLOATS(ABSENT), 1), LSV_ERROR_EMPTY, "no candidate");
    assert_work_fails(lsv_workspace_set_kernels(f.work, "mmx"), LSV_ERROR_NAME, "mmx");
    assert_memory_equal(f.row, before.row, sizeof f.row);
    assert_int_equal(token, -1);
    lsv_workspace_free(f.work);

    assert_status(lsv_workspace_new(0, &f.work), LSV_ERROR_ARGUMENT);
    assert_status(lsv_workspace_new(LSV_MAX_VOCAB + 1, &f.work), LSV_ERROR_LIMIT);
    assert_status(lsv_workspace_new(1, NULL), LSV_ERROR_NULL);
    lsv_workspace_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_out_of_range_or_not_finite),
        cmocka_unit_test(integers_out_of_range),
        cmocka_unit_test(bad_lists),
        cmocka_unit_test(bad_rows),
        cmocka_unit_test(bad_histories),
        cmocka_unit_test(other_bad_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
