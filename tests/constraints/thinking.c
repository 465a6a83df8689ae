/* Reasoning tags as text, and grammars that wait for the answer. */
#include "constraints/pieces.h"

#define ANSWER_PIECES "<think>|</think>|{|a|}|\n| {|END"
#define ANSWER "root ::= \"{\" \"a\"{4} \"}\""

static void the_answer_comes_after_the_reasoning_whether_tags_are_text_or_ids(void **state) {
    (void)state;
    for (int as_ids = 0; as_ids < 2; as_ids++) {
        lsv_chain *chain = chain_with_pieces(ANSWER_PIECES);
        const lsv_reasoning_params ids = {sizeof ids,   TOKENS_N(0), TOKENS(1),
                                          &(size_t){1}, .n_ends = 1, .budget = 3};
        const lsv_reasoning_params text = text_tags(3);
        add_gbnf(chain, ANSWER);
        assert_ok(lsv_chain_add_reasoning_budget(chain, as_ids ? &ids : &text));
        prompt_pieces(chain, "a|<think>");
        assert_masks(chain, "END");
        assert_chain_fails(chain, lsv_chain_accept(chain, 7), LSV_ERROR_FORBIDDEN, "before");
        accept_pieces(chain, "}|a|a");
        assert_leaves(chain, "</think>");
        accept_pieces(chain, "</think>|\n");
        assert_leaves(chain, "{|\n| {");
        accept_pieces(chain, " {|a");
        chain = carried_over(chain, true);
        accept_pieces(chain, "a|a|a|}");
        assert_leaves(chain, "END");
        free_with_vocab(chain);
    }
}

static void the_first_words_either_open_a_block_or_begin_the_answer(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<|th|ink>|ink>\n|</think>|t|x|>|END");
    add_text_budget(chain, -1);
    add_gbnf(chain, "root ::= \"<t>\" | \"x\"");
    assert_leaves(chain, "<|x");
    accept_pieces(chain, "<");
    assert_leaves(chain, "th|t");
    accept_pieces(chain, "t");
    assert_leaves(chain, ">");
    assert_ok(lsv_chain_rewind(chain, 1));
    accept_pieces(chain, "th");
    assert_leaves(chain, "ink>|ink>\n");
    accept_pieces(chain, "ink>\n|t|</think>");
    assert_leaves(chain, "<|x");
    free_with_vocab(chain);
}

static void a_start_tag_in_the_answer_is_only_text(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>|\"|a|END");
    add_text_budget(chain, 0);
    add_gbnf(chain, "root ::= [\"] [^\"]* [\"]");
    accept_pieces(chain, "\"|<think>");
    assert_false(lsv_chain_is_reasoning(chain));
    assert_masks(chain, "END");

    assert_ok(lsv_chain_begin_stages(chain));
    add_text_budget(chain, 1);
    add_gbnf(chain, "root ::= [\"] [^\"]* [\"]");
    assert_ok(lsv_chain_commit_stages(chain));
    accept_pieces(chain, "a");
    assert_false(lsv_chain_is_reasoning(chain));
    assert_masks(chain, "END");
    free_with_vocab(chain);
}

static void a_start_tag_in_a_tool_call_is_only_text_also_to_a_later_budget(void **state) {
    (void)state;
    for (size_t n_dropped = 0; n_dropped < 2; n_dropped++) {
        lsv_chain *chain = chain_with_pieces("<think>|</think>|f|(|)|END");
        add_text_budget(chain, 0);
        add_lazy_gbnf(chain, "root ::= \"f(\" [^)]* \")\"", "f(");
        accept_pieces(chain, "f|(|f|<think>|f");
        assert_masks(chain, "END");

        assert_ok(lsv_chain_drop_oldest(chain, n_dropped));
        assert_ok(lsv_chain_begin_stages(chain));
        add_text_budget(chain, 1);
        add_lazy_gbnf(chain, "root ::= \"f(\" [^)]* \")\"", "f(");
        assert_ok(lsv_chain_commit_stages(chain));
        assert_masks(chain, "END");
        assert_ok(lsv_chain_rewind(chain, 1));
        assert_false(lsv_chain_is_reasoning(chain));
        free_with_vocab(chain);
    }
}

/* As a template does to turn thinking off. */
static void after_a_block_that_ends_the_prompt_the_answer_begins_at_once(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces(ANSWER_PIECES);
    add_text_budget(chain, -1);
    add_gbnf(chain, ANSWER);
    prompt_pieces(chain, "a|<think>|\n|</think>|\n");
    chain = carried_over(chain, true);
    assert_leaves(chain, "{");
    assert_ok(lsv_chain_append_prompt(chain, TOKENS_N(token_of(chain, "\n"))));
    assert_leaves(chain, "{");
    assert_ok(lsv_chain_append_prompt(chain, TOKENS_N(token_of(chain, "a"))));
    assert_leaves(chain, "<think>|{");
    free_with_vocab(chain);
}

static void a_token_that_closes_the_block_must_begin_the_answer_rightly(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think|>|>\n|>\n{|>x|</think>x|{|}|END");
    add_text_budget(chain, -1);
    add_gbnf(chain, "root ::= \"{}\"");
    accept_pieces(chain, "<think>");
    assert_masks(chain, "</think>x|END");
    accept_pieces(chain, "</think");
    assert_masks(chain, ">x|</think>x|END");
    accept_pieces(chain, ">\n{");
    assert_leaves(chain, "}");
    free_with_vocab(chain);
}

static void white_space_after_the_end_is_bounded_and_no_part_of_the_answer(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>|\n|a|\na|\n\na|\nb|END");
    add_text_budget(chain, -1);
    add_gbnf(chain, "root ::= [^<]");
    accept_pieces(chain, "<think>|</think>|\n|\n|a");
    assert_leaves(chain, "END");

    assert_ok(lsv_chain_begin_stages(chain));
    add_text_budget(chain, -1);
    add_gbnf(chain, "root ::= \"a\"");
    assert_ok(lsv_chain_commit_stages(chain));
    prompt_pieces(chain, "<think>");
    accept_pieces(chain, "</think>");
    for (int i = 0; i < 63; i++)
        accept_pieces(chain, "\n");
    assert_leaves(chain, "\n|a|\na");
    assert_status(lsv_chain_accept(chain, token_of(chain, "\n\na")), LSV_ERROR_FORBIDDEN);
    accept_pieces(chain, "\n");
    assert_leaves(chain, "a");
    free_with_vocab(chain);
}

static void a_token_with_white_space_before_the_answer_repeats_no_distinct_text(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>| \"a\",\"a\"| \"a\",\"b\"|END");
    add_text_budget(chain, -1);
    add_gbnf(chain, "root ::= @list(comma: distinct tag*)\ncomma ::= \",\"\ntag ::= @string()");
    accept_pieces(chain, "<think>|</think>");
    assert_leaves(chain, " \"a\",\"b\"|END");
    free_with_vocab(chain);
}

static void white_space_lets_no_barred_token_or_end_token_into_the_answer(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>| a| b| c");
    lsv_vocab *vocab = (lsv_vocab *)lsv_chain_vocab(chain);
    assert_ok(lsv_vocab_set_control(vocab, TOKENS_N(3)));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(4)));
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.bar_control_tokens = 1;
    lsv_grammar *grammar = NULL;
    assert_ok(lsv_grammar_new(vocab, "root ::= [a-c]", 14, &params, &grammar, NULL, 0));
    assert_ok(lsv_chain_add_grammar(chain, grammar));
    lsv_grammar_free(grammar);
    add_text_budget(chain, -1);
    accept_pieces(chain, "<think>|</think>");
    assert_leaves(chain, " a");
    free_with_vocab(chain);
}

static void an_answer_that_must_start_with_white_space_gets_it(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>|\n| |a|END");
    add_text_budget(chain, -1);
    add_gbnf(chain, "root ::= \" a\"");
    accept_pieces(chain, "<think>|</think>|\n| ");
    assert_leaves(chain, "a");
    free_with_vocab(chain);
}

static void a_grammar_that_names_the_end_tag_applies_throughout_unless_told(void **state) {
    (void)state;
    static const struct {
        const char *source;
        lsv_grammar_scope scope;
        const char *masked;
    } cases[] = {{"root ::= \"a\"* \"</think>{\"", LSV_SCOPE_GUESS, "<think>|{|END"},
                 {"root ::= \"a\"* </think> \"{\"", LSV_SCOPE_GUESS, "<think>|{|END"},
                 {"root ::= \"a\" # after </think>", LSV_SCOPE_GUESS, "END"},
                 {"root ::= \"a\"* \"</think>{\"", LSV_SCOPE_ANSWER, "END"},
                 {"root ::= \"a\"", LSV_SCOPE_THROUGHOUT, "<think>|</think>|{|END"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_chain *chain = chain_with_pieces("<think>|</think>|a|{|END");
        lsv_reasoning_params params = text_tags(-1);
        params.grammar_scope = cases[i].scope;
        add_gbnf(chain, cases[i].source);
        assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
        prompt_pieces(chain, "<think>");
        assert_masks(chain, cases[i].masked);
        free_with_vocab(chain);
    }
}

static void a_budget_waits_until_the_grammar_allows_its_closing(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>|(|)|a|END");
    add_text_budget(chain, 1);
    add_gbnf(chain, "root ::= (\"(\" \"a\"* \")\")* \"</think>\"");
    prompt_pieces(chain, "<think>");
    accept_pieces(chain, "(|a");
    assert_leaves(chain, ")|a");
    accept_pieces(chain, ")");
    assert_leaves(chain, "</think>");
    free_with_vocab(chain);
}

static void another_end_tag_may_be_the_first_word_of_the_answer(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("<think>|</think>|.<ca|ll>|f|END");
    lsv_reasoning_params params = text_tags(-1);
    params.end_texts = (const char *[]){"</think>", "<call>"};
    params.n_ends = 2;
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
    add_gbnf(chain, "root ::= \"<call>f\"");
    accept_pieces(chain, "<think>|.<ca|ll>");
    assert_leaves(chain, "f");
    free_with_vocab(chain);
}

#define CUT_PIECES "<|</|think|>|.</|>\n|a|!|END"

static void tags_are_found_however_tokens_cut_them(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces(CUT_PIECES);
    add_text_budget(chain, 4);
    accept_pieces(chain, "<|think|>\n");
    assert_true(lsv_chain_is_reasoning(chain));
    accept_pieces(chain, "a|.</|think|>\n|a");
    assert_false(lsv_chain_is_reasoning(chain));
    assert_masks(chain, "");
    free_with_vocab(chain);
}

static void what_is_forced_continues_the_text(void **state) {
    (void)state;
    static const struct {
        const char *message;
        const char *last;
        const char *forced;
    } cases[] = {{NULL, "a", "</|think|>"},  {NULL, ".</", "think|>"},   {NULL, "<", "</|think|>"},
                 {"!", "a", "!|</|think|>"}, {"!", "<", "!|</|think|>"}, {"!", ".</", "think|>"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_chain *chain = chain_with_pieces(CUT_PIECES);
        lsv_reasoning_params params = text_tags(1);
        params.message = cases[i].message;
        assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
        prompt_pieces(chain, "<|think|>");
        accept_pieces(chain, cases[i].last);
        lsv_token tokens[8];
        size_t n = 0;
        for (; n < COUNT(tokens) && lsv_chain_is_reasoning(chain); n++)
            tokens[n] = next_token(chain, FLOATS(0, 0, 0, 0, 0, 0, 9, 0, 0));
        assert_string_equal(pieces_of(chain, tokens, n), cases[i].forced);
        free_with_vocab(chain);
    }
}

static void only_the_generation_prompt_and_what_follows_can_open_a_block(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("Which tag?|<think>|</think>|\n|A:|.A|:So||END");
    add_text_budget(chain, 0);
    prompt_pieces(chain, "Which tag?|<think>|\n|A:");
    assert_true(lsv_chain_is_reasoning(chain));
    assert_ok(lsv_chain_add_generation_prompt(chain, "A:"));
    assert_false(lsv_chain_is_reasoning(chain));
    prompt_pieces(chain, "<think>|A:|\n");
    assert_false(lsv_chain_is_reasoning(chain));
    prompt_pieces(chain, "<think>|.A||:So");
    assert_false(lsv_chain_is_reasoning(chain));
    prompt_pieces(chain, "<think>|.A");
    assert_ok(lsv_chain_append_prompt(chain, TOKENS_N(token_of(chain, ":So"))));
    assert_false(lsv_chain_is_reasoning(chain));
    prompt_pieces(chain, "</think>|A:|<think>|\n");
    assert_true(lsv_chain_is_reasoning(chain));
    free_with_vocab(chain);
}

/* Text that starts with < is a tag, and has token 0, or 1 with a slash. */
static int32_t tokenize_tags(void *user, const char *text, size_t length, bool special,
                             lsv_token *tokens, int32_t capacity) {
    (void)user, (void)length, (void)special, (void)capacity;
    tokens[0] = text[0] != '<' ? 2 : text[1] == '/';
    return 1;
}

static void tags_whose_pieces_are_blank_match_as_ids(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces("||!|a");
    assert_ok(lsv_vocab_set_tokenizer((lsv_vocab *)lsv_chain_vocab(chain), tokenize_tags, NULL));
    lsv_reasoning_params params = text_tags(1);
    params.message = "!";
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 3)));
    assert_int_equal(next_token(chain, FLOATS(0, 0, 0, 9)), 2);
    assert_int_equal(next_token(chain, FLOATS(0, 0, 0, 9)), 1);
    assert_false(lsv_chain_is_reasoning(chain));
    free_with_vocab(chain);
}

static void bad_tags_are_refused(void **state) {
    (void)state;
    lsv_chain *chain = chain_with_pieces(ANSWER_PIECES);
    lsv_reasoning_params params;
#define REFUSES(field, value, status, cause)                                                       \
    (params = text_tags(1), params.field = (value),                                                \
     assert_chain_fails(chain, lsv_chain_add_reasoning_budget(chain, &params), status, cause))
    REFUSES(start_text, "", LSV_ERROR_ARGUMENT, "reasoning start is empty");
    REFUSES(start_text, NULL, LSV_ERROR_NULL, "reasoning start");
    REFUSES(end_texts, NULL, LSV_ERROR_NULL, "reasoning end");
    REFUSES(n_start, 1, LSV_ERROR_ARGUMENT, "both as text and as tokens");
    REFUSES(message, "unspellable", LSV_ERROR_VOCAB, "cannot spell");
    REFUSES(grammar_scope, 3, LSV_ERROR_ARGUMENT, "grammar_scope is 3");
    REFUSES(reserved, 1, LSV_ERROR_UNSUPPORTED, "reserved");
    REFUSES(reserved2, 1, LSV_ERROR_UNSUPPORTED, "reserved");
    free_with_vocab(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_answer_comes_after_the_reasoning_whether_tags_are_text_or_ids),
        cmocka_unit_test(the_first_words_either_open_a_block_or_begin_the_answer),
        cmocka_unit_test(a_start_tag_in_the_answer_is_only_text),
        cmocka_unit_test(a_start_tag_in_a_tool_call_is_only_text_also_to_a_later_budget),
        cmocka_unit_test(after_a_block_that_ends_the_prompt_the_answer_begins_at_once),
        cmocka_unit_test(a_token_that_closes_the_block_must_begin_the_answer_rightly),
        cmocka_unit_test(white_space_after_the_end_is_bounded_and_no_part_of_the_answer),
        cmocka_unit_test(a_token_with_white_space_before_the_answer_repeats_no_distinct_text),
        cmocka_unit_test(white_space_lets_no_barred_token_or_end_token_into_the_answer),
        cmocka_unit_test(an_answer_that_must_start_with_white_space_gets_it),
        cmocka_unit_test(a_grammar_that_names_the_end_tag_applies_throughout_unless_told),
        cmocka_unit_test(a_budget_waits_until_the_grammar_allows_its_closing),
        cmocka_unit_test(another_end_tag_may_be_the_first_word_of_the_answer),
        cmocka_unit_test(tags_are_found_however_tokens_cut_them),
        cmocka_unit_test(what_is_forced_continues_the_text),
        cmocka_unit_test(only_the_generation_prompt_and_what_follows_can_open_a_block),
        cmocka_unit_test(tags_whose_pieces_are_blank_match_as_ids),
        cmocka_unit_test(bad_tags_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
