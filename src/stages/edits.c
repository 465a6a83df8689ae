#include "stages/edits.h"

static bool history_ends_with(const lsv_step *step, const lsv_token *tokens, size_t n) {
    return n == 0 || (n <= step->n_history && memcmp(step->history + (step->n_history - n), tokens,
                                                     n * sizeof *tokens) == 0);
}

void lsv_edit_list(const lsv_stage *stage, const lsv_step *step, lsv_editor editor) {
    const lsv_list *list = &stage->list;
    const lsv_token *sequence = list->tokens;
    for (size_t i = 0; i < list->count; i++) {
        const size_t last = lsv_list_length(list, i) - 1;
        if (history_ends_with(step, sequence, last)) {
            if (list->values && list->values[i] >= LSV_LOWEST)
                lsv_send_edit(editor, sequence[last], LSV_EDIT_ADD, list->values[i]);
            else
                lsv_send_edit(editor, sequence[last], LSV_EDIT_BAN, 0.0f);
        }
        sequence += last + 1;
    }
}

static void edit_candidate(void *target, lsv_token token, lsv_edit_op op, float value) {
    lsv_candidates *candidates = target;
    const int32_t i = lsv_index_of(candidates, token);
    if (i >= 0)
        candidates->z[i] = lsv_edited(candidates->z[i], op, value);
}

static bool has_unlisted(const lsv_candidates *candidates, const uint32_t *listed) {
    for (int32_t i = 0; i < candidates->n; i++)
        if (candidates->z[i] >= LSV_LOWEST && !lsv_mask_has(listed, lsv_token_at(candidates, i)))
            return true;
    return false;
}

void lsv_edit_candidates(const lsv_stage *stage, const lsv_step *step, lsv_candidates *candidates) {
    if (stage->kind->yields && !has_unlisted(candidates, stage->singles))
        return;
    stage->kind->edit(stage, step, (lsv_editor){edit_candidate, candidates});
    if (stage->kind->may_ban)
        lsv_candidates_thinned(candidates);
    else
        lsv_candidates_changed(candidates);
}

lsv_window lsv_window_of(const lsv_step *step, int32_t size, bool skip_prompt) {
    const lsv_past past = {step->history, step->n_history, step->n_prompt};
    const int32_t n = lsv_window_length(past, size, skip_prompt);
    return (lsv_window){n > 0 ? step->history + (step->n_history - (size_t)n) : NULL, n};
}
