/* Every step of recorded replies, each in the history that the model had. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

/* Puts the recorded token in place of the one that was just sampled. */
static void follow_recording(void *self) {
    const sequence *opened = self;
    lsv_chain *chain = opened->chain;
    chain_must(chain, lsv_chain_rewind(chain, 1));
    chain_must(chain, lsv_chain_accept(chain, opened->history.ids[lsv_chain_position(chain)]));
}

static void time_reply(const reply *recorded, const scenario *chosen, const char *kernels,
                       double *times) {
    const npy_rows *rows = &recorded->rows;
    const size_t size = (size_t)rows->n_vocab * sizeof(float);
    sequence opened = {chain_of(chosen, rows->n_vocab, kernels),
                       {recorded->tokens.ids, recorded->tokens.n - rows->n_rows}};
    chain_must(opened.chain, lsv_chain_reserve(opened.chain, recorded->tokens.n));

    /* Mirostat reads no history, and learns only from tokens of its own. */
    const bool keeps_own_tokens = chosen->plan.stages[0].kind == MIROSTAT_V2;
    const timed_task task = {&opened, sequence_restart, sequence_next,
                             keeps_own_tokens ? NULL : follow_recording};
    time_positions(&task, rows->values, size, size, rows->n_rows, times);
    lsv_chain_free(opened.chain);
}

static void show(bench *run, const trace *recorded, const scenario *chosen) {
    const npy_rows *first = &recorded->replies[0].rows;
    const size_t n_steps = recorded->n_steps;
    double *times = NEW_ARRAY(double, n_steps);
    figure median = {.read = time_read(first->values, (size_t)first->n_vocab * sizeof(float)).time,
                     .peer = NAN};
    figure p99 = median;
    for (size_t set = run->n_kernels; set-- > 0;) {
        double *next = times;
        for (size_t i = 0; i < recorded->n_replies; next += recorded->replies[i++].rows.n_rows)
            time_reply(&recorded->replies[i], chosen, run->kernels[set], next);
        sort_times(times, n_steps);
        median.ours[set] = times[n_steps / 2];
        p99.ours[set] = times[n_steps * 99 / 100];
    }
    free(times);

    char name[64];
    snprintf(name, sizeof name, "%s, median of %zu steps", chosen->name, n_steps);
    report(run, (report_line){.name = name, .times = median, .unit = IN_R});
    snprintf(name, sizeof name, "%s, p99", chosen->name);
    report(run, (report_line){.name = name, .times = p99, .unit = IN_R});
}

void suite_trace(bench *run) {
    trace recorded = trace_load(run);
    for (const scenario *chosen = scenarios; chosen < scenarios + N_SCENARIOS; chosen++)
        if (recorded.n_steps > 0 && begin_case(run, chosen->name))
            show(run, &recorded, chosen);
    trace_free(&recorded);
}
