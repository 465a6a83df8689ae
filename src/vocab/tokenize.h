/* From text to tokens. In each call *n is the text's count, even above `capacity`, but `tokens`
 * then holds nothing. */
#ifndef LSV_VOCAB_TOKENIZE_H
#define LSV_VOCAB_TOKENIZE_H

#include "base/sequences.h"
#include "base/text.h"

#include <logitsieve/vocab.h>

/* Takes the longest piece at each place, or a shorter one if no piece could follow it. So a text
 * comes out as one token exactly when it is one piece. LSV_ERROR_VOCAB if it cannot spell the text.
 * It calls no tokenizer and allocates nothing. */
lsv_status lsv_vocab_split(const lsv_vocab *vocab, lsv_text whole, lsv_token *tokens,
                           size_t capacity, size_t *n, lsv_error *error);

/* Runs the tokenizer and checks what it wrote, or with none, splits the text. */
lsv_status lsv_vocab_run_tokenizer(const lsv_vocab *vocab, lsv_text text, bool special,
                                   lsv_token *tokens, size_t capacity, size_t *n, lsv_error *error);

/* The same, without any space that the tokenizer adds, as SentencePiece does to a text's start. */
lsv_status lsv_vocab_tokenize(const lsv_vocab *vocab, const char *text, size_t length, bool special,
                              lsv_token *tokens, size_t capacity, size_t *n, lsv_error *error);

/* Appends the text's tokens as one sequence, unless it is empty. */
lsv_status lsv_vocab_append_tokens(const lsv_vocab *vocab, lsv_text text, bool special, float value,
                                   lsv_sequences *list);

#endif
