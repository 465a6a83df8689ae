#include "options/build.h"

#include "chain/access.h"
#include "vocab/tokenize.h"

#include <string.h>

lsv_status lsv_for_option(lsv_build *build, lsv_option option, lsv_status status) {
    if (status == LSV_OK)
        return LSV_OK;
    const char *name = lsv_spelling(build->options, option);
    /* A stage's own message may already start with the name. */
    const size_t length = strlen(lsv_option_name(option));
    if (strncmp(build->error->text, lsv_option_name(option), length) == 0 &&
        build->error->text[length] == ' ')
        return LSV_FAIL(build->error, status, "%s%s", name, build->error->text + length);
    return LSV_FAIL(build->error, status, "%s: %s", name, build->error->text);
}

lsv_status lsv_check_option(lsv_build *build, lsv_option option) {
    const lsv_value *value = lsv_fault_in(build->options, option);
    return value ? LSV_FAIL(build->error, value->fault, "%s", value->list.items->text) : LSV_OK;
}

lsv_status lsv_note_no_effect(lsv_build *build, lsv_option option, const char *reason) {
    return lsv_chain_add_note(build->chain, "%s has no effect: %s",
                              lsv_spelling(build->options, option), reason);
}

lsv_status lsv_append_tokens(lsv_build *build, const lsv_token *tokens, size_t n, float bias) {
    for (size_t i = 0; i < n; i++)
        LSV_TRY(lsv_check_token(tokens[i], lsv_chain_n_vocab(build->chain), build->error));
    return lsv_sequences_append(&build->list, tokens, n, bias);
}

lsv_status lsv_append_text(lsv_build *build, const char *text, size_t length, bool special,
                           float bias) {
    if (length == 0)
        return LSV_OK;
    const lsv_vocab *vocab = lsv_chain_vocab(build->chain);
    if (!vocab)
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB,
                        "the text %s needs a vocabulary, and the chain has none",
                        lsv_show_text(text, length).text);
    return lsv_vocab_append_tokens(vocab, (lsv_text){text, length}, special, bias, &build->list);
}

lsv_status lsv_append_text_if_possible(lsv_build *build, const char *text, size_t length,
                                       bool special, size_t *n_tokens) {
    const size_t before = build->list.n_tokens;
    const lsv_error last_failure = *build->error;
    const lsv_status status = lsv_append_text(build, text, length, special, 0);
    *n_tokens = build->list.n_tokens - before;
    if (status != LSV_ERROR_VOCAB && status != LSV_ERROR_CALLBACK)
        return status;
    *build->error = last_failure;
    return LSV_OK;
}

lsv_status lsv_append_option(lsv_build *build, lsv_option option) {
    const lsv_items list = lsv_items_of(build->options, option);
    for (size_t i = 0; i < list.n; i++) {
        const lsv_item *item = &list.items[i];
        const float bias = (float)item->number;
        LSV_TRY(lsv_for_option(build, option,
                               item->text
                                   ? lsv_append_text(build, item->text, item->length, false, bias)
                                   : lsv_append_tokens(build, item->tokens, item->n_tokens, bias)));
    }
    return LSV_OK;
}
