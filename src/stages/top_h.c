/* Top-H: keeps the likeliest tokens that make up a share h of the entropy. */
#include "stages/greatest.h"
#include "stages/plain.h"

enum {
    H
};
enum {
    N_CONSIDERED = 100 /* as in transformers */
};

/* Each term is -p ln p times the total weight, which cancels. */
static lsv_count_range count_within_entropy(const lsv_stage *stage, lsv_greatest greatest) {
    if (greatest.n < N_CONSIDERED && !greatest.is_all)
        return (lsv_count_range){0, 0};
    const int32_t n = lsv_smaller(greatest.n, N_CONSIDERED);
    const float *z = greatest.z;
    double terms[N_CONSIDERED];
    double total = 0.0;
    for (int32_t i = 0; i < n; i++)
        total += terms[i] = lsv_weight(z[i] - z[0]);
    const double log_total = lsv_log(total);
    double entropy = 0.0;
    for (int32_t i = 0; i < n; i++)
        entropy += terms[i] *= log_total + ((double)z[0] - z[i]);

    int32_t n_kept = 0;
    for (double sum = 0.0; n_kept < n; n_kept++) {
        sum += terms[n_kept];
        if (sum > stage->reals[H] * entropy || z[n_kept] - z[0] < LSV_LEAST_EXPONENT)
            break;
    }
    n_kept = lsv_at_least_one(n_kept);
    return (lsv_count_range){n_kept, n_kept};
}

static lsv_reach considered_tokens(const lsv_stage *stage, const lsv_step *step,
                                   const lsv_summary *summary) {
    (void)stage;
    (void)step;
    (void)summary;
    return lsv_reach_of_count(N_CONSIDERED);
}

const lsv_stage_kind lsv_top_h_kind = {
    .name = "top_h",
    .reals = {[H] = {"h", 0.0f, 1.0f}},
    .is_off = lsv_first_real_is_zero,
    .reach = considered_tokens,
    .apply = lsv_keep_counted,
    .n_greatest = N_CONSIDERED,
    .count_kept = count_within_entropy,
};

lsv_stage lsv_top_h_stage(float h) {
    return (lsv_stage){.kind = &lsv_top_h_kind, .reals = {h}};
}

lsv_status lsv_top_h(lsv_workspace *work, float *logits, int32_t n, float h) {
    return lsv_plain_run(work, logits, n, lsv_top_h_stage(h));
}
