/* From a row to the few candidates that a stage can keep. */
#ifndef LSV_CANDIDATES_GATHER_H
#define LSV_CANDIDATES_GATHER_H

#include "candidates/candidates.h"

/* At least the tokens that are within reach. `summary` describes the row. */
lsv_candidates lsv_gather(lsv_workspace *work, const lsv_row *row, lsv_reach reach,
                          lsv_summary summary);

#endif
