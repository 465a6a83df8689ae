/* A row that is read once and then known by the maximum of each block.
 *
 * It stands for the caller's logits after a mask, sparse edits and one division, without ever
 * computing all of those: a block is worked out only when someone opens it. */
#ifndef LSV_CANDIDATES_ROW_H
#define LSV_CANDIDATES_ROW_H

#include "kernels/kernels.h"

/* Scratch for one row, sized in blocks. None of it needs clearing beforehand. */
typedef struct lsv_row_memory {
    float *maxima;
    float *divided_maxima;
    float *block_values; /* these two are for the use of one call */
    int32_t *block_list;
    float *patches;         /* copies of the blocks that were edited, in the order of first edits */
    int32_t *patch_blocks;  /* by patch: its block */
    int32_t *block_patches; /* by block: its patch, if it has one */
    uint32_t *patched;      /* a mask of the blocks that have one */
} lsv_row_memory;

typedef struct lsv_row {
    const lsv_kernels *kernels;
    const lsv_row_memory *memory;
    lsv_logits source; /* with null logits, every token that the mask allows is `fill` */
    float fill;
    float divisor;
    int32_t n_blocks;
    int32_t n_patches;
    const float *maxima; /* exact, as is `max`, except between an edit and lsv_row_refresh */
    float max;
} lsv_row;

/* Reads the row, and refuses NaN and +infinity. `scan` is null, or receives the rough sums. */
lsv_status lsv_row_read(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory,
                        lsv_logits source, lsv_scan *scan, lsv_error *error);

/* A row whose logits all equal `fill`. */
void lsv_row_fill(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory, int32_t n,
                  const uint32_t *mask, float fill);

/* Refuses the first logit that is NaN or +infinity. `ids` is null, or names the tokens. */
lsv_status lsv_logits_check(const lsv_logits *source, const lsv_token *ids, lsv_error *error);

/* The same for a source that has been scanned, at no cost if it is clean. */
lsv_status lsv_scan_check(lsv_scan scan, const lsv_logits *source, lsv_error *error);

/* A logit that can be changed, in a row that has not been divided. */
float *lsv_row_edit(lsv_row *row, lsv_token token);
void lsv_row_refresh(lsv_row *row);

/* Divides once, where the maximum does not overflow. A copy made before this stays valid. */
void lsv_row_divide(lsv_row *row, float divisor);

/* Undoes the division, and returns true, if that gives back the caller's logits as they are. */
bool lsv_row_restore(lsv_row *row);

/* A block's logits, padded with -infinity: in `buffer` only if they exist nowhere else. */
const float *lsv_row_open(const lsv_row *row, int32_t block, float buffer[LSV_BLOCK]);
float lsv_row_at(const lsv_row *row, lsv_token token);

/* The lowest id with the greatest logit. At least one token must be present. */
lsv_token lsv_row_argmax(const lsv_row *row);

/* Whether nearly every block has a token at or above the floor. */
bool lsv_row_mostly_passes(const lsv_row *row, float floor);

/* Packs the tokens with z >= floor, by ascending id. Once it has `enough` of them it may leave out
 * further ones that only equal the floor. */
int32_t lsv_row_gather(const lsv_row *row, float floor, int32_t enough, lsv_pairs out);

/* The kernels' sums over the whole row. */
lsv_weight_sums lsv_row_weigh(const lsv_row *row, bool want_moment);
int32_t lsv_row_spread(const lsv_row *row, lsv_lanes *lanes); /* returns how many are present */

/* lsv_mass_ahead over the whole row, and in *total the mass of it all. */
uint64_t lsv_row_mass_ahead(const lsv_row *row, float logit, lsv_token token, uint64_t *total);

#endif
