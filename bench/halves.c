#include "halves.h"

#include <math.h>
#include <string.h>

static uint16_t round_to_bf16(float value, float *widened) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
    memcpy(widened, &bits, sizeof bits);
    return (uint16_t)(bits >> 16);
}

static uint16_t round_to_fp16(float value, float *widened) {
    const int sign = signbit(value) ? 0x8000 : 0;
    const float magnitude = fabsf(value);
    if (!(magnitude < 65520)) {
        *widened = copysignf(INFINITY, value);
        return (uint16_t)(sign | 0x7c00);
    }
    /* The significand's leading bit carries into the exponent's field, as a subnormal needs. */
    const int exponent = magnitude < 0x1p-14f ? -14 : ilogbf(magnitude);
    const float significand = rintf(ldexpf(magnitude, 10 - exponent));
    *widened = copysignf(ldexpf(significand, exponent - 10), value);
    return (uint16_t)(sign | (((exponent + 14) << 10) + (int)significand));
}

uint16_t round_to_half(float value, lsv_logit_type type, float *widened) {
    return type == LSV_BF16 ? round_to_bf16(value, widened) : round_to_fp16(value, widened);
}
