/* A matcher, and which tokens since the grammar's start it was shown. That is all of them, unless a
 * reasoning budget kept some back. */
#include "constraints/grammar.h"

#include "base/memory.h"
#include "constraints/budget.h"
#include "grammar/matcher.h"

#include <string.h>

/* The token is kept here too, because a context shift may drop it from the history. */
typedef struct step {
    lsv_token token;
    uint32_t n_shown; /* how many tokens the matcher has after this one */
} step;

typedef struct progress {
    lsv_constraint constraint;
    lsv_matcher *matcher;
    uint64_t start; /* the place of steps[0] */
    step *steps;
    size_t length;
    size_t capacity;
} progress;

static lsv_status create(const lsv_grammar *grammar, size_t cache_limit, const lsv_context *context,
                         lsv_constraint **out) {
    LSV_TRY(lsv_constraint_new(&lsv_grammar_constraint, sizeof(progress), context, out));
    progress *p = (progress *)*out;
    p->start = lsv_history_end(context->history);
    const lsv_status status =
        lsv_matcher_create(grammar, cache_limit, context->allocator, &p->matcher);
    return status == LSV_OK ? LSV_OK
                            : LSV_FAIL(context->error, status, "%s", lsv_status_text(status));
}

lsv_status lsv_grammar_constraint_new(const lsv_grammar *grammar, const lsv_context *context,
                                      lsv_constraint **out) {
    if (grammar->vocab != context->vocab)
        return LSV_FAIL(context->error, LSV_ERROR_VOCAB,
                        "the chain needs the vocabulary that the grammar was compiled for: "
                        "call lsv_chain_set_vocab first");
    return create(grammar, grammar->cache_limit, context, out);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    progress *p = (progress *)self;
    lsv_matcher_free(p->matcher);
    lsv_release(allocator, p->steps);
}

static size_t shown_before(const progress *p, size_t index) {
    return index > 0 ? p->steps[index - 1].n_shown : 0;
}

/* How many tokens the matcher was shown at this step. */
static size_t shown_at(const progress *p, size_t index) {
    return shown_before(p, index + 1) - shown_before(p, index);
}

/* How many of the steps are for tokens that the history has dropped. */
static size_t count_dropped(const progress *p, const lsv_context *context) {
    const uint64_t dropped = context->history->dropped;
    return dropped > p->start ? (size_t)(dropped - p->start) : 0;
}

static lsv_status make_room(progress *p, size_t length, lsv_error *error) {
    if (!LSV_GROW(&p->matcher->allocator, p->steps, p->capacity, p->length, length))
        return LSV_FAIL_MEMORY(error);
    return LSV_OK;
}

/* `like` is `p`, or the one that it is about to copy. */
static lsv_status reserve_like(progress *p, const lsv_context *context, const progress *like,
                               const lsv_context *its_context) {
    if (context->reserved == 0)
        return LSV_OK;
    const size_t n_steps = count_dropped(like, its_context) + context->reserved;
    LSV_TRY(make_room(p, n_steps, context->error));
    return lsv_matcher_reserve(p->matcher, n_steps, context->error);
}

static lsv_status reserve(lsv_constraint *self, const lsv_context *context) {
    return reserve_like((progress *)self, context, (progress *)self, context);
}

/* ---- Moving ---- */

/* Appends a token, and shows the matcher the last n. */
static lsv_status append(progress *p, lsv_token token, size_t n, lsv_error *error) {
    const size_t index = p->length;
    if (index == LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the grammar has followed %d tokens, the limit",
                        LSV_MAX_HISTORY);
    LSV_TRY(make_room(p, index + 1, error));
    const size_t n_shown = shown_before(p, index);
    p->steps[index] = (step){token, (uint32_t)(n_shown + n)};
    for (size_t i = index + 1 - n; i <= index; i++) {
        const lsv_status status = lsv_matcher_push(p->matcher, p->steps[i].token, error);
        if (status != LSV_OK) {
            lsv_matcher_truncate(p->matcher, n_shown);
            return status;
        }
    }
    p->length++;
    return LSV_OK;
}

/* How many of the last n tokens, counting the one about to be appended, can still be shown. */
static size_t count_unseen(const progress *p, size_t n) {
    size_t unseen = n > 0;
    while (unseen < n && unseen <= p->length && shown_at(p, p->length - unseen) == 0)
        unseen++;
    return unseen;
}

/* Appends a token that the grammar had no say in. The matcher is shown the last n tokens, those
 * it has seen aside, if it allows them all, and otherwise none. */
static lsv_status offer(progress *p, const lsv_context *context, lsv_token token, size_t n) {
    lsv_error cause;
    const lsv_status status = append(p, token, count_unseen(p, n), &cause);
    if (status == LSV_ERROR_FORBIDDEN)
        return append(p, token, 0, context->error);
    return status == LSV_OK ? LSV_OK : LSV_FAIL(context->error, status, "%s", cause.text);
}

static bool is_suspended(const progress *p, const lsv_context *context) {
    const lsv_budget *budget = LSV_CONSTRAINT(context->constraints, budget);
    return budget && lsv_budget_now(budget, context->history)->inside &&
           lsv_grammar_is_lazy(p->matcher->grammar);
}

static lsv_status mask(lsv_constraint *self, const lsv_context *context,
                       lsv_allowed_tokens *allowed) {
    progress *p = (progress *)self;
    return is_suspended(p, context)
               ? LSV_OK
               : lsv_matcher_allowed(p->matcher, &allowed->mask, context->error);
}

static lsv_status accept(lsv_constraint *self, const lsv_context *context, lsv_token token) {
    progress *p = (progress *)self;
    const lsv_budget *budget = LSV_CONSTRAINT(context->constraints, budget);
    if (!budget)
        return append(p, token, 1, context->error);
    lsv_reasoning_state state = *lsv_budget_now(budget, context->history);
    /* Of a block, a lazy grammar sees only the end, which may be a trigger or part of one. */
    if (is_suspended(p, context))
        return offer(p, context, token,
                     lsv_reasoning_step(&budget->rules, context->vocab, &state, token));
    if (token == lsv_reasoning_forced(&budget->rules, &state))
        return offer(p, context, token, 1);
    return append(p, token, 1, context->error);
}

static void go_back(lsv_constraint *self, const lsv_context *context) {
    progress *p = (progress *)self;
    const uint64_t end = lsv_history_end(context->history);
    if (end < p->start)
        p->start = end;
    p->length = (size_t)(end - p->start);
    lsv_matcher_truncate(p->matcher, shown_before(p, p->length));
}

static void restart(lsv_constraint *self, const lsv_context *context) {
    ((progress *)self)->start = lsv_history_end(context->history);
    go_back(self, context);
}

/* ---- Copying and saving ---- */

static bool equal(const lsv_constraint *a, const lsv_constraint *b) {
    return lsv_grammar_equal(((const progress *)a)->matcher->grammar,
                             ((const progress *)b)->matcher->grammar);
}

/* Should this fail, the grammar goes on with the cache that it has, which changes no result. */
static void take_settings(lsv_constraint *self, const lsv_constraint *from) {
    lsv_matcher *matcher = ((progress *)self)->matcher;
    const size_t cache_limit = ((const progress *)from)->matcher->cache_limit;
    if (matcher->cache_limit != cache_limit)
        (void)lsv_matcher_set_cache_limit(matcher, cache_limit);
}

static lsv_status copy(lsv_constraint *self, const lsv_context *context,
                       const lsv_constraint *original, const lsv_context *source) {
    progress *to = (progress *)self;
    const progress *from = (const progress *)original;
    lsv_error *error = context->error;
    LSV_TRY(reserve_like(to, context, from, source));
    LSV_TRY(make_room(to, from->length, error));
    LSV_TRY(lsv_matcher_copy(to->matcher, from->matcher, error));
    if (from->length > 0)
        memcpy(to->steps, from->steps, from->length * sizeof *to->steps);
    to->start = from->start;
    to->length = from->length;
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
    const lsv_matcher *original = ((const progress *)from)->matcher;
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

static void save(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer) {
    const progress *p = (const progress *)self;
    lsv_grammar_save(p->matcher->grammar, p->matcher->cache_limit, 1, writer);
    lsv_write_u64(writer, p->start);
    for (size_t i = 0; i < count_dropped(p, context); i++)
        lsv_write_u32(writer, (uint32_t)p->steps[i].token);

    for (size_t first = 0, end = 0; first < p->length; first = end) {
        while (end < p->length && shown_at(p, end) == shown_at(p, first))
            end++;
        lsv_write_u32(writer, (uint32_t)(end - first));
        lsv_write_u32(writer, (uint32_t)shown_at(p, first));
    }
}

/* The token for the next step of a p that is being loaded, or -1. */
static lsv_token next_saved_token(const progress *p, lsv_reader *dropped,
                                  const lsv_context *context) {
    const uint64_t place = p->start + p->length;
    if (place >= context->history->dropped)
        return context->history->tokens[place - context->history->dropped];
    const uint32_t token = lsv_read_u32(dropped);
    return token < (uint32_t)context->n_vocab ? (lsv_token)token : -1;
}

static lsv_status load_steps(progress *p, lsv_reader *reader, const lsv_context *context) {
    const uint64_t end = lsv_history_end(context->history);
    p->start = lsv_read_u64(reader);
    if (p->start > end || end - p->start > LSV_MAX_HISTORY)
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "its start is out of range");
    const size_t length = (size_t)(end - p->start);
    lsv_reader dropped = *reader;
    lsv_read_bytes(reader, count_dropped(p, context) * sizeof(lsv_token));

    while (p->length < length && !reader->overrun) {
        const size_t n_steps = lsv_read_u32(reader);
        const size_t n_shown = lsv_read_u32(reader);
        if (n_steps == 0 || n_steps > length - p->length)
            return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "its steps do not fit the history");
        for (size_t i = 0; i < n_steps; i++) {
            const lsv_token token = next_saved_token(p, &dropped, context);
            if (token < 0 || count_unseen(p, n_shown) != n_shown)
                return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "one of its steps is invalid");
            LSV_TRY(append(p, token, n_shown, context->error));
        }
    }
    return reader->overrun ? LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "it is cut short")
                           : LSV_OK;
}

static lsv_status compile_and_replay(lsv_reader *reader, const lsv_context *context,
                                     lsv_constraint **out) {
    if (!context->vocab)
        return LSV_FAIL(context->error, LSV_ERROR_VOCAB, "the chain has no vocabulary");
    lsv_grammar *grammar = NULL;
    LSV_TRY(
        lsv_grammar_load(reader, 1, context->vocab, context->allocator, &grammar, context->error));
    const lsv_status status = lsv_grammar_constraint_new(grammar, context, out);
    lsv_grammar_free(grammar);
    return status == LSV_OK ? load_steps((progress *)*out, reader, context) : status;
}

static lsv_status load(lsv_reader *reader, const lsv_context *context, lsv_constraint **out) {
    const lsv_status status = compile_and_replay(reader, context, out);
    if (status == LSV_OK || status == LSV_ERROR_MEMORY)
        return status;
    /* It compiled and matched when it was saved, so any other fault is in the data. */
    const bool is_ours = status == LSV_ERROR_VOCAB || status == LSV_ERROR_CALLBACK;
    return LSV_FAIL(context->error, is_ours ? status : LSV_ERROR_CORRUPT,
                    "cannot load the saved grammar: %s", context->error->text);
}

const lsv_constraint_kind lsv_grammar_constraint = {
    .name = "grammar",
    .slot = lsv_slot_of_grammar,
    .mask = mask,
    .accept = accept,
    .rewind = go_back,
    .restart = restart,
    .reserve = reserve,
    .equal = equal,
    .take_settings = take_settings,
    .duplicate = duplicate,
    .copy = copy,
    .save = save,
    .load = load,
    .release = release,
};
