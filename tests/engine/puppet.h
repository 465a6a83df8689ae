/* A tiny model in libllama, whose logits are whatever a test gives it. */
#ifndef TESTS_ENGINE_PUPPET_H
#define TESTS_ENGINE_PUPPET_H

#include <llama.h>

typedef struct puppet {
    struct llama_model *weights;
    struct llama_context *context;
    const float *rows; /* for the outputs that are still to come */
} puppet;

/* The struct must not move afterwards. */
void puppet_init(puppet *p, int32_t n_vocab, struct llama_context_params params);
void puppet_free(puppet *p);

/* Decodes a token for each of n sequences. Their logits are the n rows. */
void puppet_decode(puppet *p, llama_seq_id first, int32_t n, const float *rows);

#endif
