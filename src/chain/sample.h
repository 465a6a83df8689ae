/* What the calls that look at one step share. */
#ifndef LSV_CHAIN_SAMPLE_H
#define LSV_CHAIN_SAMPLE_H

#include "chain/chain.h"

/* What the guide, if there is one, says about the next token. */
typedef struct lsv_guidance {
    const uint32_t *mask; /* or null */
    lsv_token forced;     /* or -1 */
} lsv_guidance;

static inline lsv_status lsv_chain_guidance(lsv_chain *chain, lsv_guidance *out) {
    *out = (lsv_guidance){NULL, -1};
    if (!chain->sequence.guide)
        return LSV_OK;
    const lsv_guide_host host = lsv_host_of(chain, &chain->sequence.history);
    return lsv_guide_allowed(chain->sequence.guide, &host, &out->mask, &out->forced);
}

static inline lsv_input lsv_input_of(const float *logits) {
    lsv_input input = LSV_INPUT_INIT;
    input.logits = logits;
    return input;
}

#endif
