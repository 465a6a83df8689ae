#include "grammar/matcher.h"

#include "base/memory.h"

#include <string.h>

/* ---- Waiting for a trigger ---- */

static void wait_again(lsv_matcher *matcher, size_t n_waited) {
    lsv_parser_reset(matcher->parser);
    lsv_misfires_truncate(matcher->misfires, n_waited);
    lsv_waiting_truncate(&matcher->waited, n_waited);
    matcher->is_waiting = true;
    matcher->n_replayed = 0;
}

/* Gives the parser the waited tokens from index `first` on, less their text before `from`. */
static lsv_status replay(lsv_matcher *matcher, size_t first, size_t from, lsv_error *error) {
    const lsv_waiting *waited = &matcher->waited;
    for (size_t i = first; i < waited->n; i++) {
        const lsv_token token = waited->tokens[i].token;
        if (!lsv_waiting_is_replayed(waited, token))
            continue;
        const size_t trim = lsv_waiting_trim(waited, i, from);
        lsv_error cause = {""};
        const lsv_status status = lsv_parser_accept_trimmed(matcher->parser, token, trim, &cause);
        if (status == LSV_OK)
            continue;
        if (status != LSV_ERROR_FORBIDDEN)
            return LSV_FAIL(error, status, "%s", cause.text);
        size_t length = 0;
        const char *text = lsv_vocab_piece(matcher->grammar->vocab, token, &length);
        return LSV_FAIL(error, status,
                        "token %d fires a trigger, but the grammar does not allow %s (token %d) in "
                        "the text from there",
                        waited->tokens[waited->n - 1].token,
                        lsv_show_text(text + trim, length - trim).text, token);
    }
    matcher->is_waiting = false;
    matcher->n_replayed = lsv_parser_steps(matcher->parser);
    return LSV_OK;
}

static lsv_status push_while_waiting(lsv_matcher *matcher, lsv_token token, size_t trim,
                                     lsv_error *error) {
    size_t from = LSV_NO_MATCH;
    size_t first = 0;
    LSV_TRY(lsv_waiting_push(&matcher->waited, token, trim, &from, &first, error));
    const lsv_status status = from == LSV_NO_MATCH ? LSV_OK : replay(matcher, first, from, error);
    if (status != LSV_OK)
        wait_again(matcher, matcher->waited.n - 1);
    return status;
}

/* ---- For a chain's grammar constraint, and for the public calls below ---- */

static lsv_status add_parts(lsv_matcher *matcher) {
    const lsv_grammar *grammar = matcher->grammar;
    if (!lsv_waiting_init(&matcher->waited, grammar, &matcher->allocator))
        return LSV_ERROR_MEMORY;
    if (lsv_grammar_is_lazy(grammar))
        LSV_TRY(lsv_misfires_new(&matcher->waited, &matcher->misfires));
    return lsv_parser_new(grammar->program, matcher->cache_limit, lsv_memory_limit(grammar->limits),
                          &matcher->allocator, &matcher->parser, NULL);
}

lsv_status lsv_matcher_create(const lsv_grammar *grammar, size_t cache_limit,
                              const lsv_allocator *allocator, lsv_matcher **out) {
    lsv_matcher *matcher = lsv_allocate(allocator, 1, sizeof *matcher);
    if (!matcher)
        return LSV_ERROR_MEMORY;
    *matcher = (lsv_matcher){.allocator = *allocator,
                             .grammar = lsv_grammar_retain(grammar),
                             .cache_limit = cache_limit,
                             .is_waiting = lsv_grammar_is_lazy(grammar)};
    const lsv_status status = add_parts(matcher);
    if (status == LSV_OK)
        *out = matcher;
    else
        lsv_matcher_free(matcher);
    return status;
}

size_t lsv_matcher_length(const lsv_matcher *matcher) {
    return matcher->waited.n + lsv_parser_steps(matcher->parser) - matcher->n_replayed;
}

lsv_status lsv_matcher_allowed(lsv_matcher *matcher, const uint32_t **mask, lsv_error *error) {
    *mask = NULL;
    return matcher->is_waiting ? lsv_misfires_mask(matcher->misfires, mask, error)
                               : lsv_parser_mask(matcher->parser, mask, error);
}

lsv_status lsv_matcher_push(lsv_matcher *matcher, lsv_token token, lsv_error *error) {
    return matcher->is_waiting ? push_while_waiting(matcher, token, 0, error)
                               : lsv_parser_accept(matcher->parser, token, error);
}

lsv_status lsv_matcher_push_trimmed(lsv_matcher *matcher, lsv_token token, size_t trim,
                                    lsv_error *error) {
    return matcher->is_waiting ? push_while_waiting(matcher, token, trim, error)
                               : lsv_parser_accept_trimmed(matcher->parser, token, trim, error);
}

void lsv_matcher_truncate(lsv_matcher *matcher, size_t length) {
    if (length < matcher->waited.n)
        wait_again(matcher, length);
    else
        lsv_parser_pop(matcher->parser, lsv_matcher_length(matcher) - length);
}

void lsv_matcher_restart(lsv_matcher *matcher) {
    lsv_matcher_truncate(matcher, 0);
    lsv_parser_shrink(matcher->parser);
    if (matcher->misfires)
        lsv_misfires_shrink(matcher->misfires);
}

lsv_status lsv_matcher_reserve(lsv_matcher *matcher, size_t length, lsv_error *error) {
    if (lsv_grammar_is_lazy(matcher->grammar))
        LSV_TRY(lsv_waiting_reserve(&matcher->waited, length, error));
    return lsv_parser_reserve(matcher->parser, length, error);
}

lsv_status lsv_matcher_copy(lsv_matcher *to, const lsv_matcher *from, lsv_error *error) {
    if (!lsv_waiting_prepare_copy(&to->waited, &from->waited))
        return LSV_FAIL_MEMORY(error);
    LSV_TRY(lsv_parser_copy(to->parser, from->parser, error));

    if (to->misfires)
        lsv_misfires_truncate(to->misfires, 0);
    lsv_waiting_finish_copy(&to->waited, &from->waited);
    to->is_waiting = from->is_waiting;
    to->n_replayed = from->n_replayed;
    return LSV_OK;
}

/* ---- Public calls ---- */

lsv_status lsv_matcher_new_with(const lsv_grammar *grammar, const lsv_allocator *allocator,
                                lsv_matcher **out) {
    if (out)
        *out = NULL;
    if (!grammar || !out)
        return LSV_ERROR_NULL;
    lsv_allocator adopted;
    LSV_TRY(lsv_allocator_adopt(allocator, &adopted));
    return lsv_matcher_create(grammar, grammar->cache_limit, &adopted, out);
}

lsv_status lsv_matcher_new(const lsv_grammar *grammar, lsv_matcher **out) {
    return lsv_matcher_new_with(grammar, NULL, out);
}

void lsv_matcher_free(lsv_matcher *matcher) {
    if (!matcher)
        return;
    lsv_parser_free(matcher->parser);
    lsv_misfires_free(matcher->misfires);
    lsv_waiting_release(&matcher->waited);
    lsv_grammar_free(matcher->grammar);
    lsv_release(&matcher->allocator, matcher);
}

lsv_status lsv_matcher_clone(const lsv_matcher *matcher, lsv_matcher **out) {
    if (out)
        *out = NULL;
    if (!matcher || !out)
        return LSV_ERROR_NULL;
    lsv_matcher *clone = NULL;
    LSV_TRY(
        lsv_matcher_create(matcher->grammar, matcher->cache_limit, &matcher->allocator, &clone));
    const lsv_status status = lsv_matcher_copy(clone, matcher, NULL);
    if (status == LSV_OK)
        *out = clone;
    else
        lsv_matcher_free(clone);
    return status;
}

const char *lsv_matcher_error(const lsv_matcher *matcher) {
    return matcher ? matcher->error.text : "the matcher is null";
}

lsv_status lsv_matcher_set_cache_limit(lsv_matcher *matcher, size_t limit) {
    if (!matcher)
        return LSV_ERROR_NULL;
    LSV_TRY(lsv_parser_set_cache(matcher->parser, limit, &matcher->error));
    matcher->cache_limit = limit;
    return LSV_OK;
}

lsv_status lsv_matcher_mask(lsv_matcher *matcher, uint32_t *mask, size_t n_words) {
    if (!matcher)
        return LSV_ERROR_NULL;
    if (!mask)
        return LSV_FAIL_NULL(&matcher->error, "mask");
    const int32_t n_vocab = lsv_vocab_size(matcher->grammar->vocab);
    const size_t n_used = LSV_MASK_WORDS(n_vocab);
    if (n_words < n_used)
        return LSV_FAIL(&matcher->error, LSV_ERROR_BUFFER,
                        "the mask has %zu words, and %d tokens need %zu", n_words, n_vocab, n_used);

    const uint32_t *allowed = NULL;
    LSV_TRY(lsv_matcher_allowed(matcher, &allowed, &matcher->error));
    if (allowed)
        memcpy(mask, allowed, n_used * sizeof *mask);
    else
        memset(mask, 0xff, n_used * sizeof *mask);
    mask[n_used - 1] &= UINT32_MAX >> (n_used * 32 - (size_t)n_vocab);
    memset(mask + n_used, 0, (n_words - n_used) * sizeof *mask);
    return LSV_OK;
}

lsv_status lsv_matcher_accept(lsv_matcher *matcher, lsv_token token) {
    if (!matcher)
        return LSV_ERROR_NULL;
    LSV_TRY(lsv_check_token(token, lsv_vocab_size(matcher->grammar->vocab), &matcher->error));
    return lsv_matcher_push(matcher, token, &matcher->error);
}

lsv_status lsv_matcher_rewind(lsv_matcher *matcher, size_t n_tokens) {
    if (!matcher)
        return LSV_ERROR_NULL;
    const size_t length = lsv_matcher_length(matcher);
    if (n_tokens > length)
        return LSV_FAIL(&matcher->error, LSV_ERROR_ARGUMENT,
                        "cannot rewind %zu tokens: the matcher has %zu", n_tokens, length);
    lsv_matcher_truncate(matcher, length - n_tokens);
    return LSV_OK;
}

lsv_status lsv_matcher_reset(lsv_matcher *matcher) {
    if (!matcher)
        return LSV_ERROR_NULL;
    lsv_matcher_restart(matcher);
    return LSV_OK;
}

bool lsv_matcher_is_complete(const lsv_matcher *matcher) {
    return matcher && (matcher->is_waiting || lsv_parser_is_complete(matcher->parser));
}

bool lsv_matcher_is_waiting(const lsv_matcher *matcher) {
    return matcher && matcher->is_waiting;
}
