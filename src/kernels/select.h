/* Selecting and sorting in descending order, where the earlier of two equal keys comes first. */
#ifndef LSV_KERNELS_SELECT_H
#define LSV_KERNELS_SELECT_H

#include "kernels/kernels.h"

/* Where the shortest prefix with enough count and mass ends. */
typedef struct lsv_edge {
    float key;      /* of its last member; LSV_LOWEST if all the keys together are not enough */
    int32_t n_ties; /* how many keys equal that one, in the prefix or not */
    lsv_tally rest; /* what the greater keys leave for the ties to supply */
} lsv_edge;

/* `wanted.count` is at least 1. `weights` may be null if no mass is wanted, and keys that are
 * -infinity do not count. `spare` has room for n pairs and a block; its keys may be `keys`. */
lsv_edge lsv_select_edge(const lsv_kernels *kernels, const float *keys, const float *weights,
                         int32_t n, lsv_tally wanted, lsv_pairs spare);

/* The index after the last tie that the prefix includes. */
int32_t lsv_select_end_of_ties(const lsv_kernels *kernels, const float *keys, const float *weights,
                               int32_t n, lsv_edge edge);

/* A value that at least k keys pass, and usually few more; LSV_LOWEST if there are under k. */
float lsv_select_floor(const lsv_kernels *kernels, const float *keys, int32_t n, int32_t k,
                       lsv_pairs spare);

/* Up to this many keys are sorted in one step, for less than selecting among them would cost. */
#define LSV_SHORT_SORT 80

/* A stable sort of keys that are all present. `spare` has room for n pairs and a block. */
void lsv_sort(const lsv_kernels *kernels, lsv_pairs pairs, int32_t n, lsv_pairs spare);

/* The same for keys alone. */
void lsv_sort_keys(const lsv_kernels *kernels, float *keys, int32_t n, float *spare);

#endif
