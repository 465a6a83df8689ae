/* The penalties' counts follow every move of a history, and a chain's equal a fresh count. */
#include "support/model.h"

#include "candidates/counts.h"

enum {
    N_VOCAB = 1000,
    LENGTH = 600
};

static void require_counted(const lsv_counts *counts, const lsv_token *tokens, int32_t n) {
    int32_t expected[N_VOCAB] = {0};
    for (int32_t i = 0; i < n; i++)
        expected[tokens[i]]++;
    for (int32_t t = 0; t < N_VOCAB; t++) {
        const lsv_count_page *page = lsv_counts_page(counts, t / LSV_BLOCK);
        assert_int_equal(page ? page->counts[t % LSV_BLOCK] : 0, expected[t]);
        assert_int_equal(page && page->slots >> t % LSV_BLOCK & 1, expected[t] > 0);
    }
}

/* The memory is of the exact size, so a sanitizer sees a page too many. */
static void a_stretch_can_move_anywhere(void **state) {
    (void)state;
    rng r = {1};
    lsv_token history[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        history[i] = rng_chance(&r, 0.5) ? random_token(&r, N_VOCAB) : rng_below(&r, N_VOCAB);
    static const int32_t longest[] = {1, 3, 12, LENGTH};
    for (size_t i = 0; i < COUNT(longest); i++) {
        lsv_counts *counts = new_array(lsv_counts_size(N_VOCAB, longest[i]), 1);
        lsv_counts_clear(counts, N_VOCAB);
        for (int32_t move = 0, end = 0; move < 300; move++) {
            end = (end + (rng_chance(&r, 0.1) ? rng_below(&r, LENGTH) : rng_between(&r, -3, 4)) +
                   LENGTH) %
                  LENGTH;
            const int32_t n = lsv_smaller(end, longest[i] - rng_below(&r, 2));
            lsv_counts_move(counts, history, end - n, end, NULL);
            require_counted(counts, history + end - n, n);
        }
        free(counts);
    }
}

static void move_at_random(rng *r, lsv_chain **chain, const stage *penalties) {
    const int32_t length = (int32_t)history_length(*chain);
    lsv_token tokens[LENGTH];
    random_history(r, N_VOCAB, tokens, LENGTH);
    const int32_t move = rng_below(r, 9);
    if (move == 0) {
        assert_ok(lsv_chain_prompt(*chain, tokens, (size_t)rng_below(r, LENGTH)));
    } else if (move == 1) {
        assert_ok(lsv_chain_rewind(*chain, (size_t)rng_below(r, length + 1)));
    } else if (move == 2) {
        assert_ok(lsv_chain_drop_oldest(*chain, (size_t)rng_below(r, length + 1)));
    } else if (move == 3) {
        replace_stages(*chain, penalties, 1);
    } else if (move <= 5) {
        lsv_chain *other = chain_of(N_VOCAB, penalties, (size_t)rng_below(r, 2));
        assert_ok(lsv_chain_prompt(other, tokens, 100));
        const snapshot saved = snapshot_of(*chain);
        assert_ok(move == 4 ? lsv_chain_copy(other, *chain)
                            : lsv_chain_load(other, saved.bytes, saved.size));
        free(saved.bytes);
        lsv_chain_free(*chain);
        *chain = other;
    } else {
        for (int32_t left = rng_below(r, 300); left > 0; left--)
            assert_ok(lsv_chain_accept(*chain, tokens[left]));
    }
}

static void a_chain_equals_the_plain_function_after_every_call(void **state) {
    (void)state;
    lsv_workspace *work;
    assert_ok(lsv_workspace_new(N_VOCAB, &work));
    for (int round = 0, rounds = test_rounds(60); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const stage penalties = random_stage(&r, PENALTIES, N_VOCAB, false);
        lsv_chain *chain = chain_of(N_VOCAB, NULL, 0);
        assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1, 1)));
        add_stages(chain, &penalties, 1);
        for (int i = 0; i < 20; i++) {
            float row[N_VOCAB];
            float probs[N_VOCAB];
            random_row(&r, ROW_FLAT, row, N_VOCAB);
            assert_ok(lsv_chain_probs(chain, row, probs));
            step at = {0};
            at.history = lsv_chain_history(chain, &at.n_history, &at.n_prompt);
            assert_ok(stage_apply(work, &penalties, row, N_VOCAB, &at));
            assert_ok(lsv_softmax(work, row, N_VOCAB));
            assert_floats_equal(probs, row, N_VOCAB);
            move_at_random(&r, &chain, &penalties);
        }
        lsv_chain_free(chain);
    }
    lsv_workspace_free(work);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stretch_can_move_anywhere),
        cmocka_unit_test(a_chain_equals_the_plain_function_after_every_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
