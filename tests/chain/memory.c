/* How much a chain allocates, when, and what happens if it cannot. */
#include "support/model.h"

static lsv_chain *counted_chain(test_allocator *allocator, int32_t n_vocab, const stage *stages,
                                size_t n_stages) {
    lsv_chain *chain = NULL;
    test_allocator_init(allocator);
    assert_ok(lsv_chain_new_with(n_vocab, &allocator->base, &chain));
    add_stages(chain, stages, n_stages);
    return chain;
}

static void free_counted(lsv_chain *chain, const test_allocator *allocator) {
    lsv_chain_free(chain);
    assert_int_equal(allocator->live_blocks, 0);
}

static const stage everything[] = {
    {.kind = LOGIT_BIAS, .tokens = {1, 2}, .n_items = 2, .biases = {1, -1}},
    {.kind = PENALTIES, .repeat = 1.1f, .frequency = 0.01f, .window = -1},
    {.kind = DRY, .multiplier = 0.8f, .base = 1.75f, .window = -1, .n_items = 1},
    {.kind = NO_REPEAT_NGRAM, .ngram_size = 4},
    {.kind = TYPICAL_P, .p = 0.99f},
    {.kind = TOP_P, .p = 0.99f},
    {.kind = XTC, .p = 0.5f, .threshold = 0.1f},
    {.kind = ADAPTIVE_P, .target = 0.3f, .decay = 0.9f}};

static void scratch_is_24_bytes_a_token_and_64_kb(void **state) {
    (void)state;
    static const int32_t sizes[] = {1, 1000, 151936, LSV_MAX_VOCAB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        test_allocator allocator;
        lsv_chain *chain =
            counted_chain(&allocator, sizes[i], everything + 1, COUNT(everything) - 1);
        assert_in_range(allocator.peak_bytes, 1, 24 * (size_t)sizes[i] + 65536);
        free_counted(chain, &allocator);
    }
}

/* Every call that looks at a row without accepting. Any of them may find nothing to draw. */
static void query(lsv_chain *chain, const float *row, float *probs) {
    const lsv_input input = {sizeof input, .logits = row};
    const lsv_input listed = {sizeof listed, row, .ids = TOKENS(0), .n_ids = 1,
                              .omitted_max = row[0]};
    lsv_token tokens[50];
    float values[50];
    lsv_logprobs top = {sizeof top, tokens, values, .n_top = 50};
    lsv_token token = -1;
    (void)lsv_chain_probs(chain, row, probs);
    (void)lsv_chain_sample_ex(chain, &listed, &token, NULL, NULL);
    (void)lsv_chain_sample_ex(chain, &input, &token, &top, &top);
    (void)lsv_chain_edits(chain, tokens, (int32_t[50]){0}, values, 50, &(size_t){0});
    assert_ok(lsv_chain_needs(chain, false, &(lsv_need){0}, &token));
    assert_ok(lsv_chain_explain(chain, row, NULL, 0, 0, &token));
}

static void sampling_and_reserved_accepts_allocate_nothing(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(150); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 3000);
        const recipe plan = random_recipe(&r, n, true);
        float *row = NEW_ARRAY(float, 2 * (size_t)n);
        random_row(&r, (row_shape)(round % N_ROW_SHAPES), row, n);
        lsv_token prompt[500];
        random_history(&r, n, prompt, COUNT(prompt));

        /* The reservation holds for stages that come later, and across prompts. */
        test_allocator allocator;
        lsv_chain *chain = counted_chain(&allocator, n, plan.stages, round % 2 ? plan.n_stages : 0);
        assert_ok(lsv_chain_reserve(chain, 1100));
        replace_stages(chain, plan.stages, plan.n_stages);
        assert_ok(lsv_chain_prompt(chain, prompt, COUNT(prompt)));
        size_t calls = allocator.calls;
        for (int i = 0; history_length(chain) < 1100; i++) {
            lsv_token token = -1;
            if (i % 100 == 0)
                query(chain, row, row + n);
            if (i % 50 || lsv_chain_verify(chain, row, (size_t)n, NULL, 0, &token, &(size_t){0}))
                assert_ok(lsv_chain_accept(chain, prompt[i % 500]));
        }
        assert_ok(lsv_chain_rewind(chain, 1000));
        assert_int_equal(allocator.calls, calls);

        /* Past the reservation, only accepting may allocate. */
        while (history_length(chain) < 3000)
            assert_ok(lsv_chain_accept(chain, random_token(&r, n)));
        calls = allocator.calls;
        query(chain, row, row + n);
        assert_int_equal(allocator.calls, calls);
        free_counted(chain, &allocator);
        free(row);
    }
}

static void a_million_tokens_of_history(void **state) {
    (void)state;
    enum {
        N = 500,
        LENGTH = 1000000,
        WINDOW = 300
    };
    const stage stages[] = {USUAL_PENALTIES,
                            STAGE(DRY, .multiplier = 0.8f, .base = 1.75f, .window = WINDOW),
                            STAGE(MIROSTAT_V2, .tau = 5, .eta = 0.1f)};
    rng r = {1};
    lsv_token *history = NEW_ARRAY(lsv_token, LENGTH);
    random_history(&r, N, history, LENGTH);
    test_allocator allocator;
    lsv_chain *chain = counted_chain(&allocator, N, stages, COUNT(stages));
    for (size_t i = 0; i < LENGTH; i++)
        assert_ok(lsv_chain_accept(chain, history[i]));
    assert_in_range(allocator.calls, 1, 150);
    assert_in_range(allocator.live_bytes, 4 * LENGTH, 64 * LENGTH);

    /* Only the windows matter. */
    lsv_chain *recent = chain_of(N, stages, COUNT(stages));
    assert_ok(lsv_chain_prompt(recent, history + LENGTH - WINDOW, WINDOW));
    assert_ok(lsv_chain_set_position(recent, LENGTH));
    float row[N];
    random_row(&r, ROW_REAL_LIKE, row, N);
    for (int i = 0; i < 200; i++)
        assert_int_equal(next_token(chain, row), next_token(recent, row));
    lsv_chain_free(recent);

    /* A quadratic DRY would not finish this. */
    replace_stages(chain, STAGES_N(everything[2], everything[3], STAGE(GREEDY)));
    for (size_t i = 0; i < LENGTH; i++)
        history[i] = 7;
    assert_ok(lsv_chain_prompt(chain, history, LENGTH));
    row[7] = 1e30f;
    assert_int_not_equal(next_token(chain, row), 7);
    free_counted(chain, &allocator);
    free(history);
}

static void copying_again_reuses_the_memory(void **state) {
    (void)state;
    lsv_chain *from = chain_of(100, everything, COUNT(everything));
    assert_ok(lsv_chain_prompt(from, (lsv_token[1000]){0}, 1000));
    test_allocator allocator;
    lsv_chain *to = counted_chain(&allocator, 100, NULL, 0);
    assert_ok(lsv_chain_copy(to, from));
    const size_t calls = allocator.calls;
    assert_ok(lsv_chain_rewind(from, 10));
    assert_ok(lsv_chain_accept(from, 5));
    assert_ok(lsv_chain_copy(to, from));
    assert_int_equal(allocator.calls, calls);
    free_counted(to, &allocator);
    lsv_chain_free(from);
}

/* ---- Each allocation fails in turn ---- */

enum {
    N_VOCAB = 100,
    N_ACTS = 10 + COUNT(everything)
};

static lsv_status replace_with_everything(lsv_chain *chain) {
    lsv_status status = lsv_chain_begin_stages(chain);
    for (size_t i = 1; status == LSV_OK && i < COUNT(everything); i++)
        status = stage_add(chain, &everything[i]);
    if (status == LSV_OK)
        status = lsv_chain_commit_stages(chain);
    if (status != LSV_OK)
        lsv_chain_cancel_stages(chain);
    return status;
}

static lsv_status clone_and_free(const lsv_chain *chain) {
    lsv_chain *clone = NULL;
    const lsv_status status = lsv_chain_clone(chain, &clone);
    assert_true((status == LSV_OK) == (clone != NULL));
    lsv_chain_free(clone);
    return status;
}

/* One step of a life that makes every kind of call that allocates. */
static lsv_status act(lsv_chain *chain, size_t index, const lsv_chain *other, snapshot saved) {
    static const float rows[4][N_VOCAB] = {{0, 90}, {0, 0, 90}, {0, 0, 0, 90}, {0}};
    static const lsv_token prompt[4096] = {0};
    lsv_token out[4];
    if (index < COUNT(everything))
        return stage_add(chain, &everything[index]);
    switch (index - COUNT(everything)) {
    case 0:
        return lsv_chain_next(chain, rows[3], out);
    case 1:
        return lsv_chain_prompt(chain, prompt, 1023);
    case 2:
        return lsv_chain_verify(chain, (const float *)rows, N_VOCAB, TOKENS_N(1, 2, 3), out,
                                &(size_t){0});
    case 3:
        return replace_with_everything(chain);
    case 4:
        return lsv_chain_prompt(chain, prompt, 4096);
    case 5:
        return lsv_chain_accept(chain, 1);
    case 6:
        return clone_and_free(chain);
    case 7:
        return lsv_chain_copy(chain, other);
    case 8:
        return lsv_chain_load(chain, saved.bytes, saved.size);
    default:
        return lsv_chain_reserve(chain, 50000);
    }
}

/* A call that runs out of memory changes nothing, and works when it is tried again. */
static bool live_with_failure(size_t after, bool persistently, const lsv_chain *other,
                              snapshot saved) {
    test_allocator allocator;
    test_allocator_init(&allocator);
    test_allocator_fail(&allocator, after, persistently);
    lsv_chain *chain = NULL;
    const lsv_status made = lsv_chain_new_with(N_VOCAB, &allocator.base, &chain);
    assert_status(made, chain ? LSV_OK : LSV_ERROR_MEMORY);
    lsv_chain *twin = chain_of(N_VOCAB, NULL, 0);
    for (size_t i = 0; chain && i < N_ACTS; i++) {
        const snapshot before = snapshot_of(twin);
        if (!chain_matches(chain, before))
            fail_with("allocation %d failed, and the state is wrong at act %d", (int)after, (int)i);
        const lsv_status status = act(chain, i, other, saved);
        if (status != LSV_OK) {
            assert_status(status, LSV_ERROR_MEMORY);
            if (!chain_matches(chain, before))
                fail_with("allocation %d failed, and act %d changed the state", (int)after, (int)i);
            test_allocator_heal(&allocator);
            assert_ok(act(chain, i, other, saved));
        }
        assert_ok(act(twin, i, other, saved));
        const float row[N_VOCAB] = {1, 2, 3};
        assert_int_equal(sample_token(chain, row), sample_token(twin, row));
        free(before.bytes);
    }
    lsv_chain_free(twin);
    free_counted(chain, &allocator);
    return allocator.refused > 0;
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    lsv_chain *other = chain_of(N_VOCAB, everything, COUNT(everything));
    const snapshot saved = snapshot_of(other);
    replace_stages(other, STAGES_N(USUAL_PENALTIES, everything[0], everything[2], everything[7]));
    while (history_length(other) < 9000)
        assert_ok(lsv_chain_accept(other, 3));
    for (int persistently = 0; persistently < 2; persistently++) {
        size_t after = 0;
        while (live_with_failure(after, persistently, other, saved))
            after++;
        assert_true(after >= 10);
    }
    free(saved.bytes);
    lsv_chain_free(other);
}

static void a_workspace_without_memory(void **state) {
    (void)state;
    static const lsv_token history[100000] = {0};
    bool refused = true;
    for (size_t after = 0; refused; after++) {
        test_allocator allocator;
        test_allocator_init(&allocator);
        test_allocator_fail(&allocator, after, true);
        lsv_workspace *work = NULL;
        float row[] = {0, 0};
        lsv_status status = lsv_workspace_new_with(2, &allocator.base, &work);
        if (status == LSV_OK)
            status = stage_apply(work, &STAGE(DRY, .multiplier = 1, .base = 1, .window = -1), row,
                                 2, &(step){history, .n_history = COUNT(history)});
        refused = allocator.refused > 0;
        assert_status(status, refused ? LSV_ERROR_MEMORY : LSV_OK);
        assert_floats(row, refused ? 0 : -1, 0);
        lsv_workspace_free(work);
        assert_int_equal(allocator.live_blocks, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scratch_is_24_bytes_a_token_and_64_kb),
        cmocka_unit_test(sampling_and_reserved_accepts_allocate_nothing),
        cmocka_unit_test(a_million_tokens_of_history),
        cmocka_unit_test(copying_again_reuses_the_memory),
        cmocka_unit_test(each_allocation_fails_in_turn),
        cmocka_unit_test(a_workspace_without_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
