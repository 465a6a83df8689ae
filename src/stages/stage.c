#include "stages/stage.h"

#include "stages/edits.h"

static lsv_status check_real(const lsv_stage *stage, int i, lsv_error *error) {
    const lsv_real_param *param = &stage->kind->reals[i];
    const float value = stage->reals[i];
    if (!param->name || (value >= param->least && value <= param->most))
        return LSV_OK;
    lsv_error allowed;
    if (param->most < FLT_MAX)
        lsv_error_write(&allowed, "from %s to %s", lsv_show_number(param->least).text,
                        lsv_show_number(param->most).text);
    else if (param->least > -FLT_MAX)
        lsv_error_write(&allowed, "finite and at least %s", lsv_show_number(param->least).text);
    else
        lsv_error_write(&allowed, "finite");
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s is %s; it must be %s", param->name,
                    lsv_show_digits(value, 8).text, allowed.text);
}

static lsv_status check_int(const lsv_stage *stage, int i, lsv_error *error) {
    const lsv_int_param *param = &stage->kind->ints[i];
    if (!param->name || stage->ints[i] >= param->least)
        return LSV_OK;
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s is %d; it must be at least %d", param->name,
                    stage->ints[i], param->least);
}

static lsv_status measure_list(lsv_stage *stage, lsv_error *error) {
    const lsv_list *list = &stage->list;
    const char *name = stage->kind->list_name;
    stage->n_tokens = list->count;
    stage->longest = list->count > 0;
    for (size_t i = 0; list->lengths && i < list->count; i++) {
        if (stage->n_tokens > LSV_MAX_HISTORY || list->lengths[i] > LSV_MAX_HISTORY)
            return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has more than %d tokens", name,
                            LSV_MAX_HISTORY);
        if (list->lengths[i] == 0)
            return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s: sequence %zu is empty", name, i);
        stage->n_tokens += list->lengths[i] - 1;
        if (list->lengths[i] > stage->longest)
            stage->longest = list->lengths[i];
    }
    return LSV_OK;
}

static lsv_status check_list(lsv_stage *stage, int32_t n_vocab, lsv_error *error) {
    const lsv_stage_kind *kind = stage->kind;
    const lsv_list *list = &stage->list;
    if (kind->needs_tokens && list->count == 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s is empty", kind->list_name);
    LSV_TRY(measure_list(stage, error));
    LSV_TRY(lsv_check_tokens(list->tokens, stage->n_tokens, n_vocab, kind->list_name, error));
    if (!kind->has_values)
        return LSV_OK;
    if (list->count > 0 && !list->values)
        return LSV_FAIL_NULL(error, "biases");
    for (size_t i = 0; i < list->count; i++)
        if (!(list->values[i] <= FLT_MAX))
            return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                            "bias %zu is %s; it must be finite or -infinity", i,
                            lsv_show_number(list->values[i]).text);
    return LSV_OK;
}

static lsv_status check_parameters(lsv_stage *stage, int32_t n_vocab, lsv_error *error) {
    for (int i = 0; i < LSV_STAGE_PARAMS; i++) {
        LSV_TRY(check_real(stage, i, error));
        LSV_TRY(check_int(stage, i, error));
        /* A subnormal is 0, as it would be anyway in a host that flushes them. So is -0. */
        if (fabsf(stage->reals[i]) < FLT_MIN)
            stage->reals[i] = 0.0f;
    }
    if (stage->kind->needs_callback && !stage->callback)
        return LSV_FAIL_NULL(error, "the function");
    return stage->kind->list_name ? check_list(stage, n_vocab, error) : LSV_OK;
}

lsv_status lsv_stage_check(lsv_stage *stage, int32_t n_vocab, lsv_error *error) {
    const lsv_status status = check_parameters(stage, n_vocab, error);
    if (status != LSV_OK)
        return LSV_FAIL(error, status, "%s: %s", stage->kind->name, error->text);
    stage->is_on = !(stage->kind->is_off && stage->kind->is_off(stage));
    return LSV_OK;
}

size_t lsv_stage_set_words(const lsv_stage *stage, int32_t n_vocab) {
    if (!stage->kind->has_sets || stage->list.count == 0)
        return 0;
    return (stage->longest > 1 ? 2 : 1) * LSV_MASK_WORDS(n_vocab);
}

void lsv_stage_fill_sets(lsv_stage *stage, int32_t n_vocab, uint32_t *words) {
    const size_t n_words = lsv_stage_set_words(stage, n_vocab);
    if (n_words == 0)
        return;
    memset(words, 0, n_words * sizeof *words);
    uint32_t *heads = words + LSV_MASK_WORDS(n_vocab);
    const lsv_token *sequence = stage->list.tokens;
    for (size_t i = 0; i < stage->list.count; i++) {
        const size_t length = lsv_list_length(&stage->list, i);
        lsv_mask_add(length == 1 ? words : heads, sequence[0]);
        sequence += length;
    }
    stage->singles = words;
    stage->heads = stage->longest > 1 ? heads : NULL;
}

size_t lsv_stage_repeat_window(const lsv_stage *stage, size_t n_history) {
    if (!stage->is_on || !stage->kind->repeat_window)
        return 0;
    const int32_t window = stage->kind->repeat_window(stage);
    return window >= 0 && (size_t)window < n_history ? (size_t)window : n_history;
}

LSV_HOT lsv_status lsv_stage_apply(const lsv_stage *stage, const lsv_step *step,
                                   lsv_candidates *candidates) {
    const lsv_stage_kind *kind = stage->kind;
    if (kind->apply)
        return kind->apply(stage, step, candidates);
    if (kind->edit)
        lsv_edit_candidates(stage, step, candidates);
    else if (kind->reach)
        lsv_keep_reach(candidates,
                       kind->reach(stage, step, lsv_summarise(candidates, kind->needs)));
    return LSV_OK;
}

bool lsv_first_real_is_zero(const lsv_stage *stage) {
    return stage->reals[0] == 0.0f;
}

bool lsv_first_real_is_one(const lsv_stage *stage) {
    return stage->reals[0] == 1.0f;
}

bool lsv_first_int_is_zero(const lsv_stage *stage) {
    return stage->ints[0] == 0;
}

bool lsv_list_is_empty(const lsv_stage *stage) {
    return stage->list.count == 0;
}
