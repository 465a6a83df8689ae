/* Arithmetic on each logit. */
#ifndef LSV_KERNELS_SIMD_ARITHMETIC_H
#define LSV_KERNELS_SIMD_ARITHMETIC_H

LSV_INLINE vf saturated(vf z, vf result) {
    return vf_select(vf_is_present(z), vf_max(result, vf_all(LSV_LOWEST)), z);
}

static void divide(const float *z, int32_t n, float shift, float divisor, float *out) {
    for (int32_t i = 0; i < n; i += WIDTH) {
        const vf v = load_up_to(z + i, n - i);
        store_up_to(out + i, n - i,
                    saturated(v, vf_div(vf_sub(v, vf_all(shift)), vf_all(divisor))));
    }
}

static void subtract(const float *z, int32_t n, float max, float offset, float *out) {
    for (int32_t i = 0; i < n; i += WIDTH) {
        const vf v = load_up_to(z + i, n - i);
        store_up_to(out + i, n - i, saturated(v, vf_sub(vf_sub(v, vf_all(max)), vf_all(offset))));
    }
}

static void nearness(const float *z, int32_t n, float max, float offset, float *out) {
    for (int32_t i = 0; i < n; i += WIDTH) {
        const vf v = load_up_to(z + i, n - i);
        const vi distance = vi_bits_of(vf_sub(vf_sub(v, vf_all(max)), vf_all(offset)));
        store_up_to(out + i, n - i, saturated(v, vf_of_bits(vi_or(distance, vi_all(0x80000000)))));
    }
}

static void multiply(float *values, int32_t n, float factor) {
    for (int32_t i = 0; i < n; i += WIDTH)
        store_up_to(values + i, n - i, vf_mul(load_up_to(values + i, n - i), vf_all(factor)));
}

/* An absent token stands in as the maximum, and so adds 0. The loop over the lanes is left to the
 * compiler: it cannot reorder any lane's additions, and it spares each set a vector of doubles. */
static void spread(const float *z, int32_t n, float max, lsv_lanes *lanes) {
    lsv_lanes sums = *lanes;
    int32_t first = 0;
    for (; first + LSV_LANES <= n; first += LSV_LANES) {
        float present[LSV_LANES];
        LSV_UNROLL
        for (int32_t i = 0; i < LSV_LANES; i += WIDTH) {
            const vf v = vf_load(z + first + i);
            vf_store(present + i, vf_select(vf_is_present(v), v, vf_all(max)));
        }
        for (int lane = 0; lane < LSV_LANES; lane++) {
            const double x = (double)present[lane] - max;
            sums.sum[lane] += x;
            sums.squares[lane] += x * x;
        }
    }
    *lanes = sums;
    lsv_kernels_scalar.spread(z + first, n - first, max, lanes);
}

#endif
