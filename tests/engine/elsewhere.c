#include "elsewhere.h"

struct llama_sampler *sampler_from_elsewhere(lsv_chain *chain) {
    struct llama_sampler *sampler = NULL;
    lsv_llama_sampler_new(chain, &sampler);
    return sampler;
}
