#include "constraints/banned.h"

#include "base/mask.h"
#include "base/memory.h"
#include "constraints/completers.h"
#include "constraints/state_log.h"
#include "constraints/strings.h"

enum {
    /* Tokens with no text could otherwise keep a phrase's start waiting for ever. */
    MOST_HELD_TOKENS = 2 * LSV_MAX_STRING
};

typedef struct state {
    uint64_t floor; /* the tokens before this place are final; it may be the next one */
    uint32_t match;
} state;

typedef struct ban {
    uint64_t place;
    lsv_token token;
} ban;

typedef struct banned {
    lsv_constraint constraint;
    bool backtracks;
    lsv_phrases *phrases;
    lsv_completers completers;
    lsv_state_log log;
    lsv_found_phrase found;
    ban *bans; /* by place */
    size_t n_bans;
    size_t bans_capacity;
} banned;

static lsv_status reserve(lsv_constraint *self, const lsv_context *context) {
    return lsv_state_log_reserve(&((banned *)self)->log, context);
}

static lsv_status create(bool backtracks, const lsv_context *context, lsv_constraint **out) {
    LSV_TRY(lsv_constraint_new(&lsv_banned_constraint, sizeof(banned), context, out));
    banned *b = (banned *)*out;
    b->backtracks = backtracks;
    b->log.state_size = sizeof(state);
    return reserve(*out, context);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    banned *b = (banned *)self;
    lsv_completers_release(&b->completers, allocator);
    lsv_release(allocator, b->phrases);
    lsv_release(allocator, b->log.states);
    lsv_release(allocator, b->bans);
}

static void restart(lsv_constraint *self, const lsv_context *context) {
    banned *b = (banned *)self;
    *(state *)lsv_state_log_restart(&b->log, context) =
        (state){lsv_history_end(context->history), lsv_phrases_after_output(b->phrases, context)};
    b->found = (lsv_found_phrase){0};
    b->n_bans = 0;
}

static void adapt(lsv_constraint *self, const lsv_context *context) {
    lsv_completers_adapt(&((banned *)self)->completers, context);
}

lsv_status lsv_banned_new(const char *const *strings, size_t n, bool backtracks,
                          const lsv_context *context, lsv_constraint **out) {
    lsv_phrases *phrases = NULL;
    LSV_TRY(lsv_phrases_of_strings(strings, n, "banned phrase", true, context, &phrases));
    if (!phrases)
        return LSV_OK;
    const lsv_status status = create(backtracks, context, out);
    if (status != LSV_OK) {
        lsv_release(context->allocator, phrases);
        return status;
    }
    banned *b = (banned *)*out;
    b->phrases = phrases;
    restart(*out, context);
    return lsv_completers_init(&b->completers, phrases, NULL, context);
}

/* ---- The text that is not final ---- */

static uint64_t floor_of(const state *s, const lsv_context *context) {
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

static lsv_status mask(lsv_constraint *self, const lsv_context *context,
                       lsv_allowed_tokens *allowed) {
    banned *b = (banned *)self;
    const state *now = lsv_state_now(&b->log, context);
    const uint64_t end = lsv_history_end(context->history);
    size_t least_begun = 0;
    if (b->backtracks && now->floor <= end) {
        /* A phrase with more bytes than are open starts in final text. */
        const size_t depth = lsv_phrases_depth(b->phrases, now->match);
        pass_back(context, floor_of(now, context), depth, &least_begun);
        least_begun++;
    }
    allowed->mask =
        lsv_completers_mask(&b->completers, b->phrases, now->match, least_begun, context);
    for (size_t i = b->n_bans; i > 0 && b->bans[i - 1].place == end; i--) {
        if (allowed->mask != b->completers.mask)
            allowed->mask = lsv_mask_copy(b->completers.mask, allowed->mask, context->n_vocab);
        lsv_mask_remove(b->completers.mask, b->bans[i - 1].token);
    }
    return LSV_OK;
}

static lsv_status allows(lsv_constraint *self, const lsv_context *context, const lsv_token *tokens,
                         size_t n, bool *allowed) {
    const banned *b = (banned *)self;
    uint32_t match = ((const state *)lsv_state_now(&b->log, context))->match;
    for (size_t i = 0; *allowed && i < n; i++) {
        lsv_text text = lsv_output_text_of(context, tokens[i]);
        *allowed = lsv_phrases_find(b->phrases, &match, &text) == LSV_NO_PHRASE;
    }
    return LSV_OK;
}

static uint64_t settled(const lsv_constraint *self, const lsv_context *context) {
    const banned *b = (const banned *)self;
    const lsv_found_phrase found = lsv_banned_found(context);
    if (found.end > 0)
        return found.floor;
    return context->ending->reason != LSV_FINISH_NONE
               ? UINT64_MAX
               : ((const state *)lsv_state_now(&b->log, context))->floor;
}

/* Moves over the next token's text, and finds the earliest phrase that it completes. */
static void find_phrase(banned *b, const lsv_context *context, state *next, lsv_text text) {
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
static uint64_t next_floor(const banned *b, const lsv_context *context, const state *next,
                           size_t length) {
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

/* It refuses nothing, as an engine may accept any token that it did not sample. */
static lsv_status accept(lsv_constraint *self, const lsv_context *context, lsv_token token) {
    banned *b = (banned *)self;
    state *next = lsv_state_log_extend(&b->log, context);
    if (!next)
        return LSV_FAIL_MEMORY(context->error);
    const lsv_text text = lsv_output_text_of(context, token);
    const uint64_t end = lsv_history_end(context->history);
    if (b->found.end <= context->history->dropped)
        b->found = (lsv_found_phrase){0};
    const bool had_ended =
        context->ending->reason != LSV_FINISH_NONE && context->ending->place <= end;
    if (!b->backtracks || had_ended || next->floor > end || b->found.end > 0) {
        next->match = lsv_phrases_after(b->phrases, next->match, text);
        next->floor = end + 1;
        return LSV_OK;
    }
    find_phrase(b, context, next, text);
    next->floor = next_floor(b, context, next, text.length);
    return LSV_OK;
}

static void go_back(lsv_constraint *self, const lsv_context *context) {
    banned *b = (banned *)self;
    const uint64_t end = lsv_history_end(context->history);
    if (end < b->log.base)
        restart(self, context);
    if (b->found.end > end)
        b->found = (lsv_found_phrase){0};
    while (b->n_bans > 0 && b->bans[b->n_bans - 1].place > end)
        b->n_bans--;
}

/* ---- Backtracking ---- */

/* What a context shift has dropped is final. If that is the whole phrase, it stays. */
lsv_found_phrase lsv_banned_found(const lsv_context *context) {
    const banned *b = LSV_CONSTRAINT(context->constraints, banned);
    const uint64_t dropped = context->history->dropped;
    if (!b || b->found.end <= dropped)
        return (lsv_found_phrase){0};
    lsv_found_phrase found = b->found;
    found.floor = found.floor > dropped ? found.floor : dropped;
    found.start = found.start >= dropped ? found.start : found.end - 1;
    return found;
}

static lsv_status reserve_bans(banned *b, const lsv_context *context, size_t n) {
    return LSV_GROW(context->allocator, b->bans, b->bans_capacity, b->n_bans, n)
               ? LSV_OK
               : LSV_FAIL_MEMORY(context->error);
}

lsv_status lsv_banned_prepare_ban(const lsv_context *context) {
    banned *b = LSV_CONSTRAINT(context->constraints, banned);
    return reserve_bans(b, context, b->n_bans + 1);
}

void lsv_banned_ban(const lsv_context *context, lsv_token token, uint64_t floor) {
    banned *b = LSV_CONSTRAINT(context->constraints, banned);
    b->bans[b->n_bans++] = (ban){lsv_history_end(context->history), token};
    /* Text that became final on the way to the phrase may have been sent, so it stays final. */
    ((state *)lsv_state_now(&b->log, context))->floor = floor;
}

void lsv_banned_give_up(const lsv_context *context) {
    banned *b = LSV_CONSTRAINT(context->constraints, banned);
    const uint64_t end = lsv_history_end(context->history);
    while (b->n_bans > 0 && b->bans[b->n_bans - 1].place == end)
        b->n_bans--;
    ((state *)lsv_state_now(&b->log, context))->floor = end + 1;
}

/* ---- Copying and saving ---- */

static bool equal(const lsv_constraint *first, const lsv_constraint *second) {
    const banned *a = (const banned *)first;
    const banned *b = (const banned *)second;
    return a->backtracks == b->backtracks && lsv_phrases_equal(a->phrases, b->phrases);
}

static lsv_status duplicate(const lsv_constraint *original, const lsv_context *context,
                            lsv_constraint **out) {
    const banned *from = (const banned *)original;
    LSV_TRY(create(from->backtracks, context, out));
    banned *b = (banned *)*out;
    b->phrases = lsv_phrases_clone(from->phrases, context->allocator);
    if (!b->phrases)
        return LSV_FAIL_MEMORY(context->error);
    return lsv_completers_init(&b->completers, b->phrases, &from->completers, context);
}

static lsv_status prepare_copy(lsv_constraint *self, const lsv_context *context,
                               const lsv_constraint *from, const lsv_context *source) {
    (void)source;
    return reserve_bans((banned *)self, context, ((const banned *)from)->n_bans);
}

static void copy(lsv_constraint *self, const lsv_constraint *original, const lsv_context *source) {
    banned *b = (banned *)self;
    const banned *from = (const banned *)original;
    lsv_state_log_copy(&b->log, &from->log, source);
    lsv_mask_copy(b->completers.harmless, from->completers.harmless, source->n_vocab);
    b->found = from->found;
    for (b->n_bans = 0; b->n_bans < from->n_bans; b->n_bans++)
        b->bans[b->n_bans] = from->bans[b->n_bans];
}

static void write_state(const lsv_constraint *self, const void *at, lsv_writer *writer) {
    const state *s = at;
    lsv_write_u64(writer, s->floor);
    lsv_phrases_save_state(((const banned *)self)->phrases, s->match, writer);
}

static bool read_state(const lsv_constraint *self, lsv_reader *reader, uint64_t place, void *at) {
    const banned *b = (const banned *)self;
    state *s = at;
    s->floor = lsv_read_u64(reader);
    s->match = lsv_phrases_load_state(b->phrases, reader);
    return s->floor <= place + 1;
}

static void save(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer) {
    const banned *b = (const banned *)self;
    lsv_write_u32(writer, b->backtracks);
    lsv_phrases_save(b->phrases, writer);
    lsv_state_log_save(&b->log, context, self, write_state, writer);
    lsv_write_u64(writer, b->found.floor);
    lsv_write_u64(writer, b->found.start);
    lsv_write_u64(writer, b->found.end);
    lsv_write_u32(writer, (uint32_t)b->n_bans);
    for (size_t i = 0; i < b->n_bans; i++) {
        lsv_write_u64(writer, b->bans[i].place);
        lsv_write_u32(writer, (uint32_t)b->bans[i].token);
    }
}

static lsv_status load_backtracking(banned *b, lsv_reader *reader, const lsv_context *context) {
    const uint64_t end = lsv_history_end(context->history);
    lsv_found_phrase *found = &b->found;
    found->floor = lsv_read_u64(reader);
    found->start = lsv_read_u64(reader);
    found->end = lsv_read_u64(reader);
    bool is_sound = found->floor <= found->start && found->end <= end &&
                    (found->start < found->end || found->start + found->end == 0);
    const size_t n = lsv_read_count(reader, sizeof(uint64_t) + sizeof(lsv_token));
    LSV_TRY(reserve_bans(b, context, n));
    for (uint64_t earliest = 0; is_sound && b->n_bans < n;) {
        const uint64_t place = lsv_read_u64(reader);
        const uint32_t token = lsv_read_u32(reader);
        is_sound = place >= earliest && place <= end && token < (uint32_t)context->n_vocab;
        b->bans[b->n_bans++] = (ban){place, (lsv_token)token};
        earliest = place;
    }
    return is_sound ? LSV_OK : lsv_fail_saved(context, &b->constraint);
}

static lsv_status load(lsv_reader *reader, uint32_t version, const lsv_context *context,
                       lsv_constraint **out) {
    (void)version;
    LSV_TRY(create(lsv_read_u32(reader) != 0, context, out));
    banned *b = (banned *)*out;
    LSV_TRY(lsv_check_saved_vocab(context, *out));
    LSV_TRY(lsv_phrases_load(reader, true, context, *out, &b->phrases));
    LSV_TRY(lsv_state_log_load(&b->log, context, *out, read_state, reader));
    LSV_TRY(load_backtracking(b, reader, context));
    LSV_TRY(lsv_completers_init(&b->completers, b->phrases, NULL, context));
    adapt(*out, context);
    return LSV_OK;
}

const lsv_constraint_kind lsv_banned_constraint = {
    .name = "list of banned phrases",
    .slot = lsv_slot_of_banned,
    .binds_vocab = true,
    .mask = mask,
    .allows = allows,
    .settled = settled,
    .accept = accept,
    .rewind = go_back,
    .restart = restart,
    .adapt = adapt,
    .reserve = reserve,
    .equal = equal,
    .duplicate = duplicate,
    .prepare_copy = prepare_copy,
    .copy = copy,
    .save = save,
    .load = load,
    .release = release,
};
