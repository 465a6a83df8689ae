#include "fuzz.h"

void fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

uint8_t take_byte(input *in) {
    if (in->left == 0)
        return 0;
    in->left--;
    return *in->data++;
}

void take_bytes(input *in, void *out, size_t n) {
    for (size_t i = 0; i < n; i++)
        ((uint8_t *)out)[i] = take_byte(in);
}

input take_until(input *in, uint8_t separator) {
    input part = {in->data, 0};
    while (in->left > 0 && take_byte(in) != separator)
        part.left++;
    return part;
}

char *exact_copy(input in) {
    char *copy = malloc(in.left); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    REQUIRE(copy);
    return memcpy(copy, in.data, in.left);
}

/* The pieces after the single bytes. Some split a character, and one is empty. */
static const char *const words[TOY_SIZE - TOY_EOS] = {
    "</s>",
    "<think>",
    "</think>",
    "<tool>",
    "",
    "ab",
    "abc",
    "aa",
    "aaaa",
    "ba",
    "b",
    " a",
    "  ",
    "\n\n",
    "a\n",
    "12",
    "007",
    "{\"",
    "\":",
    "\"}",
    "\",\"",
    "()",
    "true",
    "call(",
    "x<tool",
    "\xc3\xa9",
    "a\xc3",
    "\xa9z",
    "\xe2\x82\xac",
    "\xe2\x82",
    "\xf0\x9f\x98\x80",
    "\xed\xa0\x80",
};

/* A text that is one of the words is that token. Any other is one token for each byte. */
static int32_t tokenize(void *user, const char *text, size_t length, bool special,
                        lsv_token *tokens, int32_t capacity) {
    (void)user;
    for (lsv_token token = TOY_EOS; special && length > 1 && token < TOY_SIZE; token++) {
        const char *word = words[token - TOY_EOS];
        if (strlen(word) == length && memcmp(word, text, length) == 0) {
            if (capacity > 0)
                tokens[0] = token;
            return 1;
        }
    }
    for (size_t i = 0; i < length && i < (size_t)capacity; i++)
        tokens[i] = (unsigned char)text[i];
    return (int32_t)length;
}

const lsv_vocab *toy_vocab(void) {
    static lsv_vocab *vocab;
    if (vocab)
        return vocab;
    char bytes[TOY_EOS];
    const char *pieces[TOY_SIZE];
    size_t lengths[TOY_SIZE];
    for (int i = 0; i < TOY_SIZE; i++) {
        if (i < TOY_EOS)
            bytes[i] = (char)i;
        pieces[i] = i < TOY_EOS ? &bytes[i] : words[i - TOY_EOS];
        lengths[i] = i < TOY_EOS ? 1 : strlen(pieces[i]);
    }
    REQUIRE_OK(lsv_vocab_new(pieces, lengths, TOY_SIZE, &vocab));
    REQUIRE_OK(lsv_vocab_set_eog(vocab, &(lsv_token){TOY_EOS}, 1));
    REQUIRE_OK(lsv_vocab_set_tokenizer(vocab, tokenize, NULL));
    return vocab;
}

lsv_chain *toy_chain(void) {
    lsv_chain *chain;
    REQUIRE_OK(lsv_chain_new(TOY_SIZE, &chain));
    REQUIRE_OK(lsv_chain_set_vocab(chain, toy_vocab()));
    return chain;
}

static void require_same_text(lsv_chain *chain, lsv_chain *twin) {
    char texts[2][64];
    size_t n_back[2], lengths[2];
    for (int i = 0; i < 2; i++) {
        REQUIRE_OK(lsv_chain_backtrack(i ? twin : chain, &n_back[i]));
        REQUIRE_OK(lsv_chain_take_text(i ? twin : chain, texts[i], sizeof texts[i], &lengths[i]));
    }
    REQUIRE(n_back[0] == n_back[1] && lsv_chain_finish(chain) == lsv_chain_finish(twin));
    REQUIRE(lengths[0] == lengths[1] && memcmp(texts[0], texts[1], lengths[0]) == 0);
}

void exercise_chain(lsv_chain *chain) {
    float row[TOY_SIZE];
    for (int i = 0; i < TOY_SIZE; i++)
        row[i] = (float)(i * 37 % 101) / 8;
    lsv_chain *twin;
    REQUIRE_OK(lsv_chain_clone(chain, &twin));
    const snapshot start = snapshot_of(chain);
    REQUIRE_OK(lsv_chain_load(twin, start.bytes, start.size));
    REQUIRE(chain_matches(twin, start));
    free(start.bytes);

    REQUIRE_OK(lsv_chain_set_kernels(twin, "scalar"));
    for (int i = 0; i < 3; i++) {
        lsv_token token = -1, twins = -1;
        const lsv_status status = lsv_chain_next(chain, row, &token);
        REQUIRE(lsv_chain_next(twin, row, &twins) == status);
        if (status != LSV_OK)
            break;
        REQUIRE(token == twins && token >= 0 && token < TOY_SIZE);
        REQUIRE_OK(lsv_chain_rewind(twin, 1));
        REQUIRE_OK(lsv_chain_next(twin, row, &twins));
        REQUIRE(token == twins);
    }
    require_same_text(chain, twin);
    size_t length;
    lsv_chain_history(twin, &length, NULL);
    REQUIRE_OK(lsv_chain_rewind(twin, length));
    lsv_chain_free(twin);
}
