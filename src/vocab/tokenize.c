/* From text to tokens. */
#include "vocab/pieces.h"
#include "vocab/vocab.h"

/* Takes the longest piece at each place, or a shorter one if no piece could follow it. So a text
 * comes out as one token exactly when it is one piece. */
static lsv_status split(const lsv_pieces *pieces, const char *text, size_t length,
                        lsv_token *tokens, size_t capacity, size_t *n, lsv_error *error) {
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

lsv_status lsv_vocab_tokenize(const lsv_vocab *vocab, const char *text, size_t length, bool special,
                              lsv_token *tokens, size_t capacity, size_t *n, lsv_error *error) {
    *n = 0;
    if (length == 0)
        return LSV_OK;
    const lsv_pieces *pieces = lsv_vocab_pieces(vocab);
    void *user;
    const lsv_tokenizer tokenizer = lsv_vocab_tokenizer(vocab, &user);
    if (!tokenizer)
        return split(pieces, text, length, tokens, capacity, n, error);
    const int32_t room = capacity < INT32_MAX ? (int32_t)capacity : INT32_MAX;
    const int32_t count = tokenizer(user, text, length, special, tokens, room);
    if (count < 0)
        return LSV_FAIL(error, LSV_ERROR_CALLBACK, "the tokenizer failed on %s",
                        lsv_show_text(text, length).text);
    LSV_TRY(lsv_check_tokens(tokens, (size_t)(count <= room ? count : 0), pieces->n,
                             "the tokenizer's result", error));
    *n = (size_t)count;
    return LSV_OK;
}
