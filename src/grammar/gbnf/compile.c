#include "grammar/gbnf/builder.h"

#include "base/mask.h"
#include "base/memory.h"

#include <string.h>

static lsv_status bar_tokens(lsv_program *program, const lsv_token *tokens, size_t n,
                             lsv_error *error) {
    if (n == 0)
        return LSV_OK;
    const uint32_t first = (uint32_t)tokens[0] / 32;
    const uint32_t n_words = (uint32_t)tokens[n - 1] / 32 + 1 - first;
    program->barred = lsv_allocate(&program->allocator, n_words, sizeof *program->barred);
    if (!program->barred)
        return LSV_FAIL_MEMORY(error);
    memset(program->barred, 0, n_words * sizeof *program->barred);
    for (size_t i = 0; i < n; i++)
        lsv_mask_add(program->barred, tokens[i] - (lsv_token)(32 * first));
    program->first_barred_word = first;
    program->n_barred_words = n_words;
    return LSV_OK;
}

/* A grammar that is past a limit before its first token is refused here, where it can be
 * told why. */
static lsv_status try_start(const lsv_program *program, const lsv_source *source) {
    lsv_parser *parser;
    const lsv_status status = lsv_parser_new(program, 0, lsv_memory_limit(program->limits),
                                             &program->allocator, &parser, source->error);
    if (status == LSV_ERROR_LIMIT)
        lsv_source_locate(source, program->rules[LSV_ROOT_RULE].name_at);
    lsv_parser_free(parser);
    return status;
}

/* The same source always compiles to the same operations, so it can stand for them. */
static void name_program(lsv_program *program, const lsv_program_source *source) {
    const uint32_t tag = LSV_SHARED_START_RULE;
    const lsv_shared_name start = lsv_shared_name_of(program->shared, &tag, sizeof tag,
                                                     source->start_rule, source->start_rule_length);
    const uint32_t head[] = {LSV_SHARED_PROGRAM, start.words[0], start.words[1]};
    program->name = lsv_shared_name_of(program->shared, head, sizeof head,
                                       source->text ? source->text : "", source->length);
}

static lsv_status build(lsv_builder *builder) {
    LSV_TRY(lsv_builder_start(builder));
    LSV_TRY(lsv_read_rules(builder));
    LSV_TRY(lsv_link(builder));
    LSV_TRY(bar_tokens(builder->program, builder->given->barred, builder->given->n_barred,
                       builder->source.error));
    name_program(builder->program, builder->given);
    return try_start(builder->program, &builder->source);
}

lsv_status lsv_program_compile(const lsv_program_source *source, const lsv_vocab *vocab,
                               const lsv_allocator *allocator, lsv_program **out,
                               lsv_error *error) {
    *out = NULL;
    lsv_builder builder = {.given = source};
    LSV_TRY(lsv_source_open(&builder.source, source->text, source->length, error));
    builder.program = lsv_allocate(allocator, 1, sizeof *builder.program);
    if (!builder.program)
        return LSV_FAIL_MEMORY(error);
    *builder.program = (lsv_program){.allocator = *allocator,
                                     .vocab = vocab,
                                     .shared = lsv_vocab_open_shared(vocab),
                                     .limits = source->limits};

    const lsv_status status = build(&builder);
    lsv_builder_release(&builder);
    if (status == LSV_OK)
        *out = builder.program;
    else
        lsv_program_free(builder.program);
    return status;
}

size_t lsv_program_bytes(const lsv_program *program) {
    return ((size_t)program->n_ops + program->n_edges) * LSV_BYTES_PER_PART +
           (program->languages ? lsv_languages_bytes(program->languages) : 0);
}

void lsv_program_free(lsv_program *program) {
    if (!program)
        return;
    lsv_release(&program->allocator, program->ops);
    lsv_release(&program->allocator, program->edges);
    lsv_release(&program->allocator, program->rules);
    lsv_release(&program->allocator, program->rule_by_rank);
    lsv_release(&program->allocator, program->barred);
    lsv_languages_free(program->languages);
    lsv_release(&program->allocator, program->terminals);
    lsv_release(&program->allocator, program->lists);
    lsv_release(&program->allocator, program->members);
    lsv_release(&program->allocator, program->openers);
    lsv_release(&program->allocator, program);
}
