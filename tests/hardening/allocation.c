/* Every kind of handle shares one allocator through a server's life, and each allocation fails in
 * turn. The call must give an error, change nothing, and work when it is tried again. */
#include "base/bytes.h"
#include "common/device.h"
#include "server.h"

enum {
    N_TOKENS = 70, /* enough for every array to grow */
    MOST_CALLS = 600
};

typedef struct server {
    test_allocator allocator;
    size_t n_calls;
    uint64_t *digests; /* after each call of a life without failures, which records them */
    bool is_recording;
    lsv_vocab *vocab;
    lsv_grammar *grammar;
    lsv_options *options, *request;
    lsv_chain *chain, *fork;
    lsv_matcher *matcher, *matcher_fork;
    float rows[2][N_VOCAB];
} server;

static void open_server(server *s, uint64_t *digests) {
    *s = (server){.digests = digests};
    test_allocator_init(&s->allocator);
    rng r = {1};
    fill_row(&r, s->rows[0]);
    fill_row(&r, s->rows[1]);
}

static void close_server(server *s) {
    lsv_matcher_free(s->matcher);
    lsv_matcher_free(s->matcher_fork);
    lsv_chain_free(s->chain);
    lsv_chain_free(s->fork);
    lsv_options_free(s->options);
    lsv_options_free(s->request);
    lsv_grammar_free(s->grammar);
    lsv_vocab_free(s->vocab);
    assert_int_equal(s->allocator.live_blocks, 0);
}

/* ---- A digest of all that the handles show ---- */

static uint64_t digest_options(uint64_t hash, lsv_options *options) {
    char text[2000];
    size_t size = 0;
    for (int layer = LSV_LAYER_MODEL; options && layer <= LSV_LAYER_REQUEST; layer++) {
        assert_ok(
            lsv_options_write_layer_json(options, (lsv_layer)layer, text, sizeof text, &size));
        hash = lsv_hash_bytes(hash, text, size);
    }
    for (size_t i = 0; options && lsv_options_note(options, i, text); i++)
        hash = lsv_hash_bytes(hash, text, strlen(text));
    return hash;
}

static uint64_t digest_chain(uint64_t hash, lsv_chain *chain, const float *row) {
    if (!chain)
        return hash;
    const snapshot saved = snapshot_of(chain);
    hash = lsv_hash_bytes(hash, saved.bytes, saved.size);
    free(saved.bytes);
    float probs[N_VOCAB];
    assert_ok(lsv_chain_probs(chain, row, probs));
    return lsv_hash_bytes(hash, probs, sizeof probs);
}

static uint64_t digest_matcher(uint64_t hash, lsv_matcher *matcher) {
    uint32_t mask[N_MASK_WORDS] = {0};
    if (matcher)
        assert_ok(lsv_matcher_mask(matcher, mask, N_MASK_WORDS));
    return lsv_hash_bytes(hash, mask, sizeof mask);
}

/* Writing a layer clones the options. That is not part of the life, so it is not counted. */
static uint64_t digest(server *s) {
    const size_t calls = s->allocator.calls;
    uint64_t hash = LSV_HASH_START + (s->vocab && lsv_vocab_is_eog(s->vocab, EOS));
    hash = digest_options(digest_options(hash, s->options), s->request);
    hash = digest_chain(digest_chain(hash, s->chain, s->rows[0]), s->fork, s->rows[0]);
    hash = digest_matcher(digest_matcher(hash, s->matcher), s->matcher_fork);
    s->allocator.calls = calls;
    return hash;
}

/* ---- One call ---- */

static void check_digest(server *s, const char *call, const char *fault) {
    if (digest(s) != s->digests[s->n_calls])
        fail_with("call %d, %s, %s", (int)s->n_calls, call, fault);
}

/* Returns whether to try the call again. */
static bool settle(server *s, lsv_status status, const char *call) {
    test_allocator *allocator = &s->allocator;
    const bool refused = allocator->refused > 0 && allocator->fail_until > 0;
    check_status(status, refused ? LSV_ERROR_MEMORY : LSV_OK, call, __FILE__, __LINE__);
    if (refused) {
        test_allocator_heal(allocator);
        check_digest(s, call, "failed, and changed something");
        return true;
    }
    assert_true(++s->n_calls < MOST_CALLS);
    if (s->is_recording)
        s->digests[s->n_calls] = digest(s);
    return false;
}

#define CALL(call)                                                                                 \
    while (settle(s, call, #call))                                                                 \
    continue

/* ---- The life ---- */

static void follow_with_a_matcher(server *s) {
    CALL(new_vocab(&s->allocator.base, &s->vocab));
    CALL(lsv_vocab_set_eog(s->vocab, TOKENS_N(EOS)));
    CALL(new_grammar(s->vocab, true, &s->allocator.base, &s->grammar));
    CALL(lsv_matcher_new_with(s->grammar, &s->allocator.base, &s->matcher));
    for (int i = 0; i < 2 * N_TOKENS; i++)
        CALL(lsv_matcher_accept(s->matcher, i < N_TOKENS ? 'a' : '['));
    CALL(lsv_matcher_clone(s->matcher, &s->matcher_fork));
    CALL(lsv_matcher_set_cache_limit(s->matcher, 1 << 16));
}

static void set_options(server *s) {
    static const char *const order[] = {"penalties", "dry", "top_k", "tfs",         "top_h",
                                        "xtc",       "dry", "xtc",   "temperature", "smoothing"};
    CALL(lsv_options_new_with("neutral", &s->allocator.base, &s->options));
    CALL(read_settings(s->options, LSV_LAYER_SERVER, server_settings));
    CALL(lsv_options_set_strings(s->options, LSV_LAYER_MODEL, "samplers", order, COUNT(order)));
    CALL(lsv_options_set_string(s->options, LSV_LAYER_MODEL, "bad_words", "worse"));
    CALL(lsv_options_set_tokens(s->options, LSV_LAYER_SERVER, "eos_token_id", TOKENS_N(6, 7)));
    CALL(lsv_options_skip(s->options, LSV_LAYER_MODEL, "flavour"));
    CALL(lsv_options_write_layer_json(s->options, LSV_LAYER_MODEL, NULL, 0, &(size_t){0}));
    CALL(lsv_options_clone(s->options, &s->request));
    CALL(read_settings(s->request, LSV_LAYER_REQUEST, eager_request));
}

static void build_a_chain_by_hand(server *s) {
    static const lsv_token prompt[300] = {[299] = THINK};
    static const char *const breakers[] = {"\n", "a,b"};
    const lsv_dry_params dry = {sizeof dry, .multiplier = 0.1f, .base = 1, .window = -1};
    const lsv_reasoning_params budget = {
        sizeof budget, TOKENS_N(THINK), TOKENS(END_THINK), &(size_t){1}, 1, .budget = 3};
    CALL(lsv_chain_new_with(N_VOCAB, &s->allocator.base, &s->chain));
    CALL(lsv_chain_add_min_tokens(s->chain, 2, TOKENS_N(1)));
    CALL(lsv_chain_set_vocab(s->chain, s->vocab));
    CALL(lsv_chain_add_dry_with_strings(s->chain, &dry, breakers, COUNT(breakers)));
    CALL(lsv_chain_add_grammar(s->chain, s->grammar));
    CALL(lsv_chain_add_reasoning_budget(s->chain, &budget));
    CALL(lsv_chain_prompt(s->chain, prompt, COUNT(prompt)));
    CALL(lsv_chain_end_reasoning(s->chain));
    for (int i = 0; i < N_TOKENS; i++)
        CALL(lsv_chain_next(s->chain, s->rows[0], &(lsv_token){0}));
    CALL(lsv_chain_clone(s->chain, &s->fork));
}

/* The draft is right, so that a failure may come after a token that must be undone. */
static void speculate(server *s) {
    lsv_token draft = -1, out[2];
    CALL(lsv_chain_sample(s->chain, s->rows[0], &draft));
    CALL(lsv_chain_verify(s->chain, (const float *)s->rows, N_VOCAB, &draft, 1, out, &(size_t){0}));
}

static void serve_requests(server *s) {
    CALL(lsv_chain_configure(s->chain, s->request));
    for (int i = 0; i < N_TOKENS; i++)
        speculate(s);
    CALL(read_settings(s->request, LSV_LAYER_REQUEST, lazy_request));
    CALL(lsv_chain_configure(s->chain, s->request));
    for (int i = 0; i < N_TOKENS; i++)
        CALL(lsv_chain_accept(s->chain, i < 3 ? 'a' : '['));

    const snapshot saved = snapshot_of(s->chain);
    CALL(lsv_chain_load(s->fork, saved.bytes, saved.size));
    free(saved.bytes);
    CALL(lsv_chain_reserve(s->chain, 5000));
    CALL(lsv_chain_next(s->chain, s->rows[1], &(lsv_token){0}));
    CALL(lsv_chain_copy(s->fork, s->chain));
    CALL(lsv_chain_reset(s->chain));
}

static void follow_the_text(server *s) {
    static const char *const strings[] = {"[[[", "ab", "]'"};
    lsv_reasoning_params tags = {sizeof tags, .start_text = "<think>", .end_texts = strings,
                                 .n_ends = 2};
    CALL(lsv_vocab_set_control(s->vocab, TOKENS_N(EOS)));
    CALL(lsv_vocab_set_suppressed(s->vocab, TOKENS_N(EOS)));
    CALL(lsv_vocab_set_suppressed(s->vocab, NULL, 0));
    assert_ok(lsv_chain_begin_stages(s->chain));
    CALL(lsv_chain_commit_stages(s->chain));
    CALL(lsv_chain_add_reasoning_budget(s->chain, &tags));
    CALL(lsv_chain_add_generation_prompt(s->chain, "x"));
    CALL(lsv_chain_add_min_length(s->chain, 9999, NULL, 0));
    CALL(lsv_chain_add_end_bias(s->chain, 0, 1.1f, NULL, 0));
    CALL(lsv_chain_add_end_tokens(s->chain, TOKENS_N(1)));
    CALL(lsv_chain_add_stop_strings(s->chain, strings, 1));
    CALL(lsv_chain_add_banned_strings(s->chain, strings, COUNT(strings), true));
    CALL(lsv_chain_append_prompt(s->chain, TOKENS_N('x')));
    CALL(lsv_chain_accept(s->chain, 'a'));
    CALL(lsv_chain_accept(s->chain, 'b'));
    CALL(lsv_chain_backtrack(s->chain, &(size_t){0}));
    const snapshot saved = snapshot_of(s->chain);
    CALL(lsv_chain_copy(s->fork, s->chain));
    CALL(lsv_chain_load(s->fork, saved.bytes, saved.size));
    free(saved.bytes);
}

static void use_every_part(server *s) {
    follow_with_a_matcher(s);
    set_options(s);
    build_a_chain_by_hand(s);
    serve_requests(s);
    follow_the_text(s);
}

/* A life of its own, as the work grows with the square of a life's length. */
static void serve_a_preset(server *s) {
    CALL(new_vocab(&s->allocator.base, &s->vocab));
    CALL(lsv_options_new_with("vllm", &s->allocator.base, &s->request));
    CALL(read_settings(s->request, LSV_LAYER_MODEL, "{\"bad_words_ids\": [[1]]}"));
    CALL(read_settings(s->request, LSV_LAYER_REQUEST, preset_request));
    CALL(lsv_chain_new_with(N_VOCAB, &s->allocator.base, &s->chain));
    CALL(lsv_chain_set_vocab(s->chain, s->vocab));
    CALL(lsv_chain_configure(s->chain, s->request));
    CALL(lsv_chain_next(s->chain, s->rows[0], &(lsv_token){0}));
}

static void live(server *s, void (*life)(server *)) {
    life(s);
    test_allocator_heal(&s->allocator);
    check_digest(s, "the life", "ended differently");
    close_server(s);
}

/* Returns how many allocations were refused. */
static size_t live_with_failure(void (*life)(server *), uint64_t *digests, size_t after,
                                bool persistently) {
    server s;
    open_server(&s, digests);
    test_allocator_fail(&s.allocator, after, persistently);
    live(&s, life);
    return s.allocator.refused;
}

/* Each fails with all that follow it in its call. If none did follow, to fail it alone is the same
 * life again. */
static void fail_each_allocation(void (*life)(server *)) {
    uint64_t digests[MOST_CALLS];
    server s;
    open_server(&s, digests);
    s.is_recording = true;
    digests[0] = digest(&s);
    live(&s, life);

    size_t after = 0;
    for (size_t n; (n = live_with_failure(life, digests, after, true)) > 0; after++)
        if (n > 1)
            assert_int_equal(live_with_failure(life, digests, after, false), 1);
    assert_true(after > 100);
    print_message("%d allocations failed in turn\n", (int)after);
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    fail_each_allocation(use_every_part);
    fail_each_allocation(serve_a_preset);
}

/* ---- No allocation ---- */

/* The list is the whole row, which any stage can take. */
static void sample_from_record(server *s, lsv_token expected) {
    mock_device device;
    assert_true(mock_device_init(&device, N_VOCAB, 16));
    assert_ok(lsv_chain_plan(s->chain, &device.plan, NULL, NULL));
    device.plan.length = N_VOCAB;
    device.plan.n_racers = 0;
    mock_device_follow(&device, s->rows[0]);
    lsv_token token = -1;
    assert_ok(lsv_chain_sample_record(s->chain, &device.record, &token, NULL, NULL));
    assert_int_equal(token, expected);
    mock_device_free(&device);
}

/* Accepting may grow a grammar's parse states, so only the calls that do not accept are counted. */
static void sample_without_allocating(server *s, rng *r) {
    lsv_token token = -1, top_tokens[20];
    float top_logprobs[20];
    lsv_logprobs top = {sizeof top, top_tokens, top_logprobs, .n_top = COUNT(top_tokens)};
    const lsv_input input = {sizeof input, .logits = s->rows[0]};
    fill_row(r, s->rows[0]);
    const size_t calls = s->allocator.calls;
    assert_ok(lsv_chain_sample(s->chain, s->rows[0], &token));
    assert_ok(lsv_chain_probs(s->chain, s->rows[0], s->rows[1]));
    assert_ok(lsv_chain_sample_ex(s->chain, &input, &token, &top, &top));
    assert_ok(lsv_chain_explain(s->chain, s->rows[0], NULL, 0, token, &(int32_t){0}));
    assert_ok(lsv_chain_needs(s->chain, false, &(lsv_need){0}, &(int32_t){0}));
    sample_from_record(s, token);
    assert_int_equal(s->allocator.calls, calls);
    assert_ok(lsv_chain_accept(s->chain, token));
}

static void sampling_under_a_grammar_allocates_nothing(void **state) {
    (void)state;
    const char *const requests[] = {eager_request, lazy_request, preset_request};
    for (size_t i = 0; i < COUNT(requests); i++) {
        server s;
        open_server(&s, NULL);
        assert_ok(new_vocab(&s.allocator.base, &s.vocab));
        assert_ok(lsv_options_new_with("neutral", &s.allocator.base, &s.options));
        assert_ok(read_settings(s.options, LSV_LAYER_SERVER, server_settings));
        assert_ok(read_settings(s.options, LSV_LAYER_REQUEST, requests[i]));
        assert_ok(lsv_chain_new_with(N_VOCAB, &s.allocator.base, &s.chain));
        assert_ok(lsv_chain_set_vocab(s.chain, s.vocab));
        assert_ok(lsv_chain_configure(s.chain, s.options));
        assert_ok(lsv_chain_prompt(s.chain, TOKENS_N(THINK)));
        rng r = {i};
        for (int n = 0; n < 300; n++)
            sample_without_allocating(&s, &r);
        close_server(&s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_in_turn),
        cmocka_unit_test(sampling_under_a_grammar_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
