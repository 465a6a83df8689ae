/* What the stages that have `count_kept` share. */
#ifndef LSV_STAGES_GREATEST_H
#define LSV_STAGES_GREATEST_H

#include "stages/stage.h"

/* Each try shows a stage this many times more logits than the last. */
#define LSV_GREATEST_GROWTH 4

/* Sorts the candidates that pass the floor into the workspace's weights. No other token may be
 * greater than one of those. It leaves the row's patches alone. */
lsv_greatest lsv_sort_above(lsv_candidates *candidates, float floor, bool is_all);

/* The stage's `count_kept` if that is exact, or 0. */
int32_t lsv_count_kept(const lsv_stage *stage, lsv_greatest greatest);

/* An `apply` for such a stage. */
lsv_status lsv_keep_counted(const lsv_stage *stage, const lsv_step *step,
                            lsv_candidates *candidates);

#endif
