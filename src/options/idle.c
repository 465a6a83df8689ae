/* Why an option that is set has no effect. Each function gives null if it has one, or asks for
 * none. */
#include "options/pipeline.h"

#include <string.h>

/* The reasons that lsv_is_missed tells from the others. */
static const char same_when_greedy[] = "temperature 0 picks the same token without it";
static const char not_sampling[] = "do_sample is false";
static const char blank_schema[] = "{} is off: for any JSON, give true";
static const char same_grammar[] = "another option gives the same grammar";
static const char replaced_by_bounds[] = "dynatemp_low and dynatemp_high replace it";
static const char bounds_are_off[] = "dynamic_temperature is false";

static const char *why_not_running(const lsv_pipeline *pipeline, lsv_sampler sampler) {
    static const char *const reasons[] = {
        [SKIP_NONE] = NULL,
        [SKIP_OFF] = "its stage is off",
        [SKIP_UNLISTED] = "samplers does not list its stage",
        [SKIP_REPLACED] = "mirostat replaces its stage",
        [SKIP_NO_SAMPLING] = not_sampling,
        [SKIP_GREEDY] = same_when_greedy,
    };
    /* It stays in a greedy chain, so that its state outlives a greedy stretch. */
    if (lsv_has_trait(sampler, SELECTS) && lsv_runs(pipeline, sampler) && pipeline->greedy)
        return reasons[SKIP_GREEDY];
    if (pipeline->skipped[sampler] == SKIP_UNLISTED &&
        lsv_order_source(pipeline->options) == OPT_SAMPLER_ORDER)
        return "sampler_order does not list its stage";
    return reasons[pipeline->skipped[sampler]];
}

/* For the option that turns a stage on. */
static const char *why_not_switched(const lsv_pipeline *pipeline, lsv_sampler sampler) {
    return pipeline->skipped[sampler] == SKIP_OFF ? NULL : why_not_running(pipeline, sampler);
}

static bool differs_from_default(const lsv_pipeline *pipeline, lsv_option option) {
    const lsv_option_row *row = &lsv_option_rows[option];
    if (!lsv_is_scalar(row->type))
        return lsv_items_of(pipeline->options, option).n > 0;
    return lsv_float(pipeline->options, option) != (float)row->defaults[pipeline->options->dialect];
}

static const char *why_not_penalised(const lsv_pipeline *pipeline, lsv_option option) {
    const lsv_options *options = pipeline->options;
    if (!differs_from_default(pipeline, option))
        return NULL;
    const lsv_option looked_up = option == OPT_REPEAT_PER_OCCURRENCE ? OPT_REPEAT_PENALTY : option;
    for (const lsv_penalty *p = lsv_penalty_options; p < lsv_penalty_options + N_PENALTIES; p++) {
        const bool shares_window =
            option == OPT_REPEAT_LAST_N && lsv_last_layer(options, p->window) == LSV_FROM_DIALECT;
        const bool concerned = looked_up == p->amount || looked_up == p->window ||
                               looked_up == p->counts_prompt || shares_window;
        if (concerned && lsv_penalty_is_on(options, p))
            return why_not_running(pipeline, SAMPLER_PENALTIES);
        if (option == p->amount)
            return "its window is 0, which is off: -1 is all history";
        if (option == p->window && lsv_integer(options, option) == 0)
            return NULL;
    }
    return "its penalty is off";
}

static const char *why_bounds_replace(const lsv_options *options, lsv_option option) {
    const double given = options->layers[lsv_last_layer(options, option)].values[option].number;
    return (float)given == lsv_float(options, option) ? NULL : replaced_by_bounds;
}

static const char *why_bounds_are_idle(const lsv_pipeline *pipeline, lsv_option option) {
    const lsv_options *options = pipeline->options;
    if (lsv_has_temperature_bounds(options))
        return why_not_running(pipeline, SAMPLER_TEMPERATURE);
    if (option == OPT_DYNAMIC_TEMPERATURE &&
        lsv_number(options, OPT_DYNATEMP_HIGH) > lsv_number(options, OPT_DYNATEMP_LOW))
        return NULL;
    return option != OPT_DYNAMIC_TEMPERATURE && !lsv_flag(options, OPT_DYNAMIC_TEMPERATURE)
               ? bounds_are_off
               : "dynatemp_high is not above dynatemp_low";
}

static const char *why_temperature_is_idle(const lsv_pipeline *pipeline, lsv_option option) {
    /* Under a greedy default, even temperature 1 asks for something, and 0 has what it asks. */
    if (!lsv_flag(pipeline->options, OPT_DO_SAMPLE))
        return lsv_float(pipeline->options, option) > 0 ? not_sampling : NULL;
    return why_not_switched(pipeline, SAMPLER_TEMPERATURE);
}

static const char *why_not_dynamic(const lsv_pipeline *pipeline, lsv_option option) {
    if (pipeline->dynamic_temperature || !differs_from_default(pipeline, option))
        return NULL;
    if (lsv_float(pipeline->options, OPT_DYNATEMP_RANGE) <= 0)
        return option == OPT_DYNATEMP_RANGE ? NULL : "dynatemp_range is off";
    if (lsv_runs(pipeline, SAMPLER_MIROSTAT))
        return "mirostat uses a plain temperature";
    return why_not_running(pipeline, SAMPLER_TEMPERATURE);
}

static const char *why_parameter_is_idle(const lsv_pipeline *pipeline, lsv_option option,
                                         lsv_sampler sampler) {
    return differs_from_default(pipeline, option) ? why_not_running(pipeline, sampler) : NULL;
}

/* The words of samplers.h. */
#define SWITCH why_not_switched(pipeline, sampler)
#define SWITCH_STOPPED_BY(why)                                                                     \
    (pipeline->skipped[sampler] == SKIP_OFF && differs_from_default(pipeline, option) ? (why)      \
                                                                                      : SWITCH)
#define PARAMETER why_parameter_is_idle(pipeline, option, sampler)
#define PARAMETER_OFF_IF(test) ((test) ? NULL : PARAMETER)
#define OWN(function) function(pipeline, option)

#define ASK_SAMPLER(id, names, letter, places, traits, on, add, its_options)                       \
    {                                                                                              \
        const lsv_sampler sampler = SAMPLER_##id;                                                  \
        (void)sampler;                                                                             \
        its_options                                                                                \
    }
#define ASK_OPTION(id, names, takes, defaults, note, help)                                         \
    if (option == OPT_##id)                                                                        \
        return note;

/* Null for an option that is no sampler's. */
static const char *why_sampler_option_is_idle(const lsv_pipeline *pipeline, lsv_option option) {
    const lsv_options *options = pipeline->options;
    LSV_SAMPLERS(ASK_SAMPLER, ASK_OPTION)
    return NULL;
}

static const char *why_nothing_is_kept(const lsv_pipeline *pipeline) {
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        if (lsv_has_trait(sampler, USES_MIN_KEEP) && lsv_runs(pipeline, sampler))
            return NULL;
    return "no stage that takes it runs";
}

static const char *why_not_reasoning(const lsv_pipeline *pipeline, lsv_option option) {
    const lsv_options *options = pipeline->options;
    if (!pipeline->has_reasoning_tags)
        return "it needs both reasoning_budget_start_tag and reasoning_budget_end_tags";
    const bool can_close = lsv_integer(options, OPT_REASONING_BUDGET_TOKENS) >= 0 ||
                           lsv_flag(options, OPT_REASONING_CONTROL);
    const bool used =
        can_close || (option != OPT_REASONING_BUDGET_MESSAGE && lsv_is_constrained(pipeline));
    return used ? NULL : "there is no reasoning budget, and reasoning_control is false";
}

static const char *why_format_is_idle(const lsv_pipeline *pipeline, lsv_option option) {
    if (option == OPT_JSON_SCHEMA && lsv_schema_is_blank(pipeline->options))
        return blank_schema;
    if (option == pipeline->format || !lsv_is_given(pipeline->options, option))
        return NULL;
    /* Front ends send one grammar under each server's name. */
    if (lsv_is_gbnf(option) && lsv_is_gbnf(pipeline->format) &&
        strcmp(lsv_sole_item(pipeline->options, option)->text,
               lsv_sole_item(pipeline->options, pipeline->format)->text) == 0)
        return same_grammar;
    return pipeline->format == OPT_GRAMMAR ? "the grammar beats it"
                                           : "the reply has one format, and another beats it";
}

static const char *why_no_tools(const lsv_pipeline *pipeline) {
    if (pipeline->tools)
        return NULL;
    if (!lsv_is_given(pipeline->options, OPT_TOOLS))
        return "there are no tools";
    if (pipeline->format == OPT_GRAMMAR)
        return "the grammar beats it";
    if (!lsv_is_given(pipeline->options, OPT_TOOL_CALL_FORMAT))
        return "tool_call_format is not set";
    return "tools combine only with a JSON format";
}

/* A server sets these once, for whichever requests have a use for them. */
static bool is_standing_setting(const lsv_pipeline *pipeline, lsv_option option) {
    const bool can_be = (option >= OPT_SCHEMA_ANY_KEY_ORDER && option <= OPT_SCHEMA_LENIENT) ||
                        option == OPT_TOOL_CALL_FORMAT ||
                        option == OPT_GRAMMAR_BARS_CONTROL_TOKENS ||
                        option == OPT_GRAMMAR_AFTER_REASONING ||
                        (option >= OPT_REASONING_BUDGET_START_TAG &&
                         option <= OPT_REASONING_BUDGET_MESSAGE && pipeline->has_reasoning_tags);
    return can_be && lsv_last_layer(pipeline->options, option) != LSV_LAYER_REQUEST;
}

static bool asks_for_a_call(const lsv_options *options) {
    const char *choice = lsv_sole_item(options, OPT_TOOL_CHOICE)->text;
    return strcmp(choice, "auto") != 0 && strcmp(choice, "none") != 0;
}

/* For an option that asks for nothing while it has the dialect's default. */
static const char *why_setting_is_idle(const lsv_pipeline *pipeline, lsv_option option) {
    if (lsv_is_format(option))
        return why_format_is_idle(pipeline, option);
    if (option >= OPT_SCHEMA_ANY_KEY_ORDER && option <= OPT_SCHEMA_LENIENT)
        return lsv_is_json_format(pipeline->format) || pipeline->tools ? NULL
                                                                       : "there is no schema";
    if (option >= OPT_REASONING_BUDGET_TOKENS && option <= OPT_REASONING_CONTROL)
        return why_not_reasoning(pipeline, option);
    switch (option) {
    case OPT_SEED:
        return pipeline->greedy && !lsv_runs(pipeline, SAMPLER_XTC) ? "the chain is greedy" : NULL;
    case OPT_DYNATEMP_LOW:
    case OPT_DYNATEMP_HIGH:
    case OPT_DYNAMIC_TEMPERATURE:
        return why_bounds_are_idle(pipeline, option);
    case OPT_MIN_KEEP:
        return lsv_integer(pipeline->options, option) > 1 ? why_nothing_is_kept(pipeline) : NULL;
    case OPT_MIN_LENGTH:
        return pipeline->min_length ? NULL : "under transformers min_tokens replaces it";
    case OPT_FORCED_EOS_TOKEN_ID:
        return lsv_integer(pipeline->options, OPT_MAX_NEW_TOKENS) > 0 ||
                       lsv_integer(pipeline->options, OPT_MAX_LENGTH) > 0
                   ? NULL
                   : "it needs max_new_tokens or max_length";
    case OPT_TOOL_CHOICE:
        return asks_for_a_call(pipeline->options) ? why_no_tools(pipeline) : NULL;
    case OPT_TOOLS:
    case OPT_PARALLEL_TOOL_CALLS:
    case OPT_TOOL_CALL_FORMAT:
        return why_no_tools(pipeline);
    case OPT_GRAMMAR_START_RULE:
    case OPT_GRAMMAR_BARS_CONTROL_TOKENS:
        return lsv_is_gbnf(pipeline->format) ? NULL : "there is no grammar";
    case OPT_GRAMMAR_LAZY:
        return pipeline->format == OPT_GRAMMAR ? NULL : "there is no grammar";
    case OPT_GRAMMAR_TRIGGERS:
        return pipeline->lazy_grammar ? NULL : "there is no lazy grammar";
    default:
        return NULL;
    }
}

static const char *why_order_is_idle(const lsv_pipeline *pipeline) {
    if (lsv_runs(pipeline, SAMPLER_MIROSTAT) && !lsv_runs(pipeline, SAMPLER_PENALTIES) &&
        !lsv_runs(pipeline, SAMPLER_DRY))
        return "mirostat replaces it";
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        if (lsv_has_trait(sampler, READS_HISTORY) && pipeline->skipped[sampler] != SKIP_OFF)
            return NULL;
    return lsv_flag(pipeline->options, OPT_DO_SAMPLE) ? NULL : not_sampling;
}

const char *lsv_why_dropped(const lsv_options *options, lsv_option option) {
    const lsv_value *value = &options->layers[lsv_last_layer(options, option)].values[option];
    if (option <= OPT_SAMPLER_ORDER)
        return "another option gives the order";
    if (option == OPT_DO_SAMPLE || option == OPT_DYNATEMP_LOW || option == OPT_DYNATEMP_HIGH)
        return "a later layer sets a temperature";
    return value->number == lsv_number(options, option)
               ? NULL
               : "it comes from the model, and a later layer asks for greedy";
}

static const char *why_temperature_stays(const lsv_pipeline *pipeline) {
    const lsv_option source = lsv_order_source(pipeline->options);
    if (source == OPT_SAMPLERS || source == OPT_SAMPLER_ORDER)
        return "another option gives the order";
    return why_order_is_idle(pipeline);
}

const char *lsv_why_idle(const lsv_pipeline *pipeline, lsv_option option) {
    if (is_standing_setting(pipeline, option))
        return NULL;
    if (option == OPT_GRAMMAR_AFTER_REASONING && !pipeline->has_reasoning_tags)
        return why_not_reasoning(pipeline, option);
    if (option == OPT_GRAMMAR_AFTER_REASONING)
        return lsv_is_constrained(pipeline) ? NULL : "there is no grammar";
    if (option <= OPT_SAMPLER_ORDER)
        return why_order_is_idle(pipeline);
    if (option == OPT_TEMPERATURE_LAST)
        return why_temperature_stays(pipeline);
    if ((option == OPT_TEMPERATURE || option == OPT_DYNATEMP_RANGE) &&
        lsv_has_temperature_bounds(pipeline->options))
        return why_bounds_replace(pipeline->options, option);
    const char *reason = why_sampler_option_is_idle(pipeline, option);
    if (!reason && differs_from_default(pipeline, option))
        reason = why_setting_is_idle(pipeline, option);
    return reason;
}

/* The other options only tune one of these, whose own note says what is missed. */
static bool asks_by_itself(lsv_option option) {
    switch (option) {
    case OPT_TEMPERATURE:
    case OPT_DYNATEMP_RANGE:
    case OPT_DYNATEMP_HIGH:
    case OPT_REPEAT_PENALTY:
    case OPT_FREQUENCY_PENALTY:
    case OPT_PRESENCE_PENALTY:
    case OPT_TOOLS:
    case OPT_TOOL_CHOICE:
    case OPT_REASONING_BUDGET_TOKENS:
        return true;
    default:
        return lsv_option_rows[option].is_switch || lsv_is_format(option);
    }
}

bool lsv_is_missed(const lsv_pipeline *pipeline, lsv_option option, const char *reason) {
    const lsv_options *options = pipeline->options;
    if (reason == same_when_greedy || reason == blank_schema || reason == same_grammar ||
        reason == replaced_by_bounds || reason == bounds_are_off)
        return false;
    if (reason == not_sampling && lsv_last_layer(options, OPT_DO_SAMPLE) == LSV_LAYER_REQUEST)
        return false;
    if (option == OPT_MIN_LENGTH) /* front ends send one number under both names */
        return lsv_integer(options, OPT_MIN_TOKENS) < lsv_integer(options, OPT_MIN_LENGTH);
    /* A preset holds an order for each server, but the request cannot know the server's own. */
    const lsv_option order = lsv_order_source(options);
    if (option == OPT_TEMPERATURE_LAST && order != NO_ORDER && order != OPT_SAMPLER_PRIORITY)
        return lsv_last_layer(options, order) != LSV_LAYER_REQUEST;
    return asks_by_itself(option);
}
