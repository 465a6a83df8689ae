#include "constraints/stop.h"

#include "base/memory.h"
#include "constraints/phrase_lists.h"
#include "constraints/state_log.h"

typedef struct stop {
    lsv_constraint constraint;
    lsv_phrases *strings;
    lsv_state_log log; /* of the strings' states */
} stop;

static lsv_status reserve(lsv_constraint *self, const lsv_context *context) {
    return lsv_state_log_reserve(&((stop *)self)->log, context);
}

static lsv_status create(const lsv_context *context, lsv_constraint **out) {
    LSV_TRY(lsv_constraint_new(&lsv_stop_constraint, sizeof(stop), context, out));
    ((stop *)*out)->log.state_size = sizeof(uint32_t);
    return reserve(*out, context);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    lsv_release(allocator, ((stop *)self)->strings);
    lsv_release(allocator, ((stop *)self)->log.states);
}

static void restart(lsv_constraint *self, const lsv_context *context) {
    stop *s = (stop *)self;
    *(uint32_t *)lsv_state_log_restart(&s->log, context) =
        lsv_phrases_state_at(s->strings, context, lsv_history_end(context->history));
}

lsv_status lsv_stop_new(const char *const *strings, size_t n, const lsv_context *context,
                        lsv_constraint **out) {
    lsv_phrases *phrases = NULL;
    LSV_TRY(lsv_phrases_of_strings(strings, n, "stop string", false, context, &phrases));
    if (!phrases)
        return LSV_OK;
    const lsv_status status = create(context, out);
    if (status != LSV_OK) {
        lsv_release(context->allocator, phrases);
        return status;
    }
    ((stop *)*out)->strings = phrases;
    restart(*out, context);
    return LSV_OK;
}

const char *lsv_stop_string(const lsv_constraint *self, uint32_t index) {
    const stop *s = (const stop *)self;
    return s && index < s->strings->count ? lsv_phrase_at(s->strings, index).bytes : NULL;
}

/* ---- Following the text ---- */

/* A control token is no part of the text, but a stop string that is exactly its piece names it. */
static uint32_t string_naming(const lsv_phrases *strings, lsv_text piece) {
    const uint32_t match = strings->states[lsv_phrases_after(strings, 0, piece)].match;
    const bool is_whole =
        match != LSV_NO_PHRASE && lsv_phrase_at(strings, match).length == piece.length;
    return is_whole ? match : LSV_NO_PHRASE;
}

static lsv_status accept(lsv_constraint *self, const lsv_context *context, lsv_token token) {
    stop *s = (stop *)self;
    uint32_t *state = lsv_state_log_extend(&s->log, context);
    if (!state)
        return LSV_FAIL_MEMORY(context->error);
    lsv_text text = lsv_output_text_of(context, token);
    size_t cut = 0;
    uint32_t match = LSV_NO_PHRASE;
    if (text.length > 0) {
        match = lsv_phrases_find(s->strings, state, &text);
        if (match != LSV_NO_PHRASE)
            cut = lsv_phrase_at(s->strings, match).length + text.length;
        *state = lsv_phrases_after(s->strings, *state, text);
    } else if (!lsv_token_finishes(context, token)) {
        match = string_naming(s->strings, lsv_piece_of(context, token));
    }
    if (match != LSV_NO_PHRASE && context->ending->reason == LSV_FINISH_NONE)
        *context->ending = (lsv_ending){
            LSV_FINISH_STOP_STRING, lsv_history_end(context->history) + 1, (uint32_t)cut, match};
    return LSV_OK;
}

static void go_back(lsv_constraint *self, const lsv_context *context) {
    if (lsv_history_end(context->history) < ((stop *)self)->log.base)
        restart(self, context);
}

/* Backtracking may keep open a place from before the strings were added. */
static size_t held(const lsv_constraint *self, const lsv_context *context, uint64_t place) {
    const stop *s = (const stop *)self;
    if (place < context->history->dropped)
        return 0;
    const uint32_t state = place < s->log.base ? lsv_phrases_state_at(s->strings, context, place)
                                               : *(const uint32_t *)lsv_state_at(&s->log, place);
    return lsv_phrases_depth(s->strings, state);
}

/* ---- Copying and saving ---- */

static bool equal(const lsv_constraint *a, const lsv_constraint *b) {
    return lsv_phrases_equal(((const stop *)a)->strings, ((const stop *)b)->strings);
}

static lsv_status duplicate(const lsv_constraint *from, const lsv_context *context,
                            lsv_constraint **out) {
    LSV_TRY(create(context, out));
    stop *s = (stop *)*out;
    s->strings = lsv_phrases_clone(((const stop *)from)->strings, context->allocator);
    return s->strings ? LSV_OK : LSV_FAIL_MEMORY(context->error);
}

static void copy(lsv_constraint *self, const lsv_constraint *from, const lsv_context *source) {
    lsv_state_log_copy(&((stop *)self)->log, &((const stop *)from)->log, source);
}

static void write_state(const lsv_constraint *self, const void *state, lsv_writer *writer) {
    lsv_phrases_save_state(((const stop *)self)->strings, *(const uint32_t *)state, writer);
}

static bool read_state(const lsv_constraint *self, lsv_reader *reader, uint64_t place,
                       void *state) {
    (void)place;
    *(uint32_t *)state = lsv_phrases_load_state(((const stop *)self)->strings, reader);
    return true;
}

static void save(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer) {
    const stop *s = (const stop *)self;
    lsv_phrases_save(s->strings, writer);
    lsv_state_log_save(&s->log, context, self, write_state, writer);
}

static lsv_status load(lsv_reader *reader, uint32_t version, const lsv_context *context,
                       lsv_constraint **out) {
    (void)version;
    LSV_TRY(create(context, out));
    stop *s = (stop *)*out;
    LSV_TRY(lsv_phrases_load(reader, false, context, *out, &s->strings));
    return lsv_state_log_load(&s->log, context, *out, read_state, reader);
}

const lsv_constraint_kind lsv_stop_constraint = {
    .name = "list of stop strings",
    .slot = lsv_slot_of_stop,
    .held = held,
    .accept = accept,
    .rewind = go_back,
    .restart = restart,
    .reserve = reserve,
    .equal = equal,
    .duplicate = duplicate,
    .copy = copy,
    .save = save,
    .load = load,
    .release = release,
};
