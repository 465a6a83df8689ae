/* The logits stay on a device, and only the greatest few come back. */
#include "toy_model.h"

#include <float.h>
#include <math.h>

enum {
    MOST_EDITS = 256
};

/* ---- What the device's kernels would do ---- */

static float device_logits[N_VOCAB];

static void device_edit(lsv_token token, int32_t op, float value) {
    const float z = device_logits[token];
    const float scaled = z > 0 ? z / value : z * value;
    if (op == LSV_EDIT_BAN || z == -INFINITY)
        device_logits[token] = -INFINITY;
    else
        device_logits[token] =
            fminf(fmaxf(op == LSV_EDIT_ADD ? z + value : scaled, -FLT_MAX), FLT_MAX);
}

static void device_top(int32_t length, lsv_token *ids, float *logits) {
    bool taken[N_VOCAB] = {false};
    for (int32_t i = 0; i < length; i++) {
        lsv_token best = -1;
        for (lsv_token t = 0; t < N_VOCAB; t++)
            if (!taken[t] && (best < 0 || device_logits[t] > device_logits[best]))
                best = t;
        taken[best] = true;
        ids[i] = best;
        logits[i] = device_logits[best];
    }
}

/* ---- The host ---- */

static void send_edits(lsv_chain *chain) {
    lsv_token tokens[MOST_EDITS];
    int32_t ops[MOST_EDITS];
    float values[MOST_EDITS];
    size_t n_edits = 0;
    check(chain, lsv_chain_edits(chain, tokens, ops, values, MOST_EDITS, &n_edits));
    for (size_t i = 0; i < n_edits; i++)
        device_edit(tokens[i], ops[i], values[i]);
}

/* Returns how many logits had to come back. */
static int32_t step(lsv_chain *chain) {
    forward(last_token(chain), device_logits);
    send_edits(chain);

    lsv_need need = LSV_NEED_ROW;
    int32_t length = 0;
    check(chain, lsv_chain_needs(chain, true, &need, &length));
    lsv_token token = 0;
    lsv_input input = LSV_INPUT_INIT;
    input.edits_applied = 1;
    if (need != LSV_NEED_ROW) {
        lsv_token ids[N_VOCAB];
        float logits[N_VOCAB];
        length = need == LSV_NEED_ARGMAX ? 1 : length;
        device_top(length, ids, logits);
        lsv_input shortlist = input;
        shortlist.logits = logits;
        shortlist.ids = ids;
        shortlist.n_ids = (size_t)length;
        shortlist.omitted_max = need == LSV_NEED_ARGMAX ? -INFINITY : logits[length - 1];
        const lsv_status status = lsv_chain_next_ex(chain, &shortlist, &token, NULL, NULL);
        if (status != LSV_ERROR_INEXACT) {
            check(chain, status);
            return length;
        }
    }
    input.logits = device_logits;
    check(chain, lsv_chain_next_ex(chain, &input, &token, NULL, NULL));
    return N_VOCAB;
}

int main(void) {
    lsv_chain *chain = new_chain();
    int32_t n_copied = 0;
    while (!is_finished(chain))
        n_copied += step(chain);
    printf("copied %d of %d logits: ", n_copied, N_OUTPUT * N_VOCAB);
    compare_with_plain_loop(chain);
    lsv_chain_free(chain);
    return 0;
}
