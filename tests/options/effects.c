/* Walks the table: every option changes the result or leaves a note, and the notes are true. */
#include "base/bytes.h"
#include "options/settings.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>

typedef struct probe {
    const char *name;
    const char *value;
    const char *context; /* what else the option needs in order to matter */
    bool when_greedy;    /* it must change the result at temperature 0 too */
} probe;

#define XTC "'xtc_probability': 0.7"
#define REPEAT "'repeat_penalty': 1.8"
#define FREQUENCY "'frequency_penalty': 1"
#define PRESENCE "'presence_penalty': 1.5"
#define DRY "'dry_multiplier': 1.5, 'dry_allowed_length': 1"
#define ADAPTIVE "'samplers': 'ta'"
#define OTHER_RULE "\\nother ::= [b-d]*"
#define GRAMMAR "'grammar': 'root ::= [ab] [a-c]*" OTHER_RULE "'"
#define TRIGGER "'grammar_triggers': [{'type': 2, 'value': 'a'}]"
#define START "'reasoning_budget_start_tag': 'a'"
#define END "'reasoning_budget_end_tags': ['</think>']"
#define BUDGET "'reasoning_budget_tokens': 2"

/* A null value flips the dialect's default for a flag. */
static const probe probes[] = {
    {"samplers", "'k'", "'top_k': 3", true},
    {"sampler_order", "[0]", "'top_k': 3", true},
    {"dynatemp_low", "0.2", "", true},
    {"dynatemp_high", "2", "", true},
    {"banned_tokens", "[6, 'ba']", "", true},
    {"grammar_string", "'root ::= [a-c]*" OTHER_RULE "'", "", true},
    {"do_sample", "false", "'samplers': 'yt', 'typical_p': 0.3", true},
    {"seed", "5", "", false},
    {"temperature", "1.7", "", true},
    {"dynatemp_range", "0.6", "", true},
    {"dynatemp_exponent", "3", "'dynatemp_range': 0.6", true},
    {"top_k", "2", "", false},
    {"top_k_keeps_ties", NULL, "'top_k': 2", false},
    {"top_p", "0.5", "", false},
    {"min_p", "0.4", "", false},
    {"top_a", "0.9", "", false},
    {"tfs_z", "0.5", "", false},
    {"top_h", "0.5", "", false},
    {"smoothing_factor", "0.3", "", false},
    {"smoothing_curve", "2", "'smoothing_factor': 0.3", false},
    {"infill", "true", "", false},
    {"typical_p", "0.3", "", false},
    {"typical_p_keeps_ties", NULL, "'typical_p': 0.3, 'samplers': 'yet', " REPEAT, true},
    {"top_n_sigma", "0.5", "", false},
    {"epsilon_cutoff", "0.2", "", false},
    {"eta_cutoff", "0.6", "", false},
    {"xtc_probability", "0.7", "", false},
    {"xtc_threshold", "0.3", XTC, false},
    {"xtc_protected_tokens", "[6, 7]", XTC, false},
    {"min_keep", "6", "'top_p': 0.3", false},
    {"repeat_penalty", "1.8", "", true},
    {"repeat_last_n", "1", REPEAT, true},
    {"repeat_counts_prompt", NULL, REPEAT, true},
    {"repeat_per_occurrence", NULL, REPEAT, true},
    {"frequency_penalty", "1", "", true},
    {"frequency_last_n", "1", FREQUENCY, true},
    {"frequency_counts_prompt", NULL, FREQUENCY, true},
    {"presence_penalty", "1.5", "", true},
    {"presence_last_n", "1", PRESENCE, true},
    {"presence_counts_prompt", NULL, PRESENCE, true},
    {"dry_multiplier", "3", "", true},
    {"dry_base", "30", "'dry_multiplier': 0.2, 'dry_allowed_length': 1", true},
    {"dry_allowed_length", "4", DRY, true},
    {"dry_penalty_last_n", "3", DRY, true},
    {"dry_counts_prompt", NULL, DRY, true},
    {"dry_sequence_breakers", "['a', 7, [8, 9]]", DRY, true},
    {"mirostat", "2", "", false},
    {"mirostat_tau", "1", "'mirostat': 1", false},
    {"mirostat_eta", "1", "'mirostat': 2, 'mirostat_tau': 2", false},
    {"adaptive_target", "0.2", ADAPTIVE, false},
    {"adaptive_decay", "0.1", ADAPTIVE ", 'adaptive_target': 0.2", false},
    {"logit_bias", "{'ab': -2, '9': 2}", "", true},
    {"sequence_bias", "[[[6, 7], -9], ['ba', 9]]", "", true},
    {"suppress_tokens", "[6]", "", true},
    {"begin_suppress_tokens", "[6, 7, 8]", "", true},
    {"bad_words_ids", "[[6, 7], [7, 6]]", "", true},
    {"bad_words", "['ab', 'ba']", "", true},
    {"no_repeat_ngram_size", "2", "", true},
    {"allowed_token_ids", "[6, 7]", "", true},
    {"ignore_eos", "true", "", false},
    {"min_tokens", "8", "", true},
    {"min_length", "20", "", true},
    {"forced_eos_token_id", "[0, 9]", "'max_new_tokens': 5", true},
    {"exponential_decay_length_penalty", "[2, 1.5]", "", true},
    {"stop", "'a'", "", true},
    {"banned_strings", "['ab', 'ba']", "", true},
    {"regex", "'[a-c]+'", "", true},
    {"guided_regex", "'[a-c]+'", "", true},
    {"choice", "['ab', 'cab']", "", true},
    {"guided_choice", "['ab', 'cab']", "", true},
    {"guided_grammar", "'root ::= [a-c]*" OTHER_RULE "'", "", true},
    {"grammar_start_rule", "'other'", "'grammar': 'root ::= [a-c]*" OTHER_RULE "'", true},
    {"grammar", "'root ::= [a-c]*" OTHER_RULE "'", "", true},
    {"grammar_lazy", "true", GRAMMAR ", " TRIGGER, true},
    {"grammar_triggers", "[{'type': 0, 'token': 7}]",
     "'grammar': 'root ::= [a-c]*" OTHER_RULE "', 'grammar_lazy': true, " TRIGGER, true},
    {"reasoning_budget_tokens", "2", START ", " END, true},
    {"reasoning_budget_start_tag", "'a'", BUDGET ", " END, true},
    {"reasoning_budget_end_tags", "['</think>']", BUDGET ", " START, true},
    {"reasoning_budget_message", "'ok'", BUDGET ", " START ", " END, true},
    {"reasoning_control", "true", START ", " END, true},
};

/* These need other tokens than the toy's, or other stages or prompts, and other files here test
 * them. */
static const char tested_elsewhere[] =
    " sampler_priority temperature_last dynamic_temperature forced_bos_token_id penalize_newline"
    " backtrack generation_prompt json_schema structured_outputs response_format format "
    "schema_any_key_order schema_closed_objects schema_whitespace schema_lenient tools tool_choice "
    "parallel_tool_calls tool_call_format grammar_bars_control_tokens grammar_after_reasoning "
    "memory_limit work_limit cache_limit "; /* in hardening/costs.c */

/* Few tokens are likely, so that they repeat, and the logits are coarse, so that they tie. */
static void fill_row(rng *r, float *row) {
    for (lsv_token token = 0; token < TOY_SIZE; token++) {
        const bool likely = token == 0 || (token >= TOY_A && token < TOY_A + 4);
        row[token] = 0.5f * (float)(rng_below(r, 5) + (likely ? 3 : -1));
    }
    row[TOY_SIZE - 1] = -12; /* rare enough for Mirostat's default to cut */
}

/* A hash of every probability, token and finish of some short generations. */
static uint64_t result_of(const lsv_options *options, const lsv_vocab *vocab) {
    lsv_chain *chain = chain_with(options, TOY_SIZE, vocab);
    rng r = {9};
    uint64_t hash = LSV_HASH_START;
    for (int run = 0; run < 8; run++) {
        lsv_token prompt[10];
        for (size_t i = 0; i < COUNT(prompt); i++)
            prompt[i] = TOY_A + rng_below(&r, 3);
        assert_ok(lsv_chain_prompt(chain, prompt, COUNT(prompt)));
        for (int step = 0; step < 12; step++) {
            float row[TOY_SIZE];
            float probs[TOY_SIZE];
            lsv_token token = -1;
            fill_row(&r, row);
            if (step == 10 && number_of(options, "reasoning_control") != 0)
                (void)lsv_chain_end_reasoning(chain); /* fails where the tags are missing */
            const lsv_status status = lsv_chain_probs(chain, row, probs);
            if (status == LSV_ERROR_EMPTY)
                break;
            assert_ok(status);
            assert_ok(lsv_chain_next(chain, row, &token));
            hash = lsv_hash_bytes(hash, probs, sizeof probs);
            hash = lsv_hash_bytes(hash, &token, sizeof token);
            hash = lsv_hash_bytes(hash, &(lsv_finish){lsv_chain_finish(chain)}, sizeof(lsv_finish));
        }
    }
    lsv_chain_free(chain);
    return hash;
}

static bool has_note(const lsv_options *options, const char *name, const char *words) {
    char start[80];
    char note[LSV_NOTE_SIZE];
    const size_t length = (size_t)snprintf(start, sizeof start, "%s %s", name, words);
    for (size_t i = 0; lsv_options_note(options, i, note); i++)
        if (strncmp(note, start, length) == 0)
            return true;
    return false;
}

static void set_context(lsv_options *options, const probe *p) {
    char json[300];
    snprintf(json, sizeof json, "{%s}", p->context);
    read_json(options, SERVER, json);
}

static void set_value(lsv_options *options, const probe *p) {
    char json[300];
    const char *value = p->value ? p->value : number_of(options, p->name) != 0 ? "false" : "true";
    snprintf(json, sizeof json, "{'%s': %s}", p->name, value);
    read_json(options, REQUEST, json);
}

static lsv_options *sampling_options(const char *dialect, double temperature) {
    lsv_options *options = new_options(dialect);
    read_json(options, SERVER, "{'do_sample': true, 'top_k': 0, 'top_p': 1, 'min_p': 0}");
    assert_ok(lsv_options_set(options, SERVER, "temperature", temperature));
    return options;
}

static void check_probe(const probe *p, const char *dialect, double temperature, bool in_context,
                        const lsv_vocab *vocab) {
    lsv_options *options = sampling_options(dialect, temperature);
    if (in_context)
        set_context(options, p);
    const uint64_t without = result_of(options, vocab);
    set_value(options, p);
    const bool changes = result_of(options, vocab) != without;
    const bool noted = has_note(options, p->name, "has no effect");
    const bool must_change = in_context && (temperature > 0 || p->when_greedy);
    /* At temperature 0, `do_sample: false` asks for what is so already. */
    const bool already_so = temperature == 0 && strcmp(p->name, "do_sample") == 0;
    if ((changes == noted && !already_so) || (must_change && !changes))
        fail_with("%s under %s at temperature %g %s its context: changes %d, noted %d", p->name,
                  dialect, temperature, in_context ? "with" : "without", changes, noted);
    lsv_options_free(options);
}

static const probe *probe_for(const char *name) {
    for (size_t i = 0; i < COUNT(probes); i++)
        if (strcmp(probes[i].name, name) == 0)
            return &probes[i];
    fail_with("%s has no probe", name);
}

static void every_option_changes_the_result_or_leaves_a_note(void **state) {
    (void)state;
    lsv_vocab *vocab = new_toy_vocab();
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    for (size_t i = 0; lsv_option_at(i, &info) == LSV_OK; i++) {
        char word[60];
        snprintf(word, sizeof word, " %s ", info.name);
        if (info.for_engine || info.type == LSV_OPTION_LACKING || strstr(tested_elsewhere, word))
            continue;
        for (size_t variant = 0; variant < 4 * COUNT(dialects); variant++)
            check_probe(probe_for(info.name), dialects[variant / 4], variant & 1 ? 0 : 0.9,
                        variant & 2, vocab);
    }
    lsv_vocab_free(vocab);
}

static lsv_options *random_mix(rng *r) {
    lsv_options *options = sampling_options(RNG_PICK(r, dialects), rng_chance(r, 0.4) ? 0 : 0.9);
    read_json(options, MODEL, "{" TRIGGER "}");
    for (int i = rng_between(r, 2, 8); i > 0; i--) {
        const probe *p = &RNG_PICK(r, probes);
        if (rng_chance(r, 0.7))
            set_context(options, p);
        set_value(options, p);
    }
    return options;
}

static void an_option_with_a_note_can_be_removed(void **state) {
    (void)state;
    lsv_vocab *vocab = new_toy_vocab();
    rng r = {2};
    int n_checked = 0;
    for (int round = 0; round < test_rounds(200); round++) {
        lsv_options *options = random_mix(&r);
        const uint64_t with = result_of(options, vocab);
        for (size_t i = 0; i < COUNT(probes); i++) {
            const char *name = probes[i].name;
            if (layer_of(options, name) != REQUEST || !has_note(options, name, "has no effect:"))
                continue;
            lsv_options *without;
            assert_ok(lsv_options_clone(options, &without));
            assert_ok(lsv_options_unset(without, REQUEST, name));
            if (result_of(without, vocab) != with)
                fail_with("%s matters after all, in %s", name, written(options));
            n_checked++;
            lsv_options_free(without);
        }
        lsv_options_free(options);
    }
    assert_true(n_checked > 100);
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_changes_the_result_or_leaves_a_note),
        cmocka_unit_test(an_option_with_a_note_can_be_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
