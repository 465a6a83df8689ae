/* How far a sequence's text has been taken, and how it ended. The text itself is the history's. */
#ifndef LSV_CHAIN_OUTPUT_H
#define LSV_CHAIN_OUTPUT_H

#include "constraints/constraint.h"

typedef struct lsv_output {
    lsv_text_place taken; /* never before the output's start in the history */
    lsv_ending ending;

    /* All that could be taken was, when the text was settled up to this place and so many of its
     * bytes were held. The place is 0 if that is not known. It is not saved. */
    uint64_t drained_at;
    size_t n_held_then;
} lsv_output;

/* For every change to the history but a new token, and to which tokens have text. */
static inline void lsv_output_forget_drain(lsv_output *output) {
    output->drained_at = 0;
}

/* That of a history whose text nobody has taken, and which no stop string or engine has ended. */
lsv_output lsv_output_untouched(const lsv_context *context);

/* Called after a token has joined the history. */
void lsv_output_accept(lsv_output *output, const lsv_context *context, lsv_token token);

/* Called after the history has lost tokens at either end. */
void lsv_output_fit_history(lsv_output *output, const lsv_context *context);

/* The body of its record in saved state, which an untouched output does without. */
bool lsv_output_needs_saving(const lsv_output *output, const lsv_context *context);
void lsv_output_save(const lsv_output *output, lsv_writer *writer);
bool lsv_output_load(lsv_output *output, const lsv_context *context, lsv_reader *reader);

#endif
