/* What a server would hold: a vocabulary, a grammar and requests that use every kind of stage. */
#ifndef TESTS_HARDENING_SERVER_H
#define TESTS_HARDENING_SERVER_H

#include <logitsieve/json.h>

#include "support/model.h"

/* Token b is the byte b. The others are runs of two to four characters, and these: */
enum {
    EOS = 256,
    THINK,
    END_THINK,
    N_VOCAB = 600,
    N_MASK_WORDS = LSV_MASK_WORDS(N_VOCAB)
};

lsv_status new_vocab(const lsv_allocator *allocator, lsv_vocab **out);

/* Nested lists of words and numbers. If lazy, it waits for a bracket. */
lsv_status new_grammar(const lsv_vocab *vocab, bool lazy, const lsv_allocator *allocator,
                       lsv_grammar **out);

extern const char server_settings[];
extern const char eager_request[];  /* with a grammar */
extern const char preset_request[]; /* in the forms that front ends use */
extern const char lazy_request[];   /* with a lazy grammar, a reasoning budget and Mirostat */
lsv_status read_settings(lsv_options *options, lsv_layer layer, const char *text);

/* A row that favours brackets, so that grammars wake and nest. */
void fill_row(rng *r, float row[N_VOCAB]);

#endif
