/* The input is GBNF text, a NUL, and then a path to walk through it. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    const input source = take_until(&in, '\0');
    char *text = exact_copy(source);
    lsv_grammar *grammar = compile_grammar(text, source.left, NULL);
    free(text);
    if (grammar)
        walk_grammar(grammar, in);
    lsv_grammar_free(grammar);
    return 0;
}
