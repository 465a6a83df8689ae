#include "sorts.h"

#include <algorithm>
#include <cstring>

#ifdef HAVE_HIGHWAY
#include <hwy/contrib/sort/vqsort.h>
#endif

void sort_with_std(void *job, void *row) {
    struct entry {
        float logit;
        lsv_token token;
    };
    const sort_job sort = *static_cast<sort_job *>(job);
    entry *entries = static_cast<entry *>(sort.scratch);
    for (lsv_token token = 0; token < sort.n_vocab; token++)
        entries[token] = {static_cast<float *>(row)[token], token};

    // Ties may come in any order, which spares it a second comparison.
    const auto greater = [](entry a, entry b) { return a.logit > b.logit; };
    if (sort.n_top < sort.n_vocab)
        std::partial_sort(entries, entries + sort.n_top, entries + sort.n_vocab, greater);
    else
        std::sort(entries, entries + sort.n_vocab, greater);

    for (int32_t i = 0; i < sort.n_top; i++) {
        sort.tokens[i] = entries[i].token;
        sort.logits[i] = entries[i].logit;
    }
}

#ifdef HAVE_HIGHWAY

// Between a float's bits and a signed integer with the same order, in either direction.
static int32_t flip_negatives(int32_t bits) {
    return bits < 0 ? bits ^ INT32_MAX : bits;
}

// Each logit and its token share one 64-bit key.
void sort_with_vqsort(void *job, void *row) {
    static const hwy::Sorter sorter;
    const sort_job sort = *static_cast<sort_job *>(job);
    int64_t *keys = static_cast<int64_t *>(sort.scratch);
    for (lsv_token token = 0; token < sort.n_vocab; token++) {
        int32_t bits;
        std::memcpy(&bits, static_cast<float *>(row) + token, sizeof bits);
        keys[token] = flip_negatives(bits) * (INT64_C(1) << 32) + (INT32_MAX - token);
    }

    sorter(keys, static_cast<size_t>(sort.n_vocab), hwy::SortDescending());

    for (int32_t i = 0; i < sort.n_top; i++) {
        const int32_t bits = flip_negatives(static_cast<int32_t>(keys[i] >> 32));
        sort.tokens[i] = INT32_MAX - static_cast<int32_t>(keys[i] & INT32_MAX);
        std::memcpy(&sort.logits[i], &bits, sizeof bits);
    }
}

#endif
