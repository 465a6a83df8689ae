/* Arithmetic on each logit. */
#ifndef LSV_KERNELS_SIMD_ARITHMETIC_H
#define LSV_KERNELS_SIMD_ARITHMETIC_H

LSV_INLINE vf saturated(vf z, vf result) {
    return vf_select(vf_is_present(z), vf_max(result, vf_all(LSV_LOWEST)), z);
}

HOT_KERNEL static void divide(const float *z, int32_t n, float shift, float divisor, float *out) {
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

/* An absent token stands in as the maximum, and so adds 0. */
static void spread(const float *z, int32_t n, float max, lsv_lanes *lanes) {
    enum {
        N_SUMS = LSV_LANES / DOUBLES
    };
    vd sum[N_SUMS];
    vd squares[N_SUMS];
    LSV_UNROLL
    for (size_t v = 0; v < N_SUMS; v++) {
        sum[v] = vd_load(lanes->sum + v * DOUBLES);
        squares[v] = vd_load(lanes->squares + v * DOUBLES);
    }
    for (int32_t first = 0; first < n; first += LSV_LANES) {
        float present[LSV_LANES];
        LSV_UNROLL
        for (int32_t i = 0; i < LSV_LANES; i += WIDTH) {
            const int32_t left = n - (first + i);
            const vf some = left > 0 ? load_up_to(z + first + i, left) : vf_absent();
            vf_store(present + i, vf_select(vf_is_present(some), some, vf_all(max)));
        }
        LSV_UNROLL
        for (size_t v = 0; v < N_SUMS; v++) {
            const vd x = vd_sub(vd_load_floats(present + v * DOUBLES), vd_all(max));
            sum[v] = vd_add(sum[v], x);
            squares[v] = vd_add(squares[v], vd_mul(x, x));
        }
    }
    LSV_UNROLL
    for (size_t v = 0; v < N_SUMS; v++) {
        vd_store(lanes->sum + v * DOUBLES, sum[v]);
        vd_store(lanes->squares + v * DOUBLES, squares[v]);
    }
}

#endif
