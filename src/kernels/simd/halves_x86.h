/* Vectors of 16-bit integers for both x86 sets: AVX-512F has no wider ones. */
#ifndef LSV_KERNELS_SIMD_HALVES_X86_H
#define LSV_KERNELS_SIMD_HALVES_X86_H

#include <immintrin.h>

#define HALVES 16
#define vh __m256i

#define vh_zero _mm256_setzero_si256
#define vh_load(from) _mm256_loadu_si256((const void *)(from))
#define vh_store(to, v) _mm256_storeu_si256((void *)(to), v)
#define vh_max_signed _mm256_max_epi16
#define vh_max_unsigned _mm256_max_epu16
#define vh_min_unsigned _mm256_min_epu16

#endif
