/* Repetition, frequency and presence penalties. */
#include "base/structs.h"
#include "stages/edits.h"
#include "stages/plain.h"

enum {
    REPEAT,
    FREQUENCY,
    PRESENCE
};
enum {
    WINDOW,
    SKIP_PROMPT,
    PER_OCCURRENCE
};

static bool is_neutral(const lsv_stage *stage) {
    return stage->ints[WINDOW] == 0 ||
           (stage->reals[REPEAT] == 1.0f && stage->reals[FREQUENCY] == 0.0f &&
            stage->reals[PRESENCE] == 0.0f);
}

/* Counting afresh at each step leaves no state to rewind, copy or save. Only the entries that will
 * be read are cleared, so the cost follows the window and not the vocabulary. */
static int32_t *count_tokens(lsv_workspace *work, lsv_window window) {
    int32_t *counts = (int32_t *)work->weights;
    for (int32_t i = 0; i < window.n; i++)
        counts[window.tokens[i]] = 0;
    for (int32_t i = 0; i < window.n; i++)
        counts[window.tokens[i]]++;
    return counts;
}

static void penalise(const lsv_stage *stage, const lsv_step *step, lsv_editor editor) {
    const float repeat = stage->reals[REPEAT];
    const double frequency = stage->reals[FREQUENCY];
    const double presence = stage->reals[PRESENCE];
    const bool scales = repeat != 1.0f && !stage->ints[PER_OCCURRENCE];
    const double log_repeat = stage->ints[PER_OCCURRENCE] ? lsv_log(repeat) : 0.0;

    const lsv_window window = lsv_window_of(step, stage->ints[WINDOW], stage->ints[SKIP_PROMPT]);
    int32_t *counts = count_tokens(step->work, window);
    for (int32_t i = 0; i < window.n; i++) {
        const lsv_token token = window.tokens[i];
        const int32_t count = counts[token];
        if (count == 0)
            continue;
        counts[token] = 0; /* once for each distinct token */
        if (scales)
            lsv_send_edit(editor, token, LSV_EDIT_SCALE, repeat);
        if (log_repeat != 0.0)
            lsv_send_edit(editor, token, LSV_EDIT_ADD, (float)(-count * log_repeat));
        if (frequency != 0.0 || presence != 0.0)
            lsv_send_edit(editor, token, LSV_EDIT_ADD,
                          lsv_saturate(-(count * frequency + presence)));
    }
}

const lsv_stage_kind lsv_penalties_kind = {
    .name = "penalties",
    .reals = {[REPEAT] = {"repeat", FLT_MIN, FLT_MAX},
              [FREQUENCY] = {"frequency", -FLT_MAX, FLT_MAX},
              [PRESENCE] = {"presence", -FLT_MAX, FLT_MAX}},
    .ints = {[WINDOW] = {"window", -1},
             [SKIP_PROMPT] = {"skip_prompt", 0},
             [PER_OCCURRENCE] = {"per_occurrence", 0}},
    .is_off = is_neutral,
    .edit = penalise,
};

lsv_status lsv_penalties_stage(const lsv_penalties_params *given, lsv_stage *out,
                               lsv_error *error) {
    lsv_penalties_params params;
    LSV_TRY(LSV_READ_STRUCT(lsv_penalties_params, per_occurrence, &params, given, error));
    *out = (lsv_stage){
        .kind = &lsv_penalties_kind,
        .reals = {params.repeat, params.frequency, params.presence},
        .ints = {params.window, params.skip_prompt != 0, params.per_occurrence != 0},
    };
    return LSV_OK;
}

lsv_status lsv_penalties(lsv_workspace *work, float *logits, int32_t n,
                         const lsv_penalties_params *params, const lsv_token *history,
                         size_t n_history, size_t n_prompt) {
    if (!work)
        return LSV_ERROR_NULL;
    lsv_stage stage;
    LSV_TRY(lsv_penalties_stage(params, &stage, &work->error));
    const lsv_step step = {.history = history, .n_history = n_history, .n_prompt = n_prompt};
    return lsv_plain_run_at(work, logits, n, stage, step);
}
