/* Masks against llama.cpp's, along random walks through grammars: our own, and real ones. */
#include "support/support.h"

#include <llama.h>

/* The steps are for each grammar and vocabulary. llama.cpp's time goes with the tokens that it is
 * asked about, so the short run asks about the single bytes and a changing part of the rest. */
#ifdef LONG_RUN
enum {
    N_STEPS = 100,
    ONE_TOKEN_IN = 1
};
#else
enum {
    N_STEPS = 24,
    ONE_TOKEN_IN = 50
};
#endif

/* Between them they have nesting, counts, ambiguity, wide characters and negated classes. */
static const char *const own_grammars[][2] = {
    {"counts", "root ::= (\"\\\"\" [^\"\\\\]{2,14} \"\\\"\" [a-z ]{0,9} .{3})+"},
    {"data", "root ::= \"{\" gap (pair (\",\" gap pair)*)? \"}\"\n"
             "pair ::= text \":\" gap (text | root | list | number | \"null\") gap\n"
             "list ::= \"[\" (number (\", \" number){0,3})? \"]\"\n"
             "text ::= \"\\\"\" ([^\"\\\\\\x00-\\x1f] | escape)* \"\\\"\"\n"
             "escape ::= \"\\\\\" ([\"\\\\nt] | \"u\" [0-9a-f]{4})\n"
             "number ::= \"-\"? [0-9]{1,6} (\".\" [0-9]+)?\n"
             "gap ::= | \" \" | \"\\n\" [ \\t]{0,8}"},
    {"program", "root ::= (name \" = \" sum \";\\n\" | \"while (\" sum \") {\" root \"}\")+\n"
                "sum ::= term (\" \"? [-+*<>] \" \"? term)* # a comment\n"
                "term ::= name (\"(\" (sum (\", \" sum)*)? \")\")? | [0-9]+ | \"(\" sum \")\"\n"
                "name ::= [a-zA-Z_] [a-zA-Z0-9_]*"},
    {"tags", "root ::= \"<b>\" body \"</b>\" | \"<br/>\" | \"<body>\" body \"</body>\"\n"
             "body ::= ([^<>&] | \"&\" (\"lt\" | \"amp\") \";\" | root)*"},
    {"wide", "root ::= (word [ \\u3000\\u3002])+\n"
             "word ::= [\\u03b1-\\u03c9]+ | [\\u3041-\\u30ff\\u4e00-\\u9fff]{1,3} | \"café\" |\n"
             "         [\\U0001F600-\\U0001F64F]"},
    {"lines", "root ::= (\"* \" [^\\n\\x85\\u2028\\u2029]+ \"\\n\"){2,}"},
};

/* All the shared ones but expert-sql, which both refuse. */
static const char *const shared_grammars[] = {
    "home-llm-output",  "llamacpp-arithmetic", "llamacpp-c",       "llamacpp-chess",
    "llamacpp-english", "llamacpp-japanese",   "llamacpp-json",    "llamacpp-json_arr",
    "llamacpp-list",    "tcfg-emoji",          "tcfg-parentheses", "tcfg-smiles",
    "tcfg-student",     "whisper-assistant",   "xml-simple"};

typedef struct pair {
    const struct llama_vocab *their_vocab;
    lsv_vocab *vocab;
    int32_t n_vocab;
    llama_token_data *candidates;
    uint32_t *mask;
    rng r;

    const char *name;
    struct llama_sampler *sampler;
    lsv_matcher *matcher;
    size_t longest_asked; /* in bytes */
    char unfinished[4];   /* the bytes so far of a split character */
} pair;

static void ignore_log(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

static lsv_vocab *copy_vocab(const struct llama_vocab *from, int32_t n) {
    enum {
        ROOM = 300
    };
    char *texts = NEW_ARRAY(char, (size_t)n *ROOM);
    const char **pieces = NEW_ARRAY(const char *, (size_t)n);
    size_t *lengths = NEW_ARRAY(size_t, (size_t)n);
    lsv_token *ends = NEW_ARRAY(lsv_token, (size_t)n);
    size_t n_ends = 0;
    char *text = texts;
    for (lsv_token token = 0; token < n; text += lengths[token++]) {
        const int32_t length = llama_token_to_piece(from, token, text, ROOM, 0, true);
        assert_true(length >= 0);
        pieces[token] = text;
        lengths[token] = (size_t)length;
        if (llama_vocab_is_eog(from, token))
            ends[n_ends++] = token;
    }
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new(pieces, lengths, n, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, ends, n_ends));
    free(ends);
    free(lengths);
    free(pieces);
    free(texts);
    return vocab;
}

/* Adds text to an unfinished character. False if that is not the start of valid UTF-8. */
static bool extend(char unfinished[4], const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        const size_t n = strlen(unfinished);
        const int lead = n ? (unsigned char)unfinished[0] : *c;
        const int least = n != 1 ? 0x80 : lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
        const int most = n != 1 ? 0xBF : lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
        if (n ? *c < least || *c > most : (lead >= 0x80 && lead < 0xC2) || lead > 0xF4)
            return false;
        unfinished[n] = (char)*c;
        if (n == (size_t)(lead >= 0xC2) + (lead >= 0xE0) + (lead >= 0xF0))
            memset(unfinished, 0, 4);
    }
    return true;
}

/* The differences that docs/grammars.md lists, each only where it can arise. */
static bool is_known_defect(const pair *p, lsv_token token, bool we_allow) {
    if (lsv_vocab_is_eog(p->vocab, token))
        return !we_allow && p->unfinished[0];
    char after[4];
    memcpy(after, p->unfinished, sizeof after);
    if (!extend(after, lsv_vocab_piece(p->vocab, token, NULL)))
        return !we_allow;
    /* The two negated classes with wide characters exclude U+0085, U+2028 and U+2029. */
    return we_allow && (!strcmp(p->name, "lines") || !strcmp(p->name, "llamacpp-list")) &&
           (!strcmp(after, "\xC2") || !strcmp(after, "\xE2") || !strcmp(after, "\xE2\x80"));
}

static size_t ask_llama(pair *p) {
    const int32_t part = rng_below(&p->r, ONE_TOKEN_IN);
    size_t n = 0;
    for (lsv_token token = 0; token < p->n_vocab; token++) {
        size_t length;
        (void)lsv_vocab_piece(p->vocab, token, &length);
        if ((token % ONE_TOKEN_IN == part && length <= p->longest_asked) || length <= 1 ||
            lsv_vocab_is_eog(p->vocab, token))
            p->candidates[n++] = (llama_token_data){token, 0, 0};
    }
    llama_sampler_apply(p->sampler, &(llama_token_data_array){p->candidates, n, -1, false});
    return n;
}

/* Compares the masks, and picks a token that both allow, or -1. Most tokens are words, so an even
 * pick would rarely leave a string: half the time it favours short tokens that are not words. */
static lsv_token compare_and_pick(pair *p) {
    const size_t n = ask_llama(p);
    assert_ok(lsv_matcher_mask(p->matcher, p->mask, LSV_MASK_WORDS(p->n_vocab)));

    const bool favour_marks = rng_chance(&p->r, 0.5);
    lsv_token picked = -1;
    double total = 0;
    for (size_t i = 0; i < n; i++) {
        const lsv_token token = p->candidates[i].id;
        const bool ours = p->mask[token / 32] >> token % 32 & 1;
        const bool theirs = p->candidates[i].logit == 0;
        const char *piece = lsv_vocab_piece(p->vocab, token, NULL);
        if (ours != theirs && !is_known_defect(p, token, ours))
            fail_with("%s: only %s allows token %d, \"%s\"", p->name,
                      ours ? "logitsieve" : "llama.cpp", token, piece);
        if (!ours || !theirs || lsv_vocab_is_eog(p->vocab, token))
            continue;
        const double weight = !favour_marks                 ? 1
                              : strpbrk(piece, "\"<>{};\n") ? 3000
                              : strlen(piece) > 1           ? 1
                                                            : 300;
        total += weight;
        if (rng_chance(&p->r, weight / total))
            picked = token;
    }
    return picked;
}

static void restart(pair *p) {
    assert_ok(lsv_matcher_reset(p->matcher));
    llama_sampler_reset(p->sampler);
    memset(p->unfinished, 0, sizeof p->unfinished);
}

static void walk(pair *p, const char *source) {
    lsv_grammar *grammar;
    assert_ok(lsv_grammar_new(p->vocab, source, strlen(source), NULL, &grammar, NULL, 0));
    assert_ok(lsv_matcher_new(grammar, &p->matcher));
    /* Two grammars are so ambiguous that llama.cpp's time multiplies with each byte of a token, or
     * of the text, so there those are short. */
    const bool is_smiles = strcmp(p->name, "tcfg-smiles") == 0;
    const int longest_walk = is_smiles || strcmp(p->name, "xml-simple") == 0 ? 12 : 80;
    p->longest_asked = is_smiles ? 2 : SIZE_MAX;
    p->sampler = llama_sampler_init_grammar(p->their_vocab, source, "root");
    assert_non_null(p->sampler);

    for (int step = 0, length = 0; step < N_STEPS; step++) {
        if (length == 0)
            restart(p);
        const lsv_token token = compare_and_pick(p);
        length = token < 0 ? 0 : (length + 1) % longest_walk;
        if (token < 0)
            continue;
        assert_ok(lsv_matcher_accept(p->matcher, token));
        llama_sampler_accept(p->sampler, token);
        assert_true(extend(p->unfinished, lsv_vocab_piece(p->vocab, token, NULL)));
    }
    llama_sampler_free(p->sampler);
    lsv_matcher_free(p->matcher);
    lsv_grammar_free(grammar);
}

static void walk_own_grammars(pair *p) {
    for (size_t i = 0; i < COUNT(own_grammars); i++) {
        p->name = own_grammars[i][0];
        walk(p, own_grammars[i][1]);
    }
}

static void walk_shared_grammars(pair *p) {
    for (size_t i = 0; i < COUNT(shared_grammars); i++) {
        char file[80];
        p->name = shared_grammars[i];
        (void)snprintf(file, sizeof file, "grammars/%s.gbnf", p->name);
        char *source = shared_read(file, NULL);
        /* llama.cpp refuses the underscores in this one's names. */
        for (char *c = source; strcmp(p->name, "tcfg-smiles") == 0 && (c = strchr(c, '_'));)
            *c = '-';
        walk(p, source);
        free(source);
    }
}

static void compare_with(const char *vocab_path, void (*walk_grammars)(pair *p)) {
    llama_log_set(ignore_log, NULL);
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = true;
    struct llama_model *model = llama_model_load_from_file(vocab_path, params);
    assert_non_null(model);
    pair p = {.their_vocab = llama_model_get_vocab(model), .r = {N_STEPS}};
    p.n_vocab = llama_vocab_n_tokens(p.their_vocab);
    p.vocab = copy_vocab(p.their_vocab, p.n_vocab);
    p.candidates = NEW_ARRAY(llama_token_data, (size_t)p.n_vocab);
    p.mask = NEW_ARRAY(uint32_t, LSV_MASK_WORDS(p.n_vocab));
    walk_grammars(&p);
    free(p.mask);
    free(p.candidates);
    lsv_vocab_free(p.vocab);
    llama_model_free(model);
}

static void masks_agree_with_byte_pairs(void **state) {
    (void)state;
    compare_with(BPE_VOCAB, walk_own_grammars);
}

static void masks_agree_with_sentencepiece(void **state) {
    (void)state;
    compare_with(SPM_VOCAB, walk_own_grammars);
}

static void masks_agree_on_real_grammars(void **state) {
    (void)state;
    compare_with(shared_path("vocab/ggml-vocab-gpt-2.gguf"), walk_shared_grammars);
    compare_with(shared_path("vocab/ggml-vocab-llama-spm.gguf"), walk_shared_grammars);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_agree_with_byte_pairs),
        cmocka_unit_test(masks_agree_with_sentencepiece),
        cmocka_unit_test(masks_agree_on_real_grammars),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
