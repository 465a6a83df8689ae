/* Opening a row's blocks, and changing them. */
#include "base/mask.h"
#include "candidates/row.h"
#include "kernels/elementary.h"

/* ---- Opening ---- */

/* Blocks as they are before any edit, lowering or division. */
LSV_APART static void load_source(const lsv_row *row, int32_t first_block, int32_t n_blocks,
                                  float *out) {
    if (row->source.logits) {
        row->kernels->load(&row->source, first_block, n_blocks, out);
        return;
    }
    const int32_t first = first_block * LSV_BLOCK;
    const int32_t n = lsv_smaller(n_blocks * LSV_BLOCK, row->source.n - first);
    const float fill = row->fill;
    for (int32_t i = 0; i < n_blocks * LSV_BLOCK; i++)
        out[i] = i < n ? fill : -INFINITY;
    for (int32_t i = 0; row->source.mask && i < n; i++)
        if (!lsv_mask_has(row->source.mask, first + i))
            out[i] = -INFINITY;
}

static inline const float *open_source(const lsv_row *row, int32_t first_block, int32_t n_blocks,
                                       float *buffer) {
    if (first_block + n_blocks <= row->n_in_place)
        return (const float *)row->source.logits + (size_t)first_block * LSV_BLOCK;
    load_source(row, first_block, n_blocks, buffer);
    return buffer;
}

static inline float *patch_of(const lsv_row *row, int32_t block) {
    const lsv_row_memory *memory = row->memory;
    if (row->n_patches == 0 || !lsv_mask_has(memory->patched, block))
        return NULL;
    return memory->patches + (size_t)memory->block_patches[block] * LSV_BLOCK;
}

static inline const lsv_count_page *page_of(const lsv_row *row, int32_t block) {
    return row->lowering.counts ? lsv_counts_page(row->lowering.counts, block) : NULL;
}

static inline float lowered(const lsv_row *row, const lsv_count_page *page, int32_t slot, float z) {
    return page && page->slots >> slot & 1
               ? row->lowering.lower(row->lowering.self, page->counts[slot], z)
               : z;
}

LSV_APART static void lower_block(const lsv_row *row, const lsv_count_page *page,
                                  float z[LSV_BLOCK]) {
    for (uint64_t slots = page ? page->slots : 0; slots; slots &= slots - 1)
        z[lsv_first_slot(slots)] =
            lowered(row, page, lsv_first_slot(slots), z[lsv_first_slot(slots)]);
}

static inline const float *divided(const lsv_row *row, const float *z, int32_t n, float *buffer) {
    if (row->divisor == 1.0f)
        return z;
    row->kernels->divide(z, n, 0.0f, row->divisor, buffer);
    return buffer;
}

LSV_HOT static const float *open_undivided(const lsv_row *row, int32_t block,
                                           float buffer[LSV_BLOCK]) {
    const float *patch = patch_of(row, block);
    const lsv_count_page *page = page_of(row, block);
    if (patch || !page)
        return patch ? patch : open_source(row, block, 1, buffer);
    load_source(row, block, 1, buffer);
    lower_block(row, page, buffer);
    return buffer;
}

LSV_HOT const float *lsv_row_open(const lsv_row *row, int32_t block, float buffer[LSV_BLOCK]) {
    return divided(row, open_undivided(row, block, buffer), LSV_BLOCK, buffer);
}

void lsv_row_open_undivided(const lsv_row *row, const int32_t *blocks, int32_t n,
                            float (*buffers)[LSV_BLOCK], const float **out) {
    const float *logits = row->source.logits;
    const int32_t n_plain = row->n_patches > 0 || row->lowering.counts ? 0 : row->n_in_place;
    for (int32_t i = 0; i < n; i++)
        out[i] = blocks[i] < n_plain ? logits + (size_t)blocks[i] * LSV_BLOCK
                                     : open_undivided(row, blocks[i], buffers[i]);
}

const float *lsv_row_open_run(const lsv_row *row, int32_t first_block, int32_t n_blocks,
                              float *buffer) {
    const float *z = open_source(row, first_block, n_blocks, buffer);
    for (int32_t i = 0; (row->n_patches > 0 || row->lowering.counts) && i < n_blocks; i++) {
        const float *patch = patch_of(row, first_block + i);
        const lsv_count_page *page = page_of(row, first_block + i);
        if ((patch || page) && z != buffer)
            z = memcpy(buffer, z, (size_t)n_blocks * LSV_BLOCK * sizeof *z);
        if (patch)
            memcpy(buffer + (size_t)i * LSV_BLOCK, patch, LSV_BLOCK * sizeof *patch);
        else
            lower_block(row, page, buffer + (size_t)i * LSV_BLOCK);
    }
    return divided(row, z, n_blocks * LSV_BLOCK, buffer);
}

LSV_HOT float lsv_row_at(const lsv_row *row, lsv_token token) {
    const int32_t block = token / LSV_BLOCK;
    const int32_t slot = token % LSV_BLOCK;
    const float *patch = patch_of(row, block);
    float buffer[LSV_BLOCK];
    float z =
        patch ? patch[slot]
              : lowered(row, page_of(row, block), slot, open_source(row, block, 1, buffer)[slot]);
    return *divided(row, &z, 1, &z);
}

/* ---- Gathering ---- */

/* A block's tokens that meet the floor before any lowering or division. */
static inline int32_t gather_raw(const lsv_row *row, int32_t block, float floor, lsv_pairs out) {
    _Alignas(64) float buffer[LSV_BLOCK];
    const float *patch = patch_of(row, block);
    return row->kernels->keep(patch ? patch : open_source(row, block, 1, buffer), NULL,
                              block * LSV_BLOCK, LSV_BLOCK, floor, FLT_MAX, out);
}

/* No token below this meets the floor: lowering raises none, and a quotient is off by at most
 * 2^-24 of itself, or underflows, as this product may too. */
static inline float raw_floor(const lsv_row *row, float floor) {
    if (row->divisor == 1.0f || floor == LSV_LOWEST)
        return floor;
    return lsv_saturate((floor - fabs((double)floor) * 0x1p-23 - FLT_MIN) * row->divisor - FLT_MIN);
}

/* It first lists those that are counted, because a branch on that cannot be predicted. */
LSV_HOT static void lower_gathered(const lsv_row *row, float *z, const lsv_token *ids, int32_t n) {
    for (int32_t first = 0; first < n; first += LSV_BLOCK) {
        int32_t places[LSV_BLOCK];
        int32_t counts[LSV_BLOCK];
        int32_t n_counted = 0;
        for (int32_t i = first; i < lsv_smaller(first + LSV_BLOCK, n); i++) {
            const int32_t block = (int32_t)((uint32_t)ids[i] / LSV_BLOCK);
            const lsv_count_page *page = patch_of(row, block) ? NULL : page_of(row, block);
            places[n_counted] = i;
            counts[n_counted] = page ? page->counts[(uint32_t)ids[i] % LSV_BLOCK] : 0;
            n_counted += counts[n_counted] > 0;
        }
        for (int32_t i = 0; i < n_counted; i++)
            z[places[i]] = row->lowering.lower(row->lowering.self, counts[i], z[places[i]]);
    }
}

/* Lowers and divides raw tokens, and keeps those that still meet the floor. */
LSV_HOT static int32_t work_out_gathered(const lsv_row *row, float floor, lsv_pairs pairs,
                                         int32_t n) {
    const lsv_token *ids = pairs.payloads;
    const int32_t block = n == LSV_BLOCK ? ids[0] / LSV_BLOCK : -1;
    if (block >= 0 && ids[n - 1] / LSV_BLOCK == block && !patch_of(row, block))
        lower_block(row, page_of(row, block), pairs.keys); /* a whole block, so in its own order */
    else if (row->lowering.counts)
        lower_gathered(row, pairs.keys, ids, n);
    divided(row, pairs.keys, n, pairs.keys);
    if (floor == LSV_LOWEST || (!row->lowering.counts && row->divisor == 1.0f))
        return n;
    return row->kernels->keep(pairs.keys, pairs.payloads, 0, n, floor, FLT_MAX, pairs);
}

static inline int32_t gather_block(const lsv_row *row, int32_t block, float floor, lsv_pairs out) {
    return work_out_gathered(row, floor, out, gather_raw(row, block, raw_floor(row, floor), out));
}

static inline lsv_pairs from_index(lsv_pairs pairs, int32_t first) {
    return (lsv_pairs){pairs.keys + first, (lsv_token *)pairs.payloads + first};
}

LSV_HOT int32_t lsv_row_list_blocks(const lsv_row *row, lsv_band band) {
    const lsv_pairs blocks = {row->memory->block_values, row->memory->block_list};
    return row->kernels->keep(row->maxima, NULL, 0, row->n_blocks, band.low, band.high, blocks);
}

/* Tokens that have yet to be lowered or divided wait until there are enough for a tight loop. */
LSV_HOT int32_t lsv_row_gather(const lsv_row *row, float floor, int32_t enough, lsv_pairs out) {
    const lsv_row_memory *memory = row->memory;
    const int32_t n_blocks = lsv_row_list_blocks(row, (lsv_band){floor, FLT_MAX});
    const float raw = raw_floor(row, floor);
    const float past_floor = lsv_above(floor);
    int32_t count = 0;
    int32_t n_done = 0;
    for (int32_t i = 0; i < n_blocks; i++) {
        if (memory->block_values[i] < (n_done < enough ? floor : past_floor))
            continue;
        const int32_t block = memory->block_list[i];
        const bool is_done = n_done == count && row->divisor == 1.0f && !page_of(row, block);
        count += gather_raw(row, block, raw, from_index(out, count));
        if (is_done)
            n_done = count;
        else if (count - n_done >= LSV_BLOCK)
            count = n_done +=
                work_out_gathered(row, floor, from_index(out, n_done), count - n_done);
    }
    return n_done == count
               ? count
               : n_done + work_out_gathered(row, floor, from_index(out, n_done), count - n_done);
}

/* The first block from `first` on whose maximum meets the floor, or n_blocks. */
static inline int32_t next_block(const lsv_row *row, int32_t first, float floor) {
    return first + row->kernels->find(row->maxima + first, row->n_blocks - first, floor);
}

LSV_HOT lsv_token lsv_row_argmax(const lsv_row *row) {
    float z[2 * LSV_BLOCK];
    lsv_token ids[2 * LSV_BLOCK];
    int32_t block = next_block(row, 0, row->max);
    while (gather_block(row, block, row->max, (lsv_pairs){z, ids}) == 0)
        block = next_block(row, block + 1, row->max);
    return ids[0];
}

/* ---- Changing ---- */

float *lsv_row_edit(lsv_row *row, lsv_token token) {
    const lsv_row_memory *memory = row->memory;
    const int32_t block = token / LSV_BLOCK;
    float *patch = patch_of(row, block);
    if (!patch) {
        if (row->n_patches == 0)
            memset(memory->patched, 0, LSV_MASK_WORDS(row->n_blocks) * sizeof *memory->patched);
        patch = memory->patches + (size_t)row->n_patches * LSV_BLOCK;
        load_source(row, block, 1, patch);
        lower_block(row, page_of(row, block), patch);
        lsv_mask_add(memory->patched, block);
        memory->block_patches[block] = row->n_patches;
        memory->patch_blocks[row->n_patches++] = block;
    }
    return patch + token % LSV_BLOCK;
}

/* Takes row->max from the greatest of the maxima to the greatest logit. It starts from the
 * token that was the greatest, and opens only the blocks that could beat the best so far. */
LSV_HOT static void find_true_max(lsv_row *row) {
    if (!row->is_loose || row->max < LSV_LOWEST)
        return;
    float z[2 * LSV_BLOCK];
    lsv_token ids[2 * LSV_BLOCK];
    int32_t block = next_block(row, 0, row->max);
    if (patch_of(row, block))
        return;
    const int32_t slot = row->kernels->find(open_source(row, block, 1, z), LSV_BLOCK, row->max);
    float best = slot < LSV_BLOCK ? lowered(row, page_of(row, block), slot, row->max)
                                  : row->kernels->max(open_undivided(row, block, z), LSV_BLOCK);
    for (block = 0;
         best < row->max && (block = next_block(row, block, lsv_above(best))) < row->n_blocks;
         block++)
        for (int32_t i = gather_block(row, block, lsv_above(best), (lsv_pairs){z, ids}); i-- > 0;)
            best = z[i] > best ? z[i] : best;
    row->max = lsv_unsigned_zero(best);
}

void lsv_row_refresh(lsv_row *row) {
    if (row->n_patches == 0)
        return;
    const lsv_row_memory *memory = row->memory;
    /* The patches lie end to end, so they can be scanned like a short row. */
    const lsv_logits patches = {memory->patches, NULL, row->n_patches * LSV_BLOCK, LSV_F32};
    const double sum = row->kernels->scan(&patches, false, memory->block_values).sum;
    row->is_full &= sum > -INFINITY && sum < INFINITY;
    for (int32_t patch = 0; patch < row->n_patches; patch++)
        memory->maxima[memory->patch_blocks[patch]] = memory->block_values[patch];

    const float divisor = row->divisor;
    row->divisor = 1.0f;
    row->maxima = memory->maxima;
    row->max = row->kernels->max(row->maxima, row->n_blocks);
    find_true_max(row);
    if (divisor != 1.0f)
        lsv_row_divide(row, divisor);
}

LSV_HOT void lsv_row_mask_late(lsv_row *row, const uint32_t *mask) {
    row->source.mask = mask;
    row->n_in_place = 0;
    row->is_full = false;
    row->is_loose = true;
    find_true_max(row);
}

LSV_HOT void lsv_row_lower(lsv_row *row, lsv_lowering lowering) {
    row->is_loose = true;
    row->lowering = lowering;
    for (int32_t patch = 0; patch < row->n_patches; patch++)
        lower_block(row, page_of(row, row->memory->patch_blocks[patch]),
                    row->memory->patches + (size_t)patch * LSV_BLOCK);
    if (row->n_patches > 0)
        lsv_row_refresh(row);
    else
        find_true_max(row);
}
