/* A reasoning budget's rules in saved state. */
#include "constraints/tags.h"

#include "base/memory.h"

enum {
    ARE_IDS = 1,
    USES_VOCAB = 2,
    HAS_MESSAGE = 4,
    ALL_FLAGS = 7
};

void lsv_tags_save(const lsv_tags *tags, lsv_writer *writer) {
    lsv_write_u32(writer, (uint32_t)tags->budget);
    lsv_write_u32(writer, tags->scope);
    lsv_write_u32(writer, (tags->are_ids ? ARE_IDS : 0U) | (tags->uses_vocab ? USES_VOCAB : 0U) |
                              (tags->has_message && !tags->are_ids ? HAS_MESSAGE : 0U));
    lsv_phrases_save(tags->start, writer);
    lsv_phrases_save(tags->ends, writer);
    lsv_write_u32(writer, (uint32_t)tags->closing.count);
    lsv_write_words(writer, tags->closing.tokens, tags->closing.count);
}

static bool spell_ids(const lsv_phrases *phrases, int32_t n_vocab) {
    for (uint32_t i = 0; i < phrases->count; i++) {
        const lsv_text tag = lsv_phrase_at(phrases, i);
        if (tag.length % LSV_ID_BYTES != 0 || tag.length / LSV_ID_BYTES > LSV_MAX_REASONING_TAG)
            return false;
        for (size_t at = 0; at < tag.length; at += LSV_ID_BYTES) {
            char bytes[LSV_ID_BYTES];
            const lsv_token token = lsv_read_id(tag.bytes + at);
            if (token >= n_vocab ||
                memcmp(lsv_spell_id(token, bytes).bytes, tag.bytes + at, LSV_ID_BYTES) != 0)
                return false;
        }
    }
    return true;
}

/* The caller releases *tokens, which are yet to be checked. */
static lsv_status read_tokens(lsv_reader *reader, size_t n, const lsv_context *context,
                              lsv_token **tokens) {
    *tokens = lsv_allocate(context->allocator, n, sizeof **tokens);
    if (!*tokens)
        return LSV_FAIL_MEMORY(context->error);
    lsv_read_words(reader, *tokens, n);
    return LSV_OK;
}

lsv_status lsv_tags_load(lsv_tags *tags, lsv_reader *reader, const lsv_context *context,
                         const lsv_constraint *owner) {
    lsv_read_words(reader, &tags->budget, 1);
    const uint32_t scope = lsv_read_u32(reader);
    const uint32_t flags = lsv_read_u32(reader);
    if (tags->budget < -1 || scope > LSV_SCOPE_THROUGHOUT || flags > ALL_FLAGS ||
        !(flags & (ARE_IDS | USES_VOCAB)))
        return lsv_fail_saved(context, owner);
    tags->scope = (lsv_grammar_scope)scope;
    tags->are_ids = flags & ARE_IDS;
    tags->uses_vocab = flags & USES_VOCAB;
    tags->has_message = flags & HAS_MESSAGE;
    if (tags->uses_vocab)
        LSV_TRY(lsv_check_saved_vocab(context, owner));

    LSV_TRY(lsv_phrases_load(reader, false, context, owner, &tags->start));
    LSV_TRY(lsv_phrases_load(reader, false, context, owner, &tags->ends));
    lsv_token_list *closing = &tags->closing;
    closing->count = lsv_read_count(reader, sizeof(lsv_token));
    LSV_TRY(read_tokens(reader, closing->count, context, &closing->tokens));
    if (tags->start->count != 1 || tags->ends->count > LSV_MAX_REASONING_TAG ||
        closing->count == 0 ||
        lsv_check_tokens(closing->tokens, closing->count, context->n_vocab, "", NULL) != LSV_OK)
        return lsv_fail_saved(context, owner);
    if (!tags->are_ids)
        return lsv_tags_derive(tags, context);
    return spell_ids(tags->start, context->n_vocab) && spell_ids(tags->ends, context->n_vocab)
               ? LSV_OK
               : lsv_fail_saved(context, owner);
}

/* Version 1 had only ids, and its eager grammars applied throughout. */
lsv_status lsv_tags_load_version_1(lsv_tags *tags, lsv_reader *reader, const lsv_context *context,
                                   const lsv_constraint *owner) {
    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.grammar_scope = LSV_SCOPE_THROUGHOUT;
    lsv_read_words(reader, &params.budget, 1);
    const uint32_t uses_vocab = lsv_read_u32(reader);
    params.n_ends = lsv_read_u32(reader);
    if (uses_vocab > 1 || params.n_ends > LSV_MAX_REASONING_TAG)
        return lsv_fail_saved(context, owner);

    size_t lengths[LSV_MAX_REASONING_TAG + 2]; /* of the start, each end, and the closing */
    uint64_t n_tokens = 0;
    for (size_t i = 0; i < params.n_ends + 2; i++)
        n_tokens += lengths[i] = lsv_read_u32(reader);
    params.n_closing = lengths[params.n_ends + 1];
    if (n_tokens > reader->left / sizeof(lsv_token) || params.n_closing == 0)
        return lsv_fail_saved(context, owner);
    lsv_token *tokens;
    LSV_TRY(read_tokens(reader, (size_t)n_tokens, context, &tokens));
    params.start = tokens;
    params.n_start = lengths[0];
    params.ends = tokens + lengths[0];
    params.end_lengths = lengths + 1;
    params.closing = tokens + (n_tokens - params.n_closing);
    const lsv_status status = lsv_tags_init(tags, &params, context);
    lsv_release(context->allocator, tokens);
    if (status != LSV_OK)
        return status == LSV_ERROR_MEMORY ? status : lsv_fail_saved(context, owner);
    tags->uses_vocab = uses_vocab;
    return uses_vocab ? lsv_check_saved_vocab(context, owner) : LSV_OK;
}
