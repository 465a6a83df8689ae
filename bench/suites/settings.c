/* What a server does for each request: clone its options, read the JSON, configure a chain. */
#include <logitsieve/json.h>
#include <string.h>

#include "bench.h"

#define TARGET 50

static const char chat_request[] =
    "{\"model\": \"local\", \"stream\": true, \"max_tokens\": 512, \"messages\": ["
    "{\"role\": \"system\", \"content\": \"You are a helpful assistant.\"}, "
    "{\"role\": \"user\", \"content\": \"Why do the seasons change through the year?\"}], "
    "\"temperature\": 0.7, \"top_p\": 0.9, \"top_k\": 20, \"presence_penalty\": 0.5, \"seed\": 7}";

/* A front end sends every slider, whether or not it was moved, and usually no seed. */
static const char front_end_request[] =
    "{\"prompt\": \"Why do the seasons change through the year?\", \"stream\": true, "
    "\"cache_prompt\": true, \"n_predict\": 512, \"seed\": -1, \"temperature\": 0.8, "
    "\"dynatemp_range\": 0, \"dynatemp_exponent\": 1, \"top_k\": 40, \"top_p\": 0.95, "
    "\"min_p\": 0.05, \"typical_p\": 1, \"xtc_probability\": 0, \"xtc_threshold\": 0.1, "
    "\"repeat_last_n\": 64, \"repeat_penalty\": 1.1, \"presence_penalty\": 0, "
    "\"frequency_penalty\": 0, \"dry_multiplier\": 0, \"dry_base\": 1.75, "
    "\"dry_allowed_length\": 2, \"mirostat\": 0, \"mirostat_tau\": 5, \"mirostat_eta\": 0.1, "
    "\"logit_bias\": [[15, -1.5], [200, false]], \"samplers\": [\"penalties\", \"dry\", "
    "\"top_k\", \"typ_p\", \"top_p\", \"min_p\", \"xtc\", \"temperature\"]}";

typedef struct server {
    sequence opened; /* first, for sequence_restart */
    lsv_options *defaults;
    lsv_options *neutral;
    const char *request;
} server;

static void serve(void *opened, void *row) {
    (void)row;
    const server *self = opened;
    lsv_options *options;
    must(lsv_options_clone(self->defaults, &options));
    if (lsv_options_read_json(options, LSV_LAYER_REQUEST, self->request, strlen(self->request)))
        die("%s", lsv_options_error(options));
    chain_must(self->opened.chain, lsv_chain_configure(self->opened.chain, options));
    lsv_options_free(options);
}

/* So that the next request finds no stage of its own to keep. */
static void drop_stages(void *opened) {
    const server *self = opened;
    chain_must(self->opened.chain, lsv_chain_configure(self->opened.chain, self->neutral));
}

static double time_request(const workload *work, const char *kernels) {
    server self = {.opened = sequence_open(work, kernels), .request = work->detail};
    must(lsv_options_new("llama.cpp", &self.defaults));
    must(lsv_options_new("neutral", &self.neutral));
    const timed_task task = {&self, sequence_restart, serve, drop_stages};
    const double time = time_task(&task, NULL, 0, work->n_positions);
    lsv_options_free(self.neutral);
    lsv_options_free(self.defaults);
    sequence_close(&self.opened);
    return time;
}

void suite_settings(bench *run) {
    static const char *const cases[][2] = {
        {"a chat request", chat_request},
        {"a front end's request", front_end_request},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (!begin_case(run, cases[i][0]))
            continue;
        workload work = workload_of(run, scenario_named("plain"));
        work.detail = cases[i][1];
        const figure times = measure(run, &work, time_request, false);
        report(run, (report_line){cases[i][0], times, IN_MICROSECONDS, TARGET, NULL});
    }
}
