#include "constraints/answer.h"

#include "base/mask.h"
#include "grammar/parser/program.h"

lsv_stance lsv_stance_of(const lsv_chain_grammar *g, const lsv_reasoning_state *state) {
    if (!state)
        return LSV_GRAMMAR_APPLIES;
    if (lsv_grammar_is_lazy(g->matcher->grammar))
        return state->phase == LSV_PHASE_THINKING ? LSV_GRAMMAR_IS_SUSPENDED : LSV_GRAMMAR_APPLIES;
    const bool has_begun = lsv_shown_before(g, g->length) > lsv_shown_before(g, g->n_prompt);
    return g->is_for_answer && !has_begun && state->phase != LSV_PHASE_ANSWER ? LSV_GRAMMAR_WAITS
                                                                              : LSV_GRAMMAR_APPLIES;
}

/* One token on its way to the matcher. */
typedef struct showing {
    lsv_chain_grammar *g;
    const lsv_context *context;
    const lsv_tags *tags;
    lsv_token token;
    lsv_text piece;
    lsv_block_end end;
    size_t n_spaces_left; /* before the token */
    lsv_error refusal;    /* of a try that another may follow */
} showing;

static lsv_status show(showing *s, size_t n, size_t trim) {
    return lsv_grammar_append(s->g, s->token, n, trim, &s->refusal);
}

static lsv_status skip(showing *s) {
    return show(s, 0, 0);
}

lsv_status lsv_answer_show_first_words(lsv_chain_grammar *g, lsv_error *error) {
    for (size_t i = g->length - lsv_count_unseen(g, SIZE_MAX); i < g->length; i++)
        LSV_TRY(lsv_matcher_push_trimmed(g->matcher, g->steps[i].token, 0, error));
    return LSV_OK;
}

/* ---- The end of a block ---- */

/* Shows the end tag, as far back as the matcher has not seen it, and the rest of this token. */
static lsv_status show_end_tag(showing *s) {
    const lsv_chain_grammar *g = s->g;
    if (s->end.tag == LSV_NO_PHRASE)
        return LSV_ERROR_FORBIDDEN;
    if (s->tags->are_ids)
        return show(s, 1 + lsv_count_unseen(g, s->end.n_before / LSV_ID_BYTES), 0);
    if (s->end.n_before == 0)
        return show(s, 1, s->end.tail - lsv_phrase_at(s->tags->ends, s->end.tag).length);
    size_t n = 0;
    size_t n_bytes = 0;
    for (const size_t most = lsv_count_unseen(g, LSV_MAX_STRING);
         n < most && n_bytes < s->end.n_before;)
        n_bytes += lsv_piece_of(s->context, g->steps[g->length - ++n].token).length;
    return show(s, n + 1, n_bytes > s->end.n_before ? n_bytes - s->end.n_before : 0);
}

/* Of a block, a lazy grammar sees only the end, which may be a trigger or part of one. */
static lsv_status follow_suspended(showing *s) {
    if (!s->end.has_closed)
        return skip(s);
    const lsv_status status = show_end_tag(s);
    if (status != LSV_ERROR_FORBIDDEN)
        return status;
    return s->end.tail < s->piece.length ? show(s, 1, s->end.tail) : skip(s);
}

/* Whether every answer starts with white space. */
static lsv_status needs_space(showing *s, bool *needs) {
    const uint32_t *mask;
    LSV_TRY(lsv_matcher_allowed(s->g->matcher, &mask, &s->refusal));
    *needs = true;
    for (lsv_token token = 0; *needs && token < s->context->n_vocab; token++)
        *needs = !lsv_mask_has(mask, token) ||
                 lsv_count_leading_spaces(lsv_piece_of(s->context, token)) > 0;
    return LSV_OK;
}

/* Engines strip the white space after an end tag, so the grammar gets as little of it as it can do
 * with. `is_all_space` says that the token has no other text from `from` on. */
static lsv_status follow_after_end(showing *s, size_t from, bool is_all_space) {
    bool is_needed = from < s->piece.length;
    if (is_all_space && is_needed)
        LSV_TRY(needs_space(s, &is_needed));
    if (is_all_space && !is_needed)
        return skip(s);
    /* A barred token is no text, so it has no white space to lose. */
    const bool is_barred = from == 0 && lsv_program_bars(s->g->matcher->grammar->program, s->token);
    const size_t n_spaces =
        is_barred ? 0 : lsv_count_leading_spaces(lsv_text_after(s->piece, from));
    size_t trim = from + (n_spaces < s->n_spaces_left ? n_spaces : s->n_spaces_left);
    trim -= trim == s->piece.length;
    lsv_status status;
    while ((status = show(s, 1, trim)) == LSV_ERROR_FORBIDDEN && trim > from)
        trim--;
    return status == LSV_ERROR_FORBIDDEN && is_all_space ? skip(s) : status;
}

/* ---- Before the answer ---- */

/* Words that begin the start tag may still be the answer, so the matcher waits until that is known.
 * If no tokens can finish the tag, it is known already. */
static bool may_become_start(const showing *s, const lsv_reasoning_state *after) {
    return after->phase == LSV_PHASE_FIRST_WORDS && !lsv_is_end_token(s->context, s->token) &&
           (s->tags->are_ids ||
            (s->piece.length > 0 &&
             s->tags->can_open[lsv_phrases_depth(s->tags->start, after->match)]));
}

static lsv_status follow_waiting(showing *s, lsv_phase before, const lsv_reasoning_state *after) {
    if (s->end.has_closed) {
        /* An end such as <tool_call> may be the answer's own first word. */
        const lsv_status status = s->end.tag > 0 ? show_end_tag(s) : LSV_ERROR_FORBIDDEN;
        if (status != LSV_ERROR_FORBIDDEN)
            return status;
        return follow_after_end(s, s->end.tail, after->phase == LSV_PHASE_AFTER_END);
    }
    const bool is_end = lsv_is_end_token(s->context, s->token);
    if (after->phase == LSV_PHASE_THINKING && is_end)
        return LSV_FAIL(&s->refusal, LSV_ERROR_FORBIDDEN,
                        "token %d would end the output before the grammar's answer", s->token);
    if (after->phase == LSV_PHASE_THINKING || may_become_start(s, after))
        return skip(s);
    if (before == LSV_PHASE_FIRST_WORDS)
        return show(s, 1 + lsv_count_unseen(s->g, SIZE_MAX), 0);
    if (is_end || s->piece.length == 0)
        return show(s, 1, 0);
    return follow_after_end(s, 0, after->phase == LSV_PHASE_AFTER_END);
}

/* ---- End tokens that the matcher does not know ---- */

static bool is_added_end(const lsv_context *context, lsv_token token) {
    return LSV_CONSTRAINT(context->constraints, turn) && lsv_is_end_token(context, token) &&
           !lsv_vocab_is_eog(context->vocab, token);
}

/* It may come where the text is complete, or where its own text completes it. */
static lsv_status follow_added_end(showing *s, bool has_first_words) {
    lsv_chain_grammar *g = s->g;
    lsv_status status = has_first_words ? lsv_answer_show_first_words(g, &s->refusal) : LSV_OK;
    const bool is_complete = status == LSV_OK && lsv_matcher_is_complete(g->matcher);
    lsv_grammar_truncate(g, g->length);
    if (is_complete)
        return skip(s);
    LSV_TRY(status);
    LSV_TRY(show(s, 1 + lsv_count_unseen(g, has_first_words ? SIZE_MAX : 0), 0));
    if (lsv_matcher_is_complete(g->matcher))
        return LSV_OK;
    lsv_grammar_truncate(g, g->length - 1);
    return LSV_FAIL(&s->refusal, LSV_ERROR_FORBIDDEN,
                    "token %d ends the output, but the grammar is not complete", s->token);
}

/* ---- Any token ---- */

static lsv_status follow(showing *s, lsv_reasoning_state *state) {
    const lsv_stance stance = lsv_stance_of(s->g, state);
    const lsv_phase before = state ? (lsv_phase)state->phase : LSV_PHASE_ANSWER;
    if (state) {
        s->n_spaces_left = lsv_spaces_left(state);
        s->end = lsv_reasoning_step(s->tags, s->context, state, s->token, 0,
                                    !lsv_grammar_bars_blocks(s->context));
    }
    if (stance == LSV_GRAMMAR_IS_SUSPENDED)
        return follow_suspended(s);
    const bool waits = stance == LSV_GRAMMAR_WAITS;
    if (is_added_end(s->context, s->token) && !(waits && before == LSV_PHASE_THINKING))
        return follow_added_end(s, waits && before == LSV_PHASE_FIRST_WORDS);
    return waits ? follow_waiting(s, before, state) : show(s, 1, 0);
}

static lsv_status follow_token(lsv_chain_grammar *g, const lsv_context *context,
                               lsv_reasoning_state *state, lsv_token token, bool reports_refusal) {
    const lsv_budget *budget = LSV_CONSTRAINT(context->constraints, budget);
    showing s;
    s.g = g;
    s.context = context;
    s.tags = state ? &budget->tags : NULL;
    s.token = token;
    s.piece = lsv_piece_of(context, token);
    const lsv_status status = follow(&s, state);
    if (status != LSV_OK && (reports_refusal || status != LSV_ERROR_FORBIDDEN))
        return LSV_FAIL(context->error, status, "%s", s.refusal.text);
    return status;
}

lsv_status lsv_answer_follow(lsv_chain_grammar *g, const lsv_context *context,
                             lsv_reasoning_state *state, lsv_token token) {
    return follow_token(g, context, state, token, true);
}

lsv_status lsv_answer_try(lsv_chain_grammar *g, const lsv_context *context,
                          const lsv_reasoning_state *state, const lsv_token *tokens, size_t n,
                          bool *allowed) {
    lsv_reasoning_state ahead = state ? *state : (lsv_reasoning_state){0};
    const size_t length = g->length;
    lsv_status status = LSV_OK;
    lsv_matcher_set_trying(g->matcher, true);
    for (size_t i = 0; status == LSV_OK && i < n; i++)
        status = follow_token(g, context, state ? &ahead : NULL, tokens[i], false);
    lsv_grammar_truncate(g, length);
    lsv_matcher_set_trying(g->matcher, false);
    *allowed = *allowed && status == LSV_OK;
    return status == LSV_ERROR_FORBIDDEN ? LSV_OK : status;
}
