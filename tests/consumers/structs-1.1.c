/* A program written for 1.1, which uses each public struct that is new or longer there, and checks
 * that its last fields act. .ci/compat.sh builds it against that release's headers, so it may use
 * nothing newer. */
#include <logitsieve/logitsieve.h>
#include <logitsieve/schema.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define CHECK(call) REQUIRE((call) == LSV_OK)

enum {
    ONE,
    TWO,
    OPEN,
    CLOSE,
    END,
    N_VOCAB
};

static const char *const pieces[N_VOCAB] = {"1", "2", "<", ">", ""};
static const float row[N_VOCAB] = {5, 4, 3, 2, 1};

static void require(bool holds, const char *what, int line) {
    if (!holds) {
        fprintf(stderr, "structs-1.1.c:%d: %s\n", line, what);
        exit(1);
    }
}

static lsv_chain *new_chain(const lsv_vocab *vocab) {
    lsv_chain *chain = NULL;
    CHECK(lsv_chain_new(N_VOCAB, &chain));
    CHECK(lsv_chain_set_vocab(chain, vocab));
    return chain;
}

/* Frees the chain. */
static lsv_token greedy_after(lsv_chain *chain, lsv_token prompt) {
    lsv_token token = -1;
    CHECK(lsv_chain_add_greedy(chain));
    CHECK(lsv_chain_prompt(chain, &prompt, 1));
    CHECK(lsv_chain_next(chain, row, &token));
    lsv_chain_free(chain);
    return token;
}

/* Frees the grammar. */
static lsv_chain *chain_under(const lsv_vocab *vocab, lsv_grammar *grammar) {
    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_grammar(chain, grammar));
    lsv_grammar_free(grammar);
    return chain;
}

static void use_spared_tokens(const lsv_vocab *vocab) {
    const lsv_token spared = ONE;
    lsv_penalties_params params = LSV_PENALTIES_PARAMS_INIT;
    params.presence = 9;
    params.spared_tokens = &spared;
    params.n_spared = 1;
    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_penalties(chain, &params));
    REQUIRE(greedy_after(chain, ONE) == ONE);
}

static lsv_grammar *new_grammar(const lsv_vocab *vocab) {
    const char *text = "root ::= \"1\"\nother ::= \"2\"";
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.start_rule = "other";
    params.work_limit = 1;
    lsv_grammar *grammar = NULL;
    const char *costly = "other ::= @text(search(\"1.{12}$\"))";
    REQUIRE(lsv_grammar_new(vocab, costly, strlen(costly), &params, &grammar, NULL, 0) ==
            LSV_ERROR_LIMIT);
    params.work_limit = 0;
    CHECK(lsv_grammar_new(vocab, text, strlen(text), &params, &grammar, NULL, 0));
    return grammar;
}

/* The grammar applies inside the block only if the scope says so. */
static void use_reasoning(const lsv_vocab *vocab) {
    const char *const end = ">";
    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.start_text = "<";
    params.end_texts = &end;
    params.n_ends = 1;
    for (int throughout = 0; throughout < 2; throughout++) {
        params.grammar_scope = throughout ? LSV_SCOPE_THROUGHOUT : LSV_SCOPE_ANSWER;
        lsv_chain *chain = chain_under(vocab, new_grammar(vocab));
        CHECK(lsv_chain_add_reasoning_budget(chain, &params));
        REQUIRE(greedy_after(chain, OPEN) == (throughout ? TWO : ONE));
    }
}

static void use_schema(const lsv_vocab *vocab) {
    const char *text = "{\"enum\": [2, 22]}";
    lsv_schema_params params = LSV_SCHEMA_PARAMS_INIT;
    lsv_grammar *grammar = NULL;
    CHECK(lsv_schema_compile(vocab, text, strlen(text), &params, &grammar, NULL, 0));
    REQUIRE(greedy_after(chain_under(vocab, grammar), END) == TWO);
    params.work_limit = 1;
    REQUIRE(lsv_schema_compile(vocab, text, strlen(text), &params, &grammar, NULL, 0) ==
            LSV_ERROR_LIMIT);
}

static void use_device(const lsv_vocab *vocab) {
    const lsv_token biased[] = {END, CLOSE};
    const float biases[] = {1, 90};
    lsv_chain *chain = new_chain(vocab);
    CHECK(lsv_chain_add_logit_bias(chain, biased, biases, 2));
    CHECK(lsv_chain_add_temperature(chain, 0.5f));

    uint32_t mask = 0;
    lsv_token_edit edits[N_VOCAB];
    lsv_device_plan plan = LSV_DEVICE_PLAN_INIT;
    plan.mask = &mask;
    plan.n_mask_words = 1;
    plan.edits = edits;
    plan.edits_capacity = N_VOCAB;
    CHECK(lsv_chain_plan(chain, &plan, NULL, NULL));
    REQUIRE(plan.size == sizeof plan && plan.draw_temperature == 0.5f && plan.n_edits == 2);
    REQUIRE(edits[1].token == CLOSE && edits[1].before == 90 && edits[1].last == 0);

    const lsv_token ids[] = {ONE, TWO, OPEN, CLOSE, END};
    lsv_device_record record = LSV_DEVICE_RECORD_INIT;
    record.ticket = plan.ticket;
    record.ids = ids;
    record.logits = row;
    record.n_ids = N_VOCAB;
    record.sums = LSV_SUM_RAW;
    record.raw_log_total = 5.451914f;
    record.raw_entropy = 0.999973f;
    lsv_logprobs raw = LSV_LOGPROBS_INIT;
    lsv_token token = -1;
    CHECK(lsv_chain_next_record(chain, &record, &token, &raw, NULL));
    REQUIRE(token == CLOSE && fabsf(raw.entropy - record.raw_entropy) < 1e-4f);
    lsv_chain_free(chain);
}

int main(void) {
    const lsv_token end = END;
    lsv_vocab *vocab = NULL;
    CHECK(lsv_vocab_new(pieces, NULL, N_VOCAB, &vocab));
    CHECK(lsv_vocab_set_eog(vocab, &end, 1));
    use_spared_tokens(vocab);
    use_reasoning(vocab);
    use_schema(vocab);
    use_device(vocab);
    lsv_vocab_free(vocab);
    puts("every struct works");
    return 0;
}
