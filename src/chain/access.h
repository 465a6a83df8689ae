/* What the options layer needs from a chain beyond its public calls. */
#ifndef LSV_CHAIN_ACCESS_H
#define LSV_CHAIN_ACCESS_H

#include "base/error.h"

#include <logitsieve/grammar.h>

lsv_error *lsv_chain_error_slot(lsv_chain *chain);
const lsv_allocator *lsv_chain_allocator(const lsv_chain *chain);

/* Runs `add`, which only adds to the chain, and takes back what it added if it fails. */
lsv_status lsv_chain_add_as_one(lsv_chain *chain, lsv_status (*add)(void *user), void *user);

/* Adds the last stage of that name again, at no cost for its list. There must be one. */
lsv_status lsv_chain_repeat_stage(lsv_chain *chain, const char *name);

/* Leaves a note that is a warning. Notes are replaced along with the stages. */
lsv_status lsv_chain_add_note(lsv_chain *chain, const char *format, ...) LSV_PRINTF(2);

/* The same for one that is not, as the output is still what was asked for. */
lsv_status lsv_chain_add_harmless_note(lsv_chain *chain, const char *format, ...) LSV_PRINTF(2);

/* lsv_chain_add_ban_first for a chain that forces the token after a prompt of one. */
lsv_status lsv_chain_add_ban_first_free(lsv_chain *chain, const lsv_token *tokens, size_t n_tokens);

/* Adds a grammar that any other beats, whether that came before or comes afterwards, with a note
 * that names `key`. That is static text. */
lsv_status lsv_chain_add_fallback_grammar(lsv_chain *chain, const lsv_grammar *grammar,
                                          const char *key);

/* The same for a reasoning budget, with no note. */
lsv_status lsv_chain_add_fallback_reasoning(lsv_chain *chain, const lsv_reasoning_params *params);

#endif
