/* Calls that move a chain's state and read no row. */
#include <stdio.h>

#include "bench.h"

static const scenario with_state = {"", 0,
                                    RECIPE(PENALTIES_OVER(64), DRY_OVER(4096), {TOP_K, .k = 40},
                                           {MIROSTAT_V2, .tau = 5, .eta = 0.1f})};

typedef struct state_case {
    const char *name;
    void (*run)(void *self, void *row);
    void (*after)(void *self);
    size_t n_history;
    size_t n_tokens; /* to rewind or accept */
    double target;
} state_case;

typedef struct subject {
    sequence opened; /* first, for sequence_restart */
    lsv_chain *other;
    size_t n_tokens;
} subject;

static void clone_chain(void *opened, void *row) {
    (void)row;
    subject *self = opened;
    must(lsv_chain_clone(self->opened.chain, &self->other));
}

static void free_clone(void *opened) {
    subject *self = opened;
    lsv_chain_free(self->other);
    self->other = NULL;
}

static void copy_chain(void *opened, void *row) {
    (void)row;
    const subject *self = opened;
    chain_must(self->other, lsv_chain_copy(self->other, self->opened.chain));
}

static void accept_tokens(void *opened) {
    const subject *self = opened;
    const lsv_token *tokens = self->opened.history.ids + self->opened.history.n - self->n_tokens;
    for (size_t i = 0; i < self->n_tokens; i++)
        chain_must(self->opened.chain, lsv_chain_accept(self->opened.chain, tokens[i]));
}

static void rewind_tokens(void *opened, void *row) {
    (void)row;
    const subject *self = opened;
    chain_must(self->opened.chain, lsv_chain_rewind(self->opened.chain, self->n_tokens));
}

static void run_accept(void *opened, void *row) {
    (void)row;
    accept_tokens(opened);
}

static double time_case(const workload *work, const char *kernels) {
    const state_case *chosen = work->detail;
    subject self = {sequence_open(work, kernels), NULL, chosen->n_tokens};
    if (chosen->run == copy_chain)
        self.other = chain_of(work->settings, work->n_vocab, kernels);
    const timed_task task = {&self, sequence_restart, chosen->run, chosen->after};
    const double time = time_task(&task, NULL, 0, work->n_positions);
    lsv_chain_free(self.other);
    sequence_close(&self.opened);
    return time;
}

void suite_state(bench *run) {
    static const state_case cases[] = {
        {"clone", clone_chain, free_clone, 4096, 0, 20},
        {"copy", copy_chain, NULL, 4096, 0, 20},
        {"accept 16", run_accept, NULL, 4096, 16, 0},
        {"accept 16", run_accept, NULL, 1048576, 16, 0},
        {"rewind 1", rewind_tokens, accept_tokens, 4096, 1, 0},
        {"rewind 16", rewind_tokens, accept_tokens, 4096, 16, 0},
        {"rewind 256", rewind_tokens, accept_tokens, 4096, 256, 0},
        {"rewind 256", rewind_tokens, accept_tokens, 1048576, 256, 0},
    };
    for (const state_case *chosen = cases; chosen < cases + COUNT(cases); chosen++) {
        char name[64];
        snprintf(name, sizeof name, "%s, history %zu", chosen->name, chosen->n_history);
        if (!begin_case(run, name))
            continue;
        workload work = workload_of(run, &with_state);
        work.n_history = chosen->n_history;
        work.detail = chosen;
        const figure times = measure(run, &work, time_case, false);
        report(run, (report_line){name, times, IN_MICROSECONDS, chosen->target, NULL});
    }
}
