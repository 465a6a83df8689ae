#include "fixture.h"

lsv_vocab *vocab_of(const char *const *pieces, const size_t *lengths, size_t n) {
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new(pieces, lengths, (int32_t)n, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N((lsv_token)n - 1)));
    return vocab;
}

lsv_vocab *byte_vocab(void) {
    unsigned char bytes[256][2] = {{0}};
    const char *pieces[N_BYTE_TOKENS] = {[THINK] = "<think>", [EOS] = "</s>"};
    for (int i = 0; i < 256; i++) {
        bytes[i][0] = (unsigned char)i;
        pieces[i] = (const char *)bytes[i];
    }
    return vocab_of(pieces, NULL, N_BYTE_TOKENS);
}

int set_up_byte_vocab(void **state) {
    *state = byte_vocab();
    return 0;
}

int tear_down_vocab(void **state) {
    lsv_vocab_free(*state);
    return 0;
}

lsv_matcher *matcher_of(const lsv_vocab *vocab, const char *source) {
    char message[LSV_MESSAGE_SIZE];
    lsv_grammar *grammar;
    if (lsv_grammar_new(vocab, source, strlen(source), NULL, &grammar, message, sizeof message))
        fail_with("%.200s\n%s", source, message);
    lsv_matcher *matcher;
    assert_ok(lsv_matcher_new(grammar, &matcher));
    lsv_grammar_free(grammar);
    return matcher;
}

void assert_refused(const lsv_vocab *vocab, const char *source, size_t length, lsv_status status,
                    const char *cause) {
    char message[LSV_MESSAGE_SIZE] = "";
    lsv_grammar *grammar = NULL;
    const lsv_status got =
        lsv_grammar_new(vocab, source, length, NULL, &grammar, message, sizeof message);
    if (got != status || grammar || !strstr(message, cause))
        fail_with("%.200s\ngives status %d, \"%s\", not %d, \"%s\"", source, got, message, status,
                  cause);
}

lsv_status feed(lsv_matcher *matcher, const char *text) {
    lsv_status status = LSV_OK;
    for (; *text && status == LSV_OK; text++)
        status = lsv_matcher_accept(matcher, (unsigned char)*text);
    return status;
}

bool matches(lsv_matcher *matcher, const char *text) {
    assert_ok(lsv_matcher_reset(matcher));
    for (;; text++) {
        const lsv_token token = *text ? (unsigned char)*text : EOS;
        uint32_t mask[LSV_MASK_WORDS(N_BYTE_TOKENS)];
        assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
        assert_int_equal(allows(mask, EOS), lsv_matcher_is_complete(matcher));
        const bool allowed = allows(mask, token);
        assert_status(lsv_matcher_accept(matcher, token), allowed ? LSV_OK : LSV_ERROR_FORBIDDEN);
        if (!allowed || token == EOS)
            return allowed;
    }
}

void assert_allowed(lsv_matcher *matcher, const char *expected) {
    uint32_t mask[2];
    char got[65] = "";
    assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
    for (lsv_token token = 0; expected[token]; token++) {
        got[token] = allows(mask, token) ? '1' : '0';
        assert_status(lsv_matcher_accept(matcher, token),
                      allows(mask, token) ? LSV_OK : LSV_ERROR_FORBIDDEN);
        assert_ok(lsv_matcher_rewind(matcher, allows(mask, token)));
    }
    assert_string_equal(got, expected);
}

char *repeat_text(const char *before, const char *repeated, size_t n, const char *after) {
    const size_t head = strlen(before);
    const size_t unit = strlen(repeated);
    char *text = NEW_ARRAY(char, head + n * unit + strlen(after) + 1);
    memcpy(text, before, head + 1);
    for (size_t i = 0; i < n; i++)
        memcpy(text + head + i * unit, repeated, unit + 1);
    memcpy(text + head + n * unit, after, strlen(after) + 1);
    return text;
}

utf8 utf8_of(uint32_t code) {
    utf8 encoded = {{(char)code}};
    const int n_after = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (int i = n_after; i > 0; i--) {
        encoded.text[i] = (char)(0x80 | (code & 0x3F));
        code >>= 6;
        encoded.text[0] = (char)(0xFF80 >> n_after | code);
    }
    return encoded;
}
