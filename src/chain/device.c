/* What an engine that keeps its logits on a device can do there, and what it must bring back. */
#include "chain/plan.h"
#include "chain/sample.h"

/* ---- The edits ---- */

typedef struct edit_list {
    lsv_token *tokens;
    int32_t *ops;
    float *values;
    size_t capacity;
    size_t count;
} edit_list;

static void list_edit(void *target, lsv_token token, lsv_edit_op op, float value) {
    edit_list *list = target;
    if (list->count < list->capacity) {
        list->tokens[list->count] = token;
        list->ops[list->count] = (int32_t)op;
        list->values[list->count] = value;
    }
    list->count++;
}

static void send_edits(const lsv_stage_run *stages, const lsv_step *step, lsv_editor editor) {
    for (size_t i = 0; i < stages->count; i++)
        stages->items[i]->kind->edit(stages->items[i], step, editor);
}

lsv_status lsv_chain_edits(lsv_chain *chain, lsv_token *tokens, int32_t *ops, float *values,
                           size_t capacity, size_t *n_edits) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_error *error = &chain->work.error;
    if (!n_edits)
        return LSV_FAIL_NULL(error, "n_edits");
    if (capacity > 0 && (!tokens || !ops || !values))
        return LSV_FAIL_NULL(error, "an array for the edits");
    const lsv_step step = lsv_chain_step(chain);
    lsv_plan plan;
    lsv_plan_make(&plan, &chain->sequence.stages, &step);
    edit_list list = {tokens, ops, values, capacity, 0};
    send_edits(&plan.edits, &step, (lsv_editor){list_edit, &list});
    *n_edits = list.count;
    if (list.count > capacity)
        return LSV_FAIL(error, LSV_ERROR_BUFFER,
                        "this step has %zu edits, but there is room for %zu", list.count, capacity);
    return LSV_OK;
}

/* ---- The need ---- */

typedef struct edit_count {
    int64_t lowered; /* at least the number of distinct tokens */
    lsv_token last;
    bool raises;
} edit_count;

static void count_edit(void *target, lsv_token token, lsv_edit_op op, float value) {
    edit_count *count = target;
    count->raises |= (op == LSV_EDIT_ADD && value > 0.0f) || (op == LSV_EDIT_SCALE && value < 1.0f);
    count->lowered += token != count->last;
    count->last = token;
}

/* How many of the greatest logits are sure to be enough, or 0 if no number is. This follows the
 * sieve: edits, at most one division, and then a stage that keeps a fixed count. Each lowered token
 * may give way to one more, and the last on the list ties with the bound on those left out. */
static int64_t greatest_needed(const lsv_plan *plan, const lsv_step *step, bool edits_applied) {
    edit_count count = {0, -1, false};
    const lsv_editor counter = {count_edit, &count};
    if (!edits_applied)
        send_edits(&plan->edits, step, counter);
    bool divided = false;
    for (size_t i = 0; i < plan->others.count; i++) {
        const lsv_stage *stage = plan->others.items[i];
        const lsv_stage_kind *kind = stage->kind;
        if (kind->edit && !divided) {
            kind->edit(stage, step, counter);
        } else if (lsv_plain_divisor(stage, 0.0f) > 0.0f && !divided) {
            divided = true;
        } else {
            if (count.raises || !kind->reach || kind->needs)
                return 0;
            const lsv_reach reach = kind->reach(stage, step, &(lsv_summary){0});
            if (reach.floor < INFINITY)
                return 0;
            const bool is_argmax = reach.count == 1 && !reach.with_ties && !divided;
            return is_argmax && count.lowered == 0 ? 1 : reach.count + count.lowered + 1;
        }
    }
    return 0;
}

lsv_status lsv_chain_needs(lsv_chain *chain, bool edits_applied, lsv_need *need, int32_t *length) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!need || !length)
        return LSV_FAIL_NULL(&chain->work.error, need ? "length" : "need");
    lsv_guidance guidance;
    LSV_TRY(lsv_chain_guidance(chain, &guidance));
    const lsv_step step = lsv_chain_step(chain);
    lsv_plan plan;
    lsv_plan_make(&plan, &chain->sequence.stages, &step);

    int64_t greatest = 0;
    if (guidance.forced >= 0)
        greatest = 1;
    else if (!guidance.mask && plan.masks.count == 0)
        greatest = greatest_needed(&plan, &step, edits_applied);
    const bool needs_row = greatest == 0 || (greatest > 1 && greatest >= chain->work.n_vocab);
    *need = needs_row ? LSV_NEED_ROW : greatest == 1 ? LSV_NEED_ARGMAX : LSV_NEED_SHORTLIST;
    *length = needs_row ? chain->work.n_vocab : (int32_t)greatest;
    return LSV_OK;
}
