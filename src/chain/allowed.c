/* What is left of the vocabulary before any logit is seen, and backtracking, which must know it. */
#include "chain/sample.h"
#include "constraints/banned.h"
#include "sieve/plan.h"

#include <logitsieve/text.h>

/* Writes LSV_MASK_WORDS words, and *forced as the constraints give it. */
static lsv_status fill_mask(lsv_chain *chain, uint32_t *mask, lsv_token *forced) {
    const int32_t n_vocab = chain->work.n_vocab;
    lsv_allowed_tokens allowed;
    LSV_TRY(lsv_chain_allowed(chain, &allowed));
    *forced = allowed.forced;
    if (allowed.forced >= 0) {
        memset(mask, 0, LSV_MASK_WORDS(n_vocab) * sizeof *mask);
        lsv_mask_add(mask, allowed.forced);
        return LSV_OK;
    }
    lsv_mask_copy(mask, allowed.mask, n_vocab);
    const lsv_stage_list *stages = &chain->sequence.stages;
    for (size_t i = 0; i < stages->count; i++)
        if (stages->items[i].kind == &lsv_allow_kind)
            lsv_mask_intersect(mask, mask, stages->items[i].singles, n_vocab);
    return LSV_OK;
}

lsv_status lsv_chain_mask(lsv_chain *chain, uint32_t *mask, size_t n_words) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!mask)
        return LSV_FAIL_NULL(&chain->work.error, "mask");
    const size_t n_used = LSV_MASK_WORDS(chain->work.n_vocab);
    if (n_words < n_used)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_BUFFER,
                        "the mask has %zu words, and %d tokens need %zu", n_words,
                        chain->work.n_vocab, n_used);
    lsv_token forced;
    LSV_TRY(fill_mask(chain, mask, &forced));
    memset(mask + n_used, 0, (n_words - n_used) * sizeof *mask);
    return LSV_OK;
}

/* ---- Backtracking ---- */

static void remove_banned(void *mask, lsv_token token, lsv_edit_op op, float value) {
    (void)value;
    if (op == LSV_EDIT_BAN)
        lsv_mask_remove(mask, token);
}

/* Whether a token is left by the masks and the stages that ban. A failure is the next step's to
 * report, so it counts as one. */
static bool has_token_left(lsv_chain *chain) {
    uint32_t *mask = chain->work.mask;
    const lsv_error last_failure = chain->work.error;
    lsv_token forced;
    if (fill_mask(chain, mask, &forced) != LSV_OK) {
        chain->work.error = last_failure;
        return true;
    }
    /* A forced token would come again whatever is banned. */
    if (forced >= 0)
        return false;
    const lsv_step step = lsv_chain_step(chain);
    const lsv_stage_list *stages = &chain->sequence.stages;
    for (const lsv_stage *stage = stages->items; stage < stages->items + stages->count; stage++)
        if (stage->kind->may_ban && !stage->kind->yields && lsv_stage_acts(stage, &step))
            stage->kind->edit(stage, &step, (lsv_editor){remove_banned, mask});
    uint32_t any = 0;
    for (size_t i = 0; i < LSV_MASK_WORDS(chain->work.n_vocab); i++)
        any |= mask[i];
    return any != 0;
}

lsv_status lsv_chain_backtrack(lsv_chain *chain, size_t *n_tokens) {
    LSV_TRY(lsv_chain_check_ready(chain));
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    if (!n_tokens)
        return LSV_FAIL_NULL(context.error, "n_tokens");
    const lsv_found_phrase found = lsv_banned_found(&context);
    const uint64_t end = lsv_history_end(context.history);
    if (found.end > 0)
        LSV_TRY(lsv_banned_prepare_ban(&context));
    for (uint64_t place = found.start; found.end > 0; place--) {
        const lsv_token token = lsv_token_at_place(context.history, place);
        LSV_TRY(lsv_chain_rewind(chain, (size_t)(lsv_history_end(context.history) - place)));
        lsv_banned_ban(&context, token, found.floor);
        if (has_token_left(chain))
            break;
        if (place == found.floor) {
            lsv_banned_give_up(&context);
            break;
        }
    }
    *n_tokens = (size_t)(end - lsv_history_end(context.history));
    return LSV_OK;
}
