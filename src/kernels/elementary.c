#include "kernels/elementary.h"

#include "kernels/hot.h"

/* ln x = e ln 2 + 2 atanh(s), where x = 2^e m with m within sqrt(2) of 1, and s = (m-1) / (m+1).
 *
 * Why it is monotone: m - 1 is exact and moves faster than m + 1 can round, so s never decreases;
 * the series has only positive terms, and rounding keeps order. e is added in base 2, where it is
 * exact, so that both sides of a step in e meet at the same half. */
LSV_HOT double lsv_log(double x) {
    if (x < DBL_MIN)
        return -INFINITY;
    const uint64_t sqrt_half = UINT64_C(0x3fe6a09e667f3bcd);
    const uint64_t one = UINT64_C(0x3ff0000000000000);
    const uint64_t fraction = (UINT64_C(1) << 52) - 1;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits += one - sqrt_half; /* carries into the exponent from sqrt(2) up */
    const int e = (int)(bits >> 52) - 1023;
    bits = (bits & fraction) + sqrt_half;
    double m;
    memcpy(&m, &bits, sizeof m);

    const double s = (m - 1.0) / (m + 1.0);
    const double s2 = s * s;
    const double s4 = s2 * s2;
    const double s8 = s4 * s4;
    const double low = (2.0 / 3 + 2.0 / 5 * s2) + (2.0 / 7 + 2.0 / 9 * s2) * s4;
    const double high = (2.0 / 11 + 2.0 / 13 * s2) + (2.0 / 15 + 2.0 / 17 * s2) * s4;
    const double series = low + (high + 2.0 / 19 * s8) * s8;
    return (e + s * (2.0 + s2 * series) * (1.0 / LSV_LN2)) * LSV_LN2;
}

double lsv_exp(double x) {
    if (x < -708.0)
        return 0.0;
    if (x > 709.0)
        return INFINITY;
    const double k = (x * (1.0 / LSV_LN2) + 0x1.8p52) - 0x1.8p52;
    const double r = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
    double taylor = 1.0;
    for (int term = 13; term > 0; term--)
        taylor = 1.0 + taylor * (r / term);
    const uint64_t bits = (uint64_t)((int)k + 1023) << 52;
    double power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    return taylor * power_of_two;
}

double lsv_pow(double base, double exponent) {
    return exponent == 0.0 ? 1.0 : lsv_exp(exponent * lsv_log(base));
}
