/* What an engine that keeps its logits on a device can do there, and what it must bring back. */
#ifndef LSV_SIEVE_DEVICE_H
#define LSV_SIEVE_DEVICE_H

#include "sieve/outlook.h"

#include <logitsieve/device.h>

/* One step, as both its plan and its record see it. */
typedef struct lsv_device_step {
    const lsv_step *step;
    lsv_plan *plan;       /* with its edits joined */
    const uint32_t *mask; /* null, or work->mask */
    lsv_token forced;
    lsv_sieve_outlook outlook;
    uint64_t ticket; /* of all that the device is told, once every edit has been added */
} lsv_device_step;

/* `allowed` is the constraints' mask, or null. `forced` is their one token, or -1. */
lsv_device_step lsv_device_step_of(const lsv_step *step, lsv_plan *plan, const uint32_t *allowed,
                                   lsv_token forced);

void lsv_ticket_add_edit(uint64_t *ticket, lsv_token token, lsv_edit_op op, float value);

/* A batch may follow even a plan that could not hold the edits. Its record is then of other logits
 * than the step's, so it has a ticket of its own. */
static inline uint64_t lsv_ticket_of_unfit_edits(uint64_t ticket) {
    return ~ticket;
}

/* Fills in a checked plan. n_raw and n_final are the alternatives wanted, or -1 for no
 * log-probabilities. */
lsv_status lsv_device_recommend(lsv_device_step *at, int32_t n_raw, int32_t n_final,
                                lsv_device_plan *out);

/* How many of the greatest logits are sure to be enough, or 0 if no number is. */
int64_t lsv_device_greatest_needed(lsv_plan *plan, const lsv_step *step, bool edits_applied);

/* ---- The edits ---- */

/* A caller's arrays. Edits past the capacity are only counted. */
typedef struct lsv_edit_arrays {
    lsv_token *tokens;
    int32_t *ops;
    float *values;
    size_t capacity;
} lsv_edit_arrays;

/* Writes the plan's edits one by one, and returns how many there are. */
size_t lsv_device_edits(const lsv_plan *plan, const lsv_step *step, lsv_edit_arrays arrays);

/* Writes them with one entry for each token that the mask allows, and sets n_edits. Returns false
 * if some token's do not fit an entry. */
bool lsv_device_merge_edits(lsv_device_step *at, lsv_device_plan *out);

#endif
