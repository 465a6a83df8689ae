#include "options/pipeline.h"

#include "options/front_ends.h"

#include <string.h>

const lsv_penalty lsv_penalty_options[N_PENALTIES] = {
    {OPT_REPEAT_PENALTY, OPT_REPEAT_LAST_N, OPT_REPEAT_COUNTS_PROMPT},
    {OPT_FREQUENCY_PENALTY, OPT_FREQUENCY_LAST_N, OPT_FREQUENCY_COUNTS_PROMPT},
    {OPT_PRESENCE_PENALTY, OPT_PRESENCE_LAST_N, OPT_PRESENCE_COUNTS_PROMPT},
};

bool lsv_penalty_is_on(const lsv_options *options, const lsv_penalty *penalty) {
    const float off = penalty->amount == OPT_REPEAT_PENALTY ? 1.0f : 0.0f;
    return lsv_float(options, penalty->amount) != off && lsv_integer(options, penalty->window) != 0;
}

static bool any_penalty_is_on(const lsv_options *options) {
    for (size_t i = 0; i < N_PENALTIES; i++)
        if (lsv_penalty_is_on(options, &lsv_penalty_options[i]))
            return true;
    return false;
}

static bool is_listed(const lsv_options *options, lsv_sampler sampler) {
    const lsv_stage_order order = lsv_order_in_force(options);
    for (size_t i = 0; i < order.n; i++)
        if (order.samplers[i] == sampler)
            return true;
    return false;
}

/* text-generation-webui sends 0 for off, but llama.cpp aims at it. */
static bool has_adaptive_target(const lsv_options *options) {
    const float target = lsv_float(options, OPT_ADAPTIVE_TARGET);
    return target > 0 || (target == 0 && lsv_order_source(options) == OPT_SAMPLERS);
}

#define ON(test) (test)
#define MARK_IF_ON(id, names, letter, places, traits, on, add, its_options)                        \
    pipeline->skipped[SAMPLER_##id] = (on) ? SKIP_UNLISTED : SKIP_OFF;

/* A stage that is on counts as unlisted until it is placed. */
static void find_stages_that_are_on(const lsv_options *options, lsv_pipeline *pipeline) {
    LSV_SAMPLERS(MARK_IF_ON, LSV_NO_OPTION)
}

/* Gives this reason to every stage that is on and has not been placed. */
static void rule_out_the_rest(lsv_pipeline *pipeline, lsv_skip reason) {
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        if (pipeline->skipped[sampler] == SKIP_UNLISTED)
            pipeline->skipped[sampler] = reason;
}

static void place(lsv_pipeline *pipeline, lsv_sampler sampler) {
    if (pipeline->skipped[sampler] != SKIP_UNLISTED && !lsv_runs(pipeline, sampler))
        return;
    pipeline->skipped[sampler] = SKIP_NONE;
    if (!lsv_has_trait(sampler, SELECTS))
        pipeline->samplers[pipeline->n_samplers++] = sampler;
}

static void place_listed(const lsv_options *options, lsv_pipeline *pipeline) {
    const lsv_stage_order order = lsv_order_in_force(options);
    for (size_t i = 0; i < order.n; i++)
        place(pipeline, order.samplers[i]);
    if (!lsv_runs(pipeline, SAMPLER_INFILL))
        place(pipeline, SAMPLER_INFILL);
}

/* llama.cpp's Mirostat replaces its whole order. The servers with the other orders keep their
 * penalties. */
static void place_mirostat(const lsv_options *options, lsv_pipeline *pipeline) {
    const lsv_option source = lsv_order_source(options);
    if (source == OPT_SAMPLER_PRIORITY || source == OPT_SAMPLER_ORDER) {
        const lsv_stage_order order = lsv_order_in_force(options);
        for (size_t i = 0; i < order.n; i++)
            if (lsv_has_trait(order.samplers[i], READS_HISTORY))
                place(pipeline, order.samplers[i]);
    }
    place(pipeline, SAMPLER_TEMPERATURE);
    place(pipeline, SAMPLER_MIROSTAT);
    rule_out_the_rest(pipeline, SKIP_REPLACED);
}

/* Temperature 0 leaves one token, which no later stage can remove. Nor do the stages just before
 * it matter while they only cut the tail, since each keeps the likeliest token of lowest id. */
static void keep_what_greedy_needs(lsv_pipeline *pipeline) {
    size_t n_needed = 0;
    for (size_t i = 0; pipeline->samplers[i] != SAMPLER_TEMPERATURE; i++)
        if (!lsv_has_trait(pipeline->samplers[i], KEEPS_LIKELIEST))
            n_needed = i + 1;
    for (size_t i = 0; i < pipeline->n_samplers; i++)
        pipeline->skipped[pipeline->samplers[i]] = SKIP_GREEDY;
    pipeline->samplers[n_needed] = SAMPLER_TEMPERATURE;
    pipeline->n_samplers = n_needed + 1;
    for (size_t i = 0; i < pipeline->n_samplers; i++)
        pipeline->skipped[pipeline->samplers[i]] = SKIP_NONE;
}

static void place_samplers(const lsv_options *options, lsv_pipeline *pipeline) {
    find_stages_that_are_on(options, pipeline);
    if (!lsv_flag(options, OPT_DO_SAMPLE)) {
        for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
            if (pipeline->skipped[sampler] != SKIP_OFF && !lsv_has_trait(sampler, READS_HISTORY))
                pipeline->skipped[sampler] = SKIP_NO_SAMPLING;
        place_listed(options, pipeline);
        pipeline->greedy = true;
        return;
    }
    if (pipeline->skipped[SAMPLER_MIROSTAT] != SKIP_OFF) {
        place_mirostat(options, pipeline);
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

bool lsv_is_given(const lsv_options *options, lsv_option option) {
    const lsv_items list = lsv_items_of(options, option);
    for (size_t i = 0; i < list.n; i++)
        if (list.items[i].length > 0)
            return true;
    return lsv_fault_in(options, option) != NULL;
}

bool lsv_schema_is_blank(const lsv_options *options) {
    static const char spaces[] = " \t\r\n";
    const char *text = lsv_sole_item(options, OPT_JSON_SCHEMA)->text;
    for (const char *brace = "{}"; *brace; brace++, text++) {
        text += strspn(text, spaces);
        if (*text != *brace)
            return false;
    }
    return !text[strspn(text, spaces)];
}

/* An engine that sets a grammar has made it from the request's format, so it beats them all. */
static lsv_option format_in_force(const lsv_options *options) {
    if (lsv_is_given(options, OPT_GRAMMAR))
        return OPT_GRAMMAR;
    lsv_option found = NO_FORMAT;
    int32_t found_in = LSV_FROM_DIALECT;
    for (lsv_option option = OPT_JSON_SCHEMA; lsv_is_format(option); option++) {
        const int32_t layer = lsv_last_layer_or_fault(options, option);
        if (layer > found_in && lsv_is_given(options, option) &&
            !(option == OPT_JSON_SCHEMA && lsv_schema_is_blank(options))) {
            found = option;
            found_in = layer;
        }
    }
    return found;
}

void lsv_make_pipeline(const lsv_options *options, lsv_pipeline *pipeline) {
    *pipeline = (lsv_pipeline){.options = options};
    place_samplers(options, pipeline);
    pipeline->bans_end_tokens =
        lsv_flag(options, OPT_IGNORE_EOS) && options->dialect != DIALECT_VLLM;
    pipeline->min_length = lsv_integer(options, OPT_MIN_LENGTH) > 0 &&
                           (options->dialect != DIALECT_TRANSFORMERS ||
                            lsv_last_layer(options, OPT_MIN_TOKENS) == LSV_FROM_DIALECT);
    pipeline->format = format_in_force(options);
    pipeline->tools = lsv_is_given(options, OPT_TOOLS) &&
                      lsv_is_given(options, OPT_TOOL_CALL_FORMAT) &&
                      (pipeline->format == NO_FORMAT || lsv_is_json_format(pipeline->format));
    pipeline->lazy_grammar = pipeline->format == OPT_GRAMMAR && lsv_flag(options, OPT_GRAMMAR_LAZY);
    /* A lazy grammar must know the blocks, because it is suspended inside them. */
    pipeline->wants_reasoning_blocks = lsv_integer(options, OPT_REASONING_BUDGET_TOKENS) >= 0 ||
                                       lsv_flag(options, OPT_REASONING_CONTROL) ||
                                       pipeline->lazy_grammar;
    pipeline->has_reasoning_tags = lsv_is_given(options, OPT_REASONING_BUDGET_START_TAG) &&
                                   lsv_is_given(options, OPT_REASONING_BUDGET_END_TAGS);
}
