/* The reply's turn: the text that opens it, the tokens that end it, and which tokens are its text.
 * It constrains nothing itself, and a chain with none goes by its vocabulary alone. */
#ifndef LSV_CONSTRAINTS_TURN_H
#define LSV_CONSTRAINTS_TURN_H

#include "base/text.h"
#include "constraints/constraint.h"
#include "vocab/phrases.h"

enum {
    LSV_ROLE_FINISHES = 1,
    LSV_ROLE_IGNORED_END = 2,
    LSV_ROLE_PRESERVED = 4,
    LSV_ROLE_ENDS = LSV_ROLE_FINISHES | LSV_ROLE_IGNORED_END
};

typedef struct lsv_token_roles {
    lsv_token token;
    uint32_t roles;
} lsv_token_roles;

/* It never changes: an addition makes a new one. */
typedef struct lsv_turn {
    lsv_constraint constraint;
    bool ignores_vocab_ends;
    lsv_token_roles *tokens; /* ascending */
    size_t n_tokens;
    lsv_text generation_prompt;
    lsv_phrases *reversed; /* that text, to find it from the prompt's end; null if it is empty */
} lsv_turn;

/* The context's turn, or an empty one. */
const lsv_turn *lsv_turn_of(const lsv_context *context);

/* These make the context's turn with more in it. On failure too, the caller frees any *out. */
lsv_status lsv_turn_with_tokens(const lsv_context *context, const lsv_token *tokens, size_t n,
                                uint32_t role, lsv_constraint **out);
lsv_status lsv_turn_with_generation_prompt(const lsv_context *context, lsv_text text,
                                           lsv_constraint **out);

bool lsv_is_end_token(const lsv_context *context, lsv_token token);
bool lsv_token_finishes(const lsv_context *context, lsv_token token);

/* Whether it is neither an end token nor a hidden control token. */
bool lsv_adds_text(const lsv_context *context, lsv_token token);

/* A token's whole piece, and what it adds to the output. Both are empty with no vocabulary. */
lsv_text lsv_piece_of(const lsv_context *context, lsv_token token);
lsv_text lsv_output_text_of(const lsv_context *context, lsv_token token);

/* Whether the prompt ends with the generation prompt, and where that starts. */
bool lsv_prompt_opens_reply(const lsv_context *context, lsv_text_place *start);

/* The same for the last one anywhere in the prompt that ends in a token from `first` on. */
bool lsv_find_generation_prompt(const lsv_context *context, uint64_t first, lsv_text_place *start);

#endif
