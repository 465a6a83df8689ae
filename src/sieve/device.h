/* What an engine that keeps its logits on a device can do there, and what it must bring back. */
#ifndef LSV_SIEVE_DEVICE_H
#define LSV_SIEVE_DEVICE_H

#include "sieve/plan.h"

/* A caller's arrays. Edits past the capacity are only counted. */
typedef struct lsv_edit_arrays {
    lsv_token *tokens;
    int32_t *ops;
    float *values;
    size_t capacity;
} lsv_edit_arrays;

/* Writes the plan's edits, and returns how many there are. */
size_t lsv_device_edits(const lsv_plan *plan, const lsv_step *step, lsv_edit_arrays arrays);

/* How many of the greatest logits are sure to be enough, or 0 if no number is. */
int64_t lsv_device_greatest_needed(const lsv_plan *plan, const lsv_step *step, bool edits_applied);

#endif
