#include "stages/greatest.h"

lsv_greatest lsv_sort_above(lsv_candidates *candidates, float floor, bool is_all) {
    const lsv_workspace *work = candidates->work;
    const lsv_pairs found = {work->weights, work->spare.keys};
    candidates->weighed = false;
    const int32_t n =
        work->kernels->keep(candidates->z, NULL, 0, candidates->n, floor, FLT_MAX, found);
    lsv_sort_keys(work->kernels, found.keys, n, work->spare.keys);
    return (lsv_greatest){found.keys, n, is_all};
}

int32_t lsv_count_kept(const lsv_stage *stage, lsv_greatest greatest) {
    const lsv_count_range kept = stage->kind->count_kept(stage, greatest);
    return kept.least == kept.most ? kept.most : 0;
}

lsv_status lsv_keep_counted(const lsv_stage *stage, const lsv_step *step,
                            lsv_candidates *candidates) {
    const lsv_workspace *work = step->work;
    int32_t n_kept = 0;
    for (int32_t k = stage->kind->n_greatest; n_kept == 0; k *= LSV_GREATEST_GROWTH) {
        const float floor =
            k > candidates->n / LSV_GREATEST_GROWTH
                ? LSV_LOWEST
                : lsv_select_floor(work->kernels, candidates->z, candidates->n, k, work->spare);
        n_kept = lsv_count_kept(stage, lsv_sort_above(candidates, floor, floor == LSV_LOWEST));
    }
    lsv_keep_reach(candidates, lsv_reach_of_count(n_kept));
    return LSV_OK;
}
