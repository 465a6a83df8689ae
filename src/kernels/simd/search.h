/* Comparing, selecting and packing. */
#ifndef LSV_KERNELS_SIMD_SEARCH_H
#define LSV_KERNELS_SIMD_SEARCH_H

LSV_INLINE vf max_of_block(const float *z) {
    vf max = vf_max(vf_load(z), vf_load(z + WIDTH));
    LSV_UNROLL
    for (size_t v = 2; v < PER_BLOCK; v += 2)
        max = vf_max(max, vf_max(vf_load(z + v * WIDTH), vf_load(z + (v + 1) * WIDTH)));
    return max;
}

HOT_KERNEL static float max_of(const float *z, int32_t n) {
    vf max = vf_absent();
    int32_t i = 0;
    for (; i + LSV_BLOCK <= n; i += LSV_BLOCK)
        max = vf_max(max, max_of_block(z + i));
    for (; i < n; i += WIDTH)
        max = vf_max(max, load_up_to(z + i, n - i));
    return lsv_unsigned_zero(vf_max_lane(max));
}

HOT_KERNEL static void fold(const float *z, int32_t n, int32_t width, float *out) {
    for (int32_t i = 0; i < width; i += WIDTH)
        vf_store(out + i, vf_absent());
    for (int32_t first = 0; first < n; first += width) {
        const int32_t count = lsv_smaller(width, n - first);
        for (int32_t i = 0; i < count; i += WIDTH)
            vf_store(out + i, vf_max(vf_load(out + i), load_up_to(z + first + i, count - i)));
    }
}

HOT_KERNEL static int32_t find(const float *z, int32_t n, float floor) {
    const vf least = vf_all(floor);
    int32_t i = 0;
    while (i + LSV_BLOCK <= n && !vm_bits(vf_ge(max_of_block(z + i), least)))
        i += LSV_BLOCK;
    for (; i < n; i += WIDTH) {
        const uint32_t found = vm_bits(vf_ge(load_up_to(z + i, n - i), least));
        if (found)
            return i + __builtin_ctz(found);
    }
    return n;
}

typedef struct keeping {
    const float *keys;
    const float *payloads;
    int32_t first;
    float low;
    float high;
    lsv_pairs out;
    int32_t count;
} keeping;

/* Whole vectors, or a single one with only `left` values. Storing whole vectors is safe in place:
 * they end no later than those just read. All are read first, so that no load waits to learn where
 * a store went. */
LSV_INLINE void keep_vectors(keeping *job, int32_t first, int n_vectors, int32_t left) {
    vf keys[PER_BLOCK];
    vf payloads[PER_BLOCK];
    LSV_UNROLL
    for (int v = 0; v < n_vectors; v++) {
        const int32_t i = first + v * WIDTH;
        keys[v] = load_up_to(job->keys + i, left);
        payloads[v] = job->payloads ? load_up_to(job->payloads + i, left)
                                    : vf_of_bits(vi_from(job->first + i));
    }
    LSV_UNROLL
    for (int v = 0; v < n_vectors; v++) {
        const vm kept = vm_and(vf_ge(keys[v], vf_all(job->low)), vf_ge(vf_all(job->high), keys[v]));
        vf_store(job->out.keys + job->count, vf_pack(kept, keys[v]));
        vf_store((float *)job->out.payloads + job->count, vf_pack(kept, payloads[v]));
        job->count += vm_count(kept);
    }
}

/* A few keys are quicker to pick out one by one than to pack. */
LSV_INLINE void keep_few(keeping *job, int32_t first, uint64_t passing) {
    for (; passing; passing &= passing - 1) {
        const int32_t i = first + __builtin_ctzll(passing);
        const float key = job->keys[i];
        int32_t payload = job->first + i;
        if (job->payloads)
            memcpy(&payload, job->payloads + i, sizeof payload);
        job->out.keys[job->count] = key;
        memcpy((int32_t *)job->out.payloads + job->count, &payload, sizeof payload);
        job->count += key <= job->high;
    }
}

LSV_INLINE int32_t keep_all_of(keeping job, int32_t n) {
    int32_t i = 0;
    for (; i + LSV_BLOCK <= n; i += LSV_BLOCK) {
        uint64_t passing = 0;
        LSV_UNROLL
        for (int32_t v = 0; v < LSV_BLOCK; v += WIDTH)
            passing |= (uint64_t)vm_bits(vf_ge(vf_load(job.keys + i + v), vf_all(job.low))) << v;
        if (__builtin_popcountll(passing) <= PER_BLOCK) {
            keep_few(&job, i, passing);
            continue;
        }
        keep_vectors(&job, i, PER_BLOCK, WIDTH);
    }
    for (; i < n; i += WIDTH)
        keep_vectors(&job, i, 1, n - i);
    return job.count;
}

HOT_KERNEL static int32_t keep(const float *keys, const void *payloads, int32_t first, int32_t n,
                               float low, float high, lsv_pairs out) {
    if (payloads)
        return keep_all_of((keeping){keys, payloads, 0, low, high, out, 0}, n);
    return keep_all_of((keeping){keys, NULL, first, low, high, out, 0}, n);
}

static int32_t partition(lsv_pairs pairs, int32_t n, float floor, lsv_pairs rest) {
    int32_t count = 0;
    for (int32_t i = 0; i < n; i += WIDTH) {
        const vf key = load_up_to(pairs.keys + i, n - i);
        const vf payload = load_up_to((const float *)pairs.payloads + i, n - i);
        const vm high = vf_ge(key, vf_all(floor));
        vf_store(rest.keys + (i - count), vf_pack(vm_not(high), key));
        vf_store((float *)rest.payloads + (i - count), vf_pack(vm_not(high), payload));
        store_up_to(pairs.keys + count, n - count, vf_pack(high, key));
        store_up_to((float *)pairs.payloads + count, n - count, vf_pack(high, payload));
        count += vm_count(high);
    }
    return count;
}

HOT_KERNEL static void rank(const float *keys, int32_t n, int32_t *places) {
    for (int32_t first = 0; first < n; first += WIDTH) {
        const vf mine = load_up_to(keys + first, n - first);
        vi ahead = vi_all(0);
        int32_t j = 0;
        for (; j < first; j++)
            ahead = vi_count(ahead, vf_ge(vf_all(keys[j]), mine));
        /* Within this vector, a tie is ahead only of the lanes after its own. */
        for (uint32_t later = ~UINT32_C(1); j < lsv_smaller(first + WIDTH, n); j++, later <<= 1) {
            const vf other = vf_all(keys[j]);
            const vm tie = vm_and(vf_ge(other, mine), vm_from_bits(later));
            ahead = vi_count(ahead, vm_or(vf_gt(other, mine), tie));
        }
        for (; j < n; j++)
            ahead = vi_count(ahead, vf_gt(vf_all(keys[j]), mine));
        store_up_to(places + first, n - first, vf_of_bits(ahead));
    }
}

HOT_KERNEL static void remove_below(const float *keys, int32_t n, float floor, float *z) {
    for (int32_t i = 0; i < n; i += WIDTH) {
        const vm kept = vf_ge(load_up_to(keys + i, n - i), vf_all(floor));
        store_up_to(z + i, n - i, vf_select(kept, load_up_to(z + i, n - i), vf_absent()));
    }
}

/* Padding has the bits of -infinity, which are no token's. */
LSV_INLINE vm pairs_at(const lsv_token *tokens, int32_t left, lsv_token a, lsv_token b) {
    return vm_and(vi_eq(vi_bits_of(load_up_to(tokens, left)), vi_all((uint32_t)a)),
                  vi_eq(vi_bits_of(load_up_to(tokens + 1, left)), vi_all((uint32_t)b)));
}

/* Most pairs are rare, so it first asks whether a block's worth of tokens has any. */
static int32_t find_pairs(const lsv_token *tokens, int32_t n, lsv_token a, lsv_token b,
                          int32_t *out) {
    int32_t count = 0;
    for (int32_t first = 0; first < n - 1; first += LSV_BLOCK) {
        const int32_t end = lsv_smaller(first + LSV_BLOCK, n - 1);
        if (end - first == LSV_BLOCK) {
            vm any = pairs_at(tokens + first, WIDTH, a, b);
            LSV_UNROLL
            for (int32_t i = WIDTH; i < LSV_BLOCK; i += WIDTH)
                any = vm_or(any, pairs_at(tokens + first + i, WIDTH, a, b));
            if (!vm_bits(any))
                continue;
        }
        for (int32_t i = first; i < end; i += WIDTH) {
            const vm found = pairs_at(tokens + i, end - i, a, b);
            vf_store(out + count, vf_pack(found, vf_of_bits(vi_from(i))));
            count += vm_count(found);
        }
    }
    return count;
}

#endif
