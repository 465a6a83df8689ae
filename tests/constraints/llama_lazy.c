/* Lazy grammars wake at the same token as llama.cpp's, and in the same state. */
#include "support/text_fixture.h"

#include "base/mask.h"

#include <llama.h>

enum {
    N_PROBES = 1500, /* the first tokens: every byte, and the commonest pairs and words */
    LONGEST_PIECE = 256,
    LEFT_BRACE = 90
};

typedef struct scenario {
    int32_t type;
    const char *trigger;
    const char *grammar;
    const char *text; /* model-written */
} scenario;

#define OBJECT "\nobject ::= \"{\\\"\" [a-z]+ \"\\\": \" [0-9]+ \"}\""

static const scenario scenarios[] = {
    {LSV_TRIGGER_TOKEN, NULL, "root ::= object" OBJECT, "Here:{\"size\": 1024}"},
    {LSV_TRIGGER_WORD, "action", "root ::= \"action \" object" OBJECT,
     "An act, then a reaction {\"size\": 7}"},
    {LSV_TRIGGER_PATTERN, "</think>\\s*(<call>)", "root ::= \"<call>\" object" OBJECT,
     "<call> not yet</think>\n\n<call>{\"size\": 7}"},
    {LSV_TRIGGER_PATTERN, "(now )?(run|get)_", "root ::= \"now \"? [a-z_]+ object" OBJECT,
     "now we forget_it{\"size\": 7}"},
    {LSV_TRIGGER_PATTERN, ">>>(?!all)", "root ::= \">>>\" [a-z]+ \"\\n\" object" OBJECT,
     "first >> then >>>lookup\n{\"size\": 7}"},
    {LSV_TRIGGER_PATTERN, "^\\s+to$", "root ::= \" \"+ \"to=\" object" OBJECT,
     "  to={\"size\": 7}"},
    {LSV_TRIGGER_FULL_PATTERN, "(?:<think>[\\s\\S]*?</think>)?\\s*(\\{\")[\\s\\S]*",
     "root ::= object" OBJECT, "<think>try {\"no\nor</think> {\"size\": 31}"},
};

static void stay_quiet(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

/* The probes alone, which leaves out the end of generation. */
static lsv_vocab *probe_vocab(const struct llama_vocab *theirs) {
    static char texts[N_PROBES][LONGEST_PIECE];
    const char *pieces[N_PROBES];
    size_t lengths[N_PROBES];
    for (lsv_token t = 0; t < N_PROBES; t++) {
        pieces[t] = texts[t];
        lengths[t] = (size_t)llama_token_to_piece(theirs, t, texts[t], LONGEST_PIECE, 0, true);
    }
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new(pieces, lengths, N_PROBES, &vocab));
    return vocab;
}

/* llama.cpp's server turns words and full patterns into plain patterns in this way. */
static struct llama_sampler *their_sampler(const struct llama_vocab *theirs, const scenario *s) {
    if (!s->trigger)
        return llama_sampler_init_grammar_lazy_patterns(theirs, s->grammar, "root", NULL, 0,
                                                        TOKENS_N(LEFT_BRACE));
    char pattern[128];
    const bool is_full = s->type == LSV_TRIGGER_FULL_PATTERN;
    (void)snprintf(pattern, sizeof pattern, is_full ? "^%s$" : "%s", s->trigger);
    return llama_sampler_init_grammar_lazy_patterns(theirs, s->grammar, "root",
                                                    (const char *[]){pattern}, 1, NULL, 0);
}

static lsv_matcher *our_matcher(const lsv_vocab *vocab, const scenario *s) {
    lsv_trigger trigger = s->trigger ? on_pattern(s->trigger) : on_token(LEFT_BRACE);
    trigger.type = s->type;
    const lsv_grammar_params params = params_with(&trigger, 1);
    lsv_grammar *grammar = NULL;
    lsv_matcher *matcher = NULL;
    assert_ok(lsv_grammar_new(vocab, s->grammar, strlen(s->grammar), &params, &grammar, NULL, 0));
    assert_ok(lsv_matcher_new(grammar, &matcher));
    lsv_grammar_free(grammar);
    return matcher;
}

/* Any of the tokens that the text starts with. */
static lsv_token take_token(const lsv_vocab *vocab, const char **text, rng *r) {
    lsv_token chosen = -1;
    size_t length = 0;
    for (lsv_token t = 0, n_seen = 0; t < N_PROBES; t++) {
        const char *piece = lsv_vocab_piece(vocab, t, &length);
        if (length <= strlen(*text) && memcmp(piece, *text, length) == 0 &&
            rng_below(r, ++n_seen) == 0)
            chosen = t;
    }
    lsv_vocab_piece(vocab, chosen, &length);
    *text += length;
    return chosen;
}

static bool accepts(lsv_matcher *matcher, lsv_token token) {
    return lsv_matcher_accept(matcher, token) == LSV_OK && lsv_matcher_rewind(matcher, 1) == LSV_OK;
}

/* llama.cpp masks nothing while it waits, and throws on a token that fires a trigger with text
 * that the grammar refuses. We mask those. */
static void assert_same_mask(lsv_matcher *matcher, struct llama_sampler *peer, const char *rest) {
    static llama_token_data records[N_PROBES];
    uint32_t mask[LSV_MASK_WORDS(N_PROBES)];
    for (lsv_token t = 0; t < N_PROBES; t++)
        records[t] = (llama_token_data){t, 0, 0};
    llama_sampler_apply(peer, &(llama_token_data_array){records, N_PROBES, -1, false});
    assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
    const bool is_waiting = lsv_matcher_is_waiting(matcher);
    for (lsv_token t = 0; t < N_PROBES; t++) {
        const bool they_allow = records[t].logit == 0;
        if (is_waiting ? !they_allow || lsv_mask_has(mask, t) != accepts(matcher, t)
                       : lsv_mask_has(mask, t) != they_allow)
            fail_with("the masks differ at token %d, before \"%s\"", t, rest);
    }
}

static void masks_agree_however_the_text_is_cut_into_tokens(void **state) {
    (void)state;
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = true;
    llama_log_set(stay_quiet, NULL);
    struct llama_model *file = llama_model_load_from_file(BPE_VOCAB, params);
    assert_non_null(file);
    const struct llama_vocab *theirs = llama_model_get_vocab(file);
    lsv_vocab *vocab = probe_vocab(theirs);

    rng r = {1};
    for (size_t round = 0; round < 10 * COUNT(scenarios); round++) {
        const scenario *s = &scenarios[round % COUNT(scenarios)];
        lsv_matcher *matcher = our_matcher(vocab, s);
        struct llama_sampler *peer = their_sampler(theirs, s);
        assert_non_null(peer);
        for (const char *rest = s->text; *rest;) {
            const lsv_token token = take_token(vocab, &rest, &r);
            assert_ok(lsv_matcher_accept(matcher, token));
            llama_sampler_accept(peer, token);
            assert_same_mask(matcher, peer, rest);
        }
        assert_true(lsv_matcher_is_complete(matcher) && !lsv_matcher_is_waiting(matcher));
        llama_sampler_free(peer);
        lsv_matcher_free(matcher);
    }
    lsv_vocab_free(vocab);
    llama_model_free(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_agree_however_the_text_is_cut_into_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
