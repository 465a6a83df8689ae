/* The input is triggers, one on a line after a digit for its type, a NUL, and then a path. */
#include "fuzz.h"

#include "base/mask.h"

enum {
    MOST_TRIGGERS = 3,
    MOST_STEPS = 12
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

/* False if it is past a limit, which is an answer too. */
static bool accepts_just_its_mask(lsv_matcher *matcher) {
    uint32_t mask[TOY_WORDS];
    lsv_status status = lsv_matcher_mask(matcher, mask, TOY_WORDS);
    REQUIRE(status == LSV_ERROR_LIMIT || (status == LSV_OK && lsv_mask_has(mask, TOY_EOS)));
    for (lsv_token token = 0; token < TOY_SIZE && status != LSV_ERROR_LIMIT; token++) {
        status = lsv_matcher_accept(matcher, token);
        REQUIRE(status == LSV_ERROR_LIMIT ||
                status == (lsv_mask_has(mask, token) ? LSV_OK : LSV_ERROR_FORBIDDEN));
        if (status == LSV_OK)
            REQUIRE_OK(lsv_matcher_rewind(matcher, 1));
    }
    return status != LSV_ERROR_LIMIT;
}

/* Tries every token at each step of the path, and takes back any that fires a trigger. */
static void wait_along(const lsv_grammar *grammar, input path) {
    lsv_matcher *matcher;
    REQUIRE_OK(lsv_matcher_new(grammar, &matcher));
    for (int n = 0; n < MOST_STEPS && accepts_just_its_mask(matcher) && path.left > 0; n++) {
        const uint8_t byte = take_byte(&path);
        const lsv_token token = byte < 0xe0 ? byte : TOY_EOS + byte - 0xe0;
        if (lsv_matcher_accept(matcher, token) == LSV_OK && !lsv_matcher_is_waiting(matcher))
            REQUIRE_OK(lsv_matcher_rewind(matcher, 1));
    }
    lsv_matcher_free(matcher);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* It takes nearly any start, so that most triggers that fire lead on, but not all. */
    static const char source[] = "root ::= [^;!k]* \";\" [0-9]+";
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
    if (grammar) {
        walk_grammar(grammar, in);
        wait_along(grammar, in);
    }
    lsv_grammar_free(grammar);
    return 0;
}
