#include "options/settings.h"

lsv_status try_json(lsv_options *options, lsv_layer layer, const char *json) {
    /* Exactly sized and with no NUL, so that a sanitizer sees any read past the end. */
    const size_t length = strlen(json);
    char *text = NEW_ARRAY(char, length);
    for (size_t i = 0; i < length; i++)
        text[i] = json[i] == '\'' ? '"' : json[i];
    const lsv_status status = lsv_options_read_json(options, layer, text, length);
    free(text);
    return status;
}

void read_json(lsv_options *options, lsv_layer layer, const char *json) {
    if (try_json(options, layer, json) != LSV_OK)
        fail_with("%s is refused: %s", json, lsv_options_error(options));
}

lsv_options *options_from(const char *dialect, const char *json) {
    lsv_options *options = new_options(dialect);
    read_json(options, REQUEST, json);
    return options;
}

char *written(lsv_options *options) {
    size_t size;
    assert_ok(lsv_options_write_json(options, NULL, 0, &size));
    char *text = NEW_ARRAY(char, size);
    assert_ok(lsv_options_write_json(options, text, size, &size));
    return text;
}

static const char *const toy_pieces[TOY_SIZE] = {
    "<eos>", "<think>", "</think>", "\n", " ", " a", "a", "b", "c", "d", "e", "f",
    "g",     "h",       "i",        "j",  "k", "l",  "m", "n", "o", "p", "q", "r",
};

static int32_t toy_tokenize(void *user, const char *text, size_t length, bool special,
                            lsv_token *tokens, int32_t capacity) {
    (void)user;
    int32_t n = 0;
    for (size_t at = 0; at < length; n++) {
        size_t longest = 0;
        for (lsv_token token = special ? 0 : TOY_NEWLINE; token < TOY_SIZE; token++) {
            const size_t size = strlen(toy_pieces[token]);
            if (size <= longest || size > length - at ||
                memcmp(text + at, toy_pieces[token], size) != 0)
                continue;
            longest = size;
            if (n < capacity)
                tokens[n] = token;
        }
        if (longest == 0)
            return -1;
        at += longest;
    }
    return n;
}

lsv_vocab *new_toy_vocab(void) {
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new(toy_pieces, NULL, TOY_SIZE, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(0)));
    assert_ok(lsv_vocab_set_tokenizer(vocab, toy_tokenize, NULL));
    return vocab;
}

lsv_chain *chain_with(const lsv_options *options, int32_t n_vocab, const lsv_vocab *vocab) {
    lsv_chain *chain;
    assert_ok(lsv_chain_new(n_vocab, &chain));
    assert_ok(lsv_chain_seed(chain, 1, 0));
    if (vocab)
        assert_ok(lsv_chain_set_vocab(chain, vocab));
    if (lsv_chain_configure(chain, options) != LSV_OK)
        fail_with("configuring failed: %s", lsv_chain_error(chain));
    return chain;
}
