/* The options that follow the output's text. */
#include "constraints/constraint.h"
#include "options/settings.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>

#define TAGS "'reasoning_budget_start_tag': '<t>', 'reasoning_budget_end_tags': ['', '</t>']"

static lsv_vocab *vocab;

static lsv_chain *chain_under(const char *dialect, const char *json, const char *prompt) {
    lsv_options *options = options_from(dialect, json);
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    lsv_token tokens[80];
    for (size_t i = 0; prompt[i]; i++)
        tokens[i] = (unsigned char)prompt[i];
    assert_ok(lsv_chain_prompt(chain, tokens, strlen(prompt)));
    lsv_options_free(options);
    return chain;
}

static void check_output(const char *json, const char *prompt, const char *good, const char *bad) {
    lsv_chain *chain = chain_under("neutral", json, prompt);
    if (!allows(chain, good) || allows(chain, bad))
        fail_with("%s should allow %s, and not %s", json, good, bad);
    lsv_chain_free(chain);
}

static const char *taken(lsv_chain *chain) {
    static char text[80];
    size_t length;
    assert_ok(lsv_chain_take_text(chain, text, sizeof text - 1, &length));
    text[length] = '\0';
    return text;
}

static void the_lists_of_stop_strings_are_joined(void **state) {
    (void)state;
    static const char json[] =
        "{'stop': 'one', 'stop_sequences': ['', 'two'], 'stop_strings': null, 'stop_sequence': [], "
        "'options': {'stop': ['three'], 'stopping_strings': 'four'}}";
    static const char *const stops[] = {"one", "two", "three", "four"};
    for (size_t i = 0; i < COUNT(stops); i++) {
        lsv_chain *chain = chain_under("neutral", json, "");
        assert_ok(say(chain, "a "));
        assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_NONE);
        assert_ok(say(chain, stops[i]));
        assert_string_equal(lsv_chain_stop_string(chain), stops[i]);
        assert_string_equal(taken(chain), "a ");
        lsv_chain_free(chain);
    }
    lsv_options *options = options_from("neutral", "{'stop': ['a'], 'stopping_strings': ['a']}");
    assert_string_equal(list_of(options, "stop"), "a");
    read_json(options, REQUEST, "{'stop_strings': 'b'}");
    assert_string_equal(list_of(options, "stop"), "b");
    lsv_options_free(options);
}

static void a_fault_is_put_off_until_it_is_in_force(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'stop': 'a', 'stop_sequences': [7], 'stop_strings': 'b'}",
         "stop_sequences cannot take \"7\""},
        {"{'stop': 'a\\u0000'}", "stop cannot take \"a\\x00\""},
        {"{'banned_strings': {'a': 1}}", "banned_strings cannot take"},
        {"{'generation_prompt': ['a']}", "generation_prompt cannot take"},
        {"{'grammar': 'root ::= [a]', 'grammar_start_rule': 1}", "grammar_start_rule cannot take"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = new_options("neutral");
        lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
        read_json(options, SERVER, cases[i][0]);
        assert_contains(notes_of(options), cases[i][1]);
        lsv_options *clone;
        assert_ok(lsv_options_clone(options, &clone));
        assert_chain_fails(chain, lsv_chain_configure(chain, clone), LSV_ERROR_ARGUMENT,
                           cases[i][1]);
        read_json(clone, REQUEST,
                  "{'stop': [], 'banned_strings': 'a', 'generation_prompt': '', 'grammar': ''}");
        assert_ok(lsv_chain_configure(chain, clone));
        lsv_options_free(clone);
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
}

static void outside_a_document_a_fault_is_an_error_at_once(void **state) {
    (void)state;
    lsv_options *options = new_options("neutral");
    assert_fails(lsv_options_set(options, SERVER, "stop", 1), LSV_ERROR_ARGUMENT,
                 lsv_options_error(options), "stop cannot take 1");
    assert_fails(lsv_options_set(options, SERVER, "banned_string", 1), LSV_ERROR_NAME,
                 lsv_options_error(options), "did you mean banned_strings?");
    lsv_options_free(options);
}

static void limits_are_reported_by_configuring(void **state) {
    (void)state;
    char *long_text = NEW_ARRAY(char, LSV_MAX_STRING + 2);
    memset(long_text, 'a', LSV_MAX_STRING + 1);
    static const char *const keys[] = {"stop", "banned_strings", "generation_prompt"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        lsv_options *options = new_options("neutral");
        lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
        assert_ok(lsv_options_set_string(options, REQUEST, keys[i], long_text));
        assert_chain_fails(chain, lsv_chain_configure(chain, options), LSV_ERROR_LIMIT, keys[i]);
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
    free(long_text);

    lsv_options *options = new_options("neutral");
    assert_ok(lsv_options_begin(options, REQUEST));
    for (char text[] = "a"; text[0] <= 'z'; text[0]++)
        assert_ok(lsv_options_set_string(options, REQUEST, "stop", text));
    assert_ok(lsv_options_commit(options));
    assert_string_equal(notes_of(options), "stop is given more than 16 times\n");
    lsv_options_free(options);
}

static void with_no_vocabulary_strings_leave_a_note(void **state) {
    (void)state;
    lsv_options *options = options_from(
        "neutral", "{'stop_sequences': 'a', 'banned_strings': 5, 'generation_prompt': 'c'}");
    lsv_chain *chain = chain_with(options, 4, NULL);
    assert_contains(chain_notes(chain), "stop_sequences has no effect: it needs a vocabulary");
    assert_contains(chain_notes(chain), "banned_strings has no effect: it needs a vocabulary");
    assert_contains(chain_notes(chain), "generation_prompt has no effect: it needs a vocabulary");
    lsv_chain_free(chain);
    lsv_options_free(options);
}

static void only_the_engine_turns_on_backtracking(void **state) {
    (void)state;
    lsv_options *options = options_from("neutral", "{'banned_strings': ['Ab'], 'backtrack': true}");
    assert_string_equal(notes_of(options), "backtrack has no effect: a request cannot set it\n");
    lsv_chain *chain = chain_with(options, BYTES_SIZE, vocab);
    assert_true(allows(chain, "ac") && !allows(chain, "ab"));

    read_json(options, SERVER, "{'backtrack': true}");
    read_json(options, REQUEST, "{'backtrack': false}");
    assert_ok(lsv_chain_configure(chain, options));
    size_t n_back;
    assert_ok(say(chain, "cab"));
    assert_ok(lsv_chain_backtrack(chain, &n_back));
    assert_int_equal(n_back, 2);
    lsv_chain_free(chain);
    lsv_options_free(options);
}

static void a_grammar_starts_after_the_generation_prompt(void **state) {
    (void)state;
    check_output("{'generation_prompt': 'AI:', 'grammar': 'root ::= \\'AI:\\' [a]'}", "hi AI:", "a",
                 "AI:a");
    check_output("{'generation_prompt': 'AI:', 'choice': 'a', " TAGS "}", "<t>? AI:", "a",
                 "b</t>a");
}

static void a_format_waits_for_the_end_of_reasoning(void **state) {
    (void)state;
    check_output("{'choice': 'a', " TAGS "}", "<t>", "hm</t>\na", "hm</t>b");
    check_output("{'choice': 'a', " TAGS "}", "", "<t>hm</t>a", "b");
    check_output("{'choice': 'a</t>', " TAGS "}", "<t>", "hm</t>a</t>", "a</t>");
    check_output("{'grammar': 'root ::= [a]', 'reasoning_budget_tokens': 2, " TAGS "}", "<t>",
                 "hm</t>a", "hmm</t>a");
    check_output("{'reasoning_budget_tokens': 1, 'reasoning_budget_message': '!', " TAGS "}", "<t>",
                 "h!</t>a", "h</t>a");
}

static void an_option_overrides_the_guess_about_reasoning(void **state) {
    (void)state;
#define NAMES_THE_TAG "'grammar': 'root ::= \\'a</t>\\'', " TAGS
    check_output("{" NAMES_THE_TAG "}", "<t>", "a</t>", "b</t>a</t>");
    check_output("{" NAMES_THE_TAG ", 'grammar_after_reasoning': true}", "<t>", "b</t>a</t>",
                 "a</t>");
    check_output("{'choice': 'a', 'grammar_after_reasoning': false, " TAGS "}", "<t>", "a",
                 "b</t>a");
    lsv_options *options =
        options_from("neutral", "{'choice': 'a', 'grammar_after_reasoning': true}");
    assert_contains(notes_of(options), "grammar_after_reasoning has no effect: it needs both");
    read_json(options, REQUEST, "{'choice': null, " TAGS "}");
    assert_contains(notes_of(options),
                    "grammar_after_reasoning has no effect: there is no grammar");
    lsv_options_free(options);
}

static void unusable_tags_are_an_error_only_with_a_budget(void **state) {
    (void)state;
    lsv_vocab *toy = new_toy_vocab();
    lsv_options *options =
        options_from("neutral", "{'grammar': 'root ::= [a]', 'preserved_tokens': '<t>', " TAGS "}");
    lsv_chain *chain = chain_with(options, TOY_SIZE, toy);
    assert_contains(chain_notes(chain), "reasoning_budget_end_tags has no effect: ");
    assert_string_equal(lsv_chain_error(chain), "");
    read_json(options, REQUEST, "{'reasoning_budget': 1}");
    assert_chain_fails(chain, lsv_chain_configure(chain, options), LSV_ERROR_CALLBACK,
                       "reasoning_budget");
    lsv_chain_free(chain);
    lsv_options_free(options);
    lsv_vocab_free(toy);
}

static lsv_finish finish_after(const char *dialect, const char *json, lsv_token token) {
    lsv_chain *chain = chain_under(dialect, json, "");
    assert_ok(lsv_chain_accept(chain, token));
    const lsv_finish finish = lsv_chain_finish(chain);
    lsv_chain_free(chain);
    return finish;
}

static void there_is_one_set_of_end_tokens(void **state) {
    (void)state;
#define ENDS "'eos_token_id': 257, 'stop_token_ids': [256]"
    for (lsv_token token = BYTES_CALL; token <= BYTES_END; token++) {
        assert_int_equal(finish_after("vllm", "{" ENDS "}", token), LSV_FINISH_END_TOKEN);
        assert_int_equal(finish_after("vllm", "{" ENDS ", 'ignore_eos': true}", token),
                         token == BYTES_CALL ? LSV_FINISH_END_TOKEN : LSV_FINISH_NONE);
    }
    lsv_chain *chain =
        chain_under("neutral", "{" ENDS ", 'grammar': 'root ::= [(] [^)]* [)]'}", "");
    assert_ok(say(chain, "("));
    assert_status(lsv_chain_accept(chain, BYTES_TURN), LSV_ERROR_FORBIDDEN);
    assert_ok(say(chain, ")"));
    assert_ok(lsv_chain_accept(chain, BYTES_TURN));
    lsv_chain_free(chain);

    chain = chain_under("neutral", "{'eos_token_ids': [999, 257]}", "");
    assert_contains(chain_notes(chain),
                    "eos_token_ids has tokens outside the vocabulary of 259, such as 999");
    assert_ok(lsv_chain_accept(chain, BYTES_TURN));
    assert_int_equal(lsv_chain_finish(chain), LSV_FINISH_END_TOKEN);
    lsv_chain_free(chain);
}

static void only_preserved_control_tokens_are_text(void **state) {
    (void)state;
    lsv_chain *chain = chain_under("neutral", "{'preserved_tokens': ['<call>', 'a<turn>']}", "");
    assert_ok(lsv_chain_accept(chain, BYTES_TURN));
    assert_ok(lsv_chain_accept(chain, BYTES_CALL));
    assert_string_equal(taken(chain), "<call>");
    lsv_chain_free(chain);
}

static void control_tokens_can_be_kept_out_of_character_rules(void **state) {
    (void)state;
    static const struct {
        const char *json;
        lsv_status status;
    } cases[] = {
        {"{'grammar': 'root ::= .*'}", LSV_OK},
        {"{'grammar': 'root ::= .*', 'grammar_bars_control_tokens': true}", LSV_ERROR_FORBIDDEN},
        {"{'regex': '.*'}", LSV_ERROR_FORBIDDEN},
        {"{'regex': '.*', 'preserved_tokens': '<turn>'}", LSV_OK},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_chain *chain = chain_under("neutral", cases[i].json, "");
        assert_status(lsv_chain_accept(chain, BYTES_TURN), cases[i].status);
        lsv_chain_free(chain);
    }
}

/* ---- A tokenizer that puts a space before the text, as SentencePiece does ---- */

enum {
    END,
    SPACE,
    SPACE_A,
    A,
    B,
    OPEN,
    CLOSE,
    N_PIECES
};

static const char *const pieces[N_PIECES] = {"<end>", " ", " a", "a", "b", "<t>", "</t>"};

static int32_t tokenize_after_a_space(void *user, const char *text, size_t length, bool special,
                                      lsv_token *tokens, int32_t capacity) {
    (void)user, (void)special;
    char spaced[80];
    snprintf(spaced, sizeof spaced, " %.*s", (int)length, text);
    int32_t n = 0;
    for (const char *at = spaced; *at; n++) {
        lsv_token token = N_PIECES - 1;
        while (token >= 0 && strncmp(at, pieces[token], strlen(pieces[token])) != 0)
            token--;
        if (token < 0)
            return -1;
        if (n < capacity)
            tokens[n] = token;
        at += strlen(pieces[token]);
    }
    return n;
}

static void an_added_space_spoils_no_text_option(void **state) {
    (void)state;
    /* After the prompt, the tokens that can be drawn, as bits. */
    static const struct {
        const char *json;
        lsv_token prompt[3];
        unsigned left;
    } cases[] = {
        {"{'bad_words': [' a']}", {B, B, B}, ~(1u << SPACE_A)},
        {"{'bad_words': ['a']}", {B, B, B}, ~(1u << SPACE_A | 1u << A)},
        {"{'bad_words_ids': ['ba']}", {A, A, B}, ~(1u << A)},
        {"{'logit_bias': [['b', false]]}", {B, B, B}, ~(1u << B)},
        {"{'logit_bias': [[' a', false]]}", {B, B, B}, ~(1u << SPACE_A)},
        {"{'sequence_bias': [['ab', false]]}", {B, B, A}, ~(1u << B)},
        {"{'dry_multiplier': 1000, 'dry_allowed_length': 1, 'dry_sequence_breakers': ['ab']}",
         {B, A, B},
         ~0u},
        {"{'reasoning_budget_tokens': 0, " TAGS "}", {B, B, OPEN}, 1u << CLOSE},
        {"{'reasoning_budget_tokens': 0, 'reasoning_budget_message': 'a', " TAGS "}",
         {B, B, OPEN},
         1u << A},
        {"{'grammar': 'root ::= <t>'}", {B, B, B}, 1u << OPEN},
        {"{'grammar': 'root ::= <t> [b]', 'grammar_lazy': true, 'preserved_tokens': '<t>', "
         "'grammar_triggers': [{'type': 1, 'value': '<t>'}]}",
         {B, B, B},
         ~0u},
    };
    lsv_vocab *spaced;
    assert_ok(lsv_vocab_new(pieces, NULL, N_PIECES, &spaced));
    assert_ok(lsv_vocab_set_eog(spaced, TOKENS_N(END)));
    assert_ok(lsv_vocab_set_tokenizer(spaced, tokenize_after_a_space, NULL));
    for (size_t i = 0; i < COUNT(cases); i++) {
        lsv_options *options = options_from("neutral", cases[i].json);
        lsv_chain *chain = chain_with(options, N_PIECES, spaced);
        float probs[N_PIECES] = {0};
        assert_ok(lsv_chain_prompt(chain, cases[i].prompt, 3));
        assert_ok(lsv_chain_probs(chain, probs, probs));
        for (int token = 0; token < N_PIECES; token++)
            if ((probs[token] > 0) != (cases[i].left >> token & 1))
                fail_with("%s gives \"%s\" a probability of %g", cases[i].json, pieces[token],
                          probs[token]);
        lsv_chain_free(chain);
        lsv_options_free(options);
    }
    lsv_vocab_free(spaced);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lists_of_stop_strings_are_joined),
        cmocka_unit_test(a_fault_is_put_off_until_it_is_in_force),
        cmocka_unit_test(outside_a_document_a_fault_is_an_error_at_once),
        cmocka_unit_test(limits_are_reported_by_configuring),
        cmocka_unit_test(with_no_vocabulary_strings_leave_a_note),
        cmocka_unit_test(only_the_engine_turns_on_backtracking),
        cmocka_unit_test(a_grammar_starts_after_the_generation_prompt),
        cmocka_unit_test(a_format_waits_for_the_end_of_reasoning),
        cmocka_unit_test(an_option_overrides_the_guess_about_reasoning),
        cmocka_unit_test(unusable_tags_are_an_error_only_with_a_budget),
        cmocka_unit_test(there_is_one_set_of_end_tokens),
        cmocka_unit_test(only_preserved_control_tokens_are_text),
        cmocka_unit_test(control_tokens_can_be_kept_out_of_character_rules),
        cmocka_unit_test(an_added_space_spoils_no_text_option),
    };
    vocab = new_byte_vocab();
    const int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    lsv_vocab_free(vocab);
    return n_failed;
}
