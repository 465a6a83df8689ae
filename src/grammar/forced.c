/* The tokens that are forced next: the text that the grammar forces, as the tokenizer spells it. */
#include "grammar/matcher.h"

#include "base/utf8.h"
#include "grammar/parser/program.h"
#include "vocab/vocab.h"

#include <string.h>

enum {
    MOST_SPELT = LSV_MOST_FORCED_TEXT + 4 /* tokens, with those for a line break and a space */
};

typedef struct spelling {
    lsv_token tokens[MOST_SPELT];
    size_t first;
    size_t end;
} spelling;

static size_t text_length(const lsv_vocab *vocab, lsv_token token) {
    return strlen(lsv_vocab_piece(vocab, token, NULL));
}

/* Finds the last tokens that spell exactly `text` and can stand for it. Otherwise it leaves none.
 */
static void keep_exact_end(const lsv_grammar *grammar, const char *text, size_t length,
                           spelling *s) {
    for (s->first = s->end; length > 0 && s->first > 0; s->first--) {
        const lsv_token token = s->tokens[s->first - 1];
        const size_t n = text_length(grammar->vocab, token);
        if (n == 0 || n > length || lsv_program_bars(grammar->program, token) ||
            lsv_vocab_is_eog(grammar->vocab, token) ||
            memcmp(text + length - n, lsv_vocab_piece(grammar->vocab, token, NULL), n) != 0)
            break;
        length -= n;
    }
    if (length > 0)
        s->first = s->end;
}

/* It tries with special tokens and then without, for those that are barred. It tries each again
 * after a line break, which takes the space that SentencePiece puts before a text. */
static lsv_status spell(const lsv_grammar *grammar, const char *text, size_t length, spelling *s,
                        lsv_error *error) {
    char line[1 + LSV_MOST_FORCED_TEXT] = "\n";
    memcpy(line + 1, text, length);
    s->first = s->end = 0;
    for (size_t attempt = 0; attempt < 4 && s->first == s->end && length > 0; attempt++) {
        const size_t n_before = attempt % 2;
        lsv_error cause;
        const lsv_status status =
            lsv_vocab_tokenize(grammar->vocab, line + 1 - n_before, length + n_before, attempt < 2,
                               s->tokens, MOST_SPELT, &s->end, &cause);
        if (status != LSV_OK && status != LSV_ERROR_VOCAB)
            return LSV_FAIL(error, status, "%s", cause.text);
        s->end = s->end <= MOST_SPELT ? s->end : 0;
        keep_exact_end(grammar, text, length, s);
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
        run->first = 0;
        run->end = 1;
        return LSV_OK;
    }
    size_t length = whole_characters(forced.text, forced.length);
    LSV_TRY(spell(matcher->grammar, forced.text, forced.n_settled > 0 ? length : 0, run, error));
    while (run->end > run->first && length > forced.n_settled)
        length -= text_length(matcher->grammar->vocab, run->tokens[--run->end]);
    return LSV_OK;
}

static lsv_status push_forced(lsv_matcher *matcher, lsv_token *tokens, size_t capacity, size_t *n,
                              lsv_error *error) {
    for (bool is_last = false; !is_last && *n < capacity;) {
        spelling run;
        LSV_TRY(find_run(matcher, &run, &is_last, error));
        is_last = is_last || run.first == run.end;
        for (size_t i = run.first; i < run.end && *n < capacity; i++) {
            lsv_error cause;
            const lsv_status status = lsv_parser_accept(matcher->parser, run.tokens[i], &cause);
            if (status != LSV_OK) /* a terminal can name a token that nothing takes */
                return status == LSV_ERROR_FORBIDDEN ? LSV_OK
                                                     : LSV_FAIL(error, status, "%s", cause.text);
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
    const lsv_status status = push_forced(matcher, tokens, capacity, n, error);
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
