/* Reading the caller's row. */
#ifndef LSV_KERNELS_SIMD_SCAN_H
#define LSV_KERNELS_SIMD_SCAN_H

/* What one copy of the scan loop is compiled for. */
typedef struct scan_kind {
    int32_t type;
    bool masked;
    bool squares;
} scan_kind;

typedef struct running_sums {
    vf sum;
    vf squares;
} running_sums;

LSV_INLINE vf read_vector(const void *logits, int32_t type, size_t i) {
    if (type == LSV_F32)
        return vf_load((const char *)logits + 4 * i);
    if (type == LSV_F16)
        return vf_load_f16((const char *)logits + 2 * i);
    return vf_of_bits(vi_shl(vi_load_u16((const char *)logits + 2 * i), 16));
}

LSV_INLINE vf apply_mask(vf z, const uint32_t *mask, size_t i) {
    return vf_select(vm_from_bits(mask[i / 32] >> i % 32), z, vf_absent());
}

/* Two neighbouring vectors' worth of logits, in any order if there is no mask. */
LSV_INLINE void read_two(const void *logits, scan_kind kind, size_t i, vf *a, vf *b) {
    if (kind.type == LSV_BF16 && !kind.masked) {
        /* A bf16 is a float's top half, so one load holds both vectors. */
        const vi both = vi_bits_of(vf_load((const char *)logits + 2 * i));
        *a = vf_of_bits(vi_shl(both, 16));
        *b = vf_of_bits(vi_and(both, vi_all(0xffff0000)));
    } else {
        *a = read_vector(logits, kind.type, i);
        *b = read_vector(logits, kind.type, i + WIDTH);
    }
}

/* A vector that holds the block's maximum in some lane. Summing is also the cheapest check for
 * NaN and +infinity, since either one survives every addition. */
LSV_INLINE vf scan_block(lsv_source source, scan_kind kind, size_t block, running_sums *sums) {
    vf max = vf_absent();
    vf sum = vf_all(0.0f);
    vf squares = vf_all(0.0f);
    LSV_UNROLL
    for (size_t v = 0; v < PER_BLOCK; v += 2) {
        const size_t i = block * LSV_BLOCK + v * WIDTH;
        vf a;
        vf b;
        read_two(source.logits, kind, i, &a, &b);
        sum = v ? vf_add(sum, vf_add(a, b)) : vf_add(a, b);
        if (kind.squares)
            squares = vf_rough_madd(a, a, vf_rough_madd(b, b, squares));
        if (kind.masked) {
            a = apply_mask(a, source.mask, i);
            b = apply_mask(b, source.mask, i + WIDTH);
        }
        max = v ? vf_max(max, vf_max(a, b)) : vf_max(a, b);
    }
    sums->sum = vf_add(sums->sum, sum);
    if (kind.squares)
        sums->squares = vf_add(sums->squares, squares);
    return max;
}

LSV_INLINE void flush_sums(running_sums *sums, lsv_scan *result) {
    result->sum += vf_sum_lanes(sums->sum);
    result->squares += vf_sum_lanes(sums->squares);
    *sums = (running_sums){vf_all(0.0f), vf_all(0.0f)};
}

/* The row from `block` on, as a source of its own. */
static lsv_source source_from(const lsv_source *source, int32_t block) {
    const size_t first = (size_t)block * LSV_BLOCK;
    return (lsv_source){(const char *)source->logits + first * (source->type == LSV_F32 ? 4 : 2),
                        source->mask ? source->mask + first / 32 : NULL, source->n - (int32_t)first,
                        source->type};
}

LSV_INLINE lsv_scan scan_as(const lsv_source *given, scan_kind kind, float *maxima) {
    const lsv_source source = *given;
    const int32_t n_whole = source.n / LSV_BLOCK;
    lsv_scan result = {-INFINITY, 0.0, 0.0};
    if (source.n % LSV_BLOCK) {
        const lsv_source tail = source_from(given, n_whole);
        result = lsv_kernels_scalar.scan(&tail, kind.squares, maxima + n_whole);
    }

    running_sums sums = {vf_all(0.0f), vf_all(0.0f)};
    vf max = vf_all(result.max);
    int32_t block = 0;
    /* WIDTH blocks at a time, so that reducing each to one value is shared between them. */
    for (; block + WIDTH <= n_whole; block += WIDTH) {
        vf each[WIDTH];
        LSV_UNROLL
        for (size_t i = 0; i < WIDTH; i++)
            each[i] = scan_block(source, kind, (size_t)block + i, &sums);
        const vf reduced = vf_max_of_each(each);
        vf_store(maxima + block, reduced);
        max = vf_max(max, reduced);
        if (kind.squares) /* only then does the sums' accuracy matter */
            flush_sums(&sums, &result);
    }
    for (; block < n_whole; block++) {
        const vf some = scan_block(source, kind, (size_t)block, &sums);
        maxima[block] = vf_max_lane(some);
        max = vf_max(max, some);
    }
    flush_sums(&sums, &result);
    result.max = vf_max_lane(max) + 0.0f;
    return result;
}

LSV_INLINE lsv_scan scan_type(const lsv_source *source, int32_t type, bool want_squares,
                              float *maxima) {
    if (source->mask)
        return scan_as(source, (scan_kind){type, true, false}, maxima);
    if (want_squares)
        return scan_as(source, (scan_kind){type, false, true}, maxima);
    return scan_as(source, (scan_kind){type, false, false}, maxima);
}

static lsv_scan scan(const lsv_source *source, bool want_squares, float *maxima) {
    if (source->type == LSV_F32)
        return scan_type(source, LSV_F32, want_squares, maxima);
    if (source->type == LSV_F16)
        return scan_type(source, LSV_F16, want_squares, maxima);
    return scan_type(source, LSV_BF16, want_squares, maxima);
}

static void load(const lsv_source *given, int32_t first_block, int32_t n_blocks, float *out) {
    const lsv_source source = *given;
    const int32_t n_whole = lsv_smaller(n_blocks, source.n / LSV_BLOCK - first_block);
    const size_t first = (size_t)first_block * LSV_BLOCK;
    const size_t n = (size_t)n_whole * LSV_BLOCK;
    for (size_t i = 0; i < n; i += WIDTH) {
        const vf z = read_vector(source.logits, source.type, first + i);
        vf_store(out + i, source.mask ? apply_mask(z, source.mask, first + i) : z);
    }
    if (n_whole < n_blocks)
        lsv_kernels_scalar.load(given, first_block + n_whole, 1, out + n);
}

#endif
