/* Strings and numbers in the shapes that pydantic and zod give them. */
#include "fixture.h"

static void a_format_meets_a_pattern_and_a_length(void **state) {
    (void)state;
    check("{'type': 'string', 'format': 'uri', 'minLength': 1, 'maxLength': 12}",
          "'https://a.io' | 'a:\\/b'", "'https://ab.io' | '' | 'a.io'");
    check("{'type': 'string', 'format': 'email', 'pattern': '^(?!.*--)[a-z.-]+@[a-z]+[.][a-z]+$'}",
          "'a.b-c@d.org'", "'a..b@d.org' | 'a--b@d.org' | 'a@d'");
    check("{'type': 'string', 'format': 'hostname', 'pattern': '^(?=.{4,253}[.]?$)[a-z.]+$'}",
          "'a.org'", "'a.b' | 'a..org' | 'a1.org'");
    check("{'type': 'string', 'format': 'date-time', 'pattern': 'T[0-9:]+Z$'}",
          "'2024-02-29T12:00:00Z'", "'2023-02-29T12:00:00Z' | '2024-02-29T12:00:00+01:00'");
    check("{'type': 'string', 'allOf': [{'pattern': '^id_'}, {'pattern': '[0-9]$'}]}", "'id_é7'",
          "'id_' | '7'");
}

static void numbers_have_wide_bounds_and_decimal_steps(void **state) {
    (void)state;
    check("{'type': 'integer', 'minimum': -9007199254740991, 'maximum': 9007199254740991}",
          "0 | -9007199254740991 | 7.0", "9007199254740992 | 1e16 | 0.5");
    check("{'type': 'number', 'exclusiveMinimum': 0, 'maximum': 1.7976931348623157e308}",
          "1e-05 | 1.7976931348623157e+308", "0 | -0.0 | 1.8e308");
    check("{'anyOf': [{'type': 'number', 'minimum': 0.0, 'multipleOf': 0.05}, {'type': 'null'}]}",
          "1.15 | 0 | null", "1.16 | -0.05");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCHEMA_TEST(a_format_meets_a_pattern_and_a_length),
        SCHEMA_TEST(numbers_have_wide_bounds_and_decimal_steps),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
