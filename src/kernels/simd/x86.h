/* The part of the vocabulary that both x86 sets keep at 256 bits. */
#ifndef LSV_KERNELS_SIMD_X86_H
#define LSV_KERNELS_SIMD_X86_H

#include <immintrin.h>

#define HALVES 16
#define vh __m256i

#define vh_zero _mm256_setzero_si256
#define vh_load(from) _mm256_loadu_si256((const void *)(from))
#define vh_store(to, v) _mm256_storeu_si256((void *)(to), v)
#define vh_max_signed _mm256_max_epi16
#define vh_max_unsigned _mm256_max_epu16
#define vh_min_unsigned _mm256_min_epu16

#define DOUBLES 4
#define vd __m256d

#define vd_all _mm256_set1_pd
#define vd_load _mm256_loadu_pd
#define vd_load_floats(from) _mm256_cvtps_pd(_mm_loadu_ps(from))
#define vd_store _mm256_storeu_pd
#define vd_add _mm256_add_pd
#define vd_sub _mm256_sub_pd
#define vd_mul _mm256_mul_pd

#endif
