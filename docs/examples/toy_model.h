/* What the guide's examples share: a stand-in for a model, and the simplest error handling. */
#ifndef TOY_MODEL_H
#define TOY_MODEL_H

#include <logitsieve/logitsieve.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_VOCAB = 2000,
    N_PROMPT = 4,
    N_OUTPUT = 48
};

static const lsv_token prompt[N_PROMPT] = {17, 4, 1203, 99};

/* The logits that follow `token`: a few likely tokens and a long tail. */
static inline void forward(lsv_token token, float logits[N_VOCAB]) {
    for (lsv_token t = 0; t < N_VOCAB; t++) {
        const lsv_token rank = (t * 1237 + token * 311) % N_VOCAB;
        logits[t] = 24.0f / (3.0f + (float)rank * 0.2f);
    }
}

/* A failed call leaves its cause in the chain. */
static inline void check(const lsv_chain *chain, lsv_status status) {
    if (status == LSV_OK)
        return;
    (void)fprintf(stderr, "%s\n", chain ? lsv_chain_error(chain) : lsv_status_text(status));
    exit(EXIT_FAILURE);
}

/* Penalties, then top-k, top-p and a temperature, seeded and given the prompt. */
static inline lsv_chain *new_chain(void) {
    lsv_chain *chain = NULL;
    check(NULL, lsv_chain_new(N_VOCAB, &chain));
    lsv_penalties_params penalties = LSV_PENALTIES_PARAMS_INIT;
    penalties.repeat = 1.1f;
    check(chain, lsv_chain_add_penalties(chain, &penalties));
    check(chain, lsv_chain_add_top_k(chain, 40));
    check(chain, lsv_chain_add_top_p(chain, 0.95f, 0));
    check(chain, lsv_chain_add_temperature(chain, 0.8f));
    check(chain, lsv_chain_seed(chain, 42, 0));
    check(chain, lsv_chain_prompt(chain, prompt, N_PROMPT));
    return chain;
}

static inline lsv_token last_token(const lsv_chain *chain) {
    size_t n = 0;
    const lsv_token *history = lsv_chain_history(chain, &n, NULL);
    return history[n - 1];
}

static inline bool is_finished(const lsv_chain *chain) {
    return lsv_chain_position(chain) >= N_PROMPT + N_OUTPUT;
}

static inline void generate(lsv_chain *chain) {
    float logits[N_VOCAB];
    for (lsv_token token = last_token(chain); !is_finished(chain);) {
        forward(token, logits);
        check(chain, lsv_chain_next(chain, logits, &token));
    }
}

/* Prints a finished chain's output, and exits unless a plain loop on its stream gives the same. */
static inline void compare_with_plain_loop(const lsv_chain *chain) {
    lsv_chain *plain = new_chain();
    check(plain, lsv_chain_set_stream(plain, lsv_chain_stream(chain)));
    generate(plain);
    size_t n = 0;
    const lsv_token *expected = lsv_chain_history(plain, &n, NULL);
    const lsv_token *got = lsv_chain_history(chain, &n, NULL);
    for (size_t i = N_PROMPT; i < N_PROMPT + N_OUTPUT; i++) {
        if (i >= n || got[i] != expected[i]) {
            (void)fprintf(stderr, "\nthe output differs from the plain loop's here\n");
            exit(EXIT_FAILURE);
        }
        printf("%d ", got[i]);
    }
    printf("\n");
    lsv_chain_free(plain);
}

#endif
