/* From an option's items, which may be text, to flat lists of tokens. */
#include "options/build.h"
#include "vocab/vocab.h"

#include <string.h>

lsv_status lsv_for_option(lsv_build *build, lsv_option option, lsv_status status) {
    if (status == LSV_OK)
        return LSV_OK;
    const int32_t layer = lsv_last_layer(build->options, option);
    const char *name = layer == LSV_FROM_DIALECT
                           ? lsv_option_name(option)
                           : build->options->layers[layer].values[option].spelling;
    /* A stage's own message may already start with the name. */
    const size_t length = strlen(lsv_option_name(option));
    if (strncmp(build->error->text, lsv_option_name(option), length) == 0 &&
        build->error->text[length] == ' ')
        return LSV_FAIL(build->error, status, "%s%s", name, build->error->text + length);
    return LSV_FAIL(build->error, status, "%s: %s", name, build->error->text);
}

lsv_status lsv_append_tokens(lsv_build *build, const lsv_token *tokens, size_t n, float bias) {
    for (size_t i = 0; i < n; i++)
        LSV_TRY(lsv_check_token(tokens[i], lsv_chain_n_vocab(build->chain), build->error));
    return lsv_sequences_append(&build->list, tokens, n, bias);
}

lsv_status lsv_append_text(lsv_build *build, const char *text, size_t length, bool special,
                           float bias) {
    enum {
        USUAL_TOKENS = 16
    };
    if (length == 0)
        return LSV_OK;
    const lsv_vocab *vocab = lsv_chain_vocab(build->chain);
    if (!vocab)
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB,
                        "the text %s needs a vocabulary: call lsv_chain_set_vocab",
                        lsv_show_text(text, length).text);
    lsv_sequences *s = &build->list;
    size_t n = USUAL_TOKENS;
    for (size_t room = 0; n > room;) {
        room = n;
        LSV_TRY(lsv_sequences_reserve(s, room));
        LSV_TRY(lsv_vocab_tokenize(vocab, text, length, special, s->tokens + s->n_tokens, room, &n,
                                   build->error));
    }
    if (n == 0)
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB, "the tokenizer gives no token for %s",
                        lsv_show_text(text, length).text);
    lsv_sequences_push(s, n, bias);
    return LSV_OK;
}

lsv_status lsv_append_text_if_possible(lsv_build *build, const char *text, size_t length,
                                       bool special, size_t *n_tokens) {
    const size_t before = build->list.n_tokens;
    const lsv_error last_failure = *build->error;
    const lsv_status status = lsv_append_text(build, text, length, special, 0);
    *n_tokens = build->list.n_tokens - before;
    if (status != LSV_ERROR_VOCAB)
        return status;
    *build->error = last_failure;
    return LSV_OK;
}

lsv_status lsv_append_option(lsv_build *build, lsv_option option, bool special) {
    const lsv_items list = lsv_items_of(build->options, option);
    for (size_t i = 0; i < list.n; i++) {
        const lsv_item *item = &list.items[i];
        const float bias = (float)item->number;
        LSV_TRY(lsv_for_option(build, option,
                               item->text
                                   ? lsv_append_text(build, item->text, item->length, special, bias)
                                   : lsv_append_tokens(build, item->tokens, item->n_tokens, bias)));
    }
    return LSV_OK;
}
