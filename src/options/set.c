/* The setters of numbers, and what all setters share. */
#include "base/memory.h"
#include "options/setter.h"

#include <float.h>
#include <math.h>
#include <string.h>

lsv_status lsv_setter_start(lsv_setter *set, lsv_options *options, lsv_layer layer,
                            const char *name) {
    LSV_TRY(lsv_check_layer(options, layer));
    if (!name)
        return LSV_FAIL_NULL(&options->error, "name");
    const lsv_key key = lsv_find_option(name);
    if (!key.row) {
        lsv_fail_unknown_name(name, &options->error);
        return LSV_ERROR_NAME;
    }
    *set = (lsv_setter){.options = options,
                        .layer = layer,
                        .key = key,
                        .type = key.row->type,
                        .range = lsv_range_of(key.row, options->dialect),
                        .is_unread = options->dialect == DIALECT_VLLM && options->in_document &&
                                     layer == LSV_LAYER_MODEL && lsv_vllm_passes_over(key),
                        .last_failure = options->error};
    return LSV_OK;
}

static lsv_status pass_over(const lsv_setter *set) {
    set->options->error = set->last_failure;
    return lsv_store_remark(set->options, set->layer, set->key.spelling,
                            set->is_unread ? "has no effect: vllm does not take it from the model"
                                           : "has no effect: logitsieve lacks it");
}

lsv_status lsv_setter_store(const lsv_setter *set, lsv_value value) {
    lsv_withdraw_remark(set->options, set->layer, set->key.spelling);
    if (set->type == LSV_OPTION_LACKING)
        return LSV_OK;
    if (!set->is_unread || value.state == VALUE_UNSET)
        return lsv_store_value(set->options, set->layer, set->key, value);
    lsv_release(&set->options->allocator, (void *)value.list.items);
    return pass_over(set);
}

lsv_status lsv_setter_finish(const lsv_setter *set, lsv_status status) {
    lsv_options *options = set->options;
    if (status == LSV_OK || status == LSV_ERROR_MEMORY || status == LSV_ERROR_NULL ||
        !options->in_document || !(set->is_unread || lsv_was_passed_over(set->key)))
        return status;
    if (set->is_unread)
        return pass_over(set);
    if (set->type == LSV_OPTION_LACKING)
        return options->strict ? status : pass_over(set);
    const lsv_item message = {.text = options->error.text, .length = strlen(options->error.text)};
    lsv_value value = {.state = VALUE_FAULTY, .fault = status};
    if (!lsv_copy_items(&options->allocator, (lsv_items){&message, 1}, &value.list))
        return LSV_FAIL_MEMORY(&options->error);
    options->error = set->last_failure;
    return lsv_setter_store(set, value);
}

lsv_status lsv_setter_refuse(const lsv_setter *set, const char *shown) {
    lsv_error *error = &set->options->error;
    const lsv_phrase allowed = lsv_allowed(set->key.row, set->options->dialect);
    if (set->type == LSV_OPTION_LACKING)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED,
                        "%s cannot take %s: logitsieve lacks %s, so it must be off (%s)",
                        set->key.spelling, shown, set->key.spelling, allowed.text);
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s cannot take %s: it must be %s",
                    set->key.spelling, shown, allowed.text);
}

lsv_status lsv_setter_refuse_number(const lsv_setter *set, double number) {
    if (set->range->rule == RANGE_OF_FLAG && (number == 0 || number == 1))
        return lsv_setter_refuse(set, number == 1 ? "true" : "false");
    return lsv_setter_refuse(set, lsv_show_digits(number, 15).text);
}

lsv_status lsv_setter_refuse_text(const lsv_setter *set, const char *text, size_t length) {
    return lsv_setter_refuse(set, lsv_show_text(text, length).text);
}

lsv_status lsv_options_refuse(lsv_options *options, const char *name, const char *written) {
    if (!options)
        return LSV_ERROR_NULL;
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, options->document_layer, name));
    if (!written)
        return LSV_FAIL_NULL(&options->error, "written");
    return lsv_setter_finish(&set, lsv_setter_refuse_text(&set, written, strlen(written)));
}

lsv_status lsv_options_unset(lsv_options *options, lsv_layer layer, const char *name) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, name));
    return lsv_setter_store(&set, (lsv_value){.state = VALUE_UNSET});
}

/* ---- Numbers ---- */

/* False for NaN too. The bound is the least double that would round to infinity as a float. */
bool lsv_fits_float(double number) {
    return fabs(number) < 0x1.ffffffp127;
}

/* A subnormal float would be 0 in a host that flushes to zero, so it is 0 in every host. */
static double flush_to_zero(double number) {
    return fabs(number) < FLT_MIN ? 0 : number;
}

/* Stages take floats, so it is the float that must be inside. */
bool lsv_apply_range(const lsv_range *range, lsv_value *value) {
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
    } else if (range->rule == RANGE_SCALES && high && given <= LSV_MOST_SCALED) {
        value->number = value->given / 10000;
    } else if (range->rule == RANGE_CLAMPS) {
        value->number = low ? range->low : range->high;
    } else if (range->rule == RANGE_IGNORES) {
        value->state = VALUE_IGNORED;
    } else {
        return false;
    }
    return true;
}

static lsv_status set_seed(const lsv_setter *set, uint64_t seed, bool fresh) {
    if (fresh || (set->options->dialect == DIALECT_LLAMA && seed == UINT32_MAX))
        return lsv_setter_store(set, (lsv_value){.state = VALUE_SET, .given = -1, .number = -1});
    const double near = (double)seed;
    return lsv_setter_store(
        set, (lsv_value){.state = VALUE_SET, .given = near, .number = near, .seed = seed});
}

static bool suits_type(double number, lsv_option_type type) {
    switch (type) {
    case LSV_OPTION_NUMBER:
    case LSV_OPTION_LACKING:
        return lsv_fits_float(number);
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

/* What an engine means by a number that means something else here. */
static double translate(const lsv_setter *set, double number) {
    if (number == 0 && set->key.later && set->key.later->zero_is_all)
        return -1;
    const bool is_all = number == -1 && lsv_key_option(set->key) == OPT_N_PROBS &&
                        set->options->dialect == DIALECT_VLLM;
    return is_all ? LSV_MAX_VOCAB : number;
}

static bool asks_for_servers_budget(const lsv_setter *set, double number) {
    return number == -1 && lsv_key_option(set->key) == OPT_REASONING_BUDGET_TOKENS &&
           set->layer == LSV_LAYER_REQUEST && set->options->dialect == DIALECT_LLAMA;
}

/* A release that lacked a sampler compared its number as a float, and let two names give different
 * values for off. */
static double round_to_off(const lsv_setter *set, double number) {
    if (!set->key.row->may_be_empty || set->type == LSV_OPTION_INTEGER || !lsv_fits_float(number))
        return number;
    const float rounded = (float)flush_to_zero(number);
    if (lsv_key_option(set->key) == OPT_TFS_Z && rounded >= 1)
        return 1;
    return rounded == 0 || rounded == 1 ? rounded : number;
}

static lsv_status set_number(const lsv_setter *set, double number) {
    number = round_to_off(set, number);
    const bool is_text = set->type == LSV_OPTION_STRING || set->type == LSV_OPTION_STRINGS;
    if (set->key.row->may_be_empty && is_text && number == 0)
        return lsv_setter_store(set, (lsv_value){.state = VALUE_SET});
    if (!suits_type(number, set->type))
        return lsv_setter_refuse_number(set, number);
    if (set->type == LSV_OPTION_SEED)
        return set_seed(set, (uint64_t)(int64_t)number, number == -1);
    if (asks_for_servers_budget(set, number))
        return lsv_setter_store(set, (lsv_value){.state = VALUE_UNSET});
    lsv_value value = {.given = translate(set, number)};
    return lsv_apply_range(set->range, &value) ? lsv_setter_store(set, value)
                                               : lsv_setter_refuse_number(set, number);
}

lsv_status lsv_options_set(lsv_options *options, lsv_layer layer, const char *name, double value) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, name));
    return lsv_setter_finish(&set, set_number(&set, value));
}

lsv_status lsv_options_set_integer(lsv_options *options, lsv_layer layer, const char *name,
                                   int64_t value) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, name));
    return set.type == LSV_OPTION_SEED ? set_seed(&set, (uint64_t)value, value == -1)
                                       : lsv_setter_finish(&set, set_number(&set, (double)value));
}

lsv_status lsv_options_set_seed(lsv_options *options, lsv_layer layer, uint64_t seed) {
    lsv_setter set;
    LSV_TRY(lsv_setter_start(&set, options, layer, "seed"));
    return set_seed(&set, seed, false);
}
