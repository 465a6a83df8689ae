/* Where a reply stands with its reasoning block, as a state machine over tokens. */
#ifndef LSV_CONSTRAINTS_REASONING_H
#define LSV_CONSTRAINTS_REASONING_H

#include "constraints/tags.h"

#define LSV_MAX_SPACE_AFTER_END 64 /* bytes */

/* Saved state holds these values. */
typedef enum lsv_phase {
    LSV_PHASE_FIRST_WORDS = 0, /* the reply is empty, or all of it begins the start tag */
    LSV_PHASE_THINKING = 1,
    LSV_PHASE_AFTER_END = 2, /* only white space has followed the end tag */
    LSV_PHASE_ANSWER = 3
} lsv_phase;

typedef struct lsv_reasoning_state {
    int32_t left;      /* tokens that the block may still take, or -1 for any number */
    uint32_t n_forced; /* tokens of the closing taken so far */
    uint32_t match;    /* a state of the ends while thinking, and otherwise of the start */
    uint8_t phase;
    uint8_t owed;     /* bytes that the block's last character lacks */
    uint8_t n_spaces; /* after the end tag */
    bool is_demanded; /* the engine ended the block at this very place */
} lsv_reasoning_state;

/* Where one token closed a block. */
typedef struct lsv_block_end {
    bool has_closed;
    uint32_t tag;    /* which end did it, or LSV_NO_PHRASE for a closing that holds none */
    size_t n_before; /* bytes of that end in earlier tokens */
    size_t tail;     /* where the token's text after it starts */
} lsv_block_end;

/* Moves over a token, less the first `trim` bytes of its text. Unless `may_reopen`, only the
 * reply's first words open a block. */
lsv_block_end lsv_reasoning_step(const lsv_tags *tags, const lsv_context *context,
                                 lsv_reasoning_state *state, lsv_token token, size_t trim,
                                 bool may_reopen);

/* Whether it is time to force a closing. */
static inline bool lsv_reasoning_is_due(const lsv_reasoning_state *state) {
    return state->n_forced > 0 ||
           (state->phase == LSV_PHASE_THINKING && state->left == 0 && state->owed == 0);
}

/* How many more bytes of white space may stand between the end tag and the answer. */
static inline size_t lsv_spaces_left(const lsv_reasoning_state *state) {
    return (size_t)LSV_MAX_SPACE_AFTER_END - state->n_spaces;
}

/* What may be forced, in order of preference. Either can be empty. */
typedef struct lsv_closings {
    lsv_token_list choices[2];
    lsv_token rest_of_end[LSV_MAX_REASONING_TAG];
} lsv_closings;

/* They are the rest of the closing, and the rest of the first end alone. That comes first when the
 * text has begun it, and otherwise stands in for a message that a constraint refuses. */
void lsv_reasoning_closings(const lsv_tags *tags, const lsv_context *context,
                            const lsv_reasoning_state *state, lsv_closings *closings);

/* Spends the rest of an open block's budget. Returns whether there was any. */
bool lsv_reasoning_demand_end(lsv_reasoning_state *state);

/* Whether a loaded state suits the tags. */
bool lsv_reasoning_is_possible(const lsv_tags *tags, const lsv_reasoning_state *state);

#endif
