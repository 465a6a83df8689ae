/* What the calls that look at one step share. */
#ifndef LSV_CHAIN_SAMPLE_H
#define LSV_CHAIN_SAMPLE_H

#include "chain/chain.h"

/* What the constraints say about the next token. */
static inline lsv_status lsv_chain_allowed(lsv_chain *chain, lsv_allowed_tokens *allowed) {
    if (chain->sequence.constraints.count == 0) {
        *allowed = (lsv_allowed_tokens){NULL, -1};
        return LSV_OK;
    }
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    return lsv_constraints_mask(&context, allowed);
}

static inline lsv_input lsv_input_of(const float *logits) {
    lsv_input input = LSV_INPUT_INIT;
    input.logits = logits;
    return input;
}

#endif
