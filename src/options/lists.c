/* The setters of strings and lists. */
#include "base/memory.h"
#include "base/structs.h"
#include "options/front_ends.h"
#include "options/setter.h"

#include <logitsieve/grammar.h>

#include <math.h>
#include <string.h>

static lsv_status check_text(const lsv_setter *set, const lsv_item *item) {
    bool good = item->n_tokens == 0 && set->type != LSV_OPTION_TOKENS;
    if (set->type == LSV_OPTION_BIASES)
        good = good && item->length > 0;
    else if (set->type == LSV_OPTION_TRIGGERS)
        good = good && item->length > 0 && item->number != LSV_TRIGGER_TOKEN;
    else /* these are read back or passed on as C strings, which a NUL would cut short */
        good = good && !memchr(item->text, '\0', item->length);
    return good ? LSV_OK : lsv_setter_refuse_text(set, item->text, item->length);
}

static lsv_status check_tokens(const lsv_setter *set, const lsv_item *item) {
    lsv_error *error = &set->options->error;
    if (item->n_tokens == 0)
        return lsv_setter_refuse(set, "an empty item");
    if (!item->tokens)
        return LSV_FAIL_NULL(error, "tokens");
    if (lsv_key_option(set->key) == OPT_SAMPLER_ORDER && !lsv_is_numbered_order(item))
        return lsv_setter_refuse(set, "this list");
    if (item->n_tokens > LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has %zu tokens; the limit is %d",
                        set->key.spelling, item->n_tokens, LSV_MAX_HISTORY);
    const bool takes_tokens = set->type == LSV_OPTION_TRIGGERS
                                  ? item->n_tokens == 1 && item->number == LSV_TRIGGER_TOKEN
                                  : set->type >= LSV_OPTION_TOKENS;
    if (!takes_tokens)
        return lsv_setter_refuse_number(set, item->tokens[0]);
    for (size_t i = 0; i < item->n_tokens; i++)
        if (item->tokens[i] < 0 || item->tokens[i] >= LSV_MAX_VOCAB)
            return LSV_FAIL(error, LSV_ERROR_TOKEN,
                            "%s cannot take %d: a token id must be from 0 to %d", set->key.spelling,
                            item->tokens[i], LSV_MAX_VOCAB - 1);
    return LSV_OK;
}

static lsv_status check_item(const lsv_setter *set, const lsv_item *item) {
    const double number = item->number;
    bool good = number == 0;
    if (set->type == LSV_OPTION_BIASES)
        good = lsv_fits_float(number) || number == -INFINITY;
    else if (set->type == LSV_OPTION_TRIGGERS)
        good = number >= 0 && number <= LSV_TRIGGER_FULL_PATTERN && number == floor(number);
    if (!good)
        return lsv_setter_refuse_number(set, number);
    return item->text ? check_text(set, item) : check_tokens(set, item);
}

static bool has_sole_item(lsv_option_type type) {
    return type == LSV_OPTION_STRING || type == LSV_OPTION_TOKENS;
}

static bool is_empty(lsv_items list) {
    return list.n == 0 || (list.n == 1 && list.items->length == 0 && list.items->n_tokens == 0 &&
                           list.items->number == 0);
}

static lsv_status check_pair(const lsv_setter *set, lsv_items list) {
    if (list.n != 2)
        return lsv_setter_refuse(set, list.n == 1 ? "one item" : "more than two items");
    for (size_t i = 0; i < list.n; i++) {
        const double number = list.items[i].number;
        const bool is_count = number <= INT32_MAX && number == floor(number);
        if (list.items[i].text || list.items[i].n_tokens > 0)
            return lsv_setter_refuse(set, "text or tokens");
        if (number < 0 || !(i == 0 ? is_count : lsv_fits_float(number)))
            return lsv_setter_refuse_number(set, number);
    }
    return LSV_OK;
}

/* Checks the list, and turns an empty string or list of tokens into no item at all. */
static lsv_status check_list(const lsv_setter *set, lsv_items *list) {
    if (set->type == LSV_OPTION_PAIR)
        return check_pair(set, *list);
    if (is_empty(*list) && (has_sole_item(set->type) || set->type == LSV_OPTION_LACKING))
        list->n = 0;
    if (lsv_is_scalar(set->type) || (set->type == LSV_OPTION_LACKING && list->n > 0))
        return list->n == 1 && list->items->text
                   ? lsv_setter_refuse_text(set, list->items->text, list->items->length)
                   : lsv_setter_refuse(set, "a list");
    if (has_sole_item(set->type) && list->n > 1)
        return lsv_setter_refuse(set, "several items");
    if (list->n == 0 && lsv_key_option(set->key) == OPT_ALLOWED_TOKEN_IDS)
        return lsv_setter_refuse(set, "an empty list");
    for (size_t i = 0; i < list->n; i++)
        LSV_TRY(check_item(set, &list->items[i]));
    return LSV_OK;
}

static void apply_range_to_biases(const lsv_range *range, lsv_value *value) {
    lsv_item *items = (lsv_item *)value->list.items;
    for (size_t i = 0; i < value->list.n; i++) {
        lsv_value bias = {.given = items[i].number};
        if (bias.given == -INFINITY || !lsv_apply_range(range, &bias))
            continue;
        items[i].number = bias.number;
        if (bias.state == VALUE_ADJUSTED) {
            value->state = VALUE_ADJUSTED;
            value->given = bias.given;
            value->number = bias.number;
        }
    }
}

static lsv_status store_list(const lsv_setter *set, lsv_items list) {
    lsv_value value = {.state = VALUE_SET};
    if (!lsv_copy_items(&set->options->allocator, list, &value.list))
        return LSV_FAIL_MEMORY(&set->options->error);
    if (set->type == LSV_OPTION_BIASES)
        apply_range_to_biases(set->range, &value);
    return lsv_setter_store(set, value);
}

/* Front ends send every field, and leave empty those that the user has not filled in. */
static bool empty_means_unset(lsv_key key) {
    return key.later || lsv_key_option(key) == OPT_SAMPLER_PRIORITY ||
           lsv_key_option(key) == OPT_SAMPLER_ORDER;
}

static lsv_status set_list(const lsv_setter *set, lsv_items list) {
    if (empty_means_unset(set->key) && is_empty(list))
        return lsv_setter_store(set, (lsv_value){.state = VALUE_UNSET});
    if (set->key.row->may_be_empty && is_empty(list))
        return lsv_setter_store(
            set, (lsv_value){.state = lsv_is_scalar(set->type) ? VALUE_UNSET : VALUE_SET});
    LSV_TRY(check_list(set, &list));
    if (set->type != LSV_OPTION_ORDER)
        return store_list(set, list);
    lsv_order order;
    LSV_TRY(lsv_key_option(set->key) == OPT_SAMPLER_PRIORITY
                ? lsv_order_from_priority(list, &order, &set->options->error)
                : lsv_order_from_names(list.items, list.n, &order, &set->options->error));
    return store_list(set, (lsv_items){order.items, order.n});
}

/* Makes item i from element i of a caller's array. */
typedef lsv_status (*item_maker)(const void *array, size_t i, lsv_item *item, lsv_error *error);

static lsv_status set_array(const lsv_setter *set, const void *array, size_t n, item_maker make) {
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

static lsv_status set_string(const lsv_setter *set, const char *text) {
    lsv_error *error = &set->options->error;
    lsv_item item;
    LSV_TRY(item_from_string((const void *)&text, 0, &item, error));
    const bool is_off =
        item.length == 0 && (set->key.row->may_be_empty || lsv_was_passed_over(set->key));
    if ((set->type == LSV_OPTION_BIASES || set->type == LSV_OPTION_TOKENS) && !is_off)
        return lsv_setter_refuse_text(set, item.text, item.length);
    if (set->type != LSV_OPTION_ORDER)
        return set_list(set, (lsv_items){&item, 1});
    lsv_order order;
    if (lsv_key_option(set->key) == OPT_SAMPLER_PRIORITY)
        return lsv_split_names(text, &order) ? set_list(set, (lsv_items){order.items, order.n})
                                             : lsv_setter_refuse_text(set, item.text, item.length);
    const bool prefers_letters = strstr(set->key.spelling, "_seq") != NULL;
    LSV_TRY(lsv_order_from_text(text, prefers_letters, &order, error));
    return store_list(set, (lsv_items){order.items, order.n});
}

lsv_status lsv_options_set_string(lsv_options *options, lsv_layer layer, const char *name,
                                  const char *text) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, name));
    return lsv_setter_finish(&set, set_string(&set, text));
}

lsv_status lsv_options_set_strings(lsv_options *options, lsv_layer layer, const char *name,
                                   const char *const *texts, size_t n) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, name));
    if (set.type == LSV_OPTION_BIASES)
        return lsv_setter_finish(&set, lsv_setter_refuse(&set, "strings alone"));
    return lsv_setter_finish(&set, set_array(&set, (const void *)texts, n, item_from_string));
}

static lsv_status set_tokens(const lsv_setter *set, const lsv_token *tokens, size_t n) {
    if (set->type == LSV_OPTION_BIASES)
        return lsv_setter_refuse(set, "tokens alone");
    if (set->type != LSV_OPTION_TOKENS)
        return set_array(set, tokens, n, item_from_token);
    const lsv_item item = {.tokens = tokens, .n_tokens = n};
    return set_list(set, (lsv_items){&item, 1});
}

lsv_status lsv_options_set_tokens(lsv_options *options, lsv_layer layer, const char *name,
                                  const lsv_token *tokens, size_t n) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, name));
    return lsv_setter_finish(&set, set_tokens(&set, tokens, n));
}

lsv_status lsv_options_set_items(lsv_options *options, lsv_layer layer, const char *name,
                                 const lsv_item *items, size_t n) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, name));
    return lsv_setter_finish(&set, set_array(&set, items, n, item_from_item));
}
