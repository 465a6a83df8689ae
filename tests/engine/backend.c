/* Backend sampling gives the whole row's answer, for rows and chains of any kind. */
#include "support/model.h"

#include <logitsieve/llama_backend.h>

#include "puppet.h"

enum {
    N_VOCAB = 5003,
    N_TOP = 5,
    IS_RECENT = LLAMA_SESSION_VERSION >= 10
};

typedef struct described {
    lsv_logprobs values;
    lsv_token tokens[N_TOP];
    float logprobs[N_TOP];
} described;

static lsv_logprobs *describe_in(described *d) {
    d->values = (lsv_logprobs){sizeof d->values, d->tokens, d->logprobs, .n_top = N_TOP};
    return &d->values;
}

/* One sequence, with a row for it. */
typedef struct slot {
    lsv_chain *chain;
    lsv_llama_backend *backend;
    lsv_logprobs *raw, *final;
    float *row;
} slot;

static void attach(slot *s, const puppet *p, llama_seq_id sequence) {
    const int32_t n = lsv_chain_n_vocab(s->chain);
    s->row = NEW_ARRAY(float, (size_t)n);
    random_row(&(rng){(uint64_t)sequence}, ROW_REAL_LIKE, s->row, n);
    assert_ok(lsv_chain_seed(s->chain, (uint64_t)sequence, 0));
    assert_ok(lsv_llama_backend_new(s->chain, p->context, sequence, s->raw, s->final, &s->backend));
}

static void start(puppet *p, slot *s) {
    puppet_init(p, lsv_chain_n_vocab(s->chain), llama_context_default_params());
    attach(s, p, 0);
}

static void detach(slot *s) {
    lsv_llama_backend_free(s->backend);
    lsv_chain_free(s->chain);
    free(s->row);
}

static void finish(puppet *p, slot *s) {
    detach(s);
    puppet_free(p);
}

static void assert_alike(const lsv_logprobs *got, const lsv_logprobs *expected) {
    const double tolerance = 2 * LSV_DEVICE_TOLERANCE;
    const size_t n = (size_t)expected->n_found;
    assert_int_equal(got->n_found, n);
    assert_near(got->entropy, expected->entropy, tolerance);
    assert_near(got->logprob, expected->logprob, tolerance);
    assert_memory_equal(got->top_tokens, expected->top_tokens, n * sizeof *got->top_tokens);
    assert_floats_near(got->top_logprobs, expected->top_logprobs, n, tolerance);
}

/* Returns whether the record was enough. */
static bool sample_as_the_row_does(const slot *s) {
    const uint64_t before = lsv_llama_backend_traffic(s->backend).n_proved;
    const lsv_input whole = {sizeof whole, .logits = s->row};
    const int32_t n = lsv_chain_n_vocab(s->chain);
    lsv_token token = -1, expected = -1;
    described raw, final;
    const lsv_status status = lsv_llama_backend_sample(s->backend, &token);
    assert_status(status, lsv_chain_sample_ex(s->chain, &whole, &expected, describe_in(&raw),
                                              describe_in(&final)));
    assert_int_equal(token, expected);
    if (status == LSV_OK && s->raw)
        assert_alike(s->raw, &raw.values);
    if (status == LSV_OK && s->final)
        assert_alike(s->final, &final.values);
    assert_memory_equal(lsv_llama_backend_row(s->backend), s->row, (size_t)n * sizeof *s->row);
    return lsv_llama_backend_traffic(s->backend).n_proved > before;
}

static bool step_is_proved(puppet *p, const slot *s) {
    puppet_decode(p, 0, 1, s->row);
    return sample_as_the_row_does(s);
}

/* ---- Rows and chains ---- */

/* One backend serves them all, so what an earlier step sent is still on the device. */
static void try_random_steps(int32_t n_vocab, bool wants_raw, bool wants_final) {
    const int rounds = test_rounds(100);
    described raw, final;
    puppet p;
    slot s = {chain_of(n_vocab, NULL, 0), .raw = wants_raw ? describe_in(&raw) : NULL,
              .final = wants_final ? describe_in(&final) : NULL};
    start(&p, &s);
    int n_proved = 0;
    for (int round = 0; round < rounds; round++) {
        rng r = {(uint64_t)round << 20 | (uint64_t)n_vocab};
        const recipe plan = random_recipe(&r, n_vocab, round % 2);
        replace_stages(s.chain, plan.stages, plan.n_stages);
        model_begin(&(model){.n_vocab = n_vocab}, s.chain, &r);
        random_row(&r, (row_shape)rng_below(&r, N_ROW_SHAPES), s.row, n_vocab);
        n_proved += step_is_proved(&p, &s);
    }
    assert_true(n_proved >= rounds / 5);
    finish(&p, &s);
}

/* Shorter than the lists, ending inside a mask's byte, and filling the device's lines. */
static void random_chains_give_the_whole_rows_answer(void **state) {
    (void)state;
    const int32_t sizes[] = {3, 255, 1024, N_VOCAB};
    for (size_t i = 0; i < 3 * COUNT(sizes); i++)
        try_random_steps(sizes[i / 3], i % 3 == 1, i % 3 == 2);
}

/* Each tail weight is under half a unit in the last place of a float that holds the peak's. */
static void a_long_tail_is_not_rounded_away(void **state) {
    (void)state;
    const int32_t n = 262144;
    described raw, final;
    puppet p;
    slot s = {CHAIN(n, STAGE(DRAW)), .raw = describe_in(&raw), .final = describe_in(&final)};
    start(&p, &s);
    for (int32_t i = 0; i < n; i++)
        s.row[i] = i < 8 ? -0.1f * (float)i : -17.5f;
    assert_true(step_is_proved(&p, &s));
    finish(&p, &s);
}

static void padding_is_never_chosen_and_never_summed(void **state) {
    (void)state;
    described raw;
    puppet p;
    slot s = {CHAIN(N_VOCAB, STAGE(TOP_N_SIGMA, .sigmas = 1)), .raw = describe_in(&raw)};
    start(&p, &s);
    for (int32_t i = 0; i < N_VOCAB; i++)
        s.row[i] -= 100;
    assert_true(step_is_proved(&p, &s));

    /* The model's own padding, which leaves fewer tokens than the lists hold. */
    for (int32_t i = 20; i < N_VOCAB; i++)
        s.row[i] = ABSENT;
    assert_true(step_is_proved(&p, &s));
    finish(&p, &s);
}

static void an_absent_token_weighs_nothing_at_any_temperature(void **state) {
    (void)state;
    described final;
    puppet p;
    slot s = {CHAIN(N_VOCAB, STAGE(TEMPERATURE, .temperature = 1e38f)),
              .final = describe_in(&final)};
    start(&p, &s);
    for (int32_t i = 0; i < N_VOCAB; i += 2)
        s.row[i] = ABSENT;
    for (int32_t i = 1; i < 20; i += 2)
        s.row[i] = 1e37f + 1e35f * (float)i;
    step_is_proved(&p, &s);
    finish(&p, &s);
}

static void a_bad_logit_is_named_even_if_it_is_masked(void **state) {
    (void)state;
    puppet p;
    slot s = {.chain = CHAIN(N_VOCAB, DEFAULT_STAGES)};
    start(&p, &s);
    const float bad[] = {NAN, INFINITY};
    for (size_t i = 0; i < COUNT(bad); i++) {
        lsv_token token;
        s.row[777] = bad[i];
        replace_stages(s.chain, STAGES_N(DEFAULT_STAGES));
        puppet_decode(&p, 0, 1, s.row);
        assert_chain_fails(s.chain, lsv_llama_backend_sample(s.backend, &token), LSV_ERROR_LOGIT,
                           "777");
        replace_stages(s.chain, STAGES_N(STAGE(ALLOW, LISTING(1, 2))));
        assert_false(step_is_proved(&p, &s));
    }
    finish(&p, &s);
}

/* The stages stop at FLT_MAX, where the device's floats go on to infinity. */
static void edits_that_overflow_change_no_token(void **state) {
    (void)state;
    const float penalties[] = {1e38f, 2e-38f};
    puppet p;
    slot s = {.chain = chain_of(N_VOCAB, NULL, 0)};
    start(&p, &s);
    for (int32_t i = 0; i < N_VOCAB; i++)
        s.row[i] = i % 2 ? -10 : 10;
    s.row[10] = s.row[12] = 15;
    for (uint64_t seed = 0; seed < 20; seed++) {
        replace_stages(s.chain,
                       STAGES_N(STAGE(PENALTIES, .repeat = penalties[seed % 2], .window = 64),
                                STAGE(TOP_N_SIGMA, .sigmas = 0.1f)));
        assert_ok(lsv_chain_prompt(s.chain, TOKENS_N(1, 2)));
        assert_ok(lsv_chain_seed(s.chain, seed, 0));
        step_is_proved(&p, &s);
    }
    finish(&p, &s);
}

/* ---- A chain that changes ---- */

static void ban_all_below(lsv_chain *chain, lsv_token end) {
    lsv_token *tokens = NEW_ARRAY(lsv_token, (size_t)end);
    for (lsv_token token = 0; token < end; token++)
        tokens[token] = token;
    assert_ok(lsv_chain_begin_stages(chain));
    assert_ok(lsv_chain_add_ban(chain, tokens, (size_t)end));
    assert_ok(lsv_chain_add_top_k(chain, 5));
    assert_ok(lsv_chain_commit_stages(chain));
    free(tokens);
}

static void edits_may_fill_their_room_then_shrink_and_then_overflow(void **state) {
    (void)state;
    puppet p;
    slot s = {.chain = chain_of(N_VOCAB, NULL, 0)};
    start(&p, &s);
    const lsv_token ends[] = {4096, 1, 4097, 2000};
    for (size_t i = 0; i < COUNT(ends); i++) {
        ban_all_below(s.chain, ends[i]);
        assert_int_equal(step_is_proved(&p, &s), ends[i] <= 4096);
    }
    finish(&p, &s);
}

static void change_chain(lsv_chain *chain, int way) {
    lsv_chain *other = CHAIN(N_VOCAB, STAGE(BAN, LISTING(1, 2)), STAGE(TOP_K, .k = 3));
    assert_ok(lsv_chain_seed(other, 99, 0));
    if (way == 0)
        assert_ok(lsv_chain_rewind(chain, 1));
    else if (way == 1)
        assert_ok(lsv_chain_reset(chain));
    else if (way == 2)
        assert_ok(lsv_chain_copy(chain, other));
    else
        ban_all_below(chain, 3000);
    lsv_chain_free(other);
}

static void a_change_before_a_decode_is_planned_and_one_after_it_takes_the_row(void **state) {
    (void)state;
    for (int way = 0; way < 4; way++) {
        puppet p;
        slot s = {.chain = CHAIN(N_VOCAB, USUAL_PENALTIES, DEFAULT_STAGES)};
        start(&p, &s);
        next_token(s.chain, s.row);
        puppet_decode(&p, 0, 1, s.row);
        change_chain(s.chain, way);
        assert_false(sample_as_the_row_does(&s));
        assert_true(step_is_proved(&p, &s));
        finish(&p, &s);
    }
}

/* ---- Several sequences ---- */

static void start_with_sequences(puppet *p, uint32_t n, uint32_t n_at_once) {
    struct llama_context_params params = llama_context_default_params();
    params.n_seq_max = n;
    params.n_ubatch = n_at_once;
    puppet_init(p, N_VOCAB, params);
}

/* So many records do not fit in b9222's graph. The last sequence has no backend. */
static void try_batch(uint32_t n_at_once) {
    enum {
        N = 32
    };
    puppet p;
    slot slots[N];
    float(*rows)[N_VOCAB] = new_array(N + 1, sizeof *rows);
    start_with_sequences(&p, N + 1, n_at_once);
    for (llama_seq_id i = 0; i < N; i++) {
        slots[i] = (slot){.chain = CHAIN(N_VOCAB, STAGE(TOP_K, .k = 1 + i))};
        attach(&slots[i], &p, i);
        memcpy(rows[i], slots[i].row, sizeof *rows);
    }
    random_row(&(rng){N}, ROW_FLAT, rows[N], N_VOCAB);
    puppet_decode(&p, 0, N + 1, rows[0]);
    assert_memory_equal(llama_get_logits_ith(p.context, N), rows[N], sizeof *rows);

    /* A batch without them leaves their outputs as they are. */
    puppet_decode(&p, N, 1, rows[N]);
    int n_proved = 0;
    for (size_t i = 0; i < N; i++) {
        n_proved += sample_as_the_row_does(&slots[i]);
        detach(&slots[i]);
    }
    assert_in_range(n_proved, IS_RECENT ? N : 4, N);
    puppet_decode(&p, 0, 1, rows[1]);
    assert_memory_equal(llama_get_logits_ith(p.context, 0), rows[1], sizeof *rows);
    free(rows);
    puppet_free(&p);
}

static void sequences_share_a_batch_and_keep_their_rows(void **state) {
    (void)state;
    try_batch(64);
    try_batch(8);
}

static void a_clone_starts_from_the_row_and_goes_on_with_a_backend_of_its_own(void **state) {
    (void)state;
    puppet p;
    slot first = {.chain = CHAIN(N_VOCAB, USUAL_PENALTIES, DEFAULT_STAGES)}, second = {0};
    start_with_sequences(&p, 2, 64);
    attach(&first, &p, 0);
    puppet_decode(&p, 0, 1, first.row);
    assert_ok(lsv_chain_clone(first.chain, &second.chain));
    attach(&second, &p, 1);
    next_token(second.chain, lsv_llama_backend_row(first.backend));
    puppet_decode(&p, 1, 1, second.row);
    assert_true(sample_as_the_row_does(&first));
    assert_true(sample_as_the_row_does(&second));
    detach(&second);
    finish(&p, &first);
}

/* ---- Mistakes ---- */

static lsv_status status_of_new(lsv_chain *chain, struct llama_context *context,
                                llama_seq_id sequence) {
    lsv_llama_backend *backend;
    const lsv_status status = lsv_llama_backend_new(chain, context, sequence, NULL, NULL, &backend);
    assert_int_equal(backend != NULL, status == LSV_OK);
    lsv_llama_backend_free(backend);
    return status;
}

static void what_cannot_work_is_refused(void **state) {
    (void)state;
    lsv_chain *chain = chain_of(N_VOCAB, NULL, 0), *small = chain_of(N_VOCAB - 3, NULL, 0);
    puppet p;
    start_with_sequences(&p, 40, 64);
    assert_status(status_of_new(NULL, p.context, 0), LSV_ERROR_NULL);
    assert_status(status_of_new(chain, NULL, 0), LSV_ERROR_NULL);
    assert_status(status_of_new(small, p.context, 0), LSV_ERROR_VOCAB);
    assert_status(status_of_new(chain, p.context, -1), LSV_ERROR_ARGUMENT);
    assert_status(status_of_new(chain, p.context, 40), LSV_ERROR_ARGUMENT);
    assert_status(status_of_new(chain, p.context, 32), IS_RECENT ? LSV_OK : LSV_ERROR_UNSUPPORTED);
    puppet_free(&p);

#if LLAMA_SESSION_VERSION >= 10
    struct llama_context_params params = llama_context_default_params();
    params.n_outputs_max_per_seq = 4;
    puppet_init(&p, N_VOCAB, params);
    assert_status(status_of_new(chain, p.context, 0), LSV_ERROR_UNSUPPORTED);
    const float row[N_VOCAB] = {1, 2, 3};
    puppet_decode(&p, 0, 1, row);
    assert_memory_equal(llama_get_logits_ith(p.context, 0), row, sizeof row);
    puppet_free(&p);
#endif
    lsv_chain_free(small);
    lsv_chain_free(chain);
}

static void each_position_needs_a_decode(void **state) {
    (void)state;
    puppet p;
    slot s = {.chain = CHAIN(N_VOCAB, DEFAULT_STAGES)};
    lsv_token token = LLAMA_TOKEN_NULL;
    start(&p, &s);
    assert_null(lsv_llama_backend_row(s.backend));
    assert_status(lsv_llama_backend_sample(s.backend, &token), LSV_ERROR_ORDER);
    puppet_decode(&p, 0, 1, s.row);
    assert_status(lsv_llama_backend_sample(s.backend, NULL), LSV_ERROR_NULL);
    assert_ok(lsv_llama_backend_sample(s.backend, &token));
    assert_ok(lsv_chain_accept(s.chain, token));
    assert_status(lsv_llama_backend_sample(s.backend, &token), LSV_ERROR_ORDER);

    /* As after a backtrack of one token. */
    assert_ok(lsv_chain_rewind(s.chain, 1));
    assert_true(sample_as_the_row_does(&s));
    finish(&p, &s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_tail_is_not_rounded_away),
        cmocka_unit_test(padding_is_never_chosen_and_never_summed),
        cmocka_unit_test(an_absent_token_weighs_nothing_at_any_temperature),
        cmocka_unit_test(a_bad_logit_is_named_even_if_it_is_masked),
        cmocka_unit_test(edits_that_overflow_change_no_token),
        cmocka_unit_test(edits_may_fill_their_room_then_shrink_and_then_overflow),
        cmocka_unit_test(a_change_before_a_decode_is_planned_and_one_after_it_takes_the_row),
        cmocka_unit_test(sequences_share_a_batch_and_keep_their_rows),
        cmocka_unit_test(a_clone_starts_from_the_row_and_goes_on_with_a_backend_of_its_own),
        cmocka_unit_test(what_cannot_work_is_refused),
        cmocka_unit_test(each_position_needs_a_decode),
        cmocka_unit_test(random_chains_give_the_whole_rows_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
