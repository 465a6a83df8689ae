/* The vector vocabulary in AArch64 NEON: see simd/vector.h. */
#include "kernels/simd/inline.h"
#include "kernels/simd/pack_order.h"

#include <arm_neon.h>
#include <math.h>
#include <string.h>

#define WIDTH 4
typedef float32x4_t vf;
typedef uint32x4_t vi;
typedef uint32x4_t vm;

/* Memory is read and written as bytes, which promises nothing about its alignment or type. */
#define vf_all(x) vdupq_n_f32(x)
#define vf_load(from) vreinterpretq_f32_u8(vld1q_u8((const uint8_t *)(from)))
#define vf_load_f16(from) vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8((const uint8_t *)(from))))
#define vf_store(to, v) vst1q_u8((uint8_t *)(to), vreinterpretq_u8_f32(v))
#define vf_add vaddq_f32
#define vf_sub vsubq_f32
#define vf_mul vmulq_f32
#define vf_div vdivq_f32
#define vf_max vmaxq_f32
#define vf_min vminq_f32
#define vf_madd(a, b, c) vfmaq_f32(c, a, b)
#define vf_ge vcgeq_f32
#define vf_gt vcgtq_f32
#define vf_select vbslq_f32
#define vf_or_zero(m, v) vf_of_bits(vandq_u32(m, vi_bits_of(v)))
#define vf_convert vcvtq_f32_u32
#define vf_of_bits vreinterpretq_f32_u32
#define vf_max_lane vmaxvq_f32
#define vf_sum_lanes vaddvq_f32

#define vi_all(x) vdupq_n_u32(x)
#define vi_load_u16(from) vmovl_u16(vreinterpret_u16_u8(vld1_u8((const uint8_t *)(from))))
#define vi_add vaddq_u32
#define vi_mul vmulq_u32
#define vi_and vandq_u32
#define vi_or vorrq_u32
#define vi_xor veorq_u32
#define vi_shl vshlq_n_u32
#define vi_shr vshrq_n_u32
#define vi_eq vceqq_u32
#define vi_count vsubq_u32
#define vi_bits_of vreinterpretq_u32_f32
#define vi_sum_lanes vaddvq_u32

#define vm_and vandq_u32
#define vm_or vorrq_u32
#define vm_not vmvnq_u32
#define vm_from_bits(bits) vtstq_u32(vi_all(bits), vld1q_u32(own_bit))
#define vm_bits(m) vaddvq_u32(vandq_u32(m, vld1q_u32(own_bit)))
#define vm_count(m) ((int32_t)vaddvq_u32(vshrq_n_u32(m, 31)))

#define HALVES 8
typedef uint16x8_t vh;

#define vh_zero() vdupq_n_u16(0)
#define vh_load(from) vreinterpretq_u16_u8(vld1q_u8((const uint8_t *)(from)))
#define vh_store vst1q_u16
#define vh_max_signed(a, b)                                                                        \
    vreinterpretq_u16_s16(vmaxq_s16(vreinterpretq_s16_u16(a), vreinterpretq_s16_u16(b)))
#define vh_max_unsigned vmaxq_u16
#define vh_min_unsigned vminq_u16

#define DOUBLES 2
typedef float64x2_t vd;

#define vd_all vdupq_n_f64
#define vd_load vld1q_f64
#define vd_load_floats(from) vcvt_f64_f32(vld1_f32(from))
#define vd_store vst1q_f64
#define vd_add vaddq_f64
#define vd_sub vsubq_f64
#define vd_mul vmulq_f64

static const uint32_t own_bit[WIDTH] = {1, 2, 4, 8};

LSV_INLINE vf vf_load_some(const void *from, int32_t n) {
    float lanes[WIDTH] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    memcpy(lanes, from, (size_t)n * sizeof *lanes);
    return vf_load(lanes);
}

LSV_INLINE void vf_store_some(void *to, int32_t n, vf v) {
    float lanes[WIDTH];
    vf_store(lanes, v);
    memcpy(to, lanes, (size_t)n * sizeof *lanes);
}

LSV_INLINE vf vf_pack(vm chosen, vf v) {
    static const int32_t shifts[WIDTH] = {0, -4, -8, -12};
    const vi nibbles = vshlq_u32(vi_all(pack_order[vm_bits(chosen)]), vld1q_s32(shifts));
    const vi bytes = vmlaq_n_u32(vi_all(0x03020100), vi_and(nibbles, vi_all(3)), 0x04040404);
    return vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(v), vreinterpretq_u8_u32(bytes)));
}

LSV_INLINE vf vf_max_of_each(const vf *v) {
    return vpmaxq_f32(vpmaxq_f32(v[0], v[1]), vpmaxq_f32(v[2], v[3]));
}

#define HOT_KERNEL LSV_HOT_IN(lsv_hot_neon)
#include "kernels/simd/kernels.h"

HOT_KERNEL static void prefetch(void) {
    LSV_PREFETCH_CODE(lsv_hot_neon);
}

const lsv_kernels lsv_kernels_neon = {
    .name = "neon",
#include "kernels/entries.h"
};
