/* Softmax and sorting, through the public functions. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "peers/peers.h"
#include "peers/sorts.h"

enum {
    WHOLE_ROW = 0
};

typedef struct kernel_case {
    const char *name;
    timer time;
    int32_t n_top;
    void (*peer_sort)(void *job, void *row);
    const char *peer;
    double target_in_r;    /* or 0 */
    double target_speedup; /* over the peer, or 0 */
} kernel_case;

typedef struct kernel_call {
    sort_job job; /* first, for the peers' sorts */
    lsv_workspace *space;
} kernel_call;

static void run_softmax(void *opened, void *row) {
    const kernel_call *self = opened;
    if (lsv_softmax(self->space, row, self->job.n_vocab) != LSV_OK)
        die("%s", lsv_workspace_error(self->space));
}

static void run_top_n(void *opened, void *row) {
    const kernel_call *self = opened;
    const sort_job *job = &self->job;
    int32_t n_found;
    if (lsv_top_n(self->space, row, job->n_vocab, job->n_top, job->tokens, job->logits, &n_found))
        die("%s", lsv_workspace_error(self->space));
}

static double time_call(const workload *work, const char *kernels, void (*call)(void *, void *)) {
    const int32_t n = work->n_vocab;
    const int32_t n_top = ((const kernel_case *)work->detail)->n_top;
    kernel_call self = {.job = {n, n_top == WHOLE_ROW ? n : n_top, NEW_ARRAY(lsv_token, n),
                                NEW_ARRAY(float, n), NEW_ARRAY(int64_t, n)}};
    must(lsv_workspace_new(n, &self.space));
    if (kernels)
        must(lsv_workspace_set_kernels(self.space, kernels));
    const timed_task task = {.self = &self, .run = call};
    const double time = time_task(&task, work->row, row_size(work), work->n_positions);
    lsv_workspace_free(self.space);
    free(self.job.scratch);
    free(self.job.logits);
    free(self.job.tokens);
    return time;
}

static double time_softmax(const workload *work, const char *kernels) {
#ifdef HAVE_LLAMA
    if (!kernels)
        return time_ggml_softmax(work);
#endif
    return time_call(work, kernels, run_softmax);
}

static double time_sort(const workload *work, const char *kernels) {
    const kernel_case *chosen = work->detail;
    return time_call(work, kernels, kernels ? run_top_n : chosen->peer_sort);
}

static void show(bench *run, const kernel_case *chosen, int32_t n_vocab) {
    char name[64];
    snprintf(name, sizeof name, "%s of %d", chosen->name, n_vocab);
    if (!begin_case(run, name))
        return;
    float *row = row_of_size(run, n_vocab);
    const workload work = {
        .row = row, .n_vocab = n_vocab, .n_positions = FEW_POSITIONS, .detail = chosen};
    const figure times = measure(run, &work, chosen->time, run->with_peers && chosen->peer);
    const double target = chosen->target_speedup > 0 ? times.peer / chosen->target_speedup
                                                     : times.read * chosen->target_in_r;
    report(run, (report_line){name, times, IN_MICROSECONDS, target, chosen->peer});
    free(row);
}

void suite_kernels(bench *run) {
    static const int32_t sizes[] = {32000, 128000, 262000};
    const char *ggml = NULL;
#ifdef HAVE_LLAMA
    ggml = name_of_ggml();
#endif
    const kernel_case cases[] = {
        {"softmax", time_softmax, WHOLE_ROW, NULL, ggml, 0, 1},
        {"sorted top 40", time_sort, 40, sort_with_std, "std::partial_sort", 1.5, 0},
        {"sorted top 1000", time_sort, 1000, sort_with_std, "std::partial_sort", 0, 3},
        {"full sort", time_sort, WHOLE_ROW, sort_with_std, "std::sort", 0, 5},
#ifdef HAVE_HIGHWAY
        {"full sort", time_sort, WHOLE_ROW, sort_with_vqsort, "vqsort", 0, 0},
#endif
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t j = 0; j < COUNT(sizes); j++)
            show(run, &cases[i], sizes[j]);
#ifndef HAVE_HIGHWAY
    fputs("kernels: this build has no Highway, so vqsort is left out.\n", stderr);
#endif
}
