#include "grammar/matcher.h"

#include "base/memory.h"

#include <string.h>

/* ---- Waiting for a trigger ---- */

/* End-of-generation has no text, whatever its piece. */
static const char *text_of(const lsv_matcher *matcher, lsv_token token, size_t *length) {
    const lsv_vocab *vocab = matcher->grammar->vocab;
    *length = 0;
    return lsv_vocab_is_eog(vocab, token) ? "" : lsv_vocab_piece(vocab, token, length);
}

static size_t text_before(const lsv_matcher *matcher, size_t index) {
    return index > 0 ? matcher->waited[index - 1].text_end : 0;
}

static void wait_again(lsv_matcher *matcher, size_t n_waited) {
    lsv_parser_reset(matcher->parser);
    if (matcher->scanner)
        lsv_scanner_truncate(matcher->scanner, text_before(matcher, n_waited));
    matcher->is_waiting = true;
    matcher->n_waited = n_waited;
    matcher->n_replayed = 0;
}

/* Gives the parser the waited tokens from index `first` on, less `skip` bytes of that one's text.
 * Those with no text were free to come, and no grammar takes them, so they are left out. */
static lsv_status replay(lsv_matcher *matcher, size_t first, size_t skip, lsv_error *error) {
    for (size_t i = first; i < matcher->n_waited; i++, skip = 0) {
        const size_t trim = matcher->waited[i].trim + skip;
        const lsv_token token = matcher->waited[i].token;
        size_t length = 0;
        const char *text = text_of(matcher, token, &length);
        if (length == 0)
            continue;
        lsv_error cause = {""};
        const lsv_status status = lsv_parser_accept_trimmed(matcher->parser, token, trim, &cause);
        if (status == LSV_OK)
            continue;
        if (status != LSV_ERROR_FORBIDDEN)
            return LSV_FAIL(error, status, "%s", cause.text);
        return LSV_FAIL(error, status,
                        "token %d fires a trigger, but the grammar does not allow %s (token %d) in "
                        "the text from there",
                        matcher->waited[matcher->n_waited - 1].token,
                        lsv_show_text(text + trim, length - trim).text, token);
    }
    matcher->is_waiting = false;
    matcher->n_replayed = lsv_parser_steps(matcher->parser);
    return LSV_OK;
}

static lsv_status replay_text(lsv_matcher *matcher, size_t from, lsv_error *error) {
    size_t first = matcher->n_waited;
    while (first > 0 && matcher->waited[first - 1].text_end > from)
        first--;
    return replay(matcher, first, from - text_before(matcher, first), error);
}

static lsv_status reserve_waited(lsv_matcher *matcher, size_t n, lsv_error *error) {
    if (!LSV_GROW(&matcher->allocator, matcher->waited, matcher->waited_capacity, matcher->n_waited,
                  n))
        return LSV_FAIL_MEMORY(error);
    return LSV_OK;
}

static lsv_status push_while_waiting(lsv_matcher *matcher, lsv_token token, size_t trim,
                                     lsv_error *error) {
    const size_t index = matcher->n_waited;
    LSV_TRY(reserve_waited(matcher, index + 1, error));

    const bool is_trigger = lsv_triggers_have_token(&matcher->grammar->triggers, token);
    size_t length = 0;
    const char *text = text_of(matcher, token, &length);
    trim = trim < length ? trim : length;
    length = is_trigger || !matcher->scanner ? 0 : length - trim;
    size_t from = LSV_NO_MATCH;
    if (!is_trigger && matcher->scanner && !lsv_vocab_is_eog(matcher->grammar->vocab, token))
        LSV_TRY(lsv_scanner_append(matcher->scanner, text + trim, length, &from, error));
    const size_t text_end = text_before(matcher, index) + length;
    matcher->waited[matcher->n_waited++] =
        (lsv_waited_token){token, (uint32_t)text_end, (uint32_t)trim};
    if (!is_trigger && from == LSV_NO_MATCH)
        return LSV_OK;

    const lsv_status status =
        is_trigger ? replay(matcher, index, 0, error) : replay_text(matcher, from, error);
    if (status != LSV_OK)
        wait_again(matcher, index);
    return status;
}

/* ---- For a chain's guide, and for the public calls below ---- */

static lsv_status add_parts(lsv_matcher *matcher) {
    const lsv_grammar *grammar = matcher->grammar;
    if (grammar->triggers.patterns.n_entries > 0) {
        matcher->scanner = lsv_scanner_new(&grammar->triggers.patterns, &matcher->allocator);
        if (!matcher->scanner)
            return LSV_ERROR_MEMORY;
    }
    return lsv_parser_new(grammar->program, matcher->cache_limit, &matcher->allocator,
                          &matcher->parser, NULL);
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
    return matcher->n_waited + lsv_parser_steps(matcher->parser) - matcher->n_replayed;
}

lsv_status lsv_matcher_allowed(lsv_matcher *matcher, const uint32_t **mask, lsv_error *error) {
    *mask = NULL;
    return matcher->is_waiting ? LSV_OK : lsv_parser_mask(matcher->parser, mask, error);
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
    if (length < matcher->n_waited)
        wait_again(matcher, length);
    else
        lsv_parser_pop(matcher->parser, lsv_matcher_length(matcher) - length);
}

lsv_status lsv_matcher_reserve(lsv_matcher *matcher, size_t length, lsv_error *error) {
    if (lsv_grammar_is_lazy(matcher->grammar))
        LSV_TRY(reserve_waited(matcher, length, error));
    return lsv_parser_reserve(matcher->parser, length, error);
}

lsv_status lsv_matcher_copy(lsv_matcher *to, const lsv_matcher *from, lsv_error *error) {
    LSV_TRY(reserve_waited(to, from->n_waited, error));
    if (to->scanner && !lsv_scanner_prepare_copy(to->scanner, from->scanner))
        return LSV_FAIL_MEMORY(error);
    LSV_TRY(lsv_parser_copy(to->parser, from->parser, error));

    if (to->scanner)
        lsv_scanner_finish_copy(to->scanner, from->scanner);
    if (from->n_waited > 0)
        memcpy(to->waited, from->waited, from->n_waited * sizeof *to->waited);
    to->is_waiting = from->is_waiting;
    to->n_waited = from->n_waited;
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
    lsv_scanner_free(matcher->scanner);
    lsv_grammar_free(matcher->grammar);
    lsv_release(&matcher->allocator, matcher->waited);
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
    lsv_matcher_truncate(matcher, 0);
    return LSV_OK;
}

bool lsv_matcher_is_complete(const lsv_matcher *matcher) {
    return matcher && (matcher->is_waiting || lsv_parser_is_complete(matcher->parser));
}

bool lsv_matcher_is_waiting(const lsv_matcher *matcher) {
    return matcher && matcher->is_waiting;
}
