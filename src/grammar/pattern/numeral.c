#include "grammar/pattern/numeral.h"

static const char *past_digits(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static bool read_exponent(const char *at, const char *end, int32_t *exponent) {
    *exponent = 0;
    if (at == end)
        return true;
    if ((*at++ | 0x20) != 'e' || at == end)
        return false;
    const int32_t sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    if (at == end || past_digits(at, end) < end)
        return false;
    for (const char *digit = at; digit < end && *exponent * sign < 1 << 20; digit++)
        *exponent = *exponent * 10 + sign * (*digit - '0');
    return true;
}

bool lsv_numeral_read(lsv_span text, lsv_numeral *value) {
    const char *end = text.bytes + text.length;
    const bool negative = text.length > 0 && text.bytes[0] == '-';
    const char *first = text.bytes + negative;
    const char *dot = past_digits(first, end);
    const char *last = dot < end && *dot == '.' ? past_digits(dot + 1, end) : dot;
    int32_t exponent;
    if (dot == first || last == dot + 1 || !read_exponent(last, end, &exponent))
        return false;
    while (first < last && (*first == '0' || *first == '.'))
        first++;
    while (last > first && (last[-1] == '0' || last[-1] == '.'))
        last--;
    const bool splits = first < dot && dot < last;
    *value = (lsv_numeral){negative && first < last, first, (int32_t)(last - first) - splits,
                           splits ? (int32_t)(dot - first) : INT32_MAX,
                           first < last ? (int32_t)(dot - first) + (first > dot) + exponent : 0};
    return true;
}
