/* JSON's numbers, exactly, at any size. */
#ifndef LSV_JSON_SCHEMA_DECIMAL_H
#define LSV_JSON_SCHEMA_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LSV_MAX_DECIMAL_DIGITS 400
#define LSV_MAX_DECIMAL_EXPONENT 400
#define LSV_DECIMAL_TEXT_SIZE (LSV_MAX_DECIMAL_DIGITS + 64)

/* The value is sign * 0.digits * 10^exponent. The digits neither start nor end with 0. */
typedef struct lsv_decimal {
    int sign, exponent, n_digits;
    char digits[LSV_MAX_DECIMAL_DIGITS];
} lsv_decimal;

/* False if the text is no number, or is past the limits. */
bool lsv_decimal_read(const char *text, lsv_decimal *number);

/* Equal numbers give the same text, which has an exponent only if it would be very long. */
size_t lsv_decimal_write(const lsv_decimal *number, char text[LSV_DECIMAL_TEXT_SIZE]);

/* Of two texts that lsv_decimal_write gave. */
int lsv_decimal_compare(const char *a, const char *b);
bool lsv_decimal_is_whole(const char *text);

#endif
