#include "sieve/logprobs.h"

#include "base/structs.h"
#include "candidates/gather.h"

lsv_status lsv_logprobs_adopt(const lsv_logprobs *given, lsv_logprobs *wanted, lsv_error *error) {
    if (!given)
        return LSV_OK;
    LSV_TRY(LSV_READ_STRUCT(lsv_logprobs, entropy, wanted, given, error));
    if (wanted->n_top < 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "n_top is %d; it must be at least 0",
                        wanted->n_top);
    if (wanted->n_top > 0 && (!wanted->top_tokens || !wanted->top_logprobs))
        return LSV_FAIL_NULL(error, wanted->top_tokens ? "top_logprobs" : "top_tokens");
    return LSV_OK;
}

/* A log-probability is (z - max) - log_total. `head` holds the alternatives that are wanted. */
static void list_logprobs(lsv_candidates *head, float drawn_z, float max, float log_total,
                          lsv_logprobs *out) {
    const lsv_kernels *kernels = head->work->kernels;
    kernels->subtract(&drawn_z, 1, max, log_total, &out->logprob);
    out->n_found = 0;
    if (out->n_top == 0 || head->n == 0)
        return;
    lsv_sort_top(head, out->n_top);
    out->n_found = head->n;
    memcpy(out->top_tokens, head->ids, (size_t)head->n * sizeof *head->ids);
    kernels->subtract(head->z, head->n, max, log_total, out->top_logprobs);
}

void lsv_describe_candidates(lsv_candidates *head, float drawn_z, lsv_logprobs *out) {
    const lsv_summary all = *lsv_summarise(head, LSV_KNOW_ENTROPY);
    out->entropy = (float)lsv_entropy(&all);
    list_logprobs(head, drawn_z, all.max, (float)lsv_log_total(&all), out);
}

void lsv_describe_by_total(lsv_candidates *listed, float drawn_z, float log_total,
                           lsv_logprobs *out) {
    list_logprobs(listed, drawn_z, log_total, 0.0f, out);
}

void lsv_describe_row(lsv_workspace *work, const lsv_row *row, lsv_token drawn, lsv_logprobs *out) {
    if (row->max < LSV_LOWEST) { /* only a forced token can come from an empty row */
        out->n_found = 0;
        out->logprob = -INFINITY;
        out->entropy = 0.0f;
        return;
    }
    const float drawn_z = lsv_row_at(row, drawn);
    const lsv_reach top = lsv_reach_of_count(out->n_top > 1 ? out->n_top : 1);
    lsv_candidates head = lsv_gather(work, row, top, lsv_row_summary(row, LSV_KNOW_ENTROPY));
    lsv_describe_candidates(&head, drawn_z, out);
}
