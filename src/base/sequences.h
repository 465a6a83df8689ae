/* A growing list of token sequences, each with a value, in the flat form that stages take. */
#ifndef LSV_BASE_SEQUENCES_H
#define LSV_BASE_SEQUENCES_H

#include "base/error.h"

/* Set the first two fields, and leave the others zero. */
typedef struct lsv_sequences {
    const lsv_allocator *allocator;
    lsv_error *error;
    lsv_token *tokens;
    size_t *lengths;
    float *values;
    size_t n_tokens;
    size_t n;
    size_t token_capacity;
    size_t length_capacity;
    size_t value_capacity;
} lsv_sequences;

/* An empty sequence is left out. */
lsv_status lsv_sequences_append(lsv_sequences *list, const lsv_token *tokens, size_t n,
                                float value);

/* The same in two steps, for a caller that writes the tokens in place, from `n_tokens` on. */
lsv_status lsv_sequences_reserve(lsv_sequences *list, size_t n);
void lsv_sequences_push(lsv_sequences *list, size_t n, float value);

static inline void lsv_sequences_pop(lsv_sequences *list) {
    list->n_tokens -= list->lengths[--list->n];
}

static inline void lsv_sequences_clear(lsv_sequences *list) {
    list->n = 0;
    list->n_tokens = 0;
}

void lsv_sequences_release(lsv_sequences *list);

#endif
