/* Stands in for the compiler's header: AVX-512 in portable C, from SIMDe, with the few
 * instructions that SIMDe 0.7 lacks written out lane by lane. */
#ifndef TESTS_CPUS_SIMDE_IMMINTRIN_H
#define TESTS_CPUS_SIMDE_IMMINTRIN_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>

#include <string.h>

typedef simde__mmask16 __mmask16;

extern unsigned long long simde_loads;

typedef union simde_view {
    simde__m512 floats;
    simde__m512i integers;
    simde__m256i halves;
    simde__m256 float_halves[2];
    simde__m128i quarters[4];
    float f32[16];
    int32_t i32[16];
    uint16_t u16[32];
} simde_view;

#define EACH_LANE(i) for (int i = 0; (i) < 16; (i)++)

/* Like the instruction, it does not touch the memory of a lane that is left out. */
static inline simde__m512 masked_load(simde__m512 rest, __mmask16 chosen, const void *from) {
    simde_view v = {rest};
    EACH_LANE(i) {
        if (chosen >> i & 1)
            memcpy(&v.f32[i], (const char *)from + i * sizeof(float), sizeof(float));
    }
    simde_loads++;
    return v.floats;
}

static inline void masked_store(void *to, __mmask16 chosen, simde__m512 values) {
    const simde_view v = {values};
    EACH_LANE(i) {
        if (chosen >> i & 1)
            memcpy((char *)to + i * sizeof(float), &v.f32[i], sizeof(float));
    }
}

static inline simde__m512 floats_of_integers(simde__m512i integers) {
    simde_view v = {.integers = integers};
    EACH_LANE(i) {
        v.f32[i] = (float)v.i32[i];
    }
    return v.floats;
}

static inline simde__m512i integers_of_u16(simde__m256i halves) {
    const simde_view from = {.halves = halves};
    simde_view to;
    EACH_LANE(i) {
        to.i32[i] = from.u16[i];
    }
    return to.integers;
}

static inline simde__m512 floats_of_f16(simde__m256i halves) {
    const simde_view from = {.halves = halves};
    const simde_view to = {.float_halves = {simde_mm256_cvtph_ps(from.quarters[0]),
                                            simde_mm256_cvtph_ps(from.quarters[1])}};
    return to.floats;
}

/* Both reductions fold the upper half onto the lower, as the compilers' do. */
static inline float sum_of_lanes(simde__m512 values) {
    simde_view v = {values};
    for (int half = 8; half > 0; half /= 2) {
        for (int i = 0; i < half; i++)
            v.f32[i] += v.f32[half + i];
    }
    return v.f32[0];
}

static inline float max_of_lanes(simde__m512 values) {
    simde_view v = {values};
    for (int half = 8; half > 0; half /= 2) {
        for (int i = 0; i < half; i++)
            v.f32[i] = v.f32[half + i] > v.f32[i] ? v.f32[half + i] : v.f32[i];
    }
    return v.f32[0];
}

/* Two quarters of a, then two of b, each picked by two bits of the order. */
static inline simde__m512 shuffle_quarters(simde__m512 a, simde__m512 b, int order) {
    const simde_view from[2] = {{a}, {b}};
    simde_view to;
    for (int i = 0; i < 4; i++)
        to.quarters[i] = from[i / 2].quarters[order >> 2 * i & 3];
    return to.floats;
}

#define _mm512_mask_loadu_ps masked_load
#define _mm512_mask_storeu_ps masked_store
#define _mm512_cvtepi32_ps floats_of_integers
#define _mm512_cvtepu16_epi32 integers_of_u16
#define _mm512_cvtph_ps floats_of_f16
#define _mm512_reduce_add_ps sum_of_lanes
#define _mm512_reduce_max_ps max_of_lanes
#define _mm512_shuffle_f32x4 shuffle_quarters

#endif
