#include "constraints/pieces.h"

#include "base/mask.h"

lsv_chain *chain_with_pieces(const char *pieces) {
    const char *starts[MOST_PIECES];
    size_t lengths[MOST_PIECES];
    lsv_token ends[MOST_PIECES], controls[MOST_PIECES];
    size_t n_ends = 0, n_controls = 0;
    int32_t n = 0;
    do {
        assert_true(n < MOST_PIECES);
        starts[n] = pieces;
        lengths[n] = strcspn(pieces, "|");
        if (lengths[n] == 3 && memcmp(pieces, "END", 3) == 0)
            ends[n_ends++] = n;
        if (pieces[0] == '^')
            controls[n_controls++] = n;
        pieces += lengths[n++];
    } while (*pieces++);

    lsv_vocab *vocab = NULL;
    lsv_chain *chain = NULL;
    assert_ok(lsv_vocab_new(starts, lengths, n, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, ends, n_ends));
    assert_ok(lsv_vocab_set_control(vocab, controls, n_controls));
    assert_ok(lsv_chain_new(n, &chain));
    assert_ok(lsv_chain_set_vocab(chain, vocab));
    return chain;
}

void free_with_vocab(lsv_chain *chain) {
    lsv_vocab *vocab = (lsv_vocab *)lsv_chain_vocab(chain);
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

/* Reads the first of a list of pieces, and moves *pieces past it, or to null. */
static lsv_token read_token(const lsv_chain *chain, const char **pieces) {
    const char *text = *pieces;
    const size_t length = strcspn(text, "|");
    *pieces = text[length] ? text + length + 1 : NULL;
    for (lsv_token token = 0; token < lsv_chain_n_vocab(chain); token++) {
        size_t size;
        const char *piece = lsv_vocab_piece(lsv_chain_vocab(chain), token, &size);
        if (size == length && memcmp(piece, text, length) == 0)
            return token;
    }
    fail_with("no piece is \"%.*s\"", (int)length, text);
}

lsv_token token_of(const lsv_chain *chain, const char *piece) {
    return read_token(chain, &piece);
}

void prompt_pieces(lsv_chain *chain, const char *pieces) {
    lsv_token tokens[MOST_PIECES];
    size_t n = 0;
    while (pieces)
        tokens[n++] = read_token(chain, &pieces);
    assert_ok(lsv_chain_prompt(chain, tokens, n));
}

void accept_pieces(lsv_chain *chain, const char *pieces) {
    while (pieces)
        if (lsv_chain_accept(chain, read_token(chain, &pieces)) != LSV_OK)
            fail_with("%s", lsv_chain_error(chain));
}

void add_lazy_gbnf(lsv_chain *chain, const char *source, const char *word) {
    const lsv_trigger trigger = {sizeof trigger, word, word ? strlen(word) : 0, LSV_TRIGGER_WORD,
                                 -1};
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.lazy = word != NULL;
    params.triggers = &trigger;
    params.n_triggers = word != NULL;
    lsv_grammar *grammar = NULL;
    char message[LSV_MESSAGE_SIZE];
    if (lsv_grammar_new(lsv_chain_vocab(chain), source, strlen(source), &params, &grammar, message,
                        sizeof message) != LSV_OK)
        fail_with("%s", message);
    assert_ok(lsv_chain_add_grammar(chain, grammar));
    lsv_grammar_free(grammar);
}

void add_gbnf(lsv_chain *chain, const char *source) {
    add_lazy_gbnf(chain, source, NULL);
}

lsv_reasoning_params text_tags(int32_t budget) {
    static const char *const end = "</think>";
    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.start_text = "<think>";
    params.end_texts = &end;
    params.n_ends = 1;
    params.budget = budget;
    return params;
}

void add_text_budget(lsv_chain *chain, int32_t budget) {
    const lsv_reasoning_params params = text_tags(budget);
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
}

static char text[4096];

const char *pieces_of(const lsv_chain *chain, const lsv_token *tokens, size_t n) {
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; i < n; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, i > 0 ? "|%s" : "%s",
                                 lsv_vocab_piece(lsv_chain_vocab(chain), tokens[i], NULL));
    return text;
}

const char *mask_of(lsv_chain *chain, bool is_allowed) {
    uint32_t mask[LSV_MASK_WORDS(MOST_PIECES)];
    assert_ok(lsv_chain_mask(chain, mask, COUNT(mask)));
    lsv_token tokens[MOST_PIECES];
    size_t n = 0;
    for (lsv_token token = 0; token < lsv_chain_n_vocab(chain); token++)
        if (lsv_mask_has(mask, token) == is_allowed)
            tokens[n++] = token;
    return pieces_of(chain, tokens, n);
}

const char *take_all(lsv_chain *chain) {
    size_t length = 0;
    assert_ok(lsv_chain_take_text(chain, text, sizeof text - 1, &length));
    text[length] = '\0';
    return text;
}

lsv_chain *carried_over(lsv_chain *chain, bool by_saving) {
    const snapshot saved = snapshot_of(chain);
    lsv_chain *next = NULL;
    if (by_saving) {
        assert_ok(lsv_chain_new(lsv_chain_n_vocab(chain), &next));
        assert_ok(lsv_chain_set_vocab(next, lsv_chain_vocab(chain)));
        if (lsv_chain_load(next, saved.bytes, saved.size) != LSV_OK)
            fail_with("%s", lsv_chain_error(next));
    } else {
        assert_ok(lsv_chain_clone(chain, &next));
    }
    assert_true(chain_matches(next, saved));
    free(saved.bytes);
    lsv_chain_free(chain);
    return next;
}
