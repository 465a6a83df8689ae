/* Running one stage as a plain function over a caller's whole row. */
#ifndef LSV_STAGES_PLAIN_H
#define LSV_STAGES_PLAIN_H

#include "stages/stage.h"
#include "stages/table.h"

/* Checks the arguments that every plain function has, and reads the row. */
lsv_status lsv_plain_read(lsv_workspace *work, const float *logits, int32_t n, lsv_row *row);

/* The same, for changing the row in place. */
lsv_status lsv_plain_open(lsv_workspace *work, float *logits, int32_t n,
                          lsv_candidates *candidates);

lsv_status lsv_plain_run(lsv_workspace *work, float *logits, int32_t n, lsv_stage stage);

/* For stages that read something from the step. */
lsv_status lsv_plain_run_at(lsv_workspace *work, float *logits, int32_t n, lsv_stage stage,
                            lsv_step step);

/* For selecting stages with state: `state` is the caller's `n_state` values. */
lsv_status lsv_plain_select(lsv_workspace *work, float *logits, int32_t n, lsv_stage stage,
                            double *state, size_t n_state, uint64_t noise, lsv_token *out);

#endif
