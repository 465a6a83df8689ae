/* noise.h's hash and score bound, a vector at a time. */
#ifndef LSV_KERNELS_SIMD_BOUNDS_H
#define LSV_KERNELS_SIMD_BOUNDS_H

/* lsv_mix is fold, multiplications, fold. A fold undoes itself and passes through xor, so the two
 * that meet in lsv_noise_word cancel, and leave only a fold of the key. */
LSV_INLINE vi folded(vi x) {
    return vi_xor(x, vi_shr(x, 16));
}

LSV_INLINE vi multiplied(vi x) {
    x = vi_mul(x, vi_all(LSV_MIX_FIRST));
    return vi_mul(vi_xor(x, vi_shr(x, 13)), vi_all(LSV_MIX_SECOND));
}

LSV_INLINE vi first_half(uint64_t noise, lsv_purpose purpose, vi index) {
    return multiplied(folded(vi_add(vi_shl(index, 2), vi_all(purpose + (uint32_t)noise))));
}

LSV_INLINE vi second_half(uint64_t noise, vi x) {
    return folded(multiplied(vi_xor(x, vi_all((uint32_t)(noise >> 32 ^ noise >> 48)))));
}

LSV_INLINE vi noise_words(uint64_t noise, lsv_purpose purpose, vi index) {
    return second_half(noise, first_half(noise, purpose, index));
}

LSV_INLINE vf score_bounds(vf z, float max, vi least) {
    const vf log_bits = vf_convert(vi_bits_of(vf_convert(least)));
    return vf_sub(vf_add(vf_sub(z, vf_all(max)), vf_all(LSV_BOUND_OFFSET)),
                  vf_mul(log_bits, vf_all(LSV_BOUND_SLOPE)));
}

/* Whole vectors, or a single one with only `left` values. */
LSV_INLINE vf bound_vectors(const float *z, const lsv_token *ids, int32_t first, int n_vectors,
                            int32_t left, float max, uint64_t noise, float *bounds) {
    vi word[4];
    FOR_BATCH(word, ids ? vi_shr(vi_bits_of(load_up_to(ids + first + v * WIDTH, left)), 6)
                        : vi_from(first + v * WIDTH))
    FOR_BATCH(word, first_half(noise, LSV_FOR_BLOCK, word[v]))
    FOR_BATCH(word, second_half(noise, word[v]))
    vf greatest = vf_absent();
    LSV_UNROLL
    for (int v = 0; v < n_vectors; v++) {
        const int32_t i = first + v * WIDTH;
        const vf bound = score_bounds(load_up_to(z + i, left), max, vi_shr(word[v], 8));
        store_up_to(bounds + i, left, bound);
        greatest = vf_max(greatest, bound);
    }
    return greatest;
}

HOT_KERNEL static float bound_blocks(const float *z, const lsv_token *ids, int32_t n, float max,
                                     uint64_t noise, float *bounds) {
    vf greatest = vf_absent();
    int32_t i = 0;
    for (; !ids && i + 4 * WIDTH <= n; i += 4 * WIDTH)
        greatest = vf_max(greatest, bound_vectors(z, NULL, i, 4, WIDTH, max, noise, bounds));
    for (; i < n; i += WIDTH)
        greatest = vf_max(greatest, bound_vectors(z, ids, i, 1, n - i, max, noise, bounds));
    return vf_max_lane(greatest);
}

HOT_KERNEL static float bound_tokens(const float *z, const lsv_token *ids, lsv_token first,
                                     int32_t n, float max, uint64_t noise, float *bounds) {
    vi block_word = vi_all(lsv_noise_word(noise, LSV_FOR_BLOCK, (uint32_t)first / LSV_BLOCK));
    vi leader_word = vi_all(lsv_noise_word(noise, LSV_FOR_LEADER, (uint32_t)first / LSV_BLOCK));
    vf greatest = vf_absent();
    for (int32_t i = 0; i < n; i += WIDTH) {
        const vi id = ids ? vi_bits_of(load_up_to(ids + i, n - i)) : vi_from(first + i);
        if (ids) {
            block_word = noise_words(noise, LSV_FOR_BLOCK, vi_shr(id, 6));
            leader_word = noise_words(noise, LSV_FOR_LEADER, vi_shr(id, 6));
        }
        const vm leads =
            vi_eq(vi_and(id, vi_all(LSV_BLOCK - 1)), vi_shr(leader_word, LSV_LEADER_SHIFT));
        const vi own = vi_shl(vi_shr(noise_words(noise, LSV_FOR_TOKEN, id), 8), 6);
        const vi extra = vi_bits_of(vf_or_zero(vm_not(leads), vf_of_bits(own)));
        const vf bound =
            score_bounds(load_up_to(z + i, n - i), max, vi_add(vi_shr(block_word, 8), extra));
        store_up_to(bounds + i, n - i, bound);
        greatest = vf_max(greatest, bound);
    }
    return vf_max_lane(greatest);
}

#endif
