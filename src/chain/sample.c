/* Sampling one step. */
#include "chain/sample.h"

#include "base/structs.h"
#include "sieve/logprobs.h"

/* A forced token is the only candidate, whatever the row says. The row must still be a
 * valid one. */
LSV_APART static lsv_status force(lsv_evaluation *now, const lsv_input *input, lsv_token token) {
    lsv_workspace *work = now->step.work;
    now->sieve = (lsv_sieve){.step = &now->step};
    LSV_TRY(lsv_input_read(input, NULL, work, &now->sieve.row, NULL));
    lsv_sieve_force(&now->sieve, token);
    now->plan.others.count = 0;
    return LSV_OK;
}

LSV_HOT_FIRST static lsv_status begin(lsv_chain *chain, const lsv_input *input, bool token_only,
                                      lsv_evaluation *now) {
    lsv_allowed_tokens allowed;
    LSV_TRY(lsv_chain_allowed(chain, &allowed));
    now->step = lsv_chain_step(chain);
    now->is_forced = allowed.forced >= 0;
    if (now->is_forced)
        return force(now, input, allowed.forced);
    lsv_plan_make(&now->plan, &chain->sequence.stages, &now->step);
    return lsv_sieve_start(&now->sieve, &now->step, &now->plan, input, allowed.mask, token_only);
}

/* LSV_NEED_ARGMAX has the caller pass one token as if no other were present. */
static lsv_status is_argmax_alone(lsv_chain *chain, const lsv_input *input, bool *is_alone) {
    lsv_need need = LSV_NEED_ROW;
    if (input->ids && input->n_ids == 1 && chain->work.n_vocab > 1)
        LSV_TRY(lsv_chain_needs(chain, false, &need, &(int32_t){0}));
    *is_alone = need == LSV_NEED_ARGMAX;
    return LSV_OK;
}

static lsv_status check_raw(lsv_chain *chain, const lsv_input *input) {
    lsv_workspace *work = &chain->work;
    if (input->edits_applied)
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT,
                        "raw log-probabilities need the logits from before the edits");
    bool is_alone;
    LSV_TRY(is_argmax_alone(chain, input, &is_alone));
    if (is_alone || lsv_input_omits(input, work->n_vocab))
        return LSV_FAIL(&work->error, LSV_ERROR_INEXACT,
                        "raw log-probabilities need the whole row or a record, not a shortlist");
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

LSV_HOT_FIRST static lsv_status pick(lsv_chain *chain, const lsv_input *input, bool token_only,
                                     lsv_evaluation *now, lsv_pending_sample *pending) {
    if (chain->work.n_vocab >= LSV_PREFETCH_FROM_VOCAB)
        prefetch_step(chain);
    LSV_TRY(begin(chain, input, token_only, now));
    return lsv_chain_draw(chain, now, pending);
}

/* A plain row of floats needs none of the checks that a caller's structs do. */
LSV_HOT_FIRST static lsv_status sample_floats(lsv_chain *chain, const float *logits,
                                              const lsv_token *out, lsv_pending_sample *pending) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!out || !logits)
        return LSV_FAIL_NULL(&chain->work.error, out ? "logits" : "out");
    const lsv_input input = lsv_input_of(logits);
    lsv_evaluation now;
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
        LSV_TRY(check_raw(chain, input));
    lsv_evaluation now;
    lsv_sieve *sieve = &now.sieve;
    LSV_TRY(pick(chain, input, !final, &now, pending));
    if (final) {
        if (sieve->gathered)
            lsv_describe_candidates(&sieve->candidates, sieve->candidates.z[now.index], &own_final);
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
    lsv_evaluation now;
    return pick(chain, &input, true, &now, pending);
}

LSV_HOT_FIRST lsv_status lsv_chain_sample(lsv_chain *chain, const float *logits, lsv_token *out) {
    lsv_pending_sample pending;
    LSV_TRY(sample_floats(chain, logits, out, &pending));
    return lsv_keep_pending(chain, &pending, out);
}

LSV_HOT_FIRST lsv_status lsv_chain_next(lsv_chain *chain, const float *logits, lsv_token *out) {
    lsv_pending_sample pending;
    LSV_TRY(sample_floats(chain, logits, out, &pending));
    return lsv_accept_pending(chain, &pending, out);
}

LSV_HOT_FIRST lsv_status lsv_chain_sample_ex(lsv_chain *chain, const lsv_input *input,
                                             lsv_token *out, lsv_logprobs *raw,
                                             lsv_logprobs *final) {
    lsv_pending_sample pending;
    LSV_TRY(sample(chain, input, out, raw, final, &pending));
    return lsv_keep_pending(chain, &pending, out);
}

LSV_HOT_FIRST lsv_status lsv_chain_next_ex(lsv_chain *chain, const lsv_input *input, lsv_token *out,
                                           lsv_logprobs *raw, lsv_logprobs *final) {
    lsv_pending_sample pending;
    LSV_TRY(sample(chain, input, out, raw, final, &pending));
    return lsv_accept_pending(chain, &pending, out);
}

lsv_status lsv_chain_probs_ex(lsv_chain *chain, const lsv_input *input, float *probs) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!probs)
        return LSV_FAIL_NULL(&chain->work.error, "probs");
    lsv_input own;
    LSV_TRY(lsv_input_adopt(input, &chain->work, &own));
    lsv_evaluation now;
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
