/* A matcher joins the search for triggers, which runs until one fires, to the parser, which runs
 * after. These calls are for a chain's grammar constraint: they check no arguments, and report to
 * `error`. */
#ifndef LSV_GRAMMAR_MATCHER_H
#define LSV_GRAMMAR_MATCHER_H

#include "grammar/misfires.h"

struct lsv_matcher {
    lsv_allocator allocator;
    lsv_grammar *grammar;
    size_t cache_limit;
    lsv_parser *parser;

    bool is_waiting;
    lsv_waiting waited;     /* its last token fired the trigger, unless the matcher is waiting */
    lsv_misfires *misfires; /* null if the grammar is eager */
    size_t n_replayed;      /* the parser's steps that came from those tokens */

    lsv_error error;
};

/* `allocator` is one that lsv_allocator_adopt made. */
lsv_status lsv_matcher_create(const lsv_grammar *grammar, size_t cache_limit,
                              const lsv_allocator *allocator, lsv_matcher **out);

/* The tokens accepted and not rewound. */
size_t lsv_matcher_length(const lsv_matcher *matcher);

/* The tokens that lsv_matcher_push would take, valid until the matcher's next call. While it waits
 * they include end-of-generation, and *mask is null if they are all. */
lsv_status lsv_matcher_allowed(lsv_matcher *matcher, const uint32_t **mask, lsv_error *error);

lsv_status lsv_matcher_push(lsv_matcher *matcher, lsv_token token, lsv_error *error);

/* One step like that, for text that is already written, without the token's first `trim` bytes.
 * They may be all of it. Token triggers and token terminals still match its id. */
lsv_status lsv_matcher_push_trimmed(lsv_matcher *matcher, lsv_token token, size_t trim,
                                    lsv_error *error);

/* For tokens that are pushed only to see whether they can be: see lsv_parser_set_trying. */
static inline void lsv_matcher_set_trying(lsv_matcher *matcher, bool is_trying) {
    lsv_parser_set_trying(matcher->parser, is_trying);
}

/* lsv_matcher_forced_tokens. It may call the tokenizer, and allocate parse states. */
lsv_status lsv_matcher_find_forced(lsv_matcher *matcher, lsv_token *tokens, size_t capacity,
                                   size_t *n, lsv_error *error);

/* Keeps the first `length` tokens, which are at most all. */
void lsv_matcher_truncate(lsv_matcher *matcher, size_t length);

/* Keeps no token, and gives back what a large parse took, as far as it has the memory to. */
void lsv_matcher_restart(lsv_matcher *matcher);

lsv_status lsv_matcher_reserve(lsv_matcher *matcher, size_t length, lsv_error *error);

/* Their grammars are equal. `to` keeps its memory and cache, and a failure changes nothing. */
lsv_status lsv_matcher_copy(lsv_matcher *to, const lsv_matcher *from, lsv_error *error);

/* Whether the GBNF names this text: within a literal or a run of adjacent ones, or as a token
 * terminal, even a negated one. A comment does not, nor does a class that could match it. */
bool lsv_grammar_names_text(const lsv_grammar *grammar, const char *text, size_t length);

#endif
