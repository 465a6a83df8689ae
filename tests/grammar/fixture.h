/* Small vocabularies and matchers over them. */
#ifndef TESTS_GRAMMAR_FIXTURE_H
#define TESTS_GRAMMAR_FIXTURE_H

#include "support/support.h"

/* Token b of a byte vocabulary is the byte b. These two follow. */
enum {
    THINK = 256,
    EOS = 257,
    N_BYTE_TOKENS = 258
};

lsv_vocab *byte_vocab(void);

/* The last piece ends generation. */
lsv_vocab *vocab_of(const char *const *pieces, const size_t *lengths, size_t n);
#define PIECES(...) ((const char *[]){__VA_ARGS__})
#define VOCAB(...) vocab_of(PIECES(__VA_ARGS__), NULL, COUNT(PIECES(__VA_ARGS__)))

/* A cmocka group's setup and teardown, which make a byte vocabulary the state of each test. */
int set_up_byte_vocab(void **state);
int tear_down_vocab(void **state);

lsv_matcher *matcher_of(const lsv_vocab *vocab, const char *source);

/* Compiling gives this status, with a message that holds `cause`. */
void assert_refused(const lsv_vocab *vocab, const char *source, size_t length, lsv_status status,
                    const char *cause);

/* Feeds text to a matcher over a byte vocabulary, and stops at the first failure. */
lsv_status feed(lsv_matcher *matcher, const char *text);

/* Whether the whole text is a sentence. Each mask on the way must agree with `accept`. */
bool matches(lsv_matcher *matcher, const char *text);

static inline bool allows(const uint32_t *mask, lsv_token token) {
    return mask[token / 32] >> token % 32 & 1;
}

/* `expected` has a 1 or a 0 for each token of the vocabulary. Checks the mask, and `accept`. */
void assert_allowed(lsv_matcher *matcher, const char *expected);

typedef struct utf8 {
    char text[5];
} utf8;

utf8 utf8_of(uint32_t code);

/* before + n times `repeated` + after. Release it with free. */
char *repeat_text(const char *before, const char *repeated, size_t n, const char *after);

#endif
