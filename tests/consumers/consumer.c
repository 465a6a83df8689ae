/* A user's program, which each way of building must be able to link and run. It reaches the parts
 * that rest on the system: the CPU probe, a fresh seed, libm and, if asked, json-c. */
#ifdef AMALGAMATION
#include "logitsieve.h"
#else
#include <logitsieve/logitsieve.h>
#ifdef WITH_JSON
#include <logitsieve/json.h>
#endif
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(lsv_status status) {
    if (status != LSV_OK) {
        fprintf(stderr, "%s\n", lsv_status_text(status));
        exit(1);
    }
}

static void set_options(lsv_options *options) {
#ifdef WITH_JSON
    const char *request = "{\"top_k\": 1, \"grammar\": \"root ::= [ab]+\"}";
    check(lsv_options_read_json(options, LSV_LAYER_REQUEST, request, strlen(request)));
    puts("read JSON");
#else
    check(lsv_options_set(options, LSV_LAYER_REQUEST, "top_k", 1));
    check(lsv_options_set_string(options, LSV_LAYER_REQUEST, "grammar", "root ::= [ab]+"));
#endif
}

int main(void) {
    const char *const pieces[] = {"a", "b", "c"};
    const float logits[] = {1.0f, 1.001f, 9.0f};
    lsv_vocab *vocab = NULL;
    lsv_options *options = NULL;
    lsv_chain *chain = NULL;
    lsv_token token = -1;

    check(lsv_vocab_new(pieces, NULL, 3, &vocab));
    check(lsv_options_new("neutral", &options));
    set_options(options);
    check(lsv_chain_new(3, &chain));
    check(lsv_chain_set_vocab(chain, vocab));
    check(lsv_chain_configure(chain, options));
    check(lsv_chain_next(chain, logits, &token));
    printf("logitsieve %s chose %s on %s\n", lsv_version(), pieces[token],
           lsv_chain_kernels(chain));

    lsv_chain_free(chain);
    lsv_options_free(options);
    lsv_vocab_free(vocab);
    return token != 1 || strcmp(lsv_version(), LSV_VERSION) != 0;
}
