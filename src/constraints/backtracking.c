#include "constraints/backtracking.h"

#include "base/memory.h"

enum {
    /* Tokens with no text could otherwise keep a phrase's start waiting for ever. */
    MOST_HELD_TOKENS = 2 * LSV_MAX_STRING
};

/* ---- The text that is not final ---- */

static uint64_t floor_of(const lsv_banned_state *s, const lsv_context *context) {
    return s->floor > context->history->dropped ? s->floor : context->history->dropped;
}

/* Goes back from the history's end until it has passed `wanted` bytes, or meets the floor. Returns
 * where it stopped, and in *passed how many bytes it has passed. */
static uint64_t pass_back(const lsv_context *context, uint64_t floor, size_t wanted,
                          size_t *passed) {
    uint64_t place = lsv_history_end(context->history);
    for (*passed = 0; *passed < wanted && place > floor;)
        *passed +=
            lsv_output_text_of(context, lsv_token_at_place(context->history, --place)).length;
    return place;
}

/* The place of the token that holds the byte so far before the history's end. If that byte is
 * final, it is the end itself. */
static uint64_t place_before(const lsv_context *context, uint64_t floor, size_t n_bytes) {
    size_t passed;
    const uint64_t place = pass_back(context, floor, n_bytes, &passed);
    return passed >= n_bytes ? place : lsv_history_end(context->history);
}

size_t lsv_least_begun_in_final_text(const lsv_banned *b, const lsv_context *context) {
    const lsv_banned_state *now = lsv_state_now(&b->log, context);
    if (now->floor > lsv_history_end(context->history))
        return 0;
    size_t n_open;
    pass_back(context, floor_of(now, context), lsv_phrases_depth(b->phrases, now->match), &n_open);
    return n_open + 1;
}

uint64_t lsv_backtracking_settled(const lsv_constraint *self, const lsv_context *context) {
    const lsv_banned *b = (const lsv_banned *)self;
    const lsv_found_phrase found = lsv_banned_found(context);
    if (found.end > 0)
        return found.floor;
    return context->ending->reason != LSV_FINISH_NONE
               ? UINT64_MAX
               : ((const lsv_banned_state *)lsv_state_now(&b->log, context))->floor;
}

/* Moves over the next token's text, and finds the earliest phrase that it completes. */
static void find_phrase(lsv_banned *b, const lsv_context *context, lsv_banned_state *next,
                        lsv_text text) {
    const uint64_t floor = floor_of(next, context);
    const uint64_t end = lsv_history_end(context->history);
    const size_t length = text.length;
    for (uint32_t phrase;
         (phrase = lsv_phrases_find(b->phrases, &next->match, &text)) != LSV_NO_PHRASE;) {
        const size_t n_read = length - text.length;
        const size_t size = lsv_phrase_at(b->phrases, phrase).length;
        const uint64_t start = place_before(context, floor, size > n_read ? size - n_read : 0);
        if (b->found.end == 0 || start < b->found.start)
            b->found = (lsv_found_phrase){floor, start, end + 1};
    }
}

/* After a token of that length, all is final up to the earliest open token that begins a phrase. */
static uint64_t next_floor(const lsv_banned *b, const lsv_context *context,
                           const lsv_banned_state *next, size_t length) {
    const uint64_t end = lsv_history_end(context->history);
    uint64_t floor = floor_of(next, context);
    floor = end - floor > MOST_HELD_TOKENS ? end : floor;
    size_t depth = lsv_phrases_depth(b->phrases, next->match);
    size_t n_open;
    pass_back(context, floor, depth > length ? depth - length : 0, &n_open);
    for (uint32_t match = next->match; depth > n_open + length;) {
        match = b->phrases->states[match].shorter;
        depth = lsv_phrases_depth(b->phrases, match);
    }
    return depth == 0 ? end + 1 : place_before(context, floor, depth > length ? depth - length : 0);
}

void lsv_backtracking_follow(lsv_banned *b, const lsv_context *context, lsv_banned_state *next,
                             lsv_text text) {
    const uint64_t end = lsv_history_end(context->history);
    if (b->found.end <= context->history->dropped)
        b->found = (lsv_found_phrase){0};
    const bool had_ended =
        context->ending->reason != LSV_FINISH_NONE && context->ending->place <= end;
    if (!b->backtracks || had_ended || next->floor > end || b->found.end > 0) {
        next->match = lsv_phrases_after(b->phrases, next->match, text);
        next->floor = end + 1;
        return;
    }
    find_phrase(b, context, next, text);
    next->floor = next_floor(b, context, next, text.length);
}

/* ---- Going back ---- */

/* What a context shift has dropped is final. If that is the whole phrase, it stays. */
lsv_found_phrase lsv_banned_found(const lsv_context *context) {
    const lsv_banned *b = LSV_CONSTRAINT(context->constraints, banned);
    const uint64_t dropped = context->history->dropped;
    if (!b || b->found.end <= dropped)
        return (lsv_found_phrase){0};
    lsv_found_phrase found = b->found;
    found.floor = found.floor > dropped ? found.floor : dropped;
    found.start = found.start >= dropped ? found.start : found.end - 1;
    return found;
}

lsv_status lsv_backtracking_reserve(lsv_banned *b, const lsv_context *context, size_t n) {
    return LSV_GROW(context->allocator, b->bans, b->bans_capacity, b->n_bans, n)
               ? LSV_OK
               : LSV_FAIL_MEMORY(context->error);
}

lsv_status lsv_banned_prepare_ban(const lsv_context *context) {
    lsv_banned *b = LSV_CONSTRAINT(context->constraints, banned);
    return lsv_backtracking_reserve(b, context, b->n_bans + 1);
}

void lsv_banned_ban(const lsv_context *context, lsv_token token, uint64_t floor) {
    lsv_banned *b = LSV_CONSTRAINT(context->constraints, banned);
    b->bans[b->n_bans++] = (lsv_placed_ban){lsv_history_end(context->history), token};
    /* Text that became final on the way to the phrase may have been sent, so it stays final. */
    ((lsv_banned_state *)lsv_state_now(&b->log, context))->floor = floor;
}

void lsv_banned_give_up(const lsv_context *context) {
    lsv_banned *b = LSV_CONSTRAINT(context->constraints, banned);
    const uint64_t end = lsv_history_end(context->history);
    while (b->n_bans > 0 && b->bans[b->n_bans - 1].place == end)
        b->n_bans--;
    ((lsv_banned_state *)lsv_state_now(&b->log, context))->floor = end + 1;
}

/* ---- Saving ---- */

void lsv_backtracking_save(const lsv_banned *b, lsv_writer *writer) {
    lsv_write_u64(writer, b->found.floor);
    lsv_write_u64(writer, b->found.start);
    lsv_write_u64(writer, b->found.end);
    lsv_write_u32(writer, (uint32_t)b->n_bans);
    for (size_t i = 0; i < b->n_bans; i++) {
        lsv_write_u64(writer, b->bans[i].place);
        lsv_write_u32(writer, (uint32_t)b->bans[i].token);
    }
}

lsv_status lsv_backtracking_load(lsv_banned *b, lsv_reader *reader, const lsv_context *context) {
    const uint64_t end = lsv_history_end(context->history);
    lsv_found_phrase *found = &b->found;
    found->floor = lsv_read_u64(reader);
    found->start = lsv_read_u64(reader);
    found->end = lsv_read_u64(reader);
    bool is_sound = found->floor <= found->start && found->end <= end &&
                    (found->start < found->end || found->start + found->end == 0);
    const size_t n = lsv_read_count(reader, sizeof(uint64_t) + sizeof(lsv_token));
    LSV_TRY(lsv_backtracking_reserve(b, context, n));
    for (uint64_t earliest = 0; is_sound && b->n_bans < n;) {
        const uint64_t place = lsv_read_u64(reader);
        const uint32_t token = lsv_read_u32(reader);
        is_sound = place >= earliest && place <= end && token < (uint32_t)context->n_vocab;
        b->bans[b->n_bans++] = (lsv_placed_ban){place, (lsv_token)token};
        earliest = place;
    }
    return is_sound ? LSV_OK : lsv_fail_saved(context, &b->constraint);
}
