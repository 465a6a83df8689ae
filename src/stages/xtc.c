/* XTC ("exclude top choices"): sometimes removes every likely token but the least likely
 * of them. */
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

/* Under 2 + 1 / threshold tokens are likely, so min_keep more than that shows if enough
 * are left. */
static lsv_reach likely_tokens(const lsv_stage *stage, const lsv_step *step,
                               const lsv_summary *summary) {
    (void)step;
    lsv_reach reach =
        lsv_reach_of_floor(lsv_floor_of_probability(summary, stage->reals[THRESHOLD]));
    if (stage->ints[MIN_KEEP] > 1) {
        const double enough =
            stage->ints[MIN_KEEP] + 2.0 + 1.01 / (stage->reals[THRESHOLD] + FLT_MIN);
        reach.count = enough < LSV_MAX_VOCAB ? (int32_t)enough : LSV_MAX_VOCAB;
    }
    return reach;
}

static lsv_status exclude_top(const lsv_stage *stage, const lsv_step *step,
                              lsv_candidates *candidates) {
    const lsv_workspace *work = step->work;
    const float floor = likely_tokens(stage, step, lsv_summarise(candidates, LSV_KNOW_MASS)).floor;
    const lsv_pairs found = {work->spare.keys, work->weights}; /* the row's patches must stay */
    candidates->weighed = false;
    const int32_t n_likely =
        work->kernels->keep(candidates->z, NULL, 0, candidates->n, floor, FLT_MAX, found);
    if (n_likely < 2 || lsv_count_present(candidates) - (n_likely - 1) < stage->ints[MIN_KEEP])
        return LSV_OK;

    const int32_t *likely = found.payloads;
    int32_t spared = 0;
    for (int32_t i = 1; i < n_likely; i++)
        if (found.keys[i] < found.keys[spared])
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
    .needs = LSV_KNOW_MASS,
    .reach = likely_tokens,
    .apply = exclude_top,
    .leaves_the_rest = true,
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
