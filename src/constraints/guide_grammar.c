#include "constraints/guide_grammar.h"

#include "base/memory.h"

#include <string.h>

static lsv_status create(const lsv_grammar *grammar, size_t cache_limit, const lsv_guide_host *host,
                         lsv_trail **out) {
    lsv_trail *trail = lsv_allocate(host->allocator, 1, sizeof *trail);
    if (!trail)
        return LSV_FAIL_MEMORY(host->error);
    *trail = (lsv_trail){.allocator = *host->allocator, .start = lsv_history_end(host->history)};
    const lsv_status status =
        lsv_matcher_create(grammar, cache_limit, host->allocator, &trail->matcher);
    if (status != LSV_OK) {
        lsv_trail_free(trail);
        return LSV_FAIL(host->error, status, "%s", lsv_status_text(status));
    }
    *out = trail;
    return LSV_OK;
}

lsv_status lsv_trail_new(const lsv_grammar *grammar, const lsv_guide_host *host, lsv_trail **out) {
    return create(grammar, grammar->cache_limit, host, out);
}

void lsv_trail_free(lsv_trail *trail) {
    if (!trail)
        return;
    lsv_matcher_free(trail->matcher);
    lsv_release(&trail->allocator, trail->steps);
    lsv_release(&trail->allocator, trail);
}

static size_t shown_before(const lsv_trail *trail, size_t index) {
    return index > 0 ? trail->steps[index - 1].n_shown : 0;
}

/* How many tokens the matcher was shown at this step. */
static size_t shown_at(const lsv_trail *trail, size_t index) {
    return shown_before(trail, index + 1) - shown_before(trail, index);
}

/* How many of the steps are for tokens that the history has dropped. */
static size_t count_dropped(const lsv_trail *trail, const lsv_guide_host *host) {
    const uint64_t dropped = host->history->dropped;
    return dropped > trail->start ? (size_t)(dropped - trail->start) : 0;
}

static lsv_status make_room(lsv_trail *trail, size_t length, lsv_error *error) {
    if (!LSV_GROW(&trail->allocator, trail->steps, trail->capacity, trail->length, length))
        return LSV_FAIL_MEMORY(error);
    return LSV_OK;
}

lsv_status lsv_trail_reserve(lsv_trail *trail, const lsv_guide_host *host, size_t length) {
    const size_t n_steps = count_dropped(trail, host) + length;
    LSV_TRY(make_room(trail, n_steps, host->error));
    return lsv_matcher_reserve(trail->matcher, n_steps, host->error);
}

/* ---- Moving ---- */

/* Appends a token, and shows the matcher the last n. */
static lsv_status append(lsv_trail *trail, lsv_token token, size_t n, lsv_error *error) {
    const size_t index = trail->length;
    if (index == LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the grammar has followed %d tokens, the limit",
                        LSV_MAX_HISTORY);
    LSV_TRY(make_room(trail, index + 1, error));
    const size_t n_shown = shown_before(trail, index);
    trail->steps[index] = (lsv_trail_step){token, (uint32_t)(n_shown + n)};
    for (size_t i = index + 1 - n; i <= index; i++) {
        const lsv_status status = lsv_matcher_push(trail->matcher, trail->steps[i].token, error);
        if (status != LSV_OK) {
            lsv_matcher_truncate(trail->matcher, n_shown);
            return status;
        }
    }
    trail->length++;
    return LSV_OK;
}

/* How many of the last n tokens, counting the one about to be appended, can still be shown. */
static size_t count_unseen(const lsv_trail *trail, size_t n) {
    size_t unseen = n > 0;
    while (unseen < n && unseen <= trail->length && shown_at(trail, trail->length - unseen) == 0)
        unseen++;
    return unseen;
}

lsv_status lsv_trail_accept(lsv_trail *trail, const lsv_guide_host *host, lsv_token token) {
    return append(trail, token, 1, host->error);
}

lsv_status lsv_trail_offer(lsv_trail *trail, const lsv_guide_host *host, lsv_token token,
                           size_t n) {
    lsv_error cause;
    const lsv_status status = append(trail, token, count_unseen(trail, n), &cause);
    if (status == LSV_ERROR_FORBIDDEN)
        return append(trail, token, 0, host->error);
    return status == LSV_OK ? LSV_OK : LSV_FAIL(host->error, status, "%s", cause.text);
}

void lsv_trail_rewind(lsv_trail *trail, const lsv_guide_host *host) {
    const uint64_t end = lsv_history_end(host->history);
    if (end < trail->start)
        trail->start = end;
    trail->length = (size_t)(end - trail->start);
    lsv_matcher_truncate(trail->matcher, shown_before(trail, trail->length));
}

void lsv_trail_restart(lsv_trail *trail, const lsv_guide_host *host) {
    trail->start = lsv_history_end(host->history);
    lsv_trail_rewind(trail, host);
}

/* ---- Copying and saving ---- */

static lsv_status copy_steps(lsv_trail *to, const lsv_trail *from, lsv_error *error) {
    LSV_TRY(make_room(to, from->length, error));
    LSV_TRY(lsv_matcher_copy(to->matcher, from->matcher, error));
    if (from->length > 0)
        memcpy(to->steps, from->steps, from->length * sizeof *to->steps);
    to->start = from->start;
    to->length = from->length;
    return LSV_OK;
}

static bool same_allocator(const lsv_allocator *a, const lsv_allocator *b) {
    return a->allocate == b->allocate && a->release == b->release && a->user == b->user;
}

/* A grammar that a chain loaded or configured lies in that chain's memory, which may end with it.
 * So a copy with another allocator shares the grammar only if it lies elsewhere, or on the heap. */
static lsv_status create_like(const lsv_trail *from, const lsv_guide_host *host, lsv_trail **out) {
    const lsv_matcher *original = from->matcher;
    const lsv_allocator *home = &original->grammar->allocator;
    lsv_allocator heap;
    LSV_TRY(lsv_allocator_adopt(NULL, &heap));
    if (!same_allocator(home, &from->allocator) || same_allocator(home, host->allocator) ||
        same_allocator(home, &heap))
        return create(original->grammar, original->cache_limit, host, out);

    lsv_grammar *rebuilt = NULL;
    LSV_TRY(lsv_grammar_rebuild(original->grammar, host->allocator, &rebuilt, host->error));
    const lsv_status status = create(rebuilt, original->cache_limit, host, out);
    lsv_grammar_free(rebuilt);
    return status;
}

lsv_status lsv_trail_copy(lsv_trail **to, const lsv_trail *from, const lsv_guide_host *host) {
    const lsv_matcher *original = from->matcher;
    if (*to && (*to)->matcher->cache_limit == original->cache_limit &&
        lsv_grammar_equal((*to)->matcher->grammar, original->grammar))
        return copy_steps(*to, from, host->error);

    lsv_trail *fresh = NULL;
    LSV_TRY(create_like(from, host, &fresh));
    const lsv_status status = copy_steps(fresh, from, host->error);
    lsv_trail_free(status == LSV_OK ? *to : fresh);
    if (status == LSV_OK)
        *to = fresh;
    return status;
}

void lsv_trail_save(const lsv_trail *trail, const lsv_guide_host *host, lsv_writer *writer) {
    lsv_grammar_save(trail->matcher->grammar, trail->matcher->cache_limit, writer);
    lsv_write_u64(writer, trail->start);
    for (size_t i = 0; i < count_dropped(trail, host); i++)
        lsv_write_u32(writer, (uint32_t)trail->steps[i].token);

    for (size_t first = 0, end = 0; first < trail->length; first = end) {
        while (end < trail->length && shown_at(trail, end) == shown_at(trail, first))
            end++;
        lsv_write_u32(writer, (uint32_t)(end - first));
        lsv_write_u32(writer, (uint32_t)shown_at(trail, first));
    }
}

/* The token for the next step of a trail that is being loaded, or -1. */
static lsv_token next_saved_token(const lsv_trail *trail, lsv_reader *dropped,
                                  const lsv_guide_host *host) {
    const uint64_t place = trail->start + trail->length;
    if (place >= host->history->dropped)
        return host->history->tokens[place - host->history->dropped];
    const uint32_t token = lsv_read_u32(dropped);
    return token < (uint32_t)host->n_vocab ? (lsv_token)token : -1;
}

static lsv_status load_steps(lsv_trail *trail, lsv_reader *reader, const lsv_guide_host *host) {
    const uint64_t end = lsv_history_end(host->history);
    trail->start = lsv_read_u64(reader);
    if (trail->start > end || end - trail->start > LSV_MAX_HISTORY)
        return LSV_FAIL(host->error, LSV_ERROR_CORRUPT, "its start is out of range");
    const size_t length = (size_t)(end - trail->start);
    lsv_reader dropped = *reader;
    lsv_read_bytes(reader, count_dropped(trail, host) * sizeof(lsv_token));

    while (trail->length < length && !reader->overrun) {
        const size_t n_steps = lsv_read_u32(reader);
        const size_t n_shown = lsv_read_u32(reader);
        if (n_steps == 0 || n_steps > length - trail->length)
            return LSV_FAIL(host->error, LSV_ERROR_CORRUPT, "its steps do not fit the history");
        for (size_t i = 0; i < n_steps; i++) {
            const lsv_token token = next_saved_token(trail, &dropped, host);
            if (token < 0 || count_unseen(trail, n_shown) != n_shown)
                return LSV_FAIL(host->error, LSV_ERROR_CORRUPT, "one of its steps is invalid");
            LSV_TRY(append(trail, token, n_shown, host->error));
        }
    }
    return reader->overrun ? LSV_FAIL(host->error, LSV_ERROR_CORRUPT, "it is cut short") : LSV_OK;
}

static lsv_status load(lsv_reader *reader, const lsv_guide_host *host, lsv_trail **out) {
    if (!host->vocab)
        return LSV_FAIL(host->error, LSV_ERROR_VOCAB, "the chain has no vocabulary");
    lsv_grammar *grammar = NULL;
    LSV_TRY(lsv_grammar_load(reader, host->vocab, host->allocator, &grammar, host->error));
    const lsv_status status = lsv_trail_new(grammar, host, out);
    lsv_grammar_free(grammar);
    return status == LSV_OK ? load_steps(*out, reader, host) : status;
}

lsv_status lsv_trail_load(lsv_reader *reader, const lsv_guide_host *host, lsv_trail **out) {
    const lsv_status status = load(reader, host, out);
    if (status == LSV_OK || status == LSV_ERROR_MEMORY)
        return status;
    /* It compiled and matched when it was saved, so any other fault is in the data. */
    const bool is_ours = status == LSV_ERROR_VOCAB || status == LSV_ERROR_CALLBACK;
    return LSV_FAIL(host->error, is_ours ? status : LSV_ERROR_CORRUPT,
                    "cannot load the saved grammar: %s", host->error->text);
}
