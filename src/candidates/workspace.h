/* Scratch memory. It is never cleared, so making one touches almost none of it. */
#ifndef LSV_CANDIDATES_WORKSPACE_H
#define LSV_CANDIDATES_WORKSPACE_H

#include "candidates/row.h"

/* The ways that a step can go. docs/architecture.md describes them. */
enum {
    LSV_PATH_LOWERED,
    LSV_PATH_MASKED_LATE,
    LSV_PATH_GATHERED_AGAIN,
    LSV_PATH_DREW_FIRST,
    LSV_PATH_RACED_AGAIN,
    LSV_PATH_DRAW_UNPROVED,
    LSV_PATH_ESTIMATED_FLOOR,
    LSV_PATH_EXACT_SUMS,
    LSV_PATH_SELECTED_ABOVE,
    LSV_PATH_BANNED_IN_ROW,
    LSV_PATH_KEPT_GREATEST,
    LSV_PATH_UNDER_CURVE,
    LSV_PATH_TIER /* plus the lsv_tier that decided */
};

/* Each array of values has room for every token and a block more. */
typedef struct lsv_workspace {
    const lsv_kernels *kernels;
    int32_t n_vocab;
    uint32_t paths; /* a bit for each LSV_PATH_* ever taken, so that tests can see them all run */

    float *z; /* gathered candidates */
    lsv_token *ids;
    float *weights;  /* also a table by token, while a stage reads the history */
    lsv_pairs spare; /* its payloads are the row's patches, which a gather has finished with */
    lsv_row_memory row;

    uint32_t *mask;   /* several masks combined; then the tokens that a shortlist omits */
    uint32_t *listed; /* the tokens of a shortlist; then the candidates that are not stand-ins */
    uint32_t *sets;   /* two masks, for a plain function's stage or for reading a shortlist */

    int32_t *repeats; /* for lsv_find_repeats */
    size_t repeats_capacity;

    lsv_allocator allocator;
    lsv_error error;
} lsv_workspace;

/* Allocates a handle of `size` bytes that starts with a workspace, in one piece with its arrays.
 * The rest of the handle is zeroed. lsv_workspace_destroy releases it. */
lsv_status lsv_workspace_create(int32_t n_vocab, const lsv_allocator *allocator, size_t size,
                                lsv_workspace **out);
void lsv_workspace_destroy(lsv_workspace *work);

/* Makes room to find repeats in a window of that many tokens. */
lsv_status lsv_workspace_fit_repeats(lsv_workspace *work, size_t window);

#endif
