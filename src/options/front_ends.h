/* The orders of stages as KoboldCpp, text-generation-webui and their front ends give them. */
#ifndef LSV_OPTIONS_FRONT_ENDS_H
#define LSV_OPTIONS_FRONT_ENDS_H

#include "options/store.h"

/* Checks a value of sampler_order. */
bool lsv_is_numbered_order(const lsv_item *numbers);

/* Turns a value of sampler_priority into stages, each once. */
lsv_status lsv_order_from_priority(lsv_items names, lsv_order *order, lsv_error *error);

typedef struct lsv_stage_order {
    lsv_sampler samplers[LSV_MAX_ORDER];
    size_t n;
} lsv_stage_order;

/* From whichever option gives it. */
lsv_stage_order lsv_order_in_force(const lsv_options *options);

#endif
