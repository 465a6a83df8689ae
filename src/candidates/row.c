#include "candidates/row.h"

#include "base/mask.h"
#include "kernels/elementary.h"

static void start(lsv_row *row, const lsv_kernels *kernels, const lsv_row_memory *memory,
                  lsv_logits source) {
    *row = (lsv_row){.kernels = kernels,
                     .memory = memory,
                     .source = source,
                     .divisor = 1.0f,
                     .n_blocks = lsv_blocks_in(source.n),
                     .maxima = memory->maxima};
}

LSV_APART lsv_status lsv_logits_check(const lsv_logits *source, const lsv_token *ids,
                                      lsv_error *error) {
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

LSV_HOT_FIRST lsv_status lsv_row_read(lsv_row *row, const lsv_kernels *kernels,
                                      const lsv_row_memory *memory, lsv_logits source,
                                      lsv_scan *scan, lsv_error *error) {
    start(row, kernels, memory, source);
    const lsv_scan found = kernels->scan(&source, scan != NULL, memory->maxima);
    row->max = found.max;
    row->is_full = found.sum > -INFINITY && found.sum < INFINITY;
    if (source.type == LSV_F32 && !source.mask && (uintptr_t)source.logits % sizeof(float) == 0)
        row->n_in_place = source.n / LSV_BLOCK;
    if (scan)
        *scan = found;
    return lsv_scan_check(found, &source, error);
}

static int32_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (int32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

int32_t lsv_count_allowed(const uint32_t *mask, int32_t n_vocab) {
    if (!mask)
        return n_vocab;
    int32_t count = 0;
    int32_t left = n_vocab;
    for (; left >= 64; left -= 64, mask += 2)
        count += count_bits((uint64_t)mask[1] << 32 | mask[0]);
    for (; left > 0; left -= 32)
        count += count_bits(*mask++ << (32 - lsv_smaller(32, left)));
    return count;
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

/* Rounded division never swaps two values, so a block's maximum stays its maximum. */
LSV_HOT void lsv_row_divide(lsv_row *row, float divisor) {
    row->kernels->divide(row->maxima, row->n_blocks, 0.0f, divisor, row->memory->divided_maxima);
    float *maxima = row->memory->divided_maxima;
    /* Only a bound that is above the true maximum can overflow. */
    if (row->is_loose && row->kernels->max(maxima, row->n_blocks) > FLT_MAX)
        for (int32_t block = 0; block < row->n_blocks; block++)
            maxima[block] = maxima[block] > FLT_MAX ? FLT_MAX : maxima[block];
    row->kernels->divide(&row->max, 1, 0.0f, divisor, &row->max);
    row->maxima = row->memory->divided_maxima;
    row->max = lsv_unsigned_zero(row->max);
    row->divisor = divisor;
}

bool lsv_row_restore(lsv_row *row) {
    if (!row->source.logits || row->source.mask || row->n_patches > 0 || row->lowering.counts)
        return false;
    row->divisor = 1.0f;
    row->maxima = row->memory->maxima;
    row->max = row->kernels->max(row->maxima, row->n_blocks);
    return true;
}
