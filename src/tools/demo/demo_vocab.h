/* The vocabulary that goes with the demo's rows. */
#ifndef LSV_TOOLS_DEMO_DEMO_VOCAB_H
#define LSV_TOOLS_DEMO_DEMO_VOCAB_H

#include <logitsieve/vocab.h>

lsv_vocab *demo_vocab_load(const char *path, int32_t n_vocab);

/* Prints the tokens as quoted text or, with a null vocabulary, as ids. */
void print_tokens(const lsv_vocab *vocab, const lsv_token *tokens, size_t n);

#endif
