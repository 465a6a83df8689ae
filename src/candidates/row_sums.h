/* Sums over a row, exact and rough. */
#ifndef LSV_CANDIDATES_ROW_SUMS_H
#define LSV_CANDIDATES_ROW_SUMS_H

#include "candidates/row.h"

/* The kernels' exact sums over the whole row. */
lsv_weight_sums lsv_row_weigh(const lsv_row *row, bool want_moment);
int32_t lsv_row_spread(const lsv_row *row, lsv_lanes *lanes); /* returns how many are present */

/* The exact mass of the tokens with z >= floor. */
uint64_t lsv_row_mass_above(const lsv_row *row, float floor);

int32_t lsv_row_count_present(const lsv_row *row);

/* How many tokens from `first` on have exactly that logit. */
int32_t lsv_row_count_ties(const lsv_row *row, float logit, lsv_token first);

/* Rough sums over the tokens in the band, of the blocks whose maxima are in `of_maxima`. */
lsv_rough_sums lsv_row_estimate(const lsv_row *row, lsv_band band, lsv_band of_maxima);

/* Rough sums over the blocks' maxima that are in the band. */
lsv_rough_sums lsv_row_estimate_maxima(const lsv_row *row, lsv_band band);

#endif
