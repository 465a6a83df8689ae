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

#endif
