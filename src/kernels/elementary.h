/* The project's own exp and log. libm's differ between platforms, and seeded tokens must not.
 * Every step here is one IEEE addition, multiplication or division, with nothing fused. */
#ifndef LSV_KERNELS_ELEMENTARY_H
#define LSV_KERNELS_ELEMENTARY_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "logitsieve needs IEEE arithmetic: compile it without -ffast-math"
#endif
#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "logitsieve needs floats rounded at each step: on x86, use -msse2 -mfpmath=sse"
#endif

#define LSV_LN2 0.6931471805599453

/* A weight of 1 in the units that sums use. */
#define LSV_UNIT_MASS 0x1p40

/* The weight exp(x) is 0 below this, so it is never subnormal and flush-to-zero cannot matter. */
#define LSV_LEAST_EXPONENT (-87.0f)

/* exp(x) = 2^k exp(r), with k the integer nearest x / ln 2. Adding LSV_EXP_ROUNDER leaves k in a
 * float's low bits. ln 2 is in two parts, of which the first times k is exact. */
#define LSV_EXP_LOG2E 1.44269504f
#define LSV_EXP_ROUNDER 0x1.8p23f
#define LSV_EXP_LN2_HIGH 0.693359375f
#define LSV_EXP_LN2_LOW (-0.00021219444f)
/* The minimax polynomial for exp(r) that is 1 at 0; its relative error is under 1e-7. */
#define LSV_EXP_C1 0.999999702f
#define LSV_EXP_C2 0.499991477f
#define LSV_EXP_C3 0.166676372f
#define LSV_EXP_C4 0.0418980978f
#define LSV_EXP_C5 0.00829028338f

/* Crude weights are Schraudolph's: 512 + 127 + log2(w), shifted left by 9 bits, reads as a float
 * from 1 to 1.0615 times w. This is that constant, less half the error. */
#define LSV_CRUDE_BIAS (639.0f - 0.04303f)
/* Fine weights use the minimax cubic for 2^f with |f| <= 1/2, which is within 7.6e-5 of it. */
#define LSV_FINE_C0 0.99992807f
#define LSV_FINE_C1 0.69326098f
#define LSV_FINE_C2 0.24261112f
#define LSV_FINE_C3 0.05517167f
/* From this far below the maximum, a weight and its moment are under a hundredth of a unit. */
#define LSV_ROUGH_DEPTH 36.0
/* A token that a rough sum leaves out stands at this offset, which is cheaper than masking it. */
#define LSV_ROUGH_LEFT_OUT (-40.0f)

static inline uint32_t lsv_bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float lsv_float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Adding 0 would do the same, but a host that flushes results to zero would lose a subnormal. */
static inline float lsv_unsigned_zero(float x) {
    return x == 0.0f ? 0.0f : x;
}

/* exp(x) for x <= 0: the weight of a logit that is -x below the greatest. */
static inline float lsv_weight(float x) {
    if (x < LSV_LEAST_EXPONENT)
        return 0.0f;
    const float rounded = x * LSV_EXP_LOG2E + LSV_EXP_ROUNDER;
    const float k = rounded - LSV_EXP_ROUNDER;
    const float r = (x - k * LSV_EXP_LN2_HIGH) - k * LSV_EXP_LN2_LOW;
    float p = LSV_EXP_C5 * r + LSV_EXP_C4;
    p = p * r + LSV_EXP_C3;
    p = p * r + LSV_EXP_C2;
    p = p * r + LSV_EXP_C1;
    p = p * r + 1.0f;
    return lsv_float_of(lsv_bits_of(p) + (lsv_bits_of(rounded) << 23));
}

/* A weight in [0, 1] as the nearest multiple of 2^-40, ties to even. */
static inline uint64_t lsv_mass_of(float weight) {
    return (uint64_t)(int64_t)(((double)weight * LSV_UNIT_MASS + 0x1p52) - 0x1p52);
}

/* The least float that compares greater than a finite x. A host that treats subnormals as zero
 * gets FLT_MIN after 0, so that `>= lsv_above(x)` always means `> x`. */
static inline float lsv_above(float x) {
    const uint32_t bits = lsv_bits_of(lsv_unsigned_zero(x));
    const float next = lsv_float_of(bits >> 31 ? bits - 1 : bits + 1);
    return next > x ? next : FLT_MIN;
}

static inline float lsv_below(float x) {
    return -lsv_above(-x);
}

/* The nearest float, but never an infinity. */
static inline float lsv_saturate(double x) {
    return x > FLT_MAX ? FLT_MAX : x < -FLT_MAX ? -FLT_MAX : (float)x;
}

/* The least finite float that is at least x: comparing a logit with it is comparing with x. */
static inline float lsv_round_up(double x) {
    const float nearest = lsv_saturate(x);
    return nearest < x ? lsv_above(nearest) : nearest;
}

/* For finite x. It never decreases as x grows, and is -infinity below DBL_MIN. */
double lsv_log(double x);
double lsv_exp(double x);
/* For base and exponent >= 0; 0^0 is 1. */
double lsv_pow(double base, double exponent);

#endif
