/* Repetition, frequency and presence penalties. */
#include "base/structs.h"
#include "candidates/counts.h"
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

static inline void penalise_token(const lsv_stage *stage, lsv_editor editor, lsv_token token,
                                  int32_t count) {
    const float repeat = stage->reals[REPEAT];
    const double frequency = stage->reals[FREQUENCY];
    const double presence = stage->reals[PRESENCE];
    if (repeat != 1.0f && stage->ints[PER_OCCURRENCE])
        lsv_send_edit(editor, token, LSV_EDIT_ADD, (float)(-count * lsv_log(repeat)));
    else if (repeat != 1.0f)
        lsv_send_edit(editor, token, LSV_EDIT_SCALE, repeat);
    if (frequency != 0.0 || presence != 0.0)
        lsv_send_edit(editor, token, LSV_EDIT_ADD, lsv_saturate(-(count * frequency + presence)));
}

/* ---- Counts that follow the history ---- */

/* Only a chain's first such stage keeps them, so that listing it often cannot multiply memory. */
static size_t size_of_counts(const lsv_stage *stage, int32_t n_vocab, size_t length) {
    const int32_t longest =
        lsv_window_length((lsv_past){NULL, length, 0}, stage->ints[WINDOW], false);
    return stage->ordinal == 0 ? lsv_counts_size(n_vocab, longest) : 0;
}

static void clear_counts(const lsv_stage *stage, int32_t n_vocab) {
    lsv_counts_clear(stage->derived, n_vocab);
}

LSV_HOT static void move_counts(const lsv_stage *stage, lsv_past past) {
    const int32_t end = (int32_t)past.length;
    const int32_t n = lsv_window_length(past, stage->ints[WINDOW], stage->ints[SKIP_PROMPT]);
    lsv_counts_move(stage->derived, past.tokens, end - n, end, stage->singles);
}

static void penalise_counted(const lsv_stage *stage, const lsv_counts *counts, lsv_editor editor) {
    for (int32_t block = 0; block < counts->n_blocks; block++) {
        const lsv_count_page *page = lsv_counts_page(counts, block);
        for (uint64_t slots = page ? page->slots : 0; slots; slots &= slots - 1) {
            const int32_t slot = lsv_first_slot(slots);
            penalise_token(stage, editor, block * LSV_BLOCK + slot, page->counts[slot]);
        }
    }
}

static inline void edit_logit(void *target, lsv_token token, lsv_edit_op op, float value) {
    (void)token;
    float *z = target;
    *z = lsv_edited(*z, op, value);
}

LSV_HOT static float penalised(const void *stage, int32_t count, float z) {
    penalise_token(stage, (lsv_editor){edit_logit, &z}, 0, count);
    return z;
}

LSV_HOT static lsv_lowering as_lowering(const lsv_stage *stage) {
    const bool raises_none = stage->reals[REPEAT] >= 1.0f && stage->reals[FREQUENCY] >= 0.0f &&
                             stage->reals[PRESENCE] >= -stage->reals[FREQUENCY];
    return (lsv_lowering){raises_none ? stage->derived : NULL, penalised, stage};
}

/* ---- Counting afresh ---- */

/* Only the entries that will be read are cleared, so the cost follows the window alone. */
static void penalise_window(const lsv_stage *stage, lsv_window window, int32_t *counts,
                            lsv_editor editor) {
    for (int32_t i = 0; i < window.n; i++)
        counts[window.tokens[i]] = 0;
    for (int32_t i = 0; i < window.n; i++)
        counts[window.tokens[i]]++;
    for (int32_t i = 0; i < window.n; i++) {
        const lsv_token token = window.tokens[i];
        if (counts[token] > 0 && !(stage->singles && lsv_mask_has(stage->singles, token)))
            penalise_token(stage, editor, token, counts[token]);
        counts[token] = 0; /* once for each distinct token */
    }
}

/* A short window is quicker to count again than the blocks are to walk. */
static void penalise(const lsv_stage *stage, const lsv_step *step, lsv_editor editor) {
    const lsv_counts *counts = stage->derived;
    const lsv_window window = lsv_window_of(step, stage->ints[WINDOW], stage->ints[SKIP_PROMPT]);
    if (counts && window.n > LSV_BLOCK + counts->n_blocks / 4)
        penalise_counted(stage, counts, editor);
    else
        penalise_window(stage, window, (int32_t *)step->work->weights, editor);
}

#define PENALISES                                                                                  \
    .reals = {[REPEAT] = {"repeat", FLT_MIN, FLT_MAX},                                             \
              [FREQUENCY] = {"frequency", -FLT_MAX, FLT_MAX},                                      \
              [PRESENCE] = {"presence", -FLT_MAX, FLT_MAX}},                                       \
    .ints = {[WINDOW] = {"window", -1},                                                            \
             [SKIP_PROMPT] = {"skip_prompt", 0},                                                   \
             [PER_OCCURRENCE] = {"per_occurrence", 0}},                                            \
    .is_off = is_neutral, .derived_size = size_of_counts, .restart = clear_counts,                 \
    .follow = move_counts, .edit = penalise, .lowering = as_lowering

const lsv_stage_kind lsv_penalties_kind = {.name = "penalties", PENALISES};
const lsv_stage_kind lsv_sparing_penalties_kind = {
    .name = "sparing_penalties", .list_name = "spared_tokens", .has_sets = true, PENALISES};

lsv_status lsv_penalties_stage(const lsv_penalties_params *given, lsv_stage *out,
                               lsv_error *error) {
    lsv_penalties_params params;
    LSV_TRY(LSV_READ_STRUCT(lsv_penalties_params, per_occurrence, &params, given, error));
    *out = (lsv_stage){
        .kind = params.n_spared > 0 ? &lsv_sparing_penalties_kind : &lsv_penalties_kind,
        .reals = {params.repeat, params.frequency, params.presence},
        .ints = {params.window, params.skip_prompt != 0, params.per_occurrence != 0},
        .list = {.tokens = params.spared_tokens, .count = params.n_spared},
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
