/* What the stages that have `count_kept` share. */
#ifndef LSV_STAGES_GREATEST_H
#define LSV_STAGES_GREATEST_H

#include "stages/stage.h"

/* Each try shows a stage this many times more logits than the last. */
#define LSV_GREATEST_GROWTH 4

/* Sorts the candidates that pass the floor, and returns the stage's `count_kept` for them. No other
 * token may be greater than one of those. It leaves the row's patches alone. */
int32_t lsv_count_kept_above(const lsv_stage *stage, lsv_candidates *candidates, float floor,
                             bool is_all);

/* An `apply` for such a stage. */
lsv_status lsv_keep_counted(const lsv_stage *stage, const lsv_step *step,
                            lsv_candidates *candidates);

#endif
