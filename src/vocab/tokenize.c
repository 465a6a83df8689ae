#include "vocab/tokenize.h"

#include "vocab/pieces.h"
#include "vocab/vocab.h"

lsv_status lsv_vocab_split(const lsv_vocab *vocab, lsv_text whole, lsv_token *tokens,
                           size_t capacity, size_t *n, lsv_error *error) {
    const lsv_pieces *pieces = lsv_vocab_pieces(vocab);
    const char *text = whole.bytes;
    const size_t length = whole.length;
    size_t count = 0;
    size_t furthest = 0;
    lsv_prefix piece = lsv_longest_prefix(pieces, text, length);
    for (size_t at = 0; at < length;) {
        if (piece.length == 0)
            return LSV_FAIL(error, LSV_ERROR_VOCAB,
                            "the vocabulary has no tokenizer, and its pieces cannot spell %s from "
                            "byte %zu on",
                            lsv_show_text(text, length).text, furthest + 1);
        const size_t end = at + piece.length;
        furthest = end > furthest ? end : furthest;
        const lsv_prefix next = lsv_longest_prefix(pieces, text + end, length - end);
        if (next.length == 0 && end < length) {
            piece = lsv_longest_prefix(pieces, text + at, piece.length - 1);
            continue;
        }
        if (count < capacity)
            tokens[count] = piece.token;
        count++;
        at = end;
        piece = next;
    }
    *n = count;
    return LSV_OK;
}

lsv_status lsv_vocab_run_tokenizer(const lsv_vocab *vocab, lsv_text text, bool special,
                                   lsv_token *tokens, size_t capacity, size_t *n,
                                   lsv_error *error) {
    *n = 0;
    if (text.length == 0)
        return LSV_OK;
    void *user;
    const lsv_tokenizer tokenizer = lsv_vocab_tokenizer(vocab, &user);
    if (!tokenizer)
        return lsv_vocab_split(vocab, text, tokens, capacity, n, error);
    const int32_t room = capacity < INT32_MAX ? (int32_t)capacity : INT32_MAX;
    const int32_t count = tokenizer(user, text.bytes, text.length, special, tokens, room);
    if (count < 0)
        return LSV_FAIL(error, LSV_ERROR_CALLBACK, "the tokenizer failed on %s",
                        lsv_show_text(text.bytes, text.length).text);
    LSV_TRY(lsv_check_tokens(tokens, (size_t)(count <= room ? count : 0), lsv_vocab_size(vocab),
                             "the tokenizer's result", error));
    *n = (size_t)count;
    return LSV_OK;
}

/* ---- Spaces that a tokenizer adds ---- */

enum {
    SHORT_TEXT = 1024,         /* bytes */
    ROOM = 2 * SHORT_TEXT + 4, /* tokens, for a space added before every byte */
    NOT_SPELT = -1
};

typedef struct attempt {
    const lsv_vocab *vocab;
    lsv_text text;
    bool special;
    lsv_token *tokens;
    size_t capacity;
    size_t n;
} attempt;

/* How many more spaces than the text the tokens spell, if that is all that differs. */
static int64_t count_added_spaces(const attempt *a) {
    size_t n_read = 0;
    int64_t n_added = 0;
    for (size_t i = 0; i < a->n; i++) {
        const lsv_text piece = lsv_piece(lsv_vocab_pieces(a->vocab), a->tokens[i]);
        for (size_t j = 0; j < piece.length; j++) {
            const bool agrees = n_read < a->text.length && piece.bytes[j] == a->text.bytes[n_read];
            if (!agrees && piece.bytes[j] != ' ')
                return NOT_SPELT;
            n_read += agrees;
            n_added += !agrees;
        }
    }
    return n_read == a->text.length ? n_added : NOT_SPELT;
}

static bool run_on(attempt *a, lsv_text text) {
    return lsv_vocab_run_tokenizer(a->vocab, text, a->special, a->tokens, a->capacity, &a->n,
                                   NULL) == LSV_OK &&
           a->n <= a->capacity;
}

/* The added space stands in for the text's own. */
static bool try_without_space(attempt *a) {
    return a->text.bytes[0] == ' ' && run_on(a, lsv_text_after(a->text, 1)) &&
           count_added_spaces(a) == 0;
}

/* The space goes before a line break, which few tokens join to what follows, and both
 * are dropped. */
static bool try_after_line_break(attempt *a) {
    char line[1 + SHORT_TEXT] = "\n";
    if (a->text.length > SHORT_TEXT)
        return false;
    memcpy(line + 1, a->text.bytes, a->text.length);
    if (!run_on(a, (lsv_text){line, 1 + a->text.length}))
        return false;
    size_t n_dropped = 0;
    for (size_t n_bytes = 0; n_bytes < 2 && n_dropped < a->n;)
        n_bytes += lsv_piece_length(lsv_vocab_pieces(a->vocab), a->tokens[n_dropped++]);
    a->n -= n_dropped;
    memmove(a->tokens, a->tokens + n_dropped, a->n * sizeof *a->tokens);
    return count_added_spaces(a) == 0;
}

static bool try_splitting(attempt *a) {
    return lsv_vocab_split(a->vocab, a->text, a->tokens, a->capacity, &a->n, NULL) == LSV_OK;
}

lsv_status lsv_vocab_tokenize(const lsv_vocab *vocab, const char *text, size_t length, bool special,
                              lsv_token *tokens, size_t capacity, size_t *n, lsv_error *error) {
    /* A caller with room for one token must still learn that the text is one, but for a space. */
    lsv_token own[ROOM];
    const bool is_short = capacity < ROOM;
    attempt a = {
        vocab, {text, length}, special, is_short ? own : tokens, is_short ? ROOM : capacity, 0};
    *n = 0;
    LSV_TRY(lsv_vocab_run_tokenizer(vocab, a.text, special, a.tokens, a.capacity, &a.n, error));
    const bool adds_spaces = a.n <= a.capacity && count_added_spaces(&a) > 0;
    /* Where nothing else spells the text, the tokenizer's word stands. */
    if (adds_spaces && !try_without_space(&a) && !try_after_line_break(&a) && !try_splitting(&a))
        LSV_TRY(lsv_vocab_run_tokenizer(vocab, a.text, special, a.tokens, a.capacity, &a.n, error));
    if (is_short && a.n > 0 && a.n <= capacity)
        memcpy(tokens, own, a.n * sizeof *tokens);
    *n = a.n;
    return LSV_OK;
}

lsv_status lsv_vocab_append_tokens(const lsv_vocab *vocab, lsv_text text, bool special, float value,
                                   lsv_sequences *list) {
    enum {
        MOST_GUESSED = 1 << 21
    };
    if (text.length == 0)
        return LSV_OK;
    /* With room for a token a byte and an added space, the text is tokenized only once. */
    size_t n = text.length < MOST_GUESSED ? text.length + 1 : MOST_GUESSED;
    for (size_t room = 0; n > room;) {
        room = n;
        LSV_TRY(lsv_sequences_reserve(list, room));
        LSV_TRY(lsv_vocab_tokenize(vocab, text.bytes, text.length, special,
                                   list->tokens + list->n_tokens, room, &n, list->error));
    }
    if (n == 0)
        return LSV_FAIL(list->error, LSV_ERROR_VOCAB, "the tokenizer gives no token for %s",
                        lsv_show_text(text.bytes, text.length).text);
    lsv_sequences_push(list, n, value);
    return LSV_OK;
}
