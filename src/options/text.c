/* What follows the output's text: its start and end, what it may not say, and reasoning blocks. */
#include "base/memory.h"
#include "chain/access.h"
#include "options/build.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>

/* ---- Tokens ---- */

/* Only an entry that is a single token can be one. The others are for the engine alone. */
lsv_status lsv_list_preserved_tokens(lsv_build *build) {
    const lsv_items preserved = lsv_items_of(build->options, OPT_PRESERVED_TOKENS);
    lsv_sequences_clear(&build->list);
    for (size_t i = 0; i < preserved.n; i++) {
        const lsv_item *item = &preserved.items[i];
        size_t n_tokens;
        LSV_TRY(lsv_for_option(
            build, OPT_PRESERVED_TOKENS,
            lsv_append_text_if_possible(build, item->text, item->length, true, &n_tokens)));
        if (n_tokens > 1)
            lsv_sequences_pop(&build->list);
    }
    return LSV_OK;
}

#define OUTSIDE "%s has tokens outside the vocabulary of %d, such as %d: they are left out"

/* Appends those of an item's tokens that the model can give, and sets *outside to any other. */
static lsv_status append_known_tokens(lsv_build *build, const lsv_item *item, lsv_token *outside) {
    for (size_t i = 0; i < item->n_tokens; i++) {
        if (item->tokens[i] < lsv_chain_n_vocab(build->chain))
            LSV_TRY(lsv_sequences_append(&build->list, &item->tokens[i], 1, 0));
        else
            *outside = item->tokens[i];
    }
    return LSV_OK;
}

/* A token that the model cannot give ends nothing, so it is no error. */
static lsv_status append_end_tokens(lsv_build *build, lsv_option option) {
    lsv_token outside = -1;
    LSV_TRY(append_known_tokens(build, lsv_sole_item(build->options, option), &outside));
    if (outside < 0)
        return LSV_OK;
    return lsv_chain_add_harmless_note(build->chain, OUTSIDE, lsv_spelling(build->options, option),
                                       lsv_chain_n_vocab(build->chain), outside);
}

static lsv_status add_end_tokens(lsv_build *build) {
    lsv_sequences *list = &build->list;
    lsv_sequences_clear(list);
    LSV_TRY(append_end_tokens(build, OPT_EOS_TOKEN_ID));
    if (lsv_flag(build->options, OPT_IGNORE_EOS) && !build->pipeline.bans_end_tokens) {
        LSV_TRY(lsv_chain_add_ignored_end_tokens(build->chain, list->tokens, list->n));
        lsv_sequences_clear(list);
    }
    LSV_TRY(append_end_tokens(build, OPT_STOP_TOKEN_IDS));
    return list->n > 0 ? lsv_chain_add_end_tokens(build->chain, list->tokens, list->n) : LSV_OK;
}

/* ---- Strings ---- */

static size_t list_texts(lsv_items list, const char **texts) {
    size_t n = 0;
    for (size_t i = 0; i < list.n; i++)
        if (list.items[i].length > 0)
            texts[n++] = list.items[i].text;
    return n;
}

/* Calls `add` with those of an option's strings that are not empty. */
static lsv_status with_strings(lsv_build *build, lsv_option option,
                               lsv_status (*add)(lsv_build *, const char *const *, size_t)) {
    const lsv_items list = lsv_items_of(build->options, option);
    const char **strings = lsv_allocate(build->allocator, list.n, sizeof *strings);
    if (!strings)
        return LSV_FAIL_MEMORY(build->error);
    const lsv_status status = add(build, strings, list_texts(list, strings));
    lsv_release(build->allocator, (void *)strings);
    return status;
}

/* An engine that gives no vocabulary may serve these itself, so that is only a note. */
static lsv_status add_strings(lsv_build *build, lsv_option option,
                              lsv_status (*add)(lsv_build *, const char *const *, size_t)) {
    if (!lsv_is_given(build->options, option))
        return LSV_OK;
    if (!lsv_chain_vocab(build->chain))
        return lsv_note_no_effect(build, option, LSV_NO_VOCAB);
    LSV_TRY(lsv_check_option(build, option));
    return lsv_for_option(build, option, with_strings(build, option, add));
}

static lsv_status add_generation_prompt(lsv_build *build, const char *const *strings, size_t n) {
    return n > 0 ? lsv_chain_add_generation_prompt(build->chain, strings[0]) : LSV_OK;
}

static lsv_status add_stop_strings(lsv_build *build, const char *const *strings, size_t n) {
    return lsv_chain_add_stop_strings(build->chain, strings, n);
}

/* ---- Banned phrases and tokens ---- */

/* A chain has one list of phrases, and two options add to it. */
static lsv_status add_phrases(lsv_build *build) {
    const lsv_items strings = lsv_items_of(build->options, OPT_BANNED_STRINGS);
    const lsv_items more = lsv_items_of(build->options, OPT_BANNED_TOKENS);
    const char **phrases = lsv_allocate(build->allocator, strings.n + more.n, sizeof *phrases);
    if (!phrases)
        return LSV_FAIL_MEMORY(build->error);
    size_t n = list_texts(strings, phrases);
    n += list_texts(more, phrases + n);
    const lsv_status status = lsv_chain_add_banned_strings(build->chain, phrases, n,
                                                           lsv_flag(build->options, OPT_BACKTRACK));
    lsv_release(build->allocator, (void *)phrases);
    return status;
}

static lsv_status add_banned_strings(lsv_build *build) {
    lsv_option named = N_OPTIONS;
    for (lsv_option option = OPT_BANNED_STRINGS; option <= OPT_BANNED_TOKENS; option++) {
        if (!lsv_is_given(build->options, option))
            continue;
        if (!lsv_chain_vocab(build->chain)) {
            LSV_TRY(lsv_note_no_effect(build, option, LSV_NO_VOCAB));
            continue;
        }
        LSV_TRY(lsv_check_option(build, option));
        named = named == N_OPTIONS ? option : named;
    }
    if (named == N_OPTIONS)
        return LSV_OK;
    LSV_TRY(lsv_check_option(build, OPT_BACKTRACK));
    return lsv_for_option(build, named, add_phrases(build));
}

/* Front ends take ids from a tokenizer of their own. One that the model lacks is no error, but the
 * others may well be wrong too. */
lsv_status lsv_add_banned_tokens(lsv_build *build) {
    const lsv_items items = lsv_items_of(build->options, OPT_BANNED_TOKENS);
    lsv_token outside = -1;
    lsv_sequences_clear(&build->list);
    for (size_t i = 0; i < items.n; i++)
        LSV_TRY(append_known_tokens(build, &items.items[i], &outside));
    if (outside >= 0)
        LSV_TRY(lsv_chain_add_note(build->chain, OUTSIDE,
                                   lsv_spelling(build->options, OPT_BANNED_TOKENS),
                                   lsv_chain_n_vocab(build->chain), outside));
    if (build->list.n == 0)
        return LSV_OK;
    return lsv_for_option(
        build, OPT_BANNED_TOKENS,
        lsv_chain_add_ban(build->chain, build->list.tokens, build->list.n_tokens));
}

lsv_status lsv_add_text_rules(lsv_build *build) {
    LSV_TRY(add_end_tokens(build));
    LSV_TRY(lsv_list_preserved_tokens(build));
    if (build->list.n > 0)
        LSV_TRY(lsv_chain_add_preserved_tokens(build->chain, build->list.tokens, build->list.n));
    return add_strings(build, OPT_GENERATION_PROMPT, add_generation_prompt);
}

lsv_status lsv_add_phrases(lsv_build *build) {
    LSV_TRY(add_strings(build, OPT_STOP, add_stop_strings));
    return add_banned_strings(build);
}

/* ---- Reasoning ---- */

static lsv_status add_blocks(lsv_build *build, const char *const *ends, size_t n_ends) {
    const lsv_options *options = build->options;
    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.start_text = lsv_sole_item(options, OPT_REASONING_BUDGET_START_TAG)->text;
    params.end_texts = ends;
    params.n_ends = n_ends;
    params.message = lsv_sole_item(options, OPT_REASONING_BUDGET_MESSAGE)->text;
    params.budget = lsv_integer(options, OPT_REASONING_BUDGET_TOKENS);
    if (build->format_has_reasoning)
        params.grammar_scope = LSV_SCOPE_THROUGHOUT;
    if (lsv_last_layer(options, OPT_GRAMMAR_AFTER_REASONING) != LSV_FROM_DIALECT)
        params.grammar_scope = lsv_flag(options, OPT_GRAMMAR_AFTER_REASONING)
                                   ? LSV_SCOPE_ANSWER
                                   : LSV_SCOPE_THROUGHOUT;
    if (build->pipeline.wants_reasoning_blocks)
        return lsv_chain_add_reasoning_budget(build->chain, &params);

    /* Release 1.0 had no use for the tags here, so ones that it could not have used are
     * no error. */
    const lsv_error last_failure = *build->error;
    params.message = NULL;
    const lsv_status status = lsv_chain_add_fallback_reasoning(build->chain, &params);
    if (status == LSV_OK || status == LSV_ERROR_MEMORY)
        return status;
    const lsv_error cause = *build->error;
    *build->error = last_failure;
    return lsv_note_no_effect(build, OPT_REASONING_BUDGET_END_TAGS, cause.text);
}

lsv_status lsv_add_reasoning(lsv_build *build) {
    const bool has_grammar = lsv_chain_has_grammar(build->chain);
    if (!build->pipeline.has_reasoning_tags ||
        !(has_grammar || build->pipeline.wants_reasoning_blocks))
        return LSV_OK;
    if (has_grammar)
        LSV_TRY(lsv_check_option(build, OPT_GRAMMAR_AFTER_REASONING));
    return lsv_for_option(build, OPT_REASONING_BUDGET_TOKENS,
                          with_strings(build, OPT_REASONING_BUDGET_END_TAGS, add_blocks));
}
