/* A program written for 1.0, which uses each public struct as an input, an output and an array,
 * where the calls allow, and checks that its last fields act. .ci/compat.sh builds it against that
 * release's headers, so it may use nothing newer. */
#include <logitsieve/logitsieve.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define CHECK(call) REQUIRE((call) == LSV_OK)

enum {
    A,
    B,
    C,
    OPEN,
    CLOSE,
    END,
    N_VOCAB
};

static const char *const pieces[N_VOCAB] = {"a", "b", "c", "<", ">", ""};
static const float row[N_VOCAB] = {6, 5, 4, 3, 2, 1};
static const float reversed[N_VOCAB] = {1, 2, 3, 4, 5, 6};

static void require(bool holds, const char *what, int line) {
    if (!holds) {
        fprintf(stderr, "structs-1.0.c:%d: %s\n", line, what);
        exit(1);
    }
}

static bool is_near(float got, double expected) {
    return fabs(got - expected) < 1e-4;
}

static lsv_chain *new_chain(const lsv_vocab *vocab) {
    lsv_chain *chain = NULL;
    CHECK(lsv_chain_new(N_VOCAB, &chain));
    CHECK(lsv_chain_set_vocab(chain, vocab));
    return chain;
}

/* Frees the chain. */
static lsv_token greedy_after(lsv_chain *chain, const lsv_token *prompt, size_t n_prompt) {
    lsv_token token = -1;
    CHECK(lsv_chain_add_greedy(chain));
    CHECK(lsv_chain_prompt(chain, prompt, n_prompt));
    CHECK(lsv_chain_next(chain, row, &token));
    lsv_chain_free(chain);
    return token;
}

/* ---- The allocator ---- */

static void *allocate(void *user, size_t bytes) {
    ++*(int *)user;
    return malloc(bytes);
}

static void release(void *user, void *memory) {
    --*(int *)user;
    free(memory);
}

static void use_allocator(void) {
    int live = 0;
    lsv_allocator allocator = LSV_ALLOCATOR_INIT;
    allocator.allocate = allocate;
    allocator.release = release;
    allocator.user = &live;

    lsv_vocab *vocab = NULL;
    lsv_workspace *work = NULL;
    lsv_chain *chain = NULL;
    lsv_options *options = NULL;
    lsv_grammar *grammar = NULL;
    lsv_matcher *matcher = NULL;
    CHECK(lsv_vocab_new_with(pieces, NULL, N_VOCAB, &allocator, &vocab));
    CHECK(lsv_workspace_new_with(N_VOCAB, &allocator, &work));
    CHECK(lsv_chain_new_with(N_VOCAB, &allocator, &chain));
    CHECK(lsv_options_new_with("neutral", &allocator, &options));
    CHECK(lsv_grammar_new_with(vocab, "root ::= [a]", 12, NULL, &allocator, &grammar, NULL, 0));
    CHECK(lsv_matcher_new_with(grammar, &allocator, &matcher));
    REQUIRE(live >= 6);
    lsv_matcher_free(matcher);
    lsv_grammar_free(grammar);
    lsv_options_free(options);
    lsv_chain_free(chain);
    lsv_workspace_free(work);
    lsv_vocab_free(vocab);
    REQUIRE(live == 0);
}

/* ---- Stages, each as a function and in a chain ---- */

static void use_penalties(lsv_workspace *work, const lsv_vocab *vocab) {
    const lsv_token history[] = {A, A};
    lsv_penalties_params params = LSV_PENALTIES_PARAMS_INIT;
    params.repeat = 2;
    params.per_occurrence = 1;

    float logits[N_VOCAB];
    memcpy(logits, row, sizeof row);
    CHECK(lsv_penalties(work, logits, N_VOCAB, &params, history, 2, 0));
    REQUIRE(is_near(logits[A], 6 - 2 * log(2)));

    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_penalties(chain, &params));
    REQUIRE(greedy_after(chain, history, 2) == B);
}

static void use_dry(lsv_workspace *work, const lsv_vocab *vocab) {
    const lsv_token history[] = {B, C, A, B, C};
    const char *const breakers[] = {">"};
    lsv_dry_params params = LSV_DRY_PARAMS_INIT;
    params.multiplier = 3;

    float logits[N_VOCAB];
    memcpy(logits, row, sizeof row);
    CHECK(lsv_dry(work, logits, N_VOCAB, &params, history, 5, 5));
    REQUIRE(is_near(logits[A], 3));

    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_dry_with_strings(chain, &params, breakers, 1));
    REQUIRE(greedy_after(chain, history, 5) == B);

    params.skip_prompt = 1;
    chain = new_chain(vocab);
    CHECK(lsv_chain_add_dry(chain, &params));
    REQUIRE(greedy_after(chain, history, 5) == A);
}

static void use_xtc(lsv_workspace *work, const lsv_vocab *vocab) {
    lsv_xtc_params params = LSV_XTC_PARAMS_INIT;
    params.probability = 1;

    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_xtc(chain, &params));
    REQUIRE(greedy_after(chain, NULL, 0) == B);

    float logits[N_VOCAB];
    memcpy(logits, row, sizeof row);
    params.min_keep = N_VOCAB;
    CHECK(lsv_xtc(work, logits, N_VOCAB, &params, 0.5));
    REQUIRE(logits[A] == 6);
}

/* ---- One step, and a draft ---- */

static double logprob_at(int rank) {
    return -rank - log((1 - exp(-N_VOCAB)) / (1 - exp(-1)));
}

static void use_one_input(lsv_chain *chain) {
    const uint32_t mask = 1 << C;
    lsv_input input = LSV_INPUT_INIT;
    input.logits = row;
    input.mask = &mask;
    input.n_mask_words = 1;
    lsv_logprobs raw = LSV_LOGPROBS_INIT;
    lsv_logprobs final = LSV_LOGPROBS_INIT;
    final.entropy = -1;

    lsv_token token = -1;
    float probs[N_VOCAB];
    CHECK(lsv_chain_probs_ex(chain, &input, probs));
    CHECK(lsv_chain_sample_ex(chain, &input, &token, &raw, NULL));
    CHECK(lsv_chain_next_ex(chain, &input, &token, NULL, &final));
    REQUIRE(token == C && probs[C] == 1 && is_near(raw.logprob, logprob_at(2)) && raw.entropy > 1);
    REQUIRE(final.entropy == 0 && raw.size == sizeof raw && final.size == sizeof final);
}

static void use_input_arrays(lsv_chain *chain) {
    const lsv_token draft[] = {A, CLOSE};
    const uint32_t not_end = ~(1u << END);
    lsv_input inputs[] = {LSV_INPUT_INIT, LSV_INPUT_INIT, LSV_INPUT_INIT};
    lsv_logprobs raw[] = {LSV_LOGPROBS_INIT, LSV_LOGPROBS_INIT, LSV_LOGPROBS_INIT};
    lsv_logprobs final[] = {LSV_LOGPROBS_INIT, LSV_LOGPROBS_INIT, LSV_LOGPROBS_INIT};
    lsv_token tops[3];
    float top_logprobs[3];
    for (int i = 0; i < 3; i++) {
        inputs[i].logits = i == 1 ? reversed : row;
        inputs[i].mask = &not_end;
        inputs[i].n_mask_words = 1;
        raw[i].top_tokens = &tops[i];
        raw[i].top_logprobs = &top_logprobs[i];
        raw[i].n_top = 1;
        final[i].logprob = -1;
    }

    lsv_token out[3];
    size_t n_out = 0;
    CHECK(lsv_chain_verify_ex(chain, inputs, draft, 2, out, &n_out, raw, final));
    REQUIRE(n_out == 3 && out[2] == A && tops[1] == END && tops[2] == A);
    for (int i = 0; i < 3; i++) {
        REQUIRE(is_near(raw[i].logprob, logprob_at(i == 1)) && raw[i].n_found == 1);
        REQUIRE(final[i].logprob == 0 && raw[i].size == sizeof *raw);
    }
}

/* ---- Constraints ---- */

static void use_triggers(const lsv_vocab *vocab) {
    lsv_trigger triggers[] = {LSV_TRIGGER_INIT, LSV_TRIGGER_INIT};
    triggers[0].type = LSV_TRIGGER_WORD;
    triggers[0].text = "bc";
    triggers[0].length = 2;
    triggers[1].token = OPEN;
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.triggers = triggers;
    params.n_triggers = 2;
    params.lazy = 1;

    const char *text = "root ::= (\"bc\" | \"<\") \">\"";
    lsv_grammar *grammar = NULL;
    lsv_matcher *matcher = NULL;
    CHECK(lsv_grammar_new(vocab, text, strlen(text), &params, &grammar, NULL, 0));
    CHECK(lsv_matcher_new(grammar, &matcher));
    CHECK(lsv_matcher_accept(matcher, B));
    REQUIRE(lsv_matcher_is_waiting(matcher));
    CHECK(lsv_matcher_accept(matcher, C));
    REQUIRE(!lsv_matcher_is_waiting(matcher));
    CHECK(lsv_matcher_reset(matcher));
    CHECK(lsv_matcher_accept(matcher, OPEN));
    REQUIRE(!lsv_matcher_is_waiting(matcher));
    lsv_matcher_free(matcher);
    lsv_grammar_free(grammar);
}

static void use_reasoning(const lsv_vocab *vocab) {
    const lsv_token start = OPEN;
    const lsv_token end = CLOSE;
    const size_t end_length = 1;
    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.start = &start;
    params.n_start = 1;
    params.ends = &end;
    params.end_lengths = &end_length;
    params.n_ends = 1;
    params.budget = 0;

    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_reasoning_budget(chain, &params));
    REQUIRE(greedy_after(chain, &start, 1) == CLOSE);
}

/* ---- Options ---- */

static void use_items(void) {
    const lsv_token token = C;
    lsv_item items[] = {LSV_ITEM_INIT, LSV_ITEM_INIT};
    items[0].text = "b";
    items[0].length = 1;
    items[0].number = -2;
    items[1].tokens = &token;
    items[1].n_tokens = 1;
    items[1].number = 7;

    lsv_options *options = NULL;
    lsv_item back[] = {LSV_ITEM_INIT, LSV_ITEM_INIT};
    CHECK(lsv_options_new("neutral", &options));
    CHECK(lsv_options_set_items(options, LSV_LAYER_REQUEST, "logit_bias", items, 2));
    CHECK(lsv_options_get_item(options, "logit_bias", 1, &back[1]));
    CHECK(lsv_options_get_item(options, "logit_bias", 0, &back[0]));
    REQUIRE(strcmp(back[0].text, "b") == 0 && back[0].number == -2 && back[0].size == sizeof *back);
    REQUIRE(back[1].tokens[0] == C && back[1].number == 7 && back[1].size == sizeof *back);
    lsv_options_free(options);
}

static void use_option_info(void) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    CHECK(lsv_option_named("n_probs", &info));
    REQUIRE(info.type == LSV_OPTION_INTEGER && info.for_engine && info.size == sizeof info);
    CHECK(lsv_option_at(0, &info));
    REQUIRE(info.name && info.help && info.size == sizeof info);
}

int main(void) {
    const lsv_token end = END;
    lsv_vocab *vocab = NULL;
    lsv_workspace *work = NULL;
    CHECK(lsv_vocab_new(pieces, NULL, N_VOCAB, &vocab));
    CHECK(lsv_vocab_set_eog(vocab, &end, 1));
    CHECK(lsv_workspace_new(N_VOCAB, &work));
    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_greedy(chain));

    use_allocator();
    use_penalties(work, vocab);
    use_dry(work, vocab);
    use_xtc(work, vocab);
    use_one_input(chain);
    use_input_arrays(chain);
    use_triggers(vocab);
    use_reasoning(vocab);
    use_items();
    use_option_info();

    lsv_chain_free(chain);
    lsv_workspace_free(work);
    lsv_vocab_free(vocab);
    puts("every struct works");
    return 0;
}
