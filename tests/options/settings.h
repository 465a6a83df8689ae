/* Options and chains from JSON, for tests. In the JSON given here, ' stands for ". */
#ifndef TESTS_OPTIONS_SETTINGS_H
#define TESTS_OPTIONS_SETTINGS_H

#include "options/notes.h"

#include <logitsieve/json.h>

lsv_status try_json(lsv_options *options, lsv_layer layer, const char *json);
void read_json(lsv_options *options, lsv_layer layer, const char *json);

/* With the JSON as the request. */
lsv_options *options_from(const char *dialect, const char *json);

/* What lsv_options_write_json gives, to be freed. */
char *written(lsv_options *options);

/* Token 0 ends generation, and the tokenizer takes the longest piece at each place. */
enum {
    TOY_SIZE = 24,
    TOY_THINK = 1,
    TOY_END_THINK = 2,
    TOY_NEWLINE = 3,
    TOY_SPACE = 4,
    TOY_SPACE_A = 5,
    TOY_A = 6 /* and on through the alphabet */
};
lsv_vocab *new_toy_vocab(void);

/* Tokens 0 to 255 are the bytes. The two tags after them are control tokens, and the last ends. */
enum {
    BYTES_CALL = 256, /* <call> */
    BYTES_TURN,       /* <turn> */
    BYTES_END,
    BYTES_SIZE
};
lsv_vocab *new_byte_vocab(void);

/* Accepts each byte of a text as a token of that vocabulary, and stops at a failure. */
lsv_status say(lsv_chain *chain, const char *text);

/* Whether the text can be the whole output. ' stands for ". The chain stays as it was. */
bool allows(const lsv_chain *chain, const char *text);

/* Every note on a chain, one to a line. The text is valid until the next call. */
const char *chain_notes(const lsv_chain *chain);

/* The names of its stages, between spaces. The text is valid until the next call. */
const char *stages_of(const lsv_chain *chain);

/* A null vocabulary leaves the chain without one. */
lsv_chain *chain_with(const lsv_options *options, int32_t n_vocab, const lsv_vocab *vocab);

#endif
