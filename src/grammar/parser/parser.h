/* The GBNF engine: an immutable program, and a parser that follows one sequence through it.
 * Any `error` may be null. A call that fails changes nothing that can be observed. */
#ifndef LSV_GRAMMAR_PARSER_PARSER_H
#define LSV_GRAMMAR_PARSER_PARSER_H

#include "base/error.h"
#include "base/limits.h"

#include <logitsieve/vocab.h>

/* A compiled grammar. Parsers on any threads can share it, and it must outlive them. */
typedef struct lsv_program lsv_program;

/* All that decides a program's masks, but for the vocabulary. */
typedef struct lsv_program_source {
    const char *text;
    size_t length;
    const char *start_rule;
    size_t start_rule_length;
    const lsv_token *barred; /* ascending: tokens that match only token terminals */
    size_t n_barred;
    lsv_limits limits;
} lsv_program_source;

/* Here and below, `allocator` is one that lsv_allocator_adopt made, and is copied.
 * A fault in the source is reported as "line L, column C: cause". */
lsv_status lsv_program_compile(const lsv_program_source *source, const lsv_vocab *vocab,
                               const lsv_allocator *allocator, lsv_program **out, lsv_error *error);

/* Accepts null. */
void lsv_program_free(lsv_program *program);

/* What it counts for against the limit on memory. */
size_t lsv_program_bytes(const lsv_program *program);

/* A stack of parse states, one for each accepted token, and a cache that changes no result. */
typedef struct lsv_parser lsv_parser;

/* The cache starts small, and grows in `accept` to at most `cache_bytes`. Any budget is valid,
 * even 0: a parser always keeps the little room that it needs to try one token. Its parse
 * states take at most `state_bytes`. */
lsv_status lsv_parser_new(const lsv_program *program, size_t cache_bytes, size_t state_bytes,
                          const lsv_allocator *allocator, lsv_parser **out, lsv_error *error);

/* Accepts null. */
void lsv_parser_free(lsv_parser *parser);

/* Changes the budget, and empties a cache that is over it. */
lsv_status lsv_parser_set_cache(lsv_parser *parser, size_t cache_bytes, lsv_error *error);

/* The tokens that may come next, valid until the parser's next call. End-of-generation tokens are
 * among them when the parse is complete. It allocates only if a single token would multiply the
 * parse state beyond the room that `accept` left for it. */
lsv_status lsv_parser_mask(lsv_parser *parser, const uint32_t **mask, lsv_error *error);

/* The tokens that start with 1 to `most` bytes of white space, and whose rest is empty or may come
 * next, valid until the parser's next call. Unless *is_exact, some may repeat a distinct text. */
lsv_status lsv_parser_mask_past_spaces(lsv_parser *parser, size_t most, const uint32_t **mask,
                                       bool *is_exact, lsv_error *error);

/* Pushes one step. `token` is in the vocabulary; one outside the mask is LSV_ERROR_FORBIDDEN.
 * An end-of-generation token is a step too, and repeats the state. */
lsv_status lsv_parser_accept(lsv_parser *parser, lsv_token token, lsv_error *error);

/* The same for text that is already written, without the token's first `trim` bytes, which may be
 * all of them. A token terminal still matches its id, and a barred token may match as text. */
lsv_status lsv_parser_accept_trimmed(lsv_parser *parser, lsv_token token, size_t trim,
                                     lsv_error *error);

/* While this is on, tokens are only being tried, and will be popped before the next mask. Accepting
 * then makes no room for a mask, and writes no message for a refusal. Up to 64 such steps allocate
 * nothing but large parse states. */
void lsv_parser_set_trying(lsv_parser *parser, bool is_trying);

enum {
    LSV_MOST_FORCED_TEXT = 512
};

typedef struct lsv_forced_text {
    char text[LSV_MOST_FORCED_TEXT]; /* what every parse must read next, as far as it fits */
    size_t length;
    size_t n_settled; /* no allowed token that starts in these bytes goes past the text's end */
    lsv_token token;  /* with no text: the only one that a token terminal allows, or -1 */
} lsv_forced_text;

lsv_status lsv_parser_forced_text(lsv_parser *parser, lsv_forced_text *forced, lsv_error *error);

/* The number of steps accepted and not popped. */
size_t lsv_parser_steps(const lsv_parser *parser);

/* Undoes the last n steps, or all if there are fewer. */
void lsv_parser_pop(lsv_parser *parser, size_t n);

/* Undoes every step, and keeps the cache. */
void lsv_parser_reset(lsv_parser *parser);

/* After a reset, frees what a large parse took. It keeps whatever it has no memory to replace. */
void lsv_parser_shrink(lsv_parser *parser);

/* The units of work that the last mask or token took. */
size_t lsv_parser_work(const lsv_parser *parser);

/* Whether the text so far is a whole sentence of the grammar. */
bool lsv_parser_is_complete(const lsv_parser *parser);

/* Makes room for `n_steps` steps in all, and gives the cache all that an ordinary grammar needs,
 * so that `accept` then allocates only for new parse states. */
lsv_status lsv_parser_reserve(lsv_parser *parser, size_t n_steps, lsv_error *error);

/* Gives `to` the steps of `from`, keeping its own memory, cache and budget. Both run the same
 * program, or programs compiled from the same source and vocabulary. To clone, copy into a new
 * parser. */
lsv_status lsv_parser_copy(lsv_parser *to, const lsv_parser *from, lsv_error *error);

#endif
