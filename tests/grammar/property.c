/* Random grammars, vocabularies and walks, against the recogniser of model.h. */
#include "model.h"

enum {
    N_VOCAB = 100,
    END = N_VOCAB - 1,
    LONGEST_PIECE = 6,
    N_STEPS = 16
};

/* Runs of characters, some cut in the middle of one. */
static lsv_vocab *random_vocab(rng *r) {
    char texts[N_VOCAB][24] = {""};
    const char *pieces[N_VOCAB];
    const size_t longest = (size_t)rng_between(r, 3, LONGEST_PIECE);
    for (int i = 0; i < N_VOCAB; i++) {
        char *text = texts[i];
        for (int n = rng_between(r, 1, i < N_VOCAB / 3 ? 1 : 5); n > 0; n--)
            memcpy(strchr(text, '\0'), utf8_of(random_character(r)).text, sizeof(utf8));
        if (rng_chance(r, 0.25)) {
            text += rng_below(r, (int32_t)strlen(text));
            text[rng_between(r, 1, (int32_t)strlen(text))] = '\0';
        }
        if (strlen(text) > longest)
            text[longest] = '\0';
        pieces[i] = text;
    }
    return vocab_of(pieces, NULL, N_VOCAB);
}

typedef struct walk {
    const model *grammar;
    const lsv_vocab *vocab;
    lsv_matcher *matchers[2]; /* with the usual cache, and with none to spare */
    lsv_token tokens[N_STEPS + 1];
    size_t n_tokens;
} walk;

/* Returns how many tokens other than the end may come next, and lists them. */
static int32_t check_position(walk *w, lsv_token *choices) {
    uint32_t masks[2][LSV_MASK_WORDS(N_VOCAB)];
    for (int i = 0; i < 2; i++)
        assert_ok(lsv_matcher_mask(w->matchers[i], masks[i], COUNT(masks[i])));
    int32_t n_choices = 0;
    for (lsv_token token = 0; token < N_VOCAB; token++) {
        w->tokens[w->n_tokens] = token;
        const verdict v =
            model_judge(w->grammar, w->vocab, w->tokens, w->n_tokens + (token != END));
        const bool expected = token == END ? v.is_sentence : v.is_viable;
        const bool accepted = lsv_matcher_accept(w->matchers[0], token) == LSV_OK;
        assert_ok(lsv_matcher_rewind(w->matchers[0], accepted));
        if (allows(masks[0], token) != expected || allows(masks[1], token) != expected ||
            accepted != expected)
            fail_with("%safter %zu tokens, \"%s\" gets %d, %d and %d, not %d", w->grammar->source,
                      w->n_tokens, lsv_vocab_piece(w->vocab, token, NULL), allows(masks[0], token),
                      allows(masks[1], token), accepted, expected);
        if (expected && token != END)
            choices[n_choices++] = token;
    }
    return n_choices;
}

static bool has_room(const walk *w) {
    size_t length = LONGEST_PIECE;
    for (size_t i = 0; i < w->n_tokens; i++)
        length += strlen(lsv_vocab_piece(w->vocab, w->tokens[i], NULL));
    return length + LONGEST_PIECE <= LONGEST_TEXT;
}

static void move(walk *w, rng *r, const lsv_token *choices, int32_t n_choices) {
    if (n_choices > 0 && has_room(w) && rng_chance(r, 0.9)) {
        const lsv_token token = choices[rng_below(r, n_choices)];
        w->tokens[w->n_tokens++] = token;
        for (int i = 0; i < 2; i++)
            assert_ok(lsv_matcher_accept(w->matchers[i], token));
    } else {
        const size_t n = (size_t)rng_between(r, w->n_tokens > 0, (int32_t)w->n_tokens);
        w->n_tokens -= n;
        for (int i = 0; i < 2; i++)
            assert_ok(lsv_matcher_rewind(w->matchers[i], n));
    }
    if (rng_chance(r, 0.1)) {
        lsv_matcher **replaced = &w->matchers[rng_below(r, 2)];
        lsv_matcher *original = *replaced;
        assert_ok(lsv_matcher_clone(original, replaced));
        lsv_matcher_free(original);
    }
}

/* Returns how many of the masks allowed some tokens and not others. */
static int check_grammar(const model *grammar, const lsv_vocab *vocab, rng *r) {
    walk w = {.grammar = grammar, .vocab = vocab};
    for (int i = 0; i < 2; i++)
        w.matchers[i] = matcher_of(vocab, grammar->source);
    assert_ok(lsv_matcher_set_cache_limit(w.matchers[1], 0));
    int n_mixed = 0;
    for (int step = 0; step < N_STEPS; step++) {
        lsv_token choices[N_VOCAB];
        const int32_t n_choices = check_position(&w, choices);
        n_mixed += n_choices > 0 && n_choices < END;
        move(&w, r, choices, n_choices);
    }
    for (int i = 0; i < 2; i++)
        lsv_matcher_free(w.matchers[i]);
    return n_mixed;
}

static void masks_agree_with_a_simple_recogniser(void **state) {
    (void)state;
    static model grammar;
    rng r = {1};
    const int n_rounds = test_rounds(600);
    int n_mixed = 0;
    for (int round = 0; round < n_rounds; round++) {
        lsv_vocab *vocab = random_vocab(&r);
        model_generate(&grammar, &r, N_VOCAB);
        if (model_is_left_recursive(&grammar))
            assert_refused(vocab, grammar.source, strlen(grammar.source), LSV_ERROR_SYNTAX,
                           "left recursion");
        else
            n_mixed += check_grammar(&grammar, vocab, &r);
        lsv_vocab_free(vocab);
    }
    assert_true(n_mixed > n_rounds * N_STEPS / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(masks_agree_with_a_simple_recogniser)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
