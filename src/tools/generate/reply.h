/* One reply from a model: the decode loop, and what each token cost. */
#ifndef LSV_TOOLS_GENERATE_REPLY_H
#define LSV_TOOLS_GENERATE_REPLY_H

#include <logitsieve/llama_backend.h>
#include <stdio.h>

#include "twin.h"

typedef struct reply {
    const model *model;
    token_list prompt;
    lsv_chain *chain;
    twin twin;
    bool samples_on_device, may_backtrack;
    lsv_llama_backend *backend; /* while it streams, if it samples on the device */
    lsv_llama_traffic traffic;
    size_t n_tokens, room, n_taken_back;
    float *first_row;                              /* the logits that follow the prompt */
    double *our_times, *their_times, *model_times; /* microseconds at each position */
} reply;

/* It can have `room` tokens, at least one. The model and the prompt must outlive it. */
reply reply_new(const model *m, const lsv_options *options, token_list prompt, size_t room);
void reply_free(reply *r);

/* Writes the text as it becomes final. Call model_start first. */
void reply_stream(reply *r, FILE *out);

/* Tells standard error how the reply ended, and the times. */
void reply_report(const reply *r);

#endif
