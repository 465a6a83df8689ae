/* Constraints on what a sequence may say: GBNF grammars, and a budget for reasoning.
 *
 * Compile a grammar once. Then add it to chains, or follow it with matchers that fill masks for a
 * sampler of your own. docs/grammars.md has the syntax; docs/triggers.md has lazy grammars and the
 * reasoning budget. */
#ifndef LOGITSIEVE_GRAMMAR_H
#define LOGITSIEVE_GRAMMAR_H

#include <logitsieve/chain.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Grammars ---- */

/* It never changes, so any number of chains, matchers and threads can share it. */
typedef struct lsv_grammar lsv_grammar;

#define LSV_MAX_TRIGGERS 256
#define LSV_MESSAGE_SIZE 320 /* bytes that hold any error message, with its NUL */
#define LSV_DEFAULT_CACHE_LIMIT ((size_t)16 << 20)

/* What wakes a lazy grammar, and where the text that it must then match begins. */
typedef enum lsv_trigger_type {
    LSV_TRIGGER_TOKEN = 0,       /* this token; from that token */
    LSV_TRIGGER_WORD = 1,        /* this text; from its start */
    LSV_TRIGGER_PATTERN = 2,     /* an ECMAScript pattern, found anywhere; from its first group that
                                    is not empty, or else from its start */
    LSV_TRIGGER_FULL_PATTERN = 3 /* the same, but it must match all the text so far */
} lsv_trigger_type;

typedef struct lsv_trigger {
    size_t size;
    const char *text; /* for a word or a pattern */
    size_t length;
    int32_t type;    /* an lsv_trigger_type */
    lsv_token token; /* for LSV_TRIGGER_TOKEN */
} lsv_trigger;

#define LSV_TRIGGER_INIT                                                                           \
    { sizeof(lsv_trigger), NULL, 0, LSV_TRIGGER_TOKEN, -1 }

typedef struct lsv_grammar_params {
    size_t size;
    const lsv_trigger *triggers; /* at least one if lazy, and none otherwise */
    size_t n_triggers;
    const lsv_token *preserved_tokens; /* a word that is a single token must be listed here, and */
    size_t n_preserved_tokens;         /* then acts as a token trigger */
    size_t cache_limit;                /* bytes that each matcher or chain may use for its cache */
    int32_t lazy;                      /* nonzero: mask nothing until a trigger fires */
    int32_t reserved;                  /* 0 */
} lsv_grammar_params;

#define LSV_GRAMMAR_PARAMS_INIT                                                                    \
    { sizeof(lsv_grammar_params), NULL, 0, NULL, 0, LSV_DEFAULT_CACHE_LIMIT, 0, 0 }

/* Compiles GBNF text for a vocabulary. Null `params` means the defaults. `message`, which may be
 * null, gets a failure in words, with its line and column, cut to `message_size` bytes. */
LSV_API lsv_status lsv_grammar_new(const lsv_vocab *vocab, const char *text, size_t length,
                                   const lsv_grammar_params *params, lsv_grammar **out,
                                   char *message, size_t message_size);
LSV_API lsv_status lsv_grammar_new_with(const lsv_vocab *vocab, const char *text, size_t length,
                                        const lsv_grammar_params *params,
                                        const lsv_allocator *allocator, lsv_grammar **out,
                                        char *message, size_t message_size);

/* Call it at any time: a grammar, with its allocator, stays in use until the last chain or matcher
 * lets go of it. Clones share it too. */
LSV_API void lsv_grammar_free(lsv_grammar *grammar);

/* ---- Matchers: one sequence's way through a grammar, with no chain ---- */

typedef struct lsv_matcher lsv_matcher;

LSV_API lsv_status lsv_matcher_new(const lsv_grammar *grammar, lsv_matcher **out);
LSV_API lsv_status lsv_matcher_new_with(const lsv_grammar *grammar, const lsv_allocator *allocator,
                                        lsv_matcher **out);
LSV_API void lsv_matcher_free(lsv_matcher *matcher);

/* The copy goes on, and rewinds, exactly as the original would. */
LSV_API lsv_status lsv_matcher_clone(const lsv_matcher *matcher, lsv_matcher **out);

/* The last failure in words, or "" if there was none. */
LSV_API const char *lsv_matcher_error(const lsv_matcher *matcher);

/* In bytes. A smaller cache is slower, and gives the same masks. */
LSV_API lsv_status lsv_matcher_set_cache_limit(lsv_matcher *matcher, size_t limit);

/* Writes the tokens that may come next. `n_words` is at least LSV_MASK_WORDS(n_vocab), and bits
 * past the vocabulary become 0. End-of-generation is allowed exactly when the text is complete. */
LSV_API lsv_status lsv_matcher_mask(lsv_matcher *matcher, uint32_t *mask, size_t n_words);

/* LSV_ERROR_FORBIDDEN if the grammar does not allow the token. End-of-generation counts as a token
 * for rewinding, and leaves the state alone. */
LSV_API lsv_status lsv_matcher_accept(lsv_matcher *matcher, lsv_token token);

/* Undoes the last n tokens exactly, and with them a trigger that they fired. */
LSV_API lsv_status lsv_matcher_rewind(lsv_matcher *matcher, size_t n_tokens);

/* Undoes every token. The cache stays. */
LSV_API lsv_status lsv_matcher_reset(lsv_matcher *matcher);

/* Whether generation may end here: the text matches `root`, or no trigger has fired yet. */
LSV_API bool lsv_matcher_is_complete(const lsv_matcher *matcher);

/* Whether the grammar is lazy and no trigger has fired yet. */
LSV_API bool lsv_matcher_is_waiting(const lsv_matcher *matcher);

/* ---- In a chain ----
 *
 * A chain has at most one grammar and one budget. They start at the current position, act before
 * every stage whenever they were added, and are not counted by lsv_chain_n_stages. They are
 * replaced along with the stages, by lsv_chain_begin_stages or lsv_chain_configure. */

/* The chain needs the grammar's vocabulary. Accepting a token that the grammar forbids then fails
 * with LSV_ERROR_FORBIDDEN. */
LSV_API lsv_status lsv_chain_add_grammar(lsv_chain *chain, const lsv_grammar *grammar);

#define LSV_MAX_REASONING_TAG 64 /* tokens in the start or in an end, and the number of ends */

typedef struct lsv_reasoning_params {
    size_t size;
    const lsv_token *start; /* the tokens that open a block */
    size_t n_start;
    const lsv_token *ends; /* the sequences that close one, one after another */
    const size_t *end_lengths;
    size_t n_ends;
    const lsv_token *closing; /* what is forced, such as a message and then an end; */
    size_t n_closing;         /* if empty, the first of the ends */
    int32_t budget;           /* tokens in a block; -1 for no limit, to end only on demand */
    int32_t reserved;         /* 0 */
} lsv_reasoning_params;

#define LSV_REASONING_PARAMS_INIT                                                                  \
    { sizeof(lsv_reasoning_params), NULL, 0, NULL, NULL, 0, NULL, 0, -1, 0 }

/* Forces the closing sequence once a block holds `budget` tokens, whatever the grammar and the
 * stages say. With a vocabulary, it first lets a split character finish. A block that the last
 * tokens of the prompt open counts. A lazy grammar is suspended inside a block. */
LSV_API lsv_status lsv_chain_add_reasoning_budget(lsv_chain *chain,
                                                  const lsv_reasoning_params *params);

/* Spends the open block's budget now, and does nothing outside a block. Rewinding to before this
 * position undoes it. LSV_ERROR_ORDER if the chain has no budget. */
LSV_API lsv_status lsv_chain_end_reasoning(lsv_chain *chain);

/* Whether the next token is inside a block, or part of its forced closing. */
LSV_API bool lsv_chain_is_reasoning(const lsv_chain *chain);

#ifdef __cplusplus
}
#endif

#endif
