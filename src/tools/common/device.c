#include "device.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

bool mock_device_init(mock_device *device, int32_t n_vocab, size_t n_named) {
    const size_t n = (size_t)n_vocab;
    *device = (mock_device){.n_vocab = n_vocab,
                            .plan = LSV_DEVICE_PLAN_INIT,
                            .z = calloc(n, sizeof *device->z),
                            .ids = calloc(3 * n + n_named, sizeof *device->ids),
                            .logits = calloc(3 * n + n_named, sizeof *device->logits),
                            .log_ahead = calloc(n, sizeof *device->log_ahead),
                            .scratch = calloc(n, sizeof *device->scratch),
                            .ranked = calloc(n, sizeof *device->ranked)};
    lsv_device_plan *plan = &device->plan;
    plan->n_mask_words = LSV_MASK_WORDS(n_vocab);
    plan->mask = calloc(plan->n_mask_words, sizeof *plan->mask);
    plan->edits_capacity = n;
    plan->edits = calloc(n, sizeof *plan->edits);
    plan->ids_capacity = n_named;
    plan->ids = n_named > 0 ? calloc(n_named, sizeof *plan->ids) : NULL;
    return device->z && device->ids && device->logits && device->log_ahead && device->scratch &&
           device->ranked && plan->mask && plan->edits && (plan->ids || n_named == 0);
}

void mock_device_free(mock_device *device) {
    void *const arrays[] = {device->z,         device->ids,        device->logits,
                            device->log_ahead, device->scratch,    device->ranked,
                            device->plan.mask, device->plan.edits, device->plan.ids};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

/* ---- The mask and the edits ---- */

/* A result that overflowed stays finite, as it does in the stages. */
static float saturated(float before, float after) {
    const float finite = after < -FLT_MAX ? -FLT_MAX : after > FLT_MAX ? FLT_MAX : after;
    return before == -INFINITY ? before : finite;
}

static float edited(float z, const lsv_token_edit *edit) {
    if (edit->before == -INFINITY)
        return -INFINITY;
    z = saturated(z, z + edit->before);
    z = saturated(z, z > 0 ? z / edit->scale : z * edit->scale);
    z = saturated(z, z + edit->after);
    return saturated(z, z + edit->last);
}

static void mask_and_edit(mock_device *device, const float *row) {
    const lsv_device_plan *plan = &device->plan;
    for (int32_t t = 0; t < device->n_vocab; t++)
        device->z[t] = !plan->has_mask || plan->mask[t / 32] >> t % 32 & 1 ? row[t] : -INFINITY;
    for (size_t i = 0; i < plan->n_edits; i++)
        device->z[plan->edits[i].token] = edited(device->z[plan->edits[i].token], &plan->edits[i]);
}

static const float *divided(mock_device *device, float temperature) {
    for (int32_t t = 0; t < device->n_vocab; t++)
        device->scratch[t] = saturated(device->z[t], device->z[t] / temperature);
    return device->scratch;
}

/* ---- Listing ---- */

static void list(mock_device *device, const float *row, lsv_token token) {
    device->ids[device->record.n_ids] = token;
    device->logits[device->record.n_ids++] = row[token];
}

/* Leaves the k greatest keys in `ranked`, greatest first. Of equals it takes the last, since a
 * device's top-k promises nothing about them. */
static void rank_greatest(mock_device *device, const float *keys, int32_t k) {
    ranked_token *ranked = device->ranked;
    int32_t n = 0;
    for (int32_t t = 0; t < device->n_vocab; t++) {
        if (n == k && !(keys[t] >= ranked[k - 1].key && keys[t] > -INFINITY))
            continue;
        int32_t place = n < k ? n++ : k - 1;
        for (; place > 0 && ranked[place - 1].key <= keys[t]; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = (ranked_token){keys[t], t};
    }
}

/* Returns the least key that it listed. */
static float list_greatest(mock_device *device, const float *row, const float *keys, int32_t k) {
    rank_greatest(device, keys, k);
    for (int32_t i = 0; i < k; i++)
        list(device, row, device->ranked[i].token);
    return device->ranked[k - 1].key;
}

/* ---- The race ---- */

static uint32_t mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x85ebca6bU;
    x = (x ^ x >> 13) * 0xc2b2ae35U;
    return x ^ x >> 16;
}

static uint32_t word(uint64_t noise, uint32_t counter) {
    return mix(mix(counter + (uint32_t)noise) ^ (uint32_t)(noise >> 32));
}

/* Dropping the low bits can only lower a variate, and so raise a score. */
static float exponential(uint64_t noise, uint32_t counter) {
    return -log1pf(-(float)(word(noise, counter) >> 8) * 0x1p-24f);
}

/* Scores the leaders, and the others that could reach `least`: no variate is under its leader's. */
static const float *scores_down_to(mock_device *device, float least) {
    const uint64_t noise = device->plan.noise;
    const uint32_t n = (uint32_t)device->n_vocab;
    float *scores = device->scratch;
    divided(device, device->plan.draw_temperature);
    for (uint32_t first = 0; first < n; first += 64) {
        const float shared = exponential(noise, 4 * (first / 64) + 1) / 64;
        const float most_gain = -logf(shared);
        const uint32_t leader = first + (word(noise, 4 * (first / 64) + 2) >> 26);
        for (uint32_t t = first; t < first + 64 && t < n; t++) {
            const bool races =
                device->z[t] > -INFINITY && device->z[t] <= device->record.omitted_max;
            if (races && t == leader)
                scores[t] += most_gain;
            else if (races && scores[t] + most_gain >= least)
                scores[t] -= logf(shared + exponential(noise, 4 * t));
            else
                scores[t] = -INFINITY;
        }
    }
    return scores;
}

/* Ranking the leaders first spares most logarithms. The last token ranked only gives the bound. */
static void list_racers(mock_device *device, const float *row) {
    const lsv_device_plan *plan = &device->plan;
    rank_greatest(device, scores_down_to(device, INFINITY), plan->n_racers + 1);
    const float *scores = scores_down_to(device, device->ranked[plan->n_racers].key);
    rank_greatest(device, scores, plan->n_racers + 1);
    for (int32_t i = 0; i < plan->n_racers; i++)
        list(device, row, device->ranked[i].token);
    device->record.omitted_score = device->ranked[plan->n_racers].key;
}

/* ---- Sums ---- */

typedef struct softmax_sums {
    float log_total;
    float entropy;
} softmax_sums;

/* Over the tokens ahead of one with that logit. Terms are floats, and a double stands in for the
 * tree in which a device adds them. */
static softmax_sums sum_ahead(const float *y, int32_t n, float logit, lsv_token token) {
    float max = -FLT_MAX;
    for (int32_t t = 0; t < n; t++)
        max = y[t] > max ? y[t] : max;
    double total = 0;
    double moment = 0;
    for (int32_t t = 0; t < n; t++) {
        if (y[t] < logit || (y[t] == logit && t >= token))
            continue;
        const float weight = expf(y[t] - max);
        total += weight;
        moment += weight > 0 ? weight * (max - y[t]) : 0;
    }
    const float log_total = logf((float)total);
    return (softmax_sums){max + log_total, total > 0 ? log_total + (float)(moment / total) : 0};
}

static float deviation(const float *y, int32_t n) {
    double sum = 0;
    double squares = 0;
    int32_t count = 0;
    for (int32_t t = 0; t < n; t++)
        if (y[t] > -INFINITY) {
            sum += y[t];
            count++;
        }
    for (int32_t t = 0; t < n; t++)
        if (y[t] > -INFINITY)
            squares += (y[t] - sum / count) * (y[t] - sum / count);
    return count > 0 ? (float)fmin(sqrt(squares / count), FLT_MAX) : 0;
}

static void take_sums(mock_device *device, const float *row) {
    const lsv_device_plan *plan = &device->plan;
    lsv_device_record *record = &device->record;
    const int32_t n = device->n_vocab;
    const float *y = divided(device, plan->sum_temperature);
    record->sums = plan->sums;
    if (plan->sums & (LSV_SUM_TOTAL | LSV_SUM_ENTROPY)) {
        const softmax_sums all = sum_ahead(y, n, -INFINITY, 0);
        record->log_total = all.log_total;
        record->entropy = all.entropy;
    }
    if (plan->sums & LSV_SUM_SIGMA)
        record->sigma = deviation(y, n);
    if (plan->sums & LSV_SUM_RAW) {
        const softmax_sums all = sum_ahead(row, n, -INFINITY, 0);
        record->raw_log_total = all.log_total;
        record->raw_entropy = all.entropy;
    }
    record->n_ahead = plan->sums & LSV_SUM_AHEAD ? (size_t)plan->n_racers : 0;
    for (size_t i = 0; i < record->n_ahead; i++) {
        const lsv_token racer = (lsv_token)device->ids[record->n_ids - record->n_ahead + i];
        device->log_ahead[i] = sum_ahead(y, n, y[racer], racer).log_total;
    }
}

void mock_device_follow(mock_device *device, const float *row) {
    const lsv_device_plan *plan = &device->plan;
    lsv_device_record *record = &device->record;
    *record = (lsv_device_record)LSV_DEVICE_RECORD_INIT;
    record->ticket = plan->ticket;
    record->ids = device->ids;
    record->id_size = sizeof *device->ids;
    record->logits = device->logits;
    record->log_ahead = device->log_ahead;

    mask_and_edit(device, row);
    record->omitted_max = list_greatest(device, row, device->z, plan->length);
    if (plan->raw_length > 0)
        record->raw_omitted_max = list_greatest(device, row, row, plan->raw_length);
    for (size_t i = 0; i < plan->n_ids; i++)
        list(device, row, plan->ids[i]);
    if (plan->n_racers > 0)
        list_racers(device, row);
    take_sums(device, row);
}

size_t mock_device_bytes_up(const mock_device *device) {
    const lsv_device_plan *plan = &device->plan;
    return (plan->has_mask ? plan->n_mask_words * sizeof *plan->mask : 0) +
           plan->n_edits * sizeof *plan->edits + plan->n_ids * sizeof *plan->ids +
           sizeof plan->noise + 2 * sizeof plan->sum_temperature;
}

size_t mock_device_bytes_down(const mock_device *device, size_t logit_size) {
    const size_t n_bounds_and_sums = 8;
    const lsv_device_record *record = &device->record;
    return record->n_ids * logit_size + (record->n_ids - device->plan.n_ids) * sizeof(lsv_token) +
           (record->n_ahead + n_bounds_and_sums) * sizeof(float);
}
