/* When a matcher allocates, how much it keeps, and what a failed allocation leaves. */
#include "fixture.h"

#include "grammar/matcher.h"

static const char source[] =
    "root ::= value\n"
    "value ::= \"[\" (value (\",\" value){0,50})? \"]\" | word | !<think> | set\n"
    "set ::= \"{\" @list(word: set? & distinct name*) \"}\"\n"
    "name ::= @string(!is(\"a\", \"b\") & search(\"c\"))\n"
    "word ::= \"'\" [^'é]{0,300} \"'\"\n";

enum {
    N_WORDS = LSV_MASK_WORDS(N_BYTE_TOKENS)
};

static lsv_matcher *counted_matcher(const lsv_vocab *vocab, const char *text, size_t cache_limit,
                                    test_allocator *allocator) {
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.cache_limit = cache_limit;
    lsv_grammar *grammar;
    lsv_matcher *matcher;
    test_allocator_init(allocator);
    assert_ok(lsv_grammar_new(vocab, text, strlen(text), &params, &grammar, NULL, 0));
    assert_ok(lsv_matcher_new_with(grammar, &allocator->base, &matcher));
    lsv_grammar_free(grammar);
    return matcher;
}

static void compiling_survives_each_failed_allocation(void **state) {
    for (size_t after = 0, refused = 1; refused > 0; after++) {
        test_allocator allocator;
        test_allocator_init(&allocator);
        test_allocator_fail(&allocator, after, false);
        lsv_grammar *grammar = NULL;
        const lsv_status status = lsv_grammar_new_with(*state, source, strlen(source), NULL,
                                                       &allocator.base, &grammar, NULL, 0);
        refused = allocator.refused;
        assert_status(status, refused ? LSV_ERROR_MEMORY : LSV_OK);
        lsv_grammar_free(grammar);
        assert_int_equal(allocator.live_blocks, 0);
    }
}

static void assert_same_mask(lsv_matcher *matcher, lsv_matcher *reference) {
    uint32_t got[N_WORDS];
    uint32_t expected[N_WORDS];
    assert_ok(lsv_matcher_mask(matcher, got, N_WORDS));
    assert_ok(lsv_matcher_mask(reference, expected, N_WORDS));
    assert_memory_equal(got, expected, sizeof got);
}

/* Each allocation fails in turn, and the next mask shows that the failure changed nothing. */
static void only_accept_allocates_and_it_can_fail(void **state) {
    char *text = repeat_text("", "['è',[],{\"c\"''{}},", 150, "'end'");
    for (size_t cache_limit = 0; cache_limit <= 1 << 24; cache_limit += 1 << 24) {
        test_allocator allocator;
        lsv_matcher *matcher = counted_matcher(*state, source, cache_limit, &allocator);
        lsv_matcher *reference = matcher_of(*state, source);
        size_t n_failures = 0;
        for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
            lsv_status status = LSV_ERROR_MEMORY;
            for (size_t after = 0; status == LSV_ERROR_MEMORY; after++) {
                const size_t calls = allocator.calls;
                assert_same_mask(matcher, reference);
                assert_int_equal(allocator.calls, calls);
                test_allocator_fail(&allocator, after, true);
                status = lsv_matcher_accept(matcher, *c);
                n_failures += status != LSV_OK;
            }
            assert_ok(status);
            assert_ok(lsv_matcher_accept(reference, *c));
        }
        assert_true(n_failures > 0);
        lsv_matcher_free(matcher);
        lsv_matcher_free(reference);
        assert_int_equal(allocator.live_blocks, 0);
    }
    free(text);
}

/* This has 2^20 states, so it fills any cache. Rewinding keeps the parse states few. */
static void the_cache_keeps_to_its_limit(void **state) {
    static const char filling[] = "root ::= [ab]* \"a\" [ab]{20}";
    enum {
        LIMIT = 1 << 20,
        OTHER_BYTES = 128 << 10
    };
    test_allocator allocator;
    assert_ok(lsv_vocab_set_cache_limit(*state, 0)); /* or it would see no need to grow */
    lsv_matcher *matcher = counted_matcher(*state, filling, LIMIT, &allocator);
    lsv_matcher *reference = matcher_of(*state, filling);
    rng r = {2};
    for (int i = 0; i < 20000; i++) {
        if (i % 40 == 0) {
            assert_ok(lsv_matcher_reset(matcher));
            assert_ok(lsv_matcher_reset(reference));
        }
        const lsv_token token = rng_between(&r, 'a', 'b');
        assert_ok(lsv_matcher_accept(matcher, token));
        assert_ok(lsv_matcher_accept(reference, token));
        assert_same_mask(matcher, reference);
    }
    assert_in_range(allocator.live_bytes, LIMIT, LIMIT + OTHER_BYTES);
    assert_ok(lsv_matcher_set_cache_limit(matcher, 0));
    assert_in_range(allocator.live_bytes, 0, OTHER_BYTES);
    assert_same_mask(matcher, reference);
    lsv_matcher_free(matcher);
    lsv_matcher_free(reference);
    assert_ok(lsv_vocab_set_cache_limit(*state, LIMIT));
}

static void trying_tokens_allocates_nothing(void **state) {
    test_allocator allocator;
    lsv_matcher *matcher = counted_matcher(*state, "root ::= [ab]{0,5000}", 1 << 24, &allocator);
    for (size_t length = 0; length < 1000; length++) {
        const size_t calls = allocator.calls;
        lsv_matcher_set_trying(matcher, true);
        assert_ok(feed(matcher, "abababab"));
        assert_status(feed(matcher, "c"), LSV_ERROR_FORBIDDEN);
        lsv_matcher_truncate(matcher, length);
        lsv_matcher_set_trying(matcher, false);
        assert_int_equal(allocator.calls, calls);
        assert_ok(feed(matcher, "b"));
    }
    assert_string_equal(lsv_matcher_error(matcher), "");
    lsv_matcher_free(matcher);
}

static void loops_and_right_recursion_add_no_parse_state(void **state) {
    enum {
        N = 100000
    };
    test_allocator allocator;
    lsv_matcher *matcher = counted_matcher(*state, "root ::= ([a-z]+ \" \" root)?", 0, &allocator);
    for (int i = 0; i < N / 4; i++)
        assert_ok(feed(matcher, "abc "));
    assert_in_range(allocator.live_bytes, 0, 16 * N);
    lsv_matcher_free(matcher);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiling_survives_each_failed_allocation),
        cmocka_unit_test(only_accept_allocates_and_it_can_fail),
        cmocka_unit_test(the_cache_keeps_to_its_limit),
        cmocka_unit_test(trying_tokens_allocates_nothing),
        cmocka_unit_test(loops_and_right_recursion_add_no_parse_state),
    };
    return cmocka_run_group_tests(tests, set_up_byte_vocab, tear_down_vocab);
}
