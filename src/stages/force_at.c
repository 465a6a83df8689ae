/* Forcing the token at one length of the text, such as its first or its last. */
#include "stages/plain.h"

enum {
    LENGTH,
    SKIP_PROMPT
};

static bool is_other_length(const lsv_stage *stage, const lsv_step *step) {
    const uint64_t length = stage->ints[SKIP_PROMPT] ? step->n_generated : step->n_total;
    return length != (uint64_t)stage->ints[LENGTH];
}

static bool is_forced(const lsv_stage *stage, const lsv_candidates *candidates, int32_t i) {
    return candidates->z[i] >= LSV_LOWEST &&
           lsv_mask_has(stage->singles, lsv_token_at(candidates, i));
}

/* It gives way to a grammar or a ban that has removed all its tokens. */
static lsv_status keep_forced(const lsv_stage *stage, const lsv_step *step,
                              lsv_candidates *candidates) {
    (void)step;
    int32_t first = 0;
    while (first < candidates->n && !is_forced(stage, candidates, first))
        first++;
    if (first == candidates->n)
        return LSV_OK;
    for (int32_t i = 0; i < candidates->n; i++)
        candidates->z[i] = is_forced(stage, candidates, i) ? 0.0f : -INFINITY;
    lsv_candidates_thinned(candidates);
    return LSV_OK;
}

const lsv_stage_kind lsv_force_at_kind = {
    .name = "force_at",
    .ints = {[LENGTH] = {"length", 0}, [SKIP_PROMPT] = {"skip_prompt", 0}},
    .list_name = "tokens",
    .has_sets = true,
    .is_off = lsv_list_is_empty,
    .skips_step = is_other_length,
    .apply = keep_forced,
};

lsv_stage lsv_force_at_stage(int32_t length, bool skip_prompt, const lsv_token *tokens,
                             size_t n_tokens) {
    return (lsv_stage){.kind = &lsv_force_at_kind,
                       .ints = {length, skip_prompt},
                       .list = {.tokens = tokens, .count = n_tokens}};
}

lsv_status lsv_force_at(lsv_workspace *work, float *logits, int32_t n, int32_t length,
                        const lsv_token *tokens, size_t n_tokens, size_t n_history) {
    return lsv_plain_run_at(work, logits, n, lsv_force_at_stage(length, false, tokens, n_tokens),
                            (lsv_step){.n_total = n_history});
}
