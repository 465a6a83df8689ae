/* What the fuzz targets share: a reader of the input, a toy vocabulary and checks. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "support/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
#define REQUIRE_OK(call) REQUIRE((call) == LSV_OK)
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* ---- Input: past its end, every byte is 0 ---- */

typedef struct input {
    const uint8_t *data;
    size_t left;
} input;

uint8_t take_byte(input *in);
void take_bytes(input *in, void *out, size_t n);

/* Cuts off what comes before the next `separator`, or else all that is left. */
input take_until(input *in, uint8_t separator);

/* A block of exactly that size, so that reading past it is caught. To be freed. */
char *exact_copy(input in);

/* ---- The toy vocabulary: token b is the byte b, and a few longer pieces follow ---- */

enum {
    TOY_EOS = 256,
    TOY_THINK,
    TOY_END_THINK,
    TOY_TOOL,
    TOY_SIZE = 288,
    TOY_WORDS = TOY_SIZE / 32
};

const lsv_vocab *toy_vocab(void);
lsv_chain *toy_chain(void);

/* ---- Checks ---- */

/* Null if it is refused, which must come with a message. */
lsv_grammar *compile_grammar(const char *text, size_t length, const lsv_grammar_params *params);

/* Follows the grammar along `path`, and checks that masks, accepting and rewinding agree. */
void walk_grammar(const lsv_grammar *grammar, input path);

/* Checks that a chain of the toy size samples, rewinds and reloads as any chain must. */
void exercise_chain(lsv_chain *chain);

#endif
