#include "candidates/counts.h"

#include "base/mask.h"

#include <string.h>

static size_t size_before_pages(int32_t n_blocks) {
    return sizeof(lsv_counts) + (size_t)(n_blocks + n_blocks % 2) * sizeof(int32_t);
}

size_t lsv_counts_size(int32_t n_vocab, int32_t longest) {
    const int32_t n_blocks = lsv_blocks_in(n_vocab);
    const size_t n_pages = (size_t)lsv_smaller(longest, n_blocks);
    return size_before_pages(n_blocks) + n_pages * sizeof(lsv_count_page);
}

void lsv_counts_clear(lsv_counts *counts, int32_t n_vocab) {
    memset(counts, 0, size_before_pages(lsv_blocks_in(n_vocab)));
    counts->n_blocks = lsv_blocks_in(n_vocab);
}

/* A freed page's counts are all 0 already. */
static int32_t take_page(lsv_counts *counts) {
    const int32_t number = counts->free_page;
    if (number == 0) {
        memset(&lsv_counts_pages(counts)[counts->n_used], 0, sizeof(lsv_count_page));
        return ++counts->n_used;
    }
    counts->free_page = (int32_t)lsv_counts_pages(counts)[number - 1].slots;
    lsv_counts_pages(counts)[number - 1].slots = 0;
    return number;
}

LSV_HOT static void add_token(lsv_counts *counts, uint32_t token, const uint32_t *spared) {
    if (spared && lsv_mask_has(spared, (lsv_token)token))
        return;
    int32_t *number = &counts->page_of_block[token / LSV_BLOCK];
    if (*number == 0)
        *number = take_page(counts);
    lsv_count_page *page = &lsv_counts_pages(counts)[*number - 1];
    page->counts[token % LSV_BLOCK]++;
    page->slots |= UINT64_C(1) << token % LSV_BLOCK;
}

static void remove_token(lsv_counts *counts, uint32_t token, const uint32_t *spared) {
    if (spared && lsv_mask_has(spared, (lsv_token)token))
        return;
    int32_t *number = &counts->page_of_block[token / LSV_BLOCK];
    lsv_count_page *page = &lsv_counts_pages(counts)[*number - 1];
    page->slots ^= (uint64_t)(--page->counts[token % LSV_BLOCK] == 0) << token % LSV_BLOCK;
    if (page->slots == 0) {
        page->slots = (uint64_t)counts->free_page;
        counts->free_page = *number;
        *number = 0;
    }
}

/* Tokens leave before others enter, so the pages never outnumber the stretch's tokens. */
LSV_HOT void lsv_counts_move(lsv_counts *counts, const lsv_token *history, int32_t first,
                             int32_t end, const uint32_t *spared) {
    int32_t from = counts->first;
    int32_t to = counts->end;
    while (from < to && from < first)
        remove_token(counts, (uint32_t)history[from++], spared);
    while (from < to && to > end)
        remove_token(counts, (uint32_t)history[--to], spared);
    if (from == to)
        from = to = first;
    while (from > first)
        add_token(counts, (uint32_t)history[--from], spared);
    while (to < end)
        add_token(counts, (uint32_t)history[to++], spared);
    counts->first = first;
    counts->end = end;
}
