/* DRY ("don't repeat yourself"): penalises the token that would extend a repeat, by its length. */
#include "base/structs.h"
#include "stages/plain.h"
#include "stages/repeats.h"

enum {
    MULTIPLIER,
    BASE
};
enum {
    WINDOW,
    ALLOWED_LENGTH,
    SKIP_PROMPT
};

static bool has_no_effect(const lsv_stage *stage) {
    return stage->reals[MULTIPLIER] == 0.0f || stage->ints[WINDOW] == 0;
}

static int32_t window_size(const lsv_stage *stage) {
    return stage->ints[WINDOW];
}

/* A breaker that starts `back` tokens from the window's end, or with a length of 0, none. */
typedef struct found_breaker {
    int32_t back;
    int32_t length;
} found_breaker;

/* Improves on `best` with the breakers of several tokens, which start no further back than it. A
 * plain function has no trie, and reads the list anyway. Chaining the places of each head lets a
 * breaker be tried only where its own head is. */
static found_breaker latest_long_breaker(const lsv_stage *stage, lsv_window window,
                                         found_breaker best, int32_t *nearest, int32_t *further) {
    const lsv_list *list = &stage->list;
    const lsv_token *end = window.tokens + window.n;
    const lsv_token *breaker = list->tokens;
    for (size_t i = 0; i < list->count; breaker += list->lengths[i++])
        if (list->lengths[i] > 1)
            nearest[breaker[0]] = 0;
    for (int32_t back = best.back; back > 0; back--) {
        if (lsv_mask_has(stage->heads, end[-back])) {
            further[back - 1] = nearest[end[-back]];
            nearest[end[-back]] = back;
        }
    }

    breaker = list->tokens;
    for (size_t i = 0; i < list->count; breaker += list->lengths[i++]) {
        const int32_t length = (int32_t)list->lengths[i];
        int32_t back = length > 1 ? nearest[breaker[0]] : 0;
        for (; back > 0 && back <= best.back; back = further[back - 1])
            if (length <= back && (back < best.back || length > best.length) &&
                memcmp(breaker, end - back, (size_t)length * sizeof *breaker) == 0)
                best = (found_breaker){back, length};
    }
    return best;
}

/* How many tokens follow the breaker that starts last, up to `wanted`. A breaker that starts
 * further back than is searched has at least that many after it. */
static int32_t length_cap(const lsv_stage *stage, lsv_workspace *work, lsv_window window,
                          int32_t wanted, int32_t *spare) {
    if (!stage->singles)
        return wanted;
    const int32_t searched = lsv_smaller(window.n, wanted + (int32_t)stage->longest);
    found_breaker latest = {0, 0};
    bool passed_head = false;
    while (latest.back < searched && latest.length == 0) {
        const lsv_token token = window.tokens[window.n - ++latest.back];
        const bool is_head = stage->heads && lsv_mask_has(stage->heads, token);
        if (is_head && stage->trie.edges)
            latest.length = (int32_t)lsv_sequence_trie_match(
                stage->trie, window.tokens + window.n - latest.back, (size_t)latest.back);
        if (latest.length == 0)
            latest.length = lsv_mask_has(stage->singles, token);
        passed_head |= is_head;
    }
    if (passed_head && !stage->trie.edges)
        latest = latest_long_breaker(stage, window, latest, (int32_t *)work->spare.keys, spare);
    return latest.length > 0 ? lsv_smaller(latest.back - latest.length, wanted) : wanted;
}

/* As in llama.cpp, the exponent stops where the power would no longer fit a float. */
static int32_t exponent_cap(double base) {
    const double log_of_largest_float = 88.7228391;
    return base > 1.000001 ? (int32_t)(log_of_largest_float / lsv_log(base)) : INT32_MAX;
}

static double whole_power(double base, int32_t exponent) {
    double power = 1.0;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2)
            power *= base;
        base *= base;
    }
    return power;
}

static void penalise_repeats(const lsv_stage *stage, const lsv_step *step, lsv_editor editor) {
    const int32_t allowed = stage->ints[ALLOWED_LENGTH];
    const lsv_window window = lsv_window_of(step, stage->ints[WINDOW], stage->ints[SKIP_PROMPT]);
    const int32_t at_most =
        allowed + lsv_smaller(INT32_MAX - allowed, exponent_cap(stage->reals[BASE]));
    const lsv_repeats repeats = lsv_find_repeats(step->work, window, allowed, at_most);
    if (repeats.count == 0)
        return;
    const int32_t most_excess =
        length_cap(stage, step->work, window, repeats.longest, repeats.spare) - allowed;
    for (int32_t i = 0; most_excess >= 0 && i < repeats.count; i++) {
        const lsv_token token = repeats.tokens[i];
        if (stage->singles && lsv_mask_has(stage->singles, token))
            continue;
        const int32_t excess = lsv_smaller(repeats.lengths[token] - allowed, most_excess);
        const double penalty = stage->reals[MULTIPLIER] * whole_power(stage->reals[BASE], excess);
        lsv_send_edit(editor, token, LSV_EDIT_ADD, lsv_saturate(-penalty));
    }
}

const lsv_stage_kind lsv_dry_kind = {
    .name = "dry",
    .reals = {[MULTIPLIER] = {"multiplier", -FLT_MAX, FLT_MAX}, [BASE] = {"base", 1.0f, FLT_MAX}},
    .ints = {[WINDOW] = {"window", -1},
             [ALLOWED_LENGTH] = {"allowed_length", 0},
             [SKIP_PROMPT] = {"skip_prompt", 0}},
    .list_name = "breakers",
    .has_lengths = true,
    .has_sets = true,
    .has_trie = true,
    .is_off = has_no_effect,
    .repeat_window = window_size,
    .edit = penalise_repeats,
};

lsv_status lsv_dry_stage(const lsv_dry_params *given, lsv_stage *out, lsv_error *error) {
    lsv_dry_params params;
    LSV_TRY(LSV_READ_STRUCT(lsv_dry_params, skip_prompt, &params, given, error));
    LSV_TRY(lsv_check_reserved(params.reserved, "lsv_dry_params", error));
    *out = (lsv_stage){
        .kind = &lsv_dry_kind,
        .reals = {params.multiplier, params.base},
        .ints = {params.window, params.allowed_length, params.skip_prompt != 0},
        .list = {params.breakers, params.breaker_lengths, NULL, params.n_breakers},
    };
    return LSV_OK;
}

lsv_status lsv_dry(lsv_workspace *work, float *logits, int32_t n, const lsv_dry_params *params,
                   const lsv_token *history, size_t n_history, size_t n_prompt) {
    if (!work)
        return LSV_ERROR_NULL;
    lsv_stage stage;
    LSV_TRY(lsv_dry_stage(params, &stage, &work->error));
    const lsv_step step = {.history = history, .n_history = n_history, .n_prompt = n_prompt};
    return lsv_plain_run_at(work, logits, n, stage, step);
}
