/* The draw, as docs/draw.md defines it. At least one token must be present. */
#ifndef LSV_STAGES_DRAW_H
#define LSV_STAGES_DRAW_H

#include "candidates/candidates.h"

/* Returns the winner's index among the candidates. */
int32_t lsv_draw_candidate(lsv_candidates *candidates, uint64_t noise);

lsv_token lsv_draw_from_row(const lsv_row *row, uint64_t noise);

#endif
