/* Random calls on a chain with grammars and budgets. After each, it must agree with a new chain
 * that gets to the same history by going only forwards: no rewind, copy, load or speculation. */
#include "support/text_fixture.h"

enum {
    MAX_EVENTS = 512,
    MAX_DRAFT = 3,
    N_CALLS = 70,
    N_GRAMMARS = 5,
    N_BUDGETS = 4
};

/* The only tokens that rows offer, so that tags and triggers come up often. */
static const lsv_token alphabet[] = {'a', 'b', '(', ')', '[', ']', THINK, END_THINK, 0xc3, EOS};

/* The first of each stands for none. */
static lsv_grammar *grammars[N_GRAMMARS];
static lsv_reasoning_params budgets[N_BUDGETS];

static int set_up(void **state) {
    make_toy_vocab(state);
    static const char nested[] = "root ::= \"(\" ([ab[\\]] | <think> | root)* \")\" [ab]*";
    grammars[1] = new_grammar(nested, EAGER);
    grammars[2] = new_grammar(nested, TRIGGERS(on_pattern("[ab\\]](\\()"), on_word("((")));
    grammars[3] = new_grammar("root ::= (</think> | \"]\"+) \"a\"{1,3} [^a]*",
                              TRIGGERS(on_token(END_THINK), on_word("]]")));
    grammars[4] = new_grammar("root ::= \"b\" [^()]*", TRIGGERS(on_pattern("(b)(?!ab)..")));

    static const lsv_token start[] = {'[', 'a'};
    static const lsv_token ends[] = {']', ']', 'b', ']', 'b'};
    static const size_t end_lengths[] = {2, 3};
    static const lsv_token closing[] = {'a', ']', ']', 'a'};
    budgets[1] = think_params(3);
    budgets[2] = think_params(-1);
    budgets[3] = (lsv_reasoning_params){sizeof *budgets, start, 2,          ends, end_lengths, 2,
                                        closing,         4,     .budget = 5};
    return 0;
}

static int tear_down(void **state) {
    for (int i = 0; i < N_GRAMMARS; i++)
        lsv_grammar_free(grammars[i]);
    return free_toy_vocab(state);
}

/* ---- The script: what the new chain is told ---- */

typedef enum event_kind {
    PROMPT_TOKEN,
    TOKEN,
    DEMAND,
    DROP,
    REPLACE
} event_kind;

typedef struct event {
    event_kind kind;
    int value; /* a token, a count, or a grammar and a budget */
    int place; /* the length of the history after it, dropped tokens included */
} event;

typedef struct script {
    event events[MAX_EVENTS];
    int n;
    int end;
    int dropped;
    int stages;
} script;

static void record(script *s, event_kind kind, int value) {
    assert_true(s->n < MAX_EVENTS);
    s->end += kind == PROMPT_TOKEN || kind == TOKEN;
    s->events[s->n++] = (event){kind, value, s->end};
}

/* Tokens and demands after the new end vanish. Drops stay, and so do replacements, now at
 * the end. */
static void record_rewind(script *s, int n_tokens) {
    const script old = *s;
    s->end -= n_tokens;
    while (s->n > 0 && s->events[s->n - 1].place > s->end)
        s->n--;
    const int first_later = s->n;
    for (event_kind kind = DROP; kind <= REPLACE; kind++)
        for (int i = first_later; i < old.n; i++)
            if (old.events[i].kind == kind)
                record(s, kind, old.events[i].value);
}

static void replace_stages(lsv_chain *chain, int stages) {
    assert_ok(lsv_chain_begin_stages(chain));
    if (stages % N_GRAMMARS > 0)
        assert_ok(lsv_chain_add_grammar(chain, grammars[stages % N_GRAMMARS]));
    if (stages / N_GRAMMARS > 0)
        assert_ok(lsv_chain_add_reasoning_budget(chain, &budgets[stages / N_GRAMMARS]));
    assert_ok(lsv_chain_commit_stages(chain));
}

static lsv_chain *play(const script *s) {
    lsv_chain *chain = new_chain();
    lsv_token prompt[MAX_EVENTS];
    int i = 0;
    for (; i < s->n && s->events[i].kind == PROMPT_TOKEN; i++)
        prompt[i] = s->events[i].value;
    assert_ok(lsv_chain_prompt(chain, prompt, (size_t)i));
    for (const event *e = s->events + i; e < s->events + s->n; e++) {
        if (e->kind == TOKEN)
            assert_ok(lsv_chain_accept(chain, e->value));
        else if (e->kind == DEMAND)
            assert_ok(lsv_chain_end_reasoning(chain));
        else if (e->kind == DROP)
            assert_ok(lsv_chain_drop_oldest(chain, (size_t)e->value));
        else
            replace_stages(chain, e->value);
    }
    return chain;
}

/* ---- The calls ---- */

typedef struct run {
    rng r;
    script script;
    lsv_chain *chain;
    lsv_chain *spare; /* left over from earlier, to copy and load into */
    lsv_chain *expected;
    float rows[MAX_DRAFT + 1][N_VOCAB];
} run;

static void call_accept(run *t) {
    const lsv_token token = RNG_PICK(&t->r, alphabet);
    const lsv_status status = lsv_chain_accept(t->expected, token);
    assert_true(status == LSV_OK || status == LSV_ERROR_FORBIDDEN);
    assert_status(lsv_chain_accept(t->chain, token), status);
    if (status == LSV_OK)
        record(&t->script, TOKEN, token);
}

static void call_next(run *t) {
    lsv_token expected = -1;
    lsv_token got = -1;
    const lsv_status status = lsv_chain_next(t->expected, t->rows[0], &expected);
    assert_status(lsv_chain_next(t->chain, t->rows[0], &got), status);
    if (status != LSV_OK)
        return;
    assert_int_equal(got, expected);
    record(&t->script, TOKEN, got);
}

static void call_verify(run *t) {
    lsv_token expected[MAX_DRAFT + 1] = {0};
    lsv_token draft[MAX_DRAFT + 1] = {0};
    lsv_status status = LSV_OK;
    size_t n = 0;
    for (bool goes_on = true; goes_on; n++) {
        status = lsv_chain_next(t->expected, t->rows[n], &expected[n]);
        draft[n] = status == LSV_OK && rng_chance(&t->r, 0.8) ? expected[n] : 'a';
        goes_on = status == LSV_OK && n < MAX_DRAFT && draft[n] == expected[n] && draft[n] != EOS;
    }
    lsv_token got[MAX_DRAFT + 1];
    size_t n_got = 0;
    assert_status(
        lsv_chain_verify(t->chain, &t->rows[0][0], N_VOCAB, draft, MAX_DRAFT, got, &n_got), status);
    if (status != LSV_OK)
        return;
    assert_int_equal(n_got, n);
    assert_memory_equal(got, expected, n * sizeof *got);
    for (size_t i = 0; i < n; i++)
        record(&t->script, TOKEN, got[i]);
}

static int some_of_the_history(run *t) {
    const int length = t->script.end - t->script.dropped;
    return rng_between(&t->r, 0, length < 4 || rng_chance(&t->r, 0.2) ? length : 4);
}

static void call_rewind(run *t) {
    const int n = some_of_the_history(t);
    assert_ok(lsv_chain_rewind(t->chain, (size_t)n));
    record_rewind(&t->script, n);
}

static void call_drop_oldest(run *t) {
    const int n = some_of_the_history(t);
    assert_ok(lsv_chain_drop_oldest(t->chain, (size_t)n));
    t->script.dropped += n;
    record(&t->script, DROP, n);
}

static void call_replace(run *t) {
    script *s = &t->script;
    const int grammar =
        rng_chance(&t->r, 0.5) ? s->stages % N_GRAMMARS : rng_below(&t->r, N_GRAMMARS);
    const int budget =
        rng_chance(&t->r, 0.5) ? s->stages / N_GRAMMARS : rng_below(&t->r, N_BUDGETS);
    s->stages = budget * N_GRAMMARS + grammar;
    replace_stages(t->chain, s->stages);
    record(s, REPLACE, s->stages);
}

static void call_end_reasoning(run *t) {
    const bool has_budget = t->script.stages / N_GRAMMARS > 0;
    assert_status(lsv_chain_end_reasoning(t->chain), has_budget ? LSV_OK : LSV_ERROR_ORDER);
    if (has_budget)
        record(&t->script, DEMAND, 0);
}

static void call_prompt(run *t) {
    lsv_token prompt[4];
    const int n = rng_between(&t->r, 0, COUNT(prompt));
    t->script.n = t->script.end = t->script.dropped = 0;
    for (int i = 0; i < n; i++) {
        prompt[i] = RNG_PICK(&t->r, alphabet);
        record(&t->script, PROMPT_TOKEN, prompt[i]);
    }
    assert_ok(lsv_chain_prompt(t->chain, prompt, (size_t)n));
    record(&t->script, REPLACE, t->script.stages);
}

static void go_on_with_the_spare(run *t) {
    lsv_chain *old = t->chain;
    t->chain = t->spare;
    t->spare = old;
}

static void call_clone(run *t) {
    lsv_chain_free(t->spare);
    assert_ok(lsv_chain_clone(t->chain, &t->spare));
    go_on_with_the_spare(t);
}

static void call_copy(run *t) {
    assert_ok(lsv_chain_copy(t->spare, t->chain));
    go_on_with_the_spare(t);
}

static void call_save_and_load(run *t) {
    size_t size = 0;
    unsigned char *saved = save_chain(t->chain, &size);
    if (lsv_chain_load(t->spare, saved, size) != LSV_OK)
        fail_with("%s", lsv_chain_error(t->spare));
    free(saved);
    go_on_with_the_spare(t);
}

static void (*const calls[])(run *) = {
    call_accept,  call_accept,        call_accept, call_accept, call_accept,
    call_next,    call_next,          call_next,   call_next,   call_verify,
    call_verify,  call_verify,        call_rewind, call_rewind, call_drop_oldest,
    call_replace, call_end_reasoning, call_clone,  call_copy,   call_save_and_load};

/* ---- The comparison ---- */

static void fill_rows(run *t) {
    for (int row = 0; row <= MAX_DRAFT; row++) {
        for (int token = 0; token < N_VOCAB; token++)
            t->rows[row][token] = -INFINITY;
        for (size_t i = 0; i < COUNT(alphabet); i++)
            t->rows[row][alphabet[i]] = (float)rng_normal(&t->r);
    }
}

/* Returns how many tokens are allowed. */
static int compare(run *t) {
    float got[N_VOCAB] = {0};
    float expected[N_VOCAB] = {0};
    assert_status(lsv_chain_probs(t->chain, got, got),
                  lsv_chain_probs(t->expected, expected, expected));
    assert_floats_equal(got, expected, N_VOCAB);
    assert_int_equal(lsv_chain_is_reasoning(t->chain), lsv_chain_is_reasoning(t->expected));
    int n_allowed = 0;
    for (int token = 0; token < N_VOCAB; token++)
        n_allowed += got[token] > 0;
    return n_allowed;
}

static void any_calls_agree_with_a_chain_replayed_from_scratch(void **state) {
    (void)state;
    const int rounds = test_rounds(150);
    int n_forced = 0;
    int n_masked = 0;
    for (int round = 0; round < rounds; round++) {
        run t = {.r = {(uint64_t)round}, .chain = new_chain(), .spare = new_chain()};
        t.script.stages = round % (N_GRAMMARS * N_BUDGETS);
        replace_stages(t.chain, t.script.stages);
        call_prompt(&t);
        for (int i = 0; i < N_CALLS; i++) {
            t.expected = play(&t.script);
            const int n_allowed = compare(&t);
            n_forced += n_allowed == 1 && lsv_chain_is_reasoning(t.chain);
            n_masked += n_allowed > 1 && n_allowed < N_VOCAB;
            fill_rows(&t);
            (rng_chance(&t.r, 0.02) ? call_prompt : RNG_PICK(&t.r, calls))(&t);
            lsv_chain_free(t.expected);
        }
        lsv_chain_free(t.chain);
        lsv_chain_free(t.spare);
    }
    assert_true(n_forced > rounds);
    assert_true(n_masked > 10 * rounds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_calls_agree_with_a_chain_replayed_from_scratch),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
