/* exp, and sums of weights in fixed point. */
#ifndef LSV_KERNELS_SIMD_WEIGHTS_H
#define LSV_KERNELS_SIMD_WEIGHTS_H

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
    const vf fine = vf_add(weights, vf_sub(vf_all(COARSE + FINE), coarse));
    sum->coarse = vi_add(sum->coarse, vi_bits_of(coarse));
    sum->fine = vi_add(sum->fine, vi_bits_of(fine));
}

/* The total of a run of n weights. Each lane that was added brought the constant's own bits. */
LSV_INLINE int64_t total_mass(mass_sum sum, int32_t n) {
    const uint32_t lanes = (uint32_t)(n + WIDTH - 1) / WIDTH * WIDTH;
    const int32_t coarse = (int32_t)(vi_sum_lanes(sum.coarse) - lanes * lsv_bits_of(COARSE));
    const int32_t fine = (int32_t)(vi_sum_lanes(sum.fine) - lanes * lsv_bits_of(FINE));
    return (int64_t)coarse * (1 << 20) + fine;
}

/* Vectors that take each step of exp together. */
#define BATCH 8

/* lsv_weight, step for step, but for its limit. The one fused product is exact anyway. */
LSV_INLINE void exp_of(const vf *x, int n_vectors, vf *out) {
    vf rounded[BATCH];
    vf k[BATCH];
    vf r[BATCH];
    vf p[BATCH];
    FOR_BATCH(rounded, vf_add(vf_mul(x[v], vf_all(LSV_EXP_LOG2E)), vf_all(LSV_EXP_ROUNDER)))
    FOR_BATCH(k, vf_sub(rounded[v], vf_all(LSV_EXP_ROUNDER)))
    FOR_BATCH(r, vf_sub(vf_madd(k[v], vf_all(-LSV_EXP_LN2_HIGH), x[v]),
                        vf_mul(k[v], vf_all(LSV_EXP_LN2_LOW))))
    FOR_BATCH(p, vf_add(vf_mul(vf_all(LSV_EXP_C5), r[v]), vf_all(LSV_EXP_C4)))
    FOR_BATCH(p, vf_add(vf_mul(p[v], r[v]), vf_all(LSV_EXP_C3)))
    FOR_BATCH(p, vf_add(vf_mul(p[v], r[v]), vf_all(LSV_EXP_C2)))
    FOR_BATCH(p, vf_add(vf_mul(p[v], r[v]), vf_all(LSV_EXP_C1)))
    FOR_BATCH(p, vf_add(vf_mul(p[v], r[v]), vf_all(1.0f)))
    LSV_UNROLL
    for (int v = 0; v < n_vectors; v++)
        out[v] = vf_of_bits(vi_add(vi_bits_of(p[v]), vi_shl(vi_bits_of(rounded[v]), 23)));
}

typedef struct weighing {
    const float *z;
    float *weights;
    float max;
    mass_sum mass;
    mass_sum moment; /* negated */
} weighing;

/* Whole vectors, or a single one with only `left` values. */
LSV_INLINE void weigh_vectors(weighing *job, int32_t first, int n_vectors, int32_t left,
                              bool want_moment) {
    vf x[BATCH];
    vf w[BATCH];
    FOR_BATCH(x, vf_sub(load_up_to(job->z + first + v * WIDTH, left), vf_all(job->max)))
    exp_of(x, n_vectors, w);
    LSV_UNROLL
    for (int v = 0; v < n_vectors; v++) {
        const vm counts = vf_ge(x[v], vf_all(LSV_LEAST_EXPONENT));
        w[v] = vf_or_zero(counts, w[v]);
        add_mass(&job->mass, w[v]);
        if (want_moment)
            add_mass(&job->moment, vf_or_zero(counts, vf_mul(w[v], x[v])));
    }
    LSV_UNROLL
    for (int v = 0; v < n_vectors; v++)
        if (job->weights)
            store_up_to(job->weights + first + v * WIDTH, left, w[v]);
}

LSV_INLINE lsv_weight_sums weigh_as(const float *z, int32_t n, float max, bool want_moment,
                                    float *weights) {
    lsv_weight_sums sums = {0, 0};
    for (int32_t first = 0; first < n; first += MASS_RUN) {
        const int32_t end = lsv_smaller(first + MASS_RUN, n);
        weighing job = {z, weights, max, {vi_all(0), vi_all(0)}, {vi_all(0), vi_all(0)}};
        int32_t i = first;
        for (; i + BATCH * WIDTH <= end; i += BATCH * WIDTH)
            weigh_vectors(&job, i, BATCH, WIDTH, want_moment);
        for (; i < end; i += WIDTH)
            weigh_vectors(&job, i, 1, end - i, want_moment);
        sums.mass += (uint64_t)total_mass(job.mass, end - first);
        if (want_moment)
            sums.moment += (uint64_t)-total_mass(job.moment, end - first);
    }
    return sums;
}

LSV_APART static lsv_weight_sums weigh_many(const float *z, int32_t n, float max, bool want_moment,
                                            float *weights) {
    return want_moment ? weigh_as(z, n, max, true, weights) : weigh_as(z, n, max, false, weights);
}

/* For a few candidates, short code matters more than a fast loop. */
HOT_KERNEL static lsv_weight_sums weigh(const float *z, int32_t n, float max, bool want_moment,
                                        float *weights) {
    if (want_moment || n > LSV_BLOCK)
        return weigh_many(z, n, max, want_moment, weights);
    weighing job = {z, weights, max, {vi_all(0), vi_all(0)}, {vi_all(0), vi_all(0)}};
    for (int32_t i = 0; i < n; i += WIDTH)
        weigh_vectors(&job, i, 1, n - i, false);
    return (lsv_weight_sums){(uint64_t)total_mass(job.mass, n), 0};
}

HOT_KERNEL static lsv_tally tally(const float *keys, const float *weights, int32_t n, float floor) {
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
        result.mass += (uint64_t)total_mass(mass, end - first);
    }
    return result;
}

#endif
