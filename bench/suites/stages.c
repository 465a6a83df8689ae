/* Each stage function on a whole row. The target is the time of llama.cpp's sampler. */
#include <math.h>
#include <stdlib.h>

#include "bench.h"
#include "peers/peers.h"

enum {
    STAGE_VOCAB = 128000
};

static const recipe single_stages[] = {
    {"logit bias", 0, {{LOGIT_BIAS, .count = 100}}},
    {"penalties", 0, {{PENALTIES, 64, 1.1f, 0.1f, 0.1f}}},
    {"DRY", 0, {{DRY, .count = 4096, .a = 0.8f}}},
    {"top-n-sigma", 0, {{TOP_N_SIGMA, .a = 1}}},
    {"top-k", 0, {{TOP_K, .count = 40}}},
    {"typical-p", 0, {{TYPICAL_P, .a = 0.9f}}},
    {"top-p", 0, {{TOP_P, .a = 0.95f}}},
    {"min-p", 0, {{MIN_P, .a = 0.05f}}},
    {"XTC", 0, {{XTC, .a = 1, .b = 0.1f}}},
    {"temperature", 0, {{TEMPERATURE, .a = 0.8f}}},
    {"dynamic temperature", 0, {{DYNAMIC_TEMPERATURE, .a = 0.8f, .b = 0.5f, .c = 1}}},
    {"greedy", 0, {{.kind = GREEDY}}},
    {"draw", 0, {{.kind = DRAW}}},
    {"mirostat 1", 0, {{MIROSTAT_V1, .a = 5, .b = 0.1f}}},
    {"mirostat 2", 0, {{MIROSTAT_V2, .a = 5, .b = 0.1f}}},
    {"adaptive-p", 0, {{ADAPTIVE_P, .a = 0.5f, .b = 0.9f}}},
};

typedef struct stage_call {
    const stage_spec *stage;
    int32_t n_vocab;
    lsv_workspace *space;
    token_list history;
    bias_list list;
    uint64_t position;
    double mu;
    double average[2];
} stage_call;

static void restart(void *opened) {
    stage_call *self = opened;
    const stage_spec *stage = self->stage;
    self->position = 0;
    self->mu = 2.0 * stage->a;
    self->average[0] = stage->a / (1.0 - stage->b);
    self->average[1] = 1 / (1.0 - stage->b);
}

static lsv_status apply(stage_call *self, float *row, uint64_t noise) {
    const stage_spec *stage = self->stage;
    const lsv_penalties_params penalties = penalties_of(stage);
    const lsv_dry_params dry = dry_of(stage);
    const lsv_xtc_params xtc = xtc_of(stage);
    const token_list past = self->history;
    lsv_workspace *space = self->space;
    const int32_t n = self->n_vocab;
    lsv_token token;
    switch (stage->kind) {
    case LOGIT_BIAS:
        return lsv_logit_bias(space, row, n, self->list.tokens, self->list.biases,
                              (size_t)stage->count);
    case PENALTIES:
        return lsv_penalties(space, row, n, &penalties, past.ids, past.n, past.n);
    case DRY:
        return lsv_dry(space, row, n, &dry, past.ids, past.n, past.n);
    case TOP_N_SIGMA:
        return lsv_top_n_sigma(space, row, n, stage->a);
    case TOP_K:
        return lsv_top_k(space, row, n, stage->count);
    case TOP_K_WITH_TIES:
        return lsv_top_k_with_ties(space, row, n, stage->count);
    case TYPICAL_P:
        return lsv_typical_p(space, row, n, stage->a, 0);
    case TOP_P:
        return lsv_top_p(space, row, n, stage->a, 0);
    case MIN_P:
        return lsv_min_p(space, row, n, stage->a, 0);
    case XTC:
        return lsv_xtc(space, row, n, &xtc, lsv_coin(noise, 0));
    case TEMPERATURE:
        return lsv_temperature(space, row, n, stage->a);
    case DYNAMIC_TEMPERATURE:
        return lsv_dynamic_temperature(space, row, n, stage->a, stage->b, stage->c);
    case GREEDY:
        return lsv_greedy(space, row, n, &token);
    case MIROSTAT_V1:
        return lsv_mirostat_v1(space, row, n, stage->a, stage->b, &self->mu, noise, &token);
    case MIROSTAT_V2:
        return lsv_mirostat_v2(space, row, n, stage->a, stage->b, &self->mu, noise, &token);
    case ADAPTIVE_P:
        return lsv_adaptive_p(space, row, n, stage->a, stage->b, self->average, noise, &token);
    case DRAW:
    case END_OF_STAGES:
        break;
    }
    return lsv_draw(space, row, n, noise, &token);
}

static void run_stage(void *opened, void *row) {
    stage_call *self = opened;
    if (apply(self, row, lsv_noise(SEED, 0, self->position++)) != LSV_OK)
        die("%s", lsv_workspace_error(self->space));
}

static double time_stage(const workload *work, const char *kernels) {
#ifdef HAVE_LLAMA
    if (!kernels)
        return time_sampler(llama_open_stages(work), work);
#endif
    const stage_spec *stage = work->settings->stages;
    stage_call self = {.stage = stage,
                       .n_vocab = work->n_vocab,
                       .history = history_of(work),
                       .list = biases_of(stage, work->n_vocab)};
    must(lsv_workspace_new(work->n_vocab, &self.space));
    must(lsv_workspace_set_kernels(self.space, kernels));
    const timed_task task = {.self = &self, .restart = restart, .run = run_stage};
    const double time = time_task(&task, work->row, row_size(work), work->n_positions);
    lsv_workspace_free(self.space);
    bias_list_free(&self.list);
    free(self.history.ids);
    return time;
}

/* Every figure of llama.cpp's includes this. */
static void show_filling(bench *run, workload work) {
    static const char name[] = "llama.cpp filling its candidates";
    if (!run->with_llama || !begin_case(run, name))
        return;
    work.settings = scenario_named("plain");
    const figure times = {
        time_read(work.row, row_size(&work)).time, {NAN, NAN, NAN, NAN}, time_stage(&work, NULL)};
    report(run, (report_line){.name = name, .times = times, .unit = IN_R});
}

void suite_stages(bench *run) {
    float *row = row_of_size(run, STAGE_VOCAB);
    workload work = workload_of(run, NULL);
    work.row = row;
    work.n_vocab = STAGE_VOCAB;
    for (size_t i = 0; i < COUNT(single_stages); i++) {
        work.settings = &single_stages[i];
        if (!begin_case(run, work.settings->name))
            continue;
        const figure times = measure(run, &work, time_stage, run->with_llama);
        report(run, (report_line){work.settings->name, times, IN_R, times.peer, NULL});
    }
    show_filling(run, work);
    free(row);
}
