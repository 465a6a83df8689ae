#include "support/text_fixture.h"

#include "base/mask.h"

lsv_vocab *toy_vocab;

int make_toy_vocab(void **state) {
    (void)state;
    static const char *const longer[] = {"</s>", "<think>", "</think>", "<tool>",
                                         "",     "say ca",  "ll(",      "ll!"};
    char bytes[EOS];
    const char *pieces[N_VOCAB];
    size_t lengths[N_VOCAB];
    for (int token = 0; token < N_VOCAB; token++) {
        if (token < EOS)
            bytes[token] = (char)token;
        pieces[token] = token < EOS ? &bytes[token] : longer[token - EOS];
        lengths[token] = token < EOS ? 1 : strlen(pieces[token]);
    }
    assert_ok(lsv_vocab_new(pieces, lengths, N_VOCAB, &toy_vocab));
    assert_ok(lsv_vocab_set_eog(toy_vocab, TOKENS_N(EOS)));
    return 0;
}

int free_toy_vocab(void **state) {
    (void)state;
    lsv_vocab_free(toy_vocab);
    return 0;
}

lsv_trigger on_token(lsv_token token) {
    lsv_trigger trigger = LSV_TRIGGER_INIT;
    trigger.token = token;
    return trigger;
}

static lsv_trigger on_text(lsv_trigger_type type, const char *text) {
    lsv_trigger trigger = LSV_TRIGGER_INIT;
    trigger.type = type;
    trigger.text = text;
    trigger.length = strlen(text);
    return trigger;
}

lsv_trigger on_word(const char *text) {
    return on_text(LSV_TRIGGER_WORD, text);
}

lsv_trigger on_pattern(const char *text) {
    return on_text(LSV_TRIGGER_PATTERN, text);
}

lsv_trigger on_full_pattern(const char *text) {
    return on_text(LSV_TRIGGER_FULL_PATTERN, text);
}

lsv_grammar_params params_with(const lsv_trigger *triggers, size_t n) {
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.lazy = n > 0;
    params.triggers = triggers;
    params.n_triggers = n;
    return params;
}

lsv_grammar *new_grammar(const char *source, const lsv_trigger *triggers, size_t n) {
    const lsv_grammar_params params = params_with(triggers, n);
    lsv_grammar *grammar = NULL;
    char message[LSV_MESSAGE_SIZE];
    if (lsv_grammar_new(toy_vocab, source, strlen(source), &params, &grammar, message,
                        sizeof message) != LSV_OK)
        fail_with("%s", message);
    return grammar;
}

lsv_reasoning_params think_params(int32_t budget) {
    static const lsv_token start = THINK;
    static const lsv_token end = END_THINK;
    static const size_t one = 1;
    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.start = &start;
    params.n_start = 1;
    params.ends = &end;
    params.end_lengths = &one;
    params.n_ends = 1;
    params.budget = budget;
    return params;
}

const char *describe_mask(const uint32_t *mask) {
    static char text[4 * N_VOCAB];
    size_t used = 0;
    int n_allowed = 0;
    for (lsv_token token = 0; token < N_VOCAB; token++) {
        if (!lsv_mask_has(mask, token))
            continue;
        size_t length = 0;
        const char *piece = lsv_vocab_piece(toy_vocab, token, &length);
        if (n_allowed++ > 0)
            text[used++] = '|';
        memcpy(text + used, piece, length);
        used += length;
    }
    text[used] = '\0';
    return n_allowed == N_VOCAB ? "any" : text;
}

lsv_chain *new_chain(void) {
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new(N_VOCAB, &chain));
    assert_ok(lsv_chain_set_vocab(chain, toy_vocab));
    return chain;
}

void add_grammar(lsv_chain *chain, const char *source, const lsv_trigger *triggers, size_t n) {
    lsv_grammar *grammar = new_grammar(source, triggers, n);
    assert_ok(lsv_chain_add_grammar(chain, grammar));
    lsv_grammar_free(grammar);
}

void add_budget(lsv_chain *chain, int32_t budget) {
    const lsv_reasoning_params params = think_params(budget);
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
}

void accept_text(lsv_chain *chain, const char *text) {
    for (; *text; text++)
        assert_ok(lsv_chain_accept(chain, (unsigned char)*text));
}

const char *allowed_by(lsv_chain *chain) {
    float row[N_VOCAB] = {0};
    assert_ok(lsv_chain_probs(chain, row, row));
    uint32_t mask[LSV_MASK_WORDS(N_VOCAB)] = {0};
    for (lsv_token token = 0; token < N_VOCAB; token++)
        if (row[token] > 0)
            lsv_mask_add(mask, token);
    return describe_mask(mask);
}

unsigned char *save_chain(lsv_chain *chain, size_t *size) {
    (void)lsv_chain_save(chain, NULL, 0, size);
    unsigned char *saved = NEW_ARRAY(unsigned char, *size);
    assert_ok(lsv_chain_save(chain, saved, *size, size));
    return saved;
}
