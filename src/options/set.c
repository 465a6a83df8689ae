/* The setters. Each checks a value against the table and the dialect before it is stored. */
#include "base/memory.h"
#include "base/structs.h"
#include "options/store.h"

#include <logitsieve/grammar.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* One call of a setter, once its layer and name are known to be good. */
typedef struct setter {
    lsv_options *options;
    lsv_layer layer;
    lsv_key key;
    lsv_option_type type;
    const lsv_range *range;
} setter;

static lsv_status start(setter *set, lsv_options *options, lsv_layer layer, const char *name) {
    LSV_TRY(lsv_check_layer(options, layer));
    if (!name)
        return LSV_FAIL_NULL(&options->error, "name");
    const lsv_key key = lsv_find_option(name);
    if (!key.row) {
        lsv_fail_unknown_name(name, &options->error);
        return LSV_ERROR_NAME;
    }
    *set = (setter){options, layer, key, key.row->type, lsv_range_of(key.row, options->dialect)};
    return LSV_OK;
}

static lsv_status store(const setter *set, lsv_value value) {
    if (set->type == LSV_OPTION_LACKING)
        return LSV_OK;
    return lsv_store_value(set->options, set->layer, set->key, value);
}

static lsv_status refuse(const setter *set, const char *shown) {
    lsv_error *error = &set->options->error;
    const lsv_phrase allowed = lsv_allowed(set->key.row, set->options->dialect);
    if (set->type == LSV_OPTION_LACKING)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED,
                        "%s cannot take %s: logitsieve lacks %s, so it must be off (%s)",
                        set->key.spelling, shown, set->key.spelling, allowed.text);
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s cannot take %s: it must be %s",
                    set->key.spelling, shown, allowed.text);
}

static lsv_status refuse_number(const setter *set, double number) {
    if (set->range->rule == RANGE_OF_FLAG && (number == 0 || number == 1))
        return refuse(set, number == 1 ? "true" : "false");
    return refuse(set, lsv_show_digits(number, 15).text);
}

static lsv_status refuse_text(const setter *set, const char *text, size_t length) {
    return refuse(set, lsv_show_text(text, length).text);
}

lsv_status lsv_options_refuse(lsv_options *options, const char *name, const char *written) {
    if (!options)
        return LSV_ERROR_NULL;
    setter set;
    LSV_TRY(start(&set, options, options->document_layer, name));
    if (!written)
        return LSV_FAIL_NULL(&options->error, "written");
    return refuse_text(&set, written, strlen(written));
}

lsv_status lsv_options_unset(lsv_options *options, lsv_layer layer, const char *name) {
    setter set;
    LSV_TRY(start(&set, options, layer, name));
    return store(&set, (lsv_value){.state = VALUE_UNSET});
}

/* ---- Numbers ---- */

/* False for NaN too. The bound is the least double that would round to infinity as a float. */
static bool fits_float(double number) {
    return fabs(number) < 0x1.ffffffp127;
}

/* A subnormal float would be 0 in a host that flushes to zero, so it is 0 in every host. */
static double flush_to_zero(double number) {
    return fabs(number) < FLT_MIN ? 0 : number;
}

/* Applies the range to value->given. Stages take floats, so it is the float that must be inside. */
static bool apply_range(const lsv_range *range, lsv_value *value) {
    const float given = (float)flush_to_zero(value->given);
    const bool low =
        range->rule == RANGE_REFUSES_LOW ? given <= (float)range->low : given < (float)range->low;
    const bool high = given > (float)range->high;
    value->state = VALUE_ADJUSTED;
    if (given > 0 && given < (float)range->least_positive) {
        value->number = range->least_positive;
    } else if ((!low && !high) || (given == 0 && range->rule == RANGE_OR_ZERO)) {
        value->number = flush_to_zero(value->given);
        value->state = VALUE_SET;
    } else if (range->rule == RANGE_CLAMPS) {
        value->number = low ? range->low : range->high;
    } else if (range->rule == RANGE_IGNORES) {
        value->state = VALUE_IGNORED;
    } else {
        return false;
    }
    return true;
}

static lsv_status set_seed(const setter *set, uint64_t seed, bool fresh) {
    if (fresh || (set->options->dialect == DIALECT_LLAMA && seed == UINT32_MAX))
        return store(set, (lsv_value){.state = VALUE_SET, .given = -1, .number = -1});
    const double near = (double)seed;
    return store(set, (lsv_value){.state = VALUE_SET, .given = near, .number = near, .seed = seed});
}

static bool suits_type(double number, lsv_option_type type) {
    switch (type) {
    case LSV_OPTION_NUMBER:
    case LSV_OPTION_LACKING:
        return fits_float(number);
    case LSV_OPTION_INTEGER:
    case LSV_OPTION_FLAG:
        return number >= INT32_MIN && number <= INT32_MAX && number == floor(number);
    case LSV_OPTION_SEED:
        /* From 2^53 up, a double may already have lost a seed's last digits. */
        return fabs(number) < 0x1p53 && number == floor(number);
    default:
        return false;
    }
}

static lsv_status set_number(const setter *set, double number) {
    if (!suits_type(number, set->type))
        return refuse_number(set, number);
    if (set->type == LSV_OPTION_SEED)
        return set_seed(set, (uint64_t)(int64_t)number, number == -1);
    lsv_value value = {.given = number};
    return apply_range(set->range, &value) ? store(set, value) : refuse_number(set, number);
}

lsv_status lsv_options_set(lsv_options *options, lsv_layer layer, const char *name, double value) {
    setter set;
    LSV_TRY(start(&set, options, layer, name));
    return set_number(&set, value);
}

lsv_status lsv_options_set_integer(lsv_options *options, lsv_layer layer, const char *name,
                                   int64_t value) {
    setter set;
    LSV_TRY(start(&set, options, layer, name));
    return set.type == LSV_OPTION_SEED ? set_seed(&set, (uint64_t)value, value == -1)
                                       : set_number(&set, (double)value);
}

lsv_status lsv_options_set_seed(lsv_options *options, lsv_layer layer, uint64_t seed) {
    setter set;
    LSV_TRY(start(&set, options, layer, "seed"));
    return set_seed(&set, seed, false);
}

/* ---- Lists ---- */

static lsv_status check_text(const setter *set, const lsv_item *item) {
    bool good = item->n_tokens == 0 && set->type != LSV_OPTION_TOKENS;
    if (set->type == LSV_OPTION_BIASES)
        good = good && item->length > 0;
    else if (set->type == LSV_OPTION_TRIGGERS)
        good = good && item->length > 0 && item->number != LSV_TRIGGER_TOKEN;
    else /* these are read back or passed on as C strings, which a NUL would cut short */
        good = good && !memchr(item->text, '\0', item->length);
    return good ? LSV_OK : refuse_text(set, item->text, item->length);
}

static lsv_status check_tokens(const setter *set, const lsv_item *item) {
    lsv_error *error = &set->options->error;
    if (item->n_tokens == 0)
        return refuse(set, "an empty item");
    if (!item->tokens)
        return LSV_FAIL_NULL(error, "tokens");
    if (item->n_tokens > LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has %zu tokens; the limit is %d",
                        set->key.spelling, item->n_tokens, LSV_MAX_HISTORY);
    const bool takes_tokens = set->type == LSV_OPTION_TRIGGERS
                                  ? item->n_tokens == 1 && item->number == LSV_TRIGGER_TOKEN
                                  : set->type >= LSV_OPTION_TOKENS;
    if (!takes_tokens)
        return refuse_number(set, item->tokens[0]);
    for (size_t i = 0; i < item->n_tokens; i++)
        if (item->tokens[i] < 0 || item->tokens[i] >= LSV_MAX_VOCAB)
            return LSV_FAIL(error, LSV_ERROR_TOKEN,
                            "%s cannot take %d: a token id must be from 0 to %d", set->key.spelling,
                            item->tokens[i], LSV_MAX_VOCAB - 1);
    return LSV_OK;
}

static lsv_status check_item(const setter *set, const lsv_item *item) {
    const double number = item->number;
    bool good = number == 0;
    if (set->type == LSV_OPTION_BIASES)
        good = fits_float(number) || number == -INFINITY;
    else if (set->type == LSV_OPTION_TRIGGERS)
        good = number >= 0 && number <= LSV_TRIGGER_FULL_PATTERN && number == floor(number);
    if (!good)
        return refuse_number(set, number);
    return item->text ? check_text(set, item) : check_tokens(set, item);
}

static bool has_sole_item(lsv_option_type type) {
    return type == LSV_OPTION_STRING || type == LSV_OPTION_TOKENS;
}

static bool is_empty(lsv_items list) {
    return list.n == 0 || (list.n == 1 && list.items->length == 0 && list.items->n_tokens == 0);
}

/* Checks the list, and turns an empty string or list of tokens into no item at all. */
static lsv_status check_list(const setter *set, lsv_items *list) {
    if (is_empty(*list) && (has_sole_item(set->type) || set->type == LSV_OPTION_LACKING))
        list->n = 0;
    if (lsv_is_scalar(set->type) || (set->type == LSV_OPTION_LACKING && list->n > 0))
        return list->n == 1 && list->items->text
                   ? refuse_text(set, list->items->text, list->items->length)
                   : refuse(set, "a list");
    if (has_sole_item(set->type) && list->n > 1)
        return refuse(set, "several items");
    if (list->n == 0 && lsv_key_option(set->key) == OPT_ALLOWED_TOKEN_IDS)
        return refuse(set, "an empty list");
    for (size_t i = 0; i < list->n; i++)
        LSV_TRY(check_item(set, &list->items[i]));
    return LSV_OK;
}

static void apply_range_to_biases(const lsv_range *range, lsv_value *value) {
    lsv_item *items = (lsv_item *)value->list.items;
    for (size_t i = 0; i < value->list.n; i++) {
        lsv_value bias = {.given = items[i].number};
        if (bias.given == -INFINITY || !apply_range(range, &bias))
            continue;
        items[i].number = bias.number;
        if (bias.state == VALUE_ADJUSTED) {
            value->state = VALUE_ADJUSTED;
            value->given = bias.given;
            value->number = bias.number;
        }
    }
}

static lsv_status store_list(const setter *set, lsv_items list) {
    lsv_value value = {.state = VALUE_SET};
    if (!lsv_copy_items(&set->options->allocator, list, &value.list))
        return LSV_FAIL_MEMORY(&set->options->error);
    if (set->type == LSV_OPTION_BIASES)
        apply_range_to_biases(set->range, &value);
    return store(set, value);
}

static lsv_status set_list(const setter *set, lsv_items list) {
    if (set->key.row->may_be_empty && is_empty(list))
        return store(set, (lsv_value){.state = VALUE_UNSET});
    LSV_TRY(check_list(set, &list));
    if (set->type != LSV_OPTION_ORDER)
        return store_list(set, list);
    lsv_order order;
    LSV_TRY(lsv_order_from_names(list.items, list.n, &order, &set->options->error));
    return store_list(set, (lsv_items){order.items, order.n});
}

/* Makes item i from element i of a caller's array. */
typedef lsv_status (*item_maker)(const void *array, size_t i, lsv_item *item, lsv_error *error);

static lsv_status set_array(const setter *set, const void *array, size_t n, item_maker make) {
    lsv_error *error = &set->options->error;
    if (n > 0 && !array)
        return LSV_FAIL_NULL(error, "the list");
    if (n > LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has %zu items; the limit is %d",
                        set->key.spelling, n, LSV_MAX_HISTORY);
    lsv_item *items = lsv_allocate(&set->options->allocator, n, sizeof *items);
    if (!items)
        return LSV_FAIL_MEMORY(error);
    lsv_status status = LSV_OK;
    for (size_t i = 0; i < n && status == LSV_OK; i++)
        status = make(array, i, &items[i], error);
    if (status == LSV_OK)
        status = set_list(set, (lsv_items){items, n});
    lsv_release(&set->options->allocator, items);
    return status;
}

static lsv_status item_from_string(const void *array, size_t i, lsv_item *item, lsv_error *error) {
    const char *text = ((const char *const *)array)[i];
    if (!text)
        return LSV_FAIL_NULL(error, "a string");
    *item = (lsv_item){.text = text, .length = strlen(text)};
    return LSV_OK;
}

static lsv_status item_from_token(const void *array, size_t i, lsv_item *item, lsv_error *error) {
    (void)error;
    *item = (lsv_item){.tokens = (const lsv_token *)array + i, .n_tokens = 1};
    return LSV_OK;
}

static lsv_status item_from_item(const void *array, size_t i, lsv_item *item, lsv_error *error) {
    return LSV_READ_STRUCT(lsv_item, number, item, lsv_struct_at(array, i), error);
}

lsv_status lsv_options_set_string(lsv_options *options, lsv_layer layer, const char *name,
                                  const char *text) {
    setter set;
    LSV_TRY(start(&set, options, layer, name));
    lsv_item item;
    LSV_TRY(item_from_string((const void *)&text, 0, &item, &options->error));
    if (set.type == LSV_OPTION_BIASES || set.type == LSV_OPTION_TOKENS)
        return refuse_text(&set, item.text, item.length);
    if (set.type != LSV_OPTION_ORDER)
        return set_list(&set, (lsv_items){&item, 1});
    lsv_order order;
    LSV_TRY(lsv_order_from_text(text, &order, &options->error));
    return store_list(&set, (lsv_items){order.items, order.n});
}

lsv_status lsv_options_set_strings(lsv_options *options, lsv_layer layer, const char *name,
                                   const char *const *texts, size_t n) {
    setter set;
    LSV_TRY(start(&set, options, layer, name));
    if (set.type == LSV_OPTION_BIASES)
        return refuse(&set, "strings alone");
    return set_array(&set, (const void *)texts, n, item_from_string);
}

lsv_status lsv_options_set_tokens(lsv_options *options, lsv_layer layer, const char *name,
                                  const lsv_token *tokens, size_t n) {
    setter set;
    LSV_TRY(start(&set, options, layer, name));
    if (set.type == LSV_OPTION_BIASES)
        return refuse(&set, "tokens alone");
    if (set.type != LSV_OPTION_TOKENS)
        return set_array(&set, tokens, n, item_from_token);
    const lsv_item item = {.tokens = tokens, .n_tokens = n};
    return set_list(&set, (lsv_items){&item, 1});
}

lsv_status lsv_options_set_items(lsv_options *options, lsv_layer layer, const char *name,
                                 const lsv_item *items, size_t n) {
    setter set;
    LSV_TRY(start(&set, options, layer, name));
    return set_array(&set, items, n, item_from_item);
}
