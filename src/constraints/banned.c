#include "constraints/banned.h"

#include "base/mask.h"
#include "base/memory.h"
#include "constraints/backtracking.h"
#include "constraints/phrase_lists.h"

static lsv_status reserve(lsv_constraint *self, const lsv_context *context) {
    return lsv_state_log_reserve(&((lsv_banned *)self)->log, context);
}

static lsv_status create(bool backtracks, const lsv_context *context, lsv_constraint **out) {
    LSV_TRY(lsv_constraint_new(&lsv_banned_constraint, sizeof(lsv_banned), context, out));
    lsv_banned *b = (lsv_banned *)*out;
    b->backtracks = backtracks;
    b->log.state_size = sizeof(lsv_banned_state);
    return reserve(*out, context);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    lsv_banned *b = (lsv_banned *)self;
    lsv_completers_release(&b->completers, allocator);
    lsv_release(allocator, b->phrases);
    lsv_release(allocator, b->log.states);
    lsv_release(allocator, b->bans);
}

static void restart(lsv_constraint *self, const lsv_context *context) {
    lsv_banned *b = (lsv_banned *)self;
    const uint64_t end = lsv_history_end(context->history);
    *(lsv_banned_state *)lsv_state_log_restart(&b->log, context) =
        (lsv_banned_state){end, lsv_phrases_state_at(b->phrases, context, end)};
    b->found = (lsv_found_phrase){0};
    b->n_bans = 0;
}

static void adapt(lsv_constraint *self, const lsv_context *context) {
    lsv_completers_adapt(&((lsv_banned *)self)->completers, context);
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
    lsv_banned *b = (lsv_banned *)*out;
    b->phrases = phrases;
    restart(*out, context);
    return lsv_completers_init(&b->completers, phrases, NULL, context);
}

/* ---- One step ---- */

static lsv_status mask(lsv_constraint *self, const lsv_context *context,
                       lsv_allowed_tokens *allowed) {
    lsv_banned *b = (lsv_banned *)self;
    const lsv_banned_state *now = lsv_state_now(&b->log, context);
    const size_t least_begun = b->backtracks ? lsv_least_begun_in_final_text(b, context) : 0;
    allowed->mask =
        lsv_completers_mask(&b->completers, b->phrases, now->match, least_begun, context);
    const uint64_t end = lsv_history_end(context->history);
    for (size_t i = b->n_bans; i > 0 && b->bans[i - 1].place == end; i--) {
        if (allowed->mask != b->completers.mask)
            allowed->mask = lsv_mask_copy(b->completers.mask, allowed->mask, context->n_vocab);
        lsv_mask_remove(b->completers.mask, b->bans[i - 1].token);
    }
    return LSV_OK;
}

static lsv_status allows(lsv_constraint *self, const lsv_context *context, const lsv_token *tokens,
                         size_t n, bool *allowed) {
    const lsv_banned *b = (lsv_banned *)self;
    uint32_t match = ((const lsv_banned_state *)lsv_state_now(&b->log, context))->match;
    for (size_t i = 0; *allowed && i < n; i++) {
        lsv_text text = lsv_output_text_of(context, tokens[i]);
        *allowed = lsv_phrases_find(b->phrases, &match, &text) == LSV_NO_PHRASE;
    }
    return LSV_OK;
}

/* It refuses nothing, as an engine may accept any token that it did not sample. */
static lsv_status accept(lsv_constraint *self, const lsv_context *context, lsv_token token) {
    lsv_banned *b = (lsv_banned *)self;
    lsv_banned_state *next = lsv_state_log_extend(&b->log, context);
    if (!next)
        return LSV_FAIL_MEMORY(context->error);
    lsv_backtracking_follow(b, context, next, lsv_output_text_of(context, token));
    return LSV_OK;
}

static void go_back(lsv_constraint *self, const lsv_context *context) {
    lsv_banned *b = (lsv_banned *)self;
    const uint64_t end = lsv_history_end(context->history);
    if (end < b->log.base)
        restart(self, context);
    if (b->found.end > end)
        b->found = (lsv_found_phrase){0};
    while (b->n_bans > 0 && b->bans[b->n_bans - 1].place > end)
        b->n_bans--;
}

/* ---- Copying and saving ---- */

static bool equal(const lsv_constraint *first, const lsv_constraint *second) {
    const lsv_banned *a = (const lsv_banned *)first;
    const lsv_banned *b = (const lsv_banned *)second;
    return a->backtracks == b->backtracks && lsv_phrases_equal(a->phrases, b->phrases);
}

static lsv_status duplicate(const lsv_constraint *original, const lsv_context *context,
                            lsv_constraint **out) {
    const lsv_banned *from = (const lsv_banned *)original;
    LSV_TRY(create(from->backtracks, context, out));
    lsv_banned *b = (lsv_banned *)*out;
    b->phrases = lsv_phrases_clone(from->phrases, context->allocator);
    if (!b->phrases)
        return LSV_FAIL_MEMORY(context->error);
    return lsv_completers_init(&b->completers, b->phrases, &from->completers, context);
}

static lsv_status prepare_copy(lsv_constraint *self, const lsv_context *context,
                               const lsv_constraint *from, const lsv_context *source) {
    (void)source;
    return lsv_backtracking_reserve((lsv_banned *)self, context,
                                    ((const lsv_banned *)from)->n_bans);
}

static void copy(lsv_constraint *self, const lsv_constraint *original, const lsv_context *source) {
    lsv_banned *b = (lsv_banned *)self;
    const lsv_banned *from = (const lsv_banned *)original;
    lsv_state_log_copy(&b->log, &from->log, source);
    lsv_mask_copy(b->completers.harmless, from->completers.harmless, source->n_vocab);
    b->found = from->found;
    for (b->n_bans = 0; b->n_bans < from->n_bans; b->n_bans++)
        b->bans[b->n_bans] = from->bans[b->n_bans];
}

static void write_state(const lsv_constraint *self, const void *at, lsv_writer *writer) {
    const lsv_banned_state *s = at;
    lsv_write_u64(writer, s->floor);
    lsv_phrases_save_state(((const lsv_banned *)self)->phrases, s->match, writer);
}

static bool read_state(const lsv_constraint *self, lsv_reader *reader, uint64_t place, void *at) {
    const lsv_banned *b = (const lsv_banned *)self;
    lsv_banned_state *s = at;
    s->floor = lsv_read_u64(reader);
    s->match = lsv_phrases_load_state(b->phrases, reader);
    return s->floor <= place + 1;
}

static void save(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer) {
    const lsv_banned *b = (const lsv_banned *)self;
    lsv_write_u32(writer, b->backtracks);
    lsv_phrases_save(b->phrases, writer);
    lsv_state_log_save(&b->log, context, self, write_state, writer);
    lsv_backtracking_save(b, writer);
}

static lsv_status load(lsv_reader *reader, uint32_t version, const lsv_context *context,
                       lsv_constraint **out) {
    (void)version;
    LSV_TRY(create(lsv_read_u32(reader) != 0, context, out));
    lsv_banned *b = (lsv_banned *)*out;
    LSV_TRY(lsv_check_saved_vocab(context, *out));
    LSV_TRY(lsv_phrases_load(reader, true, context, *out, &b->phrases));
    LSV_TRY(lsv_state_log_load(&b->log, context, *out, read_state, reader));
    LSV_TRY(lsv_backtracking_load(b, reader, context));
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
    .settled = lsv_backtracking_settled,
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
