/* Threads share every handle that may be shared, and get the tokens that they would get alone.
 * .ci/threads.sh runs this under ThreadSanitizer. */
#include <pthread.h>

#include "server.h"

enum {
    N_THREADS = 8,
    N_REQUESTS = 6,
    N_STEPS = 30
};

typedef struct shared {
    lsv_vocab *vocab;
    lsv_grammar *grammar;
    lsv_options *options;
    lsv_chain *prototype;
} shared;

/* cmocka's assertions are for one thread, so a worker only reports. */
typedef struct worker {
    const shared *all;
    uint64_t stream;
    lsv_chain *last; /* made for it beforehand */
    int failed_line;
    uint64_t digest; /* of its masks */
    lsv_token tokens[N_REQUESTS + 1][N_STEPS];
} worker;

#define CHECK(call) (void)((call) == LSV_OK || w->failed_line || (w->failed_line = __LINE__))

static void generate(worker *w, lsv_chain *chain, lsv_token tokens[N_STEPS]) {
    rng r = {w->stream};
    float row[N_VOCAB];
    CHECK(lsv_chain_set_stream(chain, w->stream));
    for (int i = 0; i < N_STEPS; i++) {
        fill_row(&r, row);
        CHECK(lsv_chain_next(chain, row, &tokens[i]));
    }
}

static lsv_chain *chain_from_options(worker *w) {
    lsv_chain *chain = NULL;
    lsv_options *request = NULL;
    CHECK(lsv_chain_new(N_VOCAB, &chain));
    CHECK(lsv_chain_set_vocab(chain, w->all->vocab));
    CHECK(lsv_chain_configure(chain, w->all->options));
    CHECK(lsv_options_clone(w->all->options, &request));
    CHECK(read_settings(request, LSV_LAYER_REQUEST, w->stream % 2 ? lazy_request : preset_request));
    CHECK(lsv_chain_configure(chain, request));
    lsv_options_free(request);
    return chain;
}

static lsv_chain *chain_from_prototype(worker *w) {
    lsv_chain *chain = NULL;
    CHECK(lsv_chain_clone(w->all->prototype, &chain));
    CHECK(lsv_chain_copy(chain, w->all->prototype));
    return chain;
}

/* A matcher of the shared grammar takes all that a chain under it drew. */
static void replay(worker *w, const lsv_token tokens[N_STEPS]) {
    lsv_matcher *matcher = NULL;
    uint32_t mask[N_MASK_WORDS];
    CHECK(lsv_matcher_new(w->all->grammar, &matcher));
    for (int i = 0; i < N_STEPS; i++) {
        CHECK(lsv_matcher_mask(matcher, mask, N_MASK_WORDS));
        CHECK(lsv_matcher_accept(matcher, tokens[i]));
    }
    lsv_matcher_free(matcher);
}

static void *serve(void *argument) {
    worker *w = argument;
    for (int i = 0; i < N_REQUESTS; i++) {
        lsv_chain *chain = i % 2 ? chain_from_options(w) : chain_from_prototype(w);
        generate(w, chain, w->tokens[i]);
        lsv_chain_free(chain);
    }
    replay(w, w->tokens[0]);
    return NULL;
}

static void *finish(void *argument) {
    worker *w = argument;
    generate(w, w->last, w->tokens[N_REQUESTS]);
    lsv_chain_free(w->last);
    return NULL;
}

static void run(void *(*job)(void *), worker workers[N_THREADS], bool at_once) {
    pthread_t threads[N_THREADS];
    for (int i = 0; i < N_THREADS; i++) {
        if (at_once)
            assert_int_equal(pthread_create(&threads[i], NULL, job, &workers[i]), 0);
        else
            job(&workers[i]);
    }
    for (int i = 0; at_once && i < N_THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < N_THREADS; i++)
        assert_int_equal(workers[i].failed_line, 0);
}

static shared set_up(bool lazy) {
    static const char repeating_order[] =
        "{\"samplers\": [\"penalties\", \"dry\", \"dry\", \"top_k\", \"xtc\", \"xtc\", \"temperature\"]}";
    lsv_options *repeating = NULL;
    shared all;
    assert_ok(new_vocab(NULL, &all.vocab));
    assert_ok(lsv_vocab_set_eog(all.vocab, TOKENS_N(EOS)));
    assert_ok(new_grammar(all.vocab, lazy, NULL, &all.grammar));
    assert_ok(lsv_options_new("neutral", &all.options));
    assert_ok(read_settings(all.options, LSV_LAYER_SERVER, server_settings));
    assert_ok(read_settings(all.options, LSV_LAYER_REQUEST, eager_request));
    assert_ok(read_settings(all.options, LSV_LAYER_MODEL, repeating_order));
    all.prototype = CHAIN(N_VOCAB, USUAL_PENALTIES, DEFAULT_STAGES);
    assert_ok(lsv_chain_set_vocab(all.prototype, all.vocab));
    assert_ok(lsv_options_new("neutral", &repeating));
    assert_ok(read_settings(repeating, LSV_LAYER_SERVER, server_settings));
    assert_ok(read_settings(repeating, LSV_LAYER_MODEL, repeating_order));
    assert_ok(lsv_chain_add_options(all.prototype, repeating));
    lsv_options_free(repeating);
    assert_ok(lsv_chain_add_grammar(all.prototype, all.grammar));
    return all;
}

static void run_server(worker workers[N_THREADS], bool lazy, bool at_once) {
    const shared all = set_up(lazy);
    for (int i = 0; i < N_THREADS; i++) {
        workers[i] = (worker){.all = &all, .stream = (uint64_t)i};
        assert_ok(lsv_chain_clone(all.prototype, &workers[i].last));
    }
    run(serve, workers, at_once);

    /* Whichever thread finishes last now frees the grammar. */
    lsv_chain_free(all.prototype);
    lsv_grammar_free(all.grammar);
    lsv_options_free(all.options);
    run(finish, workers, at_once);
    lsv_vocab_free(all.vocab);
}

static void threads_give_the_tokens_of_a_run_in_turn(void **state) {
    (void)state;
    for (int lazy = 0; lazy < 2; lazy++) {
        worker together[N_THREADS], alone[N_THREADS];
        run_server(together, lazy, true);
        run_server(alone, lazy, false);
        for (int i = 0; i < N_THREADS; i++)
            assert_memory_equal(together[i].tokens, alone[i].tokens, sizeof alone[i].tokens);
        assert_memory_not_equal(alone[0].tokens, alone[1].tokens, sizeof alone[0].tokens);
    }
}

/* Each thread compiles its own grammar, and follows it with whatever the others have shared. */
static void *follow_own_grammar(void *argument) {
    static const char source[] = "root ::= @list(c: a? & b*)\nc ::= @text(length(1,3))\n"
                                 "a ::= \"a\" @text(length(2,30))\nb ::= @string(!is(\"a\"))";
    worker *w = argument;
    rng r = {w->stream};
    for (int i = 0; i < 20 * N_REQUESTS; i++) {
        lsv_grammar *grammar = NULL;
        lsv_matcher *matcher = NULL;
        CHECK(lsv_grammar_new(w->all->vocab, source, sizeof source - 1, NULL, &grammar, NULL, 0));
        CHECK(lsv_matcher_new(grammar, &matcher));
        for (int at = 0; at < N_STEPS && !w->failed_line; at++) {
            uint32_t mask[N_MASK_WORDS];
            CHECK(lsv_matcher_mask(matcher, mask, N_MASK_WORDS));
            lsv_token token = rng_below(&r, N_VOCAB);
            for (int n = 0; n < N_VOCAB && !(mask[token / 32] >> token % 32 & 1); n++)
                token = (token + 1) % N_VOCAB;
            CHECK(lsv_matcher_accept(matcher, token));
            for (size_t j = 0; j < N_MASK_WORDS; j++)
                w->digest = w->digest * 1000003 + mask[j];
        }
        lsv_matcher_free(matcher);
        lsv_grammar_free(grammar);
    }
    return NULL;
}

/* The cache is off, then so small that it is emptied again and again, then opened in a race. */
static void threads_share_masks_and_get_the_same(void **state) {
    (void)state;
    worker workers[3][N_THREADS];
    for (size_t round = 0; round < 3; round++) {
        shared all = {0};
        assert_ok(new_vocab(NULL, &all.vocab));
        assert_ok(lsv_vocab_set_eog(all.vocab, TOKENS_N(EOS)));
        if (round < 2)
            assert_ok(lsv_vocab_set_cache_limit(all.vocab, round << 15));
        for (int i = 0; i < N_THREADS; i++)
            workers[round][i] = (worker){.all = &all, .stream = (uint64_t)i};
        run(follow_own_grammar, workers[round], round > 0);
        for (int i = 0; i < N_THREADS; i++)
            assert_int_equal(workers[round][i].digest, workers[0][i].digest);
        lsv_vocab_free(all.vocab);
    }
}

static void *probe(void *argument) {
    worker *w = argument;
    lsv_workspace *work = NULL;
    CHECK(lsv_workspace_new(1, &work));
    lsv_workspace_free(work);
    return NULL;
}

/* This runs first, while the probe's result is not yet cached. */
static void threads_may_race_to_probe_the_cpu(void **state) {
    (void)state;
    run(probe, (worker[N_THREADS]){{0}}, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_race_to_probe_the_cpu),
        cmocka_unit_test(threads_give_the_tokens_of_a_run_in_turn),
        cmocka_unit_test(threads_share_masks_and_get_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
