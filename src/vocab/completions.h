/* Which tokens would complete a phrase. Either the phrase lies wholly inside the token, whatever
 * came before, or the token starts with the rest of one that the text has begun. */
#ifndef LSV_VOCAB_COMPLETIONS_H
#define LSV_VOCAB_COMPLETIONS_H

#include "vocab/phrases.h"
#include "vocab/pieces.h"

typedef struct lsv_token_list {
    lsv_token *tokens;
    size_t count;
} lsv_token_list;

/* False if out of memory. */
bool lsv_token_list_clone(lsv_token_list *to, const lsv_token_list *from,
                          const lsv_allocator *allocator);

/* Lists the tokens that hold a whole phrase, by ascending id, in one pass over the vocabulary's
 * text. The caller releases list->tokens, unless memory ran out, which returns false. */
bool lsv_tokens_holding_phrases(const lsv_pieces *pieces, const lsv_phrases *phrases,
                                const lsv_allocator *allocator, lsv_token_list *list);

/* The tokens that start with the rest of one of a state's phrases, or do so but for ASCII case.
 * `rank` is from the state's `low` to below its `high`. To find every completion, do this for each
 * `shorter` state too, down to but not including 0. */
lsv_piece_range lsv_tokens_finishing_phrase(const lsv_pieces *pieces, const lsv_phrases *phrases,
                                            uint32_t state, uint32_t rank);

#endif
