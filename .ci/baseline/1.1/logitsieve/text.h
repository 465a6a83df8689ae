/* A chain's output as text: where it starts and ends, what it may not say, and streaming it.
 *
 * The output is the pieces of the tokens after the prompt. End tokens add no text, nor do control
 * tokens that are not preserved. Strings match the output's bytes, however the tokens cut them.
 * docs/text.md has the rules. */
#ifndef LOGITSIEVE_TEXT_H
#define LOGITSIEVE_TEXT_H

#include <logitsieve/chain.h>
#include <logitsieve/constraints.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Streaming ---- */

/* Writes the output that has become final since the last call, in whole UTF-8 characters, as much
 * as fits. No NUL is added, and bytes that are not UTF-8 become U+FFFD. It needs a vocabulary.
 * LSV_ERROR_BUFFER if not even one character fits; 4 bytes are always enough. */
LSV_API lsv_status lsv_chain_take_text(lsv_chain *chain, char *buffer, size_t capacity,
                                       size_t *length);

/* How many of the history's first tokens have no text left to take, the prompt's included. Send a
 * token's id or logprobs once it is among them: backtracking never takes it back. */
LSV_API size_t lsv_chain_n_taken(const lsv_chain *chain);

/* Why the output has ended, or LSV_FINISH_NONE; it ends nothing itself. The text is then all final,
 * and later tokens add none. A finished chain still samples and accepts, and rewinding undoes
 * a finish. */
LSV_API lsv_finish lsv_chain_finish(const lsv_chain *chain);

/* The stop string that ended the output, or null. It is valid until the chain changes. */
LSV_API const char *lsv_chain_stop_string(const lsv_chain *chain);

/* Ends the output for a reason of your own, such as its length, so that the text which was held
 * back can be taken. It does nothing if the output has ended. */
LSV_API lsv_status lsv_chain_end_output(lsv_chain *chain);

/* ---- What follows the text ----
 *
 * Like a grammar, these are not stages, but are replaced along with them. docs/limits.md has
 * the limits. */

/* The output ends at the start of the string that ends first, and the longest of those. They change
 * no token. Empty strings are ignored. A chain takes one list, and needs a vocabulary. */
LSV_API lsv_status lsv_chain_add_stop_strings(lsv_chain *chain, const char *const *strings,
                                              size_t n_strings);

/* The output never holds one of these phrases, in any ASCII case: the token that would complete one
 * is masked. With `backtrack` it is not, and you must call lsv_chain_backtrack after each token.
 * Empty strings are ignored. A chain takes one list, and needs a vocabulary. */
LSV_API lsv_status lsv_chain_add_banned_strings(lsv_chain *chain, const char *const *strings,
                                                size_t n_strings, bool backtrack);

/* If the output holds a banned phrase, rewinds to the token in which it starts, and bans that token
 * there. No final text is lost. *n_tokens is how many tokens left the history, or 0. The next row
 * is then the one that follows the history's last token, which your cache must not run past. */
LSV_API lsv_status lsv_chain_backtrack(lsv_chain *chain, size_t *n_tokens);

/* More end tokens, beside the vocabulary's. Grammars, lsv_chain_verify and lsv_chain_finish see
 * them, as do the stages that hold back or favour the end, but for ignore_eos. */
LSV_API lsv_status lsv_chain_add_end_tokens(lsv_chain *chain, const lsv_token *tokens, size_t n);

/* End tokens that do not finish the output, as under vLLM's ignore_eos: the listed ones, and all of
 * the vocabulary's. Those from lsv_chain_add_end_tokens still do. */
LSV_API lsv_status lsv_chain_add_ignored_end_tokens(lsv_chain *chain, const lsv_token *tokens,
                                                    size_t n);

/* Control tokens whose text is part of the output, such as those that mark a tool call. */
LSV_API lsv_status lsv_chain_add_preserved_tokens(lsv_chain *chain, const lsv_token *tokens,
                                                  size_t n);

/* The text that the chat template puts at the prompt's end to open the reply. Nothing before it can
 * open a reasoning block, and a grammar that begins with it starts after it. It needs a
 * vocabulary. */
LSV_API lsv_status lsv_chain_add_generation_prompt(lsv_chain *chain, const char *text);

#ifdef __cplusplus
}
#endif

#endif
