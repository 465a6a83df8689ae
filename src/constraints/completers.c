#include "constraints/completers.h"

#include "base/mask.h"
#include "base/memory.h"

static lsv_status list_holders(lsv_token_list *holders, const lsv_phrases *phrases,
                               const lsv_completers *like, const lsv_context *context) {
    if (!like)
        return lsv_tokens_holding_phrases(lsv_vocab_pieces(context->vocab), phrases,
                                          context->allocator, holders)
                   ? LSV_OK
                   : LSV_FAIL_MEMORY(context->error);
    return lsv_token_list_clone(holders, &like->holders, context->allocator)
               ? LSV_OK
               : LSV_FAIL_MEMORY(context->error);
}

lsv_status lsv_completers_init(lsv_completers *completers, const lsv_phrases *phrases,
                               const lsv_completers *like, const lsv_context *context) {
    LSV_TRY(list_holders(&completers->holders, phrases, like, context));
    /* Each byte of a phrase makes it one state's, so this is room for all that can be looked up.
     * Little of it is ever touched. */
    const size_t n_ranges = 1 + (size_t)phrases->starts[phrases->count] + phrases->n_states;
    const size_t n_words = LSV_MASK_WORDS(context->n_vocab);
    completers->ranges = lsv_allocate(context->allocator, n_ranges, sizeof *completers->ranges);
    completers->harmless =
        lsv_allocate(context->allocator, 2 * n_words + phrases->n_states, sizeof(uint32_t));
    if (!completers->ranges || !completers->harmless)
        return LSV_FAIL_MEMORY(context->error);
    completers->mask = completers->harmless + n_words;
    completers->first_ranges = completers->mask + n_words;
    memset(completers->first_ranges, 0, phrases->n_states * sizeof *completers->first_ranges);
    completers->n_ranges = 1;
    return LSV_OK;
}

void lsv_completers_release(lsv_completers *completers, const lsv_allocator *allocator) {
    lsv_release(allocator, completers->holders.tokens);
    lsv_release(allocator, completers->harmless);
    lsv_release(allocator, completers->ranges);
}

static void remove_if_text(uint32_t *mask, lsv_token token, const lsv_context *context) {
    if (lsv_adds_text(context, token))
        lsv_mask_remove(mask, token);
}

void lsv_completers_adapt(lsv_completers *completers, const lsv_context *context) {
    lsv_mask_copy(completers->harmless, NULL, context->n_vocab);
    for (size_t i = 0; i < completers->holders.count; i++)
        remove_if_text(completers->harmless, completers->holders.tokens[i], context);
}

static const lsv_piece_range *ranges_of(lsv_completers *completers, const lsv_phrases *phrases,
                                        uint32_t state, const lsv_pieces *pieces) {
    if (completers->first_ranges[state] == 0) {
        const uint32_t first = completers->first_ranges[state] = completers->n_ranges;
        for (uint32_t i = phrases->states[state].low; i < phrases->states[state].high; i++) {
            const lsv_piece_range range = lsv_tokens_finishing_phrase(pieces, phrases, state, i);
            /* The phrases are in the pieces' order, so a range is new or lies within the last. */
            const int32_t covered = completers->n_ranges > first
                                        ? completers->ranges[completers->n_ranges - 1].high
                                        : 0;
            if (range.low < range.high && range.high > covered)
                completers->ranges[completers->n_ranges++] = range;
        }
        completers->ranges[completers->n_ranges++] = (lsv_piece_range){0, 0};
    }
    return completers->ranges + completers->first_ranges[state];
}

const uint32_t *lsv_completers_mask(lsv_completers *completers, const lsv_phrases *phrases,
                                    uint32_t state, size_t least_begun,
                                    const lsv_context *context) {
    const lsv_pieces *pieces = lsv_vocab_pieces(context->vocab);
    const uint32_t *result =
        least_begun == 0 && completers->holders.count > 0 ? completers->harmless : NULL;
    for (bool is_own = false; state != 0 && lsv_phrases_depth(phrases, state) >= least_begun;
         state = phrases->states[state].shorter) {
        for (const lsv_piece_range *range = ranges_of(completers, phrases, state, pieces);
             range->high > 0; range++) {
            if (!is_own)
                result = lsv_mask_copy(completers->mask, result, context->n_vocab);
            is_own = true;
            for (int32_t rank = range->low; rank < range->high; rank++)
                remove_if_text(completers->mask, pieces->caseless[rank], context);
        }
    }
    return result;
}
