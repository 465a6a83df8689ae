/* The account of one step: every stage on all that the one before it left, with no shortcut. */
#include "candidates/gather.h"
#include "chain/sample.h"
#include "sieve/input.h"

lsv_status lsv_chain_explain(lsv_chain *chain, const float *logits, int32_t *left, size_t n_left,
                             lsv_token token, int32_t *removed_by) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_workspace *work = &chain->work;
    const lsv_stage_list *stages = &chain->sequence.stages;
    const lsv_input given = lsv_input_of(logits);
    lsv_input input;
    LSV_TRY(lsv_input_adopt(&given, work, &input));
    if (left && n_left < stages->count)
        return LSV_FAIL(&work->error, LSV_ERROR_BUFFER,
                        "left has room for %zu counts, but the chain has %zu stages", n_left,
                        stages->count);
    if (removed_by)
        LSV_TRY(lsv_check_token(token, work->n_vocab, &work->error));
    else
        token = 0;

    lsv_allowed_tokens allowed;
    lsv_row row;
    LSV_TRY(lsv_chain_allowed(chain, &allowed));
    LSV_TRY(lsv_input_read(&input, allowed.mask, work, &row, NULL));
    lsv_candidates all =
        lsv_gather(work, &row, lsv_reach_of_floor(LSV_LOWEST), lsv_row_summary(&row, 0));
    if (allowed.forced >= 0) {
        all.n = 1;
        all.ids[0] = allowed.forced;
    }

    const lsv_step step = lsv_chain_step(chain);
    int32_t counts[LSV_MAX_STAGES];
    int32_t remover = lsv_index_of(&all, token) < 0 ? LSV_REMOVED_AT_INPUT : LSV_NOT_REMOVED;
    for (size_t i = 0; i < stages->count; i++) {
        if (all.n > 0 && allowed.forced < 0 && lsv_stage_acts(&stages->items[i], &step))
            LSV_TRY(lsv_stage_apply(&stages->items[i], &step, &all));
        counts[i] = all.n;
        if (remover == LSV_NOT_REMOVED && lsv_index_of(&all, token) < 0)
            remover = (int32_t)i;
    }
    if (left)
        memcpy(left, counts, stages->count * sizeof *left);
    if (removed_by)
        *removed_by = remover;
    return LSV_OK;
}
