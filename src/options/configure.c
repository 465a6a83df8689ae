/* Builds a chain from a pipeline, through the chain's public calls. */
#include "base/memory.h"
#include "chain/access.h"
#include "options/build.h"
#include "vocab/vocab.h"

static lsv_penalties_params window_of(const lsv_options *options, const lsv_penalty *penalty) {
    lsv_penalties_params params = LSV_PENALTIES_PARAMS_INIT;
    params.window = lsv_integer(options, penalty->window);
    params.skip_prompt = !lsv_flag(options, penalty->counts_prompt);
    return params;
}

/* Leaves the list with the token that is spared, if there is one. */
static lsv_status list_spared_newline(lsv_build *build) {
    lsv_sequences_clear(&build->list);
    if (lsv_flag(build->options, OPT_PENALIZE_NEWLINE))
        return LSV_OK;
    size_t n_tokens;
    LSV_TRY(lsv_append_text_if_possible(build, "\n", 1, false, &n_tokens));
    if (n_tokens == 1)
        return LSV_OK;
    lsv_sequences_clear(&build->list);
    return lsv_note_no_effect(build, OPT_PENALIZE_NEWLINE,
                              lsv_chain_vocab(build->chain) ? "the vocabulary has no newline token"
                                                            : LSV_NO_VOCAB);
}

/* Neighbouring penalties that look at the same tokens share a stage, and so one count. */
static lsv_status add_penalties(lsv_build *build) {
    const lsv_options *options = build->options;
    lsv_penalties_params stages[N_PENALTIES];
    size_t n = 0;
    for (size_t i = 0; i < N_PENALTIES; i++) {
        const lsv_penalty *penalty = &lsv_penalty_options[i];
        if (!lsv_penalty_is_on(options, penalty))
            continue;
        const lsv_penalties_params own = window_of(options, penalty);
        if (n == 0 || stages[n - 1].window != own.window ||
            stages[n - 1].skip_prompt != own.skip_prompt)
            stages[n++] = own;
        lsv_penalties_params *stage = &stages[n - 1];
        const float amount = lsv_float(options, penalty->amount);
        if (i == PENALTY_REPEAT) {
            stage->repeat = amount;
            stage->per_occurrence = lsv_flag(options, OPT_REPEAT_PER_OCCURRENCE);
        } else if (i == PENALTY_FREQUENCY) {
            stage->frequency = amount;
        } else {
            stage->presence = amount;
        }
    }
    LSV_TRY(list_spared_newline(build));
    for (size_t i = 0; i < n; i++) {
        stages[i].spared_tokens = build->list.tokens;
        stages[i].n_spared = build->list.n_tokens;
        LSV_TRY(lsv_chain_add_penalties(build->chain, &stages[i]));
    }
    return LSV_OK;
}

/* `strings` has room for every breaker. */
static lsv_status add_dry_with(lsv_build *build, lsv_items breakers, const char **strings) {
    const lsv_options *options = build->options;
    size_t n_strings = 0;
    lsv_sequences_clear(&build->list);
    for (size_t i = 0; i < breakers.n; i++) {
        const lsv_item *breaker = &breakers.items[i];
        if (breaker->length > 0)
            strings[n_strings++] = breaker->text;
        LSV_TRY(lsv_append_tokens(build, breaker->tokens, breaker->n_tokens, 0));
    }
    const lsv_vocab *vocab = lsv_chain_vocab(build->chain);
    if (n_strings > 0 && !vocab)
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB,
                        "strings, such as the default ones, need a vocabulary: call "
                        "lsv_chain_set_vocab, or give token ids, or [] for none");
    LSV_TRY(lsv_vocab_append_breakers(vocab, strings, n_strings, build->left, &build->list));
    lsv_dry_params params = LSV_DRY_PARAMS_INIT;
    params.breakers = build->list.tokens;
    params.breaker_lengths = build->list.lengths;
    params.n_breakers = build->list.n;
    params.multiplier = lsv_float(options, OPT_DRY_MULTIPLIER);
    params.base = lsv_float(options, OPT_DRY_BASE);
    params.allowed_length = lsv_integer(options, OPT_DRY_ALLOWED_LENGTH);
    params.window = lsv_integer(options, OPT_DRY_PENALTY_LAST_N);
    params.skip_prompt = !lsv_flag(options, OPT_DRY_COUNTS_PROMPT);
    return lsv_chain_add_dry(build->chain, &params);
}

static lsv_status add_dry(lsv_build *build) {
    const lsv_items breakers = lsv_items_of(build->options, OPT_DRY_SEQUENCE_BREAKERS);
    const char **strings = lsv_allocate(build->allocator, breakers.n, sizeof *strings);
    if (!strings)
        return LSV_FAIL_MEMORY(build->error);
    const lsv_status status = add_dry_with(build, breakers, strings);
    lsv_release(build->allocator, (void *)strings);
    return lsv_for_option(build, OPT_DRY_SEQUENCE_BREAKERS, status);
}

static lsv_status add_xtc(lsv_build *build) {
    lsv_sequences_clear(&build->list);
    LSV_TRY(lsv_append_option(build, OPT_XTC_PROTECTED_TOKENS));
    lsv_xtc_params params = LSV_XTC_PARAMS_INIT;
    params.protected_tokens = build->list.tokens;
    params.n_protected = build->list.n_tokens;
    params.probability = lsv_float(build->options, OPT_XTC_PROBABILITY);
    params.threshold = lsv_float(build->options, OPT_XTC_THRESHOLD);
    params.min_keep = lsv_integer(build->options, OPT_MIN_KEEP);
    return lsv_chain_add_xtc(build->chain, &params);
}

static lsv_status add_smoothing(lsv_build *build) {
    LSV_TRY(lsv_check_option(build, OPT_SMOOTHING_CURVE));
    return lsv_chain_add_smoothing(build->chain, lsv_float(build->options, OPT_SMOOTHING_FACTOR),
                                   lsv_float(build->options, OPT_SMOOTHING_CURVE));
}

static lsv_status add_infill(lsv_build *build) {
    if (!lsv_chain_vocab(build->chain))
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB, "infill: " LSV_NO_VOCAB);
    return lsv_chain_add_infill(build->chain, NULL, 0);
}

#define ADD(call) (call)
#define ADD_CASE(id, names, letter, places, traits, on, add, its_options)                          \
    case SAMPLER_##id:                                                                             \
        return add;

static lsv_status add_sampler(lsv_build *build, lsv_sampler sampler) {
    lsv_chain *chain = build->chain;
    const lsv_options *options = build->options;
    switch (sampler) {
        LSV_SAMPLERS(ADD_CASE, LSV_NO_OPTION)
    default:
        return LSV_OK;
    }
}

/* A sampler with a list is built once, however often it is listed. */
static lsv_status add_listed(lsv_build *build, size_t index) {
    const lsv_sampler sampler = build->pipeline.samplers[index];
    for (size_t i = 0; i < index && (sampler == SAMPLER_DRY || sampler == SAMPLER_XTC); i++)
        if (build->pipeline.samplers[i] == sampler)
            return lsv_chain_repeat_stage(build->chain, sampler == SAMPLER_DRY ? "dry" : "xtc");
    return add_sampler(build, sampler);
}

static lsv_status add_selector(lsv_build *build) {
    if (!lsv_flag(build->options, OPT_DO_SAMPLE))
        return lsv_chain_add_greedy(build->chain);
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        if (lsv_has_trait(sampler, SELECTS) && lsv_runs(&build->pipeline, sampler))
            return add_sampler(build, sampler);
    return LSV_OK;
}

/* Masks commute with penalties, so leading penalties go with the other sparse edits, where the
 * chain is fastest. The end guards must see every ban, and no truncation. */
static lsv_status add_all(void *user) {
    lsv_build *build = user;
    const lsv_pipeline *pipeline = &build->pipeline;
    LSV_TRY(lsv_apply_limits(build));
    LSV_TRY(lsv_add_text_rules(build));
    LSV_TRY(lsv_add_grammar(build));
    LSV_TRY(lsv_add_phrases(build));
    LSV_TRY(lsv_add_reasoning(build));
    LSV_TRY(lsv_add_biases_and_bans(build));
    LSV_TRY(lsv_add_banned_tokens(build));
    size_t i = 0;
    for (; i < pipeline->n_samplers && lsv_has_trait(pipeline->samplers[i], READS_HISTORY); i++)
        LSV_TRY(add_listed(build, i));
    LSV_TRY(lsv_add_allow_list_and_end_guards(build));
    for (; i < pipeline->n_samplers; i++)
        LSV_TRY(add_listed(build, i));
    return add_selector(build);
}

lsv_status lsv_chain_add_options(lsv_chain *chain, const lsv_options *options) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_build build = {.chain = chain,
                       .options = options,
                       .allocator = lsv_chain_allocator(chain),
                       .error = lsv_chain_error_slot(chain)};
    if (!options)
        return LSV_FAIL_NULL(build.error, "options");
    build.list = (lsv_sequences){.allocator = build.allocator, .error = build.error};
    lsv_make_pipeline(options, &build.pipeline);
    const lsv_status status = lsv_chain_add_as_one(chain, add_all, &build);
    lsv_sequences_release(&build.list);
    return status;
}

lsv_status lsv_chain_configure(lsv_chain *chain, const lsv_options *options) {
    LSV_TRY(lsv_chain_begin_stages(chain));
    lsv_status status = lsv_chain_add_options(chain, options);
    if (status == LSV_OK)
        status = lsv_chain_request_seed(chain, lsv_options_get_seed(options));
    if (status == LSV_OK)
        status = lsv_chain_commit_stages(chain);
    if (status != LSV_OK)
        lsv_chain_cancel_stages(chain);
    return status;
}
