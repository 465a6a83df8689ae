#include "candidates/estimate.h"

#include "candidates/row_sums.h"
#include "candidates/stand_ins.h"

static const lsv_band every_logit = {LSV_LOWEST, FLT_MAX};

/* Adds what a rough sum says of one that is from `least` to `most` times its true value. */
static inline void add_rough(lsv_interval *sum, double rough, bool is_fine, double least,
                             double most) {
    const double error = is_fine ? LSV_FINE_ERROR : LSV_CRUDE_ERROR;
    sum->low += rough * least * (1.0 - error);
    sum->high += rough * most * (1.0 + error);
}

/* An exact sum rounds each term by up to half a unit of mass, and a rough one is off by under a
 * hundredth of a unit for each token that it leaves out, so a unit for each token covers both. */
static inline lsv_interval in_units(const lsv_row *row, lsv_interval sum) {
    const double slack = (double)row->n_blocks * LSV_BLOCK;
    const double low = sum.low * LSV_UNIT_MASS - slack;
    return (lsv_interval){low > 0.0 ? low : 0.0, sum.high * LSV_UNIT_MASS + slack};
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
                          .fine_from = INFINITY,
                          .weighed_from = INFINITY,
                          .asked = {INFINITY, INFINITY}};
}

lsv_estimate lsv_estimate_weights(const lsv_row *row) {
    return estimate_by_count(row, LSV_KNOW_ENTROPY, row->source.n);
}

LSV_HOT lsv_estimate lsv_estimate_greatest(const lsv_row *row, int32_t count,
                                           const float listed[LSV_BLOCK]) {
    lsv_estimate estimate = estimate_by_count(row, LSV_KNOW_MASS, count);
    estimate.is_tightest = true;
    estimate.listed = listed;
    lsv_estimate_band(&estimate, every_logit);
    return estimate;
}

bool lsv_estimate_sigma(const lsv_row *row, const lsv_rough_spread *spread, lsv_estimate *out) {
    *out = estimate_by_count(row, LSV_KNOW_SIGMA, row->source.n);
    out->tier = LSV_TIER_SCAN;
    out->is_tightest = true;
    return lsv_rough_spread_bracket(spread, row->max, &out->low.sigma, &out->high.sigma);
}

/* Weighs the blocks from the floor up that have not been weighed yet. */
static void weigh_down_to(lsv_estimate *estimate, float floor, bool is_fine) {
    const float from = estimate->weighed_from;
    const lsv_band maxima = {floor, from < INFINITY ? lsv_below(from) : FLT_MAX};
    const lsv_rough_sums more = lsv_row_estimate(estimate->row, every_logit, maxima, is_fine);
    add_rough(&estimate->mass, more.mass, is_fine, 1.0, 1.0);
    add_rough(&estimate->moment, more.moment, is_fine, 1.0, 1.0);
    estimate->weighed_from = floor;
    if (is_fine) {
        estimate->fine_from = floor;
        estimate->asked.low = INFINITY; /* so that the last band is weighed again */
    }
}

static void weigh_next_tier(lsv_estimate *estimate) {
    static const float depths[] = {[LSV_TIER_PEAK] = 6, [LSV_TIER_HEAD] = 9, [LSV_TIER_BODY] = 12};
    const lsv_row *row = estimate->row;
    if (++estimate->tier == LSV_TIER_FINE) {
        estimate->mass = estimate->moment = (lsv_interval){0.0, 0.0};
        estimate->weighed_from = INFINITY;
        estimate->is_tightest = true;
        weigh_down_to(estimate, LSV_LOWEST, true);
        return;
    }
    float floor = LSV_LOWEST;
    if (estimate->tier < LSV_TIER_CRUDE)
        floor = lsv_round_up((double)row->max - depths[estimate->tier]);
    const int32_t n_blocks = floor > LSV_LOWEST ? lsv_row_count_blocks(row, floor) : row->n_blocks;
    const bool is_fine = estimate->tier == LSV_TIER_PEAK && n_blocks <= 16 + row->n_blocks / 8;
    if (floor == LSV_LOWEST || (!is_fine && n_blocks > row->n_blocks - row->n_blocks / 4)) {
        floor = LSV_LOWEST;
        estimate->tier = LSV_TIER_CRUDE;
    }
    weigh_down_to(estimate, floor, is_fine);
}

/* A block that is not weighed holds from 1 to 64 times its maximum's weight. The same goes for the
 * moment, because d exp(-d) falls from d = 1 on. Loose maxima are only upper bounds. */
bool lsv_estimate_tighten(lsv_estimate *estimate) {
    if (estimate->is_tightest)
        return false;
    weigh_next_tier(estimate);
    const lsv_row *row = estimate->row;
    lsv_interval mass = estimate->mass;
    lsv_interval moment = estimate->moment;
    if (estimate->weighed_from > LSV_LOWEST) {
        const lsv_band others = {LSV_LOWEST, lsv_below(estimate->weighed_from)};
        const lsv_rough_sums maxima = lsv_row_estimate_maxima(row, others);
        const double least = row->is_loose ? 0.0 : 1.0;
        add_rough(&mass, maxima.mass, false, least, LSV_BLOCK);
        add_rough(&moment, maxima.moment, false, least, LSV_BLOCK);
    }
    narrow_sum(&estimate->low.sums.mass, &estimate->high.sums.mass, in_units(row, mass));
    narrow_sum(&estimate->low.sums.moment, &estimate->high.sums.moment, in_units(row, moment));
    return true;
}

LSV_APART static lsv_interval weigh_band(const lsv_estimate *estimate, lsv_band band) {
    const lsv_row *row = estimate->row;
    const float fine_from = estimate->fine_from;
    lsv_interval mass = {0.0, 0.0};
    if (fine_from < INFINITY) {
        const lsv_band fine = {fine_from, FLT_MAX};
        add_rough(&mass, lsv_row_estimate(row, band, fine, true).mass, true, 1.0, 1.0);
    }
    if (band.low < fine_from) {
        const lsv_band others = {LSV_LOWEST, fine_from < INFINITY ? lsv_below(fine_from) : FLT_MAX};
        add_rough(&mass, lsv_row_estimate(row, band, others, false).mass, false, 1.0, 1.0);
    }
    return mass;
}

LSV_APART static lsv_interval weigh_listed(const lsv_listed_mass *mass, lsv_band band,
                                           lsv_token first) {
    return lsv_listed_between(mass, lsv_listed_place(mass, band.high, first),
                              lsv_listed_place(mass, band.low, INT32_MAX));
}

LSV_HOT lsv_interval lsv_estimate_band(lsv_estimate *estimate, lsv_band band) {
    if (estimate->shortlist)
        return weigh_listed(estimate->shortlist, band, 0);
    if (band.low == estimate->asked.low && band.high == estimate->asked.high)
        return estimate->answer;
    const lsv_row *row = estimate->row;
    lsv_interval mass = {0.0, 0.0};
    if (estimate->listed) {
        const lsv_weighing job = lsv_weighing_of(row, band, 1.0f, true);
        add_rough(&mass, row->kernels->estimate(&estimate->listed, 1, &job).mass, true, 1.0, 1.0);
    } else {
        mass = weigh_band(estimate, band);
    }
    estimate->asked = band;
    estimate->answer = in_units(row, mass);
    narrow_sum(&estimate->low.sums.mass, &estimate->high.sums.mass,
               (lsv_interval){estimate->answer.low, INFINITY});
    return estimate->answer;
}

uint64_t lsv_estimate_ties(const lsv_estimate *estimate, float logit, lsv_token first) {
    if (estimate->shortlist)
        return (uint64_t)weigh_listed(estimate->shortlist, (lsv_band){logit, logit}, first).low;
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
