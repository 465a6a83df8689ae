/* JSON's numbers as languages, against whole-number arithmetic in millionths. */
#include "fixture.h"

#include <inttypes.h>

enum {
    PLACES = 6,
    ONE = 1000000
};

typedef struct number {
    int64_t millionths;
    char text[64];
    bool is_usual; /* a spelling that every test must take */
} number;

/* Few different digits, so that numbers are often equal or nearly so. */
static int64_t random_millionths(rng *r) {
    static const int digits[] = {0, 0, 1, 1, 2, 5, 9};
    int64_t value = 0;
    for (int n = rng_between(r, 1, 3); n > 0; n--)
        value = value * 10 + RNG_PICK(r, digits);
    for (int n = rng_between(r, 2, 9); n > 0; n--)
        value *= 10;
    return rng_chance(r, 0.3) ? -value : value;
}

/* Writes digits/10^places, with some or none of the zeros at the fraction's end. */
static void write_decimal(rng *r, int64_t digits, int places, char *out) {
    char *end = out + snprintf(out, 32, "%0*" PRId64, places + 1, digits);
    memmove(end - places + 1, end - places, (size_t)places + 1);
    end[-places] = '.';
    const bool is_shortest = rng_chance(r, 0.7);
    while (*end == '0' && (is_shortest || rng_chance(r, 0.8)))
        end--;
    end[*end != '.'] = '\0';
}

static number spell(rng *r, int64_t millionths, bool divides) {
    number n = {millionths, "-", true};
    char *text = n.text + (millionths < 0 || (millionths == 0 && rng_chance(r, 0.3)));
    const int64_t size = millionths < 0 ? -millionths : millionths;
    if (rng_chance(r, 0.6)) {
        write_decimal(r, size, PLACES, text);
        return n;
    }
    int places = 0;
    int64_t unit = 1;
    for (; size / unit >= 10; unit *= 10)
        places++;
    const bool is_odd = rng_chance(r, 0.2);
    places += is_odd ? rng_between(r, places > 0 ? -1 : 0, 2) : 0;
    n.is_usual = !is_odd && size > 0 && !(divides && size % unit > 0);
    write_decimal(r, size, places, text);
    text += strlen(text);
    snprintf(text, 16, rng_chance(r, 0.5) ? "e%+03d" : "E%d", places - PLACES);
    return n;
}

static bool passes(lsv_number_test test, int64_t x, int64_t value) {
    if (test == LSV_NUMBER_MULTIPLE_OF)
        return x % value == 0;
    if (x == value)
        return test == LSV_NUMBER_AT_LEAST || test == LSV_NUMBER_AT_MOST;
    return (x > value) == (test == LSV_NUMBER_AT_LEAST || test == LSV_NUMBER_ABOVE);
}

static void agrees_with_exact_arithmetic(void **state) {
    (void)state;
    rng r = {1};
    for (int round = 0; round < test_rounds(600); round++) {
        const lsv_number_test test = (lsv_number_test)(round % 5);
        const bool divides = test == LSV_NUMBER_MULTIPLE_OF;
        int64_t value = random_millionths(&r);
        while (divides && (value <= 0 || (value % 1000 == 0 && value / 1000 % 100 > 50)))
            value = random_millionths(&r);
        const number bound = spell(&r, value, false);
        owner o;
        open_owner(&o);
        const lsv_expression passing = number_of(&o, test, bound.text);
        const lsv_language *sides[] = {language_of(&o, not_of(&o, passing)),
                                       language_of(&o, passing)};
        for (int i = 0; i < 300; i++) {
            const int64_t near =
                value * rng_between(&r, -1, 10) + (i % 4 ? 0 : rng_below(&r, 3) - 1);
            const number x = spell(&r, i % 3 ? random_millionths(&r) : near, divides);
            const bool passed = passes(test, x.millionths, value);
            if (has_text(sides[!passed], x.text) ||
                (x.is_usual && !has_text(sides[passed], x.text)))
                fail_with("test %d of %s is wrong about %s", (int)test, bound.text, x.text);
        }
        if (round % 31 == 0)
            check_cursors(&r, sides[1], LSV_ENCODING_UTF8, 500);
        close_owner(&o);
    }
}

static void takes_real_spellings_and_values_of_any_size(void **state) {
    (void)state;
    static const struct {
        lsv_number_test test;
        const char *value, *in, *out;
    } cases[] = {
        {LSV_NUMBER_AT_LEAST, "0", "0|-0|-0.0|1e-05|1.5E+300|123456789012345678901234567890.5|",
         "|-|-1e-05|00|01|1.|.5|+1|1e|1e+|1e-324|1e309|1e0001|0x1|1 |NaN|"},
        {LSV_NUMBER_ABOVE, "0.0", "0.000000000000000000000000000001|1e-323|", "0|-0|0.000|"},
        {LSV_NUMBER_AT_MOST, "18446744073709551615", "18446744073709551615.0|1.8e19|-1e308|",
         "18446744073709551616|18446744073709551615.0000000001|1.9e19|"},
        {LSV_NUMBER_BELOW, "1.7976931348623157e308", "1.7976931348623156e+308|9e307|",
         "1.7976931348623157e308|2e308|"},
        {LSV_NUMBER_AT_LEAST, "-1e-400", "0|1e-300|", "-1e-300|-0.1|"},
        {LSV_NUMBER_MULTIPLE_OF, "1", "1.0|-7|0|1e+20|1.0E10|1e308|", "1.5|1e-1|2e308|0.1|"},
        {LSV_NUMBER_MULTIPLE_OF, "0.01", "0.07|19.99|-4|1e-2|", "0.075|1e-3|"},
        {LSV_NUMBER_MULTIPLE_OF, "1e-8", "12391239123|1e-08|", "0.000000001|"},
        {LSV_NUMBER_MULTIPLE_OF, "1000000000", "0|5000000000|1e9|", "100000000|1000000001|"},
        {LSV_NUMBER_MULTIPLE_OF, "86400", "172800|", "86401|8640|"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        owner o;
        open_owner(&o);
        assert_texts(language_of(&o, number_of(&o, cases[i].test, cases[i].value)), cases[i].value,
                     cases[i].in, cases[i].out);
        close_owner(&o);
    }
}

static void knows_when_no_number_is_left(void **state) {
    (void)state;
    owner o;
    open_owner(&o);
    const lsv_expression between =
        both_of(&o, number_of(&o, LSV_NUMBER_ABOVE, "3"), number_of(&o, LSV_NUMBER_BELOW, "4"));
    const lsv_expression halves =
        both_of(&o, between, number_of(&o, LSV_NUMBER_MULTIPLE_OF, "0.5"));
    assert_true(lsv_language_is_empty(
        language_of(&o, both_of(&o, between, number_of(&o, LSV_NUMBER_MULTIPLE_OF, "1")))));
    assert_texts(language_of(&o, halves), "halves", "3.5|3.500|", "3|4|3.25|");
    assert_texts(language_of(&o, not_of(&o, between)), "others", "3|4.0|-1|three||3.|",
                 "3.5|35e-1|");
    close_owner(&o);
}

static void refuses_bad_values(void **state) {
    (void)state;
    static const char *const malformed[] = {"", "-", "1.", ".5", "1e", "1e+", "1e5x", "1x", "inf"};
    owner o;
    lsv_expression out;
    open_owner(&o);
    for (size_t i = 0; i < COUNT(malformed); i++)
        assert_fails(lsv_languages_number(o.all, LSV_NUMBER_ABOVE, span_of(malformed[i]), &out),
                     LSV_ERROR_SYNTAX, o.error.text, "is not a number");
    assert_fails(lsv_languages_number(o.all, LSV_NUMBER_ABOVE, span_of("1e99999999999"), &out),
                 LSV_ERROR_LIMIT, o.error.text, "more than 4096 places");
    assert_fails(lsv_languages_number(o.all, LSV_NUMBER_MULTIPLE_OF, span_of("-0"), &out),
                 LSV_ERROR_ARGUMENT, o.error.text, "above 0");
    assert_fails(lsv_languages_number(o.all, LSV_NUMBER_MULTIPLE_OF, span_of("0.123456789"), &out),
                 LSV_ERROR_LIMIT, o.error.text, "remainders");
    close_owner(&o);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_exact_arithmetic),
        cmocka_unit_test(takes_real_spellings_and_values_of_any_size),
        cmocka_unit_test(knows_when_no_number_is_left),
        cmocka_unit_test(refuses_bad_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
