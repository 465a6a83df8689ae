/* The input is a byte of options, a schema, a NUL, and then a path to walk through its grammar. */
#include "dead_ends.h"

#include <logitsieve/schema.h>

static void check_note(void *user, const char *text) {
    (void)user;
    REQUIRE(strstr(text, " at #") && strlen(text) < LSV_MESSAGE_SIZE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    const uint8_t options = take_byte(&in);
    lsv_schema_params params = LSV_SCHEMA_PARAMS_INIT;
    params.note = check_note;
    params.any_key_order = options & 1;
    params.closed_objects = options & 2;
    params.lenient = options & 4;
    params.whitespace = options >> 3 & 1;

    const input source = take_until(&in, '\0');
    char *text = exact_copy(source);
    char message[LSV_MESSAGE_SIZE] = "";
    lsv_grammar *grammar;
    const lsv_status status = lsv_schema_compile(toy_vocab(), text, source.left, &params, &grammar,
                                                 message, sizeof message);
    REQUIRE(status == LSV_OK ? grammar != NULL : !grammar && message[0]);

    /* What the compiler writes, the core takes, unless it is too large. */
    size_t length;
    if (status != LSV_OK && status != LSV_ERROR_LIMIT)
        REQUIRE(lsv_schema_write_grammar(text, source.left, &params, NULL, 0, &length, NULL, 0) ==
                status);
    free(text);
    if (grammar)
        require_no_dead_end(grammar, in);
    lsv_grammar_free(grammar);
    return 0;
}
