#include "candidates/workspace.h"

#include "base/memory.h"

#include <string.h>

enum {
    CACHE_LINE = 64
};

/* Hands out aligned arrays of 32-bit values. With no base, it only measures. */
typedef struct carver {
    char *base;
    size_t used;
} carver;

static void *carve(carver *from, size_t count) {
    void *array = from->base ? from->base + from->used : NULL;
    from->used += (4 * count + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return array;
}

static size_t lay_out(lsv_workspace *work, char *base) {
    const size_t n_blocks = (size_t)lsv_blocks_in(work->n_vocab);
    const size_t per_token = (n_blocks + 1) * LSV_BLOCK;
    const size_t per_block = n_blocks + LSV_BLOCK;
    const size_t per_mask = LSV_MASK_WORDS(work->n_vocab);
    carver from = {base, 0};
    work->row.maxima = carve(&from, per_block);
    work->row.divided_maxima = carve(&from, per_block);
    work->row.block_values = carve(&from, per_block);
    work->row.block_list = carve(&from, per_block);
    work->row.patch_blocks = carve(&from, per_block);
    work->row.block_patches = carve(&from, per_block);
    work->row.patched = carve(&from, LSV_MASK_WORDS(n_blocks));
    work->z = carve(&from, per_token);
    work->ids = carve(&from, per_token);
    work->weights = carve(&from, per_token);
    work->spare.keys = carve(&from, per_token);
    work->spare.payloads = work->row.patches = carve(&from, per_token);
    work->mask = carve(&from, per_mask);
    work->listed = carve(&from, per_mask);
    work->sets = carve(&from, 2 * per_mask);
    return from.used;
}

lsv_status lsv_workspace_create(int32_t n_vocab, const lsv_allocator *allocator, size_t size,
                                lsv_workspace **out) {
    if (n_vocab < 1)
        return LSV_ERROR_ARGUMENT;
    if (n_vocab > LSV_MAX_VOCAB)
        return LSV_ERROR_LIMIT;
    lsv_workspace work = {.kernels = lsv_kernels_best(), .n_vocab = n_vocab};
    LSV_TRY(lsv_allocator_adopt(allocator, &work.allocator));

    char *memory = lsv_allocate(&work.allocator, size + CACHE_LINE + lay_out(&work, NULL), 1);
    if (!memory)
        return LSV_ERROR_MEMORY;
    lay_out(&work, memory + size + (CACHE_LINE - (uintptr_t)(memory + size) % CACHE_LINE));
    *out = memset(memory, 0, size);
    **out = work;
    return LSV_OK;
}

lsv_status lsv_workspace_fit_repeats(lsv_workspace *work, size_t window) {
    const size_t needed = window ? 2 * window + LSV_BLOCK : 0;
    if (!LSV_GROW(&work->allocator, work->repeats, work->repeats_capacity, 0, needed))
        return LSV_FAIL_MEMORY(&work->error);
    return LSV_OK;
}

void lsv_workspace_destroy(lsv_workspace *work) {
    lsv_release(&work->allocator, work->repeats);
    lsv_release(&work->allocator, work);
}
