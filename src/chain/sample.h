/* What the calls that look at one step share. */
#ifndef LSV_CHAIN_SAMPLE_H
#define LSV_CHAIN_SAMPLE_H

#include "base/mask.h"
#include "chain/chain.h"
#include "sieve/sieve.h"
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

/* One step on its way through the sieve. */
typedef struct lsv_evaluation {
    lsv_step step;
    lsv_sieve sieve;
    bool is_forced;
    int32_t index; /* of the token, if the sieve has gathered */
    lsv_plan plan; /* its `others` have yet to run */
} lsv_evaluation;

/* Runs the rest of the step, and changes nothing in the chain. The pending sample always names the
 * token, set or not. */
static inline lsv_status lsv_chain_draw(const lsv_chain *chain, lsv_evaluation *now,
                                        lsv_pending_sample *pending) {
    *pending = (lsv_pending_sample){0};
    now->index = 0;
    LSV_TRY(lsv_sieve_finish(&now->sieve, &now->plan.others, &pending->token, &now->index));
    const lsv_stage *selector = lsv_stage_list_stateful(&chain->sequence.stages);
    pending->is_set = selector && !now->is_forced;
    if (pending->is_set)
        pending->state =
            selector->kind->next_state(selector, &now->step, &now->sieve.candidates, now->index);
    return LSV_OK;
}

static inline lsv_status lsv_keep_pending(lsv_chain *chain, const lsv_pending_sample *pending,
                                          lsv_token *out) {
    chain->sequence.pending = pending->is_set ? *pending : (lsv_pending_sample){0};
    *out = pending->token;
    return LSV_OK;
}

static inline lsv_status lsv_accept_pending(lsv_chain *chain, const lsv_pending_sample *pending,
                                            lsv_token *out) {
    LSV_TRY(lsv_chain_advance(chain, pending->token, pending));
    *out = pending->token;
    return LSV_OK;
}

#endif
