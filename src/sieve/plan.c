#include "sieve/plan.h"

/* An edit changes one token, whatever the others are, so masks commute with edits. A stage that
 * yields looks at which tokens are left, so only edits that remove none can move ahead of it. */
LSV_HOT_FIRST void lsv_plan_make(lsv_plan *plan, const lsv_stage_list *stages,
                                 const lsv_step *step) {
    plan->masks.count = plan->edits.count = plan->others.count = 0;
    bool at_front = true;
    for (size_t i = 0; i < stages->count; i++) {
        const lsv_stage *stage = &stages->items[i];
        const lsv_stage_kind *kind = stage->kind;
        if (!lsv_stage_acts(stage, step))
            continue;
        const bool may_remove = plan->others.count == 0;
        lsv_stage_run *run = &plan->others;
        if (kind == &lsv_allow_kind && may_remove)
            run = &plan->masks;
        else if (at_front && kind->edit && !kind->yields && (may_remove || !kind->may_ban))
            run = &plan->edits;
        else if (!kind->yields)
            at_front = false;
        run->items[run->count++] = stage;
    }
}

void lsv_plan_join_edits(lsv_plan *plan) {
    lsv_stage_run *others = &plan->others;
    size_t n = 0;
    while (n < others->count && others->items[n]->kind->edit)
        plan->edits.items[plan->edits.count++] = others->items[n++];
    others->count -= n;
    for (size_t i = 0; i < others->count; i++)
        others->items[i] = others->items[i + n];
}

void lsv_plan_send_edits(const lsv_plan *plan, size_t first, const lsv_step *step,
                         lsv_editor editor) {
    for (size_t i = first; i < plan->edits.count; i++)
        plan->edits.items[i]->kind->edit(plan->edits.items[i], step, editor);
}
