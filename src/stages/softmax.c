/* Softmax and log-softmax. */
#include "stages/plain.h"

lsv_status lsv_softmax(lsv_workspace *work, float *logits, int32_t n) {
    lsv_row row;
    LSV_TRY(lsv_plain_read(work, logits, n, &row));
    const lsv_summary summary = {.sums = work->kernels->weigh(logits, n, row.max, false, logits)};
    work->kernels->multiply(logits, n, lsv_probability_per_weight(&summary));
    return LSV_OK;
}

lsv_status lsv_log_softmax(lsv_workspace *work, float *logits, int32_t n) {
    lsv_row row;
    LSV_TRY(lsv_plain_read(work, logits, n, &row));
    const lsv_summary summary = lsv_row_summary(&row, LSV_KNOW_MASS);
    work->kernels->subtract(logits, n, row.max, (float)lsv_log_total(&summary), logits);
    return LSV_OK;
}
