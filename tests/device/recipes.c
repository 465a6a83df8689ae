/* The recipes of docs/devices.md for vocabulary shards and for speculation, followed to the letter.
 */
#include "common/device.h"
#include "support/model.h"

enum {
    N = 4000,
    N_SHARDS = 3,
    N_DRAFT = 4
};

static const lsv_token shard_starts[N_SHARDS + 1] = {0, 100, 2021, N};

typedef struct shard {
    mock_device device;
    double count;
    double mean;
} shard;

/* A shard is a device whose other tokens are absent. */
static void follow_on_shard(shard *part, lsv_chain *chain, const float *row, int index) {
    float own[N];
    for (lsv_token t = 0; t < N; t++)
        own[t] = t >= shard_starts[index] && t < shard_starts[index + 1] ? row[t] : ABSENT;
    lsv_logprobs raw = {sizeof raw, TOKENS(0, 0), FLOATS(0, 0), .n_top = 2};
    assert_true(mock_device_init(&part->device, N, 0));
    assert_ok(lsv_chain_plan(chain, &part->device.plan, &raw, NULL));
    mock_device_follow(&part->device, own);
    part->count = part->mean = 0;
    for (lsv_token t = 0; t < N; t++)
        if (part->device.z[t] > ABSENT)
            part->mean += (part->device.z[t] / part->device.plan.sum_temperature - part->mean) /
                          ++part->count;
}

static void join_softmax(float *log_total, float *entropy, double other_total, double other) {
    const double own_total = *log_total;
    const double both = fmax(own_total, other_total) + log1p(exp(-fabs(own_total - other_total)));
    *entropy = (float)(exp(own_total - both) * (*entropy + both - own_total) +
                       exp(other_total - both) * (other + both - other_total));
    *log_total = (float)both;
}

static float joined_sigma(const shard *parts) {
    double count = 0, mean = 0, squares = 0;
    for (int i = 0; i < N_SHARDS; i++) {
        count += parts[i].count;
        mean += parts[i].count * parts[i].mean;
    }
    for (int i = 0; i < N_SHARDS; i++)
        squares += parts[i].count *
                   (pow(parts[i].device.record.sigma, 2) + pow(parts[i].mean - mean / count, 2));
    return (float)sqrt(squares / count);
}

static float joined_log_ahead(const shard *parts, lsv_token racer, float z) {
    double total = 0;
    for (int i = 0; i < N_SHARDS; i++)
        for (lsv_token t = shard_starts[i]; t < shard_starts[i + 1]; t++) {
            const float temperature = parts[i].device.plan.sum_temperature;
            const float y = parts[i].device.z[t] / temperature;
            total +=
                y > z / temperature || (y == z / temperature && t < racer) ? exp((double)y) : 0;
        }
    return (float)log(total);
}

typedef struct joined {
    lsv_device_record record;
    int64_t ids[N];
    float logits[N];
    float log_ahead[N];
} joined;

/* A shard with too few tokens fills its list with others', which are dropped here. */
static void join_lists(const shard *parts, bool of_racers, joined *all) {
    lsv_device_record *record = &all->record;
    for (int i = 0; i < N_SHARDS; i++) {
        const mock_device *device = &parts[i].device;
        const size_t first_racer = device->record.n_ids - (size_t)device->plan.n_racers;
        for (size_t j = 0; j < device->record.n_ids; j++) {
            const lsv_token t = (lsv_token)device->ids[j];
            if ((j >= first_racer) != of_racers || t < shard_starts[i] || t >= shard_starts[i + 1])
                continue;
            all->ids[record->n_ids] = t;
            all->logits[record->n_ids++] = device->logits[j];
            if (of_racers && record->sums & LSV_SUM_AHEAD)
                all->log_ahead[record->n_ahead++] = joined_log_ahead(parts, t, device->z[t]);
        }
    }
}

static void join(const shard *parts, joined *all) {
    lsv_device_record *record = &all->record;
    *record = parts[0].device.record;
    record->ids = all->ids;
    record->logits = all->logits;
    record->log_ahead = all->log_ahead;
    record->n_ids = record->n_ahead = 0;
    join_lists(parts, false, all);
    join_lists(parts, true, all);
    record->sigma = joined_sigma(parts);
    for (int i = 1; i < N_SHARDS; i++) {
        const lsv_device_record *one = &parts[i].device.record;
        record->omitted_max = fmaxf(record->omitted_max, one->omitted_max);
        record->omitted_score = fmaxf(record->omitted_score, one->omitted_score);
        record->raw_omitted_max = fmaxf(record->raw_omitted_max, one->raw_omitted_max);
        join_softmax(&record->log_total, &record->entropy, one->log_total, one->entropy);
        join_softmax(&record->raw_log_total, &record->raw_entropy, one->raw_log_total,
                     one->raw_entropy);
    }
}

static bool shards_prove_a_step(lsv_chain *chain, const float *row) {
    static joined all;
    shard parts[N_SHARDS];
    for (int i = 0; i < N_SHARDS; i++)
        follow_on_shard(&parts[i], chain, row, i);
    join(parts, &all);
    lsv_token token = -1, expected = -1;
    lsv_logprobs got = {sizeof got, TOKENS(0, 0), FLOATS(0, 0), .n_top = 2};
    lsv_logprobs truth = {sizeof truth, TOKENS(0, 0), FLOATS(0, 0), .n_top = 2};
    const lsv_status status = lsv_chain_sample_record(chain, &all.record, &token, &got, NULL);
    const lsv_input whole = {sizeof whole, .logits = row};
    assert_ok(lsv_chain_next_ex(chain, &whole, &expected, &truth, NULL));
    for (int i = 0; i < N_SHARDS; i++)
        mock_device_free(&parts[i].device);
    if (status == LSV_ERROR_INEXACT)
        return false;
    assert_ok(status);
    assert_true(token == expected && got.top_tokens[1] == truth.top_tokens[1]);
    assert_near(got.logprob, truth.logprob, LSV_DEVICE_TOLERANCE);
    assert_near(got.entropy, truth.entropy, LSV_DEVICE_TOLERANCE);
    return true;
}

static void joined_shards_give_the_whole_rows_token(void **state) {
    (void)state;
    const stage warm = STAGE(TEMPERATURE, .temperature = 1.5f);
    const recipe settings[] = {{2, {USUAL_PENALTIES, warm}},
                               {2, {warm, STAGE(TOP_P, .p = 0.9f)}},
                               {2, {STAGE(TOP_N_SIGMA, .sigmas = 4), warm}},
                               {1, {STAGE(ETA_CUTOFF, .p = 0.002f)}}};
    rng r = {1};
    for (size_t i = 0; i < COUNT(settings); i++) {
        lsv_chain *chain = chain_of(N, settings[i].stages, settings[i].n_stages);
        int n_proved = 0;
        for (int n = 0; n < 40; n++) {
            float row[N];
            random_row(&r, ROW_REAL_LIKE, row, N);
            n_proved += shards_prove_a_step(chain, row);
        }
        assert_in_range(n_proved, 36, 40);
        lsv_chain_free(chain);
    }
}

static void plans_made_along_a_draft_verify_it(void **state) {
    (void)state;
    lsv_chain *chain = CHAIN(N, USUAL_PENALTIES, DEFAULT_STAGES);
    float row[N];
    random_row(&(rng){2}, ROW_REAL_LIKE, row, N);
    lsv_token draft[N_DRAFT];
    next_tokens(chain, row, draft, N_DRAFT);
    assert_ok(lsv_chain_rewind(chain, N_DRAFT));

    mock_device devices[N_DRAFT];
    for (int i = 0; i < N_DRAFT; i++) {
        assert_true(mock_device_init(&devices[i], N, 0));
        assert_ok(lsv_chain_plan(chain, &devices[i].plan, NULL, NULL));
        assert_ok(lsv_chain_accept(chain, draft[i]));
    }
    assert_ok(lsv_chain_rewind(chain, N_DRAFT));
    for (int i = 0; i < N_DRAFT; i++) {
        lsv_token token = -1;
        mock_device_follow(&devices[i], row);
        assert_ok(lsv_chain_next_record(chain, &devices[i].record, &token, NULL, NULL));
        assert_int_equal(token, draft[i]);
        mock_device_free(&devices[i]);
    }
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joined_shards_give_the_whole_rows_token),
        cmocka_unit_test(plans_made_along_a_draft_verify_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
