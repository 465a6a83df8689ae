/* However tokens are drafted and verified, the output is that of a plain run. */
#include "support/model.h"

enum {
    N_VOCAB = 130,
    STRIDE = N_VOCAB + 3,
    RUN_LENGTH = 40,
    LONGEST_DRAFT = 6
};

/* A stand-in for a model: the row depends on the last token and the position. */
static void forward(lsv_token last, size_t position, float *row) {
    random_row(&(rng){(uint64_t)last * 1000 + position}, ROW_REAL_LIKE, row, N_VOCAB);
}

static lsv_token last_token(const lsv_chain *chain) {
    size_t n = 0;
    const lsv_token *history = lsv_chain_history(chain, &n, NULL);
    return history[n - 1];
}

static lsv_status step_plainly(lsv_chain *chain, lsv_token *out) {
    float row[N_VOCAB];
    forward(last_token(chain), history_length(chain), row);
    return lsv_chain_next(chain, row, out);
}

/* A random chain after a prompt, and the plain run's next tokens. */
static lsv_chain *begin(rng *r, lsv_token plain[RUN_LENGTH + LONGEST_DRAFT + 1]) {
    for (;;) {
        const recipe plan = random_recipe(r, N_VOCAB, false);
        lsv_chain *chain = chain_of(N_VOCAB, plan.stages, plan.n_stages);
        assert_ok(lsv_chain_seed(chain, rng_next(r), 0));
        assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1, 63, 0, 1)));
        lsv_chain *twin = NULL;
        assert_ok(lsv_chain_clone(chain, &twin));
        size_t n = 0;
        while (n <= RUN_LENGTH + LONGEST_DRAFT && step_plainly(twin, &plain[n]) == LSV_OK)
            n++;
        lsv_chain_free(twin);
        if (n > RUN_LENGTH + LONGEST_DRAFT)
            return chain;
        lsv_chain_free(chain); /* its bans left nothing */
    }
}

static void verify_gives_the_plain_run(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(200); round < rounds; round++) {
        rng r = {(uint64_t)round};
        lsv_token plain[RUN_LENGTH + LONGEST_DRAFT + 1];
        lsv_chain *chain = begin(&r, plain);
        for (size_t done = 0, n_out = 0; done < RUN_LENGTH; done += n_out) {
            const size_t n_draft = (size_t)rng_below(&r, LONGEST_DRAFT + 1);
            lsv_token draft[LONGEST_DRAFT + 1];
            float rows[(LONGEST_DRAFT + 1) * STRIDE];
            size_t n_right = 0;
            /* A row after a wrong token is all NaN: it must not be read. */
            memset(rows, 0xff, sizeof rows);
            for (size_t i = 0; i <= n_draft; i++) {
                draft[i] = rng_chance(&r, 0.8) ? plain[done + i] : random_token(&r, N_VOCAB);
                if (n_right == i)
                    forward(i ? draft[i - 1] : last_token(chain), 5 + done + i, rows + i * STRIDE);
                n_right += n_right == i && i < n_draft && draft[i] == plain[done + i];
            }
            lsv_token out[LONGEST_DRAFT + 1];
            assert_ok(lsv_chain_verify(chain, rows, STRIDE, draft, n_draft, out, &n_out));
            assert_int_equal(n_out, n_right + 1);
            assert_memory_equal(out, plain + done, n_out * sizeof *out);
            assert_int_equal(history_length(chain), 5 + done + n_out);
        }
        lsv_chain_free(chain);
    }
}

/* Samples every node of a tree with two children a node, and records each answer. Node i has the
 * children 2i + 1 and 2i + 2. */
static void sample_tree(lsv_chain *chain, const lsv_token nodes[7], lsv_token answers[7]) {
    for (int node = 0; node < 7; node++) {
        const size_t length = history_length(chain);
        if (node >= 3)
            assert_ok(lsv_chain_accept(chain, nodes[(node - 1) / 2]));
        if (node >= 1)
            assert_ok(lsv_chain_accept(chain, nodes[node]));
        (void)step_plainly(chain, &answers[node]);
        assert_ok(lsv_chain_rewind(chain, history_length(chain) - length));
    }
}

static void tree_drafts_give_the_plain_run(void **state) {
    (void)state;
    int deepest = 0;
    for (int round = 0, rounds = test_rounds(100); round < rounds; round++) {
        rng r = {(uint64_t)round};
        lsv_token plain[RUN_LENGTH + LONGEST_DRAFT + 1];
        lsv_chain *chain = begin(&r, plain);
        for (size_t done = 0; done < RUN_LENGTH;) {
            lsv_token nodes[7] = {last_token(chain)};
            float rows[7][N_VOCAB];
            for (int node = 0; node < 7; node++) {
                const size_t depth = (size_t)(node >= 1) + (node >= 3);
                if (node > 0)
                    nodes[node] =
                        rng_chance(&r, 0.5) ? plain[done + depth - 1] : random_token(&r, N_VOCAB);
                forward(nodes[node], 5 + done + depth, rows[node]);
            }
            /* Exploring branches and coming back leaves no trace. */
            lsv_token answers[7];
            sample_tree(chain, nodes, answers);
            assert_int_equal(answers[0], plain[done]);
            for (int node = 0; node >= 0;) {
                const lsv_token token = next_token(chain, rows[node]);
                assert_int_equal(token, plain[done++]);
                deepest = node > deepest ? node : deepest;
                const int child = 2 * node + 1;
                node = child >= 7                  ? -1
                       : nodes[child] == token     ? child
                       : nodes[child + 1] == token ? child + 1
                                                   : -1;
            }
        }
        lsv_chain_free(chain);
    }
    assert_int_equal(deepest, 6);
}

/* With one seed, two races agree with probability sum_i 1 / sum_j max(p_j / p_i, q_j / q_i). */
static void a_drafter_that_shares_the_seed_agrees_more(void **state) {
    (void)state;
    enum {
        N_STEPS = 10000
    };
    rng r = {5};
    float target_row[N_VOCAB];
    float draft_row[N_VOCAB];
    for (int t = 0; t < N_VOCAB; t++) {
        target_row[t] = (float)(2 * rng_normal(&r));
        draft_row[t] = target_row[t] + (float)(0.3 * rng_normal(&r));
    }
    double expected = 0;
    for (int i = 0; i < N_VOCAB; i++) {
        double sum = 0;
        for (int j = 0; j < N_VOCAB; j++)
            sum += expf(fmaxf(target_row[j] - target_row[i], draft_row[j] - draft_row[i]));
        expected += 1 / sum;
    }

    lsv_chain *chains[3]; /* the target, a drafter with its seed, and one with another */
    for (uint64_t i = 0; i < 3; i++) {
        chains[i] = chain_of(N_VOCAB, NULL, 0);
        assert_ok(lsv_chain_seed(chains[i], 8 + i / 2, 0));
    }
    double shared = 0;
    double separate = 0;
    for (int i = 0; i < N_STEPS; i++) {
        const lsv_token token = next_token(chains[0], target_row);
        shared += next_token(chains[1], draft_row) == token;
        separate += next_token(chains[2], draft_row) == token;
    }
    assert_near(shared / N_STEPS, expected, 0.015);
    assert_true(shared > 3 * separate);
    for (int i = 0; i < 3; i++)
        lsv_chain_free(chains[i]);
}

static void verify_stops_at_the_end_of_generation(void **state) {
    (void)state;
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new((const char *[]){"a", "</s>"}, NULL, 2, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(1)));
    lsv_chain *chain = CHAIN(2, STAGE(GREEDY));
    assert_ok(lsv_chain_set_vocab(chain, vocab));
    lsv_token out[4];
    size_t n_out = 0;
    assert_ok(lsv_chain_verify(chain, FLOATS(1, 0, 0, 1), 2, TOKENS_N(0, 1, 0), out, &n_out));
    assert_int_equal(n_out, 2);
    assert_memory_equal(out, TOKENS(0, 1), 2 * sizeof *out);
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

static void the_output_may_overwrite_the_draft(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(2, STAGE(GREEDY));
    lsv_token tokens[3] = {1, 1};
    size_t n_out = 0;
    assert_ok(lsv_chain_verify(chain, FLOATS(1, 0, 1, 0, 1, 0), 2, tokens, 2, tokens, &n_out));
    assert_int_equal(n_out, 1);
    lsv_chain_free(chain);
}

static void each_row_has_its_own_form_mask_and_logprobs(void **state) {
    (void)state;
    const uint16_t bf16[] = {0x4000, 0x3f80, 0}; /* 2, 1, 0 */
    const lsv_input inputs[] = {
        {sizeof *inputs, bf16, .type = LSV_BF16},
        {sizeof *inputs, FLOATS(2, 1, 0), .mask = &(uint32_t){6}, .n_mask_words = 1},
        {sizeof *inputs, .logits = FLOATS(NAN, NAN, NAN)}};
    lsv_logprobs raw[] = {LSV_LOGPROBS_INIT, LSV_LOGPROBS_INIT, LSV_LOGPROBS_INIT};
    lsv_chain *chain = CHAIN(3, STAGE(GREEDY));
    lsv_token out[3];
    size_t n_out = 0;
    /* The second draft token is masked, which is a mismatch. */
    assert_ok(lsv_chain_verify_ex(chain, inputs, TOKENS_N(0, 0), out, &n_out, raw, NULL));
    assert_int_equal(n_out, 2);
    assert_memory_equal(out, TOKENS(0, 1), 2 * sizeof *out);
    assert_near(raw[0].logprob, -0.407606, 1e-5);
    assert_near(raw[1].logprob, -1.407606, 1e-5);
    lsv_chain_free(chain);
}

static void the_draft_may_be_part_of_the_history(void **state) {
    (void)state;
    const float rows[5][2] = {{0, 9}, {0, 9}, {0, 9}, {0, 9}, {0, 9}};
    lsv_chain *chain;
    assert_ok(lsv_chain_new(2, &chain));
    assert_ok(lsv_chain_add_greedy(chain));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(1, 1, 1, 1)));
    for (int round = 0; round < 300; round++) { /* the history grows within several of these */
        const lsv_token *draft = lsv_chain_history(chain, NULL, NULL);
        lsv_token out[5];
        size_t n_out;
        assert_ok(lsv_chain_verify(chain, (const float *)rows, 2, draft, 4, out, &n_out));
        assert_int_equal(n_out, 5);
    }
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_draft_may_be_part_of_the_history),
        cmocka_unit_test(verify_gives_the_plain_run),
        cmocka_unit_test(tree_drafts_give_the_plain_run),
        cmocka_unit_test(a_drafter_that_shares_the_seed_agrees_more),
        cmocka_unit_test(verify_stops_at_the_end_of_generation),
        cmocka_unit_test(the_output_may_overwrite_the_draft),
        cmocka_unit_test(each_row_has_its_own_form_mask_and_logprobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
