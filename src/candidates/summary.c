#include "candidates/summary.h"

#include "candidates/row_sums.h"

lsv_summary lsv_row_summary(const lsv_row *row, unsigned needs) {
    lsv_summary summary = {needs | LSV_KNOW_MAX, row->max, {0, 0}, 0.0};
    if (needs & LSV_KNOW_ENTROPY)
        summary.sums = lsv_row_weigh(row, needs & LSV_KNOW_MOMENT);
    if (needs & LSV_KNOW_SIGMA) {
        lsv_lanes lanes = {{0}, {0}};
        const int32_t count = lsv_row_spread(row, &lanes);
        summary.sigma = lsv_sigma_of(&lanes, count);
    }
    return summary;
}

double lsv_total_weight(const lsv_summary *summary) {
    return (double)summary->sums.mass / LSV_UNIT_MASS;
}

double lsv_log_total(const lsv_summary *summary) {
    return lsv_log(lsv_total_weight(summary));
}

float lsv_probability_per_weight(const lsv_summary *summary) {
    return (float)(1.0 / lsv_total_weight(summary));
}

double lsv_mean_offset(const lsv_summary *summary) {
    return -(double)summary->sums.moment / (double)summary->sums.mass;
}

double lsv_entropy(const lsv_summary *summary) {
    return lsv_log_total(summary) - lsv_mean_offset(summary);
}

/* The lanes are folded from first to last. They hold z - max, and since the maximum is one of the
 * tokens, the variance is at least 1 / count of the squared mean: the subtraction keeps its
 * accuracy. sqrt is exactly rounded on every platform. */
double lsv_sigma_of(const lsv_lanes *lanes, int32_t count) {
    double sum = 0.0;
    double squares = 0.0;
    for (int lane = 0; lane < LSV_LANES; lane++) {
        sum += lanes->sum[lane];
        squares += lanes->squares[lane];
    }
    const double mean = sum / count;
    const double variance = squares / count - mean * mean;
    return variance > 0.0 ? sqrt(variance) : 0.0;
}

LSV_HOT float lsv_floor_at(const lsv_summary *summary, double offset) {
    /* Tested apart, because a huge maximum would absorb a small offset. */
    return offset > 0.0 ? INFINITY : lsv_round_up(summary->max + offset);
}

/* Rounding to float at each step lets a probability that was written as p count as equal to p:
 * each of ten equal tokens passes 0.1f. */
float lsv_floor_of_probability(const lsv_summary *summary, double p) {
    const float weight = (float)(p * lsv_total_weight(summary));
    return lsv_floor_at(summary, (float)lsv_log(weight));
}
