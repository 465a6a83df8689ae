/* XTC ("exclude top choices"): sometimes removes every likely token but the least likely of them.
 */
#include "base/structs.h"
#include "stages/plain.h"

enum {
    PROBABILITY,
    THRESHOLD
};
enum {
    MIN_KEEP
};

/* Above one half, no two tokens can both pass the threshold. */
static bool never_acts(const lsv_stage *stage) {
    return stage->reals[PROBABILITY] == 0.0f || stage->reals[THRESHOLD] > 0.5f;
}

static bool loses_toss(const lsv_stage *stage, const lsv_step *step) {
    const double coin = step->coin ? *step->coin : lsv_coin(step->noise, stage->ordinal);
    return coin > stage->reals[PROBABILITY];
}

static bool is_protected(const lsv_stage *stage, lsv_token token) {
    return stage->singles && lsv_mask_has(stage->singles, token);
}

static lsv_status exclude_top(const lsv_stage *stage, const lsv_step *step,
                              lsv_candidates *candidates) {
    const lsv_workspace *work = step->work;
    const float floor =
        lsv_floor_of_probability(lsv_summarise(candidates, LSV_KNOW_MASS), stage->reals[THRESHOLD]);
    const int32_t n_likely =
        work->kernels->keep(candidates->z, NULL, 0, candidates->n, floor, FLT_MAX, work->spare);
    if (n_likely < 2 || lsv_count_present(candidates) - (n_likely - 1) < stage->ints[MIN_KEEP])
        return LSV_OK;

    const int32_t *likely = work->spare.payloads;
    int32_t spared = 0;
    for (int32_t i = 1; i < n_likely; i++)
        if (work->spare.keys[i] < work->spare.keys[spared])
            spared = i;
    for (int32_t i = 0; i < n_likely; i++)
        if (i != spared && is_protected(stage, lsv_token_at(candidates, likely[i])))
            return LSV_OK;
    for (int32_t i = 0; i < n_likely; i++)
        if (i != spared)
            candidates->z[likely[i]] = -INFINITY;
    lsv_candidates_thinned(candidates);
    return LSV_OK;
}

const lsv_stage_kind lsv_xtc_kind = {
    .name = "xtc",
    .reals = {[PROBABILITY] = {"probability", 0.0f, 1.0f}, [THRESHOLD] = {"threshold", 0.0f, 1.0f}},
    .ints = {[MIN_KEEP] = {"min_keep", 0}},
    .list_name = "protected_tokens",
    .has_sets = true,
    .is_off = never_acts,
    .skips_step = loses_toss,
    .apply = exclude_top,
};

lsv_status lsv_xtc_stage(const lsv_xtc_params *given, lsv_stage *out, lsv_error *error) {
    lsv_xtc_params params;
    LSV_TRY(LSV_READ_STRUCT(lsv_xtc_params, min_keep, &params, given, error));
    LSV_TRY(lsv_check_reserved(params.reserved, "lsv_xtc_params", error));
    *out = (lsv_stage){
        .kind = &lsv_xtc_kind,
        .reals = {params.probability, params.threshold},
        .ints = {params.min_keep},
        .list = {.tokens = params.protected_tokens, .count = params.n_protected},
    };
    return LSV_OK;
}

lsv_status lsv_xtc(lsv_workspace *work, float *logits, int32_t n, const lsv_xtc_params *params,
                   double coin) {
    if (!work)
        return LSV_ERROR_NULL;
    if (!(coin >= 0.0 && coin <= 1.0))
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT, "xtc: coin is %s; it must be from 0 to 1",
                        lsv_show_number(coin).text);
    lsv_stage stage;
    LSV_TRY(lsv_xtc_stage(params, &stage, &work->error));
    return lsv_plain_run_at(work, logits, n, stage, (lsv_step){.coin = &coin});
}
