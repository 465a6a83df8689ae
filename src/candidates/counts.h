/* How often each token occurs in a stretch of the history, arranged by block like a row. */
#ifndef LSV_CANDIDATES_COUNTS_H
#define LSV_CANDIDATES_COUNTS_H

#include "kernels/kernels.h"

/* The counts of one block. Only a block that has a token has a page. */
typedef struct lsv_count_page {
    uint64_t slots; /* those whose count is above 0; in a free page, the next free one */
    int32_t counts[LSV_BLOCK];
} lsv_count_page;

typedef struct lsv_counts {
    int32_t first; /* history[first] to history[end - 1] are counted */
    int32_t end;
    int32_t n_blocks;
    int32_t n_used;    /* pages that have been handed out, freed ones included */
    int32_t free_page; /* pages are numbered from 1, so 0 is none */
    int32_t padding;
    int32_t page_of_block[]; /* the pages follow, after an even number of these */
} lsv_counts;

/* The bytes for a stretch of at most that length. */
size_t lsv_counts_size(int32_t n_vocab, int32_t longest);

/* Counts nothing. */
void lsv_counts_clear(lsv_counts *counts, int32_t n_vocab);

/* Counts another stretch, at the cost of the difference. The old one must still be in `history`.
 * `spared` is null, or a mask of tokens that never count. */
void lsv_counts_move(lsv_counts *counts, const lsv_token *history, int32_t first, int32_t end,
                     const uint32_t *spared);

static inline lsv_count_page *lsv_counts_pages(const lsv_counts *counts) {
    return (void *)(counts->page_of_block + counts->n_blocks + counts->n_blocks % 2);
}

/* Null if no token of the block occurs. */
static inline const lsv_count_page *lsv_counts_page(const lsv_counts *counts, int32_t block) {
    const int32_t number = counts->page_of_block[block];
    return number ? &lsv_counts_pages(counts)[number - 1] : NULL;
}

/* The lowest of some slots. */
static inline int32_t lsv_first_slot(uint64_t slots) {
#ifdef __GNUC__
    return __builtin_ctzll(slots);
#else
    int32_t slot = 0;
    while (!(slots >> slot & 1))
        slot++;
    return slot;
#endif
}

#endif
