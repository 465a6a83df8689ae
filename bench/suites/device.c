/* How often a device's record proves the step, and what crosses the bus. Nothing is timed. */
#include "common/device.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "halves.h"

#define JSON_GRAMMAR SOURCE_ROOT "/docs/examples/json.gbnf"

enum {
    N_TOP = 20,         /* the most alternatives that OpenAI's API gives */
    N_NAMED = 384,      /* ids that the host names for a device that cannot hash: 4 KB with N_TOP */
    STEPS_PER_ROW = 16, /* and in one JSON text, which would otherwise stay inside a string */
    TRACE = 0,
    ROWS = 1
};

typedef struct device_case {
    scenario settings; /* its target is a percentage */
    double ggml_target;
    bool under_grammar;
} device_case;

static const device_case cases[] = {
    {{"temperature 1", 99.5, {0}}, 99.5, false},
    {{"penalties", 99.5, RECIPE(PENALTIES_OVER(64))}, 99.5, false},
    {{"top-p 0.9", 99.5, RECIPE({TOP_P, .p = 0.9f})}, 90, false},
    {{"top-p 0.95", 99.5, RECIPE({TOP_P, .p = 0.95f})}, 90, false},
    {{"top-n-sigma", 99.5, RECIPE({TOP_N_SIGMA, .sigmas = 1}, {TEMPERATURE, .temperature = 1.5f})},
     99.5,
     false},
    {{"min-p", 99.9, RECIPE({MIN_P, .p = 0.05f}, {TEMPERATURE, .temperature = 0.8f})}, 99.9, false},
    {{"DRY + XTC + min-p", 99.9,
      RECIPE(DRY_OVER(4096), {MIN_P, .p = 0.05f}, {XTC, .p = 0.5f, .threshold = 0.1f})},
     99.9,
     false},
    {{"default", 99.9, RECIPE(DEFAULTS)}, 99.9, false},
    {{"default, JSON", 99.5, RECIPE(DEFAULTS)}, 99.5, true},
};

#define RAW_TARGET 99.5

static const struct variant {
    const char *suffix;
    size_t n_named;
    bool with_raw;
} variants[] = {
    {"", 0, false}, {", raw", 0, true}, {", ggml", N_NAMED, false}, {", ggml, raw", N_NAMED, true}};

/* ---- One step ---- */

typedef struct answer {
    lsv_token token;
    lsv_logprobs raw;
    lsv_token top_tokens[N_TOP];
    float top_logprobs[N_TOP];
} answer;

static lsv_logprobs *raw_of(answer *out) {
    out->raw = (lsv_logprobs){sizeof out->raw, out->top_tokens, out->top_logprobs, .n_top = N_TOP};
    return &out->raw;
}

static bool is_near(float got, float expected) {
    return got == expected || fabsf(got - expected) <= LSV_DEVICE_TOLERANCE;
}

static bool describe_alike(const answer *got, const answer *truth) {
    bool alike = got->raw.n_found == truth->raw.n_found &&
                 is_near(got->raw.logprob, truth->raw.logprob) &&
                 is_near(got->raw.entropy, truth->raw.entropy);
    for (int32_t i = 0; alike && i < got->raw.n_found; i++)
        alike = got->top_tokens[i] == truth->top_tokens[i] &&
                is_near(got->top_logprobs[i], truth->top_logprobs[i]);
    return alike;
}

/* One sequence, which every variant samples at every step. */
typedef struct trial {
    int source;
    proof_line *lines; /* one for each variant */
    lsv_chain *chain;
    mock_device devices[COUNT(variants)];
    uint16_t *bf16;
    float *widened;
} trial;

static void try_record(trial *self, size_t variant, int type, const float *row,
                       const answer *truth) {
    mock_device *device = &self->devices[variant];
    proof_line *line = &self->lines[variant];
    answer got;
    lsv_logprobs *raw = variants[variant].with_raw ? raw_of(&got) : NULL;
    chain_must(self->chain, lsv_chain_plan(self->chain, &device->plan, raw, NULL));
    if (device->plan.length == 0)
        return;
    mock_device_follow(device, row);
    const size_t down = mock_device_bytes_down(device, type ? sizeof(uint16_t) : sizeof(float));
    line->most_down[type] = down > line->most_down[type] ? down : line->most_down[type];
    line->bytes_up += type ? 0 : mock_device_bytes_up(device);

    const lsv_status status =
        lsv_chain_sample_record(self->chain, &device->record, &got.token, raw, NULL);
    if (status == LSV_ERROR_INEXACT)
        return;
    chain_must(self->chain, status);
    line->n_proved[self->source][type]++;
    line->n_wrong += got.token != truth->token || (raw && !describe_alike(&got, truth));
}

/* Returns the token that the row gives in fp32. */
static lsv_token try_step(trial *self, const float *row) {
    for (int32_t t = 0; t < lsv_chain_n_vocab(self->chain); t++)
        self->bf16[t] = round_to_half(row[t], LSV_BF16, &self->widened[t]);
    const lsv_input whole[N_TYPES] = {{sizeof *whole, .logits = row, .type = LSV_F32},
                                      {sizeof *whole, .logits = self->bf16, .type = LSV_BF16}};
    answer truth[N_TYPES];
    for (int type = 0; type < N_TYPES; type++)
        chain_must(self->chain, lsv_chain_sample_ex(self->chain, &whole[type], &truth[type].token,
                                                    raw_of(&truth[type]), NULL));
    for (size_t variant = 0; variant < COUNT(variants); variant++) {
        self->lines[variant].n_steps[self->source]++;
        try_record(self, variant, 0, row, &truth[0]);
        try_record(self, variant, 1, self->widened, &truth[1]);
    }
    return truth[0].token;
}

/* ---- One sequence ---- */

typedef struct language {
    lsv_vocab *vocab; /* null if its file is missing */
    lsv_grammar *json;
} language;

typedef struct survey {
    bench *run;
    trace recorded;
    language languages[2];
    const device_case *chosen;
    proof_line lines[COUNT(variants)];
} survey;

static language language_of(lsv_vocab *vocab) {
    language made = {vocab, NULL};
    char *text;
    size_t length;
    file_error error;
    if (!file_read(JSON_GRAMMAR, &text, &length, &error))
        die("%s: %s", JSON_GRAMMAR, error.text);
    if (vocab)
        must(lsv_grammar_new(vocab, text, length, NULL, &made.json, NULL, 0));
    free(text);
    return made;
}

static const language *language_for(const survey *all, int32_t n_vocab) {
    for (const language *at = all->languages; at < all->languages + COUNT(all->languages); at++)
        if (at->vocab && lsv_vocab_size(at->vocab) == n_vocab)
            return at;
    return NULL;
}

/* False if the case has a grammar, and there is no vocabulary of that size. */
static bool trial_open(trial *self, survey *all, int source, int32_t n_vocab, uint64_t stream) {
    const language *spoken = language_for(all, n_vocab);
    if (all->chosen->under_grammar && !spoken)
        return false;
    const char *kernels = all->run->kernels[all->run->n_kernels - 1];
    *self = (trial){source, all->lines, chain_of(&all->chosen->settings, n_vocab, kernels),
                    .bf16 = NEW_ARRAY(uint16_t, n_vocab), .widened = NEW_ARRAY(float, n_vocab)};
    chain_must(self->chain, lsv_chain_set_stream(self->chain, stream));
    if (all->chosen->under_grammar) {
        chain_must(self->chain, lsv_chain_set_vocab(self->chain, spoken->vocab));
        chain_must(self->chain, lsv_chain_add_grammar(self->chain, spoken->json));
    }
    for (size_t i = 0; i < COUNT(variants); i++)
        if (!mock_device_init(&self->devices[i], n_vocab, variants[i].n_named))
            must(LSV_ERROR_MEMORY);
    return true;
}

static void trial_close(trial *self) {
    for (size_t i = 0; i < COUNT(variants); i++)
        mock_device_free(&self->devices[i]);
    free(self->bf16);
    free(self->widened);
    lsv_chain_free(self->chain);
}

/* Making the output part of the prompt starts a grammar anew. */
static void accept_own(lsv_chain *chain, lsv_token token, size_t index) {
    chain_must(chain, lsv_chain_accept(chain, token));
    if (lsv_chain_finish(chain) != 0 || (index + 1) % STEPS_PER_ROW == 0)
        chain_must(chain, lsv_chain_append_prompt(chain, NULL, 0));
}

/* The recorded tokens are not JSON, so under the grammar the chain keeps its own. */
static void try_reply(survey *all, const reply *recorded, uint64_t stream) {
    trial self;
    if (!trial_open(&self, all, TRACE, recorded->rows.n_vocab, stream))
        return;
    const size_t n_prompt = recorded->tokens.n - recorded->rows.n_rows;
    chain_must(self.chain, lsv_chain_prompt(self.chain, recorded->tokens.ids, n_prompt));
    for (size_t i = 0; i < recorded->rows.n_rows; i++) {
        const lsv_token own = try_step(&self, npy_row(&recorded->rows, i));
        if (all->chosen->under_grammar)
            accept_own(self.chain, own, i);
        else
            chain_must(self.chain,
                       lsv_chain_accept(self.chain, recorded->tokens.ids[n_prompt + i]));
    }
    trial_close(&self);
}

static void try_row(survey *all, const named_row *row, uint64_t stream) {
    trial self;
    if (!trial_open(&self, all, ROWS, row->n_vocab, stream))
        return;
    workload work = workload_of(all->run, &all->chosen->settings);
    work.n_vocab = row->n_vocab;
    const token_list history = history_of(&work);
    chain_must(self.chain, lsv_chain_prompt(self.chain, history.ids, history.n));
    for (size_t i = 0; i < STEPS_PER_ROW; i++)
        accept_own(self.chain, try_step(&self, row->values), i);
    free(history.ids);
    trial_close(&self);
}

/* ---- The suite ---- */

static double target_for(const device_case *chosen, const struct variant *variant) {
    const double target = variant->n_named > 0 ? chosen->ggml_target : chosen->settings.target;
    return variant->with_raw ? fmin(target, RAW_TARGET) : target;
}

static void try_case(survey *all) {
    const bench *run = all->run;
    for (size_t i = 0; i < COUNT(variants); i++)
        all->lines[i] = (proof_line){.target = target_for(all->chosen, &variants[i])};
    uint64_t stream = 0;
    for (size_t i = 0; i < run->rows.n; i++)
        try_row(all, &run->rows.items[i], stream++);
    for (size_t i = 0; i < run->small_rows.n; i++)
        try_row(all, &run->small_rows.items[i], stream++);
    for (size_t i = 0; i < all->recorded.n_replies; i++)
        try_reply(all, &all->recorded.replies[i], stream++);
}

/* Returns how many answers were wrong. */
static size_t show_case(survey *all) {
    size_t n_wrong = 0;
    for (size_t i = 0; i < COUNT(variants); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", all->chosen->settings.name, variants[i].suffix);
        proof_line line = all->lines[i];
        line.name = name;
        if (line.n_steps[TRACE] + line.n_steps[ROWS] > 0)
            report_proofs(all->run, &line);
        n_wrong += line.n_wrong;
    }
    return n_wrong;
}

void suite_device(bench *run) {
    survey all = {run, trace_load(run),
                  .languages = {language_of(demo_vocab()), language_of(qwen_vocab())}};
    size_t n_wrong = 0;
    for (all.chosen = cases; all.chosen < cases + COUNT(cases); all.chosen++) {
        if (begin_case(run, all.chosen->settings.name)) {
            try_case(&all);
            n_wrong += show_case(&all);
        }
    }
    if (n_wrong > 0)
        die("%zu records proved an answer that the whole row does not give", n_wrong);
    for (size_t i = 0; i < COUNT(all.languages); i++) {
        lsv_grammar_free(all.languages[i].json);
        lsv_vocab_free(all.languages[i].vocab);
    }
    trace_free(&all.recorded);
}
