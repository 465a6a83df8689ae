/* The allow-list: removes every token that is not listed. */
#include "stages/plain.h"

static lsv_status remove_unlisted(const lsv_stage *stage, const lsv_step *step,
                                  lsv_candidates *candidates) {
    (void)step;
    for (int32_t i = 0; i < candidates->n; i++)
        if (!lsv_mask_has(stage->singles, lsv_token_at(candidates, i)))
            candidates->z[i] = -INFINITY;
    lsv_candidates_thinned(candidates);
    return LSV_OK;
}

const lsv_stage_kind lsv_allow_kind = {
    .name = "allow",
    .list_name = "tokens",
    .has_sets = true,
    .needs_tokens = true,
    .apply = remove_unlisted,
};

lsv_stage lsv_allow_stage(const lsv_token *tokens, size_t n_tokens) {
    return (lsv_stage){.kind = &lsv_allow_kind, .list = {.tokens = tokens, .count = n_tokens}};
}

lsv_status lsv_allow(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                     size_t n_tokens) {
    return lsv_plain_run(work, logits, n, lsv_allow_stage(tokens, n_tokens));
}
