/* Where a dialect departs from the table: its ranges, and its default lists. */
#include "base/error.h"
#include "options/table.h"

#include <float.h>
#include <stdio.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

const char *const lsv_dialect_names[N_DIALECTS] = {"neutral", "llama.cpp", "transformers", "vllm"};

static const struct {
    lsv_dialect dialect;
    lsv_option option;
    lsv_range range;
} own_ranges[] = {
    {DIALECT_LLAMA, OPT_TEMPERATURE, {0, FLT_MAX, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_TOP_P, {0, 1, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_MIN_P, {0, 1, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_TYPICAL_P, {0, 1, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_XTC_PROBABILITY, {0, 1, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_XTC_THRESHOLD, {0, 1, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_DRY_BASE, {1, FLT_MAX, RANGE_IGNORES, 0}},
    {DIALECT_LLAMA, OPT_MIROSTAT, {0, 2, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_ADAPTIVE_TARGET, {-FLT_MAX, 1, RANGE_CLAMPS, 0}},
    {DIALECT_LLAMA, OPT_N_PROBS, {0, INT32_MAX, RANGE_CLAMPS, 0}},
    {DIALECT_TRANSFORMERS, OPT_TOP_K, {0, INT32_MAX, RANGE_REFUSES, 0}},
    {DIALECT_VLLM, OPT_TEMPERATURE, {0, 2, RANGE_REFUSES, 0.01}},
    {DIALECT_VLLM, OPT_TOP_K, {-1, INT32_MAX, RANGE_REFUSES, 0}},
    {DIALECT_VLLM, OPT_TOP_P, {0, 1, RANGE_REFUSES_LOW, 0}},
    {DIALECT_VLLM, OPT_FREQUENCY_PENALTY, {-2, 2, RANGE_REFUSES, 0}},
    {DIALECT_VLLM, OPT_PRESENCE_PENALTY, {-2, 2, RANGE_REFUSES, 0}},
    {DIALECT_VLLM, OPT_LOGIT_BIAS, {-100, 100, RANGE_CLAMPS, 0}},
};

const lsv_range *lsv_range_of(const lsv_option_row *row, lsv_dialect dialect) {
    for (size_t i = 0; i < LENGTH(own_ranges); i++)
        if (own_ranges[i].dialect == dialect && &lsv_option_rows[own_ranges[i].option] == row)
            return &own_ranges[i].range;
    return &row->range;
}

#define TEXT(literal)                                                                              \
    { sizeof(lsv_item), literal, sizeof(literal) - 1, NULL, 0, 0 }

static const lsv_item breakers[] = {TEXT("\n"), TEXT(":"), TEXT("\""), TEXT("*")};

/* Each engine's own order, with the stages that it lacks put where they disturb it least.
 * llama.cpp runs adaptive-p only when a request lists it. */
static const lsv_item llama_order[] = {
    TEXT("penalties"),  TEXT("dry"),   TEXT("top_n_sigma"), TEXT("top_k"),
    TEXT("typ_p"),      TEXT("top_p"), TEXT("min_p"),       TEXT("epsilon_cutoff"),
    TEXT("eta_cutoff"), TEXT("xtc"),   TEXT("temperature"),
};
static const lsv_item transformers_order[] = {
    TEXT("penalties"),      TEXT("dry"),        TEXT("temperature"), TEXT("top_n_sigma"),
    TEXT("top_k"),          TEXT("top_p"),      TEXT("min_p"),       TEXT("typ_p"),
    TEXT("epsilon_cutoff"), TEXT("eta_cutoff"), TEXT("xtc"),         TEXT("adaptive_p"),
};
static const lsv_item vllm_order[] = {
    TEXT("penalties"),      TEXT("dry"),        TEXT("temperature"), TEXT("top_n_sigma"),
    TEXT("min_p"),          TEXT("top_k"),      TEXT("top_p"),       TEXT("typ_p"),
    TEXT("epsilon_cutoff"), TEXT("eta_cutoff"), TEXT("xtc"),         TEXT("adaptive_p"),
};

lsv_items lsv_default_items(lsv_option option, lsv_dialect dialect) {
    static const lsv_items orders[N_DIALECTS] = {
        {llama_order, LENGTH(llama_order)},
        {llama_order, LENGTH(llama_order)},
        {transformers_order, LENGTH(transformers_order)},
        {vllm_order, LENGTH(vllm_order)},
    };
    if (option == OPT_SAMPLERS)
        return orders[dialect];
    if (option == OPT_DRY_SEQUENCE_BREAKERS)
        return (lsv_items){breakers, LENGTH(breakers)};
    return (lsv_items){NULL, 0};
}

static lsv_phrase word_range(const char *noun, const lsv_range *range) {
    const lsv_shown low = lsv_show_digits(range->low, 10);
    const lsv_shown high = lsv_show_digits(range->high, 10);
    const bool has_low = range->low > INT32_MIN;
    const bool has_high = range->high < INT32_MAX;
    lsv_phrase phrase;
    char *const text = phrase.text;
    if (range->rule == RANGE_REFUSES_LOW && has_high)
        snprintf(text, sizeof phrase, "%s above %.12s, up to %.12s", noun, low.text, high.text);
    else if (range->rule == RANGE_REFUSES_LOW)
        snprintf(text, sizeof phrase, "%s above %.12s", noun, low.text);
    else if (range->rule == RANGE_OR_ZERO)
        snprintf(text, sizeof phrase, "0, or %s of at least %.12s", noun, low.text);
    else if (has_low && has_high)
        snprintf(text, sizeof phrase, "%s from %.12s to %.12s", noun, low.text, high.text);
    else if (has_low)
        snprintf(text, sizeof phrase, "%s of at least %.12s", noun, low.text);
    else if (has_high)
        snprintf(text, sizeof phrase, "%s of at most %.12s", noun, high.text);
    else
        snprintf(text, sizeof phrase, "%s", noun);
    return phrase;
}

static lsv_phrase word_off(const lsv_range *off) {
    lsv_phrase phrase = {"null or empty"};
    if (off->rule == RANGE_OF_FLAG)
        snprintf(phrase.text, sizeof phrase, "%s, null or empty", off->low == 1 ? "true" : "false");
    else if (off->low <= off->high)
        snprintf(phrase.text, sizeof phrase, "%.12s, null or empty",
                 lsv_show_number(off->high < FLT_MAX ? off->high : off->low).text);
    return phrase;
}

lsv_phrase lsv_allowed(const lsv_option_row *row, lsv_dialect dialect) {
    static const lsv_phrase shapes[] = {
        [LSV_OPTION_FLAG] = {"true or false"},
        [LSV_OPTION_SEED] = {"a 64-bit whole number, written as an integer from 2^53 up"},
        [LSV_OPTION_STRING] = {"a string"},
        [LSV_OPTION_STRINGS] = {"a string or a list of strings"},
        [LSV_OPTION_ORDER] = {"a list of stage names, or a string of their letters"},
        [LSV_OPTION_TOKENS] = {"a token id or a list of them"},
        [LSV_OPTION_SEQUENCES] = {"a list of strings, token ids or lists of token ids"},
        [LSV_OPTION_BIASES] = {"pairs of a token id, a list of ids or a string, and a finite "
                               "bias or false"},
        [LSV_OPTION_TRIGGERS] = {"a list of triggers, each of type 0 with a token, or of type 1 "
                                 "to 3 with a value"},
    };
    const lsv_range *range = lsv_range_of(row, dialect);
    switch (row->type) {
    case LSV_OPTION_NUMBER:
        return word_range(
            range->low > -FLT_MAX && range->high < FLT_MAX ? "a number" : "a finite float", range);
    case LSV_OPTION_INTEGER:
        return word_range(range->high < INT32_MAX ? "a whole number" : "a 32-bit whole number",
                          range);
    case LSV_OPTION_LACKING:
        return word_off(range);
    default:
        return shapes[row->type];
    }
}
