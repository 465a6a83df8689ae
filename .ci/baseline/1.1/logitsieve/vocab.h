/* A vocabulary: each token's text, and which tokens end generation.
 * Set it up first. After that, any number of chains and threads can share it. */
#ifndef LOGITSIEVE_VOCAB_H
#define LOGITSIEVE_VOCAB_H

#include <logitsieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lsv_vocab lsv_vocab;

#define LSV_MAX_PIECE 65535          /* bytes in one token */
#define LSV_MAX_VOCAB_TEXT (1 << 28) /* bytes in all tokens */

/* Copies the pieces, which are any bytes, and indexes them for grammars. Null `lengths` means that
 * each ends in NUL. */
LSV_API lsv_status lsv_vocab_new(const char *const *pieces, const size_t *lengths, int32_t n,
                                 lsv_vocab **out);
LSV_API lsv_status lsv_vocab_new_with(const char *const *pieces, const size_t *lengths, int32_t n,
                                      const lsv_allocator *allocator, lsv_vocab **out);

/* It must outlive its chains, grammars and matchers. */
LSV_API void lsv_vocab_free(lsv_vocab *vocab);

LSV_API const char *lsv_vocab_error(const lsv_vocab *vocab);

/* Replaces the set of end-of-generation tokens. */
LSV_API lsv_status lsv_vocab_set_eog(lsv_vocab *vocab, const lsv_token *tokens, size_t n);

/* Replaces the set of control tokens, such as <|im_start|>. A chain leaves them out of the text
 * that it streams and out of a schema's strings, unless they are preserved. GBNF can bar them too:
 * see bar_control_tokens. They are not part of saved state. */
LSV_API lsv_status lsv_vocab_set_control(lsv_vocab *vocab, const lsv_token *tokens, size_t n);

/* Replaces the set of tokens that the model must never write. Every chain that is given the
 * vocabulary afterwards masks them. They are not part of saved state. */
LSV_API lsv_status lsv_vocab_set_suppressed(lsv_vocab *vocab, const lsv_token *tokens, size_t n);

/* Empties the cache of masks that the vocabulary's chains and matchers share, and gives it `limit`
 * bytes, up to 1 GB. It changes no result, and 0 turns it off, as does a failure. By default it is
 * taken for the first grammar, with 256 bytes a token and 32 MB at most, but a vocabulary with an
 * allocator of its own has none. No other thread may be using the vocabulary. */
LSV_API lsv_status lsv_vocab_set_cache_limit(lsv_vocab *vocab, size_t limit);

/* Turns text into tokens, adding no BOS. `special` says whether to recognise special tokens. It
 * returns how many tokens the text has, or -1 on failure, and writes them if `capacity` is enough.
 * It is called only while stages and grammars are built, and for forced tokens, from whichever
 * threads do that.
 *
 * It is optional. Without one, text is split by taking the longest piece at each place, special or
 * not, or a shorter one if no piece could follow it. Text that this cannot spell is an error. The
 * model may spell the same text with other tokens, so set its tokenizer if you have it. */
typedef int32_t (*lsv_tokenizer)(void *user, const char *text, size_t length, bool special,
                                 lsv_token *tokens, int32_t capacity);
LSV_API lsv_status lsv_vocab_set_tokenizer(lsv_vocab *vocab, lsv_tokenizer tokenizer, void *user);

LSV_API int32_t lsv_vocab_size(const lsv_vocab *vocab);
LSV_API bool lsv_vocab_is_eog(const lsv_vocab *vocab, lsv_token token);

/* A token's bytes, followed by a NUL, or null for a token outside the vocabulary. */
LSV_API const char *lsv_vocab_piece(const lsv_vocab *vocab, lsv_token token, size_t *length);

/* Receives one sequence, and returns LSV_OK to go on. */
typedef lsv_status (*lsv_sequence_visitor)(void *user, const lsv_token *tokens, size_t n);

/* Visits the DRY breakers that one string stands for: each token that contains it, and each token
 * that ends with its start, followed by the tokens of its rest. With no tokenizer, a rest that the
 * pieces cannot spell is left out. As in llama.cpp, the string is cut to 40 bytes and the rest to
 * 20 tokens. */
LSV_API lsv_status lsv_vocab_breakers(const lsv_vocab *vocab, const char *text, size_t length,
                                      lsv_sequence_visitor visit, void *user);

#ifdef __cplusplus
}
#endif

#endif
