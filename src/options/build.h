/* What the parts of lsv_chain_configure share. */
#ifndef LSV_OPTIONS_BUILD_H
#define LSV_OPTIONS_BUILD_H

#include "base/limits.h"
#include "base/sequences.h"
#include "options/pipeline.h"

#include <logitsieve/matcher.h>

typedef struct lsv_build {
    lsv_chain *chain;
    const lsv_options *options;
    const lsv_allocator *allocator; /* the chain's, as is the error */
    lsv_error *error;
    lsv_limits limits;
    lsv_limits left; /* of those, once the lists and the grammar have had their share */
    lsv_pipeline pipeline;
    lsv_sequences list;        /* for the stage that is being added */
    bool format_has_reasoning; /* one of its own tags holds the reasoning's end tag */
} lsv_build;

/* Passes on a status, and puts the option's name before the message of a failure. */
lsv_status lsv_for_option(lsv_build *build, lsv_option option, lsv_status status);

/* Reports the fault that reading the option put off, if there is one. */
lsv_status lsv_check_option(lsv_build *build, lsv_option option);

#define LSV_NO_VOCAB "it needs a vocabulary, and the chain has none"

/* Leaves a note on the chain. */
lsv_status lsv_note_no_effect(lsv_build *build, lsv_option option, const char *reason);

/* Each appends one sequence to the list, unless it is empty. */
lsv_status lsv_append_tokens(lsv_build *build, const lsv_token *tokens, size_t n, float bias);
lsv_status lsv_append_text(lsv_build *build, const char *text, size_t length, bool special,
                           float bias);

/* The same for each item of an option, with its name in any message. */
lsv_status lsv_append_option(lsv_build *build, lsv_option option);

/* Like lsv_append_text, but text that the vocabulary or its tokenizer cannot spell is left out.
 * *n_tokens is how many tokens were appended. */
lsv_status lsv_append_text_if_possible(lsv_build *build, const char *text, size_t length,
                                       bool special, size_t *n_tokens);

/* Replaces the list with the preserved tokens. */
lsv_status lsv_list_preserved_tokens(lsv_build *build);

/* Sets the build's limits, and refuses lists that pass them. */
lsv_status lsv_apply_limits(lsv_build *build);

/* For text that is about to be tokenized, and that no list holds. */
lsv_status lsv_spend_on_text(lsv_build *build, uint64_t n_bytes);

/* Refuses a grammar that leaves no room for the lists, which are built after it. */
lsv_status lsv_spend_on_grammar(lsv_build *build, const lsv_grammar *grammar);

/* The parts of the chain, in the order in which they are added. */
lsv_status lsv_add_text_rules(lsv_build *build);
lsv_status lsv_add_grammar(lsv_build *build);
lsv_status lsv_add_phrases(lsv_build *build);
lsv_status lsv_add_reasoning(lsv_build *build);
lsv_status lsv_add_biases_and_bans(lsv_build *build);
lsv_status lsv_add_banned_tokens(lsv_build *build);
lsv_status lsv_add_allow_list_and_end_guards(lsv_build *build);

#endif
