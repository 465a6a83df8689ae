/* Rough sums of weights, at a third of the exact ones' cost: see elementary.h. */
#ifndef LSV_KERNELS_SIMD_ESTIMATE_H
#define LSV_KERNELS_SIMD_ESTIMATE_H

LSV_INLINE vf rough_exp_of(vf x) {
    const vf rounded = vf_madd(x, vf_all(LSV_EXP_LOG2E), vf_all(LSV_EXP_ROUNDER));
    const vf f = vf_madd(x, vf_all(LSV_EXP_LOG2E), vf_sub(vf_all(LSV_EXP_ROUNDER), rounded));
    vf p = vf_madd(vf_all(LSV_ROUGH_C3), f, vf_all(LSV_ROUGH_C2));
    p = vf_madd(p, f, vf_all(LSV_ROUGH_C1));
    p = vf_madd(p, f, vf_all(LSV_ROUGH_C0));
    return vf_of_bits(vi_add(vi_bits_of(p), vi_shl(vi_bits_of(rounded), 23)));
}

LSV_INLINE lsv_rough_sums estimate_as(const float *const *blocks, int32_t n, lsv_weighing job,
                                      bool divides) {
    vf mass = vf_all(0.0f);
    vf moment = vf_all(0.0f);
    for (int32_t block = 0; block < n; block++) {
        vf block_mass = vf_all(0.0f);
        vf block_moment = vf_all(0.0f);
        LSV_UNROLL
        for (int32_t i = 0; i < LSV_BLOCK; i += WIDTH) {
            vf z = vf_load(blocks[block] + i);
            if (divides)
                z = vf_div(z, vf_all(job.divisor));
            const vm counts =
                vm_and(vf_ge(z, vf_all(job.band.low)), vf_ge(vf_all(job.band.high), z));
            const vf x = vf_select(counts, vf_sub(z, vf_all(job.max)), vf_all(LSV_ROUGH_LEFT_OUT));
            const vf weight = rough_exp_of(x);
            block_mass = i ? vf_add(block_mass, weight) : weight;
            block_moment = vf_madd(weight, x, block_moment);
        }
        mass = vf_add(mass, block_mass);
        moment = vf_add(moment, block_moment);
    }
    return (lsv_rough_sums){vf_sum_lanes(mass), -vf_sum_lanes(moment)};
}

static lsv_rough_sums estimate(const float *const *blocks, int32_t n, const lsv_weighing *job) {
    return job->divisor == 1.0f ? estimate_as(blocks, n, *job, false)
                                : estimate_as(blocks, n, *job, true);
}

#endif
