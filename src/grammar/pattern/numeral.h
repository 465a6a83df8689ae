/* The exact value of a JSON number, read in place. */
#ifndef LSV_GRAMMAR_PATTERN_NUMERAL_H
#define LSV_GRAMMAR_PATTERN_NUMERAL_H

#include "grammar/pattern/language.h"

/* 0.DIGITS times ten to the `point`, with no zero at either end of the digits. */
typedef struct lsv_numeral {
    bool negative;
    const char *digits;
    int32_t n_digits;
    int32_t before_dot; /* the text's own dot may stand among them, after so many */
    int32_t point;
} lsv_numeral;

static inline int lsv_numeral_digit(const lsv_numeral *value, int32_t i) {
    return i < 0 || i >= value->n_digits ? 0 : value->digits[i + (i >= value->before_dot)] - '0';
}

/* False if the text is no number. It is shorter than 2^30, and an exponent stops once past 2^20. */
bool lsv_numeral_read(lsv_span text, lsv_numeral *value);

#endif
