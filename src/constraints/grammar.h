/* A chain's grammar: a matcher, and which tokens since the grammar's start it was shown. */
#ifndef LSV_CONSTRAINTS_GRAMMAR_H
#define LSV_CONSTRAINTS_GRAMMAR_H

#include "constraints/constraint.h"
#include "grammar/matcher.h"

/* The token is kept here too, because a context shift may drop it from the history. */
typedef struct lsv_grammar_step {
    lsv_token token;
    uint32_t n_shown; /* how many tokens the matcher has after this one */
    uint32_t trim;    /* bytes left off the first that it was shown here */
} lsv_grammar_step;

typedef struct lsv_chain_grammar {
    lsv_constraint constraint;
    lsv_matcher *matcher;
    uint32_t *mask; /* for a mask that is not simply the matcher's */
    uint64_t start; /* the place of steps[0] */
    lsv_grammar_step *steps;
    size_t length;
    size_t capacity;
    size_t n_prompt;    /* the first steps, which are the generation prompt */
    bool needs_prompt;  /* it has yet to be shown those */
    bool is_for_answer; /* it is eager, and waits while the model thinks */
} lsv_chain_grammar;

/* On failure too, the caller frees any *out. */
lsv_status lsv_chain_grammar_new(const lsv_grammar *grammar, const lsv_context *context,
                                 lsv_constraint **out);

/* Whether the context's grammar describes an answer, or a tool call that has begun. A start tag is
 * only text there, or a budget would write into it. */
bool lsv_grammar_bars_blocks(const lsv_context *context);

/* Whether it did so before the output's token at that place. */
bool lsv_grammar_barred_blocks_at(const lsv_context *context, uint64_t place);

/* As lsv_matcher_forced_tokens. There are none unless the context has a grammar that applies. */
lsv_status lsv_grammar_forced(const lsv_context *context, lsv_token *tokens, size_t capacity,
                              size_t *n);

/* ---- For the files that share its work ---- */

/* Sets `is_for_answer`, by the context's budget. */
void lsv_grammar_choose_scope(lsv_chain_grammar *g, const lsv_context *context);

void lsv_chain_grammar_save(const lsv_constraint *self, const lsv_context *context,
                            lsv_writer *writer);
lsv_status lsv_chain_grammar_load(lsv_reader *reader, uint32_t version, const lsv_context *context,
                                  lsv_constraint **out);

/* How many of the steps are for tokens that the history has dropped. */
static inline size_t lsv_count_dropped(const lsv_chain_grammar *g, const lsv_context *context) {
    const uint64_t dropped = context->history->dropped;
    return dropped > g->start ? (size_t)(dropped - g->start) : 0;
}

/* Appends a token, and shows the matcher the last n, of which the first loses `trim` bytes. */
lsv_status lsv_grammar_append(lsv_chain_grammar *g, lsv_token token, size_t n, size_t trim,
                              lsv_error *error);
void lsv_grammar_truncate(lsv_chain_grammar *g, size_t length);

static inline size_t lsv_shown_before(const lsv_chain_grammar *g, size_t index) {
    return index > 0 ? g->steps[index - 1].n_shown : 0;
}

static inline size_t lsv_shown_at(const lsv_chain_grammar *g, size_t index) {
    return lsv_shown_before(g, index + 1) - lsv_shown_before(g, index);
}

/* How many of the latest steps, up to `most`, showed the matcher nothing. */
size_t lsv_count_unseen(const lsv_chain_grammar *g, size_t most);

#endif
