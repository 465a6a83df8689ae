#include "grammar/gbnf/builder.h"

#include "base/memory.h"

/* A grammar that is past a limit before its first token is refused here, where it can be told why.
 */
static lsv_status try_start(const lsv_program *program, const lsv_source *source) {
    lsv_parser *parser;
    const lsv_status status =
        lsv_parser_new(program, 0, &program->allocator, &parser, source->error);
    if (status == LSV_ERROR_LIMIT)
        lsv_source_locate(source, program->rules[LSV_ROOT_RULE].name_at);
    lsv_parser_free(parser);
    return status;
}

static lsv_status build(lsv_builder *builder) {
    LSV_TRY(lsv_builder_start(builder));
    LSV_TRY(lsv_read_rules(builder));
    LSV_TRY(lsv_link(builder->program, &builder->source));
    return try_start(builder->program, &builder->source);
}

lsv_status lsv_program_compile(const char *source, size_t length, const lsv_vocab *vocab,
                               const lsv_allocator *allocator, lsv_program **out,
                               lsv_error *error) {
    *out = NULL;
    lsv_builder builder = {0};
    LSV_TRY(lsv_source_open(&builder.source, source, length, error));
    builder.program = lsv_allocate(allocator, 1, sizeof *builder.program);
    if (!builder.program)
        return LSV_FAIL_MEMORY(error);
    *builder.program = (lsv_program){.allocator = *allocator, .vocab = vocab};

    const lsv_status status = build(&builder);
    lsv_builder_release(&builder);
    if (status == LSV_OK)
        *out = builder.program;
    else
        lsv_program_free(builder.program);
    return status;
}

void lsv_program_free(lsv_program *program) {
    if (!program)
        return;
    lsv_release(&program->allocator, program->ops);
    lsv_release(&program->allocator, program->edges);
    lsv_release(&program->allocator, program->rules);
    lsv_release(&program->allocator, program->rule_by_rank);
    lsv_release(&program->allocator, program);
}
