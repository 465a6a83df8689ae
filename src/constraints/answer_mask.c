/* The tokens that lsv_answer_follow takes. */
#include "constraints/answer.h"

#include "base/mask.h"
#include "vocab/vocab.h"

typedef struct masking {
    lsv_chain_grammar *g;
    const lsv_context *context;
    const lsv_tags *tags;
    const lsv_reasoning_state *state;
    const lsv_pieces *pieces;
    const uint32_t *mask; /* null for every token, the matcher's, or the grammar's own */
} masking;

static void own_mask(masking *m) {
    if (m->mask != m->g->mask)
        m->mask = lsv_mask_copy(m->g->mask, m->mask, m->context->n_vocab);
}

static void set_token(masking *m, lsv_token token, bool is_allowed) {
    if (is_allowed && !m->mask)
        return;
    own_mask(m);
    if (is_allowed)
        lsv_mask_add(m->g->mask, token);
    else
        lsv_mask_remove(m->g->mask, token);
}

static lsv_status try_token(masking *m, lsv_token token) {
    if (m->mask) /* the matcher's does not outlast a try */
        own_mask(m);
    bool is_allowed = true;
    LSV_TRY(lsv_answer_try(m->g, m->context, m->state, &token, 1, &is_allowed));
    set_token(m, token, is_allowed);
    return LSV_OK;
}

static lsv_status try_vocab_ends(masking *m) {
    size_t n_ends = 0;
    const lsv_token *ends = lsv_vocab_eog(m->context->vocab, &n_ends);
    for (size_t i = 0; i < n_ends; i++)
        LSV_TRY(try_token(m, ends[i]));
    return LSV_OK;
}

/* ---- Inside a block: only a token that closes it and goes on can be refused ---- */

static lsv_status try_closer(masking *m, lsv_token token) {
    lsv_reasoning_state state = *m->state;
    const lsv_block_end end = lsv_reasoning_step(m->tags, m->context, &state, token, 0, false);
    const bool goes_on = end.has_closed && end.tail < lsv_piece_length(m->pieces, token);
    return goes_on ? try_token(m, token) : LSV_OK;
}

static lsv_status try_closers(masking *m) {
    const lsv_phrases *ends = m->tags->ends;
    for (size_t i = 0; i < m->tags->holders.count; i++)
        LSV_TRY(try_closer(m, m->tags->holders.tokens[i]));
    for (uint32_t at = m->state->match; at != 0; at = ends->states[at].shorter) {
        for (uint32_t i = ends->states[at].low; i < ends->states[at].high; i++) {
            const lsv_piece_range range = lsv_tokens_finishing_phrase(m->pieces, ends, at, i);
            for (int32_t rank = range.low; rank < range.high; rank++)
                LSV_TRY(try_closer(m, m->pieces->caseless[rank]));
        }
    }
    return LSV_OK;
}

static lsv_status mask_block(masking *m, lsv_stance stance) {
    if (!m->tags->are_ids)
        LSV_TRY(try_closers(m));
    return stance == LSV_GRAMMAR_WAITS ? try_vocab_ends(m) : LSV_OK;
}

/* ---- The first words: the answer's, or those of the start tag ---- */

static lsv_status try_openers(masking *m) {
    const lsv_text rest = lsv_text_after(lsv_phrase_at(m->tags->start, 0),
                                         lsv_phrases_depth(m->tags->start, m->state->match));
    if (m->tags->are_ids)
        return try_token(m, lsv_read_id(rest.bytes));
    /* A piece that is the whole of a range's text sorts first in it. */
    for (size_t n = 1; n <= rest.length; n++) {
        const lsv_piece_range range =
            lsv_pieces_starting_with(m->pieces, (lsv_text){rest.bytes, n});
        if (range.low == range.high)
            break;
        for (int32_t rank = range.low; rank < range.high; rank++) {
            const lsv_token token = m->pieces->caseless[rank];
            if (n < rest.length && lsv_piece_length(m->pieces, token) > n)
                break;
            LSV_TRY(try_token(m, token));
        }
    }
    return LSV_OK;
}

static lsv_status mask_first_words(masking *m) {
    lsv_chain_grammar *g = m->g;
    lsv_error cause;
    lsv_status status = lsv_answer_show_first_words(g, &cause);
    if (status == LSV_OK)
        status = lsv_matcher_allowed(g->matcher, &m->mask, &cause);
    if (status == LSV_OK)
        own_mask(m);
    else
        m->mask = memset(g->mask, 0, LSV_MASK_WORDS(m->context->n_vocab) * sizeof *g->mask);
    lsv_grammar_truncate(g, g->length);
    if (status != LSV_OK && status != LSV_ERROR_FORBIDDEN)
        return LSV_FAIL(m->context->error, status, "%s", cause.text);
    return try_openers(m);
}

/* ---- After the end tag: the answer's first words, after any white space ---- */

static lsv_status retry_if_spaced(masking *m, lsv_token token) {
    const bool is_spaced = lsv_is_white_space(*lsv_piece_text(m->pieces, token));
    return is_spaced && lsv_mask_has(m->mask, token) ? try_token(m, token) : LSV_OK;
}

/* The walk goes by text alone: it knows nothing of repeats, barred tokens and end tokens. */
static lsv_status mask_after_end(masking *m) {
    const lsv_context *context = m->context;
    LSV_TRY(lsv_matcher_allowed(m->g->matcher, &m->mask, context->error));
    own_mask(m);
    const uint32_t *spaced;
    bool is_exact;
    LSV_TRY(lsv_parser_mask_past_spaces(m->g->matcher->parser, lsv_spaces_left(m->state), &spaced,
                                        &is_exact, context->error));
    for (size_t i = 0; i < LSV_MASK_WORDS(context->n_vocab); i++)
        m->g->mask[i] |= spaced[i];
    for (lsv_token token = 0; !is_exact && token < context->n_vocab; token++)
        LSV_TRY(retry_if_spaced(m, token));
    const lsv_grammar *grammar = m->g->matcher->grammar;
    for (size_t i = 0; i < grammar->n_barred; i++)
        LSV_TRY(retry_if_spaced(m, grammar->barred[i]));
    return try_vocab_ends(m);
}

lsv_status lsv_answer_mask(lsv_chain_grammar *g, const lsv_context *context,
                           const uint32_t **mask) {
    const lsv_budget *budget = LSV_CONSTRAINT(context->constraints, budget);
    masking m = {g,
                 context,
                 budget ? &budget->tags : NULL,
                 lsv_reasoning_now(context),
                 lsv_vocab_pieces(context->vocab),
                 NULL};
    const lsv_stance stance = lsv_stance_of(g, m.state);
    if (!m.state || stance == LSV_GRAMMAR_APPLIES)
        LSV_TRY(lsv_matcher_allowed(g->matcher, &m.mask, context->error));
    else if (m.state->phase == LSV_PHASE_THINKING)
        LSV_TRY(mask_block(&m, stance));
    else if (m.state->phase == LSV_PHASE_FIRST_WORDS)
        LSV_TRY(mask_first_words(&m));
    else
        LSV_TRY(mask_after_end(&m));

    const lsv_turn *turn = lsv_turn_of(context);
    for (size_t i = 0; i < turn->n_tokens; i++) {
        const lsv_token token = turn->tokens[i].token;
        if (!(turn->tokens[i].roles & LSV_ROLE_ENDS) || lsv_vocab_is_eog(context->vocab, token))
            continue;
        /* Most often the grammar is not complete and refuses its text, and the mask stands. */
        if (stance != LSV_GRAMMAR_APPLIES || !m.mask || lsv_mask_has(m.mask, token) ||
            lsv_matcher_is_complete(g->matcher))
            LSV_TRY(try_token(&m, token));
    }
    *mask = m.mask;
    return LSV_OK;
}
