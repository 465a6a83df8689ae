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

#endif
