#include "sieve/rough_spread.h"

/* A row that holds -infinity, or whose squares overflow, has no usable sums. */
lsv_rough_spread lsv_rough_spread_of(lsv_scan scan, int32_t n) {
    return (lsv_rough_spread){scan.squares < INFINITY, n, n, scan.sum, scan.squares, scan.squares};
}

void lsv_rough_spread_replace(lsv_rough_spread *spread, float before, float after) {
    if (before < LSV_LOWEST)
        return;
    const double old = before;
    const double fresh = after < LSV_LOWEST ? 0.0 : after;
    spread->count -= after < LSV_LOWEST;
    spread->sum += fresh - old;
    spread->squares += fresh * fresh - old * old;
    spread->all_squares += fresh * fresh;
}

/* With e = LSV_ROUGH_ERROR and Q the sum of squares, Q is off by at most e Q. By Cauchy-Schwarz the
 * sum is off by at most e sqrt(n Q), which moves the squared mean by 2 e Q / n. The fourth e covers
 * all that is of second order. The other two terms are for the rounding of the exact sums, which
 * are taken about the maximum, and for squares that underflow. */
bool lsv_rough_spread_bracket(const lsv_rough_spread *spread, float max, double *low,
                              double *high) {
    if (!spread->is_known)
        return false;
    const double n = spread->count;
    const double mean = spread->sum / n;
    const double variance = spread->squares / n - mean * mean;
    const double scale = spread->all_squares / n * (spread->first_count / n);
    const double error =
        4.0 * LSV_ROUGH_ERROR * scale + 0x1p-32 * ((double)max * max + scale) + 0x1p-100;
    *low = variance > error ? sqrt(variance - error) : 0.0;
    *high = sqrt(fabs(variance) + error);
    return true;
}
