/* From an option's items, which may be text, to flat lists of tokens. */
#include "base/memory.h"
#include "options/build.h"
#include "vocab/vocab.h"

#include <string.h>

lsv_status lsv_blame(lsv_build *build, lsv_option option, lsv_status status) {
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

void lsv_gather_restart(lsv_build *build) {
    build->gathered.n = 0;
    build->gathered.n_tokens = 0;
}

void lsv_gather_release(lsv_build *build) {
    lsv_release(build->allocator, build->gathered.tokens);
    lsv_release(build->allocator, build->gathered.lengths);
    lsv_release(build->allocator, build->gathered.biases);
}

/* For one more sequence, of that many tokens. */
static lsv_status make_room(lsv_build *build, size_t n_tokens) {
    lsv_sequences *s = &build->gathered;
    if (n_tokens > LSV_MAX_HISTORY - s->n_tokens)
        return LSV_FAIL(build->error, LSV_ERROR_LIMIT, "it has more than %d tokens",
                        LSV_MAX_HISTORY);
    const size_t needed = s->n_tokens + n_tokens;
    if (!LSV_GROW(build->allocator, s->tokens, s->token_capacity, s->n_tokens, needed) ||
        !LSV_GROW(build->allocator, s->lengths, s->length_capacity, s->n, s->n + 1) ||
        !LSV_GROW(build->allocator, s->biases, s->bias_capacity, s->n, s->n + 1))
        return LSV_FAIL_MEMORY(build->error);
    return LSV_OK;
}

static void close_sequence(lsv_sequences *s, size_t n_tokens, float bias) {
    s->lengths[s->n] = n_tokens;
    s->biases[s->n++] = bias;
    s->n_tokens += n_tokens;
}

lsv_status lsv_gather_tokens(lsv_build *build, const lsv_token *tokens, size_t n, float bias) {
    if (n == 0)
        return LSV_OK;
    const int32_t n_vocab = lsv_chain_n_vocab(build->chain);
    for (size_t i = 0; i < n; i++)
        if (tokens[i] >= n_vocab)
            return LSV_FAIL(build->error, LSV_ERROR_TOKEN,
                            "token %d is outside the vocabulary of %d", tokens[i], n_vocab);
    LSV_TRY(make_room(build, n));
    memcpy(build->gathered.tokens + build->gathered.n_tokens, tokens, n * sizeof *tokens);
    close_sequence(&build->gathered, n, bias);
    return LSV_OK;
}

lsv_status lsv_gather_text(lsv_build *build, const char *text, size_t length, bool special,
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
    lsv_sequences *s = &build->gathered;
    size_t n = USUAL_TOKENS;
    for (size_t room = 0; n > room;) {
        room = n;
        LSV_TRY(make_room(build, room));
        LSV_TRY(lsv_vocab_tokenize(vocab, text, length, special, s->tokens + s->n_tokens, room, &n,
                                   build->error));
    }
    if (n == 0)
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB, "the tokenizer gives no token for %s",
                        lsv_show_text(text, length).text);
    close_sequence(s, n, bias);
    return LSV_OK;
}

lsv_status lsv_gather_text_if_possible(lsv_build *build, const char *text, size_t length,
                                       bool special, size_t *n_tokens) {
    const size_t before = build->gathered.n_tokens;
    const lsv_error last_failure = *build->error;
    const lsv_status status = lsv_gather_text(build, text, length, special, 0);
    *n_tokens = build->gathered.n_tokens - before;
    if (status != LSV_ERROR_VOCAB)
        return status;
    *build->error = last_failure;
    return LSV_OK;
}

lsv_status lsv_gather_option(lsv_build *build, lsv_option option, bool special) {
    const lsv_items list = lsv_items_of(build->options, option);
    for (size_t i = 0; i < list.n; i++) {
        const lsv_item *item = &list.items[i];
        const float bias = (float)item->number;
        LSV_TRY(lsv_blame(build, option,
                          item->text
                              ? lsv_gather_text(build, item->text, item->length, special, bias)
                              : lsv_gather_tokens(build, item->tokens, item->n_tokens, bias)));
    }
    return LSV_OK;
}

void lsv_gather_undo(lsv_build *build) {
    build->gathered.n_tokens -= build->gathered.lengths[--build->gathered.n];
}
