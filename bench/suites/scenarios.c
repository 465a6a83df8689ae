/* The main table. */
#include "bench.h"

void suite_scenarios(bench *run) {
    for (const recipe *scenario = scenarios; scenario < scenarios + N_SCENARIOS; scenario++) {
        if (!begin_case(run, scenario->name))
            continue;
        const workload work = workload_of(run, scenario);
        const figure times = measure_rows(run, work, time_next, run->with_llama);
        report(run,
               (report_line){scenario->name, times, IN_R, scenario->target * times.read, NULL});
    }
}
