/* Which layer's value is in force, and reading it back. */
#include "base/structs.h"
#include "options/store.h"

int32_t lsv_last_layer(const lsv_options *options, lsv_option option) {
    for (int32_t layer = LSV_LAYER_REQUEST; layer >= LSV_LAYER_MODEL; layer--) {
        const lsv_value_state state = options->layers[layer].values[option].state;
        if (state == VALUE_SET || state == VALUE_ADJUSTED)
            return layer;
    }
    return LSV_FROM_DIALECT;
}

int32_t lsv_last_layer_or_fault(const lsv_options *options, lsv_option option) {
    const int32_t last = lsv_last_layer(options, option);
    for (int32_t layer = LSV_LAYER_REQUEST; layer > last; layer--)
        if (options->layers[layer].values[option].state == VALUE_FAULTY)
            return layer;
    return last;
}

const lsv_value *lsv_fault_in(const lsv_options *options, lsv_option option) {
    const int32_t layer = lsv_last_layer_or_fault(options, option);
    return layer == lsv_last_layer(options, option) ? NULL : &options->layers[layer].values[option];
}

const char *lsv_spelling(const lsv_options *options, lsv_option option) {
    const int32_t layer = lsv_last_layer_or_fault(options, option);
    return layer == LSV_FROM_DIALECT ? lsv_option_name(option)
                                     : options->layers[layer].values[option].spelling;
}

bool lsv_is_by_later_alias(const lsv_options *options, lsv_option option) {
    const int32_t layer = lsv_last_layer(options, option);
    return layer != LSV_FROM_DIALECT && options->layers[layer].values[option].yields;
}

static double number_at(const lsv_options *options, lsv_option option, int32_t layer) {
    return layer == LSV_FROM_DIALECT ? lsv_option_rows[option].defaults[options->dialect]
                                     : options->layers[layer].values[option].number;
}

static double last_number(const lsv_options *options, lsv_option option) {
    return number_at(options, option, lsv_last_layer(options, option));
}

/* A model file's `do_sample: false` must not make a request's temperature void, except under
 * transformers, where that is the rule. */
static int32_t do_sample_layer(const lsv_options *options) {
    const int32_t layer = lsv_last_layer(options, OPT_DO_SAMPLE);
    const bool overruled = options->dialect != DIALECT_TRANSFORMERS &&
                           number_at(options, OPT_DO_SAMPLE, layer) == 0 &&
                           lsv_last_layer(options, OPT_TEMPERATURE) > layer &&
                           last_number(options, OPT_TEMPERATURE) > 0;
    return overruled ? LSV_FROM_DIALECT : layer;
}

static int32_t later_layer_of(const lsv_options *options, lsv_option a, lsv_option b) {
    const int32_t of_a = lsv_last_layer(options, a);
    const int32_t of_b = lsv_last_layer(options, b);
    return of_a > of_b ? of_a : of_b;
}

static bool later_layer_sets_temperature(const lsv_options *options) {
    return later_layer_of(options, OPT_TEMPERATURE, OPT_DYNATEMP_RANGE) >
           later_layer_of(options, OPT_DYNATEMP_LOW, OPT_DYNATEMP_HIGH);
}

bool lsv_has_temperature_bounds(const lsv_options *options) {
    return last_number(options, OPT_DYNATEMP_HIGH) > last_number(options, OPT_DYNATEMP_LOW) &&
           last_number(options, OPT_DYNAMIC_TEMPERATURE) != 0 &&
           !later_layer_sets_temperature(options);
}

lsv_option lsv_order_source(const lsv_options *options) {
    lsv_option source = NO_ORDER;
    int32_t latest = LSV_FROM_DIALECT;
    for (lsv_option option = OPT_SAMPLERS; option <= OPT_SAMPLER_ORDER; option++) {
        const int32_t layer = lsv_last_layer(options, option);
        if (layer > latest) {
            source = option;
            latest = layer;
        }
    }
    return source;
}

static bool server_or_request_asks_for_greedy(const lsv_options *options) {
    const int32_t layer = do_sample_layer(options);
    if (layer > LSV_LAYER_MODEL && number_at(options, OPT_DO_SAMPLE, layer) == 0)
        return true;
    return lsv_last_layer(options, OPT_TEMPERATURE) > LSV_LAYER_MODEL &&
           last_number(options, OPT_TEMPERATURE) == 0 &&
           last_number(options, OPT_DYNATEMP_RANGE) <= 0 && !lsv_has_temperature_bounds(options);
}

int32_t lsv_layer_in_force(const lsv_options *options, lsv_option option) {
    if (option == OPT_DO_SAMPLE)
        return do_sample_layer(options);
    if (option <= OPT_SAMPLER_ORDER && option != lsv_order_source(options))
        return LSV_FROM_DIALECT;
    if ((option == OPT_DYNATEMP_LOW || option == OPT_DYNATEMP_HIGH) &&
        later_layer_sets_temperature(options))
        return LSV_FROM_DIALECT;
    const int32_t layer = lsv_last_layer(options, option);
    const bool is_penalty = option == OPT_REPEAT_PENALTY || option == OPT_FREQUENCY_PENALTY ||
                            option == OPT_PRESENCE_PENALTY;
    if (is_penalty && layer == LSV_LAYER_MODEL && server_or_request_asks_for_greedy(options))
        return LSV_FROM_DIALECT;
    return layer;
}

/* What a caller reads back. Setting it again gives the same chain. */
static double number_in_force(const lsv_options *options, lsv_option option) {
    const int32_t layer = lsv_layer_in_force(options, option);
    if (layer == LSV_FROM_DIALECT &&
        (option == OPT_FREQUENCY_LAST_N || option == OPT_PRESENCE_LAST_N))
        return last_number(options, OPT_REPEAT_LAST_N);
    if (option == OPT_RETURN_LOGPROB && lsv_last_layer(options, OPT_N_PROBS) > layer &&
        last_number(options, OPT_N_PROBS) > 0)
        return 1;
    return number_at(options, option, layer);
}

double lsv_number(const lsv_options *options, lsv_option option) {
    if ((option != OPT_TEMPERATURE && option != OPT_DYNATEMP_RANGE) ||
        !lsv_has_temperature_bounds(options))
        return number_in_force(options, option);
    const double low = last_number(options, OPT_DYNATEMP_LOW);
    const double high = last_number(options, OPT_DYNATEMP_HIGH);
    return (option == OPT_TEMPERATURE ? high + low : high - low) / 2;
}

lsv_items lsv_default_items(const lsv_options *options, lsv_option option) {
    return option == OPT_SAMPLERS ? (lsv_items){options->default_order, options->n_default_order}
                                  : lsv_option_rows[option].default_items;
}

lsv_items lsv_items_of(const lsv_options *options, lsv_option option) {
    const int32_t layer = lsv_layer_in_force(options, option);
    return layer == LSV_FROM_DIALECT ? lsv_default_items(options, option)
                                     : options->layers[layer].values[option].list;
}

const lsv_item *lsv_sole_item(const lsv_options *options, lsv_option option) {
    static const lsv_item empty = {.size = sizeof empty, .text = ""};
    const lsv_items list = lsv_items_of(options, option);
    return list.n > 0 ? list.items : &empty;
}

/* ---- The public calls ---- */

/* Finds an option whose type is from `first` to `last`. */
static lsv_status find(const lsv_options *options, const char *name, const void *out,
                       lsv_option_type first, lsv_option_type last, lsv_option *option) {
    if (!options || !name || !out)
        return LSV_ERROR_NULL;
    const lsv_key key = lsv_find_option(name);
    if (!key.row)
        return LSV_ERROR_NAME;
    *option = lsv_key_option(key);
    const lsv_option_type type = key.row->type;
    return type >= first && type <= last && type != LSV_OPTION_LACKING ? LSV_OK
                                                                       : LSV_ERROR_ARGUMENT;
}

lsv_status lsv_options_get(const lsv_options *options, const char *name, double *value) {
    lsv_option option;
    LSV_TRY(find(options, name, value, LSV_OPTION_NUMBER, LSV_OPTION_SEED, &option));
    *value = number_in_force(options, option);
    return LSV_OK;
}

const uint64_t *lsv_options_get_seed(const lsv_options *options) {
    if (!options || last_number(options, OPT_SEED) < 0)
        return NULL;
    return &options->layers[lsv_last_layer(options, OPT_SEED)].values[OPT_SEED].seed;
}

lsv_status lsv_options_get_string(const lsv_options *options, const char *name, const char **text) {
    lsv_option option;
    LSV_TRY(find(options, name, (void *)text, LSV_OPTION_STRING, LSV_OPTION_STRING, &option));
    *text = lsv_sole_item(options, option)->text;
    return LSV_OK;
}

lsv_status lsv_options_get_tokens(const lsv_options *options, const char *name,
                                  const lsv_token **tokens, size_t *n) {
    lsv_option option;
    LSV_TRY(find(options, name, n, LSV_OPTION_TOKENS, LSV_OPTION_TOKENS, &option));
    if (!tokens)
        return LSV_ERROR_NULL;
    const lsv_item *item = lsv_sole_item(options, option);
    *tokens = item->tokens;
    *n = item->n_tokens;
    return LSV_OK;
}

lsv_status lsv_options_count_items(const lsv_options *options, const char *name, size_t *n) {
    lsv_option option;
    LSV_TRY(find(options, name, n, LSV_OPTION_STRING, LSV_OPTION_PAIR, &option));
    *n = lsv_items_of(options, option).n;
    return LSV_OK;
}

lsv_status lsv_options_get_item(const lsv_options *options, const char *name, size_t index,
                                lsv_item *item) {
    lsv_option option;
    LSV_TRY(find(options, name, item, LSV_OPTION_STRING, LSV_OPTION_PAIR, &option));
    lsv_item own;
    LSV_TRY(LSV_READ_STRUCT(lsv_item, number, &own, item, NULL));
    const lsv_items list = lsv_items_of(options, option);
    if (index >= list.n)
        return LSV_ERROR_ARGUMENT;
    lsv_write_struct(item, &list.items[index], sizeof own);
    return LSV_OK;
}

lsv_status lsv_options_get_layer(const lsv_options *options, const char *name, int32_t *layer) {
    lsv_option option;
    LSV_TRY(find(options, name, layer, LSV_OPTION_NUMBER, LSV_OPTION_PAIR, &option));
    *layer = lsv_layer_in_force(options, option);
    return LSV_OK;
}
