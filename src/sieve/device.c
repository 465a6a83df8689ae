#include "sieve/device.h"

/* ---- The edits ---- */

typedef struct edit_list {
    lsv_edit_arrays arrays;
    size_t count;
} edit_list;

static void list_edit(void *target, lsv_token token, lsv_edit_op op, float value) {
    edit_list *list = target;
    if (list->count < list->arrays.capacity) {
        list->arrays.tokens[list->count] = token;
        list->arrays.ops[list->count] = (int32_t)op;
        list->arrays.values[list->count] = value;
    }
    list->count++;
}

static void send_edits(const lsv_stage_run *stages, const lsv_step *step, lsv_editor editor) {
    for (size_t i = 0; i < stages->count; i++)
        stages->items[i]->kind->edit(stages->items[i], step, editor);
}

size_t lsv_device_edits(const lsv_plan *plan, const lsv_step *step, lsv_edit_arrays arrays) {
    edit_list list = {arrays, 0};
    send_edits(&plan->edits, step, (lsv_editor){list_edit, &list});
    return list.count;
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

/* This follows the sieve: edits, at most one division, and then a stage that keeps a fixed count.
 * Each lowered token may give way to one more, and the last on the list ties with the bound on
 * those left out. */
int64_t lsv_device_greatest_needed(const lsv_plan *plan, const lsv_step *step, bool edits_applied) {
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
