/* A decode step as an engine meets it. docs/benchmark.md describes the three modes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum {
    N_JITTERS = 4096,
    COLD_STEPS = 4,
    PEER_STEPS = 4, /* llama.cpp takes up to 10 ms over one */
    N_CHAINS = 128,
    PEER_CHAINS = 8,
    EVICTED_BYTES = 128 << 20, /* well above a last-level cache */
    CACHE_LINE = 64
};

static uint32_t next_random(uint32_t *state) {
    return *state = *state * 1664525 + 1013904223;
}

/* ---- Rows ---- */

/* Real rows never repeat, so that no branch can be learnt. Nor do these: each is the real one,
 * moved by up to a quarter of a nat at each token. */
typedef struct row_writer {
    const workload *work;
    float *jitter;
    float *rows;
    size_t stride;
} row_writer;

static row_writer writer_open(const workload *work, size_t n_rows) {
    const size_t n = (size_t)work->n_vocab;
    const size_t stride = (n + 15) / 16 * 16;
    const row_writer writer = {work, NEW_ARRAY(float, n + N_JITTERS),
                               staging_buffer(n_rows * stride * sizeof(float)), stride};
    uint32_t state = SEED;
    for (size_t i = 0; i < n + N_JITTERS; i++)
        writer.jitter[i] = (float)(next_random(&state) >> 8) * 0x1p-25f - 0.25f;
    return writer;
}

static float *write_row(const row_writer *writer, size_t index, size_t position) {
    float *restrict row = writer->rows + index * writer->stride;
    const float *restrict real = writer->work->row;
    const float *restrict jitter = writer->jitter + position * 31 % N_JITTERS;
    for (int32_t token = 0, n = writer->work->n_vocab; token < n; token++)
        row[token] = real[token] + jitter[token];
    return row;
}

/* ---- What a forward pass leaves behind ---- */

static volatile uint32_t sink;

#ifdef __clang_analyzer__ /* clang-tidy is very slow over so many copies */
#define EIGHT_TIMES(code) code
#else
#define EIGHT_TIMES(code) code code code code code code code code
#endif
#define BRANCH                                                                                     \
    if (next_random(state) >> 31)                                                                  \
        sink = 0;

/* 4,096 branches that go either way, in some 90 KB of code. An analyser would take minutes over
 * them, so it is shown one. */
__attribute__((noinline)) static void run_other_code(uint32_t *state) {
#ifdef __clang_analyzer__
    BRANCH
#else
    EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(BRANCH))))
#endif
}

static void evict(void) {
    static unsigned char *weights;
    static uint32_t state = SEED;
    if (!weights)
        weights = memset(NEW_ARRAY(unsigned char, EVICTED_BYTES), 1, EVICTED_BYTES);
    for (int i = 0; i < 8; i++)
        run_other_code(&state);
    uint32_t sum = 0;
    for (size_t i = 0; i < EVICTED_BYTES; i += CACHE_LINE)
        sum += weights[i];
    sink = sum;
}

/* ---- The modes ---- */

static void time_run(const timed_task *task, float *row, bool is_first, double *best) {
    clock_now(); /* the clock's own code is not what is being timed */
    const double start = clock_now();
    task->run(task->self, row);
    const double time = clock_since(start);
    *best = is_first ? time : fmin(*best, time);
}

static void restart(const timed_task *task) {
    if (task->restart)
        task->restart(task->self);
}

static double mean_of(const double *times, size_t n) {
    double total = 0;
    for (size_t i = 0; i < n; i++)
        total += times[i];
    return total / (double)n;
}

/* The first step of each pass is left out: it pays for page faults. */
static double time_alone(const timed_task *task, const row_writer *writer, size_t n_steps) {
    double best[1 + N_POSITIONS];
    for (int pass = 0; pass < N_PASSES; pass++) {
        restart(task);
        for (size_t i = 0; i <= n_steps; i++) {
            if (writer->work->mode == COLD && i > 0)
                evict();
            time_run(task, write_row(writer, 0, i), pass == 0, &best[i]);
        }
    }
    return mean_of(best + 1, n_steps);
}

/* The first pass is left out likewise. */
static double time_batch(const sampler *samplers, size_t n_samplers, const row_writer *writer) {
    double best[N_CHAINS];
    for (size_t i = 0; i < n_samplers; i++)
        restart(&samplers[i].task);
    for (int pass = -1; pass < N_PASSES; pass++) {
        for (size_t i = 0; i < N_CHAINS; i++)
            write_row(writer, i, i);
        for (size_t i = 0; i < n_samplers; i++)
            time_run(&samplers[i].task, writer->rows + i * writer->stride, pass <= 0, &best[i]);
    }
    return mean_of(best, n_samplers);
}

static double time_samplers(const workload *work, const sampler *samplers, size_t n_samplers,
                            bool is_peer) {
    const row_writer writer = writer_open(work, work->mode == BATCH ? N_CHAINS : 1);
    const size_t n_steps = is_peer ? PEER_STEPS : work->mode == COLD ? COLD_STEPS : N_POSITIONS;
    const double time = work->mode == BATCH ? time_batch(samplers, n_samplers, &writer)
                                            : time_alone(&samplers->task, &writer, n_steps);
    free(writer.jitter);
    return time;
}

double time_in_mode(const workload *work, const char *kernels) {
    sampler samplers[N_CHAINS];
    const size_t n_samplers = work->mode != BATCH ? 1 : kernels ? N_CHAINS : PEER_CHAINS;
    for (size_t i = 0; i < n_samplers; i++) {
        samplers[i] = sampler_open(work, kernels);
        if (kernels)
            must(
                lsv_chain_seed(((sequence *)samplers[i].task.self)->chain, SEED, work->stream + i));
    }
    const double time = time_samplers(work, samplers, n_samplers, !kernels);
    for (size_t i = 0; i < n_samplers; i++)
        samplers[i].close(samplers[i].task.self);
    return time;
}

double time_read_in_mode(const workload *work) {
    reading job = {.size = row_size(work)};
    sampler readers[N_CHAINS];
    for (size_t i = 0; i < N_CHAINS; i++)
        readers[i] = (sampler){forward_read(&job), NULL};
    return time_samplers(work, readers, N_CHAINS, false);
}
