/* The main table, in the three modes. */
#include <stdio.h>

#include "bench.h"

typedef struct engine_case {
    const char *scenario;
    mode mode;
    bool small_rows;
    double target;
} engine_case;

static void show(bench *run, const char *name, engine_case chosen) {
    const row_list rows = chosen.small_rows ? run->small_rows : run->rows;
    if (rows.n == 0 || !begin_case(run, name))
        return;
    workload work = workload_of(run, scenario_named(chosen.scenario));
    work.mode = chosen.mode;
    const figure times = measure_on(run, rows, work, time_in_mode, has_peer(run, work.settings));
    report(run, (report_line){name, times, IN_R, chosen.target * times.read, NULL});
}

void suite_scenarios(bench *run) {
    for (const scenario *each = scenarios; each < scenarios + N_SCENARIOS; each++)
        show(run, each->name, (engine_case){each->name, FRESH, false, each->target});
}

/* A stage over the whole of a long history, before the defaults. Its target is a multiple of their
 * time. */
static void show_long_history(bench *run, const scenario *chosen) {
    if (!begin_case(run, chosen->name))
        return;
    workload work = workload_of(run, scenario_named("default"));
    work.mode = FRESH;
    const figure without = measure_rows(run, work, time_in_mode, false);
    work.settings = chosen;
    work.n_history = 128000;
    const figure times = measure_rows(run, work, time_in_mode, false);
    const double reads = without.ours[run->n_kernels - 1] / without.read;
    report(run,
           (report_line){chosen->name, times, IN_R, chosen->target * reads * times.read, NULL});
}

void suite_engine(bench *run) {
    static const char *const mode_names[] = {[FRESH] = "fresh", [COLD] = "cold", [BATCH] = "batch"};
    static const engine_case cases[] = {
        {"default", COLD, false, 3.3},   {"default", COLD, true, 12},
        {"default", BATCH, false, 1.25}, {"default", FRESH, true, 2.4},
        {"history", FRESH, true, 4.5},
    };
    for (const engine_case *each = cases; each < cases + COUNT(cases); each++) {
        char name[64];
        snprintf(name, sizeof name, "%s, %s%s", each->scenario, mode_names[each->mode],
                 each->small_rows ? ", small rows" : "");
        show(run, name, *each);
    }
    static const scenario long_windows[] = {
        {"penalties after 128000 tokens", 2, RECIPE(PENALTIES_OVER(-1), DEFAULTS)},
        {"DRY after 128000 tokens", 0, RECIPE(DRY_OVER(-1), DEFAULTS)},
        {"3-grams after 128000 tokens", 0, RECIPE({NO_REPEAT_NGRAM, .ngram_size = 3}, DEFAULTS)},
    };
    for (size_t i = 0; i < COUNT(long_windows); i++)
        show_long_history(run, &long_windows[i]);
}
