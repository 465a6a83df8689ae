/* Streams text from a model in libllama, sampled by logitsieve. Run it with `./run generate`.
 * It samples the direct way: lsv_chain_next reads libllama's logits where they lie. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "common/fatal.h"
#include "common/timing.h"
#include "settings.h"
#include "twin.h"

#define DEFAULT_MODEL SOURCE_ROOT "/.deps/model.gguf"

/* One reply, with each token's times in microseconds. */
typedef struct reply {
    lsv_chain *chain;
    twin twin;
    double *our_times, *their_times, *model_times;
    size_t n_tokens;
} reply;

/* ---- Before ---- */

static void print_notes(const lsv_options *options) {
    char note[LSV_NOTE_SIZE];
    for (size_t i = 0; lsv_options_note(options, i, note); i++)
        fprintf(stderr, "note: %s\n", note);

    static const char *const unused[] = {"n", "n_probs", "post_sampling_probs", "backend_sampling"};
    for (size_t i = 0; i < COUNT(unused); i++) {
        int32_t layer;
        must(lsv_options_get_layer(options, unused[i], &layer));
        if (layer != LSV_FROM_DIALECT)
            fprintf(stderr, "note: %s: this program does not use it\n", unused[i]);
    }
}

static token_list make_prompt(const model *m, const arguments *given) {
    const bool is_chat = !given->raw && model_has_chat_template(m);
    if (given->system && !is_chat)
        die("--system needs a chat template, and %s",
            given->raw ? "--raw turns it off" : "this model has none");
    const token_list prompt = is_chat ? model_tokenize_chat(m, given->system, given->prompt)
                                      : model_tokenize(m, given->prompt);
    if (prompt.n == 0)
        die("the prompt is empty");
    return prompt;
}

/* The most tokens that the reply can have. */
static size_t room_after(const model *m, size_t n_prompt, size_t wanted) {
    const size_t context = (size_t)llama_model_n_ctx_train(m->weights);
    if (n_prompt >= context)
        die("the prompt has %zu tokens, and the model's context holds %zu", n_prompt, context);
    return wanted < context - n_prompt ? wanted : context - n_prompt;
}

static reply reply_new(const model *m, const lsv_options *options, token_list prompt, size_t room) {
    lsv_chain *chain;
    must(lsv_chain_new(m->n_vocab, &chain));
    chain_must(chain, lsv_chain_set_vocab(chain, m->vocab));
    chain_must(chain, lsv_chain_configure(chain, options));
    chain_must(chain, lsv_chain_prompt(chain, prompt.ids, prompt.n));
    chain_must(chain, lsv_chain_reserve(chain, prompt.n + room));
    return (reply){.chain = chain,
                   .twin = twin_new(m, chain, options, prompt.n + room),
                   .our_times = NEW_ARRAY(double, room),
                   .their_times = NEW_ARRAY(double, room),
                   .model_times = NEW_ARRAY(double, room)};
}

static void reply_free(reply *r) {
    lsv_chain_free(r->chain);
    twin_free(&r->twin);
    free(r->our_times);
    free(r->their_times);
    free(r->model_times);
}

/* ---- The decode loop ---- */

static lsv_token time_ours(reply *r, const float *logits) {
    lsv_token token;
    const double start = clock_now();
    const lsv_status status = lsv_chain_next(r->chain, logits, &token);
    r->our_times[r->n_tokens] = clock_since(start);
    chain_must(r->chain, status);
    return token;
}

/* llama.cpp samples the same row, and then accepts our token so that the histories stay equal. It
 * goes second, so if either finds the row in a warmer cache, it is llama.cpp. */
static void time_theirs(reply *r, const float *logits, lsv_token token) {
    if (!r->twin.lacks && !twin_allows(&r->twin, token))
        r->twin.lacks = "reading of the grammar";
    if (r->twin.lacks)
        return;
    const double start = clock_now();
    twin_sample(&r->twin, logits);
    twin_accept(&r->twin, token);
    r->their_times[r->n_tokens] = clock_since(start);
}

/* Under vllm, ignore_eos lets an end token be drawn, and asks the engine to go on. */
static bool ends_reply(const model *m, const lsv_options *options, lsv_token token) {
    if (option_lists(options, "stop_token_ids", token))
        return true;
    if (strcmp(lsv_options_dialect(options), "vllm") == 0 && option_number(options, "ignore_eos"))
        return false;
    return lsv_vocab_is_eog(m->vocab, token) || option_lists(options, "eos_token_id", token);
}

static void print_token(const model *m, lsv_token token) {
    size_t length;
    const char *piece = lsv_vocab_piece(m->vocab, token, &length);
    if (fwrite(piece, 1, length, stdout) != length || fflush(stdout) != 0)
        die("cannot write the reply");
}

/* Returns whether the reply came to its end within `room` tokens. */
static bool stream(reply *r, const model *m, const lsv_options *options, token_list prompt,
                   size_t room) {
    lsv_token token;
    for (token_list input = prompt; r->n_tokens < room; input = (token_list){&token, 1}) {
        const double start = clock_now();
        const float *logits = model_decode(m, input.ids, input.n);
        r->model_times[r->n_tokens] = clock_since(start);

        token = time_ours(r, logits);
        time_theirs(r, logits, token);
        r->n_tokens++;
        if (ends_reply(m, options, token))
            return true;
        print_token(m, token);
    }
    return false;
}

/* ---- After ---- */

static int by_value(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void print_times(const char *label, double *times, size_t n) {
    if (n == 0)
        return;
    double total = 0;
    for (size_t i = 0; i < n; i++)
        total += times[i];
    qsort(times, n, sizeof *times, by_value);
    fprintf(stderr, "  %-20s %10.1f %10.1f\n", label, (times[(n - 1) / 2] + times[n / 2]) / 2,
            total / (double)n);
}

static void print_report(const reply *r, bool ended) {
    fprintf(stderr, "\n%zu token%s%s, seed %llu, %s kernels\n", r->n_tokens,
            r->n_tokens == 1 ? "" : "s", ended ? "" : " (cut off by --max-tokens or the context)",
            (unsigned long long)lsv_chain_current_seed(r->chain), lsv_chain_kernels(r->chain));
    fprintf(stderr, "%-22s %10s %10s\n", "microseconds per token", "median", "mean");
    print_times("logitsieve", r->our_times, r->n_tokens);
    if (r->twin.lacks)
        fprintf(stderr, "  llama.cpp's sampler  not timed: no match for this %s\n", r->twin.lacks);
    else
        print_times("llama.cpp's sampler", r->their_times, r->n_tokens);
    /* Its first step is the whole prompt. */
    print_times("the model", r->model_times + 1, r->n_tokens - 1);
}

int main(int argc, char **argv) {
    const arguments given = read_arguments(argc, argv);
    print_notes(given.options);
    model m = model_load(given.model ? given.model : DEFAULT_MODEL);
    const token_list prompt = make_prompt(&m, &given);
    const size_t room = room_after(&m, prompt.n, (size_t)given.max_tokens);
    reply r = reply_new(&m, given.options, prompt, room);

    model_start(&m, prompt.n + room, given.n_threads);
    const bool ended = stream(&r, &m, given.options, prompt, room);
    putchar('\n');
    fflush(stdout);
    print_report(&r, ended);

    reply_free(&r);
    free(prompt.ids);
    model_unload(&m);
    lsv_options_free(given.options);
    return EXIT_SUCCESS;
}
