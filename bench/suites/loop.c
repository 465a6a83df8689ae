/* What a real decode loop adds to the plain step. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "halves.h"

enum {
    N_ALTERNATIVES = 10,
    N_DRAFT = 4
};

/* ---- Steps through lsv_chain_next_ex ---- */

typedef struct step_form {
    lsv_logit_type rounding; /* the row is first rounded to this */
    lsv_logit_type type;     /* and then passed as this */
    bool raw, final;
} step_form;

typedef struct extended_step {
    sequence opened; /* first, for sequence_restart */
    step_form form;
} extended_step;

static void run_extended(void *self, void *row) {
    const extended_step *call = self;
    lsv_input input = LSV_INPUT_INIT;
    input.logits = row;
    input.type = call->form.type;
    lsv_token token, top_tokens[N_ALTERNATIVES];
    float top_logprobs[N_ALTERNATIVES];
    lsv_logprobs wanted = LSV_LOGPROBS_INIT;
    wanted.top_tokens = top_tokens;
    wanted.top_logprobs = top_logprobs;
    wanted.n_top = N_ALTERNATIVES;

    lsv_chain *chain = call->opened.chain;
    chain_must(chain, lsv_chain_next_ex(chain, &input, &token, call->form.raw ? &wanted : NULL,
                                        call->form.final ? &wanted : NULL));
}

static double time_extended(const workload *work, const char *kernels) {
    extended_step call = {sequence_open(work, kernels), *(const step_form *)work->detail};
    float *wide = NEW_ARRAY(float, work->n_vocab);
    uint16_t *narrow = NEW_ARRAY(uint16_t, work->n_vocab);
    memcpy(wide, work->row, row_size(work));
    for (int32_t token = 0; token < work->n_vocab && call.form.rounding != LSV_F32; token++)
        narrow[token] = round_to_half(wide[token], call.form.rounding, &wide[token]);

    const timed_task task = {.self = &call, .restart = sequence_restart, .run = run_extended};
    const double time = call.form.type == LSV_F32
                            ? time_task(&task, wide, row_size(work), work->n_positions)
                            : time_task(&task, narrow, row_size(work) / 2, work->n_positions);
    free(narrow);
    free(wide);
    sequence_close(&call.opened);
    return time;
}

static figure measure_form(bench *run, const char *chosen, step_form form) {
    workload work = workload_of(run, scenario_named(chosen));
    work.detail = &form;
    return measure_rows(run, work, time_extended, false);
}

/* The target is the time of the same values in fp32. */
static void compare_half(bench *run, const char *chosen, lsv_logit_type type) {
    char name[64];
    snprintf(name, sizeof name, "%s, %s", chosen, type == LSV_F16 ? "fp16" : "bf16");
    if (!begin_case(run, name))
        return;
    const figure wide = measure_form(run, chosen, (step_form){.rounding = type});
    const figure narrow = measure_form(run, chosen, (step_form){.rounding = type, .type = type});
    report(run, (report_line){name, narrow, IN_R, wide.ours[run->n_kernels - 1], NULL});
}

static void compare_logprobs(bench *run, const char *chosen, bool raw) {
    char name[64];
    snprintf(name, sizeof name, "%s, extra for %s logprobs", chosen, raw ? "raw" : "final");
    if (!begin_case(run, name))
        return;
    const figure without = measure_form(run, chosen, (step_form){.type = LSV_F32});
    figure extra = measure_form(run, chosen, (step_form){.raw = raw, .final = !raw});
    for (size_t set = 0; set < run->n_kernels; set++)
        extra.ours[set] -= without.ours[set];
    report(run, (report_line){name, extra, IN_R, (raw ? 12 : 0.5) * extra.read, NULL});
}

/* ---- Speculation ---- */

typedef struct speculation {
    sequence opened; /* first, for sequence_restart */
    lsv_token *plain_run;
} speculation;

static void run_verify(void *self, void *rows) {
    const speculation *state = self;
    lsv_chain *chain = state->opened.chain;
    const lsv_token *draft = state->plain_run + lsv_chain_position(chain) - state->opened.history.n;
    lsv_token out[N_DRAFT + 1];
    size_t n_out;
    chain_must(chain, lsv_chain_verify(chain, rows, (size_t)lsv_chain_n_vocab(chain), draft,
                                       N_DRAFT, out, &n_out));
    if (n_out != N_DRAFT + 1)
        die("verify refused the tokens of the plain run");
}

/* The time for each row, with a draft that is always right, so that every row is read. */
static double time_verify(const workload *work, const char *kernels) {
    const size_t n_rows = N_DRAFT + 1;
    const size_t n_steps = work->n_positions * n_rows;
    speculation state = {sequence_open(work, kernels), NEW_ARRAY(lsv_token, n_steps)};
    lsv_chain *chain = state.opened.chain;
    sequence_restart(&state);
    for (size_t i = 0; i < n_steps; i++)
        chain_must(chain, lsv_chain_next(chain, work->row, &state.plain_run[i]));

    char *rows = NEW_ARRAY(char, n_rows *row_size(work));
    for (size_t i = 0; i < n_rows; i++)
        memcpy(rows + i * row_size(work), work->row, row_size(work));
    const timed_task task = {.self = &state, .restart = sequence_restart, .run = run_verify};
    const double time = time_task(&task, rows, n_rows * row_size(work), work->n_positions);
    free(rows);
    free(state.plain_run);
    sequence_close(&state.opened);
    return time / (double)n_rows;
}

static void show_verify(bench *run, const char *chosen) {
    char name[64];
    snprintf(name, sizeof name, "%s, verify %d, per row", chosen, N_DRAFT);
    if (!begin_case(run, name))
        return;
    workload work = workload_of(run, scenario_named(chosen));
    work.n_positions = FEW_POSITIONS;
    const figure times = measure_rows(run, work, time_verify, false);
    report(run, (report_line){.name = name, .times = times, .unit = IN_R});
}

/* ---- Long histories ---- */

/* The windows stay the same, so the target does too. */
static void show_history(bench *run, const char *chosen, size_t n_history) {
    char name[64];
    snprintf(name, sizeof name, "%s, history %zu", chosen, n_history);
    if (!begin_case(run, name))
        return;
    workload work = workload_of(run, scenario_named(chosen));
    work.n_history = n_history;
    const figure times = measure_rows(run, work, time_next, false);
    report(run, (report_line){name, times, IN_R, work.settings->target * times.read, NULL});
}

void suite_loop(bench *run) {
    static const char *const head_and_whole_row[] = {"default", "plain"};
    static const char *const with_history[] = {"penalised", "creative"};
    static const size_t history_lengths[] = {4096, 131072, 1048576};
    for (size_t i = 0; i < COUNT(head_and_whole_row); i++) {
        compare_half(run, head_and_whole_row[i], LSV_F16);
        compare_half(run, head_and_whole_row[i], LSV_BF16);
        compare_logprobs(run, head_and_whole_row[i], false);
        compare_logprobs(run, head_and_whole_row[i], true);
    }
    for (size_t i = 0; i < COUNT(with_history); i++) {
        show_verify(run, with_history[i]);
        for (size_t j = 0; j < COUNT(history_lengths); j++)
            show_history(run, with_history[i], history_lengths[j]);
    }
}
