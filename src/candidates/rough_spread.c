#include "candidates/rough_spread.h"

/* A row that holds -infinity, or whose squares overflow, has no usable sums. */
lsv_rough_spread lsv_rough_spread_of(lsv_scan scan, const lsv_logits *source) {
    const int32_t n = lsv_count_allowed(source->mask, source->n);
    return (lsv_rough_spread){
        scan.squares < INFINITY, n, n, scan.allowed, scan.squares, scan.squares};
}

/* Rounding each quotient moves sigma by at most 2^-24 of the root mean square, and so the variance
 * by an eighth of LSV_ROUGH_ERROR. An extreme divisor could saturate, and so gives no bounds. */
void lsv_rough_spread_divide(lsv_rough_spread *spread, float divisor) {
    const double squared = (double)divisor * divisor;
    spread->is_known &= squared > 0x1p-20 && squared < 0x1p20;
    spread->sum /= divisor;
    spread->squares /= squared;
    spread->all_squares /= squared;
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
 * a division, and all that is of second order. The other two terms are for the rounding of the
 * exact sums, which are taken about the maximum, and for squares that underflow. */
bool lsv_rough_spread_bracket(const lsv_rough_spread *spread, float max, double *low,
                              double *high) {
    if (!spread->is_known)
        return false;
    const double n = spread->count;
    const double mean = spread->sum / n;
    const double variance = spread->squares / n - mean * mean;
    const double scale = spread->all_squares / n * (spread->first_count / n);
    const double error =
        4.0 * LSV_ROUGH_ERROR * scale + 0x1p-32 * ((double)max * max + scale) + 0x1p-80;
    *low = variance > error ? sqrt(variance - error) : 0.0;
    *high = sqrt(fabs(variance) + error);
    return true;
}
