/* What each piece of GBNF means, and what each mistake is told. */
#include "fixture.h"

static const struct language {
    const char *source;
    const char *sentences[4];
    const char *others[6];
} languages[] = {
    {"root ::= \"ab\" | \"abc\" | \"ad\"+ | (\"a\" | \"ae\") \"f\" | \"ab\"",
     {"abc", "adad", "aef"},
     {"a", "adab", "abf", "adaf"}},
    {"root ::= (\"a\" | \"a\")* \"ab\" | \"a\"? \"ac\"", {"aaab", "aac"}, {"aaac"}},
    {"root ::= \"a\" | \"bc\" | ", {"a", "bc", ""}, {"b", "abc"}},
    {"root ::= (\"a\" | ) \"b\" ()", {"ab", "b"}, {"a"}},
    {"root ::= a_b-1\na_b-1 ::= \"x\"", {"x"}, {""}},
    {"root ::= \"\\x41\\u00e9\\U0001F600\\xE8\\t\\r\\n\\\\\\\"\\[\\]\\-\"",
     {"Aé😀è\t\r\n\\\"[]-"},
     {"A"}},
    {"root ::= [a-cx] [^a-cé] .", {"bè\n", "x😀😀"}, {"d11", "aa1", "aé1", "a1"}},
    {"root ::= [-a] [a-] [a\\-c] [\\]^]", {"---]", "aac^"}, {"aab]"}},
    {"root ::= [^c-eb-da]", {"f"}, {"a", "b", "e"}},
    {"root ::= [z-a] | [^z-a] \"!\"", {"m!"}, {"m", "z", "a"}},
    {"root ::= \"\" [] [^] \"a\"", {"a"}, {"aa", ""}},
    {"root ::= [\\uD000-\\U7FFFFFFF]", {"\uD7FF", "\uE000", "\U0010FFFF"}, {"a"}},
    {"root ::= \"#\" [#] # a comment with \"quotes\" and ( \n", {"##"}, {"#"}},
    {"root ::=\n  \"a\" |\n\n  # why not\n  (\"b\"\n   \"c\"\n   | \"d\")",
     {"a", "bc", "d"},
     {"b"}},
    {"root ::= \"a\nb\" [\n]", {"a\nb\n"}, {"ab"}},
    {"root::=My_rule-2 3\nMy_rule-2::=\"a\"\n3\t::=\t\"b\"", {"ab"}, {"a"}},
    {"root ::= gone\nroot ::= \"b\"", {"b"}, {""}},
    {"root ::= \"ab\"* \"c\"+ \"d\"?", {"c", "ababccd"}, {"abb", "ab", "cdd"}},
    {"root ::= \"a\"{2} \"b\"{ 2 , } \"c\" {1,3}",
     {"aabbc", "aabbbbccc"},
     {"abbc", "aaabbc", "aabc", "aabb", "aabbcccc"}},
    {"root ::= \"a\"{2}{1,2}? \"b\"{1} \"c\"{0,1}",
     {"b", "aab", "aaaabc"},
     {"ab", "aaab", "aaaaaab"}},
    {"root ::= \"a\" gone{0} (gone \"b\"{3}){0,0} \"c\"{2}", {"acc"}, {"abbbcc"}},
    {"root ::= (\"a\"{2} \"b\"{0,2}){2,3}", {"aaaa", "aabbaabaa"}, {"aa", "aabbbaa", "aaaaaaaa"}},
    {"root ::= (\"a\" | \"aaa\"){4}", {"aaaa", "aaaaaa"}, {"aaa", "aaaaa"}},
    {"root ::= (\"a\"|)* \"b\"** (\"c\"*)* \"\"+", {"", "aabbcc"}, {"ba"}},
    {"root ::= (\"a\"?){3,4} \"b\"", {"b", "aaaab"}, {"aaaaab"}},
    {"root ::= e e \"a\" e\ne ::= f f\nf ::= | \"b\"", {"a", "bbbbabb"}, {"bbbbba"}},
    {"root ::= \"(\" root \")\" root |", {"", "(()())()"}, {"(", "())"}},
    {"root ::= \"a\" root \"a\" | \"b\" root \"b\" |", {"abbaabba"}, {"abab"}},
    {"root ::= [a-z]+ \"ing\"", {"singing"}, {"ing"}},
};

static void check_language(const lsv_vocab *vocab, const char *source, const struct language *l) {
    lsv_matcher *matcher = matcher_of(vocab, source);
    for (const char *const *text = l->sentences; *text; text++)
        if (!matches(matcher, *text))
            fail_with("%s\nrefuses \"%s\"", source, *text);
    for (const char *const *text = l->others; *text; text++)
        if (matches(matcher, *text))
            fail_with("%s\naccepts \"%s\"", source, *text);
    lsv_matcher_free(matcher);
}

static void each_construct_has_its_language(void **state) {
    for (size_t i = 0; i < COUNT(languages); i++)
        check_language(*state, languages[i].source, &languages[i]);
}

static void a_file_saved_on_windows_means_the_same(void **state) {
    for (size_t i = 0; i < COUNT(languages); i++) {
        char saved[400] = "\uFEFF\r\n";
        size_t n = strlen(saved);
        for (const char *c = languages[i].source; *c; c++) {
            if (*c == '\n')
                saved[n++] = '\r';
            saved[n++] = *c;
        }
        memcpy(saved + n, " \t\r\n\r\n", sizeof " \t\r\n\r\n");
        check_language(*state, saved, &languages[i]);
    }
}

static const struct {
    const char *source;
    lsv_status status;
    const char *cause;
} mistakes[] = {
    {"", LSV_ERROR_SYNTAX, "line 1, column 1: the grammar has no rule named \"root\""},
    {"start ::= root", LSV_ERROR_SYNTAX, "no rule named \"root\""},
    {"root ::= \"é\" missing", LSV_ERROR_SYNTAX,
     "line 1, column 14: rule \"missing\" is undefined"},
    {"root ::= \"a\"\r\n\r\nunused ::= gone", LSV_ERROR_SYNTAX,
     "line 3, column 12: rule \"gone\" is undefined"},
    {"\uFEFFroot ::= gone", LSV_ERROR_SYNTAX, "line 1, column 10: rule \"gone\""},
    {"root ::= \"a\"\rb ::= gone", LSV_ERROR_SYNTAX, "line 2, column 7"},
    {"root ::= root \"a\" | \"a\"", LSV_ERROR_SYNTAX,
     "line 1, column 10: left recursion: rule \"root\""},
    {"root ::= e b\ne ::= \"x\"*\nb ::= (root \"a\"){2}", LSV_ERROR_SYNTAX,
     "line 3, column 8: left recursion: rule \"root\" can begin with itself, here in rule \"b\""},
    {"root ::= \"a\"\nunused ::= unused", LSV_ERROR_SYNTAX, "left recursion: rule \"unused\""},
    {"root ::= (\"a\"?){2} root", LSV_ERROR_SYNTAX, "left recursion"},
    {"root ::= \"a\"{3,2}", LSV_ERROR_SYNTAX, "column 13: the maximum 2 is below the minimum 3"},
    {"root ::= \"a\"{,2}", LSV_ERROR_SYNTAX, "column 14: expected a count"},
    {"root ::= \"a\"{2", LSV_ERROR_SYNTAX, "expected } after the counts, but the grammar ends"},
    {"root ::= * \"a\"", LSV_ERROR_SYNTAX, "column 10: * has nothing before it"},
    {"root ::= [^]*", LSV_ERROR_SYNTAX, "column 10: an empty class cannot be repeated"},
    {"root ::= \"a", LSV_ERROR_SYNTAX, "column 10: this literal has no closing quote"},
    {"root ::= \"a\\", LSV_ERROR_SYNTAX, "expected an escape"},
    {"root ::= [a-", LSV_ERROR_SYNTAX, "column 10: this class has no closing ]"},
    {"root ::= [\\d]", LSV_ERROR_SYNTAX,
     "column 12: expected an escape (one of x u U t r n \\ \" [ ] -), but found \"d\""},
    {"root ::= \"\\x4\"", LSV_ERROR_SYNTAX, "column 14: expected a hex digit"},
    {"root ::= \"\\uD83D\\uDE00\"", LSV_ERROR_SYNTAX, "column 11: U+D83D is not a character"},
    {"root ::= \"\\U00110000\"", LSV_ERROR_SYNTAX, "U+110000 is not a character"},
    {"root ::= (\"a\" (\"b\")", LSV_ERROR_SYNTAX, "column 10: this ( is never closed"},
    {"root ::= (\"a\"\nb ::= \"b\"", LSV_ERROR_SYNTAX,
     "line 1, column 10: this ( is not closed before the next rule"},
    {"root ::= \"a\")", LSV_ERROR_SYNTAX, "column 13: this ) closes nothing"},
    {"root ::= \"a\" |\nb ::= \"b\"", LSV_ERROR_SYNTAX,
     "line 2, column 1: a rule begins inside the one before it"},
    {"root ::= \"a\"\n  | \"b\"", LSV_ERROR_SYNTAX, "line 2, column 3: a line cannot start with |"},
    {"root = \"a\"", LSV_ERROR_SYNTAX,
     "column 6: expected ::= after the name of a rule, but found \"=\""},
    {"::= \"a\"", LSV_ERROR_SYNTAX, "expected the name of a rule"},
    {"root ::= 'a'", LSV_ERROR_SYNTAX, "column 10: expected a \"literal\""},
    {"root ::= “a”", LSV_ERROR_SYNTAX, "found U+201C"},
    {"root\u00A0::= \"a\"", LSV_ERROR_SYNTAX, "found U+00A0"},
    {"root ::= <[258]>", LSV_ERROR_TOKEN, "column 12: token 258 is outside the vocabulary of 258"},
    {"root ::= <[1,5-99999999999]>", LSV_ERROR_TOKEN, "token 99999999999 is outside"},
    {"root ::= <[5-1]>", LSV_ERROR_SYNTAX, "the range of tokens 5-1 is reversed"},
    {"root ::= <[]>", LSV_ERROR_SYNTAX, "expected a token id"},
    {"root ::= <[1>", LSV_ERROR_SYNTAX, "expected ]>"},
    {"root ::= <expr>", LSV_ERROR_TOKEN, "column 10: \"<expr>\" is not one token"},
    {"root ::= <think\n", LSV_ERROR_SYNTAX, "this token has no closing >"},
    {"root ::= !\"a\"", LSV_ERROR_SYNTAX, "column 11: expected a token"},
};

static void each_mistake_is_named_and_placed(void **state) {
    for (size_t i = 0; i < COUNT(mistakes); i++)
        assert_refused(*state, mistakes[i].source, strlen(mistakes[i].source), mistakes[i].status,
                       mistakes[i].cause);
}

static void other_encodings_are_refused(void **state) {
    static const char latin1[] = "# caf\xE9\nroot ::= \"caf\xE9\"";
    static const char overlong[] = "root ::= [\xC0\xAF]";
    static const char utf16[] = "\xFF\xFEr\0o\0o\0t\0";
    assert_refused(*state, latin1, sizeof latin1 - 1, LSV_ERROR_SYNTAX,
                   "line 2, column 14: byte 0xE9 is not valid UTF-8");
    assert_refused(*state, overlong, sizeof overlong - 1, LSV_ERROR_SYNTAX, "byte 0xC0");
    assert_refused(*state, utf16, sizeof utf16 - 1, LSV_ERROR_SYNTAX, "not UTF-16");
}

/* Each copy has exactly its length, so a sanitizer sees any read past the end. */
static void a_cut_source_compiles_or_says_where_it_fails(void **state) {
    for (size_t i = 0; i < COUNT(languages); i++) {
        for (size_t length = 1; length < strlen(languages[i].source); length++) {
            char *cut = NEW_ARRAY(char, length);
            memcpy(cut, languages[i].source, length);
            char message[LSV_MESSAGE_SIZE];
            lsv_grammar *grammar = NULL;
            if (lsv_grammar_new(*state, cut, length, NULL, &grammar, message, sizeof message))
                assert_contains(message, ", column ");
            lsv_grammar_free(grammar);
            free(cut);
        }
    }
}

/* Around each point where UTF-8 changes length or one of its bytes wraps. */
static void classes_end_exactly_at_their_bounds(void **state) {
    static const uint32_t points[] = {0x2,     0x7F,    0x80,    0xBF,    0xC0,    0x7FF,   0x800,
                                      0x83F,   0xFFF,   0x1000,  0x1041,  0xD7FE,  0xE001,  0xFFFF,
                                      0x10000, 0x10FFF, 0x3FFFF, 0x40000, 0x41041, 0x10FFFE};
    for (size_t i = 0; i < COUNT(points) * COUNT(points); i++) {
        const uint32_t low = points[i / COUNT(points)];
        const uint32_t high = points[i % COUNT(points)];
        const bool negated = i % 3 == 0;
        char source[64];
        (void)snprintf(source, sizeof source, "root ::= [%s\\U%08X-\\U%08X]", negated ? "^" : "",
                       (unsigned)low, (unsigned)high);
        lsv_matcher *matcher = matcher_of(*state, source);
        for (size_t j = 0; j < 3 * COUNT(points); j++) {
            const uint32_t code = points[j / 3] + (uint32_t)(j % 3) - 1;
            assert_int_equal(matches(matcher, utf8_of(code).text),
                             (code >= low && code <= high) != negated);
        }
        lsv_matcher_free(matcher);
    }
}

static void the_shared_grammars_that_llama_cpp_refuses(void **state) {
    (void)shared_path("grammars/tcfg-smiles.gbnf");
    size_t length;
    char *source = shared_read("grammars/expert-sql.gbnf", &length);
    assert_refused(*state, source, length, LSV_ERROR_SYNTAX,
                   "line 54, column 21: left recursion: rule \"expression\" can begin with itself, "
                   "here in rule \"comparison-expr\". Use repetition");
    free(source);

    source = shared_read("grammars/tcfg-smiles.gbnf", NULL);
    check_language(*state, source,
                   &(struct language){NULL, {"CC(=O)Oc1ccccc1", "[Na+].[Cl-]"}, {"C(", "[Xx]"}});
    free(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_construct_has_its_language),
        cmocka_unit_test(a_file_saved_on_windows_means_the_same),
        cmocka_unit_test(each_mistake_is_named_and_placed),
        cmocka_unit_test(other_encodings_are_refused),
        cmocka_unit_test(a_cut_source_compiles_or_says_where_it_fails),
        cmocka_unit_test(classes_end_exactly_at_their_bounds),
        cmocka_unit_test(the_shared_grammars_that_llama_cpp_refuses),
    };
    return cmocka_run_group_tests(tests, set_up_byte_vocab, tear_down_vocab);
}
