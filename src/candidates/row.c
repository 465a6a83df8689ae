#include "candidates/row.h"

#include "base/mask.h"
#include "kernels/elementary.h"
#include "kernels/select.h"

/* Blocks that a pass over the whole row opens at a time: few enough to stay in cache. */
enum {
    RUN_BLOCKS = 16,
    RUN = RUN_BLOCKS * LSV_BLOCK
};

static void start(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory,
                  lsv_logits source) {
    *row = (lsv_row){.kernels = kernels,
                     .memory = memory,
                     .source = source,
                     .divisor = 1.0f,
                     .n_blocks = lsv_blocks_in(source.n),
                     .maxima = memory->maxima};
}

lsv_status lsv_logits_check(const lsv_logits *source, const lsv_token *ids, lsv_error *error) {
    for (int32_t i = 0; i < source->n; i++) {
        const float z = lsv_logits_read(source, i);
        if (z <= FLT_MAX)
            continue;
        const char *what = isnan(z) ? "NaN" : "+infinity";
        if (ids)
            return LSV_FAIL(error, LSV_ERROR_LOGIT, "the logit at index %d (token %d) is %s", i,
                            ids[i], what);
        return LSV_FAIL(error, LSV_ERROR_LOGIT, "the logit at index %d is %s", i, what);
    }
    return LSV_OK;
}

/* Huge finite logits can overflow the sum too, so it is only a reason to look. */
lsv_status lsv_scan_check(lsv_scan scan, const lsv_logits *source, lsv_error *error) {
    return scan.sum < INFINITY ? LSV_OK : lsv_logits_check(source, NULL, error);
}

lsv_status lsv_row_read(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory,
                        lsv_logits source, lsv_scan *scan, lsv_error *error) {
    start(row, kernels, memory, source);
    const lsv_scan found = kernels->scan(&source, scan != NULL, memory->maxima);
    row->max = found.max;
    if (scan)
        *scan = found;
    return lsv_scan_check(found, &source, error);
}

static bool allows_any(const lsv_logits *source, int32_t block) {
    const int32_t n = lsv_smaller(LSV_BLOCK, source->n - block * LSV_BLOCK);
    const uint32_t *words = source->mask + (size_t)block * (LSV_BLOCK / 32);
    const uint64_t bits = words[0] | (n > 32 ? (uint64_t)words[1] << 32 : 0);
    return bits << (LSV_BLOCK - n) != 0;
}

void lsv_row_fill(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory, int32_t n,
                  const uint32_t *mask, float fill) {
    start(row, kernels, memory, (lsv_logits){NULL, mask, n, LSV_F32});
    row->fill = fill;
    for (int32_t block = 0; block < row->n_blocks; block++)
        memory->maxima[block] = !mask || allows_any(&row->source, block) ? fill : -INFINITY;
    row->max = kernels->max(memory->maxima, row->n_blocks);
}

/* Blocks as they are before any edit or division. */
static void load_source(const lsv_row *row, int32_t first_block, int32_t n_blocks, float *out) {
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

static float *patch_of(const lsv_row *row, int32_t block) {
    const lsv_row_memory *memory = row->memory;
    if (row->n_patches == 0 || !lsv_mask_has(memory->patched, block))
        return NULL;
    return memory->patches + (size_t)memory->block_patches[block] * LSV_BLOCK;
}

float *lsv_row_edit(lsv_row *row, lsv_token token) {
    const lsv_row_memory *memory = row->memory;
    const int32_t block = token / LSV_BLOCK;
    float *patch = patch_of(row, block);
    if (!patch) {
        if (row->n_patches == 0)
            memset(memory->patched, 0, LSV_MASK_WORDS(row->n_blocks) * sizeof *memory->patched);
        patch = memory->patches + (size_t)row->n_patches * LSV_BLOCK;
        load_source(row, block, 1, patch);
        lsv_mask_add(memory->patched, block);
        memory->block_patches[block] = row->n_patches;
        memory->patch_blocks[row->n_patches++] = block;
    }
    return patch + token % LSV_BLOCK;
}

void lsv_row_refresh(lsv_row *row) {
    if (row->n_patches == 0)
        return;
    const lsv_row_memory *memory = row->memory;
    /* The patches lie end to end, so they can be scanned like a short row. */
    const lsv_logits patches = {memory->patches, NULL, row->n_patches * LSV_BLOCK, LSV_F32};
    row->kernels->scan(&patches, false, memory->block_values);
    for (int32_t patch = 0; patch < row->n_patches; patch++)
        memory->maxima[memory->patch_blocks[patch]] = memory->block_values[patch];
    row->max = row->kernels->max(memory->maxima, row->n_blocks);
}

/* Rounded division never swaps two values, so a block's maximum stays its maximum. */
void lsv_row_divide(lsv_row *row, float divisor) {
    row->kernels->divide(row->maxima, row->n_blocks, 0.0f, divisor, row->memory->divided_maxima);
    row->maxima = row->memory->divided_maxima;
    row->max = row->kernels->max(row->maxima, row->n_blocks);
    row->divisor = divisor;
}

bool lsv_row_restore(lsv_row *row) {
    if (!row->source.logits || row->source.mask || row->n_patches > 0)
        return false;
    row->divisor = 1.0f;
    row->maxima = row->memory->maxima;
    row->max = row->kernels->max(row->maxima, row->n_blocks);
    return true;
}

/* Whether these blocks can be used where the caller has them. */
static bool is_in_place(const lsv_row *row, int32_t end_block) {
    const lsv_logits *source = &row->source;
    return source->logits && source->type == LSV_F32 && !source->mask &&
           end_block * LSV_BLOCK <= source->n && (uintptr_t)source->logits % sizeof(float) == 0;
}

static const float *open_source(const lsv_row *row, int32_t first_block, int32_t n_blocks,
                                float *buffer) {
    if (is_in_place(row, first_block + n_blocks))
        return (const float *)row->source.logits + (size_t)first_block * LSV_BLOCK;
    load_source(row, first_block, n_blocks, buffer);
    return buffer;
}

static const float *divided(const lsv_row *row, const float *z, int32_t n, float *buffer) {
    if (row->divisor == 1.0f)
        return z;
    row->kernels->divide(z, n, 0.0f, row->divisor, buffer);
    return buffer;
}

const float *lsv_row_open(const lsv_row *row, int32_t block, float buffer[LSV_BLOCK]) {
    const float *patch = patch_of(row, block);
    return divided(row, patch ? patch : open_source(row, block, 1, buffer), LSV_BLOCK, buffer);
}

float lsv_row_at(const lsv_row *row, lsv_token token) {
    float buffer[LSV_BLOCK];
    return lsv_row_open(row, token / LSV_BLOCK, buffer)[token % LSV_BLOCK];
}

lsv_token lsv_row_argmax(const lsv_row *row) {
    const int32_t block = row->kernels->find(row->maxima, row->n_blocks, row->max);
    float buffer[LSV_BLOCK];
    const float *z = lsv_row_open(row, block, buffer);
    return block * LSV_BLOCK + row->kernels->find(z, LSV_BLOCK, row->max);
}

/* Opens the run that starts at `first_block`, a multiple of RUN_BLOCKS. *n is its length. */
static const float *open_run(const lsv_row *row, int32_t first_block, float buffer[RUN],
                             int32_t *n) {
    const int32_t n_blocks = lsv_smaller(RUN_BLOCKS, row->n_blocks - first_block);
    const float *z = open_source(row, first_block, n_blocks, buffer);
    *n = n_blocks * LSV_BLOCK;
    for (int32_t i = 0; row->n_patches > 0 && i < n_blocks; i++) {
        const float *patch = patch_of(row, first_block + i);
        if (!patch)
            continue;
        if (z != buffer)
            z = memcpy(buffer, z, (size_t)*n * sizeof *z);
        memcpy(buffer + (size_t)i * LSV_BLOCK, patch, LSV_BLOCK * sizeof *patch);
    }
    return divided(row, z, *n, buffer);
}

bool lsv_row_mostly_passes(const lsv_row *row, float floor) {
    const int32_t passing = row->kernels->tally(row->maxima, NULL, row->n_blocks, floor).count;
    return passing >= row->n_blocks - row->n_blocks / 32;
}

int32_t lsv_row_gather(const lsv_row *row, float floor, int32_t enough, lsv_pairs out) {
    const lsv_row_memory *memory = row->memory;
    const lsv_pairs blocks = {memory->block_values, memory->block_list};
    const int32_t n_blocks =
        row->kernels->keep(row->maxima, NULL, 0, row->n_blocks, floor, FLT_MAX, blocks);
    const float past_floor = lsv_above(floor);
    int32_t count = 0;
    for (int32_t i = 0; i < n_blocks; i++) {
        const float least = count < enough ? floor : past_floor;
        if (memory->block_values[i] < least)
            continue;
        const int32_t block = memory->block_list[i];
        _Alignas(64) float buffer[LSV_BLOCK];
        const lsv_pairs next = {out.keys + count, (lsv_token *)out.payloads + count};
        count += row->kernels->keep(lsv_row_open(row, block, buffer), NULL, block * LSV_BLOCK,
                                    LSV_BLOCK, least, FLT_MAX, next);
    }
    return count;
}

lsv_weight_sums lsv_row_weigh(const lsv_row *row, bool want_moment) {
    lsv_weight_sums total = {0, 0};
    for (int32_t block = 0; block < row->n_blocks; block += RUN_BLOCKS) {
        _Alignas(64) float buffer[RUN];
        int32_t n;
        const float *z = open_run(row, block, buffer, &n);
        const lsv_weight_sums sums = row->kernels->weigh(z, n, row->max, want_moment, NULL);
        total.mass += sums.mass;
        total.moment += sums.moment;
    }
    return total;
}

uint64_t lsv_row_mass_ahead(const lsv_row *row, float logit, lsv_token token, uint64_t *total) {
    const lsv_kernels *kernels = row->kernels;
    uint64_t ahead = 0;
    *total = 0;
    for (int32_t block = 0; block < row->n_blocks; block += RUN_BLOCKS) {
        _Alignas(64) float buffer[RUN];
        _Alignas(64) float weights[RUN];
        int32_t n;
        const float *z = open_run(row, block, buffer, &n);
        *total += kernels->weigh(z, n, row->max, false, weights).mass;
        const int32_t before = token - block * LSV_BLOCK;
        ahead +=
            lsv_mass_ahead(kernels, z, weights, n, logit, before > 0 ? lsv_smaller(before, n) : 0);
    }
    return ahead;
}

int32_t lsv_row_spread(const lsv_row *row, lsv_lanes *lanes) {
    int32_t count = 0;
    for (int32_t block = 0; block < row->n_blocks; block += RUN_BLOCKS) {
        _Alignas(64) float buffer[RUN];
        int32_t n;
        const float *z = open_run(row, block, buffer, &n);
        row->kernels->spread(z, n, row->max, lanes);
        count += row->kernels->tally(z, NULL, n, LSV_LOWEST).count;
    }
    return count;
}
