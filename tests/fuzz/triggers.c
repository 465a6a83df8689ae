/* The input is triggers, one on a line after a digit for its type, a NUL, and then a path. */
#include "fuzz.h"

enum {
    MOST_TRIGGERS = 3
};

static lsv_trigger take_trigger(input *lines) {
    input line = take_until(lines, '\n');
    lsv_trigger trigger = LSV_TRIGGER_INIT;
    trigger.type = take_byte(&line) % 4;
    if (trigger.type == LSV_TRIGGER_TOKEN) {
        trigger.token = take_byte(&line) + 64;
    } else {
        trigger.text = exact_copy(line);
        trigger.length = line.left;
    }
    return trigger;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* It takes nearly any start, so that most triggers that fire lead on. */
    static const char source[] = "root ::= [^;]* \";\" [0-9]+";
    input in = {data, size};
    input lines = take_until(&in, '\0');
    lsv_trigger triggers[MOST_TRIGGERS];
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.lazy = 1;
    params.triggers = triggers;
    params.preserved_tokens = &(lsv_token){TOY_TOOL};
    params.n_preserved_tokens = 1;
    while (lines.left > 0 && params.n_triggers < MOST_TRIGGERS)
        triggers[params.n_triggers++] = take_trigger(&lines);

    lsv_grammar *grammar = compile_grammar(source, strlen(source), &params);
    for (size_t i = 0; i < params.n_triggers; i++)
        free((char *)triggers[i].text);
    if (grammar)
        walk_grammar(grammar, in);
    lsv_grammar_free(grammar);
    return 0;
}
