/* It samples the direct way: lsv_chain_next reads libllama's logits where they lie. Under
 * backend sampling, null logits stand for the row that is on the device. */
#include "reply.h"

#include <logitsieve/text.h>
#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"
#include "common/timing.h"
#include "settings.h"

reply reply_new(const model *m, const lsv_options *options, token_list prompt, size_t room) {
    lsv_chain *chain;
    must(lsv_chain_new(m->n_vocab, &chain));
    chain_must(chain, lsv_chain_set_vocab(chain, m->vocab));
    chain_must(chain, lsv_chain_configure(chain, options));
    chain_must(chain, lsv_chain_prompt(chain, prompt.ids, prompt.n));
    chain_must(chain, lsv_chain_reserve(chain, prompt.n + room));
    size_t n_phrases;
    must(lsv_options_count_items(options, "banned_strings", &n_phrases));
    return (reply){.model = m,
                   .prompt = prompt,
                   .chain = chain,
                   .twin = twin_new(m, chain, options, prompt.n + room),
                   .samples_on_device = option_number(options, "backend_sampling") != 0,
                   .may_backtrack = n_phrases > 0 && option_number(options, "backtrack") != 0,
                   .room = room,
                   .first_row = NEW_ARRAY(float, m->n_vocab),
                   .our_times = NEW_ARRAY(double, room),
                   .their_times = NEW_ARRAY(double, room),
                   .model_times = NEW_ARRAY(double, room)};
}

void reply_free(reply *r) {
    lsv_chain_free(r->chain);
    twin_free(&r->twin);
    free(r->first_row);
    free(r->our_times);
    free(r->their_times);
    free(r->model_times);
}

/* ---- The decode loop ---- */

static void start_backend(reply *r) {
    const lsv_status status =
        lsv_llama_backend_new(r->chain, r->model->context, 0, NULL, NULL, &r->backend);
    if (status != LSV_OK)
        die("libllama cannot sample on this model's device: %s", lsv_status_text(status));
}

static const float *decode(const reply *r, lsv_token *tokens, size_t n) {
    const float *logits = model_decode(r->model, tokens, n);
    return r->backend ? NULL : logits;
}

/* The row is kept in case a backtrack returns here. Decoding the prompt's last token again, apart
 * from its batch, would round differently. */
static const float *decode_prompt(reply *r) {
    const float *logits = decode(r, r->prompt.ids, r->prompt.n);
    if (r->may_backtrack)
        memcpy(r->first_row, logits ? logits : lsv_llama_backend_row(r->backend),
               (size_t)r->model->n_vocab * sizeof *logits);
    return logits;
}

static const float *decode_last_token(reply *r) {
    size_t n;
    const lsv_token *history = lsv_chain_history(r->chain, &n, NULL);
    lsv_token last = history[n - 1];
    const double start = clock_now();
    const float *logits = decode(r, &last, 1);
    r->model_times[r->n_tokens] += clock_since(start);
    return logits;
}

/* A KV cache holds no logits, so the last token that stays is dropped too, and decoded again. */
static const float *decode_after_backtrack(reply *r) {
    if (r->n_tokens == 0) {
        model_truncate(r->model, r->prompt.n);
        return r->first_row;
    }
    model_truncate(r->model, r->prompt.n + r->n_tokens - 1);
    return decode_last_token(r);
}

static lsv_status next_from_device(reply *r, lsv_token *token) {
    const lsv_status status = lsv_llama_backend_sample(r->backend, token);
    return status == LSV_OK ? lsv_chain_accept(r->chain, *token) : status;
}

static lsv_token time_ours(reply *r, const float *logits) {
    lsv_token token = LLAMA_TOKEN_NULL;
    const double start = clock_now();
    const lsv_status status =
        logits ? lsv_chain_next(r->chain, logits, &token) : next_from_device(r, &token);
    r->our_times[r->n_tokens] += clock_since(start);
    chain_must(r->chain, status);
    return token;
}

/* llama.cpp samples the same row, and then accepts our token so that the histories stay equal. It
 * goes second, so if either finds the row in a warmer cache, it is llama.cpp. It lacks
 * banned phrases, so it never has a token to take back. */
static void time_theirs(reply *r, const float *logits, lsv_token token) {
    if (r->backend)
        r->twin.lacks = "backend sampling";
    if (!r->twin.lacks && !twin_allows(&r->twin, token))
        r->twin.lacks = "reading of the grammar";
    if (r->twin.lacks)
        return;
    const double start = clock_now();
    twin_sample(&r->twin, logits);
    twin_accept(&r->twin, token);
    r->their_times[r->n_tokens] = clock_since(start);
}

/* Samples a token, and returns how many were then taken back. */
static size_t sample(reply *r, const float *logits) {
    time_theirs(r, logits, time_ours(r, logits));
    size_t n_back;
    chain_must(r->chain, lsv_chain_backtrack(r->chain, &n_back));
    r->n_tokens = r->n_tokens + 1 - n_back;
    r->n_taken_back += n_back;
    return n_back;
}

static void send_text(lsv_chain *chain, FILE *out) {
    char text[256];
    size_t length;
    do {
        chain_must(chain, lsv_chain_take_text(chain, text, sizeof text, &length));
        if (fwrite(text, 1, length, out) != length || fflush(out) != 0)
            die("cannot write the reply");
    } while (length > 0);
}

static void stream(reply *r, FILE *out) {
    const float *logits = decode_prompt(r);
    for (;;) {
        const size_t n_back = sample(r, logits);
        if (r->n_tokens == r->room)
            chain_must(r->chain, lsv_chain_end_output(r->chain));
        send_text(r->chain, out);
        if (lsv_chain_finish(r->chain) != LSV_FINISH_NONE)
            return;
        /* If only the new token went, the model never saw it, and the same row serves again. */
        if (n_back != 1)
            logits = n_back == 0 ? decode_last_token(r) : decode_after_backtrack(r);
    }
}

void reply_stream(reply *r, FILE *out) {
    if (r->samples_on_device)
        start_backend(r);
    stream(r, out);
    r->traffic = lsv_llama_backend_traffic(r->backend);
    lsv_llama_backend_free(r->backend);
    r->backend = NULL;
}

/* ---- The report ---- */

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

static const char *describe_finish(lsv_finish finish) {
    if (finish == LSV_FINISH_ENGINE)
        return " (cut off by --max-tokens or the context)";
    return finish == LSV_FINISH_STOP_STRING ? " (ended by a stop string)" : "";
}

static void print_traffic(lsv_llama_traffic traffic, int32_t n_vocab) {
    const double n = (double)traffic.n_steps;
    fprintf(stderr, "backend sampling proved %.0f of %.0f steps\n", (double)traffic.n_proved, n);
    fprintf(stderr, "bytes per step: %.0f sent, %.0f fetched; a row has %zu\n",
            (double)traffic.bytes_up / n, (double)traffic.bytes_down / n,
            (size_t)n_vocab * sizeof(float));
}

void reply_report(const reply *r) {
    fprintf(stderr, "\n%zu token%s%s, seed %llu, %s kernels\n", r->n_tokens,
            r->n_tokens == 1 ? "" : "s", describe_finish(lsv_chain_finish(r->chain)),
            (unsigned long long)lsv_chain_current_seed(r->chain), lsv_chain_kernels(r->chain));
    if (r->n_taken_back > 0)
        fprintf(stderr, "%zu more taken back for banned phrases\n", r->n_taken_back);
    if (r->samples_on_device)
        print_traffic(r->traffic, r->model->n_vocab);
    fprintf(stderr, "%-22s %10s %10s\n", "microseconds per token", "median", "mean");
    print_times("logitsieve", r->our_times, r->n_tokens);
    if (r->twin.lacks)
        fprintf(stderr, "  llama.cpp's sampler  not timed: no match for this %s\n", r->twin.lacks);
    else
        print_times("llama.cpp's sampler", r->their_times, r->n_tokens);
    /* Its first step is the whole prompt. */
    print_times("the model", r->model_times + 1, r->n_tokens - 1);
}
