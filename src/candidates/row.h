/* A row that is read once and then known by the maximum of each block.
 *
 * It stands for the caller's logits after a mask, sparse edits, a lowering and one division,
 * without ever computing all of those: a block is worked out only when someone opens it. */
#ifndef LSV_CANDIDATES_ROW_H
#define LSV_CANDIDATES_ROW_H

#include "candidates/counts.h"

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

/* An edit of every counted token that raises none, and so can wait until the token is looked at. */
typedef struct lsv_lowering {
    const lsv_counts *counts; /* null for none */
    float (*lower)(const void *self, int32_t count, float z);
    const void *self;
} lsv_lowering;

typedef struct lsv_row {
    const lsv_kernels *kernels;
    const lsv_row_memory *memory;
    lsv_logits source; /* with null logits, every token that the mask allows is `fill` */
    float fill;
    float divisor;
    int32_t n_blocks;
    int32_t n_patches;
    int32_t n_in_place;    /* this many blocks can be used where the caller has them */
    bool is_loose;         /* a lowering or a late mask has left the maxima only upper bounds */
    bool is_full;          /* every token that the mask allows is known to be present */
    lsv_lowering lowering; /* patches have had it, and other blocks have not */
    const float *maxima;   /* exact, unless they are loose */
    float max;             /* exact. Both are stale between an edit and lsv_row_refresh */
} lsv_row;

/* Reads the row, and refuses NaN and +infinity. `scan` is null, or receives the rough sums. */
lsv_status lsv_row_read(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory,
                        lsv_logits source, lsv_scan *scan, lsv_error *error);

/* A row whose logits all equal `fill`. */
void lsv_row_fill(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory, int32_t n,
                  const uint32_t *mask, float fill);

int32_t lsv_count_allowed(const uint32_t *mask, int32_t n_vocab);

/* Refuses the first logit that is NaN or +infinity. `ids` is null, or names the tokens. */
lsv_status lsv_logits_check(const lsv_logits *source, const lsv_token *ids, lsv_error *error);

/* The same for a source that has been scanned, at no cost if it is clean. */
lsv_status lsv_scan_check(lsv_scan scan, const lsv_logits *source, lsv_error *error);

/* A logit that can be changed. It is from before any division. */
float *lsv_row_edit(lsv_row *row, lsv_token token);
void lsv_row_refresh(lsv_row *row);

/* Masks a row that has just been read without one. Only the blocks that are opened pay for it. */
void lsv_row_mask_late(lsv_row *row, const uint32_t *mask);

/* For a row that has had neither a lowering nor a division. */
void lsv_row_lower(lsv_row *row, lsv_lowering lowering);

/* Divides once, where the maximum does not overflow. A copy made before this stays valid. */
void lsv_row_divide(lsv_row *row, float divisor);

/* Undoes the division, and returns true, if that gives back the caller's logits as they are. */
bool lsv_row_restore(lsv_row *row);

/* A block's logits, padded with -infinity: in `buffer` only if they exist nowhere else. */
const float *lsv_row_open(const lsv_row *row, int32_t block, float buffer[LSV_BLOCK]);
const float *lsv_row_open_run(const lsv_row *row, int32_t first_block, int32_t n_blocks,
                              float *buffer);

/* The same for the listed blocks, short of the division. */
void lsv_row_open_undivided(const lsv_row *row, const int32_t *blocks, int32_t n,
                            float (*buffers)[LSV_BLOCK], const float **out);

float lsv_row_at(const lsv_row *row, lsv_token token);

/* The lowest id with the greatest logit. At least one token must be present. */
lsv_token lsv_row_argmax(const lsv_row *row);

/* Lists the blocks whose maxima are in the band, in memory->block_list and block_values. */
int32_t lsv_row_list_blocks(const lsv_row *row, lsv_band band);

static inline int32_t lsv_row_count_blocks(const lsv_row *row, float floor) {
    return row->kernels->tally(row->maxima, NULL, row->n_blocks, floor).count;
}

/* Whether nearly every block has a token at or above the floor. */
static inline bool lsv_row_mostly_passes(const lsv_row *row, float floor) {
    return lsv_row_count_blocks(row, floor) >= row->n_blocks - row->n_blocks / 32;
}

/* Packs the tokens with z >= floor, by ascending id. Once it has `enough` of them it may leave out
 * further ones that only equal the floor. */
int32_t lsv_row_gather(const lsv_row *row, float floor, int32_t enough, lsv_pairs out);

#endif
