/* Log-probabilities and entropy, for a caller who asks. */
#ifndef LSV_SIEVE_LOGPROBS_H
#define LSV_SIEVE_LOGPROBS_H

#include "candidates/candidates.h"

#include <logitsieve/step.h>

/* Copies and checks a caller's struct, unless that is null. */
lsv_status lsv_logprobs_adopt(const lsv_logprobs *given, lsv_logprobs *wanted, lsv_error *error);

/* `head` holds the alternatives, and its summary covers every token. It is left sorted, and so of
 * no further use. */
void lsv_describe_candidates(lsv_candidates *head, float drawn_z, lsv_logprobs *out);

/* The same but for the entropy, where the candidates are only the greatest, and `log_total` is ln
 * of the sum of exp(z) over all tokens. */
void lsv_describe_by_total(lsv_candidates *listed, float drawn_z, float log_total,
                           lsv_logprobs *out);

void lsv_describe_row(lsv_workspace *work, const lsv_row *row, lsv_token drawn, lsv_logprobs *out);

#endif
