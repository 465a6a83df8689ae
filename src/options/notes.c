/* Notes are worked out from the options when asked for, so they are never stale. */
#include "options/pipeline.h"

#include <stdio.h>

/* Counts the notes as they are found, and keeps the one that is wanted. */
typedef struct notebook {
    const lsv_options *options;
    lsv_pipeline pipeline;
    size_t n_found;
    size_t wanted;
    char *text;
} notebook;

#define NOTE(book, ...)                                                                            \
    ((book)->n_found++ == (book)->wanted                                                           \
         ? (void)snprintf((book)->text, LSV_NOTE_SIZE, __VA_ARGS__)                                \
         : (void)0)

/* ---- Why an option has no effect: each of these gives null if it has one, or asks for none ----
 */

static const char *why_not_running(const notebook *book, lsv_sampler sampler) {
    static const char *const reasons[] = {
        [SKIP_NONE] = NULL,
        [SKIP_OFF] = "its stage is off",
        [SKIP_UNLISTED] = "samplers does not list its stage",
        [SKIP_REPLACED] = "mirostat replaces its stage",
        [SKIP_NO_SAMPLING] = "do_sample is false",
        [SKIP_GREEDY] = "temperature 0 picks the same token without it",
    };
    /* These two stay in a greedy chain, so that their state outlives a greedy stretch. */
    const bool selects = sampler == SAMPLER_MIROSTAT || sampler == SAMPLER_ADAPTIVE_P;
    if (selects && lsv_runs(&book->pipeline, sampler) && book->pipeline.greedy)
        return reasons[SKIP_GREEDY];
    return reasons[book->pipeline.skipped[sampler]];
}

/* For the option that turns a stage on. */
static const char *why_not_switched(const notebook *book, lsv_sampler sampler) {
    return book->pipeline.skipped[sampler] == SKIP_OFF ? NULL : why_not_running(book, sampler);
}

static bool differs_from_default(const notebook *book, lsv_option option) {
    const lsv_option_row *row = &lsv_option_rows[option];
    if (!lsv_is_scalar(row->type))
        return lsv_items_of(book->options, option).n > 0;
    return lsv_float(book->options, option) != (float)row->defaults[book->options->dialect];
}

static const char *why_not_penalised(const notebook *book, lsv_option option) {
    const lsv_options *options = book->options;
    const lsv_option looked_up = option == OPT_REPEAT_PER_OCCURRENCE ? OPT_REPEAT_PENALTY : option;
    for (const lsv_penalty *p = lsv_penalty_options; p < lsv_penalty_options + N_PENALTIES; p++) {
        const bool shares_window =
            option == OPT_REPEAT_LAST_N && lsv_last_layer(options, p->window) == LSV_FROM_DIALECT;
        const bool concerned = looked_up == p->amount || looked_up == p->window ||
                               looked_up == p->counts_prompt || shares_window;
        if (concerned && lsv_penalty_is_on(options, p))
            return why_not_running(book, SAMPLER_PENALTIES);
        if (option == p->amount)
            return "its window is 0";
        if (option == p->window && lsv_integer(options, option) == 0)
            return NULL;
    }
    return "its penalty is off";
}

static const char *why_nothing_is_kept(const notebook *book) {
    const lsv_pipeline *pipeline = &book->pipeline;
    const bool used = lsv_runs(pipeline, SAMPLER_TOP_P) || lsv_runs(pipeline, SAMPLER_MIN_P) ||
                      lsv_runs(pipeline, SAMPLER_TYPICAL_P) || lsv_runs(pipeline, SAMPLER_XTC);
    return used ? NULL : "none of top-p, min-p, typical-p and XTC runs";
}

static const char *why_not_dynamic(const notebook *book) {
    if (book->pipeline.dynamic_temperature)
        return NULL;
    if (lsv_float(book->options, OPT_DYNATEMP_RANGE) <= 0)
        return "dynatemp_range is off";
    if (lsv_runs(&book->pipeline, SAMPLER_MIROSTAT))
        return "mirostat uses a plain temperature";
    return why_not_running(book, SAMPLER_TEMPERATURE);
}

static const char *why_not_reasoning(const notebook *book, lsv_option option) {
    const lsv_options *options = book->options;
    if (!book->pipeline.has_reasoning_tags)
        return "it needs both reasoning_budget_start_tag and reasoning_budget_end_tags";
    const bool can_close = lsv_integer(options, OPT_REASONING_BUDGET_TOKENS) >= 0 ||
                           lsv_flag(options, OPT_REASONING_CONTROL);
    const bool used =
        option == OPT_REASONING_BUDGET_MESSAGE ? can_close : book->pipeline.wants_reasoning_blocks;
    return used ? NULL : "there is no reasoning budget, and reasoning_control is false";
}

/* For an option that asks for nothing while it has the dialect's default. */
static const char *why_parameter_is_idle(const notebook *book, lsv_option option) {
    const lsv_options *options = book->options;
    const lsv_pipeline *pipeline = &book->pipeline;
    if (option >= OPT_REPEAT_PENALTY && option <= OPT_PRESENCE_COUNTS_PROMPT)
        return why_not_penalised(book, option);
    if (option >= OPT_REASONING_BUDGET_TOKENS && option <= OPT_REASONING_CONTROL)
        return why_not_reasoning(book, option);
    switch (option) {
    case OPT_SEED:
        return pipeline->greedy && !lsv_runs(pipeline, SAMPLER_XTC) ? "the chain is greedy" : NULL;
    case OPT_DYNATEMP_RANGE:
        return lsv_float(options, option) > 0 ? why_not_dynamic(book) : NULL;
    case OPT_DYNATEMP_EXPONENT:
        return why_not_dynamic(book);
    case OPT_TOP_K_KEEPS_TIES:
        return why_not_running(book, SAMPLER_TOP_K);
    case OPT_TYPICAL_P_KEEPS_TIES:
        return why_not_running(book, SAMPLER_TYPICAL_P);
    case OPT_XTC_PROBABILITY:
        return pipeline->skipped[SAMPLER_XTC] == SKIP_OFF ? "xtc_threshold is above 0.5"
                                                          : why_not_running(book, SAMPLER_XTC);
    case OPT_XTC_THRESHOLD:
        return lsv_float(options, option) > 0.5f ? NULL : why_not_running(book, SAMPLER_XTC);
    case OPT_XTC_PROTECTED_TOKENS:
        return why_not_running(book, SAMPLER_XTC);
    case OPT_MIN_KEEP:
        return lsv_integer(options, option) > 1 ? why_nothing_is_kept(book) : NULL;
    case OPT_DRY_MULTIPLIER:
        if (pipeline->skipped[SAMPLER_DRY] != SKIP_OFF)
            return why_not_running(book, SAMPLER_DRY);
        return lsv_float(options, OPT_DRY_BASE) == 0 ? "dry_base is 0" : "dry_penalty_last_n is 0";
    case OPT_DRY_BASE:
    case OPT_DRY_PENALTY_LAST_N:
        return lsv_float(options, option) == 0 ? NULL : why_not_running(book, SAMPLER_DRY);
    case OPT_DRY_ALLOWED_LENGTH:
    case OPT_DRY_COUNTS_PROMPT:
    case OPT_DRY_SEQUENCE_BREAKERS:
        return why_not_running(book, SAMPLER_DRY);
    case OPT_MIROSTAT_TAU:
    case OPT_MIROSTAT_ETA:
        return why_not_running(book, SAMPLER_MIROSTAT);
    case OPT_ADAPTIVE_DECAY:
        return why_not_running(book, SAMPLER_ADAPTIVE_P);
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

static const char *why_order_is_idle(const notebook *book) {
    if (lsv_runs(&book->pipeline, SAMPLER_MIROSTAT))
        return "mirostat replaces it";
    const lsv_skip *skipped = book->pipeline.skipped;
    const bool nothing_to_order = !lsv_flag(book->options, OPT_DO_SAMPLE) &&
                                  skipped[SAMPLER_PENALTIES] == SKIP_OFF &&
                                  skipped[SAMPLER_DRY] == SKIP_OFF;
    return nothing_to_order ? "do_sample is false" : NULL;
}

static const char *why_idle(const notebook *book, lsv_option option) {
    static const struct {
        lsv_option option;
        lsv_sampler sampler;
    } switches[] = {
        {OPT_TOP_K, SAMPLER_TOP_K},
        {OPT_TOP_P, SAMPLER_TOP_P},
        {OPT_MIN_P, SAMPLER_MIN_P},
        {OPT_TYPICAL_P, SAMPLER_TYPICAL_P},
        {OPT_TOP_N_SIGMA, SAMPLER_TOP_N_SIGMA},
        {OPT_EPSILON_CUTOFF, SAMPLER_EPSILON_CUTOFF},
        {OPT_ETA_CUTOFF, SAMPLER_ETA_CUTOFF},
        {OPT_MIROSTAT, SAMPLER_MIROSTAT},
        {OPT_ADAPTIVE_TARGET, SAMPLER_ADAPTIVE_P},
    };
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++)
        if (switches[i].option == option)
            return why_not_switched(book, switches[i].sampler);
    if (option == OPT_SAMPLERS)
        return why_order_is_idle(book);
    if (option == OPT_TEMPERATURE) {
        /* Under a greedy default, even temperature 1 asks for something, and 0 has what it asks. */
        if (!lsv_flag(book->options, OPT_DO_SAMPLE))
            return lsv_float(book->options, option) > 0 ? "do_sample is false" : NULL;
        return why_not_switched(book, SAMPLER_TEMPERATURE);
    }
    return differs_from_default(book, option) ? why_parameter_is_idle(book, option) : NULL;
}

/* ---- Finding the notes ---- */

static void note_dialect_rules(notebook *book, lsv_option option, int32_t last) {
    const lsv_options *options = book->options;
    const char *dialect = lsv_dialect_names[options->dialect];
    for (int32_t layer = LSV_LAYER_MODEL; layer < N_LAYERS; layer++) {
        const lsv_value *value = &options->layers[layer].values[option];
        if (value->state == VALUE_IGNORED && layer > last)
            NOTE(book, "%s of %s is out of range, and %s ignores it", value->spelling,
                 lsv_show_number(value->given).text, dialect);
        if (value->state == VALUE_ADJUSTED && layer == last)
            NOTE(book, "%s of %s is out of range, and %s takes it as %s", value->spelling,
                 lsv_show_number(value->given).text, dialect, lsv_show_number(value->number).text);
    }
}

static void note_option(notebook *book, lsv_option option) {
    const int32_t last = lsv_last_layer(book->options, option);
    note_dialect_rules(book, option, last);
    if (last == LSV_FROM_DIALECT)
        return;
    const lsv_value *value = &book->options->layers[last].values[option];
    const char *reason = NULL;
    if (lsv_layer_in_force(book->options, option) == last)
        reason = why_idle(book, option);
    else if (option == OPT_DO_SAMPLE)
        reason = "a later layer sets a temperature";
    else if (value->number != lsv_number(book->options, option))
        reason = "it comes from the model, and a later layer asks for greedy";
    if (reason && option == OPT_MIROSTAT && lsv_runs(&book->pipeline, SAMPLER_MIROSTAT))
        NOTE(book, "%s has no effect on the draw at temperature 0, but still replaces samplers",
             value->spelling);
    else if (reason)
        NOTE(book, "%s has no effect: %s", value->spelling, reason);
}

static void note_lacking_stages(notebook *book) {
    const lsv_items order = lsv_items_of(book->options, OPT_SAMPLERS);
    for (size_t i = 0; i < order.n; i++)
        if (lsv_find_sampler(&order.items[i]) >= N_SAMPLERS)
            NOTE(book, "%s in samplers has no effect: logitsieve lacks it, and it is off",
                 order.items[i].text);
}

static void note_unknown_keys(notebook *book, const lsv_settings *layer) {
    for (size_t i = 0; i < layer->n_unknown_keys && i < MOST_UNKNOWN_KEYS; i++) {
        const lsv_shown *key = &layer->unknown_keys[i];
        const char *warning = lsv_format_warning(key);
        NOTE(book, "%s %s", key->text, warning ? warning : "has no effect: it is not an option");
    }
    if (layer->n_unknown_keys > MOST_UNKNOWN_KEYS)
        NOTE(book, "%zu more keys have no effect: they are not options",
             layer->n_unknown_keys - MOST_UNKNOWN_KEYS);
}

bool lsv_options_note(const lsv_options *options, size_t index, char text[LSV_NOTE_SIZE]) {
    if (!options || !text)
        return false;
    notebook book = {.options = options, .wanted = index, .text = text};
    lsv_make_pipeline(options, &book.pipeline);
    text[0] = '\0';
    for (lsv_option option = 0; option < N_OPTIONS; option++)
        note_option(&book, option);
    note_lacking_stages(&book);
    for (size_t layer = 0; layer < N_LAYERS; layer++)
        note_unknown_keys(&book, &options->layers[layer]);
    return book.n_found > index;
}
