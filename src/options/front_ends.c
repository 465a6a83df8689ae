#include "options/front_ends.h"

#include <string.h>

static void append_stage(lsv_stage_order *order, lsv_sampler sampler) {
    order->samplers[order->n++] = sampler;
}

static void append_named_stages(lsv_stage_order *order, lsv_items names) {
    for (size_t i = 0; i < names.n; i++)
        append_stage(order, (lsv_sampler)lsv_find_sampler(&names.items[i]));
}

static bool lists_stage(lsv_items names, size_t sampler) {
    for (size_t i = 0; i < names.n; i++)
        if (lsv_find_sampler(&names.items[i]) == sampler)
            return true;
    return false;
}

/* ---- sampler_order ---- */

/* What each number runs. KoboldCpp lacks the last three cuts of 2. */
static const struct {
    size_t n;
    lsv_sampler samplers[5];
} numbered_stages[] = {
    {1, {SAMPLER_TOP_K}},
    {1, {SAMPLER_TOP_A}},
    {5, {SAMPLER_TOP_P, SAMPLER_MIN_P, SAMPLER_TOP_H, SAMPLER_EPSILON_CUTOFF, SAMPLER_ETA_CUTOFF}},
    {1, {SAMPLER_TAIL_FREE}},
    {1, {SAMPLER_TYPICAL_P}},
    {3, {SAMPLER_TEMPERATURE, SAMPLER_SMOOTHING, SAMPLER_TOP_N_SIGMA}},
    {1, {SAMPLER_PENALTIES}},
};

enum {
    N_NUMBERS = sizeof numbered_stages / sizeof *numbered_stages
};

bool lsv_is_numbered_order(const lsv_item *numbers) {
    for (size_t i = 0; i < numbers->n_tokens; i++)
        if (numbers->tokens[i] < 0 || numbers->tokens[i] >= N_NUMBERS)
            return false;
    return numbers->n_tokens <= N_NUMBERS;
}

static void append_numbered_stages(lsv_stage_order *order, const lsv_item *numbers) {
    append_stage(order, SAMPLER_DRY);
    for (size_t i = 0; i < numbers->n_tokens; i++)
        for (size_t j = 0; j < numbered_stages[numbers->tokens[i]].n; j++)
            append_stage(order, numbered_stages[numbers->tokens[i]].samplers[j]);
    append_stage(order, SAMPLER_XTC);
    append_stage(order, SAMPLER_ADAPTIVE_P);
}

/* ---- sampler_priority ---- */

/* text-generation-webui's and Aphrodite's own names, each with the stages that it stands for. Those
 * with none have a fixed place here, or are refused when their option is on. */
static const char *const priority_names[][3] = {
    {"repetition_penalty", "penalties"},
    {"presence_penalty", "penalties"},
    {"frequency_penalty", "penalties"},
    {"dynamic_temperature", "temperature"},
    {"top_nsigma", "top_n_sigma"},
    {"top_p_top_k", "top_k", "top_p"},
    {"mirostat"},
    {"no_repeat_ngram"},
    {"encoder_repetition_penalty"},
};

static bool add_once(lsv_order *order, const char *text, size_t length) {
    const size_t sampler = lsv_find_sampler(&(lsv_item){.text = text, .length = length});
    if (sampler < N_SAMPLERS && !lists_stage((lsv_items){order->items, order->n}, sampler))
        order->items[order->n++] = lsv_sampler_item(sampler);
    return sampler < N_SAMPLERS;
}

static bool add_priority(lsv_order *order, const lsv_item *name) {
    for (size_t i = 0; i < sizeof priority_names / sizeof *priority_names; i++) {
        const char *const *row = priority_names[i];
        if (strlen(row[0]) != name->length || memcmp(row[0], name->text, name->length) != 0)
            continue;
        for (size_t j = 1; j < 3 && row[j]; j++)
            add_once(order, row[j], strlen(row[j]));
        return true;
    }
    return add_once(order, name->text, name->length);
}

lsv_status lsv_order_from_priority(lsv_items names, lsv_order *order, lsv_error *error) {
    if (names.n > LSV_MAX_ORDER)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "sampler_priority lists more than %d stages",
                        LSV_MAX_ORDER);
    order->n = 0;
    for (const lsv_item *name = names.items; name < names.items + names.n; name++)
        if (!add_priority(order, name))
            return LSV_FAIL(error, LSV_ERROR_NAME,
                            "sampler_priority cannot take %s: there is no such stage",
                            lsv_show_text(name->text, name->length).text);
    return LSV_OK;
}

/* text-generation-webui sorts transformers' stages by the list, and ranks unlisted ones first. */
static void append_prioritised_stages(lsv_stage_order *order, lsv_items listed) {
    lsv_item all[N_SAMPLERS];
    const size_t n = lsv_default_order(DIALECT_TRANSFORMERS, all);
    for (size_t i = 0; i < n; i++)
        if (!lists_stage(listed, lsv_find_sampler(&all[i])))
            append_named_stages(order, (lsv_items){&all[i], 1});
    append_named_stages(order, listed);
}

/* ---- temperature_last ---- */

static bool is_temperature(lsv_sampler sampler) {
    return sampler == SAMPLER_TEMPERATURE || sampler == SAMPLER_SMOOTHING;
}

/* To the end, or else to just after the penalties. */
static lsv_stage_order move_temperature(const lsv_stage_order *from, bool to_end) {
    lsv_stage_order to = {.n = 0};
    bool is_placed = false;
    for (size_t i = 0; i <= from->n; i++) {
        if (!is_placed &&
            (i == from->n || (!to_end && !lsv_has_trait(from->samplers[i], READS_HISTORY)))) {
            append_stage(&to, SAMPLER_TEMPERATURE);
            append_stage(&to, SAMPLER_SMOOTHING);
            is_placed = true;
        }
        if (i < from->n && !is_temperature(from->samplers[i]))
            append_stage(&to, from->samplers[i]);
    }
    return to;
}

lsv_stage_order lsv_order_in_force(const lsv_options *options) {
    const lsv_option source = lsv_order_source(options);
    const bool is_set = lsv_last_layer(options, OPT_TEMPERATURE_LAST) != LSV_FROM_DIALECT;
    const bool last = lsv_flag(options, OPT_TEMPERATURE_LAST);
    const bool usually_last = lsv_option_rows[OPT_TEMPERATURE_LAST].defaults[options->dialect] != 0;
    lsv_stage_order order = {.n = 0};
    if (source == OPT_SAMPLER_PRIORITY) {
        append_prioritised_stages(&order, lsv_items_of(options, source));
        return is_set && last ? move_temperature(&order, true) : order;
    }
    if (source == OPT_SAMPLER_ORDER)
        append_numbered_stages(&order, lsv_sole_item(options, source));
    else
        append_named_stages(&order, lsv_items_of(options, OPT_SAMPLERS));
    return source == NO_ORDER && last != usually_last ? move_temperature(&order, last) : order;
}
