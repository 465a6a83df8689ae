#include "constraints/guide_budget.h"

#include "base/memory.h"

#include <string.h>

enum {
    /* A template may put a line break or a few words after the start. A start that lies further
     * back in the prompt is only being mentioned. */
    PROMPT_TOKENS_AFTER_START = 16
};

static size_t index_now(const lsv_budget *budget, const lsv_guide_host *host) {
    return (size_t)(lsv_history_end(host->history) - budget->base);
}

/* The states before this one are for places that a context shift has put beyond rewind's reach. */
static size_t index_of_oldest(const lsv_budget *budget, const lsv_guide_host *host) {
    const uint64_t dropped = host->history->dropped;
    return dropped > budget->base ? (size_t)(dropped - budget->base) : 0;
}

lsv_reasoning_state *lsv_budget_now(const lsv_budget *budget, const lsv_history *history) {
    return &budget->states[lsv_history_end(history) - budget->base];
}

/* A budget with no rules yet, and room for as long a history as the chain has room for. */
static lsv_status allocate_budget(const lsv_guide_host *host, lsv_budget **out) {
    lsv_budget *budget = lsv_allocate(host->allocator, 1, sizeof *budget);
    if (!budget)
        return LSV_FAIL_MEMORY(host->error);
    *budget = (lsv_budget){.allocator = *host->allocator};
    *out = budget;
    return lsv_budget_reserve(budget, host, host->history->capacity);
}

static lsv_status keep_if_ok(lsv_status status, lsv_budget *budget, lsv_budget **out) {
    if (status == LSV_OK)
        *out = budget;
    else
        lsv_budget_free(budget);
    return status;
}

lsv_status lsv_budget_new(const lsv_reasoning_params *params, const lsv_guide_host *host,
                          lsv_budget **out) {
    lsv_budget *budget = NULL;
    lsv_status status = allocate_budget(host, &budget);
    if (status == LSV_OK)
        status =
            lsv_reasoning_init(&budget->rules, params, host->n_vocab, host->allocator, host->error);
    if (status == LSV_OK) {
        budget->rules.uses_vocab = host->vocab != NULL;
        lsv_budget_restart(budget, host);
    }
    return keep_if_ok(status, budget, out);
}

void lsv_budget_free(lsv_budget *budget) {
    if (!budget)
        return;
    lsv_release(&budget->allocator, budget->rules.tokens);
    lsv_release(&budget->allocator, budget->states);
    lsv_release(&budget->allocator, budget);
}

lsv_status lsv_budget_reserve(lsv_budget *budget, const lsv_guide_host *host, size_t length) {
    if (!LSV_GROW(&budget->allocator, budget->states, budget->capacity, budget->capacity,
                  length + 1))
        return LSV_FAIL_MEMORY(host->error);
    return LSV_OK;
}

/* The index of the first token that can open a block: one of the prompt's last, after any turn that
 * has ended there. */
static size_t first_token_in_view(const lsv_budget *budget, const lsv_guide_host *host) {
    const lsv_history *history = host->history;
    if (history->prompt_end <= history->dropped)
        return 0;
    const uint64_t n_prompt = history->prompt_end - history->dropped;
    size_t first = n_prompt < history->length ? (size_t)n_prompt : history->length;
    size_t reach = lsv_reasoning_length(&budget->rules, 0) + (size_t)PROMPT_TOKENS_AFTER_START;
    for (; first > 0 && reach > 0; first--, reach--)
        if (budget->rules.uses_vocab && lsv_vocab_is_eog(host->vocab, history->tokens[first - 1]))
            break;
    return first;
}

void lsv_budget_restart(lsv_budget *budget, const lsv_guide_host *host) {
    const lsv_history *history = host->history;
    lsv_reasoning_state state = {0};
    for (size_t i = first_token_in_view(budget, host); i < history->length; i++)
        lsv_reasoning_step(&budget->rules, host->vocab, &state, history->tokens[i]);
    budget->base = lsv_history_end(history);
    budget->states[0] = state;
}

/* `to` may be `from`. */
static void keep_reachable_states(lsv_budget *to, const lsv_budget *from,
                                  const lsv_guide_host *host) {
    const size_t oldest = index_of_oldest(from, host);
    const size_t n = index_now(from, host) - oldest + 1;
    memmove(to->states, from->states + oldest, n * sizeof *to->states);
    to->base = from->base + oldest;
}

lsv_status lsv_budget_accept(lsv_budget *budget, const lsv_guide_host *host, lsv_token token,
                             size_t *n_end) {
    if (index_now(budget, host) + 1 == budget->capacity) {
        keep_reachable_states(budget, budget, host);
        LSV_TRY(lsv_budget_reserve(budget, host, index_now(budget, host) + 1));
    }
    lsv_reasoning_state *now = lsv_budget_now(budget, host->history);
    now[1] = now[0];
    *n_end = lsv_reasoning_step(&budget->rules, host->vocab, &now[1], token);
    return LSV_OK;
}

/* ---- Copying and saving ---- */

lsv_status lsv_budget_prepare_copy(lsv_budget *old, const lsv_budget *from,
                                   const lsv_guide_host *host, lsv_budget **to) {
    if (old && lsv_reasoning_equal(&old->rules, &from->rules)) {
        LSV_TRY(lsv_budget_reserve(old, host, host->history->length));
        *to = old;
        return LSV_OK;
    }
    lsv_budget *budget = NULL;
    lsv_status status = allocate_budget(host, &budget);
    if (status == LSV_OK)
        status = lsv_reasoning_clone(&budget->rules, &from->rules, host->allocator, host->error);
    return keep_if_ok(status, budget, to);
}

void lsv_budget_finish_copy(lsv_budget *to, const lsv_budget *from, const lsv_guide_host *host) {
    keep_reachable_states(to, from, host);
}

void lsv_budget_save(const lsv_budget *budget, const lsv_guide_host *host, lsv_writer *writer) {
    const size_t oldest = index_of_oldest(budget, host);
    const size_t now = index_now(budget, host);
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
static void replay_to(lsv_budget *budget, const lsv_guide_host *host, size_t *done,
                      uint64_t place) {
    const size_t first = (size_t)(budget->base - host->history->dropped);
    for (; budget->base + *done < place; ++*done) {
        lsv_reasoning_state *state = &budget->states[*done];
        state[1] = state[0];
        lsv_reasoning_step(&budget->rules, host->vocab, &state[1],
                           host->history->tokens[first + *done]);
    }
}

static bool load_states(lsv_budget *budget, lsv_reader *reader, const lsv_guide_host *host) {
    const uint64_t end = lsv_history_end(host->history);
    budget->base = lsv_read_u64(reader);
    if (budget->base < host->history->dropped || budget->base > end ||
        !lsv_reasoning_load_state(&budget->rules, reader, &budget->states[0]))
        return false;

    size_t done = 0;
    for (size_t n_demands = lsv_read_count(reader, sizeof(uint64_t)); n_demands > 0; n_demands--) {
        const uint64_t place = lsv_read_u64(reader);
        if (place <= budget->base + done || place > end)
            return false;
        replay_to(budget, host, &done, place);
        if (!lsv_reasoning_demand_end(&budget->states[done]))
            return false;
    }
    replay_to(budget, host, &done, end);
    return !reader->overrun;
}

lsv_status lsv_budget_load(lsv_reader *reader, const lsv_guide_host *host, lsv_budget **out) {
    LSV_TRY(allocate_budget(host, out));
    lsv_budget *budget = *out;
    LSV_TRY(
        lsv_reasoning_load(&budget->rules, reader, host->n_vocab, host->allocator, host->error));
    if (budget->rules.uses_vocab && !host->vocab)
        return LSV_FAIL(host->error, LSV_ERROR_VOCAB,
                        "the saved reasoning budget needs a vocabulary");
    if (!load_states(budget, reader, host))
        return LSV_FAIL(host->error, LSV_ERROR_CORRUPT,
                        "the saved reasoning budget does not fit the history");
    return LSV_OK;
}
