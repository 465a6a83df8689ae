/* Sampling one step. */
#include "chain/sample.h"

#include "base/structs.h"
#include "sieve/input.h"
#include "sieve/logprobs.h"
#include "sieve/sieve.h"

/* One step on its way through the sieve. */
typedef struct evaluation {
    lsv_step step;
    lsv_sieve sieve;
    bool is_forced;
    int32_t index; /* of the token, if the sieve has gathered */
    lsv_plan plan; /* its `others` have yet to run */
} evaluation;

/* A forced token is the only candidate, whatever the row says. The row must still be a
 * valid one. */
LSV_APART static lsv_status force(evaluation *now, const lsv_input *input, lsv_token token) {
    lsv_workspace *work = now->step.work;
    now->sieve = (lsv_sieve){.step = &now->step, .gathered = true};
    LSV_TRY(lsv_input_read(input, NULL, work, &now->sieve.row, NULL));
    work->z[0] = 0.0f;
    work->ids[0] = token;
    now->sieve.candidates = (lsv_candidates){
        .work = work, .z = work->z, .ids = work->ids, .n = 1, .n_vocab = work->n_vocab};
    now->plan.others.count = 0;
    return LSV_OK;
}

LSV_HOT_FIRST static lsv_status begin(lsv_chain *chain, const lsv_input *input, bool token_only,
                                      evaluation *now) {
    lsv_allowed_tokens allowed;
    LSV_TRY(lsv_chain_allowed(chain, &allowed));
    now->step = lsv_chain_step(chain);
    now->is_forced = allowed.forced >= 0;
    if (now->is_forced)
        return force(now, input, allowed.forced);
    lsv_plan_make(&now->plan, &chain->sequence.stages, &now->step);
    return lsv_sieve_start(&now->sieve, &now->step, &now->plan, input, allowed.mask, token_only);
}

static lsv_status check_raw(lsv_workspace *work, const lsv_input *input) {
    if (input->edits_applied)
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT,
                        "raw log-probabilities need the logits from before the edits");
    if (lsv_input_omits(input, work->n_vocab))
        return LSV_FAIL(&work->error, LSV_ERROR_INEXACT,
                        "raw log-probabilities need the whole row, not a shortlist");
    return LSV_OK;
}

/* Asks at once for what the step would otherwise wait for piece by piece: see kernels/hot.h. */
static inline void prefetch_step(const lsv_chain *chain) {
    const lsv_stage_list *stages = &chain->sequence.stages;
    lsv_prefetch(stages->items, stages->count * sizeof *stages->items);
    lsv_prefetch(chain->work.kernels, sizeof(lsv_kernels));
    LSV_PREFETCH_CODE(lsv_hot_first);
    for (size_t i = 0; i < stages->count; i++)
        lsv_prefetch(stages->items[i].kind, sizeof(lsv_stage_kind));
}

/* Changes nothing in the chain. The pending sample always names the token, set or not. */
LSV_HOT_FIRST static lsv_status pick(lsv_chain *chain, const lsv_input *input, bool token_only,
                                     evaluation *now, lsv_pending_sample *pending) {
    if (chain->work.n_vocab >= LSV_PREFETCH_FROM_VOCAB)
        prefetch_step(chain);
    *pending = (lsv_pending_sample){0};
    now->index = 0;
    LSV_TRY(begin(chain, input, token_only, now));
    LSV_TRY(lsv_sieve_finish(&now->sieve, &now->plan.others, &pending->token, &now->index));
    const lsv_stage *selector = lsv_stage_list_stateful(&chain->sequence.stages);
    pending->is_set = selector && !now->is_forced;
    if (pending->is_set)
        pending->state =
            selector->kind->next_state(selector, &now->step, &now->sieve.candidates, now->index);
    return LSV_OK;
}

/* A plain row of floats needs none of the checks that a caller's structs do. */
LSV_HOT_FIRST static lsv_status sample_floats(lsv_chain *chain, const float *logits,
                                              const lsv_token *out, lsv_pending_sample *pending) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!out || !logits)
        return LSV_FAIL_NULL(&chain->work.error, out ? "logits" : "out");
    const lsv_input input = lsv_input_of(logits);
    evaluation now;
    return pick(chain, &input, true, &now, pending);
}

LSV_APART static lsv_status sample_and_describe(lsv_chain *chain, const lsv_input *input,
                                                lsv_logprobs *raw, lsv_logprobs *final,
                                                lsv_pending_sample *pending) {
    lsv_workspace *work = &chain->work;
    lsv_logprobs own_raw;
    lsv_logprobs own_final;
    LSV_TRY(lsv_logprobs_adopt(raw, &own_raw, &work->error));
    LSV_TRY(lsv_logprobs_adopt(final, &own_final, &work->error));
    if (raw)
        LSV_TRY(check_raw(work, input));
    evaluation now;
    lsv_sieve *sieve = &now.sieve;
    LSV_TRY(pick(chain, input, !final, &now, pending));
    if (final) {
        if (sieve->gathered)
            lsv_describe_candidates(&sieve->candidates, now.index, &own_final);
        else
            lsv_describe_row(work, &sieve->row, pending->token, &own_final);
        lsv_write_struct(final, &own_final, sizeof own_final);
    }
    if (raw) {
        if (!lsv_row_restore(&sieve->row))
            LSV_TRY(lsv_input_read(input, NULL, work, &sieve->row, NULL));
        lsv_describe_row(work, &sieve->row, pending->token, &own_raw);
        lsv_write_struct(raw, &own_raw, sizeof own_raw);
    }
    return LSV_OK;
}

LSV_HOT_FIRST static lsv_status sample(lsv_chain *chain, const lsv_input *given,
                                       const lsv_token *out, lsv_logprobs *raw, lsv_logprobs *final,
                                       lsv_pending_sample *pending) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!out)
        return LSV_FAIL_NULL(&chain->work.error, "out");
    lsv_input input;
    LSV_TRY(lsv_input_adopt(given, &chain->work, &input));
    if (raw || final)
        return sample_and_describe(chain, &input, raw, final, pending);
    evaluation now;
    return pick(chain, &input, true, &now, pending);
}

static inline lsv_status keep_pending(lsv_chain *chain, const lsv_pending_sample *pending,
                                      lsv_token *out) {
    chain->sequence.pending = pending->is_set ? *pending : (lsv_pending_sample){0};
    *out = pending->token;
    return LSV_OK;
}

static inline lsv_status accept_pending(lsv_chain *chain, const lsv_pending_sample *pending,
                                        lsv_token *out) {
    LSV_TRY(lsv_chain_advance(chain, pending->token, pending));
    *out = pending->token;
    return LSV_OK;
}

LSV_HOT_FIRST lsv_status lsv_chain_sample(lsv_chain *chain, const float *logits, lsv_token *out) {
    lsv_pending_sample pending;
    LSV_TRY(sample_floats(chain, logits, out, &pending));
    return keep_pending(chain, &pending, out);
}

LSV_HOT_FIRST lsv_status lsv_chain_next(lsv_chain *chain, const float *logits, lsv_token *out) {
    lsv_pending_sample pending;
    LSV_TRY(sample_floats(chain, logits, out, &pending));
    return accept_pending(chain, &pending, out);
}

LSV_HOT_FIRST lsv_status lsv_chain_sample_ex(lsv_chain *chain, const lsv_input *input,
                                             lsv_token *out, lsv_logprobs *raw,
                                             lsv_logprobs *final) {
    lsv_pending_sample pending;
    LSV_TRY(sample(chain, input, out, raw, final, &pending));
    return keep_pending(chain, &pending, out);
}

LSV_HOT_FIRST lsv_status lsv_chain_next_ex(lsv_chain *chain, const lsv_input *input, lsv_token *out,
                                           lsv_logprobs *raw, lsv_logprobs *final) {
    lsv_pending_sample pending;
    LSV_TRY(sample(chain, input, out, raw, final, &pending));
    return accept_pending(chain, &pending, out);
}

lsv_status lsv_chain_probs_ex(lsv_chain *chain, const lsv_input *input, float *probs) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!probs)
        return LSV_FAIL_NULL(&chain->work.error, "probs");
    lsv_input own;
    LSV_TRY(lsv_input_adopt(input, &chain->work, &own));
    evaluation now;
    LSV_TRY(begin(chain, &own, false, &now));
    LSV_TRY(lsv_sieve_apply(&now.sieve, now.plan.others.items, now.plan.others.count));
    LSV_TRY(lsv_sieve_gather_all(&now.sieve));

    lsv_candidates *kept = &now.sieve.candidates;
    const float *p = lsv_probabilities(kept);
    if (kept->n == kept->n_vocab) {
        memcpy(probs, p, (size_t)kept->n * sizeof *probs);
        return LSV_OK;
    }
    memset(probs, 0, (size_t)kept->n_vocab * sizeof *probs);
    for (int32_t i = 0; i < kept->n; i++)
        memcpy((char *)probs + (size_t)kept->ids[i] * sizeof *probs, &p[i], sizeof *probs);
    return LSV_OK;
}

lsv_status lsv_chain_probs(lsv_chain *chain, const float *logits, float *probs) {
    const lsv_input input = lsv_input_of(logits);
    return lsv_chain_probs_ex(chain, &input, probs);
}
