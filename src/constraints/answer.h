/* Think, then answer: what a grammar is shown of a reply, and so what it allows.
 *
 * It is shown every token, but for these: an end token that the chain adds, a lazy grammar's
 * reasoning blocks, and all that comes before an answer. lsv_answer_follow defines that. The mask
 * starts from the matcher's, and tries each token for which the two could differ. */
#ifndef LSV_CONSTRAINTS_ANSWER_H
#define LSV_CONSTRAINTS_ANSWER_H

#include "constraints/budget.h"
#include "constraints/grammar.h"

typedef enum lsv_stance {
    LSV_GRAMMAR_APPLIES,
    LSV_GRAMMAR_IS_SUSPENDED, /* it is lazy, and a block is open */
    LSV_GRAMMAR_WAITS         /* the answer has not begun */
} lsv_stance;

/* Here and below, `state` is the reasoning before the next token, or null with no budget. */
lsv_stance lsv_stance_of(const lsv_chain_grammar *g, const lsv_reasoning_state *state);

/* Appends a token, or refuses it and changes nothing. It also moves `state` on. */
lsv_status lsv_answer_follow(lsv_chain_grammar *g, const lsv_context *context,
                             lsv_reasoning_state *state, lsv_token token);

/* Makes *allowed false if it would refuse one of the tokens, and changes nothing else. */
lsv_status lsv_answer_try(lsv_chain_grammar *g, const lsv_context *context,
                          const lsv_reasoning_state *state, const lsv_token *tokens, size_t n,
                          bool *allowed);

/* Shows the matcher the reply's first words, which were kept back as they begin the start tag.
 * Whatever it returns, the caller then truncates `g` to its own length. */
lsv_status lsv_answer_show_first_words(lsv_chain_grammar *g, lsv_error *error);

/* *mask is null when every token is allowed. */
lsv_status lsv_answer_mask(lsv_chain_grammar *g, const lsv_context *context, const uint32_t **mask);

#endif
