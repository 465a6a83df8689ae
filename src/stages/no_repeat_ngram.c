/* No-repeat n-grams: bans each token that would complete an n-gram that the history holds. */
#include "stages/plain.h"
#include "stages/repeats.h"

enum {
    NGRAM_SIZE
};

static int32_t all_history(const lsv_stage *stage) {
    (void)stage;
    return -1;
}

static void ban_repeats(const lsv_stage *stage, const lsv_step *step, lsv_editor editor) {
    const lsv_window window = lsv_window_of(step, -1, false);
    const int32_t before_last = stage->ints[NGRAM_SIZE] - 1;
    const lsv_repeats repeats = lsv_find_repeats(step->work, window, before_last, before_last);
    for (int32_t i = 0; i < repeats.count; i++)
        lsv_send_edit(editor, repeats.tokens[i], LSV_EDIT_BAN, 0.0f);
    /* The first token follows nothing, yet it is a 1-gram. */
    if (before_last == 0 && window.n > 0)
        lsv_send_edit(editor, window.tokens[0], LSV_EDIT_BAN, 0.0f);
}

const lsv_stage_kind lsv_no_repeat_ngram_kind = {
    .name = "no_repeat_ngram",
    .ints = {[NGRAM_SIZE] = {"ngram_size", 0}},
    .is_off = lsv_first_int_is_zero,
    .repeat_window = all_history,
    .edit = ban_repeats,
    .may_ban = true,
};

lsv_stage lsv_no_repeat_ngram_stage(int32_t ngram_size) {
    return (lsv_stage){.kind = &lsv_no_repeat_ngram_kind, .ints = {ngram_size}};
}

lsv_status lsv_no_repeat_ngram(lsv_workspace *work, float *logits, int32_t n, int32_t ngram_size,
                               const lsv_token *history, size_t n_history) {
    return lsv_plain_run_at(work, logits, n, lsv_no_repeat_ngram_stage(ngram_size),
                            (lsv_step){.history = history, .n_history = n_history});
}
