/* Constraints on what a chain may say: a grammar from matcher.h, and a budget for reasoning.
 * docs/triggers.md has lazy grammars and the budget. */
#ifndef LOGITSIEVE_GRAMMAR_H
#define LOGITSIEVE_GRAMMAR_H

#include <logitsieve/chain.h>
#include <logitsieve/constraints.h>
#include <logitsieve/matcher.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A chain has at most one grammar and one budget. They start at the current position, act before
 * every stage whenever they were added, and are not counted by lsv_chain_n_stages. They are
 * replaced along with the stages, by lsv_chain_begin_stages or lsv_chain_configure. */

/* The chain needs the grammar's vocabulary. Accepting a token that the grammar forbids then fails
 * with LSV_ERROR_FORBIDDEN. */
LSV_API lsv_status lsv_chain_add_grammar(lsv_chain *chain, const lsv_grammar *grammar);

/* Whether a grammar is in force, be it from GBNF, a schema, a pattern or tools, and lazy or not.
 * While stages are being replaced, it tells of the new ones. */
LSV_API bool lsv_chain_has_grammar(const lsv_chain *chain);

/* Writes up to `capacity` tokens that must come next: a budget's closing, or text that the grammar
 * leaves no choice about, as lsv_matcher_forced_tokens has it. Nothing is accepted. Accept them,
 * and give them to the model in one batch. The list stops where lsv_chain_verify would. */
LSV_API lsv_status lsv_chain_forced_tokens(lsv_chain *chain, lsv_token *tokens, size_t capacity,
                                           size_t *n);

/* Follows reasoning blocks, and forces the closing once one holds `budget` tokens, whatever the row
 * and the stages say. It waits for a split character to finish, and for the other constraints to
 * allow the closing. A block that the prompt leaves open counts. A lazy grammar is suspended inside
 * a block, and an eager one applies to the answer: see lsv_grammar_scope. */
LSV_API lsv_status lsv_chain_add_reasoning_budget(lsv_chain *chain,
                                                  const lsv_reasoning_params *params);

/* Spends the open block's budget now, and does nothing outside a block. Rewinding to before this
 * position undoes it. LSV_ERROR_ORDER if the chain has no budget. */
LSV_API lsv_status lsv_chain_end_reasoning(lsv_chain *chain);

/* Whether the next token is inside a block, or part of its forced closing. */
LSV_API bool lsv_chain_is_reasoning(const lsv_chain *chain);

#ifdef __cplusplus
}
#endif

#endif
