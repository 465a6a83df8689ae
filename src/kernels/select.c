#include "kernels/select.h"

#include "kernels/noise.h"

static float median_of_three(float a, float b, float c) {
    const float low = a < b ? a : b;
    const float high = a < b ? b : a;
    const float capped = c < high ? c : high;
    return capped > low ? capped : low;
}

/* Samples are placed by a hash, so that no regular pattern in a row gives bad pivots. */
static float median_sample(const float *keys, int32_t n, uint32_t salt) {
    const uint32_t hash = lsv_mix((uint32_t)n * 4 + salt);
    float samples[3];
    for (int i = 0; i < 3; i++)
        samples[i] = keys[(uint64_t)(uint32_t)(hash << 10 * i) * (uint32_t)n >> 32];
    return median_of_three(samples[0], samples[1], samples[2]);
}

LSV_HOT static float choose_pivot(const float *keys, int32_t n) {
    float pivot = median_sample(keys, n, 0);
    if (n > 256)
        pivot = median_of_three(pivot, median_sample(keys, n, 1), median_sample(keys, n, 2));
    return pivot > LSV_LOWEST ? pivot : LSV_LOWEST;
}

static bool supplies(lsv_tally have, lsv_tally wanted) {
    return have.count >= wanted.count && have.mass >= wanted.mass;
}

static lsv_tally still_wanted(lsv_tally wanted, lsv_tally have) {
    return (lsv_tally){wanted.count - have.count,
                       wanted.mass > have.mass ? wanted.mass - have.mass : 0};
}

enum {
    FEW_KEYS = 64
};

/* A few keys are quicker to rank than to narrow down: ranking has no branch to mispredict. */
LSV_HOT static lsv_edge finish_by_rank(const lsv_kernels *kernels, const float *keys,
                                       const float *weights, int32_t n, lsv_edge edge) {
    int32_t places[FEW_KEYS];
    int32_t order[FEW_KEYS] = {0};
    kernels->rank(keys, n, places);
    for (int32_t i = 0; i < n; i++)
        order[places[i]] = i;

    lsv_tally have = {0, 0};
    if (!weights)
        have.count = lsv_smaller(edge.rest.count, n);
    while (weights && have.count < n && !supplies(have, edge.rest))
        have.mass += lsv_mass_of(weights[order[have.count++]]);
    const float last = keys[order[have.count - 1]];
    if (!supplies(have, edge.rest) || last < LSV_LOWEST) {
        edge.rest = still_wanted(edge.rest, kernels->tally(keys, weights, n, LSV_LOWEST));
        return edge;
    }
    const lsv_tally greater = kernels->tally(keys, weights, n, lsv_above(last));
    const int32_t n_ties = kernels->tally(keys, NULL, n, last).count - greater.count;
    return (lsv_edge){last, n_ties, still_wanted(edge.rest, greater)};
}

/* Quickselect. Each round drops the pivot, and the side of it that cannot hold the edge. It settles
 * for a pivot that lets in fewer than `slack` keys too many, and then only the edge's key
 * is set. */
LSV_HOT static lsv_edge narrow(const lsv_kernels *kernels, const float *keys, const float *weights,
                               int32_t n, lsv_tally wanted, int32_t slack, lsv_pairs spare) {
    lsv_edge edge = {LSV_LOWEST, 0, wanted};
    while (n > FEW_KEYS) {
        const float pivot = choose_pivot(keys, n);
        const lsv_tally passing = kernels->tally(keys, weights, n, pivot);
        if (supplies(passing, edge.rest)) {
            edge.key = pivot;
            if (passing.count - edge.rest.count < slack)
                return edge;
            n = kernels->keep(keys, weights, 0, n, lsv_above(pivot), FLT_MAX, spare);
            edge.n_ties = passing.count - n;
        } else {
            n = kernels->keep(keys, weights, 0, n, LSV_LOWEST, lsv_below(pivot), spare);
            edge.rest = still_wanted(edge.rest, passing);
        }
        keys = spare.keys;
        weights = weights ? spare.payloads : NULL;
    }
    return n > 0 ? finish_by_rank(kernels, keys, weights, n, edge) : edge;
}

LSV_HOT lsv_edge lsv_select_edge(const lsv_kernels *kernels, const float *keys,
                                 const float *weights, int32_t n, lsv_tally wanted,
                                 lsv_pairs spare) {
    return narrow(kernels, keys, weights, n, wanted, 0, spare);
}

int32_t lsv_select_end_of_ties(const lsv_kernels *kernels, const float *keys, const float *weights,
                               int32_t n, lsv_edge edge) {
    enum {
        RUN = 4 * LSV_BLOCK
    };
    int32_t i = 0;
    /* Skip whole runs while their ties are not enough. */
    for (; i + RUN < n; i += RUN) {
        const float *run_weights = weights ? weights + i : NULL;
        const lsv_tally ties =
            still_wanted(kernels->tally(keys + i, run_weights, RUN, edge.key),
                         kernels->tally(keys + i, run_weights, RUN, lsv_above(edge.key)));
        if (supplies(ties, edge.rest))
            break;
        edge.rest = still_wanted(edge.rest, ties);
    }
    for (lsv_tally ties = {0, 0}; i < n && !supplies(ties, edge.rest); i++) {
        if (keys[i] == edge.key) {
            ties.count++;
            ties.mass += weights ? lsv_mass_of(weights[i]) : 0;
        }
    }
    return i;
}

/* Each column's maximum is a different key, so a floor that k columns pass, k keys pass. Columns
 * take every width-th key, because a model's likeliest tokens tend to be neighbours. */
LSV_HOT float lsv_select_floor(const lsv_kernels *kernels, const float *keys, int32_t n, int32_t k,
                               lsv_pairs spare) {
    if (k > n)
        return LSV_LOWEST;
    const int32_t width = lsv_blocks_in(3 * k) * LSV_BLOCK;
    if (2 * width <= n) {
        kernels->fold(keys, n, width, spare.keys);
        keys = spare.keys;
        n = width;
    }
    return narrow(kernels, keys, NULL, n, (lsv_tally){k, 0}, 1 + k / 8, spare).key;
}

/* ---- Sorting: a quicksort whose partitions keep order, so ties need no second key ---- */

static lsv_pairs pairs_from(lsv_pairs pairs, int32_t first) {
    return (lsv_pairs){pairs.keys + first, (int32_t *)pairs.payloads + first};
}

static void copy_pairs(lsv_pairs to, lsv_pairs from, int32_t n) {
    memcpy(to.keys, from.keys, (size_t)n * sizeof(float));
    memcpy(to.payloads, from.payloads, (size_t)n * sizeof(int32_t));
}

static void sort_short(const lsv_kernels *kernels, lsv_pairs pairs, int32_t n, lsv_pairs spare) {
    int32_t places[LSV_SHORT_SORT];
    kernels->rank(pairs.keys, n, places);
    copy_pairs(spare, pairs, n);
    for (int32_t i = 0; i < n; i++)
        copy_pairs(pairs_from(pairs, places[i]), pairs_from(spare, i), 1);
}

static int32_t split(const lsv_kernels *kernels, lsv_pairs pairs, int32_t n, float floor,
                     lsv_pairs spare) {
    const int32_t n_high = kernels->partition(pairs, n, floor, spare);
    copy_pairs(pairs_from(pairs, n_high), spare, n - n_high);
    return n_high;
}

/* It recurses only into the shorter side, so at most 22 deep. */
/* NOLINTNEXTLINE(misc-no-recursion) */
void lsv_sort(const lsv_kernels *kernels, lsv_pairs pairs, int32_t n, lsv_pairs spare) {
    while (n > LSV_SHORT_SORT) {
        const float pivot = choose_pivot(pairs.keys, n);
        const int32_t n_high = split(kernels, pairs, n, pivot, spare);
        if (n_high == n) {
            /* The pivot is the least key, so its ties are finished once they are at the end. */
            n = split(kernels, pairs, n, lsv_above(pivot), spare);
        } else if (n_high > n / 2) {
            lsv_sort(kernels, pairs_from(pairs, n_high), n - n_high, spare);
            n = n_high;
        } else {
            lsv_sort(kernels, pairs, n_high, spare);
            pairs = pairs_from(pairs, n_high);
            n -= n_high;
        }
    }
    sort_short(kernels, pairs, n, spare);
}

/* Each key is its own payload, and so is written twice to the same place. */
void lsv_sort_keys(const lsv_kernels *kernels, float *keys, int32_t n, float *spare) {
    lsv_sort(kernels, (lsv_pairs){keys, keys}, n, (lsv_pairs){spare, spare});
}
