/* The rules of a reasoning budget, as a state machine over tokens. */
#ifndef LSV_CONSTRAINTS_REASONING_H
#define LSV_CONSTRAINTS_REASONING_H

#include "base/bytes.h"
#include "base/error.h"

#include <logitsieve/reasoning.h>
#include <logitsieve/vocab.h>

/* Sequence 0 is the start, 1 to n_ends are the ends, and the last is the closing. */
typedef struct lsv_reasoning {
    lsv_token *tokens;
    uint32_t bounds[LSV_MAX_REASONING_TAG + 3]; /* sequence i is from bounds[i] to bounds[i + 1] */
    uint32_t n_ends;
    int32_t budget;
    bool uses_vocab; /* fixed at first, since saved state may load into a chain that has one */
} lsv_reasoning;

/* All zeros is the state outside a block. */
typedef struct lsv_reasoning_state {
    int32_t left;      /* tokens that the block may still take, or -1 for any number */
    uint32_t n_forced; /* tokens of the closing taken so far */
    bool inside;
    bool demanded;     /* the engine ended the block at this very place */
    uint8_t owed;      /* bytes that the last character lacks */
    uint8_t tag;       /* the latest n_matched tokens begin this sequence, and no more of them */
    uint8_t n_matched; /* begin any that is awaited */
} lsv_reasoning_state;

/* These three allocate rules->tokens, which the caller releases. */
lsv_status lsv_reasoning_init(lsv_reasoning *rules, const lsv_reasoning_params *params,
                              int32_t n_vocab, const lsv_allocator *allocator, lsv_error *error);
lsv_status lsv_reasoning_clone(lsv_reasoning *rules, const lsv_reasoning *from,
                               const lsv_allocator *allocator, lsv_error *error);
lsv_status lsv_reasoning_load(lsv_reasoning *rules, lsv_reader *reader, int32_t n_vocab,
                              const lsv_allocator *allocator, lsv_error *error);

void lsv_reasoning_save(const lsv_reasoning *rules, lsv_writer *writer);
bool lsv_reasoning_equal(const lsv_reasoning *a, const lsv_reasoning *b);

static inline uint32_t lsv_reasoning_length(const lsv_reasoning *rules, uint32_t sequence) {
    return rules->bounds[sequence + 1] - rules->bounds[sequence];
}

/* The token that must come next, or -1. */
lsv_token lsv_reasoning_forced(const lsv_reasoning *rules, const lsv_reasoning_state *state);

/* Moves over any token, and returns the length of the end that it completes, or 0.
 * `vocab` may be null if the rules do not use it. */
size_t lsv_reasoning_step(const lsv_reasoning *rules, const lsv_vocab *vocab,
                          lsv_reasoning_state *state, lsv_token token);

/* Spends the rest of an open block's budget. Returns whether there was any. */
bool lsv_reasoning_demand_end(lsv_reasoning_state *state);

void lsv_reasoning_save_state(const lsv_reasoning_state *state, lsv_writer *writer);

/* Returns whether the state suits the rules. */
bool lsv_reasoning_load_state(const lsv_reasoning *rules, lsv_reader *reader,
                              lsv_reasoning_state *state);

#endif
