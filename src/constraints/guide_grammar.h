/* A chain's grammar: a matcher, and which tokens since the grammar's start it was shown.
 * That is all of them, unless a reasoning budget kept some back. */
#ifndef LSV_CONSTRAINTS_GUIDE_GRAMMAR_H
#define LSV_CONSTRAINTS_GUIDE_GRAMMAR_H

#include "constraints/guide.h"
#include "grammar/matcher.h"

/* The token is kept here too, because a context shift may drop it from the history. */
typedef struct lsv_trail_step {
    lsv_token token;
    uint32_t n_shown; /* how many tokens the matcher has after this one */
} lsv_trail_step;

typedef struct lsv_trail {
    lsv_allocator allocator;
    lsv_matcher *matcher;
    uint64_t start; /* the place of steps[0] */
    lsv_trail_step *steps;
    size_t length;
    size_t capacity;
} lsv_trail;

lsv_status lsv_trail_new(const lsv_grammar *grammar, const lsv_guide_host *host, lsv_trail **out);
void lsv_trail_free(lsv_trail *trail);

/* Appends a token that the grammar must allow. */
lsv_status lsv_trail_accept(lsv_trail *trail, const lsv_guide_host *host, lsv_token token);

/* Appends a token that the grammar had no say in. The matcher is shown the last n tokens, those
 * it has seen aside, if it allows them all, and otherwise none. */
lsv_status lsv_trail_offer(lsv_trail *trail, const lsv_guide_host *host, lsv_token token, size_t n);

void lsv_trail_rewind(lsv_trail *trail, const lsv_guide_host *host);
void lsv_trail_restart(lsv_trail *trail, const lsv_guide_host *host);
lsv_status lsv_trail_reserve(lsv_trail *trail, const lsv_guide_host *host, size_t length);

/* *to may be null. */
lsv_status lsv_trail_copy(lsv_trail **to, const lsv_trail *from, const lsv_guide_host *host);

void lsv_trail_save(const lsv_trail *trail, const lsv_guide_host *host, lsv_writer *writer);

/* On failure too, the caller frees *out. */
lsv_status lsv_trail_load(lsv_reader *reader, const lsv_guide_host *host, lsv_trail **out);

#endif
