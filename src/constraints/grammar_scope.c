/* Which part of a reply a grammar describes, and so where a start tag opens no block. */
#include "constraints/budget.h"
#include "constraints/grammar.h"

static bool names_end_tag(const lsv_grammar *grammar, const lsv_tags *tags,
                          const lsv_context *context) {
    char pieces[LSV_MAX_STRING];
    lsv_writer spelt = {(unsigned char *)pieces, sizeof pieces, 0};
    lsv_text tag = lsv_phrase_at(tags->ends, 0);
    if (tags->are_ids) {
        for (size_t at = 0; at < tag.length; at += LSV_ID_BYTES) {
            const lsv_text piece = lsv_piece_of(context, lsv_read_id(tag.bytes + at));
            lsv_write_bytes(&spelt, piece.bytes, piece.length);
        }
        tag = (lsv_text){pieces, spelt.size <= sizeof pieces ? spelt.size : 0};
    }
    tag = lsv_text_stripped(tag);
    return tag.length > 0 && lsv_grammar_names_text(grammar, tag.bytes, tag.length);
}

/* A fallback is made from a schema or a pattern, whose text says nothing of what it describes. */
void lsv_grammar_choose_scope(lsv_chain_grammar *g, const lsv_context *context) {
    const lsv_budget *budget = LSV_CONSTRAINT(context->constraints, budget);
    const lsv_grammar *grammar = g->matcher->grammar;
    if (!budget || lsv_grammar_is_lazy(grammar))
        g->is_for_answer = false;
    else if (budget->tags.scope != LSV_SCOPE_GUESS)
        g->is_for_answer = budget->tags.scope == LSV_SCOPE_ANSWER;
    else
        g->is_for_answer =
            g->constraint.is_fallback || !names_end_tag(grammar, &budget->tags, context);
}

static bool bars_blocks_before(const lsv_chain_grammar *g, size_t index) {
    if (!lsv_grammar_is_lazy(g->matcher->grammar))
        return g->is_for_answer;
    return !g->matcher->is_waiting && lsv_shown_before(g, index) >= g->matcher->waited.n;
}

bool lsv_grammar_bars_blocks(const lsv_context *context) {
    const lsv_chain_grammar *g = LSV_CONSTRAINT(context->constraints, grammar);
    return g && bars_blocks_before(g, g->length);
}

bool lsv_grammar_barred_blocks_at(const lsv_context *context, uint64_t place) {
    const lsv_chain_grammar *g = LSV_CONSTRAINT(context->constraints, grammar);
    return g && place >= g->start && bars_blocks_before(g, (size_t)(place - g->start));
}
