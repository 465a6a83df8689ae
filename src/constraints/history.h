/* The tokens of one sequence. */
#ifndef LSV_CONSTRAINTS_HISTORY_H
#define LSV_CONSTRAINTS_HISTORY_H

#include <logitsieve/base.h>

/* A "place" counts tokens from the start of the prompt, so a context shift moves none:
 * tokens[i] is at place dropped + i. */
typedef struct lsv_history {
    lsv_token *tokens;
    size_t length;
    size_t capacity;
    uint64_t dropped;    /* how many older tokens were forgotten */
    uint64_t prompt_end; /* the place of the first generated token */
} lsv_history;

static inline uint64_t lsv_history_end(const lsv_history *history) {
    return history->dropped + history->length;
}

static inline lsv_token lsv_token_at_place(const lsv_history *history, uint64_t place) {
    return history->tokens[place - history->dropped];
}

/* Where a caller's pointer is in the history, which moves as it grows, or at least the length. */
static inline size_t lsv_index_in_history(const lsv_history *history, const lsv_token *tokens) {
    return ((uintptr_t)tokens - (uintptr_t)history->tokens) / sizeof *tokens;
}

/* The place of the oldest generated token that is still there. */
static inline uint64_t lsv_output_start(const lsv_history *history) {
    return history->prompt_end > history->dropped ? history->prompt_end : history->dropped;
}

/* So many bytes into the text of the token at a place. */
typedef struct lsv_text_place {
    uint64_t place;
    size_t offset;
} lsv_text_place;

#endif
