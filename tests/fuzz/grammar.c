/* The input is GBNF text, a NUL, and then a path to walk through it. */
#include "fuzz.h"

enum {
    MOST_STEPS = 12
};

/* Masks come from caches and shortcuts, and accepting uses neither. False past a limit. */
static bool check_every_token(lsv_matcher *matcher, uint32_t *mask) {
    if (lsv_matcher_mask(matcher, mask, TOY_WORDS) != LSV_OK)
        return false;
    for (lsv_token token = 0; token < TOY_SIZE; token++) {
        const lsv_status status = lsv_matcher_accept(matcher, token);
        if (status == LSV_ERROR_LIMIT)
            return false;
        REQUIRE((status == LSV_OK) == (mask[token / 32] >> token % 32 & 1));
        REQUIRE_OK(lsv_matcher_rewind(matcher, status == LSV_OK));
    }
    return true;
}

/* Goes on by the forced tokens where there are any. */
static void walk_by_forced_tokens(const lsv_grammar *grammar, input path) {
    lsv_matcher *matcher;
    REQUIRE_OK(lsv_matcher_new(grammar, &matcher));
    uint32_t mask[TOY_WORDS];
    for (int i = 0; i < MOST_STEPS && path.left > 0 && check_every_token(matcher, mask); i++) {
        lsv_token forced[4];
        size_t n;
        if (lsv_matcher_forced_tokens(matcher, forced, COUNT(forced), &n) != LSV_OK)
            break;
        for (size_t j = 0; j < n; j++) {
            REQUIRE(lsv_matcher_accept(matcher, forced[j]) != LSV_ERROR_FORBIDDEN);
            take_byte(&path);
        }
        if (n == 0)
            (void)lsv_matcher_accept(matcher, take_byte(&path));
    }
    lsv_matcher_free(matcher);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    const input source = take_until(&in, '\0');
    char *text = exact_copy(source);
    lsv_grammar *grammar = compile_grammar(text, source.left, NULL);
    free(text);
    if (grammar) {
        walk_grammar(grammar, in);
        walk_by_forced_tokens(grammar, in);
    }
    lsv_grammar_free(grammar);
    return 0;
}
