#include "candidates/estimate.h"

#include "candidates/row_sums.h"

static const lsv_band every_logit = {LSV_LOWEST, FLT_MAX};

/* What a rough sum says of the exact one, in units of mass. The exact sum rounds each term by up to
 * half a unit, and the rough one is off by under a thousandth of a unit for each token that it
 * leaves out, so a unit for each token covers both. */
LSV_HOT static lsv_interval in_units(const lsv_row *row, double least, double most) {
    const double slack = (double)row->n_blocks * LSV_BLOCK;
    const double low = least * (1.0 - LSV_ESTIMATE_ERROR) * LSV_UNIT_MASS - slack;
    return (lsv_interval){low > 0.0 ? low : 0.0,
                          most * (1.0 + LSV_ESTIMATE_ERROR) * LSV_UNIT_MASS + slack};
}

static void narrow_sum(uint64_t *low, uint64_t *high, lsv_interval found) {
    if (found.low > (double)*low)
        *low = (uint64_t)found.low;
    if (found.high < (double)*high)
        *high = (uint64_t)found.high;
}

/* A token's term of the moment, d exp(-d), is under 1 too. */
LSV_HOT static lsv_estimate estimate_by_count(const lsv_row *row, unsigned known, int32_t count) {
    const uint64_t unit = (uint64_t)LSV_UNIT_MASS;
    const uint64_t most = (uint64_t)lsv_smaller(count, row->source.n) * unit;
    return (lsv_estimate){.low = {known | LSV_KNOW_MAX, row->max, {unit, 0}, 0.0},
                          .high = {known | LSV_KNOW_MAX, row->max, {most, most}, 0.0},
                          .row = row,
                          .weighed_from = INFINITY,
                          .asked = {INFINITY, INFINITY}};
}

lsv_estimate lsv_estimate_weights(const lsv_row *row) {
    return estimate_by_count(row, LSV_KNOW_ENTROPY, row->source.n);
}

LSV_HOT lsv_estimate lsv_estimate_greatest(const lsv_row *row, int32_t count) {
    lsv_estimate estimate = estimate_by_count(row, LSV_KNOW_MASS, count);
    estimate.is_tightest = true;
    return estimate;
}

bool lsv_estimate_sigma(const lsv_row *row, const lsv_rough_spread *spread, lsv_estimate *out) {
    *out = estimate_by_count(row, LSV_KNOW_SIGMA, row->source.n);
    out->tier = LSV_TIER_SCAN;
    out->is_tightest = true;
    return lsv_rough_spread_bracket(spread, row->max, &out->low.sigma, &out->high.sigma);
}

/* A block that is not weighed holds from 1 to 64 times its maximum's weight. The same goes for the
 * moment, because d exp(-d) falls from d = 1 on. A lowered row's maxima are only upper bounds. */
bool lsv_estimate_tighten(lsv_estimate *estimate) {
    static const float depths[] = {
        [LSV_TIER_PEAK] = 5, [LSV_TIER_HEAD] = 9, [LSV_TIER_BODY] = 11, [LSV_TIER_TAIL] = 13};
    if (estimate->is_tightest)
        return false;
    const lsv_row *row = estimate->row;
    float floor = LSV_LOWEST;
    if (++estimate->tier < LSV_TIER_ALL)
        floor = lsv_round_up((double)row->max - depths[estimate->tier]);
    if (floor == LSV_LOWEST ||
        lsv_row_count_blocks(row, floor) > row->n_blocks - row->n_blocks / 4) {
        floor = LSV_LOWEST;
        estimate->tier = LSV_TIER_ALL;
        estimate->is_tightest = true;
    }

    const float from = estimate->weighed_from;
    const lsv_band unweighed = {floor, from < INFINITY ? lsv_below(from) : FLT_MAX};
    const lsv_rough_sums more = lsv_row_estimate(row, every_logit, unweighed);
    const double mass = estimate->weighed.mass += more.mass;
    const double moment = estimate->weighed.moment += more.moment;
    estimate->weighed_from = floor;

    lsv_rough_sums rest = {0.0, 0.0};
    if (floor > LSV_LOWEST)
        rest = lsv_row_estimate_maxima(row, (lsv_band){LSV_LOWEST, lsv_below(floor)});
    const double fewest = row->lowering.counts ? 0.0 : 1.0;
    narrow_sum(&estimate->low.sums.mass, &estimate->high.sums.mass,
               in_units(row, mass + fewest * rest.mass, mass + LSV_BLOCK * rest.mass));
    narrow_sum(&estimate->low.sums.moment, &estimate->high.sums.moment,
               in_units(row, moment + fewest * rest.moment, moment + LSV_BLOCK * rest.moment));
    return true;
}

LSV_HOT lsv_interval lsv_estimate_band(lsv_estimate *estimate, lsv_band band) {
    if (band.low == estimate->asked.low && band.high == estimate->asked.high)
        return estimate->answer;
    const double mass = lsv_row_estimate(estimate->row, band, every_logit).mass;
    estimate->asked = band;
    estimate->answer = in_units(estimate->row, mass, mass);
    narrow_sum(&estimate->low.sums.mass, &estimate->high.sums.mass,
               (lsv_interval){estimate->answer.low, INFINITY});
    return estimate->answer;
}

uint64_t lsv_estimate_ties(const lsv_estimate *estimate, float logit, lsv_token first) {
    const uint64_t each = lsv_mass_of(lsv_weight(logit - estimate->row->max));
    return each * (uint64_t)lsv_row_count_ties(estimate->row, logit, first);
}

/* Every operation in these two is monotone, rounding included. */
lsv_interval lsv_estimate_mean_offset(const lsv_estimate *estimate) {
    const lsv_weight_sums low = estimate->low.sums;
    const lsv_weight_sums high = estimate->high.sums;
    return (lsv_interval){lsv_mean_offset(&(lsv_summary){.sums = {low.mass, high.moment}}),
                          lsv_mean_offset(&(lsv_summary){.sums = {high.mass, low.moment}})};
}

lsv_interval lsv_estimate_entropy(const lsv_estimate *estimate) {
    const lsv_interval mean = lsv_estimate_mean_offset(estimate);
    return (lsv_interval){lsv_log_total(&estimate->low) - mean.high,
                          lsv_log_total(&estimate->high) - mean.low};
}
