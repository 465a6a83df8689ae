/* Notes are worked out from the options when asked for, so they are never stale. */
#include "options/pipeline.h"

#include <stdio.h>

/* Counts the notes as they are found, and keeps the one that is wanted. */
typedef struct note_search {
    const lsv_options *options;
    lsv_pipeline pipeline;
    size_t n_found;
    size_t wanted;
    char *text;
} note_search;

#define NOTE(search, ...)                                                                          \
    ((search)->n_found++ == (search)->wanted                                                       \
         ? (void)snprintf((search)->text, LSV_NOTE_SIZE, __VA_ARGS__)                              \
         : (void)0)

/* ---- Why an option has no effect: null if it has one, or asks for none ---- */

static const char *why_not_running(const note_search *search, lsv_sampler sampler) {
    static const char *const reasons[] = {
        [SKIP_NONE] = NULL,
        [SKIP_OFF] = "its stage is off",
        [SKIP_UNLISTED] = "samplers does not list its stage",
        [SKIP_REPLACED] = "mirostat replaces its stage",
        [SKIP_NO_SAMPLING] = "do_sample is false",
        [SKIP_GREEDY] = "temperature 0 picks the same token without it",
    };
    /* It stays in a greedy chain, so that its state outlives a greedy stretch. */
    if (lsv_has_trait(sampler, SELECTS) && lsv_runs(&search->pipeline, sampler) &&
        search->pipeline.greedy)
        return reasons[SKIP_GREEDY];
    return reasons[search->pipeline.skipped[sampler]];
}

/* For the option that turns a stage on. */
static const char *why_not_switched(const note_search *search, lsv_sampler sampler) {
    return search->pipeline.skipped[sampler] == SKIP_OFF ? NULL : why_not_running(search, sampler);
}

static bool differs_from_default(const note_search *search, lsv_option option) {
    const lsv_option_row *row = &lsv_option_rows[option];
    if (!lsv_is_scalar(row->type))
        return lsv_items_of(search->options, option).n > 0;
    return lsv_float(search->options, option) != (float)row->defaults[search->options->dialect];
}

static const char *why_not_penalised(const note_search *search, lsv_option option) {
    const lsv_options *options = search->options;
    if (!differs_from_default(search, option))
        return NULL;
    const lsv_option looked_up = option == OPT_REPEAT_PER_OCCURRENCE ? OPT_REPEAT_PENALTY : option;
    for (const lsv_penalty *p = lsv_penalty_options; p < lsv_penalty_options + N_PENALTIES; p++) {
        const bool shares_window =
            option == OPT_REPEAT_LAST_N && lsv_last_layer(options, p->window) == LSV_FROM_DIALECT;
        const bool concerned = looked_up == p->amount || looked_up == p->window ||
                               looked_up == p->counts_prompt || shares_window;
        if (concerned && lsv_penalty_is_on(options, p))
            return why_not_running(search, SAMPLER_PENALTIES);
        if (option == p->amount)
            return "its window is 0";
        if (option == p->window && lsv_integer(options, option) == 0)
            return NULL;
    }
    return "its penalty is off";
}

static const char *why_temperature_is_idle(const note_search *search, lsv_option option) {
    /* Under a greedy default, even temperature 1 asks for something, and 0 has what it asks. */
    if (!lsv_flag(search->options, OPT_DO_SAMPLE))
        return lsv_float(search->options, option) > 0 ? "do_sample is false" : NULL;
    return why_not_switched(search, SAMPLER_TEMPERATURE);
}

static const char *why_not_dynamic(const note_search *search, lsv_option option) {
    if (search->pipeline.dynamic_temperature || !differs_from_default(search, option))
        return NULL;
    if (lsv_float(search->options, OPT_DYNATEMP_RANGE) <= 0)
        return option == OPT_DYNATEMP_RANGE ? NULL : "dynatemp_range is off";
    if (lsv_runs(&search->pipeline, SAMPLER_MIROSTAT))
        return "mirostat uses a plain temperature";
    return why_not_running(search, SAMPLER_TEMPERATURE);
}

static const char *why_parameter_is_idle(const note_search *search, lsv_option option,
                                         lsv_sampler sampler) {
    return differs_from_default(search, option) ? why_not_running(search, sampler) : NULL;
}

/* The words of samplers.h. */
#define SWITCH why_not_switched(search, sampler)
#define SWITCH_STOPPED_BY(why)                                                                     \
    (search->pipeline.skipped[sampler] == SKIP_OFF && differs_from_default(search, option)         \
         ? (why)                                                                                   \
         : SWITCH)
#define PARAMETER why_parameter_is_idle(search, option, sampler)
#define PARAMETER_OFF_IF(test) ((test) ? NULL : PARAMETER)
#define OWN(function) function(search, option)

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
static const char *why_sampler_option_is_idle(const note_search *search, lsv_option option) {
    const lsv_options *options = search->options;
    LSV_SAMPLERS(ASK_SAMPLER, ASK_OPTION)
    return NULL;
}

static const char *why_nothing_is_kept(const note_search *search) {
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        if (lsv_has_trait(sampler, USES_MIN_KEEP) && lsv_runs(&search->pipeline, sampler))
            return NULL;
    return "no stage that takes it runs";
}

static const char *why_not_reasoning(const note_search *search, lsv_option option) {
    const lsv_options *options = search->options;
    if (!search->pipeline.has_reasoning_tags)
        return "it needs both reasoning_budget_start_tag and reasoning_budget_end_tags";
    const bool can_close = lsv_integer(options, OPT_REASONING_BUDGET_TOKENS) >= 0 ||
                           lsv_flag(options, OPT_REASONING_CONTROL);
    const bool used = option == OPT_REASONING_BUDGET_MESSAGE
                          ? can_close
                          : search->pipeline.wants_reasoning_blocks;
    return used ? NULL : "there is no reasoning budget, and reasoning_control is false";
}

/* For an option that asks for nothing while it has the dialect's default. */
static const char *why_setting_is_idle(const note_search *search, lsv_option option) {
    const lsv_pipeline *pipeline = &search->pipeline;
    if (option >= OPT_REASONING_BUDGET_TOKENS && option <= OPT_REASONING_CONTROL)
        return why_not_reasoning(search, option);
    switch (option) {
    case OPT_SEED:
        return pipeline->greedy && !lsv_runs(pipeline, SAMPLER_XTC) ? "the chain is greedy" : NULL;
    case OPT_MIN_KEEP:
        return lsv_integer(search->options, option) > 1 ? why_nothing_is_kept(search) : NULL;
    case OPT_IGNORE_EOS:
        return pipeline->ignore_eos ? NULL : "under vllm it only tells the engine not to stop";
    case OPT_MIN_LENGTH:
        return pipeline->min_length ? NULL : "under transformers min_tokens replaces it";
    case OPT_GRAMMAR_LAZY:
        return pipeline->grammar ? NULL : "there is no grammar";
    case OPT_GRAMMAR_TRIGGERS:
        return pipeline->lazy_grammar ? NULL : "there is no lazy grammar";
    default:
        return NULL;
    }
}

static const char *why_order_is_idle(const note_search *search) {
    if (lsv_runs(&search->pipeline, SAMPLER_MIROSTAT))
        return "mirostat replaces it";
    for (lsv_sampler sampler = 0; sampler < N_SAMPLERS; sampler++)
        if (lsv_has_trait(sampler, READS_HISTORY) && search->pipeline.skipped[sampler] != SKIP_OFF)
            return NULL;
    return lsv_flag(search->options, OPT_DO_SAMPLE) ? NULL : "do_sample is false";
}

static const char *why_idle(const note_search *search, lsv_option option) {
    if (option == OPT_SAMPLERS)
        return why_order_is_idle(search);
    const char *reason = why_sampler_option_is_idle(search, option);
    if (!reason && differs_from_default(search, option))
        reason = why_setting_is_idle(search, option);
    return reason;
}

/* ---- Finding the notes ---- */

static void note_dialect_rules(note_search *search, lsv_option option, int32_t last) {
    const lsv_options *options = search->options;
    const char *dialect = lsv_dialect_names[options->dialect];
    for (int32_t layer = LSV_LAYER_MODEL; layer < N_LAYERS; layer++) {
        const lsv_value *value = &options->layers[layer].values[option];
        if (value->state == VALUE_IGNORED && layer > last)
            NOTE(search, "%s of %s is out of range, and %s ignores it", value->spelling,
                 lsv_show_number(value->given).text, dialect);
        if (value->state == VALUE_ADJUSTED && layer == last)
            NOTE(search, "%s of %s is out of range, and %s takes it as %s", value->spelling,
                 lsv_show_number(value->given).text, dialect, lsv_show_number(value->number).text);
    }
}

static void note_option(note_search *search, lsv_option option) {
    const int32_t last = lsv_last_layer(search->options, option);
    note_dialect_rules(search, option, last);
    if (last == LSV_FROM_DIALECT)
        return;
    const lsv_value *value = &search->options->layers[last].values[option];
    const char *reason = NULL;
    if (lsv_layer_in_force(search->options, option) == last)
        reason = why_idle(search, option);
    else if (option == OPT_DO_SAMPLE)
        reason = "a later layer sets a temperature";
    else if (value->number != lsv_number(search->options, option))
        reason = "it comes from the model, and a later layer asks for greedy";
    if (reason && option == OPT_MIROSTAT && lsv_runs(&search->pipeline, SAMPLER_MIROSTAT))
        NOTE(search, "%s has no effect on the draw at temperature 0, but still replaces samplers",
             value->spelling);
    else if (reason)
        NOTE(search, "%s has no effect: %s", value->spelling, reason);
}

static void note_lacking_stages(note_search *search) {
    const lsv_items order = lsv_items_of(search->options, OPT_SAMPLERS);
    for (size_t i = 0; i < order.n; i++)
        if (lsv_find_sampler(&order.items[i]) >= N_SAMPLERS)
            NOTE(search, "%s in samplers has no effect: logitsieve lacks it, and it is off",
                 order.items[i].text);
}

static void note_unknown_keys(note_search *search, const lsv_settings *layer) {
    for (size_t i = 0; i < layer->n_unknown_keys && i < MOST_UNKNOWN_KEYS; i++) {
        const lsv_shown *key = &layer->unknown_keys[i];
        const char *warning = lsv_format_warning(key);
        NOTE(search, "%s %s", key->text, warning ? warning : "has no effect: it is not an option");
    }
    if (layer->n_unknown_keys > MOST_UNKNOWN_KEYS)
        NOTE(search, "%zu more keys have no effect: they are not options",
             layer->n_unknown_keys - MOST_UNKNOWN_KEYS);
}

bool lsv_options_note(const lsv_options *options, size_t index, char text[LSV_NOTE_SIZE]) {
    if (!options || !text)
        return false;
    note_search search = {.options = options, .wanted = index, .text = text};
    lsv_make_pipeline(options, &search.pipeline);
    text[0] = '\0';
    for (lsv_option option = 0; option < N_OPTIONS; option++)
        note_option(&search, option);
    note_lacking_stages(&search);
    for (size_t layer = 0; layer < N_LAYERS; layer++)
        note_unknown_keys(&search, &options->layers[layer]);
    return search.n_found > index;
}
