/* From what the caller passed to a row. */
#ifndef LSV_SIEVE_INPUT_H
#define LSV_SIEVE_INPUT_H

#include "candidates/workspace.h"

#include <logitsieve/step.h>

/* Copies a caller's input, and checks all but the logits, which are checked as they are read. */
lsv_status lsv_input_adopt(const lsv_input *given, lsv_workspace *work, lsv_input *input);

/* Whether the input leaves out logits that may be present. */
bool lsv_input_omits(const lsv_input *input, int32_t n_vocab);

/* In a shortlist's row every omitted token has the bound for its logit, and work->listed says which
 * tokens are real. `mask` may be null. `scan` is as for lsv_row_read, and null for a shortlist. */
lsv_status lsv_input_read(const lsv_input *input, const uint32_t *mask, lsv_workspace *work,
                          lsv_row *row, lsv_scan *scan);

#endif
