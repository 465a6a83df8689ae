/* The kernels in plain C. They run anywhere, and define what the vector sets must return. */
#include "base/mask.h"
#include "kernels/kernels.h"
#include "kernels/noise.h"

static float widen_f16(uint32_t half) {
    const uint32_t sign = (half & 0x8000) << 16;
    const uint32_t magnitude = half & 0x7fff;
    if (magnitude >= 0x7c00)
        return lsv_float_of(sign | 0x7f800000 | magnitude << 13);
    if (magnitude >= 0x0400)
        return lsv_float_of(sign | ((magnitude << 13) + ((127 - 15) << 23)));
    return lsv_float_of(sign | lsv_bits_of((float)magnitude * 0x1p-24f));
}

static float widen(uint16_t half, int32_t type) {
    return type == LSV_F16 ? widen_f16(half) : lsv_float_of((uint32_t)half << 16);
}

/* Through memcpy, because a row may have any alignment. */
static inline float read_logit(const void *logits, int32_t type, size_t i) {
    if (type == LSV_F32) {
        float value;
        memcpy(&value, (const char *)logits + i * sizeof value, sizeof value);
        return value;
    }
    uint16_t half;
    memcpy(&half, (const char *)logits + i * sizeof half, sizeof half);
    return widen(half, type);
}

float lsv_logits_read(const lsv_logits *source, int32_t i) {
    return read_logit(source->logits, source->type, (size_t)i);
}

static inline float greater(float a, float b) {
    return a > b ? a : b;
}

static void load(const lsv_logits *source, int32_t first_block, int32_t n_blocks, float *out) {
    const int32_t first = first_block * LSV_BLOCK;
    const int32_t n = lsv_smaller(n_blocks * LSV_BLOCK, source->n - first);
    if (source->type == LSV_F32)
        memcpy(out, (const char *)source->logits + (size_t)first * sizeof *out, n * sizeof *out);
    else
        for (int32_t i = 0; i < n; i++)
            out[i] = lsv_logits_read(source, first + i);
    for (int32_t i = 0; source->mask && i < n; i++)
        out[i] = lsv_mask_has(source->mask, first + i) ? out[i] : -INFINITY;
    for (int32_t i = n; i < n_blocks * LSV_BLOCK; i++)
        out[i] = -INFINITY;
}

/* Four running values here and in scan, so that no step waits for the one before it. */
static float max_of(const float *z, int32_t n) {
    float max[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    int32_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int lane = 0; lane < 4; lane++)
            max[lane] = greater(max[lane], z[i + lane]);
    for (; i < n; i++)
        max[0] = greater(max[0], z[i]);
    return lsv_unsigned_zero(greater(greater(max[0], max[1]), greater(max[2], max[3])));
}

static double sum_of_block(const float *z, bool squared) {
    float sum[4] = {0};
    for (int i = 0; i < LSV_BLOCK; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sum[lane] += squared ? z[i + lane] * z[i + lane] : z[i + lane];
    return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/* A 16-bit float's bits, with the magnitude of a negative one flipped, are in the order of its
 * value; flipping again undoes it. */
static inline int16_t flip_negative(int16_t half) {
    return (int16_t)(half < 0 ? half ^ 0x7fff : half);
}

static float widen_flipped(int16_t key, int32_t type) {
    return widen((uint16_t)flip_negative(key), type);
}

/* Widens only the two ends of each block's order. NaN and +infinity lie beyond any valid logit, so
 * they show in the sum of those. */
static lsv_scan scan_halves(const lsv_logits *source, float *maxima) {
    lsv_scan result = {.max = -INFINITY};
    for (int32_t block = 0; block < lsv_blocks_in(source->n); block++) {
        const char *halves = (const char *)source->logits + (size_t)block * LSV_BLOCK * 2;
        int16_t least = INT16_MAX;
        int16_t greatest = INT16_MIN;
        for (int32_t i = 0; i < lsv_smaller(LSV_BLOCK, source->n - block * LSV_BLOCK); i++) {
            int16_t key;
            memcpy(&key, halves + 2 * i, sizeof key);
            key = flip_negative(key);
            least = (int16_t)(key < least ? key : least);
            greatest = (int16_t)(key > greatest ? key : greatest);
        }
        maxima[block] = widen_flipped(greatest, source->type);
        result.sum += (double)maxima[block] + widen_flipped(least, source->type);
    }
    result.max = max_of(maxima, lsv_blocks_in(source->n));
    return result;
}

static lsv_scan scan(const lsv_logits *source, bool want_squares, float *maxima) {
    if (source->type != LSV_F32 && !source->mask && !want_squares)
        return scan_halves(source, maxima);
    const lsv_logits unmasked = {source->logits, NULL, source->n, source->type};
    lsv_scan result = {.max = -INFINITY};
    for (int32_t block = 0; block < lsv_blocks_in(source->n); block++) {
        const int32_t n = lsv_smaller(LSV_BLOCK, source->n - block * LSV_BLOCK);
        float z[LSV_BLOCK];
        load(&unmasked, block, 1, z);
        memset(z + n, 0, (LSV_BLOCK - n) * sizeof *z);
        result.sum += sum_of_block(z, false);
        for (int32_t i = 0; want_squares && source->mask && i < n; i++)
            z[i] = lsv_mask_has(source->mask, block * LSV_BLOCK + i) ? z[i] : 0.0f;
        if (want_squares) {
            result.allowed += sum_of_block(z, false);
            result.squares += sum_of_block(z, true);
        }
        if (source->mask)
            load(source, block, 1, z);
        maxima[block] = max_of(z, n);
        result.max = greater(result.max, maxima[block]);
    }
    return result;
}

static void fold(const float *z, int32_t n, int32_t width, float *out) {
    for (int32_t i = 0; i < width; i++)
        out[i] = -INFINITY;
    for (int32_t first = 0; first < n; first += width)
        for (int32_t i = 0; i < lsv_smaller(width, n - first); i++)
            out[i] = greater(out[i], z[first + i]);
}

static int32_t find(const float *z, int32_t n, float floor) {
    int32_t i = 0;
    while (i < n && z[i] < floor)
        i++;
    return i;
}

static lsv_tally tally(const float *keys, const float *weights, int32_t n, float floor) {
    lsv_tally result = {0, 0};
    for (int32_t i = 0; i < n; i++)
        result.count += keys[i] >= floor;
    for (int32_t i = 0; weights && i < n; i++)
        result.mass += lsv_mass_of(weights[i]) * (keys[i] >= floor);
    return result;
}

static inline void put_pair(lsv_pairs to, int32_t at, float key, int32_t payload) {
    to.keys[at] = key;
    memcpy((int32_t *)to.payloads + at, &payload, sizeof payload);
}

static inline int32_t payload_at(const void *payloads, int32_t i) {
    int32_t payload;
    memcpy(&payload, (const int32_t *)payloads + i, sizeof payload);
    return payload;
}

/* Here and in partition, every pair is written and only the count is conditional: a branch on
 * real logits cannot be predicted. */
static int32_t keep(const float *keys, const void *payloads, int32_t first, int32_t n, float low,
                    float high, lsv_pairs out) {
    int32_t count = 0;
    for (int32_t i = 0; i < n; i++) {
        const float key = keys[i];
        put_pair(out, count, key, payloads ? payload_at(payloads, i) : first + i);
        count += (key >= low) & (key <= high);
    }
    return count;
}

static int32_t partition(lsv_pairs pairs, int32_t n, float floor, lsv_pairs rest) {
    int32_t count = 0;
    for (int32_t i = 0; i < n; i++) {
        const float key = pairs.keys[i];
        const int32_t payload = payload_at(pairs.payloads, i);
        put_pair(pairs, count, key, payload);
        put_pair(rest, i - count, key, payload);
        count += key >= floor;
    }
    return count;
}

static void rank(const float *keys, int32_t n, int32_t *places) {
    for (int32_t i = 0; i < n; i++) {
        int32_t ahead = 0;
        for (int32_t j = 0; j < i; j++)
            ahead += keys[j] >= keys[i];
        for (int32_t j = i + 1; j < n; j++)
            ahead += keys[j] > keys[i];
        places[i] = ahead;
    }
}

static void remove_below(const float *keys, int32_t n, float floor, float *z) {
    for (int32_t i = 0; i < n; i++)
        z[i] = keys[i] >= floor ? z[i] : -INFINITY;
}

static lsv_weight_sums weigh(const float *z, int32_t n, float max, bool want_moment,
                             float *weights) {
    lsv_weight_sums sums = {0, 0};
    for (int32_t i = 0; i < n; i++) {
        const float x = z[i] - max;
        const float weight = lsv_weight(x);
        sums.mass += lsv_mass_of(weight);
        if (want_moment && weight > 0.0f)
            sums.moment += lsv_mass_of(weight * -x);
        if (weights)
            weights[i] = weight;
    }
    return sums;
}

static inline float crude_weight(float x) {
    return lsv_float_of(lsv_bits_of(x * LSV_EXP_LOG2E + LSV_CRUDE_BIAS) << 9);
}

static inline float fine_weight(float x) {
    const float rounded = x * LSV_EXP_LOG2E + LSV_EXP_ROUNDER;
    const float f = x * LSV_EXP_LOG2E - (rounded - LSV_EXP_ROUNDER);
    const float p = ((LSV_FINE_C3 * f + LSV_FINE_C2) * f + LSV_FINE_C1) * f + LSV_FINE_C0;
    return lsv_float_of(lsv_bits_of(p) + (lsv_bits_of(rounded) << 23));
}

/* Each loop over a block is simple enough for a compiler to vectorise. */
static lsv_rough_sums estimate(const float *const *blocks, int32_t n, const lsv_weighing *job) {
    float mass[LSV_BLOCK] = {0};
    float moment[LSV_BLOCK] = {0};
    for (int32_t block = 0; block < n; block++) {
        float x[LSV_BLOCK];
        for (int i = 0; i < LSV_BLOCK; i++) {
            const float z = blocks[block][i] / job->divisor;
            const uint32_t counts = 0 - (uint32_t)((z >= job->band.low) & (z <= job->band.high));
            x[i] = lsv_float_of((lsv_bits_of(z - job->max) & counts) |
                                (lsv_bits_of(LSV_ROUGH_LEFT_OUT) & ~counts));
        }
        for (int i = 0; i < LSV_BLOCK; i++) {
            const float weight = job->is_fine ? fine_weight(x[i]) : crude_weight(x[i]);
            mass[i] += weight;
            moment[i] -= weight * x[i];
        }
    }
    return (lsv_rough_sums){sum_of_block(mass, false), sum_of_block(moment, false)};
}

static void spread(const float *z, int32_t n, float max, lsv_lanes *lanes) {
    for (int32_t i = 0; i < n; i++) {
        const double x = z[i] >= LSV_LOWEST ? (double)z[i] - max : 0.0;
        lanes->sum[i % LSV_LANES] += x;
        lanes->squares[i % LSV_LANES] += x * x;
    }
}

static inline float saturated(float z, float result) {
    return z >= LSV_LOWEST ? greater(result, LSV_LOWEST) : z;
}

static void divide(const float *z, int32_t n, float shift, float divisor, float *out) {
    for (int32_t i = 0; i < n; i++)
        out[i] = saturated(z[i], (z[i] - shift) / divisor);
}

static void subtract(const float *z, int32_t n, float max, float offset, float *out) {
    for (int32_t i = 0; i < n; i++)
        out[i] = saturated(z[i], (z[i] - max) - offset);
}

static void nearness(const float *z, int32_t n, float max, float offset, float *out) {
    for (int32_t i = 0; i < n; i++)
        out[i] = saturated(z[i], -fabsf((z[i] - max) - offset));
}

static void multiply(float *values, int32_t n, float factor) {
    for (int32_t i = 0; i < n; i++)
        values[i] *= factor;
}

static float bound_blocks(const float *z, const lsv_token *ids, int32_t n, float max,
                          uint64_t noise, float *bounds) {
    for (int32_t i = 0; i < n; i++) {
        const uint32_t block = (uint32_t)(ids ? ids[i] / LSV_BLOCK : i);
        bounds[i] = lsv_score_bound(z[i], max, lsv_noise_word(noise, LSV_FOR_BLOCK, block) >> 8);
    }
    return max_of(bounds, n);
}

static float bound_tokens(const float *z, const lsv_token *ids, lsv_token first, int32_t n,
                          float max, uint64_t noise, float *bounds) {
    uint32_t block = UINT32_MAX;
    uint32_t shared = 0;
    uint32_t leader = 0;
    for (int32_t i = 0; i < n; i++) {
        const uint32_t id = (uint32_t)(ids ? ids[i] : first + i);
        if (id / LSV_BLOCK != block) {
            block = id / LSV_BLOCK;
            shared = lsv_noise_word(noise, LSV_FOR_BLOCK, block) >> 8;
            leader = lsv_noise_word(noise, LSV_FOR_LEADER, block) >> LSV_LEADER_SHIFT;
        }
        const uint32_t own = lsv_noise_word(noise, LSV_FOR_TOKEN, id) >> 8 << 6;
        bounds[i] = lsv_score_bound(z[i], max, shared + (id % LSV_BLOCK == leader ? 0 : own));
    }
    return max_of(bounds, n);
}

static int32_t find_pairs(const lsv_token *tokens, int32_t n, lsv_token a, lsv_token b,
                          int32_t *out) {
    int32_t count = 0;
    for (int32_t i = 0; i + 1 < n; i++)
        if (tokens[i] == a && tokens[i + 1] == b)
            out[count++] = i;
    return count;
}

/* These loops take so long that fetching their code does not matter. */
static void prefetch(void) {
}

const lsv_kernels lsv_kernels_scalar = {
    .name = "scalar",
#include "kernels/entries.h"
};
