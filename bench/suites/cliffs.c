/* Rows, settings and sizes that defeat a shortcut or a sort. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "halves.h"

enum {
    SHAPED_VOCAB = 128000,
    HUGE_VOCAB = 1000000,
    N_WARM_UP = 200,
    N_CHAINS = 64,
    COLD_BYTES = 256 << 20 /* more than a last-level cache holds */
};

static double ceiling_of(figure times) {
    return 60 * times.read + 20;
}

static void show(bench *run, const char *name, const workload *work, timer time) {
    const figure times = measure(run, work, time, has_peer(run, work->settings));
    const double target = fmin(ceiling_of(times), times.peer);
    report(run, (report_line){name, times, IN_MICROSECONDS, target, NULL});
}

static void show_scenarios(bench *run, const char *label, const float *row, int32_t n_vocab,
                           timer time) {
    for (const scenario *chosen = scenarios; chosen < scenarios + N_SCENARIOS; chosen++) {
        char name[64];
        snprintf(name, sizeof name, "%s, %s", label, chosen->name);
        workload work = workload_of(run, chosen);
        work.row = row;
        work.n_vocab = n_vocab;
        work.n_positions = n_vocab > HUGE_VOCAB ? 2 : FEW_POSITIONS;
        if (begin_case(run, name))
            show(run, name, &work, time);
    }
}

/* ---- Shapes: each turns a real row's logit into that of a hard row ---- */

/* A fixed number in [0, 1) that follows no pattern in the token. */
static float scatter(int32_t token) {
    uint32_t bits = (uint32_t)token * 0x9e3779b1u;
    bits = (bits ^ bits >> 15) * 0x85ebca6bu;
    return (float)((bits ^ bits >> 13) >> 8) * 0x1p-24f;
}

typedef enum row_shape {
    FLAT,
    ALL_EQUAL,
    ASCENDING,
    DESCENDING,
    MOSTLY_ABSENT,
    MOSTLY_MASKED,
    BF16_TIES,
    N_SHAPES
} row_shape;

static const char *const shape_names[N_SHAPES] = {
    "flat", "all equal", "ascending", "descending", "mostly -inf", "mostly -1e9", "bf16 ties"};

static float shaped(row_shape shape, float logit, int32_t token) {
    const float ramp = 20 * (float)token / SHAPED_VOCAB;
    const bool kept = scatter(token) < 0.01f;
    switch (shape) {
    case FLAT:
        return scatter(token);
    case ASCENDING:
        return ramp;
    case DESCENDING:
        return -ramp;
    case MOSTLY_ABSENT:
        return kept ? logit : -INFINITY;
    case MOSTLY_MASKED:
        return kept ? logit : -1e9f;
    case BF16_TIES: /* far from 0, bf16 has steps of a half */
        round_to_half(logit + 100, LSV_BF16, &logit);
        return logit;
    default:
        return 1;
    }
}

static void show_shapes(bench *run) {
    for (row_shape shape = 0; shape < N_SHAPES; shape++) {
        float *row = row_of_size(run, SHAPED_VOCAB);
        for (int32_t token = 0; token < SHAPED_VOCAB; token++)
            row[token] = shaped(shape, row[token], token);
        show_scenarios(run, shape_names[shape], row, SHAPED_VOCAB, time_next);
        free(row);
    }
}

static void show_sizes(bench *run) {
    static const int32_t sizes[] = {256, 4096, 32000, LSV_MAX_VOCAB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char label[32];
        snprintf(label, sizeof label, "vocabulary %d", sizes[i]);
        float *row = row_of_size(run, sizes[i]);
        show_scenarios(run, label, row, sizes[i], time_next);
        free(row);
    }
}

/* ---- Settings ---- */

static const scenario hard_settings[] = {
    {"top-k 1000", 0, RECIPE({TOP_K, .k = 1000})},
    {"top-k 20000", 0, RECIPE({TOP_K, .k = 20000})},
    {"top-k 20000, top-p 0.95", 0, RECIPE({TOP_K, .k = 20000}, {TOP_P, .p = 0.95f})},
    {"top-p 0.999, then temperature 2", 0,
     RECIPE({TOP_P, .p = 0.999f}, {TEMPERATURE, .temperature = 2})},
    {"temperature 2, then top-p 0.999", 0,
     RECIPE({TEMPERATURE, .temperature = 2}, {TOP_P, .p = 0.999f})},
    {"XTC alone", 0, RECIPE({XTC, .p = 1, .threshold = 0.1f})},
    {"temperature first", 0,
     RECIPE({TEMPERATURE, .temperature = 0.8f}, {TOP_K, .k = 40}, {TOP_P, .p = 0.95f},
            {MIN_P, .p = 0.05f})},
    {"transformers order", 0,
     RECIPE({PENALTIES, .repeat = 1.1f, .window = -1}, {TEMPERATURE, .temperature = 0.8f},
            {TOP_K_WITH_TIES, .k = 50}, {TOP_P, .p = 0.95f}, {MIN_P, .p = 0.05f})},
    {"vllm order", 0,
     RECIPE(PENALTIES_OVER(-1), {TEMPERATURE, .temperature = 0.8f}, {MIN_P, .p = 0.05f},
            {TOP_K_WITH_TIES, .k = 50}, {TOP_P, .p = 0.95f})},
    {"tail-free alone", 0, RECIPE({TAIL_FREE, .p = 0.95f})},
    {"top-H alone", 0, RECIPE({TOP_H, .p = 0.4f})},
    {"smoothing alone", 0, RECIPE({SMOOTHING, .factor = 0.25f, .curve = 1})},
    {"smoothing, then default", 0, RECIPE({SMOOTHING, .factor = 0.25f, .curve = 1}, DEFAULTS)},
    {"smoothing, then min-p", 0,
     RECIPE({SMOOTHING, .factor = 0.25f, .curve = 4}, {MIN_P, .p = 0.05f})},
    {"top-k, infill with no text", 0, RECIPE({TOP_K, .k = 40}, {INFILL, .n_items = 1})},
    {"infill alone with no text", 0, RECIPE({INFILL, .n_items = 1})},
    {"end bias, default", 0, RECIPE({END_BIAS, .factor = 1.001f, .n_items = 1}, DEFAULTS)},
    {"forced first token, default", 0,
     RECIPE({FORCE_AT, .skip_prompt = 1, .n_items = 1}, DEFAULTS)},
    {"sparing penalties, default", 0,
     RECIPE({PENALTIES, .repeat = 1.1f, .window = -1, .n_items = 1}, DEFAULTS)},
    {"10000 biases, default", 0, RECIPE({LOGIT_BIAS, .n_items = 10000}, DEFAULTS)},
    {"10000 biases, plain", 0, RECIPE({LOGIT_BIAS, .n_items = 10000})},
};

/* Measures on the real row where our time per token is the greatest. */
static void show_worst_row(bench *run, const char *name, workload work, timer time) {
    if (!begin_case(run, name))
        return;
    work.n_positions = FEW_POSITIONS;
    workload worst = work;
    double worst_time = 0;
    for (const named_row *row = run->rows.items; row < run->rows.items + run->rows.n; row++) {
        work.row = row->values;
        work.n_vocab = row->n_vocab;
        const double per_token = time(&work, run->kernels[run->n_kernels - 1]) / row->n_vocab;
        if (per_token > worst_time) {
            worst_time = per_token;
            worst = work;
        }
    }
    show(run, name, &worst, time);
}

typedef struct warmed_sampler {
    sampler inner;
    const workload *work;
} warmed_sampler;

static void run_warmed(void *opened, void *row) {
    const timed_task *inner = &((warmed_sampler *)opened)->inner.task;
    inner->run(inner->self, row);
}

static void restart_and_warm_up(void *opened) {
    const warmed_sampler *self = opened;
    self->inner.task.restart(self->inner.task.self);
    for (int i = 0; i < N_WARM_UP; i++)
        run_warmed(opened, (void *)self->work->row); /* a sampler never writes to its row */
}

static double time_after_warm_up(const workload *work, const char *kernels) {
    warmed_sampler self = {sampler_open(work, kernels), work};
    const timed_task task = {.self = &self, .restart = restart_and_warm_up, .run = run_warmed};
    const double time = time_task(&task, work->row, row_size(work), work->n_positions);
    self.inner.close(self.inner.task.self);
    return time;
}

/* The history is the row's likeliest token over and over, as in a model that is stuck. */
static double time_stuck(const workload *work, const char *kernels) {
    lsv_token likeliest = 0;
    for (lsv_token token = 0; token < work->n_vocab; token++)
        if (work->row[token] > work->row[likeliest])
            likeliest = token;
    workload stuck = *work;
    stuck.text = (token_list){&likeliest, 1};
    return time_next(&stuck, kernels);
}

static void show_settings(bench *run) {
    for (size_t i = 0; i < COUNT(hard_settings); i++)
        show_worst_row(run, hard_settings[i].name, workload_of(run, &hard_settings[i]), time_next);
    show_worst_row(run, "mirostat after 200 steps", workload_of(run, scenario_named("mirostat")),
                   time_after_warm_up);
    show_worst_row(run, "one token repeated, penalised",
                   workload_of(run, scenario_named("penalised")), time_stuck);
    show_worst_row(run, "one token repeated, creative",
                   workload_of(run, scenario_named("creative")), time_stuck);
}

/* ---- Many chains, on rows that are not in cache ---- */

typedef struct crowd {
    sampler samplers[N_CHAINS];
    char *rows;
    size_t row_size;
    size_t n_rows;
    size_t turn; /* goes on across passes, so that no row is read twice in a short time */
} crowd;

static void restart_crowd(void *opened) {
    const crowd *self = opened;
    for (size_t i = 0; i < N_CHAINS; i++)
        self->samplers[i].task.restart(self->samplers[i].task.self);
}

static void take_turn(void *opened, void *unused) {
    (void)unused;
    crowd *self = opened;
    const timed_task *task = &self->samplers[self->turn % N_CHAINS].task;
    task->run(task->self, self->rows + self->turn % self->n_rows * self->row_size);
    self->turn++;
}

static double time_crowd(const workload *work, const char *kernels) {
    crowd self = {.row_size = row_size(work), .n_rows = COLD_BYTES / row_size(work)};
    for (size_t i = 0; i < N_CHAINS; i++)
        self.samplers[i] = sampler_open(work, kernels);
    self.rows = NEW_ARRAY(char, COLD_BYTES);
    for (size_t i = 0; i < self.n_rows; i++)
        memcpy(self.rows + i * self.row_size, work->row, self.row_size);

    const timed_task task = {.self = &self, .restart = restart_crowd, .run = take_turn};
    const double time = time_task(&task, NULL, 0, N_CHAINS);
    for (size_t i = 0; i < N_CHAINS; i++)
        self.samplers[i].close(self.samplers[i].task.self);
    free(self.rows);
    return time;
}

void suite_cliffs(bench *run) {
    show_shapes(run);
    show_settings(run);
    show_sizes(run);
    float *row = row_of_size(run, SHAPED_VOCAB);
    show_scenarios(run, "64 chains, cold rows", row, SHAPED_VOCAB, time_crowd);
    free(row);
}
