/* The llama.cpp dialect against libllama's samplers, put together as llama-server does it.
 * Each request is random, and a field that it leaves out has the server's default. */
#include "options/settings.h"

#include "common/llama_versions.h"

enum {
    N_VOCAB = 400,
    N_HISTORY = 120,
    N_BIASES = 3
};

typedef struct request {
    char json[2048];
    char order[16];
    llama_logit_bias biases[N_BIASES];
    float temperature, dynatemp_range, dynatemp_exponent;
    float top_k, top_p, min_p, typical_p, top_n_sigma, min_keep;
    float xtc_probability, xtc_threshold;
    float repeat_last_n, repeat_penalty, frequency_penalty, presence_penalty;
    float dry_multiplier, dry_base, dry_allowed_length, dry_penalty_last_n;
    float mirostat, mirostat_tau, adaptive_target;
} request;

static void add_field(request *q, const char *format, ...) {
    const size_t used = strlen(q->json);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(q->json + used, sizeof q->json - used, format, arguments);
    va_end(arguments);
}

/* The first choice is the default, for which nothing is sent. */
static float choose(rng *r, request *q, const char *name, const float *choices, size_t n) {
    if (rng_chance(r, 0.55))
        return choices[0];
    const float value = choices[rng_between(r, 1, (int32_t)n - 1)];
    add_field(q, "'%s': %.9g, ", name, value);
    return value;
}

#define CHOOSE(field, ...) (q->field = choose(r, q, #field, FLOATS_N(__VA_ARGS__)))

static void choose_order(rng *r, request *q) {
    if (rng_chance(r, 0.5)) {
        snprintf(q->order, sizeof q->order, "edskypmxt");
        return;
    }
    for (int i = rng_below(r, 9); i-- > 0;)
        q->order[i] = "edskypmxta"[rng_below(r, 10)];
    add_field(q, "'samplers': '%s', ", q->order);
}

static void choose_request(rng *r, request *q) {
    *q = (request){.json = "{"};
    CHOOSE(temperature, 0.8f, 0, -1, 0.5f, 1, 1.6f);
    CHOOSE(dynatemp_range, 0, -1, 0, 0.4f);
    CHOOSE(dynatemp_exponent, 1, 0.5f, 2);
    CHOOSE(top_k, 40, -1, 0, 1, 7, 100, 1000);
    CHOOSE(top_p, 0.95f, 0, 0.4f, 0.8f, 1, 1.5f);
    CHOOSE(min_p, 0.05f, -1, 0, 0.01f, 0.3f);
    CHOOSE(typical_p, 1, 0.2f, 0.9f, 2);
    CHOOSE(top_n_sigma, -1, 0, 1, 2.5f);
    CHOOSE(min_keep, 0, 1, 3, 12);
    CHOOSE(xtc_probability, 0, 1); /* the two coins differ, so XTC acts always or never */
    CHOOSE(xtc_threshold, 0.1f, 0.03f, 0.5f, 0.6f);
    CHOOSE(repeat_last_n, 64, 0, 5, 1000);
    CHOOSE(repeat_penalty, 1, 0.8f, 1.3f);
    CHOOSE(frequency_penalty, 0, -0.1f, 0.3f);
    CHOOSE(presence_penalty, 0, -0.5f, 1.5f);
    CHOOSE(dry_multiplier, 0, 0.8f, -0.1f);
    CHOOSE(dry_base, 1.75f, 1, 1.2f);
    CHOOSE(dry_allowed_length, 2, 1, 3);
    CHOOSE(dry_penalty_last_n, 64, 0, 20, 1000);
    CHOOSE(mirostat, 0, 0, 0, 0, 0, 1, 2);
    CHOOSE(mirostat_tau, 5, 1.5f, 3);
    CHOOSE(adaptive_target, -1, 0.05f, 0.4f);
    choose_order(r, q);
    add_field(q, "'dry_sequence_breakers': [''], 'logit_bias': {");
    for (int i = 0; i < N_BIASES; i++) {
        q->biases[i] = (llama_logit_bias){4 * i + rng_below(r, 4), (float)(2 * rng_normal(r))};
        add_field(q, "'%d': %.9g%s", q->biases[i].token, q->biases[i].bias,
                  i + 1 < N_BIASES ? ", " : "}}");
    }
}

static struct llama_sampler *their_stage(const request *q, char letter) {
    const size_t min_keep = (size_t)q->min_keep;
    switch (letter) {
    case 'b':
        return llama_sampler_init_logit_bias(N_VOCAB, N_BIASES, q->biases);
    case 'e':
        return init_llama_penalties(N_VOCAB, (int32_t)q->repeat_last_n, q->repeat_penalty,
                                    q->frequency_penalty, q->presence_penalty);
    case 'd':
        return init_llama_dry(NULL, q->dry_multiplier, q->dry_base, (int32_t)q->dry_allowed_length,
                              q->dry_penalty_last_n < 0 ? 4096 : (int32_t)q->dry_penalty_last_n,
                              NULL, 0);
    case 's':
        return llama_sampler_init_top_n_sigma(q->top_n_sigma);
    case 'k':
        return llama_sampler_init_top_k((int32_t)q->top_k);
    case 'y':
        return llama_sampler_init_typical(q->typical_p, min_keep);
    case 'p':
        return llama_sampler_init_top_p(q->top_p, min_keep);
    case 'm':
        return llama_sampler_init_min_p(q->min_p, min_keep);
    case 'x':
        return llama_sampler_init_xtc(q->xtc_probability, q->xtc_threshold, min_keep, 1);
    case 't':
        return llama_sampler_init_temp_ext(fmaxf(q->temperature, 0), q->dynatemp_range,
                                           q->dynatemp_exponent);
    case 'T':
        return llama_sampler_init_temp(q->temperature);
    case '1':
        return llama_sampler_init_mirostat(N_VOCAB, 1, q->mirostat_tau, 0.1f, 100);
    case '2':
        return llama_sampler_init_mirostat_v2(1, q->mirostat_tau, 0.1f);
    case 'a':
        return llama_sampler_init_adaptive_p(q->adaptive_target, 0.9f, 1);
    default:
        return llama_sampler_init_dist(1);
    }
}

/* libllama keeps masked tokens in its list, where they upset later stages. That is a documented
 * difference, so they are taken out here. */
static void apply(const request *q, char letter, const lsv_token *history,
                  llama_token_data_array *list) {
    struct llama_sampler *stage = their_stage(q, letter);
    for (int i = 0; i < N_HISTORY; i++)
        llama_sampler_accept(stage, history[i]);
    llama_sampler_apply(stage, list);
    llama_sampler_free(stage);
    size_t n = 0;
    for (size_t i = 0; i < list->size; i++)
        if (list->data[i].logit != -INFINITY)
            list->data[n++] = list->data[i];
    list->size = n;
}

/* Whether a probability underflows, which makes libllama's typical-p and Mirostat 1 arbitrary. */
static bool underflows(const llama_token_data_array *list) {
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t i = 0; i < list->size; i++) {
        low = fminf(low, list->data[i].logit);
        high = fmaxf(high, list->data[i].logit);
    }
    return high - low > 80;
}

/* False if libllama's result is not defined. */
static bool their_probs(const request *q, const lsv_token *history, const float *row,
                        float *probs) {
    llama_token_data data[N_VOCAB];
    for (lsv_token token = 0; token < N_VOCAB; token++)
        data[token] = (llama_token_data){token, row[token], 0};
    llama_token_data_array list = {data, N_VOCAB, -1, false};
    char letters[20];
    if (q->mirostat != 0)
        snprintf(letters, sizeof letters, "bT%c", q->mirostat == 1 ? '1' : '2');
    else
        snprintf(letters, sizeof letters, "b%s%c", q->order, strchr(q->order, 'a') ? 'a' : '.');
    for (const char *letter = letters; *letter; letter++) {
        if (((*letter == 'y' && q->typical_p < 1) || *letter == '1') && underflows(&list))
            return false;
        if (*letter != 'a' || !letter[1])
            apply(q, *letter, history, &list);
    }
    memset(probs, 0, N_VOCAB * sizeof *probs);
    for (size_t i = 0; i < list.size; i++)
        probs[list.data[i].id] = list.data[i].p;
    return true;
}

static void random_requests_give_libllamas_distribution(void **state) {
    (void)state;
    rng r = {10621};
    const int rounds = test_rounds(2000);
    int compared = 0;
    for (int round = 0; round < rounds; round++) {
        request q;
        choose_request(&r, &q);
        lsv_token history[N_HISTORY];
        for (int i = 0; i < N_HISTORY; i++)
            history[i] = i >= 9 && rng_chance(&r, 0.6) ? history[i - 9] : rng_below(&r, 30);
        float row[N_VOCAB];
        for (lsv_token token = 0; token < N_VOCAB; token++)
            row[token] = (float)(2 * rng_normal(&r) + (token < 30 ? 3 : 0));

        float theirs[N_VOCAB];
        if (!their_probs(&q, history, row, theirs))
            continue;
        lsv_options *options = options_from("llama.cpp", q.json);
        lsv_chain *chain = chain_with(options, N_VOCAB, NULL);
        float ours[N_VOCAB];
        assert_ok(lsv_chain_prompt(chain, history, N_HISTORY));
        assert_ok(lsv_chain_probs(chain, row, ours));
        for (lsv_token token = 0; token < N_VOCAB; token++)
            if (!(fabsf(ours[token] - theirs[token]) < 1e-4f))
                fail_with("round %d, token %d: ours %g, libllama's %g, for %s", round, token,
                          ours[token], theirs[token], q.json);
        compared++;
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
    print_message("compared %d of %d requests\n", compared, rounds);
    assert_true(compared > 0.98 * rounds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_requests_give_libllamas_distribution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
