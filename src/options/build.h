/* What the parts of lsv_chain_configure share. */
#ifndef LSV_OPTIONS_BUILD_H
#define LSV_OPTIONS_BUILD_H

#include "options/lineup.h"

/* Sequences in the flat form that the chain's calls take, each with a bias. */
typedef struct lsv_sequences {
    lsv_token *tokens;
    size_t *lengths;
    float *biases;
    size_t n_tokens;
    size_t n;
    size_t token_capacity;
    size_t length_capacity;
    size_t bias_capacity;
} lsv_sequences;

typedef struct lsv_build {
    lsv_chain *chain;
    const lsv_options *options;
    const lsv_allocator *allocator; /* the chain's, as is the error */
    lsv_error *error;
    lsv_lineup lineup;
    lsv_sequences gathered; /* for the stage that is being added */
} lsv_build;

/* Passes on a status, and puts the option's name before the message of a failure. */
lsv_status lsv_blame(lsv_build *build, lsv_option option, lsv_status status);

void lsv_gather_restart(lsv_build *build);
void lsv_gather_release(lsv_build *build);

/* Each appends one sequence, unless it is empty. */
lsv_status lsv_gather_tokens(lsv_build *build, const lsv_token *tokens, size_t n, float bias);
lsv_status lsv_gather_text(lsv_build *build, const char *text, size_t length, bool special,
                           float bias);

/* The same for each item of an option, with its name in any message. */
lsv_status lsv_gather_option(lsv_build *build, lsv_option option, bool special);

/* Takes back the last sequence. */
void lsv_gather_undo(lsv_build *build);

/* Like lsv_gather_text, but text that the vocabulary cannot spell is left out.
 * *n_tokens is how many tokens were appended. */
lsv_status lsv_gather_text_if_possible(lsv_build *build, const char *text, size_t length,
                                       bool special, size_t *n_tokens);

/* The parts of the chain, in the order in which they are added. */
lsv_status lsv_add_grammar_and_budget(lsv_build *build);
lsv_status lsv_add_biases_and_bans(lsv_build *build);
lsv_status lsv_add_allow_list_and_end_guards(lsv_build *build);

#endif
