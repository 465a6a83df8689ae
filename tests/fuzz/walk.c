#include "fuzz.h"

enum {
    MOST_STEPS = 24
};

lsv_grammar *compile_grammar(const char *text, size_t length, const lsv_grammar_params *params) {
    char message[LSV_MESSAGE_SIZE] = "";
    lsv_grammar *grammar = NULL;
    const lsv_status status =
        lsv_grammar_new(toy_vocab(), text, length, params, &grammar, message, sizeof message);
    REQUIRE(status == LSV_OK ? grammar != NULL : !grammar && message[0]);
    return grammar;
}

typedef struct mask {
    uint32_t words[TOY_WORDS];
} mask;

static bool allows(const mask *m, lsv_token token) {
    return m->words[token / 32] >> token % 32 & 1;
}

/* False if the parse is past a limit, which is an answer too. */
static bool fill(lsv_matcher *matcher, mask *m) {
    const lsv_status status = lsv_matcher_mask(matcher, m->words, TOY_WORDS);
    REQUIRE(status == LSV_OK || status == LSV_ERROR_LIMIT);
    return status == LSV_OK;
}

static void require_mask(lsv_matcher *matcher, const mask *expected) {
    mask got;
    REQUIRE(!fill(matcher, &got) || memcmp(&got, expected, sizeof got) == 0);
}

/* Returns whether it took the token, which it must do just when the mask allows it. */
static bool offer(lsv_matcher *matcher, const mask *m, lsv_token token) {
    const lsv_status status = lsv_matcher_accept(matcher, token);
    REQUIRE(status == LSV_ERROR_LIMIT ||
            status == (allows(m, token) ? LSV_OK : LSV_ERROR_FORBIDDEN));
    return status == LSV_OK;
}

/* Offers `token`, and failing that the next one that is allowed. Returns the one taken, or -1. */
static lsv_token advance(lsv_matcher *matcher, const mask *m, lsv_token token) {
    if (offer(matcher, m, token))
        return token;
    for (int i = 0; i < TOY_SIZE && !allows(m, token); i++)
        token = (token + 1) % TOY_SIZE;
    return offer(matcher, m, token) ? token : -1;
}

/* A byte is its own token, but 0xf8 and up, which UTF-8 lacks, lead to the longer pieces. */
static lsv_token take_token(input *path) {
    const uint8_t byte = take_byte(path);
    return byte < 0xf8 ? byte : (TOY_EOS + take_byte(path) % 40) % TOY_SIZE;
}

void walk_grammar(const lsv_grammar *grammar, input path) {
    lsv_matcher *matcher, *uncached;
    REQUIRE_OK(lsv_matcher_new(grammar, &matcher));
    REQUIRE_OK(lsv_matcher_new(grammar, &uncached));
    REQUIRE_OK(lsv_matcher_set_cache_limit(uncached, 0));

    mask masks[MOST_STEPS];
    int n = 0;
    for (; n < MOST_STEPS && fill(matcher, &masks[n]); n++) {
        REQUIRE(allows(&masks[n], TOY_EOS) == lsv_matcher_is_complete(matcher));
        require_mask(uncached, &masks[n]);
        const lsv_token token = path.left ? advance(matcher, &masks[n], take_token(&path)) : -1;
        if (token < 0)
            break;
        REQUIRE_OK(lsv_matcher_accept(uncached, token));
    }

    lsv_matcher *clone;
    REQUIRE_OK(lsv_matcher_clone(matcher, &clone));
    while (n-- > 0) {
        REQUIRE_OK(lsv_matcher_rewind(clone, 1));
        require_mask(clone, &masks[n]);
    }
    lsv_matcher_free(clone);
    lsv_matcher_free(uncached);
    lsv_matcher_free(matcher);
}
