/* A bias toward the end that grows with the output: transformers' exponential length penalty. */
#include "stages/plain.h"

enum {
    FACTOR
};
enum {
    START
};

static bool is_before_start(const lsv_stage *stage, const lsv_step *step) {
    return step->n_generated <= (uint64_t)stage->ints[START];
}

/* A token that is listed twice is raised once. */
static void raise_ends(const lsv_stage *stage, const lsv_step *step, lsv_logit_finder finder) {
    const lsv_list *ends = &stage->list;
    const double excess = (double)(step->n_generated - (uint64_t)stage->ints[START]);
    const double gain = fmin(lsv_pow(stage->reals[FACTOR], excess), FLT_MAX) - 1.0;
    int32_t *is_raised = (int32_t *)step->work->weights;
    for (size_t i = 0; i < ends->count; i++)
        is_raised[ends->tokens[i]] = false;
    for (size_t i = 0; i < ends->count; i++) {
        const lsv_token token = ends->tokens[i];
        float *z = is_raised[token] ? NULL : finder.find(finder.target, token);
        if (z && *z >= LSV_LOWEST)
            *z = lsv_saturate(*z + fabs((double)*z) * gain);
        is_raised[token] = true;
    }
}

static float *find_candidate(void *target, lsv_token token) {
    const lsv_candidates *candidates = target;
    const int32_t i = lsv_index_of(candidates, token);
    return i < 0 ? NULL : &candidates->z[i];
}

static lsv_status raise_candidates(const lsv_stage *stage, const lsv_step *step,
                                   lsv_candidates *candidates) {
    raise_ends(stage, step, (lsv_logit_finder){find_candidate, candidates});
    lsv_candidates_changed(candidates);
    return LSV_OK;
}

const lsv_stage_kind lsv_end_bias_kind = {
    .name = "end_bias",
    .reals = {[FACTOR] = {"factor", 0.0f, FLT_MAX}},
    .ints = {[START] = {"start", 0}},
    .list_name = "end_tokens",
    .has_sets = true,
    .needs_tokens = true,
    .takes_added_ends = true,
    .is_off = lsv_first_real_is_one,
    .skips_step = is_before_start,
    .apply = raise_candidates,
    .revalue = raise_ends,
};

lsv_stage lsv_end_bias_stage(int32_t start, float factor, const lsv_token *end_tokens,
                             size_t n_end_tokens) {
    return (lsv_stage){.kind = &lsv_end_bias_kind,
                       .reals = {factor},
                       .ints = {start},
                       .list = {.tokens = end_tokens, .count = n_end_tokens}};
}

lsv_status lsv_end_bias(lsv_workspace *work, float *logits, int32_t n, int32_t start, float factor,
                        const lsv_token *end_tokens, size_t n_end_tokens, size_t n_generated) {
    return lsv_plain_run_at(work, logits, n,
                            lsv_end_bias_stage(start, factor, end_tokens, n_end_tokens),
                            (lsv_step){.n_generated = n_generated});
}
