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
    vf allowed; /* only under a mask: without one, it is `sum` */
    vf squares;
    vh top_signed; /* the greatest 16-bit logits, read as integers */
    vh top_unsigned;
} running_sums;

LSV_INLINE vf read_vector(const void *logits, int32_t type, size_t i) {
    if (type == LSV_F32)
        return vf_load((const char *)logits + 4 * i);
    if (type == LSV_F16)
        return vf_load_f16((const char *)logits + 2 * i);
    return vf_of_bits(vi_shl(vi_load_u16((const char *)logits + 2 * i), 16));
}

/* Every vector set is little-endian, so a vector of 16 has half a word to itself. */
LSV_INLINE vm mask_at(const uint32_t *mask, size_t i) {
    uint16_t half;
    memcpy(&half, (const char *)mask + i / 16 * sizeof half, sizeof half);
    return vm_from_bits(WIDTH == 16 ? half : mask[i / 32] >> i % 32);
}

LSV_INLINE vf apply_mask(vf z, const uint32_t *mask, size_t i) {
    return vf_select(mask_at(mask, i), z, vf_absent());
}

/* A 16-bit float is a sign and a magnitude, so integer instructions can compare them before any is
 * widened. The greatest is the signed maximum or, if that is negative, the unsigned minimum. */
LSV_INLINE vf scan_halves(const char *logits, int32_t type, running_sums *sums) {
    vh highest = vh_load(logits + 2 * (LSV_BLOCK - HALVES));
    vh lowest = highest;
    vh top_unsigned = highest;
    LSV_UNROLL
    for (int i = LSV_BLOCK - 2 * HALVES; i >= 0; i -= HALVES) {
        vh halves = vh_load(logits + 2 * i);
        vf_pin(halves);
        highest = vh_max_signed(highest, halves);
        lowest = vh_min_unsigned(lowest, halves);
        top_unsigned = vh_max_unsigned(top_unsigned, halves);
    }
    highest = vh_max_signed(highest, vh_zero());
    sums->top_signed = vh_max_signed(sums->top_signed, highest);
    sums->top_unsigned = vh_max_unsigned(sums->top_unsigned, top_unsigned);
    vf_pin(sums->top_signed);
    vf_pin(sums->top_unsigned);

    uint16_t greatest[HALVES];
    vh_store(greatest, vh_max_unsigned(highest, lowest));
    const vf first = read_vector(greatest, type, 0);
    return HALVES == WIDTH ? first : vf_max(first, read_vector(greatest, type, HALVES - WIDTH));
}

/* What a sum would show: NaN and the infinities have the greatest magnitudes of their sign. */
LSV_INLINE double sum_of_halves(const running_sums *sums, int32_t type) {
    const unsigned infinity = type == LSV_F16 ? 0x7c00 : 0x7f80;
    uint16_t positive[HALVES];
    uint16_t negative[HALVES];
    vh_store(positive, sums->top_signed);
    vh_store(negative, sums->top_unsigned);
    bool bad = false;
    bool absent = false;
    for (int i = 0; i < HALVES; i++) {
        bad |= positive[i] >= infinity || negative[i] > (0x8000 | infinity);
        absent |= negative[i] == (0x8000 | infinity);
    }
    return bad ? INFINITY : absent ? -INFINITY : 0.0;
}

/* A vector that holds the block's maximum in some lane. Summing is also the cheapest check for
 * NaN and +infinity, since either one survives every addition. */
LSV_INLINE vf scan_block(lsv_logits source, scan_kind kind, size_t block, running_sums *sums) {
    if (kind.type != LSV_F32 && !kind.masked && !kind.squares)
        return scan_halves((const char *)source.logits + 2 * block * LSV_BLOCK, kind.type, sums);
    vf max = vf_absent();
    vf sum = vf_all(0.0f);
    vf allowed = vf_all(0.0f);
    vf squares = vf_all(0.0f);
    LSV_UNROLL
    for (size_t v = 0; v < PER_BLOCK; v += 2) {
        const size_t i = (block + 1) * LSV_BLOCK - (v + 2) * WIDTH;
        vf b = read_vector(source.logits, kind.type, i + WIDTH);
        vf a = read_vector(source.logits, kind.type, i);
        vf_pin(a);
        vf_pin(b);
        sum = v ? vf_add(sum, vf_add(a, b)) : vf_add(a, b);
        if (kind.squares && kind.masked) {
            a = vf_or_zero(mask_at(source.mask, i), a);
            b = vf_or_zero(mask_at(source.mask, i + WIDTH), b);
            allowed = vf_add(allowed, vf_add(a, b));
        }
        if (kind.squares)
            squares = vf_madd(a, a, vf_madd(b, b, squares));
        if (kind.masked) {
            max = vf_select(mask_at(source.mask, i), v ? vf_max(max, a) : a, max);
            max = vf_select(mask_at(source.mask, i + WIDTH), vf_max(max, b), max);
        } else {
            max = v ? vf_max(max, vf_max(a, b)) : vf_max(a, b);
        }
    }
    sums->sum = vf_add(sums->sum, sum);
    if (kind.squares)
        sums->squares = vf_add(sums->squares, squares);
    if (kind.squares && kind.masked)
        sums->allowed = vf_add(sums->allowed, allowed);
    vf_pin(sums->sum);
    if (kind.squares)
        vf_pin(sums->squares);
    vf_pin(max);
    return max;
}

LSV_INLINE void flush_sums(running_sums *sums, lsv_scan *result) {
    result->sum += vf_sum_lanes(sums->sum);
    result->squares += vf_sum_lanes(sums->squares);
    result->allowed += vf_sum_lanes(sums->allowed);
    sums->sum = sums->allowed = sums->squares = vf_all(0.0f);
}

/* The row from `block` on, as a source of its own. */
LSV_INLINE lsv_logits source_from(lsv_logits source, int32_t type, int32_t block) {
    const size_t first = (size_t)block * LSV_BLOCK;
    return (lsv_logits){(const char *)source.logits + first * (type == LSV_F32 ? 4 : 2),
                        source.mask ? source.mask + first / 32 : NULL, source.n - (int32_t)first,
                        type};
}

/* A last block that is not whole. The common kind stays out of the scalar kernels' cold code. */
LSV_INLINE lsv_scan scan_last(lsv_logits tail, scan_kind kind, float *maximum) {
    if (kind.type != LSV_F32 || kind.masked || kind.squares)
        return lsv_kernels_scalar.scan(&tail, kind.squares, maximum);
    vf max = vf_absent();
    vf sum = vf_all(0.0f);
    for (int32_t i = 0; i < tail.n; i += WIDTH) {
        const int32_t left = lsv_smaller(tail.n - i, WIDTH);
        const vf z = load_up_to((const char *)tail.logits + 4 * (size_t)i, left);
        max = vf_max(max, z);
        sum = vf_add(sum, vf_or_zero(vm_from_bits((UINT32_C(1) << left) - 1), z));
    }
    *maximum = vf_max_lane(max);
    return (lsv_scan){.max = *maximum, .sum = vf_sum_lanes(sum)};
}

LSV_INLINE lsv_scan scan_as(const lsv_logits *given, scan_kind kind, float *maxima) {
    const lsv_logits source = *given;
    const int32_t n_whole = source.n / LSV_BLOCK;
    lsv_scan result = {.max = -INFINITY};
    if (source.n % LSV_BLOCK)
        result = scan_last(source_from(source, kind.type, n_whole), kind, maxima + n_whole);

    running_sums sums = {vf_all(0.0f), vf_all(0.0f), vf_all(0.0f), vh_zero(), vh_zero()};
    vf max = vf_all(result.max);
    /* Backwards: the row's end was written last, so it is likeliest to be in a near cache, and the
     * low ids, where the likely tokens are, stay there for the gather. */
    int32_t block = n_whole;
    while (block % WIDTH) {
        const vf some = scan_block(source, kind, (size_t)--block, &sums);
        maxima[block] = vf_max_lane(some);
        max = vf_max(max, some);
    }
    flush_sums(&sums, &result);
    /* WIDTH blocks at a time, so that reducing each to one value is shared between them. */
    for (block -= WIDTH; block >= 0; block -= WIDTH) {
        const lsv_logits group = source_from(source, kind.type, block);
        vf each[WIDTH];
        LSV_UNROLL
        for (int i = WIDTH - 1; i >= 0; i--)
            each[i] = scan_block(group, kind, (size_t)i, &sums);
        const vf reduced = vf_max_of_each(each);
        vf_store(maxima + block, reduced);
        max = vf_max(max, reduced);
        if (kind.squares) /* only then does the sums' accuracy matter */
            flush_sums(&sums, &result);
    }
    flush_sums(&sums, &result);
    if (kind.type != LSV_F32)
        result.sum += sum_of_halves(&sums, kind.type);
    if (!kind.masked)
        result.allowed = result.sum;
    result.max = lsv_unsigned_zero(vf_max_lane(max));
    return result;
}

LSV_INLINE lsv_scan scan_type(const lsv_logits *source, int32_t type, bool want_squares,
                              float *maxima) {
    if (source->mask && want_squares)
        return scan_as(source, (scan_kind){type, true, true}, maxima);
    if (source->mask)
        return scan_as(source, (scan_kind){type, true, false}, maxima);
    if (want_squares)
        return scan_as(source, (scan_kind){type, false, true}, maxima);
    return scan_as(source, (scan_kind){type, false, false}, maxima);
}

LSV_APART static lsv_scan scan_any(const lsv_logits *source, bool want_squares, float *maxima) {
    if (source->type == LSV_F32)
        return scan_type(source, LSV_F32, want_squares, maxima);
    if (source->type == LSV_F16)
        return scan_type(source, LSV_F16, want_squares, maxima);
    return scan_type(source, LSV_BF16, want_squares, maxima);
}

LSV_HOT_FIRST static lsv_scan scan(const lsv_logits *source, bool want_squares, float *maxima) {
    if (source->type != LSV_F32 || source->mask || want_squares)
        return scan_any(source, want_squares, maxima);
    return scan_as(source, (scan_kind){LSV_F32, false, false}, maxima);
}

static void load(const lsv_logits *given, int32_t first_block, int32_t n_blocks, float *out) {
    const lsv_logits source = *given;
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
