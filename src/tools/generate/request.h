/* An OpenAI chat request. The library reads how to sample; this reads what is left to an engine. */
#ifndef LSV_TOOLS_GENERATE_REQUEST_H
#define LSV_TOOLS_GENERATE_REQUEST_H

#include <logitsieve/options.h>

#include "model.h"

typedef struct request {
    chat chat;          /* with any tools and their calls as text, in Hermes' manner */
    int32_t max_tokens; /* 0 if it gives none */
} request;

/* Sets the options' request layer too. A failure ends the program with a message. */
request read_request(const char *path, lsv_options *options);
void request_free(request *r);

#endif
