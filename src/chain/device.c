/* The calls for an engine that keeps its logits on a device. */
#include "sieve/device.h"

#include "chain/sample.h"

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
