/* Long counts, the limits on what languages cost, and failed allocations. */
#include "fixture.h"

static void lengths_are_counted_and_not_written_out(void **state) {
    (void)state;
    static const struct {
        uint32_t min, max;
        bool is_empty;
    } cases[] = {
        {4000000001, 4000000001, false},
        {4000000002, 4000000003, true},
        {4294967294, 4294967294, false},
        {4294967295, UINT32_MAX, false},
        {0, 1, true},
        {9, 2, true},
    };
    owner o;
    open_owner(&o);
    const lsv_expression threes_and_two = match_of(&o, "(abc)*de");
    for (size_t i = 0; i < COUNT(cases); i++) {
        const lsv_expression length = length_of(&o, cases[i].min, cases[i].max);
        assert_int_equal(
            lsv_language_is_empty(language_of(&o, both_of(&o, threes_and_two, length))),
            cases[i].is_empty);
    }
    assert_false(lsv_language_is_empty(language_of(&o, search_for(&o, "^x.{1,4000000000}$"))));
    assert_texts(language_of(&o, search_for(&o, ".{1,99999}a.{2,99999}")), "search", "xaxx|",
                 "xax|");
    assert_texts(language_of(&o, search_for(&o, "^(?=.{2,99999}/?$)[a-z/]+$")), "path", "ab/|",
                 "a|");
    assert_true(o.allocator.peak_bytes < 100000);
    close_owner(&o);
}

static void a_long_repetition_keeps_its_exact_counts(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        size_t min, max, step;
    } cases[] = {
        {"^a{3,100}$", 3, 100, 1},
        {"^a{70,}$", 70, 300, 1},
        {"^aa(a[ab]|ba){2,40}a$", 7, 83, 2},
        {"^(a{2}){50}$", 100, 100, 1},
        {"^a?a{1,70}$", 1, 71, 1},
        {"^(a|aa){1,70}$", 1, 140, 1},
        {"^a{70,80}", 70, 300, 1},
        {"^a{70}(a$|$)", 70, 71, 1},
        {"^(?=.{3,99}a?$)(aa)+$", 4, 100, 2},
        {"^(?=.{3,99}b?$)(aa)+$", 4, 98, 2},
        {"^(?!aab)(?=a{5,70}$)a", 5, 70, 1},
        {"(?=a{5,70}$)", 5, 300, 1},
        {"^a(?=a{5,70}$)", 6, 71, 1},
        {"^(?=a{5,70})", 5, 300, 1},
        {"^(?=a{5,70}$)|a{71}", 5, 300, 1},
        {"^(?=a{5,70}$|a{71})", 5, 300, 1},
        {"^(?=)(?=a?a{2,70}a?$)", 2, 72, 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[302] = {0};
        owner o;
        open_owner(&o);
        const lsv_language *language = language_of(&o, search_for(&o, cases[i].pattern));
        for (size_t n = 0; n <= 300; text[n++] = 'a')
            if (has_text(language, text) !=
                (n >= cases[i].min && n <= cases[i].max && (n - cases[i].min) % cases[i].step == 0))
                fail_with("%s is wrong about %zu", cases[i].pattern, n);
        close_owner(&o);
    }
}

static void cursors_far_from_a_bound_are_the_same(void **state) {
    (void)state;
    owner o;
    uint32_t n;
    open_owner(&o);
    const lsv_language *language = language_of(&o, length_of(&o, 0, 100));
    lsv_cursor cursor = lsv_language_start(language);
    const lsv_cursor first = lsv_language_within(language, cursor, 10);
    for (uint32_t count = 0; count < 100; count++) {
        const lsv_cursor near = lsv_language_within(language, cursor, 10);
        assert_int_equal(near.place == first.place && near.count == first.count, count <= 90);
        assert_true(lsv_language_takes_any(language, near, &n));
        assert_int_equal(n, count <= 90 ? UINT32_MAX : 100 - count);
        assert_true(lsv_language_accepts_any(language, near));
        assert_true(follow_text(language, LSV_ENCODING_UTF8, &cursor, "é"));
    }

    lsv_expression names;
    assert_ok(lsv_languages_strings(o.all, LSV_STRINGS_EQUAL, &(lsv_span){"id", 2}, 1, &names));
    language = language_of(&o, not_of(&o, names));
    assert_true(lsv_language_takes_any(language, lsv_language_start(language), &n));
    assert_ptr_equal(language, language_of(&o, not_of(&o, names)));
    close_owner(&o);
}

/* Each would have a state for every set of places, if a thread did not stand for those
 * behind it. */
static void everyday_counts_do_not_blow_up(void **state) {
    (void)state;
    static const char *const patterns[] = {"^.{1,64}@.{1,255}$", "^(\\w+\\s?){1,200}$",
                                           "^.{0,100}foo.{0,100}$",
                                           "://[\\w.:-]{2,250}\\.[a-z]{2,6}\\b"};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        owner o;
        open_owner(&o);
        assert_false(lsv_language_is_empty(language_of(&o, search_for(&o, patterns[i]))));
        close_owner(&o);
    }
}

static void a_blow_up_meets_a_limit(void **state) {
    (void)state;
    static const char *const patterns[] = {"a.{40}$", "^((a{999}){999}){999}b?$", "(){4000000000}",
                                           "^\\p{L}{1,9999}a?$", "^((?=.{30}a)b?.)*$"};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        owner o;
        const lsv_language *language;
        open_owner(&o);
        assert_fails(lsv_languages_build(o.all, search_for(&o, patterns[i]), &language),
                     LSV_ERROR_LIMIT, o.error.text, "the patterns take more than");
        assert_true(o.allocator.peak_bytes <= 49 << 20);
        close_owner(&o);
    }
}

static void operators_and_bounds_have_limits(void **state) {
    (void)state;
    owner o;
    const lsv_language *language;
    open_owner(&o);
    lsv_expression e = length_of(&o, 0, 0);
    for (uint32_t i = 1; i <= 15; i++)
        e = either_of(&o, e, length_of(&o, 2 * i, 2 * i));
    assert_texts(language_of(&o, not_of(&o, e)), "odd", "a|abc|", "|ab|");
    assert_fails(lsv_languages_build(o.all, both_of(&o, e, length_of(&o, 0, 99)), &language),
                 LSV_ERROR_LIMIT, o.error.text, "more than 31 bounds");
    for (int depth = 15; depth < 1000; depth++)
        e = not_of(&o, e);
    assert_texts(language_of(&o, e), "odd", "a|", "ab|");
    assert_fails(lsv_languages_not(o.all, e, &e), LSV_ERROR_LIMIT, o.error.text, "1000 deep");
    close_owner(&o);
}

static lsv_status build_some_of_everything(lsv_languages *all, const lsv_language **out) {
    lsv_expression parts[5];
    LSV_TRY(lsv_languages_pattern(all, span_of("(?i)\\b(?!x$)[a-z]{1,9}$"), false, &parts[0]));
    LSV_TRY(lsv_languages_strings(all, LSV_STRINGS_CONTAIN, &(lsv_span){"--", 2}, 1, &parts[1]));
    LSV_TRY(lsv_languages_number(all, LSV_NUMBER_BELOW, span_of("5"), &parts[2]));
    LSV_TRY(lsv_languages_length(all, 0, 2, &parts[3]));
    LSV_TRY(lsv_languages_format(all, span_of("uuid"), &parts[4]));
    for (size_t i = 1; i < COUNT(parts); i++)
        LSV_TRY(lsv_languages_or(all, parts[0], parts[i], &parts[0]));
    LSV_TRY(lsv_languages_not(all, parts[0], &parts[0]));
    return lsv_languages_build(all, parts[0], out);
}

static void each_allocation_can_fail_and_spoils_nothing(void **state) {
    (void)state;
    for (size_t after = 0, refused = 1; refused > 0; after++) {
        owner o;
        const lsv_language *language = NULL;
        test_allocator_init(&o.allocator);
        test_allocator_fail(&o.allocator, after, false);
        lsv_status status = lsv_languages_new(&o.allocator.base, (lsv_limits){0}, &o.error, &o.all);
        if (status == LSV_OK)
            status = build_some_of_everything(o.all, &language);
        refused = o.allocator.refused;
        assert_status(status, refused ? LSV_ERROR_MEMORY : LSV_OK);
        test_allocator_heal(&o.allocator);
        if (o.all) {
            assert_ok(build_some_of_everything(o.all, &language));
            assert_texts(language, "the rest", "5.5|a x|", "4.5|a y|1--|55|");
        }
        close_owner(&o);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_are_counted_and_not_written_out),
        cmocka_unit_test(a_long_repetition_keeps_its_exact_counts),
        cmocka_unit_test(cursors_far_from_a_bound_are_the_same),
        cmocka_unit_test(everyday_counts_do_not_blow_up),
        cmocka_unit_test(a_blow_up_meets_a_limit),
        cmocka_unit_test(operators_and_bounds_have_limits),
        cmocka_unit_test(each_allocation_can_fail_and_spoils_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
