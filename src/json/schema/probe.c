#include "builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_BYTES = 256,
    BYTES_PER_UNIT = 12,
    UNITS_PER_PROBE = 1000,
    UNITS_OF_FIXED_TABLES = 10000,  /* allocated for any grammar, and hardly touched */
    MOST_UNITS_PER_PROBE = 3000000, /* the core stops it, and a lenient caller goes on */
    UNITS_PER_STEP = 10
};

/* The core does not tell how much work a probe took, but its memory is in proportion. */
static void *allocate(void *user, size_t bytes) {
    lsv_rules *rules = user;
    rules->work += bytes / BYTES_PER_UNIT;
    return malloc(bytes);
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static lsv_status make_vocabulary(lsv_rules *rules) {
    unsigned char bytes[N_BYTES];
    const char *pieces[N_BYTES];
    size_t lengths[N_BYTES];
    for (int i = 0; i < N_BYTES; i++) {
        bytes[i] = (unsigned char)i;
        pieces[i] = (const char *)&bytes[i];
        lengths[i] = 1;
    }
    rules->metered = (lsv_allocator){sizeof(lsv_allocator), allocate, release, rules};
    return lsv_vocab_new(pieces, lengths, N_BYTES, &rules->bytes);
}

lsv_draft *lsv_probe_begin(lsv_rules *rules) {
    rules->trial.length = 0;
    lsv_draft_text(&rules->trial, "root ::= ");
    return &rules->trial;
}

const char *lsv_without_position(const char *message) {
    const char *colon = strstr(message, ": ");
    return strncmp(message, "line ", 5) == 0 && colon ? colon + 2 : message;
}

lsv_status lsv_probe_end(lsv_rules *rules, lsv_grammar **probe, char cause[LSV_MESSAGE_SIZE]) {
    char message[LSV_MESSAGE_SIZE] = "out of memory";
    lsv_grammar *grammar = NULL;
    lsv_status status = rules->status;
    const size_t work = rules->work;
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.memory_limit = rules->params.memory_limit;
    params.work_limit = rules->params.work_limit;
    if (status == LSV_OK && !rules->bytes)
        status = make_vocabulary(rules);
    if (status == LSV_OK)
        status = lsv_grammar_new_with(rules->bytes, rules->trial.bytes, rules->trial.length,
                                      &params, &rules->metered, &grammar, message, sizeof message);
    const size_t units = rules->work - work;
    rules->work = work + UNITS_PER_PROBE;
    if (units > UNITS_OF_FIXED_TABLES)
        rules->work +=
            units < MOST_UNITS_PER_PROBE ? units - UNITS_OF_FIXED_TABLES : MOST_UNITS_PER_PROBE;
    if (probe)
        *probe = grammar;
    else
        lsv_grammar_free(grammar);
    if (status == LSV_ERROR_MEMORY)
        lsv_rules_fail(rules, status, "out of memory");
    snprintf(cause, LSV_MESSAGE_SIZE, "%s", lsv_without_position(message));
    return status;
}

static lsv_status start_matcher(lsv_rules *rules, const lsv_grammar *probe) {
    if (rules->matcher && rules->last_probe == probe)
        return lsv_matcher_reset(rules->matcher);
    lsv_matcher_free(rules->matcher);
    rules->last_probe = probe;
    rules->work += UNITS_PER_PROBE;
    return lsv_matcher_new(probe, &rules->matcher);
}

bool lsv_probe_matches(lsv_rules *rules, const lsv_grammar *probe, const char *bytes,
                       size_t length) {
    lsv_status status = start_matcher(rules, probe);
    for (size_t i = 0; status == LSV_OK && i < length; i++, rules->work += UNITS_PER_STEP)
        status = lsv_matcher_accept(rules->matcher, (unsigned char)bytes[i]);
    if (status != LSV_OK && status != LSV_ERROR_FORBIDDEN)
        lsv_rules_fail(rules, status, "%s", lsv_status_text(status));
    return status == LSV_OK && lsv_matcher_is_complete(rules->matcher);
}
