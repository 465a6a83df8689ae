/* Top-k: keeps the k greatest logits. */
#include "stages/plain.h"

enum {
    K
};

LSV_HOT_FIRST static lsv_reach k_greatest(const lsv_stage *stage, const lsv_step *step,
                                          const lsv_summary *summary) {
    (void)step;
    (void)summary;
    return (lsv_reach){.floor = INFINITY,
                       .count = stage->ints[K],
                       .with_ties = stage->kind == &lsv_top_k_with_ties_kind};
}

const lsv_stage_kind lsv_top_k_kind = {
    .name = "top_k",
    .ints = {[K] = {"k", 0}},
    .is_off = lsv_first_int_is_zero,
    .reach = k_greatest,
};

const lsv_stage_kind lsv_top_k_with_ties_kind = {
    .name = "top_k_with_ties",
    .ints = {[K] = {"k", 0}},
    .is_off = lsv_first_int_is_zero,
    .reach = k_greatest,
};

lsv_stage lsv_top_k_stage(int32_t k) {
    return (lsv_stage){.kind = &lsv_top_k_kind, .ints = {k}};
}

lsv_stage lsv_top_k_with_ties_stage(int32_t k) {
    return (lsv_stage){.kind = &lsv_top_k_with_ties_kind, .ints = {k}};
}

lsv_status lsv_top_k(lsv_workspace *work, float *logits, int32_t n, int32_t k) {
    return lsv_plain_run(work, logits, n, lsv_top_k_stage(k));
}

lsv_status lsv_top_k_with_ties(lsv_workspace *work, float *logits, int32_t n, int32_t k) {
    return lsv_plain_run(work, logits, n, lsv_top_k_with_ties_stage(k));
}
