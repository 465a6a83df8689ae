/* What the layers above need from a vocabulary, beyond its public calls. */
#ifndef LSV_VOCAB_VOCAB_H
#define LSV_VOCAB_VOCAB_H

#include "base/limits.h"
#include "vocab/tokenize.h"

#include <logitsieve/vocab.h>

/* The end-of-generation tokens, ascending and distinct. */
const lsv_token *lsv_vocab_eog(const lsv_vocab *vocab, size_t *n);
const uint32_t *lsv_vocab_eog_mask(const lsv_vocab *vocab);

/* The control tokens, or null if there are none. */
const uint32_t *lsv_vocab_control_mask(const lsv_vocab *vocab);

/* The tokens that are not suppressed, or null if none is. */
const uint32_t *lsv_vocab_usable_mask(const lsv_vocab *vocab);

/* A hash of the pieces and the end-of-generation tokens. Saved state holds it, so it is fixed. */
uint64_t lsv_vocab_fingerprint(const lsv_vocab *vocab);

/* Null if there is none. */
lsv_tokenizer lsv_vocab_tokenizer(const lsv_vocab *vocab, void **user);

/* lsv_vocab_breakers, with a message on failure. */
lsv_status lsv_vocab_visit_breakers(const lsv_vocab *vocab, const char *text, size_t length,
                                    lsv_sequence_visitor visit, void *user, lsv_error *error);

/* Appends the sequences of each distinct breaker. `left` is what they may take: here 0 is nothing.
 */
lsv_status lsv_vocab_append_breakers(const lsv_vocab *vocab, const char *const *breakers, size_t n,
                                     lsv_limits left, lsv_sequences *list);

#endif
