/* A model in libllama, decoding one sequence. A failure ends the program with a message. */
#ifndef LSV_TOOLS_GENERATE_MODEL_H
#define LSV_TOOLS_GENERATE_MODEL_H

#include <llama.h>
#include <logitsieve/vocab.h>

#include "common/files.h"

typedef struct model {
    struct llama_model *weights;
    const struct llama_vocab *llama_vocab;
    lsv_vocab *vocab;
    int32_t n_vocab;
    struct llama_context *context; /* null until model_start */
} model;

model model_load(const char *path);
void model_unload(model *m);

bool model_has_chat_template(const model *m);

token_list model_tokenize(const model *m, const char *text);

typedef struct chat {
    llama_chat_message *messages;
    size_t n;
} chat;

/* The tokens of a chat that awaits the reply. */
token_list model_tokenize_chat(const model *m, chat c);

/* The text at their end that opens the reply, which may be empty. Release it with free. */
char *model_generation_prompt(const model *m, chat c);

/* Starts a sequence with room for n_tokens in all. */
void model_start(model *m, size_t n_tokens, int32_t n_threads);

/* Appends the tokens, and gives the logits of the next one, valid until the next call. Under
 * backend sampling they are not a row. */
const float *model_decode(const model *m, lsv_token *tokens, size_t n);

/* A recurrent model's state cannot be cut back to an earlier token. */
bool model_can_truncate(const model *m);

/* Drops all but the first n tokens from the KV cache. */
void model_truncate(const model *m, size_t n);

#endif
