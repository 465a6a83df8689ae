/* The forms that a record may take, and those that are refused. */
#include "common/device.h"
#include "support/model.h"

enum {
    N = 3000
};

typedef struct fixture {
    lsv_chain *chain;
    mock_device device;
    float row[N];
    lsv_token expected;
} fixture;

/* A true record, with every sum. */
static void follow(fixture *f) {
    assert_ok(lsv_chain_plan(f->chain, &f->device.plan, NULL, NULL));
    f->device.plan.sums |= LSV_SUM_ENTROPY | LSV_SUM_SIGMA | LSV_SUM_RAW;
    f->device.plan.raw_length = 8;
    mock_device_follow(&f->device, f->row);
    f->expected = sample_token(f->chain, f->row);
}

static int set_up(void **state) {
    fixture *f = *state = NEW_ARRAY(fixture, 1);
    f->chain = CHAIN(N, USUAL_PENALTIES, STAGE(TOP_P, .p = 0.9f));
    assert_ok(lsv_chain_prompt(f->chain, TOKENS_N(1, 2, 3)));
    random_row(&(rng){3}, ROW_BF16, f->row, N);
    assert_true(mock_device_init(&f->device, N, 0));
    follow(f);
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    lsv_chain_free(f->chain);
    mock_device_free(&f->device);
    free(f);
    return 0;
}

static void assert_proves(fixture *f, const lsv_device_record *record) {
    lsv_token token = -1;
    assert_ok(lsv_chain_sample_record(f->chain, record, &token, NULL, NULL));
    assert_int_equal(token, f->expected);
}

static void assert_refuses(fixture *f, const lsv_device_record *record, lsv_status status,
                           const char *cause) {
    const snapshot before = snapshot_of(f->chain);
    lsv_token token = -1;
    lsv_logprobs raw = {sizeof raw, .logprob = 1};
    assert_chain_fails(f->chain, lsv_chain_next_record(f->chain, record, &token, &raw, NULL),
                       status, cause);
    assert_true(token == -1 && raw.logprob == 1 && chain_matches(f->chain, before));
    free(before.bytes);
}

#define assert_refuses_with(f, change, status, cause)                                              \
    do {                                                                                           \
        lsv_device_record changed = (f)->device.record;                                            \
        changed.change;                                                                            \
        assert_refuses(f, &changed, status, cause);                                                \
    } while (0)

/* ---- Forms ---- */

static void ids_of_32_bits_and_bf16_logits_need_no_alignment(void **state) {
    fixture *f = *state;
    lsv_device_record record = f->device.record;
    char *ids = NEW_ARRAY(char, 1 + 4 * record.n_ids);
    char *logits = NEW_ARRAY(char, 1 + 2 * record.n_ids);
    for (size_t i = 0; i < record.n_ids; i++) {
        uint32_t bits;
        memcpy(&bits, &f->device.logits[i], sizeof bits);
        memcpy(ids + 1 + 4 * i, &(int32_t){(int32_t)f->device.ids[i]}, 4);
        memcpy(logits + 1 + 2 * i, &(uint16_t){(uint16_t)(bits >> 16)}, 2);
    }
    record.ids = ids + 1;
    record.id_size = 4;
    record.logits = logits + 1;
    record.type = LSV_BF16;
    assert_proves(f, &record);
    free(ids);
    free(logits);
}

static void next_accepts_the_token_and_sample_does_not(void **state) {
    fixture *f = *state;
    assert_proves(f, &f->device.record);
    assert_int_equal(history_length(f->chain), 3);
    lsv_token token = -1;
    assert_ok(lsv_chain_next_record(f->chain, &f->device.record, &token, NULL, NULL));
    assert_true(token == f->expected && history_length(f->chain) == 4);
}

static void raw_log_probabilities_need_the_raw_sums(void **state) {
    fixture *f = *state;
    assert_refuses_with(f, sums &= ~(uint32_t)LSV_SUM_RAW, LSV_ERROR_INEXACT, "LSV_SUM_RAW");
}

/* ---- Faults ---- */

static void a_malformed_record_is_refused(void **state) {
    fixture *f = *state;
    assert_refuses(f, NULL, LSV_ERROR_NULL, "record");
    assert_refuses_with(f, ids = NULL, LSV_ERROR_NULL, "ids");
    assert_refuses_with(f, logits = NULL, LSV_ERROR_NULL, "logits");
    assert_refuses_with(f, log_ahead = NULL, LSV_ERROR_NULL, "log_ahead");
    assert_refuses_with(f, size = 16, LSV_ERROR_ARGUMENT, "size");
    assert_refuses_with(f, id_size = 2, LSV_ERROR_ARGUMENT, "id_size is 2");
    assert_refuses_with(f, n_ids = 0, LSV_ERROR_ARGUMENT, "lists 0 tokens");
    assert_refuses_with(f, n_ahead = N, LSV_ERROR_ARGUMENT, "n_ahead is 3000");
    assert_refuses_with(f, type = 9, LSV_ERROR_ARGUMENT, "type");
    assert_refuses_with(f, sums |= 64, LSV_ERROR_UNSUPPORTED, "sums");
    assert_refuses_with(f, reserved = 1, LSV_ERROR_UNSUPPORTED, "reserved");
    /* The last would be a good id if it were cut to 32 bits. */
    const int64_t strangers[] = {-1, N, (INT64_C(1) << 32) + f->device.ids[5]};
    for (size_t i = 0; i < COUNT(strangers); i++) {
        f->device.ids[5] = strangers[i];
        assert_refuses(f, &f->device.record, LSV_ERROR_TOKEN, "at index 5");
    }
}

static void nan_is_refused_by_name(void **state) {
    fixture *f = *state;
    assert_refuses_with(f, omitted_max = NAN, LSV_ERROR_ARGUMENT, "'s omitted_max is NaN");
    assert_refuses_with(f, omitted_score = NAN, LSV_ERROR_ARGUMENT, "'s omitted_score is NaN");
    assert_refuses_with(f, raw_omitted_max = NAN, LSV_ERROR_ARGUMENT, "'s raw_omitted_max is NaN");
    assert_refuses_with(f, log_total = NAN, LSV_ERROR_ARGUMENT, "'s log_total is NaN");
    assert_refuses_with(f, entropy = NAN, LSV_ERROR_ARGUMENT, "'s entropy is NaN");
    assert_refuses_with(f, sigma = NAN, LSV_ERROR_ARGUMENT, "'s sigma is NaN");
    assert_refuses_with(f, raw_log_total = NAN, LSV_ERROR_ARGUMENT, "'s raw_log_total is NaN");
    assert_refuses_with(f, raw_entropy = NAN, LSV_ERROR_ARGUMENT, "'s raw_entropy is NaN");
    f->device.log_ahead[1] = NAN;
    assert_refuses(f, &f->device.record, LSV_ERROR_ARGUMENT, "log_ahead[1] is NaN");
    f->device.logits[7] = NAN;
    assert_refuses(f, &f->device.record, LSV_ERROR_LOGIT, "NaN");
}

static void a_record_that_contradicts_itself_is_refused(void **state) {
    fixture *f = *state;
    const lsv_status bad = LSV_ERROR_ARGUMENT;
    assert_refuses_with(f, omitted_max = 900, bad, "the greatest that it lists");
    assert_refuses_with(f, log_total -= 1, bad, "less than its listed tokens alone give");
    assert_refuses_with(f, log_total += 9, bad, "more than the rest of it allows");
    assert_refuses_with(f, raw_log_total -= 1, bad, "raw_log_total");
    assert_refuses_with(f, raw_log_total += 9, bad, "raw_log_total");
    assert_refuses_with(f, entropy = 9, bad, "entropy is 9, which is more");
    assert_refuses_with(f, raw_entropy = 9, bad, "raw_entropy");
    assert_refuses_with(f, entropy = -1, bad, "entropy is -1, which is less");
    assert_refuses_with(f, sigma = -1, bad, "sigma is -1, which is less");
    /* A sum that was named but never set, and one in bits. */
    assert_refuses_with(f, entropy = 0, bad, "entropy is 0");
    assert_refuses_with(f, raw_entropy = 0, bad, "raw_entropy is 0");
    assert_refuses_with(f, sigma = 0, bad, "sigma is 0");
    assert_refuses_with(f, entropy /= logf(2), bad, "more than the rest of it allows");
    f->device.log_ahead[0] = f->device.record.log_total + 1;
    assert_refuses(f, &f->device.record, bad, "log_ahead");
    f->device.ids[200] = f->device.ids[0];
    assert_refuses(f, &f->device.record, bad, "with two logits");
}

static void assert_is_stale(fixture *f) {
    assert_refuses(f, &f->device.record, LSV_ERROR_ORDER, "another step");
    follow(f);
    assert_proves(f, &f->device.record);
}

static void a_record_of_another_step_is_refused(void **state) {
    fixture *f = *state;
    assert_refuses_with(f, ticket = 0, LSV_ERROR_ORDER, "another step");
    assert_ok(lsv_chain_accept(f->chain, 1));
    assert_is_stale(f);
    assert_ok(lsv_chain_rewind(f->chain, 1));
    assert_ok(lsv_chain_accept(f->chain, 2));
    assert_is_stale(f);
    assert_ok(lsv_chain_set_stream(f->chain, 1));
    assert_is_stale(f);
    const stage changes[] = {STAGE(TEMPERATURE, .temperature = 0.5f), STAGE(BAN, LISTING(9)),
                             STAGE(BAN, LISTING(8)), STAGE(ALLOW, LISTING(4, 5)),
                             STAGE(ALLOW, LISTING(4, 6))};
    for (size_t i = 0; i < COUNT(changes); i++) {
        replace_stages(f->chain, &changes[i], 1);
        assert_is_stale(f);
    }
}

/* So a plan can be made on one host and its record read on another. */
static void a_copy_of_the_chain_takes_the_record(void **state) {
    fixture *f = *state;
    const snapshot saved = snapshot_of(f->chain);
    lsv_chain_free(f->chain);
    f->chain = chain_of(N, NULL, 0);
    assert_ok(lsv_chain_load(f->chain, saved.bytes, saved.size));
    assert_proves(f, &f->device.record);
    free(saved.bytes);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ids_of_32_bits_and_bf16_logits_need_no_alignment),
        TEST(next_accepts_the_token_and_sample_does_not),
        TEST(raw_log_probabilities_need_the_raw_sums),
        TEST(a_malformed_record_is_refused),
        TEST(nan_is_refused_by_name),
        TEST(a_record_that_contradicts_itself_is_refused),
        TEST(a_record_of_another_step_is_refused),
        TEST(a_copy_of_the_chain_takes_the_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
