/* A chain's twin: llama.cpp's own samplers with the same settings, run as llama-server
 * runs them. */
#ifndef LSV_TOOLS_GENERATE_TWIN_H
#define LSV_TOOLS_GENERATE_TWIN_H

#include <logitsieve/options.h>

#include "model.h"

typedef struct twin {
    struct llama_sampler *stages;
    struct llama_sampler *grammar; /* or null */
    llama_token_data *candidates;
    int32_t n_vocab;
    const char *lacks; /* null, or what it has no match for; then it cannot be used */
} twin;

/* `chain` was configured from `options`, and has its prompt. It will hold at most n_tokens. */
twin twin_new(const model *m, const lsv_chain *chain, const lsv_options *options, size_t n_tokens);
void twin_free(twin *t);

/* The candidates that are left, and which one is selected. Valid until the next call. */
llama_token_data_array twin_sample(const twin *t, const float *logits);

/* Ask before accepting a token from elsewhere: llama.cpp throws if its grammar forbids one. */
bool twin_allows(const twin *t, lsv_token token);
void twin_accept(const twin *t, lsv_token token);

#endif
