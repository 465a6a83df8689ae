/* A toy vocabulary for tests about text: token b is the byte b, and a few longer follow. */
#ifndef TESTS_SUPPORT_TEXT_FIXTURE_H
#define TESTS_SUPPORT_TEXT_FIXTURE_H

#include "support/support.h"

enum {
    EOS = 256, /* its piece is "</s>" */
    THINK,     /* <think> */
    END_THINK, /* </think> */
    TOOL,      /* <tool> */
    SILENT,    /* the empty piece */
    SAY_CA,    /* "say ca" */
    LL_PAREN,  /* "ll(" */
    LL_BANG,   /* "ll!" */
    N_VOCAB
};

extern lsv_vocab *toy_vocab;

/* The group setup and teardown for cmocka. */
int make_toy_vocab(void **state);
int free_toy_vocab(void **state);

lsv_trigger on_token(lsv_token token);
lsv_trigger on_word(const char *text);
lsv_trigger on_pattern(const char *text);
lsv_trigger on_full_pattern(const char *text);

#define TRIGGERS(...) (lsv_trigger[]){__VA_ARGS__}, COUNT(((lsv_trigger[]){__VA_ARGS__}))
#define EAGER NULL, 0

/* Lazy if there are triggers. */
lsv_grammar_params params_with(const lsv_trigger *triggers, size_t n);
lsv_grammar *new_grammar(const char *source, const lsv_trigger *triggers, size_t n);

/* THINK opens a block and END_THINK closes it. */
lsv_reasoning_params think_params(int32_t budget);

/* It has the toy vocabulary, and no stages. */
lsv_chain *new_chain(void);
void add_grammar(lsv_chain *chain, const char *source, const lsv_trigger *triggers, size_t n);
void add_budget(lsv_chain *chain, int32_t budget);

/* One token for each byte. */
void accept_text(lsv_chain *chain, const char *text);

/* The tokens that can be drawn from a flat row: "any", or their pieces in order, with | between. */
#define assert_allows(chain, expected) assert_string_equal(allowed_by(chain), expected)
const char *allowed_by(lsv_chain *chain);
const char *describe_mask(const uint32_t *mask);

/* The chain's saved state, to be freed. */
unsigned char *save_chain(lsv_chain *chain, size_t *size);

#endif
