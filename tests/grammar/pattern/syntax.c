/* What patterns over characters mean, and how their faults are reported. */
#include "fixture.h"

typedef struct example {
    const char *pattern, *in, *out;
} example;

/* What a search takes, its complement must refuse, and the other way round. */
static void assert_searches(const example *examples, size_t n) {
    for (const example *e = examples; e < examples + n; e++) {
        owner o;
        open_owner(&o);
        const lsv_expression search = search_for(&o, e->pattern);
        assert_texts(language_of(&o, search), e->pattern, e->in, e->out);
        assert_texts(language_of(&o, not_of(&o, search)), e->pattern, e->out, e->in);
        close_owner(&o);
    }
}

static void reads_ecmascript(void **state) {
    (void)state;
    static const example examples[] = {
        {"", "|a|", ""},
        {"^allow|deny$", "allowed|to deny|", "disallow|deny it|"},
        {"^🐲*$", "|🐲🐲|", "🐉|"},
        {"^[à-é😀-😏]{2}$", "àé|😀è|", "à|ê😀|"},
        {"^\\u{1F600}\\ud83d\\ude01\\u00e9\\xE9$", "😀😁éé|", "😀😁é|"},
        {"^[\\uD800-\\uDFFF]", "", "😀|\xED\x9F\xBF|\xEE\x80\x80|"},
        {"^\\t\\n\\v\\f\\r\\cC\\cc[\\b]\\011$", "\t\n\v\f\r\3\3\b\t|", "t|"},
        {"^(?<year>\\d{4})-(?P<day>\\d+?)$", "2020-1|", "202-1|"},
        {"^[]$", "", "|a|"},
        {"^[\\w\\W][\\S\\s][\\d\\D]$", "é\x1c٣|", "|"},
        {"[^\\w\\W]", "", "é|"},
        {"\\bcat\\B", "cats|a cats|", "cat|scats|cat!|"},
        {"^\\p{Lu}\\p{Letter}*\\P{L}\\pN$", "École 1|Ж-٣|", "école 1|AB1|"},
        {"^[\\p{sc=Han}\\p{Script=Hiragana}\\p{digit}]+$", "漢の৪|", "カ|a|"},
        {"^\\p{Alphabetic}+\\p{Upper}$", "aⅣकिⒶ|", "1A|aa|"},
        {"^[\\p{Emoji_Component}\\p{ExtPict}]+$", "😀👍🏽|", "a|"},
        {"^[^\\p{ASCII}]$", "é|", "a|"},
    };
    assert_searches(examples, COUNT(examples));
}

static void reads_the_loose_forms_of_real_schemas(void **state) {
    (void)state;
    static const example examples[] = {
        {"^[\\w-.]+$", "a-.|", ",|"},
        {"^[+-\\d]+$", "+-1|", ",|"},
        {"^[a-z0-9-_.]+$", "a-_.|", "A|"},
        {"^\\:\\_\\-\\/\\é$", ":_-/é|", "\\|"},
        {"^{a}]{1$", "{a}]{1|", "a|"},
        {"^a{1,2,3}{}$", "a{1,2,3}{}|", "a|"},
        {"^\\[[^]]+]$", "[a]|[ab]|", "[]]|"},
        {"^[]a][^][b]$", "]xb|a]b|", "b|"},
        {"^[[:a]$", ":|[|", "b|"},
        {"\\Aa\\Z", "a|", "a\n|Aa|"},
        {"(?i)^[a-c]x[^Y]$", "AXz|cxZ|", "dxz|axy|"},
        {"^((?i)a)a(?i)a$", "AaA|", "aAa|"},
        {"^(?i:a)a(?su:.)$", "Aa\n|", "AAb|"},
    };
    assert_searches(examples, COUNT(examples));
}

static void reads_lookahead_around_anything(void **state) {
    (void)state;
    static const example examples[] = {
        {"^(?!-)(?!.*--)[a-z-]+@[a-z]+$", "a-b@c|", "-a@c|a--b@c|a@|"},
        {"^(?=.{3,200}/?$)[a-z]{1,40}(/[a-z]{1,40})*/?$", "a/b|abc/|", "ab|a//b|"},
        {"^v(?=\\d|-\\d)(\\d+x)?(-(?=\\d)(\\d+y)?(\\d+z)?)?$", "v1x|v-2z|", "v|v-|v1x-|"},
        {"^(?!^0*$)(?=[\\d.]{1,4}0*$)\\d+(\\.\\d*)?$", "12.5|1.2300|", "|00|12.34|"},
        {"^(?=.*[a-z])(?=.*[A-Z])(?=.*\\d)[!-~]{8,64}$", "aB3$aaaa|", "aB3$aaa|aBcaaaaa|"},
        {"a(?=b(?!c(?=d)))", "ab|abce|", "abcd|a|"},
        {"^((?!ab).)*$", "ba|aacb|", "aab|"},
    };
    assert_searches(examples, COUNT(examples));
}

static void a_text_that_engines_dispute_is_on_neither_side(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"^\\w$", "é|"},        {"^\\W$", "é|"},          {"^\\d$", "٣|"},
        {"^[^\\d]$", "٣|"},     {"^.$", "\r|"},           {"^\\s$", "\x1c|\xEF\xBB\xBF|"},
        {"^\\S$", "\xC2\x85|"}, {"^a$", "a\n|"},          {"a\\b", "aé|"},
        {"^(?!\\w)", "é|"},     {"(?i)^s$", "\xC5\xBF|"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        owner o;
        open_owner(&o);
        const lsv_expression search = search_for(&o, cases[i][0]);
        assert_texts(language_of(&o, either_of(&o, search, not_of(&o, search))), cases[i][0],
                     "€|a|\xC2\xA0|", cases[i][1]);
        close_owner(&o);
    }
}

static void names_each_fault_and_its_column(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        lsv_status status;
        const char *message;
    } cases[] = {
        {"é(a)\\1", LSV_ERROR_UNSUPPORTED, "column 5: a backreference"},
        {"(?<a>x)\\k<a>", LSV_ERROR_UNSUPPORTED, "column 8: a backreference"},
        {"(?P=a)", LSV_ERROR_UNSUPPORTED, "column 1: a backreference"},
        {"a(?>b)", LSV_ERROR_UNSUPPORTED, "column 2: an atomic group"},
        {"a++", LSV_ERROR_UNSUPPORTED, "column 3: a possessive"},
        {"(?x)a", LSV_ERROR_UNSUPPORTED, "column 1: an inline flag"},
        {"[[:alpha:]]", LSV_ERROR_UNSUPPORTED, "column 2: a POSIX class"},
        {"\\h", LSV_ERROR_UNSUPPORTED, "column 1: the escape \\h"},
        {"a\\p{Klingon}", LSV_ERROR_UNSUPPORTED, "column 2: this Unicode property"},
        {"(?i)é", LSV_ERROR_UNSUPPORTED, "column 5: a non-ASCII character under the flag i"},
        {"(?i)\\p{L}", LSV_ERROR_UNSUPPORTED, "column 5: a Unicode property under the flag i"},
        {"\\p{L", LSV_ERROR_SYNTAX, "column 1: \\p takes a name"},
        {"\\p", LSV_ERROR_SYNTAX, "column 1: \\p takes a name"},
        {"\\u{110000}", LSV_ERROR_SYNTAX, "column 1: \\u{ takes"},
        {"\\u12", LSV_ERROR_SYNTAX, "column 1: \\x takes two"},
        {"a\xFF", LSV_ERROR_SYNTAX, "column 2: this is not UTF-8"},
        {"(?<>a)", LSV_ERROR_SYNTAX, "column 1: expected a name"},
        {"*.txt", LSV_ERROR_SYNTAX, "column 1: this quantifier has nothing"},
        {"(?=a)*", LSV_ERROR_SYNTAX, "column 6: this quantifier has nothing"},
        {"a{,3}", LSV_ERROR_SYNTAX, "column 2: expected {n}"},
        {"a{3,2}", LSV_ERROR_SYNTAX, "column 2: the maximum is below"},
        {"[z-a]", LSV_ERROR_SYNTAX, "column 2: a range must go up"},
        {"a(b", LSV_ERROR_SYNTAX, "column 2: this ( is never closed"},
        {"a{4294967295}", LSV_ERROR_LIMIT, "a count is above 4294967294"},
    };
    owner o;
    open_owner(&o);
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_expression out;
        assert_fails(lsv_languages_pattern(o.all, span_of(cases[i].pattern), false, &out),
                     cases[i].status, o.error.text, cases[i].message);
    }
    close_owner(&o);
}

static void refuses_bytes_that_spell_no_character(void **state) {
    (void)state;
    static const char *const utf8[] = {"\x80",     "\xC1",     "\xE0\x9F", "\xED\xA0",
                                       "\xF0\x8F", "\xF4\x90", "\xF5",     "\xC3z"};
    static const char *const json[] = {"\"",         "\n",          "\x1f",        "\\a",
                                       "\\U",        "\\u00g",      "\\uDC",       "\\uD83Dx",
                                       "\\uD83D\\n", "\\uD83D\\u0", "\\uD83D\\uDB"};
    owner o;
    open_owner(&o);
    const lsv_language *any = language_of(&o, length_of(&o, 0, UINT32_MAX));
    for (size_t i = 0; i < COUNT(utf8) + COUNT(json); i++) {
        const char *text = i < COUNT(utf8) ? utf8[i] : json[i - COUNT(utf8)];
        lsv_cursor cursor = lsv_language_start(any);
        for (; *text; text++)
            assert_int_equal(lsv_language_step(any, LSV_ENCODING_JSON, &cursor, (uint8_t)*text),
                             text[1] != '\0');
    }
    lsv_expression out;
    assert_fails(lsv_languages_strings(o.all, LSV_STRINGS_EQUAL, &(lsv_span){"\xC3", 1}, 1, &out),
                 LSV_ERROR_SYNTAX, o.error.text, "is not UTF-8");
    close_owner(&o);
}

/* Ranges that start and end anywhere cut through the blocks of every spelling. */
static void every_spelling_of_a_character_is_that_character(void **state) {
    (void)state;
    static const uint32_t near[] = {0x7F,   0x800,   0xD000,  0xD7FF,
                                    0xE000, 0x10000, 0x40000, 0x10FF00};
    rng r = {2};
    for (int round = 0; round < test_rounds(100); round++) {
        const uint32_t first =
            RNG_PICK(&r, near) + (uint32_t)rng_between(&r, -90, 90) * (round % 2);
        const uint32_t last =
            first + (uint32_t)rng_below(&r, first > 0x100000 ? 99 : 2 << round % 19);
        char text[40];
        owner o;
        open_owner(&o);
        snprintf(text, sizeof text, "[\\u{%X}-\\u{%X}]", (unsigned)first, (unsigned)last);
        const lsv_language *range = language_of(&o, match_of(&o, text));
        assert_int_equal(lsv_language_is_empty(range), first >= 0xD800 && last <= 0xDFFF);
        for (int i = 0; i < 200 && !lsv_language_is_empty(range); i++) {
            const uint32_t code = (i % 2 ? first : last) + (uint32_t)rng_between(&r, -20, 20);
            lsv_cursor cursor = lsv_language_start(range);
            if (code >> 11 == 0xD800 >> 11)
                continue;
            spell_character(&r, LSV_ENCODING_JSON, code, text);
            assert_int_equal(follow_text(range, LSV_ENCODING_JSON, &cursor, text),
                             code >= first && code <= last);
        }
        assert_true(check_cursors(&r, range, LSV_ENCODING_JSON, 100));
        close_owner(&o);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_ecmascript),
        cmocka_unit_test(reads_the_loose_forms_of_real_schemas),
        cmocka_unit_test(reads_lookahead_around_anything),
        cmocka_unit_test(a_text_that_engines_dispute_is_on_neither_side),
        cmocka_unit_test(names_each_fault_and_its_column),
        cmocka_unit_test(refuses_bytes_that_spell_no_character),
        cmocka_unit_test(every_spelling_of_a_character_is_that_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
