/* The calls for an engine that keeps its logits on a device. */
#include "sieve/device.h"

#include "base/structs.h"
#include "chain/sample.h"
#include "sieve/logprobs.h"
#include "sieve/record.h"

/* ---- A plan and its record ---- */

static lsv_status begin_on_device(lsv_chain *chain, lsv_evaluation *now, lsv_device_step *at) {
    lsv_allowed_tokens allowed;
    LSV_TRY(lsv_chain_allowed(chain, &allowed));
    now->step = lsv_chain_step(chain);
    now->is_forced = allowed.forced >= 0;
    lsv_plan_make(&now->plan, &chain->sequence.stages, &now->step);
    *at = lsv_device_step_of(&now->step, &now->plan, allowed.mask, allowed.forced);
    return LSV_OK;
}

static lsv_status adopt_plan(const lsv_device_plan *given, lsv_workspace *work,
                             lsv_device_plan *plan) {
    lsv_error *error = &work->error;
    LSV_TRY(LSV_READ_STRUCT(lsv_device_plan, draw_temperature, plan, given, error));
    LSV_TRY(lsv_check_reserved(plan->reserved, "lsv_device_plan", error));
    if (!plan->mask || (plan->edits_capacity > 0 && !plan->edits))
        return LSV_FAIL_NULL(error, plan->mask ? "edits" : "mask");
    return lsv_check_mask_words(plan->n_mask_words, work->n_vocab, error);
}

lsv_status lsv_chain_plan(lsv_chain *chain, lsv_device_plan *plan, const lsv_logprobs *raw,
                          const lsv_logprobs *final) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_device_plan own;
    lsv_logprobs own_raw = {.n_top = -1};
    lsv_logprobs own_final = {.n_top = -1};
    LSV_TRY(adopt_plan(plan, &chain->work, &own));
    LSV_TRY(lsv_logprobs_adopt(raw, &own_raw, &chain->work.error));
    LSV_TRY(lsv_logprobs_adopt(final, &own_final, &chain->work.error));
    lsv_evaluation now;
    lsv_device_step at;
    LSV_TRY(begin_on_device(chain, &now, &at));
    const lsv_status status = lsv_device_recommend(&at, own_raw.n_top, own_final.n_top, &own);
    lsv_write_struct(plan, &own, sizeof own);
    return status;
}

static lsv_status sample_record(lsv_chain *chain, const lsv_device_record *record,
                                const lsv_token *out, lsv_logprobs *raw, lsv_logprobs *final,
                                lsv_pending_sample *pending) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_error *error = &chain->work.error;
    if (!out)
        return LSV_FAIL_NULL(error, "out");
    lsv_device_report report;
    lsv_logprobs own_raw;
    lsv_logprobs own_final;
    LSV_TRY(lsv_report_adopt(record, &report, error));
    LSV_TRY(lsv_logprobs_adopt(raw, &own_raw, error));
    LSV_TRY(lsv_logprobs_adopt(final, &own_final, error));
    lsv_evaluation now;
    lsv_device_step at;
    LSV_TRY(begin_on_device(chain, &now, &at));
    LSV_TRY(lsv_record_start(&now.sieve, &at, &report));
    LSV_TRY(lsv_chain_draw(chain, &now, pending));
    if (final)
        LSV_TRY(lsv_record_describe_final(&now.sieve, now.index, &own_final));
    if (raw) {
        LSV_TRY(lsv_record_describe_raw(&now.sieve, pending->token, &own_raw));
        lsv_write_struct(raw, &own_raw, sizeof own_raw);
    }
    if (final)
        lsv_write_struct(final, &own_final, sizeof own_final);
    return LSV_OK;
}

lsv_status lsv_chain_sample_record(lsv_chain *chain, const lsv_device_record *record,
                                   lsv_token *out, lsv_logprobs *raw, lsv_logprobs *final) {
    lsv_pending_sample pending;
    LSV_TRY(sample_record(chain, record, out, raw, final, &pending));
    return lsv_keep_pending(chain, &pending, out);
}

lsv_status lsv_chain_next_record(lsv_chain *chain, const lsv_device_record *record, lsv_token *out,
                                 lsv_logprobs *raw, lsv_logprobs *final) {
    lsv_pending_sample pending;
    LSV_TRY(sample_record(chain, record, out, raw, final, &pending));
    return lsv_accept_pending(chain, &pending, out);
}

/* ---- Plain shortlists ---- */

lsv_status lsv_chain_edits(lsv_chain *chain, lsv_token *tokens, int32_t *ops, float *values,
                           size_t capacity, size_t *n_edits) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_error *error = &chain->work.error;
    if (!n_edits)
        return LSV_FAIL_NULL(error, "n_edits");
    if (capacity > 0 && (!tokens || !ops || !values))
        return LSV_FAIL_NULL(error, "an array for the edits");
    const lsv_step step = lsv_chain_step(chain);
    lsv_plan plan;
    lsv_plan_make(&plan, &chain->sequence.stages, &step);
    *n_edits = lsv_device_edits(&plan, &step, (lsv_edit_arrays){tokens, ops, values, capacity});
    if (*n_edits > capacity)
        return LSV_FAIL(error, LSV_ERROR_BUFFER,
                        "this step has %zu edits, but there is room for %zu", *n_edits, capacity);
    return LSV_OK;
}

lsv_status lsv_chain_needs(lsv_chain *chain, bool edits_applied, lsv_need *need, int32_t *length) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!need || !length)
        return LSV_FAIL_NULL(&chain->work.error, need ? "length" : "need");
    lsv_allowed_tokens allowed;
    LSV_TRY(lsv_chain_allowed(chain, &allowed));
    const lsv_step step = lsv_chain_step(chain);
    lsv_plan plan;
    lsv_plan_make(&plan, &chain->sequence.stages, &step);

    int64_t greatest = 0;
    if (allowed.forced >= 0)
        greatest = 1;
    else if (!allowed.mask && plan.masks.count == 0)
        greatest = lsv_device_greatest_needed(&plan, &step, edits_applied);
    const bool needs_row = greatest == 0 || (greatest > 1 && greatest >= chain->work.n_vocab);
    *need = needs_row ? LSV_NEED_ROW : greatest == 1 ? LSV_NEED_ARGMAX : LSV_NEED_SHORTLIST;
    *length = needs_row ? chain->work.n_vocab : (int32_t)greatest;
    return LSV_OK;
}
