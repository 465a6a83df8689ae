#include "base/memory.h"
#include "constraints/guide_parts.h"

enum {
    SAVED_BUDGET = 1,
    SAVED_GRAMMAR = 2
};

lsv_status lsv_guide_new(const lsv_guide_host *host, lsv_guide **out) {
    lsv_guide *guide = lsv_allocate(host->allocator, 1, sizeof *guide);
    if (!guide)
        return LSV_FAIL_MEMORY(host->error);
    *guide = (lsv_guide){.allocator = *host->allocator};
    *out = guide;
    return LSV_OK;
}

void lsv_guide_free(lsv_guide *guide) {
    if (!guide)
        return;
    lsv_budget_free(guide->budget);
    lsv_trail_free(guide->trail);
    lsv_release(&guide->allocator, guide);
}

/* ---- One step ---- */

static lsv_token forced_token(const lsv_guide *guide, const lsv_guide_host *host) {
    if (!guide->budget)
        return -1;
    return lsv_reasoning_forced(&guide->budget->rules,
                                lsv_budget_now(guide->budget, host->history));
}

static bool grammar_is_suspended(const lsv_guide *guide, const lsv_guide_host *host) {
    return guide->budget && lsv_budget_now(guide->budget, host->history)->inside &&
           lsv_grammar_is_lazy(guide->trail->matcher->grammar);
}

lsv_status lsv_guide_allowed(lsv_guide *guide, const lsv_guide_host *host, const uint32_t **mask,
                             lsv_token *forced) {
    *mask = NULL;
    *forced = forced_token(guide, host);
    if (*forced >= 0 || !guide->trail || grammar_is_suspended(guide, host))
        return LSV_OK;
    return lsv_matcher_allowed(guide->trail->matcher, mask, host->error);
}

/* The budget goes first: its new state counts only once the token is in the history, so a refusal
 * by the grammar leaves nothing to undo. */
lsv_status lsv_guide_accept(lsv_guide *guide, const lsv_guide_host *host, lsv_token token) {
    size_t n_end = 0;
    if (guide->budget)
        LSV_TRY(lsv_budget_accept(guide->budget, host, token, &n_end));
    if (!guide->trail)
        return LSV_OK;
    /* Of a block, a lazy grammar sees only the end, which may be a trigger or part of one. */
    if (grammar_is_suspended(guide, host))
        return lsv_trail_offer(guide->trail, host, token, n_end);
    if (token == forced_token(guide, host))
        return lsv_trail_offer(guide->trail, host, token, 1);
    return lsv_trail_accept(guide->trail, host, token);
}

/* ---- Following the history and the stages ---- */

void lsv_guide_rewind(lsv_guide *guide, const lsv_guide_host *host) {
    if (guide->budget && lsv_history_end(host->history) < guide->budget->base)
        lsv_budget_restart(guide->budget, host);
    if (guide->trail)
        lsv_trail_rewind(guide->trail, host);
}

void lsv_guide_restart(lsv_guide *guide, const lsv_guide_host *host) {
    if (guide->budget)
        lsv_budget_restart(guide->budget, host);
    if (guide->trail)
        lsv_trail_restart(guide->trail, host);
}

lsv_status lsv_guide_reserve(lsv_guide *guide, const lsv_guide_host *host, size_t length) {
    if (guide->budget)
        LSV_TRY(lsv_budget_reserve(guide->budget, host, length));
    if (guide->trail)
        LSV_TRY(lsv_trail_reserve(guide->trail, host, length));
    return LSV_OK;
}

static void inherit_trail(lsv_guide *fresh, lsv_guide *old) {
    lsv_trail *kept = old->trail;
    const size_t cache_limit = fresh->trail->matcher->cache_limit;
    /* Should this fail, the grammar goes on with the cache that it has, which changes no result. */
    if (kept->matcher->cache_limit != cache_limit)
        (void)lsv_matcher_set_cache_limit(kept->matcher, cache_limit);
    old->trail = fresh->trail;
    fresh->trail = kept;
}

void lsv_guide_inherit(lsv_guide *fresh, lsv_guide *old) {
    if (fresh->budget && old->budget &&
        lsv_reasoning_equal(&fresh->budget->rules, &old->budget->rules)) {
        lsv_budget *kept = old->budget;
        old->budget = fresh->budget;
        fresh->budget = kept;
    }
    if (fresh->trail && old->trail &&
        lsv_grammar_equal(fresh->trail->matcher->grammar, old->trail->matcher->grammar))
        inherit_trail(fresh, old);
}

/* ---- Copying and saving ---- */

/* The grammar is copied between the budget's two halves, so that nothing can fail after it. */
static lsv_status copy_parts(lsv_guide *to, const lsv_guide *from, const lsv_guide_host *host) {
    lsv_budget *budget = NULL;
    if (from->budget)
        LSV_TRY(lsv_budget_prepare_copy(to->budget, from->budget, host, &budget));
    const lsv_status status = from->trail ? lsv_trail_copy(&to->trail, from->trail, host) : LSV_OK;
    if (budget != to->budget)
        lsv_budget_free(status == LSV_OK ? to->budget : budget);
    if (status != LSV_OK)
        return status;

    to->budget = budget;
    if (budget)
        lsv_budget_finish_copy(budget, from->budget, host);
    if (!from->trail) {
        lsv_trail_free(to->trail);
        to->trail = NULL;
    }
    return LSV_OK;
}

lsv_status lsv_guide_copy(lsv_guide **to, const lsv_guide *from, const lsv_guide_host *host) {
    if (*to)
        return copy_parts(*to, from, host);
    lsv_guide *fresh = NULL;
    LSV_TRY(lsv_guide_new(host, &fresh));
    const lsv_status status = copy_parts(fresh, from, host);
    if (status == LSV_OK)
        *to = fresh;
    else
        lsv_guide_free(fresh);
    return status;
}

void lsv_guide_save(const lsv_guide *guide, const lsv_guide_host *host, lsv_writer *writer) {
    lsv_write_u32(writer, (guide->budget ? SAVED_BUDGET : 0) | (guide->trail ? SAVED_GRAMMAR : 0));
    if (guide->budget)
        lsv_budget_save(guide->budget, host, writer);
    if (guide->trail)
        lsv_trail_save(guide->trail, host, writer);
}

static lsv_status load_parts(lsv_guide *guide, lsv_reader *reader, const lsv_guide_host *host) {
    const uint32_t parts = lsv_read_u32(reader);
    if (parts == 0 || parts > (SAVED_BUDGET | SAVED_GRAMMAR))
        return LSV_FAIL(host->error, LSV_ERROR_CORRUPT,
                        "the saved state holds neither a grammar nor a budget where one is due");
    if (parts & SAVED_BUDGET)
        LSV_TRY(lsv_budget_load(reader, host, &guide->budget));
    if (parts & SAVED_GRAMMAR)
        LSV_TRY(lsv_trail_load(reader, host, &guide->trail));
    return LSV_OK;
}

lsv_status lsv_guide_load(lsv_reader *reader, const lsv_guide_host *host, lsv_guide **out) {
    lsv_guide *guide = NULL;
    LSV_TRY(lsv_guide_new(host, &guide));
    const lsv_status status = load_parts(guide, reader, host);
    if (status == LSV_OK)
        *out = guide;
    else
        lsv_guide_free(guide);
    return status;
}
