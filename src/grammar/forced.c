/* The tokens that are forced next: the text that the grammar forces, as the tokenizer spells it. */
#include "grammar/matcher.h"

#include "base/utf8.h"
#include "grammar/parser/program.h"
#include "vocab/vocab.h"

#include <string.h>

typedef struct spelling {
    lsv_token tokens[LSV_MOST_FORCED_TEXT];
    size_t n;
} spelling;

static size_t text_length(const lsv_vocab *vocab, lsv_token token) {
    return strlen(lsv_vocab_piece(vocab, token, NULL));
}

/* A tokenizer may normalise its text, or use tokens that the grammar does not take as text. */
static bool can_stand_for(const lsv_grammar *grammar, const spelling *s, const char *text,
                          size_t length) {
    size_t at = 0;
    for (size_t i = 0; i < s->n; i++) {
        const lsv_token token = s->tokens[i];
        const size_t n = text_length(grammar->vocab, token);
        if (n == 0 || n > length - at || lsv_program_bars(grammar->program, token) ||
            lsv_vocab_is_eog(grammar->vocab, token) ||
            memcmp(text + at, lsv_vocab_piece(grammar->vocab, token, NULL), n) != 0)
            return false;
        at += n;
    }
    return at == length;
}

/* It tries with special tokens and then without, for those that are barred. */
static lsv_status spell(const lsv_grammar *grammar, const char *text, size_t length, spelling *s,
                        lsv_error *error) {
    s->n = 0;
    for (int special = 1; special >= 0 && s->n == 0 && length > 0; special--) {
        lsv_error cause;
        const lsv_status status = lsv_vocab_tokenize(
            grammar->vocab, text, length, special, s->tokens, LSV_MOST_FORCED_TEXT, &s->n, &cause);
        if (status != LSV_OK && status != LSV_ERROR_VOCAB)
            return LSV_FAIL(error, status, "%s", cause.text);
        if (s->n > LSV_MOST_FORCED_TEXT || !can_stand_for(grammar, s, text, length))
            s->n = 0;
    }
    return LSV_OK;
}

/* Tokenizers take only whole characters. */
static size_t whole_characters(const char *text, size_t length) {
    size_t at = 0;
    uint32_t code;
    for (size_t n; at < length && (n = lsv_utf8_decode(text + at, length - at, &code)) > 0;)
        at += n;
    return at;
}

/* The next forced tokens, if any. *is_last says that the text after them is held back. */
static lsv_status find_run(lsv_matcher *matcher, spelling *run, bool *is_last, lsv_error *error) {
    lsv_forced_text forced;
    LSV_TRY(lsv_parser_forced_text(matcher->parser, &forced, error));
    *is_last = forced.n_settled < forced.length && forced.length < sizeof forced.text;
    if (forced.token >= 0) {
        run->tokens[0] = forced.token;
        run->n = 1;
        return LSV_OK;
    }
    size_t length = whole_characters(forced.text, forced.length);
    LSV_TRY(spell(matcher->grammar, forced.text, forced.n_settled > 0 ? length : 0, run, error));
    while (run->n > 0 && length > forced.n_settled)
        length -= text_length(matcher->grammar->vocab, run->tokens[--run->n]);
    return LSV_OK;
}

static lsv_status push_forced(lsv_matcher *matcher, lsv_token *tokens, size_t capacity, size_t *n,
                              lsv_error *error) {
    for (bool is_last = false; !is_last && *n < capacity;) {
        spelling run;
        LSV_TRY(find_run(matcher, &run, &is_last, error));
        is_last = is_last || run.n == 0;
        for (size_t i = 0; i < run.n && *n < capacity; i++) {
            const lsv_status status = lsv_parser_accept(matcher->parser, run.tokens[i], error);
            if (status != LSV_OK) /* a terminal can name a token that nothing takes */
                return status == LSV_ERROR_FORBIDDEN ? LSV_OK : status;
            tokens[(*n)++] = run.tokens[i];
        }
    }
    return LSV_OK;
}

lsv_status lsv_matcher_find_forced(lsv_matcher *matcher, lsv_token *tokens, size_t capacity,
                                   size_t *n, lsv_error *error) {
    *n = 0;
    if (matcher->is_waiting)
        return LSV_OK;
    lsv_matcher_set_trying(matcher, true);
    const lsv_status status = push_forced(matcher, tokens, capacity, n, error);
    lsv_matcher_set_trying(matcher, false);
    lsv_parser_pop(matcher->parser, *n);
    if (status != LSV_OK)
        *n = 0;
    return status;
}

lsv_status lsv_matcher_forced_tokens(lsv_matcher *matcher, lsv_token *tokens, size_t capacity,
                                     size_t *n) {
    if (!matcher)
        return LSV_ERROR_NULL;
    if (!n)
        return LSV_FAIL_NULL(&matcher->error, "n");
    if (!tokens && capacity > 0)
        return LSV_FAIL_NULL(&matcher->error, "tokens");
    return lsv_matcher_find_forced(matcher, tokens, capacity, n, &matcher->error);
}
