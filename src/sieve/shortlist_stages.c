/* Stages and the draw, among real candidates and stand-ins. A real token that a stage may or may
 * not keep becomes a stand-in itself, which matters only if it goes on to win. */
#include "sieve/report.h"
#include "sieve/shortlist.h"
#include "stages/draw.h"
#include "stages/judge.h"

lsv_way lsv_way_of(const lsv_stage *stage, const lsv_step *step, lsv_reach *reach) {
    const lsv_stage_kind *kind = stage->kind;
    const lsv_summary any = {kind->needs | LSV_KNOW_MAX, 0.0f, {(uint64_t)LSV_UNIT_MASS, 0}, 1.0};
    *reach = kind->reach ? kind->reach(stage, step, &any) : lsv_reach_of_floor(LSV_LOWEST);
    if (lsv_plain_divisor(stage, 0.0f) > 0.0f)
        return LSV_WAY_DIVIDES;
    if (kind->curve)
        return LSV_WAY_CURVES;
    if (kind->count_kept && !kind->reach)
        return LSV_WAY_COUNTS;
    if (kind->judge)
        return LSV_WAY_JUDGE;
    if (reach->floor == LSV_LOWEST || reach->mass > 0)
        return LSV_WAY_NONE;
    if (kind->leaves_the_rest)
        return LSV_WAY_AT_TOP;
    return kind->apply || kind->selects || reach->count > 1 ? LSV_WAY_CLOSES : LSV_WAY_FLOOR;
}

/* The index of the greatest candidate, or -1 if that is a stand-in. */
static int32_t real_argmax(lsv_candidates *candidates) {
    const float max = lsv_summarise(candidates, LSV_KNOW_MAX)->max;
    const int32_t index = candidates->work->kernels->find(candidates->z, candidates->n, max);
    return lsv_is_real(candidates, index) ? index : -1;
}

/* A device's sums are of the tokens that come to one stage. */
static const lsv_device_report *report_for(const lsv_sieve *sieve, const lsv_stage *stage) {
    return sieve->report && sieve->report->summed == stage ? sieve->report : NULL;
}

static lsv_estimate estimate_for(lsv_sieve *sieve, const lsv_stage *stage, lsv_listed_mass *mass) {
    lsv_estimate estimate = lsv_estimate_listed(&sieve->candidates, &sieve->stand_ins, mass);
    if (report_for(sieve, stage))
        lsv_report_narrow(sieve->report, &estimate, mass);
    return estimate;
}

/* ---- A stage that goes by its reach ---- */

typedef struct floors {
    lsv_reach widest;
    float highest;
    lsv_summary summary; /* good for a stage that has no token between the two */
} floors;

static floors floors_of(lsv_sieve *sieve, const lsv_stage *stage) {
    floors found = {.summary = *lsv_summarise(&sieve->candidates, LSV_KNOW_MAX)};
    if (!stage->kind->needs) {
        found.widest = stage->kind->reach(stage, sieve->step, &found.summary);
        found.highest = found.widest.floor;
        return found;
    }
    lsv_listed_mass mass;
    const lsv_estimate estimate = estimate_for(sieve, stage, &mass);
    found.widest = lsv_reach_across(stage, sieve->step, &estimate, &found.highest);
    found.summary = estimate.low;
    return found;
}

/* Every reach holds the first of the greatest. */
static void doubt_between(lsv_sieve *sieve, const floors *at) {
    lsv_candidates *candidates = &sieve->candidates;
    const int32_t greatest = real_argmax(candidates);
    for (int32_t i = 0; i < candidates->n; i++)
        if (i != greatest && candidates->z[i] >= at->widest.floor && candidates->z[i] < at->highest)
            lsv_mask_remove(candidates->work->listed, candidates->ids[i]);
}

static bool reach_is_real(const lsv_sieve *sieve, lsv_reach reach) {
    const lsv_candidates *candidates = &sieve->candidates;
    const float above = lsv_above(sieve->stand_ins.ceiling);
    return reach.floor >= above &&
           candidates->work->kernels->tally(candidates->z, NULL, candidates->n, above).count >=
               reach.count;
}

/* A floor treats each token alone, so stand-ins may pass it. Under a count they could have taken a
 * real token's place. */
static lsv_status apply_by_reach(lsv_sieve *sieve, const lsv_stage *stage, lsv_way way) {
    lsv_candidates *candidates = &sieve->candidates;
    const floors at = floors_of(sieve, stage);
    doubt_between(sieve, &at);
    if (way != LSV_WAY_AT_TOP)
        lsv_keep_reach(candidates, at.widest);
    lsv_shortlist_refresh(sieve);
    if (way == LSV_WAY_AT_TOP ? !reach_is_real(sieve, at.widest)
                              : way == LSV_WAY_CLOSES && sieve->has_stand_ins)
        return lsv_fail_inexact(candidates->work);
    if (stage->kind->apply) {
        candidates->summary = at.summary;
        LSV_TRY(stage->kind->apply(stage, sieve->step, candidates));
    }
    return LSV_OK;
}

/* ---- A stage that judges ---- */

/* A stand-in's token may be lower, and so is out only if all below it are. */
static bool is_out(const lsv_stage *stage, const lsv_contender *judged, lsv_verdict verdict,
                   bool is_real) {
    return verdict == LSV_REMOVED &&
           (is_real || !stage->kind->may_remove_max || judged->running.low > judged->z);
}

/* Past a stand-in, the mass ahead is also the total less all that can be behind. That puts a token
 * from deep in the tail outside the nucleus. */
static lsv_rank rank_at(const lsv_sieve *sieve, const lsv_estimate *estimate, int32_t place) {
    const lsv_listed_mass *mass = estimate->shortlist;
    lsv_interval ahead = lsv_listed_between(mass, 0, place);
    if (place <= mass->first_stand_in)
        return (lsv_rank){place, place, ahead};
    const int32_t n_unknown = sieve->stand_ins.n_omitted + sieve->candidates.n;
    const double by_total =
        (double)estimate->low.sums.mass - lsv_listed_most_behind(mass, place, n_unknown);
    ahead.low = by_total > ahead.low ? by_total : ahead.low;
    return (lsv_rank){mass->first_stand_in, INT32_MAX, ahead};
}

/* The verdicts wait in `kept`, because each of them weighs the candidates as they came. */
static lsv_status judge_each(lsv_sieve *sieve, const lsv_stage *stage, float *kept) {
    lsv_candidates *candidates = &sieve->candidates;
    lsv_workspace *work = candidates->work;
    lsv_listed_mass mass;
    lsv_estimate estimate = estimate_for(sieve, stage, &mass);
    const lsv_device_report *report = report_for(sieve, stage);
    const float *log_ahead = lsv_report_ahead(report, candidates, work->spare.keys);
    for (int32_t i = 0; i < candidates->n; i++) {
        const lsv_token token = candidates->ids[i];
        const bool is_real = lsv_is_real(candidates, i);
        lsv_rank rank = rank_at(sieve, &estimate, i);
        if (is_real && log_ahead[token] < INFINITY)
            LSV_TRY(
                lsv_report_narrow_ahead(report, token, log_ahead[token], candidates, &rank.mass));
        lsv_contender contender = {token, candidates->z[i], {LSV_LOWEST, FLT_MAX}, &rank};
        const lsv_verdict verdict = stage->kind->judge(stage, &estimate, &contender);
        kept[i] = is_out(stage, &contender, verdict, is_real) ? -INFINITY : contender.z;
        if (verdict != LSV_KEPT)
            lsv_mask_remove(work->listed, token);
    }
    return LSV_OK;
}

static lsv_status apply_by_judging(lsv_sieve *sieve, const lsv_stage *stage) {
    lsv_candidates *candidates = &sieve->candidates;
    float *kept = candidates->work->spare.payloads;
    lsv_order_by_logit(candidates);
    LSV_TRY(judge_each(sieve, stage, kept));
    memcpy(candidates->z, kept, (size_t)candidates->n * sizeof *kept);
    lsv_candidates_thinned(candidates);
    lsv_order_by_id(candidates);
    return LSV_OK;
}

/* ---- A stage that counts ---- */

/* The candidates that come before every stand-in are the row's own greatest, in its order. */
static lsv_status apply_by_counting(lsv_sieve *sieve, const lsv_stage *stage) {
    lsv_candidates *candidates = &sieve->candidates;
    lsv_order_by_logit(candidates);
    lsv_greatest greatest = {candidates->z, 0, false};
    while (lsv_is_real(candidates, greatest.n))
        greatest.n++;
    const lsv_count_range kept = stage->kind->count_kept(stage, greatest);
    if (kept.most == 0)
        return lsv_fail_inexact(candidates->work);
    for (int32_t i = kept.least; i < kept.most; i++)
        lsv_mask_remove(candidates->work->listed, candidates->ids[i]);
    candidates->n = kept.most;
    lsv_order_by_id(candidates);
    return LSV_OK;
}

/* ---- A stage that changes every logit ---- */

/* Division keeps a bound a bound. */
static lsv_status apply_by_dividing(lsv_sieve *sieve, const lsv_stage *stage) {
    if (lsv_plain_divisor(stage, sieve->candidates.summary.max) == 0.0f)
        return lsv_fail_inexact(sieve->step->work);
    return lsv_stage_apply(stage, sieve->step, &sieve->candidates);
}

/* So does a curve that leaves it below the maximum. */
static lsv_status apply_by_curve(lsv_sieve *sieve, const lsv_stage *stage) {
    const float max = sieve->candidates.summary.max;
    const float curved = stage->kind->curve(stage, max, sieve->stand_ins.ceiling);
    if (curved >= max)
        return lsv_fail_inexact(sieve->step->work);
    sieve->stand_ins.may_have_risen |= curved >= sieve->stand_ins.ceiling;
    return lsv_stage_apply(stage, sieve->step, &sieve->candidates);
}

/* ---- Any stage ---- */

static lsv_status apply_in_way(lsv_sieve *sieve, const lsv_stage *stage, lsv_way way) {
    switch (way) {
    case LSV_WAY_DIVIDES:
        return apply_by_dividing(sieve, stage);
    case LSV_WAY_CURVES:
        return apply_by_curve(sieve, stage);
    case LSV_WAY_COUNTS:
        return apply_by_counting(sieve, stage);
    case LSV_WAY_JUDGE:
        return apply_by_judging(sieve, stage);
    default:
        return apply_by_reach(sieve, stage, way);
    }
}

/* Every stage goes by the maximum, so that must be real. */
lsv_status lsv_shortlist_apply(lsv_sieve *sieve, const lsv_stage *stage) {
    lsv_candidates *candidates = &sieve->candidates;
    lsv_reach reach;
    const lsv_way way = lsv_way_of(stage, sieve->step, &reach);
    if (way == LSV_WAY_NONE || real_argmax(candidates) < 0)
        return lsv_fail_inexact(candidates->work);
    LSV_TRY(apply_in_way(sieve, stage, way));
    lsv_candidates_changed(candidates);
    lsv_shortlist_refresh(sieve);
    return LSV_OK;
}

/* ---- The draw ---- */

/* Without a device's bound on their scores, the omitted tokens race at the proxy's logit. */
static bool beats_omitted(const lsv_sieve *sieve, int32_t winner, float bound) {
    const lsv_candidates *candidates = &sieve->candidates;
    lsv_workspace *work = candidates->work;
    const uint64_t noise = sieve->step->noise;
    const lsv_token token = candidates->ids[winner];
    const float z = candidates->z[winner];
    if (sieve->report && !sieve->stand_ins.may_have_risen &&
        lsv_draw_score(noise, token, z, 0.0f) > sieve->report->omitted_score)
        return true;
    lsv_row level;
    lsv_row_fill(&level, work->kernels, &work->row, work->n_vocab, work->mask, bound);
    const float max = candidates->summary.max;
    return lsv_beats_row(lsv_draw_score(noise, token, z, max), &level, noise, max);
}

/* A real token that beats the stand-ins beats their tokens too, given the same maximum. */
lsv_status lsv_shortlist_draw(lsv_sieve *sieve, lsv_token *token, int32_t *index) {
    lsv_candidates *candidates = &sieve->candidates;
    if (real_argmax(candidates) < 0)
        return lsv_fail_inexact(candidates->work);
    float bound = -INFINITY;
    if (sieve->stand_ins.proxy >= 0) {
        float *z = &candidates->z[lsv_index_of(candidates, sieve->stand_ins.proxy)];
        bound = *z;
        *z = -INFINITY;
        lsv_candidates_thinned(candidates);
    }
    lsv_summarise(candidates, LSV_KNOW_MAX);
    *index = lsv_draw_candidate(candidates, sieve->step->noise);
    *token = candidates->ids[*index];
    const bool is_proved = lsv_is_real(candidates, *index) &&
                           (bound < LSV_LOWEST || beats_omitted(sieve, *index, bound));
    return is_proved ? LSV_OK : lsv_fail_inexact(candidates->work);
}
