/* Every step of recorded replies, each in the history that the model had. */
#define _POSIX_C_SOURCE 200809L
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum {
    PATH_SIZE = 4096
};

typedef struct reply {
    npy_rows rows;
    token_list tokens; /* the prompt, then one for each row */
} reply;

typedef struct trace {
    reply *replies;
    size_t n_replies;
    size_t n_steps;
} trace;

static reply load_reply(const char *rows_path) {
    char tokens_path[PATH_SIZE];
    snprintf(tokens_path, sizeof tokens_path, "%.*s.tokens",
             (int)(strlen(rows_path) - strlen(".npy")), rows_path);
    reply loaded;
    file_error error;
    if (!npy_read(rows_path, &loaded.rows, &error))
        die("%s: %s", rows_path, error.text);
    if (!tokens_read(tokens_path, 0, &loaded.tokens, &error))
        die("%s: %s", tokens_path, error.text);
    if (loaded.tokens.n < loaded.rows.n_rows)
        die("%s: it has fewer tokens than there are rows", tokens_path);
    return loaded;
}

static bool load_trace(const char *folder, trace *out) {
    char pattern[PATH_SIZE];
    snprintf(pattern, sizeof pattern, "%s/*.npy", folder);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return false;
    *out = (trace){NEW_ARRAY(reply, found.gl_pathc), found.gl_pathc, 0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        out->replies[i] = load_reply(found.gl_pathv[i]);
        out->n_steps += out->replies[i].rows.n_rows;
        if (out->replies[i].rows.n_vocab != out->replies[0].rows.n_vocab)
            die("%s: its rows differ in length from the first file's", found.gl_pathv[i]);
    }
    globfree(&found);
    return true;
}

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
    trace recorded;
    if (!load_trace(run->trace_folder, &recorded)) {
        fprintf(stderr, "trace: skipped, as %s has no recording; ./run record makes one.\n",
                run->trace_folder);
        return;
    }
    for (const scenario *chosen = scenarios; chosen < scenarios + N_SCENARIOS; chosen++)
        if (begin_case(run, chosen->name))
            show(run, &recorded, chosen);
    for (size_t i = 0; i < recorded.n_replies; i++) {
        free(recorded.replies[i].rows.values);
        free(recorded.replies[i].tokens.ids);
    }
    free(recorded.replies);
}
