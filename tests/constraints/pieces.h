/* Chains over a vocabulary that a test spells out. Lists of pieces have | between them. */
#ifndef TESTS_CONSTRAINTS_PIECES_H
#define TESTS_CONSTRAINTS_PIECES_H

#include "support/model.h"

#define MOST_PIECES 320
#define STRINGS(...) (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__}))

/* The piece END ends generation, and a piece that starts with ^ is a control token. */
lsv_chain *chain_with_pieces(const char *pieces);

/* Frees the chain and its vocabulary. */
void free_with_vocab(lsv_chain *chain);

lsv_token token_of(const lsv_chain *chain, const char *piece);
void prompt_pieces(lsv_chain *chain, const char *pieces);
void accept_pieces(lsv_chain *chain, const char *pieces);

void add_gbnf(lsv_chain *chain, const char *source);
void add_lazy_gbnf(lsv_chain *chain, const char *source, const char *word);

/* <think> and </think>, as text. */
lsv_reasoning_params text_tags(int32_t budget);
void add_text_budget(lsv_chain *chain, int32_t budget);

/* These three are valid until the next call. */
const char *pieces_of(const lsv_chain *chain, const lsv_token *tokens, size_t n);
const char *mask_of(lsv_chain *chain, bool is_allowed);
const char *take_all(lsv_chain *chain);

#define assert_leaves(chain, expected) assert_string_equal(mask_of(chain, true), expected)
#define assert_masks(chain, expected) assert_string_equal(mask_of(chain, false), expected)
#define assert_takes(chain, expected) assert_string_equal(take_all(chain), expected)

/* Frees the chain, and returns a clone of it or a new one that has loaded its state. */
lsv_chain *carried_over(lsv_chain *chain, bool by_saving);

#endif
