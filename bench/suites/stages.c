/* Each stage function on a whole row. The target is the time of llama.cpp's sampler. */
#include <math.h>
#include <stdlib.h>

#include "bench.h"
#include "peers/peers.h"

enum {
    STAGE_VOCAB = 128000
};

static const scenario single_stages[] = {
    {"logit bias", 0, RECIPE({LOGIT_BIAS, .n_items = 100})},
    {"penalties", 0, RECIPE(PENALTIES_OVER(64))},
    {"DRY", 0, RECIPE(DRY_OVER(4096))},
    {"top-n-sigma", 0, RECIPE({TOP_N_SIGMA, .sigmas = 1})},
    {"top-k", 0, RECIPE({TOP_K, .k = 40})},
    {"typical-p", 0, RECIPE({TYPICAL_P, .p = 0.9f})},
    {"top-p", 0, RECIPE({TOP_P, .p = 0.95f})},
    {"min-p", 0, RECIPE({MIN_P, .p = 0.05f})},
    {"XTC", 0, RECIPE({XTC, .p = 1, .threshold = 0.1f})},
    {"temperature", 0, RECIPE({TEMPERATURE, .temperature = 0.8f})},
    {"dynamic temperature", 0,
     RECIPE({DYNAMIC_TEMPERATURE, .temperature = 0.8f, .range = 0.5f, .exponent = 1})},
    {"greedy", 0, RECIPE({.kind = GREEDY})},
    {"draw", 0, RECIPE({.kind = DRAW})},
    {"mirostat 1", 0, RECIPE({MIROSTAT_V1, .tau = 5, .eta = 0.1f})},
    {"mirostat 2", 0, RECIPE({MIROSTAT_V2, .tau = 5, .eta = 0.1f})},
    {"adaptive-p", 0, RECIPE({ADAPTIVE_P, .target = 0.5f, .decay = 0.9f})},
};

typedef struct stage_call {
    stage called;
    int32_t n_vocab;
    lsv_workspace *space;
    token_list history;
    uint64_t position;
    step at;
} stage_call;

static void restart(void *opened) {
    stage_call *self = opened;
    self->position = 0;
    self->at = (step){self->history.ids, self->history.n, .n_prompt = self->history.n};
    step_start(&self->at, &self->called);
}

static void run_stage(void *opened, void *row) {
    stage_call *self = opened;
    self->at.noise = lsv_noise(SEED, 0, self->position++);
    if (stage_apply(self->space, &self->called, row, self->n_vocab, &self->at) != LSV_OK)
        die("%s", lsv_workspace_error(self->space));
}

static double time_stage(const workload *work, const char *kernels) {
#ifdef HAVE_LLAMA
    if (!kernels)
        return time_sampler(llama_open_stages(work), work);
#endif
    stage_call self = {.called = stage_for(work->settings->plan.stages[0], work->n_vocab),
                       .n_vocab = work->n_vocab,
                       .history = history_of(work)};
    must(lsv_workspace_new(work->n_vocab, &self.space));
    must(lsv_workspace_set_kernels(self.space, kernels));
    const timed_task task = {.self = &self, .restart = restart, .run = run_stage};
    const double time = time_task(&task, work->row, row_size(work), work->n_positions);
    lsv_workspace_free(self.space);
    stage_free(&self.called);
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
