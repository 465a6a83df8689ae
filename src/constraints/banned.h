/* Banned phrases. The token that would complete one is masked, unless the whole phrase can still be
 * taken back: then the chain backtracks to where it starts. */
#ifndef LSV_CONSTRAINTS_BANNED_H
#define LSV_CONSTRAINTS_BANNED_H

#include "constraints/completers.h"
#include "constraints/state_log.h"

typedef struct lsv_banned_state {
    uint64_t floor; /* the tokens before this place are final; it may be the next one */
    uint32_t match;
} lsv_banned_state;

/* A phrase that the output holds, and that can be taken back. */
typedef struct lsv_found_phrase {
    uint64_t floor; /* the tokens before this place are final */
    uint64_t start; /* the place of the token in which it starts */
    uint64_t end;   /* the place after the one that completes it; 0 if there is no such phrase */
} lsv_found_phrase;

typedef struct lsv_placed_ban {
    uint64_t place;
    lsv_token token;
} lsv_placed_ban;

typedef struct lsv_banned {
    lsv_constraint constraint;
    bool backtracks;
    lsv_phrases *phrases;
    lsv_completers completers;
    lsv_state_log log;
    lsv_found_phrase found;
    lsv_placed_ban *bans; /* by place */
    size_t n_bans;
    size_t bans_capacity;
} lsv_banned;

/* *out stays null if every string is empty. On failure too, the caller frees any *out. */
lsv_status lsv_banned_new(const char *const *strings, size_t n, bool backtracks,
                          const lsv_context *context, lsv_constraint **out);

#endif
