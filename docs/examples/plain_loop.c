/* A decode loop that also reports log-probabilities. */
#include "toy_model.h"

int main(void) {
    lsv_chain *chain = new_chain();
    check(chain, lsv_chain_reserve(chain, N_PROMPT + N_OUTPUT));

    float logits[N_VOCAB];
    lsv_input input = LSV_INPUT_INIT;
    input.logits = logits;

    lsv_token top_tokens[3];
    float top_logprobs[3];
    lsv_logprobs final = LSV_LOGPROBS_INIT;
    final.top_tokens = top_tokens;
    final.top_logprobs = top_logprobs;
    final.n_top = 3;

    for (lsv_token token = last_token(chain); !is_finished(chain);) {
        forward(token, logits);
        check(chain, lsv_chain_next_ex(chain, &input, &token, NULL, &final));
        printf("%4d at %.2f; the likeliest was %4d at %.2f\n", token, final.logprob, top_tokens[0],
               top_logprobs[0]);
    }
    compare_with_plain_loop(chain);
    lsv_chain_free(chain);
    return 0;
}
