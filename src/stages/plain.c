#include "stages/plain.h"

#include "stages/draw.h"

lsv_status lsv_plain_read(lsv_workspace *work, const float *logits, int32_t n, lsv_row *row) {
    if (!work)
        return LSV_ERROR_NULL;
    if (!logits)
        return LSV_FAIL_NULL(&work->error, "logits");
    if (n < 1 || n > work->n_vocab)
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT,
                        "n is %d; this workspace takes rows of 1 to %d logits", n, work->n_vocab);
    const lsv_logits source = {logits, NULL, n, LSV_F32};
    LSV_TRY(lsv_row_read(row, work->kernels, &work->row, source, NULL, &work->error));
    if (row->max < LSV_LOWEST)
        return LSV_FAIL(&work->error, LSV_ERROR_EMPTY,
                        "no candidate token is left: every logit is -infinity");
    return LSV_OK;
}

lsv_status lsv_plain_open(lsv_workspace *work, float *logits, int32_t n,
                          lsv_candidates *candidates) {
    lsv_row row;
    LSV_TRY(lsv_plain_read(work, logits, n, &row));
    *candidates = (lsv_candidates){work, logits, NULL, n, n, lsv_row_summary(&row, 0), false};
    return LSV_OK;
}

static lsv_status run(lsv_stage *stage, lsv_step *step, lsv_candidates *candidates) {
    lsv_workspace *work = step->work = candidates->work;
    const int32_t n_vocab = candidates->n_vocab;
    LSV_TRY(lsv_stage_check(stage, n_vocab, &work->error));
    LSV_TRY(lsv_check_tokens(step->history, step->n_history, n_vocab, "history", &work->error));
    if (step->n_prompt > step->n_history)
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT,
                        "n_prompt is %zu, but the history has %zu tokens", step->n_prompt,
                        step->n_history);
    if (!lsv_stage_acts(stage, step))
        return LSV_OK;
    LSV_TRY(lsv_workspace_fit_repeats(work, lsv_stage_repeat_window(stage, step->n_history)));
    lsv_stage_fill_sets(stage, n_vocab, work->sets);
    return lsv_stage_apply(stage, step, candidates);
}

lsv_status lsv_plain_run_at(lsv_workspace *work, float *logits, int32_t n, lsv_stage stage,
                            lsv_step step) {
    lsv_candidates candidates;
    LSV_TRY(lsv_plain_open(work, logits, n, &candidates));
    return run(&stage, &step, &candidates);
}

lsv_status lsv_plain_run(lsv_workspace *work, float *logits, int32_t n, lsv_stage stage) {
    return lsv_plain_run_at(work, logits, n, stage, (lsv_step){0});
}

lsv_status lsv_plain_select(lsv_workspace *work, float *logits, int32_t n, lsv_stage stage,
                            double *state, size_t n_state, uint64_t noise, lsv_token *out) {
    lsv_candidates candidates;
    LSV_TRY(lsv_plain_open(work, logits, n, &candidates));
    if (!state || !out)
        return LSV_FAIL_NULL(&work->error, out ? "the stage's state" : "out");
    lsv_step step = {.noise = noise};
    for (size_t i = 0; i < n_state; i++) {
        if (!isfinite(state[i]))
            return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT, "%s: the state is not finite",
                            stage.kind->name);
        step.state.values[i] = state[i];
    }
    LSV_TRY(run(&stage, &step, &candidates));
    *out = lsv_draw_candidate(&candidates, noise);
    const lsv_stage_state next = stage.kind->next_state(&stage, &step, &candidates, *out);
    memcpy(state, next.values, n_state * sizeof *state);
    return LSV_OK;
}
