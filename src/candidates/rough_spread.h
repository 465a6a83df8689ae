/* Bounds on a row's standard deviation, from the rough sums that reading it gives almost free. */
#ifndef LSV_CANDIDATES_ROUGH_SPREAD_H
#define LSV_CANDIDATES_ROUGH_SPREAD_H

#include "candidates/row.h"

typedef struct lsv_rough_spread {
    bool is_known;
    int32_t count;
    int32_t first_count;
    double sum;
    double squares;
    double all_squares; /* of every value ever summed: the errors are relative to this */
} lsv_rough_spread;

lsv_rough_spread lsv_rough_spread_of(lsv_scan scan, const lsv_logits *source);

/* These follow an edit, and a division. */
void lsv_rough_spread_replace(lsv_rough_spread *spread, float before, float after);
void lsv_rough_spread_divide(lsv_rough_spread *spread, float divisor);

/* Returns whether it has bounds on what lsv_sigma_of would give. */
bool lsv_rough_spread_bracket(const lsv_rough_spread *spread, float max, double *low, double *high);

#endif
