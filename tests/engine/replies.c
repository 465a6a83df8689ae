/* Stop strings and banned phrases in generate's decode loop, on a real model and its KV cache. */
#include "fixture.h"

#include <logitsieve/text.h>

#include "generate/reply.h"

enum {
    N_TOKENS = 14,
    NOWHERE = N_TOKENS,
    TEXT_SIZE = 1024
};

#define GREEDY "{\"temperature\": 0, \"ignore_eos\": true}"
#define SAMPLED "{\"seed\": 5, \"top_k\": 40, \"repeat_penalty\": 1.1, \"ignore_eos\": true}"

typedef struct written {
    lsv_token tokens[N_TOKENS];
    size_t n, n_taken_back;
    lsv_finish finish;
    char text[TEXT_SIZE];
} written;

static model m;
static token_list prompt;
static written greedy;

static const char *piece(lsv_token token) {
    return lsv_vocab_piece(m.vocab, token, NULL);
}

static void spell(char text[TEXT_SIZE], const lsv_token *tokens, size_t n) {
    text[0] = '\0';
    for (size_t i = 0, length = 0; i < n; i++)
        length += (size_t)snprintf(text + length, TEXT_SIZE - length, "%s", piece(tokens[i]));
}

/* The reference: a loop that knows nothing of text, and masks one token at one position. */
static written write_plainly(const char *settings, size_t position, lsv_token masked) {
    written out = {.n = N_TOKENS};
    lsv_chain *chain = chain_of(&m, settings, prompt);
    float *row = NEW_ARRAY(float, m.n_vocab);
    model_start(&m, prompt.n + N_TOKENS, 1);
    for (size_t i = 0; i < N_TOKENS; i++) {
        memcpy(row, model_decode(&m, i ? &out.tokens[i - 1] : prompt.ids, i ? 1 : prompt.n),
               (size_t)m.n_vocab * sizeof *row);
        if (i == position)
            row[masked] = -INFINITY;
        assert_ok(lsv_chain_next(chain, row, &out.tokens[i]));
    }
    spell(out.text, out.tokens, out.n);
    free(row);
    lsv_chain_free(chain);
    return out;
}

static written stream(const char *settings, const char *list, const char *string, bool backtrack) {
    lsv_options *options = options_of(settings);
    assert_ok(lsv_options_set_string(options, LSV_LAYER_REQUEST, list, string));
    assert_ok(lsv_options_set(options, LSV_LAYER_SERVER, "backtrack", backtrack));
    reply r = reply_new(&m, options, prompt, N_TOKENS);
    FILE *file = tmpfile();
    assert_non_null(file);
    model_start(&m, prompt.n + N_TOKENS, 1);
    reply_stream(&r, file);

    written out = {
        .n = r.n_tokens, .n_taken_back = r.n_taken_back, .finish = lsv_chain_finish(r.chain)};
    size_t n;
    memcpy(out.tokens, lsv_chain_history(r.chain, &n, NULL) + prompt.n, out.n * sizeof(lsv_token));
    assert_int_equal(n, prompt.n + out.n);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    assert_in_range(fread(out.text, 1, TEXT_SIZE, file), 0, TEXT_SIZE - 1);
    printf("%s \"%s\": %s\n", list, string, out.text);
    fclose(file);
    reply_free(&r);
    lsv_options_free(options);
    return out;
}

/* Setting up falls back on GPT-2, which gives another reply. */
static void need_smollm2(void) {
    char name[TEXT_SIZE] = "";
    llama_model_meta_val_str(m.weights, "general.name", name, sizeof name);
    if (!strstr(name, "SmolLM2")) {
        print_message("SKIPPED: it needs SmolLM2\n");
        skip();
    }
}

/* ---- Stop strings ---- */

static void a_stop_string_inside_a_token_cuts_it(void **state) {
    (void)state;
    need_smollm2();
    size_t last = 0;
    while (last < N_TOKENS - 1 && !strstr(piece(greedy.tokens[last]), " scatter"))
        last++;
    assert_non_null(strstr(piece(greedy.tokens[last]), " scatter"));
    const written cut = stream(GREEDY, "stop", "catt", false);
    assert_int_equal(cut.finish, LSV_FINISH_STOP_STRING);
    assert_int_equal(cut.n, last + 1);
    assert_int_equal(strlen(cut.text), strstr(greedy.text, "catt") - greedy.text);
    assert_memory_equal(cut.text, greedy.text, strlen(cut.text));
}

static void the_length_limit_releases_the_start_of_a_stop_string(void **state) {
    (void)state;
    char stop[TEXT_SIZE];
    snprintf(stop, sizeof stop, "%s and so on", piece(greedy.tokens[N_TOKENS - 1]));
    const written whole = stream(GREEDY, "stop", stop, false);
    assert_int_equal(whole.finish, LSV_FINISH_ENGINE);
    assert_string_equal(whole.text, greedy.text);
}

/* ---- Banned phrases ---- */

static void masking_leaves_a_stump_and_backtracking_does_not(void **state) {
    (void)state;
    need_smollm2();
    assert_non_null(strstr(greedy.text, "Rayleigh"));
    const written masked = stream(GREEDY, "banned_strings", "rayleigh", false);
    assert_null(strstr(masked.text, "Rayleigh"));
    assert_non_null(strstr(masked.text, "Ray"));
    const written clean = stream(GREEDY, "banned_strings", "rayleigh", true);
    assert_null(strstr(clean.text, "Ray"));
    assert_int_equal(clean.n, N_TOKENS);
}

/* Bans the text of n tokens of the plain reply, which must neither hold it earlier nor
 * repeat it. */
static void assert_like_masking(const char *settings, const written *plain, size_t position,
                                size_t n) {
    char phrase[TEXT_SIZE];
    spell(phrase, plain->tokens + position, n);
    const written backtracked = stream(settings, "banned_strings", phrase, true);
    const written masked = write_plainly(settings, position, plain->tokens[position]);
    assert_int_equal(backtracked.n_taken_back, n);
    assert_memory_equal(backtracked.tokens, masked.tokens, sizeof masked.tokens);
    assert_string_equal(backtracked.text, masked.text);
}

static void backtracking_equals_masking_the_first_token_at_its_position(void **state) {
    (void)state;
    assert_like_masking(GREEDY, &greedy, 4, 2);
    const written sampled = write_plainly(SAMPLED, NOWHERE, 0);
    assert_like_masking(SAMPLED, &sampled, 0, 3); /* back to the prompt's row */
    assert_like_masking(SAMPLED, &sampled, 1, 4);
    assert_like_masking(SAMPLED, &sampled, 2, 1); /* the same row serves again */
}

static int write_greedily(void **state) {
    (void)state;
    greedy = write_plainly(GREEDY, NOWHERE, 0);
    printf("greedy: %s\n", greedy.text);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_string_inside_a_token_cuts_it),
        cmocka_unit_test(the_length_limit_releases_the_start_of_a_stop_string),
        cmocka_unit_test(masking_leaves_a_stump_and_backtracking_does_not),
        cmocka_unit_test(backtracking_equals_masking_the_first_token_at_its_position),
    };
    m = load_test_model();
    prompt = model_tokenize(&m, "The sky is blue because of a phenomenon called");
    const int n_failed = cmocka_run_group_tests(tests, write_greedily, NULL);
    free(prompt.ids);
    model_unload(&m);
    return n_failed;
}
