/* What the suites share: the run's flags and data, how to measure, and how to report. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "common/fatal.h"
#include "common/files.h"
#include "common/timing.h"
#include "scenarios.h"

enum {
    MAX_KERNEL_SETS = 4,
    FEW_POSITIONS = 8 /* for suites with many slow cases */
};

typedef struct named_row {
    const float *values;
    int32_t n_vocab;
    char name[64];
} named_row;

typedef struct row_list {
    named_row *items;
    size_t n;
} row_list;

typedef struct bench {
    const char *kernels[MAX_KERNEL_SETS]; /* targets are judged on the last */
    size_t n_kernels;
    const char *only; /* null, or parts of the names of the wanted cases, with commas between */
    const char *trace_folder;
    bool with_peers;
    bool with_llama;
    bool show_rows;
    bool as_json;

    npy_rows *files;
    size_t n_files;
    row_list rows;
    row_list small_rows; /* those that the shared data has besides */
    token_list text;     /* real text, for histories */

    struct json_object *report;
    struct json_object *lines; /* of the current suite */
    const char *suite;
} bench;

/* ---- Data (data.c) ---- */

/* Loads the given files, or else the best rows that it can find. */
void data_load(bench *run, char *const *paths, size_t n_paths);
void data_free(bench *run);

/* Real logits, cut or extended to that length. Release them with free. */
float *row_of_size(const bench *run, int32_t n_vocab);

typedef struct reply {
    npy_rows rows;
    token_list tokens; /* the prompt, then one for each row */
} reply;

typedef struct trace {
    reply *replies;
    size_t n_replies;
    size_t n_steps;
} trace;

/* With no recording it says so, and gives no replies. */
trace trace_load(const bench *run);
void trace_free(trace *recorded);

lsv_vocab *qwen_vocab(void); /* null without the shared data */
lsv_vocab *demo_vocab(void); /* the trace's too */

/* ---- Measuring (measure.c) ---- */

typedef enum mode {
    SAME_ROW, /* for cases whose point is the row's exact values */
    FRESH,
    COLD,
    BATCH
} mode;

typedef struct workload {
    mode mode;
    uint64_t stream; /* of the seed: each row has its own */
    const scenario *settings;
    const float *row;
    int32_t n_vocab;
    token_list text; /* the history is this, repeated as needed and folded into the vocabulary */
    size_t n_history;
    size_t n_positions;
    const void *detail; /* for the timer */
} workload;

/* The usual method: 4,096 tokens of history and N_POSITIONS positions. */
workload workload_of(const bench *run, const scenario *settings);

static inline size_t row_size(const workload *work) {
    return (size_t)work->n_vocab * sizeof(float);
}

/* Release its ids with free. */
token_list history_of(const workload *work);

/* Times a workload on a kernel set, or on the peer if `kernels` is null. */
typedef double (*timer)(const workload *work, const char *kernels);

/* Times in microseconds. One that was not measured is NaN. */
typedef struct figure {
    double read; /* R */
    double ours[MAX_KERNEL_SETS];
    double peer;
} figure;

figure measure(const bench *run, const workload *work, timer time, bool with_peer);

/* The geometric mean over some rows, or over the usual ones. With --rows it reports each too. */
figure measure_on(bench *run, row_list rows, workload work, timer time, bool with_peer);
figure measure_rows(bench *run, workload work, timer time, bool with_peer);

void sort_times(double *times, size_t n);

/* Whether llama.cpp is in the run, and has these stages. */
bool has_peer(const bench *run, const scenario *settings);

/* ---- Samplers (measure.c, modes.c and peers/llama.c) ---- */

/* Its task goes back to the workload's history on a restart, and each run is one decode step. */
typedef struct sampler {
    timed_task task;
    void (*close)(void *self);
} sampler;

/* On a kernel set, or llama.cpp's if `kernels` is null. */
sampler sampler_open(const workload *work, const char *kernels);

/* Times the sampler on the workload's row, and closes it. */
double time_sampler(sampler opened, const workload *work);

/* The timers of a plain decode step: on the same row, and in any other mode. */
double time_next(const workload *work, const char *kernels);
double time_in_mode(const workload *work, const char *kernels);
double time_read_in_mode(const workload *work);

/* The `self` of one of our samplers, for suites that time other calls on it. */
typedef struct sequence {
    lsv_chain *chain;
    token_list history;
} sequence;

sequence sequence_open(const workload *work, const char *kernels);
void sequence_restart(void *self);
void sequence_next(void *self, void *row);
void sequence_close(sequence *opened);

/* ---- Reporting (report.c) ---- */

typedef enum time_unit {
    IN_R,
    IN_MICROSECONDS
} time_unit;

typedef struct report_line {
    const char *name;
    figure times;
    time_unit unit;
    double target;    /* the most microseconds allowed; 0 or NaN if there is no target */
    const char *peer; /* null means llama.cpp */
} report_line;

enum {
    N_SOURCES = 2, /* the trace, then the rows */
    N_TYPES = 2    /* fp32, then bf16 */
};

/* How a device's records fared. */
typedef struct proof_line {
    const char *name;
    double target; /* the least percentage of steps proved, for each source and type */
    size_t n_steps[N_SOURCES];
    size_t n_proved[N_SOURCES][N_TYPES];
    size_t n_wrong;  /* proved, but not the whole row's answer */
    size_t bytes_up; /* in all steps of one type */
    size_t most_down[N_TYPES];
} proof_line;

void report_begin(bench *run);
void report_suite(bench *run, const char *name, const char *title);
void report(bench *run, report_line line);
void report_proofs(bench *run, const proof_line *line);
void report_end(bench *run);

/* Whether the flags ask for this case. If so, it is shown as in progress. */
bool begin_case(const bench *run, const char *name);

/* For a suite that prints lines of its own. */
void clear_progress(void);

/* ---- Suites ---- */

void suite_scenarios(bench *run);
void suite_engine(bench *run);
void suite_loop(bench *run);
void suite_state(bench *run);
void suite_settings(bench *run);
void suite_requests(bench *run);
void suite_text(bench *run);
void suite_cliffs(bench *run);
void suite_kernels(bench *run);
void suite_stages(bench *run);
void suite_trace(bench *run);
void suite_device(bench *run);

#endif
