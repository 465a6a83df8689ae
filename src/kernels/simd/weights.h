/* exp, and sums of weights in fixed point. */
#ifndef LSV_KERNELS_SIMD_WEIGHTS_H
#define LSV_KERNELS_SIMD_WEIGHTS_H

/* lsv_weight, step for step. */
LSV_INLINE vf weights_of(vf x) {
    const vf rounded = vf_add(vf_mul(x, vf_all(LSV_EXP_LOG2E)), vf_all(LSV_EXP_ROUNDER));
    const vf k = vf_sub(rounded, vf_all(LSV_EXP_ROUNDER));
    const vf r =
        vf_sub(vf_sub(x, vf_mul(k, vf_all(LSV_EXP_LN2_HIGH))), vf_mul(k, vf_all(LSV_EXP_LN2_LOW)));
    vf p = vf_add(vf_mul(vf_all(LSV_EXP_C5), r), vf_all(LSV_EXP_C4));
    p = vf_add(vf_mul(p, r), vf_all(LSV_EXP_C3));
    p = vf_add(vf_mul(p, r), vf_all(LSV_EXP_C2));
    p = vf_add(vf_mul(p, r), vf_all(LSV_EXP_C1));
    p = vf_add(vf_mul(p, r), vf_all(1.0f));
    const vf scaled = vf_of_bits(vi_add(vi_bits_of(p), vi_shl(vi_bits_of(rounded), 23)));
    return vf_or_zero(vf_ge(x, vf_all(LSV_LEAST_EXPONENT)), scaled);
}

/* lsv_mass_of needs 41 bits, so a sum is kept in two 32-bit halves. Adding COARSE rounds a weight
 * to a multiple of 2^-20, and adding FINE rounds the exact remainder to one of 2^-40; each count
 * is then in the float's low bits. The coarse part is even in units of 2^-40, so ties go the same
 * way as in one rounding. */
#define COARSE 0x1.8p3f
#define FINE 0x1.8p-17f

/* So many weights add up to at most 2^30 in either half. */
#define MASS_RUN 1024

typedef struct mass_sum {
    vi coarse;
    vi fine;
} mass_sum;

LSV_INLINE void add_mass(mass_sum *sum, vf weights) {
    const vf coarse = vf_add(weights, vf_all(COARSE));
    const vf fine = vf_add(vf_sub(weights, vf_sub(coarse, vf_all(COARSE))), vf_all(FINE));
    sum->coarse = vi_add(sum->coarse, vi_bits_of(coarse));
    sum->fine = vi_add(sum->fine, vi_bits_of(fine));
}

/* The total of a run of n weights. Each lane that was added brought the constant's own bits. */
LSV_INLINE uint64_t total_mass(mass_sum sum, int32_t n) {
    const uint32_t lanes = (uint32_t)(n + WIDTH - 1) / WIDTH * WIDTH;
    const uint32_t coarse = vi_sum_lanes(sum.coarse) - lanes * lsv_bits_of(COARSE);
    const int32_t fine = (int32_t)(vi_sum_lanes(sum.fine) - lanes * lsv_bits_of(FINE));
    return ((uint64_t)coarse << 20) + (uint64_t)(int64_t)fine;
}

/* Two short loops over a run that stays in cache are faster than one long one, whose chain of
 * dependent steps fills the CPU's queues. */
static lsv_weight_sums weigh(const float *z, int32_t n, float max, bool want_moment,
                             float *weights) {
    lsv_weight_sums sums = {0, 0};
    for (int32_t first = 0; first < n; first += MASS_RUN) {
        const int32_t count = lsv_smaller(MASS_RUN, n - first);
        _Alignas(64) float run[MASS_RUN];
        for (int32_t i = 0; i < count; i += WIDTH)
            vf_store(run + i,
                     weights_of(vf_sub(load_up_to(z + first + i, count - i), vf_all(max))));

        mass_sum mass = {vi_all(0), vi_all(0)};
        mass_sum moment = mass;
        for (int32_t i = 0; i < count; i += WIDTH) {
            const vf w = vf_load(run + i);
            add_mass(&mass, w);
            if (want_moment) {
                /* The limit changes only depths whose weight is 0, and keeps out 0 * infinity. */
                const vf depth = vf_sub(vf_all(max), load_up_to(z + first + i, count - i));
                add_mass(&moment, vf_mul(w, vf_min(depth, vf_all(-LSV_LEAST_EXPONENT))));
            }
            if (weights)
                store_up_to(weights + first + i, count - i, w);
        }
        sums.mass += total_mass(mass, count);
        if (want_moment)
            sums.moment += total_mass(moment, count);
    }
    return sums;
}

static lsv_tally tally(const float *keys, const float *weights, int32_t n, float floor) {
    lsv_tally result = {0, 0};
    if (!weights) {
        for (int32_t i = 0; i < n; i += WIDTH)
            result.count += vm_count(vf_ge(load_up_to(keys + i, n - i), vf_all(floor)));
        return result;
    }
    for (int32_t first = 0; first < n; first += MASS_RUN) {
        const int32_t end = lsv_smaller(first + MASS_RUN, n);
        mass_sum mass = {vi_all(0), vi_all(0)};
        for (int32_t i = first; i < end; i += WIDTH) {
            const vm counted = vf_ge(load_up_to(keys + i, end - i), vf_all(floor));
            result.count += vm_count(counted);
            add_mass(&mass, vf_or_zero(counted, load_up_to(weights + i, end - i)));
        }
        result.mass += total_mass(mass, end - first);
    }
    return result;
}

#endif
