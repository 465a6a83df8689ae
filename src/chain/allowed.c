/* What is left of the vocabulary before any logit is seen, and the calls that must know it. */
#include "chain/sample.h"
#include "constraints/backtracking.h"
#include "constraints/grammar.h"
#include "constraints/turn.h"

#include <logitsieve/grammar.h>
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

static void remove_banned(void *mask, lsv_token token, lsv_edit_op op, float value) {
    (void)value;
    if (op == LSV_EDIT_BAN)
        lsv_mask_remove(mask, token);
}

/* Leaves in work.mask what the stages that ban leave too. */
static lsv_status fill_mask_with_bans(lsv_chain *chain, lsv_token *forced) {
    LSV_TRY(fill_mask(chain, chain->work.mask, forced));
    const lsv_step step = lsv_chain_step(chain);
    const lsv_stage_list *stages = &chain->sequence.stages;
    for (size_t i = 0; *forced < 0 && i < stages->count; i++) {
        const lsv_stage *stage = &stages->items[i];
        if (stage->kind->may_ban && !stage->kind->yields && lsv_stage_acts(stage, &step))
            stage->kind->edit(stage, &step, (lsv_editor){remove_banned, chain->work.mask});
    }
    return LSV_OK;
}

bool lsv_chain_needs_engine(lsv_chain *chain, lsv_token token) {
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    return lsv_token_finishes(&context, token) ||
           context.ending->place == lsv_history_end(context.history) ||
           lsv_banned_found(&context).end > 0;
}

/* ---- Forced tokens ---- */

/* Accepts the tokens that a budget forces, and then the grammar's until one is refused. */
static lsv_status accept_forced(lsv_chain *chain, lsv_token *tokens, size_t capacity, size_t *n) {
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    size_t n_listed = 0;
    for (bool has_asked_grammar = false; *n < capacity;) {
        lsv_token forced;
        LSV_TRY(fill_mask_with_bans(chain, &forced));
        if (forced >= 0) {
            tokens[*n] = forced;
            n_listed = *n + 1;
        } else if (!has_asked_grammar) {
            has_asked_grammar = true;
            LSV_TRY(lsv_grammar_forced(&context, tokens + *n, capacity - *n, &n_listed));
            n_listed += *n;
        }
        if (*n == n_listed || !lsv_mask_has(chain->work.mask, tokens[*n]))
            break;
        LSV_TRY(lsv_chain_advance(chain, tokens[*n], &(lsv_pending_sample){0}));
        if (lsv_chain_needs_engine(chain, tokens[(*n)++]))
            break;
    }
    return LSV_OK;
}

lsv_status lsv_chain_forced_tokens(lsv_chain *chain, lsv_token *tokens, size_t capacity,
                                   size_t *n) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!n || (!tokens && capacity > 0))
        return LSV_FAIL_NULL(&chain->work.error, n ? "tokens" : "n");
    const lsv_pending_sample pending = chain->sequence.pending;
    size_t n_accepted = 0;
    const lsv_status status = accept_forced(chain, tokens, capacity, &n_accepted);
    lsv_chain_rewind(chain, n_accepted);
    chain->sequence.pending = pending;
    if (status == LSV_OK)
        *n = n_accepted;
    return status;
}

/* ---- Backtracking ---- */

/* A failure is the next step's to report, so it counts as a token. A forced token does not, as it
 * would come again whatever is banned. */
static bool has_token_left(lsv_chain *chain) {
    const lsv_error last_failure = chain->work.error;
    lsv_token forced;
    if (fill_mask_with_bans(chain, &forced) != LSV_OK) {
        chain->work.error = last_failure;
        return true;
    }
    uint32_t any = 0;
    for (size_t i = 0; i < LSV_MASK_WORDS(chain->work.n_vocab); i++)
        any |= chain->work.mask[i];
    return any != 0 && forced < 0;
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
