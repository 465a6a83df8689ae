#include "support/model.h"

static float pick(rng *r, const float *values, size_t n) {
    return values[rng_below(r, (int32_t)n)];
}

#define PICK(...) pick(r, FLOATS_N(__VA_ARGS__))

static void fill_bell(rng *r, float *row, int32_t n, double mean, double deviation) {
    for (int32_t t = 0; t < n; t++)
        row[t] = (float)(mean + deviation * rng_normal(r));
}

/* A broad tail, and a few tokens that stand out of it. */
static void fill_real_like(rng *r, float *row, int32_t n) {
    const double mean = PICK(0, 0, -12, 8, -100);
    fill_bell(r, row, n, mean, 1.5 + 1.5 * rng_uniform(r));
    const double lead = 4 + 14 * rng_uniform(r);
    for (int32_t left = rng_between(r, 1, 30); left > 0; left--) {
        const lsv_token token = random_token(r, n);
        row[token] = (float)(mean + lead + 1.5 * rng_normal(r));
    }
}

static void fill_slope(rng *r, float *row, int32_t n, float direction) {
    const float rise = direction * PICK(0.01f, 5, 30, 3000) / (float)n;
    for (int32_t t = 0; t < n; t++)
        row[t] = rise * (float)t;
}

static void fill_levels(rng *r, float *row, int32_t n, float lowest, float gap, int32_t n_levels) {
    for (int32_t t = 0; t < n; t++)
        row[t] = lowest + gap * (float)rng_below(r, n_levels);
}

static void fill_adjacent_floats(rng *r, float *row, int32_t n) {
    const float lowest = PICK(1.9f, 15.5f, -15.5f, 1e-3f, 1.6e7f);
    const float gap = nextafterf(lowest, INFINITY) - lowest;
    fill_levels(r, row, n, lowest, gap, rng_chance(r, 0.5) ? 6 : n);
}

static void cut_to_bf16(float *row, int32_t n) {
    for (int32_t t = 0; t < n; t++) {
        uint32_t bits;
        memcpy(&bits, &row[t], sizeof bits);
        bits &= 0xffff0000;
        memcpy(&row[t], &bits, sizeof bits);
    }
}

static void fill_mostly(rng *r, float *row, int32_t n, float filler) {
    fill_real_like(r, row, n);
    const double share_kept = PICK(0, 0.002f, 0.05f, 0.5f);
    const lsv_token survivor = random_token(r, n);
    for (int32_t t = 0; t < n; t++)
        if (t != survivor && !rng_chance(r, share_kept))
            row[t] = filler;
}

static void fill_huge(rng *r, float *row, int32_t n) {
    const float sign = PICK(0, 1, -1); /* 0 mixes the signs */
    for (int32_t t = 0; t < n; t++) {
        const float size = rng_chance(r, 0.1) ? FLT_MAX : FLT_MAX * (float)rng_uniform(r);
        row[t] = size * (sign != 0 ? sign : PICK(1, -1));
    }
}

void random_row(rng *r, row_shape shape, float *row, int32_t n) {
    switch (shape) {
    case ROW_REAL_LIKE:
        fill_real_like(r, row, n);
        break;
    case ROW_FLAT:
        fill_bell(r, row, n, 0, PICK(0.01f, 0.3f, 1));
        break;
    case ROW_ONE_PEAK:
        fill_bell(r, row, n, log(3 * rng_uniform(r) / n), 0.1);
        row[random_token(r, n)] = 0;
        break;
    case ROW_ALL_EQUAL:
        fill_levels(r, row, n, PICK(0, 0.1f, 17, -1e9f, FLT_MAX, -FLT_MAX), 0, 1);
        break;
    case ROW_ASCENDING:
    case ROW_DESCENDING:
        fill_slope(r, row, n, shape == ROW_ASCENDING ? 1 : -1);
        break;
    case ROW_FEW_VALUES:
        fill_levels(r, row, n, -2, PICK(0.25f, 1, 4), 5);
        break;
    case ROW_BF16:
        fill_real_like(r, row, n);
        cut_to_bf16(row, n);
        break;
    case ROW_ADJACENT_FLOATS:
        fill_adjacent_floats(r, row, n);
        break;
    case ROW_MOSTLY_ABSENT:
        fill_mostly(r, row, n, ABSENT);
        break;
    case ROW_MOSTLY_MASKED:
        fill_mostly(r, row, n, PICK(-1e9f, -FLT_MAX));
        break;
    case ROW_HUGE:
        fill_huge(r, row, n);
        break;
    case ROW_BIG_MEAN: {
        const double mean = PICK(1000, -1e4f, 1e6f, -1e7f);
        fill_bell(r, row, n, mean, PICK(0.01f, 0.3f, 2));
        break;
    }
    default:
        for (int32_t t = 0; t < n; t++)
            row[t] = PICK(0.0f, -0.0f, 0.0f, -0.0f, 1e-45f, -1e-45f, -1e-39f, -1e-30f, -1);
    }
}

void distinct_row(rng *r, float *row, int32_t n) {
    fill_real_like(r, row, n);
    lsv_token *ids = ranked_ids(row, n);
    for (int32_t i = 1; i < n; i++)
        row[ids[i]] = fminf(row[ids[i]], row[ids[i - 1]] - 2e-4f);
    free(ids);
}

int32_t random_size(rng *r, int32_t largest) {
    const double pick_range = rng_uniform(r);
    if (pick_range < 0.2)
        return rng_between(r, 1, 70);
    const int32_t limit = pick_range < 0.8 ? 1200 : pick_range < 0.97 ? 6000 : largest;
    const int32_t n = rng_between(r, 64, limit < largest ? limit : largest);
    return rng_chance(r, 0.6) ? n / 64 * 64 + rng_between(r, -1, 1) : n;
}

typedef struct ranked {
    float logit;
    lsv_token id;
} ranked;

static int by_rank(const void *left, const void *right) {
    const ranked *a = left;
    const ranked *b = right;
    if (a->logit != b->logit)
        return a->logit > b->logit ? -1 : 1;
    return a->id - b->id;
}

lsv_token *ranked_ids(const float *row, int32_t n) {
    ranked *entries = NEW_ARRAY(ranked, (size_t)n);
    lsv_token *ids = NEW_ARRAY(lsv_token, (size_t)n);
    for (int32_t t = 0; t < n; t++)
        entries[t] = (ranked){row[t], t};
    qsort(entries, (size_t)n, sizeof *entries, by_rank);
    for (int32_t i = 0; i < n; i++)
        ids[i] = entries[i].id;
    free(entries);
    return ids;
}

/* Frees the file, which is a header of 128 bytes and then rows of n floats. */
static void for_each_row_in(char *file, size_t size, size_t n,
                            void (*visit)(const float *row, int32_t n, void *user), void *user) {
    assert_int_equal((size - 128) % (n * sizeof(float)), 0);
    for (size_t at = 128; at < size; at += n * sizeof(float))
        visit((const float *)(void *)(file + at), (int32_t)n, user);
    free(file);
}

void for_each_shared_row(void (*visit)(const float *row, int32_t n, void *user), void *user) {
    size_t size = 0;
    char *file = read_file(SOURCE_ROOT "/src/tools/demo/data/rows.npy", &size);
    for_each_row_in(file, size, 49152, visit, user);

    /* Their rows are as long as their names say. */
    static const char *const files[] = {"logits/bitnet-b1.58-3b-32002.npy",
                                        "logits/gemma4-26b-262144.npy",
                                        "logits/gpt2-50257.npy",
                                        "logits/llama3.2-1b-128256.npy",
                                        "logits/qwen1.5-moe-a2.7b-151936.npy",
                                        "logits/qwen2.5-1.5b-151936.npy",
                                        "logits/qwen3-235b-a22b-151936.npy",
                                        "logits/qwen3.6-27b-248320.npy"};
    for (size_t i = 0; i < COUNT(files); i++) {
        const size_t n = strtoul(strrchr(files[i], '-') + 1, NULL, 10);
        file = shared_read(files[i], &size);
        for_each_row_in(file, size, n, visit, user);
    }
}
