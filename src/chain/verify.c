/* Checking a draft. The noise depends only on the position, so sampling each row as usual, and
 * going on while the draft agrees, gives exactly the tokens of a run without speculation. */
#include "base/structs.h"
#include "chain/sample.h"

/* The rows of one call: plain floats a stride apart or, if `inputs` is set, one input each. */
typedef struct verified_rows {
    const float *floats;
    size_t stride;
    const lsv_input *inputs;
    lsv_logprobs *raw;
    lsv_logprobs *final;
} verified_rows;

static lsv_status next_from(lsv_chain *chain, const verified_rows *rows, size_t i, lsv_token *out) {
    if (!rows->inputs)
        return lsv_chain_next(chain, rows->floats + i * rows->stride, out);
    return lsv_chain_next_ex(chain, lsv_struct_at(rows->inputs, i), out,
                             lsv_struct_at(rows->raw, i), lsv_struct_at(rows->final, i));
}

static lsv_status verify(lsv_chain *chain, const verified_rows *rows, const lsv_token *draft,
                         size_t n_draft, lsv_token *out, size_t *n_out) {
    lsv_error *error = &chain->work.error;
    if (!out || !n_out)
        return LSV_FAIL_NULL(error, out ? "n_out" : "out");
    LSV_TRY(lsv_check_tokens(draft, n_draft, chain->work.n_vocab, "the draft", error));

    /* A draft that was looked up in the history moves with it when accepting makes it grow. */
    const lsv_history *history = &chain->sequence.history;
    const size_t offset = lsv_index_in_history(history, draft);
    const bool is_in_history = offset < history->length;

    const lsv_pending_sample pending = chain->sequence.pending;
    for (size_t i = 0;; i++) {
        lsv_token token;
        const lsv_status status = next_from(chain, rows, i, &token);
        if (status != LSV_OK) {
            lsv_chain_rewind(chain, i);
            chain->sequence.pending = pending;
            return LSV_FAIL(error, status, "row %zu: %s", i, error->text);
        }
        if (is_in_history)
            draft = history->tokens + offset;
        const bool goes_on =
            i < n_draft && token == draft[i] && !lsv_chain_needs_engine(chain, token);
        out[i] = token; /* only now, since `out` may be the draft */
        if (!goes_on) {
            *n_out = i + 1;
            return LSV_OK;
        }
    }
}

lsv_status lsv_chain_verify(lsv_chain *chain, const float *rows, size_t stride,
                            const lsv_token *draft, size_t n_draft, lsv_token *out, size_t *n_out) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!rows)
        return LSV_FAIL_NULL(&chain->work.error, "rows");
    if (n_draft > 0 && stride < (size_t)chain->work.n_vocab)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_ARGUMENT,
                        "the stride is %zu, but a row has %d floats", stride, chain->work.n_vocab);
    return verify(chain, &(verified_rows){.floats = rows, .stride = stride}, draft, n_draft, out,
                  n_out);
}

lsv_status lsv_chain_verify_ex(lsv_chain *chain, const lsv_input *inputs, const lsv_token *draft,
                               size_t n_draft, lsv_token *out, size_t *n_out, lsv_logprobs *raw,
                               lsv_logprobs *final) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!inputs)
        return LSV_FAIL_NULL(&chain->work.error, "inputs");
    return verify(chain, &(verified_rows){.inputs = inputs, .raw = raw, .final = final}, draft,
                  n_draft, out, n_out);
}
