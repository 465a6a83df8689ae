/* What an option takes, in words. */
#include "base/error.h"
#include "options/table.h"

#include <float.h>
#include <stdio.h>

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
    else if (range->rule == RANGE_SCALES)
        snprintf(text, sizeof phrase,
                 "%s from %.12s to %.12s, or above that up to %d in "
                 "ten-thousandths",
                 noun, low.text, high.text, LSV_MOST_SCALED);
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
        snprintf(phrase.text, sizeof phrase, "%s%.12s, null or empty",
                 off->rule == RANGE_OR_ZERO ? "0, " : "",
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
        [LSV_OPTION_PAIR] = {"a pair of a whole number and a finite float, both at least 0"},
    };
    const lsv_range *range = lsv_range_of(row, dialect);
    if (row->takes) {
        lsv_phrase phrase;
        snprintf(phrase.text, sizeof phrase, "%s", row->takes);
        return phrase;
    }
    if (row->holds_json)
        return (lsv_phrase){"JSON, or a string that holds it"};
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
