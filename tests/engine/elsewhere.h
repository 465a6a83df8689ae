#ifndef TESTS_ENGINE_ELSEWHERE_H
#define TESTS_ENGINE_ELSEWHERE_H

#include <logitsieve/llama_adapter.h>

/* A sampler that is made in another source file. */
struct llama_sampler *sampler_from_elsewhere(lsv_chain *chain);

#endif
