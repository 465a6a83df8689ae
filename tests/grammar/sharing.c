/* Masks that are put together from the vocabulary's cache, against `accept`, which uses
 * no cache. */
#include "fixture.h"

enum {
    N_VOCAB = 400,
    END = N_VOCAB - 1,
    N_WORDS = LSV_MASK_WORDS(N_VOCAB),
    N_STEPS = 30
};

static const char *const parts[] = {
    "a", "b", "ab", "A", "1", "0", ".", "-",  " ",  " ", "\n", "\"",   "\"",   "\"",
    ":", ",", "{",  "}", "[", "]", "é", "中", "\\", "u", "00", "\xC3", "\xA9", "\":",
};

/* Each part is a token, so that any text of a grammar below can be spelt. */
static lsv_vocab *random_vocab(rng *r) {
    static char texts[N_VOCAB][32];
    const char *pieces[N_VOCAB];
    for (int i = 0; i < N_VOCAB; i++) {
        const bool is_part = i < (int)COUNT(parts);
        const int n_kinds = rng_chance(r, 0.3) ? 4 : (int)COUNT(parts);
        pieces[i] = memset(texts[i], 0, sizeof texts[i]);
        for (int n = is_part ? 1 : rng_between(r, 2, 5); n > 0; n--)
            (void)snprintf(strchr(texts[i], '\0'), 4, "%s",
                           parts[is_part ? i : rng_below(r, n_kinds)]);
    }
    return vocab_of(pieces, NULL, N_VOCAB);
}

static const char *const terminals[] = {
    "@string()",
    "@string(length(0,3))",
    "@string(length(2,20))",
    "@string(length(30,60))",
    "@string(!is(\"\", \"a\", \"ab\", \" \", \"é\", \"a\\\"\"))",
    "@string(!is(\"a\", \"bb\") & length(0,2))",
    "@string(search(\"ab\"))",
    "@string(search(\"b$\") & length(0,4))",
    "@string(match(\"[a-z]+\") & length(1,4))",
    "@string(length(1) | length(3,))",
    "@text(format(\"number\"))",
    "@text(multiple(1) & minimum(-1) & below(110))",
    "@text(length(0,3))",
    "@text(length(1,))",
    "@text(match(\"[a-z]*\") & length(0,2))",
    "@text(until(\"ab\", \"}\"))",
    "@text(!contains(\"[\"))",
    "@text(!is(\"a\", \"ab\"))",
    "\"ab\"",
    "[a-z]{0,3}",
};

static void random_source(rng *r, char *source, size_t size) {
    static const char *const roots[] = {
        "\"{\" ws @list(comma: listed? & other*) \"}\"",
        "\"[\" ws (x ws (comma x ws){0,20})? \"]\"",
        "x y z",
        "\"[\" @list(comma: distinct key* & distinct id*) \"]\" x",
        "(x | y | z) (\"a\" | \"\\\"\" | ws \":\")",
        "(x \"b\" | x \"é\" root | y)",
    };
    const char *chosen[3];
    for (int i = 0; i < 3; i++)
        chosen[i] = terminals[rng_below(r, COUNT(terminals))];
    (void)snprintf(source, size,
                   "root ::= %s\nx ::= %s\ny ::= %s\nz ::= %s\n"
                   "ws ::= @text(match(\"[ \\\\n]*\") & length(0,2))\ncomma ::= \",\" ws\n"
                   "key ::= @string(length(0,2)) ws\nid ::= @text(match(\"[01ab]+\"))\n"
                   "listed ::= \"\\\"a\\\"\" ws \":\" ws x ws\nother ::= y ws \":\" (z | root) ws",
                   roots[rng_below(r, COUNT(roots))], chosen[0], chosen[1], chosen[2]);
}

/* Returns a token to go on with, or the end. */
static lsv_token check_mask(lsv_matcher *matcher, const lsv_vocab *vocab, const char *source,
                            rng *r) {
    uint32_t mask[N_WORDS];
    lsv_token chosen = END;
    assert_ok(lsv_matcher_mask(matcher, mask, N_WORDS));
    for (lsv_token token = 0, n_allowed = 0; token < N_VOCAB; token++) {
        const bool accepted = lsv_matcher_accept(matcher, token) == LSV_OK;
        if (allows(mask, token) != accepted)
            fail_with("%s\nhas %d for \"%s\"", source, !accepted,
                      lsv_vocab_piece(vocab, token, NULL));
        assert_ok(lsv_matcher_rewind(matcher, accepted));
        if (accepted && token != END && rng_below(r, ++n_allowed) == 0)
            chosen = token;
    }
    return chosen;
}

static void walk(const lsv_vocab *vocab, const char *source, rng *r) {
    lsv_matcher *matcher = matcher_of(vocab, source);
    if (rng_chance(r, 0.3))
        assert_ok(lsv_matcher_set_cache_limit(matcher, rng_chance(r, 0.8) ? 0 : 1 << 25));
    for (int step = 0; step < N_STEPS; step++) {
        const lsv_token token = check_mask(matcher, vocab, source, r);
        assert_ok(token == END ? lsv_matcher_reset(matcher) : lsv_matcher_accept(matcher, token));
    }
    lsv_matcher_free(matcher);
}

/* The limits are roomy, often reached, and none. Equal grammars are compiled apart. */
static void masks_agree_with_accept_whatever_is_shared(void **state) {
    (void)state;
    static const size_t limits[] = {1 << 22, 1 << 22, 1 << 14, 0};
    rng r = {1};
    for (int round = 0; round < test_rounds(4); round++) {
        lsv_vocab *vocab = random_vocab(&r);
        assert_ok(lsv_vocab_set_cache_limit(vocab, limits[round % COUNT(limits)]));
        for (int i = 0; i < 20; i++) {
            char source[1024];
            random_source(&r, source, sizeof source);
            walk(vocab, source, &r);
            walk(vocab, source, &r);
        }
        lsv_vocab_free(vocab);
    }
}

static void plain_grammars_share_what_follows_a_space(void **state) {
    (void)state;
    static const char *const sources[] = {
        "root ::= w (\" \" w){0,3}\nw ::= \"ab\" | \"a\" | \"bab\" | \"A1\"",
        "root ::= ([a-b]{1,6} \" \"{1,2} | \"[\" root \" ]\" | \" é\")*",
    };
    rng r = {2};
    for (int round = 0; round < test_rounds(4); round++) {
        lsv_vocab *vocab = random_vocab(&r);
        for (size_t i = 0; i < 2 * COUNT(sources); i++)
            walk(vocab, sources[i / 2], &r);
        lsv_vocab_free(vocab);
    }
}

static void a_vocabulary_with_an_allocator_shares_only_on_request(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new_with(PIECES("a", "b"), NULL, 2, &allocator.base, &vocab));
    const size_t own_bytes = allocator.live_bytes;
    for (size_t limit = 0; limit <= 1 << 16; limit += 1 << 16) {
        if (limit > 0)
            assert_ok(lsv_vocab_set_cache_limit(vocab, limit));
        assert_int_equal(allocator.live_bytes, own_bytes + limit);
        const size_t calls = allocator.calls;
        lsv_matcher *matcher = matcher_of(vocab, "root ::= @text(is(\"a\"))");
        assert_allowed(matcher, "10");
        lsv_matcher_free(matcher);
        assert_int_equal(allocator.calls, calls);
    }
    test_allocator_fail(&allocator, 0, true);
    assert_fails(lsv_vocab_set_cache_limit(vocab, 1 << 20), LSV_ERROR_MEMORY,
                 lsv_vocab_error(vocab), "out of memory");
    assert_int_equal(allocator.live_bytes, own_bytes);
    assert_status(lsv_vocab_set_cache_limit(NULL, 0), LSV_ERROR_NULL);
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_agree_with_accept_whatever_is_shared),
        cmocka_unit_test(plain_grammars_share_what_follows_a_space),
        cmocka_unit_test(a_vocabulary_with_an_allocator_shares_only_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
