#include "fixture.h"

static void each_takes_its_own_texts(void **state) {
    (void)state;
    static const struct {
        const char *name, *in, *out;
    } cases[] = {
        {"date", "0001-01-01|9999-12-31|", "0000-01-01|2020-1-01|20200101|2020-01-01T|"},
        {"time", "00:00:00Z|23:59:59.123456z|08:30:06-08:00|",
         "24:00:00Z|23:59:60Z|08:30:06|08:30Z|08:30:06.Z|08:30:06+24:00|"},
        {"date-time", "1963-06-19T08:30:06.283185Z|2024-02-29t12:00:00+01:00|",
         "2023-02-29T12:00:00Z|1963-06-19 08:30:06Z|1963-06-19|"},
        {"duration", "P4Y|P1Y2M3DT4H5M6S|PT36H|P2W|PT0S|P1M|P1DT1M|",
         "P|PT|P1YT|P1D2H|P2D1Y|PT1D|P1Y2W|4D|"},
        {"email", "a@b|joe.bloggs+x@mail.example.com|\"a b\\\"\"@example.com|a@[127.0.0.1]|",
         "a|@b|a@|.a@b|a..b@c|a.@b|a@-b|a@b.|a b@c|é@b|a@b@c|"},
        {"idn-email", "é@例.example|a@b|", "é|é@|"},
        {"hostname", "a|www.example.com|1host|xn--nxa.example|", "|-a|a-|a_b|a..b|.a|a.|é|"},
        {"idn-hostname", "example.com|münchen.example|실례.테스트|", "-a|ab--c|a..b|Ü|"},
        {"ipv4", "0.0.0.0|192.168.0.1|255.255.255.255|", "256.0.0.1|1.2.3|1.2.3.4.5|01.2.3.4|"},
        {"ipv6", "::|::1|1:2:3:4:5:6:7:8|::ffff:192.168.0.1|", "12345::|::1%eth0|::1.2.3|:::|"},
        {"uri",
         "http://u:p@example.com:80/a/b?q=1&r=%20#f|urn:isbn:0451450523|mailto:a@b|file:///x|"
         "ldap://[2001:db8::7]/c=GB?x|a:|a:/b|http://[v1.x]|",
         "|//example.com|/a|abc|1a:b|http://a b|http://a/%2|http://é|http://[::1|a:#b#|http://a:b|"},
        {"uri-reference", "|/a|//example.com/a|a/b:c|#f|?q|../a|http://a|", ":a|1:b|\\a|a b|#a#|"},
        {"iri", "http://ƒøø.example/?∂=π#π|a:b|", "/é|http://a b|"},
        {"iri-reference", "/é|#ƒ|http://é|", "\\é|#a#|"},
        {"uri-template", "|http://example.com/{term:1}/{+a,b*}{?x.y}|", "{|{}|a}|{a b}|{a:0}|"},
        {"uuid", "2EB8AA08-aa98-11EA-b4aa-73B441D16380|",
         "2eb8aa08aa9811eab4aa73b441d16380|2eb8aa08-aa98-11ea-b4ga-73b441d16380|"},
        {"json-pointer", "|/|/a~0b/~1//é|", "a|#/a|/~|/~2|"},
        {"relative-json-pointer", "0|1/a|12#|10/~0|", "|/a|-1|01|0##|"},
        {"number", "0|-1.50|15e3|0E-0|1e999|", "|-|01|1.|+1|1e|"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        owner o;
        open_owner(&o);
        const lsv_expression format = format_of(&o, cases[i].name);
        const lsv_expression others = not_of(&o, format);
        assert_texts(language_of(&o, format), cases[i].name, cases[i].in, cases[i].out);
        assert_texts(language_of(&o, others), cases[i].name, "{ |", "");
        assert_true(lsv_language_is_empty(language_of(&o, both_of(&o, format, others))));
        close_owner(&o);
    }
}

static void a_text_that_validators_dispute_is_on_neither_side(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"date", "2023-02-29|", "0000-01-01|"},
        {"date-time", "2016-12-31T23:59:61Z|", "2016-12-31T23:59:60Z|"},
        {"duration", "P|", "PT0.5S|P1Y2D|"},
        {"email", "a|", "mailto:a@b|"},
        {"hostname", "a_b|", "example.|"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        owner o;
        open_owner(&o);
        const lsv_expression format = format_of(&o, cases[i][0]);
        assert_texts(language_of(&o, either_of(&o, format, not_of(&o, format))), cases[i][0],
                     cases[i][1], cases[i][2]);
        close_owner(&o);
    }
}

static void dates_follow_the_calendar(void **state) {
    (void)state;
    static const int lengths[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0};
    owner o;
    open_owner(&o);
    const lsv_language *dates = language_of(&o, format_of(&o, "date"));
    for (int year = 0; year <= 9999; year++) {
        const bool is_leap = year % 4 == 0 && (year % 100 > 0 || year % 400 == 0);
        const bool is_sample = year % 333 == 0;
        for (int month = is_sample ? 0 : 2; month <= (is_sample ? 13 : 2); month++) {
            for (int day = is_sample ? 0 : 28; day <= 32; day++) {
                char text[40];
                snprintf(text, sizeof text, "%04d-%02d-%02d", year, month, day);
                if (has_text(dates, text) !=
                    (year > 0 && day > 0 && day <= lengths[month] + (month == 2 && is_leap)))
                    fail_with("%s", text);
            }
        }
    }
    close_owner(&o);
}

static void an_ipv6_address_has_eight_groups_or_elides_some(void **state) {
    (void)state;
    static const char groups[] = "a:1:b:2:c:3:d:4:e:";
    owner o;
    open_owner(&o);
    const lsv_language *addresses = language_of(&o, format_of(&o, "ipv6"));
    for (int i = 0; i < 10 * 10 * 2; i++) {
        const int before = i % 10;
        const int after = i / 10 % 10;
        const char *last = i < 100 ? "fFf0" : "1.2.3.255";
        const int n_groups = before + after + (i >= 100 && after > 0);
        char text[64];
        snprintf(text, sizeof text, "%.*s::%.*s%s", before ? 2 * before - 1 : 0, groups,
                 after ? 2 * after - 2 : 0, groups, after ? last : "");
        if (has_text(addresses, text) != (n_groups < 8))
            fail_with("%s", text);
        snprintf(text, sizeof text, "%.*s%s", 2 * before, groups, last);
        if (has_text(addresses, text) != (before == (i < 100 ? 7 : 6)))
            fail_with("%s", text);
    }
    close_owner(&o);
}

static void a_host_name_keeps_to_both_its_lengths(void **state) {
    (void)state;
    owner o;
    char text[256] = {0};
    open_owner(&o);
    const lsv_language *names = language_of(&o, format_of(&o, "hostname"));
    for (size_t n = 1; n < sizeof text; n++) {
        text[n - 1] = 'a';
        assert_int_equal(has_text(names, text), n <= 253 && n % 64 > 0);
        text[n - 1] = n % 64 ? 'a' : '.';
    }
    close_owner(&o);
}

static void an_unknown_name_is_unsupported(void **state) {
    (void)state;
    owner o;
    lsv_expression out;
    open_owner(&o);
    assert_fails(lsv_languages_format(o.all, span_of("dat"), &out), LSV_ERROR_UNSUPPORTED,
                 o.error.text, "no format \"dat\"");
    close_owner(&o);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_takes_its_own_texts),
        cmocka_unit_test(a_text_that_validators_dispute_is_on_neither_side),
        cmocka_unit_test(dates_follow_the_calendar),
        cmocka_unit_test(an_ipv6_address_has_eight_groups_or_elides_some),
        cmocka_unit_test(a_host_name_keeps_to_both_its_lengths),
        cmocka_unit_test(an_unknown_name_is_unsupported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
