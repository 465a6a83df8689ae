/* Banned phrases. The token that would complete one is masked, unless the whole phrase can still be
 * taken back: then the chain backtracks to where it starts. */
#ifndef LSV_CONSTRAINTS_BANNED_H
#define LSV_CONSTRAINTS_BANNED_H

#include "constraints/constraint.h"

/* *out stays null if every string is empty. On failure too, the caller frees any *out. */
lsv_status lsv_banned_new(const char *const *strings, size_t n, bool backtracks,
                          const lsv_context *context, lsv_constraint **out);

/* A phrase that the output holds, and that can be taken back. */
typedef struct lsv_found_phrase {
    uint64_t floor; /* the tokens before this place are final */
    uint64_t start; /* the place of the token in which it starts */
    uint64_t end;   /* the place after the one that completes it; 0 if there is no such phrase */
} lsv_found_phrase;

/* Accepts a context with no banned phrases. */
lsv_found_phrase lsv_banned_found(const lsv_context *context);

/* Backtracking makes room for a ban, rewinds, and bans the token that was at the current place. */
lsv_status lsv_banned_prepare_ban(const lsv_context *context);
void lsv_banned_ban(const lsv_context *context, lsv_token token, uint64_t floor);

/* Lifts the current place's bans. Whatever token comes there is final, so the one that would
 * complete its phrase is masked. */
void lsv_banned_give_up(const lsv_context *context);

#endif
