/* noise.h's hash and score bound, a vector at a time. */
#ifndef LSV_KERNELS_SIMD_BOUNDS_H
#define LSV_KERNELS_SIMD_BOUNDS_H

LSV_INLINE vi mix(vi x) {
    x = vi_mul(vi_xor(x, vi_shr(x, 16)), vi_all(LSV_MIX_FIRST));
    x = vi_mul(vi_xor(x, vi_shr(x, 13)), vi_all(LSV_MIX_SECOND));
    return vi_xor(x, vi_shr(x, 16));
}

LSV_INLINE vi noise_words(uint64_t noise, lsv_purpose purpose, vi index) {
    const vi counter = vi_add(vi_shl(index, 2), vi_all(purpose + (uint32_t)noise));
    return mix(vi_xor(mix(counter), vi_all((uint32_t)(noise >> 32))));
}

LSV_INLINE vf score_bounds(vf z, float max, vi least) {
    const vf log_bits = vf_convert(vi_bits_of(vf_convert(least)));
    return vf_sub(vf_add(vf_sub(z, vf_all(max)), vf_all(LSV_BOUND_OFFSET)),
                  vf_mul(log_bits, vf_all(LSV_BOUND_SLOPE)));
}

/* Whole vectors, or a single one with only `left` values. It takes noise_words step by step. */
LSV_INLINE vf bound_vectors(const float *z, const lsv_token *ids, int32_t first, int n_vectors,
                            int32_t left, float max, uint64_t noise, float *bounds) {
    vi word[4];
    FOR_BATCH(word, ids ? vi_shr(vi_bits_of(load_up_to(ids + first + v * WIDTH, left)), 6)
                        : vi_from(first + v * WIDTH))
    FOR_BATCH(word, mix(vi_add(vi_shl(word[v], 2), vi_all(LSV_FOR_BLOCK + (uint32_t)noise))))
    FOR_BATCH(word, mix(vi_xor(word[v], vi_all((uint32_t)(noise >> 32)))))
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
