/* Candidates of which only some are known, because they come from a shortlist.
 *
 * A candidate in work->listed is real: it is present, with that logit. Any other is a stand-in: the
 * token has at most that logit, and may be absent. One stand-in, the proxy, has the lowest id of
 * the tokens in work->mask, and stands for them all. No order by logit and id puts one of them
 * ahead of it, so a cut that removes the proxy removes them too. */
#ifndef LSV_CANDIDATES_STAND_INS_H
#define LSV_CANDIDATES_STAND_INS_H

#include "base/mask.h"
#include "candidates/candidates.h"
#include "candidates/estimate.h"

typedef struct lsv_stand_ins {
    lsv_token proxy;     /* -1 if there is none */
    int32_t n_omitted;   /* how many tokens it stands for */
    float ceiling;       /* the greatest stand-in's logit; -infinity if there is none */
    bool may_have_risen; /* since a device scored them */
} lsv_stand_ins;

static inline bool lsv_is_real(const lsv_candidates *candidates, int32_t index) {
    return lsv_mask_has(candidates->work->listed, candidates->ids[index]);
}

/* The least and the greatest real logit. With none, they are +infinity and -infinity. */
lsv_band lsv_real_range(const lsv_candidates *candidates);

/* Call this after the candidates have changed. */
void lsv_stand_ins_refresh(lsv_stand_ins *stand_ins, const lsv_candidates *candidates);

/* The stages need candidates by id, and the masses below need them greatest first. */
void lsv_order_by_logit(lsv_candidates *candidates);
void lsv_order_by_id(lsv_candidates *candidates);

/* What the real candidates weigh, and what the stand-ins could. */
typedef struct lsv_listed_mass {
    const lsv_candidates *candidates;
    const float *before; /* by index, and one more: the mass of the real candidates before it */
    int32_t first_stand_in;
    uint64_t real;
    double most_unknown;
} lsv_listed_mass;

/* Intervals for the sums, from the stand-ins' bounds alone. The greatest candidate must be real.
 * The estimate points to `mass`, which uses work->weights. */
lsv_estimate lsv_estimate_listed(lsv_candidates *candidates, const lsv_stand_ins *stand_ins,
                                 lsv_listed_mass *mass);

/* How many candidates come before a token with that logit. */
int32_t lsv_listed_place(const lsv_listed_mass *mass, float logit, lsv_token token);

/* The mass of the tokens from one place up to another. */
lsv_interval lsv_listed_between(const lsv_listed_mass *mass, int32_t from, int32_t to);

/* The most that the tokens from a place on can weigh, with `n_unknown` behind the stand-ins. */
double lsv_listed_most_behind(const lsv_listed_mass *mass, int32_t from, int32_t n_unknown);

#endif
