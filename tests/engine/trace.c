/* Records the rows of a real reply, and replays them in every way that must give the
 * same tokens. */
#include "fixture.h"

enum {
    N_ROWS = 256
};

#define SEEDED(settings) "{\"seed\": 7, " settings "}"
#define DEFAULTS "\"top_k\": 40, \"top_p\": 0.95, \"min_p\": 0.05, \"temperature\": 0.8"

/* The first one writes the reply. */
static const char *const replayed[] = {
    SEEDED(DEFAULTS ", \"ignore_eos\": true"),
    SEEDED(DEFAULTS ", \"repeat_penalty\": 1.1, \"frequency_penalty\": 0.1"),
    SEEDED("\"dry_multiplier\": 0.8, \"min_p\": 0.05, \"xtc_probability\": 0.5"),
    SEEDED("\"temperature\": 1"),
    SEEDED("\"top_p\": 0.95, \"dynatemp_range\": 0.4"),
    SEEDED("\"typical_p\": 0.9"),
    SEEDED("\"top_n_sigma\": 1, \"temperature\": 1.5"),
    SEEDED("\"mirostat\": 2"),
    SEEDED("\"samplers\": [\"min_p\", \"adaptive_p\"], \"min_p\": 0.02, \"adaptive_target\": 0.3"),
};

static model m;
static token_list prompt;
static float *rows;
static lsv_token reply[N_ROWS];
static lsv_token expected[COUNT(replayed)][N_ROWS]; /* from `next` with the scalar kernels */

static const float *row_at(size_t index) {
    return rows + index * (size_t)m.n_vocab;
}

static void replay(lsv_chain *chain, size_t from, size_t to, lsv_token *tokens) {
    for (size_t i = from; i < to; i++)
        assert_ok(lsv_chain_next(chain, row_at(i), &tokens[i]));
}

static int record(void **state) {
    (void)state;
    prompt = tokenize_request(&m, "Write a long story about a lighthouse keeper who finds a map.");
    rows = NEW_ARRAY(float, (size_t)N_ROWS *(size_t)m.n_vocab);
    lsv_chain *chain = chain_of(&m, replayed[0], prompt);
    model_start(&m, prompt.n + N_ROWS, 1);
    for (size_t i = 0; i < N_ROWS; i++) {
        const float *row =
            i == 0 ? model_decode(&m, prompt.ids, prompt.n) : model_decode(&m, &reply[i - 1], 1);
        memcpy(rows + i * (size_t)m.n_vocab, row, (size_t)m.n_vocab * sizeof *row);
        assert_ok(lsv_chain_next(chain, row, &reply[i]));
    }
    lsv_chain_free(chain);

    for (size_t s = 0; s < COUNT(replayed); s++) {
        chain = chain_of(&m, replayed[s], prompt);
        assert_ok(lsv_chain_set_kernels(chain, "scalar"));
        replay(chain, 0, N_ROWS, expected[s]);
        lsv_chain_free(chain);
    }
    return 0;
}

/* ---- One seed, one reply ---- */

static void assert_expected(size_t s, const lsv_token *tokens, const char *way) {
    for (size_t i = 0; i < N_ROWS; i++)
        if (tokens[i] != expected[s][i])
            fail_with("%s, %s: token %zu is %d, not %d", replayed[s], way, i, tokens[i],
                      expected[s][i]);
}

static void the_seed_decides_the_tokens(void **state) {
    (void)state;
    assert_expected(0, reply, "live");
    for (size_t s = 0; s < COUNT(replayed); s++) {
        lsv_token tokens[N_ROWS];
        lsv_chain *chain = chain_of(&m, replayed[s], prompt);
        assert_ok(lsv_chain_seed(chain, 8, 0));
        replay(chain, 0, N_ROWS, tokens);
        assert_memory_not_equal(tokens, expected[s], sizeof tokens);
        lsv_chain_free(chain);
    }
}

static void each_kernel_set_gives_the_same_tokens(void **state) {
    (void)state;
    static const char *const names[] = {"avx2", "avx512", "neon"};
    for (size_t k = 0; k < COUNT(names); k++) {
        lsv_status status = LSV_OK;
        for (size_t s = 0; s < COUNT(replayed) && status == LSV_OK; s++) {
            lsv_token tokens[N_ROWS];
            lsv_chain *chain = chain_of(&m, replayed[s], prompt);
            status = lsv_chain_set_kernels(chain, names[k]);
            if (status != LSV_ERROR_UNSUPPORTED) {
                assert_ok(status);
                replay(chain, 0, N_ROWS, tokens);
                assert_expected(s, tokens, names[k]);
            }
            lsv_chain_free(chain);
        }
        printf("%s: %s\n", names[k], status == LSV_OK ? "as scalar" : "not on this CPU");
    }
}

/* The drafter is wrong one time in five. */
static void speculate(size_t s, size_t width) {
    lsv_token tokens[N_ROWS], draft[8];
    lsv_chain *chain = chain_of(&m, replayed[s], prompt);
    rng r = {width};
    size_t n_whole = 0, n_cut = 0;
    for (size_t done = 0, n_out; done < N_ROWS; done += n_out) {
        const size_t n_draft = done + width < N_ROWS ? width : N_ROWS - 1 - done;
        for (size_t i = 0; i < n_draft; i++)
            draft[i] = rng_chance(&r, 0.2) ? rng_below(&r, m.n_vocab) : expected[s][done + i];
        assert_ok(lsv_chain_verify(chain, row_at(done), (size_t)m.n_vocab, draft, n_draft,
                                   tokens + done, &n_out));
        assert_in_range(n_out, 1, n_draft + 1);
        n_whole += n_out == width + 1;
        n_cut += n_out <= n_draft;
    }
    assert_expected(s, tokens, "verify");
    assert_true(n_whole > 0 && n_cut > 0);
    lsv_chain_free(chain);
}

static void verify_gives_the_same_tokens_at_widths_1_4_and_8(void **state) {
    (void)state;
    for (size_t s = 0; s < COUNT(replayed); s++) {
        speculate(s, 1);
        speculate(s, 4);
        speculate(s, 8);
    }
}

/* Frees the chain, and gives a blank one that has loaded its state. */
static lsv_chain *hand_over(lsv_chain *chain) {
    size_t size;
    lsv_chain_save(chain, NULL, 0, &size);
    char *saved = NEW_ARRAY(char, size);
    assert_ok(lsv_chain_save(chain, saved, size, &size));
    lsv_chain_free(chain);
    chain = chain_of(&m, "{}", (token_list){NULL, 0});
    assert_ok(lsv_chain_load(chain, saved, size));
    free(saved);
    return chain;
}

static void saving_and_loading_gives_the_same_tokens(void **state) {
    (void)state;
    for (size_t s = 0; s < COUNT(replayed); s++) {
        lsv_token tokens[N_ROWS];
        lsv_chain *chain = chain_of(&m, replayed[s], prompt);
        for (size_t done = 0; done < N_ROWS; done += N_ROWS / 8) {
            chain = hand_over(chain);
            replay(chain, done, done + N_ROWS / 8, tokens);
        }
        assert_expected(s, tokens, "saved and loaded");
        lsv_chain_free(chain);
    }
}

/* ---- The tokens that reach the draw, here and in libllama ---- */

typedef struct difference {
    int n_tokens;
    double mass; /* of those tokens, each under the side that keeps it */
} difference;

/* Uses up `ours`. */
static difference compare_kept(float *ours, llama_token_data_array theirs) {
    difference found = {0, 0};
    for (size_t i = 0; i < theirs.size; i++) {
        const llama_token_data *kept = &theirs.data[i];
        if (kept->logit == -INFINITY)
            continue;
        if (ours[kept->id] == 0)
            found = (difference){found.n_tokens + 1, found.mass + kept->p};
        ours[kept->id] = 0;
    }
    for (lsv_token token = 0; token < m.n_vocab; token++)
        if (ours[token] > 0)
            found = (difference){found.n_tokens + 1, found.mass + ours[token]};
    return found;
}

static void report_kept(const char *settings) {
    lsv_options *options = options_of(settings);
    lsv_chain *chain = chain_of(&m, settings, prompt);
    twin t = twin_new(&m, chain, options, prompt.n + N_ROWS);
    assert_null(t.lacks);
    float *probs = NEW_ARRAY(float, m.n_vocab);
    int n_differ = 0;
    difference worst = {0, 0};
    for (size_t i = 0; i < N_ROWS; i++) {
        assert_ok(lsv_chain_probs(chain, row_at(i), probs));
        const difference found = compare_kept(probs, twin_sample(&t, row_at(i)));
        n_differ += found.n_tokens > 0;
        worst.n_tokens = found.n_tokens > worst.n_tokens ? found.n_tokens : worst.n_tokens;
        worst.mass = fmax(found.mass, worst.mass);
        assert_ok(lsv_chain_accept(chain, reply[i]));
        twin_accept(&t, reply[i]);
    }
    printf("%3d of %d rows differ, by at most %d tokens and a mass of %.1e: %s\n", n_differ, N_ROWS,
           worst.n_tokens, worst.mass, settings);
    /* A float sum of n weights is off by at most n * FLT_EPSILON / 2, so libllama's edge moves by
     * about that mass. One row may also have a likelier token right on the edge. */
    assert_true(n_differ <= 1 || worst.mass < m.n_vocab * FLT_EPSILON / 2);
    free(probs);
    twin_free(&t);
    lsv_chain_free(chain);
    lsv_options_free(options);
}

static void kept_sets_differ_from_libllamas_only_by_rounding(void **state) {
    (void)state;
    report_kept("{" DEFAULTS "}");
    report_kept("{" DEFAULTS ", \"repeat_penalty\": 1.1, \"frequency_penalty\": 0.1}");
    report_kept("{\"dry_multiplier\": 0.8, \"min_p\": 0.05, \"xtc_probability\": 1}");
    report_kept("{\"top_n_sigma\": 1}");
    report_kept("{\"top_p\": 0.95}");
    report_kept("{\"typical_p\": 0.9}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seed_decides_the_tokens),
        cmocka_unit_test(each_kernel_set_gives_the_same_tokens),
        cmocka_unit_test(verify_gives_the_same_tokens_at_widths_1_4_and_8),
        cmocka_unit_test(saving_and_loading_gives_the_same_tokens),
        cmocka_unit_test(kept_sets_differ_from_libllamas_only_by_rounding),
    };
    m = load_test_model();
    const int n_failed = cmocka_run_group_tests(tests, record, NULL);
    free(rows);
    free(prompt.ids);
    model_unload(&m);
    return n_failed;
}
