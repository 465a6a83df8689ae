/* Inlining is what turns the kernels' constant arguments into separate, branch-free loops. */
#ifndef LSV_KERNELS_SIMD_INLINE_H
#define LSV_KERNELS_SIMD_INLINE_H

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define LSV_INLINE static inline __attribute__((always_inline))
#define LSV_UNROLL _Pragma("GCC unroll 16")
#else
#define LSV_INLINE static inline
#define LSV_UNROLL
#endif

#endif
