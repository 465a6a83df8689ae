/* A lazy grammar's triggers: checked, copied and compiled. An eager grammar has none. */
#ifndef LSV_GRAMMAR_TRIGGERS_H
#define LSV_GRAMMAR_TRIGGERS_H

#include "base/bytes.h"
#include "grammar/pattern/pattern.h"
#include "vocab/phrases.h"

enum {
    LSV_MAX_TRIGGER_TEXT = 1 << 15 /* bytes in all of a grammar's words and patterns */
};

typedef struct lsv_triggers {
    lsv_trigger *items; /* a word that is a single token has become a token trigger */
    size_t n;
    char *texts;
    lsv_patterns patterns;
    lsv_phrases *words;                          /* in the order given, or null */
    uint8_t n_patterns_before[LSV_MAX_TRIGGERS]; /* each word, which they outrank */
    uint32_t *usual_suspects; /* a mask of the tokens that may fire one after any text */
} lsv_triggers;

/* Checks the fields of `params` that are about triggers, and lists them in `list`, which has room
 * for LSV_MAX_TRIGGERS. The texts stay the caller's. */
lsv_status lsv_triggers_from_params(const lsv_grammar_params *params, const lsv_vocab *vocab,
                                    lsv_trigger *list, lsv_error *error);

/* The same from saved state, where the texts stay. */
lsv_status lsv_triggers_from_saved(lsv_reader *reader, lsv_trigger *list, size_t *n,
                                   lsv_error *error);

/* `triggers` starts as all zeros, and must be released even after a failure. */
lsv_status lsv_triggers_compile(lsv_triggers *triggers, const lsv_trigger *list, size_t n,
                                const lsv_vocab *vocab, const lsv_allocator *allocator,
                                lsv_error *error);
void lsv_triggers_release(lsv_triggers *triggers, const lsv_allocator *allocator);

bool lsv_triggers_have_token(const lsv_triggers *triggers, lsv_token token);
bool lsv_triggers_equal(const lsv_triggers *a, const lsv_triggers *b);
void lsv_triggers_save(const lsv_triggers *triggers, lsv_writer *writer);

#endif
