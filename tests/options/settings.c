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

lsv_vocab *new_byte_vocab(void) {
    char bytes[256];
    const char *pieces[BYTES_SIZE] = {[BYTES_CALL] = "<call>", "<turn>", "<end>"};
    size_t lengths[BYTES_SIZE];
    for (size_t i = 0; i < BYTES_SIZE; i++) {
        if (i < sizeof bytes) {
            bytes[i] = (char)i;
            pieces[i] = &bytes[i];
        }
        lengths[i] = i < sizeof bytes ? 1 : strlen(pieces[i]);
    }
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new(pieces, lengths, BYTES_SIZE, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(BYTES_END)));
    assert_ok(lsv_vocab_set_control(vocab, TOKENS_N(BYTES_CALL, BYTES_TURN)));
    return vocab;
}

lsv_status say(lsv_chain *chain, const char *text) {
    lsv_status status = LSV_OK;
    for (; *text && status == LSV_OK; text++)
        status = lsv_chain_accept(chain, (unsigned char)*text);
    return status;
}

bool allows(const lsv_chain *chain, const char *text) {
    lsv_chain *copy;
    assert_ok(lsv_chain_clone(chain, &copy));
    bool allowed = true;
    for (size_t i = 0; allowed && i <= strlen(text); i++) {
        const lsv_token token = !text[i]          ? BYTES_END
                                : text[i] == '\'' ? '"'
                                                  : (unsigned char)text[i];
        uint32_t mask[LSV_MASK_WORDS(BYTES_SIZE)];
        assert_ok(lsv_chain_mask(copy, mask, COUNT(mask)));
        allowed = mask[token / 32] >> token % 32 & 1;
        if (allowed)
            assert_ok(lsv_chain_accept(copy, token));
    }
    lsv_chain_free(copy);
    return allowed;
}

const char *chain_notes(const lsv_chain *chain) {
    static char text[1 << 12];
    char note[LSV_NOTE_SIZE];
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; lsv_chain_note(chain, i, note); i++) {
        used += (size_t)snprintf(text + used, sizeof text - used, "%s\n", note);
        assert_true(used < sizeof text);
    }
    return text;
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

const char *stages_of(const lsv_chain *chain) {
    static char text[400];
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; i < lsv_chain_n_stages(chain); i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? " " : "",
                                 lsv_chain_stage_name(chain, i));
    return text;
}
