#include "fixture.h"

lsv_schema_params params;
char notes[4096];

static void take_note(void *user, const char *text) {
    char *all = user;
    const size_t length = strlen(all);
    snprintf(all + length, sizeof notes - length, "%s\n", text);
}

int reset_params(void **state) {
    (void)state;
    params = (lsv_schema_params)LSV_SCHEMA_PARAMS_INIT;
    params.note = take_note;
    params.user = notes;
    notes[0] = '\0';
    return 0;
}

char *with_quotes(const char *text) {
    char *copy = NEW_ARRAY(char, strlen(text) + 1);
    for (size_t i = 0; text[i]; i++)
        copy[i] = text[i] == '\'' ? '"' : text[i];
    return copy;
}

lsv_status compile_schema(const char *schema, lsv_grammar **grammar, char *message) {
    char *text = with_quotes(schema);
    notes[0] = '\0';
    const lsv_status status = lsv_schema_compile(toy_vocab, text, strlen(text), &params, grammar,
                                                 message, LSV_MESSAGE_SIZE);
    free(text);
    return status;
}

static bool takes(lsv_matcher *matcher, const char *text) {
    assert_ok(lsv_matcher_reset(matcher));
    for (; *text; text++)
        if (lsv_matcher_accept(matcher, (unsigned char)*text) != LSV_OK)
            return false;
    return lsv_matcher_is_complete(matcher);
}

static void check_list(lsv_matcher *matcher, const char *what, const char *list, bool is_valid) {
    char *texts = with_quotes(list);
    for (char *text = texts, *next; *text; text = next) {
        char *bar = strstr(text, " | ");
        next = bar ? bar + strlen(" | ") : text + strlen(text);
        if (bar)
            *bar = '\0';
        if (takes(matcher, text) != is_valid)
            fail_with("%.400s %s %s", what, is_valid ? "refuses" : "takes", text);
    }
    free(texts);
}

static void walk(lsv_matcher *matcher, const char *what, rng *r) {
    static const char favourites[] = "{}[]\",:abn01";
    assert_ok(lsv_matcher_reset(matcher));
    for (int step = 0; step < 24 && !lsv_matcher_is_complete(matcher); step++) {
        uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
        assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
        lsv_token token = 0;
        for (int tried = 0; !(mask[token / 32] >> token % 32 & 1); tried++) {
            if (tried > 20 + N_VOCAB)
                fail_with("%.400s has a dead end", what);
            token = tried < 20 ? RNG_PICK(r, favourites) : (token + 1) % N_VOCAB;
        }
        assert_ok(lsv_matcher_accept(matcher, token));
    }
}

void check_texts(const lsv_grammar *grammar, const char *what, const char *valid,
                 const char *invalid) {
    lsv_matcher *matcher;
    assert_ok(lsv_matcher_new(grammar, &matcher));
    check_list(matcher, what, valid, true);
    check_list(matcher, what, invalid, false);
    rng r = {1};
    for (int i = 0; i < 4; i++)
        walk(matcher, what, &r);
    lsv_matcher_free(matcher);
}

void check(const char *schema, const char *valid, const char *invalid) {
    lsv_grammar *grammar;
    char message[LSV_MESSAGE_SIZE];
    if (compile_schema(schema, &grammar, message) != LSV_OK)
        fail_with("%.400s is refused: %s", schema, message);
    check_texts(grammar, schema, valid, invalid);
    lsv_grammar_free(grammar);
}

void check_refused(const char *schema, lsv_status status, const char *message_part) {
    lsv_grammar *grammar;
    char message[LSV_MESSAGE_SIZE] = "";
    char *part = with_quotes(message_part);
    const lsv_status got = compile_schema(schema, &grammar, message);
    if (got != status || !strstr(message, part))
        fail_with("%.400s gives status %d, not %d, or its message lacks %s: %s", schema, got,
                  status, part, message);
    assert_null(grammar);
    free(part);
}

char *repeated(const char *before, const char *each, int n, const char *after) {
    const size_t size = strlen(before) + (size_t)n * (6 * strlen(each) + 1) + strlen(after) + 1;
    char *text = NEW_ARRAY(char, size);
    char *at = text + snprintf(text, size, "%s", before);
    for (int i = 0; i < n; i++) {
        for (const char *from = each; *from; from++) {
            if (*from == '?' || *from == '^')
                at += snprintf(at, 7, "%d", (i + (*from == '^')) % 1000000);
            else
                *at++ = *from;
        }
        if (i + 1 < n)
            *at++ = ',';
    }
    memcpy(at, after, strlen(after) + 1);
    return text;
}
