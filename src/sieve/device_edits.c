/* The two forms in which a device gets a step's edits. */
#include "sieve/device.h"

/* ---- One by one ---- */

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

size_t lsv_device_edits(const lsv_plan *plan, const lsv_step *step, lsv_edit_arrays arrays) {
    edit_list list = {arrays, 0};
    lsv_plan_send_edits(plan, 0, step, (lsv_editor){list_edit, &list});
    return list.count;
}

/* ---- One for each token ---- */

typedef struct edit_merger {
    lsv_device_step *at;
    lsv_device_plan *out;
    bool all_fit;
} edit_merger;

/* Each edit takes the first place after those in use, so the roundings stay the stages' own. An
 * edit that adds 0 or scales by 1 changes nothing, and leaves its place free. */
static bool merge_into(lsv_token_edit *entry, lsv_edit_op op, float value) {
    if (op == LSV_EDIT_BAN || entry->before < LSV_LOWEST) {
        *entry = (lsv_token_edit){entry->token, -INFINITY, 1.0f, 0.0f, 0.0f};
        return true;
    }
    const bool is_scaled = entry->scale != 1.0f;
    if (op == LSV_EDIT_SCALE ? is_scaled || entry->after != 0.0f : entry->last != 0.0f)
        return false;
    if (op == LSV_EDIT_SCALE)
        entry->scale = value;
    else if (entry->after != 0.0f)
        entry->last = value;
    else if (is_scaled || entry->before != 0.0f)
        entry->after = value;
    else
        entry->before = value;
    return true;
}

/* work->listed has the tokens that have an entry, and work->ids says which. */
static void merge_edit(void *target, lsv_token token, lsv_edit_op op, float value) {
    edit_merger *merger = target;
    lsv_device_plan *out = merger->out;
    lsv_workspace *work = merger->at->step->work;
    lsv_ticket_add_edit(&merger->at->ticket, token, op, value);
    if (merger->at->mask && !lsv_mask_has(merger->at->mask, token))
        return;
    if (!lsv_mask_has(work->listed, token)) {
        lsv_mask_add(work->listed, token);
        if (out->n_edits < out->edits_capacity)
            out->edits[out->n_edits] = (lsv_token_edit){token, 0.0f, 1.0f, 0.0f, 0.0f};
        work->ids[token] = (int32_t)out->n_edits++;
    }
    if ((size_t)work->ids[token] < out->edits_capacity)
        merger->all_fit &= merge_into(&out->edits[work->ids[token]], op, value);
}

bool lsv_device_merge_edits(lsv_device_step *at, lsv_device_plan *out) {
    lsv_workspace *work = at->step->work;
    edit_merger merger = {at, out, true};
    memset(work->listed, 0, LSV_MASK_WORDS(work->n_vocab) * sizeof *work->listed);
    out->n_edits = 0;
    lsv_plan_send_edits(at->plan, 0, at->step, (lsv_editor){merge_edit, &merger});
    return merger.all_fit;
}
