/* The vector kernels are written once, over a small vocabulary that each instruction set defines
 * before it includes simd/kernels.h:
 *
 *   WIDTH            lanes in a vector: 4, 8 or 16
 *   vf, vi, vm       vectors of floats, of 32-bit integers, and of true or false
 *   vh, HALVES       a vector of 16-bit integers, and its lanes: WIDTH or twice that
 *   vd, DOUBLES      a vector of doubles, and its lanes
 *   vf_add, ...      lane by lane, as named; loads and stores need no alignment
 *   vf_load_some     the first n < WIDTH lanes, with -infinity in the others
 *   vf_madd          a * b + c, fused or not: only for rough sums and exact products
 *   vf_pack          the chosen lanes moved to the front, in order
 *   vf_max_of_each   lane i is the greatest lane of vector i, for WIDTH vectors
 *   vm_from_bits     lane i is bit i
 *   HOT_KERNEL       the set's own LSV_HOT
 *
 * This file adds what every set builds from those in the same way. */
#ifndef LSV_KERNELS_SIMD_VECTOR_H
#define LSV_KERNELS_SIMD_VECTOR_H

/* Vectors in a block. */
#define PER_BLOCK (LSV_BLOCK / WIDTH)

/* Holds a vector in a register at this point. Left alone, gcc moves a loop's sums to its end and
 * reads every logit a second time for them. */
#if defined(__GNUC__) && !defined(__clang__) &&                                                    \
    (WIDTH == 16 && defined(__AVX512F__) || WIDTH == 8 && defined(__AVX2__))
#define vf_pin(v) __asm__ volatile("" : "+v"(v))
#else
#define vf_pin(v) (void)(v)
#endif

/* A long chain of dependent steps runs faster if several vectors take each step together. */
#define FOR_BATCH(result, step)                                                                    \
    LSV_UNROLL for (int v = 0; v < n_vectors; v++) {                                               \
        (result)[v] = (step);                                                                      \
        vf_pin((result)[v]);                                                                       \
    }

/* `left` is how many values remain in the array, so the last vector is the only partial one. */
LSV_INLINE vf load_up_to(const void *values, int32_t left) {
    return left >= WIDTH ? vf_load(values) : vf_load_some(values, left);
}

LSV_INLINE void store_up_to(void *values, int32_t left, vf v) {
    if (left >= WIDTH)
        vf_store(values, v);
    else
        vf_store_some(values, left, v);
}

LSV_INLINE vf vf_absent(void) {
    return vf_all(-INFINITY);
}

LSV_INLINE vm vf_is_present(vf z) {
    return vf_ge(z, vf_all(LSV_LOWEST));
}

/* first, first + 1, ... */
LSV_INLINE vi vi_from(int32_t first) {
    static const int32_t steps[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vi_add(vi_all((uint32_t)first), vi_bits_of(vf_load(steps)));
}

#endif
