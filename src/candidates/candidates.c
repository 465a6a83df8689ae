#include "candidates/candidates.h"

static lsv_pairs pairs_of(const lsv_candidates *candidates) {
    return (lsv_pairs){candidates->z, candidates->ids};
}

LSV_APART static double sigma_of(const lsv_candidates *candidates) {
    const float max = candidates->summary.max;
    lsv_lanes lanes = {{0}, {0}};
    if (candidates->n == candidates->n_vocab) {
        candidates->work->kernels->spread(candidates->z, candidates->n, max, &lanes);
    } else {
        for (int32_t i = 0; i < candidates->n; i++) {
            const uint32_t lane = (uint32_t)candidates->ids[i] % LSV_LANES;
            const double x = (double)candidates->z[i] - max;
            lanes.sum[lane] += x;
            lanes.squares[lane] += x * x;
        }
    }
    return lsv_sigma_of(&lanes, lsv_count_present(candidates));
}

static lsv_weight_sums weigh(lsv_candidates *candidates, bool want_moment) {
    const lsv_workspace *work = candidates->work;
    candidates->weighed = true;
    return work->kernels->weigh(candidates->z, candidates->n, candidates->summary.max, want_moment,
                                work->weights);
}

LSV_HOT const lsv_summary *lsv_summarise(lsv_candidates *candidates, unsigned needs) {
    lsv_summary *summary = &candidates->summary;
    const unsigned missing = (needs | LSV_KNOW_MAX) & ~summary->known;
    if (missing & LSV_KNOW_MAX)
        summary->max = candidates->work->kernels->max(candidates->z, candidates->n);
    if (missing & LSV_KNOW_ENTROPY)
        summary->sums = weigh(candidates, missing & LSV_KNOW_MOMENT);
    if (missing & LSV_KNOW_SIGMA)
        summary->sigma = sigma_of(candidates);
    summary->known |= missing;
    return summary;
}

LSV_HOT float *lsv_weights(lsv_candidates *candidates) {
    lsv_summarise(candidates, LSV_KNOW_MASS);
    if (!candidates->weighed)
        weigh(candidates, false);
    return candidates->work->weights;
}

const float *lsv_probabilities(lsv_candidates *candidates) {
    float *weights = lsv_weights(candidates);
    candidates->work->kernels->multiply(weights, candidates->n,
                                        lsv_probability_per_weight(&candidates->summary));
    candidates->weighed = false;
    return weights;
}

static int32_t count_at_least(const lsv_candidates *candidates, float floor) {
    return candidates->work->kernels->tally(candidates->z, NULL, candidates->n, floor).count;
}

int32_t lsv_count_present(const lsv_candidates *candidates) {
    return candidates->ids ? candidates->n : count_at_least(candidates, LSV_LOWEST);
}

int32_t lsv_index_of(const lsv_candidates *candidates, lsv_token token) {
    if (candidates->n == candidates->n_vocab)
        return token;
    /* A token's index is its id less the removed tokens before it, which narrows the search. */
    const int32_t removed = candidates->n_vocab - candidates->n;
    int32_t low = token > removed ? token - removed : 0;
    int32_t high = lsv_smaller(token + 1, candidates->n);
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (candidates->ids[middle] < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low < candidates->n && candidates->ids[low] == token ? low : -1;
}

LSV_HOT void lsv_candidates_changed(lsv_candidates *candidates) {
    candidates->summary.known = 0;
    candidates->weighed = false;
}

LSV_HOT static void keep_at_least(lsv_candidates *candidates, float floor) {
    const lsv_kernels *kernels = candidates->work->kernels;
    if (candidates->ids)
        candidates->n = kernels->keep(candidates->z, candidates->ids, 0, candidates->n, floor,
                                      FLT_MAX, pairs_of(candidates));
    else if (floor > LSV_LOWEST)
        kernels->remove_below(candidates->z, candidates->n, floor, candidates->z);
    lsv_candidates_changed(candidates);
}

LSV_HOT void lsv_candidates_thinned(lsv_candidates *candidates) {
    keep_at_least(candidates, LSV_LOWEST);
}

LSV_HOT lsv_edge lsv_top_edge(const lsv_candidates *candidates, int32_t k) {
    enum {
        SPARSE = 32 /* from this many candidates for each one kept, a first cut pays */
    };
    const lsv_workspace *work = candidates->work;
    const float *keys = candidates->z;
    int32_t n = candidates->n;
    if (n / SPARSE > k) {
        const float floor = lsv_select_floor(work->kernels, keys, n, k, work->spare);
        n = work->kernels->keep(keys, NULL, 0, n, floor, FLT_MAX, work->spare);
        keys = work->spare.keys;
    }
    return lsv_select_edge(work->kernels, keys, NULL, n, (lsv_tally){k, 0}, work->spare);
}

/* Keeps the keys that pass `key` before the index `end`, and those that exceed it from there. */
LSV_HOT static void keep_with_ties_before(lsv_candidates *candidates, const float *keys, float key,
                                          int32_t end) {
    const lsv_kernels *kernels = candidates->work->kernels;
    if (keys == candidates->z && end == candidates->n) {
        keep_at_least(candidates, key);
        return;
    }
    kernels->remove_below(keys, end, key, candidates->z);
    kernels->remove_below(keys + end, candidates->n - end, lsv_above(key), candidates->z + end);
    lsv_candidates_thinned(candidates);
}

LSV_HOT void lsv_keep_prefix(lsv_candidates *candidates, const float *keys, const float *weights,
                             lsv_edge edge, bool with_ties) {
    int32_t end = candidates->n;
    if (!with_ties && edge.n_ties > 1)
        end = lsv_select_end_of_ties(candidates->work->kernels, keys, weights, end, edge);
    keep_with_ties_before(candidates, keys, edge.key, end);
}

LSV_HOT static void keep_greatest(lsv_candidates *candidates, int32_t count, bool with_ties) {
    if (count >= candidates->n) {
        lsv_candidates_changed(candidates); /* all stay, but a summary of the row no longer holds */
    } else if (count == 1) {
        const float max = candidates->summary.max;
        const int32_t first = candidates->work->kernels->find(candidates->z, candidates->n, max);
        keep_with_ties_before(candidates, candidates->z, max,
                              with_ties ? candidates->n : first + 1);
    } else {
        lsv_keep_prefix(candidates, candidates->z, NULL, lsv_top_edge(candidates, count),
                        with_ties);
    }
}

LSV_HOT void lsv_keep_reach(lsv_candidates *candidates, lsv_reach reach) {
    if (reach.floor > lsv_summarise(candidates, LSV_KNOW_MAX)->max) {
        keep_greatest(candidates, reach.count, reach.with_ties);
        return;
    }
    const bool is_whole_row = candidates->ids && candidates->n == candidates->n_vocab;
    const int32_t passing =
        is_whole_row || reach.count > 1 ? count_at_least(candidates, reach.floor) : 1;
    if (passing < reach.count)
        keep_greatest(candidates, reach.count, reach.with_ties);
    else if (!is_whole_row || passing < candidates->n) /* or all that is known of it still holds */
        keep_at_least(candidates, reach.floor);
}

void lsv_sort_top(lsv_candidates *candidates, int32_t k) {
    const lsv_workspace *work = candidates->work;
    /* Sorting a few more than are wanted is cheaper than selecting first. */
    if (candidates->n > LSV_SHORT_SORT && candidates->n - candidates->n / 4 > k)
        lsv_keep_reach(candidates, lsv_reach_of_count(k));
    lsv_sort(work->kernels, pairs_of(candidates), candidates->n, work->spare);
    candidates->n = lsv_smaller(candidates->n, k);
}
