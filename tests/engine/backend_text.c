/* Backend sampling on a real model. LSV_STEPS sets how many steps each setting takes. */
#include "fixture.h"

#include <logitsieve/llama_backend.h>
#include <logitsieve/text.h>

enum {
    REPLY_LENGTH = 50,
    N_CONTEXT = 256,
    N_TOP = 20,
    RECORD_LIMIT = 4096
};

#define PENALTIES "\"repeat_penalty\": 1.1, \"frequency_penalty\": 0.2, \"presence_penalty\": 0.3"
#define DEFAULTS "\"top_k\": 40, \"top_p\": 0.95, \"min_p\": 0.05, \"temperature\": 0.8"
#define BUDGET                                                                                     \
    "\"reasoning_budget_tokens\": 9, \"reasoning_budget_start_tag\": \"assistant\\n\", "           \
    "\"reasoning_budget_end_tags\": \"</think>\""
#define JSON "\"response_format\": {\"type\": \"json_object\"}"

static const struct {
    const char *name, *settings;
    bool is_top_p;
} table[] = {
    {"temperature 1", "\"temperature\": 1", false},
    {"with penalties", PENALTIES, false},
    {"top-p 0.9", "\"top_p\": 0.9", true},
    {"top-p 0.95", "\"top_p\": 0.95", true},
    {"top-n-sigma", "\"top_n_sigma\": 1.5", false},
    {"min-p", "\"min_p\": 0.05", false},
    {"DRY, XTC, min-p", "\"dry_multiplier\": 0.8, \"xtc_probability\": 0.5, \"min_p\": 0.02",
     false},
    {"defaults", DEFAULTS, false},
    {"under a grammar", DEFAULTS ", " JSON, false},
    {"and a budget", DEFAULTS ", " JSON ", " BUDGET, false},
};

static const char *const requests[] = {
    "Write a story about a lighthouse.", "Why is the sky blue?", "Describe a cat as JSON.",
    "Write a Python function that sorts a list.", "Plan a weekend in Lisbon."};

static model m;

typedef struct described {
    lsv_logprobs logprobs;
    lsv_token tokens[N_TOP];
    float values[N_TOP];
} described;

static lsv_logprobs *describe_in(described *d) {
    d->logprobs = (lsv_logprobs)LSV_LOGPROBS_INIT;
    d->logprobs.top_tokens = d->tokens;
    d->logprobs.top_logprobs = d->values;
    d->logprobs.n_top = N_TOP;
    return &d->logprobs;
}

static void assert_alike(const described *got, const described *expected) {
    const double tolerance = 2 * LSV_DEVICE_TOLERANCE;
    const size_t n = (size_t)expected->logprobs.n_found;
    assert_int_equal(got->logprobs.n_found, n);
    assert_near(got->logprobs.logprob, expected->logprobs.logprob, tolerance);
    assert_near(got->logprobs.entropy, expected->logprobs.entropy, tolerance);
    assert_memory_equal(got->tokens, expected->tokens, n * sizeof *got->tokens);
    assert_floats_near(got->values, expected->values, n, tolerance);
}

static lsv_chain *seeded_chain(const char *settings, token_list prompt, int seed) {
    char json[512];
    snprintf(json, sizeof json, "{\"seed\": %d, %s}", seed, settings);
    return chain_of(&m, json, prompt);
}

typedef struct written {
    lsv_token tokens[REPLY_LENGTH];
    described raw[REPLY_LENGTH];
    size_t n;
    lsv_llama_traffic traffic;
} written;

static void write_reply(const char *settings, int seed, size_t most, bool on_device, bool wants_raw,
                        written *out) {
    const token_list prompt = tokenize_request(&m, requests[(size_t)seed % COUNT(requests)]);
    lsv_chain *chain = seeded_chain(settings, prompt, seed);
    described step;
    lsv_logprobs *raw = wants_raw ? describe_in(&step) : NULL;
    lsv_llama_backend *backend = NULL;
    if (on_device)
        assert_ok(lsv_llama_backend_new(chain, m.context, 0, raw, NULL, &backend));
    model_truncate(&m, 0);
    for (out->n = 0; out->n < most && !lsv_chain_finish(chain); out->n++) {
        lsv_token *token = &out->tokens[out->n];
        lsv_input input = LSV_INPUT_INIT;
        input.logits =
            out->n ? model_decode(&m, token - 1, 1) : model_decode(&m, prompt.ids, prompt.n);
        assert_ok(backend ? lsv_llama_backend_sample(backend, token)
                          : lsv_chain_sample_ex(chain, &input, token, raw, NULL));
        assert_ok(lsv_chain_accept(chain, *token));
        if (raw)
            out->raw[out->n] = step;
    }
    out->traffic = lsv_llama_backend_traffic(backend);
    lsv_llama_backend_free(backend);
    lsv_chain_free(chain);
    free(prompt.ids);
}

static void add_traffic(lsv_llama_traffic *sum, lsv_llama_traffic more) {
    sum->n_steps += more.n_steps;
    sum->n_proved += more.n_proved;
    sum->bytes_up += more.bytes_up;
    sum->bytes_down += more.bytes_down;
}

/* Every other reply has raw log-probabilities. */
static lsv_llama_traffic compare_replies(const char *settings, int first_seed, size_t n_steps) {
    static written with, without;
    lsv_llama_traffic sum = {0};
    for (int seed = first_seed; sum.n_steps < n_steps; seed++) {
        const size_t left = n_steps - sum.n_steps, most = left < REPLY_LENGTH ? left : REPLY_LENGTH;
        const bool wants_raw = seed % 2;
        write_reply(settings, seed, most, true, wants_raw, &with);
        write_reply(settings, seed, most, false, wants_raw, &without);
        assert_int_equal(with.n, without.n);
        assert_memory_equal(with.tokens, without.tokens, with.n * sizeof *with.tokens);
        for (size_t i = 0; wants_raw && i < with.n; i++)
            assert_alike(&with.raw[i], &without.raw[i]);
        add_traffic(&sum, with.traffic);
    }
    const uint64_t in_rows = (sum.n_steps - sum.n_proved) * (uint64_t)m.n_vocab * sizeof(float);
    assert_in_range(sum.bytes_down - in_rows, 1, sum.n_steps * RECORD_LIMIT);
    return sum;
}

/* Logits differ between CPUs, so a sample of this size may miss its share by a few steps. */
static void assert_share(lsv_llama_traffic traffic, double share) {
    const double expected_misses = (1 - share) * (double)traffic.n_steps;
    assert_true((double)(traffic.n_steps - traffic.n_proved) <=
                expected_misses + 3 * sqrt(expected_misses));
}

static void a_seed_gives_the_same_text_and_few_steps_need_the_row(void **state) {
    (void)state;
    const char *given = getenv("LSV_STEPS");
    const size_t n_steps = given ? strtoul(given, NULL, 10) : (size_t)2 * REPLY_LENGTH;
    lsv_llama_traffic top_p = {0}, others = {0};
    model_start(&m, N_CONTEXT, 1);
    printf("%-16s %6s %7s %9s %11s\n", "", "steps", "proved", "bytes up", "bytes down");
    for (size_t i = 0; i < COUNT(table); i++) {
        const lsv_llama_traffic t = compare_replies(table[i].settings, 101 * (int)i, n_steps);
        const double n = (double)t.n_steps;
        printf("%-16s %6.0f %6.1f%% %9.0f %11.0f\n", table[i].name, n, 100 * (double)t.n_proved / n,
               (double)t.bytes_up / n, (double)t.bytes_down / n);
        add_traffic(table[i].is_top_p ? &top_p : &others, t);
    }
    assert_share(top_p, 0.9);
    assert_share(others, 0.995);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_gives_the_same_text_and_few_steps_need_the_row),
    };
    m = load_test_model();
    const int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    model_unload(&m);
    return n_failed;
}
