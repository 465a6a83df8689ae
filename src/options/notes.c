/* Notes are worked out from the options when asked for, so they are never stale. */
#include "options/pipeline.h"

#include <stdio.h>

/* Counts the notes as they are found, and keeps the one that is wanted. */
typedef struct note_search {
    const lsv_options *options;
    lsv_pipeline pipeline;
    bool only_warnings;
    size_t n_found;
    size_t wanted;
    char *text;
} note_search;

/* A note is a warning if what it concerns is missed, and was the request's. */
static bool is_wanted(note_search *search, int32_t layer, bool is_missed) {
    if (search->only_warnings && !(is_missed && layer == LSV_LAYER_REQUEST))
        return false;
    return search->n_found++ == search->wanted;
}

#define NOTE(search, layer, is_missed, ...)                                                        \
    (is_wanted(search, layer, is_missed)                                                           \
         ? (void)snprintf((search)->text, LSV_NOTE_SIZE, __VA_ARGS__)                              \
         : (void)0)

static void note_values_not_as_given(note_search *search, lsv_option option, int32_t last) {
    const lsv_options *options = search->options;
    const char *dialect = lsv_dialect_names[options->dialect];
    const lsv_range_rule rule = lsv_range_of(&lsv_option_rows[option], options->dialect)->rule;
    for (int32_t layer = LSV_LAYER_MODEL; layer < N_LAYERS; layer++) {
        const lsv_value *value = &options->layers[layer].values[option];
        if (value->state == VALUE_IGNORED && layer > last)
            NOTE(search, layer, true, "%s of %s is out of range, and %s ignores it",
                 value->spelling, lsv_show_number(value->given).text, dialect);
        if (value->state == VALUE_BARRED)
            NOTE(search, layer, true, "%s has no effect: a request cannot set it", value->spelling);
        if (value == lsv_fault_in(options, option))
            NOTE(search, layer, true, "%s", value->list.items->text);
        if (value->state == VALUE_ADJUSTED && layer == last)
            NOTE(search, layer, rule != RANGE_SCALES,
                 "%s of %s is out of range, and %s takes it as %s", value->spelling,
                 lsv_show_number(value->given).text, dialect, lsv_show_number(value->number).text);
    }
}

static void note_option(note_search *search, lsv_option option) {
    const int32_t last = lsv_last_layer(search->options, option);
    note_values_not_as_given(search, option, last);
    if (last == LSV_FROM_DIALECT || lsv_fault_in(search->options, option))
        return;
    const lsv_value *value = &search->options->layers[last].values[option];
    const char *reason = lsv_layer_in_force(search->options, option) == last
                             ? lsv_why_idle(&search->pipeline, option)
                             : lsv_why_dropped(search->options, option);
    if (reason && option == OPT_MIROSTAT && lsv_runs(&search->pipeline, SAMPLER_MIROSTAT))
        NOTE(search, last, false,
             "%s has no effect on the draw at temperature 0, but still replaces samplers",
             value->spelling);
    else if (reason)
        NOTE(search, last, lsv_is_missed(&search->pipeline, option, reason), "%s has no effect: %s",
             value->spelling, reason);
}

static void note_remarks(note_search *search, int32_t layer) {
    const lsv_settings *settings = &search->options->layers[layer];
    for (size_t i = 0; i < settings->n_remarks && i < MOST_REMARKS; i++)
        if (settings->remarks[i].words)
            NOTE(search, layer, true, "%s %s", settings->remarks[i].key.text,
                 settings->remarks[i].words);
    if (settings->n_remarks > MOST_REMARKS)
        NOTE(search, layer, true, "%zu more keys have no effect: they are not options",
             settings->n_remarks - MOST_REMARKS);
}

static bool find_note(const lsv_options *options, bool only_warnings, size_t index, char *text) {
    if (!options || !text)
        return false;
    note_search search = {
        .options = options, .only_warnings = only_warnings, .wanted = index, .text = text};
    lsv_make_pipeline(options, &search.pipeline);
    text[0] = '\0';
    for (lsv_option option = 0; option < N_OPTIONS; option++)
        note_option(&search, option);
    for (int32_t layer = LSV_LAYER_MODEL; layer < N_LAYERS; layer++)
        note_remarks(&search, layer);
    return search.n_found > index;
}

bool lsv_options_note(const lsv_options *options, size_t index, char text[LSV_NOTE_SIZE]) {
    return find_note(options, false, index, text);
}

bool lsv_options_warning(const lsv_options *options, size_t index, char text[LSV_NOTE_SIZE]) {
    return find_note(options, true, index, text);
}
