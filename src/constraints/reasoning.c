#include "constraints/reasoning.h"

#include "base/utf8.h"
#include "vocab/vocab.h"

static uint8_t bytes_owed_after(uint8_t owed, lsv_text text) {
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char byte = (unsigned char)text.bytes[i];
        if (lsv_utf8_continues(byte))
            owed = owed > 0 ? owed - 1 : 0;
        else
            owed = byte < 0xc2 || byte > 0xf4 ? 0 : 1 + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return owed;
}

/* Reads up to the end of a start tag that opens a block, or else all of *text. */
static void look_for_start(const lsv_tags *tags, lsv_reasoning_state *state, lsv_text *text,
                           bool may_reopen) {
    const lsv_phrases *start = tags->start;
    while (text->length > 0 && state->phase != LSV_PHASE_THINKING) {
        const size_t depth = lsv_phrases_depth(start, state->match);
        state->match = lsv_phrases_next(start, state->match, text->bytes[0]);
        *text = lsv_text_after(*text, 1);
        if (state->phase == LSV_PHASE_FIRST_WORDS &&
            lsv_phrases_depth(start, state->match) <= depth)
            state->phase = LSV_PHASE_ANSWER;
        if (start->states[state->match].match != LSV_NO_PHRASE &&
            (may_reopen || state->phase == LSV_PHASE_FIRST_WORDS))
            *state = (lsv_reasoning_state){.phase = LSV_PHASE_THINKING, .left = tags->budget};
    }
}

/* A closing that is ids may go on after its end, and opens no block while it does. */
static lsv_block_end follow_tags(const lsv_tags *tags, lsv_reasoning_state *state, lsv_text text,
                                 bool may_reopen) {
    const size_t length = text.length;
    lsv_block_end end = {0};
    while (text.length > 0 && (state->phase == LSV_PHASE_THINKING || state->n_forced == 0)) {
        if (state->phase != LSV_PHASE_THINKING) {
            look_for_start(tags, state, &text, may_reopen);
            continue;
        }
        const uint32_t tag = lsv_phrases_find(tags->ends, &state->match, &text);
        if (tag == LSV_NO_PHRASE)
            break;
        const size_t size = lsv_phrase_at(tags->ends, tag).length;
        const size_t tail = length - text.length;
        end = (lsv_block_end){true, tag, size > tail ? size - tail : 0, tail};
        *state = (lsv_reasoning_state){.phase = LSV_PHASE_AFTER_END,
                                       .n_forced = tags->are_ids ? state->n_forced : 0};
    }
    return end;
}

static void count_spaces(lsv_reasoning_state *state, lsv_text text) {
    if (lsv_count_leading_spaces(text) == text.length &&
        state->n_spaces + text.length <= LSV_MAX_SPACE_AFTER_END) {
        state->n_spaces = (uint8_t)(state->n_spaces + text.length);
    } else {
        state->phase = LSV_PHASE_ANSWER;
        state->n_spaces = 0;
    }
}

lsv_block_end lsv_reasoning_step(const lsv_tags *tags, const lsv_context *context,
                                 lsv_reasoning_state *state, lsv_token token, size_t trim,
                                 bool may_reopen) {
    const lsv_text piece = tags->uses_vocab ? lsv_piece_of(context, token) : (lsv_text){"", 0};
    /* Any token but the forced one sends the closing back to its beginning. */
    const bool is_forced =
        lsv_reasoning_is_due(state) && token == tags->closing.tokens[state->n_forced];
    state->n_forced = is_forced ? state->n_forced + 1 : 0;
    state->is_demanded = false;
    if (state->phase == LSV_PHASE_THINKING) {
        state->left -= state->left > 0;
        state->owed = bytes_owed_after(state->owed, piece);
    }

    char id[LSV_ID_BYTES];
    lsv_block_end end = follow_tags(
        tags, state, tags->are_ids ? lsv_spell_id(token, id) : lsv_text_after(piece, trim),
        may_reopen);
    end.tail = tags->are_ids ? piece.length : end.tail + trim;
    if (state->n_forced == tags->closing.count) {
        if (state->phase == LSV_PHASE_THINKING) {
            end = (lsv_block_end){true, LSV_NO_PHRASE, 0, piece.length};
            *state = (lsv_reasoning_state){.phase = LSV_PHASE_AFTER_END};
        }
        state->n_forced = 0;
    }
    if (state->phase == LSV_PHASE_AFTER_END)
        count_spaces(state, lsv_text_after(piece, end.has_closed ? end.tail : 0));
    return end;
}

/* How many bytes of the first end the text ends with. */
static size_t count_written(const lsv_phrases *ends, uint32_t match) {
    const lsv_text first = lsv_phrase_at(ends, 0);
    for (; match != 0; match = ends->states[match].shorter) {
        const size_t depth = lsv_phrases_depth(ends, match);
        const lsv_text begun = lsv_phrase_at(ends, ends->sorted[ends->states[match].low]);
        if (depth < first.length && memcmp(begun.bytes, first.bytes, depth) == 0)
            return depth;
    }
    return 0;
}

/* Returns how many tokens it wrote, which is 0 if they cannot spell it. */
static size_t spell(const lsv_tags *tags, const lsv_context *context, lsv_text text,
                    lsv_token tokens[LSV_MAX_REASONING_TAG]) {
    size_t n = 0;
    if (tags->are_ids) {
        for (; n < text.length / LSV_ID_BYTES; n++)
            tokens[n] = lsv_read_id(text.bytes + n * LSV_ID_BYTES);
        return n;
    }
    const lsv_status status =
        lsv_vocab_split(context->vocab, text, tokens, LSV_MAX_REASONING_TAG, &n, NULL);
    return status == LSV_OK && n <= LSV_MAX_REASONING_TAG ? n : 0;
}

void lsv_reasoning_closings(const lsv_tags *tags, const lsv_context *context,
                            const lsv_reasoning_state *state, lsv_closings *closings) {
    lsv_token_list rest = {closings->rest_of_end, 0};
    bool is_begun = false;
    if (state->phase == LSV_PHASE_THINKING) {
        const lsv_text first = lsv_phrase_at(tags->ends, 0);
        const size_t n_written = count_written(tags->ends, state->match);
        rest.count = spell(tags, context, lsv_text_after(first, n_written), rest.tokens);
        /* A line break or a lone < may be no tag, and is no reason to leave out a message. */
        const size_t n_by_chance = tags->has_message ? lsv_count_leading_spaces(first) + 1 : 0;
        is_begun = !tags->are_ids && state->n_forced == 0 && n_written > n_by_chance;
    }
    closings->choices[!is_begun] = rest;
    closings->choices[is_begun] = (lsv_token_list){tags->closing.tokens + state->n_forced,
                                                   tags->closing.count - state->n_forced};
}

bool lsv_reasoning_demand_end(lsv_reasoning_state *state) {
    if (state->phase != LSV_PHASE_THINKING || state->left == 0)
        return false;
    state->left = 0;
    state->is_demanded = true;
    return true;
}

bool lsv_reasoning_is_possible(const lsv_tags *tags, const lsv_reasoning_state *state) {
    const bool is_thinking = state->phase == LSV_PHASE_THINKING;
    const size_t depth = lsv_phrases_depth(is_thinking ? tags->ends : tags->start, state->match);
    if (state->phase > LSV_PHASE_ANSWER || state->n_forced >= tags->closing.count ||
        state->n_spaces > LSV_MAX_SPACE_AFTER_END || (tags->are_ids && depth % LSV_ID_BYTES != 0))
        return false;
    if (!is_thinking)
        return state->left == 0 && state->owed == 0 &&
               (state->phase != LSV_PHASE_FIRST_WORDS || depth < tags->start->longest);
    const bool has_budget =
        state->n_forced == 0 &&
        (state->left == tags->budget || (state->left > 0 && state->left < tags->budget));
    return (has_budget || state->left == 0) && state->owed <= (tags->uses_vocab ? 3 : 0);
}
