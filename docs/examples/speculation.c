/* Speculative decoding, with a straight draft and with a tree. */
#include "toy_model.h"

enum {
    N_DRAFT = 4,
    N_NODES = 7 /* node 0 is the last token, and node i has the children 2i + 1 and 2i + 2 */
};

/* A cheaper model that is nearly right. */
static void draft_forward(lsv_token token, float logits[N_VOCAB]) {
    forward(token, logits);
    for (lsv_token t = 0; t < N_VOCAB; t++)
        logits[t] += 0.1f * (float)(t % 5);
}

/* The drafter is a copy of the target, so both see the same noise at each position. */
static void verify_a_draft(lsv_chain *target, lsv_chain *drafter) {
    float rows[N_DRAFT + 1][N_VOCAB];
    lsv_token fed[N_DRAFT + 1] = {last_token(target)};
    lsv_token *draft = fed + 1;
    check(drafter, lsv_chain_copy(drafter, target));
    for (int i = 0; i < N_DRAFT; i++) {
        draft_forward(fed[i], rows[i]);
        check(drafter, lsv_chain_next(drafter, rows[i], &draft[i]));
    }

    for (int i = 0; i <= N_DRAFT; i++) /* one batch, in a real engine */
        forward(fed[i], rows[i]);
    lsv_token out[N_DRAFT + 1];
    size_t n_out = 0;
    check(target, lsv_chain_verify(target, (float *)rows, N_VOCAB, draft, N_DRAFT, out, &n_out));
}

/* Gives a node the drafter's own choice and its likeliest other token as children. */
static void propose_children(lsv_chain *drafter, lsv_token parent, lsv_token children[2]) {
    float logits[N_VOCAB];
    draft_forward(parent, logits);
    lsv_input input = LSV_INPUT_INIT;
    input.logits = logits;
    lsv_token top_tokens[2];
    float top_logprobs[2];
    lsv_logprobs raw = LSV_LOGPROBS_INIT;
    raw.top_tokens = top_tokens;
    raw.top_logprobs = top_logprobs;
    raw.n_top = 2;
    check(drafter, lsv_chain_sample_ex(drafter, &input, &children[0], &raw, NULL));
    children[1] = top_tokens[top_tokens[0] == children[0]];
}

static int child_with(const lsv_token nodes[N_NODES], int parent, lsv_token token) {
    for (int child = 2 * parent + 1; child <= 2 * parent + 2 && child < N_NODES; child++)
        if (nodes[child] == token)
            return child;
    return -1;
}

static void verify_a_tree(lsv_chain *target, lsv_chain *drafter) {
    lsv_token nodes[N_NODES] = {last_token(target)};
    check(drafter, lsv_chain_copy(drafter, target));
    propose_children(drafter, nodes[0], &nodes[1]);
    for (int node = 1; node <= 2; node++) {
        check(drafter, lsv_chain_accept(drafter, nodes[node]));
        propose_children(drafter, nodes[node], &nodes[2 * node + 1]);
        check(drafter, lsv_chain_rewind(drafter, 1));
    }

    float rows[N_NODES][N_VOCAB];
    for (int node = 0; node < N_NODES; node++)
        forward(nodes[node], rows[node]);
    for (int node = 0; node >= 0;) {
        lsv_token token = 0;
        check(target, lsv_chain_next(target, rows[node], &token));
        node = child_with(nodes, node, token);
    }
}

static void generate_with(void (*verify)(lsv_chain *target, lsv_chain *drafter)) {
    lsv_chain *target = new_chain();
    lsv_chain *drafter = new_chain();
    int n_batches = 0;
    for (; !is_finished(target); n_batches++)
        verify(target, drafter);
    printf("%d tokens in %d batches: ", N_OUTPUT, n_batches);
    compare_with_plain_loop(target);
    lsv_chain_free(drafter);
    lsv_chain_free(target);
}

int main(void) {
    generate_with(verify_a_draft);
    generate_with(verify_a_tree);
    return 0;
}
