/* GBNF grammars, and matchers that follow one and fill masks for a sampler of your own.
 * Compile a grammar once, and share it. docs/grammars.md has the syntax. */
#ifndef LOGITSIEVE_MATCHER_H
#define LOGITSIEVE_MATCHER_H

#include <logitsieve/vocab.h>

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
    int32_t lazy;                      /* nonzero: text is free until a trigger fires */
    int32_t reserved;                  /* 0 */
    const char *start_rule;            /* the rule that the text must match; null is "root" */
    int32_t bar_control_tokens; /* nonzero: the vocabulary's control tokens, unless preserved, match
                                   only token terminals, and never as text */
    int32_t reserved2;          /* 0 */
    size_t memory_limit;        /* 0, or as the options of these names: see docs/limits.md */
    size_t work_limit;
} lsv_grammar_params;

#define LSV_GRAMMAR_PARAMS_INIT                                                                    \
    {                                                                                              \
        sizeof(lsv_grammar_params), NULL, 0, NULL, 0, LSV_DEFAULT_CACHE_LIMIT, 0, 0, NULL, 0, 0,   \
            0, 0                                                                                   \
    }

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
 * past the vocabulary become 0. End-of-generation is allowed exactly when the text is complete.
 * A waiting matcher bars only tokens that would fire a trigger with text that is then refused. */
LSV_API lsv_status lsv_matcher_mask(lsv_matcher *matcher, uint32_t *mask, size_t n_words);

/* LSV_ERROR_FORBIDDEN if the grammar does not allow the token. End-of-generation counts as a token
 * for rewinding, and leaves the state alone. */
LSV_API lsv_status lsv_matcher_accept(lsv_matcher *matcher, lsv_token token);

/* Writes the first tokens, up to `capacity`, of the text that the grammar forces next. An engine
 * can accept them without sampling. The tokenizer spells them, and a tail that a longer token could
 * cover is held back, so that the model sees the splits that it knows. It accepts nothing. */
LSV_API lsv_status lsv_matcher_forced_tokens(lsv_matcher *matcher, lsv_token *tokens,
                                             size_t capacity, size_t *n);

/* Undoes the last n tokens exactly, and with them a trigger that they fired. */
LSV_API lsv_status lsv_matcher_rewind(lsv_matcher *matcher, size_t n_tokens);

/* Undoes every token, and gives back the memory of a large parse. */
LSV_API lsv_status lsv_matcher_reset(lsv_matcher *matcher);

/* Whether generation may end here: the text matches the start rule, or no trigger has fired yet. */
LSV_API bool lsv_matcher_is_complete(const lsv_matcher *matcher);

/* Whether the grammar is lazy and no trigger has fired yet. */
LSV_API bool lsv_matcher_is_waiting(const lsv_matcher *matcher);

#ifdef __cplusplus
}
#endif

#endif
