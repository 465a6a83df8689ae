#include "constraints/grammar.h"

#include "base/memory.h"
#include "constraints/answer.h"

enum {
    TRIED_STEPS = 64 /* room beyond the last step, so that trying a closing need not allocate */
};

static lsv_status make_room(lsv_chain_grammar *g, size_t length, lsv_error *error) {
    if (!LSV_GROW(&g->matcher->allocator, g->steps, g->capacity, g->length, length))
        return LSV_FAIL_MEMORY(error);
    return LSV_OK;
}

static lsv_status create(const lsv_grammar *grammar, size_t cache_limit, const lsv_context *context,
                         lsv_constraint **out) {
    LSV_TRY(lsv_constraint_new(&lsv_grammar_constraint, sizeof(lsv_chain_grammar), context, out));
    lsv_chain_grammar *g = (lsv_chain_grammar *)*out;
    g->start = lsv_history_end(context->history);
    g->mask = lsv_allocate(context->allocator, LSV_MASK_WORDS(context->n_vocab), sizeof *g->mask);
    if (!g->mask)
        return LSV_FAIL_MEMORY(context->error);
    const lsv_status status =
        lsv_matcher_create(grammar, cache_limit, context->allocator, &g->matcher);
    if (status != LSV_OK)
        return LSV_FAIL(context->error, status, "%s", lsv_status_text(status));
    return make_room(g, TRIED_STEPS, context->error);
}

lsv_status lsv_chain_grammar_new(const lsv_grammar *grammar, const lsv_context *context,
                                 lsv_constraint **out) {
    if (grammar->vocab != context->vocab)
        return LSV_FAIL(context->error, LSV_ERROR_VOCAB,
                        "the chain needs the vocabulary that the grammar was compiled for: "
                        "call lsv_chain_set_vocab first");
    return create(grammar, grammar->cache_limit, context, out);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    lsv_matcher_free(g->matcher);
    lsv_release(allocator, g->mask);
    lsv_release(allocator, g->steps);
}

/* `like` is `g`, or the one that it is about to copy. */
static lsv_status reserve_like(lsv_chain_grammar *g, const lsv_context *context,
                               const lsv_chain_grammar *like, const lsv_context *its_context) {
    if (context->reserved == 0)
        return LSV_OK;
    const size_t n_steps = lsv_count_dropped(like, its_context) + context->reserved + TRIED_STEPS;
    LSV_TRY(make_room(g, n_steps, context->error));
    return lsv_matcher_reserve(g->matcher, n_steps, context->error);
}

static lsv_status reserve(lsv_constraint *self, const lsv_context *context) {
    return reserve_like((lsv_chain_grammar *)self, context, (lsv_chain_grammar *)self, context);
}

/* ---- The steps ---- */

lsv_status lsv_grammar_append(lsv_chain_grammar *g, lsv_token token, size_t n, size_t trim,
                              lsv_error *error) {
    const size_t index = g->length;
    if (index == LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the grammar has followed %d tokens, the limit",
                        LSV_MAX_HISTORY);
    LSV_TRY(make_room(g, index + 1, error));
    const size_t n_shown = lsv_shown_before(g, index);
    g->steps[index] = (lsv_grammar_step){token, (uint32_t)(n_shown + n), (uint32_t)trim};
    /* Text that is already written is not held to the bar on control tokens. */
    const bool is_written = n > 1 || trim > 0 || index < g->n_prompt;
    for (size_t i = index + 1 - n; i <= index; i++, trim = 0) {
        const lsv_token next = g->steps[i].token;
        const lsv_status status = is_written
                                      ? lsv_matcher_push_trimmed(g->matcher, next, trim, error)
                                      : lsv_matcher_push(g->matcher, next, error);
        if (status != LSV_OK) {
            lsv_matcher_truncate(g->matcher, n_shown);
            return status;
        }
    }
    g->length++;
    return LSV_OK;
}

void lsv_grammar_truncate(lsv_chain_grammar *g, size_t length) {
    g->length = length;
    lsv_matcher_truncate(g->matcher, lsv_shown_before(g, length));
}

size_t lsv_count_unseen(const lsv_chain_grammar *g, size_t most) {
    size_t n = 0;
    while (n < most && n < g->length &&
           lsv_shown_before(g, g->length - n - 1) == lsv_shown_before(g, g->length))
        n++;
    return n;
}

/* ---- Where it starts ---- */

static void empty(lsv_chain_grammar *g, const lsv_context *context) {
    g->start = lsv_history_end(context->history);
    g->n_prompt = 0;
    g->length = 0;
    lsv_matcher_restart(g->matcher);
}

/* A grammar begins with the generation prompt if it names its first token and allows it all. One
 * such as [^!]* only allows it, and describes what comes after. */
static lsv_status show_generation_prompt(lsv_chain_grammar *g, const lsv_context *context,
                                         lsv_error *error) {
    const lsv_history *history = context->history;
    const lsv_grammar *grammar = g->matcher->grammar;
    lsv_text_place from;
    if (g->start != history->prompt_end || lsv_grammar_is_lazy(grammar) ||
        !lsv_prompt_opens_reply(context, &from))
        return LSV_OK;
    const lsv_text first =
        lsv_text_after(lsv_piece_of(context, lsv_token_at_place(history, from.place)), from.offset);
    if (!lsv_grammar_names_text(grammar, first.bytes, first.length))
        return LSV_OK;

    g->n_prompt = (size_t)(g->start - from.place);
    g->start = from.place;
    lsv_status status = LSV_OK;
    for (; status == LSV_OK && from.place < history->prompt_end; from.place++, from.offset = 0)
        status =
            lsv_grammar_append(g, lsv_token_at_place(history, from.place), 1, from.offset, error);
    if (status != LSV_OK)
        empty(g, context);
    return status == LSV_ERROR_FORBIDDEN ? LSV_OK : status;
}

/* Restarting cannot fail, so each step begins by doing what it may have had no memory for. */
static lsv_status catch_up(lsv_chain_grammar *g, const lsv_context *context, lsv_error *error) {
    if (!g->needs_prompt)
        return LSV_OK;
    lsv_error cause;
    const lsv_status status = show_generation_prompt(g, context, &cause);
    g->needs_prompt = status != LSV_OK;
    return status == LSV_OK ? LSV_OK : LSV_FAIL(error, status, "%s", cause.text);
}

static void restart(lsv_constraint *self, const lsv_context *context) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    empty(g, context);
    g->needs_prompt = true;
    (void)catch_up(g, context, NULL);
}

static void adapt(lsv_constraint *self, const lsv_context *context) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    lsv_grammar_choose_scope(g, context);
    if (g->length == g->n_prompt && context->history->dropped <= g->start)
        restart(self, context);
}

/* ---- One step ---- */

static lsv_status mask(lsv_constraint *self, const lsv_context *context,
                       lsv_allowed_tokens *allowed) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    LSV_TRY(catch_up(g, context, context->error));
    return lsv_answer_mask(g, context, &allowed->mask);
}

static lsv_status allows(lsv_constraint *self, const lsv_context *context, const lsv_token *tokens,
                         size_t n, bool *allowed) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    LSV_TRY(catch_up(g, context, context->error));
    const lsv_reasoning_state *now = lsv_reasoning_now(context);
    /* A budget that came later may have found a block in what the grammar took as the answer. */
    if (g->is_for_answer && now && now->phase == LSV_PHASE_THINKING &&
        lsv_stance_of(g, now) == LSV_GRAMMAR_APPLIES)
        *allowed = false;
    return lsv_answer_try(g, context, now, tokens, n, allowed);
}

lsv_status lsv_grammar_forced(const lsv_context *context, lsv_token *tokens, size_t capacity,
                              size_t *n) {
    lsv_chain_grammar *g = LSV_CONSTRAINT(context->constraints, grammar);
    *n = 0;
    if (!g || lsv_stance_of(g, lsv_reasoning_now(context)) != LSV_GRAMMAR_APPLIES)
        return LSV_OK;
    return lsv_matcher_find_forced(g->matcher, tokens, capacity, n, context->error);
}

/* The next step will try these. Doing so now takes the memory for it, which sampling must not. */
static lsv_status rehearse_closings(lsv_chain_grammar *g, const lsv_context *context,
                                    const lsv_reasoning_state *state) {
    const lsv_budget *budget = LSV_CONSTRAINT(context->constraints, budget);
    lsv_closings closings;
    lsv_reasoning_closings(&budget->tags, context, state, &closings);
    for (size_t i = 0; i < 2; i++) {
        const lsv_token_list choice = closings.choices[i];
        LSV_TRY(lsv_answer_try(g, context, state, choice.tokens, choice.count, &(bool){true}));
    }
    return LSV_OK;
}

static lsv_status accept(lsv_constraint *self, const lsv_context *context, lsv_token token) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    LSV_TRY(catch_up(g, context, context->error));
    LSV_TRY(make_room(g, g->length + TRIED_STEPS, context->error));
    const lsv_reasoning_state *now = lsv_reasoning_now(context);
    lsv_reasoning_state state = now ? *now : (lsv_reasoning_state){0};
    LSV_TRY(lsv_answer_follow(g, context, now ? &state : NULL, token));
    return now && lsv_reasoning_is_due(&state) ? rehearse_closings(g, context, &state) : LSV_OK;
}

static void go_back(lsv_constraint *self, const lsv_context *context) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    const uint64_t end = lsv_history_end(context->history);
    if (end < g->start + g->n_prompt)
        restart(self, context);
    else
        lsv_grammar_truncate(g, (size_t)(end - g->start));
}

/* ---- Copying ---- */

static const lsv_grammar *grammar_of(const lsv_constraint *self) {
    return ((const lsv_chain_grammar *)self)->matcher->grammar;
}

static bool equal(const lsv_constraint *a, const lsv_constraint *b) {
    return lsv_grammar_same_limits(grammar_of(a), grammar_of(b)) &&
           lsv_grammar_same_tokens(grammar_of(a), grammar_of(b));
}

static bool can_resume(const lsv_constraint *self, const lsv_constraint *old) {
    return !lsv_grammar_same_limits(grammar_of(self), grammar_of(old)) &&
           lsv_grammar_same_tokens(grammar_of(self), grammar_of(old));
}

static void take_place(lsv_chain_grammar *g, const lsv_chain_grammar *from) {
    g->start = from->start;
    g->n_prompt = from->n_prompt;
    g->needs_prompt = from->needs_prompt;
    g->is_for_answer = from->is_for_answer;
}

/* The parse is made again, as loading makes it, so a chain never holds what it could not load. */
static lsv_status resume(lsv_constraint *self, const lsv_context *context,
                         const lsv_constraint *old) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    const lsv_chain_grammar *from = (const lsv_chain_grammar *)old;
    lsv_grammar_truncate(g, 0);
    take_place(g, from);
    LSV_TRY(reserve(self, context));
    LSV_TRY(make_room(g, from->length + TRIED_STEPS, context->error));
    for (size_t i = 0; i < from->length; i++)
        LSV_TRY(lsv_grammar_append(g, from->steps[i].token, lsv_shown_at(from, i),
                                   from->steps[i].trim, context->error));
    return LSV_OK;
}

/* Should this fail, the grammar goes on with the cache that it has, which changes no result. */
static void take_settings(lsv_constraint *self, const lsv_constraint *from) {
    lsv_matcher *matcher = ((lsv_chain_grammar *)self)->matcher;
    const size_t cache_limit = ((const lsv_chain_grammar *)from)->matcher->cache_limit;
    if (matcher->cache_limit != cache_limit)
        (void)lsv_matcher_set_cache_limit(matcher, cache_limit);
}

static lsv_status copy_whole(lsv_constraint *self, const lsv_context *context,
                             const lsv_constraint *original, const lsv_context *source) {
    lsv_chain_grammar *g = (lsv_chain_grammar *)self;
    const lsv_chain_grammar *from = (const lsv_chain_grammar *)original;
    LSV_TRY(reserve_like(g, context, from, source));
    LSV_TRY(make_room(g, from->length + TRIED_STEPS, context->error));
    LSV_TRY(lsv_matcher_copy(g->matcher, from->matcher, context->error));
    memcpy(g->steps, from->steps, from->length * sizeof *g->steps);
    g->length = from->length;
    take_place(g, from);
    take_settings(self, original);
    return LSV_OK;
}

static bool same_allocator(const lsv_allocator *a, const lsv_allocator *b) {
    return a->allocate == b->allocate && a->release == b->release && a->user == b->user;
}

/* A grammar that a chain loaded or configured lies in that chain's memory, which may end with it.
 * So a copy with another allocator shares the grammar only if it lies elsewhere, or on the heap. */
static lsv_status duplicate(const lsv_constraint *from, const lsv_context *context,
                            lsv_constraint **out) {
    const lsv_matcher *original = ((const lsv_chain_grammar *)from)->matcher;
    const lsv_allocator *home = &original->grammar->allocator;
    lsv_allocator heap;
    LSV_TRY(lsv_allocator_adopt(NULL, &heap));
    if (!same_allocator(home, &original->allocator) || same_allocator(home, context->allocator) ||
        same_allocator(home, &heap))
        return create(original->grammar, original->cache_limit, context, out);

    lsv_grammar *rebuilt = NULL;
    LSV_TRY(lsv_grammar_rebuild(original->grammar, context->allocator, &rebuilt, context->error));
    const lsv_status status = create(rebuilt, original->cache_limit, context, out);
    lsv_grammar_free(rebuilt);
    return status;
}

const lsv_constraint_kind lsv_grammar_constraint = {
    .name = "grammar",
    .slot = lsv_slot_of_grammar,
    .binds_vocab = true,
    .mask = mask,
    .allows = allows,
    .accept = accept,
    .rewind = go_back,
    .restart = restart,
    .adapt = adapt,
    .reserve = reserve,
    .equal = equal,
    .take_settings = take_settings,
    .can_resume = can_resume,
    .resume = resume,
    .duplicate = duplicate,
    .prepare_copy = copy_whole,
    .save = lsv_chain_grammar_save,
    .load = lsv_chain_grammar_load,
    .release = release,
};
