/* What as_chain.c and as_functions.c both pass for a stage. */
#ifndef TESTS_PARAMETERS_H
#define TESTS_PARAMETERS_H

#include "support/model.h"

typedef struct parameters {
    const size_t *lengths;
    lsv_penalties_params penalties;
    lsv_dry_params dry;
    lsv_xtc_params xtc;
} parameters;

parameters parameters_of(const stage *s);

/* The CALLBACK stage: it raises one token, bans another and tries to revive the rest. */
int meddle(void *user, float *logits, int32_t n_vocab, const lsv_token *history, size_t n_history,
           size_t n_prompt);

#endif
