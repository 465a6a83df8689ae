/* Greedy selection: the greatest logit, and of equals the lowest id. */
#include "stages/plain.h"

LSV_HOT static lsv_reach first_greatest(const lsv_stage *stage, const lsv_step *step,
                                        const lsv_summary *summary) {
    (void)stage;
    (void)step;
    (void)summary;
    return lsv_reach_of_count(1);
}

const lsv_stage_kind lsv_greedy_kind = {
    .name = "greedy",
    .reach = first_greatest,
    .selects = true,
};

lsv_status lsv_greedy(lsv_workspace *work, const float *logits, int32_t n, lsv_token *out) {
    lsv_row row;
    LSV_TRY(lsv_plain_read(work, logits, n, &row));
    if (!out)
        return LSV_FAIL_NULL(&work->error, "out");
    *out = lsv_row_argmax(&row);
    return LSV_OK;
}
