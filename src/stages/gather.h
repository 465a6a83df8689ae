/* From a row to the few candidates that a stage can keep. */
#ifndef LSV_STAGES_GATHER_H
#define LSV_STAGES_GATHER_H

#include "stages/candidates.h"

/* At least the tokens that are within reach. `summary` describes the row. */
lsv_candidates lsv_gather(lsv_workspace *work, const lsv_row *row, lsv_reach reach,
                          lsv_summary summary);

#endif
