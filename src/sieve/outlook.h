/* What the stages after the edits would ask of a shortlist, as far as that shows without logits. */
#ifndef LSV_SIEVE_OUTLOOK_H
#define LSV_SIEVE_OUTLOOK_H

#include "sieve/plan.h"

typedef struct lsv_sieve_outlook {
    const lsv_stage *summed; /* the first stage after one temperature, or null for the draw */
    float sum_temperature;
    float draw_temperature; /* all of them together; 0 if a float cannot hold that */
    int32_t n_divisions;

    /* Stand-ins get as far as a count of the greatest, the draw, or a stage that cannot take them.
     */
    lsv_reach count; /* a count of 0 if it is not that */
    bool reaches_draw;
    bool has_cut;    /* on the way there, a stage may well remove them all */
    bool needs_sums; /* and one on the way needs sums */
    bool has_curve;  /* or may reorder or tie any number of the greatest */
} lsv_sieve_outlook;

/* For a plan whose edits have been joined. */
lsv_sieve_outlook lsv_outlook_of(const lsv_plan *plan, const lsv_step *step);

#endif
