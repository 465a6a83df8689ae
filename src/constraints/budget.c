#include "constraints/budget.h"

#include "base/memory.h"
#include "constraints/constraints.h"
#include "constraints/grammar.h"

static lsv_status reserve(lsv_constraint *self, const lsv_context *context) {
    return lsv_state_log_reserve(&((lsv_budget *)self)->log, context);
}

static lsv_status create(const lsv_context *context, lsv_constraint **out) {
    LSV_TRY(lsv_constraint_new(&lsv_budget_constraint, sizeof(lsv_budget), context, out));
    ((lsv_budget *)*out)->log.state_size = sizeof(lsv_reasoning_state);
    return reserve(*out, context);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    lsv_budget *budget = (lsv_budget *)self;
    lsv_tags_release(&budget->tags, allocator);
    lsv_release(allocator, budget->log.states);
}

/* ---- Finding the block that is already open ---- */

static bool ends_turn(const lsv_tags *tags, const lsv_context *context, uint64_t place) {
    const lsv_token token = lsv_token_at_place(context->history, place);
    return lsv_is_end_token(context, token) &&
           (tags->uses_vocab || !lsv_vocab_is_eog(context->vocab, token));
}

/* Each end token, and each generation prompt, starts a turn, in which no earlier text counts. This
 * moves *from to the prompt's last one, and returns whether the tokens from there had any. */
static bool skip_to_last_turn(const lsv_tags *tags, const lsv_context *context,
                              lsv_text_place *from) {
    uint64_t place = context->history->prompt_end;
    while (place > from->place && !ends_turn(tags, context, place - 1))
        place--;
    const bool has_end = place > from->place;
    from->place = place;
    return lsv_find_generation_prompt(context, place, from) || has_end;
}

/* Moves over the prompt from a place to its end. A template that has just closed a block leaves
 * only the answer. Otherwise the reply's first words are yet to come. */
static void read_prompt(const lsv_tags *tags, const lsv_context *context, uint64_t place,
                        lsv_reasoning_state *state) {
    const lsv_history *history = context->history;
    lsv_text_place from = {place, 0};
    if (skip_to_last_turn(tags, context, &from))
        *state = (lsv_reasoning_state){0};
    for (; from.place < history->prompt_end; from.place++, from.offset = 0)
        lsv_reasoning_step(tags, context, state, lsv_token_at_place(history, from.place),
                           from.offset, true);
    if (state->phase == LSV_PHASE_AFTER_END) {
        state->phase = LSV_PHASE_ANSWER;
    } else if (state->phase != LSV_PHASE_THINKING) {
        const bool is_whole = tags->start->states[state->match].match != LSV_NO_PHRASE;
        *state = (lsv_reasoning_state){.n_forced = state->n_forced,
                                       .match = is_whole ? 0 : state->match};
    }
}

static void restart(lsv_constraint *self, const lsv_context *context) {
    lsv_budget *budget = (lsv_budget *)self;
    const lsv_history *history = context->history;
    lsv_reasoning_state state = {0};
    if (history->prompt_end < history->dropped)
        state.phase = LSV_PHASE_ANSWER;
    else
        read_prompt(&budget->tags, context, history->dropped, &state);
    for (uint64_t place = lsv_output_start(history); place < lsv_history_end(history); place++)
        lsv_reasoning_step(&budget->tags, context, &state, lsv_token_at_place(history, place), 0,
                           !lsv_grammar_barred_blocks_at(context, place));
    *(lsv_reasoning_state *)lsv_state_log_restart(&budget->log, context) = state;
}

/* Going on from the last piece keeps a prompt in many pieces as cheap as a whole one. */
static void extend_prompt(lsv_constraint *self, const lsv_context *context, uint64_t place) {
    lsv_budget *budget = (lsv_budget *)self;
    lsv_reasoning_state state = *(lsv_reasoning_state *)lsv_state_at(&budget->log, place);
    if (state.phase == LSV_PHASE_ANSWER)
        state.phase = LSV_PHASE_AFTER_END; /* as it was before read_prompt took that for the end */
    read_prompt(&budget->tags, context, place, &state);
    *(lsv_reasoning_state *)lsv_state_log_restart(&budget->log, context) = state;
}

/* A budget that has not moved is what reading the history gave, so it can be read again. */
static void adapt(lsv_constraint *self, const lsv_context *context) {
    const lsv_budget *budget = (lsv_budget *)self;
    if (budget->log.base == lsv_history_end(context->history) && context->history->dropped == 0 &&
        !((const lsv_reasoning_state *)lsv_state_now(&budget->log, context))->is_demanded)
        restart(self, context);
}

lsv_status lsv_budget_new(const lsv_reasoning_params *params, const lsv_context *context,
                          lsv_constraint **out) {
    LSV_TRY(create(context, out));
    LSV_TRY(lsv_tags_init(&((lsv_budget *)*out)->tags, params, context));
    restart(*out, context);
    return LSV_OK;
}

/* ---- One step ---- */

/* It forces only a closing that the other constraints allow to its end, and otherwise waits. */
static lsv_status mask(lsv_constraint *self, const lsv_context *context,
                       lsv_allowed_tokens *allowed) {
    const lsv_budget *budget = (lsv_budget *)self;
    const lsv_reasoning_state *state = lsv_state_now(&budget->log, context);
    if (!lsv_reasoning_is_due(state))
        return LSV_OK;
    lsv_closings closings;
    lsv_reasoning_closings(&budget->tags, context, state, &closings);
    for (size_t i = 0; i < 2 && allowed->forced < 0; i++) {
        const lsv_token_list choice = closings.choices[i];
        bool is_allowed = choice.count > 0;
        LSV_TRY(lsv_constraints_allow(context, choice.tokens, choice.count, &is_allowed));
        if (is_allowed)
            allowed->forced = choice.tokens[0];
    }
    return LSV_OK;
}

static lsv_status accept(lsv_constraint *self, const lsv_context *context, lsv_token token) {
    lsv_budget *budget = (lsv_budget *)self;
    lsv_reasoning_state *next = lsv_state_log_extend(&budget->log, context);
    if (!next)
        return LSV_FAIL_MEMORY(context->error);
    lsv_reasoning_step(&budget->tags, context, next, token, 0, !lsv_grammar_bars_blocks(context));
    return LSV_OK;
}

static void go_back(lsv_constraint *self, const lsv_context *context) {
    if (lsv_history_end(context->history) < ((lsv_budget *)self)->log.base)
        restart(self, context);
}

/* ---- Copying and saving ---- */

static bool equal(const lsv_constraint *a, const lsv_constraint *b) {
    return lsv_tags_equal(&((const lsv_budget *)a)->tags, &((const lsv_budget *)b)->tags);
}

static lsv_status duplicate(const lsv_constraint *from, const lsv_context *context,
                            lsv_constraint **out) {
    LSV_TRY(create(context, out));
    return lsv_tags_clone(&((lsv_budget *)*out)->tags, &((const lsv_budget *)from)->tags, context);
}

static void copy(lsv_constraint *self, const lsv_constraint *from, const lsv_context *source) {
    lsv_state_log_copy(&((lsv_budget *)self)->log, &((const lsv_budget *)from)->log, source);
}

static const lsv_phrases *awaited(const lsv_constraint *self, const lsv_reasoning_state *state) {
    const lsv_tags *tags = &((const lsv_budget *)self)->tags;
    return state->phase == LSV_PHASE_THINKING ? tags->ends : tags->start;
}

static void write_state(const lsv_constraint *self, const void *at, lsv_writer *writer) {
    const lsv_reasoning_state *state = at;
    const unsigned char small[] = {state->phase, state->owed, state->n_spaces, state->is_demanded};
    lsv_write_u32(writer, (uint32_t)state->left);
    lsv_write_u32(writer, state->n_forced);
    lsv_write_bytes(writer, small, sizeof small);
    lsv_phrases_save_state(awaited(self, state), state->match, writer);
}

/* The start of a state in either version. Returns its four single bytes, or null. */
static const unsigned char *read_counts(lsv_reader *reader, lsv_reasoning_state *state) {
    *state = (lsv_reasoning_state){0};
    lsv_read_words(reader, &state->left, 1);
    state->n_forced = lsv_read_u32(reader);
    return lsv_read_bytes(reader, 4);
}

static bool read_state(const lsv_constraint *self, lsv_reader *reader, uint64_t place, void *at) {
    (void)place;
    lsv_reasoning_state *state = at;
    const unsigned char *small = read_counts(reader, state);
    if (!small || small[3] > 1)
        return false;
    state->phase = small[0];
    state->owed = small[1];
    state->n_spaces = small[2];
    state->is_demanded = small[3];
    state->match = lsv_phrases_load_state(awaited(self, state), reader);
    return lsv_reasoning_is_possible(&((const lsv_budget *)self)->tags, state);
}

static void save(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer) {
    const lsv_budget *budget = (const lsv_budget *)self;
    lsv_tags_save(&budget->tags, writer);
    lsv_state_log_save(&budget->log, context, self, write_state, writer);
}

/* Version 1 names a partial match by its tag, with the ends from 1, and by a count of tokens. */
static bool read_version_1_state(lsv_budget *budget, lsv_reader *reader,
                                 lsv_reasoning_state *state) {
    const unsigned char *small = read_counts(reader, state);
    if (!small || small[0] > 1)
        return false;
    const bool is_inside = small[0];
    const size_t n_matched = (size_t)small[3] * LSV_ID_BYTES;
    state->phase = is_inside ? LSV_PHASE_THINKING : LSV_PHASE_ANSWER;
    state->owed = small[1];
    const lsv_phrases *phrases = awaited(&budget->constraint, state);
    if ((small[2] > 0) != (is_inside && n_matched > 0) || small[2] > phrases->count)
        return false;
    const lsv_text tag = lsv_phrase_at(phrases, small[2] > 0 ? small[2] - 1U : 0);
    if (n_matched >= tag.length)
        return false;
    state->match = lsv_phrases_after(phrases, 0, (lsv_text){tag.bytes, n_matched});
    return lsv_reasoning_is_possible(&budget->tags, state);
}

/* Version 1 has the first state alone, and the places where a block was ended on demand. */
static bool replay_version_1(lsv_budget *budget, lsv_reader *reader, const lsv_context *context) {
    const uint64_t end = lsv_history_end(context->history);
    uint64_t place = budget->log.base = lsv_read_u64(reader);
    if (place < context->history->dropped || place > end)
        return false;
    lsv_reasoning_state *state = lsv_state_at(&budget->log, place);
    if (!read_version_1_state(budget, reader, state))
        return false;
    for (size_t n_demands = lsv_read_count(reader, sizeof(uint64_t));; n_demands--) {
        const uint64_t until = n_demands > 0 ? lsv_read_u64(reader) : end;
        if (n_demands > 0 && (until <= place || until > end))
            return false;
        for (; place < until; place++, state++) {
            state[1] = state[0];
            lsv_reasoning_step(&budget->tags, context, &state[1],
                               lsv_token_at_place(context->history, place), 0, true);
        }
        if (n_demands == 0)
            return !reader->overrun;
        if (!lsv_reasoning_demand_end(state))
            return false;
    }
}

static lsv_status load(lsv_reader *reader, uint32_t version, const lsv_context *context,
                       lsv_constraint **out) {
    LSV_TRY(create(context, out));
    lsv_budget *budget = (lsv_budget *)*out;
    if (version == 1) {
        LSV_TRY(lsv_tags_load_version_1(&budget->tags, reader, context, *out));
        return replay_version_1(budget, reader, context) ? LSV_OK : lsv_fail_saved(context, *out);
    }
    LSV_TRY(lsv_tags_load(&budget->tags, reader, context, *out));
    return lsv_state_log_load(&budget->log, context, *out, read_state, reader);
}

const lsv_constraint_kind lsv_budget_constraint = {
    .name = "reasoning budget",
    .slot = lsv_slot_of_budget,
    .binds_vocab = true,
    .mask = mask,
    .accept = accept,
    .rewind = go_back,
    .restart = restart,
    .extend_prompt = extend_prompt,
    .adapt = adapt,
    .reserve = reserve,
    .equal = equal,
    .duplicate = duplicate,
    .copy = copy,
    .save = save,
    .load = load,
    .release = release,
};
