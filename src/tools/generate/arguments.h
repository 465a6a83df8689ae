/* The command line. Any sampling option is a flag, so getopt's fixed table cannot read it. */
#ifndef LSV_TOOLS_GENERATE_ARGUMENTS_H
#define LSV_TOOLS_GENERATE_ARGUMENTS_H

#include <logitsieve/options.h>

typedef struct arguments {
    const char *prompt, *system, *model; /* the last two may be null */
    lsv_options *options;
    int32_t max_tokens, n_threads;
    bool raw;
} arguments;

/* Ends the program after --help or a mistake. Free the options. */
arguments read_arguments(int argc, char **argv);

#endif
