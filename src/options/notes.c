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

static void note_values_not_as_given(note_search *search, lsv_option option, int32_t last) {
    const lsv_options *options = search->options;
    const char *dialect = lsv_dialect_names[options->dialect];
    for (int32_t layer = LSV_LAYER_MODEL; layer < N_LAYERS; layer++) {
        const lsv_value *value = &options->layers[layer].values[option];
        if (value->state == VALUE_IGNORED && layer > last)
            NOTE(search, "%s of %s is out of range, and %s ignores it", value->spelling,
                 lsv_show_number(value->given).text, dialect);
        if (value->state == VALUE_BARRED)
            NOTE(search, "%s has no effect: a request cannot set it", value->spelling);
        if (value == lsv_fault_in(options, option))
            NOTE(search, "%s", value->list.items->text);
        if (value->state == VALUE_ADJUSTED && layer == last)
            NOTE(search, "%s of %s is out of range, and %s takes it as %s", value->spelling,
                 lsv_show_number(value->given).text, dialect, lsv_show_number(value->number).text);
    }
}

static void note_option(note_search *search, lsv_option option) {
    const int32_t last = lsv_last_layer(search->options, option);
    note_values_not_as_given(search, option, last);
    if (last == LSV_FROM_DIALECT || lsv_fault_in(search->options, option))
        return;
    const lsv_value *value = &search->options->layers[last].values[option];
    const char *reason = NULL;
    if (lsv_layer_in_force(search->options, option) == last)
        reason = lsv_why_idle(&search->pipeline, option);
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

static void note_unknown_keys(note_search *search, const lsv_settings *layer) {
    for (size_t i = 0; i < layer->n_unknown_keys && i < MOST_UNKNOWN_KEYS; i++)
        NOTE(search, "%s has no effect: it is not an option", layer->unknown_keys[i].text);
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
    for (size_t layer = 0; layer < N_LAYERS; layer++)
        note_unknown_keys(&search, &options->layers[layer]);
    return search.n_found > index;
}
