/* The input is GBNF text, a NUL, and then a path to walk through it. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    const input source = take_until(&in, '\0');
    char *text = exact_copy(source);
    char message[LSV_MESSAGE_SIZE] = "";
    lsv_grammar *grammar = NULL;
    const lsv_status status =
        lsv_grammar_new(toy_vocab(), text, source.left, NULL, &grammar, message, sizeof message);
    free(text);
    if (status == LSV_OK)
        walk_grammar(grammar, in);
    else
        REQUIRE(!grammar && message[0]);
    lsv_grammar_free(grammar);
    return 0;
}
