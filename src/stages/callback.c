/* A stage of the caller's own. */
#include "stages/table.h"

static lsv_status call_back(const lsv_stage *stage, const lsv_step *step,
                            lsv_candidates *candidates) {
    lsv_workspace *work = step->work;
    float *row = work->spare.keys;
    for (int32_t token = 0; token < candidates->n_vocab; token++)
        row[token] = -INFINITY;
    for (int32_t i = 0; i < candidates->n; i++)
        row[lsv_token_at(candidates, i)] = candidates->z[i];

    const int result = stage->callback(stage->user, row, candidates->n_vocab, step->history,
                                       step->n_history, step->n_prompt);
    if (result != 0)
        return LSV_FAIL(&work->error, LSV_ERROR_CALLBACK, "the callback stage failed with %d",
                        result);
    const lsv_logits written = {row, NULL, candidates->n_vocab, LSV_F32};
    const lsv_scan scan = work->kernels->scan(&written, false, work->row.block_values);
    if (lsv_scan_check(scan, &written, &work->error) != LSV_OK)
        return LSV_FAIL(&work->error, LSV_ERROR_LOGIT, "after the callback stage, %s",
                        work->error.text);

    /* Only the candidates are read back, so the callback cannot revive a token. */
    for (int32_t i = 0; i < candidates->n; i++)
        candidates->z[i] = row[lsv_token_at(candidates, i)];
    lsv_candidates_thinned(candidates);
    return LSV_OK;
}

const lsv_stage_kind lsv_callback_kind = {
    .name = "callback",
    .needs_callback = true,
    .apply = call_back,
};

lsv_stage lsv_callback_stage(lsv_stage_callback callback, void *user) {
    return (lsv_stage){.kind = &lsv_callback_kind, .callback = callback, .user = user};
}
