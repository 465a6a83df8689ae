/* The buffer that a stage works on: a caller's whole row, or the tokens that the sieve gathered. */
#ifndef LSV_CANDIDATES_CANDIDATES_H
#define LSV_CANDIDATES_CANDIDATES_H

#include "candidates/summary.h"
#include "candidates/workspace.h"
#include "kernels/select.h"

typedef struct lsv_candidates {
    lsv_workspace *work;
    float *z;
    /* Ascending, so the earlier of two ties is the lower id. With ids, removed tokens are packed
     * away. Without, z is the whole row and they stay in it as -infinity. */
    lsv_token *ids;
    int32_t n;
    int32_t n_vocab;
    /* Of all the tokens that come to the stage. The sieve fills it in when z holds only those
     * within the stage's reach. */
    lsv_summary summary;
    bool weighed; /* work->weights holds the weight of each z */
} lsv_candidates;

/* Works out whichever LSV_KNOW_* values are not known yet. */
const lsv_summary *lsv_summarise(lsv_candidates *candidates, unsigned needs);

/* exp(z - max) for each candidate. */
float *lsv_weights(lsv_candidates *candidates);

/* The softmax, written over the weights. */
const float *lsv_probabilities(lsv_candidates *candidates);

int32_t lsv_count_present(const lsv_candidates *candidates);

static inline lsv_token lsv_token_at(const lsv_candidates *candidates, int32_t index) {
    return candidates->ids ? candidates->ids[index] : index;
}

/* A token's index, or -1 if it has been packed away. */
int32_t lsv_index_of(const lsv_candidates *candidates, lsv_token token);

/* Call one of these after writing to z: the second if a token may have been removed. */
void lsv_candidates_changed(lsv_candidates *candidates);
void lsv_candidates_thinned(lsv_candidates *candidates);

/* Keeps the tokens that pass the floor or, if there are under `count`, that many. */
void lsv_keep_reach(lsv_candidates *candidates, lsv_reach reach);

/* The edge of the k greatest. */
lsv_edge lsv_top_edge(const lsv_candidates *candidates, int32_t k);

/* Keeps the prefix, in the order of `keys`, that ends at the edge. */
void lsv_keep_prefix(lsv_candidates *candidates, const float *keys, const float *weights,
                     lsv_edge edge, bool with_ties);

/* Keeps the k greatest of packed candidates, greatest first. No stage may follow this. */
void lsv_sort_top(lsv_candidates *candidates, int32_t k);

#endif
