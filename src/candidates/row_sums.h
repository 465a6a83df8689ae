/* Sums over a row, exact and rough. */
#ifndef LSV_CANDIDATES_ROW_SUMS_H
#define LSV_CANDIDATES_ROW_SUMS_H

#include "candidates/row.h"
#include "kernels/elementary.h"

/* The kernels' exact sums over the whole row. */
lsv_weight_sums lsv_row_weigh(const lsv_row *row, bool want_moment);
int32_t lsv_row_spread(const lsv_row *row, lsv_lanes *lanes); /* returns how many are present */

/* The exact mass of the tokens with z >= floor. */
uint64_t lsv_row_mass_above(const lsv_row *row, float floor);

int32_t lsv_row_count_present(const lsv_row *row);

/* How many tokens from `first` on have exactly that logit. */
int32_t lsv_row_count_ties(const lsv_row *row, float logit, lsv_token first);

/* A band of the row, cut to what the `estimate` kernel takes. */
static inline lsv_weighing lsv_weighing_of(const lsv_row *row, lsv_band band, float divisor,
                                           bool is_fine) {
    const float weightless = lsv_round_up((double)row->max - (LSV_ROUGH_DEPTH + 1.0));
    band.low = band.low > weightless ? band.low : weightless;
    band.high = band.high < row->max ? band.high : row->max;
    return (lsv_weighing){band, row->max, divisor, is_fine};
}

/* Rough sums over the tokens in the band, of the blocks whose maxima are in `of_maxima`. */
lsv_rough_sums lsv_row_estimate(const lsv_row *row, lsv_band band, lsv_band of_maxima,
                                bool is_fine);

/* Crude sums over the blocks' maxima that are in the band. */
lsv_rough_sums lsv_row_estimate_maxima(const lsv_row *row, lsv_band band);

#endif
