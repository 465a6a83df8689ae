/* A grammar as its users see it: the compiled program, its triggers, and the source of both. */
#ifndef LSV_GRAMMAR_GRAMMAR_H
#define LSV_GRAMMAR_GRAMMAR_H

#include "grammar/parser/parser.h"
#include "grammar/triggers.h"

#include <stdatomic.h>

struct lsv_grammar {
    atomic_size_t n_owners; /* the only field that changes */
    lsv_allocator allocator;
    const lsv_vocab *vocab;
    lsv_program *program;
    lsv_triggers triggers;
    size_t cache_limit;
    lsv_limits limits;
    const char *source;
    size_t source_length;
    const char *start_rule; /* with no NUL */
    size_t start_rule_length;
    lsv_token *barred; /* the block that holds those two as well */
    size_t n_barred;
};

/* Adds an owner, who lets go with lsv_grammar_free. */
lsv_grammar *lsv_grammar_retain(const lsv_grammar *grammar);

/* Compiles the same grammar again, into other memory. */
lsv_status lsv_grammar_rebuild(const lsv_grammar *grammar, const lsv_allocator *allocator,
                               lsv_grammar **out, lsv_error *error);

static inline bool lsv_grammar_is_lazy(const lsv_grammar *grammar) {
    return grammar->triggers.n > 0;
}

/* Whether they allow the same tokens, as far as their sources show. */
bool lsv_grammar_same_tokens(const lsv_grammar *a, const lsv_grammar *b);
bool lsv_grammar_same_limits(const lsv_grammar *a, const lsv_grammar *b);

/* The cache limit is an argument, since a matcher's may differ from its grammar's. Version 1 of the
 * format has no other limits, no start rule and no barred tokens. */
void lsv_grammar_save(const lsv_grammar *grammar, size_t cache_limit, uint32_t format_version,
                      lsv_writer *writer);
lsv_status lsv_grammar_load(lsv_reader *reader, uint32_t format_version, const lsv_vocab *vocab,
                            const lsv_allocator *allocator, lsv_grammar **out, lsv_error *error);

#endif
