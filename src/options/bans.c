/* The stages that `samplers` does not list: bias, bans, the allow-list and the end guards. */
#include "base/memory.h"
#include "chain/access.h"
#include "options/build.h"

#include <string.h>

static lsv_status start_list(lsv_build *build, lsv_option option) {
    lsv_sequences_clear(&build->list);
    return lsv_append_option(build, option);
}

static lsv_status add_logit_bias(lsv_build *build) {
    LSV_TRY(start_list(build, OPT_LOGIT_BIAS));
    lsv_sequences *s = &build->list;
    if (s->n == 0)
        return LSV_OK;
    if (!LSV_GROW(build->allocator, s->values, s->value_capacity, s->n, s->n_tokens))
        return LSV_FAIL_MEMORY(build->error);
    /* Each token gets its item's bias. From the back, no bias is overwritten before it is read. */
    size_t token = s->n_tokens;
    for (size_t i = s->n; i-- > 0;) {
        const float bias = s->values[i];
        for (size_t j = 0; j < s->lengths[i]; j++)
            s->values[--token] = bias;
    }
    return lsv_for_option(
        build, OPT_LOGIT_BIAS,
        lsv_chain_add_logit_bias(build->chain, s->tokens, s->values, s->n_tokens));
}

static lsv_status add_sequence_bias(lsv_build *build) {
    LSV_TRY(start_list(build, OPT_SEQUENCE_BIAS));
    const lsv_sequences *s = &build->list;
    if (s->n == 0)
        return LSV_OK;
    return lsv_for_option(
        build, OPT_SEQUENCE_BIAS,
        lsv_chain_add_sequence_bias(build->chain, s->tokens, s->lengths, s->values, s->n));
}

static lsv_status add_token_list(lsv_build *build, lsv_option option,
                                 lsv_status (*add)(lsv_chain *, const lsv_token *, size_t)) {
    const lsv_item *item = lsv_sole_item(build->options, option);
    if (item->n_tokens == 0)
        return LSV_OK;
    return lsv_for_option(build, option, add(build->chain, item->tokens, item->n_tokens));
}

/* Most vocabularies fold the space before a word into its first token. Where the space is a token
 * of its own, the word's own sequence already covers that case. */
static lsv_status append_word_after_space(lsv_build *build, const lsv_item *word) {
    const size_t n_alone = build->list.lengths[build->list.n - 1];
    char *spaced = lsv_allocate(build->allocator, word->length + 1, 1);
    if (!spaced)
        return LSV_FAIL_MEMORY(build->error);
    spaced[0] = ' ';
    memcpy(spaced + 1, word->text, word->length);
    size_t n_spaced;
    const lsv_status status =
        lsv_append_text_if_possible(build, spaced, word->length + 1, false, &n_spaced);
    lsv_release(build->allocator, spaced);
    if (n_spaced > n_alone)
        lsv_sequences_pop(&build->list);
    return status;
}

static lsv_status append_bad_words(lsv_build *build) {
    const lsv_items words = lsv_items_of(build->options, OPT_BAD_WORDS);
    for (size_t i = 0; i < words.n; i++) {
        lsv_item word = words.items[i];
        /* vLLM strips the word, and so bans it with and without the space. */
        const size_t n_spaces = strspn(word.text, " \t\n\r");
        if (build->options->dialect == DIALECT_VLLM && n_spaces < word.length) {
            word.text += n_spaces;
            word.length -= n_spaces;
        }
        LSV_TRY(lsv_append_text(build, word.text, word.length, false, 0));
        if (word.length > 0 && word.text[0] != ' ')
            LSV_TRY(append_word_after_space(build, &word));
    }
    return LSV_OK;
}

static lsv_status add_bad_words(lsv_build *build) {
    LSV_TRY(start_list(build, OPT_BAD_WORDS_IDS));
    LSV_TRY(lsv_for_option(build, OPT_BAD_WORDS, append_bad_words(build)));
    const lsv_sequences *s = &build->list;
    return s->n > 0 ? lsv_chain_add_ban_sequences(build->chain, s->tokens, s->lengths, s->n)
                    : LSV_OK;
}

lsv_status lsv_add_biases_and_bans(lsv_build *build) {
    LSV_TRY(add_logit_bias(build));
    LSV_TRY(add_sequence_bias(build));
    LSV_TRY(add_token_list(build, OPT_SUPPRESS_TOKENS, lsv_chain_add_ban));
    const bool forces_first = lsv_integer(build->options, OPT_FORCED_BOS_TOKEN_ID) >= 0;
    LSV_TRY(add_token_list(build, OPT_BEGIN_SUPPRESS_TOKENS,
                           forces_first ? lsv_chain_add_ban_first_free : lsv_chain_add_ban_first));
    LSV_TRY(add_bad_words(build));
    const int32_t ngram_size = lsv_integer(build->options, OPT_NO_REPEAT_NGRAM_SIZE);
    return ngram_size > 0 ? lsv_chain_add_no_repeat_ngram(build->chain, ngram_size) : LSV_OK;
}

static lsv_status add_minimum(lsv_build *build, lsv_option option,
                              lsv_status (*add)(lsv_chain *, int32_t, const lsv_token *, size_t)) {
    LSV_TRY(start_list(build, OPT_EOS_TOKEN_ID));
    LSV_TRY(lsv_append_option(build, OPT_STOP_TOKEN_IDS));
    return lsv_for_option(build, option,
                          add(build->chain, lsv_integer(build->options, option), build->list.tokens,
                              build->list.n_tokens));
}

static lsv_status add_forced_first(lsv_build *build) {
    const lsv_token token = lsv_integer(build->options, OPT_FORCED_BOS_TOKEN_ID);
    if (token < 0)
        return LSV_OK;
    return lsv_for_option(build, OPT_FORCED_BOS_TOKEN_ID,
                          lsv_chain_add_force_at(build->chain, 1, false, &token, 1));
}

static lsv_status add_forced_last(lsv_build *build) {
    const lsv_item *last = lsv_sole_item(build->options, OPT_FORCED_EOS_TOKEN_ID);
    if (last->n_tokens == 0)
        return LSV_OK;
    LSV_TRY(lsv_check_option(build, OPT_MAX_NEW_TOKENS));
    const bool counts_new = lsv_integer(build->options, OPT_MAX_NEW_TOKENS) > 0;
    const lsv_option limit = counts_new ? OPT_MAX_NEW_TOKENS : OPT_MAX_LENGTH;
    LSV_TRY(lsv_check_option(build, limit));
    const int32_t most = lsv_integer(build->options, limit);
    if (most <= 0)
        return LSV_OK;
    return lsv_for_option(
        build, OPT_FORCED_EOS_TOKEN_ID,
        lsv_chain_add_force_at(build->chain, most - 1, counts_new, last->tokens, last->n_tokens));
}

static lsv_status add_end_bias(lsv_build *build) {
    const lsv_items pair = lsv_items_of(build->options, OPT_EXPONENTIAL_DECAY_LENGTH_PENALTY);
    if (pair.n == 0)
        return LSV_OK;
    return lsv_for_option(build, OPT_EXPONENTIAL_DECAY_LENGTH_PENALTY,
                          lsv_chain_add_end_bias(build->chain, (int32_t)pair.items[0].number,
                                                 (float)pair.items[1].number, NULL, 0));
}

static lsv_status add_ignore_eos(lsv_build *build) {
    LSV_TRY(start_list(build, OPT_EOS_TOKEN_ID));
    const lsv_error last_failure = *build->error;
    const lsv_status status =
        lsv_chain_add_ignore_eos(build->chain, build->list.tokens, build->list.n_tokens);
    if (status != LSV_ERROR_VOCAB || !lsv_is_by_later_alias(build->options, OPT_IGNORE_EOS))
        return lsv_for_option(build, OPT_IGNORE_EOS, status);
    *build->error = last_failure;
    return lsv_note_no_effect(build, OPT_IGNORE_EOS, "the chain has no end tokens");
}

/* A forced last token beats a forced first one, and the guards that follow yield to either. */
lsv_status lsv_add_allow_list_and_end_guards(lsv_build *build) {
    LSV_TRY(add_token_list(build, OPT_ALLOWED_TOKEN_IDS, lsv_chain_add_allow));
    LSV_TRY(add_forced_last(build));
    LSV_TRY(add_forced_first(build));
    if (lsv_integer(build->options, OPT_MIN_TOKENS) > 0)
        LSV_TRY(add_minimum(build, OPT_MIN_TOKENS, lsv_chain_add_min_tokens));
    if (build->pipeline.min_length)
        LSV_TRY(add_minimum(build, OPT_MIN_LENGTH, lsv_chain_add_min_length));
    if (build->pipeline.bans_end_tokens)
        LSV_TRY(add_ignore_eos(build));
    return add_end_bias(build);
}
