#include "grammar/grammar.h"

#include "base/mask.h"
#include "base/memory.h"
#include "base/structs.h"
#include "vocab/vocab.h"

#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(lsv_error) <= LSV_MESSAGE_SIZE, "LSV_MESSAGE_SIZE holds any message");

static const char default_start_rule[] = "root";

/* What a grammar is made from, whether it comes from a caller or from saved state. */
typedef struct recipe {
    lsv_program_source source;
    lsv_trigger triggers[LSV_MAX_TRIGGERS];
    size_t n_triggers;
    size_t cache_limit;
} recipe;

static lsv_status keep_source(lsv_grammar *grammar, const lsv_program_source *source) {
    const size_t token_bytes = source->n_barred * sizeof *source->barred;
    grammar->barred = lsv_allocate(&grammar->allocator,
                                   token_bytes + source->length + source->start_rule_length, 1);
    if (!grammar->barred)
        return LSV_ERROR_MEMORY;
    if (token_bytes > 0)
        memcpy(grammar->barred, source->barred, token_bytes);
    char *text = (char *)grammar->barred + token_bytes;
    grammar->source = memcpy(text, source->text, source->length);
    grammar->start_rule =
        memcpy(text + source->length, source->start_rule, source->start_rule_length);
    grammar->n_barred = source->n_barred;
    grammar->source_length = source->length;
    grammar->start_rule_length = source->start_rule_length;
    return LSV_OK;
}

static lsv_status check_limits(lsv_limits limits, lsv_error *error) {
    const size_t memory = lsv_memory_limit(limits);
    if (memory < LSV_LEAST_MEMORY_LIMIT || memory > LSV_MOST_MEMORY_LIMIT)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "memory_limit is %zu; it must be 0, or from %d to %d", memory,
                        LSV_LEAST_MEMORY_LIMIT, LSV_MOST_MEMORY_LIMIT);
    if (limits.work > LSV_MOST_WORK_LIMIT)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "work_limit is %zu; it must be at most %d",
                        limits.work, LSV_MOST_WORK_LIMIT);
    return LSV_OK;
}

static lsv_status fill(lsv_grammar *grammar, const recipe *from, lsv_error *error) {
    const lsv_allocator *allocator = &grammar->allocator;
    LSV_TRY(check_limits(from->source.limits, error));
    LSV_TRY(
        lsv_program_compile(&from->source, grammar->vocab, allocator, &grammar->program, error));
    LSV_TRY(lsv_triggers_compile(&grammar->triggers, from->triggers, from->n_triggers,
                                 grammar->vocab, allocator, error));
    grammar->cache_limit = from->cache_limit;
    grammar->limits = from->source.limits;
    return keep_source(grammar, &from->source) == LSV_OK ? LSV_OK : LSV_FAIL_MEMORY(error);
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

/* Lists the tokens of a mask, or with a null `tokens` only counts them. */
static size_t list_tokens(const uint32_t *mask, size_t n_words, lsv_token *tokens) {
    size_t n = 0;
    for (size_t word = 0; word < n_words; word++)
        for (uint32_t bit = 0; bit < 32 && mask[word] >> bit; bit++)
            if (mask[word] >> bit & 1) {
                if (tokens)
                    tokens[n] = (lsv_token)(32 * word + bit);
                n++;
            }
    return n;
}

/* The grammar keeps the tokens themselves, so that it is the same wherever it is loaded. */
static lsv_status build_barring(recipe *from, const lsv_grammar_params *params,
                                const lsv_vocab *vocab, const lsv_allocator *allocator,
                                lsv_grammar **out, lsv_error *error) {
    const uint32_t *control = lsv_vocab_control_mask(vocab);
    const size_t n_words = LSV_MASK_WORDS(lsv_vocab_size(vocab));
    uint32_t *mask =
        lsv_allocate(allocator, n_words + list_tokens(control, n_words, NULL), sizeof *mask);
    if (!mask)
        return LSV_FAIL_MEMORY(error);
    memcpy(mask, control, n_words * sizeof *mask);
    for (size_t i = 0; i < params->n_preserved_tokens; i++)
        lsv_mask_remove(mask, params->preserved_tokens[i]);
    lsv_token *barred = (lsv_token *)(mask + n_words);
    from->source.n_barred = list_tokens(mask, n_words, barred);
    from->source.barred = barred;
    const lsv_status status = build(from, vocab, allocator, out, error);
    lsv_release(allocator, mask);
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
    LSV_TRY(lsv_check_reserved(params.reserved | params.reserved2, "lsv_grammar_params", error));
    lsv_allocator adopted;
    const lsv_status status = lsv_allocator_adopt(allocator, &adopted);
    if (status != LSV_OK)
        return LSV_FAIL(error, status, "the allocator needs its size and both of its functions");

    const char *start = params.start_rule ? params.start_rule : default_start_rule;
    recipe from = {
        .source =
            {text, length, start, strlen(start), NULL, 0, {params.memory_limit, params.work_limit}},
        .n_triggers = params.n_triggers,
        .cache_limit = params.cache_limit};
    LSV_TRY(lsv_triggers_from_params(&params, vocab, from.triggers, error));
    if (params.bar_control_tokens && lsv_vocab_control_mask(vocab))
        return build_barring(&from, &params, vocab, &adopted, out, error);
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
    recipe from = {.source = {grammar->source, grammar->source_length, grammar->start_rule,
                              grammar->start_rule_length, grammar->barred, grammar->n_barred,
                              grammar->limits},
                   .n_triggers = triggers->n,
                   .cache_limit = grammar->cache_limit};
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
    lsv_release(&grammar->allocator, grammar->barred);
    lsv_release(&grammar->allocator, grammar);
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size == b_size && memcmp(a, b, a_size) == 0;
}

bool lsv_grammar_same_tokens(const lsv_grammar *a, const lsv_grammar *b) {
    return a == b ||
           (a->vocab == b->vocab &&
            same_bytes(a->source, a->source_length, b->source, b->source_length) &&
            same_bytes(a->start_rule, a->start_rule_length, b->start_rule, b->start_rule_length) &&
            same_bytes(a->barred, a->n_barred * sizeof(lsv_token), b->barred,
                       b->n_barred * sizeof(lsv_token)) &&
            lsv_triggers_equal(&a->triggers, &b->triggers));
}

bool lsv_grammar_same_limits(const lsv_grammar *a, const lsv_grammar *b) {
    return a->limits.memory == b->limits.memory && a->limits.work == b->limits.work;
}

void lsv_grammar_save(const lsv_grammar *grammar, size_t cache_limit, uint32_t format_version,
                      lsv_writer *writer) {
    lsv_write_u32(writer, (uint32_t)grammar->source_length);
    lsv_write_bytes(writer, grammar->source, grammar->source_length);
    lsv_triggers_save(&grammar->triggers, writer);
    lsv_write_u64(writer, cache_limit);
    if (format_version < 2)
        return;
    lsv_write_u32(writer, (uint32_t)grammar->limits.memory);
    lsv_write_u32(writer, (uint32_t)grammar->limits.work);
    lsv_write_u32(writer, (uint32_t)grammar->start_rule_length);
    lsv_write_bytes(writer, grammar->start_rule, grammar->start_rule_length);
    lsv_write_u32(writer, (uint32_t)grammar->n_barred);
    lsv_write_words(writer, grammar->barred, grammar->n_barred);
}

static lsv_status load_barring(lsv_reader *reader, recipe *from, const lsv_vocab *vocab,
                               const lsv_allocator *allocator, lsv_grammar **out,
                               lsv_error *error) {
    const size_t n = from->source.n_barred;
    lsv_token *barred = lsv_allocate(allocator, n, sizeof *barred);
    if (!barred)
        return LSV_FAIL_MEMORY(error);
    lsv_read_words(reader, barred, n);
    from->source.barred = barred;
    lsv_status status =
        lsv_check_tokens(barred, n, lsv_vocab_size(vocab), "the barred list", error);
    for (size_t i = 1; i < n && status == LSV_OK; i++)
        if (barred[i] <= barred[i - 1])
            status = LSV_FAIL(error, LSV_ERROR_CORRUPT, "the barred tokens are out of order");
    if (status == LSV_OK)
        status = build(from, vocab, allocator, out, error);
    lsv_release(allocator, barred);
    return status;
}

lsv_status lsv_grammar_load(lsv_reader *reader, uint32_t format_version, const lsv_vocab *vocab,
                            const lsv_allocator *allocator, lsv_grammar **out, lsv_error *error) {
    recipe from = {.source = {.length = lsv_read_count(reader, 1),
                              .start_rule = default_start_rule,
                              .start_rule_length = sizeof default_start_rule - 1}};
    from.source.text = lsv_read_bytes(reader, from.source.length);
    LSV_TRY(lsv_triggers_from_saved(reader, from.triggers, &from.n_triggers, error));
    const uint64_t cache_limit = lsv_read_u64(reader);
    from.cache_limit = cache_limit < SIZE_MAX ? (size_t)cache_limit : SIZE_MAX;
    if (format_version >= 2) {
        from.source.limits.memory = lsv_read_u32(reader);
        from.source.limits.work = lsv_read_u32(reader);
        from.source.start_rule_length = lsv_read_count(reader, 1);
        from.source.start_rule = lsv_read_bytes(reader, from.source.start_rule_length);
        from.source.n_barred = lsv_read_count(reader, sizeof(lsv_token));
    }
    if (reader->overrun)
        return LSV_FAIL(error, LSV_ERROR_CORRUPT, "it is cut short");
    if (from.source.n_barred > 0)
        return load_barring(reader, &from, vocab, allocator, out, error);
    return build(&from, vocab, allocator, out, error);
}
