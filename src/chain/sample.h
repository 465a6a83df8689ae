/* What the calls that look at one step share. */
#ifndef LSV_CHAIN_SAMPLE_H
#define LSV_CHAIN_SAMPLE_H

#include "base/mask.h"
#include "chain/chain.h"
#include "vocab/vocab.h"

/* What the constraints and the vocabulary say about the next token. */
static inline lsv_status lsv_chain_allowed(lsv_chain *chain, lsv_allowed_tokens *allowed) {
    if (chain->sequence.constraints.count == 0 && !chain->suppresses) {
        *allowed = (lsv_allowed_tokens){NULL, -1};
        return LSV_OK;
    }
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    LSV_TRY(lsv_constraints_mask(&context, allowed));
    if (chain->suppresses)
        allowed->mask = lsv_mask_intersect(context.spare_mask, allowed->mask,
                                           lsv_vocab_usable_mask(chain->vocab), context.n_vocab);
    return LSV_OK;
}

static inline lsv_input lsv_input_of(const float *logits) {
    lsv_input input = LSV_INPUT_INIT;
    input.logits = logits;
    return input;
}

#endif
