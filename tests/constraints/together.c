/* An engine's loop under a grammar, a budget, stop strings and banned phrases at once. Speculating,
 * saving and shifting the context change nothing, and the text that is sent is the tokens' own. */
#include "constraints/pieces.h"

static const char pieces[] = "a|b|c| |(|)|[|]|ab|ba|bc|ca| a|a)|(a|[[|]]|]] |]](|b]|^ab|eot|END";

enum {
    N_VOCAB = 23,
    CONTROL_TOKEN = 20, /* it and the later ones add no text */
    MOST_TOKENS = 24,
    MOST_DRAFT = 3,
    MOST_BYTES = 3 * MOST_TOKENS + 1,
    N_PHRASES = 3
};

typedef struct request {
    int seed;
    char phrases[N_PHRASES][5];
    char stop[5];
} request;

typedef struct reply {
    lsv_token tokens[MOST_TOKENS];
    size_t n;
    char sent[MOST_BYTES];
    lsv_finish finish;
    bool is_stuck; /* the phrases left no token */
    int n_backtracks;
} reply;

static void random_text(rng *r, char *text, int length) {
    for (text[length] = '\0'; length-- > 0;)
        text[length] = "aabbc (]"[rng_below(r, 8)];
}

static lsv_chain *chain_for(request *q) {
    static const char *const sources[] = {"root ::= \"(\" [abc ]{3,} \")\"",
                                          "root ::= (\"ab\" | \"ca\" | \" (\")+ \")\"",
                                          "root ::= \"a(\" [abc]* \")\""};
    rng r = {(uint64_t)q->seed};
    lsv_chain *chain = chain_with_pieces(pieces);
    const char *list[N_PHRASES];
    for (int i = 0; i < N_PHRASES; i++) {
        random_text(&r, q->phrases[i], rng_between(&r, 2, 4));
        list[i] = q->phrases[i];
    }
    random_text(&r, q->stop, rng_between(&r, 3, 4));
    lsv_reasoning_params tags = text_tags(rng_between(&r, -1, 6));
    tags.start_text = "[[";
    tags.end_texts = (const char *[]){"]]"};
    tags.message = rng_chance(&r, 0.5) ? "bc" : NULL;
    const int32_t grammar = rng_below(&r, COUNT(sources) + 1);
    if (grammar < (int32_t)COUNT(sources))
        add_lazy_gbnf(chain, sources[grammar], grammar == 2 ? "a(" : NULL);
    assert_ok(lsv_chain_add_reasoning_budget(chain, &tags));
    assert_ok(lsv_chain_add_stop_strings(chain, STRINGS(q->stop)));
    assert_ok(lsv_chain_add_banned_strings(chain, list, N_PHRASES, rng_chance(&r, 0.8)));
    assert_ok(lsv_chain_add_end_tokens(chain, TOKENS_N(token_of(chain, "eot"))));
    assert_ok(lsv_chain_add_mirostat_v2(chain, 8, 0.2f));
    assert_ok(lsv_chain_seed(chain, (uint64_t)q->seed, 0));
    prompt_pieces(chain, rng_chance(&r, 0.5) ? "a|[[" : "a");
    return chain;
}

/* Returns false if no token is left. Without a draft, this is lsv_chain_next. */
static bool decode(lsv_chain *chain, reply *got, const lsv_token *draft, size_t n_draft) {
    static const float row[N_VOCAB] = {[N_VOCAB - 2] = -2, -2};
    float rows[MOST_DRAFT + 1][N_VOCAB];
    for (size_t i = 0; i <= n_draft; i++)
        memcpy(rows[i], row, sizeof row);
    size_t n_out = 0, n_back = 0;
    const lsv_status status =
        lsv_chain_verify(chain, &rows[0][0], N_VOCAB, draft, n_draft, got->tokens + got->n, &n_out);
    if (status == LSV_ERROR_EMPTY)
        return false;
    assert_ok(status);
    assert_ok(lsv_chain_backtrack(chain, &n_back));
    assert_true(n_back <= got->n + n_out);
    got->n = got->n + n_out - n_back;
    got->n_backtracks += n_back > 0;
    return true;
}

/* With `plain` as its drafter, it speculates, and does all else that should make no difference. */
static reply generate(request *q, const reply *plain, rng *r) {
    lsv_chain *chain = chain_for(q);
    reply got = {0};
    for (size_t n_sent = 0; got.finish == LSV_FINISH_NONE; got.finish = lsv_chain_finish(chain)) {
        const size_t room = MOST_TOKENS - 1 - got.n;
        const size_t wanted = plain ? (size_t)rng_below(r, MOST_DRAFT + 1) : 0;
        got.is_stuck =
            !(plain && decode(chain, &got, plain->tokens + got.n, wanted < room ? wanted : room)) &&
            !decode(chain, &got, NULL, 0);
        if (got.is_stuck || got.n == MOST_TOKENS)
            assert_ok(lsv_chain_end_output(chain));
        if (plain && rng_chance(r, 0.2))
            chain = carried_over(chain, rng_chance(r, 0.5));
        n_sent += (size_t)snprintf(got.sent + n_sent, MOST_BYTES - n_sent, "%s", take_all(chain));

        size_t length = 0, n_prompt = 0;
        lsv_chain_history(chain, &length, &n_prompt);
        if (plain && rng_chance(r, 0.1))
            assert_ok(lsv_chain_drop_oldest(chain, n_prompt));
    }
    free_with_vocab(chain);
    return got;
}

static void check_text(const request *q, const reply *got, const lsv_vocab *vocab) {
    char text[MOST_BYTES] = "";
    for (size_t i = 0, used = 0; i < got->n; i++)
        if (got->tokens[i] < CONTROL_TOKEN)
            used += (size_t)snprintf(text + used, sizeof text - used, "%s",
                                     lsv_vocab_piece(vocab, got->tokens[i], NULL));
    for (int i = 0; i < N_PHRASES; i++)
        assert_null(strstr(text, q->phrases[i]));
    char *stop = strstr(text, q->stop);
    assert_int_equal(stop != NULL, got->finish == LSV_FINISH_STOP_STRING);
    if (stop)
        *stop = '\0';
    assert_string_equal(got->sent, text);
}

static void every_way_of_decoding_gives_one_reply_with_no_phrase(void **state) {
    (void)state;
    lsv_chain *owner = chain_with_pieces(pieces);
    rng r = {1};
    const int rounds = test_rounds(600);
    int n_backtracks = 0, n_stopped = 0;
    for (int round = 0; round < rounds; round++) {
        request q = {.seed = round};
        const reply plain = generate(&q, NULL, &r);
        check_text(&q, &plain, lsv_chain_vocab(owner));
        const reply other = generate(&q, &plain, &r);
        assert_int_equal(other.n, plain.n);
        assert_memory_equal(other.tokens, plain.tokens, plain.n * sizeof *plain.tokens);
        assert_string_equal(other.sent, plain.sent);
        assert_int_equal(other.finish, plain.finish);
        n_backtracks += plain.n_backtracks;
        n_stopped += plain.finish == LSV_FINISH_STOP_STRING;
    }
    assert_true(n_backtracks > rounds / 2 && n_stopped > rounds / 50);
    free_with_vocab(owner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_decoding_gives_one_reply_with_no_phrase),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
