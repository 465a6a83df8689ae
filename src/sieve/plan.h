/* The stages that act at one step, sorted by how they can be run. */
#ifndef LSV_SIEVE_PLAN_H
#define LSV_SIEVE_PLAN_H

#include "stages/stage_list.h"

typedef struct lsv_stage_run {
    size_t count;
    const lsv_stage *items[LSV_MAX_STAGES];
} lsv_stage_run;

typedef struct lsv_plan {
    lsv_stage_run masks;  /* allow-lists that can mask the row as it is read */
    lsv_stage_run edits;  /* sparse stages that can go before all the others, or to a device */
    lsv_stage_run others; /* in order */
} lsv_plan;

void lsv_plan_make(lsv_plan *plan, const lsv_stage_list *stages, const lsv_step *step);

/* Moves the sparse stages at the front of the others, which may yield, to the end of the edits. */
void lsv_plan_join_edits(lsv_plan *plan);

/* Sends the edits of the plan's edit stages from `first` on, as if none of them yielded. */
void lsv_plan_send_edits(const lsv_plan *plan, size_t first, const lsv_step *step,
                         lsv_editor editor);

/* The tokens that a mask and the plan's masks all allow, or null for every token. */
static inline const uint32_t *lsv_plan_mask(const lsv_plan *plan, const uint32_t *mask,
                                            lsv_workspace *work) {
    for (size_t i = 0; i < plan->masks.count; i++)
        mask = lsv_mask_intersect(work->mask, mask, plan->masks.items[i]->singles, work->n_vocab);
    return mask;
}

#endif
