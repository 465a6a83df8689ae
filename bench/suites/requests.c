/* What costly requests take in time and memory, at a large but usual size and at ten times it. Each
 * is served in a process of its own, so that the peak is its own and no cache is warm. */
#define _POSIX_C_SOURCE 200809L
#include <json.h>
#include <logitsieve/json.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "bench.h"

enum {
    FACTOR = 10,
    USUAL_STEPS = 100
};

/* The request is the head, n items and the tail. Each ` in them is a double quote, and each @ in an
 * item is a word of its own. A null item is a kilobyte of digits, and with an empty one n counts
 * the steps. */
typedef struct costly_request {
    const char *name;
    size_t n;
    const char *head, *item, *tail;
} costly_request;

#define DRY "{`dry_multiplier`: 0.8, `dry_penalty_last_n`: -1, "
#define TOOL                                                                                       \
    "{`type`: `function`, `function`: {`name`: `@`, `parameters`: {`required`: [`@`], "            \
    "`properties`: {`@`: {`type`: `string`}, `count`: {`type`: `integer`, `minimum`: 0}}}}}"

/* clang-format off */
static const costly_request requests[] = {
    {"chat messages", 2000, "{`messages`: [", "{`role`: `user`, `content`: `@ @ @ @`},", "{}]}"},
    {"an image, by its kilobytes", 5000, "{`images`: [`", NULL, "`]}"},
    {"different breakers", 12, DRY "`dry_sequence_breakers`: [", "`@`,", "`:`]}"},
    {"copies of one breaker", 3000, DRY "`dry_sequence_breakers`: [", "` `,", "`:`]}"},
    {"dry listed again", 6,
     DRY "`dry_sequence_breakers`: [` `, `assistant`, `example`], `samplers`: [", "`dry`,", "`top_k`]}"},
    {"stop strings", 5000, "{`stop`: [", "`@ @`,", "`</s>`]}"},
    {"banned phrases", 5000, "{`banned_strings`: [", "`@ @`,", "`</s>`]}"},
    {"bad words", 5000, "{`bad_words`: [", "`@`,", "`</s>`]}"},
    {"biases", 5000, "{`logit_bias`: [", "[`@`, -1],", "[1, 1]]}"},
    {"choices", 5000, "{`grammar`: `root ::= (", "\\`@\\` | ", "\\`.\\`)+`}"},
    {"a const, by its words", 10000, "{`json_schema`: {`const`: `", "@ ", "`}}"},
    {"a const past the limit", 200000, "{`json_schema`: {`const`: `", "@ ", "`}}"},
    {"an enum", 5000, "{`json_schema`: {`type`: `array`, `items`: {`enum`: [", "`@`,", "`.`]}}}"},
    {"a schema's keys", 400, "{`json_schema`: {`properties`: {", "`@`: {`maxLength`: 20},", "`z`: {}}}}"},
    {"tools", 100, "{`tool_call_format`: `hermes`, `tools`: [", TOOL ",", "{`name`: `z`}]}"},
    {"structural tags", 100, "{`response_format`: {`type`: `structural_tag`, `triggers`: [`<f=`], `structures`: [",
     "{`begin`: `<f=@>`, `schema`: {`required`: [`@`]}, `end`: `</f>`},",
     "{`begin`: `<f=z>`, `schema`: {}, `end`: `</f>`}]}}"},
    {"trigger patterns", 20, "{`grammar`: `root ::= .*`, `grammar_lazy`: true, `grammar_triggers`: [",
     "{`type`: 2, `value`: `<@[a-z]*>`},", "{`type`: 1, `value`: `<call>`}]}"},
    {"steps of nested white space", 1000,
     "{`grammar`: `root ::= [a-zA-Z]+ \\` \\`* root? \\` \\`*`}", "", ""},
    {"steps of an ambiguous grammar", 100,
     "{`grammar`: `root ::= [a-zA-Z]+ \\` \\`* root? \\`!\\`?`}", "", ""},
};
/* clang-format on */

/* ---- The text ---- */

/* Seven letters, which differ for each number. */
static void put_word(FILE *text, uint64_t number) {
    uint64_t letters = number * 2654435761U % UINT64_C(8031810176);
    for (int i = 0; i < 7; i++, letters /= 26)
        fputc('a' + (int)(letters % 26), text);
}

static void put_part(FILE *text, const char *part, size_t index) {
    for (; *part; part++) {
        if (*part == '@')
            put_word(text, index + 1);
        else
            fputc(*part == '`' ? '"' : *part, text);
    }
}

static char *write_request(const costly_request *request, size_t n, size_t *length) {
    char *bytes = NULL;
    FILE *text = open_memstream(&bytes, length);
    if (!text)
        die("out of memory");
    put_part(text, request->head, 0);
    for (size_t i = 0; i < n; i++) {
        if (request->item)
            put_part(text, request->item, i);
        else
            fprintf(text, "%01000d", 0);
    }
    put_part(text, request->tail, 0);
    fclose(text);
    return bytes;
}

/* ---- Serving it ---- */

typedef struct cost {
    double request_kb, configure_ms, configure_mb, step_us, load_ms, peak_mb;
    size_t n_steps;
    bool met_limit;
} cost;

static double cpu_ms(void) {
    return 1000.0 * (double)clock() / CLOCKS_PER_SEC;
}

static double peak_mb(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static lsv_status configure(lsv_chain *chain, const char *text, size_t length) {
    lsv_options *options;
    must(lsv_options_new("llama.cpp", &options));
    must(lsv_options_set_seed(options, LSV_LAYER_SERVER, SEED));
    lsv_status status = lsv_options_read_json(options, LSV_LAYER_REQUEST, text, length);
    if (status != LSV_OK && status != LSV_ERROR_LIMIT)
        die("%s", lsv_options_error(options));
    if (status == LSV_OK)
        status = lsv_chain_configure(chain, options);
    lsv_options_free(options);
    return status;
}

static double time_loading(lsv_chain *chain) {
    size_t size;
    chain_must(chain, lsv_chain_save(chain, NULL, 0, &size));
    char *saved = NEW_ARRAY(char, size);
    chain_must(chain, lsv_chain_save(chain, saved, size, &size));
    chain_must(chain, lsv_chain_reset(chain));
    const double start = cpu_ms();
    chain_must(chain, lsv_chain_load(chain, saved, size));
    free(saved);
    return cpu_ms() - start;
}

/* It stops early at a limit, or where the grammar leaves no token. */
static lsv_status take_steps(lsv_chain *chain, const float *row, size_t n, cost *c) {
    const double start = cpu_ms();
    lsv_status status = LSV_OK;
    while (c->n_steps < n && (status = lsv_chain_next(chain, row, &(lsv_token){0})) == LSV_OK)
        c->n_steps++;
    c->step_us = 1000 * (cpu_ms() - start) / (double)(c->n_steps + (status != LSV_OK));
    c->load_ms = time_loading(chain);
    return status == LSV_ERROR_EMPTY ? LSV_OK : status;
}

static cost serve(const bench *run, const lsv_vocab *vocab, const costly_request *request,
                  size_t n) {
    const int32_t n_vocab = lsv_vocab_size(vocab);
    float *row = row_of_size(run, n_vocab);
    workload work = workload_of(run, scenario_named("default"));
    work.n_vocab = n_vocab;
    const token_list prompt = history_of(&work);
    lsv_chain *chain;
    must(lsv_chain_new(n_vocab, &chain));
    chain_must(chain, lsv_chain_set_vocab(chain, vocab));
    chain_must(chain, lsv_chain_prompt(chain, prompt.ids, prompt.n));
    size_t length;
    char *text = write_request(request, n, &length);

    const double memory_before = peak_mb();
    const double start = cpu_ms();
    lsv_status status = configure(chain, text, length);
    cost c = {
        (double)length / 1000, cpu_ms() - start, peak_mb() - memory_before, NAN, NAN, 0, 0, 0};
    if (status == LSV_OK)
        status = take_steps(chain, row, request->item && !*request->item ? n : USUAL_STEPS, &c);
    c.met_limit = status == LSV_ERROR_LIMIT;
    chain_must(chain, c.met_limit ? LSV_OK : status);
    c.peak_mb = peak_mb() - memory_before;
    lsv_chain_free(chain);
    free(text);
    free(prompt.ids);
    free(row);
    return c;
}

static cost serve_apart(const bench *run, const lsv_vocab *vocab, const costly_request *request,
                        size_t n) {
    int ends[2];
    fflush(stdout);
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        die("cannot start a process");
    cost c = {0};
    if (child == 0) {
        c = serve(run, vocab, request, n);
        _exit(write(ends[1], &c, sizeof c) != (ssize_t)sizeof c);
    }
    close(ends[1]);
    if (read(ends[0], &c, sizeof c) != (ssize_t)sizeof c)
        die("%s was not served", request->name);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return c;
}

/* ---- Reporting ---- */

/* Below 1 ms or 1 MB a figure is mostly noise, and the processor's caches allow half as much again.
 */
static bool is_in_proportion(double usual, double larger) {
    return larger <= 1.5 * FACTOR * fmax(usual, 1);
}

static bool meets_targets(const cost *usual, const cost *larger) {
    return larger->configure_ms < 1000 && larger->configure_mb < 100 &&
           is_in_proportion(usual->configure_ms, larger->configure_ms) &&
           is_in_proportion(usual->configure_mb, larger->configure_mb);
}

static json_object *json_of_cost(size_t n, const cost *c) {
    static const char *const keys[] = {"size",    "request_kb", "configure_ms", "configure_mb",
                                       "step_us", "load_ms",    "peak_mb",      "steps"};
    const double values[] = {(double)n,  c->request_kb, c->configure_ms, c->configure_mb,
                             c->step_us, c->load_ms,    c->peak_mb,      (double)c->n_steps};
    json_object *object = json_object_new_object();
    for (size_t i = 0; i < COUNT(keys); i++)
        if (!isnan(values[i]))
            json_object_object_add(object, keys[i], json_object_new_double(values[i]));
    json_object_object_add(object, "refused", json_object_new_boolean(c->met_limit));
    return object;
}

static void print_cost(const char *name, size_t n, const cost *c, const char *verdict) {
    printf("%-30s%8zu%10.0f%10.1f%7.1f", name, n, c->request_kb, c->configure_ms, c->configure_mb);
    if (isnan(c->step_us))
        printf("%29s", "refused");
    else
        printf("%10.0f%10.1f%9.1f", c->step_us, c->load_ms, c->peak_mb);
    printf("  %s", verdict);
    if (c->met_limit && !isnan(c->step_us))
        printf(" (a limit after %zu steps)", c->n_steps);
    putchar('\n');
}

static void report_costs(bench *run, const costly_request *request, const cost costs[2]) {
    const bool met = meets_targets(&costs[0], &costs[1]);
    if (!run->as_json) {
        if (json_object_array_length(run->lines) == 0)
            printf("%-30s%8s%10s%10s%7s%10s%10s%9s\n", "", "size", "text kB", "setup ms", "MB",
                   "step us", "load ms", "peak MB");
        print_cost(request->name, request->n, &costs[0], "");
        print_cost("", FACTOR * request->n, &costs[1], met ? "met" : "MISSED");
    }
    json_object *line = json_object_new_object();
    json_object_object_add(line, "name", json_object_new_string(request->name));
    json_object_object_add(line, "usual", json_of_cost(request->n, &costs[0]));
    json_object_object_add(line, "larger", json_of_cost(FACTOR * request->n, &costs[1]));
    json_object_object_add(line, "met", json_object_new_boolean(met));
    json_object_array_add(run->lines, line);
}

void suite_requests(bench *run) {
    lsv_vocab *qwen = qwen_vocab();
    lsv_vocab *vocab = qwen ? qwen : demo_vocab();
#ifdef __GLIBC__
    malloc_trim(0); /* or a request would reuse freed pages, and seem to take less */
#endif
    for (const costly_request *request = requests; request < requests + COUNT(requests);
         request++) {
        if (!begin_case(run, request->name))
            continue;
        const cost costs[2] = {serve_apart(run, vocab, request, request->n),
                               serve_apart(run, vocab, request, FACTOR * request->n)};
        clear_progress();
        report_costs(run, request, costs);
    }
    lsv_vocab_free(vocab);
}
