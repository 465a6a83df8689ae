/* Timing one workload on every contender, and the decode step that most suites time. */
#include <math.h>
#include <stdlib.h>

#include "bench.h"
#include "peers/peers.h"

enum {
    USUAL_HISTORY = 4096,
    MOST_STEPS = 1024 /* that any suite takes between restarts */
};

workload workload_of(const bench *run, const scenario *settings) {
    return (workload){.settings = settings,
                      .row = run->rows.items[0].values,
                      .n_vocab = run->rows.items[0].n_vocab,
                      .text = run->text,
                      .n_history = USUAL_HISTORY,
                      .n_positions = N_POSITIONS};
}

token_list history_of(const workload *work) {
    const token_list history = {NEW_ARRAY(lsv_token, work->n_history), work->n_history};
    for (size_t i = 0; i < history.n; i++)
        history.ids[i] = work->text.ids[i % work->text.n] % work->n_vocab;
    return history;
}

/* R is taken afresh beside each figure, so that both see the same clock speed. */
figure measure(const bench *run, const workload *work, timer time, bool with_peer) {
    figure times = {.read = work->mode == SAME_ROW ? time_read(work->row, row_size(work)).time
                                                   : time_read_in_mode(work)};
    for (size_t set = run->n_kernels; set-- > 0;)
        times.ours[set] = time(work, run->kernels[set]);
    times.peer = with_peer ? time(work, NULL) : NAN;
    return times;
}

figure measure_on(bench *run, row_list rows, workload work, timer time, bool with_peer) {
    const double share = 1.0 / (double)rows.n;
    figure mean = {1, {1, 1, 1, 1}, 1};
    for (const named_row *row = rows.items; row < rows.items + rows.n; row++, work.stream++) {
        work.row = row->values;
        work.n_vocab = row->n_vocab;
        const figure times = measure(run, &work, time, with_peer);
        if (run->show_rows)
            report(run, (report_line){.name = row->name, .times = times, .unit = IN_R});
        mean.read *= pow(times.read, share);
        mean.peer *= pow(times.peer, share);
        for (size_t set = 0; set < run->n_kernels; set++)
            mean.ours[set] *= pow(times.ours[set], share);
    }
    return mean;
}

figure measure_rows(bench *run, workload work, timer time, bool with_peer) {
    return measure_on(run, run->rows, work, time, with_peer);
}

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void sort_times(double *times, size_t n) {
    qsort(times, n, sizeof *times, compare_times);
}

bool has_peer(const bench *run, const scenario *settings) {
    static const stage_kind ours_alone[] = {ETA_CUTOFF, TAIL_FREE, TOP_H, SMOOTHING,
                                            END_BIAS,   FORCE_AT,  INFILL};
    for (const stage *s = settings->plan.stages;
         s < settings->plan.stages + settings->plan.n_stages; s++)
        for (size_t i = 0; i < COUNT(ours_alone); i++)
            if (s->kind == ours_alone[i] || (s->kind == PENALTIES && s->n_items > 0))
                return false;
    return run->with_llama;
}

sequence sequence_open(const workload *work, const char *kernels) {
    lsv_chain *chain = chain_of(work->settings, work->n_vocab, kernels);
    chain_must(chain, lsv_chain_reserve(chain, work->n_history + MOST_STEPS));
    return (sequence){chain, history_of(work)};
}

void sequence_restart(void *self) {
    const sequence *opened = self;
    chain_must(opened->chain,
               lsv_chain_prompt(opened->chain, opened->history.ids, opened->history.n));
}

void sequence_close(sequence *opened) {
    lsv_chain_free(opened->chain);
    free(opened->history.ids);
}

void sequence_next(void *self, void *row) {
    lsv_chain *chain = ((sequence *)self)->chain;
    lsv_token token;
    chain_must(chain, lsv_chain_next(chain, row, &token));
}

static void close_ours(void *self) {
    sequence_close(self);
    free(self);
}

sampler sampler_open(const workload *work, const char *kernels) {
#ifdef HAVE_LLAMA
    if (!kernels)
        return llama_open_chain(work);
#endif
    sequence *opened = NEW_ARRAY(sequence, 1);
    *opened = sequence_open(work, kernels);
    return (sampler){{.self = opened, .restart = sequence_restart, .run = sequence_next},
                     close_ours};
}

double time_sampler(sampler opened, const workload *work) {
    const double time = time_task(&opened.task, work->row, row_size(work), work->n_positions);
    opened.close(opened.task.self);
    return time;
}

double time_next(const workload *work, const char *kernels) {
    return time_sampler(sampler_open(work, kernels), work);
}
