#include "options/pipeline.h"

const lsv_penalty lsv_penalty_options[N_PENALTIES] = {
    {OPT_REPEAT_PENALTY, OPT_REPEAT_LAST_N, OPT_REPEAT_COUNTS_PROMPT},
    {OPT_FREQUENCY_PENALTY, OPT_FREQUENCY_LAST_N, OPT_FREQUENCY_COUNTS_PROMPT},
    {OPT_PRESENCE_PENALTY, OPT_PRESENCE_LAST_N, OPT_PRESENCE_COUNTS_PROMPT},
};

bool lsv_penalty_is_on(const lsv_options *options, const lsv_penalty *penalty) {
    const float off = penalty->amount == OPT_REPEAT_PENALTY ? 1.0f : 0.0f;
    return lsv_float(options, penalty->amount) != off && lsv_integer(options, penalty->window) != 0;
}

static bool is_fraction(float value) {
    return value > 0 && value < 1;
}

static bool is_on(const lsv_options *options, lsv_sampler sampler) {
    switch (sampler) {
    case SAMPLER_PENALTIES:
        return lsv_penalty_is_on(options, &lsv_penalty_options[PENALTY_REPEAT]) ||
               lsv_penalty_is_on(options, &lsv_penalty_options[PENALTY_FREQUENCY]) ||
               lsv_penalty_is_on(options, &lsv_penalty_options[PENALTY_PRESENCE]);
    case SAMPLER_DRY:
        return lsv_float(options, OPT_DRY_MULTIPLIER) != 0 &&
               lsv_float(options, OPT_DRY_BASE) != 0 &&
               lsv_integer(options, OPT_DRY_PENALTY_LAST_N) != 0;
    case SAMPLER_TOP_N_SIGMA:
        return lsv_float(options, OPT_TOP_N_SIGMA) > 0;
    case SAMPLER_TOP_K:
        return lsv_integer(options, OPT_TOP_K) > 0;
    case SAMPLER_TYPICAL_P:
        return lsv_float(options, OPT_TYPICAL_P) < 1;
    case SAMPLER_TOP_P:
        return lsv_float(options, OPT_TOP_P) < 1;
    case SAMPLER_MIN_P:
        return lsv_float(options, OPT_MIN_P) > 0;
    case SAMPLER_EPSILON_CUTOFF:
        return is_fraction(lsv_float(options, OPT_EPSILON_CUTOFF));
    case SAMPLER_ETA_CUTOFF:
        return is_fraction(lsv_float(options, OPT_ETA_CUTOFF));
    case SAMPLER_XTC:
        return lsv_float(options, OPT_XTC_PROBABILITY) > 0 &&
               lsv_float(options, OPT_XTC_THRESHOLD) <= 0.5f;
    case SAMPLER_TEMPERATURE:
        return lsv_float(options, OPT_TEMPERATURE) != 1 ||
               lsv_float(options, OPT_DYNATEMP_RANGE) > 0;
    case SAMPLER_ADAPTIVE_P:
        return lsv_float(options, OPT_ADAPTIVE_TARGET) >= 0;
    case SAMPLER_MIROSTAT:
        return lsv_integer(options, OPT_MIROSTAT) != 0;
    default:
        return false;
    }
}

/* Gives this reason to every stage that is on and has not been placed. */
static void rule_out_the_rest(lsv_pipeline *pipeline, lsv_skip reason) {
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        if (pipeline->skipped[sampler] == SKIP_UNLISTED)
            pipeline->skipped[sampler] = reason;
}

static void place(lsv_pipeline *pipeline, lsv_sampler sampler) {
    if (sampler >= N_SAMPLERS ||
        (pipeline->skipped[sampler] != SKIP_UNLISTED && !lsv_runs(pipeline, sampler)))
        return;
    pipeline->skipped[sampler] = SKIP_NONE;
    if (sampler != SAMPLER_ADAPTIVE_P && sampler != SAMPLER_MIROSTAT)
        pipeline->samplers[pipeline->n_samplers++] = sampler;
}

static void place_listed(const lsv_options *options, lsv_pipeline *pipeline) {
    const lsv_items order = lsv_items_of(options, OPT_SAMPLERS);
    for (size_t i = 0; i < order.n; i++)
        place(pipeline, lsv_find_sampler(&order.items[i]));
}

static bool can_change_the_likeliest(lsv_sampler sampler) {
    return lsv_reads_history(sampler) || sampler == SAMPLER_TYPICAL_P || sampler == SAMPLER_XTC;
}

/* Temperature 0 leaves one token, which no later stage can remove. Nor do the stages just before
 * it matter while they only cut the tail, since each keeps the likeliest token of lowest id. */
static void keep_what_greedy_needs(lsv_pipeline *pipeline) {
    size_t n_needed = 0;
    for (size_t i = 0; pipeline->samplers[i] != SAMPLER_TEMPERATURE; i++)
        if (can_change_the_likeliest(pipeline->samplers[i]))
            n_needed = i + 1;
    for (size_t i = 0; i < pipeline->n_samplers; i++)
        pipeline->skipped[pipeline->samplers[i]] = SKIP_GREEDY;
    pipeline->samplers[n_needed] = SAMPLER_TEMPERATURE;
    pipeline->n_samplers = n_needed + 1;
    for (size_t i = 0; i < pipeline->n_samplers; i++)
        pipeline->skipped[pipeline->samplers[i]] = SKIP_NONE;
}

static void place_samplers(const lsv_options *options, lsv_pipeline *pipeline) {
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        pipeline->skipped[sampler] = is_on(options, sampler) ? SKIP_UNLISTED : SKIP_OFF;

    if (!lsv_flag(options, OPT_DO_SAMPLE)) {
        for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
            if (pipeline->skipped[sampler] != SKIP_OFF && !lsv_reads_history(sampler))
                pipeline->skipped[sampler] = SKIP_NO_SAMPLING;
        place_listed(options, pipeline);
        pipeline->greedy = true;
        return;
    }
    if (is_on(options, SAMPLER_MIROSTAT)) {
        place(pipeline, SAMPLER_TEMPERATURE);
        place(pipeline, SAMPLER_MIROSTAT);
        rule_out_the_rest(pipeline, SKIP_REPLACED);
    } else {
        place_listed(options, pipeline);
        pipeline->dynamic_temperature =
            lsv_runs(pipeline, SAMPLER_TEMPERATURE) && lsv_float(options, OPT_DYNATEMP_RANGE) > 0;
    }
    pipeline->greedy = lsv_runs(pipeline, SAMPLER_TEMPERATURE) && !pipeline->dynamic_temperature &&
                       lsv_float(options, OPT_TEMPERATURE) == 0;
    if (pipeline->greedy)
        keep_what_greedy_needs(pipeline);
}

static bool has_text(lsv_items list) {
    for (size_t i = 0; i < list.n; i++)
        if (list.items[i].length > 0)
            return true;
    return false;
}

void lsv_make_pipeline(const lsv_options *options, lsv_pipeline *pipeline) {
    *pipeline = (lsv_pipeline){0};
    place_samplers(options, pipeline);
    pipeline->ignore_eos = lsv_flag(options, OPT_IGNORE_EOS) && options->dialect != DIALECT_VLLM;
    pipeline->min_length = lsv_integer(options, OPT_MIN_LENGTH) > 0 &&
                           (options->dialect != DIALECT_TRANSFORMERS ||
                            lsv_last_layer(options, OPT_MIN_TOKENS) == LSV_FROM_DIALECT);
    pipeline->grammar = has_text(lsv_items_of(options, OPT_GRAMMAR));
    pipeline->lazy_grammar = pipeline->grammar && lsv_flag(options, OPT_GRAMMAR_LAZY);
    /* A lazy grammar must know the blocks, because it is suspended inside them. */
    pipeline->wants_reasoning_blocks = lsv_integer(options, OPT_REASONING_BUDGET_TOKENS) >= 0 ||
                                       lsv_flag(options, OPT_REASONING_CONTROL) ||
                                       pipeline->lazy_grammar;
    pipeline->has_reasoning_tags =
        has_text(lsv_items_of(options, OPT_REASONING_BUDGET_START_TAG)) &&
        has_text(lsv_items_of(options, OPT_REASONING_BUDGET_END_TAGS));
}
