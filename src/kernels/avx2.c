/* The vector vocabulary in AVX2, with F16C, FMA and POPCNT: see simd/vector.h. */
#include "kernels/simd/inline.h"
#include "kernels/simd/pack_order.h"
#include "kernels/simd/x86.h"

#include <immintrin.h>
#include <math.h>
#include <string.h>

#define WIDTH 8
typedef __m256 vf;
typedef __m256i vi;
typedef __m256 vm;

#define vf_all(x) _mm256_set1_ps(x)
#define vf_load(from) _mm256_loadu_ps((const float *)(from))
#define vf_load_f16(from) _mm256_cvtph_ps(_mm_loadu_si128((const void *)(from)))
#define vf_store(to, v) _mm256_storeu_ps((float *)(to), v)
#define vf_add _mm256_add_ps
#define vf_sub _mm256_sub_ps
#define vf_mul _mm256_mul_ps
#define vf_div _mm256_div_ps
#define vf_max _mm256_max_ps
#define vf_min _mm256_min_ps
#define vf_madd _mm256_fmadd_ps
#define vf_ge(a, b) _mm256_cmp_ps(a, b, _CMP_GE_OQ)
#define vf_gt(a, b) _mm256_cmp_ps(a, b, _CMP_GT_OQ)
#define vf_select(m, yes, no) _mm256_blendv_ps(no, yes, m)
#define vf_or_zero _mm256_and_ps
#define vf_convert _mm256_cvtepi32_ps
#define vf_of_bits _mm256_castsi256_ps

#define vi_all(x) _mm256_set1_epi32((int32_t)(x))
#define vi_load_u16(from) _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(from)))
#define vi_add _mm256_add_epi32
#define vi_mul _mm256_mullo_epi32
#define vi_and _mm256_and_si256
#define vi_or _mm256_or_si256
#define vi_xor _mm256_xor_si256
#define vi_shl _mm256_slli_epi32
#define vi_shr _mm256_srli_epi32
#define vi_eq(a, b) vf_of_bits(_mm256_cmpeq_epi32(a, b))
#define vi_count(counts, m) _mm256_sub_epi32(counts, vi_bits_of(m))
#define vi_bits_of _mm256_castps_si256

#define vm_and _mm256_and_ps
#define vm_or _mm256_or_ps
#define vm_not(m) _mm256_xor_ps(m, vf_of_bits(vi_all(-1)))
#define vm_bits(m) ((uint32_t)_mm256_movemask_ps(m))
#define vm_count(m) __builtin_popcount(vm_bits(m))

LSV_INLINE vm vm_from_bits(uint32_t bits) {
    const vi own_bit = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    return vi_eq(vi_and(vi_all(bits), own_bit), own_bit);
}

LSV_INLINE vi first_lanes(int32_t n) {
    return _mm256_cmpgt_epi32(vi_all(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

LSV_INLINE vf vf_load_some(const void *from, int32_t n) {
    const vi wanted = first_lanes(n);
    return vf_select(vf_of_bits(wanted), _mm256_maskload_ps(from, wanted), vf_all(-INFINITY));
}

/* In pieces, because a masked store is slow on AMD. */
LSV_INLINE void vf_store_some(void *to, int32_t n, vf v) {
    char *next = to;
    __m128 low = _mm256_castps256_ps128(v);
    if (n & 4) {
        _mm_storeu_ps((void *)next, low);
        low = _mm256_extractf128_ps(v, 1);
        next += 16;
    }
    if (n & 2) {
        _mm_storel_epi64((void *)next, _mm_castps_si128(low));
        low = _mm_movehl_ps(low, low);
        next += 8;
    }
    if (n & 1) {
        const int32_t last = _mm_cvtsi128_si32(_mm_castps_si128(low));
        memcpy(next, &last, sizeof last);
    }
}

LSV_INLINE vf vf_pack(vm chosen, vf v) {
    const vi shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    return _mm256_permutevar8x32_ps(v,
                                    _mm256_srlv_epi32(vi_all(pack_order[vm_bits(chosen)]), shifts));
}

#define other_half(v) _mm256_permute2f128_ps(v, v, 1)
#define other_pair(v) _mm256_shuffle_ps(v, v, 0x4e)
#define other_lane(v) _mm256_shuffle_ps(v, v, 0xb1)

LSV_INLINE float vf_max_lane(vf v) {
    v = vf_max(v, other_half(v));
    v = vf_max(v, other_pair(v));
    return _mm256_cvtss_f32(vf_max(v, other_lane(v)));
}

LSV_INLINE float vf_sum_lanes(vf v) {
    v = vf_add(v, other_half(v));
    v = vf_add(v, other_pair(v));
    return _mm256_cvtss_f32(vf_add(v, other_lane(v)));
}

LSV_INLINE uint32_t vi_sum_lanes(vi v) {
    v = vi_add(v, vi_bits_of(other_half(vf_of_bits(v))));
    v = vi_add(v, vi_bits_of(other_pair(vf_of_bits(v))));
    return (uint32_t)_mm256_cvtsi256_si32(vi_add(v, vi_bits_of(other_lane(vf_of_bits(v)))));
}

/* In each half, lane i is the greatest of that half of v[i]. */
LSV_INLINE vf max_of_four(const vf *v) {
    const vf a = vf_max(_mm256_unpacklo_ps(v[0], v[1]), _mm256_unpackhi_ps(v[0], v[1]));
    const vf b = vf_max(_mm256_unpacklo_ps(v[2], v[3]), _mm256_unpackhi_ps(v[2], v[3]));
    return vf_max(_mm256_shuffle_ps(a, b, 0x44), _mm256_shuffle_ps(a, b, 0xee));
}

LSV_INLINE vf vf_max_of_each(const vf *v) {
    const vf a = max_of_four(v);
    const vf b = max_of_four(v + 4);
    return vf_max(_mm256_blend_ps(a, b, 0xf0), _mm256_permute2f128_ps(a, b, 0x21));
}

#define HOT_KERNEL LSV_HOT_IN(lsv_hot_avx2)
#include "kernels/simd/kernels.h"

HOT_KERNEL static void prefetch(void) {
    LSV_PREFETCH_CODE(lsv_hot_avx2);
}

const lsv_kernels lsv_kernels_avx2 = {
    .name = "avx2",
#include "kernels/entries.h"
};
