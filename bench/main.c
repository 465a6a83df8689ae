/* The benchmark. docs/benchmark.md gives its method. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

typedef struct suite {
    const char *name;
    const char *title;
    void (*run)(bench *run);
} suite;

static const suite suites[] = {
    {"scenarios", "one decode step, on fresh rows", suite_scenarios},
    {"engine", "after a forward pass, in a batch, on small rows and after long histories",
     suite_engine},
    {"loop", "other inputs and outputs, speculation and long histories", suite_loop},
    {"state", "copying and rewinding a chain", suite_state},
    {"settings", "parsing a request and configuring a chain", suite_settings},
    {"requests", "costly requests, at their usual size and at ten times it", suite_requests},
    {"text", "the default chain with 16 stop strings and 2,000 banned phrases", suite_text},
    {"cliffs", "hard cases, held to the lesser of llama.cpp and 60 R + 20 us", suite_cliffs},
    {"kernels", "softmax and sorting on their own", suite_kernels},
    {"stages", "each stage function, beside llama.cpp's sampler of that name", suite_stages},
    {"trace", "every step of real decoding", suite_trace},
    {"device", "the percentage of steps that a device's record proves, and its bytes",
     suite_device},
};

/* Slowest first. */
static const char *const kernel_sets[MAX_KERNEL_SETS] = {"scalar", "neon", "avx2", "avx512"};

static void print_usage(FILE *stream) {
    fputs("usage: bench [FLAG...] [ROWS.npy...]\n\n"
          "  --suite A,B      only these suites\n"
          "  --scenario A,B   only the cases whose names contain one of these\n"
          "  --kernels A,B    only these of scalar, neon, avx2 and avx512\n"
          "  --no-peers       leave out llama.cpp and the other peers\n"
          "  --rows           also show each row's figure, above the mean\n"
          "  --json           print JSON instead of tables\n"
          "  --trace FOLDER   where `./run record` put its recording\n\nSuites:\n",
          stream);
    for (size_t i = 0; i < COUNT(suites); i++)
        fprintf(stream, "  %-10s %s\n", suites[i].name, suites[i].title);
}

static void choose_suites(char *list, bool chosen[COUNT(suites)]) {
    for (size_t i = 0; i < COUNT(suites); i++)
        chosen[i] = list == NULL;
    for (char *name = list ? strtok(list, ",") : NULL; name; name = strtok(NULL, ",")) {
        size_t i = 0;
        while (strcmp(suites[i].name, name) != 0)
            if (++i == COUNT(suites))
                die("there is no suite named %s; --help lists them", name);
        chosen[i] = true;
    }
}

static void choose_kernels(bench *run, char *list) {
    lsv_workspace *probe;
    must(lsv_workspace_new(1, &probe));
    for (size_t i = 0; i < COUNT(kernel_sets) && !list; i++)
        if (lsv_workspace_set_kernels(probe, kernel_sets[i]) == LSV_OK)
            run->kernels[run->n_kernels++] = kernel_sets[i];
    for (char *name = list ? strtok(list, ",") : NULL; name; name = strtok(NULL, ",")) {
        if (lsv_workspace_set_kernels(probe, name) != LSV_OK)
            die("%s", lsv_workspace_error(probe));
        if (run->n_kernels == MAX_KERNEL_SETS)
            die("--kernels takes at most %d names", MAX_KERNEL_SETS);
        run->kernels[run->n_kernels++] = name;
    }
    lsv_workspace_free(probe);
    if (run->n_kernels == 0)
        die("--kernels names no kernel set");
}

static void read_flags(int argc, char **argv, bench *run, bool chosen[COUNT(suites)]) {
    static const struct option flags[] = {
        {"suite", required_argument, NULL, 's'},
        {"scenario", required_argument, NULL, 'c'},
        {"kernels", required_argument, NULL, 'k'},
        {"no-peers", no_argument, NULL, 'n'},
        {"rows", no_argument, NULL, 'r'},
        {"json", no_argument, NULL, 'j'},
        {"trace", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    char *suite_list = NULL;
    char *kernel_list = NULL;
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 's')
            suite_list = optarg;
        else if (flag == 'c')
            run->only = optarg;
        else if (flag == 'k')
            kernel_list = optarg;
        else if (flag == 'n')
            run->with_peers = false;
        else if (flag == 'r')
            run->show_rows = true;
        else if (flag == 'j')
            run->as_json = true;
        else if (flag == 't')
            run->trace_folder = optarg;
        else {
            print_usage(flag == 'h' ? stdout : stderr);
            exit(flag == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    }
    choose_suites(suite_list, chosen);
    choose_kernels(run, kernel_list);
}

int main(int argc, char **argv) {
    bench run = {.trace_folder = SOURCE_ROOT "/.deps/trace", .with_peers = true};
    bool chosen[COUNT(suites)];
    read_flags(argc, argv, &run, chosen);
#ifdef HAVE_LLAMA
    run.with_llama = run.with_peers;
#else
    if (run.with_peers)
        fputs("This build has no llama.cpp, so its figures are left out.\n", stderr);
#endif
    data_load(&run, argv + optind, (size_t)(argc - optind));

    report_begin(&run);
    for (size_t i = 0; i < COUNT(suites); i++) {
        if (chosen[i]) {
            report_suite(&run, suites[i].name, suites[i].title);
            suites[i].run(&run);
        }
    }
    report_end(&run);
    data_free(&run);
    return EXIT_SUCCESS;
}
