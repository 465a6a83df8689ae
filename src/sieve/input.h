/* From what the caller passed to a row. */
#ifndef LSV_SIEVE_INPUT_H
#define LSV_SIEVE_INPUT_H

#include "candidates/workspace.h"

#include <logitsieve/step.h>

/* Copies a caller's input, and checks all but the logits, which are checked as they are read. */
lsv_status lsv_input_adopt(const lsv_input *given, lsv_workspace *work, lsv_input *input);

lsv_status lsv_check_logit_type(int32_t type, lsv_error *error);
lsv_status lsv_check_mask_words(size_t n_words, int32_t n_vocab, lsv_error *error);

/* Whether the input leaves out logits that may be present. */
bool lsv_input_omits(const lsv_input *input, int32_t n_vocab);

/* Checks a shortlist, and puts its tokens in work->listed. */
lsv_status lsv_input_list(const lsv_input *input, lsv_workspace *work);

/* A shortlist's row has only the listed tokens. `mask` may be null. `scan` is as for lsv_row_read,
 * and null for a shortlist. */
lsv_status lsv_input_read(const lsv_input *input, const uint32_t *mask, lsv_workspace *work,
                          lsv_row *row, lsv_scan *scan);

#endif
