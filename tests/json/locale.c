/* Numbers are read, written and quoted alike in a host whose locale has a decimal comma. */
#include "options/settings.h"

#include <locale.h>

static void a_decimal_comma_changes_nothing(void **state) {
    (void)state;
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_string_equal(localeconv()->decimal_point, ",");
    lsv_options *options = options_from("neutral", "{'top_p': 0.5, 'min_p': '0.25'}");
    char *text = written(options);
    assert_contains(text, "\"top_p\": 0.5,");
    assert_contains(text, "\"min_p\": 0.25");
    assert_fails(try_json(options, REQUEST, "{'top_p': 1.5}"), LSV_ERROR_ARGUMENT,
                 lsv_options_error(options), "1.5");
    assert_status(try_json(options, REQUEST, "{'top_p': '0,5'}"), LSV_ERROR_ARGUMENT);
    free(text);
    lsv_options_free(options);
    setlocale(LC_NUMERIC, "C");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_decimal_comma_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
