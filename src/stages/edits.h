/* What the stages that change few tokens share. */
#ifndef LSV_STAGES_EDITS_H
#define LSV_STAGES_EDITS_H

#include "stages/stage.h"

/* No edit swaps the order of two values, so editing an upper bound gives an upper bound. */
static inline float lsv_edited(float z, lsv_edit_op op, float value) {
    if (z < LSV_LOWEST || op == LSV_EDIT_BAN)
        return -INFINITY;
    if (op == LSV_EDIT_ADD)
        return lsv_saturate(z + value);
    return lsv_saturate(z > 0.0f ? z / value : z * value);
}

static inline void lsv_send_edit(lsv_editor editor, lsv_token token, lsv_edit_op op, float value) {
    editor.edit(editor.target, token, op, value);
}

/* An `edit` for lists: it biases or, with no values, bans the last token of each sequence whose
 * other tokens end the history. */
void lsv_edit_list(const lsv_stage *stage, const lsv_step *step, lsv_editor editor);

void lsv_edit_candidates(const lsv_stage *stage, const lsv_step *step, lsv_candidates *candidates);

typedef struct lsv_window {
    const lsv_token *tokens;
    int32_t n;
} lsv_window;

/* The end of the history; a size of -1 is all of it. */
lsv_window lsv_window_of(const lsv_step *step, int32_t size, bool skip_prompt);

static inline int32_t lsv_window_length(lsv_past past, int32_t size, bool skip_prompt) {
    const int32_t available = (int32_t)(past.length - (skip_prompt ? past.n_prompt : 0));
    return size < 0 ? available : lsv_smaller(size, available);
}

#endif
