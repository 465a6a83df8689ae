/* The vector vocabulary in AVX-512F: see simd/vector.h. */
#include "kernels/simd/inline.h"
#include "kernels/simd/x86.h"

#include <immintrin.h>
#include <math.h>
#include <stdint.h>

#define WIDTH 16
typedef __m512 vf;
typedef __m512i vi;
typedef __mmask16 vm;

#define first_lanes(n) ((vm)((UINT32_C(1) << (n)) - 1))

#define vf_all(x) _mm512_set1_ps(x)
#define vf_load(from) _mm512_loadu_ps(from)
#define vf_load_some(from, n) _mm512_mask_loadu_ps(vf_all(-INFINITY), first_lanes(n), from)
#define vf_load_f16(from) _mm512_cvtph_ps(_mm256_loadu_si256((const void *)(from)))
#define vf_store(to, v) _mm512_storeu_ps(to, v)
#define vf_store_some(to, n, v) _mm512_mask_storeu_ps(to, first_lanes(n), v)
#define vf_add _mm512_add_ps
#define vf_sub _mm512_sub_ps
#define vf_mul _mm512_mul_ps
#define vf_div _mm512_div_ps
#define vf_max _mm512_max_ps
#define vf_min _mm512_min_ps
#define vf_madd _mm512_fmadd_ps
#define vf_ge(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ)
#define vf_gt(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ)
#define vf_select(m, yes, no) _mm512_mask_mov_ps(no, m, yes)
#define vf_or_zero _mm512_maskz_mov_ps
#define vf_convert _mm512_cvtepi32_ps
#define vf_of_bits _mm512_castsi512_ps
#define vf_max_lane _mm512_reduce_max_ps
#define vf_sum_lanes _mm512_reduce_add_ps

#define vi_all(x) _mm512_set1_epi32((int32_t)(x))
#define vi_load_u16(from) _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(from)))
#define vi_add _mm512_add_epi32
#define vi_mul _mm512_mullo_epi32
#define vi_and _mm512_and_si512
#define vi_or _mm512_or_si512
#define vi_xor _mm512_xor_si512
#define vi_shl _mm512_slli_epi32
#define vi_shr _mm512_srli_epi32
#define vi_eq _mm512_cmpeq_epi32_mask
#define vi_count(counts, m) _mm512_mask_add_epi32(counts, m, counts, vi_all(1))
#define vi_bits_of _mm512_castps_si512

#define vm_and(a, b) ((vm)((a) & (b)))
#define vm_or(a, b) ((vm)((a) | (b)))
#define vm_not(m) ((vm) ~(m))
#define vm_from_bits(bits) ((vm)(bits))
#define vm_bits(m) ((uint32_t)(m))
#define vm_count(m) __builtin_popcount(vm_bits(m))

/* Merging into v, because the zeroing form waits on its destination on AMD. */
LSV_INLINE vf vf_pack(vm chosen, vf v) {
    return _mm512_mask_compress_ps(v, chosen, v);
}

/* By hand, because the built-in reduction adds signed integers, and these sums wrap. */
LSV_INLINE uint32_t vi_sum_lanes(vi v) {
    v = vi_add(v, _mm512_shuffle_i32x4(v, v, 0x4e));
    v = vi_add(v, _mm512_shuffle_i32x4(v, v, 0xb1));
    __m128i quarter = _mm512_castsi512_si128(v);
    quarter = _mm_add_epi32(quarter, _mm_shuffle_epi32(quarter, 0x4e));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(quarter, _mm_shuffle_epi32(quarter, 0xb1)));
}

/* In each quarter, lane i is the greatest of that quarter of v[i]. */
LSV_INLINE vf max_of_four(const vf *v) {
    const vf a = vf_max(_mm512_unpacklo_ps(v[0], v[1]), _mm512_unpackhi_ps(v[0], v[1]));
    const vf b = vf_max(_mm512_unpacklo_ps(v[2], v[3]), _mm512_unpackhi_ps(v[2], v[3]));
    return vf_max(_mm512_shuffle_ps(a, b, 0x44), _mm512_shuffle_ps(a, b, 0xee));
}

/* The greater of each two neighbouring quarters: those of a, then those of b. */
LSV_INLINE vf max_of_quarters(vf a, vf b) {
    return vf_max(_mm512_shuffle_f32x4(a, b, 0x88), _mm512_shuffle_f32x4(a, b, 0xdd));
}

LSV_INLINE vf vf_max_of_each(const vf *v) {
    return max_of_quarters(max_of_quarters(max_of_four(v), max_of_four(v + 4)),
                           max_of_quarters(max_of_four(v + 8), max_of_four(v + 12)));
}

#define HOT_KERNEL LSV_HOT_IN(lsv_hot_avx512)
#include "kernels/simd/kernels.h"

HOT_KERNEL static void prefetch(void) {
    LSV_PREFETCH_CODE(lsv_hot_avx512);
}

const lsv_kernels lsv_kernels_avx512 = {
    .name = "avx512",
#include "kernels/entries.h"
};
