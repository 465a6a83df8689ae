/* @text, @string and @list: what they match, what is pruned, and what is refused. */
#include "fixture.h"

#define RULES "\nc ::= \",\"\nx ::= \"x\"\ny ::= \"y\"\nz ::= [zZ]\nnever ::= [z-a]\nnone ::= \"\""

static const struct {
    const char *body; /* of the root, which may use RULES */
    const char *matched[6];
    const char *refused[6];
} languages[] = {
    {"@text()", {"", "a\n\"é"}, {"\xC3"}},
    {"@string()",
     {"\"\"", "\"a\\n\\u00e9\\/é\"", "\"\\ud83d\\uDE00\""},
     {"a", "\"\n\"", "\"\\ud83d\"", "\"\\x\"", "\"\"\""}},
    {"@string(is(\"a\\\"\", \"é\"))",
     {"\"a\\\"\"", "\"\\u0061\\u0022\"", "\"\\u00E9\""},
     {"\"a\""}},
    {"@string(is(\"a\\x00\"))", {"\"a\\u0000\""}, {"\"a\""}},
    {"@list{2}(c: distinct two*)\ntwo ::= @string(is(\"a\", \"\\x00\"))",
     {"\"a\",\"\\u0000\"", "\"\\u0000\",\"a\""},
     {"\"\\u0000\",\"\\u0000\""}},
    {"@string(!is(\"a\", \"ab\"))", {"\"\"", "\"abc\"", "\"b\""}, {"\"a\"", "\"a\\u0062\""}},
    {"@text(contains(\"ab\") & !ends(\"c\", \"d\"))", {"ab", "cabe"}, {"abc", "ba"}},
    {"@text(until(\"aab\", \"c\")) \"!\"", {"aaab!", "ac!"}, {"cc!", "aab"}},
    {"@text(match(\"a+\") | search(\"\\\\d\") & length(2))", {"aaa", "b1"}, {"b1b", "ab"}},
    {"@text( ( match(\"a+\") | is(\"b\") )\n & # a comment\n length( 2, ) )", {"aa"}, {"a", "b"}},
    {"@text(!!length(1,2) & !(is(\"a\") | is()))", {"b", "éé"}, {"a", "", "bbb"}},
    {"@string(format(\"date\"))", {"\"2024-02-29\""}, {"\"2023-02-29\""}},
    {"@text(minimum(-1.5) & below( 1e1 ) & multiple(0.5))", {"-1.5", "9.50"}, {"10", "-2", "0.2"}},
    {"@text(above(0) & maximum(2) & !multiple(1))", {"0.1", "1.5"}, {"0", "1", "2.5"}},
    {"(@text(match(\"a{2}\")) \"-\"){2,3}", {"aa-aa-"}, {"aa-", "aa-aa-aa-aa-"}},
    {"@text(length(0,2)) @text(length(0,2))", {"", "abcd"}, {"abcde"}},
    {"@text(is(\"a\")){0} @text(is(\"a\")) @list(c: undefined){0}", {"a"}, {"", "aa"}},
    {"@list(c: x, y?, z)", {"x,z", "x,y,Z"}, {"", "x", "y,x,z", "x,y,y,z", "x,z,"}},
    {"@list(c: x & y? & z)", {"z,x", "y,z,x"}, {"z,y", "x,z,x"}},
    {"@list(c: x?, y* & z+)", {"z", "x,y,z,y", "z,Z"}, {"y", "z,x"}},
    {"@list{2,3}(c: x{0,2} & y*)", {"x,x", "y,y,y"}, {"x", "x,x,x", "y,y,y,y"}},
    {"@list(none:\n x{2,} ,\n y {2} )", {"xxyy", "xxxyy"}, {"xyy", "xxy"}},
    {"\"[\" @list(c:) \"]\" @list(c:)", {"[]"}, {"[,]"}},
    {"@list(c: x & y){2}", {"x,yy,x"}, {"x,y"}},
    {"\"(\" @list(c: x? & root* & y) \")\"", {"((y),y,(x,y))"}, {"((x),y)", "((y))"}},
    {"@list(c: x, root?)", {"x,x,x"}, {"x,"}},
};

static lsv_matcher *matcher_with_rules(const lsv_vocab *vocab, const char *body) {
    char *source = repeat_text("root ::= ", body, 1, RULES);
    lsv_matcher *matcher = matcher_of(vocab, source);
    free(source);
    return matcher;
}

static void each_form_matches_its_language(void **state) {
    for (size_t i = 0; i < COUNT(languages); i++) {
        lsv_matcher *matcher = matcher_with_rules(*state, languages[i].body);
        for (const char *const *text = languages[i].matched; *text; text++)
            if (!matches(matcher, *text))
                fail_with("%s refuses %s", languages[i].body, *text);
        for (const char *const *text = languages[i].refused; *text; text++)
            if (matches(matcher, *text))
                fail_with("%s matches %s", languages[i].body, *text);
        lsv_matcher_free(matcher);
    }
}

static void no_mask_leads_to_a_dead_end(void **state) {
    static const char *const cases[][3] = {
        /* the root, a text, and the bytes that can follow it */
        {"\"a\" @text(is()) | \"b\"", "", "b"},
        {"\"a\" (\"b\" never | \"c\" | \"d\" root never) | @text(is())", "a", "c"},
        {"(\"a\" never){0,3} (\"b\" never)* (\"c\" never){2}? @text(is(\"d\"))", "", "d"},
        {"\"é\" never | [è-ê] never | <think> never | @text(is(\"a\"))", "", "a"},
        {"@text(match(\"(ab)*|c\") & length(3,4))", "", "a"},
        {"@list(c: never? & x)", "x", ""},
        {"@list(never: x? & y?)", "x", ""},
        {"@list(never: x & y) | z", "", "Zz"},
        {"@list(c: x & never) | y", "", "y"},
        {"@list{3,}(c: x? & y? & never*) | z", "", "Zz"},
        {"@list{0,1}(c: x & y) | z", "", "Zz"},
        {"@list{0,2}(c: x* & y & z)", "", "Zyz"},
        {"@list{2,}(c: x?, y?, z?)", "", "xy"},
        {"@list{0}(c: x*) y", "", "y"},
        {"\"a\\x00\" | \"b\" [\\x00] | \"c\" [\\x00-\\x01] | @text(is())", "", "c"},
        {"@list(c: x?, n?)\nn ::= \"b\\x00\"", "x", ""},
        {"@list(c: x? & n?)\nn ::= \"x\\x00\"", "x", ""},
        {"@list(c: x & n) | y\nn ::= [\\x00]", "", "y"},
        {"@list(c: x? & distinct n*)\nn ::= \"\\x00\" @text(is(\"a\"))", "x", ""},
        {"@text(is(\"a\\x00\", \"b\"))", "", "b"},
        {"@text(match(\"a\\\\0|b[\\\\0-\\\\x01]|c[\\\\0z]\"))", "", "bc"},
        {"@text(match(\"[ab]\\\\0*|bbb\") & length(3))", "", "b"},
        {"@text(is(\"a\\x00\")) | @string(is(\"a\\x00\"))", "", "\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_matcher *matcher = matcher_with_rules(*state, cases[i][0]);
        uint32_t mask[LSV_MASK_WORDS(N_BYTE_TOKENS)];
        assert_ok(feed(matcher, cases[i][1]));
        assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
        for (lsv_token token = 1; token < EOS; token++)
            if (allows(mask, token) != (token < THINK && strchr(cases[i][2], token)))
                fail_with("%s is wrong about token %d", cases[i][0], token);
        lsv_matcher_free(matcher);
    }
}

static void plain_gbnf_is_not_pruned(void **state) {
    lsv_matcher *matcher = matcher_with_rules(*state, "\"a\" never");
    assert_ok(feed(matcher, "a"));
    lsv_matcher_free(matcher);
}

static void faults_are_named_with_their_place(void **state) {
    static const struct {
        const char *body;
        lsv_status status;
        const char *cause;
    } faults[] = {
        {"@txt()", LSV_ERROR_SYNTAX, "column 10: expected @text(, @string( or @list("},
        {"@text(\"a\")", LSV_ERROR_SYNTAX, "column 16: expected a test"},
        {"@text(regex(\"a\"))", LSV_ERROR_SYNTAX, "column 16: \"regex\" is not a test"},
        {"@text(is \"a\")", LSV_ERROR_SYNTAX, "expected ( after the name of a test"},
        {"@text(is(a))", LSV_ERROR_SYNTAX, "column 19: expected a \"literal\""},
        {"@text(match(\"a\", \"b\"))", LSV_ERROR_SYNTAX, "column 25: expected )"},
        {"@text(match(\"\\d\"))", LSV_ERROR_SYNTAX, "expected an escape"},
        {"@text(match(\"a(\"))", LSV_ERROR_SYNTAX, "line 1, column 16: column"},
        {"@text(format(\"colour\"))", LSV_ERROR_UNSUPPORTED, "there is no format \"colour\""},
        {"@text(minimum(1.))", LSV_ERROR_SYNTAX, "column 16: "},
        {"@text(length(3,2))", LSV_ERROR_SYNTAX, "the maximum 2 is below the minimum 3"},
        {"@text(length())", LSV_ERROR_SYNTAX, "a count, as in (2)"},
        {"@text(is(\"a\") is(\"b\"))", LSV_ERROR_SYNTAX, "column 24: expected )"},
        {"@list c", LSV_ERROR_SYNTAX, "expected ( after @list"},
        {"@list(\",\": x)", LSV_ERROR_SYNTAX, "the name of the separator's rule"},
        {"@list(c x)", LSV_ERROR_SYNTAX, "expected : after the separator"},
        {"@list(c: x y)", LSV_ERROR_SYNTAX, "expected a comma, & or )"},
        {"@list(c: x,)", LSV_ERROR_SYNTAX, "the name of a member's rule"},
        {"@list(c: x & w)", LSV_ERROR_SYNTAX, "column 23: rule \"w\" is undefined"},
        {"@list(w: x)", LSV_ERROR_SYNTAX, "column 16: rule \"w\" is undefined"},
        {"@list(c: x, none?)", LSV_ERROR_SYNTAX, "column 22: rule \"none\" can be empty"},
        {"@list(c: root? & x)", LSV_ERROR_SYNTAX,
         "\"root\" can begin with itself, here in rule \"root\""},
        {"x @string(length(2) & is(\"a\"))", LSV_ERROR_EMPTY,
         "line 1, column 12: nothing matches this part of rule \"root\""},
        {"x* (@list(c: y? & never) | never){2}", LSV_ERROR_EMPTY,
         "line 6, column 11: nothing matches this part of rule \"never\""},
        {"y @list{2}(c: x)", LSV_ERROR_EMPTY, "line 1, column 12: nothing matches"},
        {"@text(contains(\"\\x00\"))", LSV_ERROR_EMPTY, "line 1, column 10: nothing matches"},
        {"y @list{1}(c: n?)\nn ::= \"a\\x00\"", LSV_ERROR_EMPTY, "nothing matches"},
        {"@string() root", LSV_ERROR_EMPTY, "line 1, column 10: nothing matches"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        char *source = repeat_text("root ::= ", faults[i].body, 1, RULES);
        assert_refused(*state, source, strlen(source), faults[i].status, faults[i].cause);
        free(source);
    }
}

static void tests_nest_to_a_limit(void **state) {
    for (size_t depth = 100; depth <= 101; depth++) {
        char *opened = repeat_text("root ::= @text(", "(", depth, "is(\"a\"))");
        char *source = repeat_text(opened, ")", depth, "");
        if (depth == 100)
            lsv_matcher_free(matcher_of(*state, source));
        else
            assert_refused(*state, source, strlen(source), LSV_ERROR_LIMIT, "limit of 100");
        free(source);
        free(opened);
    }
}

static void a_list_of_many_members_in_any_order(void **state) {
    enum {
        N = 1000
    };
    char *source = repeat_text("c ::= \",\"\nroot ::= @list(c: m0", " ", (size_t)48 * N, "");
    char *text = repeat_text("", " ", (size_t)8 * N, "");
    char *end = strchr(source, '0') + 1;
    for (int i = 1; i < N; i++)
        end += snprintf(end, 16, " & m%d%s", i, i % 3 ? "" : "?");
    end += snprintf(end, 16, ")\n");
    for (int i = 0, length = 0; i < N; i++) {
        end += snprintf(end, 32, "m%d ::= \"%d=\" [ab]\n", i, i);
        length += snprintf(text + length, 8, ",%d=a", i * 7 % N);
    }
    lsv_matcher *matcher = matcher_of(*state, source);
    assert_true(matches(matcher, text + 1));
    assert_status(feed(matcher, ","), LSV_ERROR_FORBIDDEN);
    assert_false(matches(matcher, strchr(text + 1, ',') + 1));
    lsv_matcher_free(matcher);
    free(text);
    free(source);
}

static void a_long_member_named_again_and_again_meets_a_limit(void **state) {
    char *rules = repeat_text("c ::= \",\"\nm ::= \"", "a", 3000, "\"\nroot ::= @list(c: m");
    char *source = repeat_text(rules, ", m", 3000, ")");
    assert_refused(*state, source, strlen(source), LSV_ERROR_LIMIT, "8388608 parts");
    free(source);
    free(rules);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_matches_its_language),
        cmocka_unit_test(no_mask_leads_to_a_dead_end),
        cmocka_unit_test(plain_gbnf_is_not_pruned),
        cmocka_unit_test(faults_are_named_with_their_place),
        cmocka_unit_test(tests_nest_to_a_limit),
        cmocka_unit_test(a_list_of_many_members_in_any_order),
        cmocka_unit_test(a_long_member_named_again_and_again_meets_a_limit),
    };
    return cmocka_run_group_tests(tests, set_up_byte_vocab, tear_down_vocab);
}
