#include "decimal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Zeros are held back until another digit follows, so that those at the end take no room. */
static const char *read_digits(const char *at, lsv_decimal *number, long *exponent) {
    size_t zeros = 0;
    for (bool in_fraction = false; is_digit(*at) || (*at == '.' && !in_fraction); at++) {
        if (*at == '.') {
            in_fraction = true;
        } else if (*at == '0' && number->n_digits == 0) {
            *exponent -= in_fraction;
        } else if (*at == '0') {
            *exponent += !in_fraction;
            zeros++;
        } else if ((size_t)number->n_digits + zeros < LSV_MAX_DECIMAL_DIGITS) {
            *exponent += !in_fraction;
            for (; zeros > 0; zeros--)
                number->digits[number->n_digits++] = '0';
            number->digits[number->n_digits++] = *at;
        } else {
            break;
        }
    }
    return at;
}

bool lsv_decimal_read(const char *text, lsv_decimal *number) {
    const long far = 1L << 30; /* more than any text's digits can make up for */
    number->sign = *text == '-' ? -1 : 1;
    number->exponent = number->n_digits = 0;
    text += *text == '-';
    if (!is_digit(*text))
        return false;
    long exponent = 0;
    const char *at = read_digits(text, number, &exponent);
    if (*at == 'e' || *at == 'E') {
        const long written = strtol(at + 1, NULL, 10);
        exponent += written > far ? far : written < -far ? -far : written;
    } else if (*at) {
        return false;
    }
    if (number->n_digits == 0) {
        number->sign = 0;
        return true;
    }
    number->exponent = (int)exponent;
    return labs(exponent) <= LSV_MAX_DECIMAL_EXPONENT;
}

size_t lsv_decimal_write(const lsv_decimal *number, char text[LSV_DECIMAL_TEXT_SIZE]) {
    enum {
        MOST_ZEROS = 30
    };
    const int n = number->n_digits;
    const bool is_plain = number->exponent > -MOST_ZEROS && number->exponent < n + MOST_ZEROS;
    const int point = is_plain ? number->exponent : 1;
    char *at = text;
    if (number->sign < 0)
        *at++ = '-';
    for (int i = point > 0 ? 0 : point - 1; i < n || i < point; i++) {
        if (i == point)
            *at++ = '.';
        *at++ = i >= 0 && i < n ? number->digits[i] : '0';
    }
    *at = '\0';
    if (!is_plain)
        at += snprintf(at, sizeof "e-1000", "e%d", (number->exponent - 1) % 1000);
    return (size_t)(at - text);
}

int lsv_decimal_compare(const char *a, const char *b) {
    lsv_decimal x, y;
    lsv_decimal_read(a, &x);
    lsv_decimal_read(b, &y);
    if (x.sign != y.sign)
        return x.sign - y.sign;
    if (x.exponent != y.exponent)
        return x.sign * (x.exponent - y.exponent);
    const int shared = x.n_digits < y.n_digits ? x.n_digits : y.n_digits;
    const int order = memcmp(x.digits, y.digits, (size_t)shared);
    return x.sign * (order != 0 ? (order > 0) - (order < 0) : x.n_digits - y.n_digits);
}

bool lsv_decimal_is_whole(const char *text) {
    lsv_decimal number;
    lsv_decimal_read(text, &number);
    return number.exponent >= number.n_digits;
}
