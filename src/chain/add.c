/* Adding stages to a chain. */
#include "base/sequences.h"
#include "chain/chain.h"
#include "constraints/turn.h"
#include "vocab/vocab.h"

static lsv_status add(lsv_chain *chain, lsv_stage stage) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_workspace *work = &chain->work;
    if (chain->replacement.is_open)
        return lsv_stage_list_append(&chain->replacement.stages, stage, work);

    lsv_sequence *sequence = &chain->sequence;
    LSV_TRY(lsv_stage_list_append(&sequence->stages, stage, work));
    const lsv_status status = lsv_sequence_fit(sequence, &sequence->stages, 0, work);
    if (status != LSV_OK) {
        lsv_stage_list_pop(&sequence->stages, &work->allocator);
        return status;
    }
    lsv_stage_list_follow(&sequence->stages, lsv_past_of(&sequence->history));
    lsv_chain_clear_pending(chain);
    return LSV_OK;
}

lsv_status lsv_chain_repeat_stage(lsv_chain *chain, const char *name) {
    const lsv_stage_list *stages =
        chain->replacement.is_open ? &chain->replacement.stages : &chain->sequence.stages;
    size_t index = stages->count - 1;
    while (strcmp(stages->items[index].kind->name, name) != 0)
        index--;
    return add(chain, lsv_stage_list_repeat_of(stages, index));
}

/* clang-format off */
#define UNPACK(...) __VA_ARGS__
#define DEFINE_ADD(name, parameters, arguments)                                                    \
    lsv_status lsv_chain_add_##name(lsv_chain *chain, UNPACK parameters) {                         \
        return add(chain, lsv_##name##_stage arguments);                                           \
    }
#define WRITTEN_BELOW(name)

LSV_STAGE_TABLE(DEFINE_ADD, WRITTEN_BELOW)

lsv_status lsv_chain_add_draw(lsv_chain *chain) {
    return add(chain, (lsv_stage){.kind = &lsv_draw_kind});
}
/* clang-format on */

lsv_status lsv_chain_add_greedy(lsv_chain *chain) {
    return add(chain, (lsv_stage){.kind = &lsv_greedy_kind});
}

lsv_status lsv_chain_add_ban_first_free(lsv_chain *chain, const lsv_token *tokens,
                                        size_t n_tokens) {
    lsv_stage stage = lsv_ban_first_stage(tokens, n_tokens);
    stage.kind = &lsv_ban_first_free_kind;
    return add(chain, stage);
}

lsv_status lsv_chain_add_penalties(lsv_chain *chain, const lsv_penalties_params *params) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_stage stage;
    LSV_TRY(lsv_penalties_stage(params, &stage, &chain->work.error));
    return add(chain, stage);
}

lsv_status lsv_chain_add_xtc(lsv_chain *chain, const lsv_xtc_params *params) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_stage stage;
    LSV_TRY(lsv_xtc_stage(params, &stage, &chain->work.error));
    return add(chain, stage);
}

lsv_status lsv_chain_add_dry(lsv_chain *chain, const lsv_dry_params *params) {
    return lsv_chain_add_dry_with_strings(chain, params, NULL, 0);
}

/* ---- Stages whose lists the vocabulary adds to ---- */

static lsv_sequences new_list(lsv_chain *chain) {
    return (lsv_sequences){.allocator = &chain->work.allocator, .error = &chain->work.error};
}

static lsv_status append_sequence(lsv_sequences *to, const lsv_token *tokens, size_t n) {
    return lsv_sequences_append(to, tokens, n, 0);
}

static lsv_status append_list(lsv_sequences *to, lsv_list list) {
    for (size_t i = 0; i < list.count; list.tokens += lsv_list_length(&list, i++))
        LSV_TRY(append_sequence(to, list.tokens, lsv_list_length(&list, i)));
    return LSV_OK;
}

/* Adds the stage with the built list, if building it succeeded, and frees that. */
static lsv_status add_built(lsv_chain *chain, lsv_stage stage, lsv_sequences *built,
                            lsv_status status) {
    stage.list = (lsv_list){built->tokens, built->lengths, NULL, built->n};
    if (status == LSV_OK)
        status = add(chain, stage);
    lsv_sequences_release(built);
    return status;
}

static lsv_status append_breakers(lsv_sequences *to, const lsv_vocab *vocab,
                                  const char *const *breakers, size_t n_breakers) {
    lsv_error *error = to->error;
    for (size_t i = 0; i < n_breakers; i++) {
        if (!breakers || !breakers[i])
            return LSV_FAIL_NULL(error, "dry: a breaker string");
        if (!vocab && breakers[i][0])
            return LSV_FAIL(error, LSV_ERROR_VOCAB,
                            "dry: breaker strings need a vocabulary: call lsv_chain_set_vocab, "
                            "or give tokens instead");
    }
    const lsv_limits unlimited = {SIZE_MAX, SIZE_MAX};
    return vocab ? lsv_vocab_append_breakers(vocab, breakers, n_breakers, unlimited, to) : LSV_OK;
}

lsv_status lsv_chain_add_dry_with_strings(lsv_chain *chain, const lsv_dry_params *params,
                                          const char *const *breakers, size_t n_breakers) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_stage stage;
    LSV_TRY(lsv_dry_stage(params, &stage, &chain->work.error));
    if (n_breakers == 0)
        return add(chain, stage);
    LSV_TRY(lsv_stage_check(&stage, chain->work.n_vocab, &chain->work.error));
    lsv_sequences all = new_list(chain);
    lsv_status status = append_list(&all, stage.list);
    if (status == LSV_OK)
        status = append_breakers(&all, chain->vocab, breakers, n_breakers);
    return add_built(chain, stage, &all, status);
}

static lsv_status append_end_tokens(lsv_sequences *to, lsv_chain *chain, bool with_added) {
    lsv_list known = {0};
    if (chain->vocab)
        known.tokens = lsv_vocab_eog(chain->vocab, &known.count);
    LSV_TRY(append_list(to, known));
    const lsv_context context = lsv_context_for_adding(chain);
    const lsv_turn *turn = lsv_turn_of(&context);
    for (size_t i = 0; with_added && i < turn->n_tokens; i++)
        if (turn->tokens[i].roles & LSV_ROLE_ENDS)
            LSV_TRY(append_sequence(to, &turn->tokens[i].token, 1));
    return LSV_OK;
}

static lsv_status add_with_ends(lsv_chain *chain, lsv_stage stage) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_error *error = &chain->work.error;
    if (stage.list.count > 0)
        LSV_TRY(lsv_stage_check(&stage, chain->work.n_vocab, error));
    lsv_sequences all = new_list(chain);
    lsv_status status = append_end_tokens(&all, chain, stage.kind->takes_added_ends);
    if (status == LSV_OK)
        status = append_list(&all, stage.list);
    if (status == LSV_OK && all.n == 0 && stage.kind->needs_tokens)
        status = LSV_FAIL(error, LSV_ERROR_VOCAB,
                          "%s needs end-of-generation tokens: list them, or set a vocabulary that "
                          "has some",
                          stage.kind->name);
    return add_built(chain, stage, &all, status);
}

lsv_status lsv_chain_add_ignore_eos(lsv_chain *chain, const lsv_token *end_tokens,
                                    size_t n_end_tokens) {
    return add_with_ends(chain, lsv_hold_stage(&lsv_ignore_eos_kind, 0, end_tokens, n_end_tokens));
}

lsv_status lsv_chain_add_min_tokens(lsv_chain *chain, int32_t minimum, const lsv_token *end_tokens,
                                    size_t n_end_tokens) {
    return add_with_ends(chain,
                         lsv_hold_stage(&lsv_min_tokens_kind, minimum, end_tokens, n_end_tokens));
}

lsv_status lsv_chain_add_min_length(lsv_chain *chain, int32_t minimum, const lsv_token *end_tokens,
                                    size_t n_end_tokens) {
    return add_with_ends(chain,
                         lsv_hold_stage(&lsv_min_length_kind, minimum, end_tokens, n_end_tokens));
}

lsv_status lsv_chain_add_infill(lsv_chain *chain, const lsv_token *end_tokens,
                                size_t n_end_tokens) {
    return add_with_ends(chain, lsv_hold_stage(&lsv_infill_kind, 0, end_tokens, n_end_tokens));
}

lsv_status lsv_chain_add_end_bias(lsv_chain *chain, int32_t start, float factor,
                                  const lsv_token *end_tokens, size_t n_end_tokens) {
    return add_with_ends(chain, lsv_end_bias_stage(start, factor, end_tokens, n_end_tokens));
}

/* ---- End tokens that come after such a stage ---- */

/* A vocabulary's end tokens, and then the tokens of a turn. */
typedef struct late_ends {
    lsv_list known;
    const lsv_token_roles *added;
    size_t n_added;
} late_ends;

/* The token at that index if the stage lacks it as an end, or else -1. */
static lsv_token missing_end(const lsv_stage *stage, const late_ends *ends, size_t i) {
    const lsv_token_roles end = i < ends->known.count
                                    ? (lsv_token_roles){ends->known.tokens[i], LSV_ROLE_ENDS}
                                    : ends->added[i - ends->known.count];
    const bool is_listed = stage->singles && lsv_mask_has(stage->singles, end.token);
    return end.roles & LSV_ROLE_ENDS && !is_listed ? end.token : -1;
}

static bool misses_ends(const lsv_stage *stage, const late_ends *ends) {
    for (size_t i = 0; stage->kind->takes_added_ends && i < ends->known.count + ends->n_added; i++)
        if (missing_end(stage, ends, i) >= 0)
            return true;
    return false;
}

static lsv_status append_with_missing_ends(lsv_chain *chain, const lsv_stage *stage,
                                           const late_ends *ends, lsv_stage_list *to) {
    lsv_sequences all = new_list(chain);
    lsv_status status = append_list(&all, stage->list);
    for (size_t i = 0; status == LSV_OK && i < ends->known.count + ends->n_added; i++) {
        const lsv_token token = missing_end(stage, ends, i);
        if (token >= 0)
            status = lsv_sequences_append(&all, &token, 1, 0);
    }
    lsv_stage wider = {.kind = stage->kind, .list = {.tokens = all.tokens, .count = all.n}};
    memcpy(wider.reals, stage->reals, sizeof wider.reals);
    memcpy(wider.ints, stage->ints, sizeof wider.ints);
    if (status == LSV_OK)
        status = lsv_stage_list_append(to, wider, &chain->work);
    lsv_sequences_release(&all);
    return status;
}

static void swap_in_wider(lsv_stage_list *stages, const late_ends *ends, lsv_stage_list *wider) {
    for (size_t i = 0, next = 0; next < wider->count; i++) {
        if (misses_ends(&stages->items[i], ends)) {
            const lsv_stage old = stages->items[i];
            stages->items[i] = wider->items[next];
            wider->items[next++] = old;
        }
    }
}

/* For one list or two. The new stages are all made before any takes its place, so that a failure
 * changes nothing. */
static lsv_status share_ends(lsv_chain *chain, lsv_stage_list *const *lists, size_t n_lists,
                             const late_ends *ends) {
    lsv_stage_list aside[2] = {{0}, {0}};
    lsv_status status = LSV_OK;
    for (size_t l = 0; l < n_lists; l++)
        for (size_t i = 0; status == LSV_OK && i < lists[l]->count; i++)
            if (misses_ends(&lists[l]->items[i], ends))
                status = append_with_missing_ends(chain, &lists[l]->items[i], ends, &aside[l]);
    for (size_t l = 0; l < n_lists; l++) {
        if (status == LSV_OK)
            swap_in_wider(lists[l], ends, &aside[l]);
        lsv_stage_list_free(&aside[l], &chain->work.allocator);
    }
    return status;
}

lsv_status lsv_chain_share_end_tokens(lsv_chain *chain, lsv_stage_list *stages) {
    const lsv_context context = lsv_context_for_adding(chain);
    const lsv_turn *turn = lsv_turn_of(&context);
    return share_ends(chain, &stages, 1, &(late_ends){{0}, turn->tokens, turn->n_tokens});
}

lsv_status lsv_chain_share_vocab_ends(lsv_chain *chain, const lsv_vocab *vocab) {
    lsv_stage_list *const lists[] = {&chain->sequence.stages, &chain->replacement.stages};
    late_ends ends = {0};
    ends.known.tokens = lsv_vocab_eog(vocab, &ends.known.count);
    return share_ends(chain, lists, chain->replacement.is_open ? 2 : 1, &ends);
}
