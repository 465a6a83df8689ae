/* A chain's grammar in saved state: its source, and what it was shown, which loading replays. */
#include "constraints/grammar.h"
#include "constraints/turn.h"

void lsv_chain_grammar_save(const lsv_constraint *self, const lsv_context *context,
                            lsv_writer *writer) {
    const lsv_chain_grammar *g = (const lsv_chain_grammar *)self;
    lsv_grammar_save(g->matcher->grammar, g->matcher->cache_limit, LSV_FORMAT_VERSION, writer);
    lsv_write_u32(writer, g->is_for_answer);
    lsv_write_u64(writer, g->start);
    lsv_write_u32(writer, (uint32_t)g->n_prompt);
    for (size_t i = 0; i < lsv_count_dropped(g, context); i++)
        lsv_write_u32(writer, (uint32_t)g->steps[i].token);

    for (size_t first = 0, end = 0; first < g->length; first = end) {
        while (end < g->length && lsv_shown_at(g, end) == lsv_shown_at(g, first) &&
               g->steps[end].trim == g->steps[first].trim)
            end++;
        lsv_write_u32(writer, (uint32_t)(end - first));
        lsv_write_u32(writer, (uint32_t)lsv_shown_at(g, first));
        lsv_write_u32(writer, g->steps[first].trim);
    }
}

/* `dropped` has the tokens that the history no longer does. */
static lsv_status replay_step(lsv_chain_grammar *g, lsv_reader *dropped, size_t n_shown,
                              size_t trim, const lsv_context *context) {
    const uint64_t place = g->start + g->length;
    const uint32_t token = place >= context->history->dropped
                               ? (uint32_t)lsv_token_at_place(context->history, place)
                               : lsv_read_u32(dropped);
    const size_t n_earlier = n_shown > 0 ? n_shown - 1 : 0;
    if (token >= (uint32_t)context->n_vocab || lsv_count_unseen(g, n_earlier) != n_earlier)
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "one of its steps is invalid");
    const lsv_token first =
        n_earlier > 0 ? g->steps[g->length - n_earlier].token : (lsv_token)token;
    if (trim > lsv_piece_of(context, first).length)
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "one of its steps is invalid");
    return lsv_grammar_append(g, (lsv_token)token, n_shown, trim, context->error);
}

static lsv_status load_steps(lsv_chain_grammar *g, lsv_reader *reader, uint32_t version,
                             const lsv_context *context) {
    const uint64_t end = lsv_history_end(context->history);
    g->start = lsv_read_u64(reader);
    g->n_prompt = version > 1 ? lsv_read_u32(reader) : 0;
    if (g->start > end || end - g->start > LSV_MAX_HISTORY || g->n_prompt > end - g->start)
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "its start is out of range");
    const size_t length = (size_t)(end - g->start);
    g->needs_prompt = length == 0;
    lsv_reader dropped = *reader;
    lsv_read_bytes(reader, lsv_count_dropped(g, context) * sizeof(lsv_token));

    while (g->length < length && !reader->overrun) {
        const size_t n_steps = lsv_read_u32(reader);
        const size_t n_shown = lsv_read_u32(reader);
        const size_t trim = version > 1 ? lsv_read_u32(reader) : 0;
        if (n_steps == 0 || n_steps > length - g->length)
            return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "its steps do not fit the history");
        for (size_t i = 0; i < n_steps; i++)
            LSV_TRY(replay_step(g, &dropped, n_shown, trim, context));
    }
    return reader->overrun ? LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "it is cut short")
                           : LSV_OK;
}

static lsv_status compile_and_replay(lsv_reader *reader, uint32_t version,
                                     const lsv_context *context, lsv_constraint **out) {
    if (!context->vocab)
        return LSV_FAIL(context->error, LSV_ERROR_VOCAB, "the chain has no vocabulary");
    lsv_grammar *grammar = NULL;
    LSV_TRY(lsv_grammar_load(reader, version, context->vocab, context->allocator, &grammar,
                             context->error));
    const lsv_status status = lsv_chain_grammar_new(grammar, context, out);
    lsv_grammar_free(grammar);
    LSV_TRY(status);
    lsv_chain_grammar *g = (lsv_chain_grammar *)*out;
    g->is_for_answer = version > 1 && lsv_read_u32(reader) != 0;
    return load_steps(g, reader, version, context);
}

lsv_status lsv_chain_grammar_load(lsv_reader *reader, uint32_t version, const lsv_context *context,
                                  lsv_constraint **out) {
    const lsv_status status = compile_and_replay(reader, version, context, out);
    if (status == LSV_OK || status == LSV_ERROR_MEMORY)
        return status;
    /* It compiled and matched when it was saved, so any other fault is in the data. */
    const bool is_ours = status == LSV_ERROR_VOCAB || status == LSV_ERROR_CALLBACK;
    return LSV_FAIL(context->error, is_ours ? status : LSV_ERROR_CORRUPT,
                    "cannot load the saved grammar: %s", context->error->text);
}
