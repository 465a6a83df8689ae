#include "constraints/tags.h"

#include "base/memory.h"
#include "base/sequences.h"
#include "base/structs.h"
#include "vocab/vocab.h"

static lsv_status check_count(size_t n, const char *name, lsv_error *error) {
    if (n == 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s is empty", name);
    if (n > LSV_MAX_REASONING_TAG)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has %zu items; the limit is %d", name, n,
                        LSV_MAX_REASONING_TAG);
    return LSV_OK;
}

static lsv_status set_closing(lsv_tags *tags, const lsv_token *tokens, size_t n,
                              const lsv_context *context) {
    const lsv_token_list closing = {(lsv_token *)tokens, n};
    return lsv_token_list_clone(&tags->closing, &closing, context->allocator)
               ? LSV_OK
               : LSV_FAIL_MEMORY(context->error);
}

/* ---- Tags as ids ---- */

static lsv_status phrases_of_ids(const lsv_token *tokens, const size_t *lengths, size_t n,
                                 const char *name, const lsv_context *context, lsv_phrases **out) {
    char bytes[LSV_MAX_REASONING_TAG][LSV_MAX_REASONING_TAG * LSV_ID_BYTES];
    lsv_text texts[LSV_MAX_REASONING_TAG];
    for (size_t i = 0; i < n; tokens += lengths[i++]) {
        LSV_TRY(check_count(lengths[i], name, context->error));
        LSV_TRY(lsv_check_tokens(tokens, lengths[i], context->n_vocab, name, context->error));
        for (size_t j = 0; j < lengths[i]; j++)
            lsv_spell_id(tokens[j], bytes[i] + j * LSV_ID_BYTES);
        texts[i] = (lsv_text){bytes[i], lengths[i] * LSV_ID_BYTES};
    }
    *out = lsv_phrases_new(texts, n, false, context->allocator);
    return *out ? LSV_OK : LSV_FAIL_MEMORY(context->error);
}

static lsv_status init_from_ids(lsv_tags *tags, const lsv_reasoning_params *params,
                                const lsv_context *context) {
    tags->are_ids = true;
    if (!params->end_lengths)
        return LSV_FAIL_NULL(context->error, "end_lengths");
    LSV_TRY(phrases_of_ids(params->start, &params->n_start, 1, "the reasoning start", context,
                           &tags->start));
    LSV_TRY(phrases_of_ids(params->ends, params->end_lengths, params->n_ends, "a reasoning end",
                           context, &tags->ends));
    LSV_TRY(lsv_check_tokens(params->closing, params->n_closing, context->n_vocab,
                             "the reasoning closing", context->error));
    tags->has_message = params->n_closing > 0;
    return tags->has_message ? set_closing(tags, params->closing, params->n_closing, context)
                             : set_closing(tags, params->ends, params->end_lengths[0], context);
}

/* ---- Tags as text ---- */

static lsv_status phrases_of_tags(const char *const *strings, size_t n, const char *name,
                                  const lsv_context *context, lsv_phrases **out) {
    LSV_TRY(lsv_phrases_of_strings(strings, n, name, false, context, out));
    if (!*out || (*out)->count < n)
        return LSV_FAIL(context->error, LSV_ERROR_ARGUMENT, "a %s is empty", name);
    return LSV_OK;
}

static lsv_status append_text(lsv_sequences *list, const char *text, const lsv_context *context) {
    return lsv_vocab_append_tokens(context->vocab, (lsv_text){text, text ? strlen(text) : 0}, true,
                                   0, list);
}

/* `list` holds the message, if there is one, and the first end. */
static lsv_status init_from_tokenized(lsv_tags *tags, const lsv_reasoning_params *params,
                                      lsv_sequences *list, const lsv_context *context) {
    lsv_reasoning_params ids = {.n_closing = list->n_tokens, .n_ends = params->n_ends};
    const size_t first_end = list->n - 1;
    for (size_t i = 1; i < params->n_ends; i++)
        LSV_TRY(append_text(list, params->end_texts[i], context));
    LSV_TRY(append_text(list, params->start_text, context));
    ids.closing = list->tokens;
    ids.end_lengths = list->lengths + first_end;
    ids.ends = list->tokens + ids.n_closing - ids.end_lengths[0];
    ids.n_start = list->lengths[list->n - 1];
    ids.start = list->tokens + list->n_tokens - ids.n_start;
    lsv_release(context->allocator, tags->start);
    lsv_release(context->allocator, tags->ends);
    tags->start = tags->ends = NULL;
    return init_from_ids(tags, &ids, context);
}

static lsv_status init_from_text(lsv_tags *tags, const lsv_reasoning_params *params,
                                 lsv_sequences *list, const lsv_context *context) {
    if (params->n_start > 0 || params->ends || params->n_closing > 0)
        return LSV_FAIL(context->error, LSV_ERROR_ARGUMENT,
                        "the reasoning tags are given both as text and as tokens");
    LSV_TRY(phrases_of_tags(&params->start_text, 1, "reasoning start", context, &tags->start));
    LSV_TRY(
        phrases_of_tags(params->end_texts, params->n_ends, "reasoning end", context, &tags->ends));
    LSV_TRY(append_text(list, params->message, context));
    LSV_TRY(append_text(list, params->end_texts[0], context));
    tags->has_message = list->n > 1;

    /* Where an engine has blanked its special tokens' pieces, only their ids show the tags. */
    for (size_t i = list->n_tokens - list->lengths[list->n - 1]; i < list->n_tokens; i++)
        if (lsv_piece_of(context, list->tokens[i]).length == 0)
            return init_from_tokenized(tags, params, list, context);
    LSV_TRY(set_closing(tags, list->tokens, list->n_tokens, context));
    return lsv_tags_derive(tags, context);
}

/* Whether a token takes the start tag from `n_written` bytes to its end, or nearer to it. */
static bool can_go_on(const lsv_tags *tags, size_t n_written, const lsv_context *context) {
    const lsv_pieces *pieces = lsv_vocab_pieces(context->vocab);
    const lsv_text rest = lsv_text_after(lsv_phrase_at(tags->start, 0), n_written);
    for (lsv_prefix prefix = lsv_longest_prefix(pieces, rest.bytes, rest.length); prefix.length > 0;
         prefix = lsv_longest_prefix(pieces, rest.bytes, prefix.length - 1))
        if (tags->can_open[n_written + prefix.length])
            return true;
    const lsv_piece_range range = lsv_pieces_starting_with(pieces, rest);
    for (int32_t rank = range.low; rank < range.high; rank++)
        if (memcmp(lsv_piece_text(pieces, pieces->caseless[rank]), rest.bytes, rest.length) == 0)
            return true;
    return false;
}

static bool allocate_can_open(lsv_tags *tags, const lsv_context *context) {
    tags->can_open = lsv_allocate(context->allocator, tags->start->longest + 1, sizeof(bool));
    return tags->can_open != NULL;
}

lsv_status lsv_tags_derive(lsv_tags *tags, const lsv_context *context) {
    if (!allocate_can_open(tags, context) ||
        !lsv_tokens_holding_phrases(lsv_vocab_pieces(context->vocab), tags->ends,
                                    context->allocator, &tags->holders))
        return LSV_FAIL_MEMORY(context->error);
    tags->can_open[tags->start->longest] = true;
    for (size_t n = tags->start->longest; n-- > 0;)
        tags->can_open[n] = can_go_on(tags, n, context);
    return LSV_OK;
}

/* ---- Either ---- */

lsv_status lsv_tags_init(lsv_tags *tags, const lsv_reasoning_params *given,
                         const lsv_context *context) {
    lsv_error *error = context->error;
    lsv_reasoning_params params;
    LSV_TRY(LSV_READ_STRUCT(lsv_reasoning_params, budget, &params, given, error));
    LSV_TRY(lsv_check_reserved(params.reserved | params.reserved2, "lsv_reasoning_params", error));
    if (params.budget < -1)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "the reasoning budget is %d; it must be -1 (no limit) or more",
                        params.budget);
    if (params.grammar_scope < LSV_SCOPE_GUESS || params.grammar_scope > LSV_SCOPE_THROUGHOUT)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "grammar_scope is %d; it must be an lsv_grammar_scope",
                        params.grammar_scope);
    LSV_TRY(check_count(params.n_ends, "the list of reasoning ends", error));
    tags->budget = params.budget;
    tags->scope = (lsv_grammar_scope)params.grammar_scope;
    tags->uses_vocab = context->vocab != NULL;
    if (!params.start_text && !params.end_texts && !params.message)
        return init_from_ids(tags, &params, context);

    lsv_sequences list = {.allocator = context->allocator, .error = error};
    const lsv_status status = init_from_text(tags, &params, &list, context);
    lsv_sequences_release(&list);
    return status;
}

lsv_status lsv_tags_clone(lsv_tags *tags, const lsv_tags *from, const lsv_context *context) {
    const lsv_allocator *allocator = context->allocator;
    *tags = (lsv_tags){.budget = from->budget,
                       .scope = from->scope,
                       .are_ids = from->are_ids,
                       .uses_vocab = from->uses_vocab,
                       .has_message = from->has_message};
    tags->start = lsv_phrases_clone(from->start, allocator);
    tags->ends = lsv_phrases_clone(from->ends, allocator);
    if (!tags->start || !tags->ends ||
        !lsv_token_list_clone(&tags->closing, &from->closing, allocator))
        return LSV_FAIL_MEMORY(context->error);
    if (from->are_ids)
        return LSV_OK;
    if (!lsv_token_list_clone(&tags->holders, &from->holders, allocator) ||
        !allocate_can_open(tags, context))
        return LSV_FAIL_MEMORY(context->error);
    memcpy(tags->can_open, from->can_open, (from->start->longest + 1) * sizeof(bool));
    return LSV_OK;
}

void lsv_tags_release(lsv_tags *tags, const lsv_allocator *allocator) {
    lsv_release(allocator, tags->start);
    lsv_release(allocator, tags->ends);
    lsv_release(allocator, tags->closing.tokens);
    lsv_release(allocator, tags->holders.tokens);
    lsv_release(allocator, tags->can_open);
}

bool lsv_tags_equal(const lsv_tags *a, const lsv_tags *b) {
    return a->budget == b->budget && a->scope == b->scope && a->are_ids == b->are_ids &&
           a->uses_vocab == b->uses_vocab && (a->are_ids || a->has_message == b->has_message) &&
           lsv_phrases_equal(a->start, b->start) && lsv_phrases_equal(a->ends, b->ends) &&
           a->closing.count == b->closing.count &&
           memcmp(a->closing.tokens, b->closing.tokens, a->closing.count * sizeof(lsv_token)) == 0;
}
