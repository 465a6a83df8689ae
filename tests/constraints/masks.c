/* Random walks through the masks of grammars, triggers, budgets and end tokens together. A token is
 * in the mask exactly when accepting takes it, no walk meets a dead end, and the answer matches. */
#include "constraints/pieces.h"

#include "base/mask.h"
#include "support/text_fixture.h"

/* Blocks are [[ to ]], and every byte of a piece is a token too. */
static const char pieces[] =
    "[|]|(|)|a|b| |\n|[[|]]|]]a|]](|]] (|] |]\n(|](a|a]|[[a]]|[[]](|[a|((|a)|"
    ")]]| (| a|\n\n|(a|(b|b(|eot|e|o|t|END";

static const struct {
    const char *source;
    const char *word; /* the trigger, if it is lazy */
    bool is_throughout;
} grammars[] = {
    {"root ::= \"(\" [^()]* \")\"", NULL, false},
    {"root ::= \"[\" \"a\"{1,2} | \"[\"", NULL, false},
    {"root ::= \" \" [ab] | \"\\n(\"", NULL, false},
    {"root ::= [ab ]* \"eot\"?", NULL, false},
    {"root ::= \"[[\"? (\"(\" [ab]* \")\" | \"a\")* \"]]\" \"(b)\"", NULL, true},
    {"root ::= \"b(a\" [^)]* \")\"", "b(a", false},
    {"root ::= \"]](a)\"", "]](a", false},
};

typedef struct walk {
    rng r;
    lsv_chain *chain;
    size_t grammar;
    bool as_ids;
    bool is_open; /* the prompt opened a block */
    int n_forced;
    int n_answers;
} walk;

static void configure(walk *w) {
    lsv_chain *chain = w->chain;
    w->grammar = (size_t)rng_below(&w->r, COUNT(grammars));
    w->as_ids = rng_chance(&w->r, 0.25);
    const lsv_token start = token_of(chain, "[["), end = token_of(chain, "]]");
    const char *end_text = "]]";
    lsv_reasoning_params params = {sizeof params, &start, 1, &end, &(size_t){1}, .n_ends = 1};
    if (!w->as_ids)
        params =
            (lsv_reasoning_params){sizeof params, .start_text = "[[", .end_texts = &end_text,
                                   .n_ends = 1, .message = rng_chance(&w->r, 0.5) ? "(a" : NULL};
    params.budget = rng_between(&w->r, -1, 4);
    assert_ok(lsv_chain_begin_stages(chain));
    add_lazy_gbnf(chain, grammars[w->grammar].source, grammars[w->grammar].word);
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
    assert_ok(
        lsv_chain_add_end_tokens(chain, TOKENS(token_of(chain, "eot")), rng_chance(&w->r, 0.5)));
    assert_ok(lsv_chain_commit_stages(chain));
    w->is_open = rng_chance(&w->r, 0.5);
    prompt_pieces(chain, w->is_open ? "a|[[" : "a");
}

/* Returns a token of the mask. */
static lsv_token check_step(walk *w) {
    lsv_chain *chain = w->chain;
    uint32_t mask[2];
    assert_ok(lsv_chain_mask(chain, mask, COUNT(mask)));
    lsv_token allowed[64], taken[64];
    int n_allowed = 0, n_taken = 0;
    for (lsv_token token = 0; token < lsv_chain_n_vocab(chain); token++) {
        const lsv_status status = lsv_chain_accept(chain, token);
        if (status == LSV_OK) {
            taken[n_taken++] = token;
            assert_ok(lsv_chain_rewind(chain, 1));
        }
        if (lsv_mask_has(mask, token)) {
            assert_ok(status);
            allowed[n_allowed++] = token;
        }
    }
    const bool is_forced = n_allowed == 1 && lsv_chain_is_reasoning(chain);
    w->n_forced += is_forced && n_taken > 1;
    if (!is_forced && n_taken != n_allowed)
        fail_with("the mask lacks one of %s", pieces_of(chain, taken, (size_t)n_taken));
    assert_true(n_allowed > 0);
    return allowed[rng_below(&w->r, n_allowed)];
}

/* Whether the grammar, alone and byte by byte, takes the whole text. */
static bool matches(const walk *w, const char *text) {
    lsv_chain *plain = NULL;
    assert_ok(lsv_chain_new(lsv_chain_n_vocab(w->chain), &plain));
    assert_ok(lsv_chain_set_vocab(plain, lsv_chain_vocab(w->chain)));
    add_gbnf(plain, grammars[w->grammar].source);
    while (*text && lsv_chain_accept(plain, token_of(plain, (char[]){*text, '\0'})) == LSV_OK)
        text++;
    const bool is_whole = !*text && lsv_chain_accept(plain, token_of(plain, "END")) == LSV_OK;
    lsv_chain_free(plain);
    return is_whole;
}

static void check_output(walk *w, const char *output) {
    const char *word = grammars[w->grammar].word;
    const char *answer = output;
    if (word) { /* with no block in the way, a trigger is where a plain search finds it */
        answer = w->is_open || strstr(output, "[[") ? NULL : strstr(output, word);
    } else if (!grammars[w->grammar].is_throughout &&
               (w->is_open || strncmp(output, "[[", 2) == 0)) {
        answer = strstr(output, "]]");
        assert_non_null(answer);
        for (answer += 2; (*answer == ' ' || *answer == '\n') && !matches(w, answer);)
            answer++;
    }
    if (answer && !matches(w, answer))
        fail_with("grammar %d gave \"%s\"", (int)w->grammar, output);
    w->n_answers += answer != NULL;
}

static void no_walk_breaks_a_constraint(void **state) {
    (void)state;
    walk w = {.r = {1}, .chain = chain_with_pieces(pieces)};
    const int rounds = test_rounds(1000);
    for (int round = 0; round < rounds; round++) {
        configure(&w);
        for (int i = 0; i < 40 && lsv_chain_finish(w.chain) == LSV_FINISH_NONE; i++) {
            assert_ok(lsv_chain_accept(w.chain, check_step(&w)));
            if (rng_chance(&w.r, 0.05))
                w.chain = carried_over(w.chain, rng_chance(&w.r, 0.5));
        }
        /* Ids are not where a search of the text finds them. */
        if (lsv_chain_finish(w.chain) != LSV_FINISH_NONE && !w.as_ids)
            check_output(&w, take_all(w.chain));
    }
    assert_true(w.n_forced > rounds / 4 && w.n_answers > rounds / 4);
    free_with_vocab(w.chain);
}

static void suppressed_tokens_are_masked_with_a_grammar_and_without(void **state) {
    assert_int_equal(make_toy_vocab(state), 0);
    assert_fails(lsv_vocab_set_suppressed(toy_vocab, TOKENS_N(N_VOCAB)), LSV_ERROR_TOKEN,
                 lsv_vocab_error(toy_vocab), "suppressed tokens");
    assert_ok(lsv_vocab_set_suppressed(toy_vocab, TOKENS_N('b', 'b')));
    lsv_chain *chain = new_chain(), *clone;
    const float row[N_VOCAB] = {['b'] = 200, ['x'] = 100};
    lsv_token token;
    assert_ok(lsv_chain_sample(chain, row, &token));
    assert_int_equal(token, 'x');
    assert_false(lsv_chain_has_grammar(chain));

    add_grammar(chain, "root ::= [abc]", EAGER);
    assert_true(lsv_chain_has_grammar(chain));
    assert_ok(lsv_chain_clone(chain, &clone));
    assert_allows(clone, "a|c");
    lsv_chain_free(clone);
    lsv_chain_free(chain);
    free_toy_vocab(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_walk_breaks_a_constraint),
        cmocka_unit_test(suppressed_tokens_are_masked_with_a_grammar_and_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
