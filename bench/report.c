/* Results go to standard output, as a table or as JSON. Progress goes to standard error. */
#define _POSIX_C_SOURCE 200809L
#include <json.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

enum {
    NAME_WIDTH = 38,
    CELL_WIDTH = 10,
    MOST_BYTES_DOWN = 4096
};

/* ---- Progress ---- */

/* On a terminal, progress stays on one line that results write over. */
void clear_progress(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static bool is_wanted(const char *only, const char *name) {
    for (; *only; only += *only == ',') {
        char part[64];
        const size_t length = strcspn(only, ",");
        snprintf(part, sizeof part, "%.*s", (int)length, only);
        if (length > 0 && strstr(name, part))
            return true;
        only += length;
    }
    return false;
}

bool begin_case(const bench *run, const char *name) {
    if (run->only && !is_wanted(run->only, name))
        return false;
    clear_progress();
    fprintf(stderr, "%s: %s...%s", run->suite, name, isatty(STDERR_FILENO) ? "" : "\n");
    return true;
}

/* ---- A line of times ---- */

static bool has_target(const report_line *line) {
    return line->target > 0;
}

static bool meets_target(const bench *run, const report_line *line) {
    return line->times.ours[run->n_kernels - 1] <= line->target;
}

static const char *peer_of(const report_line *line) {
    return line->peer ? line->peer : "llama.cpp";
}

static void print_cell(const report_line *line, double time) {
    const double value = line->unit == IN_R ? time / line->times.read : time;
    if (isnan(value))
        printf("%*s", CELL_WIDTH, "-");
    else
        printf("%*.*f", CELL_WIDTH, value < 10 ? 2 : value < 100 ? 1 : 0, value);
}

static void print_heading(const bench *run) {
    printf("%-*s%*s  unit", NAME_WIDTH, "", CELL_WIDTH, "R in us");
    for (size_t set = 0; set < run->n_kernels; set++)
        printf("%*s", CELL_WIDTH, run->kernels[set]);
    printf("%*s%9s%*s\n", CELL_WIDTH, "target", "", CELL_WIDTH, "peer");
}

static void print_line(const bench *run, const report_line *line) {
    printf("%-*s%*.2f%6s", NAME_WIDTH, line->name, CELL_WIDTH, line->times.read,
           line->unit == IN_R ? "R" : "us");
    for (size_t set = 0; set < run->n_kernels; set++)
        print_cell(line, line->times.ours[set]);
    print_cell(line, has_target(line) ? line->target : NAN);
    printf("  %-7s", !has_target(line) ? "" : meets_target(run, line) ? "met" : "MISSED");
    print_cell(line, line->times.peer);
    if (!isnan(line->times.peer))
        printf("  %s", peer_of(line));
    putchar('\n');
}

static void put_text(json_object *object, const char *key, const char *text) {
    json_object_object_add(object, key, json_object_new_string(text));
}

/* What was not measured is left out. */
static void put_number(json_object *object, const char *key, double value) {
    if (isnan(value))
        return;
    char digits[32];
    snprintf(digits, sizeof digits, "%.5g", value);
    json_object_object_add(object, key, json_object_new_double_s(value, digits));
}

static json_object *json_of_times(const bench *run, const report_line *line, double unit) {
    json_object *times = json_object_new_object();
    for (size_t set = 0; set < run->n_kernels; set++)
        put_number(times, run->kernels[set], line->times.ours[set] / unit);
    put_number(times, peer_of(line), line->times.peer / unit);
    if (has_target(line))
        put_number(times, "target", line->target / unit);
    return times;
}

static json_object *json_of_line(const bench *run, const report_line *line) {
    json_object *object = json_object_new_object();
    put_text(object, "name", line->name);
    put_number(object, "read_us", line->times.read);
    json_object_object_add(object, "us", json_of_times(run, line, 1));
    json_object_object_add(object, "r", json_of_times(run, line, line->times.read));
    if (has_target(line))
        json_object_object_add(object, "met", json_object_new_boolean(meets_target(run, line)));
    return object;
}

void report(bench *run, report_line line) {
    if (!run->as_json) {
        clear_progress();
        if (json_object_array_length(run->lines) == 0)
            print_heading(run);
        print_line(run, &line);
        fflush(stdout);
    }
    json_object_array_add(run->lines, json_of_line(run, &line));
}

/* ---- A line of proofs ---- */

static const char *const source_names[N_SOURCES] = {"trace", "rows"};
static const char *const type_names[N_TYPES] = {"fp32", "bf16"};

/* NaN for a source with no steps. */
static double percent_proved(const proof_line *line, int source, int type) {
    const size_t n_steps = line->n_steps[source];
    return n_steps ? 100.0 * (double)line->n_proved[source][type] / (double)n_steps : NAN;
}

static double mean_bytes_up(const proof_line *line) {
    return (double)line->bytes_up / (double)(line->n_steps[0] + line->n_steps[1]);
}

static bool proves_enough(const proof_line *line) {
    for (int type = 0; type < N_TYPES; type++)
        for (int source = 0; source < N_SOURCES; source++)
            if (percent_proved(line, source, type) < line->target ||
                line->most_down[type] > MOST_BYTES_DOWN)
                return false;
    return line->n_wrong == 0;
}

static void print_proofs_heading(void) {
    printf("%-*s%22s%22s%30s%16s\n", NAME_WIDTH, "", "trace", "rows", "mean", "most down");
    printf("%-*s", NAME_WIDTH, "");
    for (int source = 0; source < N_SOURCES; source++)
        printf("%6s%8s%8s", "steps", type_names[0], type_names[1]);
    printf("%8s%8s%7s%7s%8s%8s\n", "target", "", "wrong", "up", type_names[0], type_names[1]);
}

static void print_proofs(const proof_line *line) {
    printf("%-*s", NAME_WIDTH, line->name);
    for (int source = 0; source < N_SOURCES; source++) {
        printf("%6zu", line->n_steps[source]);
        for (int type = 0; type < N_TYPES; type++)
            if (line->n_steps[source] > 0)
                printf("%8.2f", percent_proved(line, source, type));
            else
                printf("%8s", "-");
    }
    printf("%8.1f  %-6s%7zu%7.0f%8zu%8zu\n", line->target, proves_enough(line) ? "met" : "MISSED",
           line->n_wrong, mean_bytes_up(line), line->most_down[0], line->most_down[1]);
}

static json_object *json_of_proofs(const proof_line *line) {
    json_object *object = json_object_new_object();
    put_text(object, "name", line->name);
    for (int source = 0; source < N_SOURCES; source++) {
        json_object *proved = json_object_new_object();
        put_number(proved, "steps", (double)line->n_steps[source]);
        for (int type = 0; type < N_TYPES; type++)
            put_number(proved, type_names[type], percent_proved(line, source, type));
        json_object_object_add(object, source_names[source], proved);
    }
    json_object *down = json_object_new_object();
    for (int type = 0; type < N_TYPES; type++)
        put_number(down, type_names[type], (double)line->most_down[type]);
    json_object_object_add(object, "most_bytes_down", down);
    put_number(object, "mean_bytes_up", mean_bytes_up(line));
    put_number(object, "wrong", (double)line->n_wrong);
    put_number(object, "target", line->target);
    json_object_object_add(object, "met", json_object_new_boolean(proves_enough(line)));
    return object;
}

void report_proofs(bench *run, const proof_line *line) {
    if (!run->as_json) {
        clear_progress();
        if (json_object_array_length(run->lines) == 0)
            print_proofs_heading();
        print_proofs(line);
        fflush(stdout);
    }
    json_object_array_add(run->lines, json_of_proofs(line));
}

/* ---- The whole run ---- */

static void find_cpu_name(char *name, size_t size) {
    char *text;
    size_t length;
    file_error error;
    snprintf(name, size, "an unnamed CPU");
    if (!file_read("/proc/cpuinfo", &text, &length, &error))
        return;
    const char *key = strstr(text, "model name");
    const char *value = key ? strstr(key, ": ") : NULL;
    if (value)
        snprintf(name, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
    free(text);
}

void report_begin(bench *run) {
    const named_row *row = &run->rows.items[run->rows.n / 2];
    const size_t size = (size_t)row->n_vocab * sizeof(float);
    const read_time read = time_read(row->values, size);
    const double gigabytes_per_second = (double)size / read.time / 1000;
    const char *judged = run->kernels[run->n_kernels - 1];
    char cpu[96];
    find_cpu_name(cpu, sizeof cpu);

    run->report = json_object_new_object();
    put_text(run->report, "version", lsv_version());
    put_text(run->report, "cpu", cpu);
    put_text(run->report, "judged", judged);
    put_number(run->report, "rows", (double)run->rows.n);
    put_text(run->report, "read_method", read.method);
    put_number(run->report, "read_gb_per_s", gigabytes_per_second);
    json_object_object_add(run->report, "suites", json_object_new_object());
    if (run->as_json)
        return;
    printf("logitsieve %s on %s, with %zu rows. Targets are judged on %s.\n", lsv_version(), cpu,
           run->rows.n, judged);
    printf("R is one read of a row: %.2f us for %d tokens, or %.0f GB/s (%s).\n", read.time,
           row->n_vocab, gigabytes_per_second, read.method);
}

void report_suite(bench *run, const char *name, const char *title) {
    run->suite = name;
    run->lines = json_object_new_array();
    json_object_object_add(json_object_object_get(run->report, "suites"), name, run->lines);
    clear_progress();
    if (!run->as_json)
        printf("\n%s: %s\n", name, title);
    fflush(stdout);
}

static size_t count_lines(const bench *run, const char *verdict) {
    size_t count = 0;
    json_object_iter suite;
    json_object_object_foreachC(json_object_object_get(run->report, "suites"), suite) {
        for (size_t i = 0; i < json_object_array_length(suite.val); i++) {
            json_object *line = json_object_array_get_idx(suite.val, i);
            const char *met = json_object_get_string(json_object_object_get(line, "met"));
            count += !verdict || (met && strcmp(met, verdict) == 0);
        }
    }
    return count;
}

void report_end(bench *run) {
    clear_progress();
    if (run->only && count_lines(run, NULL) == 0)
        die("no case in these suites matches --scenario %s", run->only);
    if (run->as_json)
        puts(json_object_to_json_string_ext(run->report, JSON_C_TO_STRING_PRETTY));
    else
        printf("\nTargets: %zu met, %zu missed.\n", count_lines(run, "true"),
               count_lines(run, "false"));
    json_object_put(run->report);
}
