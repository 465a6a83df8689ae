/* The draw, as docs/draw.md defines it. At least one token must be present. */
#ifndef LSV_STAGES_DRAW_H
#define LSV_STAGES_DRAW_H

#include "candidates/candidates.h"

/* Returns the winner's index among the candidates. */
int32_t lsv_draw_candidate(lsv_candidates *candidates, uint64_t noise);

lsv_token lsv_draw_from_row(const lsv_row *row, uint64_t noise);

/* A token's score in the race, where `max` is the greatest logit. */
double lsv_draw_score(uint64_t noise, lsv_token token, float z, float max);

/* Whether a winner's score is above that of every token in a row whose logits are at most `max`. */
bool lsv_beats_row(double score, const lsv_row *row, uint64_t noise, float max);

/* Writes up to `most` of the tokens that the mask allows: those with the least variates, which are
 * the likeliest to win from far down. It uses the workspace's row and candidates. */
int32_t lsv_least_variates(lsv_workspace *work, uint64_t noise, const uint32_t *mask, int32_t most,
                           lsv_token *out);

/* A draw among only some of the tokens, or one that must be won clearly. */
typedef struct lsv_race {
    uint64_t noise;
    double margin;       /* by more than which the winner must lead; 0 for any winner */
    const lsv_row *gate; /* null, or a row in which a token's logit must be within `running` */
    lsv_band running;
} lsv_race;

/* Like the two above, but they return -1 if there is no such winner. */
int32_t lsv_race_candidates(lsv_candidates *candidates, const lsv_race *rules);
lsv_token lsv_race_row(const lsv_row *row, const lsv_race *rules);

#endif
