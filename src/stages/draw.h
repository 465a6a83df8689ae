/* The draw, as docs/draw.md defines it. At least one token must be present. */
#ifndef LSV_STAGES_DRAW_H
#define LSV_STAGES_DRAW_H

#include "candidates/candidates.h"

/* Returns the winner's index among the candidates. */
int32_t lsv_draw_candidate(lsv_candidates *candidates, uint64_t noise);

lsv_token lsv_draw_from_row(const lsv_row *row, uint64_t noise);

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
