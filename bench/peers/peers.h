/* Other people's code that the benchmark times beside ours. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "bench.h"

#ifdef HAVE_LLAMA

/* A decode step as llama.cpp's own loop takes it: fill the candidates, apply the chain, accept. */
sampler llama_open_chain(const workload *work);

/* Fills the candidates and applies only the recipe's stages, accepting nothing. */
sampler llama_open_stages(const workload *work);

double time_ggml_softmax(const workload *work);

/* Says which instructions this build of ggml uses. */
const char *name_of_ggml(void);

#endif

#endif
