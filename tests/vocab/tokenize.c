/* A tokenizer that adds a space, as SentencePiece does, spoils no text. */
#include "support/support.h"

#include "vocab/tokenize.h"

static const char *const pieces[] = {" ",  " London", "Lon",   "don",  "\n",   "<s>",
                                     " x", "L",       "ondon", "\n\n", " only"};

/* The longest piece at each place, but it prefers L and ondon, after a space that it adds at the
 * start and after <s>. */
static int32_t add_spaces(void *user, const char *text, size_t length, bool special,
                          lsv_token *tokens, int32_t capacity) {
    (void)user, (void)special;
    char spaced[64] = "";
    for (size_t i = 0, used = 0; i < length; i++) {
        if (i == 0 || (i >= 3 && memcmp(text + i - 3, "<s>", 3) == 0))
            spaced[used++] = ' ';
        spaced[used++] = text[i];
    }
    int32_t n = 0;
    for (const char *rest = spaced; *rest; n++) {
        lsv_token best = -1;
        for (lsv_token t = 0; t < (lsv_token)COUNT(pieces); t++)
            if (t != 2 && strncmp(rest, pieces[t], strlen(pieces[t])) == 0 &&
                (best < 0 || strlen(pieces[t]) > strlen(pieces[best])))
                best = t;
        if (best < 0)
            return -1;
        if (n < capacity)
            tokens[n] = best;
        rest += strlen(pieces[best]);
    }
    return n;
}

static void the_tokens_spell_the_text_if_any_can(void **state) {
    (void)state;
    static const struct {
        const char *text;
        size_t n;
        lsv_token tokens[3];
    } cases[] = {
        {" London", 1, {1}}, {"London", 2, {7, 8}}, {"<s>", 1, {5}},  {"<s>London", 3, {5, 2, 3}},
        {"\n", 1, {4}},      {" ", 1, {0}},         {"only", 1, {10}}};
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new(pieces, NULL, COUNT(pieces), &vocab));
    assert_ok(lsv_vocab_set_tokenizer(vocab, add_spaces, NULL));
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_token tokens[3];
        size_t n = 0;
        assert_ok(lsv_vocab_tokenize(vocab, cases[i].text, strlen(cases[i].text), true, tokens,
                                     cases[i].n, &n, NULL));
        assert_int_equal(n, cases[i].n);
        assert_memory_equal(tokens, cases[i].tokens, n * sizeof *tokens);
    }
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tokens_spell_the_text_if_any_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
