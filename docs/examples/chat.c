/* A loop that streams text, with a stop string, and a banned phrase that it backtracks over. */
#include <logitsieve/logitsieve.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_VOCAB = 9
};

static const char *const pieces[N_VOCAB] = {"Why?",  " By", " Ray", "leigh", " air",
                                            ".\nUs", "er:", "</s>", "<unk>"};

/* A stand-in for a model, which has a first and a second choice after each token. */
static const float *forward(lsv_token token) {
    static const lsv_token choices[N_VOCAB][2] = {{1, 7}, {2, 4}, {3, 5}, {5, 7}, {5, 7},
                                                  {6, 7}, {0, 7}, {7, 8}, {7, 8}};
    static float logits[N_VOCAB];
    memset(logits, 0, sizeof logits);
    logits[choices[token][0]] = 20;
    logits[choices[token][1]] = 10;
    return logits;
}

static void check(lsv_status status) {
    if (status != LSV_OK) {
        (void)fprintf(stderr, "%s\n", lsv_status_text(status));
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    lsv_vocab *vocab = NULL;
    check(lsv_vocab_new(pieces, NULL, N_VOCAB, &vocab));
    check(lsv_vocab_set_eog(vocab, (lsv_token[]){7}, 1));

    lsv_chain *chain = NULL;
    check(lsv_chain_new(N_VOCAB, &chain));
    check(lsv_chain_set_vocab(chain, vocab));
    check(lsv_chain_add_stop_strings(chain, (const char *[]){"\nUser:"}, 1));
    check(lsv_chain_add_banned_strings(chain, (const char *[]){"rayleigh"}, 1, true));
    check(lsv_chain_prompt(chain, (lsv_token[]){0}, 1));

    char reply[64];
    size_t length = 0;
    while (lsv_chain_finish(chain) == LSV_FINISH_NONE) {
        size_t n = 0;
        const lsv_token *history = lsv_chain_history(chain, &n, NULL);
        lsv_token token;
        check(lsv_chain_next(chain, forward(history[n - 1]), &token));
        check(lsv_chain_backtrack(chain, &n)); /* a real engine rewinds its cache too */
        check(lsv_chain_take_text(chain, reply + length, sizeof reply - 1 - length, &n));
        length += n;
    }
    reply[length] = '\0';
    printf("%s\n", reply);

    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
    return strcmp(reply, " By air.") == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
