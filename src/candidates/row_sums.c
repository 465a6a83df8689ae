#include "candidates/row_sums.h"

/* ---- Exact ---- */

/* Blocks that a pass opens at a time: few enough to stay in cache. */
enum {
    RUN_BLOCKS = 16,
    RUN = RUN_BLOCKS * LSV_BLOCK
};

typedef struct pass {
    _Alignas(64) float buffer[RUN];
    const float *z;
    int32_t n;
    int32_t next_block;
} pass;

/* Opens the next run that has a token at or above the floor. Start with a next_block of 0. */
static bool next_run(const lsv_row *row, float floor, pass *run) {
    const int32_t from = run->next_block;
    const int32_t first =
        from + (from < row->n_blocks && row->maxima[from] >= floor
                    ? 0
                    : row->kernels->find(row->maxima + from, row->n_blocks - from, floor));
    const int32_t n_blocks = lsv_smaller(RUN_BLOCKS, row->n_blocks - first);
    if (n_blocks == 0)
        return false;
    run->z = lsv_row_open_run(row, first, n_blocks, run->buffer);
    run->n = n_blocks * LSV_BLOCK;
    run->next_block = first + n_blocks;
    return true;
}

lsv_weight_sums lsv_row_weigh(const lsv_row *row, bool want_moment) {
    lsv_weight_sums total = {0, 0};
    pass run;
    for (run.next_block = 0; next_run(row, LSV_LOWEST, &run);) {
        const lsv_weight_sums sums = row->kernels->weigh(run.z, run.n, row->max, want_moment, NULL);
        total.mass += sums.mass;
        total.moment += sums.moment;
    }
    return total;
}

int32_t lsv_row_spread(const lsv_row *row, lsv_lanes *lanes) {
    int32_t count = 0;
    pass run;
    for (run.next_block = 0; next_run(row, LSV_LOWEST, &run);) {
        row->kernels->spread(run.z, run.n, row->max, lanes);
        count += row->kernels->tally(run.z, NULL, run.n, LSV_LOWEST).count;
    }
    return count;
}

uint64_t lsv_row_mass_above(const lsv_row *row, float floor) {
    uint64_t mass = 0;
    pass run;
    for (run.next_block = 0; next_run(row, floor, &run);) {
        _Alignas(64) float weights[RUN];
        row->kernels->weigh(run.z, run.n, row->max, false, weights);
        mass += row->kernels->tally(run.z, weights, run.n, floor).mass;
    }
    return mass;
}

int32_t lsv_row_count_present(const lsv_row *row) {
    if (row->is_full)
        return lsv_count_allowed(row->source.mask, row->source.n);
    int32_t count = 0;
    pass run;
    for (run.next_block = 0; next_run(row, LSV_LOWEST, &run);)
        count += row->kernels->tally(run.z, NULL, run.n, LSV_LOWEST).count;
    return count;
}

int32_t lsv_row_count_ties(const lsv_row *row, float logit, lsv_token first) {
    int32_t count = 0;
    pass run;
    for (run.next_block = first / LSV_BLOCK; next_run(row, logit, &run);) {
        const int32_t before = first - (run.next_block * LSV_BLOCK - run.n);
        const int32_t skipped = before > 0 ? before : 0;
        const float *z = run.z + skipped;
        count += row->kernels->tally(z, NULL, run.n - skipped, logit).count -
                 row->kernels->tally(z, NULL, run.n - skipped, lsv_above(logit)).count;
    }
    return count;
}

/* ---- Rough ---- */

static void add_sums(lsv_rough_sums *total, lsv_rough_sums more) {
    total->mass += more.mass;
    total->moment += more.moment;
}

lsv_rough_sums lsv_row_estimate(const lsv_row *row, lsv_band band, lsv_band of_maxima,
                                bool is_fine) {
    const lsv_weighing job = lsv_weighing_of(row, band, row->divisor, is_fine);
    const float least = of_maxima.low > job.band.low ? of_maxima.low : job.band.low;
    const int32_t *list = row->memory->block_list;
    const int32_t n_listed = lsv_row_list_blocks(row, (lsv_band){least, of_maxima.high});
    lsv_rough_sums total = {0.0, 0.0};
    for (int32_t first = 0; first < n_listed; first += LSV_ROUGH_BLOCKS) {
        _Alignas(64) float buffers[LSV_ROUGH_BLOCKS][LSV_BLOCK];
        const float *blocks[LSV_ROUGH_BLOCKS];
        const int32_t n = lsv_smaller(LSV_ROUGH_BLOCKS, n_listed - first);
        lsv_row_open_undivided(row, list + first, n, buffers, blocks);
        add_sums(&total, row->kernels->estimate(blocks, n, &job));
    }
    return total;
}

lsv_rough_sums lsv_row_estimate_maxima(const lsv_row *row, lsv_band band) {
    const lsv_weighing job = lsv_weighing_of(row, band, 1.0f, false);
    const int32_t n_whole = row->n_blocks / LSV_BLOCK;
    float last[LSV_BLOCK];
    for (int32_t i = 0; i < LSV_BLOCK; i++)
        last[i] = -INFINITY;
    memcpy(last, row->maxima + (size_t)n_whole * LSV_BLOCK,
           (size_t)(row->n_blocks % LSV_BLOCK) * sizeof *last);
    lsv_rough_sums total = {0.0, 0.0};
    for (int32_t first = 0; first <= n_whole; first += LSV_ROUGH_BLOCKS) {
        const float *blocks[LSV_ROUGH_BLOCKS];
        const int32_t n = lsv_smaller(LSV_ROUGH_BLOCKS, n_whole + 1 - first);
        for (int32_t i = 0; i < n; i++)
            blocks[i] = first + i < n_whole ? row->maxima + (size_t)(first + i) * LSV_BLOCK : last;
        add_sums(&total, row->kernels->estimate(blocks, n, &job));
    }
    return total;
}
