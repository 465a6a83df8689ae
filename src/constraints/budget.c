#include "constraints/budget.h"

#include "base/memory.h"

#include <string.h>

enum {
    /* A template may put a line break or a few words after the start. A start that lies further
     * back in the prompt is only being mentioned. */
    PROMPT_TOKENS_AFTER_START = 16
};

static size_t index_now(const lsv_budget *budget, const lsv_context *context) {
    return (size_t)(lsv_history_end(context->history) - budget->base);
}

/* The states before this one are for places that a context shift has put beyond rewind's reach. */
static size_t index_of_oldest(const lsv_budget *budget, const lsv_context *context) {
    const uint64_t dropped = context->history->dropped;
    return dropped > budget->base ? (size_t)(dropped - budget->base) : 0;
}

lsv_reasoning_state *lsv_budget_now(const lsv_budget *budget, const lsv_history *history) {
    return &budget->states[lsv_history_end(history) - budget->base];
}

static lsv_status grow(lsv_budget *budget, const lsv_context *context, size_t length) {
    if (!LSV_GROW(context->allocator, budget->states, budget->capacity, budget->capacity,
                  length + 1))
        return LSV_FAIL_MEMORY(context->error);
    return LSV_OK;
}

static lsv_status reserve(lsv_constraint *self, const lsv_context *context) {
    return grow((lsv_budget *)self, context, context->history->capacity);
}

static lsv_status create(const lsv_context *context, lsv_constraint **out) {
    LSV_TRY(lsv_constraint_new(&lsv_budget_constraint, sizeof(lsv_budget), context, out));
    return reserve(*out, context);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    lsv_budget *budget = (lsv_budget *)self;
    lsv_release(allocator, budget->rules.tokens);
    lsv_release(allocator, budget->states);
}

/* The index of the first token that can open a block: one of the prompt's last, after any turn that
 * has ended there. */
static size_t first_token_in_view(const lsv_budget *budget, const lsv_context *context) {
    const lsv_history *history = context->history;
    if (history->prompt_end <= history->dropped)
        return 0;
    const uint64_t n_prompt = history->prompt_end - history->dropped;
    size_t first = n_prompt < history->length ? (size_t)n_prompt : history->length;
    size_t reach = lsv_reasoning_length(&budget->rules, 0) + (size_t)PROMPT_TOKENS_AFTER_START;
    for (; first > 0 && reach > 0; first--, reach--)
        if (budget->rules.uses_vocab &&
            lsv_vocab_is_eog(context->vocab, history->tokens[first - 1]))
            break;
    return first;
}

static void restart(lsv_constraint *self, const lsv_context *context) {
    lsv_budget *budget = (lsv_budget *)self;
    const lsv_history *history = context->history;
    lsv_reasoning_state state = {0};
    for (size_t i = first_token_in_view(budget, context); i < history->length; i++)
        lsv_reasoning_step(&budget->rules, context->vocab, &state, history->tokens[i]);
    budget->base = lsv_history_end(history);
    budget->states[0] = state;
}

/* `to` may be `from`. */
static void keep_reachable_states(lsv_budget *to, const lsv_budget *from,
                                  const lsv_context *context) {
    const size_t oldest = index_of_oldest(from, context);
    const size_t n = index_now(from, context) - oldest + 1;
    memmove(to->states, from->states + oldest, n * sizeof *to->states);
    to->base = from->base + oldest;
}

lsv_status lsv_budget_new(const lsv_reasoning_params *params, const lsv_context *context,
                          lsv_constraint **out) {
    LSV_TRY(create(context, out));
    lsv_reasoning *rules = &((lsv_budget *)*out)->rules;
    LSV_TRY(
        lsv_reasoning_init(rules, params, context->n_vocab, context->allocator, context->error));
    rules->uses_vocab = context->vocab != NULL;
    restart(*out, context);
    return LSV_OK;
}

static lsv_status mask(lsv_constraint *self, const lsv_context *context,
                       lsv_allowed_tokens *allowed) {
    const lsv_budget *budget = (lsv_budget *)self;
    allowed->forced =
        lsv_reasoning_forced(&budget->rules, lsv_budget_now(budget, context->history));
    return LSV_OK;
}

static lsv_status accept(lsv_constraint *self, const lsv_context *context, lsv_token token) {
    lsv_budget *budget = (lsv_budget *)self;
    if (index_now(budget, context) + 1 == budget->capacity) {
        keep_reachable_states(budget, budget, context);
        LSV_TRY(grow(budget, context, index_now(budget, context) + 1));
    }
    lsv_reasoning_state *now = lsv_budget_now(budget, context->history);
    now[1] = now[0];
    lsv_reasoning_step(&budget->rules, context->vocab, &now[1], token);
    return LSV_OK;
}

static void go_back(lsv_constraint *self, const lsv_context *context) {
    if (lsv_history_end(context->history) < ((lsv_budget *)self)->base)
        restart(self, context);
}

/* ---- Copying and saving ---- */

static bool equal(const lsv_constraint *a, const lsv_constraint *b) {
    return lsv_reasoning_equal(&((const lsv_budget *)a)->rules, &((const lsv_budget *)b)->rules);
}

static lsv_status duplicate(const lsv_constraint *from, const lsv_context *context,
                            lsv_constraint **out) {
    LSV_TRY(create(context, out));
    return lsv_reasoning_clone(&((lsv_budget *)*out)->rules, &((const lsv_budget *)from)->rules,
                               context->allocator, context->error);
}

static lsv_status copy(lsv_constraint *self, const lsv_context *context, const lsv_constraint *from,
                       const lsv_context *source) {
    (void)context;
    keep_reachable_states((lsv_budget *)self, (const lsv_budget *)from, source);
    return LSV_OK;
}

static void save(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer) {
    const lsv_budget *budget = (const lsv_budget *)self;
    const size_t oldest = index_of_oldest(budget, context);
    const size_t now = index_now(budget, context);
    lsv_reasoning_save(&budget->rules, writer);
    lsv_write_u64(writer, budget->base + oldest);
    lsv_reasoning_save_state(&budget->states[oldest], writer);

    uint32_t n_demands = 0;
    for (size_t i = oldest + 1; i <= now; i++)
        n_demands += budget->states[i].demanded;
    lsv_write_u32(writer, n_demands);
    for (size_t i = oldest + 1; i <= now; i++)
        if (budget->states[i].demanded)
            lsv_write_u64(writer, budget->base + i);
}

/* Derives the states after index *done, up to `place`. */
static void replay_to(lsv_budget *budget, const lsv_context *context, size_t *done,
                      uint64_t place) {
    const size_t first = (size_t)(budget->base - context->history->dropped);
    for (; budget->base + *done < place; ++*done) {
        lsv_reasoning_state *state = &budget->states[*done];
        state[1] = state[0];
        lsv_reasoning_step(&budget->rules, context->vocab, &state[1],
                           context->history->tokens[first + *done]);
    }
}

static bool load_states(lsv_budget *budget, lsv_reader *reader, const lsv_context *context) {
    const uint64_t end = lsv_history_end(context->history);
    budget->base = lsv_read_u64(reader);
    if (budget->base < context->history->dropped || budget->base > end ||
        !lsv_reasoning_load_state(&budget->rules, reader, &budget->states[0]))
        return false;

    size_t done = 0;
    for (size_t n_demands = lsv_read_count(reader, sizeof(uint64_t)); n_demands > 0; n_demands--) {
        const uint64_t place = lsv_read_u64(reader);
        if (place <= budget->base + done || place > end)
            return false;
        replay_to(budget, context, &done, place);
        if (!lsv_reasoning_demand_end(&budget->states[done]))
            return false;
    }
    replay_to(budget, context, &done, end);
    return !reader->overrun;
}

static lsv_status load(lsv_reader *reader, const lsv_context *context, lsv_constraint **out) {
    LSV_TRY(create(context, out));
    lsv_budget *budget = (lsv_budget *)*out;
    LSV_TRY(lsv_reasoning_load(&budget->rules, reader, context->n_vocab, context->allocator,
                               context->error));
    if (budget->rules.uses_vocab && !context->vocab)
        return LSV_FAIL(context->error, LSV_ERROR_VOCAB,
                        "the saved reasoning budget needs a vocabulary");
    if (!load_states(budget, reader, context))
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT,
                        "the saved reasoning budget does not fit the history");
    return LSV_OK;
}

const lsv_constraint_kind lsv_budget_constraint = {
    .name = "reasoning budget",
    .slot = lsv_slot_of_budget,
    .mask = mask,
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
