/* The greatest logits in order, up to a full sort. */
#include "candidates/gather.h"
#include "stages/plain.h"

lsv_status lsv_top_n(lsv_workspace *work, const float *logits, int32_t n, int32_t n_top,
                     lsv_token *top_tokens, float *top_logits, int32_t *n_found) {
    lsv_row row;
    LSV_TRY(lsv_plain_read(work, logits, n, &row));
    if (n_top < 0)
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT, "n_top is %d; it must be at least 0",
                        n_top);
    if (!n_found)
        return LSV_FAIL_NULL(&work->error, "n_found");
    if (n_top == 0) {
        *n_found = 0;
        return LSV_OK;
    }
    if (!top_tokens || !top_logits)
        return LSV_FAIL_NULL(&work->error, top_tokens ? "top_logits" : "top_tokens");

    lsv_candidates top =
        lsv_gather(work, &row, lsv_reach_of_count(n_top), lsv_row_summary(&row, 0));
    lsv_sort_top(&top, n_top);
    memcpy(top_tokens, top.ids, (size_t)top.n * sizeof *top_tokens);
    memcpy(top_logits, top.z, (size_t)top.n * sizeof *top_logits);
    *n_found = top.n;
    return LSV_OK;
}
