/* After any sequence of calls, a chain equals one that is replayed from scratch.
 *
 * The journal holds only what should still matter. Rewinding strikes tokens from it, and cloning,
 * copying, saving and queries add nothing, so the replay makes none of those calls. */
#include "support/model.h"

enum {
    N_CALLS = 60,
    N_ROWS = 4,
    N_RECIPES = 4,
    LONGEST_PROMPT = 20,
    LONGEST_DRAFT = 3,
    NO_ROW = -1
};

typedef struct entry {
    enum {
        TOKEN,
        STAGES,
        SEED,
        SKIP,
        DROP
    } kind;
    int32_t value;
    int32_t sampled_row; /* of a token: the row that was sampled just before, or NO_ROW */
} entry;

typedef struct run {
    rng r;
    int32_t n_vocab;
    float *rows[N_ROWS];
    recipe recipes[N_RECIPES];
    lsv_token prompt[LONGEST_PROMPT];
    size_t n_prompt;
    entry journal[N_CALLS * (LONGEST_DRAFT + 1) + 1];
    size_t n_entries;
    int32_t sampled_row;
    lsv_chain *chain;
    lsv_chain *spare; /* an earlier state, to be copied or loaded over */
} run;

static void perform(const run *s, lsv_chain *chain, entry e) {
    switch (e.kind) {
    case TOKEN:
        if (e.sampled_row != NO_ROW)
            sample_token(chain, s->rows[e.sampled_row]);
        assert_ok(lsv_chain_accept(chain, e.value));
        break;
    case STAGES:
        replace_stages(chain, s->recipes[e.value].stages, s->recipes[e.value].n_stages);
        break;
    case SEED:
        assert_ok(lsv_chain_seed(chain, (uint64_t)e.value / 3, (uint64_t)e.value % 3));
        break;
    case SKIP:
        assert_ok(lsv_chain_set_position(chain, lsv_chain_position(chain) + (uint64_t)e.value));
        break;
    case DROP:
        assert_ok(lsv_chain_drop_oldest(chain, (size_t)e.value));
    }
}

static void note(run *s, entry e) {
    s->journal[s->n_entries++] = e;
    s->sampled_row = NO_ROW;
}

static void note_and_perform(run *s, entry e) {
    perform(s, s->chain, e);
    note(s, e);
}

static void strike(run *s, size_t index) {
    s->n_entries--;
    memmove(s->journal + index, s->journal + index + 1, (s->n_entries - index) * sizeof(entry));
}

static void call_prompt(run *s) {
    s->n_prompt = (size_t)rng_below(&s->r, LONGEST_PROMPT + 1);
    random_history(&s->r, s->n_vocab, s->prompt, s->n_prompt);
    assert_ok(lsv_chain_prompt(s->chain, s->prompt, s->n_prompt));
    for (size_t i = s->n_entries; i-- > 0;)
        if (s->journal[i].kind != STAGES && s->journal[i].kind != SEED)
            strike(s, i);
    s->sampled_row = NO_ROW;
}

static void call_rewind(run *s) {
    const int32_t length = (int32_t)history_length(s->chain);
    if (length == 0)
        return;
    size_t n = (size_t)rng_between(&s->r, 1, length < 3 || rng_chance(&s->r, 0.2) ? length : 3);
    assert_ok(lsv_chain_rewind(s->chain, n));
    for (size_t i = s->n_entries; n > 0 && i-- > 0;)
        if (s->journal[i].kind == TOKEN) {
            strike(s, i);
            n--;
        }
    s->n_prompt -= n;
    s->sampled_row = NO_ROW;
}

static void call_next(run *s) {
    const int32_t row = rng_below(&s->r, N_ROWS);
    lsv_token token = -1;
    if (lsv_chain_next(s->chain, s->rows[row], &token) == LSV_OK)
        note(s, (entry){TOKEN, token, row});
}

static void call_sample(run *s) {
    const int32_t row = rng_below(&s->r, N_ROWS);
    if (lsv_chain_sample(s->chain, s->rows[row], &(lsv_token){0}) == LSV_OK)
        s->sampled_row = row;
}

/* The token that a row gives now, found on a clone so that nothing is noted. */
static lsv_token peek(const run *s, int32_t row) {
    lsv_chain *clone = NULL;
    lsv_token token = 0;
    assert_ok(lsv_chain_clone(s->chain, &clone));
    (void)lsv_chain_sample(clone, s->rows[row], &token);
    lsv_chain_free(clone);
    return token;
}

static void call_accept(run *s) {
    const bool as_sampled = s->sampled_row != NO_ROW && rng_chance(&s->r, 0.7);
    const lsv_token token = as_sampled ? peek(s, s->sampled_row) : random_token(&s->r, s->n_vocab);
    assert_ok(lsv_chain_accept(s->chain, token));
    note(s, (entry){TOKEN, token, s->sampled_row});
}

/* Rows are in one array, so verify reads them in order. */
static void call_verify(run *s) {
    const size_t n_draft = (size_t)rng_below(&s->r, LONGEST_DRAFT + 1);
    lsv_token draft[LONGEST_DRAFT];
    lsv_token out[LONGEST_DRAFT + 1];
    size_t n_out = 0;
    for (int32_t i = 0; i < LONGEST_DRAFT; i++)
        draft[i] = peek(s, i);
    if (lsv_chain_verify(s->chain, s->rows[0], (size_t)s->n_vocab, draft, n_draft, out, &n_out) ==
        LSV_OK)
        for (size_t i = 0; i < n_out; i++)
            note(s, (entry){TOKEN, out[i], (int32_t)i});
}

/* Goes on with a duplicate, made in one of three ways. */
static void call_duplicate(run *s) {
    const int32_t way = rng_below(&s->r, 3);
    if (way == 0) {
        lsv_chain_free(s->spare);
        assert_ok(lsv_chain_clone(s->chain, &s->spare));
    } else if (way == 1) {
        assert_ok(lsv_chain_copy(s->spare, s->chain));
    } else {
        const snapshot saved = snapshot_of(s->chain);
        assert_ok(lsv_chain_load(s->spare, saved.bytes, saved.size));
        assert_true(chain_matches(s->spare, saved));
        free(saved.bytes);
    }
    lsv_chain *original = s->chain;
    s->chain = s->spare;
    s->spare = original;
}

static void call_replace(run *s) {
    note_and_perform(s, (entry){STAGES, rng_below(&s->r, N_RECIPES), NO_ROW});
}

static void call_reseed(run *s) {
    note_and_perform(
        s, (entry){rng_chance(&s->r, 0.5) ? SEED : SKIP, rng_between(&s->r, 1, 1000000), NO_ROW});
}

static void call_drop(run *s) {
    const int32_t length = (int32_t)history_length(s->chain);
    if (length > 0)
        note_and_perform(s, (entry){DROP, rng_between(&s->r, 1, length), NO_ROW});
}

static void call_cancel(run *s) {
    assert_ok(lsv_chain_begin_stages(s->chain));
    add_stages(s->chain, s->recipes[0].stages, s->recipes[0].n_stages);
    lsv_chain_cancel_stages(s->chain);
    assert_ok(lsv_chain_reserve(s->chain, (size_t)rng_below(&s->r, 300)));
}

static bool same_history(const lsv_chain *a, const lsv_chain *b) {
    size_t n[2];
    size_t n_prompt[2];
    const lsv_token *tokens[] = {lsv_chain_history(a, &n[0], &n_prompt[0]),
                                 lsv_chain_history(b, &n[1], &n_prompt[1])};
    return n[0] == n[1] && n_prompt[0] == n_prompt[1] &&
           lsv_chain_position(a) == lsv_chain_position(b) &&
           (n[0] == 0 || memcmp(tokens[0], tokens[1], n[0] * sizeof(lsv_token)) == 0);
}

static bool equals_its_replay(const run *s) {
    lsv_chain *replay = chain_of(s->n_vocab, NULL, 0);
    assert_ok(lsv_chain_prompt(replay, s->prompt, s->n_prompt));
    for (size_t i = 0; i < s->n_entries; i++)
        perform(s, replay, s->journal[i]);

    const size_t n = (size_t)s->n_vocab;
    float *probs = NEW_ARRAY(float, 2 * n);
    lsv_token token = 0;
    (void)lsv_chain_sample(replay, s->rows[0], &token);
    const bool same = same_history(s->chain, replay) && token == peek(s, 0) &&
                      lsv_chain_probs(s->chain, s->rows[0], probs) ==
                          lsv_chain_probs(replay, s->rows[0], probs + n) &&
                      memcmp(probs, probs + n, n * sizeof *probs) == 0;
    free(probs);
    lsv_chain_free(replay);
    return same;
}

/* Recipes lean on the history, and often share a selector so that its state is handed on. */
static void choose_recipes(run *s) {
    static const stage_kind readers[] = {
        PENALTIES,       PENALTIES, DRY,   DRY,           MIN_TOKENS, MIN_LENGTH, BAN_FIRST,
        NO_REPEAT_NGRAM, XTC,       TOP_K, SEQUENCE_BIAS, END_BIAS,   FORCE_AT};
    stage selector = STAGE(DRAW);
    for (size_t i = 0; i < N_RECIPES; i++) {
        recipe *plan = &s->recipes[i];
        for (int32_t left = rng_below(&s->r, 4); left > 0; left--)
            plan->stages[plan->n_stages++] =
                random_stage(&s->r, RNG_PICK(&s->r, readers), s->n_vocab, false);
        if (i == 0 || rng_chance(&s->r, 0.5))
            selector = random_stage(&s->r, (stage_kind)rng_between(&s->r, GREEDY, ADAPTIVE_P),
                                    s->n_vocab, false);
        plan->stages[plan->n_stages++] = selector;
    }
}

static void random_calls_equal_a_replay(void **state) {
    (void)state;
    static void (*const calls[])(run *) = {
        call_next,      call_next,      call_next,     call_next,   call_next,   call_sample,
        call_sample,    call_accept,    call_accept,   call_accept, call_verify, call_verify,
        call_rewind,    call_rewind,    call_replace,  call_reseed, call_drop,   call_cancel,
        call_duplicate, call_duplicate, call_duplicate};
    for (int round = 0, rounds = test_rounds(200); round < rounds; round++) {
        run s = {.r = {(uint64_t)round}};
        s.n_vocab = rng_between(&s.r, 3, 140);
        float *rows = NEW_ARRAY(float, N_ROWS *(size_t)s.n_vocab);
        for (int i = 0; i < N_ROWS; i++) {
            s.rows[i] = rows + (size_t)i * (size_t)s.n_vocab;
            random_row(&s.r, i % 3 ? ROW_REAL_LIKE : ROW_FLAT, s.rows[i], s.n_vocab);
        }
        choose_recipes(&s);
        s.chain = chain_of(s.n_vocab, NULL, 0);
        s.spare = chain_of(s.n_vocab, NULL, 0);
        call_replace(&s);
        for (int i = 0; i < N_CALLS; i++) {
            const int32_t call =
                rng_chance(&s.r, i ? 0.02 : 0.8) ? -1 : rng_below(&s.r, COUNT(calls));
            (call < 0 ? call_prompt : calls[call])(&s);
            if (!equals_its_replay(&s))
                fail_with("round %d differs after call %d, which is calls[%d]", round, i, call);
        }
        lsv_chain_free(s.chain);
        lsv_chain_free(s.spare);
        free(rows);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_equal_a_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
