/* Mirostat: truncates so that the surprise of the drawn tokens tends to tau bits. */
#include "stages/plain.h"

enum {
    TAU,
    ETA
};
enum {
    MU
};

static lsv_stage_state start_mu(const lsv_stage *stage) {
    return (lsv_stage_state){{[MU] = 2.0 * stage->reals[TAU]}};
}

static lsv_stage_state move_mu(const lsv_stage *stage, const lsv_step *step,
                               lsv_candidates *candidates, int32_t drawn) {
    const lsv_summary *kept = lsv_summarise(candidates, LSV_KNOW_MASS);
    const double bits =
        (lsv_log_total(kept) - ((double)candidates->z[drawn] - kept->max)) / LSV_LN2;
    return (lsv_stage_state){
        {[MU] = step->state.values[MU] - stage->reals[ETA] * (bits - stage->reals[TAU])}};
}

/* ---- Version 1: top-k, with k from a Zipf law that is fitted to the likeliest tokens ---- */

enum {
    FITTED = 100
};

/* Writes the greatest logits in order, leaving out those whose probability is 0. */
static int32_t likeliest(lsv_candidates *candidates, float top[FITTED + LSV_BLOCK]) {
    const lsv_workspace *work = candidates->work;
    const float max = lsv_summarise(candidates, LSV_KNOW_MAX)->max;
    const lsv_edge edge = lsv_top_edge(candidates, FITTED);
    const float floor = edge.n_ties > 0 ? lsv_above(edge.key) : LSV_LOWEST;

    int32_t places[FITTED + LSV_BLOCK];
    const lsv_pairs pairs = {top, places};
    int32_t n = work->kernels->keep(candidates->z, NULL, 0, candidates->n, floor, FLT_MAX, pairs);
    lsv_sort(work->kernels, pairs, n, work->spare);
    while (edge.n_ties > 0 && n < FITTED)
        top[n++] = edge.key;
    while (n > 1 && lsv_weight(top[n - 1] - max) == 0.0f)
        n--;
    return n;
}

static double zipf_exponent(const float *top, int32_t n) {
    double products = 0.0;
    double squares = 0.0;
    for (int32_t i = 1; i < n; i++) {
        const double rank_gap = lsv_log((i + 1.0) / i);
        products += rank_gap * ((double)top[i - 1] - top[i]);
        squares += rank_gap * rank_gap;
    }
    return products / squares;
}

/* k = ((s - 1) 2^mu / (1 - V^(1 - s)))^(1 / s), in logarithms so that it saturates. */
static int32_t k_for_surprise(double s, double mu, int32_t n_vocab) {
    const double log_vocab = lsv_log(n_vocab);
    const double ratio =
        fabs(s - 1.0) < 1e-9 ? 1.0 / log_vocab : (s - 1.0) / (1.0 - lsv_exp((1.0 - s) * log_vocab));
    const double s_log_k = lsv_log(ratio) + mu * LSV_LN2;
    if (s_log_k >= s * log_vocab)
        return n_vocab;
    return s_log_k <= 0.0 ? 1 : lsv_at_least_one((int32_t)lsv_exp(s_log_k / s));
}

static lsv_status keep_fitted_k(const lsv_stage *stage, const lsv_step *step,
                                lsv_candidates *candidates) {
    (void)stage;
    float top[FITTED + LSV_BLOCK];
    const int32_t n = likeliest(candidates, top);
    const int32_t k =
        n < 2 ? 1
              : k_for_surprise(zipf_exponent(top, n), step->state.values[MU], candidates->n_vocab);
    lsv_keep_reach(candidates, lsv_reach_of_count(k));
    return LSV_OK;
}

/* ---- Version 2: every token whose surprise is at most mu ---- */

static lsv_reach unsurprising(const lsv_stage *stage, const lsv_step *step,
                              const lsv_summary *summary) {
    (void)stage;
    const double offset = lsv_log_total(summary) - step->state.values[MU] * LSV_LN2;
    return lsv_reach_of_floor(lsv_floor_at(summary, offset));
}

#define STEERS_SURPRISE                                                                            \
    .reals = {[TAU] = {"tau", 0.0f, FLT_MAX}, [ETA] = {"eta", 0.0f, FLT_MAX}}, .selects = true,    \
    .first_state = start_mu, .next_state = move_mu

const lsv_stage_kind lsv_mirostat_v1_kind = {
    .name = "mirostat_v1",
    .apply = keep_fitted_k,
    STEERS_SURPRISE,
};

const lsv_stage_kind lsv_mirostat_v2_kind = {
    .name = "mirostat_v2",
    .needs = LSV_KNOW_MASS,
    .reach = unsurprising,
    STEERS_SURPRISE,
};

lsv_stage lsv_mirostat_v1_stage(float tau, float eta) {
    return (lsv_stage){.kind = &lsv_mirostat_v1_kind, .reals = {tau, eta}};
}

lsv_stage lsv_mirostat_v2_stage(float tau, float eta) {
    return (lsv_stage){.kind = &lsv_mirostat_v2_kind, .reals = {tau, eta}};
}

lsv_status lsv_mirostat_v1(lsv_workspace *work, float *logits, int32_t n, float tau, float eta,
                           double *mu, uint64_t noise, lsv_token *out) {
    return lsv_plain_select(work, logits, n, lsv_mirostat_v1_stage(tau, eta), mu, 1, noise, out);
}

lsv_status lsv_mirostat_v2(lsv_workspace *work, float *logits, int32_t n, float tau, float eta,
                           double *mu, uint64_t noise, lsv_token *out) {
    return lsv_plain_select(work, logits, n, lsv_mirostat_v2_stage(tau, eta), mu, 1, noise, out);
}
