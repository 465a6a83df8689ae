#include "grammar/grammar.h"

#include "base/memory.h"
#include "base/structs.h"

#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(lsv_error) <= LSV_MESSAGE_SIZE, "LSV_MESSAGE_SIZE holds any message");

/* What a grammar is made from, whether it comes from a caller or from saved state. */
typedef struct recipe {
    const char *source;
    size_t source_length;
    lsv_trigger triggers[LSV_MAX_TRIGGERS];
    size_t n_triggers;
    size_t cache_limit;
} recipe;

static lsv_status fill(lsv_grammar *grammar, const recipe *from, lsv_error *error) {
    const lsv_allocator *allocator = &grammar->allocator;
    LSV_TRY(lsv_program_compile(from->source, from->source_length, grammar->vocab, allocator,
                                &grammar->program, error));
    LSV_TRY(lsv_triggers_compile(&grammar->triggers, from->triggers, from->n_triggers,
                                 grammar->vocab, allocator, error));
    grammar->source = lsv_allocate(allocator, from->source_length, 1);
    if (!grammar->source)
        return LSV_FAIL_MEMORY(error);
    memcpy(grammar->source, from->source, from->source_length);
    grammar->source_length = from->source_length;
    grammar->cache_limit = from->cache_limit;
    return LSV_OK;
}

static lsv_status build(const recipe *from, const lsv_vocab *vocab, const lsv_allocator *allocator,
                        lsv_grammar **out, lsv_error *error) {
    lsv_grammar *grammar = lsv_allocate(allocator, 1, sizeof *grammar);
    if (!grammar)
        return LSV_FAIL_MEMORY(error);
    *grammar = (lsv_grammar){.allocator = *allocator, .vocab = vocab};
    atomic_init(&grammar->n_owners, 1);
    const lsv_status status = fill(grammar, from, error);
    if (status == LSV_OK)
        *out = grammar;
    else
        lsv_grammar_free(grammar);
    return status;
}

static lsv_status check_and_build(const lsv_vocab *vocab, const char *text, size_t length,
                                  const lsv_grammar_params *given, const lsv_allocator *allocator,
                                  lsv_grammar **out, lsv_error *error) {
    if (!out)
        return LSV_FAIL_NULL(error, "out");
    *out = NULL;
    if (!vocab)
        return LSV_FAIL_NULL(error, "vocab");
    if (!text)
        return LSV_FAIL_NULL(error, "text");
    lsv_grammar_params params;
    LSV_TRY(LSV_READ_STRUCT(lsv_grammar_params, lazy, &params, given, error));
    LSV_TRY(lsv_check_reserved(params.reserved, "lsv_grammar_params", error));
    lsv_allocator adopted;
    const lsv_status status = lsv_allocator_adopt(allocator, &adopted);
    if (status != LSV_OK)
        return LSV_FAIL(error, status, "the allocator needs its size and both of its functions");

    recipe from = {text, length, {{0}}, params.n_triggers, params.cache_limit};
    LSV_TRY(lsv_triggers_from_params(&params, vocab, from.triggers, error));
    return build(&from, vocab, &adopted, out, error);
}

lsv_status lsv_grammar_new_with(const lsv_vocab *vocab, const char *text, size_t length,
                                const lsv_grammar_params *params, const lsv_allocator *allocator,
                                lsv_grammar **out, char *message, size_t message_size) {
    const lsv_grammar_params defaults = LSV_GRAMMAR_PARAMS_INIT;
    lsv_error error = {""};
    const lsv_status status =
        check_and_build(vocab, text, length, params ? params : &defaults, allocator, out, &error);
    if (message)
        (void)snprintf(message, message_size, "%s", status == LSV_OK ? "" : error.text);
    return status;
}

lsv_status lsv_grammar_new(const lsv_vocab *vocab, const char *text, size_t length,
                           const lsv_grammar_params *params, lsv_grammar **out, char *message,
                           size_t message_size) {
    return lsv_grammar_new_with(vocab, text, length, params, NULL, out, message, message_size);
}

lsv_status lsv_grammar_rebuild(const lsv_grammar *grammar, const lsv_allocator *allocator,
                               lsv_grammar **out, lsv_error *error) {
    const lsv_triggers *triggers = &grammar->triggers;
    recipe from = {
        grammar->source, grammar->source_length, {{0}}, triggers->n, grammar->cache_limit};
    for (size_t i = 0; i < triggers->n; i++)
        from.triggers[i] = triggers->items[i];
    return build(&from, grammar->vocab, allocator, out, error);
}

lsv_grammar *lsv_grammar_retain(const lsv_grammar *grammar) {
    lsv_grammar *shared = (lsv_grammar *)grammar;
    atomic_fetch_add(&shared->n_owners, 1);
    return shared;
}

void lsv_grammar_free(lsv_grammar *grammar) {
    if (!grammar || atomic_fetch_sub(&grammar->n_owners, 1) > 1)
        return;
    lsv_program_free(grammar->program);
    lsv_triggers_release(&grammar->triggers, &grammar->allocator);
    lsv_release(&grammar->allocator, grammar->source);
    lsv_release(&grammar->allocator, grammar);
}

bool lsv_grammar_equal(const lsv_grammar *a, const lsv_grammar *b) {
    return a == b || (a->vocab == b->vocab && a->source_length == b->source_length &&
                      memcmp(a->source, b->source, a->source_length) == 0 &&
                      lsv_triggers_equal(&a->triggers, &b->triggers));
}

void lsv_grammar_save(const lsv_grammar *grammar, size_t cache_limit, lsv_writer *writer) {
    lsv_write_u32(writer, (uint32_t)grammar->source_length);
    lsv_write_bytes(writer, grammar->source, grammar->source_length);
    lsv_triggers_save(&grammar->triggers, writer);
    lsv_write_u64(writer, cache_limit);
}

lsv_status lsv_grammar_load(lsv_reader *reader, const lsv_vocab *vocab,
                            const lsv_allocator *allocator, lsv_grammar **out, lsv_error *error) {
    recipe from = {.source_length = lsv_read_count(reader, 1)};
    from.source = lsv_read_bytes(reader, from.source_length);
    LSV_TRY(lsv_triggers_from_saved(reader, from.triggers, &from.n_triggers, error));
    const uint64_t cache_limit = lsv_read_u64(reader);
    from.cache_limit = cache_limit < SIZE_MAX ? (size_t)cache_limit : SIZE_MAX;
    if (reader->overrun)
        return LSV_FAIL(error, LSV_ERROR_CORRUPT, "it is cut short");
    return build(&from, vocab, allocator, out, error);
}
