/* Taking back a banned phrase: which text is final, where the phrase starts, and the bans there. */
#ifndef LSV_CONSTRAINTS_BACKTRACKING_H
#define LSV_CONSTRAINTS_BACKTRACKING_H

#include "constraints/banned.h"

/* Accepts a context with no banned phrases. */
lsv_found_phrase lsv_banned_found(const lsv_context *context);

/* Backtracking makes room for a ban, rewinds, and bans the token that was at the current place. */
lsv_status lsv_banned_prepare_ban(const lsv_context *context);
void lsv_banned_ban(const lsv_context *context, lsv_token token, uint64_t floor);

/* Lifts the current place's bans. Whatever token comes there is final, so the one that would
 * complete its phrase is masked. */
void lsv_banned_give_up(const lsv_context *context);

/* ---- For banned.c ---- */

/* A phrase of which the text has this many bytes, or more, starts in final text. */
size_t lsv_least_begun_in_final_text(const lsv_banned *b, const lsv_context *context);

/* Moves `next`, a copy of the current state, over the next token's text. */
void lsv_backtracking_follow(lsv_banned *b, const lsv_context *context, lsv_banned_state *next,
                             lsv_text text);

uint64_t lsv_backtracking_settled(const lsv_constraint *self, const lsv_context *context);

/* Makes room for n bans in all. */
lsv_status lsv_backtracking_reserve(lsv_banned *b, const lsv_context *context, size_t n);

void lsv_backtracking_save(const lsv_banned *b, lsv_writer *writer);
lsv_status lsv_backtracking_load(lsv_banned *b, lsv_reader *reader, const lsv_context *context);

#endif
