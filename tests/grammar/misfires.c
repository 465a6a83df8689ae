/* A lazy grammar's mask holds a token if and only if accepting it succeeds. */
#include "base/mask.h"
#include "grammar/matcher.h"
#include "support/text_fixture.h"

enum {
    MOST_TOKENS = 70,
    LONGEST_PIECE = 5,
    MOST_TRIGGERS = 4,
    LONGEST_SOURCE = 600,
    N_STEPS = 40,
    END = 0
};

typedef struct source {
    char text[LONGEST_SOURCE];
    size_t length;
} source;

/* A random vocabulary over a, b, c and the space, with a lazy grammar. */
typedef struct world {
    rng *r;
    int32_t n_vocab;
    lsv_vocab *vocab;
    source gbnf;
    source texts[MOST_TRIGGERS];
    lsv_trigger triggers[MOST_TRIGGERS];
    size_t n_triggers;
    lsv_grammar *grammar;
} world;

typedef struct tally {
    size_t n_free, n_barring, n_fired;
} tally;

static void add(source *s, const char *text) {
    s->length += (size_t)snprintf(s->text + s->length, sizeof s->text - s->length, "%s", text);
    assert_true(s->length < sizeof s->text);
}

static char random_letter(rng *r) {
    return "aaabbcc "[rng_below(r, 8)];
}

/* Some pieces are empty, some are equal, and some hold a NUL or a byte that is not UTF-8. */
static void make_vocab(world *w) {
    char texts[MOST_TOKENS][LONGEST_PIECE];
    const char *pieces[MOST_TOKENS];
    size_t lengths[MOST_TOKENS];
    w->n_vocab = rng_between(w->r, 8, MOST_TOKENS);
    for (int32_t t = 0; t < w->n_vocab; t++) {
        pieces[t] = texts[t];
        lengths[t] = rng_chance(w->r, 0.04) ? 0 : (size_t)rng_between(w->r, 1, LONGEST_PIECE);
        for (size_t i = 0; i < lengths[t]; i++)
            texts[t][i] = (char)(rng_chance(w->r, 0.03) ? "\0\xC3"[t % 2] : random_letter(w->r));
    }
    assert_ok(lsv_vocab_new(pieces, lengths, w->n_vocab, &w->vocab));
    assert_ok(lsv_vocab_set_eog(w->vocab, TOKENS_N(END)));
}

static void make_gbnf(world *w) {
    static const char *const items[] = {"\"a\"",   "\"b\"",    "\"ab\"",   "[ab]",  "[bc ]",
                                        "[^c]*",   "[^b]+",    "[abc]{2}", ".",     "[a ]*",
                                        "<[1-4]>", "!<[2,5]>", ".{0,4}",   "\"c\"?"};
    add(&w->gbnf, "root ::=");
    for (int32_t n_choices = rng_between(w->r, 1, 3); n_choices > 0; n_choices--) {
        for (int32_t n = rng_between(w->r, 1, 4); n > 0; n--) {
            add(&w->gbnf, " ");
            add(&w->gbnf, RNG_PICK(w->r, items));
        }
        add(&w->gbnf, n_choices > 1 ? " |" : "");
    }
}

static void add_terms(rng *r, source *s) {
    static const char *const terms[] = {
        "a",      "b",       "c",        " ",        "ab",      "ca",        "bc",  "cc",
        "a",      "b",       "c",        "[ab]",     ".",       "[^a]",      "a+",  "\\s*",
        "[^c]*",  ".*?",     "[^b]+",    "(?:a|bc)", "(?:.b)*", "b?",        "\\b", "\\B",
        "(?!ab)", "(?=bca)", "(?!c|b )", "$",        "(?:^|c)", "[\\s\\S]*", "\\0", "c{2,3}"};
    for (int32_t n = rng_between(r, 1, 3); n > 0; n--)
        add(s, RNG_PICK(r, terms));
}

static void make_pattern(rng *r, source *s) {
    static const char *const closings[] = {")", ")", ")", ")?", ")+", "|)"};
    for (int32_t n = rng_between(r, 1, 3); n > 0; n--) {
        const bool is_group = rng_chance(r, 0.4);
        add(s, is_group ? "(" : "");
        add_terms(r, s);
        add(s, is_group ? RNG_PICK(r, closings) : "");
        add(s, n > 1 && rng_chance(r, 0.1) ? "|" : "");
    }
}

static lsv_trigger make_trigger(world *w, source *s) {
    const int32_t type = rng_below(w->r, 4);
    if (type == LSV_TRIGGER_TOKEN)
        return on_token(rng_between(w->r, 1, w->n_vocab - 1));
    if (type == LSV_TRIGGER_WORD) {
        for (int32_t n = rng_between(w->r, 2, 5); n > 0; n--)
            add(s, (char[]){random_letter(w->r), 0});
        return on_word(s->text);
    }
    const bool is_full = type == LSV_TRIGGER_FULL_PATTERN;
    add(s, is_full && rng_chance(w->r, 0.7) ? "[\\s\\S]*?" : "");
    make_pattern(w->r, s);
    add(s, is_full && rng_chance(w->r, 0.7) ? "[\\s\\S]*" : "");
    return is_full ? on_full_pattern(s->text) : on_pattern(s->text);
}

static void make_world(world *w) {
    make_vocab(w);
    make_gbnf(w);
    w->n_triggers = (size_t)rng_between(w->r, 1, MOST_TRIGGERS);
    for (size_t i = 0; i < w->n_triggers; i++)
        w->triggers[i] = make_trigger(w, &w->texts[i]);
    lsv_token all[MOST_TOKENS];
    for (lsv_token t = 0; t < w->n_vocab; t++)
        all[t] = t;
    lsv_grammar_params params = params_with(w->triggers, w->n_triggers);
    params.preserved_tokens = all;
    params.n_preserved_tokens = (size_t)w->n_vocab;
    char message[LSV_MESSAGE_SIZE];
    /* A word may happen to be the piece of the end token. */
    if (lsv_grammar_new(w->vocab, w->gbnf.text, w->gbnf.length, &params, &w->grammar, message,
                        sizeof message) != LSV_OK &&
        !strstr(message, "ends generation"))
        fail_with("%s", message);
}

/* Tries every token on `witness`, which holds the same text and never makes a mask. */
static void check_mask(const world *w, lsv_matcher *m, lsv_matcher *witness, tally *seen) {
    const uint32_t *mask = NULL;
    assert_ok(lsv_matcher_allowed(m, &mask, NULL));
    bool refused_any = false;
    for (lsv_token t = 0; t < w->n_vocab; t++) {
        const lsv_status status = lsv_matcher_accept(witness, t);
        if (status != (!mask || lsv_mask_has(mask, t) ? LSV_OK : LSV_ERROR_FORBIDDEN))
            fail_with("token %d gives status %d, against the mask, under %s with /%s/ /%s/", t,
                      status, w->gbnf.text, w->texts[0].text, w->texts[1].text);
        refused_any |= status != LSV_OK;
        if (status == LSV_OK)
            assert_ok(lsv_matcher_rewind(witness, 1));
    }
    if (!lsv_matcher_is_waiting(m)) {
        seen->n_fired++;
        return;
    }
    assert_int_equal(mask != NULL, refused_any);
    assert_true(!mask || lsv_mask_has(mask, END));
    *(mask ? &seen->n_barring : &seen->n_free) += 1;
}

/* Carries on in a clone, or in the spare matcher, which has been through other text. */
static void change_matcher(rng *r, lsv_matcher **m, lsv_matcher **spare) {
    lsv_matcher *old = *m;
    if (rng_chance(r, 0.5)) {
        lsv_matcher_free(*spare);
        assert_ok(lsv_matcher_clone(old, spare));
    } else {
        assert_ok(lsv_matcher_copy(*spare, old, NULL));
    }
    *m = *spare;
    *spare = old;
}

static void walk(const world *w, tally *seen) {
    lsv_matcher *m = NULL, *spare = NULL, *witness = NULL;
    assert_ok(lsv_matcher_new(w->grammar, &m));
    assert_ok(lsv_matcher_new(w->grammar, &spare));
    assert_ok(lsv_matcher_new(w->grammar, &witness));
    for (int step = 0; step < N_STEPS; step++) {
        if (rng_chance(w->r, 0.8))
            check_mask(w, m, witness, seen);
        const int32_t length = (int32_t)lsv_matcher_length(m);
        if (length > 0 && rng_chance(w->r, lsv_matcher_is_waiting(m) ? 0.15 : 0.8)) {
            const size_t n = rng_chance(w->r, 0.8) ? 1 : (size_t)rng_between(w->r, 1, length);
            assert_ok(lsv_matcher_rewind(m, n));
            assert_ok(lsv_matcher_rewind(witness, n));
        }
        if (rng_chance(w->r, 0.08))
            change_matcher(w->r, &m, &spare);
        const lsv_token token = rng_below(w->r, w->n_vocab);
        const size_t trim = rng_chance(w->r, 0.1) ? (size_t)rng_below(w->r, LONGEST_PIECE) : 0;
        assert_int_equal(lsv_matcher_push_trimmed(m, token, trim, NULL),
                         lsv_matcher_push_trimmed(witness, token, trim, NULL));
    }
    lsv_matcher_free(m);
    lsv_matcher_free(spare);
    lsv_matcher_free(witness);
}

static void a_token_is_in_the_mask_just_if_it_is_accepted(void **state) {
    (void)state;
    rng r = {7};
    tally seen = {0};
    for (int round = 0; round < 350; round++) {
        world w = {.r = &r};
        make_world(&w);
        if (w.grammar)
            walk(&w, &seen);
        lsv_grammar_free(w.grammar);
        lsv_vocab_free(w.vocab);
    }
    assert_true(seen.n_free > 1000 && seen.n_barring > 1000 && seen.n_fired > 500);
}

/* ---- Cases ---- */

static lsv_matcher *new_matcher(const lsv_vocab *vocab, const char *gbnf, const lsv_trigger *list,
                                size_t n, const lsv_allocator *allocator) {
    const lsv_grammar_params params = params_with(list, n);
    lsv_grammar *grammar = NULL;
    lsv_matcher *m = NULL;
    assert_ok(lsv_grammar_new(vocab, gbnf, strlen(gbnf), &params, &grammar, NULL, 0));
    assert_ok(lsv_matcher_new_with(grammar, allocator, &m));
    lsv_grammar_free(grammar);
    return m;
}

static void feed(lsv_matcher *m, const char *text) {
    for (; *text; text++)
        assert_ok(lsv_matcher_accept(m, (unsigned char)*text));
}

static bool allows(lsv_matcher *m, lsv_token token) {
    const uint32_t *mask = NULL;
    assert_ok(lsv_matcher_allowed(m, &mask, NULL));
    return !mask || lsv_mask_has(mask, token);
}

static void a_token_that_overshoots_a_word_is_masked(void **state) {
    (void)state;
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new((const char *[]){"<function", "=list", "=read", ">"}, NULL, 4, &vocab));
    lsv_matcher *m =
        new_matcher(vocab, "root ::= \"<function=read>\"", TRIGGERS(on_word("<function=")), NULL);
    uint32_t mask = 0;
    assert_ok(lsv_matcher_mask(m, &mask, 1));
    assert_int_equal(mask, 0xf);
    assert_ok(lsv_matcher_accept(m, 0));
    assert_ok(lsv_matcher_mask(m, &mask, 1));
    assert_int_equal(mask, 0xd);
    lsv_matcher_free(m);
    lsv_vocab_free(vocab);
}

static void a_chain_never_draws_a_misfire(void **state) {
    (void)state;
    lsv_chain *chain = new_chain();
    add_grammar(chain, "root ::= \"call(\"", TRIGGERS(on_word("call")));
    accept_text(chain, "ca");
    float row[N_VOCAB] = {[LL_BANG] = 200, [LL_PAREN] = 100};
    lsv_token token = -1;
    assert_ok(lsv_chain_next(chain, row, &token));
    assert_int_equal(token, LL_PAREN);
    lsv_chain_free(chain);
}

static void a_doomed_group_still_lets_the_text_end(void **state) {
    (void)state;
    lsv_matcher *m =
        new_matcher(toy_vocab, "root ::= \"y\" .*", TRIGGERS(on_pattern("(x)[\\s\\S]")), NULL);
    feed(m, "x");
    uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
    assert_ok(lsv_matcher_mask(m, mask, COUNT(mask)));
    for (lsv_token t = 0; t < N_VOCAB; t++)
        assert_int_equal(lsv_mask_has(mask, t), t == EOS || t == SILENT);
    assert_true(lsv_matcher_is_complete(m));
    assert_ok(lsv_matcher_accept(m, EOS));
    lsv_matcher_free(m);
}

static void a_copy_forgets_the_text_that_it_had(void **state) {
    (void)state;
    static const char gbnf[] = "root ::= \"ab\"";
    lsv_matcher *from = new_matcher(toy_vocab, gbnf, TRIGGERS(on_pattern("[ax]b")), NULL);
    lsv_matcher *to = new_matcher(toy_vocab, gbnf, TRIGGERS(on_pattern("[ax]b")), NULL);
    feed(from, "a");
    feed(to, "x");
    assert_false(allows(to, 'b'));
    assert_ok(lsv_matcher_copy(to, from, NULL));
    assert_true(allows(to, 'b'));
    lsv_matcher_free(from);
    lsv_matcher_free(to);
}

/* The text is "say ca" in one token, and the grammar shows where the replay began. */
static lsv_token after_firing(const lsv_trigger *list, size_t n) {
    lsv_matcher *m = new_matcher(
        toy_vocab, "root ::= \"ay ca\" \"1\" | \"y ca\" \"2\" | \"ca\" \"4\" | \"a\" \"5\"", list,
        n, NULL);
    assert_ok(lsv_matcher_accept(m, SAY_CA));
    lsv_token token = '1';
    while (!allows(m, token))
        token++;
    lsv_matcher_free(m);
    return token;
}

static void the_first_trigger_given_wins_from_its_first_place(void **state) {
    (void)state;
    assert_int_equal(after_firing(TRIGGERS(on_word("ca"), on_word("ay"))), '4');
    assert_int_equal(after_firing(TRIGGERS(on_word("ay"), on_word("ca"))), '1');
    assert_int_equal(after_firing(TRIGGERS(on_word("ca"), on_word("y ca"))), '4');
    assert_int_equal(after_firing(TRIGGERS(on_word("ca"), on_pattern("y"))), '4');
    assert_int_equal(after_firing(TRIGGERS(on_pattern("y"), on_word("ay"))), '2');
    assert_int_equal(after_firing(TRIGGERS(on_pattern("z"), on_word("ca"), on_pattern("y"))), '4');
    assert_int_equal(after_firing(TRIGGERS(on_pattern("z"), on_pattern("a$"), on_word("ca"))), '5');
}

/* A mask that read the group again at each step would take minutes over this. */
static void a_long_group_is_read_once_and_masks_do_not_allocate(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_matcher *m = new_matcher(toy_vocab, "root ::= \"{\" [a ]* \"}\" | \"a\" [a ]* \";\"",
                                 TRIGGERS(on_pattern("(\\{[a ]*)[}!]"), on_pattern("(a[a ]*);")),
                                 &allocator.base);
    feed(m, "{a");
    size_t n_allocations = 0;
    for (int i = 0; i < 20000; i++) {
        feed(m, "a a");
        const size_t before = allocator.calls;
        assert_false(allows(m, '!'));
        assert_ok(lsv_matcher_rewind(m, 1));
        assert_true(allows(m, '}') && allows(m, ';'));
        n_allocations += allocator.calls - before;
        assert_true(i >= 10 || n_allocations == 0);
    }
    /* The parse of each group grows with it, by doubling. */
    assert_true(n_allocations < 50);
    lsv_matcher_free(m);
    assert_int_equal(allocator.live_blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_is_in_the_mask_just_if_it_is_accepted),
        cmocka_unit_test(a_token_that_overshoots_a_word_is_masked),
        cmocka_unit_test(a_chain_never_draws_a_misfire),
        cmocka_unit_test(a_doomed_group_still_lets_the_text_end),
        cmocka_unit_test(a_copy_forgets_the_text_that_it_had),
        cmocka_unit_test(the_first_trigger_given_wins_from_its_first_place),
        cmocka_unit_test(a_long_group_is_read_once_and_masks_do_not_allocate),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
