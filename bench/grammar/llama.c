/* llama.cpp's grammar sampler, on the same texts. */
#include "subject.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef HAVE_LLAMA
#include <llama.h>

/* It is too slow to time at every position, so about this many are spread over the texts. */
enum {
    N_SAMPLED = 30
};

static void ignore_log(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

struct llama_model *peer_open(const char *path) {
    llama_log_set(ignore_log, NULL);
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = true;
    struct llama_model *model = llama_model_load_from_file(path, params);
    if (!model)
        die("llama.cpp cannot load %s", path);
    return model;
}

/* Filling the candidates is left out: a sampler would do it with no grammar too. */
static double time_mask(struct llama_sampler *sampler, llama_token_data *data, int32_t n_vocab) {
    for (llama_token token = 0; token < n_vocab; token++)
        data[token] = (llama_token_data){token, 0, 0};
    llama_token_data_array candidates = {data, (size_t)n_vocab, -1, false};
    const double start = clock_now();
    llama_sampler_apply(sampler, &candidates);
    return clock_since(start);
}

void peer_time_masks(const struct llama_model *model, const subject *grammar) {
    const struct llama_vocab *vocab = llama_model_get_vocab(model);
    const int32_t n_vocab = llama_vocab_n_tokens(vocab);
    llama_token_data *data = NEW_ARRAY(llama_token_data, (size_t)n_vocab);
    size_t n_tokens = 0;
    for (size_t i = 0; i < N_TEXTS; i++)
        n_tokens += grammar->texts[i].n;
    const size_t stride = 1 + n_tokens / N_SAMPLED;

    for (size_t i = 0, position = 0; i < N_TEXTS; i++) {
        struct llama_sampler *sampler = llama_sampler_init_grammar(vocab, grammar->source, "root");
        if (!sampler) {
            (void)fprintf(stderr, "llama.cpp cannot read %s\n", grammar->name);
            break;
        }
        for (size_t j = 0; j < grammar->texts[i].n; j++) {
            if (position++ % stride == 0)
                emit(grammar->name, "llama.cpp", time_mask(sampler, data, n_vocab));
            llama_sampler_accept(sampler, grammar->texts[i].ids[j]);
        }
        llama_sampler_free(sampler);
    }
    free(data);
}

void peer_close(struct llama_model *model) {
    llama_model_free(model);
}

#else

struct llama_model *peer_open(const char *path) {
    (void)path;
    (void)fputs("Going on without llama.cpp, which this build lacks.\n", stderr);
    return NULL;
}

void peer_time_masks(const struct llama_model *model, const subject *grammar) {
    (void)model, (void)grammar;
}

void peer_close(struct llama_model *model) {
    (void)model;
}

#endif
