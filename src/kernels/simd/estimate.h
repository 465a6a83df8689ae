/* Rough sums of weights, for a fraction of what the exact ones cost: see elementary.h. */
#ifndef LSV_KERNELS_SIMD_ESTIMATE_H
#define LSV_KERNELS_SIMD_ESTIMATE_H

/* Vectors that take each step together. */
#define ROUGH_BATCH 4

/* What one copy of the loop is compiled for. */
typedef struct estimate_kind {
    bool divides;
    bool is_fine;
    bool is_banded; /* or the band leaves out only what is too deep to count */
} estimate_kind;

LSV_INLINE vf rough_offset(const float *from, const lsv_weighing *job, estimate_kind kind) {
    vf z = vf_load(from);
    vf_pin(z);
    if (kind.divides)
        z = vf_div(z, vf_all(job->divisor));
    const vf x = vf_sub(z, vf_all(job->max));
    if (!kind.is_banded)
        return vf_max(x, vf_all(LSV_ROUGH_LEFT_OUT));
    const vm counts = vm_and(vf_ge(z, vf_all(job->band.low)), vf_ge(vf_all(job->band.high), z));
    return vf_select(counts, x, vf_all(LSV_ROUGH_LEFT_OUT));
}

LSV_INLINE void rough_exp_of(const vf *x, bool is_fine, vf *out) {
    const int n_vectors = ROUGH_BATCH;
    const vf log2e = vf_all(LSV_EXP_LOG2E);
    if (!is_fine) {
        FOR_BATCH(out,
                  vf_of_bits(vi_shl(vi_bits_of(vf_madd(x[v], log2e, vf_all(LSV_CRUDE_BIAS))), 9)))
        return;
    }
    vf rounded[ROUGH_BATCH];
    vf f[ROUGH_BATCH];
    FOR_BATCH(rounded, vf_madd(x[v], log2e, vf_all(LSV_EXP_ROUNDER)))
    FOR_BATCH(f, vf_madd(x[v], log2e, vf_sub(vf_all(LSV_EXP_ROUNDER), rounded[v])))
    FOR_BATCH(out, vf_madd(vf_all(LSV_FINE_C3), f[v], vf_all(LSV_FINE_C2)))
    FOR_BATCH(out, vf_madd(out[v], f[v], vf_all(LSV_FINE_C1)))
    FOR_BATCH(out, vf_madd(out[v], f[v], vf_all(LSV_FINE_C0)))
    FOR_BATCH(out, vf_of_bits(vi_add(vi_bits_of(out[v]), vi_shl(vi_bits_of(rounded[v]), 23))))
}

LSV_INLINE lsv_rough_sums estimate_as(const float *const *blocks, int32_t n, lsv_weighing job,
                                      estimate_kind kind) {
    const int n_vectors = ROUGH_BATCH;
    vf mass[ROUGH_BATCH];
    vf moment[ROUGH_BATCH];
    FOR_BATCH(mass, vf_all(0.0f))
    FOR_BATCH(moment, vf_all(0.0f))
    for (int32_t block = 0; block < n; block++) {
        for (int32_t i = 0; i < LSV_BLOCK; i += ROUGH_BATCH * WIDTH) {
            vf x[ROUGH_BATCH];
            vf weight[ROUGH_BATCH];
            FOR_BATCH(x, rough_offset(blocks[block] + i + v * WIDTH, &job, kind))
            rough_exp_of(x, kind.is_fine, weight);
            FOR_BATCH(mass, vf_add(mass[v], weight[v]))
            FOR_BATCH(moment, vf_madd(weight[v], x[v], moment[v]))
        }
    }
    return (lsv_rough_sums){
        vf_sum_lanes(vf_add(vf_add(mass[0], mass[1]), vf_add(mass[2], mass[3]))),
        -vf_sum_lanes(vf_add(vf_add(moment[0], moment[1]), vf_add(moment[2], moment[3])))};
}

LSV_APART static lsv_rough_sums estimate_any(const float *const *blocks, int32_t n,
                                             const lsv_weighing *job) {
    if (job->is_fine)
        return estimate_as(blocks, n, *job, (estimate_kind){true, true, true});
    if (job->divisor != 1.0f)
        return estimate_as(blocks, n, *job, (estimate_kind){true, false, true});
    if (job->band.high < job->max || (double)job->max - job->band.low < LSV_ROUGH_DEPTH)
        return estimate_as(blocks, n, *job, (estimate_kind){false, false, true});
    return estimate_as(blocks, n, *job, (estimate_kind){false, false, false});
}

HOT_KERNEL static lsv_rough_sums estimate(const float *const *blocks, int32_t n,
                                          const lsv_weighing *job) {
    if (!job->is_fine || job->divisor != 1.0f)
        return estimate_any(blocks, n, job);
    return estimate_as(blocks, n, *job, (estimate_kind){false, true, true});
}

#endif
