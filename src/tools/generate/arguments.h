/* The command line. Any sampling option is a flag, so getopt's fixed table cannot read it. */
#ifndef LSV_TOOLS_GENERATE_ARGUMENTS_H
#define LSV_TOOLS_GENERATE_ARGUMENTS_H

#include "request.h"

typedef struct arguments {
    const char *prompt, *system, *model; /* each may be null */
    request request;                     /* it has messages if there is no prompt */
    lsv_options *options;
    int32_t max_tokens, n_threads;
    bool raw;
} arguments;

/* Ends the program after --help or a mistake. Free the options and the request. */
arguments read_arguments(int argc, char **argv);

#endif
